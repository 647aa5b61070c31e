//! Float sums in the multi-term adder.

use super::combiner::Combiner;
use super::{Axis, Terms};
use crate::data::Bits;
use crate::num::{Line, Summation, Sums};
use crate::target::block_isa::tile::{Block, Packed};

/// The sums of a float TROWSUM or TCOLSUM, and which of them a don't-care feeds.
pub struct Addition {
    pub sums: Sums,
    is_unknown: Vec<bool>,
}

impl Addition {
    pub(super) fn new(block: &Block, terms: &Terms, axis: Axis) -> Self {
        let env = block.env();
        let summation = Summation { env, ..block.settings.summation(block.dtype, None, false) };
        let rows: Vec<_> = (0..terms.lines.rows).map(|row| terms.lines.line(row)).collect();
        let count = rows[0].count;
        let elements = |lane: usize| rows.iter().map(move |row| row.get(lane));
        let line = |lane| Line::of(block.dtype, elements(lane).map(|bits| bits.value), &env);
        let width = if axis == Axis::Row { 1 } else { count };
        let sums = Sums::of_reduction(summation, (0..count).map(line).collect(), width);
        Self {
            sums: Sums { bound: block.settings.products.sum_error, ..sums },
            is_unknown: (0..count)
                .map(|lane| elements(lane).any(|bits| bits.unknown != 0))
                .collect(),
        }
    }

    /// The results. Their flags go to `combiner`.
    pub fn totals(&self, combiner: &mut Combiner) -> Packed<'static> {
        let Sums { summation, .. } = &self.sums;
        let totals = self.is_unknown.iter().enumerate().map(|(index, &is_unknown)| -> Bits {
            combiner.lane((!is_unknown).then(|| summation.total(&self.sums.addends(index))))
        });
        Packed::collect(summation.dtype.bits(), totals)
    }
}
