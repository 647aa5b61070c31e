//! The lane functions that are not one operation of IEEE 754: shifts, signs, rectifiers and
//! remainders.

use super::{DType, Env, Exact, Flagged, Flags, Nan, Op, PlantedError, Rounding, Value};

/// A function of one or two elements of one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Formula {
    /// Shift counts wrap at the element's width.
    ShiftLeft,
    ShiftRight,
    /// A float changes only its sign bit, even if it is a NaN. The lowest integer stays as it is.
    Abs,
    Neg,
    Relu,
    /// `a > 0 ? a : a * b`.
    Prelu,
    Remainder {
        /// The quotient is rounded down, so the result has the divisor's sign. Otherwise it is
        /// truncated, and the result has the dividend's.
        floors: bool,
        /// Floats round the quotient, the product and the difference, and not only the result.
        stepwise: bool,
    },
}

impl Formula {
    /// How many operands it takes.
    pub const fn arity(self) -> usize {
        if matches!(self, Self::Abs | Self::Neg | Self::Relu) { 1 } else { 2 }
    }

    /// Computes one lane. Bits of the result above the type's width mean nothing.
    pub fn compute(self, dtype: DType, mut operands: [u64; 2], env: &Env) -> Flagged {
        let (dtype, mut env) = (env.reads(dtype), *env);
        if env.planted_error == PlantedError::SwapOperands {
            operands[..self.arity()].reverse();
            env.planted_error = PlantedError::None;
        }
        let ([a, b], env) = (operands, &env);
        let step = |op, left, right| super::compute(op, dtype, [left, right, 0], env);
        let count = b % u64::from(dtype.bits());
        Flagged::clean(match (self, dtype.float()) {
            (Self::ShiftLeft, _) => a << count,
            (Self::ShiftRight, _) => (dtype.integer(a) >> count) as u64,
            (Self::Abs, Some(float)) => a & !float.sign,
            (Self::Abs, None) => dtype.integer(a).unsigned_abs() as u64,
            (Self::Neg, Some(float)) => a ^ float.sign,
            (Self::Neg, None) => a.wrapping_neg(),
            (Self::Relu, Some(_)) => match env.operand(dtype, a) {
                Value::Nan(_) => return step(Op::Add, a, a),
                value if value.is_negative() || value.is_zero() => 0,
                _ => a,
            },
            (Self::Relu, None) => dtype.integer(a).max(0) as u64,
            (Self::Prelu, _) if step(Op::Gt, a, 0).value == 1 => a,
            (Self::Prelu, _) => return step(Op::Mul, a, b),
            (Self::Remainder { floors, stepwise }, _) => {
                return remainder(dtype, operands, floors, stepwise, env);
            }
        })
    }
}

/// `a - q * b`, where q is `a / b` made whole.
fn remainder(dtype: DType, [a, b]: [u64; 2], floors: bool, stepwise: bool, env: &Env) -> Flagged {
    if !dtype.is_float() {
        // A divisor is zero here only if a diagnosis has exchanged the operands.
        let (a, b) = (dtype.integer(a), dtype.integer(b));
        let rest = a.checked_rem(b).unwrap_or(a);
        let crosses = floors && rest != 0 && (rest < 0) != (b < 0);
        return Flagged::clean(if crosses { rest + b } else { rest } as u64);
    }
    let step = |op, left, right| super::compute(op, dtype, [left, right, 0], env);
    if stepwise {
        let rounding = if floors { Rounding::Rdn } else { Rounding::Rtz };
        let whole = |ratio| super::round_to_integral(dtype, ratio, &Env { rounding, ..*env });
        return step(Op::Div, a, b)
            .and_then(|ratio| step(Op::Mul, whole(ratio).value, b))
            .and_then(|product| step(Op::Sub, a, product));
    }
    let divisor = env.operand(dtype, b);
    let rest = match (env.operand(dtype, a), divisor) {
        (Value::Nan(_), _) | (_, Value::Nan(_)) => return step(Op::Add, a, b),
        (Value::Finite(a), Value::Infinite { .. }) => a,
        (Value::Finite(a), Value::Finite(b)) if !b.is_zero() => truncated_remainder(a, b),
        _ => {
            return Flags::NV
                .with(Value::Nan(Nan::QUIET))
                .and_then(|nan| super::pack(nan, dtype, env));
        }
    };
    let result = if !floors || rest.negative == divisor.is_negative() {
        Flagged::clean(Value::Finite(rest))
    } else if rest.is_zero() {
        Flagged::clean(Value::Finite(Exact::zero(divisor.is_negative())))
    } else {
        Value::Finite(rest).plus(divisor, env.mode())
    };
    result.and_then(|value| super::pack(value, dtype, env))
}

/// The exact remainder of two floats of at most 64 significant bits, with the sign of `a`.
fn truncated_remainder(a: Exact, b: Exact) -> Exact {
    if a.is_zero() || a.top() < b.top() {
        return a;
    }
    let odd = |x: Exact| {
        let zeros = x.significand.trailing_zeros();
        (x.significand >> zeros, x.exponent + zeros as i32)
    };
    let (mut rest, high) = odd(a);
    let (modulus, low) = odd(b);
    let exponent = high.min(low);
    let modulus = modulus << (low - exponent);
    let mut shift = high - exponent;
    rest %= modulus;
    while shift > 0 {
        rest = (rest << shift.min(60)) % modulus;
        shift -= 60;
    }
    Exact { significand: rest, exponent, ..a }
}
