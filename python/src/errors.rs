//! The library's errors and panics as Python exceptions.

use std::panic::{AssertUnwindSafe, catch_unwind};

use pyo3::create_exception;
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use tilecosim::ErrorKind;

create_exception!(tilecosim, Error, PyException, "A call was refused. Its text names the cause.");
create_exception!(tilecosim, UsageError, Error, "A bad argument, option, file or order of calls.");
create_exception!(tilecosim, FileError, Error, "A file could not be read or written.");
create_exception!(tilecosim, LimitError, Error, "Input past a stated limit.");
create_exception!(tilecosim, UnmodelledError, Error, "Behaviour that the model does not have.");
create_exception!(tilecosim, InternalError, Error, "A bug in tilecosim.");

pub fn add_to(module: &Bound<PyModule>) -> PyResult<()> {
    let py = module.py();
    let types = [
        py.get_type::<Error>(),
        py.get_type::<UsageError>(),
        py.get_type::<FileError>(),
        py.get_type::<LimitError>(),
        py.get_type::<UnmodelledError>(),
        py.get_type::<InternalError>(),
    ];
    types.into_iter().try_for_each(|exception| module.add(exception.name()?, exception))
}

fn refusal(error: tilecosim::Error) -> PyErr {
    let message = error.to_string();
    match error.kind() {
        ErrorKind::Io => FileError::new_err(message),
        ErrorKind::Limit => LimitError::new_err(message),
        ErrorKind::Unmodelled => UnmodelledError::new_err(message),
        _ => UsageError::new_err(message),
    }
}

/// Runs `body`. The outer error is the message of a panic.
pub fn catching<T>(body: impl FnOnce() -> tilecosim::Result<T>) -> Result<PyResult<T>, String> {
    catch_unwind(AssertUnwindSafe(|| body().map_err(refusal))).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied());
        format!("a bug in tilecosim: {}", text.unwrap_or("a panic with no message"))
    })
}

/// Runs the body of a call that has no instance to fail.
pub fn guard<T>(body: impl FnOnce() -> tilecosim::Result<T>) -> PyResult<T> {
    catching(body).map_err(InternalError::new_err)?
}
