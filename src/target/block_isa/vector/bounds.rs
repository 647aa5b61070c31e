//! Carries the tolerance of an approximated function to the elements that a block leaves behind.
//!
//! A DUT shows only what a body stores, so each value that depends on an approximation has a range:
//! the least and the most that the later instructions make of any result within the tolerance.
//! Rounding is monotonic, so it is enough to compute the ends. A range follows float arithmetic,
//! conversions between floats, reductions, moves, selects, and a store and its load. Anything else
//! loses it, and the DUT must then give the model's own value.

use std::array::from_fn;
use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::across::Reduction;
use super::float::{Function, Numeric};
use super::group::Lanes;
use super::instruction::{Action, Instruction, Place, Target, lanes_of, shared};
use super::integer::Integer;
use super::observer::Before;
use super::tiles::Tiles;
use super::{LANES, Launch};
use crate::data::record::{Leeway, Spot};
use crate::num::{self, DType, Op};

type Ranges = [Option<Leeway>; LANES];

#[derive(Default)]
pub struct Bounds {
    /// The four vector queues, then `t` and `u`, each from its newest register.
    queues: [[Option<Rc<Ranges>>; 4]; 6],
    outputs: [Option<Leeway>; 4],
    /// By whether the address is `.local`, and the address.
    stored: BTreeMap<(bool, u64), Leeway>,
}

/// The range that holds `value` and all of `others`, unless it is one value or not finite.
fn hull(dtype: DType, value: u64, others: impl IntoIterator<Item = u64>) -> Option<Leeway> {
    let mut range = Leeway { dtype, value, least: value, most: value };
    for other in others.into_iter().chain([value]) {
        if !num::is_finite(dtype, other) {
            return None;
        }
        range.least = std::cmp::min_by(range.least, other, |&a, &b| num::total_order(dtype, a, b));
        range.most = std::cmp::max_by(range.most, other, |&a, &b| num::total_order(dtype, a, b));
    }
    (range.least != range.most).then_some(range)
}

impl Bounds {
    pub fn start_group(&mut self) {
        self.queues = Default::default();
    }

    pub fn finish(self, launch: &Launch, tiles: &Tiles) -> FxHashMap<Spot, Leeway> {
        let stored = self.stored.into_iter();
        let stored =
            stored.filter_map(|((is_local, at), range)| Some((tiles.spot(is_local, at)?, range)));
        let outputs = launch.outputs.iter().zip(self.outputs);
        stored
            .chain(outputs.filter_map(|(&(reg, _), range)| Some((Spot::Reg(reg), range?))))
            .collect()
    }

    /// The range of a source in one lane, if it is read with the width that it has.
    fn source(&self, instruction: &Instruction, index: usize, lane: usize) -> Option<Leeway> {
        let source = &instruction.sources[index];
        let (slot, lane) = match source.place {
            Place::Vector(slot) => (usize::from(slot), lane),
            Place::Shared(slot @ ..shared::INPUTS) => (16 + usize::from(slot), 0),
            _ => return None,
        };
        let range = self.queues[slot / 4][slot % 4].as_ref()?[lane]?;
        (range.dtype.bits() <= source.width()).then_some(range)
    }

    /// Takes in an instruction that has just given `results`.
    pub fn follow(&mut self, instruction: &Instruction, before: &Before, results: &Lanes<LANES>) {
        let mut ranges: Ranges = [None; LANES];
        let lanes = if instruction.ignores_predicate { u64::MAX } else { before.lanes };
        match &instruction.action {
            Action::Numeric(numeric) => {
                ranges = self.numeric(numeric, instruction, before, results)
            }
            Action::Reduce(reduction) => {
                ranges[0] = self.reduced(reduction, instruction, before, results[0])
            }
            Action::Integer(function @ (Integer::Copy | Integer::Select { .. })) => {
                for lane in lanes_of(lanes) {
                    let takes_left = function.takes_left(before.sources[2][lane], lane);
                    ranges[lane] = self.source(instruction, usize::from(!takes_left), lane);
                }
            }
            Action::Shuffle(shuffle) => {
                let [_, range, offset] = before.sources.each_ref().map(|source| source[0]);
                for lane in lanes_of(lanes) {
                    let origin = shuffle.origin(lane as u64, range, offset);
                    let exists = origin < LANES as u64;
                    ranges[lane] =
                        exists.then(|| self.source(instruction, 0, origin as usize)).flatten();
                }
            }
            // It may have pushed twice.
            Action::Word(op) if op.destinations[1] != 0 => {
                self.queues[4..].fill(Default::default())
            }
            _ => {}
        }
        if let Some((access, addresses)) = &before.access {
            let fits = |range: &Leeway| range.dtype.bits() == access.bits();
            for lane in lanes_of(lanes) {
                let key = (access.is_local, addresses[lane]);
                if let Action::Load(_) = instruction.action {
                    ranges[lane] = self.stored.get(&key).copied().filter(fits);
                    continue;
                }
                self.forget(key, access.size as u64);
                self.stored.extend(
                    self.source(instruction, 2, lane).filter(fits).map(|range| (key, range)),
                );
            }
        }
        // A range that is not about this very value, which was cut or negated, is lost.
        for (range, result) in ranges.iter_mut().zip(results) {
            range.take_if(|it| {
                it.value != result & it.dtype.mask() || it.dtype.mask() > instruction.result_mask
            });
        }
        let queue = match instruction.target {
            Target::Vector(queue) => usize::from(queue),
            Target::Scalar(queue) => 4 + usize::from(queue),
            Target::Output(index) => return self.outputs[usize::from(index)] = ranges[0],
            Target::None | Target::Predicate => return,
        };
        self.queues[queue].rotate_right(1);
        self.queues[queue][0] = ranges.iter().any(Option::is_some).then(|| ranges.into());
    }

    /// Drops the ranges of the elements that a store of `size` bytes touches.
    fn forget(&mut self, (is_local, at): (bool, u64), size: u64) {
        let near = (is_local, at.saturating_sub(7))..=(is_local, at.saturating_add(size - 1));
        let touched = |&(_, first): &(bool, u64), range: &mut Leeway| {
            first >= at || at - first < u64::from(range.dtype.bits() / 8)
        };
        self.stored.extract_if(near, touched).for_each(drop);
    }

    fn numeric(
        &self,
        numeric: &Numeric,
        instruction: &Instruction,
        before: &Before,
        results: &Lanes<LANES>,
    ) -> Ranges {
        let mut ranges = [None; LANES];
        let Some(dtype) = instruction.result_type else { return ranges };
        let divisor = match numeric.function {
            Function::Map(Op::Div) => Some(1),
            Function::Map(Op::Recip) => Some(0),
            _ => None,
        };
        for lane in lanes_of(before.lanes) {
            let sources: [_; 3] = from_fn(|index| {
                self.source(instruction, index, lane).filter(|range| range.dtype == numeric.dtype)
            });
            let spans_zero = |range: Leeway| {
                num::is_negative(range.dtype, range.least)
                    != num::is_negative(range.dtype, range.most)
            };
            if divisor.and_then(|index| sources[index]).is_some_and(spans_zero) {
                continue;
            }
            // Each bit of a corner's number chooses an end of one source's range.
            let varying =
                (0..3).fold(0, |set, index| set | u32::from(sources[index].is_some()) << index);
            let corner = |corner: u32| {
                if varying == 0 {
                    return results[lane];
                }
                let end = |index: usize| match sources[index] {
                    Some(range) if corner >> index & 1 == 1 => [range.most],
                    Some(range) => [range.least],
                    None => [before.sources[index][lane]],
                };
                numeric.apply(from_fn(end), 1).0[0]
            };
            let corners = (0..8).filter(|corner| corner & !varying == 0).map(corner);
            ranges[lane] = hull(
                dtype,
                results[lane],
                corners.flat_map(|bits| {
                    if numeric.has_tolerance() { numeric.tolerated(bits) } else { [bits; 2] }
                }),
            );
        }
        ranges
    }

    fn reduced(
        &self,
        reduction: &Reduction,
        instruction: &Instruction,
        before: &Before,
        result: u64,
    ) -> Option<Leeway> {
        let dtype = reduction.dtype()?;
        let of_output = match instruction.target {
            Target::Output(index) => self.outputs[usize::from(index)],
            _ => None,
        };
        let at_end = |end: fn(Leeway) -> u64| {
            let or_exact = |range: Option<Leeway>, exact| {
                range.filter(|it| it.dtype == dtype).map_or(exact, end)
            };
            let term = |lane| or_exact(self.source(instruction, 0, lane), before.sources[0][lane]);
            let old = before.output.map(|bits| or_exact(of_output, bits.value & dtype.mask()));
            reduction
                .apply(instruction, old, &lanes_of(before.lanes).map(term).collect::<Vec<_>>())
                .0
        };
        hull(dtype, result, [at_end(|range| range.least), at_end(|range| range.most)])
    }
}
