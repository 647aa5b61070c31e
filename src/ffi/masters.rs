//! Several PEs, other masters and replays. If one of these calls is refused, the run cannot pass.

use libc::{c_int, c_uint, c_ulonglong};

use super::registry::report;
use super::{TILECOSIM_BEAT_BYTES, convert};

/// Makes the calls that follow be about one PE; at first it is PE 0. With the setting `streams`,
/// that holds for every call about a tag, a register or a tile. With `pes`, it holds for a tile
/// block's results. The choice belongs to the instance, not to the calling thread.
#[unsafe(no_mangle)]
pub extern "C" fn tilecosim_select_pe(handle: c_int, pe: c_uint) -> c_int {
    report(handle, |cosim| cosim.select_pe(pe))
}

/// Reports that another master writes memory now: byte i of 64 goes to `address + i` if bit i of
/// `strobe` is set. `unknown` marks don't-care bits. A load may see any value that each byte held
/// while the load was in flight. This needs the setting `other_masters`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tilecosim_outside_write(
    handle: c_int,
    address: c_ulonglong,
    strobe: c_ulonglong,
    data: *const u32,
    unknown: *const u32,
) -> c_int {
    report(handle, |cosim| {
        let beat = unsafe { convert::run(address, TILECOSIM_BEAT_BYTES, data, unknown) };
        let beat = beat.map_err(|error| cosim.refuse(error))?;
        convert::each_strobed(beat, strobe, |run| {
            cosim.outside_write(run.at, run.bytes, run.unknown)
        })
    })
}

/// Reports that an instruction begins to execute, before or after its step. Without this call it is
/// in flight from its first result or its step, whichever comes first.
#[unsafe(no_mangle)]
pub extern "C" fn tilecosim_issue(handle: c_int, tag: c_ulonglong) -> c_int {
    report(handle, |cosim| cosim.issue(tag))
}

/// Discards what a tag has delivered so far, because the DUT executes its instruction again.
#[unsafe(no_mangle)]
pub extern "C" fn tilecosim_replay(handle: c_int, tag: c_ulonglong) -> c_int {
    report(handle, |cosim| cosim.replay(tag))
}
