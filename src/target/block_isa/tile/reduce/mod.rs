//! Reductions along rows and columns.
//!
//! A tile is cut into lines across the direction of the reduction, and whole lines are combined
//! lane by lane. Each result thus sees its terms in the specified order, at the speed of a lane map.

mod combiner;
mod sum;

use super::catalogue::types::{ARITHMETIC_TYPES, COMMON_TYPES, MULTIPLIABLE_TYPES};
use super::rearrange::Rectangle;
use super::{Block, Entry, Family, Fields, Outcome, Packed, Region, Request, Resolved};
use crate::data::Bits;
use crate::data::tile::{Layout, Shape, by_width};
use crate::isa::Revision::Pto0583;
use crate::num::DType;
use crate::num::Op::{self, Add, Max, Min, Mul};
use crate::settings::{NanExtreme, Settings, SumOrder};
use crate::target::LaneFunction;
use crate::target::block_isa::Stop;
pub use combiner::{Combiner, one};
use sum::Addition;

/// What is reduced to one element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    Row,
    Column,
}

/// What a reduction does.
#[derive(Clone, Copy, Debug)]
pub struct Reduction {
    pub axis: Axis,
    pub op: Op,
    /// The result is the index of the extreme, and not its value.
    pub gives_index: bool,
}

const fn entry(name: &'static str, reduction: Reduction) -> Entry {
    Entry::new(name, Family::Reduce(reduction)).tiles(1, 1).takes(Fields::PAD)
}

const fn values(name: &'static str, axis: Axis, op: Op, contract: &'static [DType]) -> Entry {
    let reduction = Reduction { axis, op, gives_index: false };
    entry(name, reduction).types(ARITHMETIC_TYPES).contract_types(contract)
}

const fn indices(name: &'static str, axis: Axis, op: Op) -> Entry {
    entry(name, Reduction { axis, op, gives_index: true }).types(COMMON_TYPES).since(Pto0583)
}

pub const ENTRIES: &[Entry] = &[
    values("TROWSUM", Axis::Row, Add, COMMON_TYPES),
    values("TROWPROD", Axis::Row, Mul, MULTIPLIABLE_TYPES),
    values("TROWMAX", Axis::Row, Max, COMMON_TYPES),
    values("TROWMIN", Axis::Row, Min, COMMON_TYPES),
    indices("TROWARGMAX", Axis::Row, Max),
    indices("TROWARGMIN", Axis::Row, Min),
    values("TCOLSUM", Axis::Column, Add, COMMON_TYPES),
    values("TCOLPROD", Axis::Column, Mul, MULTIPLIABLE_TYPES),
    values("TCOLMAX", Axis::Column, Max, COMMON_TYPES),
    values("TCOLMIN", Axis::Column, Min, COMMON_TYPES),
    indices("TCOLARGMAX", Axis::Column, Max),
    indices("TCOLARGMIN", Axis::Column, Min),
];

impl Reduction {
    pub(super) fn lane_function(self) -> LaneFunction {
        if LaneFunction::of(self.op).rounds() { LaneFunction::Sum } else { LaneFunction::Order }
    }

    pub(super) fn resolve(self, settings: &Settings, request: &Request) -> Resolved {
        let to = if self.gives_index { DType::U32 } else { request.dtype };
        let mut resolved = Resolved::arithmetic(request, self.lane_function(), to);
        if self.op == Add && request.attributes.rounding.is_none() {
            resolved.mode = settings.adder.sum_round;
        }
        resolved
    }

    pub(super) fn compute(self, block: &Block) -> Result<Outcome, Stop> {
        let terms = Terms::of(block, self.axis)?;
        Ok(match self.op {
            _ if self.gives_index => locate(block, &terms, self.op),
            Add if block.dtype.is_float() => add_floats(block, &terms, self.axis),
            op => fold(block, &terms, op),
        })
    }
}

/// The source, turned so that each column holds the terms of one result.
struct Terms<'a> {
    lines: Rectangle<'a>,
    source: Shape,
    result: Shape,
}

impl<'a> Terms<'a> {
    fn of(block: &'a Block, axis: Axis) -> Result<Self, Stop> {
        let dtype = block.resolved.to;
        block.expect_one_binding()?;
        let region = block.region()?;
        let source = block.read(0, block.dtype, region)?;
        block.check_encodings(&source)?;
        let room = (block.destinations[0].capacity * 8 / dtype.bits() as usize) as u32;
        let cols = match block.profile.single_rows_may_be_narrow {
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

/// An adder that takes one term at a time is a lane map, which is faster.
fn add_floats(block: &Block, terms: &Terms, axis: Axis) -> Outcome {
    let is_lane_map = block.settings.adder.adds_one_by_one();
    let addition = (!is_lane_map || block.keeps_sums()).then(|| Addition::new(block, terms, axis));
    let outcome = match addition.as_ref().filter(|_| !is_lane_map) {
        None => fold(block, terms, Add),
        Some(addition) => {
            let mut combiner = Combiner::new(block, Add);
            let totals = addition.totals(&mut combiner);
            terms.outcome(block, combiner, totals)
        }
    };
    Outcome { sums: addition.filter(|_| block.keeps_sums()).map(|it| it.sums), ..outcome }
}

fn fold(block: &Block, terms: &Terms, op: Op) -> Outcome {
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
    terms.outcome(block, combiner, lines.swap_remove(last))
}

/// `line`, with its NaNs made canonical if the settings say so.
fn start_extreme<'a>(block: &Block, combiner: &mut Combiner, line: Packed<'a>) -> Packed<'a> {
    match block.settings.reduce.nan_extreme {
        NanExtreme::Fold => line,
        NanExtreme::Canonical => combiner.combine(&line, &line),
    }
}

/// The index of the last term that replaced the running extreme (`TileReductionStepWithFlags`).
fn locate(block: &Block, terms: &Terms, op: Op) -> Outcome {
    let lines = &terms.lines;
    let mut combiner = Combiner::new(block, op);
    let any_index = Bits { value: 0, unknown: u64::from(lines.rows.next_power_of_two()) - 1 };

    let mut best = start_extreme(block, &mut combiner, lines.line(0));
    let mut indices = Packed::zeros(32, best.count);
    for index in 1..lines.rows {
        let line = lines.line(index);
        let next = combiner.combine(&best, &line);
        let elements = [&*best.bytes, &line.bytes, &next.bytes];
        by_width!(line.bits, note_winners(index, elements, indices.bytes.to_mut()));
        best = next;
    }
    // An extreme that is unknown stays so to the last line.
    for lane in (0..best.count).filter(|&lane| lines.rows > 1 && best.get(lane).unknown != 0) {
        indices.set(lane, any_index);
    }
    terms.outcome(block, combiner, indices)
}

/// Writes `index` to each lane in which the `next` extreme is the line's, and not the `old` one.
fn note_winners<const BYTES: usize>(index: u32, elements: [&[u8]; 3], indices: &mut [u8]) {
    let [old, line, next] = elements.map(|bytes| bytes.as_chunks::<BYTES>().0);
    for (((out, old), line), next) in
        indices.as_chunks_mut().0.iter_mut().zip(old).zip(line).zip(next)
    {
        let wins = u32::from((next != old) & (next == line)).wrapping_neg();
        *out = (index & wins | u32::from_le_bytes(*out) & !wins).to_le_bytes();
    }
}
