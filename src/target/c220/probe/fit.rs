//! Which settings explain the answers of a c220 device, and which STATUS bits it set that no source
//! defines.

use serde::Serialize;

use super::{Case, Hex, Observations, cases};
use crate::base::setting::{Group, Value};
use crate::base::text;
use crate::data::status::{DEFINED, STATUS_PC_FIELD};
use crate::settings::c220::{Choices, CtrlReset, Snan, StatusReserved};
use crate::settings::search::{Finding, Search, Variable};
use crate::settings::{Measure, Scope, Settings, Subject};
use crate::target::c220::lane::{Answer, Lane};
use crate::target::c220::mnemonic::Mnemonic;
use crate::{Error, Result};

/// What the observations say.
#[derive(Clone, Debug, Serialize)]
pub struct Calibration {
    pub compiler: String,
    pub observations: usize,
    pub settings: Vec<Finding>,
    pub misfits: Vec<Misfit>,
    pub reserved_bits: Vec<ReservedBit>,
    /// The settings that fit best. An open one keeps its value if it can.
    #[serde(skip)]
    pub best: Settings,
}

/// An observation that the best settings do not explain.
#[derive(Clone, Debug, Serialize)]
pub struct Misfit {
    pub line: u64,
    pub observed: Case,
    /// The model's answer under the best settings: none where it gives an error.
    pub expected_out: Option<Hex>,
    pub expected_status: Option<Hex>,
    /// Some settings explain it, but other observations rule them out.
    pub conflicts: bool,
}

/// A STATUS bit that no source defines and that the device set.
#[derive(Clone, Debug, Serialize)]
pub struct ReservedBit {
    pub bit: u32,
    pub lines: Vec<u64>,
}

/// One observation, ready to be run under any settings.
struct Trial<'a> {
    line: u64,
    case: &'a Case,
    lane: Lane,
    before: u64,
    after: u64,
}

impl<'a> Trial<'a> {
    fn new(settings: &Settings, line: u64, case: &'a Case) -> Result<Self> {
        let needed = |name: &str, value: Option<Hex>, optional: bool| match value {
            None if !case.error && !optional => {
                Err(Error::usage(format_args!("\"{name}\" is missing")))
            }
            value => Ok(value.unwrap_or_default().0),
        };
        let lane = cases::experiment(settings, case)?;
        needed("out", case.out, !cases::has_out(case))?;
        let before = needed("status_before", case.status_before, false)?;
        Ok(Self {
            line,
            case,
            lane,
            before,
            after: needed("status_after", case.status_after, false)?,
        })
    }

    fn run(&self, choices: Choices, before: u64) -> Option<Answer> {
        let ctrl = self.case.ctrl.filter(|_| !text::same_name(&self.case.op, cases::RESET));
        // Without the pc, any change to its field of STATUS is taken to be the right one.
        let pc = self.case.pc.map_or((self.after & STATUS_PC_FIELD) >> 14, |pc| pc.0);
        let choices = Choices { status_reserved: StatusReserved::Compare, ..choices };
        self.lane.run(choices, ctrl.map_or(choices.ctrl_reset.0, |ctrl| ctrl.0), pc, before)
    }

    /// The reserved bits that the device set.
    fn reserved(&self) -> u64 {
        self.after & !self.before & !DEFINED
    }

    fn has_signalling_input(&self) -> bool {
        let flagged = Choices { snan: Snan::Flag, ..Choices::DEFAULT };
        self.run(flagged, 0).is_some_and(|answer| answer.status.value & !DEFINED != 0)
    }

    /// Whether the device answered as the model does, but for the STATUS bits in `ignored`.
    fn fits(&self, settings: &Settings, ignored: u64) -> bool {
        let Some(Answer { out, status, operation }) = self.run(settings.c220, self.before) else {
            return self.case.error;
        };
        let approximate = operation.and_then(|operation| operation.approximate);
        let close = |seen| {
            let Ok(Mnemonic { spelling, from, to, .. }) = Mnemonic::parse(&self.case.op) else {
                return false;
            };
            let (function, instruction) = (approximate.map(Into::into), spelling.bare_name());
            let limits =
                settings.limits(&Subject { function, types: Some((from, to)), instruction });
            let is_within = |(measure, bound): (Measure, _)| {
                measure.error(to, out.value, seen).is_some_and(|error| error <= bound)
            };
            limits.into_iter().any(is_within)
        };
        let same = |Hex(seen)| {
            (seen ^ out.value) & !out.unknown == 0 || approximate.is_some() && close(seen)
        };
        !self.case.error
            && self.case.out.filter(|_| cases::has_out(self.case)).is_none_or(same)
            && (status.value ^ self.after) & !status.unknown & !ignored == 0
    }
}

/// The settings to calibrate, with these candidates for the two that are numbers.
fn variables(start: &Choices, resets: &[String], snan_bits: &[u32]) -> Vec<Variable> {
    let variables = start.settings().iter().enumerate().filter_map(|(index, setting)| {
        let (name, in_force) = (setting.name, start.get(index));
        match name {
            "status_reserved" => None,
            "snan_bit" if snan_bits.is_empty() => None,
            "snan_bit" => Some(Variable::new(name, in_force, snan_bits)),
            "ctrl_reset" => Some(Variable::new(name, in_force, resets)),
            _ => Some(Variable::new(name, in_force, setting.values)),
        }
    });
    variables.collect()
}

/// Fits the settings to `observations`. Those that they leave open keep the values in `start`.
pub fn calibrate(start: &Settings, observations: &Observations) -> Result<Calibration> {
    let Observations { compiler, name, lines } = observations;
    let mut trials = Vec::new();
    for (line, case) in lines {
        trials.push(
            Trial::new(start, *line, case).map_err(|error| error.at(format!("{name}:{line}")))?,
        );
    }
    if trials.is_empty() {
        return Err(Error::usage("there are no observations").at(name));
    }

    // A reserved bit that only signalling NaNs set may be their flag. Any other is just reported.
    let rising = || trials.iter().filter(|trial| trial.reserved() != 0);
    let union = |bits: u64, trial: &Trial| bits | trial.reserved();
    let ignored = rising().filter(|trial| !trial.has_signalling_input()).fold(0, union);
    let signalling = rising().fold(0, union) & !ignored;
    let set_in = |mask: u64| (0..64).filter(move |bit| mask >> bit & 1 == 1);
    let reserved_bit = |bit: u32| {
        let setting = rising().filter(|trial| trial.reserved() >> bit & 1 == 1);
        ReservedBit { bit, lines: setting.map(|trial| trial.line).collect() }
    };

    let at_reset = lines.iter().filter(|(_, case)| text::same_name(&case.op, cases::RESET));
    let resets =
        [0, 1 << 48].into_iter().chain(at_reset.filter_map(|(_, case)| Some(case.out?.0)).take(8));
    let resets: Vec<_> = resets.map(|value| CtrlReset(value).show()).collect();
    let snan_bits: Vec<_> = set_in(signalling).collect();
    let mut search =
        Search::new(start, Scope::default(), variables(&start.c220, &resets, &snan_bits));
    let observe = |trial: &Trial| search.observe(|other| trial.fits(other, ignored));
    let can_fit: Vec<_> = trials.iter().map(observe).collect();
    let (settings, best) = search.best();
    let choices = best.c220;

    let unexplained = trials.iter().zip(can_fit).filter(|(trial, _)| !trial.fits(&best, ignored));
    let misfit = |(trial, conflicts): (&Trial, bool)| {
        let expected = trial.run(choices, trial.before);
        Misfit {
            line: trial.line,
            observed: trial.case.clone(),
            expected_out: expected.map(|answer| Hex(answer.out.value)),
            expected_status: expected.map(|answer| Hex(answer.status.value)),
            conflicts,
        }
    };
    Ok(Calibration {
        compiler: compiler.clone(),
        observations: trials.len(),
        settings,
        misfits: unexplained.map(misfit).collect(),
        reserved_bits: set_in(ignored | signalling).map(reserved_bit).collect(),
        best,
    })
}
