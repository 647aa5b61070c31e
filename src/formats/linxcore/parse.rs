//! From a line to a row. [`Parser::plain`] is the meaning. It also learns the line's layout, so
//! that lines which differ from it only in simple values are read without a JSON parser.

use std::borrow::Cow;
use std::ops::Range;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::commit::{Commit, Value};
use super::keys::{Key, KeySet, Keys};
use crate::base::file;
use crate::base::text::{self, quoted, same_name};
use crate::{Error, Result};

/// How many layouts are remembered, for traces whose rows have optional keys.
const LAYOUTS: usize = 8;

/// A valid line with its values cut out: the text before each, and the text after the last.
struct Layout {
    /// A value that an alias repeats has no key.
    fields: Vec<(Box<[u8]>, Option<usize>)>,
    tail: Box<[u8]>,
    present: KeySet,
}

#[derive(Default)]
pub struct Parser {
    /// The latest first.
    layouts: Vec<Layout>,
}

/// The members of an object, in order, with their values as they are spelled.
struct Members<'a>(Vec<(String, &'a RawValue)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

/// The length of the bare hex number, such as `0x1f`, that `bytes` starts with.
fn bare_hex(bytes: &[u8]) -> Option<usize> {
    let [b'0', b'x' | b'X', rest @ ..] = bytes else { return None };
    let digits = rest.iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
    (digits > 0).then_some(2 + digits)
}

/// The line with a JSON number of the same length in place of each bare hex number.
fn as_json(line: &str) -> Cow<'_, str> {
    let (bytes, mut json) = (line.as_bytes(), Cow::Borrowed(line));
    let (mut at, mut quoted, mut after_colon) = (0, false, false);
    while let Some(&byte) = bytes.get(at) {
        if let Some(length) = bare_hex(&bytes[at..]).filter(|_| after_colon) {
            json.to_mut().replace_range(at..at + length, &"1".repeat(length));
        }
        quoted ^= byte == b'"';
        after_colon = !quoted && (byte == b':' || after_colon && byte.is_ascii_whitespace());
        at += if quoted && byte == b'\\' { 2 } else { 1 };
    }
    json
}

/// Each key of a line, with the place of its value. `"wb": {"rd": 5}` gives `wb_rd`.
fn members(line: &str) -> Result<Vec<(String, Range<usize>)>> {
    let json = as_json(line);
    let place = |value: &RawValue| {
        let start = value.get().as_ptr().addr() - json.as_ptr().addr();
        start..start + value.get().len()
    };
    let lead = "the line is not one JSON object";
    let mut flat = Vec::new();
    for (name, value) in file::json_line::<Members>(&json).map_err(|error| error.at(lead))?.0 {
        if value.get().starts_with('{') {
            let inner = file::json_line::<Members>(value.get())?.0.into_iter();
            flat.extend(inner.map(|(part, value)| (format!("{name}_{part}"), place(value))));
        } else {
            flat.push((name, place(value)));
        }
    }
    Ok(flat)
}

/// What a bare value, or a string's contents, stands for. Whatever is not a whole 64-bit number
/// stays text, and so do digits after a zero, which may be hex without its `0x`.
#[inline]
fn value(text: &str) -> Value<'_> {
    let number = match text.as_bytes() {
        b"true" => Some(1),
        b"false" => Some(0),
        b"-1" => Some(u64::MAX),
        [b'0', b'x', b'0'..=b'9' | b'a'..=b'f', ..] if !text.contains('_') => {
            u64::from_str_radix(&text[2..], 16).ok()
        }
        [b'0', b'0'..=b'9', ..] => None,
        [b'0'..=b'9' | b'-', ..] => text::number(text).ok(),
        _ => None,
    };
    number.map_or(Value::Text(text), Value::Number)
}

/// The value at `line[at..]` and where it ends, if it is spelled simply.
#[inline(always)]
fn simple_value(line: &str, at: usize) -> Option<(Value<'_>, usize)> {
    let rest = &line.as_bytes()[at..];
    match *rest {
        [digit @ b'0'..=b'9', b',' | b'}', ..] => {
            Some((Value::Number((digit - b'0').into()), at + 1))
        }
        [b'1'..=b'9', ..] => {
            let (mut number, mut length) = (0_u64, 0);
            while let Some(digit @ b'0'..=b'9') = rest.get(length) {
                number = number.checked_mul(10)?.checked_add((digit - b'0').into())?;
                length += 1;
            }
            Some((Value::Number(number), at + length))
        }
        _ => other_value(line, at),
    }
}

fn other_value(line: &str, at: usize) -> Option<(Value<'_>, usize)> {
    let rest = &line.as_bytes()[at..];
    let length = match rest {
        [b' ', ..] => return simple_value(line, line.len() - rest.trim_ascii_start().len()),
        [b'"', inside @ ..] => {
            let length = inside.iter().position(|byte| matches!(byte, b'"' | b'\\' | ..b' '))?;
            let end = at + 1 + length;
            return (inside[length] == b'"').then(|| (value(&line[at + 1..end]), end + 1));
        }
        [b'0', ..] => bare_hex(rest).unwrap_or(1),
        [b'-', b'1'..=b'9', digits @ ..] => {
            2 + digits.iter().take_while(|byte| byte.is_ascii_digit()).count()
        }
        _ => [&b"true"[..], b"false"].iter().find(|word| rest.starts_with(word))?.len(),
    };
    Some((value(&line[at..at + length]), at + length))
}

/// The text before most values fits in two words, which are quicker to compare than a call of `memcmp`.
#[inline(always)]
fn starts_with(bytes: &[u8], lead: &[u8]) -> bool {
    bytes.get(..lead.len()).is_some_and(|start| match lead.len() {
        8..=16 => start[..8] == lead[..8] && start.last_chunk::<8>() == lead.last_chunk(),
        _ => start == lead,
    })
}

impl Layout {
    /// Reads a line that has this layout.
    #[inline]
    fn read(&self, line: &str, commit: &mut Commit) -> Option<()> {
        let mut at = 0;
        commit.start(self.present);
        for (lead, index) in &self.fields {
            starts_with(&line.as_bytes()[at..], lead).then_some(())?;
            let value;
            (value, at) = simple_value(line, at + lead.len())?;
            index.iter().for_each(|&index| commit.put(index, value));
        }
        (line.as_bytes()[at..] == *self.tail).then_some(())
    }
}

impl Parser {
    /// Fills `commit`. Of a line whose `type` the socket does not have, it may hold the type alone.
    #[inline]
    pub fn parse(&mut self, line: &str, keys: &mut Keys, commit: &mut Commit) -> Result<()> {
        if self.fast(line, commit) { Ok(()) } else { self.plain(line, keys, commit) }
    }

    /// Reads a line that has a known layout, or declines.
    #[inline]
    pub fn fast(&self, line: &str, commit: &mut Commit) -> bool {
        self.layouts.iter().any(|layout| layout.read(line, commit).is_some())
    }

    pub fn plain(&mut self, line: &str, keys: &mut Keys, commit: &mut Commit) -> Result<()> {
        let mut members = members(line)?;
        members.retain(|(_, place)| &line[place.clone()] != "null");
        let text = |place: &Range<usize>| match &line[place.clone()] {
            string if string.starts_with('"') => file::json_line::<String>(string),
            bare => Ok(bare.into()),
        };
        // Other rows have keys of their own, which must not count towards the limit.
        let kind = members.iter().find(|(name, _)| same_name(name, "type"));
        let kind = kind.map(|(_, place)| text(place)).transpose()?;
        if let Some(kind) = kind
            .filter(|kind| !["commit", "start", "end"].iter().any(|known| same_name(kind, known)))
        {
            commit.start(Key::Type.bit());
            commit.put(Key::Type as usize, value(&kind));
            return Ok(());
        }
        let is_alias =
            |name: &str| Key::named(name).is_some_and(|key| !same_name(key.name(), name));
        let mut fields = Vec::new();
        for (name, _) in &members {
            fields.push(Some(keys.index(name)?));
        }
        // An alias yields to the key's own name.
        let mut present: KeySet = 0;
        for aliases in [false, true] {
            for (field, (name, _)) in fields.iter_mut().zip(&members) {
                match field.filter(|_| is_alias(name) == aliases) {
                    Some(index) if present >> index & 1 == 0 => present |= 1 << index,
                    Some(_) if aliases => *field = None,
                    Some(_) => {
                        return Err(Error::usage(format_args!("{} comes twice", quoted(name))));
                    }
                    None => {}
                }
            }
        }
        commit.start(present);
        let (mut layout, mut end) = (Vec::new(), 0);
        for (index, (_, place)) in fields.into_iter().zip(&members) {
            let text = text(place)?;
            index.iter().for_each(|&index| commit.put(index, value(&text)));
            layout.push((line.as_bytes()[end..place.start].trim_ascii_end().into(), index));
            end = place.end;
        }
        self.layouts.truncate(LAYOUTS - 1);
        let tail = line.as_bytes()[end..].into();
        self.layouts.insert(0, Layout { fields: layout, tail, present });
        Ok(())
    }
}
