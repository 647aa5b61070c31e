//! The arithmetic of a product, on operands that are packed by rows.
//!
//! One term at a time in ascending order runs in [`kernel::matmul`]. Every other float sum, and MX
//! elements whose scaled value FP32 cannot hold, go to the multi-term adder.

use super::{Signature, flags_of, scale, sum_controls};
use crate::data::Bits;
use crate::kernel::{self, reference::Factors};
use crate::num::DType::{self, Fp32};
use crate::num::{Env, Flags, Line, MultiplyAdd, Op, Summation, Sums, Term};
use crate::settings::{BiasOrder, ProductChoices, Scaling, SumOrder};
use crate::target::block_isa::Stop;
use crate::target::block_isa::tile::{Block, Packed, View};

/// How a block sums. If a conversion follows, a planted error is left to that.
fn summation(block: &Block, accumulator: DType, converted: bool) -> Summation {
    let (rounding, saturate) = sum_controls(block.settings, &block.attributes);
    let mut summation = block.settings.product_summation(accumulator, Some(rounding), saturate);
    if converted {
        summation.env = Env { saturate, ..summation.env.for_operands() };
    }
    summation
}

/// One side of a product.
pub struct Factor<'a> {
    dtype: DType,
    cols: usize,
    elements: Packed<'a>,
    /// The bytes of its MX scales, and how many are in a row.
    scales: Option<(Packed<'a>, usize)>,
}

fn words(bytes: &[u8]) -> impl Iterator<Item = u64> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word).into())
}

/// Which way K runs through a factor.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Left,
    Right,
}

impl<'a> Factor<'a> {
    pub fn new(block: &Block, matrix: View<'a>, scales: Option<View<'a>>) -> Result<Self, Stop> {
        block.check_encodings(&matrix)?;
        Ok(Self {
            dtype: matrix.shape.dtype,
            cols: matrix.shape.valid_cols as usize,
            elements: matrix.packed(),
            scales: scales.map(|scales| (scales.packed(), scales.shape.valid_cols as usize)),
        })
    }

    /// The FP32 scale of each element, if it has scales.
    fn expanded_scales(&self, side: Side) -> Option<Vec<u8>> {
        let size = (self.elements.count / self.cols, self.cols);
        Some(scale::expand(self.dtype, side, size, &self.scales.as_ref()?.0.bytes))
    }

    /// Its scaled elements in the accumulator's type, unless they must stay exact and would not.
    fn widened(
        &self,
        side: Side,
        scaling: Scaling,
        summation: &Summation,
        flags: &mut Flags,
    ) -> Option<Vec<u8>> {
        let Summation { dtype, env, .. } = summation;
        let mut elements = vec![0; 4 * self.elements.count];
        if self.dtype == *dtype {
            elements.copy_from_slice(&self.elements.bytes);
        } else {
            // Only narrowing has a result to flush.
            let mut env = env.for_operands();
            env.policy.flush_results &= self.dtype.bits() > dtype.bits();
            *flags |=
                kernel::convert(self.dtype, *dtype, &self.elements.bytes, &mut elements, &env);
        }
        let Some(scales) = self.expanded_scales(side) else { return Some(elements) };
        let mut scaled = vec![0; elements.len()];
        let raised = kernel::map(Op::Mul, Fp32, &[&elements, &scales], &mut scaled, env);
        *flags |= raised;
        (scaling == Scaling::Fp32 || !raised.contains(Flags::NX)).then_some(scaled)
    }

    /// The rows of A or the columns of B. The exponent of a scale joins that of its element.
    fn lines(
        &self,
        side: Side,
        scaling: Scaling,
        summation: &Summation,
        flags: &mut Flags,
    ) -> Vec<Line> {
        let env = &summation.env;
        let factor = |bits: Bits| summation.factor(self.dtype, bits.value).raise(flags);
        let mut terms: Vec<_> = self.elements.iter().map(factor).collect();
        for (term, scale) in
            terms.iter_mut().zip(words(&self.expanded_scales(side).unwrap_or_default()))
        {
            *term = term.times(Term::of_scale(scale, env)).raise(flags);
            if scaling == Scaling::Fp32 {
                *term = summation.rounded(*term).raise(flags);
            }
        }
        match side {
            Side::Left => {
                terms.chunks(self.cols).map(|row| row.iter().copied().collect()).collect()
            }
            Side::Right => {
                let column = |col: usize| terms[col..].iter().copied().step_by(self.cols).collect();
                (0..self.cols).map(column).collect()
            }
        }
    }

    /// For each of the `count` rows of A or columns of B, whether it has an unknown bit.
    fn unknown_lines(&self, side: Side, count: usize) -> Vec<bool> {
        let mut lines = vec![false; count];
        let scales = self.scales.as_ref().map(|(scales, cols)| (scales, *cols));
        for (packed, cols) in scales.into_iter().chain([(&self.elements, self.cols)]) {
            if !packed.unknown.is_empty() {
                for (index, bits) in packed.iter().enumerate() {
                    let line = if side == Side::Left { index / cols } else { index % cols };
                    lines[line] |= bits.unknown != 0;
                }
            }
        }
        lines
    }
}

/// `start + left × right + bias`.
pub struct Product<'a> {
    pub signature: Signature,
    pub accumulator: DType,
    pub left: Factor<'a>,
    pub right: Factor<'a>,
    pub start: Option<Packed<'a>>,
    /// One row.
    pub bias: Option<Packed<'a>>,
}

/// What a product gives.
pub struct Totals {
    pub elements: Packed<'static>,
    pub flags: Bits,
    /// How the elements came about, if they are floats and the block keeps that.
    pub sums: Option<Sums>,
}

impl Product<'_> {
    fn dims(&self) -> [usize; 3] {
        [self.signature.m, self.signature.n, self.signature.k].map(|dim| dim as usize)
    }

    /// What each sum starts from, by rows, and the row that is added to the finished sums.
    fn start_and_bias(&self, order: BiasOrder) -> (Option<Vec<u8>>, Option<&[u8]>) {
        let mut bias = self.bias.as_ref().map(|row| &*row.bytes);
        let first =
            bias.take_if(|_| order == BiasOrder::First).map(|row| row.repeat(self.dims()[0]));
        (first.or_else(|| self.start.as_ref().map(|start| start.bytes.to_vec())), bias)
    }

    /// The results. `converted` says that a conversion of them follows.
    pub fn compute(&self, block: &Block, converted: bool) -> Totals {
        let choices = &block.settings.products;
        let [m, n, _] = self.dims();
        let summation = &summation(block, self.accumulator, converted);
        let mut sums = None;
        let (bytes, flags) = self
            .in_kernel(choices, summation)
            .or_else(|| self.in_adder(choices, summation))
            .unwrap_or_else(|| {
                let mut flags = Flags::empty();
                let sums = sums.insert(self.sums(choices, summation, &mut flags));
                let total = |index| summation.total(&sums.addends(index)).raise(&mut flags) as u32;
                ((0..m * n).map(total).flat_map(u32::to_le_bytes).collect(), flags)
            });
        let described =
            || sums.unwrap_or_else(|| self.sums(choices, summation, &mut Flags::empty()));

        let unknown = self.unknown();
        Totals {
            flags: match self.accumulator {
                Fp32 if choices.product_flags => flags_of(flags, !unknown.is_empty()),
                _ => Bits::default(),
            },
            elements: Packed {
                bits: 32,
                count: m * n,
                bytes: bytes.into(),
                unknown: unknown.into(),
            },
            sums: (self.accumulator == Fp32 && block.keeps_sums()).then(described),
        }
    }

    fn sums(&self, choices: &ProductChoices, summation: &Summation, flags: &mut Flags) -> Sums {
        let rows = self.left.lines(Side::Left, choices.mx_scaling, summation, flags);
        let columns = self.right.lines(Side::Right, choices.mx_scaling, summation, flags);
        let (start, bias) = self.start_and_bias(choices.bias_order);
        Sums {
            starts: words(&start.unwrap_or_default()).collect(),
            bias: words(bias.unwrap_or_default()).collect(),
            bound: choices.sum_error,
            ..Sums::of_product(*summation, rows, columns)
        }
    }

    /// The sums and their flags, unless they are floats that need the multi-term adder.
    fn in_kernel(
        &self,
        choices: &ProductChoices,
        summation: &Summation,
    ) -> Option<(Vec<u8>, Flags)> {
        let Summation { adder, order, dtype, env } = *summation;
        let dims @ [m, n, _] = self.dims();
        if dtype == Fp32 && !(adder.adds_one_by_one() && order == SumOrder::Ascending) {
            return None;
        }
        let mut flags = Flags::empty();
        let a = self.left.widened(Side::Left, choices.mx_scaling, summation, &mut flags)?;
        let b = self.right.widened(Side::Right, choices.mx_scaling, summation, &mut flags)?;
        let (start, bias) = self.start_and_bias(choices.bias_order);
        let mut sums = start.unwrap_or_else(|| vec![0; 4 * m * n]);
        // A wrapping sum is the same in every order.
        if order == SumOrder::Ascending || !env.saturates() {
            flags |= kernel::matmul(dtype, dims, &a, &b, &mut sums, &env);
        } else {
            self.add_clamping(summation, &a, &b, &mut sums);
        }
        if let Some(bias) = bias {
            let products = sums.clone();
            flags |= kernel::map(Op::Add, dtype, &[&products, &bias.repeat(m)], &mut sums, &env);
        }
        Some((sums, flags))
    }

    /// The sums in the multi-term adder and their flags, unless an operand has scales.
    fn in_adder(
        &self,
        choices: &ProductChoices,
        summation: &Summation,
    ) -> Option<(Vec<u8>, Flags)> {
        let [a, b] = [&self.left, &self.right].map(|factor| {
            factor.scales.is_none().then_some((factor.dtype, &*factor.elements.bytes))
        });
        let (start, bias) = self.start_and_bias(choices.bias_order);
        let factors = Factors { sizes: self.dims(), a: a?, b: b?, bias };
        let mut sums = start.unwrap_or_else(|| vec![0; 4 * factors.sum_count()]);
        let flags = kernel::dot(summation, &factors, &mut sums);
        Some((sums, flags))
    }

    /// Adds integer products to `sums` in any order, clamping after each addition.
    fn add_clamping(&self, summation: &Summation, a: &[u8], b: &[u8], sums: &mut [u8]) {
        let Summation { order, dtype, env, .. } = *summation;
        let [_, n, k] = self.dims();
        let read = |bits| env.reads(dtype).integer(bits);
        let [a, b] = [a, b].map(|side| words(side).map(read).collect::<Vec<_>>());
        let clamp = |value: i128| {
            value.clamp(dtype.integer(dtype.lowest()), dtype.integer(dtype.largest()))
        };
        let add = |left: i128, right: i128| clamp(left + right);
        for (index, sum) in sums.as_chunks_mut().0.iter_mut().enumerate() {
            let products = (0..k).map(|inner| a[index / n * k + inner] * b[inner * n + index % n]);
            let mut terms: Vec<_> = match env.policy.multiply_add {
                MultiplyAdd::Fused => products.collect(),
                MultiplyAdd::TwoRoundings => products.map(clamp).collect(),
            };
            // What is already in the accumulator comes before every product.
            let start = read(u32::from_le_bytes(*sum).into());
            let total = match order {
                SumOrder::Ascending => terms.into_iter().fold(start, add),
                SumOrder::Descending => terms.into_iter().rfold(start, add),
                SumOrder::Pairwise => add(start, order.fold(&mut terms, add)),
            };
            *sum = (total as u32).to_le_bytes();
        }
    }

    /// The mask of the sums that an unknown bit feeds, or nothing if there is no such bit.
    fn unknown(&self) -> Vec<u8> {
        let [m, n, _] = self.dims();
        let rows = self.left.unknown_lines(Side::Left, m);
        let cols = self.right.unknown_lines(Side::Right, n);
        let [start, bias] = [&self.start, &self.bias]
            .map(|addend| addend.as_ref().filter(|addend| !addend.unknown.is_empty()));
        if start.is_none() && bias.is_none() && !rows.contains(&true) && !cols.contains(&true) {
            return Vec::new();
        }
        let at =
            |addend: Option<&Packed>, index| addend.is_some_and(|it| it.get(index).unknown != 0);
        let fed =
            |index| rows[index / n] || cols[index % n] || at(start, index) || at(bias, index % n);
        (0..m * n).flat_map(|index| [if fed(index) { 0xff } else { 0 }; 4]).collect()
    }
}
