//! What one lane of an operation computes, in terms that all targets share. Coverage needs it to
//! tell which corners a lane met, and the generator to aim operands at them.

use crate::Isa;
use crate::num::{DType, Op};
use crate::target::block_isa::tile::Entry;
use crate::target::block_isa::vector;
use crate::target::c220;

/// The function of one lane. `a`, `b` and `c` are its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LaneFunction {
    /// It moves or combines bits, and has no corners.
    Bits,
    /// It orders numbers or changes their signs.
    Order,
    /// It rounds several times, so only its operands are classified.
    Steps,
    /// It rounds after each term of a whole row or column, so only its operands are classified.
    Sum,
    /// It is one operation of the numeric core that rounds.
    Op(Op),
    Convert,
    /// It rounds to a whole number of the same type.
    Whole,
    /// It converts `a * b`, where the product is first rounded to the source's type.
    Rescale,
    /// It converts `a` times the FP16 `b`.
    DequantiseHalf,
    /// It converts `a * b + c`, where `b` is FP32 and `c` an integer.
    Quantize,
    /// It converts `(a - c) * b`.
    Dequantize,
}

impl LaneFunction {
    /// The function of a lane that applies `op` once.
    pub const fn of(op: Op) -> Self {
        if op.is_comparison() || matches!(op, Op::Min | Op::Max) {
            Self::Order
        } else {
            Self::Op(op)
        }
    }

    /// Whether a result in floats can be inexact.
    pub fn rounds(self) -> bool {
        !matches!(self, Self::Bits | Self::Order)
    }

    /// Whether each lane is one exact value, rounded once.
    pub fn rounds_once(self) -> bool {
        self.rounds() && !matches!(self, Self::Steps | Self::Sum)
    }

    /// Whether its operands after the first are parameters of their own types.
    pub fn is_scaled(self) -> bool {
        matches!(self, Self::Rescale | Self::DequantiseHalf | Self::Quantize | Self::Dequantize)
    }
}

/// How the operands that an operation lists become those of its lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandUse {
    InOrder,
    /// Lanes are computed only where the first two operands overlap.
    Overlap,
    /// The second operand is the addend of `a * b + c`, and the third a factor.
    AddendSecond,
}

#[doc(hidden)]
impl Isa {
    /// What the lanes of the operation that records call `name` compute on these source and result
    /// types. A name that the target lacks only moves bits.
    pub fn lanes_of(self, name: &str, types: (DType, DType)) -> (LaneFunction, OperandUse) {
        let described = match self.revision() {
            Some(revision) => match Entry::find(revision, name) {
                Some(entry) => Some((entry.family.lane_function(), entry.family.operand_use())),
                None => LaneFunction::of_scalar(name)
                    .or_else(|| vector::lane_function(name))
                    .or_else(|| super::unit::lane_function(name))
                    .map(|it| (it, OperandUse::InOrder)),
            },
            None => c220::lanes_of(name, types),
        };
        described.unwrap_or((LaneFunction::Bits, OperandUse::InOrder))
    }
}
