//! The rows whose items are multiply-adds: matrix products, and a vector block.

use std::hint::black_box;

use tilecosim::Isa;
use tilecosim::base::random::Random;
use tilecosim::data::tile::{Shape, Storage, element};
use tilecosim::num::DType::{Fp16, Fp32};
use tilecosim::num::{Addends, Flags, Line};
use tilecosim::settings::Settings;

use crate::blocks::{Blocks, dims};
use crate::data::{self, Signs};
use crate::maps::assert_same;
use crate::measure::{Race, TURNS, seconds};
use crate::peers;

const SIDE: usize = 128;
const RESULT_BYTES: usize = 4 * SIDE * SIDE;

/// TMATMUL in linx-0.56, where one block can have 128 rows.
struct Product {
    blocks: Blocks,
    /// A and B, by rows.
    factors: [Vec<u8>; 2],
}

impl Product {
    fn new(settings: &str) -> Self {
        let settings = format!("matrix_multiply_add=fused product_flags=yes {settings}");
        let (mut blocks, random) = (Blocks::open(Isa::Linx, &settings), &mut Random(2));
        blocks.assemble(&format!(
            "BSTART.CUBE TMATMUL, FP16\n{}B.IOT [t#2.reuse, t#1.reuse], last ->acc<64KB>\nBSTOP",
            dims(&[SIDE; 3])
        ));
        let factors = [Storage::Nz, Storage::Zn].map(|storage| {
            let matrix = data::elements(random, Fp16, SIDE * SIDE, Signs::Both);
            let (mut tile, side) = (matrix.clone(), SIDE as u32);
            Shape::holding(Fp16, storage.linx(Fp16), side, side).unpack(&matrix, &mut tile);
            blocks.push_tile(&format!("type=FP16 rows={SIDE} cols={SIDE} layout={storage}"), &tile);
            matrix
        });
        Self { blocks, factors }
    }

    fn check(&mut self, expected: &[u8], flags: Flags) {
        assert_eq!(self.blocks.run_for_flags(), flags, "the product's flags");
        let acc = Shape::holding(Fp32, Storage::Nz.fractals(16, 16), SIDE as u32, SIDE as u32);
        assert_same(Fp32, &acc.pack(&self.blocks.tile("acc")), expected, 0);
    }

    fn race(&mut self) -> Race {
        let ([a, b], mut output) = (&self.factors, vec![0; RESULT_BYTES]);
        let peer = || seconds(|| _ = black_box(peers::matmul_fp16([a, b], &mut output)));
        Race::run(TURNS / 2, SIDE.pow(3), || seconds(|| self.blocks.run()), peer)
    }
}

pub fn matmul_fp16() -> Race {
    let (mut product, mut expected) = (Product::new(""), vec![0; RESULT_BYTES]);
    let flags = peers::matmul_fp16([&product.factors[0], &product.factors[1]], &mut expected);
    product.check(&expected, flags);
    product.race()
}

/// The peer has no such adder, so the results are checked against our plain path.
pub fn dot_fp16() -> Race {
    const H100_ON_FP16: [&str; 4] =
        ["matrix_multiply_add=fused", "sum_terms=16", "sum_bits=25", "sum_round=RTZ"];
    let (mut product, mut settings) = (Product::new("preset=h100"), Settings::new(Isa::Linx));
    H100_ON_FP16.iter().for_each(|word| settings.assign(word).unwrap());
    let summation = settings.product_summation(Fp32, None, false);
    let lines = |side: usize, [across, along]: [usize; 2]| {
        let at = |line, k| element(&product.factors[side], 16, line * across + k * along);
        let line = |line| Line::of(Fp16, (0..SIDE).map(|k| at(line, k)), &summation.env);
        Vec::from_iter((0..SIDE).map(line))
    };
    let (rows, columns, mut flags) = (lines(0, [SIDE, 1]), lines(1, [1, SIDE]), Flags::empty());
    let sums = (0..SIDE * SIDE).flat_map(|index| {
        let (left, right) = (&rows[index / SIDE], Some(&columns[index % SIDE]));
        let sum = summation.plainly(&Addends { start: 0, left, right, bias: None });
        (sum.raise(&mut flags) as u32).to_le_bytes()
    });
    let expected = Vec::from_iter(sums);
    product.check(&expected, flags);
    product.race()
}

/// A vector block of 256 full groups, whose lanes compute what [`peers::horner`] does.
pub fn vector_lanes() -> Race {
    const PLACE: &str = "lc0<<2, lc1.uh<<8";
    let header = dims(&[64, SIDE * SIDE / 64]);
    let step = "v.fmadd vt#1.fs, vu#1.reuse.fs, vm#1.reuse.fs, ->vt.w\n";
    let source = format!(
        "again: BSTART.VPAR VS16\n{header}
         B.IOT [t#1.reuse, t#2.reuse], last ->u<64KB>
         B.TEXT body
         BSTART.STD DIRECT, again
         C.BSTOP
         body: v.lw.local [ta, {PLACE}], ->vu.w
         v.lw.local [tb, {PLACE}], ->vm.w
         v.fmadd vm#1.reuse.fs, vu#1.reuse.fs, vm#1.reuse.fs, ->vt.w
         {}v.sw.local vt#1.sw, [to, {PLACE}]
         L.BSTOP",
        step.repeat(peers::HORNER_STEPS - 1)
    );
    let (mut blocks, random) = (Blocks::open(Isa::Linx, ""), &mut Random(4));
    blocks.load_loop(&source, "body");
    let [c, x] = [(); 2].map(|()| {
        let tile = data::elements(random, Fp32, SIDE * SIDE, Signs::Both);
        blocks.push_tile(&format!("type=FP32 rows={SIDE} cols={SIDE}"), &tile);
        tile
    });
    let mut output = vec![0; RESULT_BYTES];
    assert_eq!(blocks.run_for_flags(), peers::horner([&x, &c], &mut output), "the body's flags");
    assert_same(Fp32, &blocks.tile("u#1"), &output, 0);
    let peer = || seconds(|| _ = black_box(peers::horner([&x, &c], &mut output)));
    Race::run(TURNS, SIDE * SIDE * peers::HORNER_STEPS, || seconds(|| blocks.run()), peer)
}
