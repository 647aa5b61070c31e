//! Checks the caller's arguments, and writes its outputs.

use libc::{c_char, c_int, c_uint, c_ulonglong};

use super::guard::MAX_TEXT_BYTES;
use super::*;
use crate::data::ByteRun;
use crate::{Channel, Error, Field, Result, Status};

pub(super) const BULK_BYTES: usize = TILECOSIM_BULK_BYTES as usize;

#[cold]
fn null(name: &str) -> Error {
    Error::usage(format_args!("`{name}` is a null pointer"))
}

/// A string argument. `pointer` is null or a C string that outlives the call.
pub unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<&'a str> {
    if pointer.is_null() {
        return Err(null(name));
    }
    match unsafe { libc::strnlen(pointer, MAX_TEXT_BYTES + 1) } {
        length @ ..=MAX_TEXT_BYTES => {
            let bytes = unsafe { std::slice::from_raw_parts(pointer.cast(), length) };
            str::from_utf8(bytes).map_err(|cause| Error::usage(format_args!("`{name}`: {cause}")))
        }
        _ => Err(Error::limit(format_args!("`{name}` is longer than 64 KiB"))),
    }
}

/// The length of a bulk call.
#[inline]
pub fn bulk_length(length: c_uint) -> Result<usize> {
    match length as usize {
        length @ ..=BULK_BYTES => Ok(length),
        _ => Err(Error::usage(format_args!(
            "`length` is {length}; one call takes {BULK_BYTES} bytes"
        ))),
    }
}

/// Data and its optional mask. Each pointer is null or has `length` readable bytes.
#[inline]
pub unsafe fn run<'a>(
    at: u64,
    length: c_uint,
    data: *const u32,
    unknown: *const u32,
) -> Result<ByteRun<'a>> {
    unsafe { long_run(at, bulk_length(length)?, data, unknown) }
}

/// [`run`], for a length that the caller has checked.
#[inline]
pub unsafe fn long_run<'a>(
    at: u64,
    length: usize,
    data: *const u32,
    unknown: *const u32,
) -> Result<ByteRun<'a>> {
    let bytes = |words: *const u32| {
        (!words.is_null()).then(|| unsafe { std::slice::from_raw_parts(words.cast(), length) })
    };
    let unknown = bytes(unknown).filter(|mask| !crate::data::all_zero(mask)).unwrap_or_default();
    Ok(ByteRun { at, bytes: bytes(data).ok_or_else(|| null("data"))?, unknown })
}

/// Fills a buffer that is null or has room for `bytes`.
pub unsafe fn copy_out(bytes: &[u8], buffer: *mut u32, name: &str) -> Result<()> {
    if buffer.is_null() {
        return Err(null(name));
    }
    unsafe { buffer.cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    Ok(())
}

/// Reports each run of consecutive bytes that `strobe` selects in a beat, until one mismatches.
#[inline]
pub fn each_strobed(
    mut rest: ByteRun,
    mut strobe: u64,
    mut report: impl FnMut(ByteRun) -> Result<Status>,
) -> Result<Status> {
    let mut status = Status::Ok;
    while strobe != 0 && status != Status::Mismatch {
        let gap = strobe.trailing_zeros();
        let length = (strobe >> gap).trailing_ones();
        let run;
        (run, rest) = rest.split(gap as usize).1.split(length as usize);
        strobe = strobe.unbounded_shr(gap + length);
        status = report(run)?;
    }
    Ok(status)
}

#[inline]
pub fn field(code: c_int) -> Result<Field> {
    Ok(match code {
        TILECOSIM_NEXT_PC => Field::NextPc,
        TILECOSIM_FLAGS => Field::Flags,
        TILECOSIM_STATUS => Field::Status,
        TILECOSIM_TRAP => Field::Trap,
        TILECOSIM_TRAP_ARGUMENT => Field::TrapArgument,
        _ => return Err(Error::usage(format_args!("`field` is {code}, which names no field"))),
    })
}

#[inline]
pub fn channel(code: c_int, index: c_uint) -> Result<Channel> {
    Ok(match code {
        TILECOSIM_TILE => Channel::Tile(index),
        TILECOSIM_STORE => Channel::Store,
        TILECOSIM_LOAD => Channel::Load,
        _ => return Err(Error::usage(format_args!("`channel` is {code}, which names no channel"))),
    })
}

/// An output. It is cleared on entry, since a simulator copies back whatever is there.
pub struct Out<T> {
    pointer: *mut T,
    name: &'static str,
}

impl<T> Out<T> {
    /// `pointer` is null or writable for as long as the `Out` lives.
    unsafe fn cleared(pointer: *mut T, name: &'static str, blank: T) -> Self {
        let out = Self { pointer, name };
        out.offer(blank);
        out
    }

    /// Writes an output that the caller must take.
    pub fn set(&self, value: T) -> Result<()> {
        self.offer(value);
        self.required()
    }

    pub fn required(&self) -> Result<()> {
        if self.pointer.is_null() { Err(null(self.name)) } else { Ok(()) }
    }

    /// Writes an output that the caller may decline with a null pointer.
    pub fn offer(&self, value: T) {
        if !self.pointer.is_null() {
            unsafe { self.pointer.write_unaligned(value) };
        }
    }
}

pub unsafe fn number<T: Default>(pointer: *mut T, name: &'static str) -> Out<T> {
    unsafe { Out::cleared(pointer, name, T::default()) }
}

pub unsafe fn string(pointer: *mut *const c_char, name: &'static str) -> Out<*const c_char> {
    unsafe { Out::cleared(pointer, name, c"".as_ptr()) }
}

/// A value and its optional don't-care bits.
pub struct OutBits(Out<c_ulonglong>, Out<c_ulonglong>);

impl OutBits {
    pub unsafe fn new(value: *mut c_ulonglong, unknown: *mut c_ulonglong) -> Self {
        unsafe { Self(number(value, "value"), number(unknown, "unknown")) }
    }

    pub fn set(&self, value: u64, unknown: u64) -> Result<()> {
        self.1.offer(unknown);
        self.0.set(value)
    }
}

/// A bulk buffer and its optional don't-care bits.
pub struct OutBulk(Out<[u8; BULK_BYTES]>, Out<[u8; BULK_BYTES]>);

impl OutBulk {
    pub unsafe fn new(data: *mut u32, unknown: *mut u32) -> Self {
        let buffer =
            |words: *mut u32, name| unsafe { Out::cleared(words.cast(), name, [0; BULK_BYTES]) };
        Self(buffer(data, "data"), buffer(unknown, "unknown"))
    }

    pub fn set(&self, bytes: &[u8], unknown: &[u8]) -> Result<()> {
        let padded =
            |bytes: &[u8]| std::array::from_fn(|index| bytes.get(index).copied().unwrap_or(0));
        self.1.offer(padded(unknown));
        self.0.set(padded(bytes))
    }
}
