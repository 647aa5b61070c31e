//! Vector files: one `eval` question a line, then a result and its flags, in hex.
//!
//! The question stays text here, so a file can hold whatever `eval` answers.

mod reader;
pub mod testfloat;
mod writer;

use crate::data::Bits;
pub use reader::Reader;
pub use writer::{OPERATION_CODES, header, operation_code, readmemh_word};

crate::choice! {
    /// How the lines of a vector file are laid out. `$readmemh` is written, but not read.
    pub enum Format { Vectors = "vectors", TestFloat = "testfloat", Readmemh = "readmemh" }
}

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
