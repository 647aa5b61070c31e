//! The report as one page, with no script and nothing to fetch.

use std::fmt::{self, Display, Formatter};

use super::{Bucket, Covered, Job, Report, State, markup, plural};
use tilecosim::check::Tally;

const STYLE: &str = include_str!("page.css");

/// A table of text. `class` says which columns are numbers.
fn table<const N: usize>(
    out: &mut Formatter,
    class: &str,
    heads: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> fmt::Result {
    write!(out, "<table class=\"{class}\"><tr>")?;
    heads.iter().try_for_each(|head| write!(out, "<th>{head}</th>"))?;
    for row in rows {
        write!(out, "</tr>\n<tr>")?;
        row.iter().try_for_each(|cell| write!(out, "<td>{}</td>", markup(cell)))?;
    }
    writeln!(out, "</tr></table>")
}

fn runs<'a>(out: &mut Formatter, runs: impl Iterator<Item = &'a Job>) -> fmt::Result {
    let rows = runs.map(|run| {
        let [seed, message] =
            [&run.seed, &run.message].map(|text| text.clone().unwrap_or_default());
        [run.folder.clone(), run.test.clone(), seed, run.steps.to_string(), message]
    });
    table(out, "runs", ["Folder", "Test", "Seed", "Steps", "Message"], rows)
}

fn coverage(out: &mut Formatter, Covered { isa, bins, holes }: &Covered) -> fmt::Result {
    let count = plural(holes.list.len() as u64, "hole");
    writeln!(out, "<h2>Coverage of {isa}</h2><p>{holes}.</p><details><summary>{count}</summary>")?;
    table(out, "holes", ["Hole"], holes.list.iter().map(|hole| [hole.to_string()]))?;
    writeln!(out, "</details><details><summary>What ran</summary>")?;
    let rows = bins
        .bins()
        .map(|(case, hits)| [case.to_string(), hits.runs.to_string(), hits.elements.to_string()]);
    table(out, "figures", ["Case", "Runs", "Elements"], rows)?;
    writeln!(out, "</details>")
}

impl Report {
    pub fn html(&self) -> impl Display {
        fmt::from_fn(|out| {
            let (headline, verdict) = (self.headline(), self.verdict);
            writeln!(
                out,
                "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n\
                 <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
                 <title>tilecosim: {headline}</title>\n<style>\n{STYLE}</style></head>\n\
                 <body><h1 class=\"{verdict}\">{headline}</h1>"
            )?;
            if self.buckets.len() > 1 {
                let rows = self.buckets.iter().zip(1..);
                let rows = rows.map(|(it, n): (_, u32)| {
                    [format!("{n}: {}", it.title()), it.runs.len().to_string()]
                });
                table(out, "figures", ["Bucket", "Runs"], rows)?;
            }
            self.buckets
                .iter()
                .zip(1..)
                .try_for_each(|(it, number)| self.bucket(out, it, number))?;
            for state in [State::Unfinished, State::Missing, State::Damaged, State::Passed] {
                if self.totals[&state] > 0 {
                    let open = if state == State::Passed { "" } else { " open" };
                    let size = plural(self.totals[&state] as u64, "run");
                    writeln!(out, "<h2>{state}</h2><details{open}><summary>{size}</summary>")?;
                    runs(out, self.runs_in(state))?;
                    writeln!(out, "</details>")?;
                }
            }
            self.sums(out)?;
            self.coverage.iter().try_for_each(|covered| coverage(out, covered))?;
            writeln!(out, "</body></html>")
        })
    }

    fn bucket(&self, out: &mut Formatter, bucket: &Bucket, number: usize) -> fmt::Result {
        let (shortest, size) = (&bucket.shortest, plural(bucket.runs.len() as u64, "run"));
        let (first, steps) = (markup(&self.runs[bucket.runs[0]]), plural(shortest.steps, "step"));
        writeln!(out, "<h2>Bucket {number}: {}</h2>", markup(bucket.title()))?;
        writeln!(
            out,
            "<p>Shortest: {first}, {steps}</p><pre>{}</pre>",
            markup(&shortest.mismatch)
        )?;
        if let Some(command) = &shortest.command {
            writeln!(out, "<p>To replay: <code>{}</code></p>", markup(command))?;
        }
        writeln!(out, "<details><summary>{size}</summary>")?;
        runs(out, bucket.runs.iter().map(|&index| &self.runs[index]))?;
        writeln!(out, "</details>")
    }

    fn sums(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "<h2>What was checked</h2><p>{}.", plural(self.steps, "step"))?;
        writeln!(
            out,
            "Loads, stores and tiles are in bytes, and what was tolerated in lanes.</p>"
        )?;
        let used = self.counts.iter().filter(|(_, tally)| *tally != Tally::default());
        let rows = used.map(|(effect, tally)| {
            let [a, b, c, d, e] = tally.figures().map(|(_, figure)| figure.to_string());
            [effect.to_string(), a, b, c, d, e]
        });
        let heads = ["Effect", "Compared", "Masked", "Waived", "Tolerated", "Not observed"];
        table(out, "figures", heads, rows)?;
        if !self.waivers.is_empty() {
            writeln!(out, "<h2>Waivers</h2>")?;
            let rows =
                self.waivers.iter().map(|it| [it.waiver.reason.clone(), it.used.to_string()]);
            table(out, "figures", ["Reason", "Uses"], rows)?;
        }
        if !self.warnings.is_empty() {
            writeln!(out, "<h2>Warnings</h2>")?;
            self.warnings.iter().try_for_each(|text| writeln!(out, "<p>{}</p>", markup(text)))?;
        }
        Ok(())
    }
}
