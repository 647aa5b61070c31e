//! The multi-term adder of matrix products and sum reductions.
//!
//! One step aligns a few exact terms to the largest exponent among them, cuts each to a fixed
//! width, adds them as integers and rounds once. This file holds the order of the steps. `plain`
//! is the meaning of one add, and `short` does the same on machine integers or declines.

mod dot;
mod error;
mod line;
mod plain;
mod settings;
mod short;
mod sums;
mod words;

use super::{DType, Env, Flagged, MultiplyAdd};
pub use dot::Dot;
pub use error::ExactSum;
pub use line::{Line, Term};
pub use settings::*;
pub use sums::{Finish, Sums};

/// What one float sum adds: `start`, each `left[i] × right[i]`, and last the `bias`.
#[derive(Clone, Copy, Debug)]
pub struct Addends<'a> {
    /// In the accumulator's type, as is the bias.
    pub start: u64,
    pub left: &'a Line,
    /// None in a reduction, whose terms are the elements of `left`.
    pub right: Option<&'a Line>,
    pub bias: Option<u64>,
}

/// Everything besides its addends that decides a float sum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Summation {
    pub adder: Adder,
    pub order: SumOrder,
    /// The type of the accumulator, which is a float type.
    pub dtype: DType,
    /// Its mode rounds each step. That is `adder.sum_round`, unless an instruction gives another.
    pub env: Env,
}

impl Summation {
    /// The sum, and the flags of all its steps.
    pub fn total(&self, addends: &Addends) -> Flagged {
        self.on_machine_integers(addends).unwrap_or_else(|| self.plainly(addends))
    }

    /// The sum of `start` and `elements`, which all have the accumulator's type.
    pub fn reduce(&self, start: u64, elements: impl IntoIterator<Item = u64>) -> Flagged {
        let left = &Line::of(self.dtype, elements, &self.env);
        self.total(&Addends { start, left, right: None, bias: None })
    }

    /// Whether each term is a product that is rounded before it is added.
    fn rounds_products(&self, addends: &Addends) -> bool {
        addends.right.is_some() && self.env.policy.multiply_add == MultiplyAdd::TwoRoundings
    }

    /// Adds `count` terms to `start`, step by step.
    #[inline]
    fn steps<A: Arithmetic>(&self, unit: &mut A, start: A::Term, count: usize) -> Option<A::Term> {
        let width = self.adder.sum_terms.0 as usize;
        let terms = &mut [A::ZERO; MAX_TERMS as usize];
        if count == 0 {
            return unit.add(&[], Some(start));
        }
        if self.order == SumOrder::Pairwise {
            let root = self.pairwise(unit, 0..count, terms)?;
            return unit.add(&[root], Some(start));
        }
        let (mut running, mut first) = (start, 0);
        while first < count {
            let length = width.min(count - first);
            for (offset, term) in terms[..length].iter_mut().enumerate() {
                let index = first + offset;
                let descending = self.order == SumOrder::Descending;
                *term = unit.term(if descending { count - 1 - index } else { index })?;
            }
            let left = self.through_tree(unit, terms, length)?;
            running = unit.add(&terms[..left], Some(running))?;
            first += length;
        }
        Some(running)
    }

    /// Sums each step of `range` apart, then adds neighbouring results, and so on.
    fn pairwise<A: Arithmetic>(
        &self,
        unit: &mut A,
        range: std::ops::Range<usize>,
        terms: &mut [A::Term],
    ) -> Option<A::Term> {
        let width = self.adder.sum_terms.0 as usize;
        let steps = range.len().div_ceil(width);
        if steps > 1 {
            let middle = range.start + steps.next_power_of_two() / 2 * width;
            let left = self.pairwise(unit, range.start..middle, terms)?;
            let right = self.pairwise(unit, middle..range.end, terms)?;
            return unit.add(&[left, right], None);
        }
        for (term, index) in terms.iter_mut().zip(range.clone()) {
            *term = unit.term(index)?;
        }
        match self.through_tree(unit, terms, range.len())? {
            1 => Some(terms[0]),
            left => unit.add(&terms[..left], None),
        }
    }

    /// Passes the first `length` of `terms` through the tree, and says how many are left.
    #[inline]
    fn through_tree<A: Arithmetic>(
        &self,
        unit: &mut A,
        terms: &mut [A::Term],
        length: usize,
    ) -> Option<usize> {
        let tree = self.adder.sum_tree;
        match tree {
            Tree::Flat => return Some(length),
            Tree::Chain => {
                for index in 1..length {
                    terms[0] = unit.add(&[terms[0], terms[index]], None)?;
                }
            }
            Tree::Pairs | Tree::Halves => {
                let mut width = self.adder.sum_terms.0.next_power_of_two() as usize;
                terms[length..width].fill(A::ZERO);
                while width > 1 {
                    width /= 2;
                    for index in 0..width {
                        let pair = match tree {
                            Tree::Pairs => [terms[2 * index], terms[2 * index + 1]],
                            _ => [terms[index], terms[index + width]],
                        };
                        terms[index] = unit.add(&pair, None)?;
                    }
                }
            }
        }
        Some(1)
    }
}

/// One way to compute the terms and the adds of a sum. None means that it declines.
trait Arithmetic {
    type Term: Copy;
    const ZERO: Self::Term;

    /// Term number `index`, as it enters the adder.
    fn term(&mut self, index: usize) -> Option<Self::Term>;

    /// Aligns, cuts, adds and rounds. `running` is the running sum, if this add takes it in.
    fn add(&mut self, terms: &[Self::Term], running: Option<Self::Term>) -> Option<Self::Term>;
}
