//! What a map computes in each lane, and how don't-cares pass through it.

use crate::data::Bits;
use crate::data::tile::{element, set_element};
use crate::kernel;
use crate::num::{DType, Env, Flagged, Flags, Op, PlantedError};
use crate::settings::Settings;
use crate::target::LaneFunction;
use crate::target::block_isa::tile::Packed;

/// One lane of an operation that has no kernel.
#[derive(Clone, Copy, Debug)]
pub struct Formula {
    /// A function of one operand gets it twice.
    pub compute: fn(&Settings, DType, [u64; 2], &Env) -> Flagged,
    pub function: LaneFunction,
    /// The flags that it can raise on floats.
    pub raises: Flags,
    pub divides: bool,
}

/// The computation of one lane.
#[derive(Clone, Copy, Debug)]
pub enum Lane {
    Kernel(Op),
    /// The first operation on two operands, then the second on that result and the third operand.
    Chain(Op, Op),
    /// exp(a - b), where the difference is rounded to the result's type.
    ExpDif,
    Copy,
    /// A function of each bit alone, which so knows exactly which bits are unknown.
    Bitwise(fn(Bits, Bits) -> Bits),
    Each(Formula),
}

impl Lane {
    pub fn function(self) -> LaneFunction {
        match self {
            Self::Kernel(op) => LaneFunction::of(op),
            Self::Chain(..) | Self::ExpDif => LaneFunction::Steps,
            Self::Copy | Self::Bitwise(_) => LaneFunction::Bits,
            Self::Each(formula) => formula.function,
        }
    }

    /// Whether its second operand is a divisor.
    pub fn divides(self) -> bool {
        matches!(self, Self::Kernel(Op::Div) | Self::Each(Formula { divides: true, .. }))
    }

    /// Whether it has a meaning for elements of `dtype`.
    pub fn supports(self, dtype: DType) -> bool {
        match self {
            Self::Kernel(op) => op.supports(dtype),
            Self::ExpDif => dtype.is_float(),
            _ => true,
        }
    }

    /// The flags that it can raise on floats.
    fn raises(self) -> Flags {
        match self {
            Self::Copy | Self::Bitwise(_) => Flags::empty(),
            Self::Each(formula) => formula.raises,
            Self::Kernel(_) if !self.function().rounds() => Flags::NV,
            Self::Kernel(Op::Div | Op::Recip | Op::Rsqrt | Op::Log) => Flags::all(),
            _ => Flags::all().difference(Flags::DZ),
        }
    }

    /// The results, of type `to`, and the flags for `operands` of type `from`.
    pub fn apply(
        self,
        settings: &Settings,
        (from, to): (DType, DType),
        operands: &[Packed],
        env: &Env,
    ) -> (Packed<'static>, Bits) {
        let first = &operands[0];
        let last = &operands[operands.len() - 1];
        let bits =
            if matches!(self, Self::Kernel(op) if op.is_comparison()) { 1 } else { to.bits() };
        let possible = match from.is_float() {
            true => self.raises(),
            false => Flags::OF.when(env.policy.integer_flags && self.function().rounds()),
        };
        let run = |compute: Compute| on_known_lanes(operands, bits, possible, compute);
        match self {
            Self::Copy => (first.detached(), Bits::default()),
            Self::Bitwise(function) => (bitwise(function, first, last), Bits::default()),
            Self::Kernel(op) => run(&|inputs, output| kernel::map(op, from, inputs, output, env)),
            Self::Chain(inner, outer) => run(&|inputs, output| {
                let mut partial = vec![0; output.len()];
                kernel::map(inner, from, &inputs[..2], &mut partial, env)
                    | kernel::map(outer, from, &[&partial, inputs[2]], output, env)
            }),
            Self::ExpDif => run(&|inputs, output| exp_difference((from, to), inputs, output, env)),
            Self::Each(formula) => run(&|inputs, output| {
                let mut pair = [inputs[0], inputs[inputs.len() - 1]];
                if env.planted_error == PlantedError::SwapOperands {
                    pair.reverse();
                }
                // A formula sees its operands in their final order.
                let planted_error = if env.planted_error == PlantedError::SwapOperands {
                    PlantedError::None
                } else {
                    env.planted_error
                };
                let dtype = env.reads(from);
                let env = &Env { planted_error, ..*env };
                let mut flags = Flags::empty();
                for lane in 0..output.len() * 8 / bits as usize {
                    let operands = pair.map(|input| element(input, bits, lane));
                    let result = (formula.compute)(settings, dtype, operands, env);
                    set_element(output, bits, lane, result.raise(&mut flags));
                }
                flags
            }),
        }
    }
}

fn exp_difference(
    (from, to): (DType, DType),
    inputs: &[&[u8]],
    output: &mut [u8],
    env: &Env,
) -> Flags {
    // Widening is exact, so its only flag is that of a signalling NaN.
    let widened = |input: &[u8]| {
        let mut wide = vec![0; output.len()];
        let flags = kernel::convert(
            from,
            to,
            input,
            &mut wide,
            &Env { planted_error: PlantedError::None, ..*env },
        );
        (wide, flags)
    };
    let mut difference = vec![0; output.len()];
    let flags = match from == to {
        true => kernel::map(Op::Sub, to, inputs, &mut difference, env),
        false => {
            let (left, of_left) = widened(inputs[0]);
            let (right, of_right) = widened(inputs[1]);
            of_left | of_right | kernel::map(Op::Sub, to, &[&left, &right], &mut difference, env)
        }
    };
    flags | kernel::map(Op::Exp, to, &[&difference], output, env)
}

fn bitwise(function: fn(Bits, Bits) -> Bits, left: &Packed, right: &Packed) -> Packed<'static> {
    let word = |bytes: &[u8], at: usize| {
        let (mut word, part) = ([0; 8], &bytes[at.min(bytes.len())..bytes.len().min(at + 8)]);
        word[..part.len()].copy_from_slice(part);
        u64::from_le_bytes(word)
    };
    let read = |packed: &Packed, at| Bits {
        value: word(&packed.bytes, at),
        unknown: word(&packed.unknown, at),
    };
    let length = left.bytes.len();
    let results = (0..length).step_by(8).map(|at| function(read(left, at), read(right, at)));
    let collect = |part: fn(Bits) -> u64| {
        let words: Vec<_> = results.clone().map(|bits| part(bits).to_le_bytes()).collect();
        let mut bytes = words.into_flattened();
        bytes.truncate(length);
        bytes.into()
    };
    let known = left.unknown.is_empty() && right.unknown.is_empty();
    let unknown = if known { Default::default() } else { collect(|bits| bits.unknown) };
    Packed { bytes: collect(|bits| bits.value), unknown, ..*left }
}

/// Fills the output from one slice for each operand.
pub type Compute<'a> = &'a dyn Fn(&[&[u8]], &mut [u8]) -> Flags;

/// Runs `compute`, whose results are `bits` wide, on the lanes in which every operand is known. The
/// other lanes are unknown, and so are the `possible` flags that no known lane raised.
pub fn on_known_lanes(
    operands: &[Packed],
    bits: u32,
    possible: Flags,
    compute: Compute,
) -> (Packed<'static>, Bits) {
    let run = |operands: &[Packed]| {
        let inputs: [&[u8]; 3] = std::array::from_fn(|index| match operands.get(index) {
            Some(operand) => &*operand.bytes,
            None => &[],
        });
        let mut output = Packed::zeros(bits, operands[0].count);
        let flags = compute(&inputs[..operands.len()], output.bytes.to_mut());
        (output, u64::from(flags.bits()))
    };
    if operands.iter().all(|operand| operand.unknown.is_empty()) {
        let (output, flags) = run(operands);
        return (output, flags.into());
    }
    let count = operands[0].count;
    let is_known = |&lane: &usize| operands.iter().all(|operand| operand.get(lane).unknown == 0);
    let known: Vec<_> = (0..count).filter(is_known).collect();
    let gather = |operand: &Packed| {
        Packed::collect(operand.bits, known.iter().map(|&lane| operand.get(lane)))
    };
    let (results, value) = run(&operands.iter().map(gather).collect::<Vec<_>>());
    let mut output = Packed::splat(bits, count, Bits { value: 0, unknown: u64::MAX });
    known.iter().zip(results.iter()).for_each(|(&lane, result)| output.set(lane, result));
    let possible = if known.len() < count { possible.bits().into() } else { 0 };
    (output, Bits { value, unknown: possible & !value })
}
