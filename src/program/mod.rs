//! A program as an image of memory, and the files that hold one.

pub mod assembly;
mod comments;
mod elf;
pub mod npy;
mod reading;
mod readmemh;

use std::collections::BTreeMap;
use std::io::Write;
use std::ops::Range;
use std::path::Path;

use crate::data::memory::Memory;
use crate::isa::{self, Revision};
use crate::{Error, Result};
pub use assembly::{DATA_ORIGIN, TEXT_ORIGIN, assemble};
pub use comments::Comments;
pub use reading::{Format, Reading, read_data};
pub use readmemh::parse_word_bytes;

/// The most bytes that one program may fill. The zeros that end a segment do not count.
pub const MAX_IMAGE_BYTES: u64 = 1 << 30;
/// The most separate runs of bytes in one program. Each may take a page of the model's memory.
const MAX_SEGMENTS: usize = 1 << 18;
/// More zeros than this are a heap: they are counted, and neither stored nor written out.
const MAX_WRITTEN_ZEROS: u64 = 16 << 20;

/// Bytes at an address. A segment never wraps at 2^64.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Segment {
    pub at: u64,
    pub bytes: Vec<u8>,
    /// The bits that `$readmemh` gave as X or Z: empty, or as long as `bytes`.
    pub unknown: Vec<u8>,
    /// How many zeros follow `bytes`, as for a `.bss` or a heap. They take no room, here or in the
    /// model, and never replace the bytes of another segment.
    pub zeros: u64,
}

impl Segment {
    pub fn new(at: u64, bytes: Vec<u8>) -> Result<Self> {
        check_end(at, bytes.len() as u64)?;
        Ok(Self { at, bytes, ..Self::default() })
    }

    /// The addresses of `bytes`.
    pub fn range(&self) -> Range<u64> {
        self.at..self.at + self.bytes.len() as u64
    }

    /// The addresses of the zeros that follow `bytes`.
    pub fn zero_range(&self) -> Range<u64> {
        self.range().end..self.range().end + self.zeros
    }
}

fn check_end(at: u64, length: u64) -> Result<u64> {
    let past = || Error::usage(format_args!("{length} bytes at {at:#x} reach the end of memory"));
    at.checked_add(length).ok_or_else(past)
}

fn check_size(bytes: u64) -> Result<()> {
    let too_large = || Error::limit("the program fills more than 1 GiB");
    if bytes > MAX_IMAGE_BYTES { Err(too_large()) } else { Ok(()) }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Program {
    /// Where it starts. Raw and `$readmemh` images do not say.
    pub entry: Option<u64>,
    /// Where two overlap, the later one wins.
    pub segments: Vec<Segment>,
    /// The ranges that hold instructions: all of a raw or `$readmemh` image.
    pub code: Vec<Range<u64>>,
    /// The ranges to which start-up code copies instructions, to run them there.
    pub copied_code: Vec<Range<u64>>,
    /// The bytes at the start of the first segment that are an ELF file's own headers. They are
    /// loaded, but as with objcopy they are no part of a raw image.
    pub header_bytes: u64,
    pub symbols: BTreeMap<String, u64>,
    /// What was read, but perhaps not as its author meant. Each names its file.
    pub warnings: Vec<String>,
}

impl Program {
    /// Reads a file whose first bytes or name show its format, or else assembly.
    pub fn load(path: &Path, revision: Revision) -> Result<Self> {
        Reading::default().open(path)?.program(Some(revision))
    }

    /// A program that says nothing about itself.
    pub fn image(segments: Vec<Segment>) -> Self {
        Self { code: segments.iter().map(Segment::range).collect(), segments, ..Self::default() }
    }

    /// The addresses of a raw image: from the lowest byte to the highest, less the zeros that end a
    /// segment.
    pub fn raw_range(&self) -> Result<Range<u64>> {
        let mut ranges: Vec<_> = self.segments.iter().map(Segment::range).collect();
        ranges.iter_mut().take(1).for_each(|first| first.start += self.header_bytes);
        ranges.retain(|range| !range.is_empty());
        let start = ranges.iter().map(|range| range.start).min().unwrap_or(0);
        let end = ranges.iter().map(|range| range.end).max().unwrap_or(0);
        check_size(end - start).map(|()| start..end)
    }

    /// The bytes of [`raw_range`](Self::raw_range), with zeros in the gaps.
    pub fn to_raw(&self) -> Result<Vec<u8>> {
        let range = self.raw_range()?;
        let mut image = vec![0; (range.end - range.start) as usize];
        for Segment { at, bytes, .. } in &self.segments {
            let skipped = range.start.saturating_sub(*at) as usize;
            if let Some(bytes @ [_, ..]) = bytes.get(skipped..) {
                let offset = at.saturating_sub(range.start) as usize;
                image[offset..][..bytes.len()].copy_from_slice(bytes);
            }
        }
        Ok(image)
    }

    /// An executable with one load segment for each segment, and with sections and symbols.
    pub fn to_elf(&self, revision: Revision) -> Result<Vec<u8>> {
        elf::write(revision, self)
    }

    /// Loads it into a memory in which nothing has been written yet.
    pub fn write_to(&self, memory: &mut Memory) {
        for Segment { at, bytes, unknown, .. } in &self.segments {
            memory.write(*at, bytes, unknown);
        }
    }

    fn memory(&self) -> Memory {
        let mut memory = Memory::default();
        self.write_to(&mut memory);
        memory
    }

    pub fn is_code(&self, address: u64) -> bool {
        self.code.iter().chain(&self.copied_code).any(|range| range.contains(&address))
    }

    /// The code as (address, word, bytes), in the order of the file. A word that the end of its
    /// range cuts is shorter than its low bits say.
    pub fn words(&self, revision: Revision) -> impl Iterator<Item = (u64, u64, usize)> + use<> {
        let (memory, mut ranges, mut range) = (self.memory(), self.code.clone().into_iter(), 0..0);
        std::iter::from_fn(move || {
            while range.is_empty() {
                range = ranges.next()?;
            }
            let (pc, mut bytes) = (range.start, [0; 8]);
            let left = (range.end - pc).min(8) as usize;
            memory.read(pc, &mut bytes[..left]);
            let word = u64::from_le_bytes(bytes);
            let length = isa::length(revision, word).min(left);
            range.start += length as u64;
            Some((pc, word & u64::MAX >> (64 - 8 * length), length))
        })
    }

    /// Writes the code with its addresses, words and labels.
    pub fn write_listing(&self, revision: Revision, out: &mut dyn Write) -> std::io::Result<()> {
        let labels: BTreeMap<_, _> = self.symbols.iter().map(|(name, at)| (*at, name)).collect();
        self.words(revision).try_for_each(|(pc, word, bytes)| {
            if let Some(name) = labels.get(&pc) {
                writeln!(out, "{}:", name.escape_debug())?;
            }
            let text = isa::disassemble(revision, pc, word, bytes);
            let word = format!("{word:0digits$x}", digits = 2 * bytes);
            writeln!(out, "{pc:8x}:  {word:<12}  {text}")
        })
    }
}
