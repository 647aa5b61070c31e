//! Reductions along rows and columns.

use tilecosim::Isa;
use tilecosim::base::random::Random;
use tilecosim::num::DType::{self, *};

use crate::lanes::*;
use crate::oracle::*;
use crate::rig::*;

/// The terms of each result, in ascending order.
fn lines(axis: &str, matrix: &Matrix) -> Vec<Vec<u64>> {
    let matrix = if axis == "TROW" { matrix.clone() } else { matrix.transposed() };
    matrix.bits.chunks(matrix.cols).map(<[u64]>::to_vec).collect()
}

fn fold(name: &str, dtype: DType, terms: &[u64], flags: &mut u64) -> u64 {
    let (start, terms) = match name {
        "SUM" => (0, terms),
        "PROD" => (encode(dtype, 1.0), terms),
        _ => (terms[0], &terms[1..]),
    };
    terms.iter().fold(start, |total, &term| lane(name, dtype, total, term, flags))
}

#[test]
fn every_fold_rounds_after_each_term_in_ascending_order() {
    let random = &mut Random(1);
    let wide = [&NINE[..], &[Fp64, S64, U64]].concat();
    for (isa, axis) in BOTH.into_iter().flat_map(|isa| ["TROW", "TCOL"].map(|axis| (isa, axis))) {
        for name in ["SUM", "PROD", "MAX", "MIN"] {
            let types: &[_] = match (isa, name) {
                (Isa::Linx, _) => &wide,
                (_, "PROD") => &SEVEN,
                _ => &NINE,
            };
            for (&dtype, special) in types.iter().flat_map(|it| [(it, false), (it, true)]) {
                let (rows, cols) = size(random);
                let source = sample(dtype, rows, cols, special, random);
                let mut flags = 0;
                let lines = lines(axis, &source);
                let expected = lines.iter().map(|terms| fold(name, dtype, terms, &mut flags));
                let answer = op(&format!("{axis}{name}"), &[&source]).on(isa).answer();
                assert_eq!(answer, (expected.collect(), flags), "{isa} {axis}{name} {dtype}");
            }
        }
    }
}

#[test]
fn a_narrow_float_sum_is_not_kept_in_a_wider_type() {
    // Each type's first whole number whose successor it lacks.
    for (dtype, edge) in [(Tf32, 2048.0), (Hf32, 4096.0), (E4M3, 16.0), (E5M2, 8.0)] {
        let source = Matrix::row(dtype, &[edge, 1.0, 1.0]);
        let expected = (vec![encode(dtype, edge)], NX);
        assert_eq!(op("TROWSUM", &[&source]).on(Isa::Linx).answer(), expected, "{dtype}");
        assert_eq!(op("TROWSUM", &[&source]).settings("tile_types=asl").answer(), expected);
        op("TROWSUM", &[&source]).faults("tile_types=asl");
    }
}

#[test]
fn a_sum_starts_from_plus_zero_and_a_product_from_one() {
    let one = |name, settings, bits: &[u64]| {
        let source = Matrix::raw(Fp16, 1, bits.len(), |_, col| bits[col]);
        let (result, flags) = op(name, &[&source]).settings(settings).answer();
        (result[0], flags)
    };
    assert_eq!(one("TROWSUM", "", &[0x8000, 0x8000]), (0, 0));
    assert_eq!(one("TROWPROD", "", &[0x8000]), (0x8000, 0));
    assert_eq!(one("TROWSUM", "", &[0x7c01]), (0x7e00, NV));
    assert_eq!(one("TROWPROD", "", &[0xfe55]), (0x7e00, 0));
    // +0 plus the subnormal is flushed before the second term is added.
    assert_eq!(one("TROWSUM", "flush_results=yes", &[0x0200, 0x0400]).0, 0x0400);
}

#[test]
fn the_order_of_a_sum_is_a_setting() {
    let source = Matrix::random(Fp32, 16, 7, &mut Random(2));
    let descending = |t: [f32; 7]| t.iter().rfold(0.0, |sum, term| sum + term);
    let tree = |t: [f32; 7]| ((t[0] + t[1]) + (t[2] + t[3])) + ((t[4] + t[5]) + t[6]);
    for (order, sum) in [("descending", descending as fn(_) -> _), ("pairwise", tree)] {
        let terms = |row| std::array::from_fn(|col| source.value(row, col) as f32);
        let expected: Vec<_> = (0..16).map(|row| fp32(sum(terms(row)))).collect();
        for block in [op("TROWSUM", &[&source]), op("TCOLSUM", &[&source.transposed()])] {
            assert_ne!(block.answer().0, expected);
            assert_eq!(block.settings(&format!("sum_order={order}")).answer().0, expected);
        }
    }
}

#[test]
fn rmode_and_sat_reach_a_linx_sum_only_by_a_setting() {
    let block = |source, datr| op("TROWSUM", &[&source]).on(Isa::Linx).datr(datr);
    let upward = block(Matrix::row(Fp16, &[2048.0, 1.0]), "NORM, Null, RUP");
    upward.faults("it takes no RMode");
    assert_eq!(upward.clone().settings("stray_attributes=ignore").answer().0, [0x6800]);
    assert_eq!(upward.settings("stray_attributes=apply").answer().0, [0x6801]);
    let clamped = block(Matrix::row(S8, &[100.0, 100.0, -1.0]), "NORM, Null, sat");
    assert_eq!(clamped.settings("stray_attributes=apply").answer().0, [126]);
}

#[test]
fn an_index_is_that_of_the_first_extreme_number() {
    let random = &mut Random(3);
    for (axis, name) in [("TROW", "MAX"), ("TROW", "MIN"), ("TCOL", "MAX"), ("TCOL", "MIN")] {
        for dtype in NINE {
            // A few values, drawn many times, make ties.
            let values = sample(dtype, 1, 6, true, random);
            let source = Matrix::raw(dtype, 13, 21, |_, _| random.pick(&values.bits));
            let mut flags = 0;
            let lines = lines(axis, &source);
            let expected = lines.iter().map(|terms| {
                let best = fold(name, dtype, terms, &mut flags);
                terms.iter().position(|&term| term == best).unwrap() as u64
            });
            let done = op(&format!("{axis}ARG{name}"), &[&source]).run();
            assert_eq!((done.bits(0), done.flags()), (expected.collect(), flags), "{dtype}");
            assert_eq!(done.tiles[0].shape.dtype, U32);
        }
    }
    let zeros = Matrix::row(Fp32, &[f64::NAN, -0.0, 0.0, -0.0]);
    assert_eq!(op("TROWARGMAX", &[&zeros]).answer().0, [2]);
    assert_eq!(op("TROWARGMIN", &[&zeros]).answer().0, [1]);
}

#[test]
fn the_extreme_of_nans_alone_is_a_setting() {
    let lone = Matrix::raw(Fp16, 1, 1, |_, _| 0xfc01);
    let pair = Matrix::raw(Fp16, 1, 2, |_, col| [0x7e01, 0x7e00][col]);
    for (settings, value, index) in
        [("nan_extreme=fold", (vec![0xfc01], 0), 1), ("", (vec![0x7e00], NV), 0)]
    {
        assert_eq!(op("TROWMAX", &[&lone]).settings(settings).answer(), value);
        assert_eq!(op("TROWMIN", &[&pair]).settings(settings).answer().0, [0x7e00]);
        assert_eq!(op("TROWARGMAX", &[&pair]).settings(settings).answer().0, [index]);
    }
}

#[test]
fn a_result_is_one_column_or_one_row_and_takes_the_pad_value() {
    let source = Matrix::of(S16, 3, 5, |_, _| 1.0);
    for isa in BOTH {
        for (name, shape) in [("TROWSUM", [3, 1, 128, 1]), ("TCOLSUM", [1, 5, 16, 8])] {
            let block = op(name, &[&source]).on(isa).sizes(&[256]);
            let found = block.run().tiles[0].shape;
            assert_eq!([found.valid_rows, found.valid_cols, found.rows, found.cols], shape);
            assert!(padding(&block.run()).iter().all(Option::is_none));
            for (pad, bits) in [("Zero", 0), ("Max", 0x7fff), ("Min", 0x8000)] {
                let done = block.clone().datr(&format!("NORM, {pad}")).run();
                assert!(padding(&done).iter().all(|&element| element == Some(bits)), "{pad}");
            }
        }
    }
    let done = op("TROWARGMAX", &[&source]).datr("NORM, Max").run();
    assert!(padding(&done).iter().all(|&element| element == Some(0xffff_ffff)));
}

#[test]
fn linx_reads_plain_bytes_under_its_own_header() {
    let source = Matrix::of(U8, 1, 256, |_, col| col as f64);
    let block = |name| op(name, &[&source]).on(Isa::Linx);
    assert_eq!(block("TROWSUM").dims(&[3, 2, 100]).answer().0, [3, (100 + 101 + 102) % 256]);
    assert_eq!(block("TROWMAX").dims(&[]).spread().answer().0, [0]);
    // The result's one row holds the valid columns, though not the source's physical ones.
    assert_eq!(block("TCOLMIN").dims(&[2, 2, 128]).sizes(&[32]).answer().0, [0, 1]);
}

#[test]
fn a_dont_care_spoils_only_the_result_that_it_feeds() {
    let source = Matrix::of(Fp32, 3, 5, |_, _| 1.0).with_unknown(1, 3);
    let done = op("TROWSUM", &[&source]).run();
    assert_eq!(done.elements(0), [Some(fp32(5.0)), None, Some(fp32(5.0))]);
    assert_eq!(done.raised.unknown, NV | OF | UF | NX);
    let (done, one) = (op("TCOLMAX", &[&source]).run(), Some(fp32(1.0)));
    assert_eq!((done.elements(0), done.raised.unknown), (vec![one, one, one, None, one], NV));
    let done = op("TROWARGMIN", &[&source]).run();
    assert_eq!([0, 1, 2].map(|row| partly(&done, 0, row)), [(0, 0), (0, 7), (0, 0)]);
}

#[test]
fn a_broken_rule_is_named_with_its_values() {
    let source = Matrix::of(Fp32, 40, 5, |_, _| 1.0);
    let block = || op("TROWSUM", &[&source]);
    block().dims(&[4, 40, 8]).faults("t#1 is 40x5 valid in 8 columns, and 40x4 valid in 8");
    block().dims(&[]).faults("LB0, the number of valid columns, is not set");
    block().sizes(&[128]).faults("Fault_TileAllocation: TROWSUM: destination");
    block().spread().faults("it takes one B.IOT, and has 2");
    block().datr("ND2DN").faults("it takes no Layout");
    op("TROWPROD", &[&Matrix::row(U8, &[1.0])]).faults("not U8");
    let stray = Matrix::raw(Tf32, 1, 2, |_, col| col as u64);
    op("TCOLMAX", &[&stray]).on(Isa::Linx).faults("t#1 [0,1] is 0x1");
}
