//! What tile blocks do differently in each revision.

use crate::Isa;
use crate::data::tile::{Conversion, Layout, Storage};
use crate::isa::Revision;
use crate::num::DType;
use crate::settings::Settings;

/// One revision's rules for tile blocks.
#[derive(Clone, Copy, Debug)]
pub struct Profile {
    pub revision: Revision,
    /// Tiles are bytes, to which each block's header gives a type and a shape. Otherwise a tile
    /// keeps those of its producer, and a block must agree with them.
    pub plain_bytes: bool,
    /// A size code n, from 1 up, stands for this many bytes times 2^n.
    pub size_unit_bytes: usize,
    /// How many B.IOT a block may have.
    pub max_bindings: usize,
    /// The meaning of B.DATR's Layout codes.
    pub conversion: fn(u8) -> Option<Conversion>,
    /// The fractals of a named order.
    pub layout: fn(Storage, DType) -> Layout,
}

impl Profile {
    pub fn for_settings(settings: &Settings) -> &'static Self {
        Self::of(if settings.isa == Isa::Linx { Revision::Linx056 } else { Revision::Pto0583 })
    }

    pub fn of(revision: Revision) -> &'static Self {
        match revision {
            Revision::Pto0583 => &Self {
                revision: Revision::Pto0583,
                plain_bytes: false,
                size_unit_bytes: 64,
                max_bindings: 4,
                conversion: Conversion::pto,
                layout: Storage::pto,
            },
            Revision::Linx056 => &Self {
                revision: Revision::Linx056,
                plain_bytes: true,
                size_unit_bytes: 16,
                max_bindings: 16,
                conversion: Conversion::linx,
                layout: Storage::linx,
            },
        }
    }
}
