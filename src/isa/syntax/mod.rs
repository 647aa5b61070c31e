//! One instruction as text. Each row's template is read in both directions.

mod cursor;
mod encode;
mod print;
mod register;
mod template;

pub use cursor::{Cursor, Symbols, SyntaxError, Value, hex_word};
pub use encode::encode;
pub use print::disassemble;
