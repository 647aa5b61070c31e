//! Writes a trace, plain or with zstd.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{Event, Header, Retired};
use crate::base::text::Hex;
use crate::data::record::{Instruction, PE_COUNT, Setup, Step};
use crate::{Error, Result};

const BUFFER_BYTES: usize = 1 << 20;
/// How every trace starts. The digit of its version follows.
const OPENING: &[u8] = br#"{"format":"tilecosim-trace","version":"#;
/// The length of the opening with its digit.
const STAMP_BYTES: u8 = OPENING.len() as u8 + 1;
/// What makes the stamp a zstd frame of its own, in which the digit stands uncompressed (RFC 8878):
/// the magic number, "single segment", the content's size, and the header of a last, raw block.
const RAW_FRAME: [u8; 9] = {
    let block = ((STAMP_BYTES as u32) << 3 | 1).to_le_bytes();
    [0x28, 0xb5, 0x2f, 0xfd, 0x20, STAMP_BYTES, block[0], block[1], block[2]]
};

/// The file only ever grows by whole lines, and by whole zstd frames, so that what a killed run
/// leaves behind can be read. It is version 1 until it is given something that needs version 2;
/// then the digit in its header is overwritten, before that line is written.
pub struct Writer {
    file: File,
    path: PathBuf,
    compressed: bool,
    /// The id of the process that created it. A copy in a forked process writes nothing.
    owner: u32,
    is_version_1: bool,
    buffer: Vec<u8>,
    /// For [`model_step`](Self::model_step): the steps so far, the PE whose stream they are in, and
    /// the tag of each stream's open tile block.
    steps: u64,
    pe: usize,
    open_blocks: [Option<u64>; PE_COUNT],
}

impl Writer {
    /// The most data in one line.
    pub const CHUNK_BYTES: usize = 1 << 16;

    /// Starts a trace. A name that ends in `.zst` is compressed.
    pub fn create(path: &Path, header: &Header) -> Result<Self> {
        let file = File::create(path).map_err(|cause| Error::io(path, cause))?;
        let compressed = path.extension().is_some_and(|extension| extension == "zst");
        let mut writer = Self {
            file,
            path: path.into(),
            compressed,
            owner: std::process::id(),
            is_version_1: header.fits_version_1(),
            buffer: Vec::new(),
            steps: 0,
            pe: 0,
            open_blocks: [None; PE_COUNT],
        };
        writer.line(header)?;
        writer.buffer[OPENING.len()] = if writer.is_version_1 { b'1' } else { b'2' };
        if compressed {
            let stamp = writer.buffer.drain(..=OPENING.len());
            let frame: Vec<u8> = RAW_FRAME.into_iter().chain(stamp).collect();
            writer.file.write_all(&frame).map_err(|cause| Error::io(path, cause))?;
        }
        writer.flush()?;
        Ok(writer)
    }

    /// Makes the trace version 2. [`write`](Self::write) does so for a new kind of event; call this
    /// where an old kind carries something that a reader of version 1 would refuse or misread.
    pub fn require_version_2(&mut self) -> Result<()> {
        if std::mem::take(&mut self.is_version_1) && self.owner == std::process::id() {
            let digit = OPENING.len() + if self.compressed { RAW_FRAME.len() } else { 0 };
            self.file.write_all_at(b"2", digit as u64).map_err(|cause| {
                let need = "this trace needs version 2, so it must go to a file and not a pipe";
                Error::io(&self.path, format_args!("{need}: {cause}"))
            })?;
        }
        Ok(())
    }

    pub fn write(&mut self, event: &Event) -> Result<()> {
        if self.is_version_1 && !event.fits_version_1() {
            self.require_version_2()?;
        }
        match event {
            Event::Setup(Setup::Memory(data)) if data.bytes.len() > Self::CHUNK_BYTES => {
                let mut pieces = data.run().chunks(Self::CHUNK_BYTES);
                pieces.try_for_each(|run| self.line(&Event::Setup(Setup::Memory(run.into()))))
            }
            _ => self.line(event),
        }
    }

    /// Makes what follows part of the stream of PE `pe`.
    pub fn select_pe(&mut self, pe: usize) -> Result<()> {
        match std::mem::replace(&mut self.pe, pe) == pe {
            true => Ok(()),
            false => self.write(&Event::SelectPe { pe: pe as u8 }),
        }
    }

    /// Records one step of the model as a faultless in-order DUT would report it. End the trace
    /// with [`Event::Finish`] and [`flush`](Self::flush).
    pub fn model_step(&mut self, pc: u64, instruction: &Instruction, step: &Step) -> Result<()> {
        self.steps += 1;
        let tag = self.steps;
        self.write(&Event::Step(Retired::new(tag, pc, instruction, tag)))?;
        if step.ended_block
            && let Some(tag) = self.open_blocks[self.pe].take()
        {
            let reports = &mut Event::reports_by_pe(tag, &step.block);
            reports.filter(|event| !is_next_pc(event)).try_for_each(|event| self.write(&event))?;
            self.write(&Event::Complete { tag: Hex(tag) })?;
        }
        if step.opened_block {
            self.open_blocks[self.pe] = Some(tag);
            let reports = &mut Event::reports(tag, &step.own);
            return reports.filter(is_next_pc).try_for_each(|event| self.write(&event));
        }
        Event::reports(tag, &step.own).try_for_each(|event| self.write(&event))?;
        self.write(&Event::Complete { tag: Hex(tag) })
    }

    fn line(&mut self, value: &impl Serialize) -> Result<()> {
        serde_json::to_writer(&mut self.buffer, value)
            .map_err(|cause| Error::io(&self.path, cause))?;
        self.buffer.push(b'\n');
        if self.buffer.len() < BUFFER_BYTES { Ok(()) } else { self.flush() }
    }

    /// Hands every line so far to the operating system.
    pub fn flush(&mut self) -> Result<()> {
        if self.owner != std::process::id() {
            self.buffer.clear();
        }
        let written: io::Result<()> = match self.compressed && !self.buffer.is_empty() {
            true => {
                zstd::bulk::compress(&self.buffer, 1).and_then(|frame| self.file.write_all(&frame))
            }
            false => self.file.write_all(&self.buffer),
        };
        self.buffer.clear();
        written.map_err(|cause| Error::io(&self.path, cause))
    }
}

fn is_next_pc(event: &Event) -> bool {
    matches!(event, Event::Value { field: crate::data::record::Field::NextPc, .. })
}
