//! What follows a mismatch: its causes, its replay, its page and its directed program.

mod accuracy;
mod c220;
mod causes;
mod directed;
mod dut;
#[path = "../common/page.rs"]
mod fenced;
mod manual;
#[path = "../common/model.rs"]
mod model;
mod page;
mod replay;
