//! Why a mismatch happened: hypotheses that reproduce the DUT's data, and the shape of the damage.
//!
//! A cause is listed only if the data bears it out. Nothing here runs unless something has failed,
//! and the same mismatch always gets the same causes.

pub mod adder;
mod capsule;
mod damage;
mod directed;
mod findings;
mod flags;
mod hypothesis;
mod misplaced;
mod page;
mod path;
mod repeated;
mod writers;

use crate::Isa;
use crate::check::{Cause, Detail, Difference, Effect};
use crate::data::record::Effects;
pub use capsule::{Capsule, Case};
pub use directed::directed_program;
pub use findings::{CheckedLane, LaneLog, Origin};
pub use page::{page, page_of_tensor};
pub use path::lane_path;

/// How well a cause accounts for the DUT's data, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// It gives everything that the DUT reported.
    Whole,
    /// It gives the data, but not the flags or some other effect.
    Data,
    /// It gives every wrong element, but would spoil others that are right.
    Errors,
    /// It says where the data is wrong, not what it should be.
    Shape,
}

/// A cause that is not ranked yet.
struct Candidate {
    fit: Fit,
    name: String,
    evidence: String,
}

impl Candidate {
    fn new(fit: Fit, name: impl Into<String>, evidence: impl Into<String>) -> Self {
        Self { fit, name: name.into(), evidence: evidence.into() }
    }
}

/// A name from [`Machine::tiles`](crate::target::Machine::tiles), less the state after its comma.
fn plain_name(name: &str) -> &str {
    name.split_once(',').map_or(name, |(name, _)| name)
}

fn is_status(difference: &Difference) -> bool {
    matches!(difference.effect, Effect::Flags | Effect::Status)
}

/// The causes that show in the two sides alone, for those who have no model to run again.
pub fn visible_causes(
    isa: Isa,
    pc: u64,
    expected: &Effects,
    differences: &[Difference],
) -> Vec<Cause> {
    ranked(visible_leads(isa, pc, expected, differences))
}

fn visible_leads(
    isa: Isa,
    pc: u64,
    expected: &Effects,
    differences: &[Difference],
) -> Vec<Candidate> {
    let Some(first) = differences.first() else { return Vec::new() };
    match &first.detail {
        _ if differences.iter().all(is_status) => flags::candidates(isa, pc, first),
        Detail::Data { output, image } => {
            let fit = if differences.len() == 1 { Fit::Whole } else { Fit::Data };
            if !image.is_whole() {
                return damage::of_part(image);
            }
            let tile = expected.tiles.get(*output).filter(|_| first.effect == Effect::Tile);
            let mut candidates = misplaced::candidates(image, tile, fit);
            candidates.extend(writers::candidates(isa, expected, first, image));
            candidates.extend(damage::candidates(image, expected, fit));
            candidates
        }
        _ => damage::of_value(first).into_iter().collect(),
    }
}

/// Keeps the causes that fit best, which the data cannot tell apart. Shapes matter only where
/// nothing reproduces all the data, or where the flags alone are wrong.
fn ranked(mut candidates: Vec<Candidate>) -> Vec<Cause> {
    candidates.sort_by_key(|candidate| candidate.fit);
    let Some(best) = candidates.first().map(|candidate| candidate.fit) else { return Vec::new() };
    let shown = |candidate: &Candidate| {
        candidate.fit == best
            || candidate.fit == Fit::Shape && (best > Fit::Data || candidate.name == flags::ONLY)
    };
    let causes = candidates.into_iter().filter(shown).map(|candidate| Cause {
        cause: candidate.name,
        rank: if candidate.fit == best { 1 } else { 2 },
        reproduces: candidate.fit != Fit::Shape,
        evidence: candidate.evidence,
    });
    causes.collect()
}
