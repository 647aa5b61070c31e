//! What the lanes of each instruction compute, in the terms that all targets share.

use super::spellings::{Action, Function, SPELLINGS};
use crate::num::DType::{self, Fp16, Fp32, S8, S16, S32, U8};
use crate::num::Op;
use crate::target::{LaneFunction, OperandUse};

/// The lanes of the instruction that records call `name`, on these source and result types.
pub fn lanes_of(name: &str, types: (DType, DType)) -> Option<(LaneFunction, OperandUse)> {
    let action = SPELLINGS.iter().find(|spelling| spelling.bare_name() == name)?.action;
    let function = match action {
        Action::Scalar(function) | Action::Vector(function) => lane_function(function, types),
        Action::Reduce(Function::Add, _) => LaneFunction::Sum,
        Action::Reduce(..) | Action::Test | Action::VectorTest | Action::Sort => {
            LaneFunction::Order
        }
        _ => LaneFunction::Bits,
    };
    let operand_use = match action {
        Action::Vector(Function::ScaleAdd) => OperandUse::AddendSecond,
        _ => OperandUse::InOrder,
    };
    Some((function, operand_use))
}

fn lane_function(function: Function, types: (DType, DType)) -> LaneFunction {
    use Function::*;
    match function {
        Add => LaneFunction::Op(Op::Add),
        Sub => LaneFunction::Op(Op::Sub),
        Mul => LaneFunction::Op(Op::Mul),
        Div => LaneFunction::Op(Op::Div),
        Sqrt => LaneFunction::Op(Op::Sqrt),
        Exp => LaneFunction::Op(Op::Exp),
        Log => LaneFunction::Op(Op::Log),
        Recip => LaneFunction::Op(Op::Recip),
        Rsqrt => LaneFunction::Op(Op::Rsqrt),
        // The addend of a widening multiply-add has the result's type, which a lane cannot say.
        MulAdd if types.0 != types.1 => LaneFunction::Steps,
        MulAdd | ScaleAdd => LaneFunction::Op(Op::Fma),
        Rem | LeakyRelu | AddRelu | SubRelu | ScaleAddRelu | MulConvert => LaneFunction::Steps,
        Max | Min | Neg | Abs | Relu | Compare => LaneFunction::Order,
        // Records call each dequantisation VCONV, so only its types tell it from a conversion.
        Convert | Dequantise | DequantiseToByte => match types {
            (Fp32, Fp32) => LaneFunction::Whole,
            (S32, Fp16) => LaneFunction::DequantiseHalf,
            (S16, S8 | U8) => LaneFunction::Steps,
            _ => LaneFunction::Convert,
        },
    }
}
