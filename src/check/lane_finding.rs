//! Differing lanes that are alike, as data and in words.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::Cause;
use crate::base::text::plural;
use crate::num::{DType, Rounding};

/// One group of differing lanes, named for what they share.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LaneFinding {
    pub lanes: u64,
    /// Such as `cvt float to integer`.
    pub operation: String,
    /// What all their inputs have in common, such as `infinite operand`.
    pub corner: String,
    /// What is wrong with them, such as `NV for NX`.
    pub wrong: String,
    /// The types and modes in which they were seen.
    pub from: Vec<DType>,
    pub to: Vec<DType>,
    pub roundings: Vec<Rounding>,
    /// The lanes of these operations and corners, in any type and mode, that agree with the model.
    pub agreeing: u64,
    /// The first of them.
    pub example: String,
    /// Each gives all these lanes, and spoils none that agrees.
    pub causes: Vec<Cause>,
}

impl LaneFinding {
    /// What it is called, in one line.
    pub fn name(&self) -> String {
        format!("{}; {}; {}", self.operation, self.corner, self.wrong)
    }

    /// Its causes, and then its corner as one that only says where the lanes are wrong.
    pub fn as_causes(&self) -> Vec<Cause> {
        let corner = Cause {
            cause: self.corner_cause(),
            rank: if self.causes.is_empty() { 1 } else { 2 },
            reproduces: false,
            evidence: format!("{}: {}", plural(self.lanes, "lane"), self.name()),
        };
        self.causes.iter().cloned().chain([corner]).collect()
    }

    /// Its corner as the name of a cause, such as `corner=infinite_operand`.
    pub fn corner_cause(&self) -> String {
        let words = self.corner.split([' ', ',']).filter(|word| !word.is_empty());
        format!("corner={}", words.collect::<Vec<_>>().join("_"))
    }
}

fn spaced<T: Display>(items: &[T]) -> String {
    items.iter().map(T::to_string).collect::<Vec<_>>().join(" ")
}

/// A heading, then indented lines.
impl Display for LaneFinding {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}: {}\n    ", plural(self.lanes, "lane"), self.name())?;
        if !self.from.is_empty() {
            write!(out, "{}", spaced(&self.from))?;
            if self.to != self.from {
                write!(out, " to {}", spaced(&self.to))?;
            }
            if !self.roundings.is_empty() {
                write!(out, " in {}", spaced(&self.roundings))?;
            }
            write!(out, "; ")?;
        }
        write!(out, "such lanes that agree: {}\n    first: {}", self.agreeing, self.example)?;
        if self.causes.is_empty() {
            write!(out, "\n    no known cause")?;
        }
        let cause = |cause: &Cause| write!(out, "\n    likely cause: {}", cause.cause);
        self.causes.iter().try_for_each(cause)
    }
}
