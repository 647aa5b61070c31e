//! TSEL and TSELS: the first source is a mask that picks each lane from one of two inputs.

use super::inputs::{Input, Inputs, expect_equal_rows};
use crate::data::tile::{Shape, by_width};
use crate::settings::SelectMask;
use crate::target::block_isa::Stop;
use crate::target::block_isa::tile::{Block, Outcome, Packed, Region, View, illegal};

pub fn select(block: &Block, inputs: &[Input]) -> Result<Outcome, Stop> {
    let mut inputs = Inputs::read(block, 1, inputs)?;
    let shape = inputs.result_shape(block, block.dtype)?;
    let mask = mask(block, shape)?;
    let valid = pick(&mask.packed(), &inputs.lanes()[0], &inputs.lanes()[1]);
    let mut outcome = inputs.outcome(block.finish(0, shape, valid));
    outcome.views.insert(0, mask.shape);
    Ok(Outcome { lanewise: outcome.lanewise << 1 | 1, ..outcome })
}

/// `chosen` where a condition has a known one, and `other` where it is zero. Under any other
/// condition, the bits in which the two may differ are unknown.
fn pick(conditions: &Packed, chosen: &Packed, other: &Packed) -> Packed<'static> {
    let length = chosen.bytes.len();
    let at = |mask: &[u8], index: usize| mask.get(index).copied().unwrap_or(0);
    let spread = |bytes: &[u8]| by_width!(chosen.bits, lanes_set(bytes, conditions.bits));
    let mut ones = conditions.bytes.to_vec();
    ones.iter_mut().zip(&*conditions.unknown).for_each(|(byte, unknown)| *byte &= !unknown);
    let taken = spread(&ones);
    let pairs = chosen.bytes.iter().zip(&*other.bytes).zip(&taken);
    let bytes = pairs.map(|((chosen, other), taken)| chosen & taken | other & !taken).collect();

    let mut unknown = Vec::new();
    if [conditions, chosen, other].iter().any(|operand| !operand.unknown.is_empty()) {
        let doubtful = spread(&conditions.unknown);
        unknown.extend((0..length).map(|index| {
            let (of_chosen, of_other) = (at(&chosen.unknown, index), at(&other.unknown, index));
            let differing = chosen.bytes[index] ^ other.bytes[index] | of_chosen;
            of_chosen & taken[index] | (of_other | differing & at(&doubtful, index)) & !taken[index]
        }));
    }
    Packed { bytes, unknown: unknown.into(), ..*chosen }
}

/// An element of ones for each condition that is not zero, and one of zeros for each other. A
/// condition is one bit, or as wide as the element.
fn lanes_set<const BYTES: usize>(conditions: &[u8], bits: u32) -> Vec<u8> {
    let element = |is_set: bool| [u8::from(is_set).wrapping_neg(); BYTES];
    if bits == 1 {
        let of_nibble: [[_; 4]; 16] = std::array::from_fn(|nibble| {
            std::array::from_fn(|bit| element(nibble >> bit & 1 == 1))
        });
        let lanes =
            |&byte: &u8| [of_nibble[usize::from(byte & 15)], of_nibble[usize::from(byte >> 4)]];
        return Vec::from_iter(conditions.iter().map(lanes))
            .into_flattened()
            .into_flattened()
            .into_flattened();
    }
    let conditions = conditions.as_chunks::<BYTES>().0.iter();
    Vec::from_iter(conditions.map(|&condition| element(condition != [0; BYTES]))).into_flattened()
}

/// The mask for a result of `shape`.
fn mask<'a>(block: &'a Block, shape: Shape) -> Result<View<'a>, Stop> {
    let view @ View { name, tile, .. } = block.source(0)?;
    let region = Region::from(shape);
    if !block.profile.tiles_keep_their_shape {
        if block.settings.linx_tiles.select_mask == SelectMask::Elements {
            return block.read(0, block.dtype, region);
        }
        let rows = (tile.bytes.len() * 8 / shape.cols as usize) as u32;
        let shape = Shape { rows, predicate: true, ..shape };
        shape.check(tile.bytes.len()).map_err(|rule| illegal(format_args!("{name}: {rule}")))?;
        return Ok(View { shape, ..view });
    }
    if !view.shape.predicate {
        return Err(illegal(format_args!(
            "{name} holds numbers, and the mask must be a predicate"
        )));
    }
    let found = Region::from(view.shape);
    if found != region {
        return Err(illegal(format_args!("{name} is {found}, and {region} is needed")));
    }
    expect_equal_rows(block, view, shape).map(|()| view)
}
