//! Each fast path gives the bits and flags of the plain one, at every vector level of the host.
//!
//! A kernel returns the union of its lanes' flags, so one lane could hide another's. Most slices
//! here are therefore short, or hold one hard lane among lanes that raise nothing.

use tilecosim::base::random::Random;
use tilecosim::kernel::simd::Vectors;
use tilecosim::kernel::{integer, reference};
use tilecosim::num::DType::{self, *};
use tilecosim::num::{self, Env, Exact, Flags, MultiplyAdd, Op, Rounding};

use crate::inputs::{element, encodings, envs, packed, random_env, types};

/// Compares `fast` at each level with `plain`, on outputs that start as `before`. Says whether the
/// fast path took the work.
fn agree(
    before: &[u8],
    plain: impl FnOnce(&mut [u8]) -> Flags,
    fast: impl Fn(Vectors, &mut [u8]) -> Option<Flags>,
    what: impl Fn() -> String,
) -> bool {
    let mut expected = before.to_vec();
    let flags = plain(&mut expected);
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

fn converts_alike(src: DType, dst: DType, input: &[u8], env: &Env) -> bool {
    let lanes = input.len() * 8 / src.bits() as usize;
    agree(
        &vec![0xa5; (lanes * dst.bits() as usize).div_ceil(8)],
        |output| reference::convert(src, dst, input, output, env),
        |level, output| level.convert(src, dst, input, output, env),
        || format!("{src} to {dst}, {env:?}\ninput {input:02x?}"),
    )
}

fn maps_alike(op: Op, dtype: DType, inputs: &[Vec<u8>], env: &Env) -> bool {
    let inputs = Vec::from_iter(inputs.iter().map(Vec::as_slice));
    let bits = if op.is_comparison() { 1 } else { dtype.bits() as usize };
    agree(
        &vec![0xa5; (inputs[0].len() * 8 / dtype.bits() as usize * bits).div_ceil(8)],
        |output| reference::map(op, dtype, &inputs, output, env),
        |level, output| {
            integer::map(op, dtype, &inputs, output, env)
                .or_else(|| level.map(op, dtype, &inputs, output, env))
        },
        || format!("{op} {dtype}, {env:?}\ninputs {inputs:02x?}"),
    )
}

/// The results that the vector stages can write.
fn vector_results() -> impl Iterator<Item = DType> {
    types().filter(|&dst| dst.bits() <= 32 && !matches!(dst, HiF8 | E8M0))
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
        for (dst, env) in vector_results().flat_map(|dst| envs().map(move |env| (dst, env))) {
            // A binade of BF16.
            for lanes in input.chunks(256) {
                assert!(converts_alike(src, dst, lanes, &env), "{src} to {dst} was declined");
            }
        }
    }
}

#[test]
fn each_fp16_value_alone_raises_the_same_flags() {
    let random = &mut Random(1);
    for bits in encodings(Fp16) {
        let input = packed(Fp16, [bits; 16]);
        for dst in [Bf16, E4M3, E5M2, E2M1X2, S8, U16] {
            let env = Env::new(random.pick(Rounding::ALL), random.below(2) == 0);
            assert!(converts_alike(Fp16, dst, &input, &env));
        }
    }
}

#[test]
fn every_pair_converts_alike_under_any_policy() {
    let (random, mut taken) = (&mut Random(2), 0);
    for _ in 0..150_000 {
        let any = random.pick(DType::ALL);
        let (src, dst) = (random.pick(&[Fp32, any]), random.pick(DType::ALL));
        let hard = hard_lanes(random);
        let input = operands(random, src, &hard);
        taken += u32::from(converts_alike(src, dst, &input, &random_env(random)));
    }
    assert!(taken > 90_000, "{taken}");
}

#[test]
fn every_operation_maps_alike_under_any_policy() {
    let (random, mut taken) = (&mut Random(3), 0);
    for _ in 0..200_000 {
        let any = random.pick(DType::ALL);
        let (op, dtype) = (random.pick(Op::ALL), random.pick(&[Fp32, Fp16, Bf16, any, any]));
        if matches!(op, Op::Exp | Op::Log) {
            continue;
        }
        let hard = hard_lanes(random);
        let inputs = Vec::from_iter((0..op.arity()).map(|_| operands(random, dtype, &hard)));
        taken += u32::from(maps_alike(op, dtype, &inputs, &random_env(random)));
    }
    assert!(taken > 120_000, "{taken}");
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
                assert!(maps_alike(op, dtype, &inputs, &env), "{op} {dtype} was declined");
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
            let (dtype, env) = (random.pick(&[Fp32, Fp16, Bf16]), random_env(random));
            let hard = hard_lanes(random);
            let inputs = [(); 3].map(|()| operands(random, dtype, &hard));
            converts_alike(dtype, random.pick(DType::ALL), &inputs[0], &env);
            maps_alike(random.pick(&[Op::Add, Op::Div, Op::Fma, Op::Lt]), dtype, &inputs, &env);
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
    let results = &Vec::from_iter(vector_results());
    let sweep = |dst: Option<DType>, sign: u32| {
        let random = &mut Random(sign.into());
        for first in (sign..=sign + 0x7fff_ffff).step_by(LANES) {
            let input: [_; LANES] = std::array::from_fn(|n| (first + n as u32).to_le_bytes());
            let mut env = if dst.is_some() { Env::DEFAULT } else { random_env(random) };
            env.policy.fp4_underflow = Env::DEFAULT.policy.fp4_underflow;
            let dst = dst.unwrap_or_else(|| random.pick(results));
            assert!(converts_alike(Fp32, dst, input.as_flattened(), &env));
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
