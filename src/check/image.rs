//! Differing data as a matrix of elements, for reports and for the diagnosis.

use std::collections::BTreeMap;

use super::Byte;
use super::overlay::Stretches;
use crate::data::Bits;
use crate::data::record::Grid;
use crate::data::tile::Shape;
use crate::num::DType;

/// The width at which data with no shape is laid out.
const PLAIN_COLS: u32 = 32;
/// The most bytes outside a matrix that get a cell each. A cell is 64 times as large as its byte.
pub(super) const MAX_PLAIN_BYTES: usize = 1 << 16;

/// How one element compares. Those from `Wrong` on are errors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    /// Neither side wrote it.
    Untouched,
    Masked,
    Equal,
    /// It differs, within the ULP tolerance.
    Tolerated,
    Wrong,
    /// The DUT gave X or Z.
    Unknown,
    Missing,
    /// The DUT wrote it and the model did not.
    Stray,
}

impl State {
    /// Compares `bits` bits of each side.
    pub fn of(expected: Option<Bits>, actual: Option<Bits>, bits: u32) -> Self {
        let Some(expected) = expected else {
            return if actual.is_some() { Self::Stray } else { Self::Untouched };
        };
        let care = !expected.unknown & u64::MAX >> (64 - bits);
        match actual {
            _ if care == 0 => Self::Masked,
            None => Self::Missing,
            Some(actual) if actual.unknown & care != 0 => Self::Unknown,
            Some(actual) if (actual.value ^ expected.value) & care != 0 => Self::Wrong,
            Some(_) => Self::Equal,
        }
    }

    pub fn is_error(self) -> bool {
        self >= Self::Wrong
    }
}

/// One element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell {
    /// The address, or the offset in the tile, of its first byte.
    pub at: u64,
    pub expected: Option<Bits>,
    pub actual: Option<Bits>,
    pub state: State,
}

/// Both sides of one tile, or of one instruction's loads or stores.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    /// The elements' type. None for plain bytes, whose rows and columns mean nothing, and for bits.
    pub dtype: Option<DType>,
    pub bits: u32,
    pub cols: u32,
    /// The rows and columns that are not padding, or None for plain bytes.
    pub valid: Option<(u32, u32)>,
    /// Row by row.
    pub cells: Vec<Cell>,
    /// Erroneous bytes outside the matrix.
    pub loose: Vec<Cell>,
    pub omitted: Omitted,
}

/// The bytes of very large data that are only counted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Omitted {
    /// How many of them the model defines.
    pub defined: usize,
    /// For each sort of error, how many bytes have it and the address of the first.
    pub errors: BTreeMap<State, (u64, u64)>,
}

impl Omitted {
    /// Gives the bytes that get cells, and counts the others. Cells go to the first stretches with
    /// an error, and if `keeps_expected` to every stretch that the model wrote.
    pub(super) fn split(stretches: &Stretches, keeps_expected: bool) -> (Vec<Byte>, Self) {
        let (mut kept, mut omitted) = (Vec::new(), Self::default());
        let mut room = MAX_PLAIN_BYTES;
        for stretch in stretches.iter() {
            if keeps_expected && stretch.expected().next().is_some() {
                kept.extend(stretch.bytes());
            } else if stretch.agrees() {
                for run in stretch.expected() {
                    let masked = memchr::memchr_iter(0xff, run.unknown).count();
                    omitted.defined += run.bytes.len() - masked;
                }
            } else {
                let bytes = stretch.bytes();
                if room > 0 && !bytes.iter().all(Byte::is_right) {
                    room = room.saturating_sub(bytes.len());
                    kept.extend(bytes);
                } else {
                    bytes.iter().for_each(|byte| omitted.count(byte));
                }
            }
        }
        (kept, omitted)
    }

    fn count(&mut self, byte: &Byte) {
        let bits =
            |(value, unknown): (u8, u8)| Bits { value: value.into(), unknown: unknown.into() };
        let state = State::of(byte.expected.map(bits), byte.actual.map(bits), 8);
        self.defined += usize::from(byte.expected.is_some() && state != State::Masked);
        if state.is_error() {
            self.errors.entry(state).or_insert((0, byte.at)).0 += 1;
        }
    }

    pub fn error_count(&self) -> u64 {
        self.errors.values().map(|(count, _)| count).sum()
    }
}

impl Image {
    pub fn of_tile(bytes: &[Byte], shape: &Shape) -> Self {
        let bits = shape.element_bits();
        let dtype = (!shape.predicate).then_some(shape.dtype);
        let valid = (shape.valid_rows, shape.valid_cols);
        Self::of_matrix(bytes, dtype, bits, (shape.rows, shape.cols), valid, |row, col| {
            (0, shape.index(row, col) as u64 * u64::from(bits))
        })
    }

    pub fn of_grid(bytes: &[Byte], grid: &Grid) -> Self {
        let (bits, size) = (grid.dtype.bits(), (grid.rows, grid.cols));
        Self::of_matrix(bytes, Some(grid.dtype), bits, size, size, |row, col| {
            let (block, lane) = (col / grid.block_cols, col % grid.block_cols);
            let row = grid.base.wrapping_add(grid.row_stride.wrapping_mul(row.into()));
            let block = row.wrapping_add(grid.block_stride.wrapping_mul(block.into()));
            (block, u64::from(lane) * u64::from(bits))
        })
    }

    pub fn of_bytes(bytes: &[Byte]) -> Self {
        let cells = bytes.iter().map(|byte| cell(byte.at, &[Some(byte)], 0, 8)).collect();
        let (loose, omitted) = Default::default();
        Self { dtype: None, bits: 8, cols: PLAIN_COLS, valid: None, cells, loose, omitted }
    }

    /// `place` gives each element's position as an address and a number of bits after it.
    fn of_matrix(
        bytes: &[Byte],
        dtype: Option<DType>,
        bits: u32,
        (rows, cols): (u32, u32),
        valid: (u32, u32),
        place: impl Fn(u32, u32) -> (u64, u64),
    ) -> Self {
        let first = bytes.first().map_or(0, |byte| byte.at);
        let find = |at: u64| {
            let dense = at.wrapping_sub(first) as usize;
            match bytes.get(dense) {
                Some(byte) if byte.at == at => Some(dense),
                _ => bytes.binary_search_by_key(&at, |byte| byte.at).ok(),
            }
        };
        let mut covered = vec![0_u8; bytes.len()];
        let mut cells = Vec::with_capacity(rows as usize * cols as usize);
        for (row, col) in (0..rows).flat_map(|row| (0..cols).map(move |col| (row, col))) {
            let (base, bit) = place(row, col);
            let (at, shift) = (base.wrapping_add(bit / 8), bit as u32 % 8);
            let mut parts = [None; 8];
            let parts = &mut parts[..bits.div_ceil(8) as usize];
            for (offset, part) in parts.iter_mut().enumerate() {
                if let Some(index) = find(at.wrapping_add(offset as u64)) {
                    covered[index] |= 0xff >> (8 - bits.min(8)) << shift;
                    *part = Some(&bytes[index]);
                }
            }
            cells.push(cell(at, parts, shift, bits));
        }
        let loose = bytes.iter().zip(covered).filter(|(_, covered)| *covered != 0xff);
        let loose = loose.map(|(byte, covered)| {
            // The bits of a shared byte that belong to an element are judged there.
            let mut byte = *byte;
            byte.expected = byte.expected.map(|(value, mask)| (value, mask | covered));
            cell(byte.at, &[Some(&byte)], 0, 8)
        });
        let loose = loose.filter(|cell| cell.state.is_error()).collect();
        Self { dtype, bits, cols, valid: Some(valid), cells, loose, omitted: Omitted::default() }
    }

    /// The row and column of `cells[index]`.
    pub fn position(&self, index: usize) -> (u32, u32) {
        ((index / self.cols as usize) as u32, (index % self.cols as usize) as u32)
    }

    pub fn is_padding(&self, index: usize) -> bool {
        let (row, col) = self.position(index);
        self.valid.is_some_and(|(rows, cols)| row >= rows || col >= cols)
    }

    /// The erroneous elements, with their index unless they are loose.
    pub fn errors(&self) -> impl Iterator<Item = (Option<usize>, &Cell)> + Clone {
        let cells = self.cells.iter().enumerate().map(|(index, cell)| (Some(index), cell));
        let loose = self.loose.iter().map(|cell| (None, cell));
        cells.chain(loose).filter(|(_, cell)| cell.state.is_error())
    }

    /// How many elements the model defines.
    pub fn total(&self) -> usize {
        let defined = |cell: &&Cell| cell.expected.is_some() && cell.state != State::Masked;
        self.cells.iter().filter(defined).count() + self.omitted.defined
    }

    /// Whether every byte of both sides is in a cell, so that patterns in the cells mean something.
    pub fn is_whole(&self) -> bool {
        self.omitted == Omitted::default()
    }
}

/// The element that `bits` bits of `parts` hold, from bit `shift`.
fn cell(at: u64, parts: &[Option<&Byte>], shift: u32, bits: u32) -> Cell {
    let side = |of: fn(&Byte) -> Option<(u8, u8)>| {
        let (mut joined, mut absent) = (Bits::default(), 0);
        for (offset, part) in parts.iter().enumerate() {
            let (value, unknown) = part.and_then(of).unwrap_or_else(|| {
                absent |= 0xff << (8 * offset);
                (0, 0xff)
            });
            joined.value |= u64::from(value) << (8 * offset);
            joined.unknown |= u64::from(unknown) << (8 * offset);
        }
        let field = |word: u64| word >> shift & u64::MAX >> (64 - bits);
        let joined = Bits { value: field(joined.value), unknown: field(joined.unknown) };
        ((field(!absent) != 0).then_some(joined), field(absent))
    };
    let ((expected, unwanted), (actual, absent)) =
        (side(|byte| byte.expected), side(|byte| byte.actual));
    let state = match expected {
        _ if unwanted & !absent != 0 => State::Stray,
        Some(expected) if absent & !expected.unknown != 0 => State::Missing,
        _ => State::of(expected, actual, bits),
    };
    Cell { at, expected, actual, state }
}
