//! Which settings explain a device's answers.
//!
//! An observation depends on only a few settings. They are found by running it under seeded random
//! settings, and it is then run under every combination of those few. That gives a table of where
//! it fits, and the best settings are those under which the fewest observations do not.

use std::collections::BTreeMap;

use serde::Serialize;

use super::solve::{Table, combinations, least, position};
use super::{Case, Hex, Observations, cases};
use crate::base::random::Random;
use crate::base::setting::{Group, Value};
use crate::base::text;
use crate::data::status::{DEFINED, STATUS_PC_FIELD};
use crate::settings::Settings;
use crate::settings::c220::{Choices, CtrlReset, Snan, StatusReserved};
use crate::target::c220::lane::{Answer, Lane};
use crate::target::c220::mnemonic::Mnemonic;
use crate::{Error, Result, num};

/// A setting that matters under one combination in twelve is missed once in 70,000 times.
const SAMPLES: usize = 128;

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

/// What is known of one setting.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub name: &'static str,
    pub value: String,
    /// Each value that is part of a best fit. With more than one, the setting stays open.
    pub fits: Vec<String>,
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
    fn fits(&self, choices: Choices, ignored: u64, settings: &Settings) -> bool {
        let Some(Answer { out, status, approximate }) = self.run(choices, self.before) else {
            return self.case.error;
        };
        let allowed = settings.tolerances.of(approximate);
        let close = |seen| {
            let Ok(Mnemonic { to, .. }) = Mnemonic::parse(&self.case.op) else { return false };
            [out.value, seen].iter().all(|&bits| bits <= to.mask() && num::is_finite(to, bits))
                && num::ulp_distance(to, out.value, seen).is_some_and(|ulps| ulps <= allowed)
        };
        let same = |Hex(seen)| (seen ^ out.value) & !out.unknown == 0 || allowed > 0 && close(seen);
        !self.case.error
            && self.case.out.filter(|_| cases::has_out(self.case)).is_none_or(same)
            && (status.value ^ self.after) & !status.unknown & !ignored == 0
    }
}

/// The settings to calibrate. Value 0 of each is the one in force.
struct Space {
    start: Choices,
    /// The setting's index in its group, and its values.
    variables: Vec<(usize, Vec<String>)>,
    sizes: Vec<usize>,
}

impl Space {
    fn new(start: Choices, resets: Vec<String>, snan_bits: Vec<String>) -> Self {
        let mut variables = Vec::new();
        for (index, setting) in start.settings().iter().enumerate() {
            let candidates = match setting.name {
                "status_reserved" => continue,
                "snan_bit" if snan_bits.is_empty() => continue,
                "snan_bit" => snan_bits.clone(),
                "ctrl_reset" => resets.clone(),
                _ => setting.values.iter().map(|&value| value.into()).collect(),
            };
            let mut values = vec![start.get(index)];
            for candidate in candidates {
                if !values.contains(&candidate) {
                    values.push(candidate);
                }
            }
            variables.push((index, values));
        }
        Self { start, sizes: variables.iter().map(|(_, values)| values.len()).collect(), variables }
    }

    fn choices(&self, values: &[usize]) -> Choices {
        let mut choices = self.start;
        for ((index, names), &value) in self.variables.iter().zip(values).filter(|pair| *pair.1 > 0)
        {
            choices.set(*index, &names[value]).expect("the values are the setting's own");
        }
        choices
    }

    /// Where `fits` holds, over the variables that it depends on.
    fn table(&self, samples: &[(Vec<usize>, Choices)], fits: impl Fn(Choices) -> bool) -> Table {
        let cost = |values: &[usize]| u32::from(!fits(self.choices(values)));
        let tabulate = |variables: Vec<usize>| {
            let costs = combinations(&variables, &self.sizes).map(|values| cost(&values)).collect();
            Table { variables, costs }
        };
        let mut table = tabulate(Vec::new());
        for (sample, choices) in samples {
            let actual = u32::from(!fits(*choices));
            while table.costs[position(&table.variables, &self.sizes, sample)] != actual {
                // Undo the sample's other variables one by one, until one makes the difference.
                let mut values = sample.clone();
                let mut others = (0..values.len()).filter(|other| !table.variables.contains(other));
                let matters = |&other: &usize| {
                    std::mem::take(&mut values[other]) > 0 && cost(&values) != actual
                };
                let found = others.find(matters).expect("with all undone, the cost is the table's");
                table.variables.push(found);
                table.variables.sort_unstable();
                table = tabulate(table.variables);
            }
        }
        table
    }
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
    let space = Space::new(
        start.c220,
        resets.map(|value| CtrlReset(value).show()).collect(),
        set_in(signalling).map(|bit| bit.to_string()).collect(),
    );
    let random = &mut Random(0);
    let sample = |_| {
        let values: Vec<_> =
            space.sizes.iter().map(|&size| random.below(size as u64) as usize).collect();
        let choices = space.choices(&values);
        (values, choices)
    };
    let samples: Vec<_> = (0..SAMPLES).map(sample).collect();
    let table =
        |trial: &Trial| space.table(&samples, |choices| trial.fits(choices, ignored, start));
    let tables: Vec<_> = trials.iter().map(table).collect();
    let (settings, choices) = best_fit(&space, &tables);

    let unexplained =
        trials.iter().zip(&tables).filter(|(trial, _)| !trial.fits(choices, ignored, start));
    let misfit = |(trial, table): (&Trial, &Table)| {
        let expected = trial.run(choices, trial.before);
        Misfit {
            line: trial.line,
            observed: trial.case.clone(),
            expected_out: expected.map(|answer| Hex(answer.out.value)),
            expected_status: expected.map(|answer| Hex(answer.status.value)),
            conflicts: table.costs.contains(&0),
        }
    };
    Ok(Calibration {
        compiler: compiler.clone(),
        observations: trials.len(),
        settings,
        misfits: unexplained.map(misfit).collect(),
        reserved_bits: set_in(ignored | signalling).map(reserved_bit).collect(),
        best: Settings { c220: choices, ..start.clone() },
    })
}

/// The values of each setting that are part of a best fit, and one such fit.
fn best_fit(space: &Space, tables: &[Table]) -> (Vec<Finding>, Choices) {
    let mut sums = BTreeMap::new();
    for Table { variables, costs } in tables {
        let sum = sums.entry(variables.clone()).or_insert_with(|| vec![0; costs.len()]);
        sum.iter_mut().zip(costs).for_each(|(sum, cost)| *sum += cost);
    }
    let tables: Vec<_> =
        sums.into_iter().map(|(variables, costs)| Table { variables, costs }).collect();
    let free = vec![None; space.sizes.len()];
    let fewest = least(&tables, &space.sizes, &free);
    let allows = |fixed: &[Option<usize>], variable: usize, value: usize| {
        let mut fixed = fixed.to_vec();
        fixed[variable] = Some(value);
        least(&tables, &space.sizes, &fixed) == fewest
    };

    let mut chosen = free.clone();
    let mut findings = Vec::new();
    for (variable, (index, names)) in space.variables.iter().enumerate() {
        let fits: Vec<_> =
            (0..names.len()).filter(|&value| allows(&free, variable, value)).collect();
        let together = |&value: &usize| fits.len() == 1 || allows(&chosen, variable, value);
        let value = fits.iter().copied().find(together).unwrap_or_default();
        chosen[variable] = Some(value);
        findings.push(Finding {
            name: space.start.settings()[*index].name,
            value: names[value].clone(),
            fits: fits.iter().map(|&value| names[value].clone()).collect(),
        });
    }
    (findings, space.choices(&chosen.into_iter().flatten().collect::<Vec<_>>()))
}
