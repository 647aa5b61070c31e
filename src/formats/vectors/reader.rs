//! Reads a vector file one line at a time: plain, gzip or zstd, from a file or a pipe.

use std::path::Path;

use super::{Vector, testfloat};
use crate::base::file::{self, Lines};
use crate::base::text::{quoted, same_name};
use crate::data::Bits;
use crate::formats::trace::open_lines;
use crate::num::DType;
use crate::settings::Settings;
use crate::{Error, Isa, Result};

const SHAPE: &str = "a line is a question, its result and its flags, with - for one not observed";

/// A vector file.
pub struct Reader {
    pub lines: Lines,
    /// The `NAME=VALUE` words of a first line that starts with `#`, and that line's place.
    header: (Vec<(String, String)>, String),
    /// The first line, if it was no header.
    unread: Option<String>,
    /// For TestFloat's columns: the words that each question starts with.
    testfloat: Option<String>,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self> {
        Self::new(open_lines(file::open(path)?, path)?)
    }

    pub fn new(mut lines: Lines) -> Result<Self> {
        let mut unread = lines.read()?.map(str::to_owned);
        let comment = unread.take_if(|line| line.starts_with('#')).unwrap_or_default();
        let words = comment.trim_start_matches('#').split_whitespace();
        let pairs = words.filter_map(|word| word.split_once('='));
        let pairs = pairs.map(|(name, value)| (name.into(), value.into())).collect();
        Ok(Self { header: (pairs, lines.place()), lines, unread, testfloat: None })
    }

    /// Reads TestFloat's columns, which lack the start of the question, such as `mul FP32 RNE 0`.
    #[must_use]
    pub fn of_testfloat(self, start: String) -> Self {
        Self { testfloat: Some(start), ..self }
    }

    /// The target that the first line names with `isa=`, if it does.
    pub fn isa(&self) -> Result<Option<Isa>> {
        let (pairs, place) = &self.header;
        let named = pairs.iter().rfind(|(name, _)| same_name(name, "isa"));
        named.map(|(_, value)| value.parse().map_err(|error: Error| error.at(place))).transpose()
    }

    /// The defaults of a target, changed as the first line says.
    pub fn settings(&self, isa: Isa) -> Result<Settings> {
        let (pairs, place) = &self.header;
        let mut settings = Settings::new(isa);
        for (name, value) in pairs.iter().filter(|(name, _)| !same_name(name, "isa")) {
            settings.set(name, value).map_err(|error| error.at(place))?;
        }
        Ok(settings)
    }

    /// The next vector. Blank lines are skipped, and so is whatever follows a `#`.
    pub fn read(&mut self) -> Result<Option<Vector>> {
        loop {
            let first = self.unread.take();
            let line = match &first {
                Some(line) => Some(line.as_str()),
                None => self.lines.read()?,
            };
            let Some(line) = line else { return Ok(None) };
            let line = line.split_once('#').map_or(line, |(before, _)| before).trim_end();
            if !line.is_empty() {
                let vector = parse(line, self.testfloat.as_deref());
                let vector = vector.map_err(|error| error.at(self.lines.place()))?;
                return Ok(Some(Vector { line: self.lines.number(), ..vector }));
            }
        }
    }

    /// An error in the question of the vector that was read last, with its place.
    pub fn placed(&self, error: Error) -> Error {
        error.at(self.lines.place())
    }
}

fn without_last_word(text: &str) -> Result<(&str, &str)> {
    let (rest, word) = text.rsplit_once(char::is_whitespace).ok_or_else(|| Error::usage(SHAPE))?;
    Ok((rest.trim_end(), word))
}

fn parse(line: &str, testfloat: Option<&str>) -> Result<Vector> {
    let (rest, flags) = without_last_word(line)?;
    let (question, result) = without_last_word(rest)?;
    let question = testfloat.map_or_else(|| question.into(), |start| format!("{start} {question}"));
    let result = match without_prefix(result) {
        Some(_) if has_x_as_second_digit(result, &question, flags) => field(result, result),
        digits => field(result, digits.unwrap_or(result)),
    };
    let result = result.map_err(|error| error.at("the result"))?;
    let flags = field(flags, without_prefix(flags).unwrap_or(flags));
    let mut flags = flags.map_err(|error| error.at("the flags"))?;
    if testfloat.is_some() {
        flags = flags.map(|Bits { value, unknown }| Bits {
            value: testfloat::reverse_flags(value),
            unknown: testfloat::reverse_flags(unknown),
        });
    }
    Ok(Vector { line: 0, question, result, flags })
}

fn without_prefix(word: &str) -> Option<&str> {
    word.strip_prefix("0x").or(word.strip_prefix("0X")).filter(|digits| !digits.is_empty())
}

/// A simulator prints an FP16 with four unknown bits as `0x3c`, which must not pass for 003c. That
/// is the reading if the word is as long as a result, and no other word has the prefix.
fn has_x_as_second_digit(result: &str, question: &str, flags: &str) -> bool {
    let types = question.split_whitespace().take(3).filter_map(|word| word.parse::<DType>().ok());
    types.last().is_some_and(|dtype| result.len() == dtype.bits() as usize / 4)
        && question.split_whitespace().chain([flags]).all(|word| without_prefix(word).is_none())
}

/// Reads the hex `digits` of `word`, among which `x` and `z` are four unknown bits.
fn field(word: &str, digits: &str) -> Result<Option<Bits>> {
    let refuse = |cause| Err(Error::usage(format_args!("{} {cause}", quoted(word))));
    if word == "-" {
        return Ok(None);
    }
    let mut bits = None;
    for digit in digits.chars().filter(|&digit| digit != '_') {
        let Bits { value, unknown } = bits.unwrap_or_default();
        if (value | unknown) >> 60 != 0 {
            return refuse("has more than 64 bits");
        }
        bits = Some(match (digit.to_digit(16), digit) {
            (Some(digit), _) => {
                Bits { value: value << 4 | u64::from(digit), unknown: unknown << 4 }
            }
            (_, 'x' | 'X' | 'z' | 'Z') => Bits { value: value << 4, unknown: unknown << 4 | 0xf },
            _ => return refuse("is neither hex bits nor -"),
        });
    }
    if bits.is_some() { Ok(bits) } else { refuse("has no digit") }
}
