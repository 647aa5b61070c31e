//! A set of differing lanes, kept as what they have in common.

use std::collections::BTreeSet;

use super::feature::{Feature, Features};
use super::symptom::{Symptom, WrongFlags, WrongValue};
use crate::Isa;
use crate::check::{Cause, LaneFinding};
use crate::data::record::Operation;
use crate::num::{DType, Rounding};

/// An operation, told apart by whether it takes and gives floats. Hardware seldom shares those
/// paths, and so they seldom share a bug.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Path {
    name: &'static str,
    floats: Option<(bool, bool)>,
}

impl Path {
    pub fn of(operation: &Operation) -> Self {
        let floats = operation.types.map(|(from, to)| (from.is_float(), to.is_float()));
        Self { name: operation.name, floats }
    }

    fn converts(self) -> bool {
        self.name == "cvt"
    }

    fn words(self) -> String {
        let kind = |is_float| if is_float { "float" } else { "integer" };
        match self.floats {
            Some((from, to)) if self.converts() => format!("cvt {} to {}", kind(from), kind(to)),
            _ => self.name.into(),
        }
    }
}

/// The operations, types, modes and values of Sat that some lanes have, in every combination.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    paths: BTreeSet<Path>,
    from: BTreeSet<Option<DType>>,
    to: BTreeSet<Option<DType>>,
    roundings: BTreeSet<Option<Rounding>>,
    saturate: BTreeSet<bool>,
}

impl Scope {
    fn add(&mut self, operation: &Operation) {
        let (from, to) = operation.types.unzip();
        self.paths.insert(Path::of(operation));
        self.from.insert(from);
        self.to.insert(to);
        self.roundings.insert(operation.rounding);
        self.saturate.insert(operation.saturate);
    }

    fn merge(&mut self, other: &Self) {
        self.paths.extend(&other.paths);
        self.from.extend(&other.from);
        self.to.extend(&other.to);
        self.roundings.extend(&other.roundings);
        self.saturate.extend(&other.saturate);
    }

    pub fn contains(&self, operation: &Operation) -> bool {
        let (from, to) = operation.types.unzip();
        self.paths.contains(&Path::of(operation))
            && self.from.contains(&from)
            && self.to.contains(&to)
            && self.roundings.contains(&operation.rounding)
            && self.saturate.contains(&operation.saturate)
    }
}

/// One lane that differs.
#[derive(Clone, Copy, Debug)]
pub struct Differing {
    pub operation: Operation,
    pub features: Features,
    pub symptom: Symptom,
    pub flags: WrongFlags,
    /// The bits of its result that are wrong.
    pub wrong_bits: u64,
}

#[derive(Clone, Debug)]
pub struct Group {
    pub lanes: u64,
    pub scope: Scope,
    /// The hypotheses, by number, that give every one of its lanes.
    pub fits: Vec<usize>,
    /// Its earliest lane, as an index into the examples.
    pub example: usize,
    shared: Features,
    /// The most telling feature of each lane.
    corners: BTreeSet<Feature>,
    symptoms: BTreeSet<Symptom>,
    /// The wrong flags, if they are the same in every lane.
    flags: Option<WrongFlags>,
    wrong_bits: u64,
}

impl Group {
    /// A group that `lane` is about to be added to. `hypotheses` is how many there are.
    pub fn for_lane(lane: &Differing, hypotheses: usize, example: usize) -> Self {
        Self {
            lanes: 0,
            scope: Scope::default(),
            fits: (0..hypotheses).collect(),
            example,
            shared: lane.features,
            corners: BTreeSet::new(),
            symptoms: BTreeSet::new(),
            flags: Some(lane.flags),
            wrong_bits: 0,
        }
    }

    pub fn add(&mut self, lane: &Differing, mut fits: impl FnMut(usize) -> bool) {
        self.lanes += 1;
        self.scope.add(&lane.operation);
        self.fits.retain(|&hypothesis| fits(hypothesis));
        self.shared = self.shared.shared_with(lane.features);
        self.corners.insert(lane.features.first());
        self.symptoms.insert(lane.symptom);
        self.flags = self.flags.filter(|&flags| flags == lane.flags);
        self.wrong_bits |= lane.wrong_bits;
    }

    #[must_use]
    pub fn merged(mut self, other: &Self) -> Self {
        self.lanes += other.lanes;
        self.scope.merge(&other.scope);
        self.fits.retain(|hypothesis| other.fits.contains(hypothesis));
        self.example = self.example.min(other.example);
        self.shared = self.shared.shared_with(other.shared);
        self.corners.extend(&other.corners);
        self.symptoms.extend(&other.symptoms);
        self.flags = self.flags.filter(|_| self.flags == other.flags);
        self.wrong_bits |= other.wrong_bits;
        self
    }

    /// Whether both are conversions, or neither is: a converter is a unit of its own.
    pub fn is_in_unit_of(&self, other: &Self) -> bool {
        let converts = |group: &Self| group.scope.paths.iter().any(|path| path.converts());
        converts(self) == converts(other)
    }

    /// Whether two groups that no cause explains look like one bug.
    pub fn resembles(&self, other: &Self) -> bool {
        let same_paths = self.scope.paths == other.scope.paths;
        let same_corner = self.shared.first() == other.shared.first();
        if self.symptoms.is_disjoint(&other.symptoms) {
            // The same corner goes the same wrong way, and only some modes show it in the value.
            let same_flags =
                self.flags == other.flags && self.flags.is_some_and(|it| !it.is_empty());
            return same_paths && same_corner && same_flags && self.shared.first().is_corner();
        }
        // An error that ordinary lanes have too does not depend on the corner.
        let is_anywhere = |group: &Self| !group.shared.first().is_corner();
        let share_a_corner = self.shared.shared_with(other.shared).first().is_corner();
        same_corner || same_paths && (share_a_corner || is_anywhere(self) || is_anywhere(other))
    }

    /// Whether `other` goes wrong in just this way, in the same types and in fewer lanes. If no cause
    /// explains this group, one that explains only `other` is then a coincidence.
    pub fn engulfs(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.scope, &other.scope);
        self.lanes > other.lanes
            && (&ours.paths, &ours.from, &ours.to) == (&theirs.paths, &theirs.from, &theirs.to)
            && self.symptoms == other.symptoms
            && self.flags == other.flags
            && self.flags.is_some_and(|flags| !flags.is_empty())
    }

    /// Each operation of the group, with each of its corners.
    pub fn places(&self) -> impl Iterator<Item = (Path, Feature)> {
        self.scope.paths.iter().flat_map(|&path| self.corners.iter().map(move |&it| (path, it)))
    }

    fn corner(&self) -> String {
        use Feature::{Negative, SubnormalOperand, Tie, ZeroOperand};
        let first = self.shared.first();
        let shared = |&it: &Feature| it > first && self.shared.has(it);
        let others = [SubnormalOperand, ZeroOperand, Tie, Negative].into_iter().filter(shared);
        let others = others.filter(|other| !first.name().contains(other.name()));
        let names: Vec<_> = [first].into_iter().chain(others).map(Feature::name).collect();
        names.join(", ")
    }

    fn wrong(&self, isa: Isa) -> String {
        const MOST_NAMED: usize = 3;
        let flags = self.flags.filter(|flags| !flags.is_empty());
        let is_own = |symptom: &&Symptom| Some(**symptom) != flags.map(Symptom::Flags);
        let mut words: Vec<_> =
            self.symptoms.iter().filter(is_own).map(|it| it.words(isa)).collect();
        let is_always = words.len() == self.symptoms.len();
        if words.len() > MOST_NAMED {
            words.truncate(MOST_NAMED);
            words.push("others".into());
        }
        let mut values = words.join(" or ");
        let is_vague = self.symptoms.contains(&Symptom::Value(WrongValue::Other));
        if is_vague && self.lanes > 1 && self.wrong_bits.is_power_of_two() && self.wrong_bits > 1 {
            values += &format!(" (only bit {} differs)", self.wrong_bits.ilog2());
        }
        match flags.map(|flags| flags.words(isa)) {
            None => values,
            Some(flags) if words.is_empty() => flags,
            Some(flags) if is_always => format!("{values}, with {flags}"),
            Some(flags) => format!("{flags}, at times with {values}"),
        }
    }

    pub fn finding(
        &self,
        isa: Isa,
        agreeing: u64,
        example: String,
        causes: Vec<Cause>,
    ) -> LaneFinding {
        let Scope { paths, from, to, roundings, .. } = &self.scope;
        let mut operations: Vec<_> = paths.iter().map(|path| path.words()).collect();
        operations.dedup();
        LaneFinding {
            lanes: self.lanes,
            operation: operations.join(", "),
            corner: self.corner(),
            wrong: self.wrong(isa),
            from: from.iter().flatten().copied().collect(),
            to: to.iter().flatten().copied().collect(),
            roundings: roundings.iter().flatten().copied().collect(),
            agreeing,
            example,
            causes,
        }
    }
}
