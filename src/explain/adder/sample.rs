//! The adder of a unit whose sums come one lane at a time.

use std::cell::RefCell;
use std::sync::Arc;

use super::{Design, Effort, Seen, cause, fit};
use crate::check::Cause;
use crate::num::{DType, Sums};
use crate::settings::Settings;

/// The most sums that are kept, and the most terms that each may have.
const MAX_SUMS: usize = 256;
const MAX_TERMS: usize = 256;

/// The first sums that a unit gave for one pair of types, right or wrong.
#[derive(Default)]
pub struct Sample {
    types: Option<(DType, DType)>,
    kept: Vec<(Arc<Sums>, u64)>,
    /// How many had been kept at the last search, and the design that gave them all.
    found: RefCell<(usize, Option<Design>)>,
}

impl Sample {
    pub fn note(&mut self, types: (DType, DType), sums: &Arc<Sums>, actual: u64) {
        if *self.types.get_or_insert(types) == types
            && self.kept.len() < MAX_SUMS
            && sums.addends(0).count() <= MAX_TERMS
        {
            self.kept.push((sums.clone(), actual));
        }
    }

    /// The adder that gives the whole sample and this wrong lane too, if a common one does.
    pub fn cause(&self, settings: &Settings, wrong: Seen) -> Option<Cause> {
        let mut found = self.found.borrow_mut();
        if found.0 != self.kept.len() && self.kept.len() >= cause::LEAST_SUMS {
            let seen =
                self.kept.iter().map(|(sums, actual)| Seen { sums, index: 0, actual: *actual });
            let fitted = fit(&seen.collect::<Vec<_>>(), Effort::Quick);
            *found = (self.kept.len(), (fitted.misses == 0).then_some(fitted.best));
        }
        let is_new =
            |design: &Design| !wrong.fits(Design::of(&wrong.sums.summation)) && wrong.fits(*design);
        let design = found.1.filter(is_new)?;
        Some(Cause {
            cause: cause::assignments(design, settings, self.types?.0, wrong.sums).join(" "),
            rank: 1,
            reproduces: true,
            evidence: format!(
                "an adder with these settings gives the first {} sums; `tilecosim fit` tries them all",
                self.kept.len()
            ),
        })
    }
}
