//! What the diff reports: a live run's mismatch and result, with what only two files have.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use tilecosim::base::text::printable;
use tilecosim::check::{Line, Mismatch};
use tilecosim::cosim::Summary;
use tilecosim::formats::linxcore::Dialect;

/// How many earlier instructions the text shows.
const CONTEXT_LINES: usize = 5;

/// One difference.
#[derive(Clone, Debug, Serialize)]
pub struct Found {
    #[serde(flatten)]
    pub mismatch: Mismatch,
    /// The row of each trace, as `FILE:LINE`.
    pub expected_at: Option<String>,
    pub actual_at: Option<String>,
    pub keys: Vec<KeyDifference>,
    /// The instructions that the actual trace has from here on, where they are other ones.
    pub actual_has: Vec<Line>,
    pub hint: Option<&'static str>,
    /// Only the first difference is printed with the instructions before it.
    #[serde(skip)]
    pub is_first: bool,
}

/// A key of LinxCore's rows that differs.
#[derive(Clone, Debug, Serialize)]
pub struct KeyDifference {
    pub key: String,
    pub expected: String,
    pub actual: String,
}

impl Found {
    fn write(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{}", self.mismatch)?;
        for KeyDifference { key, expected, actual } in &self.keys {
            write!(out, "\n  key {key}: {expected} against {actual}")?;
        }
        for (side, place) in [("expected", &self.expected_at), ("actual", &self.actual_at)] {
            place.iter().try_for_each(|place| write!(out, "\n  {side} row: {place}"))?;
        }
        let (history, shown) =
            (&self.mismatch.history, if self.is_first { CONTEXT_LINES } else { 0 });
        let before = &history[history.len().saturating_sub(shown)..];
        for (title, lines) in
            [("the actual trace has", &self.actual_has[..]), ("before it", before)]
        {
            if !lines.is_empty() {
                write!(out, "\n  {title}:")?;
                lines.iter().try_for_each(|line| write!(out, "\n    {line}"))?;
            }
        }
        self.hint.iter().try_for_each(|hint| write!(out, "\n  hint: {hint}"))
    }
}

impl Display for Found {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(&printable(&fmt::from_fn(|out| self.write(out)).to_string()))
    }
}

/// The verdict, and what it rests on.
#[derive(Debug, Serialize)]
pub struct Outcome {
    #[serde(flatten)]
    pub summary: Summary,
    pub expected: Trace,
    pub actual: Trace,
    /// The keys that both traces have and that were compared wherever they were valid.
    pub keys_compared: Vec<String>,
    /// The keys that at least one trace has and that were left out on purpose.
    pub keys_ignored: Vec<String>,
}

/// One of the two traces.
#[derive(Debug, Serialize)]
pub struct Trace {
    pub file: String,
    pub dialect: Dialect,
    pub rows: u64,
    /// The lines that retire nothing.
    pub other_lines: u64,
    pub duplicate_headers_dropped: u64,
    /// Its keys that the other trace has nothing to set against.
    pub keys_not_compared: Vec<String>,
}

impl Display for Outcome {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let list = |out: &mut Formatter, title: &str, keys: &[String]| match keys {
            [] => Ok(()),
            _ => write!(out, "\n  {title} ({}): {}", keys.len(), keys.join(", ")),
        };
        write!(out, "{}", self.summary)?;
        let sides = [("expected", &self.expected), ("actual", &self.actual)];
        for (side, trace @ Trace { file, dialect, rows, .. }) in sides {
            write!(out, "\n  {side}: {file}, dialect {dialect}, rows {rows}")?;
            let others = [
                ("lines that retire nothing", trace.other_lines),
                ("duplicate headers dropped", trace.duplicate_headers_dropped),
            ];
            for (what, count) in others.iter().filter(|(_, count)| *count > 0) {
                write!(out, ", {what} {count}")?;
            }
        }
        list(out, "keys compared", &self.keys_compared)?;
        list(out, "ignored", &self.keys_ignored)?;
        sides.iter().try_for_each(|(side, trace)| {
            list(out, &format!("keys not compared, only in {side}"), &trace.keys_not_compared)
        })
    }
}
