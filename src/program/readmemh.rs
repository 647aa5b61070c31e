//! `$readmemh` files. The longest word of a file gives its word size; words are little-endian, and
//! `@` addresses count words.

use std::fmt::Write;

use super::assembly::blank_comments;
use super::{Program, Segment, check_end, check_size};
use crate::base::text::quoted;
use crate::{Error, Result};

/// The widest memory: 4096 bits.
const MAX_WORD_BYTES: usize = 512;
/// A longer run of zeros at the end of a segment is left out of a written file.
const MAX_WRITTEN_ZEROS: u64 = 16 << 20;

pub fn read(text: &str, name: &str, base: u64) -> Result<Program> {
    let text = blank_comments(text, false).map_err(|error| error.at(name))?;
    let words = || text.split_whitespace();
    let digits = |word: &str| word.bytes().filter(|&byte| byte != b'_').count();
    let widest = words().filter(|word| !word.starts_with('@')).map(digits).max();
    let word_bytes = widest.ok_or_else(|| Error::usage("the file holds no data").at(name))?;
    let mut image = Image { base, word_bytes: word_bytes.div_ceil(2), next: base, filled: 0 };
    let mut segments = Vec::new();
    for (index, line) in text.lines().enumerate() {
        for word in line.split_whitespace() {
            let read = image.read(word, &mut segments);
            read.map_err(|error| error.at(format_args!("{name}:{}", index + 1)))?;
        }
    }
    Ok(Program::image(segments))
}

struct Image {
    base: u64,
    word_bytes: usize,
    next: u64,
    filled: u64,
}

impl Image {
    fn read(&mut self, word: &str, segments: &mut Vec<Segment>) -> Result<()> {
        let bad = |what| Error::usage(format_args!("{} is not {what}", quoted(word)));
        if let Some(digits) = word.strip_prefix('@') {
            let index = u64::from_str_radix(&digits.replace('_', ""), 16).ok();
            let at =
                index.and_then(|i| i.checked_mul(self.word_bytes as u64)?.checked_add(self.base));
            self.next = at.ok_or_else(|| bad("a 64-bit address in hex"))?;
            return Ok(());
        }
        let is_digit = |c: char| c.is_ascii_hexdigit() || "xXzZ?_".contains(c);
        // `0x1f` would be four legal digits, one of them X.
        let prefixed = word.len() > 2 && word[..].to_ascii_lowercase().starts_with("0x");
        let prefixed = prefixed && word.bytes().skip(2).all(|byte| byte.is_ascii_hexdigit());
        if !word.chars().all(is_digit) || word.starts_with('_') || prefixed {
            return Err(bad("a hex word, without 0x"));
        }
        if self.word_bytes > MAX_WORD_BYTES {
            return Err(Error::limit("the file has a word of more than 4096 bits"));
        }
        self.filled += self.word_bytes as u64;
        check_size(self.filled)?;
        let end = check_end(self.next, self.word_bytes as u64)?;
        let segment = match segments.last_mut() {
            Some(last) if last.range().end == self.next => last,
            _ => segments.push_mut(Segment { at: self.next, ..Segment::default() }),
        };
        let start = segment.bytes.len();
        segment.bytes.resize(start + self.word_bytes, 0);
        if !segment.unknown.is_empty() || word.contains(['x', 'X', 'z', 'Z', '?']) {
            segment.unknown.resize(segment.bytes.len(), 0);
        }
        for (index, digit) in word.chars().rev().filter(|&c| c != '_').enumerate() {
            let (at, shift) = (start + index / 2, index % 2 * 4);
            match digit.to_digit(16) {
                Some(value) => segment.bytes[at] |= (value as u8) << shift,
                None => segment.unknown[at] |= 0xf << shift,
            }
        }
        self.next = end;
        Ok(())
    }
}

impl Program {
    /// The image for a memory whose words are `word_bytes` wide. Partial words are filled with 0.
    pub fn to_readmemh(&self, word_bytes: usize) -> String {
        let (memory, size, mut text) = (self.memory(), word_bytes as u64, String::new());
        let mut word = vec![0; word_bytes];
        for segment in &self.segments {
            let zeros = if segment.zeros <= MAX_WRITTEN_ZEROS { segment.zeros } else { 0 };
            let words = segment.at / size..(segment.range().end + zeros).div_ceil(size);
            let _ = write!(text, "@{:x}", words.start);
            for (count, index) in words.enumerate() {
                memory.read(index * size, &mut word);
                word.reverse();
                text.push(if count % (16 / word_bytes).max(1) == 0 { '\n' } else { ' ' });
                text += &hex::encode(&word);
            }
            text.push('\n');
        }
        text
    }
}
