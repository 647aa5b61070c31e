//! One pass over a program: its state, and the values of its expressions.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::lines::Expansion;
use super::macros::Macro;
use super::{Assembled, Dialect, Refusal, Sections, Source, Symbol, Symbols, refuse};
use crate::Error;
use crate::base::text::quoted;
use crate::isa::{Cursor, SymbolTable, SyntaxError, Value};

/// How far every label is moved to see whether an expression moves with them.
const PROBE: u64 = 1 << 40;

pub struct Pass<'a> {
    pub(super) dialect: &'a Dialect,
    pub(super) name: &'a str,
    /// The number of the current line, from 1.
    pub(super) line: usize,
    pub(super) sections: Sections,
    pub(super) symbols: Symbols,
    /// The symbols that the last pass found, if its addresses still hold.
    earlier: Option<&'a Symbols>,
    /// The error to give if a symbol that had no value in this pass never gets one.
    pub(super) first_unknown: OnceCell<Error>,
    /// Something must take more room than it did in this pass.
    pub(super) has_moved: bool,
    pub(super) first_instruction: Option<u64>,
    /// By name, in lower case.
    pub(super) macros: FxHashMap<String, Rc<Macro>>,
    pub(super) expansion: Expansion,
    /// Each with the number of its line.
    pub(super) warnings: RefCell<BTreeSet<(usize, String)>>,
}

/// The symbols, as one expression sees them.
pub struct Scope<'a> {
    pass: &'a Pass<'a>,
    /// What is added to every label.
    offset: u64,
    pub used_label: Cell<bool>,
    pub used_symbol: Cell<bool>,
}

impl SymbolTable for Scope<'_> {
    fn value(&self, name: &str) -> Option<Value> {
        let Symbol { value, is_address } = self.pass.lookup(name)?;
        self.used_symbol.set(true);
        self.used_label.set(self.used_label.get() || is_address);
        Some(if is_address { value.map(|it| it.wrapping_add(self.offset)) } else { value })
    }

    fn warn(&self, doubt: SyntaxError) {
        if self.offset == 0 {
            self.pass.warn(doubt.cause);
        }
    }
}

impl<'a> Pass<'a> {
    pub(super) fn new(
        dialect: &'a Dialect,
        source: Source<'a>,
        sections: Sections,
        earlier: Option<&'a Symbols>,
    ) -> Self {
        let mut symbols = Symbols::default();
        source.symbols.iter().for_each(|(name, value)| symbols.set(name, Symbol::number(*value)));
        Self {
            dialect,
            name: source.name,
            line: 0,
            sections,
            symbols,
            earlier,
            first_unknown: OnceCell::new(),
            has_moved: false,
            first_instruction: None,
            macros: FxHashMap::default(),
            expansion: Expansion::default(),
            warnings: RefCell::default(),
        }
    }

    pub(super) fn finish(self) -> Assembled {
        Assembled {
            warnings: self.warning_texts(),
            first_instruction: self.first_instruction,
            fragments: self.sections.fragments,
            symbols: self.symbols.into_values(),
        }
    }

    /// The address of the next instruction or datum.
    pub fn here(&self) -> u64 {
        self.sections.here()
    }

    /// The number of the current line, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// Whether the symbols further down are known. If they are not, another pass follows.
    pub fn knows_later_symbols(&self) -> bool {
        if self.earlier.is_none() {
            self.first_unknown.get_or_init(|| Error::usage("the labels are not placed yet"));
        }
        self.earlier.is_some()
    }

    fn lookup(&self, name: &str) -> Option<Symbol> {
        let symbol = match (self.symbols.above(name), self.earlier) {
            _ if name == "." => Symbol::address(self.here()),
            (Some(symbol), _) => symbol,
            (None, Some(earlier)) => self.symbols.below(name, earlier)?,
            (None, None) => Symbol { value: Value::Forward(None), is_address: false },
        };
        if symbol.value.get().is_none() {
            self.first_unknown.get_or_init(|| {
                let cause = format!("{} is defined in terms of itself", quoted(name));
                Error::usage(cause).at(format_args!("{}:{}:1", self.name, self.line))
            });
        }
        Some(symbol)
    }

    pub fn scope(&self) -> Scope<'_> {
        Scope { pass: self, offset: 0, used_label: Cell::new(false), used_symbol: Cell::new(false) }
    }

    /// Takes an expression, and finds whether it is an address.
    pub fn evaluate(&self, cursor: &mut Cursor) -> Result<Symbol, SyntaxError> {
        let (mut again, scope) = (*cursor, self.scope());
        let value = cursor.full_expression(&scope)?;
        let is_address = scope.used_label.get()
            && again.full_expression(&Scope { offset: PROBE, ..scope })
                == Ok(value.map(|value| value.wrapping_add(PROBE)));
        Ok(Symbol { value, is_address })
    }

    /// Takes an expression that decides the layout, and so cannot wait for a later pass.
    pub(super) fn constant(&self, cursor: &mut Cursor) -> Result<u64, Refusal> {
        let start = *cursor;
        match cursor.full_expression(&self.scope())? {
            Value::Known(value) => Ok(value),
            Value::Forward(_) => refuse(start, "this value must be defined above this line"),
        }
    }

    /// Gives a name a value. Only an assignment may change one.
    pub(super) fn define(
        &mut self,
        place: Cursor,
        name: &str,
        symbol: Symbol,
        may_change: bool,
    ) -> Result<(), Refusal> {
        if name.is_empty() || name == "." || name.starts_with(|c: char| c.is_ascii_digit()) {
            return Err(place.expected("a name that does not start with a digit").into());
        }
        if (self.dialect.is_reserved)(name) {
            return refuse(place, format_args!("the name {} is taken", quoted(name)));
        }
        if !may_change && self.symbols.above(name).is_some() {
            return refuse(place, format_args!("{} is defined twice", quoted(name)));
        }
        self.symbols.set(name, symbol);
        Ok(())
    }

    /// Appends data: `bytes`, `times` times.
    pub(super) fn emit(&mut self, place: Cursor, bytes: &[u8], times: u64) -> Result<(), Refusal> {
        let length = times.saturating_mul(bytes.len() as u64);
        if length == 0 {
            return Ok(());
        }
        if self.dialect.code_is_apart && self.sections.is_text() {
            return refuse(place, "data belongs after .data, not after .text");
        }
        let checked = (self.dialect.check_data)(self.here()..self.here().saturating_add(length));
        let appended = checked.and_then(|()| self.sections.append(bytes, times, self.line));
        appended.map_err(|error| Refusal::new(place, error))
    }

    /// Appends an instruction word of `bytes` bytes.
    pub(super) fn emit_word(
        &mut self,
        place: Cursor,
        word: u64,
        bytes: usize,
    ) -> Result<(), Refusal> {
        if self.here() % 2 == 1 {
            return refuse(place, format_args!("{:#x} is odd; add .balign 2", self.here()));
        }
        self.first_instruction.get_or_insert(self.here());
        self.emit(place, &word.to_le_bytes()[..bytes], 1)?;
        self.sections.mark_code();
        Ok(())
    }

    /// Gives the address of an instruction that is not in memory, and moves past it.
    pub fn place_apart(&mut self, place: Cursor, bytes: u64) -> Result<u64, Refusal> {
        if !self.sections.is_text() {
            return refuse(place, "an instruction belongs after .text, not after .data");
        }
        if !self.here().is_multiple_of(bytes) {
            return refuse(place, format_args!("the address of code is a multiple of {bytes}"));
        }
        self.first_instruction.get_or_insert(self.here());
        self.sections.advance(bytes).map_err(|error| Refusal::new(place, error))
    }
}
