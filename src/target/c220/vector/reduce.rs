//! Sums, maxima and minima over pairs, blocks and repeats (rule V19).

use super::address::{BLOCK_BYTES, Strides, View, enabled, field};
use super::{Lanes, Plan, Repeat, lanes_of};
use crate::Result;
use crate::data::Bits;
use crate::num::DType;
use crate::target::c220::arithmetic::Arithmetic;
use crate::target::c220::logic::tainted;
use crate::target::c220::machine::Execution;
use crate::target::c220::spellings::{Function, Group, Report};

impl Execution<'_> {
    pub(in crate::target::c220) fn reduce(
        &mut self,
        function: Function,
        group: Group,
    ) -> Result<()> {
        let (dtype, config) = (self.mnemonic.from, self.config()?);
        let (width, lanes) = (dtype.bits(), lanes_of(dtype.bits()));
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
        let (repeats, source) = (self.masked_repeats(lanes)?, self.source(1, lanes, strides)?);
        let plan = Plan { repeats, destination: Some(destination), sources: vec![source] };

        let arithmetic = self.arithmetic(function);
        self.drive(&plan, |repeat| match function {
            Function::Add => sum(&arithmetic, repeat, &destination),
            _ => extreme(&arithmetic, repeat, size as usize, report),
        })
    }
}

/// Adds adjacent pairs, level by level. A disabled lane counts as +0.
fn sum(arithmetic: &Arithmetic, repeat: Repeat, destination: &View) {
    let Repeat { mask, sources, result, raised, .. } = repeat;
    let mut level = Lanes::new(result.bits);
    enabled(mask).enumerate().for_each(|(packed, lane)| level.set(lane, sources[0].get(packed)));
    let mut lanes = lanes_of(result.bits) as usize;
    let mut inner = false;
    while lanes > destination.elements as usize {
        lanes /= 2;
        let mut halves = [Lanes::new(result.bits), Lanes::new(result.bits)];
        (0..2 * lanes).for_each(|lane| halves[lane % 2].set(lane / 2, level.get(lane)));
        let before = *raised;
        arithmetic.row(&halves, &mut level, lanes, raised);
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

/// Finds the greatest or least enabled lane of each group of `size`, and the first on a tie.
fn extreme(arithmetic: &Arithmetic, repeat: Repeat, size: usize, report: Report) {
    let Repeat { mask, sources, result, raised, .. } = repeat;
    let width = sources[0].bits;
    let lanes: Vec<_> = enabled(mask).zip((0..).map(|packed| sources[0].get(packed))).collect();
    for (packed, group) in lanes.chunk_by(|a, b| a.0 / size == b.0 / size).enumerate() {
        group.iter().for_each(|&(_, bits)| arithmetic.classify(bits, raised));
        let rank = |&&(_, bits): &&(usize, Bits)| std::cmp::Reverse(arithmetic.rank(bits.value));
        let &(lane, best) = group.iter().min_by_key(rank).unwrap_or(&group[0]);
        let value = arithmetic.tracked([best, best, Bits::default()], raised).value;
        let index = lane as u64;
        let written = match report {
            Report::Value => value,
            Report::Index => index,
            Report::ValueIndex => value | index << width,
            Report::IndexValue => index | value << width,
        };
        let unknown = group.iter().any(|(_, bits)| bits.unknown != 0);
        result.set(packed, tainted(written, unknown, result.bits));
    }
}
