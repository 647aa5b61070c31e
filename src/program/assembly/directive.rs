//! Directives: sections, layout, symbols, data and repetition.

use super::Pass;
use crate::base::text::quoted;
use crate::isa::{Cursor, SyntaxError, Value};
use crate::num::{self, DType, Env, Flags};

/// The most lines that `.rept` may add to a program.
const MAX_REPEATED_LINES: u64 = 1 << 20;

/// The open `.rept` blocks.
#[derive(Default)]
pub struct Repeats {
    /// The index of each one's line, and the rounds that it has left, this one included.
    open: Vec<(usize, u64)>,
    added_lines: u64,
}

impl Repeats {
    /// Whether this is inside a `.rept 0`.
    pub fn skipping(&self) -> bool {
        matches!(self.open.last(), Some((_, 0)))
    }

    /// Passes over a line that starts with `word`.
    pub fn skip(&mut self, word: &str, line: usize) {
        if word.eq_ignore_ascii_case(".rept") {
            self.open.push((line, 0));
        } else if word.eq_ignore_ascii_case(".endr") {
            self.open.pop();
        }
    }

    pub fn unclosed(&self) -> Option<usize> {
        self.open.last().map(|&(line, _)| line)
    }

    /// Ends a round at `line`, and gives the line to go on after.
    fn end_round(&mut self, line: usize) -> Result<usize, String> {
        let (start, left) = self.open.pop().ok_or(".endr has no .rept")?;
        if left == 1 {
            return Ok(line);
        }
        let (lines, more) = ((line - start) as u64, left - 1);
        if lines.saturating_mul(more) > MAX_REPEATED_LINES.saturating_sub(self.added_lines) {
            return Err(format!(".rept adds more than {MAX_REPEATED_LINES} lines"));
        }
        self.added_lines += lines;
        self.open.push((start, more));
        Ok(start)
    }
}

fn comma(cursor: &mut Cursor) -> bool {
    cursor.skip_spaces();
    let found = cursor.eat(",");
    cursor.skip_spaces();
    found
}

impl Pass {
    pub(super) fn directive(
        &mut self,
        start: Cursor,
        written: &str,
        mut cursor: Cursor,
    ) -> Result<(), SyntaxError> {
        let rest = &mut cursor;
        rest.skip_spaces();
        match &written.to_ascii_lowercase()[1..] {
            "text" => self.section = 0,
            "data" | "rodata" | "bss" => self.section = 1,
            "section" => {
                self.section = usize::from(!rest.word().starts_with(".text"));
                return Ok(());
            }
            // These speak to a linker or a debugger.
            "globl" | "global" | "local" | "type" | "size" | "file" | "ident" => return Ok(()),
            "org" => self.sections[self.section].next = self.constant(rest)?,
            "align" | "p2align" => {
                let bytes = 1_u64.unbounded_shl(self.constant(rest)?.min(64) as u32);
                self.align(start, bytes)?;
            }
            "balign" => self.align(start, self.constant(rest)?)?,
            "equ" | "set" => {
                let (place, name) = (*rest, rest.word());
                comma(rest);
                let value = self.constant(rest)?;
                if written.eq_ignore_ascii_case(".set") {
                    self.symbols.remove(name);
                }
                self.define(place, name, value)?;
            }
            "zero" | "space" | "skip" => {
                let count = self.constant(rest)?;
                let value = if comma(rest) { self.integer(rest, 8)? } else { 0 };
                self.emit(start, &[value as u8], count)?;
            }
            "fill" => self.fill(start, rest)?,
            "ascii" => self.strings(rest, b"")?,
            "asciz" | "string" => self.strings(rest, b"\0")?,
            "inst" => self.raw_instruction(rest)?,
            "rept" => self.repeats.open.push((self.line, self.constant(rest)?)),
            "endr" => {
                self.line = self.repeats.end_round(self.line).map_err(|e| start.syntax_error(e))?
            }
            "byte" => self.data(rest, DType::U8)?,
            "half" | "short" | "2byte" => self.data(rest, DType::U16)?,
            "word" | "long" | "4byte" => self.data(rest, DType::U32)?,
            "dword" | "quad" | "8byte" => self.data(rest, DType::U64)?,
            "float" => self.data(rest, DType::Fp32)?,
            "double" => self.data(rest, DType::Fp64)?,
            name => {
                let unknown =
                    |_| start.syntax_error(format_args!("unknown directive {}", quoted(written)));
                self.data(rest, name.parse().map_err(unknown)?)?;
            }
        }
        rest.skip_spaces();
        if rest.rest().is_empty() { Ok(()) } else { Err(rest.expected("the end of the line")) }
    }

    /// An expression that decides the layout, and so cannot wait for the second pass.
    fn constant(&self, cursor: &mut Cursor) -> Result<u64, SyntaxError> {
        let start = *cursor;
        match self.expression(cursor)? {
            Value::Known(value) => Ok(value),
            Value::Forward(_) => {
                Err(start.syntax_error("this value must be defined above this line"))
            }
        }
    }

    /// An expression that fits in `bits`, as a signed or an unsigned number.
    fn integer(&self, cursor: &mut Cursor, bits: u32) -> Result<u64, SyntaxError> {
        let start = *cursor;
        let value = self.expression(cursor)?.get().unwrap_or(0);
        if value.unbounded_shr(bits) != 0 && value as i64 >> (bits - 1) != -1 {
            return Err(
                start.syntax_error(format_args!("{} does not fit in {bits} bits", value as i64))
            );
        }
        Ok(value & u64::MAX >> (64 - bits))
    }

    /// Pads with zeros, which in code are C.BSTOP.
    fn align(&mut self, place: Cursor, bytes: u64) -> Result<(), SyntaxError> {
        if !bytes.is_power_of_two() {
            return Err(place.syntax_error("the alignment is not a 64-bit power of two"));
        }
        self.emit(place, &[0], self.here().wrapping_neg() % bytes)
    }

    fn fill(&mut self, start: Cursor, cursor: &mut Cursor) -> Result<(), SyntaxError> {
        let count = self.constant(cursor)?;
        let size = if comma(cursor) { self.constant(cursor)? } else { 1 };
        if !(1..=8).contains(&size) {
            return Err(start.syntax_error(format_args!("the size is {size}, not 1 to 8 bytes")));
        }
        let value = if comma(cursor) { self.integer(cursor, 8 * size as u32)? } else { 0 };
        self.emit(start, &value.to_le_bytes()[..size as usize], count)
    }

    /// Elements of one type. Four-bit ones are packed, the first in the low half of its byte.
    fn data(&mut self, cursor: &mut Cursor, dtype: DType) -> Result<(), SyntaxError> {
        let element = |pass: &Self, cursor: &mut Cursor| {
            let is_bits = !dtype.is_float() || cursor.sees("0x") || cursor.sees("0b");
            if is_bits { pass.integer(cursor, dtype.bits()) } else { float(cursor, dtype) }
        };
        loop {
            let start = *cursor;
            let mut value = element(self, cursor)?;
            if dtype.bits() == 4 && comma(cursor) {
                value |= element(self, cursor)? << 4;
            }
            self.emit(start, &value.to_le_bytes()[..dtype.bits().div_ceil(8) as usize], 1)?;
            if !comma(cursor) {
                return Ok(());
            }
        }
    }

    fn strings(&mut self, cursor: &mut Cursor, ending: &[u8]) -> Result<(), SyntaxError> {
        loop {
            let (start, mut text) = (*cursor, String::new());
            if !cursor.eat("\"") {
                return Err(cursor.expected("a quoted string"));
            }
            while !cursor.eat("\"") {
                let escapes = [("\\n", "\n"), ("\\t", "\t"), ("\\r", "\r"), ("\\0", "\0")];
                let mut escapes = escapes.iter().chain(&[("\\\\", "\\"), ("\\\"", "\"")]);
                text += match escapes.find(|(written, _)| cursor.eat(written)) {
                    Some((_, meant)) => meant,
                    None => match cursor.take(|c| !"\\\"".contains(c)) {
                        "" => return Err(cursor.expected(r#"`"` or one of \n \t \r \0 \\ \""#)),
                        plain => plain,
                    },
                };
            }
            self.emit(start, &[text.as_bytes(), ending].concat(), 1)?;
            if !comma(cursor) {
                return Ok(());
            }
        }
    }

    /// Any word as code. Its digits give its length.
    fn raw_instruction(&mut self, cursor: &mut Cursor) -> Result<(), SyntaxError> {
        let start = *cursor;
        let (word, bytes) =
            crate::isa::hex_word(cursor.word()).map_err(|error| start.syntax_error(error))?;
        self.emit_word(start, word, bytes)
    }
}

/// A decimal number, `inf` or `nan`, rounded to nearest.
fn float(cursor: &mut Cursor, dtype: DType) -> Result<u64, SyntaxError> {
    let start = *cursor;
    let text = cursor.take(|c| c != ',' && !c.is_whitespace());
    let value = num::parse_decimal(text).ok_or_else(|| start.expected("a number"))?;
    let packed = num::pack(value, dtype, &Env::DEFAULT);
    if packed.flags.intersects(Flags::OF | Flags::NV) {
        return Err(start.syntax_error(format_args!("{} does not fit in {dtype}", quoted(text))));
    }
    Ok(packed.value)
}
