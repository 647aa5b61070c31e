//! Tile blocks of PTO and LinxISA: headers, lane maps, tile registers and memory.

mod attributes;
mod bench;
mod compare;
mod convert;
mod eval;
mod faults;
#[path = "../common/page.rs"]
mod fenced;
mod floats;
mod indexed;
mod integers;
mod layouts;
mod manual;
mod oracle;
mod padding;
mod random;
mod registers;
mod shared;
mod strips;
mod transfer;
mod unknowns;
