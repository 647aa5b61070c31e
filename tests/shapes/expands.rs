//! Operations between a tile and one column or row that is spread over it.

use tilecosim::Isa;
use tilecosim::base::random::Random;
use tilecosim::num::DType::*;

use crate::lanes::*;
use crate::oracle::*;
use crate::rig::*;

const AXES: [(&str, bool); 2] = [("TROW", true), ("TCOL", false)];

/// The element of the column or row that serves (`row`, `col`).
fn spread(line: &Matrix, row: usize, col: usize) -> u64 {
    line.at(row % line.rows, col % line.cols)
}

#[test]
fn each_element_meets_the_one_for_its_row_or_column() {
    let random = &mut Random(4);
    for (isa, (axis, by_rows)) in BOTH.into_iter().flat_map(|isa| AXES.map(|axis| (isa, axis))) {
        for dtype in [&NINE[..], &[Fp64, S64, U64]].concat() {
            let (rows, cols) = size(random);
            let source = sample(dtype, rows, cols, true, random);
            let (height, width) = if by_rows { (rows, 1) } else { (1, cols) };
            let mut line = sample(dtype, height, width, true, random);
            if !dtype.is_float() {
                line.bits.iter_mut().for_each(|divisor| *divisor = (*divisor).max(1));
            }
            let copied = Matrix::raw(dtype, rows, cols, |row, col| spread(&line, row, col));
            let block = op(&format!("{axis}EXPAND"), &[&line]).on(isa).dims(&usual(rows, cols));
            assert_eq!(block.answer(), (copied.bits, 0));

            for name in ["ADD", "SUB", "MUL", "DIV", "MAX", "MIN"] {
                let mut flags = 0;
                let expected = Matrix::raw(dtype, rows, cols, |row, col| {
                    lane(name, dtype, source.at(row, col), spread(&line, row, col), &mut flags)
                });
                let answer = op(&format!("{axis}EXPAND{name}"), &[&source, &line]).on(isa).answer();
                assert_eq!(answer, (expected.bits, flags), "{isa} {axis} {name} {dtype}");
            }
        }
    }
}

#[test]
fn expdif_rounds_the_difference_to_the_type_of_its_result() {
    let random = &mut Random(5);
    for (axis, by_rows) in AXES {
        let name = format!("{axis}EXPANDEXPDIF");
        for (isa, dtype) in
            [(Isa::Pto, Fp32), (Isa::Linx, Fp32), (Isa::Pto, Fp16), (Isa::Pto, Bf16)]
        {
            let mut small = |rows, cols| {
                let pool = Matrix::random(dtype, 1, 400, random).bits;
                let mut pool = pool.into_iter().filter(|&bits| value(dtype, bits).abs() < 20.0);
                Matrix::raw(dtype, rows, cols, |_, _| pool.next().unwrap())
            };
            let (source, line) = (small(7, 9), if by_rows { small(7, 1) } else { small(1, 9) });
            let expected = Matrix::raw(Fp32, 7, 9, |row, col| {
                let other = value(dtype, spread(&line, row, col));
                fp32(f64::from(source.value(row, col) as f32 - other as f32).exp() as f32)
            });
            let block = op(&name, &[&source, &line]).on(isa);
            let block = if dtype == Fp32 { block } else { block.datr("FP32").sizes(&[2 * SIZE]) };
            assert_eq!(block.answer(), (expected.bits, NX), "{isa} {name} {dtype}");
        }
    }
    // In FP16, 8 - 2^-10 rounds to 8, and e^8 to 2980. e^(8 - 2^-10) would round to 2978.
    let (a, b) = (Matrix::row(Fp16, &[8.0]), Matrix::row(Fp16, &[2f64.powi(-10)]));
    for isa in BOTH {
        assert_eq!(op("TROWEXPANDEXPDIF", &[&a, &b]).on(isa).answer().0, [encode(Fp16, 2980.0)]);
    }
}

#[test]
fn a_signalling_nan_is_invalid_even_when_expdif_widens_it() {
    for dtype in [Fp16, Bf16] {
        let (a, b) =
            (Matrix::raw(dtype, 1, 1, |_, _| signalling(dtype)), Matrix::row(dtype, &[0.0]));
        let block = op("TROWEXPANDEXPDIF", &[&a, &b]).datr("FP32").sizes(&[2 * SIZE]);
        assert_eq!(block.answer(), (vec![NAN], NV), "{dtype}");
    }
}

#[test]
fn a_dont_care_in_the_column_spoils_its_whole_row() {
    let (source, column) = (Matrix::of(S8, 2, 2, |_, _| 3.0), Matrix::column(S8, &[1.0, 2.0]));
    let done = op("TROWEXPANDSUB", &[&source, &column.with_unknown(0, 0)]).run();
    assert_eq!(done.elements(0), [None, None, Some(1), Some(1)]);
}

#[test]
fn a_broken_rule_is_named_with_its_values() {
    let (source, column) = (Matrix::of(S8, 2, 2, |_, _| 3.0), Matrix::column(S8, &[1.0, 0.0]));
    op("TROWEXPANDDIV", &[&source, &column]).faults("t#1 [1,0] is zero");
    op("TCOLEXPANDADD", &[&source, &column]).faults("t#1 is 2x1 valid in 1 columns, and 1x2");
    let half = Matrix::row(Fp16, &[1.0]);
    op("TROWEXPANDEXPDIF", &[&half, &half]).datr("BF16").faults("gives FP16 or FP32, not BF16");
}
