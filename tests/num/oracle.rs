//! The numeric core against LLVM's APFloat, which has five of the seven modes.
//!
//! RTO and RHB are derived from its answers in those five. It raises OF only where the result is
//! infinite, and judges tininess by the result that it delivers.

use rustc_apfloat::ieee::{self, IeeeFloat, Semantics};
use rustc_apfloat::{Float, FloatConvert, Round, Status, StatusAnd};
use tilecosim::base::random::Random;
use tilecosim::num::DType::{self, *};
use tilecosim::num::{self, Env, Flagged, Flags, Op, Rounding, Tininess};

use crate::inputs::{element, encodings};

/// TF32 and HF32, without their padding.
struct Short<const BITS: usize>;

impl<const BITS: usize> Semantics for Short<BITS> {
    const BITS: usize = BITS;
    const EXP_BITS: usize = 8;
}

/// Evaluates `$body` with `$name` as APFloat's type for `$dtype`.
macro_rules! as_apfloat {
    ($dtype:expr, $name:ident => $body:expr) => {
        as_apfloat!($dtype, $name => $body; Fp64 ieee::Double, Fp32 ieee::Single,
            Tf32 IeeeFloat<Short<19>>, Hf32 IeeeFloat<Short<20>>, Fp16 ieee::Half,
            Bf16 ieee::BFloat, E4M3 ieee::Float8E4M3FN, E5M2 ieee::Float8E5M2)
    };
    ($dtype:expr, $name:ident => $body:expr; $($ours:ident $theirs:ty),+) => {
        match $dtype {
            $($ours => {
                type $name = $theirs;
                $body
            })+
            other => unreachable!("APFloat has no {other}"),
        }
    };
}

const FLOATS: [DType; 8] = [Fp64, Fp32, Tf32, Hf32, Fp16, Bf16, E4M3, E5M2];
const INTEGERS: [DType; 10] = [S64, S32, S16, S8, S4X2, U64, U32, U16, U8, U4X2];

fn padding(dtype: DType) -> u32 {
    dtype.float().unwrap().padding
}

fn read<F: Float>(dtype: DType, bits: u64) -> F {
    F::from_bits((bits >> padding(dtype)).into())
}

fn flags(status: Status) -> Flags {
    Flags::from_bits(status.bits()).unwrap()
}

/// A float result, with the profile's one NaN.
fn written<F: Float>(dtype: DType, StatusAnd { status, value }: StatusAnd<F>) -> Flagged {
    let bits = (value.to_bits() as u64) << padding(dtype);
    flags(status).with(if value.is_nan() { dtype.nan().unwrap() } else { bits })
}

/// The answer in each mode, in the order of [`Rounding::ALL`]. `odd` is the last place's bit.
fn in_each_mode(odd: u64, negative: bool, answer: impl Fn(Round) -> Flagged) -> [Flagged; 7] {
    use Round::*;
    let [even, zero, down, up, away] =
        [NearestTiesToEven, TowardZero, TowardNegative, TowardPositive, NearestTiesToAway]
            .map(answer);
    let outward = if negative { down } else { up };
    let holds = zero.value & odd != 0 || !zero.flags.contains(Flags::NX);
    // A negative RHB is settled by the caller, who alone can tell a tie.
    [even, zero, down, up, away, if holds { zero } else { outward }, away]
}

fn env(mode: Rounding) -> Env {
    let mut env = Env::new(mode, false);
    env.policy.tininess = Tininess::Delivered;
    env
}

#[track_caller]
fn assert_same(dtype: DType, ours: Flagged, theirs: Flagged, what: impl Fn() -> String) {
    let held = dtype.is_float() && [dtype.largest(), dtype.lowest()].contains(&ours.value);
    let unsaid = Flags::OF.when(held);
    let same = ours.value == theirs.value && ours.flags - unsaid == theirs.flags - unsaid;
    assert!(same, "{}: ours {ours:x?}, APFloat {theirs:x?}", what());
}

/// Exactly, but for a NaN's payload.
fn widened(dtype: DType, bits: u64) -> StatusAnd<ieee::Quad> {
    match dtype.is_float() {
        true => as_apfloat!(dtype, F => read::<F>(dtype, bits).convert(&mut false)),
        false => ieee::Quad::from_i128(dtype.integer(bits)),
    }
}

fn narrowed(wide: StatusAnd<ieee::Quad>, dst: DType, round: Round) -> Flagged {
    if dst.is_float() {
        // It loses the direction when a negative value rounds past E4M3's largest.
        let mirrored = dst == E4M3 && wide.value.is_negative();
        let result = as_apfloat!(dst, F => written::<F>(dst, match mirrored {
            true => (-wide.value).convert_r(-round, &mut false).map(|value: F| -value),
            false => wide.value.convert_r(round, &mut false),
        }));
        return (result.flags | flags(wide.status)).with(result.value);
    }
    let (width, exact) = (dst.bits() as usize, &mut false);
    let result = match dst.is_signed() {
        true => wide.value.to_i128_r(width, round, exact).map(|value| value as u64),
        false => wide.value.to_u128_r(width, round, exact).map(|value| value as u64),
    };
    flags(result.status).with(result.value & dst.mask())
}

fn check_conversion(src: DType, dst: DType, bits: u64) {
    let wide = widened(src, bits);
    // APFloat calls an infinity that becomes NaN merely inexact.
    if dst == E4M3 && wide.value.is_infinite() {
        return;
    }
    let odd = 1 << dst.float().map_or(0, |float| float.padding);
    let negative = wide.value.is_negative();
    let mut answers = in_each_mode(odd, negative, |round| narrowed(wide, dst, round));
    if negative && wide.value.is_finite_non_zero() {
        // One step of 113 bits toward zero breaks a tie, and changes no other rounding.
        let nudged = narrowed(wide.map(|it| it.next_up().value), dst, Round::NearestTiesToAway);
        answers[6] = if answers[4].flags.is_empty() { answers[4] } else { nudged };
    }
    for (&mode, theirs) in Rounding::ALL.iter().zip(answers) {
        let mut env = env(mode);
        // Like IEEE 754, it gives NV and the end of the range, or zero for NaN.
        env.policy.integer_overflow = num::IntegerOverflow::Clamp;
        env.policy.invalid_integer = num::InvalidInteger::NanZero;
        env.policy.odd_overflow = num::OverflowTo::Infinity;
        let ours = num::convert(src, dst, bits, &env);
        assert_same(dst, ours, theirs, || format!("cvt {src} {dst} {mode} 0 {bits:x}"));
    }
}

fn pairs() -> impl Iterator<Item = (DType, DType)> {
    let all = FLOATS.into_iter().chain(INTEGERS);
    let pairs = all.clone().flat_map(move |src| all.clone().map(move |dst| (src, dst)));
    pairs.filter(|(src, dst)| src.is_float() || dst.is_float())
}

#[test]
fn every_source_of_16_bits_or_fewer_converts_as_in_apfloat() {
    for (src, dst) in pairs().filter(|(src, _)| src.bits() <= 16) {
        encodings(src).for_each(|bits| check_conversion(src, dst, bits));
    }
}

#[test]
fn wider_sources_convert_as_in_apfloat() {
    let random = &mut Random(1);
    for (src, dst) in pairs().filter(|(src, _)| src.bits() > 16) {
        (0..3000).for_each(|_| check_conversion(src, dst, element(random, src)));
    }
}

fn check_arithmetic<F: Float>(op: Op, dtype: DType, operands: [u64; 3]) {
    let [a, b, c] = operands.map(|bits| read::<F>(dtype, bits));
    let answer = |round| {
        let result = match op {
            Op::Add => a.add_r(b, round),
            Op::Sub => a.sub_r(b, round),
            Op::Mul => a.mul_r(b, round),
            Op::Div => a.div_r(b, round),
            _ => a.mul_add_r(b, c, round),
        };
        written(dtype, result)
    };
    let negative = answer(Round::TowardZero).value & dtype.float().unwrap().sign != 0;
    let answers = in_each_mode(1 << padding(dtype), negative, answer);
    for (&mode, theirs) in Rounding::ALL.iter().zip(answers).take(7 - usize::from(negative)) {
        let ours = num::compute(op, dtype, operands, &env(mode));
        assert_same(dtype, ours, theirs, || format!("{op} {dtype} {mode} 0 {operands:x?}"));
    }
}

#[test]
fn arithmetic_is_as_in_apfloat() {
    let random = &mut Random(2);
    for op in [Op::Add, Op::Sub, Op::Mul, Op::Div, Op::Fma] {
        for pair in 0..1 << 16 {
            let operands = [pair >> 8, pair & 0xff, random.below(0x100)];
            check_arithmetic::<ieee::Float8E5M2>(op, E5M2, operands);
        }
        for dtype in [Fp64, Fp32, Tf32, Hf32, Fp16, Bf16] {
            for _ in 0..10_000 {
                let operands = [(); 3].map(|()| element(random, dtype));
                as_apfloat!(dtype, F => check_arithmetic::<F>(op, dtype, operands));
            }
        }
    }
}

#[test]
fn comparisons_and_extremes_are_as_in_apfloat() {
    let random = &mut Random(3);
    for dtype in FLOATS.repeat(20_000) {
        let [a, other] = [(); 2].map(|()| element(random, dtype));
        let b = random.pick(&[other, other, a, a ^ dtype.float().unwrap().sign]);
        as_apfloat!(dtype, F => {
            let [x, y] = [a, b].map(|bits| read::<F>(dtype, bits));
            let invalid = Flags::NV.when(x.is_signaling() || y.is_signaling());
            let [x, y] = [if x.is_nan() { y } else { x }, if y.is_nan() { x } else { y }];
            let extreme = |value| written(dtype, Status::OK.and(value)).value;
            let extremes = [(Op::Min, extreme(x.minimum(y))), (Op::Max, extreme(x.maximum(y)))];
            let [x, y] = [a, b].map(|bits| read::<F>(dtype, bits));
            let truths = [(Op::Eq, x == y), (Op::Ne, x != y), (Op::Lt, x < y), (Op::Le, x <= y),
                (Op::Gt, x > y), (Op::Ge, x >= y)];
            for (op, result) in truths.map(|(op, truth)| (op, truth.into())).into_iter().chain(extremes) {
                let ours = num::compute(op, dtype, [a, b, 0], &Env::DEFAULT);
                assert_eq!(ours, invalid.with(result), "{op} {dtype} {a:x} {b:x}");
            }
        });
    }
}
