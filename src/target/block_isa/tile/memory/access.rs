//! Reads and writes of memory, by rows or by single elements, with their faults.

use std::collections::BTreeMap;

use crate::data::record::Grid;
use crate::data::{Bits, Spans};
use crate::num::DType;
use crate::settings::StoreOrder;
use crate::target::block_isa::Stop;
use crate::target::block_isa::tile::{Block, Packed};

/// The bytes that an access to one element touches.
fn element_bytes(dtype: DType) -> usize {
    dtype.bits().div_ceil(8) as usize
}

/// Faults if the element at `address` cannot be reached (`ProbeTileMemoryAccess`).
pub fn probe(block: &Block, address: u64, dtype: DType) -> Result<(), Stop> {
    let size = element_bytes(dtype) as u64;
    block.settings.core.check_access(address, size, size)
}

/// Reads the element at `address`, or the byte that holds a 4-bit one, and notes it in `loads`.
pub fn read(block: &Block, address: u64, dtype: DType, loads: &mut Spans) -> Result<Bits, Stop> {
    probe(block, address, dtype)?;
    let (size, mut value, mut mask) = (element_bytes(dtype), [0; 8], [0; 8]);
    let unknown = block.memory.read(address, &mut value[..size]);
    loads.push(address, &value[..size], &unknown);
    mask[..unknown.len()].copy_from_slice(&unknown);
    Ok(Bits { value: u64::from_le_bytes(value), unknown: u64::from_le_bytes(mask) })
}

/// Writes that may share addresses or cover half a byte.
pub struct Writes<'a> {
    block: &'a Block<'a>,
    /// For each address: the value, its unknown bits, and the bits written so far.
    bytes: BTreeMap<u64, (u8, u8, u8)>,
}

impl<'a> Writes<'a> {
    pub fn new(block: &'a Block) -> Self {
        Self { block, bytes: BTreeMap::new() }
    }

    /// Writes an element. A 4-bit one goes `shift` bits up in its byte.
    pub fn put(&mut self, address: u64, shift: u32, dtype: DType, bits: Bits) -> Result<(), Stop> {
        probe(self.block, address, dtype)?;
        let covered = u64::MAX >> (64 - dtype.bits()) << shift;
        for offset in 0..element_bytes(dtype) {
            let byte = |word: u64| (word >> (8 * offset)) as u8;
            let new = byte(bits.value << shift);
            let mut new_unknown = byte(bits.unknown << shift);
            let (value, unknown, written) = self.bytes.entry(address + offset as u64).or_default();
            let mut replaced = byte(covered);
            match self.block.settings.tiles.store_order {
                StoreOrder::Any => new_unknown |= *written & (*unknown | *value ^ new),
                StoreOrder::First => replaced &= !*written,
                StoreOrder::Last => {}
            }
            *value = *value & !replaced | new & replaced;
            *unknown = *unknown & !replaced | new_unknown & replaced;
            *written |= replaced;
        }
        Ok(())
    }

    /// What memory holds afterwards at each address written.
    pub fn finish(self) -> Spans {
        let mut stores = Spans::default();
        for (address, (mut value, mut unknown, written)) in self.bytes {
            if written != 0xff {
                let mut old = [0];
                let old_unknown = self.block.memory.read(address, &mut old);
                value |= old[0] & !written;
                unknown |= old_unknown.first().map_or(0, |mask| mask & !written);
            }
            stores.push(address, &[value], &[unknown]);
        }
        stores
    }
}

/// A matrix in memory, by rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Matrix {
    pub dtype: DType,
    pub base: u64,
    pub stride_bytes: u64,
    pub rows: u32,
    pub cols: u32,
}

/// The bytes that `count` elements take.
pub fn dense_bytes(dtype: DType, count: u32) -> u64 {
    (u64::from(count) * u64::from(dtype.bits())).div_ceil(8)
}

impl Matrix {
    /// The address of an element, and how far up in that byte a 4-bit one lies.
    fn locate(&self, row: u32, col: u32) -> (u64, u32) {
        let bit = u64::from(col) * u64::from(self.dtype.bits());
        let start = self.base.wrapping_add(self.stride_bytes.wrapping_mul(row.into()));
        (start.wrapping_add(bit / 8), bit as u32 % 8)
    }

    fn elements(&self) -> impl Iterator<Item = (u32, u32)> + use<> {
        let cols = self.cols;
        (0..self.rows).flat_map(move |row| (0..cols).map(move |col| (row, col)))
    }

    fn row_bytes(&self) -> usize {
        dense_bytes(self.dtype, self.cols) as usize
    }

    fn ends_in_half_a_byte(&self) -> bool {
        self.dtype.bits() == 4 && self.cols % 2 == 1
    }

    /// The addresses and lengths of the rows, once they are known to be within reach. Rows with no
    /// gaps between them count as one. A fault has the address of the first element out of reach.
    fn runs(&self, block: &Block) -> Result<impl Iterator<Item = (u64, usize)>, Stop> {
        let (count, length) = match self.row_bytes() {
            length if length as u64 == self.stride_bytes => (1, length * self.rows as usize),
            length => (self.rows, length),
        };
        let runs = (0..count).map(move |row| (self.locate(row, 0).0, length));
        let size = element_bytes(self.dtype) as u64;
        let core = &block.settings.core;
        if runs.clone().any(|(at, length)| core.check_access(at, length as u64, size).is_err()) {
            for (row, col) in self.elements() {
                probe(block, self.locate(row, col).0, self.dtype)
                    .map_err(|stop| stop.within(format_args!("element [{row},{col}]")))?;
            }
        }
        Ok(runs)
    }

    /// Reads every element.
    pub fn load(&self, block: &Block, loads: &mut Spans) -> Result<Packed<'static>, Stop> {
        if self.ends_in_half_a_byte() {
            return self.load_each(block, loads, |_, _| Some(*self));
        }
        let total = self.row_bytes() * self.rows as usize;
        let (mut bytes, mut unknown, mut done) = (vec![0; total], Vec::new(), 0);
        for (at, length) in self.runs(block)? {
            let range = done..done + length;
            let mask = block.memory.read(at, &mut bytes[range.clone()]);
            loads.push(at, &bytes[range.clone()], &mask);
            if !mask.is_empty() {
                unknown.resize(total, 0);
                unknown[range].copy_from_slice(&mask);
            }
            done += length;
        }
        let count = self.rows as usize * self.cols as usize;
        Ok(Packed { bits: self.dtype.bits(), count, bytes: bytes.into(), unknown: unknown.into() })
    }

    /// Reads each element from the matrix that is its `home`. One that has none is unknown.
    pub fn load_each(
        &self,
        block: &Block,
        loads: &mut Spans,
        home: impl Fn(u32, u32) -> Option<Self>,
    ) -> Result<Packed<'static>, Stop> {
        let mut elements = Vec::new();
        let mut word = Bits::default();
        for (row, col) in self.elements() {
            let Some(matrix) = home(row, col) else {
                elements.push(Bits { value: 0, unknown: u64::MAX });
                continue;
            };
            let (address, shift) = matrix.locate(row, col);
            // The second element of a byte shares the read of the first.
            if shift == 0 || home(row, col - 1) != Some(matrix) {
                word = read(block, address, self.dtype, loads)?;
            }
            elements.push(Bits { value: word.value >> shift, unknown: word.unknown >> shift });
        }
        Ok(Packed::collect(self.dtype.bits(), elements))
    }

    /// The stores that write every element.
    pub fn store(&self, block: &Block, valid: &Packed) -> Result<Spans, Stop> {
        // Rows this far apart may meet again once the address wraps.
        let distance = (self.stride_bytes as i64).unsigned_abs();
        let apart = self.rows == 1 || (self.row_bytes() as u64..1 << 44).contains(&distance);
        if self.ends_in_half_a_byte() || !apart {
            return self.store_each(block, valid, |_, _| Some(*self));
        }
        let mut stores = Spans::default();
        let mut done = 0;
        for (at, length) in self.runs(block)? {
            let range = done..done + length;
            stores.push(at, &valid.bytes[range.clone()], valid.unknown.get(range).unwrap_or(&[]));
            done += length;
        }
        Ok(stores)
    }

    /// The stores that write each element to the matrix that is its `home`, if it has one.
    pub fn store_each(
        &self,
        block: &Block,
        valid: &Packed,
        home: impl Fn(u32, u32) -> Option<Self>,
    ) -> Result<Spans, Stop> {
        let mut writes = Writes::new(block);
        for ((row, col), bits) in self.elements().zip(valid.iter()) {
            if let Some(matrix) = home(row, col) {
                let (address, shift) = matrix.locate(row, col);
                writes.put(address, shift, self.dtype, bits)?;
            }
        }
        Ok(writes.finish())
    }

    /// This matrix, for reports.
    pub fn grid(&self) -> Grid {
        let Self { dtype, base, stride_bytes: row_stride, rows, cols } = *self;
        Grid { dtype, base, rows, cols, row_stride, block_cols: cols, block_stride: 0 }
    }
}
