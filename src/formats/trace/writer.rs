//! Writes a trace, plain or with zstd.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{Event, Header, Retired};
use crate::base::text::Hex;
use crate::data::record::{Instruction, Setup, Step};
use crate::{Error, Result};

const BUFFER_BYTES: usize = 1 << 20;

/// The file only ever grows by whole lines, and by whole zstd frames, so that what a killed run
/// leaves behind can be read.
pub struct Writer {
    file: File,
    path: PathBuf,
    compressed: bool,
    buffer: Vec<u8>,
    /// For [`model_step`](Self::model_step): the steps so far, and the open tile block's tag.
    steps: u64,
    open_block: Option<u64>,
}

impl Writer {
    /// The most data in one line.
    pub const CHUNK_BYTES: usize = 1 << 16;

    /// Starts a trace. A name that ends in `.zst` is compressed.
    pub fn create(path: &Path, header: &Header) -> Result<Self> {
        let file = File::create(path).map_err(|cause| Error::io(path, cause))?;
        let compressed = path.extension().is_some_and(|extension| extension == "zst");
        let (path, buffer) = (path.into(), Vec::new());
        let mut writer = Self { file, path, compressed, buffer, steps: 0, open_block: None };
        writer.line(header)?;
        writer.flush()?;
        Ok(writer)
    }

    pub fn write(&mut self, event: &Event) -> Result<()> {
        match event {
            Event::Setup(Setup::Memory(data)) if data.bytes.len() > Self::CHUNK_BYTES => {
                let mut pieces = data.run().chunks(Self::CHUNK_BYTES);
                pieces.try_for_each(|run| self.line(&Event::Setup(Setup::Memory(run.into()))))
            }
            _ => self.line(event),
        }
    }

    /// Records one step of the model as a faultless in-order DUT would report it. End the trace
    /// with [`Event::Finish`] and [`flush`](Self::flush).
    pub fn model_step(&mut self, pc: u64, instruction: &Instruction, step: &Step) -> Result<()> {
        self.steps += 1;
        let tag = self.steps;
        self.write(&Event::Step(Retired::new(tag, pc, instruction, tag)))?;
        if step.ended_block
            && let Some(tag) = self.open_block.take()
        {
            let reports = &mut Event::reports(tag, &step.block);
            reports.filter(|event| !is_next_pc(event)).try_for_each(|event| self.write(&event))?;
            self.write(&Event::Complete { tag: Hex(tag) })?;
        }
        if step.opened_block {
            self.open_block = Some(tag);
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
