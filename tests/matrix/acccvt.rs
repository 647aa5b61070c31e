//! ACCCVT: layouts and canon, scale, conversion and row maxima.

use tilecosim::num::DType::{self, *};

use crate::bench::{Bench, Done, assert_fault, dims};
use crate::linx::{nz, zz};
use crate::oracle::*;

/// A machine whose ACC holds `sums`, as their product with the identity.
fn holding(settings: &str, sums: &Matrix) -> Bench {
    let Matrix { dtype, rows, cols, .. } = *sums;
    let mut bench = Bench::linx(settings);
    bench.convert_in(sums, "ND2NZ", 64, "8KB");
    bench.convert_in(
        &Matrix::of(dtype, cols, cols, |k, col| f64::from(k == col)),
        "ND2ZN",
        64,
        "16KB",
    );
    bench.cube("TMATMUL", [dtype; 2], [rows, cols, cols], 2, "acc<8KB>").unwrap();
    bench
}

const RESULT: &str = "B.IOT [], last ->t<256B>";
const WITH_MAXIMA: &str = "B.IOT [] ->t<2KB>\nB.IOT [], last ->u<256B>";

/// Runs ACCCVT on an ACC of `sums`.
fn convert(
    settings: &str,
    sums: &Matrix,
    datr: &str,
    results: &str,
    scale: &[u64],
) -> Result<Done, String> {
    let start = format!("BSTART.CUBE ACCCVT, {}\nB.DATR {datr}\n", sums.dtype);
    holding(settings, sums)
        .block(&format!("{start}{}{results}", dims(&[sums.rows, sums.cols])), scale)
}

/// Converts 32×64 sums to `dtype` in `layout`, and checks that each lies where `place` says.
fn assert_placed(layout: &str, dtype: DType, place: impl Fn(usize, usize) -> usize) {
    // The first pass stores each element's row and the second its column, which fit every type.
    for pass in 0..2 {
        let sums = Matrix::raw(U32, 32, 64, |row, col| [row, col][pass] as u64);
        let result = format!("B.IOT [], last ->t<{}KB>", dtype.bits() / 4);
        let done = convert("", &sums, &format!("{layout}, {dtype}, Null"), &result, &[]).unwrap();
        let stored =
            Matrix::raw(dtype, 32, 64, |row, col| done.stored(0, place(row, col)).unwrap());
        assert_eq!(stored.bits, sums.bits, "{layout} {dtype}");
    }
}

#[test]
fn canon_splits_32_bit_fractals_keeps_16_bit_ones_and_merges_8_bit_ones() {
    for (dtype, width) in [(U64, 4), (U32, 8), (U16, 16), (U8, 32)] {
        assert_placed("NORM.canon", dtype, |row, col| nz(32, width, row, col));
    }
}

#[test]
fn normal_keeps_fractals_of_16_by_16_elements() {
    for dtype in [U32, U16, U8] {
        assert_placed("NORM.normal", dtype, |row, col| nz(32, 16, row, col));
    }
}

#[test]
fn the_other_layouts_follow_canon_if_they_have_fractals() {
    for (suffix, dtype, width) in [("canon", U32, 8), ("canon", U8, 32), ("normal", U32, 16)] {
        let name = |to| format!("NZ2{to}.{suffix}");
        assert_placed(&name("ZN"), dtype, |row, col| nz(64, width, col, row));
        assert_placed(&name("ZZ"), dtype, |row, col| zz(64, width, row, col));
        assert_placed(&name("NN"), dtype, |row, col| zz(32, width, col, row));
        assert_placed(&name("ND"), dtype, |row, col| row * 64 + col);
        assert_placed(&name("DN"), dtype, |row, col| col * 32 + row);
    }
}

#[test]
fn the_scale_applies_in_the_type_of_acc_and_the_conversion_as_in_tcvt() {
    let run = |sums: &Matrix, datr: &str, scale: &[u64]| {
        let done = convert("", sums, &format!("NZ2ND, {datr}"), RESULT, scale).unwrap();
        (done.bits(0), done.flags())
    };
    let sums = Matrix::row(Fp32, &[1.75, -2.5, 40000.0]);
    // The register's high half is not part of the scale.
    let twice = [0xdead << 32 | fp32(2.0)];
    assert_eq!(run(&sums, "FP16", &twice), (vec![0x4300, 0xc500, 0x7c00], OF | NX));
    assert_eq!(run(&sums, "FP16, sat", &twice), (vec![0x4300, 0xc500, 0x7bff], OF | NX));
    assert_eq!(run(&sums, "S32", &[]), (vec![1, 0xffff_fffe, 40000], NX));
    assert_eq!(run(&sums, "S8, RNA, sat", &[]), (vec![2, 0xfd, 0x7f], OF | NX));
    assert_eq!(run(&sums, "e2m1x2, RTZ", &[]), (vec![0x3, 0xc, 0x7], OF | NX));
    let integers = Matrix::row(S32, &[-3.0, 1073741825.0]);
    assert_eq!(run(&integers, "FP32", &[4]), (vec![fp32(-12.0), fp32(4.0)], 0));
}

#[test]
fn padding_fills_the_rest_of_the_fractals() {
    let sums = Matrix::row(Fp32, &[1.0]);
    let padding = |pad: &str| {
        let datr = format!("NORM.canon, FP16, {pad}");
        let done = convert("", &sums, &datr, "B.IOT [], last ->t<512B>", &[]).unwrap();
        (1..256).map(|offset| done.stored(0, offset)).collect::<Vec<_>>()
    };
    assert_eq!(padding("Min"), [Some(0xfbff); 255]);
    assert_eq!(padding("Null"), [None; 255]);
}

#[test]
fn row_maxima_are_scaled_but_not_converted() {
    let sums = Matrix::of(Fp32, 3, 20, |row, col| row as f64 * 1000.125 + (col * 7 % 20) as f64);
    let maxima = |settings, layout: &str| {
        let done = convert(settings, &sums, &format!("{layout}, FP16"), WITH_MAXIMA, &[fp32(-1.0)]);
        done.map(|done| [0, 1, 2].map(|row| done.stored(1, row))).unwrap()
    };
    let known = |numbers: [f32; 3]| numbers.map(|number| Some(fp32(number)));
    assert_eq!(maxima("", "NZ2ND"), known([-0.0, -1000.125, -2000.25]));
    assert_eq!(maxima("acccvt_row_max=raw", "NZ2DN"), known([19.0, 1019.125, 2019.25]));
    assert_eq!(maxima("", "NORM"), [None; 3]);
}

#[test]
fn a_dont_care_stays_one_through_scale_conversion_and_maximum() {
    let sums = Matrix::of(Fp32, 2, 2, |_, _| 1.0).with_unknown(1, 0);
    let done = convert("", &sums, "NZ2ND, BF16", WITH_MAXIMA, &[fp32(2.0)]).unwrap();
    assert_eq!(done.elements(0), [Some(0x4000), Some(0x4000), None, None]);
    assert_eq!(done.elements(1), [Some(fp32(2.0)), None]);
    assert_eq!(done.raised.unknown & NX, NX);
}

#[test]
fn acc_is_released_and_lb0_may_count_columns() {
    let sums = Matrix::of(S32, 2, 3, |row, col| (3 * row + col) as f64);
    for (settings, sizes) in [("", [2, 3]), ("acccvt_lb0=columns", [3, 2])] {
        let mut bench = holding(settings, &sums);
        let header = format!("BSTART.CUBE ACCCVT, S32\nB.DATR NZ2ND\n{}{RESULT}", dims(&sizes));
        assert_eq!(bench.block(&header, &[]).unwrap().bits(0), sums.bits);
        assert_fault(
            bench.block(&header, &[]),
            "it reads ACC, which no product wrote or which ACCCVT",
        );
    }
}

#[test]
fn a_broken_rule_is_named_with_its_values_and_keeps_acc() {
    let fault = |datr: &str, sizes: [usize; 2], results: &str, rule| {
        let mut bench = holding("", &Matrix::of(S32, 16, 16, |_, _| 1.0));
        let before = bench.machine.tiles();
        let header = format!("BSTART.CUBE ACCCVT, S32\nB.DATR {datr}\n{}{results}", dims(&sizes));
        assert_fault(bench.block(&header, &[]), rule);
        assert_eq!(bench.machine.tiles(), before);
    };
    fault("ND2NZ", [1, 1], RESULT, "its Layout is ND2NZ, and must be NORM or start from NZ");
    fault(
        "NZ2ND",
        [16, 16],
        RESULT,
        "16x16 elements of 32 bits take 1024 bytes, and the tile has 256",
    );
    fault("NZ2ND", [1, 17], RESULT, "ACC: the valid region 1x17 exceeds the 128x16 tile");
    fault("NZ2ND", [0, 1], RESULT, "LB0 and LB1 are 0 and 1");
    fault("NZ2ND, e8m0", [1, 1], RESULT, "there is no conversion from S32 to E8M0");
    fault("NZ2ND", [1, 1], "B.IOT [], last ->acc<256B>", "its destination is ->acc");
}
