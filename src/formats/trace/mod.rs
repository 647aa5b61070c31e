//! `trace.jsonl`: a header, then one line for each call that the bench made, in order.

mod event;
mod reader;
mod unit;
mod usual;
mod version;
mod writer;

pub use event::{Event, Header, Retired};
pub use reader::{Reader, open_lines};
pub use unit::UnitCall;
pub use writer::Writer;
