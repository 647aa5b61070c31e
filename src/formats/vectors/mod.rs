//! Vector files: one `eval` question a line, then a result and its flags, in hex.
//!
//! The question stays text here, so a file can hold whatever `eval` answers.

mod reader;
pub mod testfloat;
mod writer;

use crate::data::Bits;
pub use reader::Reader;
pub use writer::{Codes, header};

/// One line of a vector file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Vector {
    /// The number of its line, from 1.
    pub line: u64,
    /// What `eval` would be asked. The reader has not checked it.
    pub question: String,
    /// None if it was not observed. Unknown bits were written as `x` or `z`.
    pub result: Option<Bits>,
    pub flags: Option<Bits>,
}
