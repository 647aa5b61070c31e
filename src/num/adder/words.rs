//! One sum in words: its exact value, the error of a result, and its terms.

use super::Sums;
use crate::num::{DType, Env, Exact, Ratio, Value, pack, show, show_exact};

/// The significant digits shown of an exact sum, and of the magnitude of its terms.
const SUM_DIGITS: usize = 18;
const MAGNITUDE_DIGITS: usize = 9;
/// The most terms that are listed.
const MAX_LISTED: usize = 64;

/// Most factors are FP32 values, and so have a short form that reads back to the same bits.
fn factor(value: Value) -> String {
    match pack(value, DType::Fp32, &Env::DEFAULT) {
        packed if packed.flags.is_empty() => show(DType::Fp32, packed.value),
        _ => show_exact(value, SUM_DIGITS),
    }
}

impl Sums {
    /// The exact value of a sum and the magnitude of its terms, if they are all finite.
    pub fn exact_in_words(&self, index: usize) -> Option<[String; 2]> {
        let exact = self.exact(index)?;
        let shown = |value: Exact, digits| show_exact(Value::Finite(value), digits);
        Some([shown(exact.value(), SUM_DIGITS), shown(exact.magnitude(), MAGNITUDE_DIGITS)])
    }

    /// An [error](Self::error) with its unit, and how it stands to the bound.
    pub fn error_in_words(&self, error: Ratio) -> String {
        let scale = if self.columns.is_empty() { "Σ|x|" } else { "(|C| + Σ|a·b|)" };
        let bound = match self.bound {
            Ratio::ZERO => "sum_error is 0, so the bits must be equal".into(),
            bound if bound >= self.whole_magnitude() => {
                format!("sum_error={bound} would let zero pass, and is not applied")
            }
            bound => format!("sum_error allows {bound}"),
        };
        let precision = self.summation.dtype.float().map_or(0, |float| float.fraction_bits + 1);
        format!("{} × 2^-{precision} × {scale}; {bound}", error.rounded_up())
    }

    /// The addends of a sum in order. Of a long sum, only the first and the last are listed.
    pub fn terms_in_words(&self, index: usize) -> Vec<String> {
        let (addends, dtype) = (self.addends(index), self.summation.dtype);
        let count = addends.count();
        let term = |place: usize| {
            let lines = [addends.left].into_iter().chain(addends.right);
            let factors = lines.map(|line| factor(line.terms()[place].value));
            factors.collect::<Vec<_>>().join(" × ")
        };
        let mut terms = Vec::new();
        if !self.starts.is_empty() {
            terms.push(format!("C {}", show(dtype, addends.start)));
        }
        if count <= MAX_LISTED {
            terms.extend((0..count).map(term));
        } else {
            terms.extend((0..MAX_LISTED / 2).map(term));
            terms.push(format!("{} more", count - MAX_LISTED));
            terms.extend((count - MAX_LISTED / 2..count).map(term));
        }
        terms.extend(addends.bias.map(|bias| format!("bias {}", show(dtype, bias))));
        terms
    }

    /// How `result` stands to a sum, as labelled lines.
    pub fn explain(&self, index: usize, result: u64) -> Vec<(&'static str, String)> {
        let mut lines = vec![("terms", self.terms_in_words(index).join(", "))];
        lines.extend(self.exact_in_words(index).map(|[sum, _]| ("exact", sum)));
        lines.push(("result", show(self.result_type(), result)));
        lines.extend(self.error(index, result).map(|error| ("error", self.error_in_words(error))));
        lines
    }
}
