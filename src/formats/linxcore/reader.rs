//! Reads the rows of a trace, and joins those of one instruction.

use std::io::Read;
use std::path::Path;

use super::commit::Commit;
use super::gaps::{Gaps, Habits};
use super::keys::{self, Key, KeySet, Keys, indices, set};
use super::parse::Parser;
use super::socket::{self, Socket};
use crate::base::file::{self, Lines};
use crate::check::{Effect, Observed};
use crate::data::record::{Effects, Reg};
use crate::formats::trace::{self, Header};
use crate::{Error, Isa, Result};

/// The most data in the rows of one instruction.
const MAX_JOINED_BYTES: usize = 128 << 20;
/// The instructions that give a row for each access.
const TEMPLATES: [&str; 3] = ["ExecuteFrame", "ExecuteMemoryCopy", "ExecuteMemorySet"];

crate::choice! {
    /// Who wrote a trace, as its first row shows.
    pub enum Dialect {
        Empty = "empty", Tilecosim = "tilecosim", Minst = "minst", Chisel = "chisel",
        Bench = "bench", Qemu = "qemu", Socket = "socket", Base = "base", Pyc = "pyc",
    }
}

/// The keys that give each dialect away. The first that fits wins; a row with none is pyc's.
const MARKS: [(Dialect, &[&str]); 6] = [
    (Dialect::Minst, &["dst0_kind", "form_id", "lifecycle"]),
    (Dialect::Chisel, &["rob_value"]),
    (Dialect::Bench, &["uop_uid"]),
    (Dialect::Qemu, &["block_kind"]),
    (Dialect::Socket, &["type"]),
    (Dialect::Base, &["len"]),
];

/// A trace of either family.
pub enum Source {
    Own(trace::Reader),
    Rows(Reader),
}

impl Source {
    /// A trace is ours if its first line names a format.
    pub fn new(bytes: Box<dyn Read + Send>, path: &Path) -> Result<Self> {
        #[derive(serde::Deserialize)]
        struct Stamp {
            format: String,
        }
        let mut lines = trace::open_lines(bytes, path)?;
        let first = lines.read()?.map(str::to_owned);
        let is_ours = |line: &&str| {
            file::json_line(line).is_ok_and(|stamp: Stamp| stamp.format.starts_with("tilecosim"))
        };
        Ok(match first.as_deref().filter(is_ours).map(Header::parse) {
            Some(header) => {
                let header = header.map_err(|error| error.at(lines.place()))?;
                Self::Own(trace::Reader { header, lines })
            }
            None => Self::Rows(Reader::new(lines, first)),
        })
    }

    pub fn header(&self) -> Option<&Header> {
        match self {
            Self::Own(reader) => Some(&reader.header),
            Self::Rows(_) => None,
        }
    }
}

/// One instruction, from all of its rows.
pub struct Retirement {
    pub first: Box<Commit>,
    pub effects: Effects,
    /// The kinds of effect that its rows would show if it had them.
    pub shows: Observed,
    /// What they may lack all the same.
    pub gaps: Gaps,
    pub opens_tile_block: bool,
}

pub struct Reader {
    pub lines: Lines,
    pub dialect: Dialect,
    pub drops_duplicate_headers: bool,
    /// Every key of the rows so far.
    pub seen: KeySet,
    pub logs: Habits,
    /// The lines that retire nothing, and the duplicate headers that were dropped.
    pub other_lines: u64,
    pub duplicates: u64,
    pub socket: Socket,
    first_line: Option<String>,
    parser: Parser,
    /// The base keys that some row has given, and those that some row had a use for and left out.
    given: KeySet,
    lacked: KeySet,
    /// The row after the last one that `parsed` gave, and the same for `read`.
    parsed_ahead: Option<Box<Commit>>,
    read_ahead: Option<Box<Commit>>,
    spare: Option<Box<Commit>>,
}

impl Reader {
    fn new(lines: Lines, first_line: Option<String>) -> Self {
        Self {
            lines,
            dialect: Dialect::Empty,
            drops_duplicate_headers: false,
            seen: 0,
            logs: Habits::default(),
            other_lines: 0,
            duplicates: 0,
            socket: Socket::default(),
            first_line,
            parser: Parser::default(),
            given: 0,
            lacked: 0,
            parsed_ahead: None,
            read_ahead: None,
            spare: None,
        }
    }

    /// The registers that a socket's `start` gives. Call it before the first read.
    pub fn boot_registers(&self) -> Result<Vec<(&'static str, u64)>> {
        let Some(line) = &self.first_line else { return Ok(Vec::new()) };
        let (mut keys, mut start) = (Keys::default(), Commit::default());
        let parsed = Parser::default().parse(line, &mut keys, &mut start);
        let registers = parsed.and_then(|()| socket::boot_registers(&start, &keys));
        registers.map_err(|error| error.at(self.lines.place()))
    }

    /// Takes back a row, to fill it again.
    pub fn recycle(&mut self, commit: Box<Commit>) {
        self.spare = Some(commit);
    }

    /// The next row that retires something.
    fn parsed(&mut self, keys: &mut Keys) -> Result<Option<Box<Commit>>> {
        if self.parsed_ahead.is_some() {
            return Ok(self.parsed_ahead.take());
        }
        let mut commit = self.spare.take().unwrap_or_default();
        loop {
            let first = self.first_line.take();
            let line = if first.is_some() { first.as_deref() } else { self.lines.read()? };
            let Some(line) = line else { return Ok(None) };
            let parsed = self.parser.parse(line, keys, &mut commit);
            match parsed.and_then(|()| self.accept(&mut commit, keys)) {
                Ok(true) => return Ok(Some(commit)),
                Ok(false) => self.other_lines += 1,
                Err(error) => return Err(error.at(self.lines.place())),
            }
        }
    }

    /// Says whether a row retires something, and refuses one that is not like the others.
    fn accept(&mut self, commit: &mut Commit, keys: &Keys) -> Result<bool> {
        let is_plain_row = commit.present & const { set(&[Key::Type, Key::Pc]) } == Key::Pc.bit();
        let is_row = is_plain_row || self.socket.follow(commit, keys)?;
        if !is_row || commit.get(Key::Valid) == Some(0) || commit.is_filler() {
            return Ok(false);
        }
        if self.dialect == Dialect::Empty {
            let has = |mark: &&str| indices(commit.present).any(|index| keys.name(index) == *mark);
            let marked = MARKS.iter().find(|(_, marks)| marks.iter().any(has));
            self.dialect = marked.map_or(Dialect::Pyc, |mark| mark.0);
            self.logs.pushes = self.dialect == Dialect::Minst;
        }
        self.lacked |= commit.settle(keys, self.dialect == Dialect::Minst)?;
        commit.line = self.lines.number();
        self.seen |= commit.present;
        self.given |= commit.live & keys::BASE;
        if let Some(index) = indices(self.given & self.lacked).next() {
            let (name, has) = (keys.name(index), commit.present >> index & 1 == 1);
            return Err(Error::usage(match has {
                true => format!("this row has `{name}`, which an earlier row lacks"),
                false => format!("this row lacks `{name}`, which earlier rows have"),
            }));
        }
        self.logs.pushes |= commit.pushes();
        Ok(true)
    }

    /// The next row.
    pub fn read(&mut self, keys: &mut Keys) -> Result<Option<Box<Commit>>> {
        if self.read_ahead.is_some() {
            return Ok(self.read_ahead.take());
        }
        let Some(commit) = self.parsed(keys)? else { return Ok(None) };
        if self.drops_duplicate_headers && commit.is_idle() {
            match self.parsed(keys)? {
                // The turns of a loop on one instruction are not duplicates.
                Some(next) if next.is_same_instruction(&commit) && !next.stays() => {
                    self.duplicates += 1;
                    return Ok(Some(next));
                }
                next => self.parsed_ahead = next,
            }
        }
        Ok(Some(commit))
    }

    /// The next instruction as the model sees it: MSET, MCOPY and the frame instructions give a row
    /// for each access, and one step.
    pub fn read_retirement(&mut self, keys: &mut Keys, isa: Isa) -> Result<Option<Retirement>> {
        let Some(first) = self.read(keys)? else { return Ok(None) };
        let decoded = first.decoded(isa);
        let handler = decoded.map_or("", |decoded| decoded.form.handler);
        let is_template = TEMPLATES.iter().any(|name| handler.starts_with(name));
        let (mut effects, mut last) = (Effects::default(), None::<Box<Commit>>);
        let mut rows_with_effects = 0;
        loop {
            let row = last.as_deref().unwrap_or(&first);
            rows_with_effects += usize::from(row.has_effect());
            let stores = row.stores().unwrap_or_else(|| row.seems_to_store(isa));
            row.report(KeySet::MAX, stores, &mut effects).map_err(|e| e.at(self.lines.place()))?;
            effects.next_pc = row.get(Key::NextPc).map(Into::into);
            if effects.stores.len() + effects.loads.len() > MAX_JOINED_BYTES {
                let message = "the rows of one instruction hold more than 128 MiB of data";
                return Err(Error::limit(message).at(self.lines.place()));
            }
            // Without `next_pc`, only the next row can tell.
            let may_go_on = row.stays() || effects.next_pc.is_none() && effects.trap.is_none();
            if !may_go_on || !is_template && (row.is_idle() || effects.next_pc.is_none()) {
                break;
            }
            self.read_ahead = self.read(keys)?;
            let Some(next) = self.read_ahead.take_if(|it| it.is_same_instruction(&first)) else {
                break;
            };
            self.spare = last.replace(next);
        }
        // A write to the zero register is discarded.
        effects.regs.retain(|write| write.reg != Reg(0));

        let opens_tile_block = decoded.is_some_and(|decoded| decoded.operation().is_some());
        let gives =
            |keys: &[Key]| first.present & keys[0].bit() != 0 && self.lacked & set(keys) == 0;
        let accesses = gives(&[Key::MemValid, Key::MemAddr, Key::MemSize]) && !opens_tile_block;
        // A row has room for one access, so that of a copy or an atomic shows as its store.
        let loads = accesses && effects.stores.is_empty();
        let shows = Observed::of(&[])
            .with(Effect::NextPc, gives(&[Key::NextPc]))
            .with(Effect::Reg, gives(&[Key::WbValid, Key::WbRd, Key::WbData]))
            .with(Effect::Trap, gives(&[Key::TrapValid, Key::TrapCause]))
            .with(Effect::Store, accesses && gives(&[Key::MemValid, Key::MemWdata]))
            .with(Effect::Load, loads && gives(&[Key::MemValid, Key::MemRdata]));
        let gaps = self.logs.gaps(decoded, &effects, rows_with_effects);
        Ok(Some(Retirement { first, effects, shows, gaps, opens_tile_block }))
    }
}
