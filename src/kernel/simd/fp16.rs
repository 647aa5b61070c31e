//! The host's own conversions between FP16 and FP32, which only x86 is taken to have.

pub use host_instructions::*;

#[cfg(target_arch = "x86_64")]
mod host_instructions {
    use std::arch::x86_64::*;

    use bytemuck::cast;
    use once_cell::sync::Lazy;

    use crate::kernel::simd::vector::{LANES, LaneGroup};
    use crate::kernel::simd::{Vectors, host};
    use crate::num::{self, DType, Env};

    /// Whether [`narrow`] raises the flags of IEEE 754 here, which an emulator's may not. It is
    /// tried on each side of tininess, on an overflow and on a signalling NaN.
    pub fn is_native() -> bool {
        static IS_NATIVE: Lazy<bool> = Lazy::new(|| {
            let Some(base) = Vectors::best().map(Vectors::base) else { return false };
            [0x387f_efff, 0x387f_f000, 0x477f_f000, 0x7f80_0001u32].into_iter().all(|bits| {
                let (rows, output) = ([cast([bits; LANES])], &mut [0; 2 * LANES]);
                let ((), flags) = host::in_default_environment(|| narrow(base, 0, &rows, output));
                flags == num::convert(DType::Fp32, DType::Fp16, bits.into(), &Env::DEFAULT).flags
            })
        });
        *IS_NATIVE
    }

    fearless_simd::kernel!(
        pub fn widen(avx2: Avx2, input: &[u8], rows: &mut [LaneGroup]) {
            let outputs = rows.as_flattened_mut().as_chunks_mut::<32>().0;
            for (out, &halves) in outputs.iter_mut().zip(input.as_chunks::<16>().0) {
                *out = cast(_mm256_cvtph_ps(cast(halves)));
            }
        }
    );

    fearless_simd::kernel!(
        /// Rounds to nearest even, and writes `nan` for each NaN. The flags are the host's.
        pub fn narrow(avx2: Avx2, nan: u32, rows: &[LaneGroup], output: &mut [u8]) {
            for (out, &lanes) in output.as_chunks_mut::<{ 2 * LANES }>().0.iter_mut().zip(rows) {
                let [low, high]: [__m256; 2] = cast(lanes);
                let halves = _mm256_set_m128i(
                    _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(high),
                    _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(low),
                );
                let magnitudes = _mm256_and_si256(halves, _mm256_set1_epi16(0x7fff));
                let is_nan = _mm256_cmpgt_epi16(magnitudes, _mm256_set1_epi16(0x7c00));
                *out = cast(_mm256_blendv_epi8(halves, _mm256_set1_epi16(nan as i16), is_nan));
            }
        }
    );
}

#[cfg(not(target_arch = "x86_64"))]
mod host_instructions {
    use crate::kernel::simd::Base;
    use crate::kernel::simd::vector::LaneGroup;

    pub fn is_native() -> bool {
        false
    }

    pub fn narrow(_: Base, _: u32, _: &[LaneGroup], _: &mut [u8]) {
        unreachable!("FP16 is not native here")
    }
}
