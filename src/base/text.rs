//! Numbers and names as people type them.

use crate::{Error, Result};

/// Reads a 64-bit number: decimal, `0x` or `0b`, in any letter case, with `_` between digits.
/// A negative number gives its two's complement.
pub fn number(text: &str) -> Result<u64> {
    let plain = text.trim().replace('_', "").to_ascii_lowercase();
    let (negative, magnitude) = match plain.strip_prefix('-') {
        Some(rest) => (true, rest),
        None => (false, plain.strip_prefix('+').unwrap_or(&plain)),
    };
    let (digits, radix) = match magnitude.split_at_checked(2) {
        Some(("0x", digits)) => (digits, 16),
        Some(("0b", digits)) => (digits, 2),
        _ => (magnitude, 10),
    };
    match u64::from_str_radix(digits, radix) {
        Ok(value) if !digits.starts_with('+') && !negative => Ok(value),
        Ok(value) if !digits.starts_with('+') && value <= 1 << 63 => Ok(value.wrapping_neg()),
        _ => Err(Error::usage(format_args!(
            "{} is not a 64-bit number (decimal, or hex after 0x)",
            quoted(text)
        ))),
    }
}

/// The two halves of `NAME=VALUE`.
pub fn assignment(text: &str) -> Result<(&str, &str)> {
    let malformed = || Error::usage(format_args!("{} is not NAME=VALUE", quoted(text)));
    text.split_once('=').ok_or_else(malformed)
}

/// Whether two names are the same but for letter case and `-` in place of `_`.
pub fn same_name(a: &str, b: &str) -> bool {
    let fold = |byte: u8| if byte == b'-' { b'_' } else { byte.to_ascii_lowercase() };
    a.trim().bytes().map(fold).eq(b.trim().bytes().map(fold))
}

/// The user's text in backticks, cut to a length that suits a message.
pub fn quoted(text: &str) -> String {
    let shown = &text[..text.floor_char_boundary(80)];
    format!("`{}{}`", shown.escape_debug(), if shown.len() < text.len() { "…" } else { "" })
}

/// A count with its noun: `1 row`, `2 rows`.
pub fn plural(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Text with its control characters spelled out, since XML has no way to hold them and a terminal
/// would obey them.
pub fn printable(text: &str) -> String {
    let hidden = |c: char| c.is_control() && c != '\n' || matches!(c, '\u{fffe}' | '\u{ffff}');
    text.chars().fold(String::with_capacity(text.len()), |mut shown, c| {
        if hidden(c) {
            shown.extend(c.escape_default())
        } else {
            shown.push(c)
        }
        shown
    })
}

/// A bit pattern or an address. Files hold it as a hex string, since many readers of JSON round
/// large numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Hex(pub u64);

impl std::fmt::Display for Hex {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{:#x}", self.0)
    }
}

impl serde::Serialize for Hex {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> serde::Deserialize<'de> for Hex {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl serde::de::Visitor<'_> for Visitor {
            type Value = Hex;

            fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
                out.write_str("a 64-bit whole number, or a string such as \"0x10\"")
            }

            fn visit_u64<E>(self, value: u64) -> Result<Hex, E> {
                Ok(Hex(value))
            }

            fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<Hex, E> {
                number(text).map(Hex).map_err(E::custom)
            }
        }

        deserializer.deserialize_any(Visitor)
    }
}
