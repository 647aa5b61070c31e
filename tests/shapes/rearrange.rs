//! Operations that move elements within tiles.

use tilecosim::base::random::Random;
use tilecosim::num::DType::{self, *};

use crate::lanes::size;
use crate::oracle::*;
use crate::rig::*;

const WIDTHS: [DType; 5] = [S4X2, E4M3, Fp16, Fp32, U64];

/// Any bit patterns, NaNs among them.
fn any(dtype: DType, rows: usize, cols: usize, random: &mut Random) -> Matrix {
    Matrix::raw(dtype, rows, cols, |_, _| random.bits() >> (64 - dtype.bits()))
}

#[test]
fn windows_move_bits_at_every_width_and_raise_nothing() {
    let random = &mut Random(6);
    for dtype in WIDTHS.repeat(4) {
        let (rows, cols) = size(random);
        let a = any(dtype, rows, cols, random);
        let [top, left] = [rows, cols].map(|side| random.below(side as u64) as usize);
        let [height, width] =
            [rows - top, cols - left].map(|room| 1 + random.below(room as u64) as usize);
        // Only the low 16 bits of an offset count.
        let corner = [top as u64 | 1 << 16, left as u64];

        let answer = op("TTRANS", &[&a]).dims(&usual(cols, rows)).answer();
        assert_eq!(answer, (a.transposed().bits, 0), "{dtype}");

        let window = Matrix::raw(dtype, height, width, |row, col| a.at(top + row, left + col));
        let block = op("TEXTRACT", &[&a]).dims(&usual(height, width)).scalars(&corner);
        assert_eq!(block.answer(), (window.bits, 0), "{dtype}");

        let patch = any(dtype, height, width, random);
        let patched = Matrix::raw(dtype, rows, cols, |row, col| {
            let inside = (top..top + height).contains(&row) && (left..left + width).contains(&col);
            if inside { patch.at(row - top, col - left) } else { a.at(row, col) }
        });
        let block = op("TINSERT", &[&a, &patch]).dims(&[]).scalars(&corner);
        assert_eq!(block.answer(), (patched.bits, 0), "{dtype}");

        let b = any(dtype, rows, width, random);
        let joined =
            Matrix::raw(dtype, rows, cols + width, |row, col| match col.checked_sub(cols) {
                Some(col) => b.at(row, col),
                None => a.at(row, col),
            });
        let block = op("TCONCAT", &[&a, &b]).dims(&usual(rows, cols + width)).sizes(&[2 * SIZE]);
        assert_eq!(block.answer(), (joined.bits, 0), "{dtype}");
    }
}

#[test]
fn layout_places_the_result() {
    let a = Matrix::of(U16, 20, 30, |row, col| (100 * row + col) as f64);
    // The result has 32 physical columns, and so 64 rows.
    let nz = |row, col| col / 16 * 64 * 16 + row * 16 + col % 16;
    for (layout, place) in [("ND2DN", (|row, col| col * 64 + row) as fn(_, _) -> _), ("ND2NZ", nz)]
    {
        let done = op("TTRANS", &[&a]).dims(&usual(30, 20)).datr(layout).run();
        let stored = Matrix::raw(U16, 30, 20, |row, col| done.stored(0, place(row, col)).unwrap());
        assert_eq!(stored.bits, a.transposed().bits, "{layout}");
    }
}

#[test]
fn each_operation_has_its_own_padding() {
    let (a, rows) = (Matrix::of(S16, 3, 3, |_, _| 7.0), Matrix::of(U16, 3, 3, |row, _| row as f64));
    for (block, expected) in [
        (op("TTRANS", &[&a]).datr("NORM, Zero"), None),
        (op("TGATHER", &[&a, &rows]), None),
        (op("TEXTRACT", &[&a]), None),
        (op("TEXTRACT", &[&a]).datr("NORM, Zero"), Some(0)),
        (op("TINSERT", &[&a, &a]), None),
        (op("TSCATTER", &[&a, &rows]), Some(0)),
        (op("TFILLPAD", &[&a]).scalars(&[0xabcd_1234]), Some(0x1234)),
    ] {
        let done = block.run();
        assert_eq!(done.bits(0), a.bits);
        assert!(padding(&done).iter().all(|&element| element == expected), "{expected:?}");
    }
    let grown = op("TFILLPAD", &[&a]).dims(&[4, 3]).scalars(&[9]);
    assert_eq!(grown.answer().0, [7, 7, 7, 9].repeat(3));
}

#[test]
fn indices_are_rows_and_an_element_keeps_its_column() {
    let random = &mut Random(7);
    for (dtype, index) in
        [U8, Bf16, Fp32, Fp64, E8M0, S16].into_iter().zip([S16, U16, S32, U32, S64, U64])
    {
        let (rows, cols) = size(random);
        let a = any(dtype, rows, cols, random);
        let picks = Matrix::raw(index, 5, cols - 1, |_, _| random.below(rows as u64));
        let picked =
            Matrix::raw(dtype, 5, cols - 1, |row, col| a.at(picks.at(row, col) as usize, col));
        let block = op("TGATHER", &[&a, &picks]).dims(&usual(5, cols - 1));
        assert_eq!(block.answer(), (picked.bits, 0), "{dtype} by {index}");

        // Column c is rotated by c within one row more, so each has a row that nothing writes.
        let targets = Matrix::raw(index, rows, cols, |row, col| ((row + col) % (rows + 1)) as u64);
        let mut scattered = vec![0; (rows + 1) * cols];
        for (at, &row) in targets.bits.iter().enumerate() {
            scattered[row as usize * cols + at % cols] = a.bits[at];
        }
        let block = op("TSCATTER", &[&a, &targets]).dims(&usual(rows + 1, cols));
        assert_eq!(block.sizes(&[2 * SIZE]).answer(), (scattered, 0), "{dtype} by {index}");
    }
}

#[test]
fn an_omitted_dimension_may_come_from_the_source() {
    let a = Matrix::of(U8, 2, 2, |row, col| (2 * row + col) as f64);
    op("TTRANS", &[&a]).dims(&[2]).faults("the transpose of t#1 is 2x2, and LB1 and LB0 make");
    assert_eq!(
        op("TTRANS", &[&a]).dims(&[]).settings("omitted_dims=source").answer().0,
        [0, 2, 1, 3]
    );
    assert_eq!(op("TEXTRACT", &[&a]).dims(&[2]).answer().0, [0, 1]);
    assert_eq!(op("TEXTRACT", &[&a]).dims(&[]).answer().0, a.bits);
}

#[test]
fn an_unknown_bit_moves_with_its_element_and_an_unknown_index_stops_the_model() {
    let a = Matrix::of(U8, 2, 2, |_, _| 6.0).with_unknown(0, 1);
    let swap = Matrix::of(U16, 2, 2, |row, _| 1.0 - row as f64);
    for (block, place) in [
        (op("TTRANS", &[&a]), 2),
        (op("TGATHER", &[&a, &swap]), 3),
        (op("TSCATTER", &[&a, &swap]), 3),
        (op("TINSERT", &[&a, &a]), 1),
        (op("TFILLPAD", &[&a]), 1),
    ] {
        let done = block.run();
        let expected = [0, 1, 2, 3].map(|at| (6, u64::from(at == place)));
        assert_eq!([0, 1, 2, 3].map(|at| partly(&done, 0, at)), expected);
    }
    op("TGATHER", &[&a, &swap.with_unknown(1, 0)]).faults("not modelled: index t#1 [1,0]");
}

#[test]
fn a_broken_rule_is_named_with_its_values() {
    let filled = |dtype, rows, cols, number| Matrix::of(dtype, rows, cols, |_, _| number);
    let (a, small) = (filled(S16, 3, 4, 0.0), filled(S16, 2, 2, 0.0));
    op("TCONCAT", &[&a, &small]).faults("t#2 has 3 valid rows and t#1 has 2");
    op("TCONCAT", &[&a, &a]).faults("t#2 beside t#1 is 3x8, and LB1 and LB0 make the result 3x4");
    op("TEXTRACT", &[&a]).scalars(&[0, 1]).faults("the 3x4 window at [0,1] leaves the 3x4 valid");
    op("TINSERT", &[&a, &small]).scalars(&[2]).faults("the 2x2 window at [2,0] leaves");
    op("TINSERT", &[&a, &small]).sizes(&[128]).faults("3x4 valid in 16x4 ND, but must be like t#2");
    op("TFILLPAD", &[&a]).dims(&[3]).faults("no side may be less than in t#1");
    op("TGATHER", &[&a, &filled(S16, 3, 4, -1.0)]).faults("index t#1 [0,0] is -1, and t#2 has 3");
    op("TGATHER", &[&a, &filled(U8, 3, 4, 0.0)]).faults("t#1 holds U8, and indices are");
    op("TGATHER", &[&small, &a]).dims(&usual(3, 4)).faults("t#2 has 2 valid columns");
    op("TSCATTER", &[&a, &a]).faults("t#1 [0,0] and [1,0] both select row 0");
    op("TSCATTER", &[&a, &small]).faults("t#2 has 3x4 values, and t#1 has 2x2 indices");
    op("TIMG2COL", &[&a]).faults("t#1 has no feature-map descriptor");
}
