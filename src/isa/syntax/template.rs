//! The `syntax` lines of the table, compiled on first use.
//!
//! | Piece | Meaning |
//! |---|---|
//! | `%m`, `%M` | The row's mnemonic, in lower and upper case |
//! | `%key`, `%KEY` | A parameter of the row; `%OPERATION` is its tile operation |
//! | `{Field:codec=default}` | An operand. The codec is a list of names, a `'flag'` or a [`Codec`]. |
//! | `(…)` | Left out when its fields have their defaults. Neighbouring groups may come in any order. |
//! | `(!…)` | The same, but always printed |
//!
//! Every line of a shape is read. The first that names all of a word's nonzero fields is printed.

use once_cell::sync::Lazy;
use rustc_hash::FxHashMap;

use crate::isa::body::Role;
use crate::isa::table::{Names, TABLE};
use crate::isa::{Decoded, Field, Form, PerRevision, Revision, forms};

/// How a field's value is written.
#[derive(Clone, Copy)]
pub enum Codec {
    /// The field times 2^n: `shift0` to `shift3`, and the default.
    Number(u32),
    /// `either`: printed as signed, and read as signed or unsigned.
    Either,
    /// `plus1` to `plus3`: the field plus that much. `count` is `plus1`.
    Plus(u64),
    /// `step0` to `step3`: a set bit, written as `lc0` shifted by that much.
    Step(u64),
    /// A register of a vector body, which is how a field with a role is written.
    Register(Role),
    /// `shifted`: the field shifted by `Shamt`.
    Shifted,
    /// `target`, `relative`, `return`, `aligned`: the field times 2^`shift`, from a base.
    Address {
        base: Base,
        shift: u32,
    },
    Names(&'static Names),
    Flag(&'static str),
    /// `operation`: a tile operation of the row's unit.
    Operation,
    /// `engine`: the engine that runs it.
    Engine,
}

/// What a pc-relative field counts from.
#[derive(Clone, Copy)]
pub enum Base {
    Pc,
    /// The C.SETRET that ends a fused call.
    LastHalfword,
    AlignedPc,
}

impl Base {
    pub fn at(self, pc: u64, form: &Form) -> u64 {
        match self {
            Self::Pc => pc,
            Self::LastHalfword => pc.wrapping_add(form.bytes as u64 - 2),
            Self::AlignedPc => pc & !3,
        }
    }
}

pub enum Item {
    Text(&'static str),
    /// Commas and spaces.
    Gap(&'static str),
    Operand {
        field: Field,
        codec: Codec,
        default: u64,
    },
    Group {
        always: bool,
        items: Vec<Item>,
    },
}

/// Every operand of `items`, with its default.
pub fn operands(items: &[Item]) -> Vec<(Field, u64)> {
    let of = |item: &Item| match item {
        Item::Operand { field, default, .. } => vec![(*field, *default)],
        Item::Group { items, .. } => operands(items),
        _ => Vec::new(),
    };
    items.iter().flat_map(of).collect()
}

pub struct Template {
    pub form: &'static Form,
    pub items: Vec<Item>,
    /// The form's word with every operand at its default.
    pub blank: u64,
    /// The bits of the fields that it does not name.
    pub unnamed: u64,
}

/// The templates of one revision.
pub struct Syntax {
    pub by_form: Vec<Vec<Template>>,
    /// By the text that they start with, in lower case: (form, template).
    by_head: FxHashMap<String, Vec<(usize, usize)>>,
}

static SYNTAX: PerRevision<Lazy<Syntax>> =
    [Lazy::new(|| Syntax::new(Revision::Pto0583)), Lazy::new(|| Syntax::new(Revision::Linx056))];

impl Syntax {
    pub fn of(revision: Revision) -> &'static Self {
        &SYNTAX[revision as usize]
    }

    /// The templates that may spell a lower-case mnemonic, which may end in dotted suffixes.
    pub fn candidates<'a>(&'a self, mnemonic: &str) -> impl Iterator<Item = &'a Template> {
        let heads = std::iter::successors(Some(mnemonic), |head| Some(head.rsplit_once('.')?.0));
        let found = heads.filter_map(|head| self.by_head.get(head)).flatten();
        found.map(|&(form, line)| &self.by_form[form][line])
    }

    fn new(revision: Revision) -> Self {
        let compile = |form: &'static Form| {
            let lines = form.shape.syntax.iter().filter(|_| form.is_in(revision));
            lines.map(|line| Template::new(revision, form, line)).collect()
        };
        let by_form: Vec<Vec<_>> = forms().iter().map(compile).collect();
        let mut by_head = FxHashMap::<_, Vec<_>>::default();
        for (line, template) in by_form.iter().flat_map(|lines| lines.iter().enumerate()) {
            let Item::Text(head) = template.items[0] else { panic!("a template has no mnemonic") };
            let head = head.trim_end_matches('.').to_ascii_lowercase();
            by_head.entry(head).or_default().push((template.form.index, line));
        }
        Self { by_form, by_head }
    }
}

impl Template {
    fn new(revision: Revision, form: &'static Form, line: &str) -> Self {
        let items = items(revision, form, &mut &*substitute(revision, form, line).leak());
        let (mut blank, mut unnamed) = (form.bits, !form.mask);
        for (field, default) in operands(&items) {
            (blank, unnamed) = (form.set(field, default, blank), form.set(field, 0, unnamed));
        }
        Self { form, items, blank, unnamed }
    }
}

fn substitute(revision: Revision, form: &'static Form, line: &str) -> String {
    let mut parts = line.split('%');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let rest = part.trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '_');
        let key = &part[..part.len() - rest.len()];
        let value = match &*key.to_ascii_lowercase() {
            "m" => Some(form.mnemonic.to_ascii_lowercase()),
            "operation" => {
                Decoded { form, word: form.bits, revision }.operation().map(|it| it.spelling())
            }
            key => form.param(key).map(str::to_owned),
        };
        let value = value.unwrap_or_else(|| panic!("{form:?} has no {key}"));
        let upper = key.starts_with(|c: char| c.is_ascii_uppercase());
        text += &if upper { value.to_ascii_uppercase() } else { value };
        text += rest;
    }
    text
}

/// Takes items off `rest`, up to the end of their group.
fn items(revision: Revision, form: &Form, rest: &mut &'static str) -> Vec<Item> {
    let mut found = Vec::new();
    while let Some(first) = rest.chars().next() {
        let end = match first {
            '(' | ')' => Some(1),
            '{' => rest.find('}').map(|at| at + 1),
            ' ' | ',' => rest.find(|c| !" ,".contains(c)),
            _ => rest.find(|c| " ,(){".contains(c)),
        };
        let (piece, others) = rest.split_at(end.unwrap_or(rest.len()));
        *rest = others.strip_prefix('!').filter(|_| first == '(').unwrap_or(others);
        found.push(match first {
            ')' => break,
            '(' => {
                Item::Group { always: others.starts_with('!'), items: items(revision, form, rest) }
            }
            '{' => operand(revision, form, &piece[1..piece.len() - 1])
                .unwrap_or_else(|| panic!("the instruction table has a bad operand: {piece}")),
            ' ' | ',' => Item::Gap(piece),
            _ => Item::Text(piece),
        });
    }
    found
}

fn operand(revision: Revision, form: &Form, text: &'static str) -> Option<Item> {
    let (text, default) = text.split_once('=').unwrap_or((text, "0"));
    let (name, codec) = text.split_once(':').unwrap_or((text, ""));
    let field = Field::named(name)?;
    if let Some(role) = form.role(field) {
        return Some(Item::Operand { field, codec: Codec::Register(role), default: 0 });
    }
    let usual = || TABLE.spellings.iter().find(|(spelled, _)| *spelled == field);
    let codec = match if codec.is_empty() { usual().map_or("shift0", |it| it.1) } else { codec } {
        "either" => Codec::Either,
        "count" => Codec::Plus(1),
        "shifted" => Codec::Shifted,
        "target" => Codec::Address { base: Base::Pc, shift: 1 },
        "relative" => Codec::Address { base: Base::Pc, shift: 0 },
        "return" => Codec::Address { base: Base::LastHalfword, shift: 1 },
        "aligned" => Codec::Address { base: Base::AlignedPc, shift: 2 },
        "operation" => Codec::Operation,
        "engine" => Codec::Engine,
        flag if flag.starts_with('\'') => Codec::Flag(flag.trim_matches('\'')),
        other => match other.split_at(other.len() - 1) {
            ("shift", digit) => Codec::Number(digit.parse().ok()?),
            ("plus", digit) => Codec::Plus(digit.parse().ok()?),
            ("step", digit) => Codec::Step(digit.parse().ok()?),
            _ => Codec::Names(TABLE.names(revision, other)?),
        },
    };
    Some(Item::Operand { field, codec, default: default.parse().ok()? })
}
