//! The caller's errors. Architectural faults and mismatches are data, never an [`Error`].

use std::fmt::Display;

/// The result of a call that the caller can get wrong.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What sort of trouble an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A bad argument, option, input file or order of calls.
    Usage,
    /// A file could not be read or written.
    Io,
    /// Input past a stated limit.
    Limit,
    /// Behaviour that the model does not have. It is never a pass.
    Unmodelled,
}

/// Trouble, with a message that names the place and the cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: Box<str>,
}

impl Error {
    /// What sort of trouble this is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

#[doc(hidden)]
impl Error {
    #[cold]
    fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string().into() }
    }

    pub fn usage(message: impl Display) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    pub fn limit(message: impl Display) -> Self {
        Self::new(ErrorKind::Limit, message)
    }

    pub fn unmodelled(what: impl Display) -> Self {
        Self::new(ErrorKind::Unmodelled, format_args!("not modelled: {what}"))
    }

    pub fn io(path: impl AsRef<std::path::Path>, cause: impl Display) -> Self {
        Self::new(ErrorKind::Io, cause).at(path.as_ref().display())
    }

    /// Adds advice to the message.
    #[must_use]
    pub fn with_note(self, note: impl Display) -> Self {
        Self::new(self.kind, format_args!("{} ({note})", self.message))
    }

    /// Puts the place, such as `prog.s:12:18`, in front of the message.
    #[must_use]
    pub fn at(self, place: impl Display) -> Self {
        Self::new(self.kind, format_args!("{place}: {}", self.message))
    }
}
