//! TSORT and TMRGSORT.

use tilecosim::base::random::Random;
use tilecosim::num::DType::{self, *};

use crate::lanes::*;
use crate::oracle::*;
use crate::rig::*;

/// The places of `elements` in sorted order, by insertion with the host's comparisons.
fn order(dtype: DType, elements: &[u64], descending: bool) -> Vec<usize> {
    let number = |place: usize| value(dtype, elements[place]);
    let before =
        |a: f64, b: f64| !a.is_nan() && (b.is_nan() || if descending { a > b } else { a < b });
    (0..elements.len()).fold(Vec::new(), |mut sorted, new| {
        let place = sorted.iter().position(|&old| before(number(new), number(old)));
        sorted.insert(place.unwrap_or(sorted.len()), new);
        sorted
    })
}

fn sorted(dtype: DType, elements: &[u64], descending: bool) -> Vec<u64> {
    order(dtype, elements, descending).iter().map(|&place| elements[place]).collect()
}

/// Draws from a few values, so that ties, both zeros and several NaNs are common.
fn with_ties(dtype: DType, rows: usize, cols: usize, random: &mut Random) -> Matrix {
    let mut pool = Matrix::random(dtype, 1, 8, random).bits;
    let (sign, infinity) = (1 << (dtype.bits() - 1), signalling(dtype) - 1);
    pool.extend([0, sign, 1, infinity, sign | infinity, nan(dtype), sign | nan(dtype) | 3]);
    Matrix::raw(dtype, rows, cols, |_, _| random.pick(&pool))
}

fn sort(source: &Matrix) -> Op {
    op("TSORT", &[source]).dims(&[]).sizes(&[SIZE, SIZE * 32 / source.dtype.bits() as usize])
}

#[test]
fn each_group_is_sorted_stably_with_nans_last() {
    let random = &mut Random(8);
    for (dims, width) in [(&[][..], 32), (&[0], 32), (&[1], 1), (&[7], 7), (&[64], 64)] {
        for (dtype, descending) in [(Fp32, false), (Fp32, true), (Fp16, true), (Bf16, false)] {
            let source = with_ties(dtype, 3, 100, random);
            let groups = || source.bits.chunks(100).flat_map(|row| row.chunks(width));
            let values: Vec<_> = groups().flat_map(|it| sorted(dtype, it, descending)).collect();
            let places = groups().flat_map(|group| order(dtype, group, descending));
            let places: Vec<_> = places.map(|place| place as u64).collect();
            let done = sort(&source).dims(dims).scalars(&[descending.into()]).run();
            assert_eq!((done.bits(0), done.bits(1), done.flags()), (values, places, 0), "{dtype}");
        }
    }
}

#[test]
fn a_merge_takes_the_left_source_first_among_equals() {
    let random = &mut Random(9);
    for (dtype, descending) in [(Fp32, false), (Fp32, true), (Fp16, false), (Fp16, true)] {
        let [left, right] = [45, 30].map(|cols| {
            let row = with_ties(dtype, 1, cols, random);
            Matrix { bits: sorted(dtype, &row.bits, descending), ..row }
        });
        let done = op("TMRGSORT", &[&left, &right]).dims(&[]).scalars(&[descending.into()]).run();
        assert_eq!(done.bits(0), sorted(dtype, &[left.bits, right.bits].concat(), descending));
        assert_eq!(done.tiles[0].shape.cols, 128);
    }
}

#[test]
fn a_signalling_nan_keeps_its_bits_and_is_invalid() {
    let row = |bits: [u64; 2]| Matrix::raw(Fp16, 1, 2, |_, col| bits[col]);
    assert_eq!(sort(&row([0xfc01, 0x7c00])).answer(), (vec![0x7c00, 0xfc01], NV));
    let block = op("TMRGSORT", &[&row([1, 0xfc01]), &row([0, 2])]).dims(&[]);
    assert_eq!(block.answer(), (vec![0, 1, 2, 0xfc01], NV));
}

#[test]
fn a_dont_care_spoils_its_group_and_stops_a_merge() {
    let row = Matrix::row(Fp32, &[1.0, 2.0, 4.0, 3.0]).with_unknown(0, 1);
    let done = sort(&row).dims(&[2]).run();
    assert_eq!(done.elements(0), [None, None, Some(fp32(3.0)), Some(fp32(4.0))]);
    assert_eq!([0, 1, 2, 3].map(|at| partly(&done, 1, at)), [(0, 1), (0, 1), (1, 0), (0, 0)]);
    assert_eq!(done.raised.unknown, NV);
    op("TMRGSORT", &[&row, &row]).dims(&[]).faults("not modelled: t#2 [0,1]");
}

#[test]
fn a_broken_rule_is_named_with_its_values() {
    let row = Matrix::row(Fp16, &[1.0, 2.0]);
    sort(&row).dims(&[65]).faults("the group width in LB0 is 65, over 64");
    sort(&row).dims(&[2, 1]).faults("it takes no LB1");
    sort(&row).scalars(&[2]).faults("the direction in RegSrc0 is 0x2, not 0 or 1");
    sort(&row)
        .sizes(&[SIZE; 2])
        .faults("1024 physical rows, and the index destination would have 512");
    let merge = |right| op("TMRGSORT", &[&row, right]).dims(&[]);
    merge(&row)
        .scalars(&[1])
        .faults("t#2 is not in descending order: [0,0] is 0x3c00 and [0,1] is");
    merge(&row.transposed()).faults("t#1 has 2 valid rows, not 1");
}
