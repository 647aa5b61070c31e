//! Comments, in assembly and in `$readmemh` files.

use crate::{Error, Result};

/// The text without its comments, and with everything else on the same line and column. `//` and
/// `/* */` are comments. In `assembly`, so are `;` and a `#` that is not part of a name, as in `t#1`.
pub fn blank_comments(text: &str, assembly: bool) -> Result<String> {
    // A comment that ran on past a lone carriage return would swallow the rest of the file.
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let (mut kept, mut rest) = (String::with_capacity(text.len()), &*text);
    while let Some(at) = rest.find(|c| c == '/' || assembly && "\";#".contains(c)) {
        kept += &rest[..at];
        rest = &rest[at..];
        let in_name = kept.ends_with(|c: char| c.is_ascii_alphabetic())
            && rest[1..].starts_with(|c: char| c.is_ascii_digit());
        let line = || &rest[..rest.find('\n').unwrap_or(rest.len())];
        let (length, is_comment) = match rest.as_bytes() {
            [b'/', b'*', ..] => match rest[2..].find("*/") {
                Some(end) => (end + 4, true),
                None => {
                    let line = kept.matches('\n').count() + 1;
                    return Err(Error::usage(format_args!("the /* on line {line} has no */")));
                }
            },
            [b'#', ..] if in_name => (1, false),
            [b'/', b'/', ..] | [b';' | b'#', ..] => (line().len(), true),
            [b'"', ..] => (string_length(rest), false),
            _ => (1, false),
        };
        let blank = |c| if is_comment && c != '\n' { ' ' } else { c };
        kept.extend(rest[..length].chars().map(blank));
        rest = &rest[length..];
    }
    Ok(kept + rest)
}

/// The bytes of the quoted string that `text` starts with, or of its line if it is not closed.
fn string_length(text: &str) -> usize {
    let mut escaped = false;
    let ends = |&(_, c): &(usize, char)| {
        let ends = c == '\n' || c == '"' && !escaped;
        escaped = c == '\\' && !escaped;
        ends
    };
    text.char_indices().skip(1).find(ends).map_or(text.len(), |(at, _)| at + 1)
}
