//! The assembler's front end, which every target shares: lines, labels, directives and macros. A
//! target adds a [`Dialect`] and an [`InstructionSet`].
//!
//! One pass places every label, and the next fills in those that were used before they were
//! defined. If that moves anything, as when a branch needs its longer form, both start again.

mod conditions;
mod data;
mod directive;
mod lines;
mod macros;
mod pass;
mod sections;
mod symbols;
mod warnings;
mod words;

use std::collections::BTreeMap;

use super::comments::Comments;
use crate::isa::{Cursor, SyntaxError};
use crate::{Error, Result};
use lines::Line;
pub use pass::Pass;
pub use sections::Fragment;
use sections::Sections;
pub use symbols::Symbol;
use symbols::Symbols;
pub use words::{DATA_ORIGIN, TEXT_ORIGIN, assemble, assemble_source};

const MAX_LINES: usize = 1 << 22;
const MAX_SOURCE_BYTES: usize = 256 << 20;
const MAX_PASSES: usize = 32;

/// The text of a program.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub text: &'a str,
    /// Its file's name, for messages.
    pub name: &'a str,
    /// Symbols that are defined before its first line.
    pub symbols: &'a [(String, u64)],
}

/// How one target's assembly differs from another's, outside its instructions.
pub struct Dialect {
    pub comments: Comments,
    /// Where `.text` and `.data` start.
    pub origins: [u64; 2],
    /// Code is in a memory of its own, so `.text` holds no data and `.data` no instructions. Both
    /// directives may then take an address.
    pub code_is_apart: bool,
    /// In data, a leading zero is decimal and a float that is too large is infinite. Otherwise
    /// both are refused.
    pub lenient_data: bool,
    /// Whether a name is not free for a symbol.
    pub is_reserved: fn(&str) -> bool,
    /// Refuses data at these addresses if the target has no memory there.
    pub check_data: fn(std::ops::Range<u64>) -> Result<()>,
}

/// The part of an assembler that knows a target's instructions.
pub trait InstructionSet {
    /// Forgets the instructions of the last pass.
    fn start_pass(&mut self);

    /// Places the instruction that runs from `line` to its end.
    fn instruction(&mut self, pass: &mut Pass, line: Cursor) -> Result<(), Refusal>;

    /// Whether a text would be an instruction, given the right labels.
    fn is_instruction(&self, text: &str) -> bool;

    /// Called after the last line, for what only the whole program shows.
    fn end_pass(&mut self, _pass: &mut Pass) {}
}

/// Why a line is refused, and at which byte of it.
pub struct Refusal {
    pub at: usize,
    pub error: Error,
}

impl Refusal {
    pub fn new(place: Cursor, error: Error) -> Self {
        Self { at: place.at, error }
    }
}

impl From<SyntaxError> for Refusal {
    fn from(SyntaxError { at, cause }: SyntaxError) -> Self {
        Self { at, error: Error::usage(cause) }
    }
}

fn refuse<T>(place: Cursor, cause: impl std::fmt::Display) -> Result<T, Refusal> {
    Err(Refusal::new(place, Error::usage(cause)))
}

/// What the front end makes of a program.
pub struct Assembled {
    /// In the order in which they were opened. They may overlap.
    pub fragments: Vec<Fragment>,
    pub symbols: BTreeMap<String, u64>,
    pub first_instruction: Option<u64>,
    /// Each starts with `name:line`.
    pub warnings: Vec<String>,
}

impl Dialect {
    /// Reads a program. An error starts with `name:line:column`.
    pub fn assemble(&self, source: Source, set: &mut dyn InstructionSet) -> Result<Assembled> {
        let name = source.name;
        if source.text.len() > MAX_SOURCE_BYTES || source.text.lines().nth(MAX_LINES).is_some() {
            let cause = format!("a program has at most {MAX_LINES} lines and 256 MiB of text");
            return Err(Error::limit(cause).at(name));
        }
        let uncommented = self.comments.remove(source.text).map_err(|error| error.at(name))?;
        let lines = (1..).zip(uncommented.text.lines()).map(|(number, text)| Line { text, number });
        let lines: Vec<_> = lines.collect();

        let mut earlier: Option<Symbols> = None;
        let mut room_left = Vec::new();
        for _ in 0..MAX_PASSES {
            let sections = Sections::new(self.origins, room_left.clone());
            let mut pass = Pass::new(self, source, sections, earlier.as_ref());
            set.start_pass();
            let read = pass.lines(&lines, set);
            if read.is_ok() {
                set.end_pass(&mut pass);
                let needed = pass.sections.room_needed();
                pass.has_moved |= needed != room_left;
                room_left = needed;
            }
            if pass.has_moved {
                // Even an error may rest on addresses that no longer hold.
                earlier = None;
                continue;
            }
            read?;
            let Some(unknown) = pass.first_unknown.take() else {
                pass.warn_of_comments(&uncommented.doubts, set);
                return Ok(pass.finish());
            };
            let symbols = pass.symbols;
            if earlier.is_some_and(|earlier| earlier.unknown_count() <= symbols.unknown_count()) {
                return Err(unknown);
            }
            earlier = Some(symbols);
        }
        let cause = format!("the addresses have not settled after {MAX_PASSES} passes");
        Err(Error::limit(cause).at(name))
    }
}
