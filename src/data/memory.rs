//! Sparse memory over 64 bits, with don't-care tracking. Pages are shared between clones until
//! they are written, so that a checkpoint is cheap.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::data::{ByteRun, Ranges, Spans, all_zero};

const PAGE_BYTES: usize = 4096;
/// Clones share pages a directory at a time, so a clone costs this many times less than one for
/// each page would.
const DIRECTORY_PAGES: u64 = 128;

type Directory = [Option<Arc<Page>>; DIRECTORY_PAGES as usize];

#[derive(Clone, Debug)]
struct Page {
    bytes: [u8; PAGE_BYTES],
    /// Empty until a don't-care is stored here.
    unknown: Vec<u8>,
}

/// Bytes that were never written read as zero. Addresses wrap at 2^64.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    directories: FxHashMap<u64, Arc<Directory>>,
    page_count: u64,
    volatile: Ranges,
}

/// Cuts an access at each multiple of `SIZE`. A piece is the address of its block, its range in that
/// block, and its range in the caller's buffer.
#[inline]
pub fn pieces<const SIZE: usize>(
    at: u64,
    length: usize,
) -> impl Iterator<Item = (u64, Range<usize>, Range<usize>)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let address = at.wrapping_add(done as u64);
        let offset = address as usize % SIZE;
        let part = done..length.min(done + SIZE - offset);
        done = part.end;
        (!part.is_empty()).then(|| (address - offset as u64, offset..offset + part.len(), part))
    })
}

impl Memory {
    #[inline]
    fn page(&self, number: u64) -> Option<&Page> {
        let directory = self.directories.get(&(number / DIRECTORY_PAGES))?;
        directory[(number % DIRECTORY_PAGES) as usize].as_deref()
    }

    #[inline]
    fn page_mut(&mut self, number: u64) -> &mut Page {
        let blank = || Arc::new([const { None }; DIRECTORY_PAGES as usize]);
        let directory = self.directories.entry(number / DIRECTORY_PAGES).or_insert_with(blank);
        let page = &mut Arc::make_mut(directory)[(number % DIRECTORY_PAGES) as usize];
        Arc::make_mut(page.get_or_insert_with(|| {
            self.page_count += 1;
            Arc::new(Page { bytes: [0; PAGE_BYTES], unknown: Vec::new() })
        }))
    }

    /// Fills `bytes`, and returns their unknown bits: empty, and not allocated, if there are none.
    pub fn read(&self, at: u64, bytes: &mut [u8]) -> Vec<u8> {
        let length = bytes.len();
        let mut unknown = Vec::new();
        for (start, within, range) in pieces::<PAGE_BYTES>(at, length) {
            let Some(page) = self.page(start / PAGE_BYTES as u64) else {
                bytes[range].fill(0);
                continue;
            };
            bytes[range.clone()].copy_from_slice(&page.bytes[within.clone()]);
            if let Some(mask) = page.unknown.get(within).filter(|mask| !all_zero(mask)) {
                unknown.resize(length, 0);
                unknown[range].copy_from_slice(mask);
            }
        }
        if self.is_volatile(at, length) {
            unknown.resize(length, 0);
            for (offset, mask) in unknown.iter_mut().enumerate() {
                if self.is_volatile(at.wrapping_add(offset as u64), 1) {
                    *mask = 0xff;
                }
            }
        }
        unknown
    }

    /// Writes bytes. `unknown` is empty or as long as `bytes`.
    pub fn write(&mut self, at: u64, bytes: &[u8], unknown: &[u8]) {
        for (start, within, range) in pieces::<PAGE_BYTES>(at, bytes.len()) {
            let page = self.page_mut(start / PAGE_BYTES as u64);
            page.bytes[within.clone()].copy_from_slice(&bytes[range.clone()]);
            if let Some(mask) = unknown.get(range).filter(|mask| !all_zero(mask)) {
                page.unknown.resize(PAGE_BYTES, 0);
                page.unknown[within].copy_from_slice(mask);
            } else if let Some(mask) = page.unknown.get_mut(within) {
                mask.fill(0);
            }
        }
    }

    /// Performs an instruction's stores, in order.
    pub fn apply(&mut self, stores: &Spans) {
        for ByteRun { at, bytes, unknown } in stores.runs() {
            self.write(at, bytes, unknown);
        }
    }

    /// Makes a range read as unknown from now on, whatever is written to it.
    pub fn mark_volatile(&mut self, range: RangeInclusive<u64>) {
        self.volatile.insert(range);
    }

    #[inline]
    pub fn has_volatile(&self) -> bool {
        !self.volatile.is_empty()
    }

    /// Whether any of `length` bytes from `at` is volatile.
    #[inline]
    pub fn is_volatile(&self, at: u64, length: usize) -> bool {
        self.volatile.touches(at, length)
    }

    /// The parts of `range` that lie in written pages, in order. The rest of it reads as zero.
    pub fn written_within(&self, range: Range<u64>) -> Vec<Range<u64>> {
        let part = |number: u64| {
            let start = number * PAGE_BYTES as u64;
            start.max(range.start)..start.saturating_add(PAGE_BYTES as u64).min(range.end)
        };
        let numbers = self.directories.keys().flat_map(|directory| {
            (0..DIRECTORY_PAGES).map(move |index| directory * DIRECTORY_PAGES + index)
        });
        let written = numbers.filter(|&number| self.page(number).is_some());
        let mut parts: Vec<_> = written.map(part).filter(|it| !it.is_empty()).collect();
        parts.sort_by_key(|part| part.start);
        parts
    }

    /// The bytes that the written pages take.
    pub fn footprint_bytes(&self) -> u64 {
        self.page_count * PAGE_BYTES as u64
    }
}
