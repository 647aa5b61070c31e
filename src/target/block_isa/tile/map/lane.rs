//! What a map computes in each lane, and how don't-cares pass through it.

use super::bitwise;
use crate::data::Bits;
use crate::kernel::{self, CACHED_LANES};
use crate::num::{DType, Env, Flags, Formula, Op, PlantedError};
use crate::settings::{FloatRemainder, Settings};
use crate::target::LaneFunction;
use crate::target::block_isa::tile::Packed;

/// The computation of one lane.
#[derive(Clone, Copy, Debug)]
pub enum Lane {
    Kernel(Op),
    /// The first operation on two operands, then the second on that result and the third operand.
    Chain(Op, Op),
    /// exp(a - b), where the difference is rounded to the result's type.
    ExpDif,
    Copy,
    Bitwise(fn(Bits, Bits) -> Bits),
    Each(Formula),
}

impl Lane {
    pub fn function(self) -> LaneFunction {
        match self {
            Self::Kernel(op) => LaneFunction::of(op),
            Self::Chain(..) | Self::ExpDif => LaneFunction::Steps,
            Self::Copy | Self::Bitwise(_) => LaneFunction::Bits,
            Self::Each(Formula::ShiftLeft | Formula::ShiftRight) => LaneFunction::Bits,
            Self::Each(Formula::Abs | Formula::Neg | Formula::Relu) => LaneFunction::Order,
            Self::Each(Formula::Prelu | Formula::Remainder { .. }) => LaneFunction::Steps,
        }
    }

    /// Whether its second operand is a divisor.
    pub fn divides(self) -> bool {
        matches!(self, Self::Kernel(Op::Div) | Self::Each(Formula::Remainder { .. }))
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
            _ if self.function() == LaneFunction::Bits => Flags::empty(),
            Self::Each(Formula::Abs | Formula::Neg) => Flags::empty(),
            _ if !self.function().rounds() => Flags::NV,
            Self::Kernel(Op::Div | Op::Recip | Op::Rsqrt | Op::Log)
            | Self::Each(Formula::Remainder { .. }) => Flags::all(),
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
            Self::Bitwise(function) => (bitwise::apply(function, first, last), Bits::default()),
            Self::Kernel(op) => run(&|inputs, output| kernel::map(op, from, inputs, output, env)),
            Self::Chain(inner, outer) => run(&|inputs, output| {
                let mut partial = vec![0; output.len()];
                kernel::map(inner, from, &inputs[..2], &mut partial, env)
                    | kernel::map(outer, from, &[&partial, inputs[2]], output, env)
            }),
            Self::ExpDif => run(&|inputs, output| exp_difference((from, to), inputs, output, env)),
            Self::Each(mut formula) => {
                if let Formula::Remainder { stepwise, .. } = &mut formula {
                    *stepwise = settings.tiles.float_remainder == FloatRemainder::Stepwise;
                }
                run(&|inputs, output| kernel::apply(formula, from, inputs, output, env))
            }
        }
    }
}

fn exp_difference(
    (from, to): (DType, DType),
    inputs: &[&[u8]],
    output: &mut [u8],
    env: &Env,
) -> Flags {
    let [from_bytes, to_bytes] = [from, to].map(|dtype| dtype.bits() as usize / 8);
    let [left, right, difference] =
        &mut [(); 3].map(|()| vec![0; output.len().min(CACHED_LANES * to_bytes)]);
    let (widening, mut flags) =
        (&Env { planted_error: PlantedError::None, ..*env }, Flags::empty());
    let [a, b] = [inputs[0], inputs[1]].map(|input| input.chunks(CACHED_LANES * from_bytes));
    for ((a, b), output) in a.zip(b).zip(output.chunks_mut(CACHED_LANES * to_bytes)) {
        let mut terms = [a, b];
        if from != to {
            // Widening is exact, so its only flag is that of a signalling NaN.
            flags |= kernel::convert(from, to, a, left, widening);
            flags |= kernel::convert(from, to, b, right, widening);
            terms = [&left[..], &right[..]];
        }
        let difference = &mut difference[..output.len()];
        flags |= kernel::map(Op::Sub, to, &terms, difference, env);
        flags |= kernel::map(Op::Exp, to, &[difference], output, env);
    }
    flags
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
