//! The one place where errors and panics become a status and a message.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, CString};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::thread::LocalKey;

use libc::{c_char, c_int};

use super::*;
use crate::{Error, ErrorKind};

/// The longest string that crosses the boundary, in either direction.
pub(super) const MAX_TEXT_BYTES: usize = 1 << 16;

thread_local! {
    static MESSAGE: RefCell<CString> = RefCell::default();
    static ANSWER: RefCell<CString> = RefCell::default();
    /// The message, once `MESSAGE` has been destroyed. A `Cell` of a reference has no destructor.
    static LATE_MESSAGE: Cell<&'static CStr> = const { Cell::new(c"") };
    static IN_CALL: Cell<bool> = const { Cell::new(false) };
}

/// Keeps `text` until this thread keeps another in the same place. A C++ static destructor or an
/// `atexit` handler may call after the thread's storage is gone. It then gets the text as an error,
/// and that copy is never freed.
fn keep(
    place: &'static LocalKey<RefCell<CString>>,
    text: &str,
) -> Result<*const c_char, &'static CStr> {
    let owned = || CString::new(text.replace('\0', "\\0")).unwrap_or_default();
    let store = |kept: &RefCell<CString>| {
        kept.replace(owned());
        kept.borrow().as_ptr()
    };
    place.try_with(store).map_err(|_| &*Box::leak(owned().into_boxed_c_str()))
}

/// A string to hand to the caller.
pub fn answer(text: &str) -> *const c_char {
    whole_answer(shortened(text))
}

/// The same, for text that would be of no use if it were cut.
pub fn whole_answer(text: &str) -> *const c_char {
    keep(&ANSWER, text).unwrap_or_else(CStr::as_ptr)
}

fn shortened(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_TEXT_BYTES)]
}

pub fn message() -> *const c_char {
    MESSAGE.try_with(|kept| kept.borrow().as_ptr()).unwrap_or(LATE_MESSAGE.get().as_ptr())
}

/// Returns `status`, and keeps its message.
#[cold]
pub fn tell(status: c_int, message: &str) -> c_int {
    if let Err(late) = keep(&MESSAGE, shortened(message)) {
        LATE_MESSAGE.set(late);
    }
    status
}

#[cold]
fn refusal(error: &Error) -> c_int {
    let status = match error.kind() {
        ErrorKind::Usage => TILECOSIM_ERROR_USAGE,
        ErrorKind::Io => TILECOSIM_ERROR_IO,
        ErrorKind::Limit => TILECOSIM_ERROR_LIMIT,
        ErrorKind::Unmodelled => TILECOSIM_ERROR_UNMODELLED,
    };
    tell(status, &error.to_string())
}

/// The default hook prints a panic. Inside our calls it becomes the message instead.
fn silence_panics() {
    let earlier = panic::take_hook();
    panic::set_hook(Box::new(move |info| match IN_CALL.get() {
        true => drop(tell(TILECOSIM_ERROR_PANIC, &format!("a bug in tilecosim: {info}"))),
        false => earlier(info),
    }));
}

/// Runs the body of an exported function.
#[inline]
pub fn guard(body: impl FnOnce() -> crate::Result<c_int>) -> c_int {
    static SILENCED: Once = Once::new();
    SILENCED.call_once(silence_panics);
    IN_CALL.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| body().unwrap_or_else(|e| refusal(&e))));
    IN_CALL.set(false);
    outcome.unwrap_or(TILECOSIM_ERROR_PANIC)
}

/// The message that this thread kept last.
pub fn last_message() -> String {
    MESSAGE.try_with(|kept| kept.borrow().to_string_lossy().into_owned()).unwrap_or_default()
}
