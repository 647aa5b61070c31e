//! Operations that move elements within tiles. They copy bits, unknown ones too, and raise no flag.

mod indexed;
mod operands;
mod rectangle;
mod windows;

use super::catalogue::types::{COMMON_TYPES, ONE_TO_FOUR_BYTE_TYPES, WHOLE_BYTE_TYPES};
use super::{Block, Entry, Family, Fields, Outcome, Request, Resolved, illegal};
use crate::isa::Revision::Pto0583;
use crate::num::DType::{self, *};
use crate::target::block_isa::Stop;
use Rearrangement::*;
pub use rectangle::Rectangle;

/// What a rearrangement does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rearrangement {
    Concatenate,
    Extract,
    Insert,
    Transpose,
    FillPadding,
    Gather,
    Scatter,
    ImageToColumns,
}

/// `TileMove24DataTypeSupported`: all but HiF4X2.
const MOVABLE: &[DType] = &[
    Fp64, Fp32, Tf32, Hf32, Fp16, Bf16, HiF8, E4M3, E5M2, E3M2, E2M3, E2M1X2, E1M2X2, E8M0, S64,
    S32, S16, S8, S4X2, U64, U32, U16, U8, U4X2,
];
/// The types of one to four bytes that `TileFillPadDataTypeSupported` allows.
const FILLABLE: &[DType] = &[Fp32, Tf32, Hf32, Fp16, Bf16, E4M3, E5M2, S32, S16, S8, U32, U16, U8];

const fn entry(name: &'static str, rearrangement: Rearrangement, sources: usize) -> Entry {
    Entry::new(name, Family::Rearrange(rearrangement)).since(Pto0583).tiles(sources, 1)
}

pub const ENTRIES: &[Entry] = &[
    entry("TCONCAT", Concatenate, 2).takes(Fields::LAYOUT).types(MOVABLE),
    entry("TEXTRACT", Extract, 1).takes(Fields::LAYOUT).scalars(2).types(MOVABLE),
    entry("TINSERT", Insert, 2).takes(Fields::LAYOUT).scalars(2).types(MOVABLE),
    entry("TTRANS", Transpose, 1).takes(Fields::LAYOUT).types(MOVABLE),
    entry("TFILLPAD", FillPadding, 1)
        .takes(Fields::LAYOUT)
        .scalars(1)
        .types(ONE_TO_FOUR_BYTE_TYPES)
        .contract_types(FILLABLE),
    entry("TGATHER", Gather, 2).takes(Fields::LAYOUT).types(WHOLE_BYTE_TYPES),
    entry("TSCATTER", Scatter, 2).takes(Fields::LAYOUT).types(WHOLE_BYTE_TYPES),
    entry("TIMG2COL", ImageToColumns, 1)
        .scalars(2)
        .types(ONE_TO_FOUR_BYTE_TYPES)
        .contract_types(COMMON_TYPES),
];

impl Rearrangement {
    pub(super) fn resolve(self, request: &Request) -> Resolved {
        Resolved { can_run: self != ImageToColumns, ..Resolved::exact(request) }
    }

    pub(super) fn compute(self, block: &Block) -> Result<Outcome, Stop> {
        match self {
            Concatenate => windows::concatenate(block),
            Extract => windows::extract(block),
            Insert => windows::insert(block),
            Transpose => windows::transpose(block),
            FillPadding => windows::fill_padding(block),
            Gather => indexed::gather(block),
            Scatter => indexed::scatter(block),
            ImageToColumns => image_to_columns(block),
        }
    }
}

/// Every tile fails `TileFeatureMapDescriptorStructurallyValid`, as nothing in 0.58.3 calls
/// `ConfigureTileFeatureMapDescriptor`.
fn image_to_columns(block: &Block) -> Result<Outcome, Stop> {
    Err(illegal(format_args!(
        "{} has no feature-map descriptor, and no instruction of this revision can give it one",
        block.sources[0].name
    )))
}
