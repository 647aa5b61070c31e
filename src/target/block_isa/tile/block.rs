//! A block with its operands resolved, as an operation's function receives it, and the checks that
//! operations share.

use std::fmt::Display;
use std::sync::Arc;

use super::{Attributes, Entry, FixedPoint, Packed, Profile, Resolved, View, illegal};
use crate::data::Bits;
use crate::data::memory::Memory;
use crate::data::tile::{Layout, Shape, Tile};
use crate::num::{DType, Env, Ratio};
use crate::settings::{PadExtremes, Settings};
use crate::target::block_isa::{FaultKind, Stop};

/// The mask of all four PEs. Bit n stands for PE n, the reverse of the specification's strings.
pub const ALL_PES: u8 = 0xf;

/// A local source tile.
#[derive(Clone, Debug)]
pub struct Source {
    /// Its name before the step, such as `t#2`.
    pub name: &'static str,
    /// Where tiles do not keep their shape, this one is only what its producer's header said.
    pub tile: Arc<Tile>,
    /// The PEs that hold it.
    pub pes: u8,
    /// Whether its valid region was written in full (`contents_defined`).
    pub complete: bool,
}

crate::choice! {
    /// Where a result goes.
    pub enum Hand { T = "t", U = "u", M = "m", N = "n", Acc = "acc" }
}

/// A local destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Destination {
    pub hand: Hand,
    /// In bytes.
    pub capacity: usize,
}

/// A shared tile register that has been written (`SharedTileInfo`).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SharedTile {
    /// The quarters of PEs that have not written it are unknown.
    pub tile: Arc<Tile>,
    /// The PEs that may write it.
    pub allocated: u8,
    /// The PEs that have written it.
    pub initialized: u8,
    pub published: bool,
}

/// One B.IOS.
#[derive(Clone, Debug)]
pub struct SharedOperand {
    pub id: u8,
    /// Its size in bytes if it is a destination.
    pub capacity: Option<usize>,
    /// What the register holds now.
    pub current: Option<SharedTile>,
}

/// The usual meaning of LB0, LB1 and LB2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    pub valid_rows: u32,
    pub valid_cols: u32,
    /// The physical columns.
    pub cols: u32,
}

impl From<Shape> for Region {
    fn from(Shape { valid_rows, valid_cols, cols, .. }: Shape) -> Self {
        Self { valid_rows, valid_cols, cols }
    }
}

impl Region {
    /// The number of valid elements.
    pub fn count(self) -> usize {
        self.valid_rows as usize * self.valid_cols as usize
    }
}

impl Display for Region {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { valid_rows, valid_cols, cols } = self;
        write!(formatter, "{valid_rows}x{valid_cols} valid in {cols} columns")
    }
}

/// A block about to commit. The driver has checked all that its [`Entry`] states, and puts
/// the operation's name in front of every message.
#[derive(Clone, Debug)]
pub struct Block<'a> {
    pub entry: &'static Entry,
    pub profile: &'static Profile,
    /// Those in force for this operation on these types.
    pub settings: &'a Settings,
    pub memory: &'a Memory,
    /// BSTART's type. Where TMOV leaves it out, it is the source's.
    pub dtype: DType,
    pub attributes: Attributes,
    pub fixed_point: Option<FixedPoint>,
    /// What the catalogue makes of the three fields above.
    pub resolved: Resolved,
    /// LB0, LB1 and LB2, where the header sets them.
    pub dims: [Option<u32>; 3],
    /// The register numbers of B.IOR's three sources, if the block has one.
    pub registers: Option<[u8; 3]>,
    /// Their values, or zeros.
    pub scalars: [Bits; 3],
    /// Their values on each PE, for the operations that read those of several.
    pub pe_scalars: [[Bits; 3]; 4],
    /// The PEs that take part.
    pub pes: u8,
    /// The PE whose scalars and local tiles these are.
    pub pe: usize,
    /// The PEs whose quarters of a shared tile are to be written or stored.
    pub quarters: u8,
    pub sources: Vec<Source>,
    pub destinations: Vec<Destination>,
    /// How many sources and destinations each B.IOT has.
    pub bindings: Vec<(usize, usize)>,
    pub shared: Vec<SharedOperand>,
    /// LinxISA's accumulator, if it is live.
    pub acc: Option<Arc<Tile>>,
    /// Whether the caller wants to know how the results came about.
    pub detailed: bool,
}

impl Block<'_> {
    /// Whether the terms of float sums are wanted, to explain the results or to bound them.
    pub fn keeps_sums(&self) -> bool {
        self.detailed || self.settings.products.sum_error > Ratio::ZERO
    }

    /// The numeric environment of its lanes.
    pub fn env(&self) -> Env {
        self.resolved.env(self.settings)
    }

    /// Faults unless the block has this many local sources and destinations.
    pub fn expect_tiles(&self, sources: usize, destinations: usize) -> Result<(), Stop> {
        let found = (self.sources.len(), self.destinations.len());
        if found == (sources, destinations) {
            return Ok(());
        }
        Err(FaultKind::BundleControl.because(format_args!(
            "it takes {sources} source and {destinations} destination tiles, and B.IOT binds {} and {}",
            found.0, found.1
        )))
    }

    /// Faults if B.IOR names a register after its first `count` sources.
    pub fn expect_scalars(&self, count: usize) -> Result<(), Stop> {
        let extra = self.registers.iter().flatten().enumerate().skip(count);
        match { extra }.find(|(_, register)| **register != 0) {
            Some((slot, register)) => Err(FaultKind::BundleControl.because(format_args!(
                "it takes {count} scalars, and B.IOR has register {register} as RegSrc{slot}"
            ))),
            None => Ok(()),
        }
    }

    /// Faults if the header sets any of LB`first` to LB2.
    pub fn forbid_dims_from(&self, first: usize) -> Result<(), Stop> {
        match (first..3).find_map(|index| Some((index, self.dims[index]?))) {
            Some((index, value)) => {
                Err(illegal(format_args!("it takes no LB{index}, which is set to {value}")))
            }
            None => Ok(()),
        }
    }

    /// B.IOR's source `slot`, cut to the width of `dtype`.
    pub fn scalar(&self, slot: usize, dtype: DType) -> Bits {
        let Bits { value, unknown } = self.scalars[slot];
        let mask = u64::MAX >> (64 - dtype.bits());
        Bits { value: value & mask, unknown: unknown & mask }
    }

    /// B.IOR's source `slot`, where it steers the operation and so must be known.
    pub fn known_scalar(&self, slot: usize) -> Result<u64, Stop> {
        self.known_scalar_of(self.pe, slot)
    }

    /// As [`Self::known_scalar`], on any PE.
    pub fn known_scalar_of(&self, pe: usize, slot: usize) -> Result<u64, Stop> {
        match self.pe_scalars[pe][slot] {
            Bits { value, unknown: 0 } => Ok(value),
            _ => Err(super::depends_on_unknown(format_args!("B.IOR's RegSrc{slot}"))),
        }
    }

    /// LB0 to LB2 as a region. LB1 defaults to 1 and LB2 to LB0, which PTO requires and LinxISA
    /// takes as 1. None may be zero.
    pub fn region(&self) -> Result<Region, Stop> {
        let Some(valid_cols) = self.dims[0].or((!self.profile.requires_lb0).then_some(1)) else {
            return Err(illegal("LB0, the number of valid columns, is not set"));
        };
        self.region_or(Region { valid_rows: 1, valid_cols, cols: valid_cols })
    }

    /// LB0 to LB2 as a region, with `defaults` for those that are not set. None may be zero.
    pub fn region_or(&self, defaults: Region) -> Result<Region, Stop> {
        if let Some(index) = self.dims.iter().position(|&dim| dim == Some(0)) {
            return Err(illegal(format_args!("LB{index} is 0, and must be 1 to 65535")));
        }
        Ok(Region {
            valid_cols: self.dims[0].unwrap_or(defaults.valid_cols),
            valid_rows: self.dims[1].unwrap_or(defaults.valid_rows),
            cols: self.dims[2].unwrap_or(defaults.cols),
        })
    }

    /// The layout in which B.DATR asks for the result.
    pub fn result_layout(&self, dtype: DType) -> Layout {
        (self.profile.layout)(self.attributes.conversion.to, dtype)
    }

    /// Source `index` under its producer's shape, which may be any but a CUBE layout
    /// (`TileSourceContentsDefined`).
    pub fn source(&self, index: usize) -> Result<View<'_>, Stop> {
        let Source { name, tile, complete, .. } = &self.sources[index];
        if !complete {
            return Err(illegal(format_args!("{name} holds only some PEs' quarters of its tile")));
        }
        if self.profile.tiles_keep_their_shape && tile.shape.is_cube() {
            return Err(illegal(format_args!(
                "{name} is in a CUBE layout, which only matrix operations and TSTORE read"
            )));
        }
        Ok(View { name, shape: tile.shape, tile })
    }

    /// Source `index` as numbers of `dtype` in `region`, by rows.
    pub fn read(&self, index: usize, dtype: DType, region: Region) -> Result<View<'_>, Stop> {
        self.read_in(index, dtype, region, Layout::RowMajor)
    }

    /// Source `index` as numbers of `dtype` in `region` and `layout`. Plain bytes must hold that
    /// much; any other tile must have been made so.
    pub fn read_in(
        &self,
        index: usize,
        dtype: DType,
        region: Region,
        layout: Layout,
    ) -> Result<View<'_>, Stop> {
        let view @ View { name, shape, tile } = self.source(index)?;
        if !self.profile.tiles_keep_their_shape {
            let shape = self.fit(tile.bytes.len(), dtype, region, layout);
            let shape = shape.map_err(|rule| illegal(format_args!("{name}: {rule}")))?;
            return Ok(View { shape, ..view });
        }
        let found = Region::from(shape);
        Err(if shape.predicate {
            illegal(format_args!("{name} is a predicate, and {dtype} numbers are needed"))
        } else if shape.dtype != dtype {
            illegal(format_args!("{name} holds {}, and {dtype} is needed", shape.dtype))
        } else if shape.layout != layout {
            let order =
                |layout| Shape { layout, ..shape }.pto_storage().map_or("?", |it| it.name());
            let (found, needed) = (order(shape.layout), order(layout));
            illegal(format_args!("{name} is in the {found} layout, and {needed} is needed"))
        } else if found != region {
            illegal(format_args!("{name} is {found}, and {region} is needed"))
        } else {
            return Ok(view);
        })
    }

    /// Faults if a valid element has bits that its type leaves zero (`TileSourceEncodingsValid`).
    pub fn check_encodings(&self, view: &View) -> Result<(), Stop> {
        let Shape { dtype, valid_cols, .. } = view.shape;
        if self.settings.numeric.accepts(dtype, dtype.mask()) {
            return Ok(());
        }
        let elements = view.packed();
        if !dtype.has_stray_bits(&elements.bytes) {
            return Ok(());
        }
        elements.iter().enumerate().try_for_each(|(index, bits)| {
            let (row, col) = (index / valid_cols as usize, index % valid_cols as usize);
            self.check_encoding(dtype, bits, format_args!("{} [{row},{col}]", view.name))
        })
    }

    /// Faults if `what` has known bits that its type leaves zero (`TileNumericEncodingValid`).
    pub fn check_encoding(&self, dtype: DType, bits: Bits, what: impl Display) -> Result<(), Stop> {
        if self.settings.numeric.accepts(dtype, bits.value & !bits.unknown) {
            return Ok(());
        }
        Err(illegal(format_args!(
            "{what} is {:#x}, which sets bits that {dtype} leaves zero (setting stray_bits)",
            bits.value
        )))
    }

    /// The shape of `region` in destination `index`, whose size gives the physical rows.
    pub fn shape(
        &self,
        index: usize,
        dtype: DType,
        region: Region,
        layout: Layout,
    ) -> Result<Shape, Stop> {
        self.fit(self.destinations[index].capacity, dtype, region, layout)
            .map_err(|rule| FaultKind::TileAllocation.because(format_args!("destination: {rule}")))
    }

    /// The shape of `region` in a tile of `capacity` bytes, or the rule that it breaks
    /// (`TileDescriptorShapeLegal`).
    pub fn fit(
        &self,
        capacity: usize,
        dtype: DType,
        region: Region,
        layout: Layout,
    ) -> Result<Shape, String> {
        let Region { valid_rows, valid_cols, cols } = region;
        let row_bits = u64::from(cols) * u64::from(dtype.bits());
        let rows = (capacity as u64 * 8).checked_div(row_bits).unwrap_or(0) as u32;
        if self.profile.limits_physical_shape {
            if !cols.is_power_of_two() || cols > 0x8000 {
                return Err(format!("{cols} physical columns are not a power of two up to 32768"));
            }
            if rows > 0xffff {
                return Err(format!("{capacity} bytes make {rows} physical rows, over 65535"));
            }
        }
        let shape = Shape { dtype, rows, cols, valid_rows, valid_cols, layout, predicate: false };
        match shape.check(capacity) {
            Ok(()) => Ok(shape),
            Err(rule) => Err(format!("{rule} ({capacity} bytes of {dtype})")),
        }
    }

    /// Destination `index`: `valid` in the valid region of `shape`, and B.DATR's padding around it.
    pub fn finish(&self, index: usize, shape: Shape, valid: Packed) -> Arc<Tile> {
        let capacity = self.destinations[index].capacity;
        if shape.predicate {
            return self.attributes.pad.surround(shape, capacity, valid);
        }
        Arc::new(super::pad::surround(self.padding(shape.dtype), shape, capacity, valid))
    }

    /// The element of `dtype` that B.DATR's padding writes.
    pub fn padding(&self, dtype: DType) -> Bits {
        match self.settings.linx_tiles.pad_extremes {
            PadExtremes::Finite => self.attributes.pad.element(dtype),
            PadExtremes::Infinite => self.attributes.pad.unbounded_element(dtype),
        }
    }

    /// Faults unless PTO's B.IOT hold two sources each, and the final one the destination.
    pub fn expect_dense_bindings(&self) -> Result<(), Stop> {
        let (needed, found) = (self.sources.len().div_ceil(2).max(1), self.bindings.len());
        let full = |&binding| binding == (2, 0);
        if !self.profile.requires_dense_bindings
            || (found == needed && self.bindings[..found - 1].iter().all(full))
        {
            return Ok(());
        }
        Err(illegal(format_args!(
            "its operands go in {needed} B.IOT, two sources in each and the destination in the \
             last, and the block's {found} are not so"
        )))
    }
}
