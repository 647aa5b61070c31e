//! Runs the instruction again as a faulty DUT might, and keeps the faults that give its data.

use std::borrow::Cow;
use std::sync::Arc;

use super::capsule::Case;
use super::{Candidate, Fit, findings, is_status, plain_name};
use crate::check::{Detail, Difference, State};
use crate::data::record::{Effects, Operand};
use crate::data::tile::{Layout, Shape, Tile};
use crate::num::{DType, PlantedError, Rounding};
use crate::settings::Settings;
use crate::target::{Input, Machine, c220};
use crate::{Isa, Result};

/// The lane operations that all reruns of one mismatch may take. It bounds the time without a
/// clock, so that an offline check finds the same causes as the live run.
const BUDGET: u64 = 1 << 27;
/// The most tiles that are tried in place of each source.
const MAX_OTHER_TILES: usize = 32;
/// The settings that hardware gets wrong most often. They are tried early.
const LIKELY: [&str; 8] = [
    "tininess",
    "flush_results",
    "flush_inputs",
    "subnormals",
    "multiply_add",
    "matrix_multiply_add",
    "sum_order",
    "nan_result",
];

/// A change to the state just before the instruction.
enum Change {
    None,
    Source(String, Arc<Tile>),
    /// Some lanes may have read the older tile, and the others the right one.
    OlderSource(String, Arc<Tile>),
    ClearStatus,
    AllLanes,
    /// A mistake in reading a c220 instruction or its registers.
    Slip(c220::Slip),
}

impl Change {
    fn apply(&self, machine: &mut dyn Machine) -> Result<()> {
        match self {
            Self::None => {}
            Self::Source(name, tile) | Self::OlderSource(name, tile) => {
                machine.set_tile(name, tile.clone())?;
            }
            Self::ClearStatus => machine.set_status(0),
            Self::AllLanes => c220::enable_all_lanes(machine)?,
            Self::Slip(slip) => slip.apply(machine)?,
        }
        Ok(())
    }

    /// The effects of the instruction after this change.
    fn rerun(&self, case: &Case, settings: &Settings) -> Result<Effects> {
        let mut case = Cow::Borrowed(case);
        if let Self::Slip(slip) = self
            && let Some(Input::Step { instruction, .. }) = case.to_mut().inputs.last_mut()
        {
            instruction.clone_from(&slip.instruction);
        }
        case.rerun(settings, |machine| self.apply(machine))
    }
}

struct Hypothesis {
    name: String,
    /// It completes "equal to …".
    words: String,
    settings: Settings,
    change: Change,
}

/// `saturates` says whether the operation does, so that the planted error does the opposite.
fn planted_errors(saturates: bool) -> Vec<(String, String, PlantedError)> {
    let modes = [
        (Rounding::Rne, "round-to-nearest-even"),
        (Rounding::Rna, "round-to-nearest-away"),
        (Rounding::Rtz, "rounding toward zero"),
        (Rounding::Rdn, "rounding down"),
        (Rounding::Rup, "rounding up"),
        (Rounding::Rto, "round-to-odd"),
        (Rounding::Rhb, "rounding in mode RHB"),
    ];
    let (saturation, with) = if saturates { ("lost", "without") } else { ("added", "with") };
    let mut planted_errors = Vec::from(modes.map(|(mode, words)| {
        (format!("rounding={mode}"), words.into(), PlantedError::Rounding(mode))
    }));
    planted_errors.push((
        format!("saturation={saturation}"),
        format!("the result {with} saturation"),
        PlantedError::Saturate(!saturates),
    ));
    planted_errors.extend([DType::Fp32, DType::Fp16, DType::Bf16, DType::Tf32].map(|through| {
        let words = format!("rounding twice, first to {through},");
        (format!("double_rounding={through}"), words, PlantedError::Through(through))
    }));
    planted_errors.extend(
        [
            (
                "signedness",
                "the result with operands of the other signedness",
                PlantedError::Signedness,
            ),
            (
                "swapped_operands",
                "the result with the operands exchanged",
                PlantedError::SwapOperands,
            ),
        ]
        .map(|(name, words, planted_error)| (name.into(), words.into(), planted_error)),
    );
    planted_errors
}

/// Each other value of each setting that has named values, and the other ways to flush results.
fn assignments(settings: &Settings) -> Vec<Vec<String>> {
    let mut listed: Vec<_> = settings.list().collect();
    listed.sort_by_key(|(setting, _)| {
        LIKELY.iter().take_while(|&&name| name != setting.name).count()
    });
    let singles = listed.into_iter().flat_map(|(setting, own)| {
        let others = setting.values.iter().filter(move |&&value| value != own);
        others.map(move |value| vec![format!("{}={value}", setting.name)])
    });
    let partners = ["flush_inputs=yes", "tininess=delivered", "tininess=before_rounding"];
    singles.chain(partners.map(|other| vec![other.into(), "flush_results=yes".into()])).collect()
}

/// Other data in place of each source: another live tile, zeros, or its own bytes in another order.
fn sources(case: &Case) -> Vec<(String, String, Change)> {
    let live = case.before().map(|model| model.machine.tiles()).unwrap_or_default();
    let mut found = Vec::new();
    for operand in &case.expected.operands {
        let Operand::Tile { name, tile, .. } = operand else { continue };
        // The bytes of `other`, read with the source's shape.
        let holding = |other: &Tile| {
            let (mut bytes, mut unknown) = (other.bytes.clone(), other.unknown.clone());
            unknown.resize(bytes.len(), 0);
            bytes.resize(tile.bytes.len(), 0);
            unknown.resize(tile.bytes.len(), 0xff);
            Arc::new(Tile { shape: tile.shape, bytes, unknown })
        };
        let others = live.iter().filter(|(_, other)| other.bytes != tile.bytes);
        found.extend(others.take(MAX_OTHER_TILES).map(|(other, data)| {
            let other = plain_name(other);
            let words = format!("the result with {other} as the source in place of {name}");
            (format!("older_tile={other}"), words, Change::OlderSource(name.clone(), holding(data)))
        }));
        let zeros =
            Tile { shape: tile.shape, bytes: vec![0; tile.bytes.len()], unknown: Vec::new() };
        let words = format!("the result with zeros in {name}");
        found.push((
            format!("empty_source={name}"),
            words,
            Change::Source(name.clone(), zeros.into()),
        ));
        found.extend(transposed(tile).map(|tile| {
            let words = format!("the result with {name} transposed");
            (format!("transposed_source={name}"), words, Change::Source(name.clone(), tile.into()))
        }));
    }
    found
}

/// The tile as it reads if its valid elements, taken by rows, fill the columns.
fn transposed(tile: &Tile) -> Option<Tile> {
    let shape = tile.shape;
    if shape.valid_rows < 2 || shape.valid_cols < 2 || shape.check(tile.bytes.len()).is_err() {
        return None;
    }
    let by_columns = Shape { layout: Layout::ColumnMajor, ..shape.packed() };
    let mut result = tile.clone();
    for bytes in
        [&mut result.bytes, &mut result.unknown].into_iter().filter(|bytes| !bytes.is_empty())
    {
        by_columns.copy(&shape.pack(bytes), &shape, bytes);
    }
    Some(result)
}

/// The planted errors, and then the other settings.
fn of_settings(own: &Settings, saturates: bool) -> [Vec<Hypothesis>; 2] {
    let planted =
        planted_errors(saturates).into_iter().map(|(name, words, planted_error)| Hypothesis {
            name,
            words,
            settings: Settings { planted_error, ..own.clone() },
            change: Change::None,
        });
    let assigned = assignments(own).into_iter().filter_map(|assignments| {
        let mut settings = own.clone();
        assignments.iter().try_for_each(|assignment| settings.assign(assignment)).ok()?;
        let name = assignments.join(" ");
        Some(Hypothesis {
            words: format!("the model under {name}"),
            name,
            settings,
            change: Change::None,
        })
    });
    [planted.collect(), assigned.collect()]
}

/// A hypothesis that changes no state, as its name and the settings that stand for it.
fn stateless(hypothesis: Hypothesis) -> Option<(findings::Hypothesis, Settings)> {
    let Hypothesis { name, words, settings, change } = hypothesis;
    matches!(change, Change::None).then_some((findings::Hypothesis { name, words }, settings))
}

/// The hypotheses for a unit's lanes, with and without Sat, the simplest first.
pub(super) fn for_lanes(own: &Settings) -> Vec<(findings::Hypothesis, Settings)> {
    let [mut all, assigned] = of_settings(own, true);
    let [others, _] = of_settings(own, false);
    all.extend(others.into_iter().filter(|it| it.name.starts_with("saturation")).chain(assigned));
    all.sort_by_key(|hypothesis| intricacy(&hypothesis.name));
    all.into_iter().filter_map(stateless).collect()
}

/// The hypotheses of an instruction that change no state, as far as the budget for reruns goes.
pub(super) fn affordable(case: &Case) -> impl Iterator<Item = (findings::Hypothesis, Settings)> {
    hypotheses(case).filter_map(stateless).take((BUDGET / work(&case.expected)) as usize)
}

fn hypotheses(case: &Case) -> impl Iterator<Item = Hypothesis> {
    let own = &case.settings;
    let saturates = case.expected.operation.is_some_and(|operation| operation.saturate);
    let [mut planted, assigned] = of_settings(own, saturates);
    if case.expected.body.is_some() {
        // A body may have instructions with Sat and without.
        let [others, _] = of_settings(own, true);
        planted.extend(others.into_iter().filter(|it| it.name.starts_with("saturation")));
        planted.push(Hypothesis {
            name: "mask_ignored".into(),
            words: "the result with every lane active".into(),
            settings: Settings { planted_error: PlantedError::IgnoredPredicate, ..own.clone() },
            change: Change::None,
        });
    }
    let mut changes = sources(case);
    let forgetful = "a status that forgets earlier instructions' bits";
    changes.push(("status_not_sticky".into(), forgetful.into(), Change::ClearStatus));
    if own.isa == Isa::C220 {
        changes.push((
            "mask_ignored".into(),
            "the result with every lane enabled".into(),
            Change::AllLanes,
        ));
    }
    if let Some(Input::Step { instruction, .. }) = case.inputs.last() {
        let named = |slip: c220::Slip| (slip.name.clone(), slip.words.clone(), Change::Slip(slip));
        changes.extend(c220::slips(instruction).into_iter().map(named));
    }
    let changed = changes.into_iter();
    let changed = changed.map(|(name, words, change)| Hypothesis {
        name,
        words,
        settings: own.clone(),
        change,
    });
    let is_likely =
        |one: &Hypothesis| one.name.split_once('=').is_some_and(|(name, _)| LIKELY.contains(&name));
    let (likely, rare): (Vec<_>, Vec<_>) = assigned.into_iter().partition(is_likely);
    let mut all: Vec<_> = planted.into_iter().chain(likely).chain(changed).chain(rare).collect();
    all.sort_by_key(|hypothesis| intricacy(&hypothesis.name));
    all.into_iter()
}

/// How much a hypothesis supposes. Among causes that fit equally, the simplest is listed first.
fn intricacy(name: &str) -> u8 {
    match name.split_once('=') {
        // Two settings at once, or a whole extra rounding step.
        _ if name.contains(' ') => 2,
        Some(("double_rounding", _)) => 2,
        // It changes one flag at one boundary, and no value.
        Some(("tininess", _)) => 0,
        _ => 1,
    }
}

/// Whether a hypothesis changes the results of an instruction of which the DUT reported none. Flags
/// alone fit far too many of those.
fn rests_on_unreported(case: &Case, effects: &Effects) -> bool {
    let Effects { regs, tiles, stores, .. } = &case.actual;
    let expected = &case.expected;
    regs.is_empty()
        && tiles.is_empty()
        && stores.is_empty()
        && case.actual.trap.is_none()
        && (&effects.regs, &effects.tiles, &effects.stores)
            != (&expected.regs, &expected.tiles, &expected.stores)
}

/// About how many lane operations one run takes. A product has a term for each inner index.
fn work(expected: &Effects) -> u64 {
    if let Some(body) = &expected.body {
        return body.lane_steps.max(1);
    }
    let shapes = expected.operands.iter().filter_map(|operand| match operand {
        Operand::Tile { tile, lanewise: false, .. } => Some(tile.shape),
        _ => None,
    });
    let inner = match shapes.collect::<Vec<_>>()[..] {
        [left, _, ..] => left.valid_cols,
        _ => 1,
    };
    let bytes = expected.data().map(|(_, run)| run.bytes.len() as u64).sum::<u64>();
    (bytes / 4).max(1) * u64::from(inner.max(1))
}

pub(super) fn candidates(case: &Case, differences: &[Difference]) -> Vec<Candidate> {
    let Some(first) = differences.first() else { return Vec::new() };
    let (_, masked) = case.compare(&case.expected);
    let extent = match &first.detail {
        Detail::Data { image, .. } => {
            let unit = if image.valid.is_some() { "elements" } else { "bytes" };
            format!(
                "on all {} {unit}; {} differ from the expected",
                image.total(),
                image.errors().count() as u64 + image.omitted.error_count()
            )
        }
        _ => "in every value that the DUT reported".into(),
    };
    let mut candidates: Vec<Candidate> = Vec::new();
    for hypothesis in hypotheses(case).take((BUDGET / work(&case.expected)) as usize) {
        let Hypothesis { name, words, settings, change } = hypothesis;
        // Two settings at once say nothing if one of them is enough.
        if candidates.iter().any(|candidate| {
            candidate.fit == Fit::Whole && name.split(' ').any(|part| part == candidate.name)
        }) {
            continue;
        }
        let rerun = change.rerun(case, &settings);
        let Some(effects) = rerun.ok().filter(|effects| !effects.has_same_results(&case.expected))
        else {
            continue;
        };
        // Other operands are a guess unless a result shows them, even where none would differ.
        let needs_values = matches!(change, Change::Source(..) | Change::OlderSource(..));
        if rests_on_unreported(case, &effects) || needs_values && !case.actual.writes() {
            continue;
        }
        let (left, now_masked) = case.compare(&effects);
        let (fit, evidence) = match &change {
            // Anything fits a don't-care, so only the wrong elements that are still defined count.
            _ if now_masked > masked && !explains_errors(case, first, &effects, false) => continue,
            _ if left.is_empty() => (Fit::Whole, format!("equal to {words} {extent}")),
            _ if !is_status(first) && left.iter().all(is_status) => {
                (Fit::Data, format!("equal to {words} {extent}; the flags do not fit"))
            }
            Change::OlderSource(..) if explains_errors(case, first, &effects, true) => (
                Fit::Errors,
                format!("every wrong element is equal to {words}; the others are not"),
            ),
            _ => continue,
        };
        candidates.push(Candidate::new(fit, name, evidence));
    }
    candidates
}

/// Whether `effects` give the wrong elements of `first`, in too many bits for chance. Unless
/// `every` one must be given, they may leave up to half as don't-cares.
fn explains_errors(case: &Case, first: &Difference, effects: &Effects, every: bool) -> bool {
    const LEAST_BITS: usize = 32;
    let Detail::Data { output, image } = &first.detail else { return false };
    let other = crate::check::image(effects, &case.actual, first.effect, *output);
    if !(image.is_whole() && other.is_whole()) {
        return false;
    }
    let state = |(index, _): (Option<usize>, _)| Some(other.cells.get(index?)?.state);
    let (errors, given) = image.errors().map(state).fold((0, 0), |(errors, given), state| {
        (errors + 1, given + usize::from(state == Some(State::Equal)))
    });
    given * image.bits as usize >= LEAST_BITS
        && if every { given == errors } else { 2 * given >= errors }
}
