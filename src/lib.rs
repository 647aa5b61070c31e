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

/// The library's version.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
