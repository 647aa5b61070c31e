//! Step, compare and close a tag. If one of these calls is refused, the run cannot pass.

use libc::{c_char, c_int, c_uint, c_ulonglong};

use super::registry::report;
use super::{TILECOSIM_BEAT_BYTES, convert};
use crate::Field;

/// Reports one retired instruction, in program order. `tag` is the DUT's own id for it, which must
/// not be open. Bits of `word` beyond the instruction's length must be zero.
#[unsafe(no_mangle)]
pub extern "C" fn tilecosim_step(
    handle: c_int,
    tag: c_ulonglong,
    pc: c_ulonglong,
    word: c_ulonglong,
    cycle: c_ulonglong,
) -> c_int {
    report(handle, |cosim| cosim.step(tag, pc, word, cycle))
}

/// Reports one retired instruction as a line of assembly.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tilecosim_step_text(
    handle: c_int,
    tag: c_ulonglong,
    pc: c_ulonglong,
    text: *const c_char,
    cycle: c_ulonglong,
) -> c_int {
    report(handle, |cosim| {
        let text = unsafe { convert::text(text, "text") }.map_err(|error| cosim.refuse(error))?;
        cosim.step_text(tag, pc, text, cycle)
    })
}

/// Reports a write to register `number`, before or after the step. `unknown` marks X and Z bits.
#[unsafe(no_mangle)]
pub extern "C" fn tilecosim_compare_reg(
    handle: c_int,
    tag: c_ulonglong,
    number: c_uint,
    value: c_ulonglong,
    unknown: c_ulonglong,
) -> c_int {
    report(handle, |cosim| cosim.compare(tag, Field::Reg(number), value, unknown))
}

/// Reports one field, such as TILECOSIM_STATUS.
#[unsafe(no_mangle)]
pub extern "C" fn tilecosim_compare(
    handle: c_int,
    tag: c_ulonglong,
    field: c_int,
    value: c_ulonglong,
    unknown: c_ulonglong,
) -> c_int {
    report(handle, |cosim| {
        let field = convert::field(field).map_err(|error| cosim.refuse(error))?;
        cosim.compare(tag, field, value, unknown)
    })
}

/// Reports a beat of 64 bytes: byte i goes to `address + i` if bit i of `strobe` is set. For
/// TILECOSIM_TILE, `index` says which destination of the block, and `address` is a byte offset.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tilecosim_compare_beat(
    handle: c_int,
    tag: c_ulonglong,
    channel: c_int,
    index: c_uint,
    address: c_ulonglong,
    strobe: c_ulonglong,
    data: *const u32,
    unknown: *const u32,
) -> c_int {
    report(handle, |cosim| {
        let channel = convert::channel(channel, index).map_err(|error| cosim.refuse(error))?;
        let beat = unsafe { convert::run(address, TILECOSIM_BEAT_BYTES, data, unknown) };
        let beat = beat.map_err(|error| cosim.refuse(error))?;
        convert::each_strobed(beat, strobe, |run| {
            cosim.compare_data(tag, channel, run.at, run.bytes, run.unknown)
        })
    })
}

/// Reports `length` consecutive bytes, at most 512.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tilecosim_compare_bulk(
    handle: c_int,
    tag: c_ulonglong,
    channel: c_int,
    index: c_uint,
    address: c_ulonglong,
    length: c_uint,
    data: *const u32,
    unknown: *const u32,
) -> c_int {
    report(handle, |cosim| {
        let channel = convert::channel(channel, index).map_err(|error| cosim.refuse(error))?;
        let run = unsafe { convert::run(address, length, data, unknown) };
        let run = run.map_err(|error| cosim.refuse(error))?;
        cosim.compare_data(tag, channel, run.at, run.bytes, run.unknown)
    })
}

/// Closes a tag after its step: missing and extra effects are now errors, and the tag is free.
#[unsafe(no_mangle)]
pub extern "C" fn tilecosim_complete(handle: c_int, tag: c_ulonglong) -> c_int {
    report(handle, |cosim| cosim.complete(tag))
}

/// Closes a squashed tag. If it was stepped, every younger step is squashed with it.
#[unsafe(no_mangle)]
pub extern "C" fn tilecosim_cancel(handle: c_int, tag: c_ulonglong) -> c_int {
    report(handle, |cosim| cosim.cancel(tag))
}
