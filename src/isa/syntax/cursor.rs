//! A place in a line of assembly.

use crate::base::text::quoted;

/// What is wrong with a line, and at which byte of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub at: usize,
    pub cause: String,
}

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

    /// The error for finding something other than `wanted` here.
    pub fn expected(&self, wanted: &str) -> SyntaxError {
        let rest = self.rest().trim();
        let end = rest.char_indices().skip(1).find(|&(_, c)| c.is_whitespace() || ",]".contains(c));
        match &rest[..end.map_or(rest.len(), |(at, _)| at)] {
            "" => self.syntax_error(format_args!("expected {wanted}, found the end of the line")),
            found => self.syntax_error(format_args!("expected {wanted}, found {}", quoted(found))),
        }
    }

    /// Takes a comma and the spaces around it, if one comes next.
    pub fn comma(&mut self) -> bool {
        self.skip_spaces();
        let found = self.eat(",");
        self.skip_spaces();
        found
    }

    /// Takes what follows a backslash in a string or a character, and gives the byte it stands for.
    pub fn escape(&mut self) -> Result<u8, SyntaxError> {
        const NAMED: [(char, u8); 9] = [
            ('b', 8),
            ('t', 9),
            ('n', 10),
            ('v', 11),
            ('f', 12),
            ('r', 13),
            ('"', b'"'),
            ('\'', b'\''),
            ('\\', b'\\'),
        ];
        let start = *self;
        if let Some(&(_, byte)) = NAMED.iter().find(|(name, _)| self.rest().starts_with(*name)) {
            self.at += 1;
            return Ok(byte);
        }
        // As in GNU as, octal has up to three digits, and hex takes every digit that follows.
        let (radix, most) = if self.eat("x") { (16, usize::MAX) } else { (8, 3) };
        let length = self.rest().chars().take_while(|c| c.is_digit(radix)).take(most).count();
        let digits = &self.rest()[..length];
        self.at += length;
        u8::from_str_radix(digits, radix).map_err(|_| match length {
            0 => {
                start.expected(r#"an escape: one of b t n v f r " ' \, octal digits, or x and hex"#)
            }
            _ => start.syntax_error("the escape does not fit in a byte"),
        })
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
