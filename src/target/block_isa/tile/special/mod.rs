//! Operations that fit no common shape, a file for each job.

mod generate;
mod histogram;
mod partial;
mod quantize;
mod sort;

use super::catalogue::types::{COMMON_FLOATS, COMMON_TYPES, MULTIPLIABLE_TYPES, listed};
use super::{Block, Entry, Family, Fields, Outcome, Region, Request, Resolved, illegal};
use crate::Error;
use crate::isa::Revision::{Linx056, Pto0583};
use crate::num::DType::{self, *};
use crate::num::Op::{self, Add, Max, Min, Mul};
use crate::target::LaneFunction;
use crate::target::block_isa::Stop;
use Special::*;

/// What an operation of this family does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Special {
    Sequence,
    Triangle,
    /// A histogram that takes its shape from its source.
    Histogram,
    /// A histogram of plain bytes, which takes its shape from its header.
    HistogramOfBytes,
    Quantize,
    Dequantize,
    Sort,
    Merge,
    /// It combines two rectangles where they overlap, and copies the rest.
    Partial(Op),
    /// It saves or restores an interrupted vector block, which is not modelled.
    VectorState,
}

const fn entry(name: &'static str, special: Special) -> Entry {
    Entry::new(name, Family::Special(special))
}

/// An operation with one result that PTO 0.58.3 brought.
const fn pto(name: &'static str, special: Special, sources: usize) -> Entry {
    entry(name, special).since(Pto0583).tiles(sources, 1)
}

const CONVERSION: Fields = Fields::DATA_TYPE.union(Fields::RMODE);
const HISTOGRAM: Fields = Fields::DATA_TYPE.union(Fields::BYTE_ID);

pub const ENTRIES: &[Entry] = &[
    pto("TCI", Sequence, 0).scalars(2).types(&[S32, S16, U32, U16]),
    pto("TTRI", Triangle, 0).scalars(2).types(&[Fp32, Fp16, S32, S16, U32, U16]),
    pto("THISTOGRAM", Histogram, 2).takes(HISTOGRAM).types(&[U32, U16]),
    pto("TQUANT", Quantize, 1).takes(CONVERSION.union(Fields::SAT)).scalars(2).types(&[Fp32]),
    pto("TDEQUANT", Dequantize, 1).takes(CONVERSION).scalars(2).types(&[S8, U8]),
    pto("TSORT", Sort, 1).tiles(1, 2).scalars(1).types(&[Fp32, Fp16]).contract_types(COMMON_FLOATS),
    pto("TMRGSORT", Merge, 2).scalars(1).types(&[Fp32, Fp16]),
    pto("TPARTADD", Partial(Add), 2).types(COMMON_TYPES),
    pto("TPARTMUL", Partial(Mul), 2).types(COMMON_TYPES).contract_types(MULTIPLIABLE_TYPES),
    pto("TPARTMAX", Partial(Max), 2).types(COMMON_TYPES),
    pto("TPARTMIN", Partial(Min), 2).types(COMMON_TYPES),
    entry("THISTOGRAM", HistogramOfBytes)
        .until(Linx056)
        .tiles(2, 1)
        .takes(HISTOGRAM.union(Fields::PAD))
        .types(&[U32, U16]),
    entry("ESAVE", VectorState).until(Linx056).scalars(3),
    entry("ERCOV", VectorState).until(Linx056).scalars(3),
];

impl Special {
    pub(super) fn lane_function(self) -> LaneFunction {
        match self {
            Sequence | Triangle | Histogram | HistogramOfBytes | VectorState => LaneFunction::Bits,
            Quantize => LaneFunction::Quantize,
            Dequantize => LaneFunction::Dequantize,
            Sort | Merge => LaneFunction::Order,
            Partial(op) => LaneFunction::of(op),
        }
    }

    pub(super) fn resolve(self, request: &Request) -> Result<Resolved, Stop> {
        let exact = Resolved::exact(request);
        let arithmetic = |to| Resolved::arithmetic(request, self.lane_function(), to);
        Ok(match self {
            Sequence | Triangle | Sort | Merge => exact,
            Histogram => Resolved { to: result_type(request, &[U32])?, ..exact },
            HistogramOfBytes => {
                Resolved { to: result_type(request, &[U8, U16, U32, U64])?, ..exact }
            }
            Quantize => arithmetic(result_type(request, &[S8, U8])?),
            Dequantize => arithmetic(result_type(request, &[Fp32])?),
            Partial(_) if request.attributes.present => {
                return Err(illegal("it takes no B.DATR, not even one of zeros"));
            }
            Partial(_) => arithmetic(request.dtype),
            VectorState => Resolved { can_run: false, ..exact },
        })
    }

    pub(super) fn compute(self, block: &Block) -> Result<Outcome, Stop> {
        match self {
            Sequence => generate::sequence(block),
            Triangle => generate::triangle(block),
            Histogram => histogram::typed(block),
            HistogramOfBytes => histogram::plain(block),
            Quantize => quantize::quantize(block),
            Dequantize => quantize::dequantize(block),
            Sort => sort::sort(block),
            Merge => sort::merge(block),
            Partial(op) => partial::unite(block, op),
            VectorState => {
                Err(Error::unmodelled("the saved state of an interrupted vector block").into())
            }
        }
    }
}

/// The usual LBs of a result that no source's shape has confirmed. Too few physical columns break
/// the header's schema, before any tile is allocated.
fn region(block: &Block) -> Result<Region, Stop> {
    let region @ Region { valid_cols, cols, .. } = block.region()?;
    if cols < valid_cols {
        return Err(illegal(format_args!("LB2 is {cols}, less than LB0's {valid_cols} columns")));
    }
    Ok(region)
}

/// B.IOR's source `slot`, which must be exactly 0 or 1.
fn switch(block: &Block, slot: usize, what: &str) -> Result<bool, Stop> {
    match block.known_scalar(slot)? {
        value @ (0 | 1) => Ok(value == 1),
        value => Err(illegal(format_args!("{what} in RegSrc{slot} is {value:#x}, not 0 or 1"))),
    }
}

/// The type that B.DATR must give the result.
fn result_type(request: &Request, allowed: &[DType]) -> Result<DType, Stop> {
    let given = request.attributes.dtype;
    given.filter(|dtype| allowed.contains(dtype)).ok_or_else(|| {
        illegal(format_args!(
            "B.DATR must give the result type as {}, and gives {}",
            listed(allowed, " or "),
            given.map_or("none", DType::name)
        ))
    })
}
