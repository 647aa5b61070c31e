//! Conversions between any two types, and the encoding of infinities and NaNs.

use super::policy::*;
use super::round::{self, Cut, round_pack};
use super::{DType, Env, Exact, Flagged, Flags, Nan, PlantedError, Rounding, Specials, Value};

/// Converts one element.
#[inline]
pub fn convert(src: DType, dst: DType, bits: u64, env: &Env) -> Flagged {
    if !src.is_float() && !dst.is_float() {
        let mut value = env.reads(src).integer(bits);
        if let PlantedError::Through(first) = env.planted_error {
            let env = &Env { planted_error: PlantedError::None, ..*env };
            let back = convert(first, dst, convert(src, first, bits, env).value, env);
            value = dst.integer(back.value);
        }
        return round::fit_integer(value, dst, env);
    }
    match env.operand(src, bits) {
        Value::Finite(exact) if env.is_hybrid(src, dst) && !exact.is_zero() => {
            round_hybrid(exact, src, bits, env)
        }
        value if env.policy.overflow_is_invalid(src, dst) => {
            let Flagged { value, flags } = pack(value, dst, env);
            ((flags - Flags::OF) | Flags::NV.when(flags.contains(Flags::OF))).with(value)
        }
        value => pack(value, dst, env),
    }
}

/// Encodes any value as a conversion does.
#[inline]
pub fn pack(value: Value, dtype: DType, env: &Env) -> Flagged {
    match value {
        Value::Finite(exact) => round_pack(exact, dtype, env),
        Value::Infinite { negative } => pack_infinity(negative, dtype, env),
        Value::Nan(nan) => pack_nan(nan, dtype, env),
    }
}

/// Encodes the result of float arithmetic, where Sat may leave NaN and infinity alone.
#[inline]
pub(super) fn pack_result(value: Value, dtype: DType, env: &Env) -> Flagged {
    if let Value::Finite(exact) = value {
        return round_pack(exact, dtype, env);
    }
    let policy = Policy { sat_conversion: env.policy.sat_arithmetic, ..env.policy };
    let env = &Env { policy, ..*env };
    let packed = pack(value, dtype, env);
    // An exact infinity is no overflow, even in a type that lacks it.
    Flagged { flags: packed.flags.when(env.makes_finite()), ..packed }
}

/// Rounds a float to a whole number of the same type.
pub fn round_to_integral(dtype: DType, bits: u64, env: &Env) -> Flagged {
    match env.operand(dtype, bits) {
        Value::Finite(exact) if exact.exponent < 0 => {
            let cut = Cut::at(exact, 0);
            let whole = Exact { significand: cut.rounded(env.mode()), exponent: 0, ..exact };
            Flags::NX
                .when(cut.rest != 0)
                .with(whole)
                .and_then(|whole| round_pack(whole, dtype, env))
        }
        value => pack(value, dtype, env),
    }
}

impl Env {
    /// Whether Sat turns NaN and infinity into finite floats.
    fn makes_finite(&self) -> bool {
        self.saturates() && self.policy.sat_conversion == UnderSat::Finite
    }

    /// Whether results are those of IEEE 754 with one NaN: nothing is saturated or flushed, and
    /// no payload survives.
    pub fn is_plain_ieee(&self) -> bool {
        let Policy { flush_inputs, flush_results, nan_result, .. } = self.policy;
        !(self.saturates() || flush_inputs || flush_results)
            && nan_result != NanResult::QuietPayload
    }

    /// The bits that stand for a NaN with no payload.
    pub fn nan_result(&self, dtype: DType) -> u64 {
        pack_nan(Nan::QUIET, dtype, self).value
    }

    /// Whether this conversion rounds as the HiFloat8 paper does.
    pub fn is_hybrid(&self, src: DType, dst: DType) -> bool {
        dst == DType::HiF8
            && self.policy.rhb == Rhb::HiFloat8
            && self.mode() == Rounding::Rhb
            && matches!(src, DType::Fp32 | DType::Fp16 | DType::Bf16)
    }
}

#[cold]
fn pack_infinity(negative: bool, dtype: DType, env: &Env) -> Flagged {
    let end = round::range_end(negative, dtype);
    let Some(float) = dtype.float() else {
        return match (env.saturates(), env.policy.clamp_flags, env.policy.invalid_integer) {
            (true, ClampFlags::Overflow, _) => Flags::OVERFLOW.with(end),
            (false, _, InvalidInteger::Indefinite) => Flags::NV.with(round::indefinite(dtype)),
            _ => Flags::NV.with(end),
        };
    };
    if negative && float.specials == Specials::Scale {
        Flags::NV.with(float.largest + 1)
    } else if env.makes_finite() {
        Flags::OVERFLOW.with(end)
    } else {
        let flags = Flags::OVERFLOW.when(float.infinity().is_none());
        flags.with(round::nearest_infinity(negative, float))
    }
}

#[cold]
fn pack_nan(nan: Nan, dtype: DType, env: &Env) -> Flagged {
    let Some(float) = dtype.float() else {
        return Flags::NV.with(match (env.saturates(), env.policy.invalid_integer) {
            (true, _) | (_, InvalidInteger::NanZero) => 0,
            (_, InvalidInteger::Indefinite) => round::indefinite(dtype),
            (_, InvalidInteger::NanLargest) => dtype.largest(),
        });
    };
    let settled = matches!(dtype, DType::E2M1X2 | DType::E1M2X2);
    let bits = match (float.specials, env.policy.nan_result) {
        (Specials::Scale, _) => return Flags::NV.with(float.largest + 1),
        _ if env.makes_finite() || settled => 0,
        (Specials::None, _) if env.policy.missing_nan == MissingNan::Largest => dtype.largest(),
        (Specials::Ieee, NanResult::AllOnes) => float.bits(false, float.magnitude_mask()),
        (Specials::Ieee | Specials::NanOnly, NanResult::QuietPayload) => {
            let fraction = nan.quiet().payload >> (64 - float.fraction_bits);
            float.bits(nan.negative, (float.largest + 1) | fraction)
        }
        _ => float.nan().unwrap_or(0),
    };
    Flags::NV.when(nan.is_signalling()).with(bits)
}

/// The HiFloat8 paper's hybrid rounding: ties away near 1.0, and elsewhere up when the top dropped
/// bits reach a threshold made from the source's lowest bits.
#[cold]
fn round_hybrid(exact: Exact, src: DType, bits: u64, env: &Env) -> Flagged {
    let cut = Cut::of(exact, DType::HiF8);
    let up = if exact.top().abs() < 4 || exact.top() < cut.quantum - 1 {
        cut.goes_up(Rounding::Rna, false)
    } else if src == DType::Fp32 {
        cut.rest >> 50 >= bits & 0x3fff
    } else {
        cut.rest >> 62 > (bits & 1) << 1
    };
    let float = DType::HiF8.float().expect("HiF8 is a float type");
    round::deliver(exact, cut, up, DType::HiF8, float, env)
}
