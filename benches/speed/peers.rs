//! The peers, each a loop over one tile that gathers flags. Their modes are RNE.

use rustc_apfloat::ieee::{Float8E4M3FN, Single};
use rustc_apfloat::{Float, FloatConvert, Status};
use softfloat_sys::*;

/// Fills the output from one or two tiles.
pub type Peer = fn([&[u8]; 2], &mut [u8]) -> u8;

fn singles(bytes: &[u8]) -> impl Iterator<Item = float32_t> {
    bytes.as_chunks().0.iter().map(|&word| float32_t { v: u32::from_le_bytes(word) })
}

fn halves(bytes: &[u8]) -> impl Iterator<Item = float16_t> {
    bytes.as_chunks().0.iter().map(|&half| float16_t { v: u16::from_le_bytes(half) })
}

/// Writes what SoftFloat computes, and gives the flags that it raised.
fn gather<const N: usize>(output: &mut [u8], results: impl Iterator<Item = [u8; N]>) -> u8 {
    // SAFETY: here and below, SoftFloat takes and returns values, and its state is per thread.
    unsafe { softfloat_exceptionFlags_write_helper(0) };
    output.as_chunks_mut().0.iter_mut().zip(results).for_each(|(out, result)| *out = result);
    unsafe { softfloat_exceptionFlags_read_helper() }
}

pub fn to_fp16([input, _]: [&[u8]; 2], output: &mut [u8]) -> u8 {
    gather(output, singles(input).map(|x| unsafe { f32_to_f16(x) }.v.to_le_bytes()))
}

pub fn to_bf16([input, _]: [&[u8]; 2], output: &mut [u8]) -> u8 {
    gather(output, singles(input).map(|x| unsafe { f32_to_bf16(x) }.v.to_le_bytes()))
}

pub fn to_s32([input, _]: [&[u8]; 2], output: &mut [u8]) -> u8 {
    let convert = |x| unsafe { f32_to_i32(x, softfloat_round_near_even, true) } as i32;
    gather(output, singles(input).map(|x| convert(x).to_le_bytes()))
}

pub fn to_e4m3([input, _]: [&[u8]; 2], output: &mut [u8]) -> u8 {
    let mut status = Status::OK;
    for (out, x) in output.iter_mut().zip(singles(input)) {
        let result = Single::from_bits(x.v.into()).convert(&mut false);
        status |= result.status;
        *out = Float8E4M3FN::to_bits(result.value) as u8;
    }
    status.bits()
}

pub fn add_fp16([a, b]: [&[u8]; 2], output: &mut [u8]) -> u8 {
    let pairs = halves(a).zip(halves(b));
    gather(output, pairs.map(|(a, b)| unsafe { f16_add(a, b) }.v.to_le_bytes()))
}

/// The product of square row-major FP16 matrices: one FP32 FMA for each k, in ascending order.
pub fn matmul_fp16(factors: [&[u8]; 2], output: &mut [u8]) -> u8 {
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
