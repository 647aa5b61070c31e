//! The findings among the wrong lanes of one tile, for when no one cause gives all of them.

use super::{Differing, Features, Groups, Symptom, WrongFlags, WrongValue};
use crate::check::{self, Detail, Difference, Image, LaneFinding, State};
use crate::coverage::lane::Lane;
use crate::explain::{Candidate, Case, Fit, hypothesis};
use crate::target::LaneFunction;

/// One cause that names every group of wrong lanes. It is one and not several, so that a waiver
/// for the cause of one group does not excuse the others.
pub fn candidate(case: &Case, first: &Difference, shapes: &[Candidate]) -> Option<Candidate> {
    let findings = findings(case, first)?;
    let explained = findings.iter().filter(|finding| !finding.causes.is_empty()).count();
    // Errors that are scattered by position or by chance fall into corners too.
    let is_corner = |finding: &LaneFinding| finding.lanes > finding.agreeing;
    if explained == 0 && !(shapes.is_empty() && findings.iter().all(is_corner)) {
        return None;
    }
    let name = |finding: &LaneFinding| match finding.causes.first() {
        Some(cause) => cause.cause.clone(),
        None => finding.corner_cause(),
    };
    let mut names: Vec<_> = findings.iter().map(name).collect();
    names.sort();
    names.dedup();
    let words = |finding: &LaneFinding| {
        let LaneFinding { lanes, corner, wrong, example, causes, .. } = finding;
        let causes: Vec<_> = causes.iter().map(|cause| &*cause.cause).collect();
        let cause = match causes.is_empty() {
            true => String::new(),
            false => format!(", as under {}", causes.join(" or ")),
        };
        format!("{lanes} from {example} ({corner}: {wrong}{cause})")
    };
    let evidence = findings.iter().map(words).collect::<Vec<_>>().join("; ");
    let fit = if explained == findings.len() { Fit::Errors } else { Fit::Shape };
    Some(Candidate::new(fit, names.join(" "), format!("the wrong lanes are {evidence}")))
}

fn findings(case: &Case, first: &Difference) -> Option<Vec<LaneFinding>> {
    let Detail::Data { output, image } = &first.detail else { return None };
    let operation = case.expected.operation?;
    let lane = Lane::of(&operation.into(), &case.settings);
    let is_wrong_lane = |(index, cell): (Option<usize>, &check::Cell)| {
        cell.state == State::Wrong && index.is_some_and(|index| !image.is_padding(index))
    };
    if matches!(lane.function, LaneFunction::Bits | LaneFunction::Sum)
        || !image.is_whole()
        || image.valid.is_none()
        || image.total() < 2
        || !image.errors().all(is_wrong_lane)
    {
        return None;
    }
    let (hypotheses, given): (Vec<_>, Vec<_>) = hypothesis::affordable(case)
        .filter_map(|(hypothesis, settings)| {
            let effects = case.rerun(&settings, |_| Ok(())).ok();
            let effects = effects.filter(|effects| !effects.has_same_results(&case.expected))?;
            let other = check::image(&effects, &case.actual, first.effect, *output);
            Some((hypothesis, lanes_given(image, &other)?))
        })
        .unzip();

    let mut groups = Groups::default();
    for (index, cell) in image.cells.iter().enumerate().filter(|cell| !image.is_padding(cell.0)) {
        let features = || features(case, &lane, image.position(index));
        match (cell.state, cell.expected, cell.actual) {
            (State::Equal, ..) => groups.agree(&operation, features()),
            (State::Wrong, Some(expected), Some(actual)) => {
                let differing = Differing {
                    operation,
                    features: features(),
                    symptom: Symptom::Value(WrongValue::of(
                        image.dtype,
                        expected.value,
                        cell.actual,
                    )),
                    flags: WrongFlags::default(),
                    wrong_bits: expected.value ^ actual.value,
                };
                let fits = |hypothesis: usize| given[hypothesis][index];
                groups.differ(&differing, hypotheses.len(), fits, || image.position(index));
            }
            _ => {}
        }
    }
    let show = |(row, col): &(u32, u32)| format!("[{row},{col}]");
    let findings = groups.findings(case.settings.isa, &hypotheses, |_, _| true, show);
    Some(findings.into_iter().map(|(finding, _)| finding).collect())
}

/// Which lanes a hypothesis gives, unless it spoils one that agrees or mends none that is wrong.
fn lanes_given(image: &Image, other: &Image) -> Option<Vec<bool>> {
    let states =
        || image.cells.iter().zip(&other.cells).map(|(own, other)| (own.state, other.state));
    let is_consistent = image.cells.len() == other.cells.len()
        && states().all(|(own, other)| own != State::Equal || other == State::Equal)
        && states().any(|pair| pair == (State::Wrong, State::Equal));
    is_consistent.then(|| states().map(|(_, other)| other == State::Equal).collect())
}

fn features(case: &Case, lane: &Lane, (row, col): (u32, u32)) -> Features {
    let Some(operands) = lane.operands_at(&case.expected, row, col) else {
        return Features::ORDINARY;
    };
    let numbers = if lane.function.is_scaled() { 1 } else { case.expected.operands.len().min(3) };
    let with = |features: Features, &bits| features.with_operand(lane.from, bits);
    let features = operands[..numbers].iter().fold(Features::ORDINARY, with);
    match lane.unrounded(operands) {
        Some(result) => features.with_result(result, lane.to, lane.env.rounding),
        None => features,
    }
}
