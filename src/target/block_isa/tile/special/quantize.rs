//! TQUANT and TDEQUANT: affine maps between FP32 and 8-bit integers, each rounded once.

use crate::data::tile::Layout;
use crate::kernel::{self, CACHED_LANES};
use crate::num::DType::{self, Fp32, S32, S64};
use crate::num::{self, Env, Exact, Flagged, Flags, Op, OverflowTo, PlantedError, Rounding, Value};
use crate::settings::QuantizeRange;
use crate::target::block_isa::Stop;
use crate::target::block_isa::tile::map::on_known_lanes;
use crate::target::block_isa::tile::{Block, Outcome, depends_on_unknown, illegal};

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

    /// The multiplier and the zero point in FP32, which holds both, once for each of `count` lanes.
    fn parameters(&self, count: usize) -> [Vec<u8>; 2] {
        [self.scale, Exact::integer(self.zero_point)].map(|value| {
            (num::round_pack(value, Fp32, &Env::DEFAULT).value as u32).to_le_bytes().repeat(count)
        })
    }

    /// [`Self::quantize`] on a slice. Below 2^22, a sum that is rounded to odd in FP32 becomes the
    /// same integer as the exact one, so the kernels take those lanes.
    fn quantize_all(
        &self,
        integer: DType,
        [scales, zero_points]: &[Vec<u8>; 2],
        input: &[u8],
        output: &mut [u8],
    ) -> Flags {
        let as_given =
            self.env.planted_error == PlantedError::None && !self.env.policy.flush_inputs;
        let limit = if as_given { 4_194_304f32.to_bits() } else { 0 };
        let (to_odd, mut sums) = (&Env::new(Rounding::Rto, false), input.to_vec());
        kernel::map(Op::Fma, Fp32, &[input, scales, zero_points], &mut sums, to_odd);
        let is_beyond = |sum: &[u8; 4]| i32::from_le_bytes(*sum) & i32::MAX >= limit as i32;
        let marks = Vec::from_iter(sums.as_chunks().0.iter().map(|sum| u8::from(is_beyond(sum))));
        let others = Vec::from_iter(memchr::memchr_iter(1, &marks));
        others.iter().for_each(|&lane| sums.as_chunks_mut().0[lane] = [0; 4]);
        let mut flags = if self.reference {
            let mut wholes = vec![0; sums.len()];
            let flags = kernel::convert(Fp32, S32, &sums, &mut wholes, &self.env);
            kernel::convert(S32, integer, &wholes, output, &self.env);
            flags
        } else {
            kernel::convert(Fp32, integer, &sums, output, &self.env)
        };
        for lane in others {
            let bits = u32::from_le_bytes(input.as_chunks().0[lane]).into();
            output[lane] = self.quantize(bits, integer).raise(&mut flags) as u8;
        }
        flags
    }

    /// `TileProfileDequantize`. Only the product rounds, and the multiplier is never flushed.
    fn dequantize_all(&self, integer: DType, input: &[u8], output: &mut [u8]) -> Flags {
        let mut env = self.env;
        env.policy.flush_inputs = false;
        if self.reference {
            env.policy.directed_overflow = OverflowTo::Infinity;
        }
        let ([scales, zero_points], mut steps) = (self.parameters(input.len()), output.to_vec());
        kernel::convert(env.reads(integer), Fp32, input, output, &Env::DEFAULT);
        kernel::map(Op::Sub, Fp32, &[output, &zero_points], &mut steps, &Env::DEFAULT);
        kernel::map(Op::Mul, Fp32, &[&steps, &scales], output, &env)
    }
}

/// Applies `compute` to the source. A don't-care could raise `possible`.
fn apply(
    block: &Block,
    possible: Flags,
    compute: &dyn Fn(&[u8], &mut [u8]) -> Flags,
) -> Result<Outcome, Stop> {
    block.expect_one_binding()?;
    let region = block.region()?;
    let source = [block.read(0, block.dtype, region)?.packed()];
    let shape = block.shape(0, block.resolved.to, region, Layout::RowMajor)?;
    let (valid, flags) =
        on_known_lanes(&source, shape.dtype.bits(), possible, &|inputs, output| {
            compute(inputs[0], output)
        });
    Ok(Outcome { flags, lanewise: 1, ..Outcome::of(block.finish(0, shape, valid)) })
}

pub fn quantize(block: &Block) -> Result<Outcome, Stop> {
    let integer = block.resolved.to;
    let affine = Affine::of(block, integer)?;
    let possible = Flags::NV | Flags::OVERFLOW;
    apply(block, possible, &|input, output| {
        let parameters = &affine.parameters(output.len().min(CACHED_LANES));
        let parts = input.chunks(4 * CACHED_LANES).zip(output.chunks_mut(CACHED_LANES));
        parts
            .map(|(input, output)| affine.quantize_all(integer, parameters, input, output))
            .collect()
    })
}

pub fn dequantize(block: &Block) -> Result<Outcome, Stop> {
    let affine = Affine::of(block, block.dtype)?;
    apply(block, Flags::OVERFLOW, &|input, output| {
        affine.dequantize_all(block.dtype, input, output)
    })
}
