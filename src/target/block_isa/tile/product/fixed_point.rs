//! B.FPATR: the operands that its modes add to a block, and their legal values.

use std::sync::Arc;

use super::maxima::Maxima;
use super::pto::{Operands, Wanted};
use super::quantize::{Column, Quantizer};
use super::{Carrier, QuantMode, Step};
use crate::data::Bits;
use crate::data::tile::{Layout, Shape, Storage, Tile};
use crate::num::DType::{self, *};
use crate::num::{self, Exact, Value};
use crate::target::block_isa::tile::{
    Block, FixedPoint, Packed, Pad, Region, depends_on_unknown, illegal,
};
use crate::target::block_isa::{FaultKind, Stop};

/// The columns in a group, by GroupNCode.
const GROUP_COLUMNS: [u32; 10] = [0, 8, 16, 32, 48, 64, 80, 96, 112, 128];

/// An FP19 value is the top of an FP32 one, and a parameter word holds its scale in that place.
const FP19_SHIFT: u32 = 13;
const FP19_BITS: u64 = (1 << 19) - 1;
const SHIFT_AT: u32 = 32;
const OFFSET_AT: u32 = 37;

/// The value of a positive normal FP19 number.
fn positive_normal(fp19: u64) -> Option<Exact> {
    let sign_and_exponent = fp19 >> 10;
    match num::unpack(Fp32, fp19 << FP19_SHIFT) {
        Value::Finite(value) if (1..0xff).contains(&sign_and_exponent) => Some(value),
        _ => None,
    }
}

/// Reads a quantisation word, or gives the rule that it breaks
/// (`BundleFPATRQuantParameterWordLegal`).
fn quantization(step: Step, word: u64) -> Result<Column, String> {
    let scale_bits = FP19_BITS << FP19_SHIFT;
    let used = match step {
        Step::Scale(_) => scale_bits,
        Step::Offset(width) => scale_bits | ((1 << width) - 1) << OFFSET_AT,
        Step::Shift => 0xf << SHIFT_AT,
    };
    if word & !used != 0 {
        return Err(format!("only the bits {used:#x} may be set"));
    }
    if step == Step::Shift {
        return Ok(Column { shift: (word >> SHIFT_AT) as u32 + 1, ..Column::UNIT });
    }
    let scale = positive_normal(word >> FP19_SHIFT & FP19_BITS)
        .ok_or("its FP19 scale, bits 31:13, must be a positive normal number")?;
    let offset = match step {
        Step::Offset(width) => (word << (64 - OFFSET_AT - width)) as i64 >> (64 - width),
        _ => 0,
    };
    Ok(Column { scale, negative_scale: scale, offset, ..Column::UNIT })
}

/// Reads the multiplier of negative sums (`BundleFPATRReluParameterWordLegal`).
fn slope(word: u64) -> Result<Exact, String> {
    let slope = if word == 0 { Some(Exact::zero(false)) } else { positive_normal(word) };
    slope.ok_or_else(|| "it must be zero or a positive normal FP19 number in bits 18:0".into())
}

/// A block's B.FPATR, which the catalogue has accepted.
pub struct FixedPointStage<'a> {
    block: &'a Block<'a>,
    fields: FixedPoint,
    mode: QuantMode,
    slope: Carrier,
}

impl<'a> FixedPointStage<'a> {
    pub fn new(block: &'a Block, fields: FixedPoint, accumulator: DType) -> Result<Self, Stop> {
        let mode = QuantMode::of(fields.pre_quant_mode, accumulator);
        let slope = match fields.relu_mode {
            2 => Carrier::Scalar,
            3 => Carrier::Vector,
            _ => Carrier::None,
        };
        block.expect_scalars(
            [mode.carrier, slope].iter().filter(|&&it| it == Carrier::Scalar).count(),
        )?;
        Ok(Self { block, fields, mode, slope })
    }

    /// The roles of the local sources that follow the product's.
    pub fn sources(&self) -> impl Iterator<Item = &'static str> {
        let roles = [
            self.fields.row_max_init.then_some(ROW_MAX_IN),
            (self.mode.carrier == Carrier::Vector).then_some(QUANTIZATION),
            (self.slope == Carrier::Vector).then_some(SLOPE),
        ];
        roles.into_iter().flatten()
    }

    /// The roles of the destinations.
    pub fn destinations(&self) -> Vec<&'static str> {
        let FixedPoint { row_max, group_max, .. } = self.fields;
        let roles = [Some("D"), row_max.then_some("RowMaxOut"), group_max.then_some("GroupMaxOut")];
        roles.into_iter().flatten().collect()
    }

    /// The parameter of each of `n` columns, from a tile or from B.IOR's source `slot`.
    fn parameters<T: Clone>(
        &self,
        operands: &mut Operands,
        (carrier, role, slot): (Carrier, &'static str, usize),
        n: u32,
        read: impl Fn(u64) -> Result<T, String>,
    ) -> Result<Option<Vec<T>>, Stop> {
        let checked = |bits: Bits, place: std::fmt::Arguments| {
            if bits.unknown != 0 {
                return Err(depends_on_unknown(format_args!("{place} ({role})")));
            }
            read(bits.value).map_err(|rule| {
                illegal(format_args!("{place} ({role}) is {:#x}, and {rule}", bits.value))
            })
        };
        Ok(match carrier {
            Carrier::None => None,
            Carrier::Scalar => {
                let word = self.block.scalars[slot];
                Some(vec![checked(word, format_args!("B.IOR's RegSrc{slot}"))?; n as usize])
            }
            Carrier::Vector => {
                let wanted = Wanted { role, dtype: U64, rows: 1, cols: n };
                let row = operands.local(wanted, &[Storage::Nd])?;
                let each = |col| checked(row.get(0, col), format_args!("{} [0,{col}]", row.name));
                Some((0..n).map(each).collect::<Result<_, _>>()?)
            }
        })
    }

    /// Takes the stage's sources for an `m` × `n` result, and shapes its extra destinations.
    pub fn plan(&self, operands: &mut Operands<'a>, m: u32, n: u32) -> Result<Plan<'a>, Stop> {
        let Self { block, fields, .. } = *self;
        let QuantMode { from, to, carrier, step, .. } = self.mode;
        let wanted = Wanted { role: ROW_MAX_IN, dtype: from, rows: m, cols: 1 };
        let row_max_in = fields.row_max_init.then(|| operands.local(wanted, &[Storage::Nd]));
        let row_max_in = row_max_in.transpose()?.map(|view| view.packed());

        let read = |word| quantization(step, word);
        let columns = self.parameters(operands, (carrier, QUANTIZATION, 0), n, read)?;
        let mut columns = columns.unwrap_or_else(|| vec![Column::UNIT; n as usize]);
        let slot = usize::from(carrier == Carrier::Scalar);
        let slopes = self.parameters(operands, (self.slope, SLOPE, slot), n, slope)?;
        if fields.relu_mode != 0 {
            for (col, column) in columns.iter_mut().enumerate() {
                column.negative_scale =
                    slopes.as_ref().map_or(Exact::zero(false), |slopes| slopes[col]);
            }
        }
        let quantizer =
            (!fields.keeps_sums()).then(|| Quantizer::new(block, (from, to), step, columns));

        let group = GROUP_COLUMNS[usize::from(fields.group_n_code)];
        let widths = [fields.row_max.then_some(n), fields.group_max.then_some(group)];
        let outputs =
            widths.into_iter().flatten().zip(self.destinations().into_iter().zip(0..).skip(1));
        let outputs = outputs.map(|(width, (role, index))| {
            let cols = n.div_ceil(width);
            let capacity = block.destinations[index].capacity;
            let region = Region { valid_rows: m, valid_cols: cols, cols };
            match block.fit(capacity, from, region, Layout::RowMajor) {
                Ok(shape) => Ok(Output { width, shape, capacity }),
                Err(rule) => Err(FaultKind::TileAllocation.because(format_args!("{role}: {rule}"))),
            }
        });
        let maxima = Maxima::new(block, from, n, fields.max_abs);
        Ok(Plan { quantizer, maxima, row_max_in, outputs: outputs.collect::<Result<_, _>>()? })
    }
}

const ROW_MAX_IN: &str = "RowMaxIn";
const QUANTIZATION: &str = "the quantisation parameter";
const SLOPE: &str = "the ReLU parameter";

/// A destination for the maximum of each `width` columns.
struct Output {
    width: u32,
    shape: Shape,
    capacity: usize,
}

/// Post-processing that can no longer fault.
pub struct Plan<'a> {
    quantizer: Option<Quantizer>,
    maxima: Maxima,
    row_max_in: Option<Packed<'a>>,
    outputs: Vec<Output>,
}

impl Plan<'_> {
    /// RowMaxOut and GroupMaxOut, where they are enabled. They see the sums before conversion.
    pub fn maxima(&self, sums: &Packed, flags: &mut Bits) -> Vec<Arc<Tile>> {
        let mut prior = self.row_max_in.as_ref();
        let tiles = self.outputs.iter().map(|&Output { width, shape, capacity }| {
            Pad::Null.surround(shape, capacity, self.maxima.of(sums, width, prior.take(), flags))
        });
        tiles.collect()
    }

    /// What makes one element of D from its sum, unless they are the same.
    pub fn into_finish(self) -> Option<crate::num::Finish> {
        self.quantizer.map(Quantizer::into_finish)
    }

    /// D's elements.
    pub fn convert(&self, sums: Packed<'static>, flags: &mut Bits) -> Packed<'static> {
        match &self.quantizer {
            Some(quantizer) => quantizer.apply(&sums, flags),
            None => sums,
        }
    }
}
