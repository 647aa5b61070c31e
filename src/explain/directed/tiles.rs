//! Blocks that give tiles their contents: a TLOAD each, and a comparison for a predicate or a
//! product with the identity for ACC.

use super::{Draft, Needs};
use crate::data::tile::{self, Conversion, Layout, Shape, Storage, Tile};
use crate::explain::plain_name;
use crate::isa::Revision;
use crate::num::{self, DType, Env};
use crate::program::DATA_ORIGIN;
use crate::target::block_isa::tile::Profile;

const HANDS: [&str; 4] = ["t", "u", "m", "n"];
const HAND_DEPTH: usize = 16;
const DATA_ALIGNMENT: u64 = 0x100;

/// How a tile is loaded.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    /// Its valid region, with this pad value where a load takes one.
    Shaped(&'static str),
    /// All of its bytes, for LinxISA, whose tiles have no shape of their own.
    Bytes,
}

pub(super) const STYLES: [Style; 5] = [
    Style::Shaped("Null"),
    Style::Shaped("Zero"),
    Style::Shaped("Max"),
    Style::Shaped("Min"),
    Style::Bytes,
];

struct Loader<'a> {
    profile: &'static Profile,
    style: Style,
    /// The registers for a load's address and stride.
    scratch: Vec<String>,
    draft: &'a mut Draft,
}

fn size(bytes: usize) -> String {
    if bytes >= 1024 { format!("<{}KB>", bytes / 1024) } else { format!("<{bytes}B>") }
}

/// The `mask=` of a name from [`Machine::tiles`](crate::target::Machine::tiles).
fn mask(name: &str) -> &str {
    name.split(',').find(|part| part.starts_with("mask=")).unwrap_or("mask=1000")
}

/// A tile of `shape` in as many bytes as that takes.
fn filled(shape: Shape, value: impl Fn(u32, u32) -> u64) -> Tile {
    let mut bytes = vec![0; shape.storage_bytes().next_power_of_two() as usize];
    for (row, col) in (0..shape.valid_rows).flat_map(|r| (0..shape.valid_cols).map(move |c| (r, c)))
    {
        tile::set_element(&mut bytes, shape.element_bits(), shape.index(row, col), value(row, col));
    }
    Tile { shape, bytes, unknown: Vec::new() }
}

impl Loader<'_> {
    fn dims(&mut self, dims: &[u32]) {
        self.draft.code.extend(dims.iter().enumerate().map(|(index, dim)| match dim {
            ..256 => format!("C.B.DIMI {dim}, ->lb{index}"),
            _ => format!("B.DIM zero, {dim}, ->lb{index}"),
        }));
    }

    /// Places the valid region by rows, and points the scratch registers at it.
    fn place(&mut self, shape: Shape, bytes: &[u8]) {
        let cols = shape.valid_cols.next_multiple_of(8_u32.div_ceil(shape.element_bits()));
        let rows = Shape { cols, ..shape.packed() };
        let mut data = vec![0; rows.storage_bytes() as usize];
        shape.copy(bytes, &rows, &mut data);
        let ends = self.draft.data.iter().map(|(at, data)| at.wrapping_add(data.len() as u64));
        let at = ends.fold(DATA_ORIGIN, u64::max).wrapping_add(DATA_ALIGNMENT - 1)
            & !(DATA_ALIGNMENT - 1);
        self.draft.data.push((at, data));
        self.draft.code.extend([
            "C.BSTART.STD".into(),
            format!("li {at:#x}, ->{}", self.scratch[0]),
            format!("li {}, ->{}", cols * shape.element_bits() / 8, self.scratch[1]),
        ]);
    }

    /// Loads a tile into a hand, or into a shared tile.
    fn load(&mut self, tile: &Tile, to: &str, mask: &str) {
        let mut shape = tile.shape;
        let keeps_shape = self.profile.tiles_keep_their_shape;
        let loadable = match keeps_shape {
            true => Storage::ALL,
            false => &[Storage::Nd, Storage::Nz, Storage::Zn],
        };
        let is_own =
            |&storage: &Storage| (self.profile.layout)(storage, shape.dtype) == shape.layout;
        let mut storage = loadable.iter().copied().find(is_own);
        if !keeps_shape && (self.style == Style::Bytes || storage.is_none() || shape.predicate) {
            let cols = tile.bytes.len().min(128) as u32;
            shape =
                Shape::holding(DType::U8, Layout::RowMajor, tile.bytes.len() as u32 / cols, cols);
            storage = None;
        }
        let conversion = Conversion { from: Storage::Nd, to: storage.unwrap_or(Storage::Nd) };
        let pad = match self.style {
            Style::Shaped(pad) if !keeps_shape || conversion.to.is_cube() => pad,
            _ => "Zero",
        };
        self.place(shape, &tile.bytes);
        let (dtype, size, (base, stride)) =
            (shape.dtype, size(tile.bytes.len()), (&self.scratch[0], &self.scratch[1]));
        let (start, attributes, registers, result) = match self.profile.revision {
            Revision::Pto0583 => (
                format!("BSTART.TLOAD {dtype}"),
                (conversion != Conversion::NORM)
                    .then(|| format!("B.DATR {conversion}, DTYPE_NONE, {pad}")),
                format!("B.IOR [{base}, {stride}]"),
                match to.starts_with('s') {
                    true => format!("B.IOS {mask}, ->{to}{size}"),
                    false => format!("B.IOT {mask}, last, ->{to}{size}"),
                },
            ),
            Revision::Linx056 => (
                format!("BSTART.TMA TLOAD, {dtype}"),
                Some(format!("B.DATR {conversion}.normal, {pad}")),
                format!("B.IOR [{base},{stride}],[]"),
                format!("B.IOT [], last ->{to}{size}"),
            ),
        };
        self.draft.code.extend([start].into_iter().chain(attributes));
        let dims = [shape.valid_cols, shape.valid_rows, shape.cols];
        self.dims(&dims[..if conversion.to.is_cube() { 2 } else { 3 }]);
        self.draft.code.extend([registers, result]);
    }

    /// PTO has no predicates in memory, so one is made by comparing numbers with zero.
    fn predicate(&mut self, tile: &Tile, to: &str, mask: &str, spare: &str) {
        let shape = Shape { predicate: false, ..tile.shape };
        let set = |row, col| tile.get(row, col).is_some_and(|bit| bit.value == 1);
        let numbers =
            filled(shape, |row, col| if set(row, col) { shape.dtype.largest() } else { 0 });
        self.load(&numbers, spare, mask);
        let attributes = "B.DATR NORM, DTYPE_NONE, Null, NE".into();
        self.draft.code.extend([format!("BSTART.TCMPS {}", shape.dtype), attributes]);
        self.dims(&[shape.valid_cols, shape.valid_rows, shape.cols]);
        let operands = format!("B.IOT {spare}#1, {mask}, last, ->{to}{}", size(tile.bytes.len()));
        self.draft.code.extend(["B.IOR [zero]".into(), operands]);
    }

    /// Only a product writes ACC.
    fn accumulator(&mut self, tile: &Tile) {
        let Shape { dtype, valid_rows: rows, valid_cols: cols, .. } = tile.shape;
        let one = num::convert(DType::U8, dtype, 1, &Env::default()).value;
        let left = Shape::holding(dtype, Storage::Nz.linx(dtype), rows, cols);
        let right = Shape::holding(dtype, Storage::Zn.linx(dtype), cols, cols);
        let left = filled(left, |row, col| tile.get(row, col).unwrap_or_default().value);
        self.load(&left, "t", "");
        self.load(&filled(right, |row, col| if row == col { one } else { 0 }), "t", "");
        self.draft.code.push(format!("BSTART.CUBE TMATMUL, {dtype}"));
        self.dims(&[rows, cols, cols]);
        self.draft.code.push(format!("B.IOT [t#2, t#1], last ->acc{}", size(tile.bytes.len())));
    }
}

impl Needs<'_> {
    /// `draft`, then the tiles. Each hand is filled from its oldest needed tile, which also takes
    /// the places of those that are not needed.
    pub(super) fn with_tiles(&self, mut draft: Draft, style: Style) -> Draft {
        let Some(profile) = self.isa.revision().map(Profile::of) else { return draft };
        let scratch = self.spare(2).take(2).collect();
        let mut loader = Loader { profile, style, scratch, draft: &mut draft };
        let named = |name: String| self.tiles.iter().find(|tile| plain_name(&tile.0) == name);
        let is_used = |hand: &&str| self.tiles.iter().any(|tile| tile.0.starts_with(hand));
        let spare = HANDS.into_iter().rfind(|hand| !is_used(hand)).unwrap_or(HANDS[3]);
        for (name, tile) in &self.tiles {
            match plain_name(name) {
                "acc" => loader.accumulator(tile),
                shared if shared.starts_with('s') => loader.load(tile, shared, mask(name)),
                _ => {}
            }
        }
        for hand in HANDS {
            let mut last = None;
            for depth in (1..=HAND_DEPTH).rev() {
                last = named(format!("{hand}#{depth}")).or(last);
                match last {
                    Some((name, tile))
                        if tile.shape.predicate && profile.tiles_keep_their_shape =>
                    {
                        loader.predicate(tile, hand, mask(name), spare);
                    }
                    Some((name, tile)) => loader.load(tile, hand, mask(name)),
                    None => {}
                }
            }
        }
        draft
    }
}
