//! B.FPATR: conversion, activation and maxima.

use tilecosim::base::random::Random;
use tilecosim::num::DType::{self, *};

use crate::bench::{Bench, Done, assert_fault};
use crate::oracle::*;

/// A block that post-processes `sums`: they are its C, and its product is -0 or 0.
struct Stage<'a> {
    settings: &'a str,
    /// The leading fields of B.FPATR.
    fields: &'a str,
    controls: &'a str,
    scalars: &'a [u64],
    sources: &'a [Matrix],
}

const PLAIN: Stage = Stage { settings: "", fields: "0", controls: "", scalars: &[], sources: &[] };

impl Stage<'_> {
    fn run(&self, sums: &Matrix) -> Result<Done, String> {
        let dtype = match sums.dtype {
            S32 => S8,
            U32 => U8,
            _ => Fp32,
        };
        let a = Matrix::of(dtype, sums.rows, 1, |_, _| -0.0);
        let b = Matrix::of(dtype, 1, sums.cols, |_, _| 0.0);
        let mut bench = Bench::pto(self.settings);
        let block = bench.product("TMATMUL.ACC", &a, &b).addend(sums).fpatr(self.fields);
        block.controls(self.controls).scalars(self.scalars).sources(self.sources).run()
    }

    /// The bits and flags for one sum.
    fn one(&self, dtype: DType, sum: f64) -> (u64, u64) {
        let done = self.run(&Matrix::row(dtype, &[sum])).unwrap();
        (done.bits(0)[0], done.flags())
    }
}

fn word(scale: f64, offset: i64, width: u32) -> u64 {
    encode(Fp32, scale) | (offset.rem_euclid(1 << width) as u64) << 37
}

fn slope(value: f64) -> u64 {
    encode(Fp32, value) >> 13
}

/// Whether RMode `code` takes `exact` to its neighbour `above`, rather than to the one `below`.
fn goes_up(code: u64, exact: f64, [below, above]: [f64; 2], below_is_odd: bool) -> bool {
    let (down, up) = (exact - below, above - exact);
    down > 0.0
        && match code {
            2 => exact < 0.0,
            3 => false,
            4 => true,
            6 => !below_is_odd,
            _ if down != up => up < down,
            5 => exact > 0.0,
            7 => true,
            _ => below_is_odd,
        }
}

/// Every finite value of a float type with its code, in order, and one zero.
fn values(dtype: DType) -> Vec<(f64, u64)> {
    let codes = (0..=dtype.mask()).map(|code| (value(dtype, code), code));
    let mut values: Vec<_> =
        codes.filter(|&(value, code)| value.is_finite() && (value != 0.0 || code == 0)).collect();
    values.sort_by(|a, b| a.0.total_cmp(&b.0));
    values
}

#[test]
fn float_modes_round_the_exact_product_once() {
    let mut random = Random(6);
    // The modes for a scalar and a vector, their types, and their RMode if it is fixed.
    for (modes, from, to, fixed) in [
        ([32, 33], Fp32, Fp16, Some(1)),
        ([34, 36], Fp32, Bf16, Some(1)),
        ([26, 37], Fp32, E4M3, Some(1)),
        ([25, 28], Fp32, HiF8, Some(7)),
        ([5, 4], S32, Fp16, None),
        ([35, 39], S32, Bf16, None),
    ] {
        let values = values(to);
        for round in 0..16 {
            let (vector, rmode) = (round % 2, if fixed.is_some() { 0 } else { round / 2 });
            // Short significands make ties common.
            let mut short =
                |bits: u32| random.below(1 << bits) as f64 * 2f64.powi(-(random.below(5) as i32));
            let scales: Vec<_> = (0..16).map(|_| (1.0 + short(3)) / 256.0).collect();
            let sums = Matrix::of(from, 8, 16, |_, _| {
                let sum = (short(12) + 1.0) * if short(1) == 0.0 { 1.0 } else { -1.0 };
                if from == S32 { sum.trunc() } else { sum }
            });
            let words = [Matrix::raw(U64, 1, 16, |_, col| word(scales[col], 0, 0))];
            let stage = Stage {
                fields: &modes[vector].to_string(),
                controls: &format!("rmode{rmode}"),
                scalars: &words[0].bits[..1 - vector],
                sources: &words[..vector],
                ..PLAIN
            };
            let expected = Matrix::raw(to, 8, 16, |row, col| {
                let exact = sums.value(row, col) * scales[col * vector];
                let above = values.partition_point(|&(value, _)| value <= exact);
                let (below, above) = (values[above - 1], values[above]);
                let code = fixed.unwrap_or(rmode as u64);
                if goes_up(code, exact, [below.0, above.0], below.1 % 2 == 1) {
                    above.1
                } else {
                    below.1
                }
            });
            assert_eq!(stage.run(&sums).unwrap().bits(0), expected.bits, "mode {}", stage.fields);
        }
    }
}

#[test]
fn integer_modes_clamp_then_offset_then_wrap_or_saturate() {
    let mut random = Random(7);
    for (mode, from, to, width) in
        [("17", S32, S4X2, 5), ("3", S32, S8, 9), ("24", Fp32, S8, 9), ("19", S32, S16, 17)]
    {
        for (rmode, sat) in (0..16).map(|round| (round / 2, round % 2 == 1)) {
            let (reach, end) = (1i64 << (width - 1), 1i64 << (to.bits() - 1));
            let mut signed = |bound: i64| random.below(2 * bound as u64) as i64 - bound;
            let offset = signed(reach);
            let sums = Matrix::of(from, 4, 16, |_, _| signed(4 * reach) as f64);
            let stage = Stage {
                fields: mode,
                controls: &format!("rmode{rmode}{}", if sat { ", sat" } else { "" }),
                scalars: &[word(0.375, offset, width)],
                ..PLAIN
            };
            let expected = Matrix::raw(to, 4, 16, |row, col| {
                let exact = sums.value(row, col) * 0.375;
                let below = exact.floor();
                let up = goes_up(rmode, exact, [below, below + 1.0], below % 2.0 != 0.0);
                let whole = (below as i64 + i64::from(up)).clamp(-reach, reach - 1) + offset;
                (if sat { whole.clamp(-end, end - 1) } else { whole }) as u64 & to.mask()
            });
            assert_eq!(
                stage.run(&sums).unwrap().bits(0),
                expected.bits,
                "{mode} {}",
                stage.controls
            );
        }
    }
}

#[test]
fn a_shift_floors_and_clamps_and_has_no_activation() {
    let stage = Stage { fields: "13, 1", scalars: &[1 << 32], ..PLAIN };
    assert_eq!(stage.one(S32, -5.0), (0xfffe, 0));
    assert_eq!(stage.one(S32, 131071.0), (0x7fff, 0));
    assert_eq!(stage.one(S32, 131072.0), (0x7fff, OF | NX));
    assert_eq!(stage.one(S32, -131073.0), (0x8000, OF | NX));
}

#[test]
fn the_activation_replaces_the_scale_of_negative_sums() {
    let sums = Matrix::row(Fp32, &[3.0, -3.0, -0.0, f64::NEG_INFINITY, f64::NAN]);
    let run = |fields, scalars: &[u64], sources: &[Matrix]| {
        Stage { fields, scalars, sources, ..PLAIN }.run(&sums).unwrap().bits(0)
    };
    let bits = |numbers: [f32; 4]| [&numbers.map(fp32)[..], &[NAN]].concat();
    let (twice, minus_infinity) = (word(2.0, 0, 0), f32::NEG_INFINITY);
    assert_eq!(run("27, 0", &[twice], &[]), bits([6.0, -6.0, -0.0, minus_infinity]));
    assert_eq!(run("27, 1", &[twice], &[]), bits([6.0, 0.0, 0.0, 0.0]));
    assert_eq!(run("27, 2", &[twice, slope(0.25)], &[]), bits([6.0, -0.75, -0.0, minus_infinity]));
    assert_eq!(run("0, 2", &[slope(0.25)], &[]), bits([3.0, -0.75, -0.0, minus_infinity]));
    let slopes = Matrix::raw(U64, 1, 5, |_, col| slope([9.0, 0.5, 0.0, 0.0, 1.0][col]));
    assert_eq!(run("27, 3", &[twice], &[slopes]), bits([6.0, -1.5, 0.0, 0.0]));
    assert_eq!(Stage { fields: "0, 1", ..PLAIN }.one(U32, 4e9), (4_000_000_000, 0));
}

#[test]
fn nan_and_infinity_become_what_the_contract_lists() {
    // The mode, then the result and flags for NaN, +inf and -inf, without Sat and with it.
    let over = OF | NX;
    for (fields, plain, saturated) in [
        ("24", [(0x80, NV); 3], [(0, NV), (0x7f, over), (0x80, over)]),
        ("32", [(0x7e00, 0), (0x7c00, 0), (0xfc00, 0)], [(0, 0), (0x7bff, over), (0xfbff, over)]),
        ("26", [(0x7f, 0), (0x7f, over), (0x7f, over)], [(0, 0), (0x7e, over), (0xfe, over)]),
        ("25", [(0x80, 0), (0x6f, 0), (0xef, 0)], [(0, 0), (0x6e, over), (0xee, over)]),
    ] {
        for (controls, expected) in [("", plain), ("sat", saturated)] {
            let stage = Stage { fields, controls, scalars: &[word(1.0, 0, 0)], ..PLAIN };
            let actual =
                [f64::NAN, f64::INFINITY, f64::NEG_INFINITY].map(|sum| stage.one(Fp32, sum));
            assert_eq!(actual, expected, "mode {fields} {controls}");
        }
    }
}

#[test]
fn the_ends_of_a_float_range_follow_the_asl_unless_a_setting_asks_for_ieee() {
    let almost_normal = 2f64.powi(-14) - 2f64.powi(-30);
    for (fields, controls, (dtype, sum), asl, ieee) in [
        ("5", "rmode2", (S32, 70000.0), (0x7c00, OF | NX), (0x7bff, OF | NX)),
        ("26", "", (Fp32, 450.0), (0x7f, OF | NX), (0x7e, NX)),
        ("26", "sat", (Fp32, -450.0), (0xfe, OF | NX), (0xfe, NX)),
        ("25", "", (Fp32, -33000.0), (0xef, OF | NX), (0xee, NX)),
        ("32", "", (Fp32, almost_normal), (0x0400, UF | NX), (0x0400, NX)),
        ("26", "", (Fp32, -1e-9), (0x00, UF | NX), (0x80, UF | NX)),
        ("32", "", (Fp32, -1e-9), (0x8000, UF | NX), (0x8000, UF | NX)),
        ("26", "", (Fp32, -0.0), (0x80, 0), (0x80, 0)),
    ] {
        for (settings, expected) in [("", asl), ("fpatr_encoder=ieee", ieee)] {
            let stage = Stage { settings, fields, controls, scalars: &[word(1.0, 0, 0)], ..PLAIN };
            assert_eq!(stage.one(dtype, sum), expected, "mode {fields} of {sum} {settings}");
        }
    }
}

#[test]
fn maxima_see_the_raw_sums_of_each_row_and_group() {
    let mut random = Random(8);
    let [sums, prior] = [27, 1].map(|cols| Matrix::random(Fp32, 20, cols, &mut random));
    for (fields, key) in
        [("1, 1, 1, 1, 1, 1, 0", (|sum| sum) as fn(f64) -> f64), ("1, 1, 1, 1, 1, 1, 1", f64::abs)]
    {
        let done =
            Stage { fields, sources: std::slice::from_ref(&prior), ..PLAIN }.run(&sums).unwrap();
        let largest = |row, cols: std::ops::Range<usize>| {
            cols.map(|col| key(sums.value(row, col))).fold(f64::MIN, f64::max)
        };
        let rows =
            Matrix::of(Fp32, 20, 1, |row, _| largest(row, 0..27).max(key(prior.value(row, 0))));
        let groups = Matrix::of(Fp32, 20, 4, |row, at| largest(row, 8 * at..27.min(8 * at + 8)));
        assert_eq!((done.bits(1), done.bits(2)), (rows.bits, groups.bits), "{fields}");
    }
}

#[test]
fn a_maximum_skips_nan_and_clamps_the_magnitude_of_the_least_integer() {
    let maximum = |fields, sums: Matrix| {
        let done = Stage { fields, ..PLAIN }.run(&sums).unwrap();
        (done.bits(1)[0], done.flags())
    };
    let (signed, absolute) = ("0, 0, 0, 1", "0, 0, 0, 1, 0, 0, 1");
    assert_eq!(maximum(signed, Matrix::row(Fp32, &[f64::NAN, -2.0, f64::NAN])), (fp32(-2.0), 0));
    assert_eq!(maximum(signed, Matrix::row(Fp32, &[0.0, -0.0])), (0, 0));
    assert_eq!(maximum(absolute, Matrix::row(S32, &[-2147483648.0])), (0x7fff_ffff, OF));
    assert_eq!(maximum(absolute, Matrix::row(U32, &[7.0, 4e9])), (4_000_000_000, 0));
}

#[test]
fn a_dont_care_sum_spoils_its_own_result_and_maxima_alone() {
    let sums = Matrix::of(S32, 2, 9, |_, _| 1.0).with_unknown(1, 8);
    let stage = Stage { fields: "3, 0, 1, 1, 1", scalars: &[word(1.0, 0, 9)], ..PLAIN };
    let done = stage.run(&sums).unwrap();
    assert_eq!(done.elements(0), [&[Some(1); 17][..], &[None]].concat());
    assert_eq!(done.elements(1), [Some(1), None]);
    assert_eq!(done.elements(2), [Some(1), Some(1), Some(1), None]);
    assert_eq!(done.raised.unknown & (OF | NX), OF | NX);

    let sources = &[Matrix::raw(U64, 1, 9, |_, _| word(1.0, 0, 9)).with_unknown(0, 4)];
    let steered = Stage { fields: "2", sources, ..PLAIN }.run(&sums);
    assert_fault(steered, "not modelled: t#1 [0,4] (the quantisation parameter) steers the block");
}

#[test]
fn a_bad_mode_or_parameter_faults_with_its_value() {
    let (sums, one) = (Matrix::of(S32, 1, 24, |_, _| 1.0), word(1.0, 0, 0));
    let fault = |fields, controls, scalars: &[u64], sources: &[Matrix], rule| {
        assert_fault(Stage { fields, controls, scalars, sources, ..PLAIN }.run(&sums), rule);
    };
    fault("1", "", &[], &[], "PreQuantMode 1 (F322F16) converts FP32 sums, and these are S32");
    fault("0", "rmode1", &[], &[], "PreQuantMode 0 (NoQuant) takes no RMode, and B.DATR has RNE");
    fault("13", "sat", &[0], &[], "PreQuantMode 13 (SHIFTS322S16) takes no Sat");
    fault("3", "", &[], &[], "RegSrc0 (the quantisation parameter) is 0x0, and its FP19 scale");
    for scale in [0xbf80_0000, 0x0040_0000, 0x7f80_0000] {
        fault("3", "", &[scale], &[], "must be a positive normal number");
    }
    fault("17", "", &[one | 1 << 42], &[], "is 0x4003f800000, and only the bits 0x3e0ffffe000 may");
    fault("3", "", &[one, one], &[], "it takes 1 scalars, and B.IOR has register 3 as RegSrc1");
    fault("3, 2", "", &[one, slope(-1.0)], &[], "RegSrc1 (the ReLU parameter) is 0x5fc00");
    fault("0, 2", "", &[1 << 19 | slope(1.0)], &[], "(the ReLU parameter) is 0x9fc00");
    let row = |cols| [Matrix::raw(U64, 1, cols, |_, col| one | u64::from(col == 23))];
    fault("2", "", &[], &row(24), "t#1 [0,23] (the quantisation parameter) is 0x3f800001");
    fault("2", "", &[], &row(23), "t#1 (the quantisation parameter) is 1x23, and 1x24 is needed");
    fault("2", "", &[], &[], "sources: C, A, B, the quantisation parameter; the header binds 3");
    fault("0, 0, 1, 0, 1", "", &[], &[], "GroupMaxOut: 3 physical columns are not a power of two");
}
