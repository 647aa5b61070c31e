//! Opening, ending and asking about an instance.

use libc::{c_char, c_double, c_int, c_uint, c_ulonglong};

use super::guard::{self, guard};
use super::registry::{self, change, report};
use super::{TILECOSIM_ABSENT, TILECOSIM_OK, convert};
use crate::Cosim;

/// The library's version, such as "1.2.3". The string lives as long as the process.
#[unsafe(no_mangle)]
pub extern "C" fn tilecosim_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// The words for this thread's last error or mismatch. They live until its next one.
#[unsafe(no_mangle)]
pub extern "C" fn tilecosim_message() -> *const c_char {
    guard::message()
}

/// Opens an instance. `options` is NAME=VALUE words, split and quoted as in a shell; a later word
/// overrides an earlier one. The handle is 0 after an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tilecosim_open(options: *const c_char, handle: *mut c_int) -> c_int {
    let handle = unsafe { convert::number(handle, "handle") };
    guard(|| {
        handle.required()?;
        let options = unsafe { convert::text(options, "options") }?;
        handle.offer(registry::open(options)?);
        Ok(TILECOSIM_OK)
    })
}

/// Says that a simulation starts. A simulator that restarts keeps the library loaded and closes
/// nothing, so from now on tilecosim_open closes an older instance whose folder it needs. The
/// SystemVerilog class calls this itself.
#[unsafe(no_mangle)]
pub extern "C" fn tilecosim_start_simulation() -> c_int {
    guard(|| {
        registry::orphan_all();
        Ok(TILECOSIM_OK)
    })
}

/// Gives the cycle and the simulation time of the reports that follow. A mismatch then says which
/// part of the waveform to open.
#[unsafe(no_mangle)]
pub extern "C" fn tilecosim_set_time(
    handle: c_int,
    cycle: c_ulonglong,
    seconds: c_double,
) -> c_int {
    change(handle, |cosim| cosim.set_time(cycle, seconds))
}

/// Cancels the open tags and resets the machine. Memory and earlier failures stay.
#[unsafe(no_mangle)]
pub extern "C" fn tilecosim_reset(handle: c_int) -> c_int {
    report(handle, Cosim::reset)
}

/// Fails the run for a reason that the bench found.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tilecosim_fail(handle: c_int, message: *const c_char) -> c_int {
    report(handle, |cosim| {
        let message = unsafe { convert::text(message, "message") }.map_err(|e| cosim.refuse(e))?;
        cosim.fail(message)
    })
}

/// Fails the run because the DUT makes no progress, naming the oldest open tag.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tilecosim_hang(handle: c_int, message: *const c_char) -> c_int {
    report(handle, |cosim| {
        let message = unsafe { convert::text(message, "message") }.map_err(|e| cosim.refuse(e))?;
        cosim.hang(message)
    })
}

/// Ends the run and writes its verdict. Returns TILECOSIM_OK only if the whole run passed.
#[unsafe(no_mangle)]
pub extern "C" fn tilecosim_finish(handle: c_int) -> c_int {
    report(handle, Cosim::finish)
}

/// Frees an instance. A run that was not finished fails.
#[unsafe(no_mangle)]
pub extern "C" fn tilecosim_close(handle: c_int) -> c_int {
    registry::remove(handle)
}

/// The value of "verdict", "steps", "mismatches", "checking", "summary", an option or a setting.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tilecosim_get(
    handle: c_int,
    name: *const c_char,
    value: *mut *const c_char,
) -> c_int {
    let value = unsafe { convert::string(value, "value") };
    change(handle, |cosim| {
        value.set(guard::answer(&cosim.get(unsafe { convert::text(name, "name") }?)?))
    })
}

/// Failure number `nth`, from 0, of the last call that answered TILECOSIM_MISMATCH, as its line of
/// mismatches.jsonl. The string may be longer than 64 KiB. Answers TILECOSIM_ABSENT past the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tilecosim_mismatch_json(
    handle: c_int,
    nth: c_uint,
    json: *mut *const c_char,
) -> c_int {
    let json = unsafe { convert::string(json, "json") };
    registry::with(handle, |cosim| {
        let Some(mismatch) = cosim.latest().get(nth as usize) else { return Ok(TILECOSIM_ABSENT) };
        let line = serde_json::to_string(mismatch).expect("a mismatch is plain data");
        json.set(guard::whole_answer(&line)).map(|()| TILECOSIM_OK)
    })
}
