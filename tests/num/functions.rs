//! sqrt, recip, rsqrt, exp and log against correctly rounded FP64 functions: the host's, and pxfm's.

use tilecosim::base::random::Random;
use tilecosim::kernel;
use tilecosim::num::DType::{self, *};
use tilecosim::num::{self, Env, Flagged, Flags, Op, Rounding};

use crate::inputs::{element, encodings};

type Function = fn(f64) -> f64;

const FUNCTIONS: [(Op, Function); 5] = [
    (Op::Sqrt, f64::sqrt),
    (Op::Recip, f64::recip),
    (Op::Rsqrt, pxfm::f_rsqrt),
    (Op::Exp, pxfm::f_exp),
    (Op::Log, pxfm::f_log),
];

/// The true result lies between the FP64 result's two neighbours. Where both round alike, so must
/// it. Gives the number of roundings that this settled.
fn check(dtype: DType, bits: u64) -> usize {
    let x = f64::from_bits(num::convert(dtype, Fp64, bits, &Env::DEFAULT).value);
    let mut settled = 0;
    for (op, function) in FUNCTIONS {
        let y = function(x);
        for env in Rounding::ALL.iter().map(|&mode| Env::new(mode, false)) {
            let ours = num::compute(op, dtype, [bits, 0, 0], &env);
            let [below, at, above] = [y.next_down(), y, y.next_up()]
                .map(|y| num::convert(Fp64, dtype, y.to_bits(), &env));
            let what = || format!("{op} {dtype} {} 0 {bits:x}: {ours:x?}", env.rounding);
            if y.is_normal() && below == above && at == above {
                assert_eq!(ours, at, "{}", what());
                settled += 1;
            } else if y.is_normal() {
                assert!([below, at, above].iter().any(|it| it.value == ours.value), "{}", what());
            } else if !ours.flags.contains(Flags::NX) {
                assert_eq!(ours.value, at.value, "{}", what());
            }
        }
    }
    settled
}

#[test]
fn every_16_bit_operand_is_rounded_correctly() {
    for dtype in [Fp16, Bf16] {
        let settled: usize = encodings(dtype).map(|bits| check(dtype, bits)).sum();
        assert!(settled > 1_200_000, "{dtype}: {settled}");
    }
}

#[test]
fn fp32_operands_are_rounded_correctly() {
    let random = &mut Random(1);
    let settled: usize = (0..20_000).map(|_| check(Fp32, element(random, Fp32))).sum();
    assert!(settled > 300_000, "{settled}");
}

#[test]
fn fp64_operands_are_rounded_correctly_to_nearest() {
    let random = &mut Random(2);
    for _ in 0..3000 {
        let x = f64::from_bits(element(random, Fp64));
        for (op, function) in FUNCTIONS {
            let ours = num::compute(op, Fp64, [x.to_bits(), 0, 0], &Env::DEFAULT).value;
            let theirs = Some(function(x)).filter(|y| !y.is_nan()).map(f64::to_bits);
            assert_eq!(ours, theirs.unwrap_or(0x7ff8 << 48), "{op} {x:e}");
        }
    }
}

/// The answer in RNE by pxfm's FP32 function, where that settles the flags too: the operand is
/// finite, and the result is inexact and not the least normal.
fn to_nearest(op: Op, x: f32) -> Option<Flagged<f32>> {
    let y = if op == Op::Exp { pxfm::f_expf(x) } else { pxfm::f_logf(x) };
    match op {
        _ if !x.is_finite() || x == 0.0 => None,
        Op::Log if x < 0.0 => Some(Flags::NV.with(f32::from_bits(0x7fc0_0000))),
        Op::Exp if y.is_infinite() => Some(Flags::OVERFLOW.with(y)),
        Op::Exp if y < f32::MIN_POSITIVE => Some(Flags::UNDERFLOW.with(y)),
        _ => (y.abs() > f32::MIN_POSITIVE).then_some(Flags::NX.with(y)),
    }
}

/// The answer in RTZ by the host's FP64 function, where that is normal in FP32 and not within a few
/// last places of an FP32 value.
fn toward_zero(op: Op, x: f32) -> Option<Flagged<f32>> {
    const DROPPED: u64 = (1 << 29) - 1;
    let bits = if op == Op::Exp { f64::from(x).exp() } else { f64::from(x).ln() }.to_bits();
    let cut = f64::from_bits(bits & !DROPPED) as f32;
    (cut.is_normal() && bits.wrapping_add(4) & DROPPED > 8).then_some(Flags::NX.with(cut))
}

/// Compares the kernel on some neighbouring inputs with an oracle, or else with the plain path. RNE
/// and RTZ between them change at every value at which any mode does.
///
/// pxfm misrounds a few inputs whose results are almost ties, such as exp of 0xbbf0edf1. The plain
/// path decides wherever an oracle differs, and those inputs are returned.
fn check_kernel(op: Op, first: u32) -> Vec<u32> {
    let mut disputed = Vec::new();
    const LANES: usize = 1 << 10;
    let input: [u32; LANES] = std::array::from_fn(|lane| first.wrapping_add(lane as u32));
    let mut check = |mode, oracle: fn(Op, f32) -> Option<Flagged<f32>>| {
        let (env, mut output, mut flags) = (&Env::new(mode, false), [0u32; LANES], Flags::empty());
        let bytes = bytemuck::cast_slice_mut(&mut output);
        let raised = kernel::map(op, Fp32, &[bytemuck::cast_slice(&input)], bytes, env);
        for (bits, ours) in input.into_iter().zip(output) {
            let expected = match oracle(op, f32::from_bits(bits)) {
                Some(answer) if answer.value.to_bits() == ours => {
                    answer.raise(&mut flags).to_bits().into()
                }
                other => {
                    disputed.extend(other.map(|_| bits));
                    num::compute(op, Fp32, [bits.into(), 0, 0], env).raise(&mut flags)
                }
            };
            assert_eq!(u64::from(ours), expected, "{op} of {bits:#x} in {mode}");
        }
        assert_eq!(raised, flags, "{op} from {first:#x} in {mode}");
    };
    check(Rounding::Rne, to_nearest);
    // Elsewhere the kernel hands each lane to the plain path, in every mode.
    let x = f32::from_bits(first);
    let is_estimated =
        if op == Op::Exp { (1e-13..128.0).contains(&x.abs()) } else { x.is_sign_positive() };
    if is_estimated {
        check(Rounding::Rtz, toward_zero);
    }
    disputed
}

#[test]
fn the_kernels_of_exp_and_log_round_correctly() {
    let random = &mut Random(3);
    for _ in 0..1000 {
        let first = element(random, Fp32) as u32;
        for op in [Op::Exp, Op::Log] {
            assert_eq!(check_kernel(op, first), [0u32; 0], "{op}");
        }
    }
}

#[test]
#[ignore = "takes minutes in a release build"]
fn the_kernels_of_exp_and_log_round_every_fp32_input_correctly() {
    let sweep = |op, sign: u32| {
        let firsts = (sign..=sign + 0x7fff_ffff).step_by(1 << 10);
        let disputed = Vec::from_iter(firsts.flat_map(|first| check_kernel(op, first)));
        println!("{op} from {sign:#x}: the oracles differ at {disputed:x?}");
        assert!(disputed.len() < 10);
    };
    std::thread::scope(|scope| {
        for (op, sign) in [Op::Exp, Op::Log].into_iter().flat_map(|op| [(op, 0), (op, 1 << 31)]) {
            scope.spawn(move || sweep(op, sign));
        }
    });
}
