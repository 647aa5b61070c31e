//! The PTO and LinxISA machine. Names in backticks such as `ProbeDataAccess` are functions of the
//! PTO 0.58.3 ASL.

mod backdoor;
mod barg;
mod bits;
mod block;
mod fault;
mod machine;
pub mod names;
mod op;
mod own;
mod pes;
mod profile;
mod queue;
mod registers;
mod scalar;
mod system;
mod template;
pub mod tile;
mod trap;
pub mod vector;

pub use backdoor::{is_timer, trap_vector};
pub use fault::{Fault, FaultKind, Stop};
pub use machine::{Core, fetch};
pub use own::{started_unit, tile_start};
