//! Lane maps: each element of the result comes from the same element of each input.
//!
//! An entry names its inputs, in the order in which the lane takes them, and the lane.

mod bitwise;
mod convert;
mod inputs;
mod lane;
mod select;

use super::catalogue::types::{
    ARITHMETIC_FLOATS, ARITHMETIC_INTEGERS, ARITHMETIC_TYPES, COMMON_FLOATS, COMMON_TYPES,
    MULTIPLIABLE_TYPES, ONE_TO_FOUR_BYTE_TYPES,
};
use super::{Block, Catalogue, Comparison, Entry, Family, Fields, Outcome, Request, Resolved};
use crate::Error;
use crate::data::record::Approximate;
use crate::isa::Revision::{Linx056, Pto0583};
use crate::num::Action;
use crate::num::DType::{self, *};
use crate::num::Formula::{Abs, Neg, Prelu, Relu, Remainder, ShiftLeft, ShiftRight};
use crate::num::Op::{self, *};
use crate::target::LaneFunction;
use crate::target::block_isa::Stop;
use bitwise::{AND, NOT, OR, XOR};
pub use inputs::Input;
use inputs::Input::{PerColumn, PerRow, Scalar, Tile};
use inputs::Inputs;
pub use lane::Lane;
use lane::Lane::{Chain, Copy, Each, ExpDif, Kernel};
pub(super) use lane::on_known_lanes;

/// What a lane map does.
#[derive(Clone, Copy, Debug)]
pub enum Map {
    /// It applies the lane to these inputs.
    Lanes(&'static [Input], Lane),
    /// It compares two inputs as CMode says, and writes one bit a lane.
    Compare(&'static [Input]),
    /// Its first source is a mask, which picks each lane from one of these two inputs.
    Select(&'static [Input]),
    Convert,
}

/// The setting `float_remainder` can make these two stepwise.
const REM: Lane = Each(Remainder { floors: true, stepwise: false });
const FMOD: Lane = Each(Remainder { floors: false, stepwise: false });

const NEGATABLE: &[DType] = &[Fp32, Fp16, Bf16, S32, S16, S8];
const RECTIFIABLE: &[DType] = &[Fp32, Fp16, Bf16, S32];

/// An entry that takes PadValue and the inputs of `map`, and by default the arithmetic types.
const fn entry(name: &'static str, map: Map) -> Entry {
    let mut entry = Entry::new(name, Family::Map(map));
    let mut sources = if matches!(map, Map::Select(_)) { 1 } else { 0 };
    let mut inputs = map.inputs();
    while let [input, rest @ ..] = inputs {
        match input {
            Scalar => entry = entry.scalar_lane(),
            _ => sources += 1,
        }
        inputs = rest;
    }
    entry.tiles(sources, 1).takes(Fields::PAD).types(ARITHMETIC_TYPES)
}

const fn map(name: &'static str, inputs: &'static [Input], lane: Lane) -> Entry {
    entry(name, Map::Lanes(inputs, lane))
}

/// A function of floats. LinxISA's pages list integer types for it as well.
const fn function(name: &'static str, inputs: &'static [Input], lane: Lane) -> Entry {
    let entry = map(name, inputs, lane).types(ARITHMETIC_FLOATS);
    entry.contract_types(COMMON_FLOATS).linx_types(ARITHMETIC_TYPES)
}

const fn exp_difference(name: &'static str, inputs: &'static [Input]) -> Entry {
    function(name, inputs, ExpDif).approximate(Approximate::ExpDif)
}

/// EXPDIF as PTO has it, where B.DATR may widen the result.
const fn widening_exp_difference(name: &'static str, inputs: &'static [Input]) -> Entry {
    exp_difference(name, inputs).types(COMMON_FLOATS).takes(Fields::DATA_TYPE)
}

const fn comparison(name: &'static str, inputs: &'static [Input]) -> Entry {
    entry(name, Map::Compare(inputs)).contract_types(COMMON_TYPES).takes(Fields::CMODE)
}

const fn selection(name: &'static str, inputs: &'static [Input]) -> Entry {
    entry(name, Map::Select(inputs)).contract_types(ONE_TO_FOUR_BYTE_TYPES)
}

const CONVERSION: Entry = entry("TCVT", Map::Convert)
    .types(DType::ALL)
    .takes(Fields::DATA_TYPE.union(Fields::RMODE).union(Fields::SAT));

pub const ENTRIES: &[Entry] = &[
    map("TADD", &[Tile, Tile], Kernel(Add)).contract_types(COMMON_TYPES),
    map("TSUB", &[Tile, Tile], Kernel(Sub)).contract_types(COMMON_TYPES),
    map("TMUL", &[Tile, Tile], Kernel(Mul)).contract_types(MULTIPLIABLE_TYPES),
    map("TDIV", &[Tile, Tile], Kernel(Div))
        .approximate(Approximate::Div)
        .contract_types(MULTIPLIABLE_TYPES),
    map("TREM", &[Tile, Tile], REM).contract_types(MULTIPLIABLE_TYPES),
    map("TMAX", &[Tile, Tile], Kernel(Max)).contract_types(COMMON_TYPES),
    map("TMIN", &[Tile, Tile], Kernel(Min)).contract_types(COMMON_TYPES),
    map("TAND", &[Tile, Tile], AND).types(ARITHMETIC_INTEGERS),
    map("TOR", &[Tile, Tile], OR).types(ARITHMETIC_INTEGERS),
    map("TXOR", &[Tile, Tile], XOR).types(ARITHMETIC_INTEGERS),
    map("TSHL", &[Tile, Tile], Each(ShiftLeft)).types(ARITHMETIC_INTEGERS),
    map("TSHR", &[Tile, Tile], Each(ShiftRight)).types(ARITHMETIC_INTEGERS),
    map("TFMA", &[Tile, Tile, Tile], Kernel(Fma)).contract_types(COMMON_FLOATS).since(Pto0583),
    map("TABS", &[Tile], Each(Abs)).contract_types(COMMON_FLOATS),
    map("TNEG", &[Tile], Each(Neg)).contract_types(NEGATABLE),
    map("TRELU", &[Tile], Each(Relu)).contract_types(RECTIFIABLE),
    map("TNOT", &[Tile], NOT).types(ARITHMETIC_INTEGERS),
    function("TEXP", &[Tile], Kernel(Exp)).approximate(Approximate::Exp),
    function("TLOG", &[Tile], Kernel(Log)).approximate(Approximate::Log),
    function("TRECIP", &[Tile], Kernel(Recip)).approximate(Approximate::Recip),
    function("TSQRT", &[Tile], Kernel(Sqrt)).approximate(Approximate::Sqrt),
    function("TRSQRT", &[Tile], Kernel(Rsqrt)).approximate(Approximate::Rsqrt),
    map("TADDS", &[Tile, Scalar], Kernel(Add)).contract_types(COMMON_TYPES),
    map("TSUBS", &[Tile, Scalar], Kernel(Sub)).contract_types(COMMON_TYPES),
    map("TMULS", &[Tile, Scalar], Kernel(Mul)).contract_types(MULTIPLIABLE_TYPES),
    map("TDIVS", &[Tile, Scalar], Kernel(Div))
        .approximate(Approximate::Div)
        .contract_types(MULTIPLIABLE_TYPES),
    map("TREMS", &[Tile, Scalar], REM).contract_types(MULTIPLIABLE_TYPES),
    map("TMAXS", &[Tile, Scalar], Kernel(Max)).contract_types(COMMON_TYPES),
    map("TMINS", &[Tile, Scalar], Kernel(Min)).contract_types(COMMON_TYPES),
    map("TANDS", &[Tile, Scalar], AND).types(ARITHMETIC_INTEGERS),
    map("TORS", &[Tile, Scalar], OR).types(ARITHMETIC_INTEGERS),
    map("TXORS", &[Tile, Scalar], XOR).types(ARITHMETIC_INTEGERS),
    map("TSHLS", &[Tile, Scalar], Each(ShiftLeft)).types(ARITHMETIC_INTEGERS),
    map("TSHRS", &[Tile, Scalar], Each(ShiftRight)).types(ARITHMETIC_INTEGERS),
    map("TEXPANDS", &[Scalar], Copy),
    map("TROWEXPAND", &[PerRow], Copy),
    map("TROWEXPANDADD", &[Tile, PerRow], Kernel(Add)),
    map("TROWEXPANDSUB", &[Tile, PerRow], Kernel(Sub)),
    map("TROWEXPANDMUL", &[Tile, PerRow], Kernel(Mul)),
    map("TROWEXPANDDIV", &[Tile, PerRow], Kernel(Div)).approximate(Approximate::Div),
    map("TROWEXPANDMAX", &[Tile, PerRow], Kernel(Max)),
    map("TROWEXPANDMIN", &[Tile, PerRow], Kernel(Min)),
    widening_exp_difference("TROWEXPANDEXPDIF", &[Tile, PerRow]).since(Pto0583),
    exp_difference("TROWEXPANDEXPDIF", &[Tile, PerRow]).until(Linx056),
    map("TCOLEXPAND", &[PerColumn], Copy),
    map("TCOLEXPANDADD", &[Tile, PerColumn], Kernel(Add)),
    map("TCOLEXPANDSUB", &[Tile, PerColumn], Kernel(Sub)),
    map("TCOLEXPANDMUL", &[Tile, PerColumn], Kernel(Mul)),
    map("TCOLEXPANDDIV", &[Tile, PerColumn], Kernel(Div)).approximate(Approximate::Div),
    map("TCOLEXPANDMAX", &[Tile, PerColumn], Kernel(Max)),
    map("TCOLEXPANDMIN", &[Tile, PerColumn], Kernel(Min)),
    widening_exp_difference("TCOLEXPANDEXPDIF", &[Tile, PerColumn]).since(Pto0583),
    exp_difference("TCOLEXPANDEXPDIF", &[Tile, PerColumn]).until(Linx056),
    map("TFMOD", &[Tile, Tile], FMOD).until(Linx056),
    map("TFMODS", &[Tile, Scalar], FMOD).until(Linx056),
    map("TPRELU", &[Tile, Tile], Each(Prelu)).until(Linx056),
    map("TLRELU", &[Tile, Scalar], Each(Prelu)).until(Linx056),
    map("TADDC", &[Tile, Tile, Tile], Chain(Add, Add)).until(Linx056),
    map("TSUBC", &[Tile, Tile, Tile], Chain(Sub, Add)).until(Linx056),
    map("TADDSC", &[Tile, Scalar, Tile], Chain(Add, Add)).until(Linx056),
    map("TSUBSC", &[Tile, Scalar, Tile], Chain(Sub, Add)).until(Linx056),
    comparison("TCMP", &[Tile, Tile]),
    comparison("TCMPS", &[Tile, Scalar]),
    selection("TSEL", &[Tile, Tile]),
    selection("TSELS", &[Tile, Scalar]),
    CONVERSION.takes(Fields::LAYOUT).takes(Fields::CANON).since(Pto0583),
    CONVERSION.until(Linx056),
];

impl Map {
    /// The map whose lanes answer questions about `action`.
    pub fn answering(action: Action) -> Self {
        match action {
            Action::Convert(_) => Self::Convert,
            Action::Compute(op) => Self::Lanes(&[Tile; 3][..op.arity()], Kernel(op)),
        }
    }

    /// Where the operands of each lane come from.
    pub const fn inputs(self) -> &'static [Input] {
        match self {
            Self::Lanes(inputs, _) | Self::Compare(inputs) | Self::Select(inputs) => inputs,
            Self::Convert => &[Tile],
        }
    }

    pub(super) fn lane_function(self) -> LaneFunction {
        match self {
            Self::Lanes(_, lane) => lane.function(),
            Self::Compare(_) => LaneFunction::Order,
            Self::Select(_) => LaneFunction::Bits,
            Self::Convert => LaneFunction::Convert,
        }
    }

    pub(super) fn resolve(self, catalogue: Catalogue, request: &Request) -> Result<Resolved, Stop> {
        let (from, to) = (request.dtype, request.second_type());
        match self {
            Self::Lanes(..) if to != from && to != Fp32 => {
                Err(super::illegal(format_args!("from {from} it gives {from} or FP32, not {to}")))
            }
            Self::Lanes(_, lane) => Ok(Resolved {
                can_run: lane.supports(from),
                ..Resolved::arithmetic(request, lane.function(), to)
            }),
            Self::Compare(_) | Self::Select(_) => Ok(Resolved::exact(request)),
            Self::Convert => convert::resolve(catalogue, request),
        }
    }

    pub(super) fn compute(self, block: &Block) -> Result<Outcome, Stop> {
        match self {
            Self::Lanes(inputs, lane) => apply(block, inputs, lane),
            Self::Compare(inputs) => compare(block, inputs),
            Self::Select(inputs) => select::select(block, inputs),
            Self::Convert => convert::convert(block),
        }
    }
}

fn apply(block: &Block, inputs: &[Input], lane: Lane) -> Result<Outcome, Stop> {
    let Resolved { from, to, can_run, .. } = block.resolved;
    let mut inputs = Inputs::read(block, 0, inputs)?;
    if !matches!(lane, Copy) {
        inputs.check_encodings(block)?;
    }
    let shape = inputs.result_shape(block, to)?;
    if !can_run {
        let what = format_args!("its result in {from}, which the manual lists and does not define");
        return Err(Error::unmodelled(what).into());
    }
    if lane.divides() && !from.is_float() {
        inputs.check_divisors(block)?;
    }
    let (valid, flags) = lane.apply(block.settings, (from, to), inputs.lanes(), &block.env());
    Ok(Outcome { flags, ..inputs.outcome(block.finish(0, shape, valid)) })
}

/// TCMP and TCMPS, which write one bit a lane.
fn compare(block: &Block, inputs: &[Input]) -> Result<Outcome, Stop> {
    let op: Op = match block.attributes.comparison {
        Comparison::Eq => Eq,
        Comparison::Ne => Ne,
        Comparison::Lt => Lt,
        Comparison::Gt => Gt,
        Comparison::Le => Le,
        Comparison::Ge => Ge,
    };
    let mut inputs = Inputs::read(block, 0, inputs)?;
    inputs.check_encodings(block)?;
    let shape = inputs.predicate_shape(block)?;
    let types = (block.dtype, block.dtype);
    let (valid, flags) = Kernel(op).apply(block.settings, types, inputs.lanes(), &block.env());
    Ok(Outcome { flags, ..inputs.outcome(block.finish(0, shape, valid)) })
}
