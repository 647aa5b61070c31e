//! The element of a product or a reduction that is furthest from its exact sum.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::{Image, State};
use crate::num::{self, Ratio, Sums};

/// The most terms that are added to find it.
const MAX_TERMS: usize = 1 << 22;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WorstSum {
    pub row: u32,
    pub col: u32,
    pub expected: String,
    pub actual: String,
    /// The sum with no rounding, unless a term is a NaN or an infinity.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exact: Option<String>,
    /// |C| + Σ|a·b|.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub magnitude: Option<String>,
    /// In words: the error in the unit of `sum_error`, and that bound.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    pub terms: Vec<String>,
}

impl WorstSum {
    /// The worst of the wrong elements of `image`, which holds the results of `sums`.
    pub(super) fn of(sums: &Sums, image: &Image) -> Option<Self> {
        let wrong = image.errors().filter(|(_, cell)| cell.state == State::Wrong);
        let wrong = wrong.filter_map(|(place, cell)| {
            let (row, col) = image.position(place?);
            Some((row, col, sums.index(row, col)?, cell.expected?.value, cell.actual?.value))
        });
        let most = MAX_TERMS / sums.addends(0).count().max(1);
        // A result that has no measure, such as a NaN, is worse than any that has.
        let closeness = |error: Option<Ratio>| error.map(std::cmp::Reverse);
        let (row, col, index, expected, actual) = wrong
            .take(most)
            .min_by_key(|&(_, _, index, _, actual)| closeness(sums.error(index, actual)))?;
        let (exact, magnitude) = sums.exact_in_words(index).map(|[sum, size]| (sum, size)).unzip();
        Some(Self {
            row,
            col,
            expected: num::show(sums.result_type(), expected),
            actual: num::show(sums.result_type(), actual),
            exact,
            magnitude,
            error: sums.error(index, actual).map(|error| sums.error_in_words(error)),
            terms: sums.terms_in_words(index),
        })
    }
}

/// Lines for a mismatch, each after a line break.
impl Display for WorstSum {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { row, col, expected, actual, .. } = self;
        write!(out, "\n  worst sum [{row},{col}]: expected {expected}, actual {actual}")?;
        if let Some((exact, magnitude)) = self.exact.as_ref().zip(self.magnitude.as_ref()) {
            write!(out, "\n    exact sum {exact}; the magnitudes of its terms add to {magnitude}")?;
        }
        if let Some(error) = &self.error {
            write!(out, "\n    error {error}")?;
        }
        for (index, terms) in self.terms.chunks(4).enumerate() {
            write!(
                out,
                "\n    {} {}",
                if index == 0 { "terms" } else { "     " },
                terms.join(", ")
            )?;
        }
        Ok(())
    }
}
