//! What the instructions that move bytes unchanged have in common. Each lists its [`Transfer`]s;
//! they are all checked, and then performed in order. Don't-care bits move with their bytes.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::machine::Execution;
use super::vector::BLOCK_BYTES;
use crate::data::record::{Grid, Operand};
use crate::data::tile::{Layout, Shape, Tile};
use crate::data::{Bits, all_zero};
use crate::num::DType;
use crate::{Error, Result};

/// `length` bytes from `at`. No address is past the last, so a range that would wrap is cut short.
pub fn extent(at: u64, length: u64) -> Range<u64> {
    at..at.saturating_add(length)
}

pub fn overlap(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}

/// Consecutive bytes of memory.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub at: u64,
    pub length: u64,
}

impl Span {
    /// `length` bytes that start `offset` bytes after `base`.
    pub fn new(base: u64, offset: u64, length: u64) -> Self {
        Self { at: base.wrapping_add(offset), length }
    }

    /// The number of each block that it touches, with a bit for each byte that it has there.
    fn blocks(self) -> impl Iterator<Item = (u64, u32)> {
        let Range { start, end } = extent(self.at, self.length);
        (start / BLOCK_BYTES..end.div_ceil(BLOCK_BYTES)).map(move |block| {
            let below = |at: u64| (1u64 << at.saturating_sub(block * BLOCK_BYTES).min(32)) - 1;
            (block, (below(end) & !below(start)) as u32)
        })
    }
}

/// A set of bytes of memory.
#[derive(Default)]
pub struct Footprint(FxHashMap<u64, u32>);

impl Footprint {
    pub fn of(spans: impl IntoIterator<Item = Span>) -> Self {
        let mut footprint = Self::default();
        footprint.add(spans);
        footprint
    }

    pub fn add(&mut self, spans: impl IntoIterator<Item = Span>) {
        for (block, bytes) in spans.into_iter().flat_map(Span::blocks) {
            *self.0.entry(block).or_default() |= bytes;
        }
    }

    /// The address of the first byte of `spans` that is in the set.
    pub fn meets(&self, spans: impl IntoIterator<Item = Span>) -> Option<u64> {
        spans.into_iter().flat_map(Span::blocks).find_map(|(block, bytes)| {
            let shared = self.0.get(&block)? & bytes;
            (shared != 0).then(|| block * BLOCK_BYTES + u64::from(shared.trailing_zeros()))
        })
    }
}

/// Bytes on their way, with their don't-care bits.
#[derive(Clone, Debug, Default)]
pub struct Data {
    pub bytes: Vec<u8>,
    pub unknown: Vec<u8>,
}

impl Data {
    /// `count` copies of the low `size` bytes of `element`.
    pub fn repeated(element: Bits, size: usize, count: usize) -> Self {
        let repeat = |bits: u64| bits.to_le_bytes()[..size].repeat(count);
        Self { bytes: repeat(element.value), unknown: repeat(element.unknown) }
    }

    /// The elements at `indexes`, in that order. Each has `size` bytes.
    pub fn picked(&self, size: usize, indexes: impl IntoIterator<Item = usize>) -> Self {
        let mut picked = Self::default();
        for index in indexes {
            picked.bytes.extend_from_slice(&self.bytes[index * size..][..size]);
            picked.unknown.extend_from_slice(&self.unknown[index * size..][..size]);
        }
        picked
    }

    /// The transpose of a matrix that is stored row by row.
    pub fn transposed(&self, size: usize, rows: usize, columns: usize) -> Self {
        self.picked(size, (0..rows * columns).map(|index| index % rows * columns + index / rows))
    }

    /// The bytes, which decide what is accessed and so must be known. `what` names them.
    pub fn known(self, what: &str) -> Result<Vec<u8>> {
        if !all_zero(&self.unknown) {
            return Err(Error::unmodelled(format_args!("don't-cares in {what}")));
        }
        Ok(self.bytes)
    }

    pub fn append(&mut self, other: &Self) {
        self.bytes.extend_from_slice(&other.bytes);
        self.unknown.extend_from_slice(&other.unknown);
    }
}

/// One step of a move, such as a repeat or a burst. It reads all that it needs before it writes.
#[derive(Clone, Debug, Default)]
pub struct Transfer {
    /// The offsets or the pattern that steer it, which were read when it was planned.
    pub steering: Vec<Span>,
    pub reads: Vec<Span>,
    pub writes: Vec<Span>,
}

impl Transfer {
    pub fn new(read: Span, write: Span) -> Self {
        Self { steering: Vec::new(), reads: vec![read], writes: vec![write] }
    }
}

/// A matrix of `dtype` whose rows are `row_bytes` long, with no gap inside a row.
pub fn dense_grid(dtype: DType, base: u64, rows: u64, row_bytes: u64, row_stride: u64) -> Grid {
    let cols = (row_bytes * 8 / u64::from(dtype.bits())) as u32;
    Grid { dtype, base, rows: rows as u32, cols, row_stride, block_cols: cols, block_stride: 0 }
}

impl Execution<'_> {
    /// The bytes of one element of the instruction's type.
    pub(super) fn element_bytes(&self) -> u64 {
        (self.mnemonic.from.bits() / 8).into()
    }

    /// Reads `spans`, end to end.
    pub(super) fn read_spans(&mut self, spans: &[Span]) -> Data {
        let length = spans.iter().map(|span| span.length as usize).sum();
        let mut data = Data { bytes: vec![0; length], unknown: vec![0; length] };
        let mut done = 0;
        for span in spans {
            let part = done..done + span.length as usize;
            done = part.end;
            self.read_memory(span.at, &mut data.bytes[part.clone()], &mut data.unknown[part]);
        }
        data
    }

    /// Checks that no transfer reads what an earlier one wrote (rule V9).
    pub(super) fn check_order(&mut self, transfers: &[Transfer]) -> Result<()> {
        let mut written = Footprint::default();
        for Transfer { steering, reads, writes } in transfers {
            if let Some(at) = written.meets(steering.iter().chain(reads).copied()) {
                return self.bad_access(format_args!(
                    "rule V9: a source is read at {at:#x} after the destination has overwritten it"
                ));
            }
            written.add(writes.iter().copied());
        }
        Ok(())
    }

    /// Checks that no byte is both moved and overwritten, which `rule` forbids.
    pub(super) fn check_disjoint(&mut self, rule: &str, transfers: &[Transfer]) -> Result<()> {
        let written = Footprint::of(transfers.iter().flat_map(|it| &it.writes).copied());
        match written.meets(transfers.iter().flat_map(|it| &it.reads).copied()) {
            Some(at) => self.bad_access(format_args!(
                "rule {rule}: the destination overlaps the data that is moved, at {at:#x}"
            )),
            None => Ok(()),
        }
    }

    /// Performs `transfers`. `arrange` makes the bytes that one writes from those that it read.
    pub(super) fn transfer(
        &mut self,
        transfers: &[Transfer],
        mut arrange: impl FnMut(Data) -> Data,
    ) {
        let mut all_read = Data::default();
        for Transfer { reads, writes, .. } in transfers {
            let read = self.read_spans(reads);
            if self.step.detailed {
                all_read.append(&read);
            }
            let Data { bytes, unknown } = arrange(read);
            let mut done = 0;
            for span in writes {
                let part = done..done + span.length as usize;
                done = part.end;
                self.write_memory(span.at, &bytes[part.clone()], &unknown[part]);
            }
        }
        if !all_read.bytes.is_empty() {
            self.report_source(all_read);
        }
    }

    /// Shows everything that was read as one operand, of one row.
    fn report_source(&mut self, Data { bytes, unknown }: Data) {
        let cols = (bytes.len() as u64 / self.element_bytes()) as u32;
        let shape = Shape {
            dtype: self.mnemonic.from,
            rows: 1,
            cols,
            valid_rows: 1,
            valid_cols: cols,
            layout: Layout::RowMajor,
            predicate: false,
        };
        let tile = Arc::new(Tile { shape, bytes, unknown });
        self.step.own.operands.push(Operand::Tile { name: self.name(1), tile, lanewise: false });
    }
}
