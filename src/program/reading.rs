//! The formats of program files, and what a reader may say about a file.

use std::path::Path;

use super::assembly::{Source, assemble_source};
use super::{Program, Segment, elf, npy, readmemh};
use crate::base::{file, text};
use crate::isa::Revision;
use crate::{Error, Result};

crate::choice! {
    /// A kind of program file.
    pub enum Format {
        Assembly = "asm", Elf = "elf", Readmemh = "readmemh", Raw = "raw", Npy = "npy",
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
            "npy" => Some(Self::Npy),
            _ => None,
        }
    }

    /// The format that a file's first bytes show.
    fn of_contents(bytes: &[u8]) -> Option<Self> {
        let marks = [(&object::elf::ELFMAG[..], Self::Elf), (npy::MAGIC, Self::Npy)];
        marks.into_iter().find(|(mark, _)| bytes.starts_with(mark)).map(|(_, format)| format)
    }
}

/// What a file does not say about itself.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// Without it, the file's first bytes or its name decide, and else it is assembly.
    pub format: Option<Format>,
    /// Where a raw, `$readmemh` or NumPy image starts.
    pub base: u64,
    /// The width of the memory for which a `$readmemh` file was written.
    pub word_bytes: Option<usize>,
    /// Symbols that assembly may use without defining them.
    pub symbols: Vec<(String, u64)>,
}

/// A file that has been read, but not yet understood.
pub struct ProgramFile<'a> {
    pub format: Format,
    /// Nothing said that it is assembly.
    is_guessed: bool,
    bytes: Vec<u8>,
    name: String,
    reading: &'a Reading,
}

impl Reading {
    /// Reads the hooks' words for a format: its name, `word_bytes=N`, both or neither.
    pub fn parse(words: &str, base: u64) -> Result<Self> {
        let mut reading = Self { base, ..Self::default() };
        for word in words.split_whitespace() {
            match word.split_once('=') {
                Some((name, value)) if text::same_name(name, "word_bytes") => {
                    reading.word_bytes = Some(readmemh::parse_word_bytes(value)?);
                }
                _ => reading.format = Some(word.parse()?),
            }
        }
        Ok(reading)
    }

    pub fn open(&self, path: &Path) -> Result<ProgramFile<'_>> {
        let (bytes, name) = (file::read(path)?, path.display().to_string());
        let shown = Format::of_contents(&bytes).or(Format::of_name(path));
        let format = self.format.or(shown).or(self.word_bytes.map(|_| Format::Readmemh));
        if self.word_bytes.is_some() && format != Some(Format::Readmemh) {
            return Err(Error::usage("only a $readmemh file has a word size").at(name));
        }
        let is_guessed = format.is_none();
        let format = format.unwrap_or(Format::Assembly);
        Ok(ProgramFile { format, is_guessed, bytes, name, reading: self })
    }
}

impl ProgramFile<'_> {
    /// Gives its text to an assembler.
    pub fn assemble<T>(&self, assembler: impl FnOnce(Source) -> Result<T>) -> Result<T> {
        let text = file::text(&self.bytes);
        let assembled = match text.contains('\0') {
            true => Err(Error::usage("this is neither an ELF file nor text").at(&self.name)),
            false => {
                assembler(Source { text: &text, name: &self.name, symbols: &self.reading.symbols })
            }
        };
        assembled.map_err(|error| match self.is_guessed {
            true => error.with_note(
                "it was read as assembly: name another format, such as readmemh or raw, with \
                 --format (asm: --input-format; the hooks: `format`)",
            ),
            false => error,
        })
    }

    /// A target without a `revision` has no instruction words, and takes images only.
    pub fn program(self, revision: Option<Revision>) -> Result<Program> {
        let (name, base) = (&self.name, self.reading.base);
        let program = match (self.format, revision) {
            (Format::Readmemh, _) => {
                return readmemh::read(&file::text(&self.bytes), name, self.reading);
            }
            (Format::Assembly, Some(revision)) => {
                let program = self.assemble(|source| assemble_source(revision, source))?;
                let empty = || Error::usage("the file holds no instructions or data");
                Some(program).filter(|program| !program.segments.is_empty()).ok_or_else(empty)
            }
            (Format::Elf, Some(revision)) => elf::read(revision, &self.bytes),
            (Format::Raw, _) => Segment::new(base, self.bytes).map(|it| Program::image(vec![it])),
            (Format::Npy, _) => npy::Array::parse(&self.bytes).and_then(|array| {
                Ok(Program {
                    segments: vec![Segment::new(base, array.bytes)?],
                    ..Program::default()
                })
            }),
            (Format::Assembly | Format::Elf, None) => {
                Err(Error::usage("this target has no instruction words, so it takes no ELF file"))
            }
        };
        program.map_err(|error| error.at(name))
    }
}

/// The bytes that `--load` puts in memory: a NumPy file's array, or else the whole file.
pub fn read_data(path: &Path) -> Result<Vec<u8>> {
    let bytes = file::read(path)?;
    if !bytes.starts_with(npy::MAGIC) && !npy::is_numpy_name(path) {
        return Ok(bytes);
    }
    npy::Array::parse(&bytes).map(|array| array.bytes).map_err(|error| error.at(path.display()))
}
