//! Fused and mixed-type arithmetic (rules F1 to F7). A fused instruction is computed in stages,
//! and raises what those would raise as instructions of their own.

use super::arithmetic::{Arithmetic, Outcome, class};
use super::spellings::Function;
use super::status::Exceptions;
use crate::num::{self, DType, Env};
use crate::settings::c220::{FusedRounding, ReluconvNan};

/// The result of a stage, on its way to the next.
struct Intermediate {
    dtype: DType,
    bits: u64,
    raised: Exceptions,
}

impl Arithmetic {
    /// The relu of `function`, converted if the result has another type (rules F1 to F5).
    pub fn rectified(&self, function: Function, operands: [u64; 3]) -> Outcome {
        let mut result = self.first_stage(function, operands);
        result.raised |= class(result.dtype, result.bits);
        let is_zero = if num::is_nan(result.dtype, result.bits) {
            (self.from, self.to) == (DType::Fp32, DType::Fp16)
                && self.choices.reluconv_nan == ReluconvNan::Zero
        } else {
            // The sign bit decides, so -0 becomes +0.
            result.bits >> (result.dtype.bits() - 1) == 1
        };
        if is_zero {
            result.bits = 0;
        }
        if self.from == self.to { (result.bits, result.raised) } else { self.narrowed(result) }
    }

    /// VMULCONV (rule F6).
    pub fn multiply_convert(&self, operands: [u64; 3]) -> Outcome {
        self.narrowed(self.first_stage(Function::Mul, operands))
    }

    /// Two f16 factors and an f32 addend. The product is exact in f32, so only the sum is rounded
    /// (rule F7).
    pub fn wide_multiply_add(&self, [a, b, addend]: [u64; 3]) -> Outcome {
        let operands = [self.widened(a, self.to), self.widened(b, self.to), addend];
        let (sum, raised) = self.stage(Function::MulAdd, self.to, self.to).lane(operands);
        (sum, raised | class(self.from, a) | class(self.from, b))
    }

    fn widened(&self, bits: u64, to: DType) -> u64 {
        num::convert(self.from, to, bits, &Env { policy: self.env.policy, ..Env::DEFAULT }).value
    }

    fn first_stage(&self, function: Function, operands @ [a, b, _]: [u64; 3]) -> Intermediate {
        let from = self.from;
        let to_integer = from != self.to && !self.to.is_float();
        if to_integer && from.is_float() && self.choices.fused_rounding == FusedRounding::Once {
            // The sum or product of two f16 values is exact in f64.
            let dtype = DType::Fp64;
            let wide = operands.map(|bits| self.widened(bits, dtype));
            let (bits, _) = self.stage(function, dtype, dtype).lane(wide);
            return Intermediate { dtype, bits, raised: class(from, a) | class(from, b) };
        }
        let mut stage = self.stage(function, from, from);
        // Rule F5 clamps the exact sum, which is the same as clamping it to s16 first.
        stage.env.saturate |= to_integer && !from.is_float();
        let (bits, raised) = stage.lane(operands);
        Intermediate { dtype: from, bits, raised }
    }

    /// The last stage. It clamps an integer whatever CTRL[59] says.
    fn narrowed(&self, Intermediate { dtype, bits, raised }: Intermediate) -> Outcome {
        let mut stage = self.stage(Function::Convert, dtype, self.to);
        stage.env.saturate = self.env.saturate;
        let (value, of_conversion) = stage.lane([bits, 0, 0]);
        (value, raised | of_conversion)
    }
}
