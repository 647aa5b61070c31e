//! One job: its files, and the state that they show.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::bucket::Signature;
use tilecosim::base::file::Lines;
use tilecosim::check::Mismatch;
use tilecosim::cosim::{MISMATCH_FILE, RESULT_FILE, Summary, Verdict};
use tilecosim::{Error, Result};

tilecosim::choice! {
    /// How a job ended.
    pub enum State {
        Passed = "passed", Failed = "failed", Unfinished = "unfinished", Missing = "missing",
        Damaged = "damaged",
    }
}

/// One job.
#[derive(Debug, Serialize)]
pub struct Job {
    /// For an expected job that left nothing, the name that it was expected under.
    pub folder: String,
    pub test: String,
    pub seed: Option<String>,
    pub state: State,
    /// Why it did not pass, in one line.
    pub message: Option<String>,
    /// The steps up to the first failure, or else all of them.
    pub steps: u64,
    /// Its index among the buckets, if it failed.
    pub bucket: Option<usize>,
    #[serde(skip)]
    pub(super) path: PathBuf,
    #[serde(skip)]
    pub(super) signature: Option<Signature>,
}

/// A path that can be read without waiting: a named pipe would stop the whole report.
fn plain_file(path: PathBuf) -> Option<Result<PathBuf>> {
    path.symlink_metadata().ok()?;
    Some(if path.is_file() { Ok(path) } else { Err(Error::io(path, "this is not a file")) })
}

/// The first line of a folder's `mismatches.jsonl`, if it has one.
pub(super) fn first_mismatch(folder: &Path) -> Result<Option<Mismatch>> {
    let Some(path) = plain_file(folder.join(MISMATCH_FILE)).transpose()? else { return Ok(None) };
    let mut lines = Lines::open(&path)?;
    let first = lines.read()?.map(Mismatch::parse).transpose();
    first.map_err(|error| error.at(lines.place()))
}

impl Job {
    pub(super) fn new(path: &Path, state: State, message: Option<String>) -> Self {
        Self {
            folder: path.display().to_string(),
            test: String::new(),
            seed: None,
            state,
            message,
            steps: 0,
            bucket: None,
            path: path.into(),
            signature: None,
        }
    }

    /// Reads a job's folder. A mismatch fails it whatever its result says, since the job may have
    /// been killed between writing the two.
    pub(super) fn read(folder: &Path) -> (Self, Option<Summary>) {
        let summary = plain_file(folder.join(RESULT_FILE)).map(|path| Summary::load(&path?));
        let (summary, mismatch) = (summary.transpose(), first_mismatch(folder));
        let (state, message) = match (&summary, &mismatch) {
            (Err(error), _) => (State::Damaged, Some(error.to_string())),
            (_, Ok(Some(mismatch))) => (State::Failed, Some(mismatch.headline())),
            (Ok(Some(summary)), _) if summary.verdict == Verdict::Fail => {
                let damage = mismatch.as_ref().err().map(|error| format!(" ({error})"));
                let message = summary.message.as_deref().unwrap_or("it failed");
                (State::Failed, Some(format!("{message}{}", damage.unwrap_or_default())))
            }
            (_, Err(error)) => (State::Damaged, Some(error.to_string())),
            (Ok(None), _) => (State::Missing, Some(format!("it left no {RESULT_FILE}"))),
            (Ok(Some(summary)), _) if summary.verdict == Verdict::Running => {
                let message = "it never finished: it was killed, or it is still running";
                (State::Unfinished, Some(message.into()))
            }
            (Ok(Some(summary)), _) => match flaw(summary) {
                Some(flaw) => (State::Damaged, Some(format!("it says `pass`, but {flaw}"))),
                None => (State::Passed, None),
            },
        };
        let (summary, mismatch) = (summary.ok().flatten(), mismatch.ok().flatten());
        let mut run = Self::new(folder, state, message);
        if let Some(summary) = &summary {
            (run.test, run.seed) = (summary.test.clone(), Some(summary.seed.clone()));
            run.steps = summary.steps;
        }
        if state == State::Failed {
            run.steps = mismatch.as_ref().and_then(|first| first.site.step).unwrap_or(run.steps);
            let of_result = || summary.as_ref().map(Signature::of_result);
            run.signature = mismatch.as_ref().map(Signature::of).or_else(of_result);
        }
        (run, summary)
    }
}

/// What contradicts a result's claim to have passed.
fn flaw(summary: &Summary) -> Option<&'static str> {
    if summary.mismatches > 0 || summary.reason.is_some() {
        Some("it records a failure")
    } else {
        (summary.steps == 0).then_some("it has nothing compared")
    }
}

/// Its folder, test and seed.
impl Display for Job {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.folder)?;
        match (&self.seed, &*self.test) {
            (None, _) => Ok(()),
            (Some(seed), "") => write!(out, " (seed {seed})"),
            (Some(seed), test) => write!(out, " ({test}, seed {seed})"),
        }
    }
}
