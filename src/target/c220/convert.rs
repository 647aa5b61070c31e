//! What conversions add to the numeric policy (rules C2 to C4, I4, I5 and V12), and dequantising.

use super::arithmetic::{Arithmetic, Outcome, class};
use super::logic::{field, sign_extend};
use super::status::Exceptions;
use crate::num::{self, DType, Env, Flagged, Flags, Op};
use crate::settings::c220::{ConvertFlags, DeqOffset, DeqRounding, WrapExtremes, ZeroSign};

/// The bits of a parameter word that hold the top of an f32 scale (rule D1).
const SCALE_FIELD: u64 = 0xffff_e000;
/// The bit of a parameter word that asks for s8, and not u8.
pub const SIGNED_RESULT: u64 = 1 << 46;
/// All the bits of a parameter word that matter: those two fields, and the offset in [45:37].
pub const PARAMETER_FIELDS: u64 = SCALE_FIELD | 0x1ff << 37 | SIGNED_RESULT;

impl Arithmetic {
    pub fn convert(&self, input: u64) -> Outcome {
        let Self { from, to, .. } = *self;
        if !to.is_float() {
            return self.make_integer(input);
        }
        let (value, raised) = self.settle(&[input], |env| match from == to {
            true => num::round_to_integral(to, input, env),
            false => num::convert(from, to, input, env),
        });
        let is_zero = |dtype, bits| self.env.operand(dtype, bits).is_zero();
        let positive = self.choices.zero_sign == ZeroSign::Positive;
        let unsigned = match (from, to) {
            (DType::Fp32, DType::Fp32) => is_zero(from, input) || positive && is_zero(to, value),
            (DType::Fp16, DType::Fp32) => positive && is_zero(from, input),
            _ => false,
        };
        (if unsigned { 0 } else { value }, raised)
    }

    /// What a finite value that does not fit an integer type may raise.
    pub fn out_of_range(&self) -> Exceptions {
        self.overflow(self.env.saturates() || self.choices.wrap_extremes == WrapExtremes::AllClamp)
    }

    fn overflow(&self, clamped: bool) -> Exceptions {
        match self.choices.convert_flags {
            ConvertFlags::Overflow => Exceptions::OUT_OF_RANGE,
            ConvertFlags::ClampedOnly if clamped => Exceptions::OUT_OF_RANGE,
            _ => Exceptions::empty(),
        }
    }

    /// What a negative input raises on its way to the result's type.
    pub fn negative_input(&self) -> Exceptions {
        if self.to.is_signed() { Exceptions::empty() } else { Exceptions::NEGATIVE_TO_UNSIGNED }
    }

    fn make_integer(&self, input: u64) -> Outcome {
        let Self { from, to, env, .. } = *self;
        let clamping = Env { saturate: true, ..env };
        let Flagged { mut value, flags } = num::convert(from, to, input, &env);
        let mut clamped = env.saturates();
        if !clamped && self.choices.wrap_extremes != WrapExtremes::SpecialsClamp {
            let wide = num::convert(from, DType::S64, input, &clamping);
            clamped = wide.flags.contains(Flags::OF)
                && self.choices.wrap_extremes == WrapExtremes::AllClamp;
            value =
                num::convert(DType::S64, to, wide.value, if clamped { &clamping } else { &env })
                    .value;
        }
        let mut raised = Exceptions::empty();
        if flags.contains(Flags::OF) && num::is_finite(from, input) {
            raised |= self.overflow(clamped);
        }
        if !to.is_signed() && self.is_negative(input) {
            raised |= self.negative_input();
        }
        (value, raised)
    }

    /// `VCONV.deq`. An s32 times an f16 is exact in f64.
    pub fn dequantise(&self, input: u64, scale: u64) -> Outcome {
        let inner = match self.choices.deq_rounding {
            DeqRounding::Once => DType::Fp64,
            DeqRounding::ViaF32 => DType::Fp32,
        };
        let env = &Env { policy: self.env.policy, ..Env::DEFAULT };
        let widen = |dtype, bits| num::convert(dtype, inner, bits, env).value;
        let factors = [widen(self.env.reads(self.from), input), widen(DType::Fp16, scale), 0];
        let product = num::compute(Op::Mul, inner, factors, env).value;
        let (value, raised) = self.settle(&[], |env| num::convert(inner, self.to, product, env));
        (value, if num::is_finite(inner, product) { raised } else { Exceptions::empty() })
    }

    /// An s16 scaled and offset as the parameter `word` says, and clamped to 8 bits (rule D3).
    pub fn dequantise_to_byte(&self, input: u64, word: u64) -> Outcome {
        let scale = word & SCALE_FIELD;
        let to = if word & SIGNED_RESULT == 0 { DType::U8 } else { DType::S8 };
        let offset = match self.choices.deq_offset {
            DeqOffset::Signed => sign_extend(field(word, 37, 9), 9),
            DeqOffset::Unsigned => field(word, 37, 9) as i64,
        };
        let plain = &Env { policy: self.env.policy, ..Env::DEFAULT };
        let factor = num::convert(self.env.reads(self.from), DType::Fp32, input, plain).value;
        let product = num::compute(Op::Mul, DType::Fp32, [factor, scale, 0], plain).value;
        let rounding = &Env { rounding: self.env.mode(), saturate: true, ..*plain };
        let whole = num::convert(DType::Fp32, DType::S64, product, rounding).value as i64;
        let clamped = whole.clamp(-256, 255);
        let sum = clamped + offset;
        let narrowing = &Env { saturate: self.env.saturates(), ..*plain };
        let Flagged { value, flags } = num::convert(DType::S64, to, sum as u64, narrowing);

        let mut raised = class(DType::Fp32, scale);
        if raised.is_empty() && (clamped != whole || flags.contains(Flags::OF)) {
            raised |= self.out_of_range();
        }
        if to == DType::U8 && sum < 0 {
            raised |= Exceptions::NEGATIVE_TO_UNSIGNED;
        }
        (value, raised)
    }
}
