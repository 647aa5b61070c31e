//! Groups failed runs by their first mismatch and its likely cause, so that one bug is one entry.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::Job;
use super::job::first_mismatch;
use tilecosim::Isa;
use tilecosim::check::{Kind, Mismatch, OperationInfo, Problem};
use tilecosim::cosim::{MISMATCH_FILE, Summary};

/// Shapes of damage that one bug shows under some data and not under other.
const BY_CHANCE: [&str; 4] = ["bit_flipped", "one_row", "one_column", "approximation"];

/// What went wrong, without the address, step and data, which differ from seed to seed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Symptom {
    isa: Isa,
    kind: Option<Kind>,
    problem: Option<Problem>,
    subject: String,
}

/// A first mismatch, reduced to what buckets go by.
#[derive(Debug)]
pub(super) struct Signature {
    symptom: Symptom,
    /// The causes that fit best.
    causes: Vec<String>,
}

impl Signature {
    pub fn of(mismatch: &Mismatch) -> Self {
        let mnemonic = mismatch.block.first().and_then(|line| line.text.split_whitespace().next());
        let subject = match (&mismatch.operation, mnemonic) {
            (Some(operation), _) => {
                let plain = operation.clone();
                OperationInfo { rounding: None, saturate: false, layout: None, ..plain }.to_string()
            }
            (None, Some(mnemonic)) => mnemonic.into(),
            (None, None) => without_numbers(&mismatch.message),
        };
        let problem = mismatch.differences.first().map(|finding| finding.problem);
        let best = mismatch.causes.iter().filter(|cause| cause.rank == 1);
        let names = best.map(|cause| cause.cause.clone());
        Self {
            symptom: Symptom { isa: mismatch.isa, kind: Some(mismatch.kind), problem, subject },
            causes: names.filter(|name| !BY_CHANCE.iter().any(|it| name.starts_with(it))).collect(),
        }
    }

    /// For a failure whose mismatch is lost.
    pub fn of_result(summary: &Summary) -> Self {
        let subject = without_numbers(summary.message.as_deref().unwrap_or_default());
        let symptom = Symptom { isa: summary.isa, kind: summary.reason, problem: None, subject };
        Self { symptom, causes: Vec::new() }
    }
}

/// A message with `N` for each number in it.
fn without_numbers(message: &str) -> String {
    let is_gap = |c: char| !c.is_alphanumeric();
    let words = message.split_inclusive(is_gap).map(|word| match word.as_bytes()[0] {
        b'0'..=b'9' => format!("N{}", &word[word.trim_end_matches(is_gap).len()..]),
        _ => word.into(),
    });
    words.collect()
}

/// The runs that failed in one way.
#[derive(Debug, Serialize)]
pub struct Bucket {
    pub isa: Isa,
    pub kind: Option<Kind>,
    /// The operation with its types, or the message of a failure that has none.
    pub subject: String,
    pub cause: Option<String>,
    /// Indices among the report's runs, the soonest failure first.
    pub runs: Vec<usize>,
    pub shortest: Reproducer,
}

/// The run of a bucket that fails in the fewest steps.
#[derive(Debug, Serialize)]
pub struct Reproducer {
    pub folder: String,
    pub steps: u64,
    /// A shell command that runs the failing instruction again, if its mismatch allows that.
    pub command: Option<String>,
    /// Its first mismatch, in words.
    pub mismatch: String,
}

impl Reproducer {
    fn of(run: &Job) -> Self {
        let mismatch = first_mismatch(&run.path).ok().flatten();
        let replays = mismatch.as_ref().is_some_and(|mismatch| mismatch.replay.is_some());
        let path = run.path.join(MISMATCH_FILE).display().to_string();
        let path = if path.starts_with('-') { format!("./{path}") } else { path };
        let quoted = shlex::try_quote(&path).ok().filter(|_| replays);
        let words = mismatch.map(|mismatch| mismatch.to_string()).or(run.message.clone());
        Self {
            folder: run.folder.clone(),
            steps: run.steps,
            command: quoted.map(|path| format!("tilecosim replay {path}")),
            mismatch: words.unwrap_or_default(),
        }
    }
}

impl Bucket {
    /// What its runs share, in one line.
    pub fn title(&self) -> String {
        let kind = self.kind.map_or("failure", Kind::name);
        let cause = self.cause.as_ref().map(|cause| format!("; likely cause: {cause}"));
        format!("{kind}: {}{}", self.subject, cause.unwrap_or_default())
    }
}

/// Puts each failed run in a bucket. Where its data fits several causes, it goes with the one that
/// fits the most runs of the same symptom: other seeds tell apart what one cannot.
pub(super) fn sort(runs: &mut [Job]) -> Vec<Bucket> {
    let failed =
        || runs.iter().enumerate().filter_map(|(i, run)| Some((i, run.signature.as_ref()?)));
    let mut votes = BTreeMap::<_, usize>::new();
    for (_, Signature { symptom, causes }) in failed() {
        causes.iter().for_each(|cause| *votes.entry((symptom, cause)).or_default() += 1);
    }
    let mut groups = BTreeMap::<_, Vec<usize>>::new();
    for (index, Signature { symptom, causes }) in failed() {
        let cause = causes.iter().min_by_key(|cause| Reverse(votes[&(symptom, *cause)]));
        groups.entry((symptom, cause)).or_default().push(index);
    }
    let buckets = groups.into_iter().map(|((symptom, cause), mut members)| {
        members.sort_by_key(|&index| runs[index].steps);
        Bucket {
            isa: symptom.isa,
            kind: symptom.kind,
            subject: symptom.subject.clone(),
            cause: cause.cloned(),
            shortest: Reproducer::of(&runs[members[0]]),
            runs: members,
        }
    });
    let mut buckets: Vec<_> = buckets.collect();
    buckets.sort_by_key(|bucket| Reverse(bucket.runs.len()));
    for (number, bucket) in buckets.iter().enumerate() {
        bucket.runs.iter().for_each(|&index| runs[index].bucket = Some(number));
    }
    buckets
}
