//! Lane maps on integers, against the host's 128-bit arithmetic.

use tilecosim::Isa;
use tilecosim::base::random::Random;
use tilecosim::num::DType::{self, *};

use crate::bench::*;
use crate::oracle::*;

/// An operation, its form with a scalar as the second operand, its arity, its revisions, and its
/// result for three operands and a width.
type Case = (&'static str, &'static str, usize, &'static [Isa], fn([i128; 3], i128) -> i128);

const LINX: &[Isa] = &[Isa::Linx];

const CASES: &[Case] = &[
    ("TADD", "TADDS", 2, &BOTH, |[a, b, _], _| a + b),
    ("TSUB", "TSUBS", 2, &BOTH, |[a, b, _], _| a - b),
    ("TMUL", "TMULS", 2, &BOTH, |[a, b, _], _| a.wrapping_mul(b)),
    ("TDIV", "TDIVS", 2, &BOTH, |[a, b, _], _| a / b),
    ("TREM", "TREMS", 2, &BOTH, |[a, b, _], _| (a % b + b) % b),
    ("TMAX", "TMAXS", 2, &BOTH, |[a, b, _], _| a.max(b)),
    ("TMIN", "TMINS", 2, &BOTH, |[a, b, _], _| a.min(b)),
    ("TAND", "TANDS", 2, &BOTH, |[a, b, _], _| a & b),
    ("TOR", "TORS", 2, &BOTH, |[a, b, _], _| a | b),
    ("TXOR", "TXORS", 2, &BOTH, |[a, b, _], _| a ^ b),
    ("TSHL", "TSHLS", 2, &BOTH, |[a, b, _], bits| a << b.rem_euclid(bits)),
    ("TSHR", "TSHRS", 2, &BOTH, |[a, b, _], bits| a >> b.rem_euclid(bits)),
    ("TNOT", "", 1, &BOTH, |[a, ..], _| !a),
    ("TABS", "", 1, &BOTH, |[a, ..], _| a.abs()),
    ("TNEG", "", 1, &BOTH, |[a, ..], _| -a),
    ("TRELU", "", 1, &BOTH, |[a, ..], _| a.max(0)),
    ("TFMA", "", 3, &[Isa::Pto], |[a, b, c], _| a.wrapping_mul(b).wrapping_add(c)),
    ("TFMOD", "TFMODS", 2, LINX, |[a, b, _], _| a % b),
    ("TPRELU", "TLRELU", 2, LINX, |[a, b, _], _| if a > 0 { a } else { a * b }),
    ("TADDC", "TADDSC", 3, LINX, |[a, b, c], _| a + b + c),
    ("TSUBC", "TSUBSC", 3, LINX, |[a, b, c], _| a - b + c),
];

/// Extremes, small values and any values.
pub fn samples(random: &mut Random, dtype: DType, count: usize) -> Vec<u64> {
    let sample = |_| match random.below(4) {
        0 => random.pick(&landmarks(dtype)),
        1 => wrap(dtype, random.below(5) as i128 - 2),
        _ => wrap(dtype, random.bits().into()),
    };
    (0..count).map(sample).collect()
}

#[test]
fn integer_lanes_wrap_and_raise_nothing() {
    let mut random = Random(4);
    for &(name, scalar_name, arity, isas, function) in CASES {
        for (&isa, dtype) in isas.iter().flat_map(|isa| INTEGERS.map(|dtype| (isa, dtype))) {
            let mut bench = Bench::roomy(isa);
            let [a, mut b, c] = [(); 3].map(|()| samples(&mut random, dtype, 101));
            (0..101).for_each(|lane| b[lane] = b[lane].max(1));
            let expect = |b: &[u64]| {
                let lane = |lane: usize| [a[lane], b[lane], c[lane]].map(|it| integer(dtype, it));
                let result = |index| wrap(dtype, function(lane(index), dtype.bits().into()));
                (known((0..101).map(result)), 0)
            };
            let results = bench.map(name, dtype, &[&a[..], &b, &c][..arity], &[]);
            assert_eq!(results, expect(&b), "{isa} {name} {dtype}");
            if !scalar_name.is_empty() {
                let register = b[0] | random.bits().unbounded_shl(dtype.bits());
                let results =
                    bench.map(scalar_name, dtype, &[&a[..], &c][..arity - 1], &[register]);
                assert_eq!(results, expect(&[b[0]; 101]), "{isa} {scalar_name} {dtype}");
            }
        }
    }
}

#[test]
fn a_zero_divisor_faults_with_its_place_or_is_a_dont_care() {
    for (isa, name) in [(Isa::Pto, "TDIV"), (Isa::Pto, "TREM"), (Isa::Linx, "TFMOD")] {
        let mut bench = Bench::new(isa, "");
        bench.load(S16, &[2, 2, 4], 128, &[1, 2, 0, 4]);
        let block = bench.block(name, S16).dims(&[2, 2, 4]).from("t#1 t#1").to("t", 128);
        block.stops(&format!("Fault_TileLegality: {name}: t#1 [1,0] is zero"));
        let block = bench.lanes(&format!("{name}S"), S16, &[&[7]]).scalars(&[0x1_0000]);
        block.to("t", 512).stops("the scalar is zero");
    }
    let results = Bench::linx("zero_divisor=unknown").map("TDIV", U8, &[&[9, 9], &[0, 2]], &[]);
    assert_eq!(results, (vec![None, Some(4)], 0));
}

#[test]
fn an_omitted_scalar_is_zero() {
    for isa in BOTH {
        let mut bench = Bench::new(isa, "");
        assert_eq!(bench.map("TMAXS", S8, &[&[0xff, 3]], &[]).0, known([0, 3]));
    }
}

#[test]
fn functions_of_integers_are_not_modelled_in_linx_and_fault_in_pto() {
    for name in ["TEXP", "TLOG", "TRECIP", "TSQRT", "TRSQRT"] {
        Bench::linx("").lanes(name, U16, &[&[4]]).to("t", 512).stops("not modelled");
        Bench::roomy(Isa::Pto).lanes(name, U16, &[&[4]]).to("t", 512).stops("Fault_TileLegality");
    }
    let mut bench = Bench::linx("");
    bench.lanes("TCOLEXPANDEXPDIF", S8, &[&[4], &[4]]).to("t", 256).stops("not modelled");
}

#[test]
fn a_linx_row_that_is_broadcast_needs_only_its_valid_columns() {
    let mut bench = Bench::linx("");
    bench.load(U32, &[3], 32, &[7, 8, 9]);
    let done = bench.block("TCOLEXPAND", U32).dims(&[3, 2, 16]).from("t#1").to("t", 128).done();
    let cells = done.cells(0, 32);
    assert_eq!([&cells[..4], &cells[16..20]], [[Some(7), Some(8), Some(9), None]; 2]);
}
