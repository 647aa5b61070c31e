//! How far a result may be from the model's, and how far the DUT's have been.

use std::fmt::{self, Display};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Effect, Image, State};
use crate::data::Bits;
use crate::data::record::Effects;
use crate::num::{DType, Function, Ratio, Sums};
use crate::settings::{Measure, Settings, Subject};

/// The settings that bound the errors of approximated functions, if any does.
#[derive(Clone, Debug, Default)]
pub struct Bounds(Option<Arc<Settings>>);

/// One bound on one operation, and the largest error among results that differed from the model's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BoundUse {
    pub setting: String,
    pub operation: String,
    #[serde(rename = "type")]
    pub dtype: DType,
    pub bound: Ratio,
    pub largest_error: Ratio,
}

impl BoundUse {
    /// Adds this to a run's `uses`, which have one entry for each bound, operation and type.
    pub fn merge_into(&self, uses: &mut Vec<Self>) {
        let key = |it: &Self| (it.dtype, it.bound);
        let is_same = |known: &&mut Self| {
            key(known) == key(self)
                && known.setting == self.setting
                && known.operation == self.operation
        };
        match uses.iter_mut().find(is_same) {
            Some(known) => known.largest_error = known.largest_error.max(self.largest_error),
            None => uses.push(self.clone()),
        }
    }
}

impl Display for BoundUse {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { setting, operation, dtype, bound, largest_error } = self;
        write!(out, "{operation} {dtype}: {} against {setting}={bound}", largest_error.rounded_up())
    }
}

impl Bounds {
    pub const NONE: Self = Self(None);

    pub fn of(settings: &Settings) -> Self {
        Self(settings.may_bound_functions().then(|| Arc::new(settings.clone())))
    }

    /// Whether some result of `expected` may differ and still pass. It may err toward yes.
    #[inline]
    pub fn may_apply(&self, expected: &Effects) -> bool {
        self.0.is_some() && expected.operation.is_some_and(|it| it.approximate.is_some())
            || expected.sums.as_ref().is_some_and(|sums| sums.bound > Ratio::ZERO)
    }

    /// Whether `expected` is a vector block, some of whose elements may differ and still pass.
    #[inline]
    pub fn gives_leeway(&self, expected: &Effects) -> bool {
        self.0.is_some() && expected.body.as_ref().is_some_and(|body| !body.leeways.is_empty())
    }

    /// What the results of `expected` are allowed, if anything.
    #[inline]
    pub fn allowance<'a>(&self, expected: &'a Effects) -> Option<Box<Allowance<'a>>> {
        self.may_apply(expected).then(|| self.look_up(expected).map(Box::new))?
    }

    fn look_up<'a>(&self, expected: &'a Effects) -> Option<Allowance<'a>> {
        let operation = expected.operation?;
        let types = operation.types?;
        if let Some(sums) = expected.sums.as_deref() {
            let limits = vec![(Measure::Sum, sums.bound)];
            return Some(Allowance {
                sums: Some(sums),
                ..Allowance::new(operation.name, types, limits)
            });
        }
        let function = Function::from(operation.approximate?);
        // A bare unit's operation has the name of its function, and the settings of its instruction.
        let is_bare = operation.name == function.name();
        let instruction = if is_bare { &function.instruction() } else { operation.name };
        let subject = Subject { function: Some(function), types: Some(types), instruction };
        let limits = self.0.as_ref()?.limits(&subject);
        (!limits.is_empty()).then(|| Allowance::new(operation.name, types, limits))
    }

    /// Whether `settings` let one lane of `subject` give `actual` in place of `expected`.
    pub fn accepts(settings: &Settings, subject: &Subject, expected: u64, actual: Bits) -> bool {
        subject.types.is_some_and(|types| {
            Allowance::new("", types, settings.limits(subject))
                .accepts(Some(expected.into()), Some(actual))
        })
    }
}

/// The bounds on the results of one operation. A result passes if it meets any of them.
pub struct Allowance<'a> {
    operation: &'static str,
    types: (DType, DType),
    sums: Option<&'a Sums>,
    limits: Vec<(Measure, Ratio)>,
    /// For each limit, the largest error of a result that met it, or that met none.
    largest: Vec<Ratio>,
}

impl Allowance<'_> {
    fn new(operation: &'static str, types: (DType, DType), limits: Vec<(Measure, Ratio)>) -> Self {
        Self { operation, types, sums: None, largest: vec![Ratio::ZERO; limits.len()], limits }
    }

    /// Whether a function's differing result is close enough.
    pub fn accepts(&mut self, expected: Option<Bits>, actual: Option<Bits>) -> bool {
        let dtype = self.types.1;
        let Some((expected, actual)) = expected.zip(actual).filter(|_| dtype.is_float()) else {
            return false;
        };
        if expected.unknown | actual.unknown | (expected.value ^ actual.value) & !dtype.mask() != 0
        {
            return false;
        }
        let [expected, actual] = [expected, actual].map(|bits| bits.value & dtype.mask());
        let errors = self.limits.iter().map(|&(measure, _)| measure.error(dtype, expected, actual));
        let errors: Vec<_> = errors.collect();
        let meets = |index: usize| errors[index].is_some_and(|error| error <= self.limits[index].1);
        let passes = (0..errors.len()).any(meets);
        for index in (0..errors.len()).filter(|&index| meets(index) || !passes) {
            self.largest[index] = self.largest[index].max(errors[index].unwrap_or_default());
        }
        passes
    }

    fn accepts_sum(&mut self, sums: &Sums, index: usize, actual: u64) -> bool {
        let error = sums.error(index, actual);
        self.largest[0] = self.largest[0].max(error.unwrap_or_default());
        error.is_some_and(|error| sums.allows(error))
    }

    /// Marks the lanes that are close enough, and counts them. Padding is never approximate, and
    /// sums are only in the first destination.
    pub fn forgive(&mut self, effect: Effect, output: usize, image: &mut Image) -> u64 {
        if image.dtype.is_none() || self.sums.is_some() && (effect, output) != (Effect::Tile, 0) {
            return 0;
        }
        let mut forgiven = 0;
        for place in 0..image.cells.len() {
            let cell = image.cells[place];
            if cell.state != State::Wrong || image.is_padding(place) {
                continue;
            }
            let (row, col) = image.position(place);
            let is_close = match self.sums {
                None => self.accepts(cell.expected, cell.actual),
                Some(sums) => (sums.index(row, col).zip(cell.actual))
                    .is_some_and(|(index, actual)| self.accepts_sum(sums, index, actual.value)),
            };
            if is_close {
                image.cells[place].state = State::Tolerated;
                forgiven += 1;
            }
        }
        forgiven
    }

    /// Each bound, with the largest error so far.
    pub fn uses(&self) -> Vec<BoundUse> {
        let uses =
            self.limits.iter().zip(&self.largest).map(|(&(measure, bound), &largest_error)| {
                BoundUse {
                    setting: measure.setting(),
                    operation: self.operation.into(),
                    dtype: self.types.0,
                    bound,
                    largest_error,
                }
            });
        uses.collect()
    }
}
