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
