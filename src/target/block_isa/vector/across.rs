//! The instructions that work across the lanes of a group: reductions and shuffles.

use super::bind::{illegal, unmodelled};
use super::execute::Block;
use super::group::{Group, Lanes};
use super::instruction::{Instruction, Target, lanes_of};
use super::integer::Integer;
use crate::data::{Bits, upwards};
use crate::num::{self, DType, Env, Flags, Op, Rounding, Summation};
use crate::settings::{Settings, Subject};
use crate::target::block_isa::Stop;

#[derive(Clone, Debug)]
pub enum Reduction {
    Integer(Integer),
    Sum(Summation),
    /// The largest or the least float.
    Extreme {
        op: Op,
        dtype: DType,
        env: Env,
    },
}

impl Reduction {
    /// The reduction of a mnemonic. `dtype` is set for a float one.
    pub fn of(mnemonic: &str, dtype: Option<DType>, is_signed: bool, settings: &Settings) -> Self {
        let Some(dtype) = dtype else {
            return Self::Integer(Integer::named(&mnemonic["V.RD".len()..], is_signed));
        };
        let op = mnemonic["V.RDF".len()..].parse().expect("a float reduction is named for its Op");
        let function = if op == Op::Add { num::Function::Sum } else { num::Function::Op(op) };
        let subject = Subject {
            function: Some(function),
            types: Some((dtype, dtype)),
            instruction: mnemonic,
        };
        let settings = settings.limited_to(&subject);
        match op {
            Op::Add => Self::Sum(settings.summation(dtype, None, false)),
            _ => Self::Extreme { op, dtype, env: settings.env(Rounding::Rne, false) },
        }
    }

    /// The type of a float reduction.
    pub fn dtype(&self) -> Option<DType> {
        match *self {
            Self::Integer(_) => None,
            Self::Sum(Summation { dtype, .. }) | Self::Extreme { dtype, .. } => Some(dtype),
        }
    }

    /// Combines `terms`, which are in the order of their lanes, with the `old` value of an output.
    pub fn apply(&self, of: &Instruction, old: Option<u64>, terms: &[u64]) -> (u64, Flags) {
        let (source, mut flags) = (&of.sources[0], Flags::empty());
        let all = old.into_iter().chain(terms.iter().copied());
        let result = match *self {
            Self::Integer(function) => {
                all.reduce(|a, b| function.of_pair(of, a, b)).unwrap_or(match function {
                    Integer::And => u64::MAX,
                    Integer::Max { .. } => source.extend(source.sign),
                    Integer::Min { .. } => source.extend(!source.sign),
                    _ => 0,
                })
            }
            Self::Sum(ref summation) => {
                summation.reduce(old.unwrap_or(0), terms.iter().copied()).raise(&mut flags)
            }
            Self::Extreme { op, dtype, ref env } => {
                let largest = dtype.infinity().unwrap_or(dtype.largest());
                let of_none = largest | u64::from(op == Op::Max) << (dtype.bits() - 1);
                all.reduce(|a, b| num::compute(op, dtype, [a, b, 0], env).raise(&mut flags))
                    .unwrap_or(of_none)
            }
        };
        (result, flags)
    }

    /// The value of an output register as a term.
    pub fn old_term(&self, of: &Instruction, bits: u64) -> u64 {
        match self.dtype() {
            None => {
                let (width, is_signed) = (of.result_mask.count_ones(), of.sources[0].is_signed());
                of.sources[0].typed(width, is_signed).extend(bits)
            }
            Some(dtype) => bits & dtype.mask(),
        }
    }

    /// The bits of the result that these unknown bits of the terms could change.
    fn spread(&self, unknown: u64) -> u64 {
        match self {
            _ if unknown == 0 => 0,
            Self::Integer(Integer::Add) => upwards(unknown),
            Self::Integer(Integer::And | Integer::Or | Integer::Xor) => unknown,
            _ => self.dtype().map_or(u64::MAX, DType::mask),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shuffle {
    Up,
    Down,
    Butterfly,
    Index,
}

impl Shuffle {
    pub fn named(name: &str) -> Self {
        match name.rsplit('.').next() {
            Some("UP") => Self::Up,
            Some("DOWN") => Self::Down,
            Some("BFLY") => Self::Butterfly,
            _ => Self::Index,
        }
    }

    /// The lane that `lane` copies from. Lanes are taken in segments of `range`, or all 64 for 0.
    pub fn origin(self, lane: u64, range: u64, offset: u64) -> u64 {
        let range = if range == 0 { 64 } else { range };
        let (place, step) = (lane % range, offset % range);
        match self {
            Self::Up if step <= place => lane - step,
            Self::Down if step < range - place => lane + step,
            Self::Up | Self::Down => lane,
            Self::Butterfly => lane ^ offset,
            Self::Index => lane - place + step,
        }
    }
}

impl<const N: usize> Group<N> {
    pub fn reduce(
        &mut self,
        reduction: &Reduction,
        instruction: &Instruction,
        block: &mut Block,
    ) -> Result<(), Stop> {
        let old = match instruction.target {
            Target::Output(index) => {
                Some(*block.outputs.get(usize::from(index)).ok_or_else(|| {
                    illegal(format_args!("no B.IOR of the block gives ro{index} a register"))
                })?)
            }
            _ => None,
        };
        let old = old.map(|bits| bits.rewired(|bits| reduction.old_term(instruction, bits)));
        let source = &instruction.sources[0];
        let (values, unknown) = (self.read::<N>(source), self.read_unknown::<N>(source));
        let (mut terms, mut doubt) = ([0; N], old.map_or(0, |bits| bits.unknown));
        for (place, lane) in lanes_of(self.active).enumerate() {
            terms[place] = values[lane];
            doubt |= unknown[lane] | 0u64.wrapping_sub(self.uncertain >> lane & 1);
        }
        let terms = &terms[..self.active.count_ones() as usize];
        let (value, flags) = reduction.apply(instruction, old.map(|bits| bits.value), terms);
        match doubt {
            0 => block.raise(flags),
            _ => block.flags_are_unknown |= reduction.dtype().is_some(),
        }
        let result =
            Bits { value, unknown: reduction.spread(doubt) }.masked(instruction.result_mask);
        match instruction.target {
            Target::Output(index) => block.outputs[usize::from(index)] = result,
            Target::Scalar(queue) => self.push_scalar(queue, result),
            _ => unreachable!("the table gives a reduction no other destination"),
        }
        Ok(())
    }

    pub fn shuffle(&mut self, shuffle: Shuffle, instruction: &Instruction) -> Result<(), Stop> {
        let [data, range, offset] = instruction.sources.each_ref().map(|it| self.read::<N>(it));
        let unknown = instruction.sources.each_ref().map(|it| self.read_unknown::<N>(it));
        let (mut values, mut doubts): (Lanes<N>, Lanes<N>) = ([0; N], [0; N]);
        for lane in lanes_of(self.existing) {
            if (range[lane], offset[lane]) != (range[0], offset[0]) {
                return Err(unmodelled("a shuffle whose range or offset differs between lanes"));
            }
            let origin = shuffle.origin(lane as u64, range[lane], offset[lane]);
            // The manual does not say what a lane past the end of the group holds.
            let exists = origin < self.existing.count_ones().into();
            if exists && unknown[1][lane] | unknown[2][lane] == 0 {
                values[lane] = data[origin as usize];
                doubts[lane] = unknown[0][origin as usize];
            } else {
                doubts[lane] = u64::MAX;
            }
        }
        self.write(instruction, &values, Some(&doubts));
        Ok(())
    }
}
