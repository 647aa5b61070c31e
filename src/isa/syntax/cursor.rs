//! A place in a line of assembly, and the expressions that operands and directives take.

use crate::base::text::{number, quoted};

/// The deepest nesting of parentheses and signs.
const MAX_DEPTH: u32 = 64;

/// What is wrong with a line, and at which byte of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub at: usize,
    pub cause: String,
}

/// The value of an expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Known(u64),
    /// It uses a label further down. That label has its address only in the second pass.
    Forward(Option<u64>),
}

impl Value {
    pub fn get(self) -> Option<u64> {
        match self {
            Self::Known(value) => Some(value),
            Self::Forward(value) => value,
        }
    }

    fn combine(self, other: Self, with: impl Fn(u64, u64) -> u64) -> Self {
        match (self, other) {
            (Self::Known(a), Self::Known(b)) => Self::Known(with(a, b)),
            _ => Self::Forward(self.get().zip(other.get()).map(|(a, b)| with(a, b))),
        }
    }
}

/// Looks a symbol up. `.` is the address of the line.
pub type Symbols<'a> = &'a dyn Fn(&str) -> Option<Value>;

type Operator = (&'static str, fn(u64, u64) -> u64);

/// From the loosest binding, as in C. Division is signed.
const OPERATORS: [&[Operator]; 6] = [
    &[("|", |a, b| a | b)],
    &[("^", |a, b| a ^ b)],
    &[("&", |a, b| a & b)],
    &[
        ("<<", |a, b| a.unbounded_shl(b.min(64) as u32)),
        (">>", |a, b| a.unbounded_shr(b.min(64) as u32)),
    ],
    &[("+", u64::wrapping_add), ("-", u64::wrapping_sub)],
    &[("*", u64::wrapping_mul), ("/", |a, b| (a as i64).wrapping_div(b as i64) as u64)],
];

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub line: &'a str,
    /// A byte offset, on a character boundary.
    pub at: usize,
}

impl<'a> Cursor<'a> {
    pub fn rest(&self) -> &'a str {
        &self.line[self.at..]
    }

    /// Takes the characters that satisfy `wanted`.
    pub fn take(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.len() - rest.trim_start_matches(wanted).len()];
        self.at += taken.len();
        taken
    }

    pub fn skip_spaces(&mut self) {
        self.take(char::is_whitespace);
    }

    /// Takes a name or a number, which may be empty.
    pub fn word(&mut self) -> &'a str {
        self.take(|c| c.is_ascii_alphanumeric() || "_.$".contains(c))
    }

    pub fn sees(&self, text: &str) -> bool {
        self.rest().get(..text.len()).is_some_and(|start| start.eq_ignore_ascii_case(text))
    }

    /// Takes `text`, in any letter case, if it comes next.
    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.sees(text);
        self.at += if found { text.len() } else { 0 };
        found
    }

    pub fn syntax_error(&self, cause: impl ToString) -> SyntaxError {
        SyntaxError { at: self.at, cause: cause.to_string() }
    }

    /// The syntax_error for finding something other than `wanted` here.
    pub fn expected(&self, wanted: &str) -> SyntaxError {
        let rest = self.rest().trim();
        let end = rest.char_indices().skip(1).find(|&(_, c)| c.is_whitespace() || ",]".contains(c));
        match &rest[..end.map_or(rest.len(), |(at, _)| at)] {
            "" => self.syntax_error(format_args!("expected {wanted}, found the end of the line")),
            found => self.syntax_error(format_args!("expected {wanted}, found {}", quoted(found))),
        }
    }

    /// Takes an expression, computed modulo 2^64.
    pub fn expression(&mut self, symbols: Symbols) -> Result<Value, SyntaxError> {
        self.binary(0, 0, symbols)
    }

    fn binary(&mut self, level: usize, depth: u32, symbols: Symbols) -> Result<Value, SyntaxError> {
        let Some(operators) = OPERATORS.get(level) else { return self.term(depth, symbols) };
        let mut value = self.binary(level + 1, depth, symbols)?;
        loop {
            let mut next = *self;
            next.skip_spaces();
            let found = operators.iter().find(|(sign, _)| next.sees(sign) && !next.sees("->"));
            let Some(&(sign, apply)) = found else { return Ok(value) };
            self.at = next.at + sign.len();
            let right = self.binary(level + 1, depth, symbols)?;
            if sign == "/" && right.get() == Some(0) {
                return Err(next.syntax_error("division by zero"));
            }
            value = value.combine(right, apply);
        }
    }

    fn term(&mut self, depth: u32, symbols: Symbols) -> Result<Value, SyntaxError> {
        self.skip_spaces();
        let start = *self;
        if depth > MAX_DEPTH {
            return Err(
                self.syntax_error(format_args!("the expression nests more than {MAX_DEPTH} deep"))
            );
        }
        if self.eat("(") {
            let value = self.binary(0, depth + 1, symbols)?;
            self.skip_spaces();
            return if self.eat(")") { Ok(value) } else { Err(self.expected("`)`")) };
        }
        for (sign, flip, add) in [("-", !0, 1), ("~", !0, 0), ("+", 0, 0)] {
            if !self.sees("->") && self.eat(sign) {
                let value = self.term(depth + 1, symbols)?;
                return Ok(value.combine(Value::Known(add), |a, b| (a ^ flip).wrapping_add(b)));
            }
        }
        match self.word() {
            "" => Err(self.expected("a number or a label")),
            digits if digits.starts_with(|c: char| c.is_ascii_digit()) => {
                let value = number(digits).map_err(|error| start.syntax_error(error))?;
                // Upstream's assembler reads a leading zero as octal.
                if value > 7 && matches!(digits.as_bytes(), [b'0', b'0'..=b'9', ..]) {
                    let cause = "could be octal or decimal: drop the leading zero, or write hex";
                    return Err(start.syntax_error(format_args!("{} {cause}", quoted(digits))));
                }
                Ok(Value::Known(value))
            }
            name => symbols(name)
                .ok_or_else(|| start.syntax_error(format_args!("{} is not defined", quoted(name)))),
        }
    }
}

/// Reads a word in hex, with or without `0x`, as (word, bytes). Its digits give its length.
pub fn hex_word(text: &str) -> crate::Result<(u64, usize)> {
    let plain = text.trim().replace('_', "").to_ascii_lowercase();
    let digits = plain.strip_prefix("0x").unwrap_or(&plain);
    match u64::from_str_radix(digits, 16) {
        Ok(word)
            if digits.len() <= 16 && digits.len().is_multiple_of(4) && !digits.starts_with('+') =>
        {
            Ok((word, digits.len() / 2))
        }
        _ => Err(crate::Error::usage(format_args!(
            "{} is not a word of 4, 8, 12 or 16 hex digits",
            quoted(text)
        ))),
    }
}
