//! The float forms against LLVM's APFloat, and conversions against values worked out by hand.

use std::collections::BTreeSet;

use rustc_apfloat::ieee::{BFloat, Double, Float8E5M2, Half, Single};
use rustc_apfloat::{Float, Round, Status, StatusAnd};
use tilecosim::base::random::Random;

use crate::rig::{Rig, lane, lanes, mnemonics, vpar};

const NV: u64 = 1;
const DZ: u64 = 2;
const OF: u64 = 4;
const NX: u64 = 16;

type Relation<F> = fn(F, F) -> bool;
type Meaning<F> = fn([F; 3], Round) -> StatusAnd<F>;

fn arithmetic<F: Float>() -> [(&'static str, Meaning<F>); 9] {
    [
        ("fadd A.T, B.T", |[a, b, _], mode| a.add_r(b, mode)),
        ("fsub A.T, B.T", |[a, b, _], mode| a.sub_r(b, mode)),
        ("fmul A.T, B.T", |[a, b, _], mode| a.mul_r(b, mode)),
        ("fdiv A.T, B.T", |[a, b, _], mode| a.div_r(b, mode)),
        ("frecip A.T", |[a, ..], mode| F::from_u128(1).value.div_r(a, mode)),
        ("fmadd A.T, B.T, C.T", |[a, b, c], mode| a.mul_add_r(b, c, mode)),
        ("fmsub A.T, B.T, C.T", |[a, b, c], mode| a.mul_add_r(b, -c, mode)),
        ("fnmadd A.T, B.T, C.T", |[a, b, c], mode| (-a).mul_add_r(b, -c, mode)),
        ("fnmsub A.T, B.T, C.T", |[a, b, c], mode| (-a).mul_add_r(b, c, mode)),
    ]
}

/// Special values, numbers near 1, and random bits.
fn operands<F: Float>(random: &mut Random) -> Vec<[u64; 3]> {
    let (one, near) = (F::from_u128(1).value.to_bits() as u64, 4 << (F::PRECISION - 1));
    let specials = [F::ZERO, F::INFINITY, F::NAN, F::SMALLEST, F::largest()];
    let mut any = || {
        let magnitude = match random.below(8) {
            0 => random.pick(&specials).to_bits() as u64,
            1 => random.bits() >> (65 - F::BITS),
            _ => one - near / 2 + random.below(near),
        };
        magnitude | random.below(2) << (F::BITS - 1)
    };
    (0..150).map(|_| [any(), any(), any()]).collect()
}

fn agrees_with_apfloat<F: Float>(suffix: &str) {
    let (mut random, bits) = (Random(F::BITS as u64), F::BITS as u32);
    let read = |bits: u64| F::from_bits(bits.into());
    let modes = [
        ("RNONE", Round::NearestTiesToEven),
        ("RTZ", Round::TowardZero),
        ("RDN", Round::TowardNegative),
        ("RUP", Round::TowardPositive),
        ("RNA", Round::NearestTiesToAway),
    ];
    for (text, meaning) in arithmetic::<F>() {
        for (name, mode) in modes {
            let text = format!("{}, ->D, {name}, nosat", text.replace(".T", suffix));
            let operands = operands::<F>(&mut random);
            let (results, flags) = lanes("fnmadd_negates=operands", &text, [bits; 2], &operands);
            let mut raised = Status::OK;
            for (lane, result) in operands.iter().zip(results) {
                let StatusAnd { status, value } = meaning(lane.map(read), mode);
                let result = read(result.unwrap());
                let agrees =
                    if value.is_nan() { result.is_nan() } else { result.bitwise_eq(value) };
                assert!(agrees, "{text} of {lane:x?} is {result}, not {value}");
                raised |= status;
            }
            // APFloat has rules of its own for overflow and underflow.
            assert_eq!(flags.value & (DZ | NX), u64::from(raised.bits()) & (DZ | NX), "{text}");
        }
    }
    let comparisons: [(&str, Relation<F>); 4] = [
        ("feq", |a, b| a == b),
        ("fne", |a, b| a.partial_cmp(&b).is_some_and(|order| order.is_ne())),
        ("flt", |a, b| a < b),
        ("fge", |a, b| a >= b),
    ];
    for ((name, holds), signals) in comparisons.into_iter().flat_map(|it| [(it, ""), (it, "s")]) {
        let text = format!("{name}{signals} A{suffix}, B{suffix}, ->D");
        let mut operands = operands::<F>(&mut random);
        operands.iter_mut().step_by(5).for_each(|lane| lane[1] = lane[0]);
        let expected = operands.iter().map(|lane| Some(holds(read(lane[0]), read(lane[1])).into()));
        assert_eq!(lanes("", &text, [bits, 8], &operands).0, Vec::from_iter(expected), "{text}");
        let of_nan = lane("", &text, [bits, 8], [F::NAN.to_bits() as u64, 0, 0]);
        assert_eq!(of_nan, (0, if signals.is_empty() { 0 } else { NV }), "{text}");
    }
}

#[test]
fn arithmetic_and_comparisons_agree_with_apfloat() {
    agrees_with_apfloat::<Double>(".fd");
    agrees_with_apfloat::<Single>(".fs");
    agrees_with_apfloat::<Half>(".fh");
    agrees_with_apfloat::<BFloat>(".bf");
    agrees_with_apfloat::<Float8E5M2>(".flb");
}

#[test]
fn roots_and_exponentials_are_correctly_rounded() {
    let mut random = Random(1);
    let inputs: Vec<_> =
        (0..200).map(|_| random.below(1 << 24) as f32 / (1 << 18) as f32).collect();
    let operands = Vec::from_iter(inputs.iter().map(|input| [input.to_bits().into(), 0, 0]));
    for (text, meaning) in [("fsqrt", f32::sqrt as fn(f32) -> f32), ("fexp", pxfm::f_expf)] {
        let expected = Vec::from_iter(inputs.iter().map(|&it| Some(meaning(it).to_bits().into())));
        let (results, flags) = lanes("", &format!("{text} A.fs, ->D"), [32; 2], &operands);
        assert_eq!((results, flags.value), (expected, NX), "{text}");
    }
}

/// The settings, the instruction, its widths, its operands, its result and its flags.
type Example = (&'static str, &'static str, [u32; 2], [u64; 3], u64, u64);

const EXAMPLES: &[Example] = &[
    ("", "fmax A.fh, B.fh, ->D", [16; 2], [0x8000, 0, 0], 0, 0),
    ("", "fmin A.fh, B.fh, ->D", [16; 2], [0, 0x8000, 0], 0x8000, 0),
    ("", "fmax A.fh, B.fh, ->D", [16; 2], [0x7e00, 0xbc00, 0], 0xbc00, 0),
    ("", "fmin A.bf, B.bf, ->D", [16; 2], [0xbf80, 0xc000, 0], 0xc000, 0),
    ("", "fabs A.fs, ->D", [32; 2], [0xff80_0001, 0, 0], 0x7f80_0001, 0),
    ("", "fclass A.fh, ->D", [16; 2], [0x7d00, 0, 0], 1, 0),
    ("", "fclass A.fh, ->D", [16; 2], [0x7e00, 0, 0], 2, 0),
    ("", "fclass A.fh, ->D", [16; 2], [0xfc00, 0, 0], 4, 0),
    ("", "fclass A.fh, ->D", [16; 2], [0x8001, 0, 0], 16, 0),
    ("", "fclass A.fh, ->D", [16; 2], [0x3c00, 0, 0], 128, 0),
    ("vector_first_class=positive", "fclass A.fh, ->D", [16; 2], [0, 0, 0], 32, 0),
    ("", "fadd A.fh, B.fh, ->D", [16; 2], [0x7bff, 0x7bff, 0], 0x7c00, OF | NX),
    ("", "fadd A.fh, B.fh, ->D, RNE, sat", [16; 2], [0x7bff, 0x7bff, 0], 0x7bff, OF | NX),
    ("", "fadd A.fh, B.fh, ->D, RTO, nosat", [16; 2], [0x3c00, 1, 0], 0x3c01, NX),
    ("default_rounding=RUP", "fadd A.fh, B.fh, ->D", [16; 2], [0x3c00, 1, 0], 0x3c01, NX),
    ("flush_inputs=yes", "fadd A.fs, B.fs, ->D", [32; 2], [1, 1, 0], 0, 0),
    ("flush_inputs@V.FMUL=yes", "fadd A.fs, B.fs, ->D", [32; 2], [1, 1, 0], 2, 0),
    ("vector_flags=no", "fdiv A.fh, B.fh, ->D", [16; 2], [0x3c00, 0, 0], 0x7c00, 0),
    ("", "fsub A.fh, B.fh, ->D", [16; 2], [0x7c00, 0x7c00, 0], 0x7e00, NV),
    ("fne_of_nan=yes", "fne A.fh, B.fh, ->D", [16; 2], [0x7e00, 0, 0], 1, 0),
    // 1.5 squared is 2.25 in E4M3; in E5M2 the same bits are 1.
    ("", "fmul A.fb, B.fb, ->D", [8; 2], [0x3c, 0x3c, 0], 0x41, 0),
    ("vector_fb=E5M2", "fmul A.fb, B.fb, ->D", [8; 2], [0x3c, 0x3c, 0], 0x3c, 0),
    // 1 * 1 - 1 is +0, and its negation -0.
    (
        "fnmadd_negates=result",
        "fnmadd A.fh, B.fh, C.fh, ->D",
        [16; 2],
        [0x3c00, 0x3c00, 0xbc00],
        0x8000,
        0,
    ),
    ("", "fcvt.fp322fp16 A.fs, ->D", [32, 16], [0x3f80_1000, 0, 0], 0x3c00, NX),
    ("", "fcvt.fp322fp16 A.fs, ->D, RNA, nosat", [32, 16], [0x3f80_1000, 0, 0], 0x3c01, NX),
    ("", "fcvt.bf162fp32 A.fh, ->D", [16, 32], [0xc049, 0, 0], 0xc049_0000, 0),
    ("", "fcvt.fp642bf16 A.fd, ->D", [64, 16], [0x4008 << 48, 0, 0], 0x4040, 0),
    ("", "fcvt.fp322e4m3 A.fs, ->D, RNE, sat", [32, 8], [0x447a_0000, 0, 0], 0x7e, OF | NX),
    ("", "fcvt.e8m02fp32 A.fb, ->D", [8, 32], [128, 0, 0], 0x4000_0000, 0),
    (
        "",
        "fcvt.fp322fp16x2 A.fs, B.fs, ->D",
        [32; 2],
        [0x3f80_0000, 0x4000_0000, 0],
        0x4000_3c00,
        0,
    ),
    (
        "vector_left_half=high",
        "fcvt.fp322fp16x2 A.fs, B.fs, ->D",
        [32; 2],
        [0x3f80_0000, 0x4000_0000, 0],
        0x3c00_4000,
        0,
    ),
    ("", "fcvt.bf162e2m1x2 A.fh, B.fh, ->D", [16, 8], [0x3f80, 0xc0c0, 0], 0xf2, 0),
    ("", "fcvt.fp16x22bf16x2 A.fs, ->D", [32; 2], [0x4000_3c00, 0, 0], 0x4000_3f80, 0),
    ("", "fcvti.fp322s32 A.fs, ->D", [32, 64], [0xc020_0000, 0, 0], -2i64 as u64, NX),
    ("", "fcvti.fp322s32 A.fs, ->D, RDN, nosat", [32; 2], [0xc020_0000, 0, 0], 0xffff_fffd, NX),
    ("", "fcvti.bf162u8 A.fh, ->D", [16, 8], [0x4348, 0, 0], 200, 0),
    ("", "icvt.s162s32 A.sh, ->D", [16, 32], [0x8000, 0, 0], 0xffff_8000, 0),
    ("", "icvt.u162u64 A.sh, ->D", [16, 64], [0x8000, 0, 0], 0x8000, 0),
    ("", "icvt.s642s16 A.sd, ->D", [64, 16], [0x1_2345, 0, 0], 0x2345, 0),
    ("", "icvt.s322s8 A.sw, ->D, RNONE, sat", [32, 8], [0xffff_0000, 0, 0], 0x80, 0),
    ("", "icvtf.s322fp16 A.sw, ->D", [32, 16], [2049, 0, 0], 0x6800, NX),
    ("", "icvtf.u82fp32 A.ub, ->D", [8, 32], [255, 0, 0], 0x437f_0000, 0),
];

#[test]
fn examples_give_the_results_and_flags_worked_out_by_hand() {
    for &(assignments, text, bits, operands, result, flags) in EXAMPLES {
        assert_eq!(
            lane(assignments, text, bits, operands),
            (result, flags),
            "{assignments} {text}"
        );
    }
}

#[test]
fn every_float_form_and_conversion_is_tested() {
    let texts =
        arithmetic::<Half>().map(|it| it.0).into_iter().chain(EXAMPLES.iter().map(|it| it.1));
    let others = "fsqrt fexp feq fne flt fge feqs fnes flts fges".split(' ');
    let names = texts.chain(others).map(|text| text.split([' ', '.']).next().unwrap().to_owned());
    assert_eq!(BTreeSet::from_iter(names), mnemonics(&["LaneFloat", "LaneConvert"]));
}

#[test]
fn an_inactive_lane_raises_no_flag_and_a_dont_care_may_raise_any() {
    let flags = |body: &str| Rig::new("", &vpar(64), body).finish().flags.unwrap_or_default();
    let divide =
        "v.icvtf.u162fp32 lc0.uh, ->vt.w; v.cmp.TEST, ->p; v.fdiv vt#1.fs, vt#1.fs, ->vt.w";
    assert_eq!(flags(&divide.replace("TEST", "nei lc0.uh, 0")), 0.into());
    assert_eq!(flags(&divide.replace("TEST", "ltui lc0.uh, 40")), NV.into());
    let unwritten = "v.lwi.local [to, lc0<<2, 0], ->vt.w; v.fadd vt#1.fs, vt#1.fs, ->vt.w";
    assert_eq!(flags(unwritten).unknown, 0x1f);
}

#[test]
fn a_form_whose_meaning_no_source_gives_is_not_modelled() {
    for body in [
        "v.fadd zero.fs, zero.fs, ->vt.w, RNE, nosat, x2",
        "v.fadd zero.fs, zero.fh, ->vt.w",
        "v.fcvt.fp322e6m2 zero.fs, ->vt.b",
        "v.fcvt.fp322e4m3x4 zero.fs, ->vt.w",
        "v.mov zero.uw, ->vt.w; l.addi vt#1.uw, 0, ->t.w",
        "l.lwi.local [to, lc0<<2, 0], ->t.w",
        "l.shfli.up zero.uw, zero.uw, 1, ->t.w",
        "v.shfl.up lc0.uh, zero.uw, lc0.uh, ->vt.w",
        "addi a0, 1, ->t",
        "ldi [zero, 0], ->t",
    ] {
        assert!(Rig::new("", &vpar(4), body).error().contains("not modelled"), "{body}");
    }
}
