//! Reads and changes the model's state. Each change takes effect after the steps so far.

use std::ops::{Range, RangeInclusive};
use std::path::Path;

use super::{Cosim, Status};
use crate::base::text::{self, Hex, same_name};
use crate::data::ByteRun;
use crate::data::record::Setup;
use crate::data::tile::{Shape, Storage};
use crate::formats::trace::Event;
use crate::num::DType;
use crate::program::{Format, Program, Reading, Segment};
use crate::target::block_isa::tile::Profile;
use crate::target::c220;
use crate::{Error, ErrorKind, Isa, Result};

/// The length of one read or write through C or Python, which must be within the limit.
pub fn transfer_length(length: u64) -> Result<usize> {
    match length {
        ..=0x4000_0000 => Ok(length as usize),
        _ => Err(Error::limit(format_args!("{length} bytes: one call moves at most 1 GiB"))),
    }
}

fn known(at: u64, bytes: &[u8]) -> ByteRun<'_> {
    ByteRun { at, bytes, unknown: &[] }
}

impl Cosim {
    pub(super) fn set_up(&mut self, setup: Setup) -> Result<Status> {
        let stopped = self.board.is_stopped();
        if self.finished {
            return Err(Error::usage("the run is finished; open a new instance"));
        }
        let event = self.trace.is_some().then(|| Event::Setup(setup.clone()));
        if !stopped {
            // A change past a limit was one that the DUT saw, so the model no longer follows it.
            self.board.setup(setup).map_err(|error| match error.kind() {
                ErrorKind::Limit => self.refuse(error),
                _ => error,
            })?;
        }
        self.conclude(|| event.expect("there is a trace"), stopped)
    }

    /// Writes the model's memory.
    pub fn write_memory(&mut self, address: u64, bytes: &[u8]) -> Result<()> {
        self.write_masked_memory(address, bytes, &[])
    }

    /// The same, where `unknown` marks the bits that become don't-cares. It is empty or as long as
    /// `bytes`.
    pub fn write_masked_memory(
        &mut self,
        address: u64,
        bytes: &[u8],
        unknown: &[u8],
    ) -> Result<()> {
        let run = ByteRun { at: address, bytes, unknown };
        run.check()?;
        self.set_up(Setup::Memory(run.into())).map(drop)
    }

    /// Fills `bytes` from the model's memory. Returns their don't-care bits, or nothing if there
    /// are none.
    pub fn read_memory(&self, address: u64, bytes: &mut [u8]) -> Result<Vec<u8>> {
        self.board.view(|model| Ok(model.machine.memory().read(address, bytes)))
    }

    /// Writes a register, a control register, `pc` or `status`, by name.
    pub fn write_reg(&mut self, name: &str, value: u64) -> Result<()> {
        let value = Hex(value);
        let setup = match name {
            _ if same_name(name, "pc") => Setup::Pc(value),
            _ if same_name(name, "status") => Setup::Status(value),
            _ => Setup::Reg { number: self.isa().reg_named(name)?.0, value },
        };
        self.set_up(setup).map(drop)
    }

    /// Reads a register, a control register, `pc` or `status`, by name.
    pub fn read_reg(&self, name: &str) -> Result<u64> {
        self.board.view(|model| match name {
            _ if same_name(name, "pc") => Ok(model.machine.pc()),
            _ if same_name(name, "status") => Ok(model.machine.status()),
            _ => model.machine.reg(self.isa().reg_named(name)?),
        })
    }

    /// Creates a tile of don't-cares. `name` is a tile such as `t#1`, or a hand such as `t` to push
    /// a new one. `shape` is `NAME=VALUE` words: `type`, `rows` and `cols`, and optionally
    /// `valid_rows`, `valid_cols`, `layout` and `size` in bytes.
    pub fn create_tile(&mut self, name: &str, shape: &str) -> Result<()> {
        let (shape, size) = parse_shape(self.isa(), shape).map_err(|error| error.at(name))?;
        let data = known(0, &[]).into();
        self.set_up(Setup::Tile { name: name.into(), shape, size, data }).map(drop)
    }

    /// Overwrites part of a tile.
    pub fn write_tile(&mut self, name: &str, offset: u64, bytes: &[u8]) -> Result<()> {
        self.write_masked_tile(name, offset, bytes, &[])
    }

    /// The same, with a mask as for [`write_masked_memory`](Self::write_masked_memory).
    pub fn write_masked_tile(
        &mut self,
        name: &str,
        offset: u64,
        bytes: &[u8],
        unknown: &[u8],
    ) -> Result<()> {
        let run = ByteRun { at: offset, bytes, unknown };
        run.check()?;
        self.set_up(Setup::TileData { name: name.into(), data: run.into() }).map(drop)
    }

    /// The capacity of a tile in bytes.
    pub fn tile_size(&self, name: &str) -> Result<usize> {
        self.board.view(|model| Ok(model.machine.tile(name)?.bytes.len()))
    }

    /// Fills `bytes` from a tile. Returns their don't-care bits, or nothing if there are none.
    pub fn read_tile(&self, name: &str, offset: u64, bytes: &mut [u8]) -> Result<Vec<u8>> {
        let tile = self.board.view(|model| model.machine.tile(name))?;
        let range = tile.range(offset, bytes.len()).map_err(|error| error.at(name))?;
        bytes.copy_from_slice(&tile.bytes[range.clone()]);
        Ok(tile.unknown.get(range).unwrap_or_default().to_vec())
    }

    /// Loads a file into memory. `format` is `elf`, `asm`, `readmemh`, `raw` or `npy`, or empty to
    /// go by the file. The last three are placed at `address`; the first two set the pc.
    /// `readmemh word_bytes=4` also gives the width of the memory for which the file was written.
    /// Words that retire from the file are checked against memory.
    pub fn load(&mut self, path: impl AsRef<Path>, format: &str, address: u64) -> Result<()> {
        let reading = Reading::parse(format, address)?;
        let file = reading.open(path.as_ref())?;
        self.load_program(&match (self.isa().revision(), file.format) {
            (None, Format::Assembly) => file.assemble(c220::Program::assemble)?.image,
            (revision, _) => file.program(revision)?,
        })
    }

    /// Loads a program that has been read. Its warnings go into the result.
    #[doc(hidden)]
    pub fn load_program(&mut self, program: &Program) -> Result<()> {
        program.warnings.iter().for_each(|warning| self.board.warn_of_input(warning.clone()));
        let zeros = program.segments.iter().map(Segment::zero_range);
        zeros.filter(|range| !range.is_empty()).try_for_each(|range| self.clear(range))?;
        program.setups().try_for_each(|setup| self.set_up_each_stream(setup))
    }

    /// Makes a range read as zero. Only what was written before needs a write, so a range of any
    /// size costs no memory.
    fn clear(&mut self, range: Range<u64>) -> Result<()> {
        let written = self.board.view(|model| Ok(model.machine.memory().written_within(range)))?;
        written.into_iter().try_for_each(|part| {
            self.write_memory(part.start, &vec![0; (part.end - part.start) as usize])
        })
    }

    /// Makes the model take what is loaded from these addresses from the DUT.
    pub fn volatile_memory(&mut self, range: RangeInclusive<u64>) -> Result<()> {
        let (first, last) = (Hex(*range.start()), Hex(*range.end()));
        if first > last {
            return Err(Error::usage(format_args!(
                "the range {first}..{last} ends before it starts"
            )));
        }
        self.set_up(Setup::VolatileMemory { first, last }).map(drop)
    }

    /// Makes the model take a register from the DUT: each read of a control register, each write
    /// of any other.
    pub fn volatile_reg(&mut self, name: &str) -> Result<()> {
        self.set_up(Setup::VolatileReg { number: self.isa().reg_named(name)?.0 }).map(drop)
    }

    /// Takes a trap that the model cannot predict, such as an interrupt, before the next step.
    pub fn inject_trap(&mut self, cause: u64, argument: u64) -> Result<Status> {
        self.set_up(Setup::Trap { cause: Hex(cause), argument: Hex(argument) })
    }
}

fn parse_shape(isa: Isa, words: &str) -> Result<(Shape, u32)> {
    const NAMES: [&str; 7] = ["type", "layout", "rows", "cols", "valid_rows", "valid_cols", "size"];
    let mut values = [None; NAMES.len()];
    for word in words.split_whitespace() {
        let (name, value) = text::assignment(word)?;
        values[crate::base::setting::position(&NAMES, name)?] = Some(value);
    }
    let missing = |index: usize| Error::usage(format_args!("the shape has no {}", NAMES[index]));
    let number = |index: usize, default: Option<u64>| {
        let value = values[index].map(text::number).transpose()?.or(default);
        u32::try_from(value.ok_or_else(|| missing(index))?)
            .map_err(|_| Error::limit(format_args!("{} does not fit 32 bits", NAMES[index])))
    };
    let dtype: DType = values[0].ok_or_else(|| missing(0))?.parse()?;
    let storage = values[1].map_or(Ok(Storage::Nd), str::parse)?;
    let layout = match isa.revision() {
        Some(revision) => (Profile::of(revision).layout)(storage, dtype),
        None => storage.pto(dtype),
    };
    let (rows, cols) = (number(2, None)?, number(3, None)?);
    let (valid_rows, valid_cols) = (number(4, Some(rows.into()))?, number(5, Some(cols.into()))?);
    let shape = Shape { dtype, rows, cols, valid_rows, valid_cols, layout, predicate: false };
    Ok((shape, number(6, Some(shape.storage_bytes()))?))
}

impl Program {
    /// The changes that load it into a memory in which nothing has been written yet.
    pub fn setups(&self) -> impl Iterator<Item = Setup> {
        let data = self.segments.iter().filter(|it| !it.bytes.is_empty()).map(|it| ByteRun {
            at: it.at,
            bytes: &it.bytes,
            unknown: &it.unknown,
        });
        let code = self.code.iter().filter(|range| !range.is_empty());
        let code =
            code.map(|range| Setup::Code { first: Hex(range.start), last: Hex(range.end - 1) });
        data.map(|run| Setup::Memory(run.into()))
            .chain(code)
            .chain(self.entry.map(Hex).map(Setup::Pc))
    }
}
