//! The arithmetic of the sum, through PTO blocks.

use tilecosim::base::random::Random;
use tilecosim::num::DType::{self, *};

use crate::bench::{Bench, Done};
use crate::oracle::*;

const FLOATS: [DType; 12] =
    [Fp32, Tf32, Hf32, Fp16, Bf16, HiF8, E4M3, E5M2, E3M2, E2M3, E2M1X2, E1M2X2];

fn multiply(settings: &str, a: &Matrix, b: &Matrix) -> Done {
    Bench::pto(settings).product("TMATMUL", a, b).run().unwrap()
}

/// The bits and the flags of one FP32 dot product.
fn dot(settings: &str, a: &[f64], b: &[f64]) -> (u64, u64) {
    let done = multiply(settings, &Matrix::row(Fp32, a), &Matrix::column(Fp32, b));
    (done.bits(0)[0], done.flags())
}

#[test]
fn every_pair_of_float_types_sums_by_fused_multiply_add_in_ascending_order() {
    let mut random = Random(1);
    for (left, right) in FLOATS.into_iter().flat_map(|left| FLOATS.map(|right| (left, right))) {
        let [m, n, k] = [20, 12, 24].map(|most| 1 + random.below(most) as usize);
        let (a, b) =
            (Matrix::random(left, m, k, &mut random), Matrix::random(right, k, n, &mut random));
        let expected = float_product(&a, &b, None, f32::mul_add);
        assert_eq!(multiply("", &a, &b).bits(0), expected.bits, "{left} by {right}, {m}x{n}x{k}");
    }
}

#[test]
fn integers_keep_their_sign_and_wrap_without_a_flag() {
    let mut random = Random(2);
    for (types, sum) in [([S16, S8, S4X2], S32), ([U16, U8, U4X2], U32)] {
        for (left, right) in types.into_iter().flat_map(|left| types.map(|right| (left, right))) {
            let (a, b) = (
                Matrix::random(left, 5, 70, &mut random),
                Matrix::random(right, 70, 9, &mut random),
            );
            let done = multiply("", &a, &b);
            assert_eq!((done.bits(0), done.flags()), (integer_product(sum, &a, &b).bits, 0));
            assert_eq!(done.tiles[0].shape.dtype, sum);
        }
    }
}

#[test]
fn c_starts_the_sum_and_the_bias_ends_it() {
    let mut random = Random(3);
    for (name, m) in [("TMATMUL", 7), ("TGEMV", 1)] {
        let [a, b, c, bias] = [(m, 19), (19, 11), (m, 11), (1, 11)]
            .map(|(rows, cols)| Matrix::random(Fp32, rows, cols, &mut random));
        let run = |settings, suffix, addend| {
            let mut bench = Bench::pto(settings);
            bench.product(&format!("{name}.{suffix}"), &a, &b).addend(addend).run().unwrap().bits(0)
        };
        let from = |start| float_product(&a, &b, start, f32::mul_add);
        let rows_of_bias = Matrix::raw(Fp32, m, 11, |_, col| bias.at(0, col));
        assert_eq!(run("", "ACC", &c), from(Some(&c)).bits);
        assert_eq!(run("", "BIAS", &bias), biased(&from(None), &bias).bits);
        assert_eq!(run("bias_order=first", "BIAS", &bias), from(Some(&rows_of_bias)).bits);
        assert_ne!(run("", "BIAS", &bias), from(Some(&rows_of_bias)).bits);
    }
}

#[test]
fn the_order_and_the_fusing_are_settings() {
    let mut random = Random(4);
    let (a, b) = (Matrix::random(Fp32, 9, 7, &mut random), Matrix::random(Fp32, 7, 9, &mut random));
    let by_terms = |sum: &dyn Fn([(f32, f32); 7]) -> f32| {
        let term = |row, col, k| (a.value(row, k) as f32, b.value(k, col) as f32);
        Matrix::raw(Fp32, 9, 9, |row, col| fp32(sum(std::array::from_fn(|k| term(row, col, k)))))
    };
    let tree = |terms: [(f32, f32); 7]| {
        let p = terms.map(|(a, b)| a * b);
        ((p[0] + p[1]) + (p[2] + p[3])) + ((p[4] + p[5]) + p[6])
    };
    let specified = multiply("", &a, &b).bits(0);
    for (settings, expected) in [
        ("multiply_add=two_roundings", float_product(&a, &b, None, |a, b, sum| sum + a * b)),
        ("sum_order=descending", by_terms(&|t| t.iter().rfold(0.0, |s, (a, b)| a.mul_add(*b, s)))),
        ("sum_order=pairwise multiply_add=two_roundings", by_terms(&tree)),
    ] {
        assert_eq!(multiply(settings, &a, &b).bits(0), expected.bits, "{settings}");
        assert_ne!(expected.bits, specified, "{settings}");
    }
    // A fused tree keeps both products of a pair exact: (1 + e)^2 - (1 + e)(1 - e) is 2e + 2e^2.
    let e = 2f64.powi(-20);
    let pair = dot("sum_order=pairwise", &[1.0 + e, 1.0 + e], &[1.0 + e, e - 1.0]);
    assert_eq!(pair, (encode(Fp32, 2.0 * e + 2.0 * e * e), 0));
}

#[test]
fn special_values_and_flags_follow_ieee_754_in_every_order() {
    let (huge, tiny, infinity) = (2f64.powi(100), 2f64.powi(-100), f64::INFINITY);
    for order in ["sum_order=ascending", "sum_order=descending", "sum_order=pairwise"] {
        assert_eq!(dot(order, &[2.0, 3.0], &[4.0, 5.0]), (fp32(23.0), 0));
        assert_eq!(dot(order, &[1.0, tiny], &[1.0, 1.0]), (fp32(1.0), NX));
        assert_eq!(dot(order, &[huge], &[-huge]), (0xff80_0000, OF | NX));
        assert_eq!(dot(order, &[tiny], &[-tiny]), (0x8000_0000, UF | NX));
        assert_eq!(dot(order, &[tiny], &[2f64.powi(-49)]), (1, 0));
        assert_eq!(dot(order, &[-0.0], &[1.0]), (0, 0));
        assert_eq!(dot(order, &[infinity], &[0.0]), (NAN, NV));
        assert_eq!(dot(order, &[infinity, infinity], &[1.0, -1.0]), (NAN, NV));
        assert_eq!(dot(order, &[f64::NAN], &[1.0]), (NAN, 0));
        let signalling = Matrix::raw(Fp16, 1, 1, |_, _| 0xfc01);
        let done = multiply(order, &signalling, &Matrix::row(Fp16, &[1.0]));
        assert_eq!((done.bits(0)[0], done.flags()), (NAN, NV));
    }
    assert_eq!(dot("product_flags=no", &[infinity], &[0.0]), (NAN, 0));
}

#[test]
fn rmode_and_sat_reach_the_sum_only_by_a_setting() {
    let run = |settings, a: &Matrix, b: &Matrix, mode, controls, word| {
        let mut bench = Bench::pto(settings);
        let block = bench.product("TMATMUL", a, b).fpatr(mode).controls(controls);
        block.scalars(&[word]).run().unwrap().bits(0)[0]
    };
    let (a, b) = (Matrix::row(Fp32, &[1.0, 1e-20]), Matrix::column(Fp32, &[1.0, 1.0]));
    assert_eq!(run("", &a, &b, "27", "rmode4", fp32(1.0)), 0x3f80_0000);
    assert_eq!(run("product_controls=yes", &a, &b, "27", "rmode4", fp32(1.0)), 0x3f80_0001);
    // The sum is 3 * 2^30, and the scale 2^-20.
    let (a, word) = (Matrix::row(S16, &[-32768.0; 3]), encode(Fp32, 2f64.powi(-20)));
    let b = a.transposed();
    assert_eq!(run("", &a, &b, "19", "sat", word), encode(S16, -1024.0));
    assert_eq!(run("product_controls=yes", &a, &b, "19", "sat", word), 2048);
}

#[test]
fn each_mx_scale_covers_32_elements_along_k() {
    const TYPES: [DType; 6] = [Fp16, Bf16, E4M3, E5M2, E2M1X2, E1M2X2];
    let mut random = Random(5);
    for (left, right) in TYPES.into_iter().flat_map(|left| TYPES.map(|right| (left, right))) {
        let [m, n, k] = [5, 9, 100].map(|most| 1 + random.below(most) as usize);
        let (a, b) =
            (Matrix::random(left, m, k, &mut random), Matrix::random(right, k, n, &mut random));
        let mut scales = |dtype: DType, rows, cols| {
            (dtype.bits() < 16)
                .then(|| Matrix::raw(E8M0, rows, cols, |_, _| 117 + random.below(20)))
        };
        let (a_scales, b_scales) =
            (scales(left, m, k.div_ceil(32)), scales(right, k.div_ceil(32), n));
        let factor = |scales: &Option<Matrix>, row, col| {
            scales.as_ref().map_or(1.0, |scales| e8m0(scales.at(row, col)))
        };
        let expected = float_product(
            &scaled(&a, |row, k| factor(&a_scales, row, k / 32)),
            &scaled(&b, |k, col| factor(&b_scales, k / 32, col)),
            None,
            f32::mul_add,
        );
        let mut bench = Bench::pto("");
        let block = bench.product("TMATMULMX", &a, &b).scales(a_scales.as_ref(), b_scales.as_ref());
        assert_eq!(block.run().unwrap().bits(0), expected.bits, "{left} by {right}");
    }
}

#[test]
fn a_scaled_element_is_exact_beyond_the_range_of_fp32() {
    let run = |settings, a_scale, b_scale| {
        let [a_scale, b_scale] =
            [a_scale, b_scale].map(|bits| Matrix::raw(E8M0, 1, 1, |_, _| bits));
        let (a, b) = (Matrix::row(E4M3, &[448.0]), Matrix::row(E5M2, &[3.0]));
        let mut bench = Bench::pto(settings);
        let done = bench.product("TGEMVMX", &a, &b).scales(Some(&a_scale), Some(&b_scale)).run();
        done.map(|done| (done.bits(0)[0], done.flags())).unwrap()
    };
    assert_eq!(run("", 254, 0), (fp32(1344.0), 0));
    assert_eq!(run("mx_scaling=fp32", 254, 0), (0x7f80_0000, OF | NX));
    assert_eq!(run("", 0xff, 127), (NAN, 0));
    assert_eq!(run("", 254, 0xff), (NAN, 0));
}

#[test]
fn a_dont_care_reaches_only_the_sums_that_it_feeds() {
    let ones = |dtype, rows, cols| Matrix::of(dtype, rows, cols, |_, _| 1.0);
    let operands = [
        ones(E4M3, 2, 40),
        ones(E8M0, 2, 2),
        ones(E4M3, 40, 3),
        ones(E8M0, 2, 3),
        ones(Fp32, 2, 3),
    ];
    let known = Some(fp32(41.0));
    for (operand, (row, col), expected) in [
        (0, (1, 39), [known, known, known, None, None, None]),
        (1, (0, 1), [None, None, None, known, known, known]),
        (2, (7, 2), [known, known, None, known, known, None]),
        (3, (1, 0), [None, known, known, None, known, known]),
        (4, (1, 1), [known, known, known, known, None, known]),
    ] {
        let mut operands = operands.clone();
        operands[operand] = operands[operand].with_unknown(row, col);
        let [a, a_scales, b, b_scales, c] = &operands;
        let mut bench = Bench::pto("");
        let block = bench.product("TMATMULMX.ACC", a, b).scales(Some(a_scales), Some(b_scales));
        let done = block.addend(c).run().unwrap();
        assert_eq!(done.elements(0), expected, "operand {operand}");
        assert_eq!(done.raised.unknown, NV | OF | UF | NX);
    }
    let (a, b, bias) = (ones(S8, 2, 1), ones(S8, 1, 2), ones(S32, 1, 2).with_unknown(0, 1));
    let done = Bench::pto("").product("TMATMUL.BIAS", &a, &b).addend(&bias).run().unwrap();
    assert_eq!((done.elements(0), done.flags()), (vec![Some(2), None, Some(2), None], 0));
}
