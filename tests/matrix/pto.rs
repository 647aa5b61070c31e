//! PTO's operands: their layouts, shared tiles, and the rules that a block can break.

use tilecosim::base::random::Random;
use tilecosim::num::DType::*;

use crate::bench::{Bench, Done, assert_fault, dims};
use crate::oracle::*;

/// Loads `matrix` into shared tile `id`, by a TMOV that is `PUBLISH` or `INSERT`.
fn share(bench: &mut Bench, matrix: &Matrix, id: u8, how: &str, mask: &str) {
    let Matrix { dtype, rows, cols, .. } = *matrix;
    bench.load(matrix, "ND", "n");
    let header = format!(
        "BSTART.TMOV.L2S.{how} {dtype}\n{}B.IOS mask={mask}, ->S{id}<4KB>\nB.IOT n#1, mask={mask}, last",
        dims(&[cols, rows, cols])
    );
    bench.block(&header, &[]).unwrap();
}

/// Runs a block with no post-processing. `operands` are header lines with `;` between them.
fn run(
    bench: &mut Bench,
    start: &str,
    transposes: [bool; 2],
    sizes: [usize; 3],
    operands: &str,
) -> Result<Done, String> {
    let [a, b] = transposes.map(u8::from);
    let operands = operands.replace("; ", "\n");
    let fields = format!("B.FPATR 0, 0, 0, 0, 0, 0, 0, {a}, {b}");
    bench.block(&format!("BSTART.{start}\n{fields}\n{}{operands}", dims(&sizes)), &[])
}

#[test]
fn d_has_the_cells_of_its_own_type_and_dont_care_padding() {
    let a = Matrix::of(Fp16, 20, 1, |row, _| row as f64);
    let b = Matrix::of(Fp16, 1, 5, |_, col| col as f64 + 1.0);
    // An M32 cell has one FP32 column, or two FP16 ones.
    for (mode, dtype, width) in [("0", Fp32, 1), ("1", Fp16, 2)] {
        let done = Bench::pto("").product("TMATMUL", &a, &b).fpatr(mode).run().unwrap();
        for offset in 0..4096 * 8 / dtype.bits() as usize {
            let (row, col) = (offset / width % 32, offset / (32 * width) * width + offset % width);
            let expected = (row < 20 && col < 5).then(|| encode(dtype, (row * (col + 1)) as f64));
            assert_eq!(done.stored(0, offset), expected, "{dtype} [{row},{col}]");
        }
    }
}

#[test]
fn shared_operands_may_be_transposed_and_their_scales_are_not() {
    let mut random = Random(9);
    for (m, transposes) in
        [(8, [false, false]), (16, [true, false]), (32, [false, true]), (2, [true; 2])]
    {
        let (a, b) =
            (Matrix::random(E4M3, m, 64, &mut random), Matrix::random(E2M1X2, 64, 4, &mut random));
        let [a_scales, b_scales] = [(m, 2), (2, 4)]
            .map(|(rows, cols)| Matrix::raw(E8M0, rows, cols, |_, _| 120 + random.below(9)));
        let stored = |matrix: &Matrix, transposed| {
            if transposed { matrix.transposed() } else { matrix.clone() }
        };
        let mut bench = Bench::pto("");
        let tiles = [&stored(&a, transposes[0]), &a_scales, &stored(&b, transposes[1]), &b_scales];
        for (id, matrix) in (0..).zip(tiles) {
            share(&mut bench, matrix, id, "PUBLISH", "1111");
        }
        let operands = (0..4).map(|id| format!("B.IOS S{id}, mask=1111; ")).collect::<String>()
            + "B.IOT mask=1111, last, ->t<1KB>";
        let done =
            run(&mut bench, "TMATMULMX E4M3\nB.DATR E2M1X2", transposes, [m, 4, 64], &operands);
        let expected = float_product(
            &scaled(&a, |row, k| e8m0(a_scales.at(row, k / 32))),
            &scaled(&b, |k, col| e8m0(b_scales.at(k / 32, col))),
            None,
            f32::mul_add,
        );
        let done = done.unwrap();
        assert_eq!(done.bits(0), expected.bits, "{transposes:?}");
        assert_eq!(done.tiles[0].shape.rows as usize, m.max(16));
    }
}

#[test]
fn with_both_operands_shared_d_takes_the_layout_of_c() {
    let mut bench = Bench::pto("");
    share(&mut bench, &Matrix::of(S8, 4, 4, |_, _| -2.0), 7, "PUBLISH", "1111");
    bench.load(&Matrix::of(S32, 2, 4, |_, _| 1.0), "M32", "u");
    let operands = "B.IOS S7, mask=1111; B.IOS S8, mask=1111; B.IOT u#1, mask=1111, last, ->u<4KB>";
    share(&mut bench, &Matrix::of(S8, 4, 4, |_, _| 3.0), 8, "PUBLISH", "1111");
    let done = run(&mut bench, "TMATMUL.ACC S8", [false; 2], [2, 4, 4], operands).unwrap();
    assert_eq!((done.bits(0), done.tiles[0].shape.rows), (vec![encode(S32, -23.0); 8], 32));
}

#[test]
fn a_broken_rule_is_named_with_its_values_and_writes_nothing() {
    // t#3, t#2 and t#1 suit C, A and B of a 2x4x8 product; u#1 is C in the other layout.
    let prepared = || {
        let mut bench = Bench::pto("");
        let zeros = |dtype, rows, cols| Matrix::raw(dtype, rows, cols, |_, _| 0);
        bench.load(&zeros(Fp32, 2, 4), "M16", "t");
        bench.load(&zeros(Fp16, 2, 8), "M16", "t");
        bench.load(&zeros(Fp16, 8, 4), "N8", "t");
        bench.load(&zeros(Fp32, 2, 4), "M32", "u");
        share(&mut bench, &zeros(Fp16, 8, 4), 1, "PUBLISH", "1111");
        share(&mut bench, &zeros(Fp16, 8, 4), 2, "PUBLISH", "1100");
        share(&mut bench, &zeros(Fp16, 8, 4), 3, "INSERT", "1111");
        share(&mut bench, &zeros(Fp16, 64, 8), 4, "PUBLISH", "1111");
        bench.machine
    };
    let machine = prepared();
    let fault = |start: &str, transposes, sizes, operands: &str, rule: &str| {
        let mut bench = Bench::pto("");
        bench.machine = machine.fork();
        assert_fault(run(&mut bench, start, transposes, sizes, operands), rule);
        assert_eq!(bench.machine.tiles(), machine.tiles(), "{rule}");
    };
    let local = |start, sizes, rule| {
        fault(start, [false; 2], sizes, "B.IOT t#2, t#1, mask=1111, last, ->u<4KB>", rule);
    };
    let fitting = [2, 4, 8];
    local(
        "TMATMUL FP16",
        [2, 4, 7],
        "Fault_TileLegality: TMATMUL: t#2 (A) is 2x8, and 2x7 is needed",
    );
    local("TMATMUL FP16", [2, 0, 8], "M, N and K are 2, 0 and 8");
    local("TMATMUL BF16", fitting, "t#2 (A) holds FP16, and BF16 is needed");
    local("TMATMUL FP16\nB.DATR S8", fitting, "A is FP16 and B is S8");
    local("TMATMUL FP16\nB.DATR FP64", fitting, "B.DATR gives B the type FP64");
    local("TMATMULMX FP16\nB.DATR FP32", fitting, "B.DATR gives B the type FP32");
    local("TMATMULMX FP16\nB.DATR E4M3", fitting, "sources: A, B, B's scales; the header binds 2");
    local("TMATMUL.BIAS FP16", fitting, "sources: A, B, the bias; the header binds 2");
    local("TGEMV FP16", fitting, "M (LB0) is 2, and a vector has one row");

    let bound = |start, operands, rule| fault(start, [false; 2], fitting, operands, rule);
    let (plain, acc) = ("TMATMUL FP16", "TMATMUL.ACC FP16");
    let swapped = "B.IOT t#1, t#2, mask=1111, last, ->u<4KB>";
    bound(plain, swapped, "t#1 (A) is in the N8 layout, and M16 or M32 is needed");
    let small = "B.IOT t#2, t#1, mask=1111, last, ->u<128B>";
    bound(
        plain,
        small,
        "Fault_TileAllocation: TMATMUL: D: 16x4 elements of 32 bits take 256 bytes",
    );
    let c = |c, d| format!("B.IOT {c}, t#2, mask=1111; B.IOT t#1, mask=1111, last, ->{d}");
    let (same_code, smaller, other) = (c("t#3", "m<4KB>"), c("t#3", "u<2KB>"), c("u#1", "u<4KB>"));
    bound(acc, &same_code, "C (t#3) and D (->m) are both encoded as 2");
    bound(acc, &smaller, "C (t#3) has 4096 bytes and D has 2048");
    bound(acc, &other, "A is in the M16 layout, and C is in M32");

    let shared = |id, start, transposes, sizes, rule| {
        let operands = format!("B.IOS S{id}, mask=1111; B.IOT t#2, mask=1111, last, ->u<4KB>");
        fault(start, transposes, sizes, &operands, rule);
    };
    shared(1, plain, [true, false], fitting, "TransA is set, and A is not shared");
    shared(
        1,
        plain,
        [false, true],
        fitting,
        "S1 (B) is 8x4 valid in 4 columns, and 4 full rows of 8",
    );
    shared(1, plain, [false; 2], [2, 3, 8], "with a shared operand each must be a power of two");
    shared(1, "TGEMV FP16", [false; 2], [1, 4, 8], "it takes no shared tile");
    shared(
        1,
        "TMATMULMX FP16\nB.DATR E4M3",
        [false; 2],
        fitting,
        "are (B, B's scales) or (A, B, B's",
    );
    shared(0, plain, [false; 2], fitting, "S0 (B) was never written");
    shared(2, plain, [false; 2], fitting, "S2 (B) was written by 2 of the four PEs");
    shared(3, plain, [false; 2], fitting, "S3 (B) is not published");
    let both = "B.IOS S4, mask=1111; B.IOS S1, mask=1111; B.IOT mask=1111, last, ->u<4KB>";
    fault(plain, [false; 2], [64, 4, 8], both, "M (LB0) is 64, and D has at most 32 rows");
}

#[test]
fn padding_bits_in_an_operand_fault_unless_a_setting_allows_them() {
    let (a, b) = (Matrix::raw(Tf32, 1, 1, |_, _| 0x4000_0001), Matrix::row(Tf32, &[3.0]));
    assert_fault(Bench::pto("").product("TGEMV", &a, &b).run(), "t#2 [0,0] is 0x40000001");
    let done = Bench::pto("stray_bits=allow").product("TGEMV", &a, &b).run().unwrap();
    assert_eq!(done.bits(0), [fp32(6.0)]);
}
