//! Arithmetic and comparisons on elements of one type.

use std::cmp::Ordering;

use super::convert::pack_result;
use super::policy::{MinMax, MultiplyAdd};
use super::{
    DType, Env, Exact, Flagged, Flags, PlantedError, Value, elementary, round, total_order,
};

crate::choice! {
    /// An operation on up to three elements of one type. `Fma` is `a * b + c`.
    pub enum Op {
        Add = "add", Sub = "sub", Mul = "mul", Div = "div", Sqrt = "sqrt", Fma = "fma",
        Min = "min", Max = "max",
        Eq = "eq", Ne = "ne", Lt = "lt", Le = "le", Gt = "gt", Ge = "ge",
        Exp = "exp", Log = "log", Recip = "recip", Rsqrt = "rsqrt",
    }
}

impl Op {
    /// How many operands it takes.
    pub const fn arity(self) -> usize {
        match self {
            Self::Sqrt | Self::Exp | Self::Log | Self::Recip | Self::Rsqrt => 1,
            Self::Fma => 3,
            _ => 2,
        }
    }

    /// Whether its result is one bit.
    pub const fn is_comparison(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge)
    }

    /// Whether it has a meaning for this type: the functions of one operand need a float type.
    pub const fn supports(self, dtype: DType) -> bool {
        dtype.is_float() || self.arity() > 1
    }

    /// Whether this comparison holds for operands in this order.
    pub fn holds(self, order: Option<Ordering>) -> bool {
        order.map_or(self == Self::Ne, |order| match self {
            Self::Eq => order.is_eq(),
            Self::Lt => order.is_lt(),
            Self::Le => order.is_le(),
            Self::Gt => order.is_gt(),
            Self::Ge => order.is_ge(),
            _ => order.is_ne(),
        })
    }
}

/// Computes one lane. Operands past the operation's arity are ignored; a comparison gives 0 or 1.
///
/// Integer division truncates. Division by zero gives the indefinite value with DZ, and an
/// operation that the type does not [support](Op::supports) gives it with NV.
#[inline]
pub fn compute(op: Op, dtype: DType, operands: [u64; 3], env: &Env) -> Flagged {
    if !dtype.is_float() {
        return integer(op, env.reads(dtype), in_order(op, operands, env), env);
    }
    if op.is_comparison() {
        let [a, b, _] = in_order(op, operands, env);
        let (a, b) = (env.operand(dtype, a), env.operand(dtype, b));
        let order = a.compare(b);
        let unordered = order.is_none() && env.policy.signals_quiet_nan(op);
        let flags = Flags::NV.when(unordered || a.is_signalling() || b.is_signalling());
        return flags.with(op.holds(order).into());
    }
    let exact =
        unrounded(op, dtype, operands, env).and_then(|value| pack_result(value, dtype, env));
    if env.table.replaces(op, dtype) {
        return env.table.look_up(dtype, &in_order(op, operands, env)[..op.arity()], exact);
    }
    exact
}

#[inline]
fn in_order(op: Op, [a, b, c]: [u64; 3], env: &Env) -> [u64; 3] {
    if env.planted_error == PlantedError::SwapOperands && op.arity() > 1 {
        [b, a, c]
    } else {
        [a, b, c]
    }
}

/// The result of an operation before its last rounding. A comparison gives 0 or 1.
#[inline]
pub fn unrounded(op: Op, dtype: DType, operands: [u64; 3], env: &Env) -> Flagged<Value> {
    let bits = in_order(op, operands, env);
    let operand = |index: usize| env.operand(dtype, bits[index]);
    let a = operand(0);
    match op {
        Op::Add => a.plus(operand(1), env.mode()),
        Op::Sub => a.plus(-operand(1), env.mode()),
        Op::Mul => a.times(operand(1)),
        Op::Div => a.over(operand(1)),
        Op::Fma => multiply_add([a, operand(1), operand(2)], dtype, env),
        Op::Recip => Value::Finite(Exact::ONE).over(a),
        Op::Sqrt | Op::Rsqrt | Op::Exp | Op::Log => function(op, dtype, a),
        Op::Min | Op::Max => {
            let (b, order) = (operand(1), total_order(env.reads(dtype), bits[0], bits[1]));
            let flags = Flags::NV.when(a.is_signalling() || b.is_signalling());
            let first = match (env.policy.minmax, a.is_nan(), b.is_nan()) {
                (MinMax::BitOrder, ..) | (_, false, false) => order.is_lt() == (op == Op::Min),
                (MinMax::IgnoreNan, _, b_is_nan) => b_is_nan,
                (MinMax::Propagate, a_is_nan, _) => a_is_nan,
            };
            flags.with(match if first { a } else { b } {
                Value::Nan(nan) => Value::Nan(nan.quiet()),
                number => number,
            })
        }
        _ => Flagged::clean(Value::Finite(Exact::integer(op.holds(a.compare(operand(1))).into()))),
    }
}

#[inline]
fn multiply_add([a, b, c]: [Value; 3], dtype: DType, env: &Env) -> Flagged<Value> {
    let mut product = a.times(b);
    if env.policy.multiply_add == MultiplyAdd::TwoRoundings && dtype.is_float() {
        let rounded = product.and_then(|value| pack_result(value, dtype, env));
        product = rounded.flags.with(env.operand(dtype, rounded.value));
    }
    if env.policy.fma_nan_invalid {
        let infinite = |value| matches!(value, Value::Infinite { .. });
        let opposed = (a.is_negative() != b.is_negative()) != c.is_negative();
        product.flags |= Flags::NV.when((infinite(a) || infinite(b)) && infinite(c) && opposed);
    }
    product.and_then(|product| product.plus(c, env.mode()))
}

/// The functions of one operand, with their special cases.
fn function(op: Op, dtype: DType, a: Value) -> Flagged<Value> {
    let zero = Value::Finite(Exact::zero(false));
    let precision = dtype.float().map_or(64, |float| float.fraction_bits.max(3) + 1);
    Flagged::clean(match (op, a) {
        (_, Value::Nan(_)) => return Value::nan_of(&[a]),
        (Op::Exp, Value::Infinite { negative: true }) => zero,
        (Op::Exp, Value::Finite(x)) => Value::Finite(elementary::exp(x, precision)),
        (Op::Sqrt, _) if a.is_zero() => a,
        (_, Value::Finite(x)) if x.is_zero() => {
            return Flags::DZ.with(Value::Infinite { negative: op == Op::Log || x.negative });
        }
        _ if a.is_negative() => return Value::INVALID,
        (Op::Rsqrt, Value::Infinite { .. }) => zero,
        (_, Value::Infinite { .. }) => a,
        (Op::Sqrt, Value::Finite(x)) => Value::Finite(x.sqrt()),
        (Op::Rsqrt, Value::Finite(x)) => Value::Finite(x.rsqrt()),
        (_, Value::Finite(x)) => Value::Finite(elementary::log(x, precision)),
    })
}

#[inline]
fn integer(op: Op, dtype: DType, [a, b, c]: [u64; 3], env: &Env) -> Flagged {
    let [a, b, c] = [dtype.integer(a), dtype.integer(b), dtype.integer(c)];
    // Only U64 products can pass 2^127. Any value that large with the same low bits fits alike.
    let product = || a.checked_mul(b).unwrap_or(1 << 64 | i128::from(a.wrapping_mul(b) as u64));
    let value = match op {
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => product(),
        Op::Fma if env.policy.multiply_add == MultiplyAdd::TwoRoundings => {
            return round::fit_integer(product(), dtype, env)
                .and_then(|product| round::fit_integer(dtype.integer(product) + c, dtype, env));
        }
        Op::Fma => product().checked_add(c).unwrap_or_else(|| product() - (1 << 126) + c),
        Op::Div if b == 0 => return Flags::DZ.with(round::indefinite(dtype)),
        Op::Div => a / b,
        Op::Min => a.min(b),
        Op::Max => a.max(b),
        _ if op.is_comparison() => op.holds(Some(a.cmp(&b))).into(),
        _ => return Flags::NV.with(round::indefinite(dtype)),
    };
    round::fit_integer(value, dtype, env)
}
