//! TQUANT and TDEQUANT.

use tilecosim::base::random::Random;
use tilecosim::num::DType::*;

use crate::oracle::*;
use crate::rig::*;

/// The whole number that RMode `code` makes of `exact`.
fn round(code: u64, exact: f64) -> f64 {
    match code {
        0 | 1 => exact.round_ties_even(),
        2 => exact.trunc(),
        3 => exact.floor(),
        4 => exact.ceil(),
        5 => exact.round(),
        6 if exact.floor() % 2.0 == 0.0 => exact.ceil(),
        6 => exact.floor(),
        _ => (exact + 0.5).floor(),
    }
}

#[test]
fn the_affine_map_is_rounded_once_and_then_wraps_or_clamps() {
    let random = &mut Random(11);
    for (dtype, least) in [(S8, -128), (U8, 0)] {
        for (code, sat) in (0..16).map(|round| (round / 2, round % 2 == 1)) {
            // Halves times quarters make many ties. Every value here is exact in f64.
            let source = Matrix::of(Fp32, 5, 30, |_, _| random.below(1200) as f64 / 2.0 - 300.0);
            let (scale, zero) = (random.pick(&[0.25, 0.75, 1.0]), least + random.below(256) as i64);
            let expected = Matrix::raw(dtype, 5, 30, |row, col| {
                let whole = round(code, source.value(row, col) * scale + zero as f64) as i64;
                (if sat { whole.clamp(least, least + 255) } else { whole }) as u64 & 0xff
            });
            let datr = format!("{dtype}, Zero, rmode{code}{}", if sat { ", sat" } else { "" });
            let block = op("TQUANT", &[&source]).datr(&datr);
            let answer = block.scalars(&[encode(Fp32, scale), zero as u64]).answer();
            assert_eq!(answer, (expected.bits, NX), "{datr}");
        }
    }
}

#[test]
fn neither_the_product_nor_the_sum_is_rounded_on_the_way() {
    let one = |x: f64, scale: f64, zero: u64, mode: &str| {
        let block = op("TQUANT", &[&Matrix::row(Fp32, &[x])]).datr(&format!("U8, Zero, {mode}"));
        block.scalars(&[encode(Fp32, scale), zero]).answer().0[0]
    };
    let (e, tiny, huge) = (2f64.powi(-23), 2f64.powi(-149), 2f64.powi(127));
    assert_eq!(one(1.0 + e, 1.0 - e, 0, "rmode2"), 0);
    assert_eq!(one(tiny, tiny, 200, "rmode4"), 201);
    assert_eq!(one(-tiny, tiny, 200, "rmode2"), 199);
    assert_eq!(one(huge, huge, 200, "rmode1"), 200);
}

/// `flush_inputs` sends every lane down the plain path, and changes no value here.
#[test]
fn the_kernels_quantize_as_the_plain_path_does() {
    let random = &mut Random(12);
    for _ in 0..300 {
        let largest = random.pick(&[125, 135, 152, 255]);
        let source = Matrix::raw(Fp32, 1, 40, |_, _| {
            let fraction = random.bits() << random.below(24) & 0x807f_ffff;
            fraction | random.pick(&[1, largest - 9, largest - 3, largest]) << 23
        });
        let (dtype, sat) = (random.pick(&[S8, U8]), random.pick(&["", ", sat"]));
        let datr = format!("{dtype}, Zero, rmode{}{sat}", random.below(8));
        let scalars = [encode(Fp32, random.pick(&[0.5, 1.0, 1.1, 1e-30])), random.below(100)];
        let block = op("TQUANT", &[&source]).datr(&datr).scalars(&scalars);
        for (fast, plain) in [
            ("", "flush_inputs=yes"),
            ("quantize_range=conversion", "quantize_range=conversion flush_inputs=yes"),
        ] {
            let answer = |settings| block.clone().settings(settings).answer();
            assert_eq!(answer(fast), answer(plain), "{datr} {fast}");
        }
    }
}

#[test]
fn nan_infinity_and_overflow_follow_the_asl_or_tcvt() {
    for (x, datr, reference, conversion) in [
        (f64::NAN, "S8", (0, NV), (0x80, NV)),
        (f64::INFINITY, "S8", (0x7f, OF | NX), (0x80, NV)),
        (f64::NEG_INFINITY, "U8, Zero, sat", (0, OF | NX), (0, OF | NX)),
        (300.0, "U8", (44, 0), (44, OF | NX)),
        (300.0, "U8, Zero, sat", (255, 0), (255, OF | NX)),
    ] {
        for (settings, (bits, flags)) in
            [("", reference), ("quantize_range=conversion", conversion)]
        {
            let block = op("TQUANT", &[&Matrix::row(Fp32, &[x])]).datr(datr).settings(settings);
            assert_eq!(block.answer(), (vec![bits], flags), "{x} to {datr} {settings}");
        }
    }
    let block = op("TDEQUANT", &[&Matrix::row(U8, &[2.0])]).datr("FP32, Zero, rmode2");
    let block = block.scalars(&[fp32(f32::MAX)]);
    assert_eq!(block.answer(), (vec![0x7f80_0000], OF | NX));
    assert_eq!(block.settings("quantize_range=conversion").answer(), (vec![0x7f7f_ffff], OF | NX));
}

#[test]
fn every_byte_is_dequantised_with_one_rounding() {
    let scale = 0.1f32;
    for (dtype, zero) in [(S8, -7i64), (U8, 200)] {
        let source = Matrix::raw(dtype, 16, 16, |row, col| (16 * row + col) as u64);
        for code in 0..8 {
            let expected = Matrix::of(Fp32, 16, 16, |row, col| {
                let exact = (source.value(row, col) - zero as f64) * f64::from(scale);
                let ulp = 2f64.powf(exact.abs().max(1e-9).log2().floor() - 23.0);
                round(code, exact / ulp) * ulp + 0.0
            });
            let block = op("TDEQUANT", &[&source]).datr(&format!("FP32, Zero, rmode{code}"));
            let answer = block.scalars(&[fp32(scale), zero as u64]).answer();
            assert_eq!(answer, (expected.bits, NX), "{dtype} rmode{code}");
        }
    }
    let unscaled = op("TDEQUANT", &[&Matrix::row(S8, &[-3.0, 0.0])]).datr("FP32");
    assert_eq!(unscaled.answer(), (vec![fp32(-3.0), 0], 0));
}

#[test]
fn a_dont_care_spoils_its_own_lane_and_the_flags_that_it_could_raise() {
    let source = Matrix::row(Fp32, &[1.0, 2.5]).with_unknown(0, 0);
    let done = op("TQUANT", &[&source]).datr("S8").run();
    assert_eq!(done.elements(0), [None, Some(2)]);
    assert_eq!((done.raised.value, done.raised.unknown), (NX, NV | OF));
}

#[test]
fn a_broken_rule_is_named_with_its_values() {
    let block = |datr| op("TQUANT", &[&Matrix::row(Fp32, &[1.0])]).datr(datr);
    block("S16").faults("B.DATR must give the result type as S8 or U8, and gives S16");
    for scale in [0.0, -1.0, f32::INFINITY, f32::NAN] {
        block("S8").scalars(&[fp32(scale)]).faults("must be positive and finite");
    }
    block("S8")
        .scalars(&[fp32(1.0), 0xff])
        .faults("the zero point is 255, and S8 holds -128 to 127");
    block("U8")
        .scalars(&[fp32(1.0), u64::MAX])
        .faults("the zero point is -1, and U8 holds 0 to 255");
    op("TDEQUANT", &[&Matrix::row(S8, &[1.0])]).faults("as FP32, and gives none");
}
