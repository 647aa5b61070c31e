//! Reductions along rows and columns.
//!
//! A tile is cut into lines across the direction of the reduction, and whole lines are combined
//! lane by lane. Each result thus sees its terms in the specified order, at the speed of a lane map.

mod combiner;

use super::rearrange::Rectangle;
use super::row::{COMMON_TYPES, Compute, SEVEN, SIXTEEN};
use super::{Block, Fields, Outcome, Packed, Region, Row};
use crate::data::Bits;
use crate::data::tile::{Layout, Shape};
use crate::isa::Revision;
use crate::num::DType;
use crate::num::Op::{self, Add, Max, Min, Mul};
use crate::settings::NanExtreme;
use crate::settings::SumOrder;
use crate::target::block_isa::Stop;
pub use combiner::{Combiner, one};

/// What is reduced to one element.
#[derive(Clone, Copy)]
enum Axis {
    Row,
    Column,
}

const fn values(name: &'static str, compute: Compute, types: &'static [DType]) -> Row {
    Row::new(name, compute).tiles(1, 1).takes(Fields::PAD).types(types).wide_types(SIXTEEN)
}

const fn indices(name: &'static str, compute: Compute) -> Row {
    values(name, compute, COMMON_TYPES).types(COMMON_TYPES).only(Revision::Pto0583)
}

pub const ROWS: &[Row] = &[
    values("TROWSUM", |block| fold(block, Axis::Row, Add), COMMON_TYPES),
    values("TROWPROD", |block| fold(block, Axis::Row, Mul), SEVEN),
    values("TROWMAX", |block| fold(block, Axis::Row, Max), COMMON_TYPES),
    values("TROWMIN", |block| fold(block, Axis::Row, Min), COMMON_TYPES),
    indices("TROWARGMAX", |block| locate(block, Axis::Row, Max)),
    indices("TROWARGMIN", |block| locate(block, Axis::Row, Min)),
    values("TCOLSUM", |block| fold(block, Axis::Column, Add), COMMON_TYPES),
    values("TCOLPROD", |block| fold(block, Axis::Column, Mul), SEVEN),
    values("TCOLMAX", |block| fold(block, Axis::Column, Max), COMMON_TYPES),
    values("TCOLMIN", |block| fold(block, Axis::Column, Min), COMMON_TYPES),
    indices("TCOLARGMAX", |block| locate(block, Axis::Column, Max)),
    indices("TCOLARGMIN", |block| locate(block, Axis::Column, Min)),
];

/// The source, turned so that each column holds the terms of one result.
struct Terms<'a> {
    lines: Rectangle<'a>,
    source: Shape,
    result: Shape,
}

impl<'a> Terms<'a> {
    /// Reads a block whose result is of `dtype`.
    fn of(block: &'a Block, axis: Axis, dtype: DType) -> Result<Self, Stop> {
        block.expect_one_binding()?;
        let region = block.region()?;
        let source = block.read(0, block.dtype, region)?;
        block.check_encodings(&source)?;
        // LinxISA's one row needs room only for the valid columns.
        let room = (block.destinations[0].capacity * 8 / dtype.bits() as usize) as u32;
        let cols = match block.profile.plain_bytes {
            true => room.clamp(region.valid_cols, region.cols),
            false => region.cols,
        };
        let (lines, region) = match axis {
            Axis::Row => {
                (Rectangle::transposed(source), Region { valid_cols: 1, cols: 1, ..region })
            }
            Axis::Column => (Rectangle::valid(source), Region { valid_rows: 1, cols, ..region }),
        };
        let result = block.shape(0, dtype, region, Layout::RowMajor)?;
        Ok(Self { lines, source: source.shape, result })
    }

    fn outcome(&self, block: &Block, combiner: Combiner, elements: Packed) -> Outcome {
        let tile = block.finish(0, self.result, elements);
        Outcome { views: vec![self.source], ..combiner.outcome(tile) }
    }
}

fn fold(block: &Block, axis: Axis, op: Op) -> Result<Outcome, Stop> {
    let terms = Terms::of(block, axis, block.dtype)?;
    let mut combiner = Combiner::new(block, op);
    let order = block.settings.products.sum_order;
    let mut lines: Vec<_> = (0..terms.lines.rows).map(|row| terms.lines.line(row)).collect();

    // Sums start from +0 and products from 1, which can turn a zero's sign, quiet a NaN or flush.
    let place = if order == SumOrder::Descending { lines.len() - 1 } else { 0 };
    let first = &lines[place];
    let identity = |value: u64| Packed::splat(first.bits, first.count, value.into());
    lines[place] = match op {
        Add => combiner.combine(&identity(0), first),
        Mul => combiner.combine(&identity(one(block.dtype)), first),
        _ => start_extreme(block, &mut combiner, first.clone()),
    };

    // The order works on line numbers, and each partial result replaces its left operand.
    let mut numbers: Vec<_> = (0..lines.len()).collect();
    let last = order.fold(&mut numbers, |left, right| {
        lines[left] = combiner.combine(&lines[left], &lines[right]);
        left
    });
    Ok(terms.outcome(block, combiner, lines.swap_remove(last)))
}

/// `line`, with its NaNs made canonical if the settings say so.
fn start_extreme<'a>(block: &Block, combiner: &mut Combiner, line: Packed<'a>) -> Packed<'a> {
    match block.settings.reduce.nan_extreme {
        NanExtreme::Fold => line,
        NanExtreme::Canonical => combiner.combine(&line, &line),
    }
}

/// The index of the last term that replaced the running extreme (`TileReductionStepWithFlags`).
fn locate(block: &Block, axis: Axis, op: Op) -> Result<Outcome, Stop> {
    let terms = Terms::of(block, axis, DType::U32)?;
    let lines = &terms.lines;
    let mut combiner = Combiner::new(block, op);
    let any_index = Bits { value: 0, unknown: u64::from(lines.rows.next_power_of_two()) - 1 };

    let mut best = start_extreme(block, &mut combiner, lines.line(0));
    let mut indices = Packed::zeros(32, best.count);
    for index in 1..lines.rows {
        let line = lines.line(index);
        let next = combiner.combine(&best, &line);
        for (lane, winner) in next.iter().enumerate() {
            if winner.unknown != 0 {
                indices.set(lane, any_index);
            } else if winner != best.get(lane) && winner == line.get(lane) {
                indices.set(lane, u64::from(index).into());
            }
        }
        best = next;
    }
    Ok(terms.outcome(block, combiner, indices))
}
