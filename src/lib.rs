//! A bit-exact reference model and lock-step checker for tile accelerators.
//!
//! The items documented here are the stable Rust API. The hidden modules exist for this package's
//! own command-line tool, tests and benchmarks, and change without notice.

#[doc(hidden)]
pub mod base;
#[doc(hidden)]
pub mod check;
#[doc(hidden)]
pub mod cosim;
#[doc(hidden)]
pub mod coverage;
#[doc(hidden)]
pub mod data;
#[doc(hidden)]
pub mod explain;
#[doc(hidden)]
pub mod formats;
#[doc(hidden)]
pub mod isa;
#[doc(hidden)]
pub mod kernel;
#[doc(hidden)]
pub mod num;
#[doc(hidden)]
pub mod program;
#[doc(hidden)]
pub mod settings;
#[doc(hidden)]
pub mod target;

mod ffi;

pub use base::error::{Error, ErrorKind, Result};
pub use base::isa::Isa;
pub use cosim::{Cosim, Status};
pub use data::record::{Channel, Field};

/// What a bench for a bare unit gives to [`Cosim`].
///
/// ```
/// use tilecosim::unit::{Answer, DType, Lane, Rounding};
/// use tilecosim::{Cosim, Status};
///
/// let mut cosim = Cosim::open("out=none")?;
/// let tie = Lane::convert(DType::Fp32, DType::Fp16, 0x3f80_1000).rounding(Rounding::Rne);
/// assert_eq!(cosim.check_lane(&tie, Answer::new(Some(0x3c01), None), 0)?, Status::Mismatch);
/// assert!(cosim.message().contains("rounding=RNA"));
/// # Ok::<(), tilecosim::Error>(())
/// ```
pub mod unit {
    pub use crate::num::{DType, Op, Rounding};
    pub use crate::target::unit::{Answer, Lane, TileOperation};
}

/// The library's version.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
