//! `result.json`: the verdict of one run, and how much it rests on.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Options;
use crate::base::file;
use crate::check::{BoundUse, Counts, Judge, Kind, LaneFinding, WaiverUse};
use crate::coverage::Coverage;
use crate::{Isa, Result};

const FORMAT: &str = "tilecosim-result";
const NEWEST_VERSION: u32 = 2;

crate::choice! {
    /// How a run stands. Only a finish gives `Pass`.
    pub enum Verdict { Running = "running", Fail = "fail", Pass = "pass" }
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

/// How often the bench said something that the model cannot know by itself.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Events {
    /// Steps of the bench's own instructions that were compared with what it expected.
    #[serde(skip_serializing_if = "is_zero")]
    pub answered_steps: u64,
    /// Those whose results were taken from the DUT, and not compared.
    #[serde(skip_serializing_if = "is_zero")]
    pub adopted_steps: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub outside_writes: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub replays: u64,
}

/// Each figure that is not zero, after a comma.
impl Display for Events {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let figures = [
            ("answered by the bench", self.answered_steps),
            ("adopted from the DUT", self.adopted_steps),
            ("outside writes", self.outside_writes),
            ("replays", self.replays),
        ];
        let mut figures = figures.into_iter().filter(|(_, count)| *count > 0);
        figures.try_for_each(|(name, count)| write!(out, ", {name} {count}"))
    }
}

/// The contents of `result.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Summary {
    format: String,
    version: u32,
    pub verdict: Verdict,
    /// The kind of the first failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Kind>,
    /// The first failure, in one line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    pub test: String,
    /// In decimal. It is a string because many readers of JSON round large numbers.
    pub seed: String,
    pub isa: Isa,
    pub library: String,
    pub steps: u64,
    pub cancelled: u64,
    #[serde(flatten)]
    pub events: Events,
    /// The lines of `mismatches.jsonl`, and the lanes of a unit that repeat one of them.
    pub mismatches: u64,
    /// The differing lanes of a unit, in groups.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<LaneFinding>,
    pub counts: Counts,
    pub waivers: Vec<WaiverUse>,
    /// Each bound that applied to some operation, with the largest error against it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bounds: Vec<BoundUse>,
    pub warnings: Vec<String>,
    pub options: BTreeMap<String, String>,
    pub settings: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coverage: Option<Coverage>,
}

impl Summary {
    /// A run that has just started.
    pub fn new(options: &Options) -> Self {
        Self::of(options, &options.judge(), false)
    }

    /// The judge's verdict. The caller fills in the steps, the cancelled ones and the coverage.
    pub fn of(options: &Options, judge: &Judge, finished: bool) -> Self {
        let (reason, message) = judge.first_failure().cloned().unzip();
        Self {
            format: FORMAT.into(),
            version: judge.waivers().version(),
            verdict: match (reason, finished) {
                (Some(_), _) => Verdict::Fail,
                (None, true) => Verdict::Pass,
                (None, false) => Verdict::Running,
            },
            reason,
            message,
            test: options.test.clone(),
            seed: options.seed.to_string(),
            isa: options.settings.isa,
            library: crate::VERSION.into(),
            steps: 0,
            cancelled: 0,
            events: Events::default(),
            mismatches: judge.mismatches(),
            findings: Vec::new(),
            counts: judge.counts().clone(),
            waivers: judge.waivers().uses(),
            bounds: judge.bound_uses().to_vec(),
            warnings: judge.warnings().to_vec(),
            options: options.values(),
            settings: options.settings.values(),
            coverage: options.coverage.then(Coverage::default),
        }
    }

    pub fn load(path: &Path) -> Result<Self> {
        let json = file::read_text(path)?;
        file::versioned(&json, FORMAT, NEWEST_VERSION).map_err(|error| error.at(path.display()))
    }
}

impl Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { steps, mismatches, cancelled, .. } = self;
        write!(out, "{}", self.verdict.name().to_uppercase())?;
        if let Some(reason) = self.reason {
            write!(out, " ({reason})")?;
        }
        write!(
            out,
            ": steps {steps}, mismatches {mismatches}, cancelled {cancelled}{}{}",
            self.events, self.counts
        )?;
        self.bounds.iter().try_for_each(|bound| write!(out, "\n  largest error of {bound}"))?;
        for (finding, number) in self.findings.iter().zip(1..) {
            write!(out, "\n  finding {number}, {finding}")?;
        }
        for unused in self.waivers.iter().filter(|waiver| waiver.used == 0) {
            write!(out, "\n  unused waiver: {}", unused.waiver.reason)?;
        }
        self.warnings.iter().try_for_each(|warning| write!(out, "\n  warning: {warning}"))
    }
}
