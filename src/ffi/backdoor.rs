//! The model's state. Each change takes effect after the steps so far.

use std::ptr::null;

use libc::{c_char, c_int, c_uint, c_ulonglong};

use super::convert::{self, OutBulk, text};
use super::registry::{change, report};
use crate::cosim::transfer_length;

/// Writes at most 512 bytes of the model's memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tilecosim_write_memory(
    handle: c_int,
    address: c_ulonglong,
    length: c_uint,
    data: *const u32,
) -> c_int {
    change(handle, |cosim| {
        cosim.write_memory(address, unsafe { convert::run(address, length, data, null()) }?.bytes)
    })
}

/// Reads at most 512 bytes of the model's memory, and their don't-care bits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tilecosim_read_memory(
    handle: c_int,
    address: c_ulonglong,
    length: c_uint,
    data: *mut u32,
    unknown: *mut u32,
) -> c_int {
    let bulk = unsafe { OutBulk::new(data, unknown) };
    change(handle, |cosim| {
        let mut bytes = vec![0; convert::bulk_length(length)?];
        let unknown = cosim.read_memory(address, &mut bytes)?;
        bulk.set(&bytes, &unknown)
    })
}

/// Writes `length` bytes, at most 1 GiB, of memory or of the tile that `tile` names. `tile` is ""
/// for memory. The bits that are set in `unknown` become don't-cares.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tilecosim_write_bytes(
    handle: c_int,
    tile: *const c_char,
    address: c_ulonglong,
    length: c_ulonglong,
    data: *const u32,
    unknown: *const u32,
) -> c_int {
    change(handle, |cosim| {
        let run = unsafe { convert::long_run(address, transfer_length(length)?, data, unknown) }?;
        match unsafe { text(tile, "tile") }? {
            "" => cosim.write_masked_memory(address, run.bytes, run.unknown),
            tile => cosim.write_masked_tile(tile, address, run.bytes, run.unknown),
        }
    })
}

/// Reads `length` bytes, at most 1 GiB, of memory or of a tile, and their don't-care bits. Each
/// buffer needs only `length` bytes, and no other byte is touched. After an error none is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tilecosim_read_bytes(
    handle: c_int,
    tile: *const c_char,
    address: c_ulonglong,
    length: c_ulonglong,
    data: *mut u32,
    unknown: *mut u32,
) -> c_int {
    change(handle, |cosim| {
        let mut bytes = vec![0; transfer_length(length)?];
        let mut mask = match unsafe { text(tile, "tile") }? {
            "" => cosim.read_memory(address, &mut bytes),
            tile => cosim.read_tile(tile, address, &mut bytes),
        }?;
        unsafe { convert::copy_out(&bytes, data, "data") }?;
        if unknown.is_null() {
            return Ok(());
        }
        mask.resize(bytes.len(), 0);
        unsafe { convert::copy_out(&mask, unknown, "unknown") }
    })
}

/// Writes a register, a control register, "pc" or "status", by name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tilecosim_write_reg(
    handle: c_int,
    name: *const c_char,
    value: c_ulonglong,
) -> c_int {
    change(handle, |cosim| cosim.write_reg(unsafe { text(name, "name") }?, value))
}

/// Reads a register, a control register, "pc" or "status", by name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tilecosim_read_reg(
    handle: c_int,
    name: *const c_char,
    value: *mut c_ulonglong,
) -> c_int {
    let value = unsafe { convert::number(value, "value") };
    change(handle, |cosim| value.set(cosim.read_reg(unsafe { text(name, "name") }?)?))
}

/// Creates a tile of don't-cares. `name` is a tile such as "t#1", or a hand such as "t" to push a
/// new one. `shape` is NAME=VALUE words: type, rows and cols, and optionally valid_rows,
/// valid_cols, layout and size in bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tilecosim_create_tile(
    handle: c_int,
    name: *const c_char,
    shape: *const c_char,
) -> c_int {
    change(handle, |cosim| unsafe { cosim.create_tile(text(name, "name")?, text(shape, "shape")?) })
}

/// The capacity of a tile in bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tilecosim_tile_size(
    handle: c_int,
    name: *const c_char,
    size: *mut c_uint,
) -> c_int {
    let size = unsafe { convert::number(size, "size") };
    change(handle, |cosim| size.set(cosim.tile_size(unsafe { text(name, "name") }?)? as c_uint))
}

/// Overwrites at most 512 bytes of a tile.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tilecosim_write_tile(
    handle: c_int,
    name: *const c_char,
    offset: c_ulonglong,
    length: c_uint,
    data: *const u32,
) -> c_int {
    change(handle, |cosim| {
        let run = unsafe { convert::run(offset, length, data, null()) }?;
        cosim.write_tile(unsafe { text(name, "name") }?, offset, run.bytes)
    })
}

/// Reads at most 512 bytes of a tile, and their don't-care bits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tilecosim_read_tile(
    handle: c_int,
    name: *const c_char,
    offset: c_ulonglong,
    length: c_uint,
    data: *mut u32,
    unknown: *mut u32,
) -> c_int {
    let bulk = unsafe { OutBulk::new(data, unknown) };
    change(handle, |cosim| {
        let mut bytes = vec![0; convert::bulk_length(length)?];
        let unknown = cosim.read_tile(unsafe { text(name, "name") }?, offset, &mut bytes)?;
        bulk.set(&bytes, &unknown)
    })
}

/// Loads a file into memory. `format` is "elf", "asm", "readmemh" or "raw", or empty to go by the
/// file. The last two are placed at `address`; the first two set the pc. Words that retire from the
/// file are checked against memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tilecosim_load(
    handle: c_int,
    path: *const c_char,
    format: *const c_char,
    address: c_ulonglong,
) -> c_int {
    change(handle, |cosim| unsafe {
        cosim.load(text(path, "path")?, text(format, "format")?, address)
    })
}

/// Makes the model take what is loaded from `first` to `last`, both included, from the DUT.
#[unsafe(no_mangle)]
pub extern "C" fn tilecosim_volatile_memory(
    handle: c_int,
    first: c_ulonglong,
    last: c_ulonglong,
) -> c_int {
    change(handle, |cosim| cosim.volatile_memory(first..=last))
}

/// Makes the model take a register from the DUT: each read of a control register, each write of any
/// other.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tilecosim_volatile_reg(handle: c_int, name: *const c_char) -> c_int {
    change(handle, |cosim| cosim.volatile_reg(unsafe { text(name, "name") }?))
}

/// Takes a trap that the model cannot predict, such as an interrupt, before the next step.
#[unsafe(no_mangle)]
pub extern "C" fn tilecosim_inject_trap(
    handle: c_int,
    cause: c_ulonglong,
    argument: c_ulonglong,
) -> c_int {
    report(handle, |cosim| cosim.inject_trap(cause, argument))
}
