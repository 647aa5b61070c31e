//! Which settings explain a device's answers. `tilecosim fit` and `tilecosim probe` both ask here.
//!
//! An observation depends on only a few settings. They are found by running it under seeded random
//! settings, and it is then run under every combination of those few. That gives a table of where
//! it fits, and the best settings are those under which the fewest observations do not.

mod solve;

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::Serialize;

use super::{Scope, Settings};
use crate::base::random::Random;
use solve::{Table, combinations, least, position};

/// A setting that matters under one combination in twelve is missed once in 70,000 times.
const SAMPLES: usize = 128;

/// A setting whose value is sought.
#[derive(Clone, Debug)]
pub struct Variable {
    name: &'static str,
    /// The value in force, then the others.
    values: Vec<String>,
}

impl Variable {
    pub fn new(name: &'static str, in_force: String, candidates: &[impl ToString]) -> Self {
        let mut values = vec![in_force];
        for candidate in candidates.iter().map(ToString::to_string) {
            if !values.contains(&candidate) {
                values.push(candidate);
            }
        }
        Self { name, values }
    }
}

/// What is known of one setting.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub name: &'static str,
    pub value: String,
    /// Each value that is part of a best fit. With more than one, the setting stays open.
    pub fits: Vec<String>,
}

/// The observations so far, as costs of the variables' values.
pub struct Search {
    start: Settings,
    scope: Scope,
    variables: Vec<Variable>,
    sizes: Vec<usize>,
    samples: Vec<(Vec<usize>, Rc<Settings>)>,
    /// The settings of each combination that has been tried.
    made: BTreeMap<Vec<usize>, Rc<Settings>>,
    /// For each set of variables, the total costs of the observations that depend on just those.
    costs: BTreeMap<Vec<usize>, Vec<u32>>,
}

impl Search {
    /// A search for the values of `variables` within `scope`. All else stays as in `start`.
    pub fn new(start: &Settings, scope: Scope, variables: Vec<Variable>) -> Self {
        let mut search = Self {
            start: start.clone(),
            scope,
            sizes: variables.iter().map(|variable| variable.values.len()).collect(),
            variables,
            samples: Vec::new(),
            made: BTreeMap::new(),
            costs: BTreeMap::new(),
        };
        let random = &mut Random(0);
        for _ in 0..SAMPLES {
            let values: Vec<_> =
                search.sizes.iter().map(|&size| random.below(size as u64) as usize).collect();
            let settings = search.settings(&values);
            search.samples.push((values, settings));
        }
        search
    }

    fn settings(&mut self, values: &[usize]) -> Rc<Settings> {
        if let Some(settings) = self.made.get(values) {
            return settings.clone();
        }
        let mut settings = self.start.clone();
        for (variable, &value) in self.variables.iter().zip(values).filter(|pair| *pair.1 > 0) {
            let set = settings.set(&self.scope.limit(variable.name), &variable.values[value]);
            set.expect("the values are the setting's own");
        }
        self.made.entry(values.into()).or_insert(settings.into()).clone()
    }

    /// Adds an observation, which `fits` some settings and not others. Says whether it fits any.
    pub fn observe(&mut self, fits: impl Fn(&Settings) -> bool) -> bool {
        let cost = |settings: &Settings| u32::from(!fits(settings));
        let mut table = self.tabulate(Vec::new(), cost);
        for index in 0..self.samples.len() {
            let actual = cost(&self.samples[index].1);
            while table.costs[position(&table.variables, &self.sizes, &self.samples[index].0)]
                != actual
            {
                // Undo the sample's other variables one by one, until one makes the difference.
                let mut values = self.samples[index].0.clone();
                let mut others = (0..values.len()).filter(|other| !table.variables.contains(other));
                let matters = |&other: &usize| {
                    std::mem::take(&mut values[other]) > 0
                        && cost(&self.settings(&values)) != actual
                };
                let found = others.find(matters).expect("with all undone, the cost is the table's");
                table.variables.push(found);
                table.variables.sort_unstable();
                table = self.tabulate(table.variables, cost);
            }
        }
        let Table { variables, costs } = table;
        let sums = self.costs.entry(variables).or_insert_with(|| vec![0; costs.len()]);
        sums.iter_mut().zip(&costs).for_each(|(sum, cost)| *sum += cost);
        costs.contains(&0)
    }

    fn tabulate(&mut self, variables: Vec<usize>, cost: impl Fn(&Settings) -> u32) -> Table {
        let sizes = self.sizes.clone();
        let costs = combinations(&variables, &sizes).map(|values| cost(&self.settings(&values)));
        Table { costs: costs.collect(), variables }
    }

    /// Whether any observation depends on this setting.
    pub fn has_seen(&self, name: &str) -> bool {
        self.costs.keys().flatten().any(|&variable| self.variables[variable].name == name)
    }

    /// The values of each variable that are part of a best fit, and one such fit. In it, an open
    /// setting keeps its value if it can.
    pub fn best(&mut self) -> (Vec<Finding>, Settings) {
        let tables = self.costs.clone().into_iter();
        let tables: Vec<_> = tables.map(|(variables, costs)| Table { variables, costs }).collect();
        let free = vec![None; self.sizes.len()];
        let fewest = least(&tables, &self.sizes, &free);
        let allows = |fixed: &[Option<usize>], variable: usize, value: usize| {
            let mut fixed = fixed.to_vec();
            fixed[variable] = Some(value);
            !self.has_seen(self.variables[variable].name)
                || least(&tables, &self.sizes, &fixed) == fewest
        };

        let mut chosen = free.clone();
        let mut findings = Vec::new();
        for (variable, Variable { name, values }) in self.variables.iter().enumerate() {
            let fits: Vec<_> =
                (0..values.len()).filter(|&value| allows(&free, variable, value)).collect();
            let together = |&value: &usize| fits.len() == 1 || allows(&chosen, variable, value);
            let value = fits.iter().copied().find(together).unwrap_or_default();
            chosen[variable] = Some(value);
            findings.push(Finding {
                name,
                value: values[value].clone(),
                fits: fits.iter().map(|&value| values[value].clone()).collect(),
            });
        }
        let chosen: Vec<_> = chosen.into_iter().flatten().collect();
        (findings, Settings::clone(&self.settings(&chosen)))
    }
}
