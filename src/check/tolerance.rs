//! How far an approximated function may be from the correctly rounded result.

use super::{Image, State};
use crate::data::Bits;
use crate::data::record::{Approximate, Operation};
use crate::num;
use crate::settings::Tolerances;

impl Tolerances {
    /// The tolerance that applies to an operation.
    #[inline]
    pub fn ulps(&self, operation: Option<Operation>) -> u64 {
        self.of(operation.and_then(|operation| operation.approximate))
    }

    /// The tolerance of a function, or 0 for an exact operation.
    #[inline]
    pub fn of(&self, function: Option<Approximate>) -> u64 {
        match function {
            None => 0,
            Some(Approximate::Exp) => self.ulp_exp,
            Some(Approximate::Log) => self.ulp_log,
            Some(Approximate::Recip) => self.ulp_recip,
            Some(Approximate::Rsqrt) => self.ulp_rsqrt,
            Some(Approximate::ExpDif) => self.ulp_expdif,
            Some(Approximate::OneUlp) => 1,
        }
    }

    /// Whether a differing result is close enough. Both must be finite and of one sign: the
    /// specifications fix the special results.
    pub(super) fn accept(
        &self,
        operation: Option<Operation>,
        expected: Option<Bits>,
        actual: Option<Bits>,
    ) -> bool {
        let ulps = self.ulps(operation);
        let (Some((_, dtype)), Some(expected), Some(actual)) =
            (operation.and_then(|operation| operation.types), expected, actual)
        else {
            return false;
        };
        let lane = |bits: Bits| bits.value & u64::MAX >> (64 - dtype.bits());
        let sign_and_above = (expected.value ^ actual.value) >> (dtype.bits() - 1);
        ulps > 0
            && dtype.is_float()
            && expected.unknown | actual.unknown | sign_and_above == 0
            && [expected, actual].iter().all(|&bits| num::is_finite(dtype, lane(bits)))
            && num::ulp_distance(dtype, lane(expected), lane(actual)).is_some_and(|d| d <= ulps)
    }

    /// Marks the lanes that are close enough, and counts them. Padding is never approximate.
    pub fn forgive(&self, operation: Option<Operation>, image: &mut Image) -> u64 {
        if self.ulps(operation) == 0 || image.dtype.is_none() {
            return 0;
        }
        let mut forgiven = 0;
        for index in 0..image.cells.len() {
            let cell = image.cells[index];
            if cell.state == State::Wrong
                && !image.is_padding(index)
                && self.accept(operation, cell.expected, cell.actual)
            {
                image.cells[index].state = State::Tolerated;
                forgiven += 1;
            }
        }
        forgiven
    }
}
