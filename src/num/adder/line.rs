//! The operands of a sum, unpacked once so that many sums can share them.

use super::short::Short;
use crate::num::{DType, Env, Flagged, Value};

/// A value, with the exponent by which an adder aligns it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Term {
    pub value: Value,
    /// That of an element's exponent field, so a subnormal has the least normal one. A product has
    /// the sum of its operands'. It means nothing for a zero, an infinity or a NaN.
    pub exponent: i32,
}

impl Term {
    /// An element, read as `env` says.
    #[inline]
    pub fn of(dtype: DType, bits: u64, env: &Env) -> Self {
        let value = env.operand(dtype, bits);
        let least = dtype.float().map_or(0, |float| float.min_exponent);
        let exponent = match value {
            Value::Finite(exact) => exact.top().max(least),
            _ => 0,
        };
        Self { value, exponent }
    }

    /// An MX scale that is given as an FP32 value. It has its own exponent, however small.
    pub fn of_scale(bits: u64, env: &Env) -> Self {
        match Self::of(DType::Fp32, bits, env) {
            Self { value: value @ Value::Finite(exact), .. } => {
                Self { value, exponent: exact.top() }
            }
            special => special,
        }
    }

    /// The exact product.
    pub fn times(self, other: Self) -> Flagged<Self> {
        let Flagged { value, flags } = self.value.times(other.value);
        flags.with(Self { value, exponent: self.exponent + other.exponent })
    }
}

/// A row of A, a column of B, or the elements of a reduction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    terms: Vec<Term>,
    /// The same terms, if all are finite.
    pub(super) short: Option<Vec<Short>>,
}

impl Line {
    /// Elements of one type, read as `env` says.
    pub fn of(dtype: DType, elements: impl IntoIterator<Item = u64>, env: &Env) -> Self {
        elements.into_iter().map(|bits| Term::of(dtype, bits, env)).collect()
    }

    pub fn terms(&self) -> &[Term] {
        &self.terms
    }
}

impl FromIterator<Term> for Line {
    fn from_iter<I: IntoIterator<Item = Term>>(terms: I) -> Self {
        let terms: Vec<_> = terms.into_iter().collect();
        Self { short: terms.iter().map(|&term| Short::of(term)).collect(), terms }
    }
}

impl super::Addends<'_> {
    /// How many terms lie between the start and the bias.
    pub fn count(&self) -> usize {
        self.left.terms.len()
    }

    /// Term number `index`, exactly.
    pub fn term(&self, index: usize) -> Flagged<Term> {
        let left = self.left.terms[index];
        self.right.map_or(Flagged::clean(left), |right| left.times(right.terms[index]))
    }
}
