//! Groups failed runs by their first mismatch and its likely cause, so that one bug is one entry.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::Job;
use super::job::first_mismatch;
use tilecosim::Isa;
use tilecosim::check::{Cause, Kind, Mismatch, OperationInfo, Problem};
use tilecosim::cosim::{MISMATCH_FILE, Summary};

/// Shapes of damage that one bug shows under some data and not under other.
const BY_CHANCE: [&str; 4] = ["bit_flipped", "one_row", "one_column", "approximation"];

/// Causes that one bug takes turns to show, by their names before any `=`, and a name for them all.
/// Which tile is older, or which value is a NaN's, depends on the program and on the type.
const FAMILIES: [(&str, &[&str]); 5] = [
    ("wrong_source", &["older_tile", "empty_source"]),
    ("transposed_source", &["transposed_source"]),
    ("nan_result", &["nan_result"]),
    ("wrong_padding", &["pad", "pad_ignored"]),
    ("data_missing", &["last_row_missing", "last_beat_missing", "nothing_delivered"]),
];

fn family(cause: &Cause) -> &str {
    let name = cause.cause.split('=').next().unwrap_or_default();
    let family = FAMILIES.iter().find(|(_, members)| members.contains(&name));
    family.map_or(&cause.cause, |(family, _)| family)
}

/// A first mismatch, without the address, step and data, which differ from seed to seed.
#[derive(Debug)]
pub(super) struct Signature {
    isa: Isa,
    kind: Option<Kind>,
    problem: Option<Problem>,
    /// The operation's name, or the message of a failure that has none.
    name: String,
    /// The same, with the operation's types.
    subject: String,
    /// The causes that fit best.
    causes: Vec<Cause>,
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
        let is_telling = |cause: &&Cause| {
            cause.rank == 1 && !BY_CHANCE.iter().any(|name| cause.cause.starts_with(name))
        };
        Self {
            isa: mismatch.isa,
            kind: Some(mismatch.kind),
            problem: mismatch.differences.first().map(|finding| finding.problem),
            name: mismatch.operation.as_ref().map_or(&subject, |it| &it.name).clone(),
            subject,
            causes: mismatch.causes.iter().filter(is_telling).cloned().collect(),
        }
    }

    /// For a failure whose mismatch is lost.
    pub fn of_result(summary: &Summary) -> Self {
        let subject = without_numbers(summary.message.as_deref().unwrap_or_default());
        let (isa, kind, name) = (summary.isa, summary.reason, subject.clone());
        Self { isa, kind, problem: None, name, subject, causes: Vec::new() }
    }

    /// What it shares with the others of its bucket, if it goes with this cause. A cause that
    /// reproduces the data is a bug in whichever operation it shows. Any other says too little.
    fn key<'a>(&'a self, cause: Option<&'a Cause>) -> impl Ord + use<'a> {
        let is_enough = cause.is_some_and(|it| it.reproduces || it.cause == "pad_ignored");
        let symptom = (!is_enough).then_some((self.problem, &self.name));
        (self.isa, self.kind, symptom, cause.map(family))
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
    /// The operation with its types, the names of the operations where those differ, or the message
    /// of a failure that has none.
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
    pub(super) fn of(run: &Job) -> Self {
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

/// The one text that all of `texts` are, if they are the same.
fn shared<'a>(mut texts: impl Iterator<Item = &'a String>) -> Option<String> {
    let first = texts.next()?;
    texts.all(|text| text == first).then(|| first.clone())
}

/// Puts each failed run in a bucket. Where its data fits several causes, it goes with the one that
/// fits the most runs: other seeds tell apart what one cannot.
pub(super) fn sort(runs: &mut [Job]) -> Vec<Bucket> {
    let failed =
        || runs.iter().enumerate().filter_map(|(i, run)| Some((i, run.signature.as_ref()?)));
    let mut votes = BTreeMap::<_, usize>::new();
    for (_, signature) in failed() {
        for key in BTreeSet::from_iter(signature.causes.iter().map(|it| signature.key(Some(it)))) {
            *votes.entry(key).or_default() += 1;
        }
    }
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (index, signature) in failed() {
        let causes = signature.causes.iter();
        let cause = causes.min_by_key(|cause| Reverse(votes[&signature.key(Some(cause))]));
        groups.entry(signature.key(cause)).or_default().push((index, signature, cause));
    }
    drop(votes);
    let buckets = groups.into_values().map(|mut members| {
        members.sort_by_key(|&(index, ..)| runs[index].steps);
        let (shortest, signature, cause) = members[0];
        let names = BTreeSet::from_iter(members.iter().map(|(_, it, _)| it.name.as_str()));
        let subject = shared(members.iter().map(|(_, signature, _)| &signature.subject));
        let shared_cause = shared(members.iter().filter_map(|(.., cause)| Some(&(*cause)?.cause)));
        Bucket {
            isa: signature.isa,
            kind: signature.kind,
            subject: subject.unwrap_or_else(|| Vec::from_iter(names).join(", ")),
            cause: shared_cause.or(cause.map(|cause| family(cause).into())),
            shortest: Reproducer::of(&runs[shortest]),
            runs: members.iter().map(|&(index, ..)| index).collect(),
        }
    });
    let mut buckets: Vec<_> = buckets.collect();
    buckets.sort_by_key(|bucket| Reverse(bucket.runs.len()));
    for (number, bucket) in buckets.iter().enumerate() {
        bucket.runs.iter().for_each(|&index| runs[index].bucket = Some(number));
    }
    buckets
}
