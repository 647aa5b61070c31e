//! Combines rows of elements lane by lane, and keeps the flags.

use crate::data::Bits;
use crate::data::tile::Tile;
use crate::kernel;
use crate::num::{self, DType, Env, Exact, Flagged, Flags, Op};
use crate::target::block_isa::tile::{Block, Outcome, Packed};

/// The encoding of 1.
pub fn one(dtype: DType) -> u64 {
    num::round_pack(Exact::ONE, dtype, &Env::DEFAULT).value
}

/// A block's additions, multiplications, maxima or minima.
pub struct Combiner {
    op: Op,
    dtype: DType,
    env: Env,
    raised: Flags,
    /// Whether a lane had a don't-care, and so could have raised more.
    unsure: bool,
}

impl Combiner {
    pub fn new(block: &Block, op: Op) -> Self {
        Self { op, dtype: block.dtype, env: block.env(), raised: Flags::empty(), unsure: false }
    }

    /// The operation on each pair. One unknown bit makes its whole lane unknown.
    pub fn combine(&mut self, left: &Packed, right: &Packed) -> Packed<'static> {
        if left.unknown.is_empty() && right.unknown.is_empty() {
            let mut result = Packed::zeros(left.bits, left.count);
            let inputs = [&*left.bytes, &*right.bytes];
            self.raised |=
                kernel::map(self.op, self.dtype, &inputs, result.bytes.to_mut(), &self.env);
            return result;
        }
        let lanes = left.iter().zip(right.iter()).map(|(left, right)| {
            let operands = [left.value, right.value, 0];
            let is_known = left.unknown | right.unknown == 0;
            self.lane(is_known.then(|| num::compute(self.op, self.dtype, operands, &self.env)))
        });
        Packed::collect(left.bits, lanes)
    }

    /// Keeps the flags of one lane's result, which is None if a don't-care feeds it.
    pub fn lane(&mut self, result: Option<Flagged>) -> Bits {
        self.unsure |= result.is_none();
        result.map_or(Bits { value: 0, unknown: u64::MAX }, |it| it.raise(&mut self.raised).into())
    }

    /// The outcome of a block whose one result is `tile`.
    pub fn outcome(self, tile: std::sync::Arc<Tile>) -> Outcome {
        let float = self.dtype.is_float();
        let arithmetic = matches!(self.op, Op::Add | Op::Mul);
        let possible = match (float, arithmetic) {
            (true, true) => Flags::NV | Flags::OVERFLOW | Flags::UNDERFLOW,
            (true, false) => Flags::NV,
            (false, _) => Flags::OF.when(arithmetic && self.env.policy.integer_flags),
        };
        let unknown = (possible.when(self.unsure) - self.raised).bits().into();
        Outcome { flags: Bits { value: self.raised.bits().into(), unknown }, ..Outcome::of(tile) }
    }
}
