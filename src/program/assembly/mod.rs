//! The assembler: lines, labels and layout. A mnemonic fixes its length, so one pass places every
//! label, and a second fills in those that were used before they were defined.

mod comments;
mod directive;
mod load_immediate;

use std::cell::Cell;
use std::collections::BTreeMap;

use super::{Program, Segment, check_end, check_size};
use crate::base::text::quoted;
use crate::isa::{self, Cursor, Revision, SyntaxError, Value};
use crate::{Error, Result};
pub(super) use comments::blank_comments;

/// Where `.text` starts.
pub const TEXT_ORIGIN: u64 = 0x1_0000;
/// Where `.data` starts.
pub const DATA_ORIGIN: u64 = 0x2_0000;

/// Assembles a program. An error starts with `name:line:column`.
pub fn assemble(revision: Revision, source: &str, name: &str) -> Result<Program> {
    let source = blank_comments(source, true).map_err(|error| error.at(name))?;
    let lines: Vec<_> = source.trim_start_matches('\u{feff}').lines().collect();
    let first = Pass::new(revision, None).run(&lines, name)?;
    if !first.used_forward.get() {
        return first.finish(name);
    }
    Pass::new(revision, Some(first.symbols)).run(&lines, name)?.finish(name)
}

/// Bytes that follow one another in one section.
struct Fragment {
    segment: Segment,
    has_code: bool,
    /// The index of the line that opened it.
    line: usize,
}

#[derive(Clone, Copy)]
struct Section {
    next: u64,
    /// Its latest run.
    run: Option<usize>,
}

struct Pass {
    revision: Revision,
    /// The symbols that the first pass found, in the second.
    earlier: Option<BTreeMap<String, u64>>,
    symbols: BTreeMap<String, u64>,
    used_forward: Cell<bool>,
    runs: Vec<Fragment>,
    /// `.text` and `.data`.
    sections: [Section; 2],
    section: usize,
    first_instruction: Option<u64>,
    filled: u64,
    /// The index of the current line.
    line: usize,
    repeats: directive::Repeats,
}

impl Pass {
    fn new(revision: Revision, earlier: Option<BTreeMap<String, u64>>) -> Self {
        Self {
            revision,
            earlier,
            symbols: BTreeMap::new(),
            used_forward: Cell::new(false),
            runs: Vec::new(),
            sections: [TEXT_ORIGIN, DATA_ORIGIN].map(|next| Section { next, run: None }),
            section: 0,
            first_instruction: None,
            filled: 0,
            line: 0,
            repeats: directive::Repeats::default(),
        }
    }

    fn run(mut self, lines: &[&str], name: &str) -> Result<Self> {
        while let Some(&line) = lines.get(self.line) {
            let number = self.line + 1;
            self.statement(Cursor { line, at: 0 }).map_err(|SyntaxError { at, cause }| {
                let column = line[..at].chars().count() + 1;
                Error::usage(cause).at(format_args!("{name}:{number}:{column}"))
            })?;
            self.line += 1;
        }
        match self.repeats.unclosed() {
            Some(line) => {
                Err(Error::usage(".rept has no .endr").at(format_args!("{name}:{}:1", line + 1)))
            }
            None => Ok(self),
        }
    }

    fn finish(mut self, name: &str) -> Result<Program> {
        self.runs.sort_by_key(|run| run.segment.at);
        let overlaps = |[a, b]: &&[Fragment; 2]| a.segment.range().end > b.segment.at;
        if let Some([low, high]) = self.runs.array_windows().find(overlaps) {
            let (at, other) = (high.segment.at, low.line + 1);
            let cause = format!("{at:#x} is also filled from line {other}; move one with .org");
            return Err(Error::usage(cause).at(format_args!("{name}:{}:1", high.line + 1)));
        }
        let code = self.runs.iter().filter(|run| run.has_code).map(|run| run.segment.range());
        Ok(Program {
            entry: self.symbols.get("_start").copied().or(self.first_instruction),
            code: code.collect(),
            segments: self.runs.into_iter().map(|run| run.segment).collect(),
            symbols: self.symbols,
        })
    }

    fn here(&self) -> u64 {
        self.sections[self.section].next
    }

    fn lookup(&self, name: &str) -> Option<Value> {
        if let Some(&value) = self.symbols.get(name).or((name == ".").then_some(&self.here())) {
            return Some(Value::Known(value));
        }
        self.used_forward.set(true);
        match &self.earlier {
            Some(earlier) => earlier.get(name).map(|&value| Value::Forward(Some(value))),
            None => Some(Value::Forward(None)),
        }
    }

    fn expression(&self, cursor: &mut Cursor) -> Result<Value, SyntaxError> {
        cursor.expression(&|name| self.lookup(name))
    }

    fn statement(&mut self, mut cursor: Cursor) -> Result<(), SyntaxError> {
        loop {
            cursor.skip_spaces();
            let start = cursor;
            let word = cursor.word();
            let is_label = !word.is_empty() && cursor.eat(":");
            match word {
                _ if self.repeats.skipping() && is_label => {}
                _ if self.repeats.skipping() => {
                    self.repeats.skip(word, self.line);
                    return Ok(());
                }
                _ if is_label => self.define(start, word, self.here())?,
                _ if start.rest().is_empty() => return Ok(()),
                _ if word.starts_with('.') => return self.directive(start, word, cursor),
                _ if word.eq_ignore_ascii_case("li") => return self.load_immediate(start, cursor),
                _ => return self.instruction(start),
            }
        }
    }

    fn define(&mut self, place: Cursor, name: &str, value: u64) -> Result<(), SyntaxError> {
        if name.is_empty() || name == "." || name.starts_with(|c: char| c.is_ascii_digit()) {
            return Err(place.expected("a name that does not start with a digit"));
        }
        match self.symbols.insert(name.to_owned(), value) {
            Some(_) => Err(place.syntax_error(format_args!("{} is defined twice", quoted(name)))),
            None => Ok(()),
        }
    }

    fn instruction(&mut self, cursor: Cursor) -> Result<(), SyntaxError> {
        let decoded = isa::encode(self.revision, self.here(), cursor, &|name| self.lookup(name))?;
        self.emit_word(cursor, decoded.word, decoded.form.bytes)
    }

    fn emit_word(&mut self, place: Cursor, word: u64, bytes: usize) -> Result<(), SyntaxError> {
        if self.here() % 2 == 1 {
            return Err(
                place.syntax_error(format_args!("{:#x} is odd; add .balign 2", self.here()))
            );
        }
        self.first_instruction.get_or_insert(self.here());
        self.emit(place, &word.to_le_bytes()[..bytes], 1)?;
        self.runs[self.sections[self.section].run.unwrap_or_default()].has_code = true;
        Ok(())
    }

    /// Appends `bytes`, `times` times.
    fn emit(&mut self, place: Cursor, bytes: &[u8], times: u64) -> Result<(), SyntaxError> {
        let (length, section) =
            (times.saturating_mul(bytes.len() as u64), &mut self.sections[self.section]);
        self.filled = self.filled.saturating_add(length);
        let end = check_size(self.filled).and_then(|()| check_end(section.next, length));
        let end = end.map_err(|error| place.syntax_error(error))?;
        if length == 0 {
            return Ok(());
        }
        let open = section.run.filter(|&run| self.runs[run].segment.range().end == section.next);
        let run = open.unwrap_or_else(|| {
            let segment = Segment { at: section.next, ..Segment::default() };
            self.runs.push(Fragment { segment, has_code: false, line: self.line });
            self.runs.len() - 1
        });
        self.runs[run].segment.bytes.append(&mut bytes.repeat(times as usize));
        *section = Section { next: end, run: Some(run) };
        Ok(())
    }
}
