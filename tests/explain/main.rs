//! What follows a mismatch: its causes, its replay, its page and its directed program.

mod accuracy;
mod causes;
mod directed;
mod dut;
mod manual;
mod page;
mod replay;
