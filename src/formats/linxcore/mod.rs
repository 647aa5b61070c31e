//! The commit traces of LinxCore, its QEMU and its models, read as they are.

mod commit;
mod gaps;
pub mod keys;
mod parse;
mod reader;
mod socket;

pub use commit::{Commit, Value, only_pushes};
pub use gaps::Gaps;
pub use parse::Parser;
pub use reader::{Dialect, Reader, Retirement, Source};
