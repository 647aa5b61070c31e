//! The lanes that have no kernel: bit operations, signs, rectifiers and remainders.

use super::lane::{Formula, Lane};
use crate::data::Bits;
use crate::num::{self, DType, Env, Exact, Flagged, Flags, Nan, Op, Rounding, Value};
use crate::settings::{FloatRemainder, Settings};
use crate::target::LaneFunction::{self, Order, Steps};

const ROUNDING: Flags = Flags::all().difference(Flags::DZ);

const fn each(
    function: LaneFunction,
    raises: Flags,
    compute: fn(&Settings, DType, [u64; 2], &Env) -> Flagged,
) -> Lane {
    Lane::Each(Formula { compute, function, raises, divides: false })
}

/// A known zero decides an AND, and a known one an OR.
pub const AND: Lane = Lane::Bitwise(|a, b| Bits {
    value: a.value & b.value,
    unknown: (a.unknown | b.unknown) & (a.value | a.unknown) & (b.value | b.unknown),
});
pub const OR: Lane = Lane::Bitwise(|a, b| Bits {
    value: a.value | b.value,
    unknown: (a.unknown | b.unknown) & (!a.value | a.unknown) & (!b.value | b.unknown),
});
pub const XOR: Lane =
    Lane::Bitwise(|a, b| Bits { value: a.value ^ b.value, unknown: a.unknown | b.unknown });
pub const NOT: Lane = Lane::Bitwise(|a, _| Bits { value: !a.value, ..a });

/// Shift counts wrap at the element's width.
pub const SHL: Lane = each(LaneFunction::Bits, Flags::empty(), |_, dtype, [a, b], _| {
    Flagged::clean(a << (b % u64::from(dtype.bits())))
});
pub const SHR: Lane = each(LaneFunction::Bits, Flags::empty(), |_, dtype, [a, b], _| {
    Flagged::clean((dtype.integer(a) >> (b % u64::from(dtype.bits()))) as u64)
});

/// A float changes only its sign bit, even if it is a NaN. The lowest integer stays as it is.
pub const ABS: Lane = each(Order, Flags::empty(), |_, dtype, [a, _], _| match dtype.float() {
    Some(float) => Flagged::clean(a & !float.sign),
    None => Flagged::clean(dtype.integer(a).unsigned_abs() as u64),
});
pub const NEG: Lane = each(Order, Flags::empty(), |_, dtype, [a, _], _| {
    Flagged::clean(dtype.float().map_or(a.wrapping_neg(), |it| a ^ it.sign))
});

pub const RELU: Lane = each(Order, Flags::NV, |_, dtype, [a, _], env| {
    match dtype.is_float().then(|| env.operand(dtype, a)) {
        Some(Value::Nan(_)) => num::compute(Op::Add, dtype, [a, a, 0], env),
        Some(value) => Flagged::clean(if value.is_negative() || value.is_zero() { 0 } else { a }),
        None => Flagged::clean(dtype.integer(a).max(0) as u64),
    }
});

/// `a > 0 ? a : a * b`.
pub const PRELU: Lane = each(Steps, ROUNDING, |_, dtype, [a, b], env| {
    match num::compute(Op::Gt, dtype, [a, 0, 0], env).value {
        1 => Flagged::clean(a),
        _ => num::compute(Op::Mul, dtype, [a, b, 0], env),
    }
});

/// The remainder with the divisor's sign: the quotient is rounded down.
pub const REM: Lane = Lane::Each(Formula {
    compute: |settings, dtype, pair, env| remainder(settings, dtype, pair, Rounding::Rdn, env),
    function: Steps,
    raises: Flags::all(),
    divides: true,
});

/// The remainder with the dividend's sign: the quotient is truncated.
pub const FMOD: Lane = Lane::Each(Formula {
    compute: |settings, dtype, pair, env| remainder(settings, dtype, pair, Rounding::Rtz, env),
    function: Steps,
    raises: Flags::all(),
    divides: true,
});

/// `a - q * b`, where q is `a / b` made whole in the mode `quotient`.
fn remainder(
    settings: &Settings,
    dtype: DType,
    [a, b]: [u64; 2],
    quotient: Rounding,
    env: &Env,
) -> Flagged {
    let floors = quotient == Rounding::Rdn;
    if !dtype.is_float() {
        // A divisor is zero here only if a diagnosis has exchanged the operands.
        let (a, b) = (dtype.integer(a), dtype.integer(b));
        let rest = a.checked_rem(b).unwrap_or(a);
        let crosses = floors && rest != 0 && (rest < 0) != (b < 0);
        return Flagged::clean(if crosses { rest + b } else { rest } as u64);
    }
    let step = |op, left, right| num::compute(op, dtype, [left, right, 0], env);
    if settings.tiles.float_remainder == FloatRemainder::Stepwise {
        let whole =
            |ratio| num::round_to_integral(dtype, ratio, &Env { rounding: quotient, ..*env });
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
                .and_then(|nan| num::pack(nan, dtype, env));
        }
    };
    let result = if !floors || rest.negative == divisor.is_negative() {
        Flagged::clean(Value::Finite(rest))
    } else if rest.is_zero() {
        Flagged::clean(Value::Finite(Exact::zero(divisor.is_negative())))
    } else {
        Value::Finite(rest).plus(divisor, env.mode())
    };
    result.and_then(|value| num::pack(value, dtype, env))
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
