//! Lane maps on floats: results and flags.

use tilecosim::Isa;
use tilecosim::base::random::Random;
use tilecosim::num::DType::{self, *};

use crate::bench::*;
use crate::oracle::*;

/// Checks `name` on `arity` tiles in each float type.
fn sweep(isas: &[Isa], name: &str, arity: usize, expect: impl Fn(DType, [u64; 3]) -> (u64, u64)) {
    let mut random = Random(1);
    for (&isa, dtype) in isas.iter().flat_map(|isa| FLOATS.map(|dtype| (isa, dtype))) {
        let mut bench = Bench::roomy(isa);
        let samples = |_| Format::of(dtype).samples(&mut random, LANES);
        let operands: Vec<_> = (0..arity).map(samples).collect();
        let run = |lanes: &[&[u64]]| bench.map(name, dtype, lanes, &[]);
        check_lanes(&format!("{isa} {name} {dtype}"), &operands, |lane| expect(dtype, lane), run);
    }
}

/// Checks `name`, whose second operand is a scalar, in each float type.
fn sweep_scalar(
    isas: &[Isa],
    name: &str,
    tiles: usize,
    expect: impl Fn(DType, [u64; 3]) -> (u64, u64),
) {
    let mut random = Random(2);
    for (&isa, dtype) in isas.iter().flat_map(|isa| FLOATS.map(|dtype| (isa, dtype))) {
        let (mut bench, format) = (Bench::roomy(isa), Format::of(dtype));
        for scalar in format.samples(&mut random, 3) {
            let operands: Vec<_> = (0..tiles).map(|_| format.samples(&mut random, 40)).collect();
            // Bits above the element's are ignored.
            let register = scalar | random.bits().unbounded_shl(dtype.bits());
            let run = |lanes: &[&[u64]]| bench.map(name, dtype, lanes, &[register]);
            let what = format!("{isa} {name} {dtype} {scalar:#x}");
            check_lanes(&what, &operands, |[a, c, _]| expect(dtype, [a, scalar, c]), run);
        }
    }
}

fn invalid_if_signalling(format: Format, operands: &[u64]) -> u64 {
    NV * u64::from(operands.iter().any(|&bits| format.is_signalling(bits)))
}

#[test]
fn the_four_operations_round_as_ieee_754_does() {
    for (name, op) in [("TADD", '+'), ("TSUB", '-'), ("TMUL", '*'), ("TDIV", '/')] {
        sweep(&BOTH, name, 2, |dtype, lane| ieee(op, dtype, lane));
        sweep_scalar(&BOTH, &format!("{name}S"), 1, |dtype, lane| ieee(op, dtype, lane));
    }
}

#[test]
fn tfma_rounds_once() {
    sweep(&[Isa::Pto], "TFMA", 3, |dtype, lane @ [a, b, _]| {
        // The profile has zero times infinity invalid even beside a quiet NaN.
        let (result, flags) = ieee('f', dtype, lane);
        let signalling = invalid_if_signalling(Format::of(dtype), &lane);
        (result, flags | signalling | ieee('*', dtype, [a, b, 0]).1 & NV)
    });
    let (x, square) = (f32s(&[1.0 + f32::EPSILON]), f32s(&[-1.0 - 2.0 * f32::EPSILON]));
    let error = known(f32s(&[f32::EPSILON * f32::EPSILON]));
    assert_eq!(Bench::pto("").map("TFMA", Fp32, &[&x, &x, &square], &[]), (error, 0));
}

#[test]
fn linx_sums_of_three_round_each_step_from_the_left() {
    for (op, name) in [('+', "TADD"), ('-', "TSUB")] {
        let expect = |dtype, lane: [u64; 3]| {
            let (partial, first) = ieee(op, dtype, lane);
            let (result, second) = ieee('+', dtype, [partial, lane[2], 0]);
            (result, first | second)
        };
        sweep(&[Isa::Linx], &format!("{name}C"), 3, expect);
        sweep_scalar(&[Isa::Linx], &format!("{name}SC"), 2, expect);
    }
}

#[test]
fn minimum_and_maximum_skip_a_nan_and_order_the_zeros() {
    for (name, larger) in [("TMAX", true), ("TMIN", false)] {
        let expect = |dtype, [a, b, _]: [u64; 3]| {
            let format = Format::of(dtype);
            let (x, y) = (format.value(a), format.value(b));
            let result = match (x.is_nan(), y.is_nan()) {
                (true, true) => format.nan(),
                (true, _) => b,
                (_, true) => a,
                _ => [b, a][usize::from(x.total_cmp(&y).is_gt() == larger)],
            };
            (result, invalid_if_signalling(format, &[a, b]))
        };
        sweep(&BOTH, name, 2, expect);
        sweep_scalar(&BOTH, &format!("{name}S"), 1, expect);
    }
}

#[test]
fn abs_and_neg_touch_only_the_sign_even_of_a_nan() {
    sweep(&BOTH, "TABS", 1, |dtype, [a, ..]| (a & !Format::of(dtype).sign(), 0));
    sweep(&BOTH, "TNEG", 1, |dtype, [a, ..]| (a ^ Format::of(dtype).sign(), 0));
}

#[test]
fn rectifiers_keep_what_is_above_zero() {
    sweep(&BOTH, "TRELU", 1, |dtype, [a, ..]| match Format::of(dtype) {
        format if format.value(a).is_nan() => (format.nan(), invalid_if_signalling(format, &[a])),
        format => (if format.value(a) > 0.0 { a } else { 0 }, 0),
    });
    let leaky = |dtype, lane: [u64; 3]| match Format::of(dtype).value(lane[0]) > 0.0 {
        true => (lane[0], 0),
        false => ieee('*', dtype, lane),
    };
    sweep(&[Isa::Linx], "TPRELU", 2, leaky);
    sweep_scalar(&[Isa::Linx], "TLRELU", 1, leaky);
}

#[test]
fn tfmod_has_the_sign_of_the_dividend_and_trem_that_of_the_divisor() {
    let fmod = |dtype, lane| ieee('%', dtype, lane);
    sweep(&[Isa::Linx], "TFMOD", 2, fmod);
    sweep_scalar(&[Isa::Linx], "TFMODS", 1, fmod);
    // Python's definition of % on floats.
    let modulo = |dtype, lane @ [_, b, _]: [u64; 3]| {
        let (format, (rest, flags)) = (Format::of(dtype), fmod(dtype, lane));
        match format.value(rest) {
            0.0 => (b & format.sign(), 0),
            value if value.is_nan() || (rest ^ b) & format.sign() == 0 => (rest, flags),
            _ => ieee('+', dtype, [rest, b, 0]),
        }
    };
    sweep(&BOTH, "TREM", 2, modulo);
    sweep_scalar(&BOTH, "TREMS", 1, modulo);
}

#[test]
fn a_stepwise_remainder_rounds_the_quotient_and_the_product() {
    let (a, b) = ([5.5f32, -5.5, 1e9, 0.7], [2.0f32, 2.0, 0.3, -0.1]);
    let mut bench = Bench::linx("float_remainder=stepwise");
    for (name, whole) in [("TREM", f32::floor as fn(f32) -> f32), ("TFMOD", f32::trunc)] {
        let expected = [0, 1, 2, 3].map(|lane| a[lane] - whole(a[lane] / b[lane]) * b[lane]);
        assert_ne!(expected[2], a[2] % b[2]);
        let results = bench.map(name, Fp32, &[&f32s(&a), &f32s(&b)], &[]);
        assert_eq!(results, (known(f32s(&expected)), NX));
    }
}

#[test]
fn trecip_is_one_over_its_operand() {
    sweep(&BOTH, "TRECIP", 1, |dtype, [a, ..]| ieee('/', dtype, [landmarks(dtype)[0], a, 0]));
}

/// The host's doubles are precise enough to round to the types of 32 bits or fewer.
#[test]
fn functions_are_rounded_correctly() {
    type Function = fn(f64) -> f64;
    let functions: [(_, Function); 4] = [
        ("TSQRT", f64::sqrt),
        ("TRSQRT", |x| 1.0 / x.sqrt()),
        ("TLOG", f64::ln),
        ("TEXP", |x| if x.is_finite() { x.clamp(-200.0, 200.0).exp() } else { x.exp() }),
    ];
    let mut random = Random(3);
    for (name, function) in functions {
        for (isa, &dtype) in
            BOTH.iter().flat_map(|&isa| FLOATS[1..].iter().map(move |it| (isa, it)))
        {
            let (mut bench, format) = (Bench::roomy(isa), Format::of(dtype));
            let expect = |[a, ..]: [u64; 3]| {
                let (x, y) = (format.value(a), function(format.value(a)));
                let (result, flags) = format.round(y, "RNE", false);
                let special = match y {
                    _ if x.is_nan() => invalid_if_signalling(format, &[a]),
                    _ if y.is_nan() => NV,
                    _ if y.is_infinite() && x == 0.0 => DZ,
                    _ if name == "TEXP" && x.is_finite() && x != 0.0 => NX,
                    _ => 0,
                };
                (result, flags | special)
            };
            let run = |lanes: &[&[u64]]| bench.map(name, dtype, lanes, &[]);
            let operands = [format.samples(&mut random, 128)];
            check_lanes(&format!("{isa} {name} {dtype}"), &operands, expect, run);
        }
    }
}

#[test]
fn functions_of_doubles_give_the_known_constants() {
    use std::f64::consts::{E, FRAC_1_SQRT_2, LN_2, SQRT_2};
    let cases = [
        ("TEXP", 1.0, E),
        ("TLOG", 2.0, LN_2),
        ("TSQRT", 2.0, SQRT_2),
        ("TRSQRT", 2.0, FRAC_1_SQRT_2),
    ];
    for (name, x, y) in cases {
        let results = Bench::linx("").map(name, Fp64, &[&[f64::to_bits(x)]], &[]);
        assert_eq!(results, (known([y.to_bits()]), NX), "{name}");
    }
}

#[test]
fn flags_are_sticky_and_come_only_from_the_valid_region() {
    for isa in BOTH {
        let mut bench = Bench::new(isa, "");
        bench.map("TDIV", Fp32, &[&f32s(&[1.0]), &f32s(&[0.0])], &[]);
        // The sum of two paddings would overflow.
        bench.block("TEXPANDS", Fp32).datr("Max").dims(&[3, 2, 8]).to("t", 128).done();
        let sum = bench.block("TADD", Fp32).dims(&[3, 2, 8]).from("t#1 t#1").to("t", 128).done();
        assert_eq!((sum.flags(), bench.machine.status()), (0, DZ));
        assert_eq!(bench.map("TMUL", Fp16, &[&[0x7bff], &[0x4000]], &[]).1, OF | NX);
        assert_eq!(bench.machine.status(), DZ | OF | NX);
    }
}

#[test]
fn stray_bits_of_tf32_fault_unless_they_are_allowed() {
    let (stray, one) = (0x3f80_0001, 0x3f80_0000);
    let mut bench = Bench::linx("");
    let rule = "TADD: t#2 [0,1] is 0x3f800001, which sets bits that TF32 leaves zero";
    bench.lanes("TADD", Tf32, &[&[one, stray], &[one, one]]).to("t", 1024).stops(rule);
    let rule = "the scalar is 0x3f800001";
    bench.lanes("TADDS", Tf32, &[&[one]]).scalars(&[stray]).to("t", 1024).stops(rule);
    let results = Bench::linx("stray_bits=allow").map("TADD", Tf32, &[&[stray], &[one]], &[]);
    assert_eq!(results, (known([0x4000_0000]), 0));
}

/// These operations take a tile through their kernels a part at a time.
#[test]
fn a_chain_of_kernels_reaches_every_lane_of_a_large_tile() {
    const DIMS: [usize; 3] = [128, 41, 128];
    let numbers = || (0..128 * 41).map(|lane| (lane % 61) as f32);
    let bits = |value: f32| u64::from(value.to_bits());
    let mut bench = Bench::pto("tile_capacity=0");
    bench.load(Fp32, &DIMS, 32 << 10, &Vec::from_iter(numbers().map(bits)));
    let done =
        bench.block("TQUANT", Fp32).datr("S8").dims(&DIMS).from("t#1").to("u", 8 << 10).done();
    assert_eq!(done.cells(0, 8)[..128 * 41], known(numbers().map(|number| number as u64)));

    // BF16 is the upper half of FP32.
    bench.load(Bf16, &DIMS, 16 << 10, &Vec::from_iter(numbers().map(|number| bits(number) >> 16)));
    bench.load(Bf16, &[128, 1, 128], 256, &[bits(2.0) >> 16; 128]);
    let block = bench.block("TCOLEXPANDEXPDIF", Bf16).datr("FP32").dims(&DIMS).from("t#2 t#1");
    let expected = numbers().map(|number| bits(pxfm::f_expf(number - 2.0)));
    assert_eq!(block.to("u", 32 << 10).done().cells(0, 32)[..128 * 41], known(expected));
}
