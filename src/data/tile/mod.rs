//! Tiles: a shape, and packed elements whose unknown bits are tracked.

mod layout;

use serde::{Deserialize, Serialize};

use crate::num::DType;
pub use layout::{Conversion, Layout, Order, Storage, copy_run};

/// What a tile's bytes mean. Traces and mismatch files store it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    #[serde(rename = "type")]
    pub dtype: DType,
    pub rows: u32,
    pub cols: u32,
    pub valid_rows: u32,
    pub valid_cols: u32,
    pub layout: Layout,
    /// Each element is one bit, the result of a comparison of `dtype` operands.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub predicate: bool,
}

impl Shape {
    /// The shape of a vector block's result, which has none of its own: one row of elements, said
    /// to lie by columns so that it differs from a tile that was loaded as one row.
    pub fn shapeless(dtype: DType, count: u32) -> Self {
        Self::holding(dtype, Layout::ColumnMajor, 1, count)
    }

    pub fn is_shapeless(&self) -> bool {
        self.rows == 1 && self.layout == Layout::ColumnMajor
    }

    /// The bits that one element takes.
    pub fn element_bits(&self) -> u32 {
        if self.predicate { 1 } else { self.dtype.bits() }
    }

    /// Where element (`row`, `col`) is stored, counted in elements.
    pub fn index(&self, row: u32, col: u32) -> usize {
        self.layout.index(self.rows, self.cols, row, col)
    }
}

/// The contents of a tile register, as the DUT must report them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tile {
    pub shape: Shape,
    /// The register's whole capacity: little-endian elements, low nibble or bit first.
    pub bytes: Vec<u8>,
    /// The bits of `bytes` that are don't-cares, or empty if there are none.
    pub unknown: Vec<u8>,
}

impl Tile {
    /// Element (`row`, `col`), if the tile has it.
    pub fn get(&self, row: u32, col: u32) -> Option<crate::data::Bits> {
        let shape = &self.shape;
        let index = (row < shape.rows && col < shape.cols).then(|| shape.index(row, col))?;
        let read = |bytes: &[u8]| {
            let bits = shape.element_bits();
            ((index + 1) * bits as usize <= bytes.len() * 8).then(|| element(bytes, bits, index))
        };
        Some(crate::data::Bits {
            value: read(&self.bytes)?,
            unknown: read(&self.unknown).unwrap_or(0),
        })
    }

    /// The offsets of `length` bytes from `offset`, which the tile must hold.
    pub fn range(&self, offset: u64, length: usize) -> crate::Result<std::ops::Range<usize>> {
        let size = self.bytes.len();
        match offset.checked_add(length as u64) {
            Some(end) if end <= size as u64 => Ok(offset as usize..end as usize),
            _ => Err(crate::Error::usage(format_args!(
                "{length} bytes at offset {offset} do not fit a tile of {size} bytes"
            ))),
        }
    }
}

/// Calls a function whose const parameter is the bytes of an element, given 8 to 64 bits.
macro_rules! by_width {
    ($bits:expr, $function:ident($($argument:expr),*)) => {
        match $bits {
            8 => $function::<1>($($argument),*),
            16 => $function::<2>($($argument),*),
            32 => $function::<4>($($argument),*),
            bits => {
                assert_eq!(bits, 64, "the elements are whole bytes");
                $function::<8>($($argument),*)
            }
        }
    };
}
pub(crate) use by_width;

/// Reads element `index` of packed `bits`-wide elements. `bits` is a power of two.
#[inline]
pub fn element(bytes: &[u8], bits: u32, index: usize) -> u64 {
    match bits {
        64 => u64::from_le_bytes(bytes.as_chunks().0[index]),
        32 => u32::from_le_bytes(bytes.as_chunks().0[index]).into(),
        16 => u16::from_le_bytes(bytes.as_chunks().0[index]).into(),
        _ => {
            let first = index * bits as usize;
            u64::from(bytes[first / 8] >> (first % 8) & u8::MAX >> (8 - bits))
        }
    }
}

/// Writes element `index` of packed `bits`-wide elements. `bits` is a power of two.
#[inline]
pub fn set_element(bytes: &mut [u8], bits: u32, index: usize, value: u64) {
    match bits {
        64 => bytes.as_chunks_mut().0[index] = value.to_le_bytes(),
        32 => bytes.as_chunks_mut().0[index] = (value as u32).to_le_bytes(),
        16 => bytes.as_chunks_mut().0[index] = (value as u16).to_le_bytes(),
        _ => {
            let first = index * bits as usize;
            let (byte, mask) = (&mut bytes[first / 8], u8::MAX >> (8 - bits) << (first % 8));
            *byte = *byte & !mask | (value as u8) << (first % 8) & mask;
        }
    }
}
