//! The report for a terminal.

use std::fmt::{self, Display, Write};

use super::{Covered, Report, State, plural, printable};

/// How many lines a list has where the rest would say nothing new.
const SAMPLE: usize = 10;
const HOLES: usize = 40;

/// The first `most` items, a line each, and a count of the others.
fn list(out: &mut String, items: impl Iterator<Item: Display>, most: usize) -> fmt::Result {
    let mut items = items.fuse();
    items.by_ref().take(most).try_for_each(|item| write!(out, "\n  {item}"))?;
    match items.count() {
        0 => Ok(()),
        more => write!(out, "\n  and {more} more"),
    }
}

impl Report {
    fn write_text(&self, out: &mut String) -> fmt::Result {
        write!(out, "{}", self.headline())?;
        for (bucket, number) in self.buckets.iter().zip(1..) {
            let (size, shortest) = (plural(bucket.runs.len() as u64, "run"), &bucket.shortest);
            write!(out, "\n\nbucket {number}, {size}: {}", bucket.title())?;
            list(out, bucket.runs.iter().map(|&index| &self.runs[index]), SAMPLE)?;
            write!(out, "\n  shortest: {}, {}", shortest.folder, plural(shortest.steps, "step"))?;
            shortest.mismatch.lines().try_for_each(|line| write!(out, "\n    {line}"))?;
            shortest
                .command
                .iter()
                .try_for_each(|command| write!(out, "\n  to replay: {command}"))?;
        }
        for state in [State::Unfinished, State::Missing, State::Damaged, State::Passed] {
            let lines = self.runs_in(state).map(|run| match &run.message {
                Some(message) => format!("{run}: {message}"),
                None => run.to_string(),
            });
            if self.totals[&state] > 0 {
                write!(out, "\n\n{state}:")?;
                list(out, lines, if state == State::Passed { SAMPLE } else { usize::MAX })?;
            }
        }
        write!(out, "\n\nin all: {}{}", plural(self.steps, "step"), self.counts)?;
        for waiver in &self.waivers {
            match waiver.used {
                0 => write!(out, "\n  unused waiver: {}", waiver.waiver.reason)?,
                used => write!(
                    out,
                    "\n  waiver used {}: {}",
                    plural(used, "time"),
                    waiver.waiver.reason
                )?,
            }
        }
        list(out, self.warnings.iter().map(|warning| format!("warning: {warning}")), SAMPLE)?;
        self.coverage.iter().try_for_each(|Covered { isa, holes, .. }| {
            write!(out, "\n\ncoverage of {isa}: {holes}")?;
            list(out, holes.list.iter().map(|hole| format!("hole: {hole}")), HOLES)
        })
    }
}

impl Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut text = String::new();
        self.write_text(&mut text)?;
        out.write_str(&printable(&text))
    }
}
