//! One lane's path through the body of a vector block.

use std::fmt::Write;

use super::Case;
use crate::check::{Mismatch, Shown};
use crate::data::Bits;
use crate::data::record::{Inquiry, LaneId, PathStep, Seen};
use crate::{Error, Result};

/// The column at which values start, if the instruction leaves room.
const TEXT_WIDTH: usize = 56;

/// The lane that wrote the first wrong element.
fn first_wrong_lane(mismatch: &Mismatch) -> Option<LaneId> {
    let elements = mismatch.differences.iter().flat_map(|finding| &finding.elements);
    let mut writers = elements.filter_map(|element| element.writer.as_ref());
    writers.find_map(|writer| Some(LaneId { group: writer.group, lane: writer.lane? }))
}

fn shown(seen: &Seen) -> Shown {
    let mask = seen.dtype.mask();
    let bits = Bits { value: seen.bits.value & mask, unknown: seen.bits.unknown & mask };
    Shown { name: Some(seen.name.clone()), ..Shown::new(bits, Some(seen.dtype), seen.dtype.bits()) }
}

/// What the lane read and wrote.
fn values(step: &PathStep) -> String {
    if !step.is_active {
        return "inactive".into();
    }
    let sources = step.sources.iter().map(|source| shown(source).to_string());
    let read: Vec<_> = sources.chain(step.address.iter().map(|at| format!("at {at}"))).collect();
    let result = step.result.iter().map(|result| format!(" -> {}", shown(result)));
    read.join(", ") + &result.collect::<String>()
}

/// Each instruction that the lane's group ran, a line each. The lane is `chosen`, or else the one
/// that wrote the first wrong element of `mismatch`.
pub fn lane_path(mismatch: &Mismatch, case: &Case, chosen: Option<LaneId>) -> Result<String> {
    let Some(groups) = case.expected.body.as_ref().map(|body| body.groups) else {
        return Err(Error::usage("it is no vector block, so it has no lanes to follow"));
    };
    let lane = chosen.or_else(|| first_wrong_lane(mismatch)).ok_or_else(|| {
        Error::usage("no single lane wrote a wrong element; name one as GROUP:LANE")
    })?;
    let effects = case.inquire(Inquiry { watched: Some(lane), ..Inquiry::default() })?;
    let Some(body) = effects.body.filter(|body| !body.path.is_empty()) else {
        return Err(Error::usage(format_args!("the block has {groups} groups, and no {lane}")));
    };
    let mut text = format!("  the path of {lane} in the model:");
    if body.steps_before_path > 0 {
        let _ = write!(text, "\n    ({} earlier instructions)", body.steps_before_path);
    }
    for step in &body.path {
        let line = format!("{:#x}  {:TEXT_WIDTH$}  {}", step.pc, step.text, values(step));
        let _ = write!(text, "\n    {}", line.trim_end());
    }
    Ok(text)
}
