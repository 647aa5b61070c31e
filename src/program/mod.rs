//! A program as an image of memory, and the files that hold one.

mod assembly;
mod elf;
mod readmemh;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use crate::base::file;
use crate::data::memory::Memory;
use crate::isa::{self, Revision};
use crate::{Error, Result};
pub use assembly::{DATA_ORIGIN, TEXT_ORIGIN, assemble};

/// The most bytes that one program may fill. The zeros that end a segment do not count.
pub const MAX_IMAGE_BYTES: u64 = 1 << 30;

crate::choice! {
    /// A kind of program file.
    pub enum Format {
        Assembly = "asm", Elf = "elf", Readmemh = "readmemh", Raw = "raw",
    }
}

impl Format {
    /// The format that a file's extension names.
    pub fn of_name(path: &Path) -> Option<Self> {
        match &*path.extension()?.to_str()?.to_ascii_lowercase() {
            "s" | "asm" => Some(Self::Assembly),
            "elf" => Some(Self::Elf),
            "hex" | "mem" | "memh" | "vmem" => Some(Self::Readmemh),
            "bin" | "raw" => Some(Self::Raw),
            _ => None,
        }
    }
}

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
    pub symbols: BTreeMap<String, u64>,
}

impl Program {
    /// Reads an ELF file, or the format that the extension names, or else assembly.
    pub fn load(path: &Path, revision: Revision) -> Result<Self> {
        Self::load_as(path, Some(revision), None, 0)
    }

    /// Reads a file, as [`load`](Self::load) does unless `format` is given. `base` is where a raw
    /// or `$readmemh` image starts. A target without a `revision` takes those two only.
    pub fn load_as(
        path: &Path,
        revision: Option<Revision>,
        format: Option<Format>,
        base: u64,
    ) -> Result<Self> {
        let (bytes, name) = (file::read(path)?, path.display().to_string());
        let marked = bytes.starts_with(&object::elf::ELFMAG).then_some(Format::Elf);
        let format = format.or(marked).or(Format::of_name(path)).unwrap_or(Format::Assembly);
        let text = || {
            let binary = |_| Error::usage("this is neither an ELF file nor UTF-8 text").at(&name);
            file::text(&bytes).map_err(binary)
        };
        match (format, revision) {
            (Format::Readmemh, _) => readmemh::read(text()?, &name, base),
            (Format::Assembly, Some(revision)) => {
                let program = Some(assemble(revision, text()?, &name)?);
                let empty = || Error::usage("the file holds no instructions or data").at(&name);
                program.filter(|program| !program.segments.is_empty()).ok_or_else(empty)
            }
            (Format::Elf, Some(revision)) => elf::read(revision, &bytes).map_err(|e| e.at(name)),
            (Format::Raw, _) => {
                Ok(Self::image(vec![Segment::new(base, bytes).map_err(|error| error.at(name))?]))
            }
            _ => Err(Error::usage("this target loads raw and $readmemh images only").at(name)),
        }
    }

    /// A program that says nothing about itself.
    pub fn image(segments: Vec<Segment>) -> Self {
        Self { code: segments.iter().map(Segment::range).collect(), segments, ..Self::default() }
    }

    /// The bytes from the lowest address to the highest, with zeros in the gaps.
    pub fn to_raw(&self) -> Result<Vec<u8>> {
        let filled = || self.segments.iter().map(Segment::range).filter(|it| !it.is_empty());
        let start = filled().map(|range| range.start).min().unwrap_or(0);
        let end = filled().map(|range| range.end).max().unwrap_or(0);
        check_size(end - start)?;
        let mut bytes = vec![0; (end - start) as usize];
        self.memory().read(start, &mut bytes);
        Ok(bytes)
    }

    /// An executable with one load segment for each segment, and no sections.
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
        self.code.iter().any(|range| range.contains(&address))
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

    /// The code with its addresses, words and labels.
    pub fn listing(&self, revision: Revision) -> String {
        let labels: BTreeMap<_, _> = self.symbols.iter().map(|(name, at)| (*at, name)).collect();
        let line = |(pc, word, bytes): (u64, u64, usize)| {
            let label = labels.get(&pc).map(|name| format!("{}:\n", name.escape_debug()));
            let text = isa::disassemble(revision, pc, word, bytes);
            let word = format!("{word:0digits$x}", digits = 2 * bytes);
            format!("{}{pc:8x}:  {word:<12}  {text}\n", label.unwrap_or_default())
        };
        self.words(revision).map(line).collect()
    }
}
