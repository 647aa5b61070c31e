//! Instructions of the bench's own. If an answer is refused, the run cannot pass.

use libc::{c_char, c_int, c_uint, c_ulonglong};

use super::convert::{self, text};
use super::registry::{change, report, with};
use super::{TILECOSIM_ABSENT, TILECOSIM_OK, guard};
use crate::Field;

/// Declares the words of `length` bytes for which `(word & mask) == bits` as the bench's own, be they
/// standard instructions or not. Each step of one needs an answer before its tag is complete: calls
/// of tilecosim_expect_reg, _value and _bulk, or one of tilecosim_adopt.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tilecosim_declare_word(
    handle: c_int,
    bits: c_ulonglong,
    mask: c_ulonglong,
    name: *const c_char,
    length: c_uint,
) -> c_int {
    change(handle, |cosim| cosim.declare_word(bits, mask, unsafe { text(name, "name") }?, length))
}

/// Declares the tile operation with this code in `unit`, which is "tepl", "tlsu" or "cube", as the
/// bench's own. `like` is "", or names the standard operation whose operands and result shapes it
/// has. The answer goes to the tag of the block's BSTART.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tilecosim_declare_tile_operation(
    handle: c_int,
    unit: *const c_char,
    code: c_uint,
    name: *const c_char,
    like: *const c_char,
) -> c_int {
    change(handle, |cosim| {
        let (unit, name) = unsafe { (text(unit, "unit")?, text(name, "name")?) };
        cosim.declare_tile_operation(unit, code, name, unsafe { text(like, "like") }?)
    })
}

/// Gives a register write that an instruction of the bench's own must make. Here and in the next two
/// calls, `unknown` marks don't-care bits.
#[unsafe(no_mangle)]
pub extern "C" fn tilecosim_expect_reg(
    handle: c_int,
    tag: c_ulonglong,
    number: c_uint,
    value: c_ulonglong,
    unknown: c_ulonglong,
) -> c_int {
    report(handle, |cosim| cosim.expect_value(tag, Field::Reg(number), value, unknown))
}

/// Gives one field, such as TILECOSIM_FLAGS. For an instruction with no result, give its next pc.
#[unsafe(no_mangle)]
pub extern "C" fn tilecosim_expect_value(
    handle: c_int,
    tag: c_ulonglong,
    field: c_int,
    value: c_ulonglong,
    unknown: c_ulonglong,
) -> c_int {
    report(handle, |cosim| {
        let field = convert::field(field).map_err(|error| cosim.refuse(error))?;
        cosim.expect_value(tag, field, value, unknown)
    })
}

/// Gives `length` consecutive bytes, at most 512, placed as by tilecosim_compare_bulk.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tilecosim_expect_bulk(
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
        cosim.expect_data(tag, channel, run.at, run.bytes, run.unknown)
    })
}

/// Makes the model take the results of an instruction of the bench's own from the DUT. They are never
/// counted as compared.
#[unsafe(no_mangle)]
pub extern "C" fn tilecosim_adopt(handle: c_int, tag: c_ulonglong) -> c_int {
    report(handle, |cosim| cosim.adopt(tag))
}

/// If `tag` is one of the bench's own instructions and lacks an answer, gives the tag, the name and
/// the word of the oldest that does, and otherwise answers TILECOSIM_ABSENT. The backdoor reads the
/// operands of that oldest one. The name lives until this thread is given another string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tilecosim_unanswered(
    handle: c_int,
    tag: c_ulonglong,
    oldest: *mut c_ulonglong,
    name: *mut *const c_char,
    word: *mut c_ulonglong,
) -> c_int {
    let (oldest, word) =
        unsafe { (convert::number(oldest, "oldest"), convert::number(word, "word")) };
    let name = unsafe { convert::string(name, "name") };
    with(handle, |cosim| {
        let Some(found) = cosim.unanswered(tag) else { return Ok(TILECOSIM_ABSENT) };
        oldest.set(found.0)?;
        name.set(guard::answer(found.1))?;
        word.set(found.2).map(|()| TILECOSIM_OK)
    })
}
