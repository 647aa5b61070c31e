//! The example programs, run as the manual says.

use assert_cmd::cargo::cargo_bin_cmd;
use rustc_apfloat::ieee::{Half, Single};
use rustc_apfloat::{Float, FloatConvert};
use tilecosim::base::random::Random;
use tilecosim::num::DType::*;

use crate::oracle::*;

fn bytes(matrix: &Matrix) -> Vec<u8> {
    let length = matrix.bits.len() * matrix.dtype.bits() as usize / 8;
    let [bytes, _] = matrix.image(length, |row, col| row * matrix.cols + col);
    bytes
}

fn to_fp16(matrix: &Matrix) -> Matrix {
    Matrix::raw(Fp16, matrix.rows, matrix.cols, |row, col| {
        let half: Half = Single::from_bits(matrix.at(row, col).into()).convert(&mut false).value;
        half.to_bits() as u64
    })
}

/// Runs the manual's command for `example` on random matrices, and returns them and the dump.
fn run(example: &str) -> (Matrix, Matrix, Vec<u8>) {
    let mut random = Random(17);
    let [a, b] = [(); 2].map(|()| {
        to_fp16(&Matrix::of(Fp32, 64, 64, |_, _| random.below(1 << 16) as f64 / 8192.0 - 4.0))
    });
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("a.bin"), bytes(&a)).unwrap();
    std::fs::write(directory.path().join("b.bin"), bytes(&b)).unwrap();
    let mut lines = include_str!("../../docs/targets/matrix.md").lines();
    let line = lines.find(|line| line.starts_with("tilecosim run") && line.contains(example));
    let arguments = line.unwrap().split(' ').skip(1).map(|argument| match argument == example {
        true => format!("{}/{example}", env!("CARGO_MANIFEST_DIR")),
        false => argument.into(),
    });
    cargo_bin_cmd!("tilecosim").current_dir(&directory).args(arguments).assert().success();
    (a, b, std::fs::read(directory.path().join("c.bin")).unwrap())
}

#[test]
fn the_tiled_pto_product_equals_one_sum_rounded_to_fp16() {
    let (a, b, dump) = run("examples/matmul.s");
    assert_eq!(dump, bytes(&to_fp16(&float_product(&a, &b, None, f32::mul_add))));
}

#[test]
fn the_linx_kernel_feeds_one_product_to_the_next() {
    let (a, b, dump) = run("examples/linx_matmul.s");
    let product = |a: &Matrix| float_product(a, &b, None, |a, b, sum| sum + a * b);
    let c = product(&to_fp16(&scaled(&product(&a), |_, _| 1.0 / 64.0)));
    let largest = |row| (0..64).map(|col| c.value(row, col)).fold(f64::MIN, f64::max);
    assert_eq!(dump, [bytes(&c), bytes(&Matrix::of(Fp32, 64, 1, |row, _| largest(row)))].concat());
}
