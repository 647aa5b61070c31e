//! The report as JUnit XML: a failed run is a failure, and one with no verdict is an error.

use std::fmt::{self, Display};

use super::bucket::Reproducer;
use super::{Job, Report, State, markup};

impl Report {
    pub fn junit(&self) -> impl Display {
        fmt::from_fn(|out| {
            let (tests, failures) = (self.runs.len(), self.totals[&State::Failed]);
            let errors = tests - failures - self.totals[&State::Passed];
            let suite = format!(
                r#"name="tilecosim" tests="{tests}" failures="{failures}" errors="{errors}""#
            );
            writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
            writeln!(out, "<testsuites {suite}>\n  <testsuite {suite}>")?;
            self.runs.iter().try_for_each(|run| self.test_case(out, run))?;
            writeln!(out, "  </testsuite>\n</testsuites>")
        })
    }

    fn test_case(&self, out: &mut fmt::Formatter, run: &Job) -> fmt::Result {
        let class = markup(if run.test.is_empty() { "tilecosim" } else { &run.test });
        write!(out, r#"    <testcase classname="{class}" name="{}""#, markup(&run.folder))?;
        let Some(message) = &run.message else { return writeln!(out, "/>") };
        let (element, kind, body) = match run.bucket.map(|index| &self.buckets[index]) {
            Some(bucket) => {
                let Reproducer { mismatch, command, .. } = Reproducer::of(run);
                let (command, shortest) = (command.unwrap_or_default(), &bucket.shortest.folder);
                let body =
                    format!("{run}\n{mismatch}\n{command}\nshortest of its bucket: {shortest}");
                ("failure", bucket.title(), body)
            }
            None => ("error", run.state.to_string(), run.to_string()),
        };
        let (kind, message, body) = (markup(kind), markup(message), markup(body));
        writeln!(
            out,
            r#"><{element} type="{kind}" message="{message}">{body}</{element}></testcase>"#
        )
    }
}
