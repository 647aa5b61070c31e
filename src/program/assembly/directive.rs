//! The directives for sections, layout, symbols and messages.

use super::lines::end_of_line;
use super::{Pass, Refusal, Symbol, refuse};
use crate::base::text::{printable, quoted};
use crate::isa::Cursor;

/// These speak to a linker or a debugger, as does every `.cfi_…`.
const IGNORED: [&str; 15] = [
    "globl",
    "global",
    "local",
    "weak",
    "extern",
    "hidden",
    "protected",
    "internal",
    "type",
    "size",
    "file",
    "loc",
    "ident",
    "addrsig",
    "addrsig_sym",
];

pub fn unknown(mut start: Cursor) -> Refusal {
    let place = start;
    place.syntax_error(format_args!("unknown directive {}", quoted(start.word()))).into()
}

impl Pass<'_> {
    /// Obeys the directive at `start`. `name` is in lower case, without its dot.
    pub(super) fn directive(
        &mut self,
        start: Cursor,
        name: &str,
        mut cursor: Cursor,
    ) -> Result<(), Refusal> {
        let rest = &mut cursor;
        let placed = |error| Refusal::new(start, error);
        match name {
            _ if IGNORED.contains(&name) || name.starts_with("cfi_") => return Ok(()),
            "text" | "data" | "rodata" | "bss" => {
                self.sections.enter(&format!(".{name}")).map_err(placed)?;
                if self.dialect.code_is_apart && !rest.rest().is_empty() {
                    self.sections.move_to(self.lenient_or(rest, Self::constant)?);
                }
            }
            "section" | "pushsection" => {
                if name == "pushsection" {
                    self.sections.push();
                }
                // The flags and the type that may follow are for a linker.
                return match rest.take(|c| c != ',').trim_end().trim_matches('"') {
                    "" => Err(rest.expected("the name of a section").into()),
                    section => self.sections.enter(section).map_err(placed),
                };
            }
            "popsection" => self.sections.pop().map_err(placed)?,
            "previous" => self.sections.enter_previous(),
            "org" => self.sections.move_to(self.constant(rest)?),
            "align" | "p2align" | "balign" => self.align(start, name, rest)?,
            "equ" | "set" | "equiv" => {
                let (place, symbol) = (*rest, rest.word());
                rest.comma();
                self.assign(place, symbol, rest, name != "equiv")?;
            }
            "comm" | "lcomm" => self.common(rest)?,
            "purgem" => {
                if self.macros.remove(&rest.word().to_ascii_lowercase()).is_none() {
                    return refuse(start, "there is no such macro");
                }
            }
            "err" | "error" => return refuse(start, message(start, rest)?),
            "warning" | "print" => self.warn(message(start, rest)?),
            "include" | "incbin" => {
                return refuse(
                    start,
                    format_args!(".{name} is not supported: a program is one file"),
                );
            }
            "endr" => return refuse(start, ".endr has no .rept"),
            "endm" | "exitm" => return refuse(start, format_args!(".{name} has no .macro")),
            _ => self.data_directive(start, name, rest)?,
        }
        end_of_line(cursor)
    }

    /// Gives `name` the value that comes next. Assigning to `.` pads up to that address.
    pub(super) fn assign(
        &mut self,
        place: Cursor,
        name: &str,
        value: &mut Cursor,
        may_change: bool,
    ) -> Result<(), Refusal> {
        if name != "." {
            return self.define(place, name, self.evaluate(value)?, may_change);
        }
        match self.constant(value)?.checked_sub(self.here()) {
            Some(gap) => self.emit(place, &[0], gap),
            None => refuse(place, "`.` cannot move backwards; .org can"),
        }
    }

    /// `AMOUNT[, FILL[, MOST]]`. Pads with zeros, which in code are C.BSTOP, unless it takes more
    /// than `MOST` bytes.
    fn align(&mut self, start: Cursor, name: &str, rest: &mut Cursor) -> Result<(), Refusal> {
        let amount = self.constant(rest)?;
        if name == "align" && amount >= 16 && amount.is_power_of_two() {
            self.warn(format_args!(".align {amount} means 2^{amount} bytes; .balign counts bytes"));
        }
        let bytes = match name {
            "balign" => amount.max(1),
            _ => 1_u64.unbounded_shl(amount.min(64) as u32),
        };
        let fill = if rest.comma() && !rest.sees(",") { self.integer(rest, 8)? } else { 0 };
        let most = if rest.comma() { self.constant(rest)? } else { 0 };
        let padding = self.padding(start, bytes)?;
        self.emit(start, &[fill as u8], if most != 0 && padding > most { 0 } else { padding })
    }

    fn padding(&self, place: Cursor, alignment: u64) -> Result<u64, Refusal> {
        if !alignment.is_power_of_two() {
            return refuse(place, "the alignment is not a 64-bit power of two");
        }
        Ok(self.here().wrapping_neg() % alignment)
    }

    /// `NAME, SIZE[, ALIGNMENT]`: zeros in `.bss`.
    fn common(&mut self, rest: &mut Cursor) -> Result<(), Refusal> {
        let (place, name) = (*rest, rest.word());
        rest.comma();
        let size = self.constant(rest)?;
        let alignment = if rest.comma() { self.constant(rest)? } else { 16 };
        self.sections.push();
        self.sections.enter(".bss").map_err(|error| Refusal::new(place, error))?;
        self.emit(place, &[0], self.padding(place, alignment)?)?;
        self.define(place, name, Symbol::address(self.here()), false)?;
        self.emit(place, &[0], size)?;
        self.sections.pop().map_err(|error| Refusal::new(place, error))
    }
}

/// The text of an `.error` or a `.warning`, or else the directive itself.
fn message(start: Cursor, rest: &mut Cursor) -> Result<String, Refusal> {
    if rest.rest().is_empty() {
        return Ok(format!("the program has reached {}", start.rest().trim_end()));
    }
    Ok(printable(&String::from_utf8_lossy(&super::data::string(rest)?)))
}
