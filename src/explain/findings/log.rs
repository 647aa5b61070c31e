//! The findings of a unit bench, whose lanes come one at a time.
//!
//! A hypothesis is tried on each differing lane as it comes, until one refutes it. Trying them all
//! on the lanes that agree would slow a passing run many times over, so those lanes are kept, up to
//! a limit, and asked only about the hypotheses that are left.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::{Differing, Features, Groups, Hypothesis, Scope, Symptom, WrongFlags, WrongValue};
use crate::check::{Cause, LaneFinding, Site};
use crate::data::record::Operation;
use crate::explain::adder::{Sample, Seen};
use crate::explain::hypothesis;
use crate::num::{DType, Rounding};
use crate::settings::Settings;
use crate::target::unit::{Answer, Expected, Lane};

/// Every agreeing lane is kept until they take this much: 65,536 conversions.
const KEEP_ALL_BYTES: usize = 8 << 20;
/// After that, a few of each case and corner are kept, until all take this much.
const KEEP_NOVEL_BYTES: usize = 16 << 20;
const NOVEL_LANES: u8 = 4;

/// One lane, and what the DUT gave for it.
#[derive(Clone, Debug)]
pub struct CheckedLane {
    pub lane: Lane,
    pub expected: Expected,
    /// None if its tag was completed without one.
    pub answer: Option<Answer>,
    pub site: Site,
    pub origin: Origin,
}

/// Where a lane came from, besides its step and its tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// It is the only lane of its tag.
    Alone,
    /// It is this one, from 0, of several.
    Lane(usize),
    /// It is this line of a vector file.
    Line(u64),
}

impl CheckedLane {
    /// Its place if the site does not say all, and its question.
    pub fn title(&self) -> String {
        let place = match self.origin {
            Origin::Alone => String::new(),
            Origin::Lane(index) => format!("lane {index}: "),
            Origin::Line(number) => format!("line {number}: "),
        };
        let question = self.lane.to_string();
        let shown = &question[..question.floor_char_boundary(100)];
        format!("{place}{shown}{}", if shown.len() < question.len() { "…" } else { "" })
    }

    /// Its sum and the DUT's result, if it is a `dot` of floats.
    fn seen(&self) -> Option<Seen<'_>> {
        let result = self.answer?.result.filter(|bits| bits.unknown == 0)?;
        Some(Seen { sums: self.expected.sums.as_ref()?, index: 0, actual: result.value })
    }

    fn features(&self) -> Features {
        let with = |features: Features, (dtype, bits)| features.with_operand(dtype, bits);
        let operation = &self.expected.operation;
        let features = self.lane.operands(operation).into_iter().fold(Features::ORDINARY, with);
        let rounding = operation.rounding.unwrap_or(Rounding::Rne);
        match self.lane.unrounded(operation).zip(self.expected.dtype()) {
            Some((result, to)) => features.with_result(result, to, rounding),
            None => features,
        }
    }
}

type CaseKey = (&'static str, Option<(DType, DType)>, Option<Rounding>, bool);

/// The agreeing lanes that are kept of one case.
struct Witnesses {
    operation: Operation,
    lanes: Vec<(Lane, Answer)>,
    /// How many of them have each set of features, counted up to [`NOVEL_LANES`].
    counts: FxHashMap<Features, u8>,
    /// For each hypothesis that was tried, how many lanes it gives, or None if one refutes it.
    tried: RefCell<FxHashMap<usize, Option<usize>>>,
}

impl Witnesses {
    fn bear_out(&self, hypothesis: usize, settings: &Settings) -> bool {
        let mut tried = self.tried.borrow_mut();
        let given = tried.entry(hypothesis).or_insert(Some(0));
        let gives_rest = |&first: &usize| {
            self.lanes[first..].iter().all(|(lane, answer)| gives(settings, lane, answer))
        };
        *given = given.filter(gives_rest).map(|_| self.lanes.len());
        given.is_some()
    }
}

fn gives(settings: &Settings, lane: &Lane, answer: &Answer) -> bool {
    lane.expected(settings).is_ok_and(|expected| expected.is(answer))
}

/// All the lanes of a run.
#[derive(Default)]
pub struct LaneLog {
    groups: Groups<CheckedLane>,
    /// Each hypothesis, and the settings that stand for it. They are made at the first difference.
    hypotheses: Vec<Hypothesis>,
    settings: Vec<Settings>,
    witnesses: FxHashMap<CaseKey, Witnesses>,
    kept_bytes: usize,
    sums: Sample,
}

impl LaneLog {
    /// Notes a lane in which the DUT gave exactly what the model does.
    pub fn agree(&mut self, checked: &CheckedLane) {
        let Some(answer) = checked.answer.filter(|&answer| answer != Answer::default()) else {
            return;
        };
        let (operation, features) = (checked.expected.operation, checked.features());
        self.groups.agree(&operation, features);
        self.note_sum(checked);
        if self.kept_bytes >= KEEP_NOVEL_BYTES {
            return;
        }
        let key = (operation.name, operation.types, operation.rounding, operation.saturate);
        let witnesses = self.witnesses.entry(key).or_insert_with(|| Witnesses {
            operation,
            lanes: Vec::new(),
            counts: FxHashMap::default(),
            tried: RefCell::default(),
        });
        let count = witnesses.counts.entry(features).or_default();
        if self.kept_bytes < KEEP_ALL_BYTES || *count < NOVEL_LANES {
            *count = NOVEL_LANES.min(*count + 1);
            self.kept_bytes += checked.lane.size();
            witnesses.lanes.push((checked.lane.clone(), answer));
        }
    }

    fn note_sum(&mut self, checked: &CheckedLane) {
        let Expected { operation, sums, .. } = &checked.expected;
        if let (Some(seen), Some(types), Some(sums)) = (checked.seen(), operation.types, sums) {
            self.sums.note(types, sums, seen.actual);
        }
    }

    fn prepare(&mut self, settings: &Settings) {
        if self.hypotheses.is_empty() {
            (self.hypotheses, self.settings) = hypothesis::for_lanes(settings).into_iter().unzip();
        }
    }

    /// The causes that give this one lane, whatever the others did.
    pub fn causes_of(&mut self, checked: &CheckedLane, settings: &Settings) -> Vec<Cause> {
        self.prepare(settings);
        let all = self.hypotheses.iter().zip(&self.settings);
        let fitting = all.filter(|(_, settings)| {
            checked.answer.is_some_and(|answer| gives(settings, &checked.lane, &answer))
        });
        fitting.map(|(hypothesis, _)| hypothesis.cause("in this lane")).collect()
    }

    /// Notes a lane that failed. `unexcused` is its answer less whatever is waived or tolerated. It
    /// says whether no earlier lane had this operation, corner and symptom.
    pub fn differ(
        &mut self,
        checked: &CheckedLane,
        unexcused: Option<Answer>,
        settings: &Settings,
    ) -> bool {
        self.prepare(settings);
        let (expected, Answer { result, flags }) =
            (&checked.expected, unexcused.unwrap_or_default());
        let flags = flags.map(|flags| WrongFlags::of(expected.flags, flags)).unwrap_or_default();
        let wrong_bits = result.map_or(0, |it| it.value ^ expected.result.value | it.unknown);
        let wrong_bits = wrong_bits & !expected.result.unknown;
        let symptom = match unexcused.is_none() || wrong_bits != 0 {
            true => Symptom::Value(WrongValue::of(expected.dtype(), expected.result.value, result)),
            false => Symptom::Flags(flags),
        };
        let (operation, features) = (expected.operation, checked.features());
        let lane = Differing { operation, features, symptom, flags, wrong_bits };
        let is_new = self.groups.is_new(&lane);
        self.note_sum(checked);
        let fits = |hypothesis: usize| {
            unexcused.is_some_and(|it| gives(&self.settings[hypothesis], &checked.lane, &it))
        };
        self.groups.differ(&lane, self.hypotheses.len(), fits, || checked.clone());
        is_new
    }

    /// The findings so far, the largest first, each with its first lane.
    pub fn findings(&self, settings: &Settings) -> Vec<(LaneFinding, &CheckedLane)> {
        let holds = |hypothesis: usize, scope: &Scope| {
            let mut within = self.witnesses.values().filter(|it| scope.contains(&it.operation));
            within.all(|witnesses| witnesses.bear_out(hypothesis, &self.settings[hypothesis]))
        };
        let show = |checked: &CheckedLane| {
            let fields = |answer: Answer| answer.fields(&checked.expected, settings.isa);
            let actual = checked.answer.map_or("nothing".into(), fields);
            format!(
                "{}: expected {}, actual {actual}",
                checked.title(),
                fields(checked.expected.answer())
            )
        };
        let mut findings = self.groups.findings(settings.isa, &self.hypotheses, holds, show);
        for (finding, first) in findings.iter_mut().filter(|(it, _)| it.causes.is_empty()) {
            finding.causes.extend(first.seen().and_then(|seen| self.sums.cause(settings, seen)));
        }
        findings
    }
}
