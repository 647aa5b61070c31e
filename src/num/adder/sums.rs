//! All the sums of one operation, kept so that a result can be judged, explained and fitted.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use super::{Addends, ExactSum, Line, Summation};
use crate::num::{DType, Env, Function, Ratio, round_pack, unpack};

/// What turns the sum in a column into an element of the result, where that is not the sum itself.
#[derive(Clone)]
pub struct Finish {
    pub result_type: DType,
    pub convert: Arc<dyn Fn(usize, u64) -> u64 + Send + Sync>,
}

impl fmt::Debug for Finish {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "Finish({})", self.result_type)
    }
}

impl PartialEq for Finish {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.convert, &other.convert)
    }
}

impl Eq for Finish {}

/// The float sums of a product or a reduction. They are numbered along the rows of the result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sums {
    pub summation: Summation,
    /// The rows of A, or the terms of each result of a reduction.
    pub lines: Vec<Line>,
    /// The columns of B. A reduction has none.
    pub columns: Vec<Line>,
    /// How many sums a row of the result has.
    pub width: usize,
    /// What each sum starts from. If this is empty, they all start from +0.
    pub starts: Vec<u64>,
    /// What is added last in each column, or nothing.
    pub bias: Vec<u64>,
    pub finish: Option<Finish>,
    /// The [error](ExactSum::error) that the user allows. Zero allows only the model's own bits.
    pub bound: Ratio,
}

impl Sums {
    pub fn of_product(summation: Summation, rows: Vec<Line>, columns: Vec<Line>) -> Self {
        let width = columns.len();
        Self { columns, ..Self::of_reduction(summation, rows, width) }
    }

    pub fn of_reduction(summation: Summation, lines: Vec<Line>, width: usize) -> Self {
        Self {
            summation,
            lines,
            columns: Vec::new(),
            width,
            starts: Vec::new(),
            bias: Vec::new(),
            finish: None,
            bound: Ratio::ZERO,
        }
    }

    pub fn function(&self) -> Function {
        if self.columns.is_empty() { Function::Sum } else { Function::Dot }
    }

    pub fn count(&self) -> usize {
        self.lines.len() * self.columns.len().max(1)
    }

    /// The number of the sum at a place in the result, unless that is padding.
    pub fn index(&self, row: u32, col: u32) -> Option<usize> {
        let index = row as usize * self.width + col as usize;
        ((col as usize) < self.width && index < self.count()).then_some(index)
    }

    #[inline]
    pub fn addends(&self, index: usize) -> Addends<'_> {
        let right = self.columns.get(index % self.width);
        Addends {
            start: self.starts.get(index).copied().unwrap_or(0),
            left: &self.lines[if right.is_some() { index / self.width } else { index }],
            right,
            bias: self.bias.get(index % self.width).copied(),
        }
    }

    pub fn result_type(&self) -> DType {
        self.finish.as_ref().map_or(self.summation.dtype, |finish| finish.result_type)
    }

    /// The element of the result that `sum` becomes.
    #[inline]
    pub fn finished(&self, index: usize, sum: u64) -> u64 {
        self.finish.as_ref().map_or(sum, |finish| (finish.convert)(index % self.width, sum))
    }

    pub fn exact(&self, index: usize) -> Option<ExactSum> {
        self.summation.exactly(&self.addends(index))
    }

    /// The least [error](ExactSum::error) of a sum that gives `result`, if any sum does.
    pub fn error(&self, index: usize, result: u64) -> Option<Ratio> {
        let exact = self.exact(index)?;
        if self.finish.is_none() {
            return exact.error(result);
        }
        let nearest = round_pack(exact.value(), self.summation.dtype, &Env::DEFAULT).value;
        let sums = [-1, 1].map(|direction| self.first_giving(index, result, nearest, direction));
        sums.into_iter().flatten().filter_map(|sum| exact.error(sum)).min()
    }

    /// Whether an error of this size is allowed. A bound that zero itself would meet is no check,
    /// and allows nothing.
    pub fn allows(&self, error: Ratio) -> bool {
        self.bound > Ratio::ZERO && error <= self.bound && self.bound < self.whole_magnitude()
    }

    /// The error of a result that is off by the whole magnitude of its terms.
    pub fn whole_magnitude(&self) -> Ratio {
        let precision = self.summation.dtype.float().map_or(0, |float| float.fraction_bits + 1);
        Ratio::of(crate::num::Exact::ONE.scaled(precision as i32))
    }

    /// The first sum from `start`, in one direction, that gives `result`. The search takes the
    /// conversion to be monotonic. Where it is not, it may miss a sum, but never gives a wrong one.
    fn first_giving(&self, index: usize, result: u64, start: u64, direction: i128) -> Option<u64> {
        let float = self.summation.dtype.float()?;
        let origin = i128::from(float.code(start)) * if start & float.sign == 0 { 1 } else { -1 };
        let sum_at = |distance: i128| {
            let place = origin + direction * distance;
            float.bits(place < 0, place.unsigned_abs().min(float.largest.into()) as u64)
        };
        let value = |bits| unpack(self.result_type(), bits);
        let side = |distance| value(self.finished(index, sum_at(distance))).compare(value(result));
        let first_side = side(0);
        let has_arrived =
            |distance| side(distance) != first_side || first_side == Some(Ordering::Equal);
        let mut far = (0..=64).map(|power| (1 << power) - 1).find(|&far| has_arrived(far))?;
        let mut near = far / 2;
        while far - near > 1 {
            let middle = near.midpoint(far);
            if has_arrived(middle) { far = middle } else { near = middle }
        }
        Some(sum_at(far)).filter(|&sum| self.finished(index, sum) == result)
    }
}
