//! The expected effects of an open tag. Each answers TILECOSIM_ABSENT if there is no such effect.

use libc::{c_int, c_uint, c_ulonglong};

use super::convert::{self, BULK_BYTES, OutBits, OutBulk};
use super::registry::with;
use super::{TILECOSIM_ABSENT, TILECOSIM_OK};
use crate::Result;

fn found(written: Option<Result<()>>) -> Result<c_int> {
    written.map_or(Ok(TILECOSIM_ABSENT), |written| written.map(|()| TILECOSIM_OK))
}

/// One expected field of an open tag, and its don't-care bits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tilecosim_predict(
    handle: c_int,
    tag: c_ulonglong,
    field: c_int,
    value: *mut c_ulonglong,
    unknown: *mut c_ulonglong,
) -> c_int {
    let bits = unsafe { OutBits::new(value, unknown) };
    with(handle, |cosim| {
        let expected = cosim.predict(tag, convert::field(field)?)?;
        found(expected.map(|(value, unknown)| bits.set(value, unknown)))
    })
}

/// Register write number `nth` of an open tag. Count from 0 until TILECOSIM_ABSENT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tilecosim_predict_reg(
    handle: c_int,
    tag: c_ulonglong,
    nth: c_uint,
    number: *mut c_uint,
    value: *mut c_ulonglong,
    unknown: *mut c_ulonglong,
) -> c_int {
    let (number, bits) =
        unsafe { (convert::number(number, "number"), OutBits::new(value, unknown)) };
    with(handle, |cosim| {
        let write = cosim.predict_regs(tag)?.get(nth as usize).copied();
        found(write.map(|(reg, value, unknown)| number.set(reg).and(bits.set(value, unknown))))
    })
}

/// Piece number `nth` of an open tag's data on a channel, at most 512 consecutive bytes. Count from
/// 0 until TILECOSIM_ABSENT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tilecosim_predict_bulk(
    handle: c_int,
    tag: c_ulonglong,
    channel: c_int,
    index: c_uint,
    nth: c_uint,
    address: *mut c_ulonglong,
    length: *mut c_uint,
    data: *mut u32,
    unknown: *mut u32,
) -> c_int {
    let address = unsafe { convert::number(address, "address") };
    let (length, bulk) =
        unsafe { (convert::number(length, "length"), OutBulk::new(data, unknown)) };
    with(handle, |cosim| {
        let (channel, expected) = (convert::channel(channel, index)?, cosim.expected(tag)?);
        let runs = expected.data().filter(|(on, _)| *on == channel);
        let piece = runs.flat_map(|(_, run)| run.chunks(BULK_BYTES)).nth(nth as usize);
        found(piece.map(|run| {
            address.set(run.at)?;
            length.set(run.bytes.len() as c_uint)?;
            bulk.set(run.bytes, run.unknown)
        }))
    })
}
