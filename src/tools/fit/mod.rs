//! `tilecosim fit`: the settings under which the model gives what a device gave.
//!
//! The adder is fitted first, then the other numeric settings, and the two take turns while that
//! helps. Each is tried for all operations at once, and only then for one operation or one type.
//! Whatever the searches propose, a fit is claimed only once every trial has been run under it.

mod input;
mod report;
mod trial;

use std::collections::BTreeMap;

use tilecosim::Isa;
use tilecosim::explain::adder::{self, Design, Dimension, Effort, Seen};
use tilecosim::num::{DType, Dot, Function, Summation};
use tilecosim::settings::scope::Operations;
use tilecosim::settings::search::{Finding, Search, Variable};
use tilecosim::settings::{Scope, Settings};

pub use input::{Fitting, fit_file, probes_for};
pub use report::Report;
use trial::Trial;

/// How often the adder and the other settings take turns.
const ROUNDS: usize = 3;
/// The most trials, and the most sums, from which an adder is fitted in one round.
const MAX_ADDER_TRIALS: usize = 2048;
const MAX_ADDER_SUMS: usize = 8192;

/// The adders that fit the sums of one pair of types.
#[derive(Clone)]
struct Rivals {
    designs: Vec<Design>,
    source: DType,
    summation: Summation,
    longest: usize,
}

/// Settings, and what the trials say of them.
#[derive(Clone)]
pub struct Fit {
    pub settings: Settings,
    /// Each setting that was sought, under the scope in which it was.
    findings: Vec<(Scope, Finding)>,
    rivals: Vec<Rivals>,
    /// The search for an adder reached its limit.
    is_cut_short: bool,
}

fn misses<'a>(trials: &[&'a Trial], settings: &Settings) -> Vec<&'a Trial> {
    trials.iter().copied().filter(|trial| !trial.fits(settings)).collect()
}

/// The trials of each operation at `level` 0, and of each operation on each type at level 1.
fn groups<'a>(trials: &[&'a Trial], level: usize) -> BTreeMap<Scope, Vec<&'a Trial>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for &trial in trials {
        groups.entry(trial.scopes()[level].clone()).or_default().push(trial);
    }
    groups
}

/// At most `most` of `items`, from all along them.
fn spread<T: Copy>(items: &[T], most: usize) -> impl Iterator<Item = T> {
    items.iter().copied().step_by(items.len().div_ceil(most).max(1))
}

impl Fit {
    fn new(settings: &Settings) -> Self {
        Self {
            settings: settings.clone(),
            findings: Vec::new(),
            rivals: Vec::new(),
            is_cut_short: false,
        }
    }

    /// The best settings for `trials`. Those that they leave open keep their values in `start`.
    fn of(start: &Settings, trials: &[Trial]) -> Self {
        let trials: Vec<_> = trials.iter().collect();
        let mut best: Option<(usize, Self)> = None;
        for _ in 0..ROUNDS {
            let mut fit = Self::new(best.as_ref().map_or(start, |(_, best)| &best.settings));
            for function in [Function::Dot, Function::Sum] {
                let sums: Vec<_> = trials.iter().copied().filter(|it| it.is_of(function)).collect();
                fit.fit_adders(function, &sums);
            }
            let with_adders = fit.settings.clone();
            fit.fit_other_settings(&trials);
            let count = misses(&trials, &fit.settings).len();
            if best.as_ref().is_some_and(|(fewest, _)| count > *fewest) {
                break;
            }
            // Another round could differ only if the adder would now see other sums.
            let has_sums =
                trials.iter().any(|it| it.is_of(Function::Dot) || it.is_of(Function::Sum));
            let saw_all = count == 0 || trials.len() <= MAX_ADDER_TRIALS;
            let is_final = !has_sums || saw_all && fit.settings == with_adders;
            best = Some((count, fit));
            if is_final {
                break;
            }
        }
        best.expect("the first round gives a fit").1
    }

    /// Fits one adder to all of `trials`, or else one to each pair of types.
    fn fit_adders(&mut self, function: Function, trials: &[&Trial]) {
        let by_types = groups(trials, 1);
        let mut together = self.clone();
        let scope = Scope { operations: Operations::Function(function), ..Scope::default() };
        if together.fit_adder(&scope, trials, by_types.len() == 1) || by_types.len() == 1 {
            *self = together;
            return;
        }
        for (scope, trials) in by_types {
            self.fit_adder(&scope, &trials, true);
        }
    }

    /// Says whether the adder gives every sum. Unless this is the `last` try, it is a brief one.
    fn fit_adder(&mut self, scope: &Scope, trials: &[&Trial], last: bool) -> bool {
        let missed = misses(trials, &self.settings);
        let extra = if trials.len() > MAX_ADDER_TRIALS { &missed[..] } else { &[] };
        let chosen = spread(trials, MAX_ADDER_TRIALS).chain(spread(extra, MAX_ADDER_TRIALS));
        let studied: Vec<_> =
            chosen.filter_map(|it| Some((it, it.sums(&self.settings)?))).collect();
        let seen = studied.iter().flat_map(|(_, (sums, results))| {
            results.iter().map(move |&(index, actual)| Seen { sums, index, actual })
        });
        let seen: Vec<_> = spread(&seen.collect::<Vec<_>>(), MAX_ADDER_SUMS).collect();
        if seen.is_empty() {
            return true;
        }
        let fitted = adder::fit(&seen, if last { Effort::Nearest } else { Effort::Thorough });
        self.is_cut_short |= fitted.is_cut_short;
        let has_products = trials[0].is_of(Function::Dot);
        let is_of_products =
            |it: &Dimension| matches!(it, Dimension::Exponent | Dimension::MultiplyAdd);
        for dimension in Dimension::ALL.into_iter().filter(|it| has_products || !is_of_products(it))
        {
            let name = dimension.name(self.settings.isa);
            let finding = Finding {
                name,
                value: fitted.best.value(dimension),
                fits: fitted.values(dimension),
            };
            self.adopt(scope, finding, trials);
        }
        let mut longest = BTreeMap::new();
        for (trial, (sums, _)) in studied.iter().filter(|(it, _)| it.is_of(Function::Dot)) {
            let Some(types) = trial.types else { continue };
            let entry = longest.entry(types).or_insert((0, sums.summation));
            entry.0 = sums.addends(0).count().max(entry.0);
        }
        self.rivals.extend(longest.into_iter().map(|((source, _), (longest, summation))| Rivals {
            designs: fitted.rivals.clone(),
            source,
            summation,
            longest,
        }));
        // A narrower setting that was in force from the start may have overruled the new ones.
        fitted.misses == 0 && misses(trials, &self.settings).len() <= missed.len()
    }

    /// Notes a finding, and gives its setting that value unless all `trials` have it already.
    fn adopt(&mut self, scope: &Scope, finding: Finding, trials: &[&Trial]) {
        for (narrow, group) in groups(trials, 1) {
            // Each narrower scope is tried until the value takes effect.
            for scope in [scope, &narrow] {
                let in_force = self.settings.limited_to(&group[0].subject()).get(finding.name);
                if in_force.as_ref() != Some(&finding.value) {
                    let set = self.settings.set(&scope.limit(finding.name), &finding.value);
                    set.expect("the values are the setting's own");
                }
            }
        }
        self.findings.push((scope.clone(), finding));
    }

    /// Searches the numeric settings that the adder's search does not.
    fn search(&mut self, scope: &Scope, trials: &[&Trial]) {
        let in_force = match *scope == Scope::default() {
            true => self.settings.clone(),
            false => self.settings.limited_to(&trials[0].subject()).into_owned(),
        };
        // `multiply_add` is the adder's in a product, and is sought here for the other operations.
        let has_others = trials.iter().any(|trial| !trial.is_of(Function::Dot));
        let is_adders = |name: &str| {
            Dimension::ALL.iter().any(|it| it.name(in_force.isa) == name)
                && !(name == "multiply_add" && has_others)
        };
        // c220's questions also depend on settings that cannot be limited, such as those of STATUS.
        let takes_any = in_force.isa == Isa::C220 && *scope == Scope::default();
        let is_sought = |name: &str| match takes_any {
            true => name != "status_reserved",
            false => in_force.is_numeric(name) && !is_adders(name),
        };
        let named = in_force.list().filter(|(it, _)| !it.values.is_empty() && is_sought(it.name));
        let variables = named.map(|(it, value)| Variable::new(it.name, value, it.values)).collect();
        let mut search = Search::new(&self.settings, scope.clone(), variables);
        for trial in trials {
            search.observe(|settings| trial.fits(settings));
        }
        let (findings, settings) = search.best();
        self.settings = settings;
        let seen = findings.into_iter().filter(|finding| search.has_seen(finding.name));
        self.findings.extend(seen.map(|finding| (scope.clone(), finding)));
    }

    fn fit_other_settings(&mut self, trials: &[&Trial]) {
        let before = self.clone();
        self.search(&Scope::default(), trials);
        let widest = self.findings.len();
        self.mend_groups(trials);

        // Where operations disagree on a setting, it keeps its value for those that were not seen.
        let is_changed = |(scope, finding): &&(Scope, Finding)| {
            self.settings.get(&scope.limit(finding.name)).is_some()
                && self.settings.get(finding.name) != before.settings.get(finding.name)
        };
        let disputed: Vec<_> =
            self.findings[widest..].iter().filter(is_changed).map(|it| it.1.name).collect();
        if disputed.is_empty() {
            return;
        }
        let mut narrow = before;
        for (scope, finding) in &self.findings[narrow.findings.len()..widest] {
            if !disputed.contains(&finding.name) {
                narrow.adopt(scope, finding.clone(), trials);
            }
        }
        narrow.mend_groups(trials);
        if misses(trials, &narrow.settings).len() <= misses(trials, &self.settings).len() {
            *self = narrow;
        }
    }

    /// Gives an operation, or else an operation on one type, settings of its own if they explain
    /// all of its trials. Fewer misses are not enough: a bug is no reason for a setting.
    fn mend_groups(&mut self, trials: &[&Trial]) {
        for level in 0..2 {
            for (scope, group) in groups(trials, level) {
                if scope == Scope::default() || group.iter().all(|it| it.fits(&self.settings)) {
                    continue;
                }
                let mut mended = self.clone();
                mended.search(&scope, &group);
                if group.iter().all(|trial| trial.fits(&mended.settings)) {
                    let known = self.findings.len();
                    let own = mended.findings.split_off(known);
                    let is_own = |(scope, it): &(Scope, Finding)| {
                        mended.settings.get(&scope.limit(it.name)).is_some()
                    };
                    self.findings.extend(own.into_iter().filter(is_own));
                    self.settings = mended.settings;
                }
            }
        }
    }

    /// Drops the `@dot` from the adder's settings, if the trials fit as well without it.
    fn widen(&mut self, start: &Settings, trials: &[Trial]) {
        let products =
            Scope { operations: Operations::Function(Function::Dot), ..Scope::default() };
        let (values, given) = (self.settings.values(), start.values());
        let mut wide = start.clone();
        for (name, value) in values.iter().filter(|(name, value)| given.get(*name) != Some(value)) {
            let plain = name.split('@').next().filter(|plain| products.limit(plain) == *name);
            wide.set(plain.unwrap_or(name), value).expect("the values are the setting's own");
        }
        if start.limited.is_empty()
            && trials.iter().all(|it| it.fits(&wide) == it.fits(&self.settings))
        {
            self.settings = wide;
            let widened = self.findings.iter_mut().filter(|(scope, _)| *scope == products);
            widened.for_each(|(scope, _)| *scope = Scope::default());
        }
    }

    /// Products whose results tell apart the adders that fit. They are up to twice as long as those
    /// that were seen, since a step's width shows only in a sum that needs two steps.
    fn probes(&self, seed: u64) -> Vec<Dot> {
        let of = |rivals: &Rivals| {
            let Rivals { designs, source, summation, longest } = rivals;
            let mut probes = adder::probes_between(designs, *source, summation, *longest, seed);
            let longer = (2 * longest).min(adder::LONGEST_PROBE);
            if longer > *longest {
                probes.extend(adder::probes_between(designs, *source, summation, longer, !seed));
            }
            probes
        };
        self.rivals.iter().flat_map(of).collect()
    }
}
