//! Moves elements between layouts. Each function serves a tile's bytes and its unknown mask alike.

use super::Layout;
use crate::data::tile::{Shape, element, set_element};

impl Shape {
    /// The valid region alone, by rows with no gaps.
    pub fn packed(&self) -> Self {
        Self { rows: self.valid_rows, cols: self.valid_cols, layout: Layout::RowMajor, ..*self }
    }

    /// The valid elements of `bytes`, a tile of this shape, by rows with no gaps.
    pub fn pack(&self, bytes: &[u8]) -> Vec<u8> {
        let packed = self.packed();
        let mut result = vec![0; packed.storage_bytes() as usize];
        self.copy(bytes, &packed, &mut result);
        result
    }

    /// The inverse of [`Self::pack`]. It leaves the padding of `bytes` alone.
    pub fn unpack(&self, packed: &[u8], bytes: &mut [u8]) {
        self.packed().copy(packed, self, bytes);
    }

    /// Copies the elements that are valid in both shapes from `source`, of this shape, to
    /// `destination`, of shape `to`. The elements of both must be equally wide.
    pub fn copy(&self, source: &[u8], to: &Self, destination: &mut [u8]) {
        let bits = self.element_bits();
        let rows = self.valid_rows.min(to.valid_rows);
        let cols = self.valid_cols.min(to.valid_cols);
        let starts = (0..rows).map(|row| (self.index(row, 0), to.index(row, 0)));
        if bits >= 8 && self.layout == Layout::RowMajor && to.layout == Layout::RowMajor {
            let size = bits as usize / 8;
            let length = cols as usize * size;
            for (from, to) in starts {
                destination[to * size..][..length]
                    .copy_from_slice(&source[from * size..][..length]);
            }
            return;
        }
        let steps: Vec<_> = (0..cols).map(|col| (self.index(0, col), to.index(0, col))).collect();
        for (from, to) in starts {
            let offsets = steps.iter().map(|step| (from + step.0, to + step.1));
            match bits {
                8 => copy_each::<1>(source, destination, offsets),
                16 => copy_each::<2>(source, destination, offsets),
                32 => copy_each::<4>(source, destination, offsets),
                64 => copy_each::<8>(source, destination, offsets),
                _ => offsets.for_each(|(from, to)| {
                    set_element(destination, bits, to, element(source, bits, from));
                }),
            }
        }
    }
}

fn copy_each<const BYTES: usize>(
    source: &[u8],
    destination: &mut [u8],
    offsets: impl Iterator<Item = (usize, usize)>,
) {
    let source = source.as_chunks::<BYTES>().0;
    let destination = destination.as_chunks_mut::<BYTES>().0;
    offsets.for_each(|(from, to)| destination[to] = source[from]);
}
