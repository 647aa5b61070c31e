//! Sums, maxima and minima over pairs, blocks and repeats (rule V19), and the results over all
//! repeats that go to registers (rules E1 and E2).

use super::address::{BLOCK_BYTES, Strides, View, enabled};
use super::{Lanes, Plan, Repeat, lanes_of};
use crate::Result;
use crate::data::Bits;
use crate::num::DType;
use crate::target::c220::arithmetic::Arithmetic;
use crate::target::c220::logic::{field, tainted};
use crate::target::c220::machine::Execution;
use crate::target::c220::register::{ACC_VAL, MAXMIN_CNT};
use crate::target::c220::spellings::{Function, Group, Report};
use crate::target::c220::status::Raised;

impl Execution<'_> {
    pub(in crate::target::c220) fn reduce(
        &mut self,
        function: Function,
        group: Group,
    ) -> Result<()> {
        let dtype = self.mnemonic.from;
        let config = self.config()?;
        let width = dtype.bits();
        let lanes = lanes_of(width);
        let size = match group {
            Group::Pair => 2,
            Group::Block => lanes / 8,
            Group::Repeat => lanes,
        };
        let indexed = group == Group::Repeat && function != Function::Add;
        let report = if indexed { self.mnemonic.report } else { Report::Value };
        let (dtype, bits) = match report {
            Report::Value => (dtype, width),
            Report::Index => (DType::U32, 32),
            Report::ValueIndex | Report::IndexValue => (dtype, 2 * width),
        };

        // One repeat's results are the unit of the destination's stride and of its alignment.
        let unit = u64::from(lanes / size * bits / 8);
        let strides = Strides::packed(unit * field(config, 0, 16));
        let results = self.view(0, dtype, lanes / size, strides)?;
        let destination = View { bits, group: size, align: unit.min(BLOCK_BYTES), ..results };
        let strides = Strides::in_blocks(field(config, 16, 16), field(config, 32, 16));
        let repeats = self.masked_repeats(lanes)?;
        let source = self.source(1, lanes, strides)?;
        let plan = Plan { repeats, destination: Some(destination), sources: vec![source] };

        let arithmetic = self.arithmetic(function);
        match function {
            Function::Add => self.sums(&arithmetic, &plan, &destination),
            _ => self.extremes(&arithmetic, &plan, size as usize, report),
        }
    }

    fn sums(&mut self, arithmetic: &Arithmetic, plan: &Plan, destination: &View) -> Result<()> {
        let accumulates = self.mnemonic.accumulates;
        let mut total = None;
        self.drive(plan, |mut repeat| {
            sum(arithmetic, &mut repeat, destination);
            if accumulates {
                let term = repeat.result.get(0);
                let add = |total| add_partial_sums(arithmetic, total, term, repeat.raised);
                total = Some(total.map_or(term, add));
                repeat.result.set(0, tainted(term.value, true, destination.bits));
            }
        })?;
        if let Some(total) = total {
            self.write(ACC_VAL, total);
        }
        Ok(())
    }

    /// Finds the greatest or least enabled lane of each group of `size` lanes.
    fn extremes(
        &mut self,
        arithmetic: &Arithmetic,
        plan: &Plan,
        size: usize,
        report: Report,
    ) -> Result<()> {
        let width = arithmetic.from.bits();
        let lanes = lanes_of(width);
        let mut overall: Option<Extreme> = None;
        let mut first_index = 0;
        self.drive(plan, |Repeat { mask, sources, result, raised, .. }| {
            let inputs = (0..).map(|packed| sources[0].get(packed));
            let inputs: Vec<_> = enabled(mask).zip(inputs).collect();
            for (packed, group) in inputs.chunk_by(|a, b| a.0 / size == b.0 / size).enumerate() {
                let found = Extreme::of(arithmetic, group, raised);
                let Extreme { value, index, unknown, .. } = found;
                let written = match report {
                    Report::Value => value,
                    Report::Index => index,
                    Report::ValueIndex => value | index << width,
                    Report::IndexValue => index | value << width,
                };
                result.set(packed, tainted(written, unknown, result.bits));
                let found = Extreme { index: first_index + index, ..found };
                overall = Some(overall.map_or(found, |earlier| earlier.or_later(found)));
            }
            first_index += u64::from(lanes);
        })?;
        if let Some(Extreme { value, index, unknown, .. }) = overall
            && size == lanes as usize
        {
            // The record leaves this write out, so that a bench need not report it with every
            // VCMAX. It is compared when a MOV reads it.
            self.core.put(MAXMIN_CNT, tainted(value | index << 32, unknown, 64));
        }
        Ok(())
    }
}

fn add_partial_sums(arithmetic: &Arithmetic, a: Bits, b: Bits, raised: &mut Raised) -> Bits {
    let before = *raised;
    let sum = arithmetic.tracked([a, b, Bits::default()], raised);
    raised.keep_inputs_of(before);
    sum
}

/// Adds adjacent pairs, level by level. A disabled lane counts as +0.
fn sum(arithmetic: &Arithmetic, repeat: &mut Repeat, destination: &View) {
    let Repeat { mask, sources, ref mut result, ref mut raised, .. } = *repeat;
    let mut level = Lanes::new(result.bits);
    enabled(mask).enumerate().for_each(|(packed, lane)| level.set(lane, sources[0].get(packed)));
    let mut lanes = lanes_of(result.bits) as usize;
    let mut inner = false;
    while lanes > destination.elements as usize {
        lanes /= 2;
        let mut halves = [Lanes::new(result.bits), Lanes::new(result.bits)];
        (0..2 * lanes).for_each(|lane| halves[lane % 2].set(lane / 2, level.get(lane)));
        let before = **raised;
        arithmetic.each_lane(&halves, &mut level, lanes, raised);
        if inner {
            // A partial sum that overflowed to infinity is not an input of the instruction.
            raised.keep_inputs_of(before);
        }
        inner = true;
    }
    for (packed, group) in enabled(destination.touched(mask)).enumerate() {
        result.set(packed, level.get(group));
    }
}

/// The greatest or least of some lanes, and the first such on a tie.
#[derive(Clone, Copy)]
struct Extreme {
    /// Greater for the better lane.
    rank: i64,
    value: u64,
    index: u64,
    /// Whether any of the lanes is a don't-care.
    unknown: bool,
}

impl Extreme {
    /// `group` holds the index and the bits of each lane, and is not empty.
    fn of(arithmetic: &Arithmetic, group: &[(usize, Bits)], raised: &mut Raised) -> Self {
        group.iter().for_each(|&(_, bits)| arithmetic.classify(bits, raised));
        let rank = |&&(_, bits): &&(usize, Bits)| std::cmp::Reverse(arithmetic.rank(bits.value));
        let &(lane, best) = group.iter().min_by_key(rank).unwrap_or(&group[0]);
        Self {
            rank: arithmetic.rank(best.value),
            value: arithmetic.tracked([best, best, Bits::default()], raised).value,
            index: lane as u64,
            unknown: group.iter().any(|(_, bits)| bits.unknown != 0),
        }
    }

    fn or_later(self, later: Self) -> Self {
        let better = if later.rank > self.rank { later } else { self };
        Self { unknown: self.unknown || later.unknown, ..better }
    }
}
