//! Scalar floats, against LLVM's APFloat and values worked out from the formats.

use rustc_apfloat::ieee::{Double, Single};
use rustc_apfloat::{Float, FloatConvert, Round, StatusAnd};
use tilecosim::Isa;
use tilecosim::base::random::Random;

use crate::Run;

const NV: u64 = 1;
const OF: u64 = 4;
const NX: u64 = 16;
/// In the order of CORE_STATE's codes.
const MODES: [Round; 4] =
    [Round::NearestTiesToEven, Round::TowardNegative, Round::TowardPositive, Round::TowardZero];

/// The result and the flags of one instruction on a0, a1 and a2.
fn evaluate(run: Run, mode: u64, [a, b, c]: [u64; 3]) -> (u64, u64) {
    let run = run.with("CORE_STATE", mode << 37).with("a0", a).with("a1", b).with("a2", c).finish();
    (run.reg("a3"), run.runner.machine.status())
}

fn pto(line: &str, operands: [u64; 3]) -> (u64, u64) {
    evaluate(Run::pto(&format!("{line}, ->a3")), 0, operands)
}

fn single(value: f32) -> u64 {
    value.to_bits().into()
}

fn against_apfloat<F: Float>(suffix: &str, nan: u64) {
    type Oracle<F> = fn([F; 3], Round) -> StatusAnd<F>;
    let forms: [(&str, &str, Oracle<F>); 8] = [
        ("fadd", "", |[a, b, _], mode| a.add_r(b, mode)),
        ("fsub", "", |[a, b, _], mode| a.sub_r(b, mode)),
        ("fmul", "", |[a, b, _], mode| a.mul_r(b, mode)),
        ("fdiv", "", |[a, b, _], mode| a.div_r(b, mode)),
        ("fmadd", ", a2", |[a, b, c], mode| a.mul_add_r(b, c, mode)),
        ("fmsub", ", a2", |[a, b, c], mode| a.mul_add_r(b, -c, mode)),
        ("fnmadd", ", a2", |[a, b, c], mode| a.mul_add_r(b, c, mode).map(|sum| -sum)),
        ("fnmsub", ", a2", |[a, b, c], mode| a.mul_add_r(b, -c, mode).map(|sum| -sum)),
    ];
    let random = &mut Random(7);
    let edges = [F::ZERO, -F::ZERO, F::INFINITY, -F::INFINITY, F::SMALLEST];
    for (name, third, oracle) in forms {
        for _ in 0..200 {
            let operands = [(); 3].map(|()| match random.below(8) {
                0 => random.pick(&edges),
                _ => F::from_i128(random.bits() as i64 as i128)
                    .value
                    .scalbn(random.below(30) as i32 - 75),
            });
            let mode = random.below(4);
            let StatusAnd { status, value } = oracle(operands, MODES[mode as usize]);
            let expected = if value.is_nan() { nan } else { value.to_bits() as u64 };
            // Whatever lies above an FP32 operand is ignored.
            let junk = random.bits().unbounded_shl(F::BITS as u32);
            let bits = operands.map(|operand| operand.to_bits() as u64 | junk);
            let line = format!("{name}.{suffix} a0, a1{third}, ->a3");
            let (result, flags) = evaluate(Run::pto(&line), mode, bits);
            // APFloat does not raise OF when it rounds to the largest value.
            let ignored = if value.is_largest() { OF } else { 0 };
            let expected_flags = u64::from(status.bits()) & !ignored;
            assert_eq!(
                (result, flags & !ignored),
                (expected, expected_flags),
                "{line} {mode} {bits:x?}"
            );
        }
    }
}

#[test]
fn arithmetic_matches_apfloat_in_every_mode() {
    against_apfloat::<Single>("fs", 0x7fc0_0000);
    against_apfloat::<Double>("fd", 0x7ff8 << 48);
}

#[test]
fn functions_round_correctly() {
    use std::f64::consts::{E, SQRT_2};
    assert_eq!(pto("fsqrt.fd a0", [2f64.to_bits(), 0, 0]), (SQRT_2.to_bits(), NX));
    assert_eq!(pto("fexp.fd a0", [1f64.to_bits(), 0, 0]), (E.to_bits(), NX));
    assert_eq!(pto("frecip.fs a0", [single(3.0), 0, 0]), (0x3eaa_aaab, NX));
    assert_eq!(pto("fsqrt.fs a0", [single(-1.0), 0, 0]), (0x7fc0_0000, NV));
}

#[test]
fn a_setting_decides_the_sign_of_a_negated_exact_zero() {
    let (line, operands) = ("fnmadd.fs a0, a1, a2, ->a3", [2.0, 3.0, -6.0].map(single));
    assert_eq!(evaluate(Run::pto(line), 0, operands), (single(-0.0), 0));
    let early = Run::new(Isa::Pto, &["fnmadd_negates=operands"], line);
    assert_eq!(evaluate(early, 0, operands), (0, 0));
}

#[test]
fn each_conversion_to_integer_has_its_own_rounding() {
    for (name, expected) in
        [("a", [3, -3]), ("m", [2, -3]), ("n", [2, -2]), ("p", [3, -2]), ("z", [2i64, -2])]
    {
        for (input, expected) in [2.5, -2.5].into_iter().zip(expected) {
            let result = pto(&format!("fcvt{name}.fs2sh a0"), [single(input), 0, 0]);
            assert_eq!(result, (expected as u64, NX), "fcvt{name} {input}");
        }
    }
}

#[test]
fn conversions_fill_the_register_as_their_type_says() {
    for (line, input, expected) in [
        ("fcvtz.fs2ub a0", single(200.0), (200, 0)),
        ("fcvtz.fs2sw a0", single(f32::NAN), (i32::MIN as u64, NV)),
        ("fcvtz.fs2s4 a0", single(-8.0), (-8i64 as u64, 0)),
        ("scvtf.sw2fs a0", 0x1234_ffff_ffff, (single(-1.0), 0)),
        ("ucvtf.uw2fd a0", u64::MAX, (4_294_967_295f64.to_bits(), 0)),
        ("ucvtf.ud2fs a0", u64::MAX, (0x5f80_0000, NX)),
        ("fcvt.fd2fh a0", 65520f64.to_bits(), (0x7c00, OF | NX)),
        ("fcvt.fs2bf16 a0", single(-1.5), (0xbfc0, 0)),
        ("fcvt.fs2tf32 a0", single(-1.5), (0xbfc0_0000 >> 13, 0)),
        ("fcvt.fs2e4m3 a0", single(448.0), (0x7e, 0)),
    ] {
        assert_eq!(pto(line, [input, 0, 0]), expected, "{line}");
    }
}

#[test]
fn a_format_that_is_not_published_is_not_modelled() {
    assert!(Run::pto("fcvtz.fs2u1 a0, ->a0").error().contains("not modelled: DstType 6"));
}

#[test]
fn linx_has_half_and_quarter_floats() {
    let linx =
        |settings, line, operands| evaluate(Run::new(Isa::Linx, settings, line), 0, operands);
    assert_eq!(linx(&[], "fadd.fh a0, a1, ->a3", [0x3c00, 0x4000, 0]), (0x4200, 0));
    assert_eq!(linx(&[], "fcvtz.fb2sd a0, ->a3", [0xc4, 0, 0]), (-3i64 as u64, 0));
    let e5m2 = linx(&["scalar_fp8=E5M2"], "fcvtz.fb2sd a0, ->a3", [0xc4, 0, 0]);
    assert_eq!(e5m2, (-4i64 as u64, 0));
}

#[test]
fn linx_numbers_the_rounding_modes_in_its_own_order() {
    // A third is 0x3eaaaaaa.aaa: nearest, towards zero, down, up.
    for (mode, above, below) in [(0, 1, 1), (1, 0, 0), (2, 0, 1), (3, 1, 0), (7, 1, 1)] {
        let third = |of| evaluate(Run::linx("frecip.fs a0, ->a3"), mode, [single(of), 0, 0]).0;
        assert_eq!([third(3.0), third(-3.0)], [0x3eaa_aaaa + above, 0xbeaa_aaaa + below], "{mode}");
    }
}

#[test]
fn a_setting_makes_fne_true_of_a_nan() {
    let compare =
        |settings, line| evaluate(Run::new(Isa::Linx, settings, line), 0, [single(f32::NAN), 0, 0]);
    assert_eq!(compare(&[], "fne.fs a0, a1, ->a3"), (0, 0));
    assert_eq!(compare(&["fne_of_nan=yes"], "fnes.fs a0, a1, ->a3"), (1, NV));
    assert_eq!(compare(&["fne_of_nan=yes"], "fge.fs a0, a1, ->a3"), (0, 0));
}

#[test]
fn conversions_match_apfloat_in_every_mode() {
    let random = &mut Random(11);
    for _ in 0..300 {
        let code = random.below(4);
        let (mode, integer) = (MODES[code as usize], random.bits() as i64 >> random.below(64));
        let real = Double::from_i128(integer.into()).value.scalbn(-(random.below(24) as i32));
        let check = |line: &str, input: u64, expected: StatusAnd<u128>| {
            let (result, flags) = evaluate(Run::pto(&format!("{line} a0, ->a3")), code, [input; 3]);
            let expected = (expected.value as u64, u64::from(expected.status.bits()));
            assert_eq!((result, flags), expected, "{line} {code} {input:#x}");
        };
        let (word, bits) = (integer as u64, real.to_bits() as u64);
        check("scvtf.sd2fs", word, Single::from_i128_r(integer.into(), mode).map(Float::to_bits));
        check("ucvtf.ud2fd", word, Double::from_u128_r(word.into(), mode).map(Float::to_bits));
        check("fcvt.fd2fs", bits, real.convert_r(mode, &mut false).map(Single::to_bits));
        let away = real.to_i128_r(64, Round::NearestTiesToAway, &mut false);
        check("fcvta.fd2sd", bits, away.map(|value| value as u128));
    }
}

#[test]
fn flags_stay_until_software_clears_them() {
    let source = "
        fdiv.fs a0, zero, ->a1
        frecip.fs a0, ->a1
        C.BSTART.SYS FALL
        ssrswap zero, 0x20, ->a2";
    let run = Run::pto(source).with("a0", single(3.0)).finish();
    assert_eq!((run.reg("a2") >> 32, run.runner.machine.status()), (2 | NX, 0));
}
