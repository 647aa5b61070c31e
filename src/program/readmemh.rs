//! `$readmemh` files. Words are little-endian, and `@` addresses count words. A file does not state
//! the size of its words: the memory that reads it does.

use std::io::Write;

use super::comments::Comments;
use super::{MAX_SEGMENTS, MAX_WRITTEN_ZEROS, Program, Reading, Segment, check_end, check_size};
use crate::base::text::{self, plural, quoted};
use crate::{Error, Result};

/// The widest memory: 4096 bits.
const MAX_WORD_BYTES: usize = 512;
const HOW_TO_GIVE_WIDTH: &str = "give the memory's width with --word-bytes N, or in the hooks \
    with the format `readmemh word_bytes=N`";

/// Reads the width of a memory, as an option gives it.
pub fn parse_word_bytes(text: &str) -> Result<usize> {
    let bytes = usize::try_from(text::number(text)?).ok();
    let outside = || Error::usage(format_args!("a word has 1 to {MAX_WORD_BYTES} bytes"));
    bytes.filter(|bytes| (1..=MAX_WORD_BYTES).contains(bytes)).ok_or_else(outside)
}

/// Each word and address, with the number of its line.
fn words(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    let lines = (1..).zip(text.lines());
    lines.flat_map(|(number, line)| line.split_whitespace().map(move |word| (number, word)))
}

fn digits(word: &str) -> impl DoubleEndedIterator<Item = char> {
    word.chars().filter(|&c| c != '_')
}

fn check_word(word: &str) -> Result<()> {
    let is_digit = |c: char| c.is_ascii_hexdigit() || "xXzZ?_".contains(c);
    // `0x1f` would be four legal digits, one of them X.
    let is_prefixed = matches!(word.as_bytes(), [b'0', b'x' | b'X', rest @ ..]
        if !rest.is_empty() && rest.iter().all(|&byte| byte.is_ascii_hexdigit() || byte == b'_'));
    if !word.chars().all(is_digit) || word.starts_with('_') || is_prefixed {
        return Err(Error::usage(format_args!("{} is not a hex word, without 0x", quoted(word))));
    }
    if digits(word).count() > 2 * MAX_WORD_BYTES {
        return Err(Error::limit("the file has a word of more than 4096 bits"));
    }
    Ok(())
}

/// The word size that the file shows, and a warning if it may be wrong. A leading zero proves that
/// the longest word is padded to the memory's width. Without one, words that are all as long are
/// probably padded too.
fn shown_width<'a>(
    words: impl Iterator<Item = (usize, &'a str)> + Clone,
    name: &str,
) -> Result<(usize, Option<String>)> {
    let length = |word| digits(word).count();
    let longest = words.clone().map(|(_, word)| length(word)).max().unwrap_or(0);
    let is_padded = |word| length(word) == longest && longest > 1 && word.starts_with('0');
    let bytes = longest.div_ceil(2);
    if words.clone().any(|(_, word)| is_padded(word)) {
        return Ok((bytes, None));
    }
    if let Some((line, word)) = words.clone().find(|(_, word)| length(word) != 2 * bytes) {
        let cause = "has no leading zeros, so the file does not show its word size";
        let error = Error::usage(format_args!("{} {cause}: {HOW_TO_GIVE_WIDTH}", quoted(word)));
        return Err(error.at(format_args!("{name}:{line}")));
    }
    let size = plural(bytes as u64, "byte");
    let doubt =
        format!("{name}: each word is taken as {size}; if that is wrong, {HOW_TO_GIVE_WIDTH}");
    Ok((bytes, Some(doubt)))
}

pub fn read(text: &str, name: &str, reading: &Reading) -> Result<Program> {
    let text = Comments::Verilog.remove(text).map_err(|error| error.at(name))?.text;
    let at_line = |line| move |error: Error| error.at(format_args!("{name}:{line}"));
    let data = words(&text).filter(|(_, word)| !word.starts_with('@'));
    data.clone().try_for_each(|(line, word)| check_word(word).map_err(at_line(line)))?;
    if data.clone().next().is_none() {
        return Err(Error::usage("the file holds no data").at(name));
    }
    let (word_bytes, doubt) = match reading.word_bytes {
        Some(bytes) => (bytes, None),
        None => shown_width(data.clone(), name)?,
    };
    check_size(data.count() as u64 * word_bytes as u64).map_err(|error| error.at(name))?;
    let mut image =
        Image { base: reading.base, word_bytes, next: reading.base, segments: Vec::new() };
    for (line, word) in words(&text) {
        let read = match word.strip_prefix('@') {
            Some(index) => image.move_to(index),
            None => image.append(word),
        };
        read.map_err(at_line(line))?;
    }
    Ok(Program { warnings: doubt.into_iter().collect(), ..Program::image(image.segments) })
}

struct Image {
    base: u64,
    word_bytes: usize,
    next: u64,
    segments: Vec<Segment>,
}

impl Image {
    fn move_to(&mut self, digits: &str) -> Result<()> {
        let index = u64::from_str_radix(&digits.replace('_', ""), 16).ok();
        let at =
            index.and_then(|it| it.checked_mul(self.word_bytes as u64)?.checked_add(self.base));
        let bad = || format!("{} is not a 64-bit address in hex", quoted(&format!("@{digits}")));
        self.next = at.ok_or_else(|| Error::usage(bad()))?;
        Ok(())
    }

    fn append(&mut self, word: &str) -> Result<()> {
        let significant = word.trim_start_matches(['0', '_']);
        if digits(significant).count() > 2 * self.word_bytes {
            let size = plural(self.word_bytes as u64, "byte");
            return Err(Error::usage(format_args!("{} does not fit in {size}", quoted(word))));
        }
        let end = check_end(self.next, self.word_bytes as u64)?;
        let is_full = self.segments.len() == MAX_SEGMENTS;
        let segment = match self.segments.last_mut() {
            Some(last) if last.range().end == self.next => last,
            _ if is_full => {
                return Err(Error::limit(format_args!(
                    "more than {MAX_SEGMENTS} separate runs of words"
                )));
            }
            _ => self.segments.push_mut(Segment { at: self.next, ..Segment::default() }),
        };
        let start = segment.bytes.len();
        segment.bytes.resize(start + self.word_bytes, 0);
        if !segment.unknown.is_empty() || word.contains(['x', 'X', 'z', 'Z', '?']) {
            segment.unknown.resize(segment.bytes.len(), 0);
        }
        // As in any Verilog number, a leading X or Z fills the digits that are left out.
        let fill = word.chars().next().filter(|first| !first.is_ascii_hexdigit());
        let all = digits(significant).rev().chain(fill.into_iter().cycle());
        for (index, digit) in all.take(2 * self.word_bytes).enumerate() {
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
    /// Writes the image for a memory whose words are `word_bytes` wide. Partial words are filled
    /// with 0. The ranges that [`unwritten_zeros`](Self::unwritten_zeros) gives are left out.
    pub fn write_readmemh(&self, word_bytes: usize, out: &mut dyn Write) -> std::io::Result<()> {
        let (memory, size) = (self.memory(), word_bytes as u64);
        let (mut word, mut digits) = (vec![0; word_bytes], vec![0; 2 * word_bytes]);
        let has_room = self.unwritten_zeros().is_empty();
        for segment in &self.segments {
            let end = if has_room { segment.zero_range().end } else { segment.range().end };
            if end == segment.at {
                continue;
            }
            let words = segment.at / size..end.div_ceil(size);
            write!(out, "@{:x}", words.start)?;
            for (count, index) in words.enumerate() {
                memory.read(index * size, &mut word);
                word.reverse();
                hex::encode_to_slice(&word, &mut digits).map_err(std::io::Error::other)?;
                out.write_all(if count % (16 / word_bytes).max(1) == 0 { b"\n" } else { b" " })?;
                out.write_all(&digits)?;
            }
            out.write_all(b"\n")?;
        }
        Ok(())
    }

    /// The zeros that end its segments, if they are too many to write out.
    pub fn unwritten_zeros(&self) -> Vec<std::ops::Range<u64>> {
        let total = self.segments.iter().map(|segment| segment.zeros).fold(0, u64::saturating_add);
        let ranges = self.segments.iter().map(Segment::zero_range);
        ranges.filter(|range| total > MAX_WRITTEN_ZEROS && !range.is_empty()).collect()
    }
}
