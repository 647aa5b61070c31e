//! The multi-term adder in each form of product. `tests/num` has the adder itself.

use tilecosim::Isa;
use tilecosim::base::random::Random;
use tilecosim::num::DType::*;
use tilecosim::settings::Settings;

use crate::bench::Bench;
use crate::oracle::*;

#[test]
fn each_element_is_the_dot_product_that_eval_gives() {
    let mut random = Random(1);
    for (dtype, word) in [
        (Fp16, "preset=a100"),
        (E4M3, "preset=h100"),
        (Bf16, "preset=cdna2"),
        (Fp32, "sum_round=RDN"),
    ] {
        let (a, b) =
            (Matrix::random(dtype, 5, 37, &mut random), Matrix::random(dtype, 37, 3, &mut random));
        let c = Matrix::random(Fp32, 5, 3, &mut random);
        let done = Bench::pto(word).product("TMATMUL.ACC", &a, &b).addend(&c).run().unwrap();
        let mut settings = Settings::new(Isa::Pto);
        settings.assign(word).unwrap();
        let mut flags = 0;
        for (index, bits) in done.bits(0).into_iter().enumerate() {
            let (row, col) = (index / 3, index % 3);
            let pairs: String =
                (0..37).map(|k| format!(" {:x} {:x}", a.at(row, k), b.at(k, col))).collect();
            let reply =
                settings.eval(&format!("dot {dtype} FP32 {:x}{pairs}", c.at(row, col))).unwrap();
            assert_eq!(reply[..8], format!("{bits:08x}"), "{word} [{row},{col}]");
            flags |= u64::from_str_radix(&reply[9..], 16).unwrap();
        }
        assert_eq!(done.flags(), flags, "{word}");
    }
}

#[test]
fn the_bias_is_a_step_of_its_own_unless_it_comes_first() {
    let (a, b) = (Matrix::row(Fp16, &[1.5, 1.5]), Matrix::column(Fp16, &[1.0, 1.0]));
    let bias = Matrix::row(Fp32, &[8.0]);
    // Beside 8, three bits leave a unit of 1.
    for (order, total) in [("last", 11.0), ("first", 10.0)] {
        let mut bench = Bench::pto(&format!("sum_terms=4 sum_bits=3 bias_order={order}"));
        assert_eq!(
            bench.product("TGEMV.BIAS", &a, &b).addend(&bias).run().unwrap().bits(0),
            [fp32(total)]
        );
    }
}

#[test]
fn a_scales_exponent_joins_that_of_its_products() {
    // The first 32 elements are scaled by 16, and the last by 1.
    let value = |k: usize| {
        encode(
            E4M3,
            if k == 0 {
                1.0
            } else if k == 32 {
                3.75
            } else {
                0.0
            },
        )
    };
    let a = Matrix::raw(E4M3, 1, 33, |_, k| value(k));
    let b = Matrix::column(Fp16, &[1.0; 33]);
    let scales = Matrix::raw(E8M0, 1, 2, |_, group| [131, 127][group]);
    for (bits, total) in [("all", 19.75), ("4", 19.0), ("3", 18.0)] {
        let mut bench = Bench::pto(&format!("sum_terms=64 sum_bits={bits}"));
        let done = bench.product("TMATMULMX", &a, &b).scales(Some(&scales), None).run().unwrap();
        assert_eq!(done.bits(0), [fp32(total)], "{bits}");
    }
}

#[test]
fn flushing_results_leaves_a_subnormal_operand_alone() {
    let (a, b) = (Matrix::row(Bf16, &[2f64.powi(-130)]), Matrix::row(Bf16, &[1024.0]));
    for settings in ["flush_results=yes", "flush_results=yes sum_terms=2"] {
        let done = Bench::pto(settings).product("TMATMUL", &a, &b).run().unwrap();
        assert_eq!((done.bits(0), done.flags()), (vec![fp32(2f32.powi(-120))], 0));
    }
}
