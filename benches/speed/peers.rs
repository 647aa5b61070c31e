//! The peers, each a loop over one tile in RNE. All but the ceilings gather flags.

use std::ffi::c_int;
use std::hint::black_box;

use half::slice::{HalfBitsSliceExt, HalfFloatSliceExt};
use half::{bf16, f16};
use rustc_apfloat::ieee::{Float8E4M3FN, Single};
use rustc_apfloat::{Float, FloatConvert, Status};
use softfloat_sys::*;
use tilecosim::num::Flags;

/// Fills the output from one or two tiles.
pub type Peer = fn([&[u8]; 2], &mut [u8]) -> Flags;

fn singles(bytes: &[u8]) -> impl Iterator<Item = float32_t> {
    bytes.as_chunks().0.iter().map(|&word| float32_t { v: u32::from_le_bytes(word) })
}

fn halves(bytes: &[u8]) -> impl Iterator<Item = float16_t> {
    bytes.as_chunks().0.iter().map(|&half| float16_t { v: u16::from_le_bytes(half) })
}

/// Writes what SoftFloat computes, and gives the flags that it raised.
fn gather<const N: usize>(output: &mut [u8], results: impl Iterator<Item = [u8; N]>) -> Flags {
    // SAFETY: here and below, SoftFloat takes and returns values, and its state is per thread.
    unsafe { softfloat_exceptionFlags_write_helper(0) };
    output.as_chunks_mut().0.iter_mut().zip(results).for_each(|(out, result)| *out = result);
    // It has the five flags in the opposite order.
    Flags::from_bits_retain(unsafe { softfloat_exceptionFlags_read_helper() }.reverse_bits() >> 3)
}

pub fn to_fp16([input, _]: [&[u8]; 2], output: &mut [u8]) -> Flags {
    gather(output, singles(input).map(|x| unsafe { f32_to_f16(x) }.v.to_le_bytes()))
}

pub fn to_bf16([input, _]: [&[u8]; 2], output: &mut [u8]) -> Flags {
    gather(output, singles(input).map(|x| unsafe { f32_to_bf16(x) }.v.to_le_bytes()))
}

pub fn to_s32([input, _]: [&[u8]; 2], output: &mut [u8]) -> Flags {
    let convert = |x| unsafe { f32_to_i32(x, softfloat_round_near_even, true) } as i32;
    gather(output, singles(input).map(|x| convert(x).to_le_bytes()))
}

pub fn to_e4m3([input, _]: [&[u8]; 2], output: &mut [u8]) -> Flags {
    let mut status = Status::OK;
    for (out, x) in output.iter_mut().zip(singles(input)) {
        let result = Single::from_bits(x.v.into()).convert(&mut false);
        status |= result.status;
        *out = Float8E4M3FN::to_bits(result.value) as u8;
    }
    Flags::from_bits_retain(status.bits())
}

pub fn add_fp16([a, b]: [&[u8]; 2], output: &mut [u8]) -> Flags {
    let pairs = halves(a).zip(halves(b));
    gather(output, pairs.map(|(a, b)| unsafe { f16_add(a, b) }.v.to_le_bytes()))
}

/// The product of square row-major FP16 matrices: one FP32 FMA for each k, in ascending order.
pub fn matmul_fp16(factors: [&[u8]; 2], output: &mut [u8]) -> Flags {
    let [a, b] = factors.map(|it| Vec::from_iter(halves(it).map(|x| unsafe { f16_to_f32(x) })));
    let side = a.len().isqrt();
    let sums = a.chunks(side).flat_map(|row| {
        let b = &b;
        (0..side).map(move |col| {
            let terms = row.iter().zip(b[col..].iter().step_by(side));
            terms.fold(float32_t { v: 0 }, |sum, (&a, &b)| unsafe { f32_mulAdd(a, b, sum) })
        })
    });
    gather(output, sums.map(|sum| sum.v.to_le_bytes()))
}

pub const HORNER_STEPS: usize = 8;

/// Starts each lane from `c`, and takes it through some steps of `sum * x + c`.
pub fn horner([x, c]: [&[u8]; 2], output: &mut [u8]) -> Flags {
    let lane = |(x, c)| (0..HORNER_STEPS).fold(c, |sum, _| unsafe { f32_mulAdd(sum, x, c) });
    gather(output, singles(x).zip(singles(c)).map(|pair| lane(pair).v.to_le_bytes()))
}

unsafe extern "C" {
    safe fn expf(x: f32) -> f32;
    safe fn logf(x: f32) -> f32;
    safe fn feclearexcept(flags: c_int) -> c_int;
    safe fn fetestexcept(flags: c_int) -> c_int;
}

/// Writes what a function of the C library computes, and gives the flags that the host raised.
fn in_libm(function: extern "C" fn(f32) -> f32, input: &[u8], output: &mut [u8]) -> Flags {
    const ALL_EXCEPTIONS: c_int = 0x3d;
    let function = black_box(function);
    feclearexcept(ALL_EXCEPTIONS);
    for (out, x) in output.as_chunks_mut().0.iter_mut().zip(singles(input)) {
        *out = function(f32::from_bits(x.v)).to_le_bytes();
    }
    let raised = fetestexcept(ALL_EXCEPTIONS);
    Flags::from_bits_retain((raised & 1 | raised >> 1) as u8)
}

pub fn exp([input, _]: [&[u8]; 2], output: &mut [u8]) -> Flags {
    in_libm(expf, input, output)
}

pub fn log([input, _]: [&[u8]; 2], output: &mut [u8]) -> Flags {
    in_libm(logf, input, output)
}

pub fn ceiling_to_fp16([input, _]: [&[u8]; 2], output: &mut [u8]) -> Flags {
    bytemuck::cast_slice_mut::<u8, u16>(output)
        .reinterpret_cast_mut::<f16>()
        .convert_from_f32_slice(bytemuck::cast_slice(input));
    Flags::empty()
}

pub fn ceiling_to_bf16([input, _]: [&[u8]; 2], output: &mut [u8]) -> Flags {
    bytemuck::cast_slice_mut::<u8, u16>(output)
        .reinterpret_cast_mut::<bf16>()
        .convert_from_f32_slice(bytemuck::cast_slice(input));
    Flags::empty()
}

pub fn ceiling_add_fp16(terms: [&[u8]; 2], output: &mut [u8]) -> Flags {
    const LANES: usize = 512;
    let [a, b] = terms.map(|bytes| {
        bytemuck::cast_slice::<u8, u16>(bytes).reinterpret_cast::<f16>().chunks(LANES)
    });
    let outputs =
        bytemuck::cast_slice_mut::<u8, u16>(output).reinterpret_cast_mut::<f16>().chunks_mut(LANES);
    let [mut sums, mut others] = [[0.0; LANES]; 2];
    for ((out, a), b) in outputs.zip(a).zip(b) {
        a.convert_to_f32_slice(&mut sums);
        b.convert_to_f32_slice(&mut others);
        sums.iter_mut().zip(&others).for_each(|(sum, other)| *sum += other);
        out.convert_from_f32_slice(&sums);
    }
    Flags::empty()
}
