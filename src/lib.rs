//! A bit-exact reference model and lock-step checker for tile accelerators.
//!
//! The items documented here are the stable Rust API. The hidden modules exist for this package's
//! own command-line tool, tests and benchmarks, and change without notice.

#[doc(hidden)]
pub mod c220;
#[doc(hidden)]
pub mod check;
#[doc(hidden)]
pub mod cosim;
#[doc(hidden)]
pub mod diff;
#[doc(hidden)]
pub mod exec;
#[doc(hidden)]
pub mod explain;
#[doc(hidden)]
pub mod file;
#[doc(hidden)]
pub mod isa;
#[doc(hidden)]
pub mod kernel;
#[doc(hidden)]
pub mod linxcore;
#[doc(hidden)]
pub mod machine;
#[doc(hidden)]
pub mod memory;
#[doc(hidden)]
pub mod model;
#[doc(hidden)]
pub mod num;
#[doc(hidden)]
pub mod program;
#[doc(hidden)]
pub mod random;
#[doc(hidden)]
pub mod record;
#[doc(hidden)]
pub mod report;
#[doc(hidden)]
pub mod setting;
#[doc(hidden)]
pub mod stimulus;
#[doc(hidden)]
pub mod text;
#[doc(hidden)]
pub mod tile;
#[doc(hidden)]
pub mod trace;

mod error;
mod ffi;

pub use cosim::{Cosim, Status};
pub use error::{Error, ErrorKind, Result};
pub use model::Isa;
pub use record::{Channel, Field};

/// The library's version.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
