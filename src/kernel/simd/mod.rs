//! The vector kernels, and the instruction sets that they run on.
//!
//! Every function here may decline with None, and then leaves its output untouched.

mod arithmetic;
mod dot;
mod fp16;
mod from_single;
mod functions;
mod host;
mod load;
mod matmul;
mod memo;
mod nearest;
mod pipeline;
mod prepared;
mod rows;
mod store;
mod table;
mod vector;
mod words;

use std::sync::atomic::{AtomicUsize, Ordering};

use fearless_simd::Level;
use once_cell::sync::Lazy;

use super::reference::Lanes;
use crate::num::Flags;
use pipeline::Pipeline;
pub use prepared::Prepared;
pub use vector::LANES;

/// The level that each host with vectors has. Most kernels are compiled for it alone, which halves
/// their build and leaves no code that only some hosts can test.
#[cfg(target_arch = "x86_64")]
type Base = fearless_simd::Avx2;
#[cfg(target_arch = "aarch64")]
type Base = fearless_simd::Neon;
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
type Base = fearless_simd::Fallback;

/// A vector instruction set that the host has. Those without FMA and per-lane shifts would gain
/// little, and are not offered.
#[derive(Clone, Copy, Debug)]
pub enum Vectors {
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    #[cfg(target_arch = "aarch64")]
    Neon(fearless_simd::Neon),
}

/// Evaluates `$work` with `$simd` as the level's token, in the default environment.
macro_rules! dispatch {
    ($vectors:expr, $simd:ident => $work:expr) => {
        host::in_default_environment(|| match $vectors {
            #[cfg(target_arch = "x86_64")]
            Vectors::Avx512($simd) => $work,
            #[cfg(target_arch = "x86_64")]
            Vectors::Avx2($simd) => $work,
            #[cfg(target_arch = "aarch64")]
            Vectors::Neon($simd) => $work,
        })
    };
}
use dispatch;

/// The place in [`Vectors::all`] of the level that kernels run at.
static CHOSEN: AtomicUsize = AtomicUsize::new(0);

impl Vectors {
    /// Each level that the host has, best first.
    pub fn all() -> &'static [Self] {
        static ALL: Lazy<Vec<Vectors>> = Lazy::new(|| {
            let level = Level::new();
            let offered: &[Option<Vectors>] = &[
                #[cfg(target_arch = "x86_64")]
                level.as_avx512().map(Vectors::Avx512),
                #[cfg(target_arch = "x86_64")]
                level.as_avx2().map(Vectors::Avx2),
                #[cfg(target_arch = "aarch64")]
                level.as_neon().map(Vectors::Neon),
            ];
            offered.iter().flatten().copied().collect()
        });
        &ALL
    }

    /// The level that kernels run at: the host's best, unless another was [forced](Self::force).
    pub fn best() -> Option<Self> {
        Self::all().get(CHOSEN.load(Ordering::Relaxed)).copied()
    }

    /// Makes every kernel of this process run at this level, for the benchmark.
    pub fn force(self) {
        let place = Self::all().iter().position(|level| level.name() == self.name());
        CHOSEN.store(place.expect("the host has this level"), Ordering::Relaxed);
    }

    pub fn name(self) -> &'static str {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => "AVX-512",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "AVX2",
            #[cfg(target_arch = "aarch64")]
            Self::Neon(_) => "NEON",
        }
    }

    fn base(self) -> Base {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(simd) => Level::Avx512(simd).as_avx2().expect("AVX-512 includes AVX2"),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(simd) => simd,
            #[cfg(target_arch = "aarch64")]
            Self::Neon(simd) => simd,
        }
    }

    pub(super) fn pipeline(self, lanes: &Lanes, output: &mut [u8]) -> Option<Flags> {
        let pipeline = Pipeline::new(self.base(), *lanes)?;
        Some(rows::with_scratch(|room| dispatch!(self, simd => pipeline.run(simd, room, output)).0))
    }
}
