//! How far a result is from the exact sum.

use super::plain::{Accumulator, finite};
use super::{Addends, Summation, Term};
use crate::num::{DType, Exact, Ratio, unpack};

/// A sum with no rounding at all, and the size of its terms.
#[derive(Clone, Debug)]
pub struct ExactSum {
    dtype: DType,
    sum: Accumulator,
    magnitude: Exact,
}

impl Summation {
    /// The exact sum, if every addend is finite.
    pub fn exactly(&self, addends: &Addends) -> Option<ExactSum> {
        let ends = [addends.start].into_iter().chain(addends.bias);
        let ends = ends.map(|bits| Term::of(self.dtype, bits, &self.env));
        let (mut sum, mut magnitude) = (Accumulator::default(), Accumulator::default());
        for term in ends.chain((0..addends.count()).map(|index| addends.term(index).value)) {
            let term = finite(term.value)?;
            sum.add(term);
            magnitude.add(Exact { negative: false, ..term });
        }
        Some(ExactSum { dtype: self.dtype, sum, magnitude: magnitude.value() })
    }
}

impl ExactSum {
    pub fn value(&self) -> Exact {
        self.sum.value()
    }

    /// |C| + Σ|a·b|.
    pub fn magnitude(&self) -> Exact {
        self.magnitude
    }

    /// The error of a finite `result`, in multiples of the type's unit roundoff times the
    /// magnitude. A magnitude below the least normal counts as that, since no rounding is finer.
    /// If every term is zero, any other result has no such error.
    pub fn error(&self, result: u64) -> Option<Ratio> {
        let float = self.dtype.float()?;
        let mut difference = self.sum.clone();
        difference.add(-finite(unpack(self.dtype, result))?);
        let is_tiny = !self.magnitude.is_zero() && self.magnitude.top() < float.min_exponent;
        let scale = if is_tiny { Exact::ONE.scaled(float.min_exponent) } else { self.magnitude };
        Ratio::between(difference.value(), scale.scaled(-1 - float.fraction_bits as i32))
    }
}
