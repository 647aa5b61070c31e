//! The instruction table of PTO and LinxISA, and everything that reads it.

pub mod body;
mod decode;
mod field;
mod form;
mod syntax;
mod table;

pub use decode::{Decoded, Illegal, decode, length};
pub use field::Field;
pub use form::{Form, TileOperation, Unit};
pub use syntax::{Cursor, SymbolTable, SyntaxError, Value, disassemble, encode, hex_word};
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

    /// Its place in the order of release.
    const fn release(self) -> u8 {
        match self {
            Self::Linx056 => 0,
            Self::Pto0583 => 1,
        }
    }
}

/// A range of revisions in the order of their release. An open end takes in those added later.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Revisions {
    first: Option<Revision>,
    last: Option<Revision>,
}

impl Revisions {
    pub const ALL: Self = Self { first: None, last: None };

    pub const fn since(self, first: Revision) -> Self {
        Self { first: Some(first), ..self }
    }

    pub const fn until(self, last: Revision) -> Self {
        Self { last: Some(last), ..self }
    }

    pub fn contains(self, revision: Revision) -> bool {
        self.first.is_none_or(|first| first.release() <= revision.release())
            && self.last.is_none_or(|last| revision.release() <= last.release())
    }
}

/// One value for each revision.
type PerRevision<T> = [T; Revision::ALL.len()];
