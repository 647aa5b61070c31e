//! Builds a destination from its valid region and its padding.

use std::sync::Arc;

use super::view::repeated;
use super::{Packed, Pad};
use crate::num::DType::{self, *};
use crate::record::{Bits, all_zero};
use crate::tile::{Shape, Tile};

impl Pad {
    /// The element that this padding writes. Max and Min are the finite extremes
    /// (`TilePadValueForDataType`), and Null is a don't-care.
    pub fn element(self, dtype: DType) -> Bits {
        let ones = u64::MAX >> (64 - dtype.bits());
        let sign = ones ^ ones >> 1;
        let float = |largest: u64| (largest, largest | sign);
        let (max, min) = match dtype {
            Fp64 => float(0x7fef_ffff_ffff_ffff),
            Fp32 => float(0x7f7f_ffff),
            Tf32 => float(0x7f7f_e000),
            Hf32 => float(0x7f7f_f000),
            Fp16 => float(0x7bff),
            Bf16 => float(0x7f7f),
            HiF8 => float(0x6e),
            E4M3 => float(0x7e),
            E5M2 => float(0x7b),
            E3M2 | E2M3 => (0x1f, 0x3f),
            E2M1X2 | E1M2X2 | HiF4X2 => float(7),
            E8M0 => (0xfe, 0),
            S64 | S32 | S16 | S8 | S4X2 => (ones >> 1, sign),
            U64 | U32 | U16 | U8 | U4X2 => (ones, 0),
        };
        match self {
            Self::Zero => 0.into(),
            Self::Max => max.into(),
            Self::Min => min.into(),
            Self::Null => Bits { value: 0, unknown: ones },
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
        // An infinity's code follows that of the largest finite value.
        let step = match dtype {
            Fp64 | Fp32 | Fp16 | Bf16 | HiF8 | E5M2 => 1,
            Tf32 => 0x2000,
            Hf32 => 0x1000,
            _ => 0,
        };
        match self {
            Self::Max | Self::Min => (self.element(dtype).value + step).into(),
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
    let (bits, stored) = (shape.element_bits(), shape.storage_bytes() as usize);
    let mut bytes = repeated(fill.value, bits, stored);
    bytes.resize(capacity, 0);
    shape.unpack(&elements, &mut bytes);

    let padded = (shape.valid_rows, shape.valid_cols) != (shape.rows, shape.cols);
    let mut unknown = Vec::new();
    if (padded && fill.unknown != 0) || stored < capacity || !mask.is_empty() {
        unknown = repeated(fill.unknown, bits, stored);
        unknown.resize(capacity, 0xff);
        let mask = if mask.is_empty() { vec![0; elements.len()] } else { mask };
        shape.unpack(&mask, &mut unknown);
    }
    Tile { shape, bytes, unknown }
}
