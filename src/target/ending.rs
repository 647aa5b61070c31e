//! How a program says that it is over, and whether it passed. `run` and `check` share these rules.

use crate::data::record::{Effects, Reg};
use crate::program::{Program, Segment};
use crate::target::Machine;

/// `acrc 1`, the system call. Its number is in x1, its arguments start in a0, and so does its result.
pub const SYSTEM_CALL: u64 = 0x0010_302b;
pub(super) const CALL_NUMBER: Reg = Reg(21);
pub const CALL_ARGUMENT: Reg = Reg(2);
/// The numbers of `exit` and `exit_group`.
const EXIT_CALLS: [u64; 2] = [93, 94];

/// The register of LinxCore's platform that takes an exit status.
const EXIT_REGISTER: u64 = 0x1000_0004;
/// The test finisher. Its low 16 bits say pass or fail, and the next 16 give a failure's status.
const FINISHER: u64 = 0x1000_9000;
const FINISHER_PASS: u64 = 0x5555;
const FINISHER_FAIL: u16 = 0x3333;

/// The exit status, if `word` is about to make the exit call.
pub fn exit_by_call(machine: &dyn Machine, word: u64) -> Option<u64> {
    let exits = word == SYSTEM_CALL && EXIT_CALLS.contains(&machine.reg(CALL_NUMBER).ok()?);
    machine.reg(CALL_ARGUMENT).ok().filter(|_| exits)
}

/// The exit status, if `effects` are a scalar store to an exit register. An address at which the
/// program has data of its own is plain memory.
#[inline]
pub fn exit_by_store(program: &Program, effects: &Effects) -> Option<u64> {
    let store = effects.stores.runs().next()?;
    if ![EXIT_REGISTER, FINISHER].contains(&store.at) || effects.stores.len() > 8 {
        return None;
    }
    let holds = |segment: &Segment| {
        store.at.wrapping_sub(segment.at) < segment.bytes.len() as u64
            || segment.zero_range().contains(&store.at)
    };
    if program.segments.iter().any(holds) {
        return None;
    }
    let value = store.bytes.iter().take(4).rfold(0, |value, &byte| value << 8 | u64::from(byte));
    Some(match store.at {
        EXIT_REGISTER => value,
        _ if value & 0xffff == FINISHER_PASS => 0,
        _ => (value >> 16).max(1),
    })
}

/// Whether `effects` tell the test finisher that the program's own checks failed.
#[inline]
pub fn stores_failure(effects: &Effects) -> bool {
    let store = effects.stores.runs().next().filter(|store| store.at == FINISHER);
    store.is_some_and(|store| store.bytes.starts_with(&FINISHER_FAIL.to_le_bytes()))
}
