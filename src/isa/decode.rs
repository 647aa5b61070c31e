//! From a word to its form. Ten opcode bits pick a short list of forms, tried narrowest first.

use std::cmp::Reverse;
use std::fmt;

use once_cell::sync::Lazy;

use super::{Field, Form, PerRevision, Revision, TileOperation, forms, operations};

/// A legal word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decoded {
    pub form: &'static Form,
    pub word: u64,
    pub revision: Revision,
}

impl Decoded {
    /// The field's value: joined, sign-extended if it is signed, not scaled, and 0 if absent.
    #[inline]
    pub fn get(&self, field: Field) -> u64 {
        self.form.get(field, self.word)
    }

    /// The field's value, if the form has it.
    #[inline]
    pub fn field(&self, field: Field) -> Option<u64> {
        self.form.has(field).then(|| self.get(field))
    }

    /// The operation, if this is the BSTART of a tile block.
    #[inline]
    pub fn operation(&self) -> Option<&'static TileOperation> {
        let unit = self.form.unit?;
        DECODERS[self.revision as usize].operations[unit as usize][operation_code(self.word)]
    }
}

/// Why a word is not an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Illegal {
    NoForm { word: u64, bytes: usize },
    Reserved { form: &'static Form, field: Field, value: u64 },
}

impl fmt::Display for Illegal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::NoForm { word, bytes } => {
                let digits = 2 * bytes.min(8);
                write!(f, "no {bytes}-byte instruction is encoded as 0x{word:0digits$x}")
            }
            Self::Reserved { form, field, value } => {
                write!(f, "{}: {field:?} {value} is reserved", form.mnemonic)
            }
        }
    }
}

/// Decodes the low `bytes` bytes of `word`, whose other bytes must be zero.
#[inline]
pub fn decode(revision: Revision, word: u64, bytes: usize) -> Result<Decoded, Illegal> {
    let decoder = &DECODERS[revision as usize];
    let mut illegal = Illegal::NoForm { word, bytes };
    let Some(key) = key(word, bytes) else { return Err(illegal) };
    let (start, end) = (decoder.starts[key], decoder.starts[key + 1]);
    for entry in &decoder.entries[start.into()..end.into()] {
        if word & entry.mask != entry.bits {
            continue;
        }
        let decoded = Decoded { form: entry.form, word, revision };
        match if entry.constrained { reserved_field(decoded) } else { None } {
            None => return Ok(decoded),
            Some(field) => {
                illegal = Illegal::Reserved { form: entry.form, field, value: decoded.get(field) }
            }
        }
    }
    Err(illegal)
}

/// The length in bytes of the instruction whose first four bytes are the low bits of `word`.
#[inline]
pub fn length(revision: Revision, word: u64) -> usize {
    let whole = &DECODERS[revision as usize].fetched_whole;
    if let Some(form) = whole.iter().find(|form| word & form.mask == form.bits) {
        return form.bytes;
    }
    match word & 0xf {
        0xf => 8,
        0xe => 6,
        low if low & 1 == 1 => 4,
        _ => 2,
    }
}

fn reserved_field(decoded: Decoded) -> Option<Field> {
    let mut constraints = decoded.form.shape.constraints.iter();
    let broken = constraints.find(|c| !c.allows(decoded.revision, decoded.get(c.field)));
    let unassigned = decoded.form.unit.is_some() && decoded.operation().is_none();
    broken.map(|constraint| constraint.field).or(unassigned.then_some(Field::Operation))
}

fn operation_code(word: u64) -> usize {
    (word >> 20 & 0x7f) as usize
}

const KEY_BITS: usize = 10;

/// The length, and the ten bits that best tell its forms apart.
#[inline]
fn key(word: u64, bytes: usize) -> Option<usize> {
    let opcode = match bytes {
        2 => word & 0x3f | word >> 5 & 0x3c0,
        4 => word & 0x7f | word >> 5 & 0x380,
        6 => word >> 16 & 0x7f | word >> 21 & 0x380,
        8 => word >> 32 & 0x7f | word >> 37 & 0x380,
        _ => return None,
    };
    Some((bytes / 2 - 1) << KEY_BITS | opcode as usize)
}

struct Entry {
    /// The form's mask, and every bit past its length.
    mask: u64,
    bits: u64,
    constrained: bool,
    form: &'static Form,
}

struct Decoder {
    /// By key: where its forms start in `entries`.
    starts: Vec<u16>,
    entries: Vec<Entry>,
    /// By unit and code.
    operations: [[Option<&'static TileOperation>; 128]; 3],
    fetched_whole: Vec<&'static Form>,
}

static DECODERS: PerRevision<Lazy<Decoder>> =
    [Lazy::new(|| Decoder::new(Revision::Pto0583)), Lazy::new(|| Decoder::new(Revision::Linx056))];

impl Decoder {
    fn new(revision: Revision) -> Self {
        let forms = || forms().iter().filter(move |form| form.is_in(revision));
        let mut keyed: Vec<_> =
            forms().flat_map(|form| keys(form).map(move |k| (k, form))).collect();
        keyed.sort_by_key(|(key, form)| (*key, Reverse(form.mask.count_ones())));
        let start = |key| keyed.partition_point(|(other, _)| *other < key) as u16;
        let entry = |&(_, form): &(usize, &'static Form)| Entry {
            mask: form.mask | !(u64::MAX >> (64 - 8 * form.bytes)),
            bits: form.bits,
            constrained: form.unit.is_some() || !form.shape.constraints.is_empty(),
            form,
        };
        let mut by_code = [[None; 128]; 3];
        for operation in operations().iter().filter(|operation| operation.is_in(revision)) {
            by_code[operation.unit as usize][usize::from(operation.code)] = Some(operation);
        }
        Self {
            starts: (0..=4 << KEY_BITS).map(start).collect(),
            entries: keyed.iter().map(entry).collect(),
            operations: by_code,
            fetched_whole: forms().filter(|form| form.param("fetch") == Some("whole")).collect(),
        }
    }
}

/// Every key that a word of this form can have.
fn keys(form: &Form) -> impl Iterator<Item = usize> {
    let key = |word| key(word, form.bytes).expect("a form has 2, 4, 6 or 8 bytes");
    let (fixed, free) = (key(form.bits), key(!form.mask) ^ key(0));
    let subsets = std::iter::successors(Some(free), move |set| Some(set.checked_sub(1)? & free));
    subsets.map(move |subset| fixed | subset)
}
