//! Reads the instruction table, `table/*.txt`, on first use. The table is part of the program, so
//! a mistake in it is a panic, which any test shows.
//!
//! A revision column has one character for each [`Revision`]: its letter, or `-` if it lacks the row.
//!
//! | Line | Meaning |
//! |---|---|
//! | `fields Name=BITS[?ALLOWED] …` | Opens a shape, for the rows below. `BITS` is `[s]hi:lo,…[<<n]`: signed, pieces from the most significant, implied zeros. `ALLOWED` is `0-5,12`, a list of names, or the role of a vector body's register. |
//! | `syntax TEMPLATE` | A way to write the shape: see `syntax/template.rs`. |
//! | `REVISIONS BITS MNEMONIC HANDLER key=value …` | A form. Its digits give its length, and the bits outside its fields are its mask. `V/L.NAME` gives two forms, `V.NAME` and `L.NAME`, which differ in their destinations. |
//! | `operation REVISIONS UNIT CODE ENGINE NAME` | A tile operation. |
//! | `names REVISIONS LIST (DESCRIPTION) NAME …` | The spellings of 0, 1, 2 …: `a/b` prints `a` and reads both, `_` is empty, `-` has none, `+LIST` splices a list in. |
//! | `spell LIST Field …` | The list that spells these fields, unless a template names another. |

use once_cell::sync::Lazy;

use super::body::Role;
use super::field::{Piece, Place};
use super::form::{Allowed, Constraint, Shape};
use super::{Field, Form, PerRevision, Revision, TileOperation, Unit};

const SOURCES: [&str; 5] = [
    include_str!("table/names.txt"),
    include_str!("table/operations.txt"),
    include_str!("table/scalar.txt"),
    include_str!("table/command.txt"),
    include_str!("table/vector.txt"),
];

pub(super) static TABLE: Lazy<Table> = Lazy::new(Table::read);

/// The forms of every revision.
pub fn forms() -> &'static [Form] {
    &TABLE.forms
}

/// The tile operations of every revision.
pub fn operations() -> &'static [TileOperation] {
    &TABLE.operations
}

/// The spellings of a field's values.
pub struct Names {
    revisions: PerRevision<bool>,
    list: &'static str,
    pub description: &'static str,
    /// By value: the spelling to print, then the others to read.
    pub values: Vec<Vec<&'static str>>,
}

#[derive(Default)]
pub(super) struct Table {
    forms: Vec<Form>,
    operations: Vec<TileOperation>,
    names: Vec<Names>,
    pub spellings: Vec<(Field, &'static str)>,
}

impl Table {
    pub fn names(&self, revision: Revision, list: &str) -> Option<&Names> {
        self.names.iter().find(|names| names.list == list && names.revisions[revision as usize])
    }

    fn read() -> Self {
        let (mut table, mut shape) = (Self::default(), None);
        let lines = SOURCES.iter().flat_map(|source| source.lines());
        for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let done = table.read_line(line, &mut shape);
            done.unwrap_or_else(|| panic!("the instruction table has a bad line: {line}"));
        }
        table
    }

    fn read_line(&mut self, mut line: &'static str, shape: &mut Option<Shape>) -> Option<()> {
        let rest = &mut line;
        match word(rest) {
            "fields" => *shape = Some(self.read_shape(rest)?),
            "syntax" => shape.as_mut()?.syntax.push(rest),
            "operation" => self.operations.push(TileOperation {
                revisions: revisions(word(rest))?,
                unit: unit(word(rest))?,
                code: word(rest).parse().ok()?,
                engine: word(rest),
                name: word(rest),
            }),
            "names" => self.read_names(revisions(word(rest))?, word(rest), rest)?,
            "spell" => {
                let list = word(rest);
                for name in rest.split(' ') {
                    self.spellings.push((Field::named(name)?, list));
                }
            }
            column => {
                let (present, digits, mnemonic) = (revisions(column)?, word(rest), word(rest));
                let mut shape = shape.clone()?;
                if let Some(name) = mnemonic.strip_prefix("V/L") {
                    self.add_form(present, digits, format!("V{name}").leak(), rest, shape.clone())?;
                    for constraint in &mut shape.constraints {
                        if let Allowed::Registers(roles) = &mut constraint.allowed {
                            roles.reverse();
                        }
                    }
                }
                self.add_form(present, digits, mnemonic.trim_start_matches("V/"), rest, shape)?;
            }
        }
        Some(())
    }

    /// `rest` is the handler and its parameters.
    fn add_form(
        &mut self,
        revisions: PerRevision<bool>,
        digits: &str,
        mnemonic: &'static str,
        mut rest: &'static str,
        shape: Shape,
    ) -> Option<()> {
        let mut form = Form {
            index: self.forms.len(),
            mnemonic,
            bytes: digits.len() / 2,
            mask: u64::MAX >> (64 - 4 * digits.len()),
            bits: u64::from_str_radix(digits, 16).ok()?,
            handler: word(&mut rest),
            params: rest,
            unit: None,
            revisions,
            shape,
        };
        form.mask = form.fields().iter().fold(form.mask, |mask, &f| form.set(f, 0, mask));
        form.unit = form.param("unit").and_then(unit);
        self.forms.push(form);
        Some(())
    }

    fn read_names(
        &mut self,
        present: PerRevision<bool>,
        list: &'static str,
        rest: &'static str,
    ) -> Option<()> {
        let (description, rest) = rest.strip_prefix('(')?.split_once(") ")?;
        // A spliced list may differ between revisions, so each revision gets its own copy.
        for revision in Revision::ALL.into_iter().filter(|&revision| present[revision as usize]) {
            let mut values = Vec::new();
            for name in rest.split(' ') {
                match (name, name.strip_prefix('+')) {
                    (_, Some(other)) => values.extend(self.names(revision, other)?.values.clone()),
                    ("-", _) => values.push(Vec::new()),
                    ("_", _) => values.push(vec![""]),
                    _ => values.push(name.split('/').collect()),
                }
            }
            let revisions = Revision::ALL.map(|other| other == revision);
            self.names.push(Names { revisions, list, description, values });
        }
        Some(())
    }

    fn read_shape(&self, text: &str) -> Option<Shape> {
        let mut shape = Shape {
            immediate: Place::default(),
            pieces: [[Piece::default(); 2]; Field::ALL.len()],
            fields: Vec::new(),
            constraints: Vec::new(),
            syntax: Vec::new(),
        };
        for item in text.split_ascii_whitespace() {
            let (name, rest) = item.split_once('=')?;
            let (bits, allowed) = rest.split_once('?').unwrap_or((rest, ""));
            let (field, place) = (Field::named(name)?, place(bits)?);
            shape.fields.push(field);
            let [high, low, ..] = place.pieces;
            shape.pieces[field as usize] = [high, low];
            if field == Field::Imm {
                shape.immediate = place;
            } else if place.signed || place.width != high.width + low.width {
                return None;
            }
            if !allowed.is_empty() {
                let allowed = match Role::named(allowed).filter(|_| name.starts_with("Lane")) {
                    Some(roles) => Allowed::Registers(roles),
                    None => Allowed::Set(Revision::ALL.map(|it| self.allowed(it, allowed))),
                };
                shape.constraints.push(Constraint { field, allowed });
            }
        }
        Some(shape)
    }

    /// A set of values, as bits. A list that the revision lacks allows nothing.
    fn allowed(&self, revision: Revision, text: &str) -> u64 {
        if let Some(names) = self.names(revision, text) {
            let bits = names.values.iter().rev().map(|names| u64::from(!names.is_empty()));
            return bits.fold(0, |set, bit| set << 1 | bit);
        }
        let ranges = text.split(',').filter_map(|range| pair(range, '-'));
        ranges.flat_map(|(low, high)| low..=high).fold(0, |set, value| set | 1 << value)
    }
}

/// Takes the first word off `rest`.
fn word(rest: &mut &'static str) -> &'static str {
    let (first, others) = rest.split_once(' ').unwrap_or((rest, ""));
    *rest = others.trim_ascii_start();
    first
}

/// Two numbers with `separator` between, or one number twice.
fn pair(text: &str, separator: char) -> Option<(u8, u8)> {
    let (first, second) = text.split_once(separator).unwrap_or((text, text));
    Some((first.parse().ok()?, second.parse().ok()?))
}

fn revisions(column: &str) -> Option<PerRevision<bool>> {
    let letters: PerRevision<u8> = column.as_bytes().try_into().ok()?;
    Some(letters.map(|letter| letter != b'-'))
}

fn unit(name: &str) -> Option<Unit> {
    match name {
        "tepl" => Some(Unit::Tepl),
        "tlsu" => Some(Unit::Tlsu),
        "cube" => Some(Unit::Cube),
        _ => None,
    }
}

fn place(text: &str) -> Option<Place> {
    let (pieces, zeros) = text.split_once("<<").unwrap_or((text, "0"));
    let (zeros, signed) = (zeros.parse().ok()?, text.starts_with('s'));
    let mut place = Place { zeros, width: zeros, signed, ..Place::default() };
    for (index, piece) in pieces.trim_start_matches('s').split(',').enumerate() {
        let (high, lsb) = pair(piece, ':')?;
        *place.pieces.get_mut(index)? = Piece { lsb, width: high + 1 - lsb };
        place.width += high + 1 - lsb;
    }
    Some(place)
}
