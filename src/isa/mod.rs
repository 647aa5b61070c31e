//! The instruction table of PTO and LinxISA, and everything that reads it.

mod decode;
mod field;
mod form;
mod syntax;
mod table;

pub use decode::{Decoded, Illegal, decode, length};
pub use field::Field;
pub use form::{Form, TileOperation, Unit};
pub use syntax::{Cursor, Symbols, SyntaxError, Value, disassemble, encode, hex_word};
pub use table::{forms, operations};

/// A revision of the instruction set: a column of the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Revision {
    Pto0583,
    Linx056,
}

impl Revision {
    /// In the order of the table's columns.
    pub const ALL: [Self; 2] = [Self::Pto0583, Self::Linx056];
}

/// One value for each revision.
type PerRevision<T> = [T; Revision::ALL.len()];
