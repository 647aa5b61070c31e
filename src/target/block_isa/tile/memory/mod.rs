//! The operations that move data: to and from memory, and between tiles.

mod access;
mod copy;
mod indexed;
mod shared;
mod strips;
mod transfer;

use std::sync::Arc;

use super::catalogue::types::WHOLE_BYTE_TYPES;
use super::{Block, Catalogue, Entry, Family, Fields, Outcome, Packed, Request, Resolved, pad};
use crate::data::Bits;
use crate::data::tile::{Layout, Order, Shape, Storage, Tile};
use crate::isa::Revision::{Linx056, Pto0583};
use crate::num::DType::{self, *};
use crate::target::block_isa::Stop;
use Transfer::*;

/// What an operation that moves data does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transfer {
    /// It fills one local or shared tile from rows in memory.
    Load,
    Store,
    /// It cuts a matrix in memory into equal strips, one for each of its tiles.
    LoadStrips,
    StoreStrips,
    /// It stores the quarters of a shared tile that belong to the block's PEs.
    StoreQuarters,
    Prefetch,
    /// It copies a tile as it is.
    Copy,
    CopyFromPeer,
    /// It copies a tile from one layout to another.
    Relayout,
    ToShared {
        publishes: bool,
    },
    FromShared {
        broadcasts: bool,
    },
    Gather {
        masked: bool,
    },
    Scatter {
        masked: bool,
    },
    CompareAndSwap,
}

/// `TileCarrierOrPackedBaselineDataTypeSupported`.
const UP_TO_32_BITS: &[DType] = &[
    Fp32, Tf32, Hf32, Fp16, Bf16, HiF8, E4M3, E5M2, E3M2, E2M3, E2M1X2, E1M2X2, E8M0, HiF4X2, S32,
    S16, S8, S4X2, U32, U16, U8, U4X2,
];

const fn entry(name: &'static str, transfer: Transfer) -> Entry {
    Entry::new(name, Family::Memory(transfer))
}

const fn moves(name: &'static str, transfer: Transfer) -> Entry {
    entry(name, transfer).takes(Fields::LAYOUT)
}

const fn strided(name: &'static str, transfer: Transfer) -> Entry {
    moves(name, transfer).takes(Fields::PAD).scalars(2)
}

const fn shares(name: &'static str, transfer: Transfer) -> Entry {
    moves(name, transfer).optional_type().shared().since(Pto0583)
}

const fn indexed(name: &'static str, transfer: Transfer) -> Entry {
    moves(name, transfer).scalars(1).types(WHOLE_BYTE_TYPES).since(Pto0583)
}

pub const ENTRIES: &[Entry] = &[
    strided("TLOAD", Load).shared().since(Pto0583),
    strided("TSTORE", Store).shared().since(Pto0583),
    strided("TSTORE.SPART", StoreQuarters).shared().since(Pto0583),
    moves("TPREFETCH", Prefetch).tiles(0, 0).scalars(2).types(UP_TO_32_BITS).since(Pto0583),
    moves("TMOV", Copy).optional_type().tiles(1, 1).since(Pto0583),
    moves("GMOV", CopyFromPeer).tiles(1, 1).scalars(1).types(UP_TO_32_BITS).since(Pto0583),
    shares("TMOV.L2S.INSERT", ToShared { publishes: false }).tiles(1, 0),
    shares("TMOV.L2S.PUBLISH", ToShared { publishes: true }).tiles(1, 0),
    shares("TMOV.S2L.BROADCAST", FromShared { broadcasts: true }).tiles(0, 1),
    shares("TMOV.S2L.EXTRACT", FromShared { broadcasts: false }).tiles(0, 1),
    indexed("MGATHER", Gather { masked: false }).tiles(1, 1).takes(Fields::PAD),
    indexed("MGATHER_MASK", Gather { masked: true }).tiles(2, 1).takes(Fields::PAD),
    indexed("MGATHER_CAS", CompareAndSwap).tiles(3, 1).takes(Fields::PAD),
    indexed("MSCATTER", Scatter { masked: false }).tiles(2, 0),
    indexed("MSCATTER_MASK", Scatter { masked: true }).tiles(3, 0),
    strided("TLOAD", LoadStrips).until(Linx056),
    strided("TSTORE", StoreStrips).until(Linx056),
    moves("TMOV", Relayout).optional_type().tiles(1, 1).takes(Fields::PAD).until(Linx056),
    entry("MGATHER", Gather { masked: false })
        .tiles(1, 1)
        .scalars(1)
        .takes(Fields::PAD)
        .until(Linx056),
    entry("MSCATTER", Scatter { masked: false }).tiles(2, 0).scalars(1).until(Linx056),
];

impl Transfer {
    pub(super) fn resolve(self, catalogue: Catalogue, request: &Request) -> Result<Resolved, Stop> {
        let layout = request.attributes.conversion;
        if let LoadStrips | StoreStrips = self {
            strips::check_layout(catalogue.settings, layout, self == LoadStrips)?;
        }
        let holds = |storage: Storage| !storage.is_cube() || Storage::cube_holds(request.dtype);
        let can_run = match self {
            // The mask must be in the result's layout, and a comparison writes it by rows.
            Gather { masked: true } | Scatter { masked: true } => layout.to == Storage::Nd,
            _ => holds(layout.from) && holds(layout.to),
        };
        Ok(Resolved { can_run, ..Resolved::exact(request) })
    }

    pub(super) fn compute(self, block: &Block) -> Result<Outcome, Stop> {
        match self {
            Load => transfer::load(block),
            Store => transfer::store(block),
            LoadStrips => strips::load(block),
            StoreStrips => strips::store(block),
            StoreQuarters => shared::store(block),
            Prefetch => transfer::prefetch(block),
            Copy => copy::copy(block),
            CopyFromPeer => copy::from_peer(block),
            Relayout => copy::convert(block),
            ToShared { publishes: false } => shared::insert(block),
            ToShared { publishes: true } => shared::publish(block),
            FromShared { broadcasts: false } => shared::extract(block),
            FromShared { broadcasts: true } => shared::broadcast(block),
            Gather { .. } => indexed::gather(block),
            Scatter { .. } => indexed::scatter(block),
            CompareAndSwap => indexed::swap(block),
        }
    }
}

/// The type in which the block moves and counts its data.
fn carrier(block: &Block) -> DType {
    block.profile.carrier(block.dtype)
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
