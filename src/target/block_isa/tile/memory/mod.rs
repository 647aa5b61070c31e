//! The operations that move data: to and from memory, and between tiles.

mod access;
mod copy;
mod indexed;
mod shared;
mod strips;
mod transfer;

use std::sync::Arc;

use super::{Block, Fields, Packed, Row, pad};
use crate::data::Bits;
use crate::data::tile::{Layout, Order, Shape, Tile};
use crate::isa::Revision::{Linx056, Pto0583};
use crate::num::DType::{self, *};

/// `TileCarrierOrPackedBaselineDataTypeSupported`.
const UP_TO_32_BITS: &[DType] = &[
    Fp32, Tf32, Hf32, Fp16, Bf16, HiF8, E4M3, E5M2, E3M2, E2M3, E2M1X2, E1M2X2, E8M0, HiF4X2, S32,
    S16, S8, S4X2, U32, U16, U8, U4X2,
];
/// `IndexedTLSUTransferDataTypeLegal`.
const WHOLE_BYTES: &[DType] = &[
    Fp64, Fp32, Tf32, Hf32, Fp16, Bf16, HiF8, E4M3, E5M2, E3M2, E2M3, E8M0, S64, S32, S16, S8, U64,
    U32, U16, U8,
];

const fn moves(name: &'static str, compute: super::row::Compute) -> Row {
    Row::new(name, compute).takes(Fields::LAYOUT)
}

const fn strided(name: &'static str, compute: super::row::Compute) -> Row {
    moves(name, compute).takes(Fields::PAD).scalars(2)
}

const fn gathers(name: &'static str, compute: super::row::Compute, sources: usize) -> Row {
    let row = moves(name, compute).takes(Fields::PAD).tiles(sources, 1).scalars(1);
    row.types(WHOLE_BYTES).only(Pto0583)
}

const fn scatters(name: &'static str, sources: usize) -> Row {
    moves(name, indexed::scatter).tiles(sources, 0).scalars(1).types(WHOLE_BYTES).only(Pto0583)
}

pub const ROWS: &[Row] = &[
    strided("TLOAD", transfer::load).shared().only(Pto0583),
    strided("TLOAD", strips::load).only(Linx056),
    strided("TSTORE", transfer::store).shared().only(Pto0583),
    strided("TSTORE", strips::store).only(Linx056),
    strided("TSTORE.SPART", shared::store).shared().only(Pto0583),
    moves("TMOV", copy::copy).tiles(1, 1).only(Pto0583),
    moves("TMOV", copy::convert).tiles(1, 1).takes(Fields::PAD).only(Linx056),
    moves("TMOV.L2S.INSERT", shared::insert).tiles(1, 0).shared().only(Pto0583),
    moves("TMOV.L2S.PUBLISH", shared::publish).tiles(1, 0).shared().only(Pto0583),
    moves("TMOV.S2L.BROADCAST", shared::broadcast).tiles(0, 1).shared().only(Pto0583),
    moves("TMOV.S2L.EXTRACT", shared::extract).tiles(0, 1).shared().only(Pto0583),
    moves("TPREFETCH", transfer::prefetch)
        .tiles(0, 0)
        .scalars(2)
        .types(UP_TO_32_BITS)
        .only(Pto0583),
    moves("GMOV", copy::from_peer).tiles(1, 1).scalars(1).types(UP_TO_32_BITS).only(Pto0583),
    gathers("MGATHER", indexed::gather, 1),
    gathers("MGATHER_MASK", indexed::gather, 2),
    gathers("MGATHER_CAS", indexed::swap, 3),
    scatters("MSCATTER", 2),
    scatters("MSCATTER_MASK", 3),
    Row::new("MGATHER", indexed::gather).tiles(1, 1).scalars(1).takes(Fields::PAD).only(Linx056),
    Row::new("MSCATTER", indexed::scatter).tiles(2, 0).scalars(1).only(Linx056),
];

/// The type in which the block moves and counts its data. LinxISA moves 4-bit elements as bytes.
fn carrier(block: &Block) -> DType {
    if block.profile.plain_bytes && block.dtype.bits() == 4 { U8 } else { block.dtype }
}

/// `shape`, which counts carriers, in the block's own type. The two elements of a byte are
/// neighbours in storage: along a row or down a column, as the layout runs.
fn in_elements(block: &Block, shape: Shape) -> Shape {
    let dtype = block.dtype;
    if shape.dtype == dtype {
        return shape;
    }
    let (down, across) = match shape.layout {
        Layout::ColumnMajor | Layout::Fractal { inner: Order::Columns, .. } => (2, 1),
        _ => (1, 2),
    };
    let layout = match shape.layout {
        Layout::Fractal { outer, inner, height, width } => {
            Layout::Fractal { outer, inner, height: height * down, width: width * across }
        }
        layout => layout,
    };
    let (rows, valid_rows) = (shape.rows * down, shape.valid_rows * down);
    let (cols, valid_cols) = (shape.cols * across, shape.valid_cols * across);
    Shape { dtype, rows, cols, valid_rows, valid_cols, layout, ..shape }
}

/// [`Block::finish`] for a `shape` that counts carriers.
fn finish(block: &Block, index: usize, shape: Shape, valid: Packed) -> Arc<Tile> {
    let Bits { value, unknown } = block.padding(block.dtype);
    let copies = if shape.dtype == block.dtype { 1 } else { 0x11 };
    let fill = Bits { value: value * copies, unknown: unknown * copies };
    let tile = pad::surround(fill, shape, block.destinations[index].capacity, valid);
    Arc::new(Tile { shape: in_elements(block, shape), ..tile })
}
