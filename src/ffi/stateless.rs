//! One lane or one word, with no instance. `options` is NAME=VALUE words: the target and settings.

use std::cell::Cell;

use libc::{c_char, c_int, c_uint, c_ulonglong};

use super::convert::{self, Out, text};
use super::guard::{answer, guard, tell};
use super::{TILECOSIM_ABSENT, TILECOSIM_OK};
use crate::cosim::Options;
use crate::data::record::Instruction;
use crate::isa::{self, Revision};
use crate::num::{Action, DType, Flagged, Question, Rounding};
use crate::settings::Settings;
use crate::{Error, Result};

thread_local! {
    /// A bench passes the same options with every lane, so the last ones are kept parsed.
    static PARSED: Cell<Option<Box<(String, Settings)>>> = const { Cell::new(None) };
}

unsafe fn with_settings(
    options: *const c_char,
    body: impl FnOnce(&Settings) -> Result<c_int>,
) -> c_int {
    guard(|| {
        let options = unsafe { text(options, "options") }?;
        // In an exit handler the thread's storage is gone, and nothing is kept.
        let parsed = match PARSED.try_with(Cell::take) {
            Ok(Some(parsed)) if parsed.0 == options => parsed,
            _ => Box::new((options.into(), Options::parse(options)?.settings)),
        };
        let status = body(&parsed.1);
        let _ = PARSED.try_with(|kept| kept.set(Some(parsed)));
        status
    })
}

fn revision(settings: &Settings) -> Result<Revision> {
    let isa = settings.isa;
    isa.revision()
        .ok_or_else(|| Error::usage(format_args!("{isa} has no encodings; use tilecosim_eval")))
}

pub(super) fn dtype(code: c_uint, name: &str) -> Result<DType> {
    let dtype = u8::try_from(code).ok().and_then(DType::from_code);
    dtype.ok_or_else(|| Error::usage(format_args!("`{name}` is {code}, which is no DataType code")))
}

/// RMode 0 leaves the mode to the operation.
pub(super) fn mode(code: c_uint) -> Result<Option<Rounding>> {
    let unknown = || Error::usage(format_args!("`rounding` is {code}; RMode codes are 0 to 7"));
    let mode = |index: c_uint| Rounding::ALL.get(index as usize).copied().ok_or_else(unknown);
    code.checked_sub(1).map(mode).transpose()
}

/// Writes the answer, or says why the ISA rejects the question.
fn lane(
    settings: &Settings,
    question: Question,
    outputs: (Out<c_ulonglong>, Out<c_uint>),
) -> Result<c_int> {
    revision(settings)?;
    match settings.answer(&question) {
        Ok(Flagged { value, flags }) => {
            outputs.1.offer(flags.bits().into());
            outputs.0.set(value).map(|()| TILECOSIM_OK)
        }
        Err(why) => Ok(tell(TILECOSIM_ABSENT, &why)),
    }
}

/// Converts one lane. Types and `rounding` are the DataType and RMode codes of B.DATR. The flags are
/// NV 1, DZ 2, OF 4, UF 8 and NX 16. Answers TILECOSIM_ABSENT if the ISA rejects the conversion.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tilecosim_convert(
    options: *const c_char,
    source_type: c_uint,
    result_type: c_uint,
    rounding: c_uint,
    saturate: c_uint,
    value: c_ulonglong,
    result: *mut c_ulonglong,
    flags: *mut c_uint,
) -> c_int {
    let outputs = unsafe { (convert::number(result, "result"), convert::number(flags, "flags")) };
    let body = |settings: &Settings| {
        let question = Question {
            action: Action::Convert(dtype(result_type, "result_type")?),
            dtype: dtype(source_type, "source_type")?,
            rounding: mode(rounding)?,
            saturate: saturate != 0,
            operands: [value, 0, 0],
        };
        lane(settings, question, outputs)
    };
    unsafe { with_settings(options, body) }
}

/// Computes one lane of an operation that `tilecosim eval` knows, such as "add" or "fma". Operands
/// that it does not have are ignored. The rest is as for tilecosim_convert.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tilecosim_compute(
    options: *const c_char,
    operation: *const c_char,
    data_type: c_uint,
    rounding: c_uint,
    saturate: c_uint,
    a: c_ulonglong,
    b: c_ulonglong,
    c: c_ulonglong,
    result: *mut c_ulonglong,
    flags: *mut c_uint,
) -> c_int {
    let outputs = unsafe { (convert::number(result, "result"), convert::number(flags, "flags")) };
    let body = |settings: &Settings| {
        let question = Question {
            action: Action::Compute(unsafe { text(operation, "operation") }?.parse()?),
            dtype: dtype(data_type, "data_type")?,
            rounding: mode(rounding)?,
            saturate: saturate != 0,
            operands: [a, b, c],
        };
        lane(settings, question, outputs)
    };
    unsafe { with_settings(options, body) }
}

/// Answers one line as `tilecosim eval` does, for any target.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tilecosim_eval(
    options: *const c_char,
    question: *const c_char,
    answer: *mut *const c_char,
) -> c_int {
    let output = unsafe { convert::string(answer, "answer") };
    let body = |settings: &Settings| {
        let line = settings.eval(unsafe { text(question, "question") }?)?;
        output.set(self::answer(&line)).map(|()| TILECOSIM_OK)
    };
    unsafe { with_settings(options, body) }
}

/// The length in bytes and the mnemonic of the instruction in the low bits of `word`. An illegal
/// one has a length, and answers TILECOSIM_ABSENT with the reason as the message.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tilecosim_decode(
    options: *const c_char,
    word: c_ulonglong,
    length: *mut c_uint,
    mnemonic: *mut *const c_char,
) -> c_int {
    let (length, mnemonic) =
        unsafe { (convert::number(length, "length"), convert::string(mnemonic, "mnemonic")) };
    let body = |settings: &Settings| {
        let (revision, value, bytes) = first(settings, word)?;
        length.set(bytes as c_uint)?;
        match isa::decode(revision, value, bytes) {
            Ok(decoded) => mnemonic.set(answer(decoded.form.mnemonic)).map(|()| TILECOSIM_OK),
            Err(illegal) => Ok(tell(TILECOSIM_ABSENT, &illegal.to_string())),
        }
    };
    unsafe { with_settings(options, body) }
}

/// The assembly text of the instruction in the low bits of `word`, at address `pc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tilecosim_disassemble(
    options: *const c_char,
    pc: c_ulonglong,
    word: c_ulonglong,
    text: *mut *const c_char,
) -> c_int {
    let output = unsafe { convert::string(text, "text") };
    let body = |settings: &Settings| {
        let (_, value, bytes) = first(settings, word)?;
        let line = settings.isa.disassemble(pc, &Instruction::Word { value, bytes: bytes as u8 });
        output.set(answer(&line)).map(|()| TILECOSIM_OK)
    };
    unsafe { with_settings(options, body) }
}

/// The first instruction of a fetched word, and its bytes.
fn first(settings: &Settings, word: u64) -> Result<(Revision, u64, usize)> {
    let revision = revision(settings)?;
    let bytes = isa::length(revision, word);
    Ok((revision, word & u64::MAX >> (64 - 8 * bytes), bytes))
}
