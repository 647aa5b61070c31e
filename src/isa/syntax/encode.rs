//! From text to a word. Letter case and commas are free. When no template fits, the error is that
//! of the one that read furthest.

use super::template::{Codec, Item, Syntax, Template};
use super::{Cursor, Symbols, SyntaxError};
use crate::base::text::quoted;
use crate::isa::table::Names;
use crate::isa::{Decoded, Field, Form, Revision, operations};

/// Encodes the instruction at `pc` that runs from `cursor` to the end of its line. A field whose
/// label has no address yet is left 0.
pub fn encode(
    revision: Revision,
    pc: u64,
    cursor: Cursor,
    symbols: Symbols,
) -> Result<Decoded, SyntaxError> {
    let mut after = cursor;
    let written = after.word();
    let mnemonic = written.to_ascii_lowercase();
    let mut failure = Failure::default();
    for template in Syntax::of(revision).candidates(&mnemonic) {
        let (form, word, failure) = (template.form, template.blank, &mut failure);
        let reader = Reader { revision, pc, symbols, form, word, cursor, failure };
        if let Some(word) = reader.read(template) {
            return Ok(Decoded { form, word, revision });
        }
    }
    let knows = |other| Syntax::of(other).candidates(&mnemonic).next().is_some();
    let is_mnemonic = |wanted: &Wanted| matches!(wanted, Wanted::Kind(_)) || failure.at >= after.at;
    match failure.refusal {
        Some((end, syntax_error)) if end >= failure.at => Err(syntax_error),
        _ if written.is_empty() => Err(cursor.expected("an instruction")),
        _ if failure.wanted.iter().any(is_mnemonic) => {
            let wanted: Vec<_> = failure.wanted.iter().map(Wanted::to_string).collect();
            Err(Cursor { at: failure.at, ..cursor }.expected(&wanted.join(" or ")))
        }
        _ if !knows(revision) && Revision::ALL.into_iter().any(knows) => {
            Err(cursor
                .syntax_error(format_args!("{} belongs to another revision", quoted(written))))
        }
        _ => Err(cursor.syntax_error(format_args!("unknown instruction {}", quoted(written)))),
    }
}

#[derive(Clone, Copy, PartialEq, thiserror::Error, Debug)]
enum Wanted {
    #[error("`{0}`")]
    Text(&'static str),
    #[error("{0}")]
    Kind(&'static str),
    #[error("the end of the line")]
    End,
}

#[derive(Default)]
struct Failure {
    /// The furthest place where something else was wanted.
    at: usize,
    wanted: Vec<Wanted>,
    /// The furthest operand that was well formed but refused, and where it ends.
    refusal: Option<(usize, SyntaxError)>,
}

/// One attempt to read a line by one template.
struct Reader<'a> {
    revision: Revision,
    pc: u64,
    symbols: Symbols<'a>,
    form: &'static Form,
    word: u64,
    cursor: Cursor<'a>,
    failure: &'a mut Failure,
}

/// Upstream writes braces around attribute lists, and is free with commas.
fn is_gap(c: char) -> bool {
    c.is_whitespace() || ",{}".contains(c)
}

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_#".contains(c)
}

/// Punctuation that spaces may surround.
fn is_loose(c: char) -> bool {
    "[]<>~=-".contains(c)
}

impl Reader<'_> {
    fn read(mut self, template: &Template) -> Option<u64> {
        self.items(&template.items)?;
        self.cursor.take(is_gap);
        if self.cursor.rest().is_empty() { Some(self.word) } else { self.miss(Wanted::End) }
    }

    fn miss<T>(&mut self, wanted: Wanted) -> Option<T> {
        let (failure, at) = (&mut *self.failure, self.cursor.at);
        if at > failure.at {
            failure.at = at;
            failure.wanted.clear();
        }
        if at == failure.at && !failure.wanted.contains(&wanted) {
            failure.wanted.push(wanted);
        }
        None
    }

    fn refuse<T>(&mut self, syntax_error: SyntaxError) -> Option<T> {
        if self.failure.refusal.as_ref().is_none_or(|(end, _)| *end < self.cursor.at) {
            self.failure.refusal = Some((self.cursor.at, syntax_error));
        }
        None
    }

    fn follows(&self, kind: fn(char) -> bool) -> bool {
        self.cursor.line[..self.cursor.at].ends_with(kind)
    }

    fn items(&mut self, mut items: &[Item]) -> Option<()> {
        while let [item, rest @ ..] = items {
            let groups = items.iter().take_while(|item| matches!(item, Item::Group { .. })).count();
            match item {
                Item::Group { .. } => self.groups(&items[..groups]),
                Item::Gap(_) => self.gap()?,
                Item::Text(text) => self.text(text)?,
                Item::Operand { field, codec, .. } => {
                    // The `2` of `fs2fd` follows a name with nothing between.
                    let glued = matches!(rest, [Item::Text(t), ..] if t.starts_with(is_in_word));
                    self.operand(*field, *codec, glued)?;
                }
            }
            items = &items[groups.max(1)..];
        }
        Some(())
    }

    /// Reads each of these groups at most once, in any order.
    fn groups(&mut self, groups: &[Item]) {
        let mut used = 0_u32;
        while let Some(index) =
            (0..groups.len()).find(|&index| used >> index & 1 == 0 && self.group(&groups[index]))
        {
            used |= 1 << index;
        }
    }

    fn group(&mut self, group: &Item) -> bool {
        let Item::Group { items, .. } = group else { return false };
        let before = (self.cursor, self.word);
        let found = self.items(items).is_some()
            && !self.cursor.line[before.0.at..self.cursor.at].chars().all(is_gap);
        if !found {
            (self.cursor, self.word) = before;
        }
        found
    }

    fn gap(&mut self) -> Option<()> {
        self.cursor.take(is_gap);
        let joined = self.cursor.rest().starts_with(|c| is_in_word(c) || c == '.');
        if joined && self.follows(is_in_word) { self.miss(Wanted::Text(",")) } else { Some(()) }
    }

    fn text(&mut self, text: &'static str) -> Option<()> {
        let mut start = None;
        for (at, c) in text.char_indices() {
            if is_loose(c) || self.follows(is_loose) {
                self.cursor.skip_spaces();
            }
            let start = *start.get_or_insert(self.cursor);
            if !self.cursor.eat(&text[at..=at]) {
                self.cursor = start;
                return self.miss(Wanted::Text(text));
            }
        }
        Some(())
    }

    fn operand(&mut self, field: Field, codec: Codec, glued: bool) -> Option<()> {
        if self.follows(is_loose) {
            self.cursor.skip_spaces();
        }
        let start = self.cursor;
        let value = match codec {
            Codec::Names(names) => self.name(field, names, glued)?,
            Codec::Flag(flag) if self.cursor.eat(flag) => 1,
            Codec::Flag(flag) => self.miss(Wanted::Text(flag)).unwrap_or(0),
            Codec::Step(shift) => self.step(shift)?,
            Codec::Register(role) => match super::register::read(role, &mut self.cursor) {
                Ok(operand) => operand,
                Err(wanted) => return self.miss(Wanted::Kind(wanted)),
            },
            Codec::Operation => self.operation()?,
            Codec::Engine if ["VEC", "SFU", "TEPL"].iter().any(|it| self.cursor.eat(it)) => {
                return Some(());
            }
            Codec::Engine => return self.miss(Wanted::Text("VEC")),
            _ => match self.cursor.expression(self.symbols).map(|value| value.get()) {
                Err(syntax_error) => return self.refuse(syntax_error),
                Ok(None) => return Some(()),
                Ok(Some(number)) => match self.number(field, codec, number) {
                    Ok(value) => value,
                    Err(cause) => return self.refuse(start.syntax_error(cause)),
                },
            },
        };
        if !self.form.allows(self.revision, field, value) {
            let (text, form) = (quoted(&start.line[start.at..self.cursor.at]), self.form.mnemonic);
            return self.refuse(
                start.syntax_error(format_args!("{form} cannot take {text} as {field:?}")),
            );
        }
        self.word = self.form.set(field, value, self.word);
        Some(())
    }

    /// The longest name that comes next, or the number of a legal value that has no name.
    fn name(&mut self, field: Field, names: &Names, glued: bool) -> Option<u64> {
        let (cursor, count) = (self.cursor, 1 << self.form.width(field));
        let whole = |name: &str| glued || !cursor.rest()[name.len()..].starts_with(is_in_word);
        let spellings = (0..count).zip(&names.values);
        let spellings = spellings.flat_map(|(value, all)| all.iter().map(move |&it| (value, it)));
        let found = spellings.filter(|(_, name)| cursor.sees(name) && whole(name));
        // Of equal spellings, the lowest value wins.
        if let Some((value, name)) = found.min_by_key(|(_, name)| usize::MAX - name.len()) {
            self.cursor.at += name.len();
            return Some(value);
        }
        let unnamed = |&value: &u64| {
            value < count
                && names.values.get(value as usize).is_none_or(Vec::is_empty)
                && self.form.allows(self.revision, field, value)
        };
        self.cursor.word().parse().ok().filter(unnamed).or_else(|| {
            self.cursor = cursor;
            self.miss(Wanted::Kind(names.description))
        })
    }

    /// The `lc0<<2` of an address. With a type, as in `lc0.uh`, the counter is the index instead.
    fn step(&mut self, shift: u64) -> Option<u64> {
        let text = ["lc0", "lc0<<1", "lc0<<2", "lc0<<3"][shift as usize];
        let start = self.cursor;
        self.text(text)?;
        if self.cursor.rest().starts_with(is_gap) {
            return Some(1);
        }
        self.cursor = start;
        self.miss(Wanted::Text(text))
    }

    /// A tile operation of the form's unit: its name, its code, or `Mode, Function`.
    fn operation(&mut self) -> Option<u64> {
        let start = self.cursor;
        let name = self.cursor.word();
        let mut code = name.parse::<u8>().ok();
        let mut next = self.cursor;
        next.take(is_gap);
        if let (Some(mode @ ..4), Ok(function @ ..32)) = (code, next.word().parse::<u8>()) {
            (self.cursor, code) = (next, Some(32 * mode + function));
        }
        let letters = |name: &'_ str| name.replace(['.', '_'], "").to_ascii_uppercase();
        let (name, unit) = (letters(name), self.form.unit);
        let mut known =
            operations().iter().filter(|it| it.is_in(self.revision) && Some(it.unit) == unit);
        let spelled = |known: &str| known.chars().filter(|c| !"._".contains(*c)).eq(name.chars());
        known.find(|it| code == Some(it.code) || spelled(it.name)).map(|it| it.code.into()).or_else(
            || {
                self.cursor = start;
                self.miss(Wanted::Kind("a tile operation"))
            },
        )
    }

    /// The field's value for a number as it is written.
    fn number(&mut self, field: Field, codec: Codec, written: u64) -> Result<u64, String> {
        let place = self.form.place(field);
        let size = 1_i64 << place.width;
        let (mut low, mut high) =
            if place.signed { (-size / 2, size / 2 - 1) } else { (0, size - 1) };
        let (base, shift) = match codec {
            Codec::Number(shift) => (0, shift),
            Codec::Plus(more) => (more, 0),
            Codec::Address { base, shift } => (base.at(self.pc, self.form), shift),
            Codec::Shifted => {
                let fits = |shift: &u32| (low..=high).contains(&(written as i64 >> shift));
                let shift = (0..=written.trailing_zeros().min(31)).find(fits).ok_or_else(|| {
                    format!("{} is not in {low}..={high}, nor a shift of that", written as i64)
                })?;
                self.word = self.form.set(Field::Shamt, shift.into(), self.word);
                (0, shift)
            }
            _ => {
                (low, high) = (-size / 2, size - 1);
                (0, 0)
            }
        };
        let (offset, step) = (written.wrapping_sub(base) as i64, 1 << (shift + place.zeros as u32));
        let (low, high) = (low << shift, (high << shift) / step * step);
        if offset % step == 0 && (low..=high).contains(&offset) {
            return Ok((offset >> shift) as u64 & (size as u64 - 1));
        }
        let (what, from) = match codec {
            Codec::Address { .. } => (format!("the offset to {written:#x}, {offset},"), 0),
            _ => ((written as i64).to_string(), base as i64),
        };
        Err(if (low..=high).contains(&offset) {
            format!("{what} is not a multiple of {step}")
        } else {
            let (form, low, high) = (self.form.mnemonic, low + from, high + from);
            format!("{what} does not fit {form} ({low}..={high})")
        })
    }
}
