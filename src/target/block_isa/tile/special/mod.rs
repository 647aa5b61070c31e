//! Operations that fit no common shape, a file for each job.

mod generate;
mod histogram;
mod partial;
mod quantize;
mod sort;

use super::row::{COMMON_TYPES, Compute, SEVEN, THREE_FLOATS};
use super::{Block, Fields, Outcome, Region, Row, illegal};
use crate::Error;
use crate::isa::Revision::{Linx056, Pto0583};
use crate::num::DType::{self, *};
use crate::num::Op::{Add, Max, Min, Mul};
use crate::target::block_isa::Stop;

const fn pto(name: &'static str, compute: Compute, sources: usize) -> Row {
    Row::new(name, compute).only(Pto0583).tiles(sources, 1)
}

const CONVERSION: Fields = Fields::DATA_TYPE.union(Fields::RMODE);
const HISTOGRAM: Fields = Fields::DATA_TYPE.union(Fields::BYTE_ID);

pub const ROWS: &[Row] = &[
    pto("TCI", generate::sequence, 0).scalars(2).types(&[S32, S16, U32, U16]),
    pto("TTRI", generate::triangle, 0).scalars(2).types(&[Fp32, Fp16, S32, S16, U32, U16]),
    pto("THISTOGRAM", histogram::typed, 2).takes(HISTOGRAM).types(&[U32, U16]),
    pto("TQUANT", quantize::quantize, 1)
        .takes(CONVERSION.union(Fields::SAT))
        .scalars(2)
        .types(&[Fp32]),
    pto("TDEQUANT", quantize::dequantize, 1).takes(CONVERSION).scalars(2).types(&[S8, U8]),
    pto("TSORT", sort::sort, 1)
        .tiles(1, 2)
        .scalars(1)
        .types(THREE_FLOATS)
        .wide_types(&[Fp32, Fp16]),
    pto("TMRGSORT", sort::merge, 2).scalars(1).types(&[Fp32, Fp16]),
    pto("TPARTADD", |block| partial::unite(block, Add), 2).types(COMMON_TYPES),
    pto("TPARTMUL", |block| partial::unite(block, Mul), 2).types(SEVEN).wide_types(COMMON_TYPES),
    pto("TPARTMAX", |block| partial::unite(block, Max), 2).types(COMMON_TYPES),
    pto("TPARTMIN", |block| partial::unite(block, Min), 2).types(COMMON_TYPES),
    Row::new("THISTOGRAM", histogram::plain)
        .only(Linx056)
        .tiles(2, 1)
        .takes(HISTOGRAM.union(Fields::PAD))
        .types(&[U32, U16]),
    Row::new("ESAVE", vector_state).only(Linx056).scalars(3),
    Row::new("ERCOV", vector_state).only(Linx056).scalars(3),
];

fn vector_state(_: &Block) -> Result<Outcome, Stop> {
    Err(Error::unmodelled("the saved state of an interrupted vector block").into())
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
fn result_type(block: &Block, allowed: &[DType]) -> Result<DType, Stop> {
    let given = block.attributes.dtype;
    given.filter(|dtype| allowed.contains(dtype)).ok_or_else(|| {
        let names: Vec<_> = allowed.iter().map(|dtype| dtype.name()).collect();
        illegal(format_args!(
            "B.DATR must give the result type as {}, and gives {}",
            names.join(" or "),
            given.map_or("none", DType::name)
        ))
    })
}
