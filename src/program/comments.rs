//! Comments, in assembly and in `$readmemh` files.

use crate::{Error, Result};

/// What starts a comment, besides `//` and `/*`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Comments {
    /// Nothing else does, as in `$readmemh` files.
    Verilog,
    /// `;`, and a `#` that is not part of a name such as `t#1`.
    SemicolonAndHash,
    /// `;`, and a `#` that opens its line. Elsewhere `#` marks an immediate.
    SemicolonAndLeadingHash,
}

/// A comment that another tool would not take for one.
pub struct Doubt {
    /// The number of its line, from 1.
    pub line: usize,
    /// Its text, with the `;` or `#`.
    pub text: String,
}

/// A text without its comments. Everything else keeps its line and column.
#[derive(Default)]
pub struct Uncommented {
    pub text: String,
    /// Each `;` after a statement, where GNU as starts another statement, and each `#` that opens
    /// a line, where the C preprocessor looks for its directives.
    pub doubts: Vec<Doubt>,
}

impl Comments {
    pub fn remove(self, text: &str) -> Result<Uncommented> {
        // A comment that ran on past a lone carriage return would swallow the rest of the file.
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        let marks = if self == Self::Verilog { "/" } else { "/\"';#" };
        let mut kept = Uncommented::default();
        let mut open_since = None;
        for (number, mut rest) in (1..).zip(text.lines()) {
            let line_start = kept.text.len();
            loop {
                if open_since.is_some() {
                    let end = rest.find("*/").map(|at| at + 2);
                    let (comment, after) = rest.split_at(end.unwrap_or(rest.len()));
                    kept.text.extend(comment.chars().map(|_| ' '));
                    open_since = open_since.filter(|_| end.is_none());
                    rest = after;
                }
                let (plain, marked) =
                    rest.split_at(rest.find(|c| marks.contains(c)).unwrap_or(rest.len()));
                kept.text += plain;
                let before = &kept.text[line_start..];
                let length = match marked.as_bytes() {
                    [] | [b'/', b'/', ..] => break,
                    [b'/', b'*', ..] => {
                        open_since = Some(number);
                        kept.text += "  ";
                        rest = &marked[2..];
                        continue;
                    }
                    [b'#', ..] if !self.hash_is_comment(before, marked) => 1,
                    [mark @ (b';' | b'#'), ..] => {
                        if before.trim_end().is_empty() == (*mark == b'#') {
                            kept.doubts.push(Doubt { line: number, text: marked.into() });
                        }
                        break;
                    }
                    _ => literal_length(marked),
                };
                kept.text += &marked[..length];
                rest = &marked[length..];
            }
            kept.text.push('\n');
        }
        match open_since {
            Some(line) => Err(Error::usage(format_args!("the /* on line {line} has no */"))),
            None => Ok(kept),
        }
    }

    fn hash_is_comment(self, before: &str, from_hash: &str) -> bool {
        if self == Self::SemicolonAndLeadingHash {
            return before.trim_end().is_empty();
        }
        // A macro may write `t#\depth` or `\hand\()#1`.
        let follows_name = before.ends_with(|c: char| c.is_ascii_alphabetic());
        let is_in_name = (follows_name || before.ends_with("\\()"))
            && from_hash[1..].starts_with(|c: char| c.is_ascii_digit() || c == '\\');
        !is_in_name
    }
}

/// The bytes of the string or character that `text` starts with, or else 1. A string that is not
/// closed runs to the end.
pub fn literal_length(text: &str) -> usize {
    match text.as_bytes() {
        [b'\'', b'\\', 0..0x80, b'\'', ..] => 4,
        [b'\'', b'\\', 0..0x80, ..] | [b'\'', 0..0x80, b'\'', ..] => 3,
        [b'\'', 0..0x80, ..] => 2,
        [b'"', rest @ ..] => {
            let mut escaped = false;
            let closes = |&byte: &u8| {
                let closes = byte == b'"' && !escaped;
                escaped = byte == b'\\' && !escaped;
                closes
            };
            rest.iter().position(closes).map_or(text.len(), |at| at + 2)
        }
        _ => 1,
    }
}
