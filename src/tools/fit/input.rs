//! The files that `fit` reads: vectors, a trace, or mismatches.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;

use tilecosim::base::file;
use tilecosim::check::Mismatch;
use tilecosim::cosim::Options;
use tilecosim::explain::Capsule;
use tilecosim::formats::{trace, vectors};
use tilecosim::settings::Settings;
use tilecosim::target::c220::probe;
use tilecosim::{Cosim, Error, Result};

use super::{Fit, Trial};
use crate::cli::common::Target;

const MAX_VECTORS: usize = 1_000_000;
/// The most mismatches that are studied: of a file, or of one pass over a trace.
const MAX_MISMATCHES: usize = 64;
/// The most times that a trace is checked.
const MAX_PASSES: usize = 8;

/// The outcome of fitting a file.
pub struct Fitting {
    pub fit: Fit,
    /// What the file's entries are called.
    pub noun: &'static str,
    pub studied: usize,
    /// The place of each entry that the settings do not explain, and how it differs.
    pub misses: Vec<(String, String)>,
}

impl Fitting {
    fn of(fit: Fit, noun: &'static str, trials: &[Trial]) -> Self {
        let missed = trials.iter().filter(|trial| !trial.fits(&fit.settings));
        let misses = missed.map(|it| (it.place.clone(), it.difference(&fit.settings))).collect();
        Self { fit, noun, studied: trials.len(), misses }
    }
}

/// The settings to start from. A bound on sums would excuse every adder, so it is left out.
fn start(target: &Target, recorded: Settings) -> Result<Settings> {
    target.require(recorded.isa)?;
    let mut settings = target.change(recorded)?;
    for name in settings.values().keys().filter(|name| name.starts_with("sum_error")) {
        settings.set(name, "0")?;
    }
    Ok(settings)
}

/// Fits a file of any of the three kinds, which its first line tells apart.
pub fn fit_file(path: &Path, target: &Target) -> Result<Fitting> {
    // The file is read more than once, which a pipe does not allow.
    let mut copy = None;
    if !path.is_file() {
        let mut file = tempfile::NamedTempFile::new().map_err(|cause| Error::io(path, cause))?;
        file.write_all(&file::read(path)?).map_err(|cause| Error::io(file.path(), cause))?;
        copy = Some(file);
    }
    let readable = copy.as_ref().map_or(path, |it| it.path());
    let lines = || trace::open_lines(file::open(readable)?, path);
    let first = lines()?.read()?.unwrap_or_default().to_owned();
    if !first.starts_with('{') {
        return fit_vectors(vectors::Reader::new(lines()?)?, target);
    }
    let header: serde_json::Value =
        file::json_line(&first).map_err(|error| error.at(path.display()))?;
    let refuse = |cause| Err(Error::usage(cause).at(path.display()));
    match header["format"].as_str() {
        Some(trace::Header::FORMAT) => fit_trace(|| trace::Reader::open(readable), target),
        Some(Mismatch::FORMAT) => fit_mismatches(lines()?, target),
        Some(probe::OBSERVATIONS_FORMAT) => refuse("these are observations for `tilecosim probe`"),
        _ => refuse("it is not a vector file, a trace of ours or a file of mismatches"),
    }
}

/// A vector file of the products that tell apart the adders which fit the file at `path`. Its
/// answers are those of the best fit.
pub fn probes_for(path: &Path, target: &Target, seed: u64) -> Result<String> {
    let Fitting { fit, .. } = fit_file(path, target)?;
    if fit.rivals.iter().all(|rivals| rivals.designs.is_empty()) {
        let cause = "no adder fits its products, or it has none; `tilecosim fit` says which";
        return Err(Error::usage(cause).at(path.display()));
    }
    let probes = fit.probes(seed);
    if probes.is_empty() {
        return Ok("# No product was found on which the adders that fit disagree.\n".into());
    }
    let lines = probes.iter().map(|dot| format!("{dot} {}\n", fit.settings.reply_to_dot(dot)));
    Ok(vectors::header(&fit.settings)
        .map(|header| header + "\n")
        .into_iter()
        .chain(lines)
        .collect())
}

fn fit_vectors(mut reader: vectors::Reader, target: &Target) -> Result<Fitting> {
    let isa = reader.isa()?.or(target.isa).unwrap_or_default();
    let start = start(target, reader.settings(isa)?)?;
    let mut trials = Vec::new();
    while let Some(vector) = reader.read()? {
        let is_observed = vector.result.is_some() || vector.flags.is_some();
        let trial = Trial::of_vector(vector, &start).map_err(|error| reader.placed(error))?;
        trials.extend(is_observed.then_some(trial));
        if trials.len() > MAX_VECTORS {
            return Err(reader.placed(Error::limit("fit takes at most 1000000 vectors")));
        }
    }
    if trials.is_empty() {
        return Err(Error::usage("it holds no result to fit").at(reader.lines.name()));
    }
    let mut fit = Fit::of(&start, &trials);
    fit.widen(&start, &trials);
    Ok(Fitting::of(fit, "result", &trials))
}

/// The trial of a mismatch that holds an operation to run again.
fn trial(mismatch: &Mismatch, settings: &Settings) -> Result<Option<Trial>> {
    let Some(capsule) = Capsule::of(mismatch)? else { return Ok(None) };
    Ok(Trial::of_mismatch(mismatch, capsule.case(settings.clone())?))
}

/// The place and the words of a failure that no numeric setting could mend.
fn unexplained(mismatch: &Mismatch) -> (String, String) {
    (format!("a failure of kind {}", mismatch.kind), mismatch.headline())
}

fn fit_mismatches(mut lines: file::Lines, target: &Target) -> Result<Fitting> {
    let (mut settings, mut trials, mut others) = (None, Vec::new(), Vec::new());
    let mut stored = Vec::new();
    while let Some(mismatch) = lines.read()?.map(Mismatch::parse) {
        let mut read = || {
            let mismatch = mismatch.clone()?;
            if let (None, Some(capsule)) = (&settings, Capsule::of(&mismatch)?) {
                settings = Some(start(target, capsule.settings(&mismatch)?)?);
            }
            match settings.as_ref().map(|it| trial(&mismatch, it)).transpose()?.flatten() {
                Some(trial) if trials.len() < MAX_MISMATCHES => trials.push(trial),
                Some(trial) => stored.push(trial),
                None => others.push(unexplained(&mismatch)),
            }
            Ok(())
        };
        read().map_err(|error: Error| error.at(lines.place()))?;
    }
    let Some(start) = settings.filter(|_| !trials.is_empty()) else {
        return Err(Error::usage("it holds no operation to run again").at(lines.name()));
    };
    // The later mismatches join the search only where the fit of the earlier ones misses them.
    let mut fit = Fit::of(&start, &trials);
    for _ in 1..MAX_PASSES {
        let known = trials.len();
        let missed = stored.extract_if(.., |trial| !trial.fits(&fit.settings));
        trials.extend(missed.take(MAX_MISMATCHES));
        if trials.len() == known {
            break;
        }
        fit = Fit::of(&start, &trials);
    }
    trials.append(&mut stored);
    let mut fitting = Fitting::of(fit, "failure", &trials);
    fitting.studied += others.len();
    fitting.misses.append(&mut others);
    Ok(fitting)
}

/// Checks the trace, fits what mismatched, and checks it again under that fit, until it passes or
/// the fit no longer explains what has been seen.
fn fit_trace(open: impl Fn() -> Result<trace::Reader>, target: &Target) -> Result<Fitting> {
    let reader = open()?;
    let options =
        Options::recorded_in(&reader.header).map_err(|error| error.at(reader.lines.place()))?;
    let start = start(target, options.settings.clone())?;
    let mut fit = Fit::new(&start);
    let (mut trials, mut steps) = (Vec::new(), BTreeSet::new());
    for pass in 1.. {
        let (settings, max_errors) = (fit.settings.clone(), MAX_MISMATCHES as u64);
        let mut cosim = Cosim::with(Options { settings, max_errors, ..options.clone() })?;
        let mut found = Vec::new();
        cosim.check_trace(&mut open()?, |mismatch| {
            found.push(mismatch.clone());
            Ok::<_, Error>(())
        })?;
        let known = trials.len();
        for mismatch in found.iter().filter(|it| pass < MAX_PASSES && steps.insert(it.site.step)) {
            trials.extend(trial(mismatch, &start)?);
        }
        if trials.len() == known {
            let place = |it: &Mismatch| match it.site.step {
                Some(step) => (format!("step {step}"), it.headline()),
                None => unexplained(it),
            };
            let studied = (cosim.summary().steps as usize).max(found.len());
            return Ok(Fitting {
                fit,
                noun: "step",
                studied,
                misses: found.iter().map(place).collect(),
            });
        }
        fit = Fit::of(&start, &trials);
    }
    unreachable!("the last pass adds no trial")
}
