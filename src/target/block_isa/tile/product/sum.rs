//! The arithmetic of a product, on operands that are packed by rows.
//!
//! The specified order runs in [`kernel::matmul`]. Other orders, and MX elements whose scaled value
//! FP32 cannot hold, take the exact path here.

use super::{Signature, flags_of, scale, sum_controls};
use crate::data::Bits;
use crate::kernel;
use crate::num::DType::{self, Fp32};
use crate::num::{self, Env, Flags, MultiplyAdd, Op, PlantedError, Value};
use crate::settings::{BiasOrder, Scaling, SumOrder};
use crate::target::block_isa::Stop;
use crate::target::block_isa::tile::{Block, Packed, View};

/// The environment of a block's sum. If a conversion follows, a planted error is left to that.
pub fn env(block: &Block, converted: bool) -> Env {
    let (rounding, saturate) = sum_controls(block.settings, &block.attributes);
    let mut env = block.settings.env(rounding, saturate);
    if converted && env.planted_error != PlantedError::Signedness {
        env.planted_error = PlantedError::None;
    }
    env
}

/// One side of a product.
pub struct Factor<'a> {
    dtype: DType,
    cols: usize,
    elements: Packed<'a>,
    /// The bytes of its MX scales, and how many are in a row.
    scales: Option<(Packed<'a>, usize)>,
}

/// A side of a product in the accumulator's type.
struct Widened {
    elements: Vec<u8>,
    /// Each element's FP32 scale, if it has yet to be applied.
    scales: Option<Vec<u8>>,
}

impl Widened {
    fn values(&self, dtype: DType, env: &Env, flags: &mut Flags) -> Vec<Value> {
        let read = |bytes| words(bytes).map(|bits| env.operand(dtype, bits));
        match &self.scales {
            Some(scales) => read(&self.elements)
                .zip(read(scales))
                .map(|(a, b)| a.times(b).raise(flags))
                .collect(),
            None => read(&self.elements).collect(),
        }
    }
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

    fn widen(
        &self,
        side: Side,
        to: DType,
        scaling: Scaling,
        env: &Env,
        flags: &mut Flags,
    ) -> Widened {
        let mut elements = vec![0; 4 * self.elements.count];
        if self.dtype == to {
            elements.copy_from_slice(&self.elements.bytes);
        } else {
            // The planted errors of rounding apply to results, not to this exact widening.
            let planted_error = if env.planted_error == PlantedError::Signedness {
                env.planted_error
            } else {
                PlantedError::None
            };
            let env = Env { planted_error, saturate: false, ..*env };
            *flags |= kernel::convert(self.dtype, to, &self.elements.bytes, &mut elements, &env);
        }
        let Some((scales, _)) = &self.scales else {
            return Widened { elements, scales: None };
        };
        let size = (self.elements.count / self.cols, self.cols);
        let scales = scale::expand(self.dtype, side, size, &scales.bytes);
        let mut scaled = vec![0; elements.len()];
        let raised = kernel::map(Op::Mul, Fp32, &[&elements, &scales], &mut scaled, env);
        if scaling == Scaling::Exact && raised.contains(Flags::NX) {
            return Widened { elements, scales: Some(scales) };
        }
        *flags |= raised;
        Widened { elements: scaled, scales: None }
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

impl Product<'_> {
    fn dims(&self) -> [usize; 3] {
        [self.signature.m, self.signature.n, self.signature.k].map(|dim| dim as usize)
    }

    /// The sums, and the flags that they raise.
    pub fn compute(&self, block: &Block, env: &Env) -> (Packed<'static>, Bits) {
        let (choices, dtype, dims @ [m, n, _]) =
            (block.settings.products, self.accumulator, self.dims());
        let mut flags = Flags::empty();
        let a = self.left.widen(Side::Left, dtype, choices.mx_scaling, env, &mut flags);
        let b = self.right.widen(Side::Right, dtype, choices.mx_scaling, env, &mut flags);

        let mut bias = self.bias.as_ref().map(|row| row.bytes.repeat(m));
        let start = bias.take_if(|_| choices.bias_order == BiasOrder::First);
        let start = start.or_else(|| self.start.as_ref().map(|start| start.bytes.to_vec()));
        let mut sums = start.unwrap_or_else(|| vec![0; 4 * m * n]);

        // A wrapping sum is the same in every order.
        let ordered = dtype == Fp32 || env.saturates();
        let order = if ordered { choices.sum_order } else { SumOrder::Ascending };
        if order == SumOrder::Ascending && a.scales.is_none() && b.scales.is_none() {
            flags |= kernel::matmul(dtype, dims, &a.elements, &b.elements, &mut sums, env);
        } else {
            let [a, b] = [a, b].map(|side| side.values(dtype, env, &mut flags));
            flags |= self.exactly(order, &a, &b, &mut sums, env);
        }
        if let Some(bias) = bias {
            let products = sums.clone();
            flags |= kernel::map(Op::Add, dtype, &[&products, &bias], &mut sums, env);
        }

        let unknown = self.unknown();
        let flags = match dtype {
            Fp32 if choices.product_flags => flags_of(flags, !unknown.is_empty()),
            _ => Bits::default(),
        };
        (Packed { bits: 32, count: m * n, bytes: sums.into(), unknown: unknown.into() }, flags)
    }

    /// Adds the products to `sums` in any order, rounding after each addition.
    fn exactly(
        &self,
        order: SumOrder,
        a: &[Value],
        b: &[Value],
        sums: &mut [u8],
        env: &Env,
    ) -> Flags {
        let (dtype, [_, n, k]) = (self.accumulator, self.dims());
        let mut flags = Flags::empty();
        // Sat leaves the NaNs and infinities of arithmetic alone, unless the policy says otherwise.
        let policy = num::Policy { sat_conversion: env.policy.sat_arithmetic, ..env.policy };
        let packing = Env { policy, ..*env };
        let round = |value, flags: &mut Flags| num::pack(value, dtype, &packing).raise(flags);
        let mut terms = Vec::with_capacity(k + 1);
        for (index, sum) in sums.as_chunks_mut().0.iter_mut().enumerate() {
            let (row, col) = (index / n, index % n);
            terms.clear();
            terms.extend((0..k).map(|inner| {
                let term = a[row * k + inner].times(b[inner * n + col]).raise(&mut flags);
                match env.policy.multiply_add {
                    MultiplyAdd::Fused => term,
                    MultiplyAdd::TwoRoundings => env.operand(dtype, round(term, &mut flags)),
                }
            }));
            let mut add = |left: Value, right| {
                let sum = left.plus(right, env.mode()).raise(&mut flags);
                env.operand(dtype, round(sum, &mut flags))
            };
            // What is already in the accumulator comes before every product.
            let start = env.operand(dtype, u32::from_le_bytes(*sum).into());
            let total = match order {
                SumOrder::Ascending => terms.iter().copied().fold(start, &mut add),
                SumOrder::Descending => terms.iter().copied().rfold(start, &mut add),
                SumOrder::Pairwise => {
                    let products = order.fold(&mut terms, &mut add);
                    add(start, products)
                }
            };
            *sum = (round(total, &mut flags) as u32).to_le_bytes();
        }
        flags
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
