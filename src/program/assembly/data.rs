//! The directives that give bytes.

use super::{Pass, Refusal, refuse};
use crate::base::text::{self, quoted};
use crate::isa::Cursor;
use crate::num::{self, DType, Env, Flags};

/// The directives for elements, besides the name of each data type.
const ELEMENTS: [(&[&str], DType); 8] = [
    (&["byte"], DType::U8),
    (&["half", "hword", "short", "2byte"], DType::U16),
    (&["word", "long", "int", "4byte"], DType::U32),
    (&["dword", "quad", "8byte"], DType::U64),
    (&["f16", "float16"], DType::Fp16),
    (&["bfloat16"], DType::Bf16),
    (&["f32", "float", "single"], DType::Fp32),
    (&["f64", "double"], DType::Fp64),
];

impl Pass<'_> {
    pub(super) fn data_directive(
        &mut self,
        start: Cursor,
        name: &str,
        rest: &mut Cursor,
    ) -> Result<(), Refusal> {
        match name {
            "zero" | "space" | "skip" => {
                let count = self.constant(rest)?;
                let value = if rest.comma() { self.integer(rest, 8)? } else { 0 };
                self.emit(start, &[value as u8], count)
            }
            "fill" => self.fill(start, rest),
            "ascii" => self.list(rest, |_, rest| string(rest)),
            "asciz" | "string" => self.list(rest, |_, rest| Ok([string(rest)?, vec![0]].concat())),
            "uleb128" | "sleb128" => {
                self.list(rest, |pass, rest| Ok(leb128(pass.constant(rest)?, name == "sleb128")))
            }
            // Any word as code. Its digits give its length.
            "inst" => {
                let place = *rest;
                let word = crate::isa::hex_word(rest.word());
                let (word, bytes) = word.map_err(|error| Refusal::new(place, error))?;
                self.emit_word(place, word, bytes)
            }
            _ => {
                let listed = ELEMENTS.iter().find(|(names, _)| names.contains(&name));
                let dtype = listed.map(|(_, dtype)| *dtype).or_else(|| name.parse().ok());
                let dtype = dtype.ok_or_else(|| super::directive::unknown(start))?;
                self.list(rest, |pass, rest| pass.elements(rest, dtype))
            }
        }
    }

    /// Appends the bytes of each item of a list, which may be empty.
    fn list(
        &mut self,
        rest: &mut Cursor,
        item: impl Fn(&Self, &mut Cursor) -> Result<Vec<u8>, Refusal>,
    ) -> Result<(), Refusal> {
        let mut has_more = !rest.rest().is_empty();
        while has_more {
            let (place, bytes) = (*rest, item(self, rest)?);
            self.emit(place, &bytes, 1)?;
            has_more = rest.comma();
        }
        Ok(())
    }

    /// Takes a plain number if the dialect is lenient about it, and else what `strict` takes.
    pub(super) fn lenient_or(
        &self,
        cursor: &mut Cursor,
        strict: impl Fn(&Self, &mut Cursor) -> Result<u64, Refusal>,
    ) -> Result<u64, Refusal> {
        let mut after = *cursor;
        if self.dialect.lenient_data
            && let Ok(value) = text::number(after.take(|c| c != ','))
        {
            *cursor = after;
            return Ok(value);
        }
        strict(self, cursor)
    }

    /// Takes an expression that fits in `bits`, as a signed or an unsigned number.
    pub(super) fn integer(&self, cursor: &mut Cursor, bits: u32) -> Result<u64, Refusal> {
        let start = *cursor;
        let value = self.lenient_or(cursor, |pass, cursor| {
            Ok(cursor.full_expression(&pass.scope())?.get().unwrap_or(0))
        })?;
        if value.unbounded_shr(bits) != 0 && value as i64 >> (bits - 1) != -1 {
            return refuse(start, format_args!("{} does not fit in {bits} bits", value as i64));
        }
        Ok(value & u64::MAX >> (64 - bits))
    }

    fn fill(&mut self, start: Cursor, cursor: &mut Cursor) -> Result<(), Refusal> {
        let count = self.constant(cursor)?;
        let size = if cursor.comma() { self.constant(cursor)? } else { 1 };
        if !(1..=8).contains(&size) {
            return refuse(start, format_args!("the size is {size}, not 1 to 8 bytes"));
        }
        let value = if cursor.comma() { self.integer(cursor, 8 * size as u32)? } else { 0 };
        self.emit(start, &value.to_le_bytes()[..size as usize], count)
    }

    /// Takes one element, or two of four bits, of which the first is the low half of its byte.
    fn elements(&self, cursor: &mut Cursor, dtype: DType) -> Result<Vec<u8>, Refusal> {
        let element = |cursor: &mut Cursor| {
            let is_bits = !dtype.is_float() || cursor.sees("0x") || cursor.sees("0b");
            if is_bits { self.integer(cursor, dtype.bits()) } else { self.float(cursor, dtype) }
        };
        let mut value = element(cursor)?;
        if dtype.bits() == 4 && cursor.comma() {
            value |= element(cursor)? << 4;
        }
        Ok(value.to_le_bytes()[..dtype.bits().div_ceil(8) as usize].into())
    }

    /// Takes a decimal number, `inf` or `nan`, rounded to nearest.
    fn float(&self, cursor: &mut Cursor, dtype: DType) -> Result<u64, Refusal> {
        let start = *cursor;
        let text = cursor.take(|c| c != ',' && !c.is_whitespace());
        let value = num::parse_decimal(text).ok_or_else(|| start.expected("a number"))?;
        let packed = num::pack(value, dtype, &Env::DEFAULT);
        if packed.flags.intersects(Flags::OF | Flags::NV) {
            let cause = format!("{} does not fit in {dtype}", quoted(text));
            match self.dialect.lenient_data {
                true => self.warn(cause),
                false => return refuse(start, cause),
            }
        }
        Ok(packed.value)
    }
}

/// Takes a quoted string, and gives its bytes in UTF-8.
pub fn string(cursor: &mut Cursor) -> Result<Vec<u8>, Refusal> {
    if !cursor.eat("\"") {
        return Err(cursor.expected("a quoted string").into());
    }
    let mut bytes = Vec::new();
    loop {
        bytes.extend(cursor.take(|c| !"\\\"\u{fffd}".contains(c)).bytes());
        if cursor.eat("\"") {
            return Ok(bytes);
        } else if cursor.eat("\\") {
            bytes.push(cursor.escape()?);
        } else if cursor.rest().is_empty() {
            return Err(cursor.expected("`\"`").into());
        } else {
            // Reading the file has replaced these bytes, which were in another encoding.
            return refuse(*cursor, "this is not UTF-8: write the bytes as \\x escapes");
        }
    }
}

/// Seven bits to a byte, lowest first. The top bit of a byte says that more follow.
fn leb128(value: u64, is_signed: bool) -> Vec<u8> {
    let mut rest = if is_signed { i128::from(value as i64) } else { i128::from(value) };
    let last = if is_signed { -64..64 } else { 0..128 };
    let mut bytes = Vec::new();
    while !last.contains(&rest) {
        bytes.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    bytes.push(rest as u8 & 0x7f);
    bytes
}
