//! What tile blocks do differently in each revision. Each rule has a name, and each revision must
//! give it a value, so no code asks which revision it runs.

use crate::data::tile::{Conversion, Layout, Storage};
use crate::isa::Revision;
use crate::num::DType;
use crate::settings::{Settings, TypeLists};

/// Which of an entry's lists of types holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeList {
    Contract,
    Asl,
    Linx,
}

/// One revision's rules for tile blocks.
#[derive(Clone, Copy, Debug)]
pub struct Profile {
    pub revision: Revision,

    /// A tile keeps the type and shape that its producer gave it, and a block must agree with
    /// them. Otherwise a tile is plain bytes, to which each block's header gives a type and shape.
    pub tiles_keep_their_shape: bool,
    /// A tile's physical columns are a power of two up to 32768, and its rows at most 65535.
    pub limits_physical_shape: bool,
    /// A source or result of one row needs room only for the valid columns.
    pub single_rows_may_be_narrow: bool,
    /// Headers count 4-bit data in bytes, and move it as such.
    pub counts_nibbles_in_bytes: bool,
    /// Each operand has a mask of the PEs that hold it.
    pub has_pe_masks: bool,
    /// The name and the value of the setting that limits the bytes of live tiles.
    pub capacity: fn(&Settings) -> (&'static str, u64),
    /// A size code n, from 1 up, stands for this many bytes times 2^n.
    pub size_unit_bytes: usize,

    /// How many B.IOT a block may have.
    pub max_bindings: usize,
    /// Operands fill as few B.IOT as they can.
    pub requires_dense_bindings: bool,
    /// A block must set LB0. Otherwise it is 1 by default.
    pub requires_lb0: bool,
    /// A header may not set an LB twice.
    pub rejects_repeated_dims: bool,
    /// A gather or scatter must have a B.IOR. Otherwise its base is 0 by default.
    pub requires_base_address: bool,

    /// Whose list of an operation's types holds.
    pub type_list: fn(&Settings) -> TypeList,
    /// The setting `stray_attributes` decides on fields of B.DATR that an operation does not take.
    /// Otherwise they fault.
    pub stray_attributes_are_open: bool,
    /// B.DATR may repeat BSTART's type where the operation takes no second type.
    pub datr_may_repeat_type: bool,
    /// PadValue and ByteId are one field of B.DATR. Where they are two, the assembler fills in a
    /// PadValue for every operation, so that one is never stray.
    pub pad_is_also_byte_id: bool,
    /// What the specification calls B.DATR's canon field.
    pub canon_name: &'static str,
    /// The setting `other_to_e8m0` limits what TCVT turns into E8M0. Otherwise it takes any type.
    pub limits_e8m0_sources: bool,
    /// The meaning of B.DATR's Layout codes.
    pub conversion: fn(u8) -> Option<Conversion>,
    /// The fractals of a named order.
    pub layout: fn(Storage, DType) -> Layout,
}

impl Profile {
    pub fn of(revision: Revision) -> &'static Self {
        match revision {
            Revision::Pto0583 => &PTO_0_58_3,
            Revision::Linx056 => &LINX_0_56,
        }
    }

    /// The type in which a header counts and moves data of `dtype`.
    pub fn carrier(&self, dtype: DType) -> DType {
        if self.counts_nibbles_in_bytes && dtype.bits() == 4 { DType::U8 } else { dtype }
    }
}

static PTO_0_58_3: Profile = Profile {
    revision: Revision::Pto0583,
    tiles_keep_their_shape: true,
    limits_physical_shape: true,
    single_rows_may_be_narrow: false,
    counts_nibbles_in_bytes: false,
    has_pe_masks: true,
    capacity: |settings| ("tile_capacity", settings.pto_tiles.tile_capacity),
    size_unit_bytes: 64,
    max_bindings: 4,
    requires_dense_bindings: true,
    requires_lb0: true,
    rejects_repeated_dims: true,
    requires_base_address: true,
    type_list: |settings| match settings.pto_tiles.tile_types {
        TypeLists::Contract => TypeList::Contract,
        TypeLists::Asl => TypeList::Asl,
    },
    stray_attributes_are_open: false,
    datr_may_repeat_type: false,
    pad_is_also_byte_id: true,
    canon_name: "Canonicalize",
    limits_e8m0_sources: true,
    conversion: Conversion::pto,
    layout: Storage::pto,
};

static LINX_0_56: Profile = Profile {
    revision: Revision::Linx056,
    tiles_keep_their_shape: false,
    limits_physical_shape: false,
    single_rows_may_be_narrow: true,
    counts_nibbles_in_bytes: true,
    has_pe_masks: false,
    capacity: |settings| ("live_tile_bytes", settings.linx_tiles.live_tile_bytes),
    size_unit_bytes: 16,
    max_bindings: 16,
    requires_dense_bindings: false,
    requires_lb0: false,
    rejects_repeated_dims: false,
    requires_base_address: false,
    type_list: |_| TypeList::Linx,
    stray_attributes_are_open: true,
    datr_may_repeat_type: true,
    pad_is_also_byte_id: false,
    canon_name: "canon",
    limits_e8m0_sources: false,
    conversion: Conversion::linx,
    layout: Storage::linx,
};
