//! Operations that move elements within tiles. They copy bits, unknown ones too, and raise no flag.

mod indexed;
mod operands;
mod rectangle;
mod windows;

use super::row::COMMON_TYPES;
use super::{Block, Fields, Outcome, Row, illegal};
use crate::isa::Revision;
use crate::num::DType::{self, *};
use crate::target::block_isa::Stop;
pub use rectangle::Rectangle;

/// `TileMove24DataTypeSupported`: all but HiF4X2.
const MOVABLE: &[DType] = &[
    Fp64, Fp32, Tf32, Hf32, Fp16, Bf16, HiF8, E4M3, E5M2, E3M2, E2M3, E2M1X2, E1M2X2, E8M0, S64,
    S32, S16, S8, S4X2, U64, U32, U16, U8, U4X2,
];
/// `IndexedTLSUTransferDataTypeLegal`: those of whole bytes.
const UNPACKED: &[DType] = &[
    Fp64, Fp32, Tf32, Hf32, Fp16, Bf16, HiF8, E4M3, E5M2, E3M2, E2M3, E8M0, S64, S32, S16, S8, U64,
    U32, U16, U8,
];
/// `TileCarrierOnlyDataTypeSupported`: those of one to four bytes.
const CARRIERS: &[DType] =
    &[Fp32, Tf32, Hf32, Fp16, Bf16, HiF8, E4M3, E5M2, E3M2, E2M3, E8M0, S32, S16, S8, U32, U16, U8];
/// The carriers that `TileFillPadDataTypeSupported` allows.
const FILLABLE: &[DType] = &[Fp32, Tf32, Hf32, Fp16, Bf16, E4M3, E5M2, S32, S16, S8, U32, U16, U8];

const fn row(name: &'static str, compute: super::row::Compute, sources: usize) -> Row {
    Row::new(name, compute).only(Revision::Pto0583).tiles(sources, 1)
}

pub const ROWS: &[Row] = &[
    row("TCONCAT", windows::concatenate, 2).takes(Fields::LAYOUT).types(MOVABLE),
    row("TEXTRACT", windows::extract, 1).takes(Fields::LAYOUT).scalars(2).types(MOVABLE),
    row("TINSERT", windows::insert, 2).takes(Fields::LAYOUT).scalars(2).types(MOVABLE),
    row("TTRANS", windows::transpose, 1).takes(Fields::LAYOUT).types(MOVABLE),
    row("TFILLPAD", windows::fill_padding, 1)
        .takes(Fields::LAYOUT)
        .scalars(1)
        .types(FILLABLE)
        .wide_types(CARRIERS),
    row("TGATHER", indexed::gather, 2).takes(Fields::LAYOUT).types(UNPACKED),
    row("TSCATTER", indexed::scatter, 2).takes(Fields::LAYOUT).types(UNPACKED),
    row("TIMG2COL", image_to_columns, 1).scalars(2).types(COMMON_TYPES).wide_types(CARRIERS),
];

/// Every tile fails `TileFeatureMapDescriptorStructurallyValid`, as nothing in 0.58.3 calls
/// `ConfigureTileFeatureMapDescriptor`.
fn image_to_columns(block: &Block) -> Result<Outcome, Stop> {
    Err(illegal(format_args!(
        "{} has no feature-map descriptor, and no instruction of this revision can give it one",
        block.sources[0].name
    )))
}
