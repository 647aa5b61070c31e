//! Sparse memory over 64 bits, with don't-care tracking. Pages are shared between clones until
//! they are written, so that a checkpoint is cheap.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::data::{ByteRun, Spans, all_zero};

const PAGE_BYTES: usize = 4096;

#[derive(Clone, Debug)]
struct Page {
    bytes: [u8; PAGE_BYTES],
    /// Empty until a don't-care is stored here.
    unknown: Vec<u8>,
}

/// Bytes that were never written read as zero. Addresses wrap at 2^64.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    pages: FxHashMap<u64, Arc<Page>>,
    volatile: Vec<RangeInclusive<u64>>,
}

/// Cuts an access into (page number, offset in the page, range in the caller's buffer).
fn pieces(at: u64, length: usize) -> impl Iterator<Item = (u64, usize, Range<usize>)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let address = at.wrapping_add(done as u64);
        let offset = address as usize % PAGE_BYTES;
        let range = done..length.min(done + PAGE_BYTES - offset);
        done = range.end;
        (!range.is_empty()).then_some((address / PAGE_BYTES as u64, offset, range))
    })
}

impl Memory {
    /// Fills `bytes`, and returns their unknown bits: empty, and not allocated, if there are none.
    pub fn read(&self, at: u64, bytes: &mut [u8]) -> Vec<u8> {
        let length = bytes.len();
        let mut unknown = Vec::new();
        for (number, offset, range) in pieces(at, length) {
            let within = offset..offset + range.len();
            let Some(page) = self.pages.get(&number) else {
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
        for (number, offset, range) in pieces(at, bytes.len()) {
            let blank = || Arc::new(Page { bytes: [0; PAGE_BYTES], unknown: Vec::new() });
            let page = Arc::make_mut(self.pages.entry(number).or_insert_with(blank));
            let within = offset..offset + range.len();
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
        if !self.volatile.contains(&range) {
            self.volatile.push(range);
        }
    }

    /// Whether any of `length` bytes from `at` is volatile.
    #[inline]
    pub fn is_volatile(&self, at: u64, length: usize) -> bool {
        let touches = |range: &RangeInclusive<u64>| {
            range.contains(&at) || range.start().wrapping_sub(at) < length as u64
        };
        length > 0 && self.volatile.iter().any(touches)
    }

    /// The parts of `range` that lie in written pages, in order. The rest of it reads as zero.
    pub fn written_within(&self, range: Range<u64>) -> Vec<Range<u64>> {
        let part = |number: &u64| {
            let start = number * PAGE_BYTES as u64;
            start.max(range.start)..start.saturating_add(PAGE_BYTES as u64).min(range.end)
        };
        let mut parts: Vec<_> = self.pages.keys().map(part).filter(|it| !it.is_empty()).collect();
        parts.sort_by_key(|part| part.start);
        parts
    }

    /// The bytes that the written pages take.
    pub fn footprint_bytes(&self) -> u64 {
        (self.pages.len() * PAGE_BYTES) as u64
    }
}
