//! One dot product with its operands, as `eval` and vector files write it.

use std::fmt;

use super::{Line, Summation, Sums, Term};
use crate::base::text::same_name;
use crate::num::question::operand;
use crate::num::{self, DType, Env, Flagged, Flags, Function, Op};
use crate::{Error, Result};

const SHAPE: &str = "write dot SRC ACC C A1 B1 A2 B2 …";
/// The largest K of a matrix product.
const MAX_PAIRS: usize = 65_535;

/// `start` plus the product of each pair.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dot {
    pub source: DType,
    pub accumulator: DType,
    pub start: u64,
    pub pairs: Vec<[u64; 2]>,
}

impl Dot {
    /// Reads `dot SRC ACC C A1 B1 A2 B2 …`, or gives None for a line that asks something else.
    pub fn parse(line: &str) -> Result<Option<Self>> {
        let mut words = line.split_whitespace();
        if !words.next().is_some_and(|name| same_name(name, Function::Dot.name())) {
            return Ok(None);
        }
        let missing = |what: &str| Error::usage(format_args!("{what} is missing; {SHAPE}"));
        let source = words.next().ok_or_else(|| missing("the operands' type"))?.parse()?;
        let accumulator = words.next().ok_or_else(|| missing("the accumulator's type"))?.parse()?;
        let start = operand(accumulator, words.next().ok_or_else(|| missing("C"))?)?;
        let mut pairs = Vec::new();
        while let Some(a) = words.next() {
            let b = words.next().ok_or_else(|| missing(&format!("B{}", pairs.len() + 1)))?;
            if pairs.len() == MAX_PAIRS {
                return Err(Error::limit("a dot product has at most 65535 pairs"));
            }
            pairs.push([operand(source, a)?, operand(source, b)?]);
        }
        if pairs.is_empty() {
            return Err(missing("A1"));
        }
        Ok(Some(Self { source, accumulator, start, pairs }))
    }

    /// The one sum of a float product, and the flags of reading its operands.
    pub fn sums(&self, summation: Summation) -> Flagged<Sums> {
        let mut flags = Flags::empty();
        let [left, right] = [0, 1].map(|side| {
            let read =
                |pair: &[u64; 2]| summation.factor(self.source, pair[side]).raise(&mut flags);
            vec![self.pairs.iter().map(read).collect::<Line>()]
        });
        flags.with(Sums { starts: vec![self.start], ..Sums::of_product(summation, left, right) })
    }

    /// The result of an integer product, which wraps.
    pub fn integer_total(&self, env: &Env) -> u64 {
        self.pairs.iter().fold(self.start, |sum, pair| {
            let [a, b] =
                pair.map(|bits| num::convert(self.source, self.accumulator, bits, env).value);
            num::compute(Op::Fma, self.accumulator, [a, b, sum], env).value
        })
    }
}

impl Summation {
    /// An element of A or B. It is exact, but that FP64 is first converted to a narrower
    /// accumulator's type, as LinxISA has it.
    #[inline]
    pub fn factor(&self, dtype: DType, bits: u64) -> Flagged<Term> {
        if dtype != DType::Fp64 || self.dtype == dtype {
            return Flagged::clean(Term::of(dtype, bits, &self.env));
        }
        let converted = num::convert(dtype, self.dtype, bits, &self.env.for_operands());
        converted.flags.with(Term::of(self.dtype, converted.value, &self.env))
    }
}

impl fmt::Display for Dot {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { source, accumulator, start, pairs } = self;
        let [narrow, wide] = [source, accumulator].map(|dtype| dtype.bits() as usize / 4);
        write!(out, "dot {source} {accumulator} {start:0wide$x}")?;
        pairs.iter().flatten().try_for_each(|bits| write!(out, " {bits:0narrow$x}"))
    }
}
