//! Each fast path gives the bits and flags of the plain one, at every vector level of the host.
//!
//! A kernel returns the union of its lanes' flags, so one lane could hide another's. Most slices
//! here are therefore short, or hold one hard lane among lanes that raise nothing.

use tilecosim::base::random::Random;
use tilecosim::kernel::Path;
use tilecosim::kernel::reference::{self, Factors, Lanes, Work};
use tilecosim::kernel::simd::{Prepared, Vectors};
use tilecosim::num::DType::{self, *};
use tilecosim::num::{
    self, Adder, AlignedBits, Env, Exact, Flags, Formula, MultiplyAdd, Op, Precision, Rounding,
    Summation, TermCount, Tininess,
};
use tilecosim::settings::Settings;

use crate::inputs::{element, encodings, envs, packed, random_env, types};

/// A table that is made at once.
const TABLE: Path = Path::Table { patience: 0 };
const PATHS: [Path; 5] = [Path::Integers, Path::Nearest, Path::Words, TABLE, Path::Pipeline];

const FORMULAS: [Formula; 10] = [
    Formula::ShiftLeft,
    Formula::ShiftRight,
    Formula::Abs,
    Formula::Neg,
    Formula::Relu,
    Formula::Prelu,
    Formula::Remainder { floors: false, stepwise: false },
    Formula::Remainder { floors: true, stepwise: false },
    Formula::Remainder { floors: false, stepwise: true },
    Formula::Remainder { floors: true, stepwise: true },
];

/// Compares `fast` at each level with what the plain path made of an output that was `before`. Says
/// whether the fast path took the work.
fn matches(
    before: &[u8],
    (expected, flags): (&[u8], Flags),
    fast: impl Fn(Vectors, &mut [u8]) -> Option<Flags>,
    what: impl Fn() -> String,
) -> bool {
    let mut taken = true;
    for &level in Vectors::all() {
        let mut actual = before.to_vec();
        match fast(level, &mut actual) {
            Some(raised) => assert!(
                raised == flags && actual == expected,
                "{} {}\nplain {flags:?} {expected:02x?}\nfast  {raised:?} {actual:02x?}",
                level.name(),
                what()
            ),
            None => {
                assert_eq!(actual, before, "{} declined, but wrote: {}", level.name(), what());
                taken = false;
            }
        }
    }
    taken
}

/// The same, given the plain path.
fn agree(
    before: &[u8],
    plain: impl FnOnce(&mut [u8]) -> Flags,
    fast: impl Fn(Vectors, &mut [u8]) -> Option<Flags>,
    what: impl Fn() -> String,
) -> bool {
    let mut expected = before.to_vec();
    let flags = plain(&mut expected);
    matches(before, (&expected, flags), fast, what)
}

/// Compares every path with the plain one, and gives those that took the work.
fn alike(lanes: Lanes) -> Vec<Path> {
    let count = lanes.inputs[0].len() * 8 / lanes.src.bits() as usize;
    let before = vec![0xa5; (count * lanes.output_bits() as usize).div_ceil(8)];
    let mut expected = before.clone();
    let flags = lanes.run(0..count, &mut expected);
    let takes = |&path: &Path| {
        let fast = |level, output: &mut [u8]| path.run(Some(level), &lanes, output);
        matches(&before, (&expected, flags), fast, || format!("{path:?} {lanes:02x?}"))
    };
    PATHS.into_iter().filter(takes).collect()
}

fn converts_alike(src: DType, dst: DType, input: &[u8], env: &Env) -> Vec<Path> {
    alike(Lanes::of_conversion(src, dst, &[input], env))
}

fn maps_alike(work: Work, dtype: DType, inputs: &[Vec<u8>], env: &Env) -> Vec<Path> {
    let inputs = Vec::from_iter(inputs.iter().map(Vec::as_slice));
    alike(match work {
        Work::Op(op) => Lanes::of_map(op, dtype, &inputs, env),
        Work::Formula(formula) => Lanes::of_formula(formula, dtype, &inputs, env),
        Work::Convert => unreachable!("a conversion has two types"),
    })
}

fn maps() -> Vec<Work> {
    Op::ALL.iter().map(|&op| Work::Op(op)).chain(FORMULAS.map(Work::Formula)).collect()
}

/// Requires that each of `paths` is at least `least` times among those `taken`.
fn assert_often_taken(taken: &[Path], paths: &[Path], least: usize) {
    for path in paths {
        let count = taken.iter().filter(|&other| other == path).count();
        assert!(count >= least, "{path:?} took the work only {count} times");
    }
}

/// The default environment as often as any other, since some paths take little else.
fn usual_or_random_env(random: &mut Random) -> Env {
    if random.below(2) == 0 { Env::DEFAULT } else { random_env(random) }
}

/// The types that the vector kernels take.
fn narrow_types() -> impl Iterator<Item = DType> {
    types().filter(|dtype| dtype.bits() <= 32)
}

/// Which lanes of a slice of ragged length hold a hard operand: one, a few, or all.
fn hard_lanes(random: &mut Random) -> Vec<bool> {
    let longest = if random.below(40) == 0 { 2500 } else { 40 };
    let count = 16 + random.below(longest);
    let (one, rarity) = (random.below(count), random.pick(&[1, 20, u64::MAX, u64::MAX]));
    (0..count).map(|lane| lane == one || random.below(rarity) == 0).collect()
}

fn operands(random: &mut Random, dtype: DType, hard: &[bool]) -> Vec<u8> {
    let one = num::round_pack(Exact::ONE, dtype, &Env::DEFAULT).value;
    packed(dtype, hard.iter().map(|&hard| if hard { element(random, dtype) } else { one }))
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_host_with_avx2_gets_vector_kernels() {
    let offered = Vectors::all().iter().any(|level| level.name() == "AVX2");
    assert_eq!(offered, is_x86_feature_detected!("avx2"));
}

#[test]
#[cfg(target_arch = "aarch64")]
fn an_arm_host_gets_vector_kernels() {
    assert_eq!(Vectors::best().map(Vectors::name), Some("NEON"));
}

#[test]
fn every_source_of_16_bits_or_fewer_converts_alike() {
    for src in types().filter(|src| src.bits() <= 16) {
        let input = packed(src, encodings(src));
        for (dst, env) in narrow_types().flat_map(|dst| envs().map(move |env| (dst, env))) {
            // A binade of BF16.
            for lanes in input.chunks(256) {
                let taken = converts_alike(src, dst, lanes, &env);
                assert!(!taken.is_empty(), "{src} to {dst} was declined");
            }
        }
    }
}

#[test]
fn each_fp16_value_alone_raises_the_same_flags() {
    let (random, mut env) = (&mut Random(1), Env::DEFAULT);
    for bits in encodings(Fp16) {
        let input = packed(Fp16, [bits; 16]);
        if bits % 64 == 0 {
            env = Env::new(random.pick(Rounding::ALL), random.below(2) == 0);
        }
        for src in [Fp16, Bf16] {
            converts_alike(src, Fp32, &input, &Env::DEFAULT);
        }
        for dst in [Bf16, E4M3, E5M2, E2M1X2, S8, U16] {
            assert!(converts_alike(Fp16, dst, &input, &env).contains(&Path::Pipeline));
        }
    }
}

/// Each choice is kept for some slices, so that they meet what earlier ones left in a table.
#[test]
fn every_pair_converts_alike_under_any_policy() {
    let (random, mut taken) = (&mut Random(2), Vec::new());
    for _ in 0..15_000 {
        let any = random.pick(DType::ALL);
        let (src, dst) = (random.pick(&[Fp32, any]), random.pick(DType::ALL));
        let env = usual_or_random_env(random);
        for _ in 0..12 {
            let hard = hard_lanes(random);
            taken.extend(converts_alike(src, dst, &operands(random, src, &hard), &env));
        }
    }
    assert_often_taken(&taken, &[Path::Words, TABLE, Path::Pipeline], 5000);
    // Only x86 converts FP16 with its own instructions.
    let least = if cfg!(target_arch = "x86_64") { 5000 } else { 4000 };
    assert_often_taken(&taken, &[Path::Nearest], least);
}

#[test]
fn every_operation_maps_alike_under_any_policy() {
    let (random, maps, mut taken) = (&mut Random(3), maps(), Vec::new());
    let types = Vec::from_iter(types().filter(|&dtype| dtype != Fp64));
    for _ in 0..40_000 {
        let any = random.pick(&types);
        let dtype = random.pick(&[Fp32, Fp16, Bf16, Hf32, S32, U32, any, any, any]);
        let (work, env) = (random.pick(&maps), usual_or_random_env(random));
        for _ in 0..8 {
            let hard = hard_lanes(random);
            let inputs = [(); 3].map(|()| operands(random, dtype, &hard));
            taken.extend(maps_alike(work, dtype, &inputs, &env));
        }
    }
    assert_often_taken(&taken, &PATHS, 10_000);
}

#[test]
fn a_prepared_operation_is_alike() {
    let (random, mut taken) = (&mut Random(11), 0);
    for _ in 0..20_000 {
        let (op, env) = (random.pick(Op::ALL), usual_or_random_env(random));
        let hard = hard_lanes(random);
        let inputs = [(); 3].map(|()| operands(random, Fp32, &hard[..hard.len() / 16 * 16]));
        let inputs = inputs.each_ref().map(Vec::as_slice);
        taken += u32::from(agree(
            &vec![0xa5; inputs[0].len()],
            |output| Lanes::of_map(op, Fp32, &inputs, &env).run(0..output.len() / 4, output),
            |_, output| Prepared::map(op, Fp32, &env)?.run(inputs, output),
            || format!("{op}, {env:?}\ninputs {inputs:02x?}"),
        ));
    }
    assert!(taken > 1000, "{taken}");
}

#[test]
fn padding_is_ignored_or_passed_on_alike() {
    let (random, maps) = (&mut Random(7), maps());
    for _ in 0..10_000 {
        let (dtype, env) = (random.pick(&[Tf32, Hf32, E3M2]), usual_or_random_env(random));
        let (hard, stray) = (hard_lanes(random), if dtype == E3M2 { 0xc0 } else { 0xfff });
        let mut lane = |_| element(random, dtype) | random.bits() & stray;
        let inputs = [(); 3].map(|()| packed(dtype, hard.iter().map(&mut lane)));
        maps_alike(random.pick(&maps), dtype, &inputs, &env);
        converts_alike(dtype, random.pick(DType::ALL), &inputs[0], &env);
    }
}

/// A table's entry comes from the first lane that has its key, and must serve the last as well.
#[test]
fn a_table_serves_both_ends_of_each_key() {
    let random = &mut Random(8);
    for dst in types().filter(|dst| dst.is_float() && dst.bits() <= 8) {
        for (src, env) in [(Fp32, Env::DEFAULT), (Fp32, random_env(random)), (S32, Env::DEFAULT)] {
            let patterns = (0..1 << 16).flat_map(|high| [0, 1, 0xffff].map(|low| high << 16 | low));
            let elements = patterns.map(|bits: u64| match src {
                Fp32 => bits,
                _ => num::convert(Fp32, S32, bits, &Env::DEFAULT).value,
            });
            for lanes in packed(src, elements).chunks(4 * 48) {
                let taken = converts_alike(src, dst, lanes, &env);
                assert!(taken.contains(&TABLE) || env.is_hybrid(src, dst), "{src} to {dst}");
            }
        }
    }
}

/// Products, quotients and conversions within two last places of the least normal or of overflow.
#[test]
fn results_at_the_ends_of_the_normal_range_raise_the_same_flags() {
    let random = &mut Random(9);
    for dtype in [Fp32, Tf32, Hf32, Fp16, Bf16] {
        let float = dtype.float().unwrap();
        let (unit, least_normal) = (1 << float.padding, 1 << (float.fraction_bits + float.padding));
        let (one, mut taken) =
            (num::round_pack(Exact::ONE, dtype, &Env::DEFAULT).value, Vec::new());
        for _ in 0..6000 {
            let mut env = Env::DEFAULT;
            env.policy.tininess = random.pick(Tininess::ALL);
            let edge = random.pick(&[least_normal, dtype.largest()]);
            let (op, inverse) = random.pick(&[(Op::Mul, Op::Div), (Op::Div, Op::Mul)]);
            let b = one - least_normal + random.below(2 * least_normal / unit) * unit;
            let a = num::compute(inverse, dtype, [edge, b, 0], &env).value + random.below(3) * unit
                - unit;
            let inputs = [a, b].map(|bits| packed(dtype, [bits; 16]));
            taken.extend(maps_alike(Work::Op(op), dtype, &inputs, &env));

            let quarter = (1 << (23 - float.fraction_bits)) / 4;
            let single = num::convert(dtype, Fp32, edge, &env).value + random.below(9) * quarter;
            let single = single - 4 * quarter + random.below(3) - 1;
            converts_alike(Fp32, dtype, &packed(Fp32, [single; 16]), &env);
        }
        let is_native = cfg!(target_arch = "x86_64") || dtype != Fp16;
        assert_often_taken(&taken, &[Path::Nearest], if is_native { 1500 } else { 0 });
    }
}

/// The pipeline takes these products in FP32, where only the normal ones are exact.
#[test]
fn short_products_at_the_ends_of_the_range_of_fp32_are_alike() {
    let random = &mut Random(12);
    for _ in 0..20_000 {
        let dtype = random.pick(&[Tf32, Hf32, Bf16]);
        let env = Env::new(random.pick(Rounding::ALL), false);
        let edge = random.pick(&[-140, -126, 127]);
        let [a, b, c] = [edge / 2, edge - edge / 2, edge.max(-126)].map(|exponent: i32| {
            let field = (exponent + 127) as u64 - random.below(2);
            let single = field << 23 | random.bits() & 0x807f_ffff;
            num::convert(Fp32, dtype, single, &Env::DEFAULT).value
        });
        let inputs = [a, b, c].map(|bits| packed(dtype, [bits; 16]));
        for op in [Op::Mul, Op::Fma] {
            let taken = maps_alike(Work::Op(op), dtype, &inputs[..op.arity()], &env);
            assert!(taken.contains(&Path::Pipeline), "{op} {dtype} was declined");
        }
    }
}

#[test]
fn every_16_bit_operand_maps_alike() {
    let random = &mut Random(4);
    for (dtype, env) in [Fp16, Bf16].into_iter().flat_map(|it| envs().map(move |env| (it, env))) {
        let all = Vec::from_iter(encodings(dtype));
        for op in [Op::Add, Op::Sub, Op::Mul, Op::Div, Op::Fma, Op::Sqrt, Op::Recip, Op::Max] {
            for lanes in all.chunks(64) {
                // Partners of about the same size and either sign, so that sums cancel.
                let spread = 1 << random.below(16);
                let mut near = |bits: &u64| bits ^ random.below(spread) ^ random.bits() & 0x8000;
                let mut inputs = vec![packed(dtype, lanes.iter().copied())];
                inputs.resize_with(op.arity(), || packed(dtype, lanes.iter().map(&mut near)));
                let taken = maps_alike(Work::Op(op), dtype, &inputs, &env);
                assert!(taken.contains(&Path::Pipeline), "{op} {dtype} was declined");
            }
        }
    }
}

#[test]
fn matrix_products_of_any_size_are_alike() {
    let (random, mut taken) = (&mut Random(5), 0);
    for _ in 0..4000 {
        let dtype = random.pick(&[Fp32, Fp32, Fp32, S32, U32]);
        let sizes @ [m, n, k] = [14, 70, 5].map(|bound| 1 + random.below(bound) as usize);
        let rarity = random.pick(&[1, 10, 100, 400]);
        let [a, b, sums] = [m * k, k * n, m * n].map(|count| {
            let hard = Vec::from_iter((0..count).map(|_| random.below(rarity) == 0));
            operands(random, dtype, &hard)
        });
        let mut env = if random.below(3) == 0 { random_env(random) } else { Env::DEFAULT };
        env.policy.multiply_add = random.pick(MultiplyAdd::ALL);
        taken += u32::from(agree(
            &sums,
            |sums| reference::matmul(dtype, sizes, &a, &b, sums, &env),
            |level, sums| level.matmul(dtype, sizes, &a, &b, sums, &env),
            || format!("{dtype} {sizes:?}, {env:?}\na {a:02x?}\nb {b:02x?}\nsums {sums:02x?}"),
        ));
    }
    assert!(taken > 2000, "{taken}");
}

#[test]
fn a_product_that_rounds_up_to_the_least_normal_is_tiny_only_before_rounding() {
    let [a, b] = [0x3f7f_fffe, 0x0080_0001].map(|bits| packed(Fp32, [bits]));
    for (tininess, flags) in [(Tininess::Before, Flags::UNDERFLOW), (Tininess::After, Flags::NX)] {
        let (mut env, mut sum) = (Env::DEFAULT, [0; 4]);
        env.policy.tininess = tininess;
        assert_eq!(tilecosim::kernel::matmul(Fp32, [1; 3], &a, &b, &mut sum, &env), flags);
        assert_eq!(sum, f32::MIN_POSITIVE.to_le_bytes());
    }
}

#[test]
fn products_in_the_multi_term_adder_are_alike() {
    let (random, mut taken) = (&mut Random(10), 0);
    let usual = Settings::new(tilecosim::Isa::Pto).summation(Fp32, None, false);
    for _ in 0..20_000 {
        let adder = Adder {
            sum_terms: TermCount(random.pick(&[1, 2, 4, 16, 64])),
            sum_bits: AlignedBits(Some(random.pick(&[0, 3, 13, 23, 25, 44, 45]))),
            sum_precision: Precision(random.pick(&[None, None, Some(1), Some(13), Some(40)])),
            ..usual.adder
        };
        let env = Env { rounding: random.pick(Rounding::ALL), ..usual_or_random_env(random) };
        let summation = &Summation { adder, env, ..usual };
        let longest = random.pick(&[3, 3, 10, 80]);
        let sizes @ [m, n, k] = [2, 11, longest].map(|bound| 1 + random.below(bound) as usize);
        let types =
            [(); 2].map(|()| random.pick(&[Fp16, Fp16, Bf16, Fp32, Tf32, E4M3, E5M2, HiF8]));
        let (rarity, zeros) = (random.pick(&[1, 10, 100]), random.pick(&[1, 3, 100, 100]));
        let [a, b, sums, bias] = [(types[0], m * k), (types[1], k * n), (Fp32, m * n), (Fp32, n)]
            .map(|(dtype, count)| {
                let sign = dtype.float().unwrap().sign;
                let moderate = |random: &mut Random| {
                    let significand = u128::from(random.bits() >> random.pick(&[40, 62]));
                    let value =
                        Exact { negative: random.below(2) == 0, significand, exponent: -20 };
                    num::round_pack(value, dtype, &Env::DEFAULT).value
                };
                packed(
                    dtype,
                    (0..count).map(|_| match (random.below(rarity), random.below(zeros)) {
                        (0, _) => element(random, dtype),
                        (_, 0) => random.pick(&[0, sign]),
                        _ => moderate(random),
                    }),
                )
            });
        let bias = Some(&bias[..]).filter(|_| random.below(3) == 0);
        let factors = &Factors { sizes, a: (types[0], &a), b: (types[1], &b), bias };
        taken += u32::from(agree(
            &sums,
            |sums| reference::dot(summation, factors, 0..m * n, sums),
            |level, sums| level.dot(summation, factors, sums),
            || format!("{summation:?}\n{factors:02x?}\nsums {sums:02x?}"),
        ));
    }
    assert!(taken > 10_000, "{taken}");
}

#[test]
fn zero_times_infinity_is_invalid_though_the_sum_is_already_nan() {
    let [a, b, sums] = [0, 0x7f80_0000, 0x7fc0_0000].map(|bits| packed(Fp32, [bits]));
    for level in Vectors::all() {
        let flags = level.matmul(Fp32, [1; 3], &a, &b, &mut sums.clone(), &Env::DEFAULT);
        assert_eq!(flags, Some(Flags::NV));
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn the_callers_float_environment_changes_nothing_and_is_kept() {
    use std::arch::asm;

    fn exchange(new: u32) -> u32 {
        let mut old = 0u32;
        // SAFETY: no reserved bit is set, and the thread does no float arithmetic of its own.
        unsafe { asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &raw mut old, in(reg) &new) };
        old
    }

    let random = &mut Random(6);
    // Flushing and rounding up; rounding down with every flag set; every trap enabled.
    for mxcsr in [0xdfc0, 0x3fbf, 0x0000] {
        let saved = exchange(mxcsr);
        for _ in 0..2000 {
            let (dtype, env) = (random.pick(&[Fp32, Fp16, Bf16, S32]), usual_or_random_env(random));
            let hard = hard_lanes(random);
            let inputs = [(); 3].map(|()| operands(random, dtype, &hard));
            converts_alike(dtype, random.pick(DType::ALL), &inputs[0], &env);
            maps_alike(random.pick(&maps()), dtype, &inputs, &env);
            let [a, b, sums] = [(); 3].map(|()| operands(random, Fp32, &[true; 4]));
            agree(
                &sums,
                |sums| reference::matmul(Fp32, [2; 3], &a, &b, sums, &Env::DEFAULT),
                |level, sums| level.matmul(Fp32, [2; 3], &a, &b, sums, &Env::DEFAULT),
                || format!("a product under MXCSR {mxcsr:#x}"),
            );
        }
        assert_eq!(exchange(saved), mxcsr);
    }
}

/// Every input goes to four types in RNE, and once to a type, mode and policy chosen at random.
#[test]
#[ignore = "takes minutes in a release build"]
fn every_fp32_input_converts_alike() {
    const LANES: usize = 1 << 10;
    let results = &Vec::from_iter(narrow_types());
    let sweep = |dst: Option<DType>, sign: u32| {
        let random = &mut Random(sign.into());
        for first in (sign..=sign + 0x7fff_ffff).step_by(LANES) {
            let input: [_; LANES] = std::array::from_fn(|n| (first + n as u32).to_le_bytes());
            let mut env = if dst.is_some() { Env::DEFAULT } else { random_env(random) };
            env.policy.fp4_underflow = Env::DEFAULT.policy.fp4_underflow;
            let dst = dst.unwrap_or_else(|| random.pick(results));
            let taken = converts_alike(Fp32, dst, input.as_flattened(), &env);
            assert!(!taken.is_empty() || env.is_hybrid(Fp32, dst), "{dst} was declined");
        }
    };
    for dst in [Some(Fp16), None, Some(Bf16), Some(E4M3), Some(S32)] {
        std::thread::scope(|scope| {
            scope.spawn(|| sweep(dst, 1 << 31));
            sweep(dst, 0);
        });
        println!("alike to {}", dst.map_or("a random type", DType::name));
    }
}
