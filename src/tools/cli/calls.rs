//! The system calls that `run` serves: those that musl makes to start a program and to print.
//!
//! The numbers and the errors are Linux's generic ones.

use tilecosim::Result;
use tilecosim::data::memory::Memory;
use tilecosim::data::record::Reg;
use tilecosim::target::Machine;
use tilecosim::target::ending::CALL_ARGUMENT;

const IOCTL: u64 = 29;
const WRITEV: u64 = 66;
const SET_TID_ADDRESS: u64 = 96;

const BAD_FILE: i64 = -9;
const INVALID_ARGUMENT: i64 = -22;
const NOT_A_TERMINAL: i64 = -25;

const THREAD_ID: i64 = 1;
const MAX_BUFFERS: u64 = 1024;
/// A longer write is cut short, as POSIX allows, and its result says so.
const MAX_WRITE_BYTES: usize = 1 << 20;

#[derive(Default)]
pub struct Served {
    /// The new value of a0.
    pub result: i64,
    pub standard_output: Vec<u8>,
    pub standard_error: Vec<u8>,
}

/// The answer to call `number`, if it is one that is served. `caller` holds the arguments.
pub fn serve(number: u64, caller: &dyn Machine, memory: &Memory) -> Result<Option<Served>> {
    let argument = |index| caller.reg(Reg(CALL_ARGUMENT.0 + index));
    let only = |result| Served { result, ..Served::default() };
    Ok(Some(match (number, argument(0)?) {
        (SET_TID_ADDRESS, _) => only(THREAD_ID),
        (IOCTL, 0..=2) => only(NOT_A_TERMINAL),
        (WRITEV, 1 | 2) if argument(2)? > MAX_BUFFERS => only(INVALID_ARGUMENT),
        (WRITEV, file @ (1 | 2)) => {
            let bytes = gather(memory, argument(1)?, argument(2)?);
            let written = only(bytes.len() as i64);
            match file {
                1 => Served { standard_output: bytes, ..written },
                _ => Served { standard_error: bytes, ..written },
            }
        }
        (IOCTL | WRITEV, _) => only(BAD_FILE),
        _ => return Ok(None),
    }))
}

/// The bytes of `count` buffers. `list` points to an address and a length for each.
fn gather(memory: &Memory, list: u64, count: u64) -> Vec<u8> {
    let word = |index: u64| {
        let mut bytes = [0; 8];
        memory.read(list.wrapping_add(8 * index), &mut bytes);
        u64::from_le_bytes(bytes)
    };
    let mut bytes = Vec::new();
    for buffer in 0..count {
        let start = bytes.len();
        let length = word(2 * buffer + 1).min((MAX_WRITE_BYTES - start) as u64);
        bytes.resize(start + length as usize, 0);
        memory.read(word(2 * buffer), &mut bytes[start..]);
    }
    bytes
}
