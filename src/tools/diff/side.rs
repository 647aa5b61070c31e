//! One trace as a stream of rows, with a bounded view of those to come.

use std::collections::VecDeque;

use super::Options;
use super::events::{Events, Item};
use super::row::{self, Body, Record, Row};
use super::shadow::Shadow;
use tilecosim::check::{Effect, Kind, Observed};
use tilecosim::formats::linxcore::keys::{Key, Keys};
use tilecosim::formats::linxcore::{Commit, Dialect, Reader};
use tilecosim::{Error, Isa, Result};

/// How far the diff looks ahead to realign, in rows and in the data that they hold.
pub const WINDOW_ROWS: usize = 1024;
const WINDOW_BYTES: u64 = 64 << 20;

pub enum Rows {
    /// Ours, with the model beside it if the other is ours too.
    Own(Box<Events>, Option<Box<Shadow>>),
    /// LinxCore's, row by row, against another such trace.
    Keys(Reader),
    /// LinxCore's, instruction by instruction, against one of ours.
    Joined(Reader),
}

pub struct Side {
    pub rows: Rows,
    isa: Isa,
    ignored: Observed,
    /// It is forgotten once it is reached.
    pub start_pc: Option<u64>,
    stop_pc: Option<u64>,
    /// The rows that are read and not yet compared.
    pub ahead: VecDeque<Row>,
    /// No more rows will be read, because of the end, the stop pc or `error`.
    pub ended: bool,
    pub stopped: bool,
    /// A broken line, which counts only once the rows before it are compared.
    pub error: Option<Error>,
    /// The rows read, and those of them that have been compared or found to have no partner.
    read: u64,
    pub taken: u64,
}

fn size(row: &Row) -> u64 {
    match &row.body {
        Body::Keys(commit) => commit.text_bytes(),
        Body::Record(record) => {
            let data = [Effect::Tile, Effect::Store, Effect::Load];
            data.iter().map(|&effect| row::amount(&record.effects, effect)).sum()
        }
    }
}

impl Side {
    pub fn new(rows: Rows, isa: Isa, ignored: Observed, options: &Options) -> Self {
        let Options { start_pc, stop_pc, .. } = *options;
        let (ahead, ended, stopped, error, read, taken) = Default::default();
        Self { rows, isa, ignored, start_pc, stop_pc, ahead, ended, stopped, error, read, taken }
    }

    /// Reads until `count` rows are ahead, or the trace ends.
    #[inline]
    pub fn fill(&mut self, count: usize, keys: &mut Keys) {
        while self.ahead.len() < count && !self.ended {
            match self.next(keys) {
                Ok(Some(row)) if self.start_pc.is_some_and(|start| start != row.pc) => {
                    self.recycle(Some(row));
                }
                Ok(Some(mut row)) => {
                    if let Some(record) = row.record_mut() {
                        record.ignore(self.ignored);
                    }
                    self.start_pc = None;
                    self.stopped = self.stop_pc == Some(row.pc);
                    self.ended = self.stopped;
                    self.ahead.push_back(row);
                }
                other => {
                    self.ended = true;
                    self.error = other.err();
                }
            }
        }
    }

    /// Reads what a filter left out, if the trace has a last line that says how its run ended.
    pub fn read_to_end(&mut self, keys: &mut Keys) -> Result<()> {
        self.error.take().map_or(Ok(()), Err)?;
        match &mut self.rows {
            Rows::Own(events, _) => while events.read()?.is_some() {},
            Rows::Keys(reader) | Rows::Joined(reader) => {
                while reader.socket.awaits_end
                    && let Some(commit) = reader.read(keys)?
                {
                    reader.recycle(commit);
                }
            }
        }
        Ok(())
    }

    /// Reads as far ahead as the window allows.
    pub fn fill_window(&mut self, keys: &mut Keys) {
        let mut held: u64 = self.ahead.iter().map(size).sum();
        while held < WINDOW_BYTES && self.ahead.len() < WINDOW_ROWS && !self.ended {
            self.fill(self.ahead.len() + 1, keys);
            held += self.ahead.back().map_or(0, size);
        }
    }

    #[inline]
    fn next(&mut self, keys: &mut Keys) -> Result<Option<Row>> {
        self.read += 1;
        let place = |commit: &Commit| (commit.line, commit.pc(), commit.get(Key::Cycle));
        let ((line, pc, cycle), body) = match &mut self.rows {
            Rows::Own(events, shadow) => return own_row(events, shadow.as_deref_mut()),
            Rows::Keys(reader) => match reader.read(keys)? {
                Some(commit) => (place(&commit), Body::Keys(commit)),
                None => return Ok(None),
            },
            Rows::Joined(reader) => {
                let Some(joined) = reader.read_retirement(keys, self.isa)? else { return Ok(None) };
                let record = Record {
                    effects: joined.effects,
                    gaps: joined.gaps,
                    ..Record::new(joined.first.instruction(self.isa), joined.shows)
                };
                let row = (place(&joined.first), Body::Record(record.into()));
                reader.recycle(joined.first);
                row
            }
        };
        Ok(Some(Row { number: self.read, line, pc, cycle, body }))
    }

    /// Takes the first row ahead.
    #[inline]
    pub fn take(&mut self) -> Option<Row> {
        self.ahead.pop_front().inspect(|_| self.taken += 1)
    }

    #[inline]
    pub fn recycle(&mut self, row: Option<Row>) {
        match (&mut self.rows, row.map(|row| row.body)) {
            (Rows::Keys(reader), Some(Body::Keys(commit))) => reader.recycle(commit),
            (Rows::Own(events, shadow), Some(Body::Record(mut record))) if record.is_small() => {
                if let Some((shadow, modelled)) = shadow.as_mut().zip(record.modelled.take()) {
                    shadow.recycle(modelled);
                }
                events.recycle(record);
            }
            _ => {}
        }
    }

    /// Its reader, if it is in one of LinxCore's dialects.
    #[inline]
    pub fn reader(&self) -> Option<&Reader> {
        match &self.rows {
            Rows::Own(..) => None,
            Rows::Keys(reader) | Rows::Joined(reader) => Some(reader),
        }
    }

    pub fn dialect(&self) -> Dialect {
        self.reader().map_or(Dialect::Tilecosim, |reader| reader.dialect)
    }

    pub fn name(&self) -> &str {
        match &self.rows {
            Rows::Own(events, _) => events.reader.lines.name(),
            Rows::Keys(reader) | Rows::Joined(reader) => reader.lines.name(),
        }
    }

    /// What is wrong with the trace itself, as far as it has been read.
    pub fn failure(&self) -> Option<(Kind, String)> {
        match &self.rows {
            Rows::Own(events, shadow) => {
                events.failure.clone().or_else(|| shadow.as_ref()?.failure.clone())
            }
            Rows::Keys(reader) | Rows::Joined(reader) => reader.socket.failure_at_last_line(),
        }
    }
}

fn own_row(events: &mut Events, mut shadow: Option<&mut Shadow>) -> Result<Option<Row>> {
    loop {
        if let Some(row) = shadow.as_mut().and_then(|shadow| shadow.pop(false)) {
            return Ok(Some(row));
        }
        match (events.read()?, &mut shadow) {
            (None, shadow) => return Ok(shadow.as_mut().and_then(|shadow| shadow.pop(true))),
            (Some(item), Some(shadow)) => shadow.push(item),
            (Some(Item::Row(row)), None) => return Ok(Some(row)),
            (Some(_), None) => {}
        }
    }
}
