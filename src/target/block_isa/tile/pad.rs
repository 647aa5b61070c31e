//! Builds a destination from its valid region and its padding.

use std::sync::Arc;

use super::view::repeated;
use super::{Packed, Pad};
use crate::data::tile::{Shape, Tile};
use crate::data::{Bits, all_zero};
use crate::num::DType;

impl Pad {
    /// The element that this padding writes. Max and Min are the finite extremes
    /// (`TilePadValueForDataType`), and Null is a don't-care.
    pub fn element(self, dtype: DType) -> Bits {
        match self {
            Self::Zero => 0.into(),
            Self::Max => dtype.largest().into(),
            Self::Min => dtype.lowest().into(),
            Self::Null => Bits { value: 0, unknown: dtype.mask() },
        }
    }

    /// A tile of `capacity` bytes with `valid` in the valid region of `shape`, which must fit, and
    /// this padding around it. Bytes past the shape's rows and columns are don't-cares. A full
    /// row-major tile takes over the buffers of `valid`.
    pub fn surround(self, shape: Shape, capacity: usize, valid: Packed) -> Arc<Tile> {
        let fill = self.element(shape.dtype);
        let fill =
            if shape.predicate { Bits { value: (self == Self::Max).into(), ..fill } } else { fill };
        Arc::new(surround(fill, shape, capacity, valid))
    }

    /// As [`Self::element`], but Max and Min are infinities where `dtype` has them.
    pub(super) fn unbounded_element(self, dtype: DType) -> Bits {
        match (self, dtype.infinity()) {
            (Self::Max, Some(infinity)) => infinity.into(),
            (Self::Min, Some(infinity)) => (infinity | dtype.lowest() ^ dtype.largest()).into(),
            _ => self.element(dtype),
        }
    }
}

/// As [`Pad::surround`], with any element as the padding.
pub(super) fn surround(fill: Bits, shape: Shape, capacity: usize, valid: Packed) -> Tile {
    let Packed { bytes: elements, unknown: mask, .. } = valid;
    let mask = if all_zero(&mask) { Vec::new() } else { mask.into_owned() };
    if shape.contiguous_bytes() == Some(capacity) {
        return Tile { shape, bytes: elements.into_owned(), unknown: mask };
    }
    let bits = shape.element_bits();
    let stored = shape.storage_bytes() as usize;
    let mut bytes = repeated(fill.value, bits, stored);
    bytes.resize(capacity, 0);
    shape.unpack(&elements, &mut bytes);

    let padded = (shape.valid_rows, shape.valid_cols) != (shape.rows, shape.cols);
    let used_bits = shape.rows as usize * shape.cols as usize * bits as usize;
    let mut unknown = Vec::new();
    if (padded && fill.unknown != 0) || used_bits < 8 * capacity || !mask.is_empty() {
        unknown = repeated(fill.unknown, bits, stored);
        unknown.resize(capacity, 0xff);
        if let Some(first_unused) = unknown.get_mut(used_bits / 8) {
            *first_unused |= 0xff << (used_bits % 8);
        }
        let mask = if mask.is_empty() { vec![0; elements.len()] } else { mask };
        shape.unpack(&mask, &mut unknown);
    }
    Tile { shape, bytes, unknown }
}
