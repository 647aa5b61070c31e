//! Moves elements between layouts. Each function serves a tile's bytes and its unknown mask alike.

use super::Layout;
use crate::data::tile::{Shape, by_width, element, set_element};
use crate::num::DType;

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
        if rows == 0 || cols == 0 {
            return;
        }
        let starts = (0..rows).map(|row| (self.index(row, 0), to.index(row, 0)));
        let sides = [rows, cols].map(|side| side as usize);
        match (self.layout, to.layout) {
            (Layout::RowMajor, Layout::RowMajor) => starts.for_each(|(from, to)| {
                copy_run(bits, (source, from), (destination, to), cols as usize);
            }),
            _ if bits == 4 => self.copy_nibbles(source, to, destination),
            (Layout::RowMajor, Layout::ColumnMajor) if bits >= 8 => {
                let strides = [self.cols, to.rows].map(|stride| stride as usize);
                by_width!(bits, transpose(source, destination, sides, strides));
            }
            (Layout::ColumnMajor, Layout::RowMajor) if bits >= 8 => {
                let strides = [self.rows, to.cols].map(|stride| stride as usize);
                by_width!(bits, transpose(source, destination, [sides[1], sides[0]], strides));
            }
            _ => self.copy_by_steps(source, to, destination, [rows, cols]),
        }
    }

    /// Copies between any layouts, in which each row's elements lie at the same steps from its first.
    fn copy_by_steps(
        &self,
        source: &[u8],
        to: &Self,
        destination: &mut [u8],
        [rows, cols]: [u32; 2],
    ) {
        let bits = self.element_bits();
        let offsets = |row, col| (self.index(row, col), to.index(row, col));
        let starts = Vec::from_iter((0..rows).map(|row| offsets(row, 0)));
        let steps = Vec::from_iter((0..cols).map(|col| offsets(0, col)));
        // A row of most fractals is 32 bytes or twice that, which move as one.
        let run = 256 / bits as usize;
        let is_aligned = |&(from, to): &(usize, usize)| (from | to) & (run - 1) == 0;
        let is_run = |part: &[(usize, usize)]| {
            let neighbours = (part[0].0..).zip(part[0].1..).take(run);
            is_aligned(&part[0]) && part.iter().copied().eq(neighbours)
        };
        if steps.chunks(run).all(is_run) && starts.iter().all(is_aligned) {
            let in_runs = |&(from, to): &(usize, usize)| (from / run, to / run);
            let starts = Vec::from_iter(starts.iter().map(in_runs));
            let steps = Vec::from_iter(steps.iter().step_by(run).map(in_runs));
            copy_each::<32>(source, destination, &starts, &steps);
        } else if bits >= 8 {
            by_width!(bits, copy_each(source, destination, &starts, &steps));
        } else {
            for (from, to) in starts {
                for step in &steps {
                    set_element(
                        destination,
                        bits,
                        to + step.1,
                        element(source, bits, from + step.0),
                    );
                }
            }
        }
    }

    /// Gives each 4-bit element a byte for the time of the copy.
    fn copy_nibbles(&self, source: &[u8], to: &Self, destination: &mut [u8]) {
        let spread = |shape: &Self, bytes: &[u8]| {
            let stored = bytes.iter().take(shape.storage_bytes() as usize);
            let pairs = stored
                .map(|&byte| ((u16::from(byte) << 4 | u16::from(byte)) & 0x0f0f).to_le_bytes());
            (Self { dtype: DType::U8, ..*shape }, Vec::from_iter(pairs).into_flattened())
        };
        let ((from, source), (to, mut result)) = (spread(self, source), spread(to, destination));
        from.copy(&source, &to, &mut result);
        for (byte, &pair) in destination.iter_mut().zip(result.as_chunks().0) {
            let pair = u16::from_le_bytes(pair);
            *byte = (pair | pair >> 4) as u8;
        }
    }
}

/// Copies `count` neighbours of `bits` each. Either side is its bytes and its first element.
pub fn copy_run(
    bits: u32,
    (source, from): (&[u8], usize),
    (destination, to): (&mut [u8], usize),
    count: usize,
) {
    // The elements at each end that share a byte with others are copied one by one.
    let place = |index: usize| index * bits as usize;
    let head = count.min((place(to).wrapping_neg() % 8) >> bits.trailing_zeros());
    let (length, shift) = (place(count - head) / 8, place(from + head) % 8);
    let bytes = &mut destination[place(to + head) / 8..][..length];
    let origin = &source[place(from + head) / 8..];
    if shift == 0 {
        bytes.copy_from_slice(&origin[..length]);
    } else {
        for ((byte, low), high) in bytes.iter_mut().zip(origin).zip(&origin[1..]) {
            *byte = low >> shift | high << (8 - shift);
        }
    }
    for step in (0..head).chain(head + ((8 * length) >> bits.trailing_zeros())..count) {
        set_element(destination, bits, to + step, element(source, bits, from + step));
    }
}

/// Writes each of the `lines` of `source` across those of `destination`. `strides` are the
/// elements from one line to the next, on either side.
fn transpose<const BYTES: usize>(
    source: &[u8],
    destination: &mut [u8],
    [lines, length]: [usize; 2],
    strides: [usize; 2],
) {
    /// The lines that are read together, so that each write fills a part of a cache line.
    const BAND: usize = 8;
    let source = source.as_chunks::<BYTES>().0;
    let destination = destination.as_chunks_mut::<BYTES>().0;
    let line = |index: usize| &source[index * strides[0]..][..length];
    let banded = lines / BAND * BAND;
    for first in (0..banded).step_by(BAND) {
        let band: [_; BAND] = std::array::from_fn(|index| line(first + index));
        for place in 0..length {
            let across = &mut destination[place * strides[1] + first..][..BAND];
            across.iter_mut().zip(band).for_each(|(out, line)| *out = line[place]);
        }
    }
    for index in banded..lines {
        for (place, &element) in line(index).iter().enumerate() {
            destination[place * strides[1] + index] = element;
        }
    }
}

/// Copies the pieces that lie at each of `steps` from each of `starts`, on either side.
fn copy_each<const BYTES: usize>(
    source: &[u8],
    destination: &mut [u8],
    starts: &[(usize, usize)],
    steps: &[(usize, usize)],
) {
    let source = source.as_chunks::<BYTES>().0;
    let destination = destination.as_chunks_mut::<BYTES>().0;
    for (from, to) in starts {
        steps.iter().for_each(|step| destination[to + step.1] = source[from + step.0]);
    }
}
