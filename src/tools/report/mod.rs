//! Merges the results of a regression's jobs. It passes only if there is a run and every run passed.

mod bucket;
mod gather;
mod html;
mod job;
mod junit;
mod text;

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

use crate::stimulus::{Holes, Limits};
pub use bucket::Bucket;
pub use gather::expected_jobs;
pub use job::{Job, State};
use tilecosim::base::text::{plural, printable};
use tilecosim::check::{Counts, Waiver, WaiverUse};
use tilecosim::cosim::{Summary, Verdict};
use tilecosim::coverage::Coverage;
use tilecosim::settings::Settings;
use tilecosim::{Isa, Result};

/// A whole regression.
#[derive(Debug, Serialize)]
pub struct Report {
    format: &'static str,
    version: u32,
    pub verdict: Verdict,
    /// How many runs are in each state.
    pub totals: BTreeMap<State, usize>,
    pub steps: u64,
    pub counts: Counts,
    /// The largest first.
    pub buckets: Vec<Bucket>,
    pub waivers: Vec<WaiverUse>,
    pub warnings: Vec<String>,
    /// For each target whose runs recorded coverage.
    pub coverage: Vec<Covered>,
    pub runs: Vec<Job>,
}

/// The merged coverage of one target.
#[derive(Debug, Serialize)]
pub struct Covered {
    pub isa: Isa,
    pub bins: Coverage,
    pub holes: Holes,
}

/// What the results add up to.
#[derive(Default)]
struct Sums {
    steps: u64,
    counts: Counts,
    waivers: BTreeMap<Waiver, u64>,
    /// How many runs gave each warning.
    warnings: BTreeMap<String, u64>,
    /// The first run's settings decide which cases are legal.
    coverage: BTreeMap<Isa, (Settings, Coverage)>,
}

impl Sums {
    fn add(&mut self, summary: Summary) {
        self.steps = self.steps.saturating_add(summary.steps);
        self.counts.merge(&summary.counts);
        if let Some(coverage) = &summary.coverage {
            let first = || {
                let settings = Settings::recorded(summary.isa, &summary.settings);
                (settings.unwrap_or(Settings::new(summary.isa)), Coverage::default())
            };
            self.coverage.entry(summary.isa).or_insert_with(first).1.merge(coverage);
        }
        for WaiverUse { waiver, used } in summary.waivers {
            let total = self.waivers.entry(waiver).or_default();
            *total = total.saturating_add(used);
        }
        for warning in summary.warnings {
            *self.warnings.entry(warning).or_default() += 1;
        }
    }
}

impl Report {
    /// Reads every run under `roots`. Each of `expected` is the folder or the test name of a run
    /// that must be among them. Only a case within `limits` can be a hole in the coverage.
    pub fn gather(roots: &[PathBuf], expected: &[String], limits: &Limits) -> Result<Self> {
        let (found, mut sums) = (gather::search(roots), Sums::default());
        let read = |folder: &PathBuf| {
            let (run, summary) = Job::read(folder);
            summary.into_iter().for_each(|summary| sums.add(summary));
            run
        };
        let mut runs: Vec<_> = found.folders.iter().map(read).collect();
        let (absent, strangers) = found.absentees(roots, expected, &runs);
        runs.extend(absent);

        let count = |state| (state, runs.iter().filter(|run| run.state == state).count());
        let totals: BTreeMap<_, _> = State::ALL.iter().copied().map(count).collect();
        let passed = !runs.is_empty() && totals[&State::Passed] == runs.len();
        let warnings = sums.warnings.into_iter();
        let warnings = warnings.map(|(text, runs)| format!("{text} ({})", plural(runs, "run")));
        let covered = |(isa, (settings, bins)): (Isa, (Settings, Coverage))| {
            Ok(Covered { isa, holes: Holes::of(&bins, &settings, limits)?, bins })
        };
        Ok(Self {
            coverage: sums.coverage.into_iter().map(covered).collect::<Result<_>>()?,
            format: "tilecosim-report",
            version: 1,
            verdict: if passed { Verdict::Pass } else { Verdict::Fail },
            totals,
            steps: sums.steps,
            counts: sums.counts,
            buckets: bucket::sort(&mut runs),
            waivers: Vec::from_iter(
                sums.waivers.into_iter().map(|(waiver, used)| WaiverUse { waiver, used }),
            ),
            warnings: strangers.into_iter().chain(warnings).collect(),
            runs,
        })
    }

    /// The verdict and the totals, in one line.
    pub fn headline(&self) -> String {
        let totals = self.totals.iter().filter(|(_, count)| **count > 0);
        let totals: Vec<_> = totals.map(|(state, count)| format!("{count} {state}")).collect();
        let (verdict, runs) = (self.verdict.name().to_uppercase(), self.runs.len() as u64);
        format!("{verdict}: {}: {}", plural(runs, "run"), totals.join(", "))
    }

    fn runs_in(&self, state: State) -> impl Iterator<Item = &Job> {
        self.runs.iter().filter(move |run| run.state == state)
    }
}

/// Text for an element, or for an attribute in double quotes, of HTML or XML.
fn markup(text: impl std::fmt::Display) -> String {
    html_escape::encode_double_quoted_attribute(&printable(&text.to_string())).into_owned()
}
