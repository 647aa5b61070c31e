//! LinxISA's TMOV: the 30 conversions of the Layout field, and the compiler's register copy.

use tilecosim::base::random::Random;
use tilecosim::num::DType::{self, *};

use crate::bench::*;
use crate::oracle::*;

/// The Layout codes, as the B.DATR page lists them.
pub const CODES: &str = "NORM ND2DN ND2ZZ ND2ZN ND2NZ ND2NN DN2ND DN2ZZ DN2ZN DN2NZ DN2NN \
    ZZ2ND ZZ2DN ZZ2ZN ZZ2NZ ZZ2NN - ZN2ND ZN2DN ZN2ZZ ZN2NZ ZN2NN NN2ND NN2DN NN2ZZ NN2ZN NN2NZ \
    NZ2ND NZ2DN NZ2ZZ NZ2ZN NZ2NN";

/// Moves a 64×64 tile of `dtype`, with `valid` rows and columns, in every conversion to a tile of
/// `rows` rows. `place` gives an offset for an order and the physical rows.
fn check(
    dtype: DType,
    valid: [usize; 2],
    rows: usize,
    place: impl Fn(&str, usize, usize, usize) -> usize,
) {
    let (mut bench, bits) = (Bench::linx(""), dtype.bits().max(8) as usize);
    let source = noise(&mut Random(8), bits, 64 * 64);
    let carrier = [U8, U16, U32, U64][(bits / 8).ilog2() as usize];
    bench.load(carrier, &[source.len()], 512 * bits, &source);
    let mut count = 0;
    for name in CODES.split(' ').filter(|&name| name != "-") {
        let (from, to) = name.split_once('2').unwrap_or(("ND", "ND"));
        let mut expected = vec![Some(0); rows * 64];
        for (row, col) in places(valid[0], valid[1]) {
            expected[place(to, rows, row, col)] = Some(source[place(from, 64, row, col)]);
        }
        let block = bench.block("TMOV", dtype).datr(format_args!("{name}, Zero"));
        let block = block.dims(&[valid[1], valid[0], 64]).from("t#1.reuse");
        let done = block.to("u", rows * 8 * bits).done();
        assert!(done.cells(0, bits) == expected, "{name} {dtype} {valid:?}");
        bench.run("BSTART.TMA TMOV\nB.IOT [u#1], last ->u<32B>").unwrap();
        count += 1;
    }
    assert_eq!(count, 31);
}

#[test]
fn each_conversion_moves_whole_tiles_at_each_width() {
    for dtype in [E2M1X2, S8, Bf16, Fp32, U64] {
        let bits = dtype.bits().max(8) as usize;
        check(dtype, [64, 64], 64, |order, rows, row, col| {
            offset(order, bits, [rows, 64], row, col)
        });
    }
}

#[test]
fn each_conversion_pads_a_partial_tile_whose_rows_come_from_its_own_size() {
    for dtype in [U4X2, E4M3, U16, Tf32, Fp64] {
        let bits = dtype.bits().max(8) as usize;
        check(dtype, [19, 37], 32, |order, rows, row, col| {
            offset(order, bits, [rows, 64], row, col)
        });
    }
}

#[test]
fn mx_scales_have_small_zz_and_nn_fractals() {
    check(E8M0, [35, 61], 64, |order, rows, row, col| match order {
        "ZZ" => in_fractals(order, [16, 2], [rows, 64], row, col),
        "NN" => in_fractals(order, [2, 16], [rows, 64], row, col),
        _ => offset(order, 8, [rows, 64], row, col),
    });
}

#[test]
fn a_layout_needs_whole_fractals_on_both_sides() {
    let mut bench = Bench::linx("");
    bench.load(U16, &[24], 1024, &[0; 24]);
    let mut run = |layout, cols, size| {
        bench.block("TMOV", U16).datr(layout).dims(&[cols]).from("t#1").to("t", size).run()
    };
    let rule = "TMOV: t#1: a 21x24 tile is not made of whole 16x16 fractals (1024 bytes of U16)";
    assert_stops(run("NZ2ND", 24, 1024), rule);
    assert_stops(run("ND2ZN", 32, 512), "destination: a 8x32 tile is not made of whole 16x16");
}

#[test]
fn a_bare_tmov_copies_the_bytes_that_fit() {
    let (mut bench, values) = (Bench::linx(""), Vec::from_iter(0..64));
    bench.load(U8, &[64], 64, &values);
    for size in [32, 64, 128] {
        let done = bench.run(&format!("BSTART.TMA TMOV\nB.IOT [t#1.reuse], last ->u<{size}B>"));
        let expected: Vec<_> = (0..size).map(|at| values.get(at).copied()).collect();
        assert_eq!(done.unwrap().cells(0, 8), expected);
    }
}
