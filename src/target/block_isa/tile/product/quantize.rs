//! B.FPATR's conversion of one sum: the activation picks a multiplier, and the product is rounded
//! once (`MatrixPostQuantBaseWithFlags`).

use super::{INEXACT_FLAGS, Step, raise};
use crate::data::Bits;
use crate::num::DType::{self, *};
use crate::num::{self, Env, Exact, Flagged, Flags, OverflowTo, Policy, Tininess, Value};
use crate::settings::Encoder;
use crate::target::block_isa::tile::{Block, Packed};

/// The parameters of one column.
#[derive(Clone, Copy, Debug)]
pub struct Column {
    pub scale: Exact,
    /// The scale of a negative sum, which ReLU replaces.
    pub negative_scale: Exact,
    pub offset: i64,
    pub shift: u32,
}

impl Column {
    /// The parameters of a mode that has none.
    pub const UNIT: Self =
        Self { scale: Exact::ONE, negative_scale: Exact::ONE, offset: 0, shift: 0 };
}

pub struct Quantizer {
    from: DType,
    to: DType,
    step: Step,
    columns: Vec<Column>,
    env: Env,
    encoder: Encoder,
}

impl Quantizer {
    pub fn new(
        block: &Block,
        (from, to): (DType, DType),
        step: Step,
        columns: Vec<Column>,
    ) -> Self {
        let encoder = block.settings.pto_products.fpatr_encoder;
        let mut env = block.env();
        // These are open for TCVT, but the profile fixes them here.
        env.policy.integer_overflow = Policy::DEFAULT.integer_overflow;
        env.policy.clamp_flags = Policy::DEFAULT.clamp_flags;
        if encoder == Encoder::Asl {
            env.policy.tininess = Tininess::Before;
            env.policy.directed_overflow = OverflowTo::Infinity;
        }
        Self { from, to, step, columns, env, encoder }
    }

    /// Converts a matrix of sums.
    pub fn apply(&self, sums: &Packed, flags: &mut Bits) -> Packed<'static> {
        let mut raised = Flags::empty();
        let mut possible = Flags::empty();
        let results = sums.iter().zip(self.columns.iter().cycle()).map(|(sum, column)| {
            if sum.unknown == 0 {
                return self.convert(sum.value, column).raise(&mut raised).into();
            }
            possible = INEXACT_FLAGS;
            Bits { value: 0, unknown: self.to.mask() }
        });
        let results = Packed::collect(self.to.bits(), results);
        raise(flags, raised, possible);
        results
    }

    pub fn into_finish(self) -> num::Finish {
        let result_type = self.to;
        let convert =
            move |col: usize, sum| self.convert(sum, &self.columns[col % self.columns.len()]).value;
        num::Finish { result_type, convert: std::sync::Arc::new(convert) }
    }

    fn convert(&self, sum: u64, column: &Column) -> Flagged {
        let env = &self.env;
        if self.step == Step::Shift {
            // The ASL gives these modes no activation.
            return clamp(self.from.integer(sum) >> column.shift, 16)
                .and_then(|value| Flagged::clean(value as u64 & S16.mask()));
        }
        let sum = env.operand(self.from, sum);
        let scale = if sum.is_negative() { column.negative_scale } else { column.scale };
        let scaled = match sum {
            _ if scale.is_zero() && !sum.is_nan() => Exact::zero(false),
            Value::Finite(sum) => sum.times(scale),
            special => return num::pack(special, self.to, env),
        };
        match self.step {
            Step::Offset(width) => num::round_pack(scaled, S64, &Env::new(env.mode(), true))
                .and_then(|whole| clamp(S64.integer(whole), width))
                .and_then(|whole| {
                    num::round_pack(Exact::integer(whole + i128::from(column.offset)), self.to, env)
                }),
            _ if self.encoder == Encoder::Asl && matches!(self.to, E4M3 | HiF8) => self.fp8(scaled),
            _ => num::round_pack(scaled, self.to, env),
        }
    }

    /// `ReferenceFP8Encoding`, which tests the range before it rounds, and has one zero for
    /// whatever underflows.
    fn fp8(&self, value: Exact) -> Flagged {
        let magnitude = Value::Finite(Exact { negative: false, ..value });
        let largest = num::unpack(self.to, self.to.largest());
        if magnitude.compare(largest).is_some_and(|order| order.is_gt()) {
            let infinity = Value::Infinite { negative: value.negative };
            return Flags::OVERFLOW.with(num::pack(infinity, self.to, &self.env).value);
        }
        let rounded = num::round_pack(value, self.to, &self.env);
        let vanished = !value.is_zero() && num::unpack(self.to, rounded.value).is_zero();
        if vanished { rounded.flags.with(0) } else { rounded }
    }
}

/// Clamps to a signed integer of `width` bits.
fn clamp(value: i128, width: u32) -> Flagged<i128> {
    let clamped = value.clamp(-1 << (width - 1), (1 << (width - 1)) - 1);
    Flags::OVERFLOW.when(clamped != value).with(clamped)
}
