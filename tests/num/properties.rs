//! Laws that hold for every type, including those that no oracle crate has.

use std::cmp::Ordering;

use tilecosim::base::random::Random;
use tilecosim::num::DType::{self, *};
use tilecosim::num::Rounding::{self, *};
use tilecosim::num::{self, Env, Flags, Op};

use crate::inputs::{element, encodings, envs, types};

/// Seeded finite operands for each pair of types.
fn cases(seed: u64, mut check: impl FnMut(DType, DType, [u64; 2])) {
    let random = &mut Random(seed);
    for (src, dst) in types().flat_map(|src| types().map(move |dst| (src, dst))) {
        for _ in 0..200 {
            let operands = [(); 2].map(|()| element(random, src));
            let usable = |&bits: &u64| {
                let positive = num::compare(src, bits, 0) == Some(Ordering::Greater);
                num::is_finite(src, bits) && (dst != E8M0 || positive)
            };
            if operands.iter().all(usable) {
                check(src, dst, operands);
            }
        }
    }
}

fn saturated(src: DType, dst: DType, bits: u64, mode: Rounding) -> u64 {
    num::convert(src, dst, bits, &Env::new(mode, true)).value
}

#[test]
fn conversions_are_monotonic() {
    cases(1, |src, dst, [a, b]| {
        for &mode in Rounding::ALL {
            let [x, y] = [a, b].map(|bits| saturated(src, dst, bits, mode));
            let after = num::compare(dst, x, y).unwrap();
            let kept = after.is_eq() || Some(after) == num::compare(src, a, b);
            assert!(kept, "{src} to {dst} in {mode}: {a:x} {b:x}");
        }
    });
}

#[test]
fn every_mode_gives_one_of_the_two_neighbours() {
    cases(2, |src, dst, [bits, _]| {
        let what = format!("{src} to {dst}: {bits:x}");
        let [down, up] = [Rdn, Rup].map(|mode| num::convert(src, dst, bits, &Env::new(mode, true)));
        let steps = num::ulp_distance(dst, down.value, up.value).unwrap();
        if !(down.flags | up.flags).intersects(Flags::OF | Flags::UF) {
            assert_eq!(steps, u64::from(down.flags.contains(Flags::NX)), "{what}");
            let value = num::unpack(src, bits);
            let order = |bits| num::unpack(dst, bits).compare(value).unwrap();
            let clamps = !src.is_float() && !dst.is_float();
            assert!(clamps || order(down.value).is_le() && order(up.value).is_ge(), "{what}");
        }
        assert!(steps <= 1 && num::compare(dst, down.value, up.value).unwrap().is_le(), "{what}");
        for &mode in Rounding::ALL {
            assert!([down.value, up.value].contains(&saturated(src, dst, bits, mode)), "{what}");
        }
    });
}

#[test]
fn negating_the_operand_negates_the_result() {
    cases(3, |src, dst, [bits, _]| {
        let signed = |dtype: DType| dtype.float().filter(|_| dtype != E8M0);
        let (Some(from), Some(to)) = (signed(src), signed(dst)) else { return };
        let [plus, minus] = [false, true].map(|negative| from.bits(negative, from.code(bits)));
        for (mode, mirror) in
            [(Rne, Rne), (Rtz, Rtz), (Rna, Rna), (Rto, Rto), (Rup, Rdn), (Rdn, Rup)]
        {
            let result = num::convert(src, dst, plus, &Env::new(mode, true));
            let expected = result.flags.with(to.bits(plus != minus, to.code(result.value)));
            let actual = num::convert(src, dst, minus, &Env::new(mirror, true));
            assert_eq!(actual, expected, "{src} to {dst} in {mirror}: {minus:x}");
        }
    });
}

#[test]
fn narrow_values_return_exactly_from_wide_types() {
    for src in types().filter(|src| src.bits() <= 16) {
        for bits in encodings(src).filter(|&bits| num::is_finite(src, bits)) {
            for (wide, env) in [Fp32, Fp64].into_iter().cycle().zip(envs()) {
                let there = num::convert(src, wide, bits, &env);
                let back = there.and_then(|bits| num::convert(wide, src, bits, &env));
                assert_eq!(back, Flags::empty().with(bits), "{src} through {wide}");
            }
        }
    }
}

/// The positive finite values of a small type, ascending, as the specifications list them.
fn listed_values(dtype: DType) -> Vec<f64> {
    let binade = |exponent: i32, steps: u32| {
        (0..steps).map(move |step| (1.0 + f64::from(step) / f64::from(steps)) * 2f64.powi(exponent))
    };
    let regular = |least: i32, greatest: i32, steps: u32| {
        let small = (0..steps).map(|step| f64::from(step) / f64::from(steps) * 2f64.powi(least));
        small.chain((least..=greatest).flat_map(|exponent| binade(exponent, steps))).collect()
    };
    match dtype {
        E3M2 => regular(-2, 4, 4),
        E2M3 => regular(0, 2, 8),
        E2M1X2 => vec![0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0],
        E1M2X2 | HiF4X2 => vec![0.0, 0.25, 0.5, 0.75, 1.0, 1.25, 1.5, 1.75],
        _ => {
            let steps =
                |exponent: i32| 1 << [16, 8, 4].iter().filter(|&&n| exponent.abs() < n).count();
            let tapered = (-22..15).flat_map(|exponent| binade(exponent, steps(exponent)));
            [0.0].into_iter().chain(tapered).chain([32768.0]).collect()
        }
    }
}

/// APFloat lacks these types, so each 16-bit source is rounded by a search of the listed values.
#[test]
fn the_other_small_floats_round_as_a_search_of_their_values() {
    let value = |dtype, bits| f64::from_bits(num::convert(dtype, Fp64, bits, &Env::DEFAULT).value);
    for dst in [HiF8, E3M2, E2M3, E2M1X2, E1M2X2, HiF4X2] {
        let listed = listed_values(dst);
        let code = |&it: &f64| encodings(dst).find(|&bits| value(dst, bits) == it).unwrap();
        let codes = Vec::from_iter(listed.iter().map(code));
        for (src, bits) in
            [Fp16, Bf16].into_iter().flat_map(|it| encodings(it).map(move |n| (it, n)))
        {
            let x = value(src, bits);
            let Some(above) = listed.iter().position(|&it| it >= x.abs()) else { continue };
            let below = above - usize::from(listed[above] != x.abs());
            let side = (2.0 * x.abs()).total_cmp(&(listed[below] + listed[above]));
            let (odd, negative) = (codes[below] & 1 == 1, x.is_sign_negative());
            let nearest = |on_tie: bool| side.is_gt() || side.is_eq() && on_tie;
            let ups =
                [nearest(odd), false, negative, !negative, nearest(true), !odd, nearest(!negative)];
            for (&mode, up) in Rounding::ALL.iter().zip(ups) {
                let result = num::convert(src, dst, bits, &Env::new(mode, false));
                let expected = listed[if up { above } else { below }].copysign(x);
                assert_eq!(value(dst, result.value), expected, "cvt {src} {dst} {mode} 0 {bits:x}");
                assert_eq!(result.flags - Flags::UF, Flags::NX.when(below != above));
            }
        }
    }
}

#[test]
fn e8m0_rounds_the_logarithm() {
    for bits in 0x0040..=0x7f00 {
        let log = f64::from(f32::from_bits(bits << 16)).log2();
        let odd = if log.fract() == 0.0 { log } else { 2.0 * (log / 2.0).floor() + 1.0 };
        let near = log.round();
        let exponents = [near, log.trunc(), log.floor(), log.ceil(), near, odd, near];
        for (&mode, exponent) in Rounding::ALL.iter().zip(exponents) {
            let expected = Flags::NX.when(log.fract() != 0.0).with((exponent + 127.0) as u64);
            assert_eq!(num::convert(Bf16, E8M0, bits.into(), &Env::new(mode, false)), expected);
        }
    }
}

#[test]
fn integers_wrap_or_saturate_as_the_hosts_do() {
    let random = &mut Random(4);
    macro_rules! check {
        ($($dtype:ident $type:ty),+) => {$(
            for _ in 0..20_000 {
                let operands = [(); 3].map(|()| element(random, $dtype));
                let [a, b, c] = operands.map(|bits| bits as $type);
                let mut cases = vec![
                    (Op::Add, [a.wrapping_add(b), a.saturating_add(b)]),
                    (Op::Sub, [a.wrapping_sub(b), a.saturating_sub(b)]),
                    (Op::Mul, [a.wrapping_mul(b), a.saturating_mul(b)]),
                    (Op::Min, [a.min(b); 2]),
                    (Op::Max, [a.max(b); 2]),
                    (Op::Lt, [(a < b).into(); 2]),
                ];
                cases.extend((b != 0).then(|| (Op::Div, [a.wrapping_div(b), a.saturating_div(b)])));
                let fused = num::compute(Op::Fma, $dtype, operands, &Env::DEFAULT).value;
                assert_eq!(fused as $type, a.wrapping_mul(b).wrapping_add(c));
                for (op, results) in cases {
                    for (saturate, expected) in [false, true].into_iter().zip(results) {
                        let ours = num::compute(op, $dtype, operands, &Env::new(Rne, saturate));
                        let expected = Flags::empty().with(expected as u64 & $dtype.mask());
                        assert_eq!(ours, expected, "{op} {} {a} {b}", $dtype);
                    }
                }
            }
        )+};
    }
    check!(S8 i8, U8 u8, S16 i16, U16 u16, S32 i32, U32 u32, S64 i64, U64 u64);
}
