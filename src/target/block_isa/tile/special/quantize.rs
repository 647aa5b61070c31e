//! TQUANT and TDEQUANT: affine maps between FP32 and 8-bit integers, each rounded once.

use crate::data::Bits;
use crate::data::tile::Layout;
use crate::num::DType::{self, Fp32, S64};
use crate::num::{self, Env, Exact, Flagged, Flags, OverflowTo, Value};
use crate::settings::QuantizeRange;
use crate::target::block_isa::Stop;
use crate::target::block_isa::tile::{Block, Outcome, Packed, depends_on_unknown, illegal};

/// A block's multiplier and zero point, with its mode.
struct Affine {
    scale: Exact,
    zero_point: i128,
    env: Env,
    reference: bool,
}

impl Affine {
    /// Reads B.IOR, whose zero point is an `integer`.
    fn of(block: &Block, integer: DType) -> Result<Self, Stop> {
        let bits = block.scalar(0, Fp32);
        let scale = match num::unpack(Fp32, bits.value) {
            _ if block.registers.is_none() => Exact::ONE,
            _ if bits.unknown != 0 => return Err(depends_on_unknown("the multiplier")),
            Value::Finite(scale) if !scale.negative && !scale.is_zero() => scale,
            _ => {
                return Err(illegal(format_args!(
                    "the multiplier is {:#010x} ({}), and must be positive and finite",
                    bits.value,
                    num::show(Fp32, bits.value)
                )));
            }
        };
        let raw = block.known_scalar(1)?;
        let zero_point = S64.integer(raw);
        if zero_point != integer.integer(raw) {
            return Err(illegal(format_args!(
                "the zero point is {zero_point}, and {integer} holds {} to {}",
                integer.integer(integer.lowest()),
                integer.largest()
            )));
        }
        let reference = block.settings.quantize.quantize_range == QuantizeRange::Reference;
        Ok(Self { scale, zero_point, env: block.env(), reference })
    }

    /// `TileProfileQuantize`.
    fn quantize(&self, bits: u64, integer: DType) -> Flagged {
        let value = match self.env.operand(Fp32, bits) {
            Value::Finite(value) => value,
            Value::Nan(_) if self.reference => return Flags::NV.with(0),
            Value::Infinite { negative } if self.reference => {
                return Flags::OVERFLOW.with(if negative {
                    integer.lowest()
                } else {
                    integer.largest()
                });
            }
            special => return num::pack(special, integer, &self.env),
        };
        // A product has 48 bits, so from 2^56 on its low byte is zero and its size no longer
        // matters. Bounding it keeps the zero point in the sum.
        let mut product = value.times(self.scale);
        if !product.is_zero() && product.top() >= 56 {
            product = Exact { negative: product.negative, ..Exact::ONE.scaled(56) };
        }
        let sum = product.plus(Exact::integer(self.zero_point), self.env.mode());
        if !self.reference {
            return num::round_pack(sum, integer, &self.env);
        }
        let Flagged { value: whole, flags } = num::round_pack(sum, S64, &self.env);
        flags.with(num::convert(S64, integer, whole, &self.env).value)
    }

    /// `TileProfileDequantize`.
    fn dequantize(&self, bits: u64, integer: DType) -> Flagged {
        let mut env = self.env;
        if self.reference {
            env.policy.directed_overflow = OverflowTo::Infinity;
        }
        let steps = Exact::integer(env.reads(integer).integer(bits) - self.zero_point);
        num::round_pack(steps.times(self.scale), Fp32, &env)
    }

    /// Applies `lane` to the source. A don't-care could raise `possible`.
    fn apply(
        &self,
        block: &Block,
        possible: Flags,
        lane: impl Fn(u64) -> Flagged,
    ) -> Result<Outcome, Stop> {
        block.expect_one_binding()?;
        let region = block.region()?;
        let source = block.read(0, block.dtype, region)?.packed();
        let shape = block.shape(0, block.resolved.to, region, Layout::RowMajor)?;
        let mut raised = Flags::empty();
        let lanes = source.iter().map(|bits| match bits.unknown {
            0 => lane(bits.value).raise(&mut raised).into(),
            _ => Bits { value: 0, unknown: u64::MAX },
        });
        let tile = block.finish(0, shape, Packed::collect(shape.dtype.bits(), lanes));
        let unknown = possible.when(!source.unknown.is_empty()) - raised;
        Ok(Outcome {
            flags: Bits { value: raised.bits().into(), unknown: unknown.bits().into() },
            lanewise: 1,
            ..Outcome::of(tile)
        })
    }
}

pub fn quantize(block: &Block) -> Result<Outcome, Stop> {
    let integer = block.resolved.to;
    let affine = Affine::of(block, integer)?;
    affine.apply(block, Flags::NV | Flags::OVERFLOW, |bits| affine.quantize(bits, integer))
}

pub fn dequantize(block: &Block) -> Result<Outcome, Stop> {
    let affine = Affine::of(block, block.dtype)?;
    affine.apply(block, Flags::OVERFLOW, |bits| affine.dequantize(bits, block.dtype))
}
