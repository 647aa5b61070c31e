//! What one lane of an operation computes, as far as it takes to tell which corners it meets.

use super::Case;
use crate::Isa;
use crate::num::DType::{self, Fp16, Fp32, S64};
use crate::num::{self, Class, Corners, Env, Exact, MultiplyAdd, Op, Rounding, Value};
use crate::settings::Settings;
use crate::target::{LaneFunction, OperandUse};

crate::choice! {
    /// A hard case of one lane.
    pub enum Corner {
        Tie = "tie", Sticky = "sticky", OverflowThreshold = "overflow_threshold",
        Overflow = "overflow", Subnormal = "subnormal", Infinity = "infinity", Nan = "nan",
        SubnormalOperand = "subnormal_operand",
    }
}

/// A set of corners.
#[derive(Clone, Copy, Debug, Default)]
pub struct CornerSet(u8);

impl CornerSet {
    fn add(&mut self, corner: Corner) {
        self.0 |= 1 << corner as u8;
    }

    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn has(self, corner: Corner) -> bool {
        self.0 >> corner as u8 & 1 == 1
    }

    pub fn iter(self) -> impl Iterator<Item = Corner> {
        Corner::ALL.iter().copied().filter(move |&corner| self.has(corner))
    }
}

/// One lane of a case.
#[derive(Clone, Copy, Debug)]
pub struct Lane {
    pub function: LaneFunction,
    pub operand_use: OperandUse,
    pub from: DType,
    /// The type on whose grid it rounds.
    pub to: DType,
    pub env: Env,
}

impl Lane {
    pub fn of(case: &Case, settings: &Settings) -> Self {
        let (from, to) = case.types();
        let (function, operand_use) = match case.from {
            Some(_) => settings.isa.lanes_of(&case.operation, (from, to)),
            None => (LaneFunction::Bits, OperandUse::InOrder),
        };
        let to = if function == LaneFunction::Whole { S64 } else { to };
        let mut env = settings.env(case.rounding.unwrap_or(Rounding::Rne), false);
        if settings.isa == Isa::C220 && settings.c220.multiply_add.name() != "fused" {
            env.policy.multiply_add = MultiplyAdd::TwoRoundings;
        }
        Self { function, operand_use, from, to, env }
    }

    /// The second operand of a scaled conversion: its type, and its bits if it is left out.
    pub fn scale(&self) -> (DType, u64) {
        let dtype = match self.function {
            LaneFunction::Rescale => self.from,
            LaneFunction::DequantiseHalf => Fp16,
            _ => Fp32,
        };
        (dtype, num::round_pack(Exact::ONE, dtype, &Env::DEFAULT).value)
    }

    /// The exact value that the last step rounds, unless there is no single such step.
    pub fn unrounded(&self, operands: [u64; 3]) -> Option<Value> {
        let Self { from, ref env, .. } = *self;
        let [a, b, c] = operands;
        let scaled = |value: Value| value.times(env.operand(self.scale().0, b)).value;
        let first = env.operand(from, a);
        let offset = num::unpack(S64, c);
        Some(match self.function {
            LaneFunction::Op(op @ (Op::Add | Op::Sub | Op::Mul | Op::Fma)) => {
                num::unrounded(op, from, operands, env).value
            }
            LaneFunction::Op(op) if from.is_float() => {
                num::unrounded(op, from, operands, env).value
            }
            LaneFunction::Convert | LaneFunction::Whole => first,
            LaneFunction::Rescale => {
                let env = Env { rounding: Rounding::Rne, ..*env };
                env.operand(from, num::compute(Op::Mul, from, operands, &env).value)
            }
            LaneFunction::DequantiseHalf => scaled(first),
            LaneFunction::Quantize => scaled(first).plus(offset, env.rounding).value,
            LaneFunction::Dequantize => scaled(first.plus(-offset, env.rounding).value),
            _ => return None,
        })
    }

    /// The corners that an operand of `dtype` is.
    pub fn classify(dtype: DType, bits: u64) -> CornerSet {
        let mut met = CornerSet::default();
        match num::classify(dtype, bits) {
            Class::QuietNan | Class::SignallingNan => met.add(Corner::Nan),
            Class::Infinite => met.add(Corner::Infinity),
            Class::Subnormal => met.add(Corner::SubnormalOperand),
            Class::Zero | Class::Normal => {}
        }
        met
    }

    /// The corners of the operands and of their result.
    pub fn corners(&self, operands: [u64; 3]) -> CornerSet {
        const OF_RESULT: [(Corners, Corner); 7] = [
            (Corners::TIE, Corner::Tie),
            (Corners::STICKY_ONLY, Corner::Sticky),
            (Corners::OVERFLOW_THRESHOLD, Corner::OverflowThreshold),
            (Corners::OVERFLOW, Corner::Overflow),
            (Corners::SUBNORMAL, Corner::Subnormal),
            (Corners::INFINITY, Corner::Infinity),
            (Corners::NAN, Corner::Nan),
        ];
        let numbers = match self.function {
            LaneFunction::Bits => 0,
            LaneFunction::Op(op) => op.arity(),
            _ => 1,
        };
        let classes = operands[..numbers].iter().map(|&bits| Self::classify(self.from, bits));
        let mut met = classes.fold(CornerSet::default(), CornerSet::with);
        if let Some(value) = self.unrounded(operands) {
            let mut corners = num::corners(value, self.to, &self.env);
            if self.function == LaneFunction::Whole {
                corners -= Corners::OVERFLOW | Corners::OVERFLOW_THRESHOLD;
            }
            OF_RESULT.iter().filter(|it| corners.contains(it.0)).for_each(|it| met.add(it.1));
        }
        met
    }
}
