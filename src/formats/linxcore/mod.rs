//! The commit traces of LinxCore, its QEMU and its models, read as they are.

mod commit;
pub mod keys;
mod parse;
mod reader;

pub use commit::{Commit, Value, only_pushes};
pub use parse::Parser;
pub use reader::{Dialect, Reader, Retirement, Source};
