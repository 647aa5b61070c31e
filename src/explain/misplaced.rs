//! Right values in wrong places: lanes exchanged, another layout, nibble or byte order.

use super::{Candidate, Fit};
use crate::check::{Cell, Image, State};
use crate::data::Bits;
use crate::data::record::TileWrite;
use crate::data::tile::{Shape, Storage};

/// Fewer bits than this could match by chance.
const LEAST_BITS: usize = 16;
/// The widest datapath, in lanes, whose wiring is searched.
const MAX_LANES: usize = 64;

fn known(bits: Option<Bits>) -> Option<u64> {
    bits.filter(|bits| bits.unknown == 0).map(|bits| bits.value)
}

/// Whether the DUT has `predicted(index)` in every element that both define, the wrong ones among
/// them. A prediction that comes from a don't-care or from padding is `None`.
fn fits(image: &Image, predicted: impl Fn(usize) -> Option<u64>) -> bool {
    let (mut explained, mut unexplained) = (0, 0);
    for (index, cell) in
        image.cells.iter().enumerate().filter(|(_, cell)| cell.state > State::Masked)
    {
        match predicted(index) {
            Some(value) if known(cell.actual) != Some(value) => return false,
            Some(_) => explained += usize::from(cell.state.is_error()),
            None => unexplained += usize::from(cell.state.is_error()),
        }
    }
    image.loose.is_empty()
        && explained * image.bits as usize >= LEAST_BITS
        && unexplained <= explained
}

fn expected_at(image: &Image, index: usize) -> Option<u64> {
    known(image.cells.get(index)?.expected)
}

/// [`fits`], for a DUT that has at `index` what belongs at `source(index)`. Padding may have been
/// applied before or after the elements moved, so one that crosses its edge predicts nothing.
fn moved(image: &Image, source: impl Fn(usize) -> usize) -> bool {
    fits(image, |index| {
        let crosses = image.is_padding(index) != image.is_padding(source(index));
        expected_at(image, source(index)).filter(|_| !crosses)
    })
}

pub(super) fn candidates(image: &Image, tile: Option<&TileWrite>, fit: Fit) -> Vec<Candidate> {
    let mut found = Vec::new();
    let (bits, cols) = (image.bits, image.cols as usize);
    let reversed = |value: u64| value.swap_bytes() >> (64 - bits);
    let nibbles = |value: u64| (value & (u64::MAX / 17)) << 4 | value >> 4 & (u64::MAX / 17);
    if bits > 8 && fits(image, |index| expected_at(image, index).map(reversed)) {
        found.push(("byte_order".into(), "with the bytes of each element reversed".into()));
    }
    let swapped_nibbles = match bits {
        4 => moved(image, |index| index ^ 1),
        _ => bits >= 8 && fits(image, |index| expected_at(image, index).map(nibbles)),
    };
    if swapped_nibbles {
        found.push(("nibble_order".into(), "with the nibbles of each byte exchanged".into()));
    }
    let across = |index: usize| {
        if index / cols < cols { index % cols * cols + index / cols } else { usize::MAX }
    };
    if image.valid.is_some() && moved(image, across) {
        found.push(("transposed".into(), "transposed".into()));
    }
    if let Some(TileWrite::Whole { tile, .. }) = tile {
        found.extend(layouts(image, &tile.shape));
    }
    if found.is_empty() {
        found.extend(exchanged_lanes(image).map(|words| ("swapped_lanes".into(), words)));
    }
    let (total, errors) = (image.total(), image.errors().count());
    let candidate = |(name, words): (String, String)| {
        let evidence = format!(
            "equal to the expected {total} elements {words}; {errors} differ as they stand"
        );
        Candidate::new(fit, name, evidence)
    };
    found.into_iter().map(candidate).collect()
}

/// The layouts in which the DUT's bytes are the expected matrix.
fn layouts(image: &Image, shape: &Shape) -> Vec<(String, String)> {
    let mut tried = vec![shape.layout];
    let mut found = Vec::new();
    for &storage in Storage::ALL {
        for layout in [storage.pto(shape.dtype), storage.linx(shape.dtype)] {
            let other = Shape { layout, ..*shape };
            if tried.contains(&layout) || other.check(usize::MAX).is_err() {
                continue;
            }
            tried.push(layout);
            let offset = |shape: &Shape, index| {
                let (row, col) = image.position(index);
                shape.index(row, col)
            };
            let mut stored = vec![usize::MAX; image.cells.len()];
            (0..image.cells.len()).for_each(|index| stored[offset(&other, index)] = index);
            if fits(image, |index| expected_at(image, stored[offset(shape, index)])) {
                found.push((format!("layout={storage}"), format!("stored in layout {storage}")));
            }
        }
    }
    found
}

/// The narrowest group of lanes in which a fixed exchange gives the DUT's data, in words.
fn exchanged_lanes(image: &Image) -> Option<String> {
    let widths = (1..=MAX_LANES.ilog2()).map(|power| 1 << power);
    widths.filter(|&lanes| lanes <= image.cells.len()).find_map(|lanes| {
        let wrong = |lane: usize| {
            let cells = image.cells.iter().enumerate().skip(lane).step_by(lanes);
            cells.filter(|(_, cell)| cell.state.is_error())
        };
        // The lane that best gives this one's wrong elements.
        let source = |lane: usize| {
            let gives = |other: usize, (index, cell): (usize, &Cell)| {
                expected_at(image, index - lane + other)
                    .is_some_and(|value| Some(value) == known(cell.actual))
            };
            let score = |other: usize| {
                wrong(lane).take(MAX_LANES).filter(|&cell| gives(other, cell)).count()
            };
            let mutual = |other: usize| wrong(other).next().is_some();
            (0..lanes).max_by_key(|&other| (score(other), other == lane, mutual(other)))
        };
        let sources = (0..lanes).map(source).collect::<Option<Vec<_>>>()?;
        let is_permutation = (0..lanes).all(|lane| sources.contains(&lane));
        if !is_permutation || !moved(image, |index| index - index % lanes + sources[index % lanes])
        {
            return None;
        }
        let moves =
            sources.iter().enumerate().filter_map(|(lane, &from)| match sources[from] == lane {
                true => (lane < from).then(|| format!("lanes {lane} and {from} exchanged")),
                false => Some(format!("lane {from} in lane {lane}")),
            });
        let mut moves: Vec<_> = moves.collect();
        if moves.len() > 4 {
            moves.splice(4.., ["and so on".into()]);
        }
        Some(format!("with, in every {lanes}, {}", moves.join(", ")))
    })
}
