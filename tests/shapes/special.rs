//! Partial operations and generators.

use tilecosim::base::random::Random;
use tilecosim::num::DType::*;

use crate::lanes::*;
use crate::oracle::*;
use crate::rig::*;

#[test]
fn a_partial_operation_computes_the_overlap_and_copies_the_rest() {
    let random = &mut Random(12);
    for (name, types) in [("ADD", &NINE[..]), ("MUL", &SEVEN), ("MAX", &NINE), ("MIN", &NINE)] {
        for &dtype in types {
            let (rows, cols) = size(random);
            let [height, width] = [rows, cols].map(|side| 1 + random.below(side as u64) as usize);
            let whole = sample(dtype, rows, cols, true, random);
            let part = sample(dtype, height, width, true, random);
            let mut flags = 0;
            let expected =
                Matrix::raw(dtype, rows, cols, |row, col| match row < height && col < width {
                    true => lane(name, dtype, whole.at(row, col), part.at(row, col), &mut flags),
                    false => whole.at(row, col),
                });
            for sources in [[&whole, &part], [&part, &whole]] {
                let block = op(&format!("TPART{name}"), &sources).dims(&usual(rows, cols));
                assert_eq!(block.answer(), (expected.bits.clone(), flags), "{name} {dtype}");
            }
        }
    }
}

#[test]
fn a_dont_care_outside_the_overlap_is_only_copied() {
    let (whole, part) = (Matrix::row(Fp32, &[1.0, 2.0]), Matrix::row(Fp32, &[3.0]));
    let done = op("TPARTADD", &[&whole.with_unknown(0, 1), &part]).run();
    assert_eq!([0, 1].map(|at| partly(&done, 0, at)), [(fp32(4.0), 0), (fp32(2.0), 1)]);
    assert_eq!(done.flags(), 0);
    let done = op("TPARTADD", &[&whole, &part.with_unknown(0, 0)]).run();
    assert_eq!(done.elements(0), [None, Some(fp32(2.0))]);
}

#[test]
fn a_sequence_wraps_at_the_width_of_its_type() {
    let sequence =
        |dtype, scalars| bare(&format!("TCI, {dtype}")).dims(&[3, 1, 4]).scalars(scalars);
    assert_eq!(sequence(S32, &[]).answer().0, [0, 1, 2]);
    assert_eq!(sequence(U16, &[0x5_fffe]).answer().0, [0xfffe, 0xffff, 0]);
    assert_eq!(sequence(S16, &[0x8001, 1]).answer().0, [0x8001, 0x8000, 0x7fff]);
    assert_eq!(sequence(U32, &[1, 1]).answer().0, [1, 0, 0xffff_ffff]);
    assert!(padding(&sequence(U32, &[]).run()).iter().all(Option::is_none));
}

#[test]
fn a_triangle_has_ones_on_one_side_of_its_diagonal() {
    for dtype in [Fp32, Fp16, S32, S16, U32, U16] {
        for diagonal in [-65535, -3, 0, 2, 6, 65535i64] {
            for upper in [false, true] {
                let expected = Matrix::of(dtype, 5, 7, |row, col| {
                    let past = col as i64 - row as i64 - diagonal;
                    f64::from(past == 0 || (past > 0) == upper)
                });
                let block = bare(&format!("TTRI, {dtype}")).dims(&usual(5, 7));
                assert_eq!(
                    block.scalars(&[diagonal as u64, upper.into()]).answer().0,
                    expected.bits
                );
            }
        }
    }
}

#[test]
fn a_broken_rule_is_named_with_its_values() {
    let row = Matrix::row(S32, &[1.0, 2.0]);
    op("TPARTMAX", &[&row, &row.transposed()]).faults("t#2 is 1x2 and t#1 is 2x1");
    op("TPARTMAX", &[&row, &row]).datr("NORM, Zero").faults("it takes no B.DATR");
    bare("TCI, U16").dims(&[4, 2]).faults("it makes one row, and LB1 is 2");
    bare("TTRI, U16").dims(&[4]).scalars(&[65536]).faults("the diagonal is 65536");
    bare("TTRI, U16").dims(&[4]).scalars(&[0, 2]).faults("the orientation in RegSrc1 is 0x2");
    for block in [bare("TCI, U16"), bare("TTRI, U16"), op("TPARTADD", &[&row, &row])] {
        let message = block.dims(&[2, 1, 1]).try_run().unwrap_err();
        assert!(
            message.starts_with("Fault_TileLegality") && message.contains("LB2 is 1"),
            "{message}"
        );
    }
}
