//! Memory as a running block sees it. The block works on copies of the lines that it touches, so a
//! fault leaves memory as it was.
//!
//! A body may touch one byte a billion times, so the record holds each byte once, with the last
//! value that was loaded or stored. A byte that changed comes twice, with an earlier value first:
//! that tells the comparer that only the last value that the DUT reports there counts.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::instruction::lanes_of;
use super::races::{Cells, Races, Space};
use crate::Error;
use crate::data::memory::{Memory, pieces};
use crate::data::{ByteRun, Spans, all_zero};
use crate::target::block_isa::Stop;

const LINE_BYTES: usize = 64;
/// The most memory that one block may touch: 64 MiB.
const MAX_LINES: usize = 1 << 20;

struct Line {
    at: u64,
    bytes: [u8; LINE_BYTES],
    unknown: [u8; LINE_BYTES],
    stamps: [u32; LINE_BYTES],
    /// A bit for each byte that was loaded, stored, and stored more than once.
    loaded: u64,
    stored: u64,
    stored_again: u64,
}

impl Line {
    /// Adds the bytes whose bits are set in `mask` to `spans`.
    fn record(&self, mut mask: u64, spans: &mut Spans) {
        while mask != 0 {
            let first = mask.trailing_zeros() as usize;
            let range = first..first + (mask >> first).trailing_ones() as usize;
            mask &= !bits_of(&range);
            spans.push(self.at + first as u64, &self.bytes[range.clone()], &self.unknown[range]);
        }
    }
}

#[inline]
fn bits_of(range: &Range<usize>) -> u64 {
    u64::MAX >> (LINE_BYTES - range.len()) << range.start
}

pub struct Lines<'a> {
    memory: &'a Memory,
    lines: Vec<Line>,
    by_address: FxHashMap<u64, usize>,
    /// The line that was used last.
    recent: usize,
    loads: Spans,
    /// The last value loaded from each byte that was stored to after an earlier load.
    reloads: BTreeMap<u64, (u8, u8)>,
    /// The first value of each byte that was stored more than once.
    overwritten: Spans,
}

impl<'a> Lines<'a> {
    pub fn new(memory: &'a Memory) -> Self {
        Self {
            memory,
            lines: Vec::new(),
            by_address: FxHashMap::default(),
            recent: 0,
            loads: Spans::default(),
            reloads: BTreeMap::new(),
            overwritten: Spans::default(),
        }
    }

    /// The index of the line that starts at `at`.
    #[inline]
    fn line(&mut self, at: u64) -> Result<usize, Stop> {
        if self.lines.get(self.recent).is_none_or(|line| line.at != at) {
            self.recent = match self.by_address.get(&at) {
                Some(&index) => index,
                None => self.copy_line(at)?,
            };
        }
        Ok(self.recent)
    }

    fn copy_line(&mut self, at: u64) -> Result<usize, Stop> {
        if self.lines.len() == MAX_LINES {
            return Err(Error::limit("a vector block may touch 64 MiB of memory").into());
        }
        let mut line = Line {
            at,
            bytes: [0; _],
            unknown: [0; _],
            stamps: [0; _],
            loaded: 0,
            stored: 0,
            stored_again: 0,
        };
        let unknown = self.memory.read(at, &mut line.bytes);
        line.unknown[..unknown.len()].copy_from_slice(&unknown);
        self.by_address.insert(at, self.lines.len());
        self.lines.push(line);
        Ok(self.lines.len() - 1)
    }

    /// Fills `bytes` and `unknown`, and says whether there are unknown bits.
    #[inline]
    pub fn read(&mut self, at: u64, bytes: &mut [u8], unknown: &mut [u8]) -> Result<bool, Stop> {
        let mut is_unknown = false;
        for (start, range, part) in pieces::<LINE_BYTES>(at, bytes.len()) {
            let (index, mask) = (self.line(start)?, bits_of(&range));
            let line = &mut self.lines[index];
            for offset in lanes_of(mask & line.stored) {
                let address = start + offset as u64;
                if self.memory.is_volatile(address, 1) {
                    line.unknown[offset] = 0xff;
                }
                if line.loaded >> offset & 1 == 1 {
                    self.reloads.insert(address, (line.bytes[offset], line.unknown[offset]));
                }
            }
            if mask & !line.loaded != 0 {
                line.record(mask & !line.loaded, &mut self.loads);
                line.loaded |= mask;
            }
            bytes[part.clone()].copy_from_slice(&line.bytes[range.clone()]);
            if !all_zero(&line.unknown[range.clone()]) {
                unknown[part].copy_from_slice(&line.unknown[range]);
                is_unknown = true;
            }
        }
        Ok(is_unknown)
    }

    pub fn write(&mut self, run: ByteRun, races: &mut Races) -> Result<(), Stop> {
        for (start, range, part) in pieces::<LINE_BYTES>(run.at, run.bytes.len()) {
            let (index, mask) = (self.line(start)?, bits_of(&range));
            let line = &mut self.lines[index];
            line.record(mask & line.stored & !line.stored_again, &mut self.overwritten);
            line.stored_again |= mask & line.stored;
            line.stored |= mask;
            let piece = ByteRun {
                at: start + range.start as u64,
                bytes: &run.bytes[part.clone()],
                unknown: run.unknown.get(part).unwrap_or_default(),
            };
            let cells = Cells {
                bytes: &mut line.bytes[range.clone()],
                unknown: &mut line.unknown[range.clone()],
                stamps: &mut line.stamps[range],
            };
            races.write(Space::Memory, cells, piece);
        }
        Ok(())
    }

    /// The loads and the stores.
    pub fn finish(mut self, races: &Races) -> (Spans, Spans) {
        races.settle(Space::Memory, |at, winner| {
            let offset = at as usize % LINE_BYTES;
            let line = &mut self.lines[self.by_address[&(at - offset as u64)]];
            (line.bytes[offset], line.unknown[offset]) =
                winner((line.bytes[offset], line.unknown[offset]));
        });
        for (at, (byte, unknown)) in self.reloads {
            self.loads.push(at, &[byte], &[unknown]);
        }
        let mut written: Vec<_> = self.lines.iter().filter(|line| line.stored != 0).collect();
        written.sort_unstable_by_key(|line| line.at);
        written.into_iter().for_each(|line| line.record(line.stored, &mut self.overwritten));
        (self.loads, self.overwritten)
    }
}
