//! Turns any number of differing lanes into a few findings, in bounded memory.
//!
//! Lanes are counted in cells by operation, corner, symptom and mode. When findings are asked for,
//! cells that one cause explains are joined, and so are unexplained ones that look alike.

mod feature;
mod group;
pub(super) mod in_tile;
mod log;
mod symptom;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::Isa;
use crate::check::{Cause, LaneFinding};
use crate::data::record::Operation;
use crate::num::Rounding;
use feature::{Feature, Features};
use group::{Differing, Group, Path, Scope};
pub use log::{CheckedLane, LaneLog, Origin};
use symptom::{Symptom, WrongFlags, WrongValue};

/// Lanes that fit none of this many cells are counted together.
const MAX_CELLS: usize = 2048;
/// The last of this many findings stands for all the rest.
const MAX_FINDINGS: usize = 20;
const MAX_CAUSES: usize = 4;

/// The cells of one family differ only in their rounding mode.
type Family = (Path, Feature, Symptom);

/// A way in which a DUT could differ from the model.
pub struct Hypothesis {
    /// A stable name, such as `rounding=RNA`. One of several settings has a space between them.
    pub name: String,
    /// It completes "equal to …".
    pub words: String,
}

impl Hypothesis {
    fn cause(&self, extent: &str) -> Cause {
        let evidence = format!("equal to {} {extent}", self.words);
        Cause { cause: self.name.clone(), rank: 1, reproduces: true, evidence }
    }
}

/// The lanes seen so far. An example is whatever its owner needs to show a lane again.
struct Groups<Example> {
    cells: BTreeMap<(Family, Option<Rounding>), Group>,
    /// The lanes for which no cell was left.
    overflow: Option<Group>,
    /// The first lane of each cell, in the order in which they came.
    examples: Vec<Example>,
    agreeing: FxHashMap<(Path, Feature), u64>,
}

impl<Example> Default for Groups<Example> {
    fn default() -> Self {
        Self {
            cells: BTreeMap::new(),
            overflow: None,
            examples: Vec::new(),
            agreeing: FxHashMap::default(),
        }
    }
}

fn family(lane: &Differing) -> Family {
    (Path::of(&lane.operation), lane.features.first(), lane.symptom)
}

impl<Example> Groups<Example> {
    fn agree(&mut self, operation: &Operation, features: Features) {
        *self.agreeing.entry((Path::of(operation), features.first())).or_default() += 1;
    }

    /// Whether no earlier lane had this operation, corner and symptom.
    fn is_new(&self, lane: &Differing) -> bool {
        let family = family(lane);
        let next = self.cells.range((family, None)..).next();
        self.cells.len() < MAX_CELLS && next.is_none_or(|((other, _), _)| *other != family)
    }

    /// Counts a lane. `fits` says whether one of the `hypotheses`, by number, gives it.
    fn differ(
        &mut self,
        lane: &Differing,
        hypotheses: usize,
        fits: impl FnMut(usize) -> bool,
        example: impl FnOnce() -> Example,
    ) {
        let key = (family(lane), lane.operation.rounding);
        let new = || {
            self.examples.push(example());
            Group::for_lane(lane, hypotheses, self.examples.len() - 1)
        };
        let group = match self.cells.len() < MAX_CELLS || self.cells.contains_key(&key) {
            true => self.cells.entry(key).or_insert_with(new),
            false => self.overflow.get_or_insert_with(new),
        };
        group.add(lane, fits);
    }

    /// The findings with their first lanes, the largest first. `holds` says whether a hypothesis
    /// also gives every agreeing lane of a scope.
    fn findings(
        &self,
        isa: Isa,
        hypotheses: &[Hypothesis],
        mut holds: impl FnMut(usize, &Scope) -> bool,
        show: impl Fn(&Example) -> String,
    ) -> Vec<(LaneFinding, &Example)> {
        let mut tested = |mut group: Group| {
            group.fits.retain(|&hypothesis| holds(hypothesis, &group.scope));
            group
        };
        let mut groups = self.families(&mut tested);
        groups.sort_by_key(|group| (std::cmp::Reverse(group.lanes), group.example));
        let mut groups = joined(groups, &mut tested);
        groups.sort_by_key(|group| (std::cmp::Reverse(group.lanes), group.example));
        let rest = groups.split_off(groups.len().min(MAX_FINDINGS - 1));
        let rest = rest.into_iter().chain(self.overflow.clone());
        groups.extend(rest.reduce(|all, group| all.merged(&group)).map(tested));

        let finding = |group: &Group| {
            let agreeing = group.places().filter_map(|place| self.agreeing.get(&place)).sum();
            let example = &self.examples[group.example];
            (group.finding(isa, agreeing, show(example), causes(group, hypotheses)), example)
        };
        groups.iter().map(finding).collect()
    }

    /// One group for each family. A family is left in cells if each has a cause, since the cause
    /// may depend on the mode, as where a DUT has two modes exchanged.
    fn families(&self, tested: &mut impl FnMut(Group) -> Group) -> Vec<Group> {
        let cells: Vec<_> = self.cells.iter().collect();
        let mut groups = Vec::new();
        for family in cells.chunk_by(|a, b| a.0.0 == b.0.0) {
            let apart: Vec<_> = family.iter().map(|cell| tested(cell.1.clone())).collect();
            match apart.iter().all(|group| !group.fits.is_empty()) {
                true => groups.extend(apart),
                false => groups.extend(apart.into_iter().reduce(|all, cell| all.merged(&cell))),
            }
        }
        groups
    }
}

/// Joins the groups that share a cause, and the unexplained ones that resemble each other.
fn joined(groups: Vec<Group>, tested: &mut impl FnMut(Group) -> Group) -> Vec<Group> {
    let mut union = |a: &Group, b: &Group| match (a.fits.is_empty(), b.fits.is_empty()) {
        _ if !a.is_in_unit_of(b) => None,
        (true, true) => a.resembles(b).then(|| a.clone().merged(b)),
        (true, false) => a.engulfs(b).then(|| a.clone().merged(b)),
        (false, true) => b.engulfs(a).then(|| a.clone().merged(b)),
        _ if !a.fits.iter().any(|hypothesis| b.fits.contains(hypothesis)) => None,
        _ => Some(tested(a.clone().merged(b))).filter(|both| !both.fits.is_empty()),
    };
    let mut kept: Vec<Group> = Vec::new();
    for mut group in groups {
        // What it has grown into may now belong with a group that it passed over.
        while let Some((index, both)) =
            kept.iter().enumerate().find_map(|(index, other)| Some((index, union(other, &group)?)))
        {
            kept.remove(index);
            group = both;
        }
        kept.push(group);
    }
    kept
}

fn causes(group: &Group, hypotheses: &[Hypothesis]) -> Vec<Cause> {
    let fitting = || group.fits.iter().map(|&index| &hypotheses[index]);
    // Two settings at once say nothing if one of them is enough.
    let is_needed = |both: &&Hypothesis| {
        let is_part = |one: &Hypothesis| both.name.split(' ').any(|part| part == one.name);
        !both.name.contains(' ') || !fitting().any(is_part)
    };
    let cause =
        |it: &Hypothesis| it.cause("in every lane of this finding, and in those that agree");
    fitting().filter(is_needed).take(MAX_CAUSES).map(cause).collect()
}
