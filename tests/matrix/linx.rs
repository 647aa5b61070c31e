//! LinxISA's products. Most operands are laid out here, by the manual's formulas, and loaded as bytes.

use tilecosim::base::random::Random;
use tilecosim::num::DType::{self, *};

use crate::bench::{Bench, Done, assert_fault, dims};
use crate::oracle::*;

/// The offset of (`row`, `col`) in NZ, with `rows` physical rows and fractals of 16 × `width`.
/// With the roles of rows and columns exchanged, it is the offset in ZN.
pub fn nz(rows: usize, width: usize, row: usize, col: usize) -> usize {
    col / width * rows * width + row * width + col % width
}

/// The offset of (`row`, `col`) in ZZ, with `cols` physical columns and fractals of 16 × `width`.
/// With the roles of rows and columns exchanged, it is the offset in NN.
pub fn zz(cols: usize, width: usize, row: usize, col: usize) -> usize {
    row / 16 * 16 * cols + nz(16, width, row % 16, col)
}

fn unfused(a: f32, b: f32, sum: f32) -> f32 {
    sum + a * b
}

impl Bench {
    /// Pushes a tile of `size` bytes to T, with each element of `matrix` where `place` says.
    fn place(&mut self, matrix: &Matrix, size: usize, place: impl Fn(usize, usize) -> usize) {
        let [bytes, _] = matrix.image(size, place);
        let size_name = if size < 1024 { format!("{size}B") } else { format!("{}KB", size / 1024) };
        let header =
            format!("BSTART.TMA TLOAD, U8\n{}B.IOT [], last ->t<{size_name}>", dims(&[size]));
        self.load_with(&Matrix::raw(U8, 1, size, |_, col| bytes[col].into()), &header);
    }

    /// Pushes A with 32 physical rows. K must be a power of two, and fill a fractal.
    fn left(&mut self, a: &Matrix) {
        let bits = a.dtype.bits() as usize;
        self.place(a, 4 * a.cols * bits, |row, k| nz(32, 256 / bits, row, k));
    }

    /// Pushes B with 32 physical columns.
    fn right(&mut self, b: &Matrix) {
        self.left(&b.transposed());
    }

    /// Pushes A's scales, or the transpose of B's.
    fn scales(&mut self, scales: &Matrix) {
        self.place(scales, 512, |row, group| zz(scales.cols, 2, row, group));
    }

    fn plain(&mut self, row: &Matrix) {
        self.place(row, 512, |_, col| col);
    }

    /// Pushes `matrix` to T by a TLOAD that converts its layout, into `cols` physical columns.
    pub fn convert_in(&mut self, matrix: &Matrix, layout: &str, cols: usize, size: &str) {
        let shape = dims(&[matrix.cols, matrix.rows, cols]);
        let start = format!("BSTART.TMA TLOAD, {}\nB.DATR {layout}, Null", matrix.dtype);
        self.load_with(matrix, &format!("{start}\n{shape}B.IOT [], last ->t<{size}>"));
    }

    /// Runs a product of the newest `count` tiles in T.
    pub fn cube(
        &mut self,
        name: &str,
        [a, b]: [DType; 2],
        sizes: [usize; 3],
        count: usize,
        destination: &str,
    ) -> Result<Done, String> {
        let sources: Vec<_> = (1..=count).rev().map(|back| format!("t#{back}.reuse")).collect();
        let words: Vec<_> =
            sources.chunks(2).map(|pair| format!("B.IOT [{}]", pair.join(", "))).collect();
        let start = format!("BSTART.CUBE {name}, {a}\nB.DATR {b}\n{}", dims(&sizes));
        self.block(&format!("{start}{}, last ->{destination}", words.join("\n")), &[])
    }
}

#[test]
fn every_type_multiplies_from_its_own_fractals_into_acc() {
    let mut random = Random(10);
    let floats = [Fp64, Fp32, Tf32, Hf32, Fp16, Bf16, E4M3, E5M2, E3M2, E2M3, E2M1X2, E1M2X2];
    let (signed, unsigned) = ([S64, S32, S16, S8, S4X2], [U64, U32, U16, U8, U4X2]);
    for (types, sum) in [(&floats[..], Fp32), (&signed, S32), (&unsigned, U32)] {
        for &left in types {
            let right = random.pick(types);
            let (a, b) = (
                Matrix::random(left, 19, 64, &mut random),
                Matrix::random(right, 64, 21, &mut random),
            );
            let mut bench = Bench::linx("");
            bench.left(&a);
            bench.right(&b);
            let done = bench.cube("TMATMUL", [left, right], [19, 21, 64], 2, "acc<4KB>").unwrap();
            let expected = match sum {
                Fp32 => float_product(&a, &b, None, unfused),
                _ => integer_product(sum, &a, &b),
            };
            assert_eq!(done.tiles[0].shape.dtype, sum);
            for (row, col) in (0..32).flat_map(|row| (0..32).map(move |col| (row, col))) {
                let expected = (row < 19 && col < 21).then(|| expected.at(row, col));
                assert_eq!(done.stored(0, nz(32, 16, row, col)), expected, "{left} by {right}");
            }
        }
    }
}

#[test]
fn acc_forms_add_to_acc_and_bias_forms_replace_it() {
    let mut random = Random(11);
    let [a, b, bias] = [(5, 8), (8, 18), (1, 18)]
        .map(|(rows, cols)| Matrix::random(Fp32, rows, cols, &mut random));
    for (settings, step) in
        [("", unfused as fn(_, _, _) -> _), ("matrix_multiply_add=fused", f32::mul_add)]
    {
        let mut bench = Bench::linx(settings);
        bench.left(&a);
        bench.right(&b);
        let run = |bench: &mut Bench, name, count| {
            bench.cube(name, [Fp32; 2], [5, 18, 8], count, "acc<2KB>").unwrap().bits(0)
        };
        let once = float_product(&a, &b, None, step);
        assert_eq!(run(&mut bench, "TMATMUL", 2), once.bits);
        assert_eq!(
            run(&mut bench, "TMATMUL.ACC", 2),
            float_product(&a, &b, Some(&once), step).bits
        );
        bench.plain(&bias);
        assert_eq!(run(&mut bench, "TMATMUL.BIAS", 3), biased(&once, &bias).bits);
    }
}

#[test]
fn a_partial_tile_keeps_the_physical_shape_of_its_load() {
    let mut random = Random(12);
    let (a, b) =
        (Matrix::random(Fp16, 20, 24, &mut random), Matrix::random(Fp16, 24, 18, &mut random));
    let run = |settings| {
        let mut bench = Bench::linx(settings);
        bench.convert_in(&a, "ND2NZ", 64, "8KB");
        bench.convert_in(&b, "ND2ZN", 64, "8KB");
        bench.cube("TMATMUL", [Fp16; 2], [20, 18, 24], 2, "acc<16KB>").unwrap()
    };
    assert_eq!(run("").bits(0), float_product(&a, &b, None, unfused).bits);
    // By K and the size alone the tiles have 128 lines, so the second 16 terms come from padding.
    assert_eq!(run("matrix_shape=size").elements(0), [None; 20 * 18]);
}

#[test]
fn four_bit_operands_load_as_bytes_and_k_may_count_either() {
    let mut random = Random(13);
    let [a, b] = [(); 2].map(|()| Matrix::random(S4X2, 32, 128, &mut random));
    for (settings, k) in [("", 128), ("packed_k=bytes", 64)] {
        let mut bench = Bench::linx(settings);
        for (matrix, layout, sizes) in [(&a, "ND2NZ", [64, 32, 64]), (&b, "DN2ZN", [32, 64, 32])] {
            let start = format!("BSTART.TMA TLOAD, S4x2\nB.DATR {layout}, Null\n{}", dims(&sizes));
            bench.load_with(matrix, &(start + "B.IOT [], last ->t<2KB>"));
        }
        let done = bench.cube("TMATMUL", [S4X2; 2], [32, 32, k], 2, "acc<4KB>").unwrap();
        assert_eq!(done.bits(0), integer_product(S32, &a, &b.transposed()).bits, "{settings}");
    }
}

#[test]
fn mx_scales_lie_in_small_fractals_and_a_16_bit_operand_needs_none() {
    let mut random = Random(14);
    for (left, right, a_has_scales) in
        [(E4M3, E1M2X2, true), (Bf16, E2M1X2, false), (Fp16, E5M2, true)]
    {
        let (a, b) = (
            Matrix::random(left, 20, 128, &mut random),
            Matrix::random(right, 128, 18, &mut random),
        );
        let [a_scales, b_scales] =
            [20, 18].map(|lines| Matrix::raw(E8M0, lines, 4, |_, _| 120 + random.below(9)));
        let mut bench = Bench::linx("");
        bench.left(&a);
        if a_has_scales {
            bench.scales(&a_scales);
        }
        bench.right(&b);
        bench.scales(&b_scales);
        let count = 3 + usize::from(a_has_scales);
        let done =
            bench.cube("TMATMULMX", [left, right], [20, 18, 128], count, "acc<4KB>").unwrap();
        let a =
            scaled(&a, |row, k| if left == E4M3 { e8m0(a_scales.at(row, k / 32)) } else { 1.0 });
        let b = scaled(&b, |k, col| e8m0(b_scales.at(col, k / 32)));
        assert_eq!(done.bits(0), float_product(&a, &b, None, unfused).bits, "{left} by {right}");
    }
}

#[test]
fn a_hif4_scale_has_three_levels() {
    let mut random = Random(15);
    let [a, b] = [18, 3].map(|lines| Matrix::random(HiF4X2, lines, 128, &mut random));
    let [a_scales, mut b_scales] = [18, 3].map(|lines| {
        let mut byte =
            |place| if place % 4 == 0 { 170 + random.below(40) } else { random.below(256) };
        Matrix::raw(E8M0, lines, 8, |_, place| byte(place))
    });
    b_scales.bits[2 * 8 + 4] = 0xff;
    let apply = |matrix: &Matrix, scales: &Matrix| {
        scaled(matrix, |line, k| {
            let byte = |place| scales.at(line, k / 64 * 4 + place);
            let doublings =
                (byte(1) >> (k % 64 / 8) & 1) + (byte(2 + k % 64 / 32) >> (k % 32 / 4) & 1);
            let base = (1.0 + (byte(0) % 4) as f64 / 4.0) * 2f64.powi(byte(0) as i32 / 4 - 48);
            if byte(0) == 0xff { f64::NAN } else { base * f64::from(1 << doublings) }
        })
    };
    let mut bench = Bench::linx("");
    for (matrix, scales) in [(&a, &a_scales), (&b, &b_scales)] {
        bench.left(matrix);
        bench.scales(scales);
    }
    let done = bench.cube("TMATMULMX", [HiF4X2; 2], [18, 3, 128], 4, "acc<2KB>").unwrap();
    let (a, b) = (apply(&a, &a_scales), apply(&b, &b_scales).transposed());
    assert_eq!(done.bits(0), float_product(&a, &b, None, unfused).bits);
    assert_eq!(done.bits(0)[2], NAN);
}

#[test]
fn a_vector_and_its_scales_are_plain_rows_and_its_acc_may_be_small() {
    let mut random = Random(16);
    let (a, b) =
        (Matrix::random(E4M3, 1, 128, &mut random), Matrix::random(E5M2, 128, 32, &mut random));
    let a_scales = Matrix::row(E8M0, &[0.5, 1.0, 2.0, 4.0]);
    let run = |settings| {
        let mut bench = Bench::linx(settings);
        bench.plain(&a);
        bench.plain(&a_scales);
        bench.right(&b);
        bench.scales(&Matrix::of(E8M0, 32, 4, |_, _| 1.0));
        bench.cube("TGEMVMX", [E4M3, E5M2], [1, 32, 128], 4, "acc<128B>")
    };
    let expected =
        float_product(&scaled(&a, |_, k| e8m0(a_scales.at(0, k / 32))), &b, None, unfused);
    assert_eq!(run("").unwrap().bits(0), expected.bits);
    assert_fault(run("acc_size=fractals"), "ACC: 16x32 elements of 32 bits take 2048 bytes");
}

#[test]
fn a_broken_rule_is_named_with_its_values() {
    let fault = |name, types, sizes, count, destination, rule| {
        let mut bench = Bench::linx("");
        (0..4).for_each(|_| bench.left(&Matrix::raw(Fp16, 32, 32, |_, _| 0)));
        assert_fault(bench.cube(name, types, sizes, count, destination), rule);
    };
    let (halves, full, acc) = ([Fp16; 2], [32; 3], "acc<4KB>");
    fault("TMATMUL.ACC", halves, full, 2, acc, "it reads ACC, which no product wrote");
    fault("TMATMUL", halves, full, 2, "t<4KB>", "its destination is ->t, and must be ->acc");
    fault("TMATMUL", halves, full, 2, "acc<2KB>", "ACC: 32x32 elements of 32 bits take 4096 bytes");
    fault("TMATMUL", halves, full, 3, acc, "it takes these sources: A, B; the header binds 3");
    fault(
        "TMATMUL",
        halves,
        [32, 32, 33],
        2,
        acc,
        "t#2 (A, FP16 in NZ): 32x48 elements of 16 bits",
    );
    fault(
        "TMATMUL",
        halves,
        [16, 33, 32],
        2,
        acc,
        "t#1 (B, FP16 in ZN): 32x48 elements of 16 bits",
    );
    fault("TMATMUL", [Fp16, E8M0], full, 2, acc, "B.DATR gives B the type E8M0");
    fault("TMATMULMX", [E4M3; 2], full, 4, acc, "K (LB2) is 32, and FP8 needs a multiple of 64");
    fault("TGEMV", halves, full, 2, acc, "M (LB0) is 32, and a vector has one row");
    fault("TMATMUL", [S8, U8], full, 2, acc, "not modelled: S8 times U8");
    fault("TMATMULMX", [S4X2; 2], full, 4, acc, "not modelled: S4X2 times S4X2");
}
