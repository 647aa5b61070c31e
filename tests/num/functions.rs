//! sqrt, recip, rsqrt, exp and log against correctly rounded FP64 functions: the host's, and pxfm's.

use tilecosim::base::random::Random;
use tilecosim::num::DType::{self, *};
use tilecosim::num::{self, Env, Flags, Op, Rounding};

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
