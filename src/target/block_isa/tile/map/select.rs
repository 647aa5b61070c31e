//! TSEL and TSELS: the first source is a mask that picks each lane from one of two inputs.

use super::inputs::{Input, Inputs, expect_equal_rows};
use crate::data::Bits;
use crate::data::tile::Shape;
use crate::settings::SelectMask;
use crate::target::block_isa::Stop;
use crate::target::block_isa::tile::{Block, Outcome, Packed, Region, View, illegal};

pub fn select(block: &Block, inputs: &[Input]) -> Result<Outcome, Stop> {
    let mut inputs = Inputs::read(block, 1, inputs)?;
    let shape = inputs.result_shape(block, block.dtype)?;
    let mask = mask(block, shape)?;
    let conditions = mask.packed();
    let lanes = inputs.lanes();
    let pick = |lane| {
        let condition = conditions.get(lane);
        let chosen = lanes[0].get(lane);
        let other = lanes[1].get(lane);
        match (condition.value & !condition.unknown, condition.unknown) {
            (1.., _) => chosen,
            (0, 0) => other,
            _ => Bits {
                unknown: chosen.value ^ other.value | chosen.unknown | other.unknown,
                ..other
            },
        }
    };
    let valid = Packed::collect(block.dtype.bits(), (0..conditions.count).map(pick));
    let mut outcome = inputs.outcome(block.finish(0, shape, valid));
    outcome.views.insert(0, mask.shape);
    Ok(Outcome { lanewise: outcome.lanewise << 1 | 1, ..outcome })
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
