//! The instruction table of PTO and LinxISA, and everything that reads it.

/// A revision of the instruction set: a column of the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Revision {
    Pto0583,
    Linx056,
}
