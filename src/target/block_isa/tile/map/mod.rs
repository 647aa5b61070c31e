//! Lane maps: each element of the result comes from the same element of each input.
//!
//! A row names its inputs, in the order in which the lane takes them, and the lane.

mod convert;
mod formulas;
mod inputs;
mod lane;
mod select;

use super::row::{COMMON_TYPES, EIGHT_FLOATS, EIGHT_INTEGERS, SEVEN, SIXTEEN, THREE_FLOATS};
use super::{Block, Comparison, Fields, Outcome, Row};
use crate::Error;
use crate::data::record::Approximate;
use crate::isa::Revision::{Linx056, Pto0583};
use crate::num::DType::{self, *};
use crate::num::Op::{self, *};
use crate::num::Rounding;
use crate::target::block_isa::Stop;
use formulas::{ABS, AND, FMOD, NEG, NOT, OR, PRELU, RELU, REM, SHL, SHR, XOR};
use inputs::Input::{self, PerColumn, PerRow, Scalar, Tile};
use inputs::Inputs;
use lane::Lane::{self, Chain, Copy, ExpDif, Kernel};

const NEGATABLE: &[DType] = &[Fp32, Fp16, Bf16, S32, S16, S8];
const RECTIFIABLE: &[DType] = &[Fp32, Fp16, Bf16, S32];
/// `TileCarrierOnlyDataTypeSupported`.
const CARRIERS: &[DType] =
    &[Fp32, Tf32, Hf32, Fp16, Bf16, HiF8, E4M3, E5M2, E3M2, E2M3, E8M0, S32, S16, S8, U32, U16, U8];

/// A row that takes PadValue and `inputs`, and by default the 16 arithmetic types.
const fn row(name: &'static str, inputs: &[Input], compute: super::row::Compute) -> Row {
    let (mut row, mut sources, mut index) = (Row::new(name, compute), 0, 0);
    while index < inputs.len() {
        match inputs[index] {
            Scalar => row = row.scalar_lane(),
            _ => sources += 1,
        }
        index += 1;
    }
    row.tiles(sources, 1).takes(Fields::PAD).types(SIXTEEN)
}

/// `map!(name, inputs, lane)`, with the types of PTO's contract where they are fewer than 16.
macro_rules! map {
    ($name:literal, $inputs:expr, $lane:expr) => {
        row($name, &$inputs, |block| run(block, &$inputs, $lane))
    };
    ($name:literal, $inputs:expr, $lane:expr, $types:expr) => {
        Row { types: $types, ..map!($name, $inputs, $lane) }
    };
}

/// A function of floats. LinxISA's pages list integer types for it as well.
const fn exact_function(row: Row) -> Row {
    row.types(THREE_FLOATS).wide_types(EIGHT_FLOATS).linx_types(SIXTEEN)
}

/// One that hardware approximates.
const fn function(row: Row, approximate: Approximate) -> Row {
    exact_function(row).approximate(approximate)
}

const fn comparison(row: Row) -> Row {
    Row { types: COMMON_TYPES, ..row }.takes(Fields::CMODE)
}

const fn selection(row: Row) -> Row {
    Row { types: CARRIERS, ..row }
}

/// EXPDIF in PTO, where B.DATR may widen the result.
const fn widening(row: Row) -> Row {
    function(row, Approximate::ExpDif).types(THREE_FLOATS).takes(Fields::DATA_TYPE).only(Pto0583)
}

pub const ROWS: &[Row] = &[
    map!("TADD", [Tile, Tile], Kernel(Add), COMMON_TYPES),
    map!("TSUB", [Tile, Tile], Kernel(Sub), COMMON_TYPES),
    map!("TMUL", [Tile, Tile], Kernel(Mul), SEVEN),
    map!("TDIV", [Tile, Tile], Kernel(Div), SEVEN),
    map!("TREM", [Tile, Tile], REM, SEVEN),
    map!("TMAX", [Tile, Tile], Kernel(Max), COMMON_TYPES),
    map!("TMIN", [Tile, Tile], Kernel(Min), COMMON_TYPES),
    map!("TAND", [Tile, Tile], AND).types(EIGHT_INTEGERS),
    map!("TOR", [Tile, Tile], OR).types(EIGHT_INTEGERS),
    map!("TXOR", [Tile, Tile], XOR).types(EIGHT_INTEGERS),
    map!("TSHL", [Tile, Tile], SHL).types(EIGHT_INTEGERS),
    map!("TSHR", [Tile, Tile], SHR).types(EIGHT_INTEGERS),
    map!("TFMA", [Tile, Tile, Tile], Kernel(Fma), THREE_FLOATS).only(Pto0583),
    map!("TABS", [Tile], ABS, THREE_FLOATS),
    map!("TNEG", [Tile], NEG, NEGATABLE),
    map!("TRELU", [Tile], RELU, RECTIFIABLE),
    map!("TNOT", [Tile], NOT).types(EIGHT_INTEGERS),
    function(map!("TEXP", [Tile], Kernel(Exp)), Approximate::Exp),
    function(map!("TLOG", [Tile], Kernel(Log)), Approximate::Log),
    function(map!("TRECIP", [Tile], Kernel(Recip)), Approximate::Recip),
    exact_function(map!("TSQRT", [Tile], Kernel(Sqrt))),
    function(map!("TRSQRT", [Tile], Kernel(Rsqrt)), Approximate::Rsqrt),
    map!("TADDS", [Tile, Scalar], Kernel(Add), COMMON_TYPES),
    map!("TSUBS", [Tile, Scalar], Kernel(Sub), COMMON_TYPES),
    map!("TMULS", [Tile, Scalar], Kernel(Mul), SEVEN),
    map!("TDIVS", [Tile, Scalar], Kernel(Div), SEVEN),
    map!("TREMS", [Tile, Scalar], REM, SEVEN),
    map!("TMAXS", [Tile, Scalar], Kernel(Max), COMMON_TYPES),
    map!("TMINS", [Tile, Scalar], Kernel(Min), COMMON_TYPES),
    map!("TANDS", [Tile, Scalar], AND).types(EIGHT_INTEGERS),
    map!("TORS", [Tile, Scalar], OR).types(EIGHT_INTEGERS),
    map!("TXORS", [Tile, Scalar], XOR).types(EIGHT_INTEGERS),
    map!("TSHLS", [Tile, Scalar], SHL).types(EIGHT_INTEGERS),
    map!("TSHRS", [Tile, Scalar], SHR).types(EIGHT_INTEGERS),
    map!("TEXPANDS", [Scalar], Copy),
    map!("TROWEXPAND", [PerRow], Copy),
    map!("TROWEXPANDADD", [Tile, PerRow], Kernel(Add)),
    map!("TROWEXPANDSUB", [Tile, PerRow], Kernel(Sub)),
    map!("TROWEXPANDMUL", [Tile, PerRow], Kernel(Mul)),
    map!("TROWEXPANDDIV", [Tile, PerRow], Kernel(Div)),
    map!("TROWEXPANDMAX", [Tile, PerRow], Kernel(Max)),
    map!("TROWEXPANDMIN", [Tile, PerRow], Kernel(Min)),
    widening(map!("TROWEXPANDEXPDIF", [Tile, PerRow], ExpDif)),
    function(map!("TROWEXPANDEXPDIF", [Tile, PerRow], ExpDif), Approximate::ExpDif).only(Linx056),
    map!("TCOLEXPAND", [PerColumn], Copy),
    map!("TCOLEXPANDADD", [Tile, PerColumn], Kernel(Add)),
    map!("TCOLEXPANDSUB", [Tile, PerColumn], Kernel(Sub)),
    map!("TCOLEXPANDMUL", [Tile, PerColumn], Kernel(Mul)),
    map!("TCOLEXPANDDIV", [Tile, PerColumn], Kernel(Div)),
    map!("TCOLEXPANDMAX", [Tile, PerColumn], Kernel(Max)),
    map!("TCOLEXPANDMIN", [Tile, PerColumn], Kernel(Min)),
    widening(map!("TCOLEXPANDEXPDIF", [Tile, PerColumn], ExpDif)),
    function(map!("TCOLEXPANDEXPDIF", [Tile, PerColumn], ExpDif), Approximate::ExpDif)
        .only(Linx056),
    map!("TFMOD", [Tile, Tile], FMOD).only(Linx056),
    map!("TFMODS", [Tile, Scalar], FMOD).only(Linx056),
    map!("TPRELU", [Tile, Tile], PRELU).only(Linx056),
    map!("TLRELU", [Tile, Scalar], PRELU).only(Linx056),
    map!("TADDC", [Tile, Tile, Tile], Chain(Add, Add)).only(Linx056),
    map!("TSUBC", [Tile, Tile, Tile], Chain(Sub, Add)).only(Linx056),
    map!("TADDSC", [Tile, Scalar, Tile], Chain(Add, Add)).only(Linx056),
    map!("TSUBSC", [Tile, Scalar, Tile], Chain(Sub, Add)).only(Linx056),
    comparison(row("TCMP", &[Tile, Tile], |block| compare(block, Tile))),
    comparison(row("TCMPS", &[Tile, Scalar], |block| compare(block, Scalar))),
    selection(row("TSEL", &[Tile, Tile, Tile], |block| select::select(block, Tile))),
    selection(row("TSELS", &[Tile, Tile, Scalar], |block| select::select(block, Scalar))),
    convert::ROW.takes(Fields::LAYOUT).takes(Fields::CANON).only(Pto0583),
    convert::ROW.only(Linx056),
];

fn run(block: &Block, inputs: &[Input], lane: Lane) -> Result<Outcome, Stop> {
    let (from, attributes) = (block.dtype, &block.attributes);
    let to = attributes.dtype.unwrap_or(from);
    if to != from && to != Fp32 {
        return Err(super::illegal(format_args!("from {from} it gives {from} or FP32, not {to}")));
    }
    let mut inputs = Inputs::read(block, 0, inputs)?;
    if !matches!(lane, Copy) {
        inputs.check_encodings(block)?;
    }
    let shape = inputs.result_shape(block, to)?;
    if lane.needs_floats() && !from.is_float() {
        let what = format_args!("its result in {from}, which the manual lists and does not define");
        return Err(Error::unmodelled(what).into());
    }
    if lane.divides() && !from.is_float() {
        inputs.check_divisors(block)?;
    }
    let env = block.settings.env(attributes.rounding.unwrap_or(Rounding::Rne), attributes.saturate);
    let (valid, flags) = lane.apply(block.settings, (from, to), inputs.lanes(), &env);
    Ok(Outcome {
        flags,
        rounding: (from.is_float() && lane.rounds()).then_some(env.rounding),
        saturate: env.saturate,
        ..inputs.outcome(block.finish(0, shape, valid))
    })
}

/// TCMP and TCMPS, which write one bit a lane.
fn compare(block: &Block, right: Input) -> Result<Outcome, Stop> {
    let op: Op = match block.attributes.comparison {
        Comparison::Eq => Eq,
        Comparison::Ne => Ne,
        Comparison::Lt => Lt,
        Comparison::Gt => Gt,
        Comparison::Le => Le,
        Comparison::Ge => Ge,
    };
    let mut inputs = Inputs::read(block, 0, &[Tile, right])?;
    inputs.check_encodings(block)?;
    let shape = inputs.predicate_shape(block)?;
    let (dtype, env) = (block.dtype, block.settings.env(Rounding::Rne, false));
    let (valid, flags) = Kernel(op).apply(block.settings, (dtype, dtype), inputs.lanes(), &env);
    Ok(Outcome { flags, ..inputs.outcome(block.finish(0, shape, valid)) })
}
