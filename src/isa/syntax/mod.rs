//! One instruction as text. Each row's template is read in both directions.

mod cursor;
mod encode;
mod expression;
mod print;
mod register;
mod template;

pub use cursor::{Cursor, SyntaxError, hex_word};
pub use encode::encode;
pub use expression::{SymbolTable, Symbols, Value};
pub use print::disassemble;
