//! The multi-term adder: worked examples of each setting, and its two paths against each other.

use tilecosim::Isa;
use tilecosim::base::random::Random;
use tilecosim::num::DType::{self, *};
use tilecosim::num::{
    self, Addend, Addends, Adder, AlignedBits, Flags, Line, Op, Precision, ProductExponent,
    Rounding, SumOrder, Summation, TermCount, Tree,
};
use tilecosim::settings::Settings;

use crate::inputs::{element, random_env};

/// C and the products of FP32 pairs, summed in FP32.
fn dot(assignments: &str, start: f32, pairs: &[(f32, f32)]) -> (f32, Flags) {
    let mut settings = Settings::new(Isa::Pto);
    assignments.split_whitespace().for_each(|word| settings.assign(word).unwrap());
    let summation = settings.product_summation(Fp32, None, false);
    let line = |side: fn(&(f32, f32)) -> f32| {
        Line::of(Fp32, pairs.iter().map(|pair| side(pair).to_bits().into()), &summation.env)
    };
    let (left, right) = (&line(|pair| pair.0), Some(&line(|pair| pair.1)));
    let total =
        summation.total(&Addends { start: start.to_bits().into(), left, right, bias: None });
    (f32::from_bits(total.value as u32), total.flags)
}

fn sum(assignments: &str, start: f32, terms: &[f32]) -> f32 {
    dot(assignments, start, &terms.iter().map(|&term| (term, 1.0)).collect::<Vec<_>>()).0
}

const BIG: f32 = 16_777_216.0;

#[test]
fn a_step_rounds_once_and_the_last_may_be_short() {
    assert_eq!(sum("", BIG, &[1.0; 4]), BIG);
    assert_eq!(sum("sum_terms=4", BIG, &[1.0; 4]), BIG + 4.0);
    // 2^24 + 3 rounds to 2^24 + 4, and 2^24 + 5 back to it.
    assert_eq!(sum("sum_terms=3", BIG, &[1.0; 4]), BIG + 4.0);
    assert_eq!(sum("sum_terms=3 sum_round=RTZ", BIG, &[1.0; 4]), BIG + 2.0);
}

#[test]
fn each_term_is_cut_below_the_largest_exponent() {
    // With 8 as the largest term and 3 bits, the unit is 1.
    for (mode, total) in [("RTZ", 7.0), ("RDN", 6.0), ("RNE", 7.0), ("RTO", 6.0), ("RUP", 8.0)] {
        let settings = format!("sum_terms=4 sum_bits=3 sum_cut={mode}");
        assert_eq!(sum(&settings, 8.0, &[1.25, -2.25]), total, "{mode}");
    }
    // Carries are kept, and a zero does not set the exponent.
    assert_eq!(sum("sum_terms=4 sum_bits=3", 15.0, &[15.0; 4]), 75.0);
    assert_eq!(dot("sum_terms=2 sum_bits=3", 0.0, &[(0.0, 1e30), (1.125, 1.0)]).0, 1.125);
    assert_eq!(dot("sum_bits=3", 8.0, &[(0.5, 1.0)]), (8.0, Flags::NX));
}

#[test]
fn a_product_of_two_or_more_keeps_one_more_bit_unless_it_is_normalised() {
    let pairs = [(1.5, 1.5)];
    assert_eq!(dot("sum_bits=2", 0.0, &pairs).0, 2.25);
    assert_eq!(dot("sum_bits=2 sum_exponent=normalised", 0.0, &pairs).0, 2.0);
}

#[test]
fn a_late_running_sum_is_neither_cut_nor_cuts() {
    assert_eq!(sum("sum_bits=3", 64.0, &[1.125]), 64.0);
    assert_eq!(sum("sum_bits=3 sum_addend=late", 64.0, &[1.125]), 65.125);
    assert_eq!(sum("sum_bits=3 sum_addend=late", 0.0625, &[8.5]), 8.0625);
}

#[test]
fn a_narrow_result_also_has_a_lower_largest_value_and_coarser_subnormals() {
    assert_eq!(sum("sum_precision=2", 8.0, &[3.5]), 12.0);
    assert_eq!(sum("sum_precision=2 sum_round=RTZ", 8.0, &[3.5]), 10.0);
    let overflow = dot("sum_precision=2 sum_round=RTZ", f32::MAX, &[(f32::MAX, 1.0)]);
    assert_eq!(overflow, (f32::from_bits(0x7f60_0000), Flags::OVERFLOW));
    let tiny = dot("sum_precision=2", 0.0, &[(f32::from_bits(0x28_0000), 1.0)]);
    assert_eq!(tiny, (f32::from_bits(0x20_0000), Flags::UNDERFLOW));
}

#[test]
fn trees_and_orders_are_the_hosts_additions_in_that_shape() {
    let random = &mut Random(1);
    for _ in 0..200 {
        let mut value = |_| (random.below(1 << 24) as f32 - 8e6) / (1 << random.below(12)) as f32;
        let [s, a, b, c, d, e, f] = std::array::from_fn(&mut value);
        for (settings, total) in [
            ("sum_terms=4 sum_tree=pairs", (s + ((a + b) + (c + d))) + (e + f)),
            ("sum_terms=4 sum_tree=halves", (s + ((a + c) + (b + d))) + (e + f)),
            ("sum_terms=3 sum_tree=chain", (s + (a + b + c)) + (d + e + f)),
            ("sum_terms=2 sum_tree=pairs sum_order=descending", s + (f + e) + (d + c) + (b + a)),
            ("sum_terms=2 sum_order=pairwise", s + (((a + b) + (c + d)) + (e + f))),
        ] {
            assert_eq!(sum(settings, s, &[a, b, c, d, e, f]), total, "{settings}");
        }
    }
}

#[test]
fn special_values_follow_ieee_754_within_a_step() {
    const WIDE: &str = "sum_terms=4 sum_bits=24";
    let (infinity, max) = (f32::INFINITY, f32::MAX);
    let bits = |settings: &str, start, pairs: &[(f32, f32)]| {
        let (value, flags) = dot(&format!("{WIDE} {settings}"), start, pairs);
        (value.to_bits(), flags)
    };
    let clean = Flags::empty();
    assert_eq!(bits("", 1.0, &[(infinity, 0.0)]), (0x7fc0_0000, Flags::NV));
    assert_eq!(bits("", infinity, &[(-infinity, 1.0)]), (0x7fc0_0000, Flags::NV));
    assert_eq!(bits("", 1.0, &[(f32::NAN, 1.0)]), (0x7fc0_0000, clean));
    assert_eq!(bits("", max, &[(max, max), (-infinity, 1.0)]), (0xff80_0000, clean));
    // Products beyond the range cancel before anything is rounded.
    assert_eq!(bits("", 0.0, &[(max, BIG), (-max, BIG)]), (0, clean));
    assert_eq!(bits("", max, &[(max, 1.0)]), (0x7f80_0000, Flags::OVERFLOW));
    assert_eq!(bits("sum_round=RTZ", max, &[(max, 1.0)]), (0x7f7f_ffff, Flags::OVERFLOW));
    assert_eq!(bits("", -0.0, &[(-0.0, 1.0)]), (0x8000_0000, clean));
    assert_eq!(bits("", -0.0, &[(0.0, 1.0)]), (0, clean));
    assert_eq!(bits("sum_round=RDN", 1.0, &[(-1.0, 1.0)]), (0x8000_0000, clean));
    assert_eq!(bits("sum_round=RDN", 0.0, &[(0.0, 1.0)]), (0, clean));
    assert_eq!(bits("flush_results=yes", 0.0, &[(1e-20, -1e-20)]), (0x8000_0000, Flags::UNDERFLOW));
}

/// Mostly numbers of similar sizes, so that sums stay finite and terms overlap.
fn operand(random: &mut Random, dtype: DType, is_wild: bool) -> u64 {
    if is_wild {
        return element(random, dtype);
    }
    let value = (random.below(1 << 20) as f32 - 5e5) / (1_u64 << (17 + random.below(12))) as f32;
    let value = if random.below(8) == 0 { 0.0 } else { value };
    num::convert(Fp32, dtype, value.to_bits().into(), &num::Env::DEFAULT).value
}

#[test]
fn the_default_adder_is_a_chain_of_multiply_adds() {
    let random = &mut Random(2);
    for _ in 0..5000 {
        let (dtype, is_wild) = (random.pick(&[Fp64, Fp32, Fp16, Bf16, E5M2]), random.below(2) == 0);
        let env = random_env(random);
        let [c, a1, b1, a2, b2] = std::array::from_fn(|_| operand(random, dtype, is_wild));
        let chain = num::compute(Op::Fma, dtype, [a1, b1, c], &env)
            .and_then(|sum| num::compute(Op::Fma, dtype, [a2, b2, sum], &env));
        let summation = Summation { adder: Adder::DEFAULT, order: SumOrder::Ascending, dtype, env };
        let (left, right) = (&Line::of(dtype, [a1, a2], &env), &Line::of(dtype, [b1, b2], &env));
        let total = summation.total(&Addends { start: c, left, right: Some(right), bias: None });
        assert_eq!(total, chain, "{dtype} {c:x} {a1:x} {b1:x} {a2:x} {b2:x} {env:?}");
    }
}

#[test]
fn machine_integers_give_what_the_plain_path_gives() {
    let (random, mut taken) = (&mut Random(3), 0);
    for _ in 0..20_000 {
        let adder = Adder {
            sum_terms: TermCount(random.pick(&[1, 2, 3, 4, 8, 16, 64])),
            sum_bits: AlignedBits(
                Some(random.below(130) as u32 >> random.below(3)).filter(|bits| bits % 5 != 1),
            ),
            sum_cut: random.pick(Rounding::ALL),
            sum_exponent: random.pick(ProductExponent::ALL),
            sum_addend: random.pick(Addend::ALL),
            sum_round: Rounding::Rne,
            sum_precision: Precision(random.pick(&[None, None, Some(1), Some(13)])),
            sum_tree: random.pick(Tree::ALL),
        };
        let (dtype, env) = (random.pick(&[Fp64, Fp32, Fp32, Tf32, Fp16, Bf16]), random_env(random));
        let summation = Summation { adder, order: random.pick(SumOrder::ALL), dtype, env };
        let (source, is_wild) =
            (random.pick(&[Fp64, Fp32, Fp16, Bf16, E4M3]), random.below(3) == 0);
        let count = random.below(if is_wild { 4 } else { 20 });
        let mut line =
            || Line::of(source, (0..count).map(|_| operand(random, source, is_wild)), &env);
        let (left, right) = (&line(), &line());
        let addends = &Addends {
            start: operand(random, dtype, is_wild),
            left,
            right: Some(right).filter(|_| random.below(4) != 0),
            bias: Some(operand(random, dtype, is_wild)).filter(|_| random.below(4) == 0),
        };
        if let Some(fast) = summation.on_machine_integers(addends) {
            assert_eq!(fast, summation.plainly(addends), "{summation:?} {addends:?}");
            taken += 1;
        }
    }
    assert!(taken > 10_000, "the fast path took only {taken} sums");
}
