//! The rows of the instruction table.

use std::fmt;

use super::body::Role;
use super::field::{Piece, Place};
use super::{Field, PerRevision, Revision};

/// The family of a tile operation. LinxISA calls `Tlsu` TMA.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Tepl,
    Tlsu,
    Cube,
}

/// An operation that a tile block's BSTART selects.
#[derive(Debug, PartialEq, Eq)]
pub struct TileOperation {
    /// As PTO's catalog spells it, in every revision: `TMATMUL_MX_BIAS`.
    pub name: &'static str,
    pub unit: Unit,
    /// Bits 26:20 of the BSTART: 32 × Mode + Function.
    pub code: u8,
    /// The engine that runs it, such as `VEC` or `SFU`.
    pub engine: &'static str,
    pub(super) revisions: PerRevision<bool>,
}

impl TileOperation {
    pub fn is_in(&self, revision: Revision) -> bool {
        self.revisions[revision as usize]
    }

    /// As assembly spells it: `TMATMULMX.BIAS`.
    pub fn spelling(&self) -> String {
        self.name.replace("_MX", "MX").replace('_', ".")
    }
}

/// The values of a field that are not reserved.
#[derive(Clone, Copy)]
pub(super) enum Allowed {
    /// A bit for each value.
    Set(PerRevision<u64>),
    /// The registers of a vector body that fit a role: in this form, and in its `L.` twin.
    Registers([Role; 2]),
}

#[derive(Clone, Copy)]
pub(super) struct Constraint {
    pub field: Field,
    pub allowed: Allowed,
}

impl Constraint {
    pub fn allows(&self, revision: Revision, value: u64) -> bool {
        match self.allowed {
            Allowed::Set(sets) => sets[revision as usize] >> value & 1 == 1,
            Allowed::Registers([role, _]) => role.allows(value),
        }
    }
}

/// The fields and the syntax that neighbouring rows share.
#[derive(Clone)]
pub(super) struct Shape {
    pub immediate: Place,
    /// By field, the more significant first. `Imm` has its first two pieces here.
    pub pieces: [[Piece; 2]; Field::ALL.len()],
    pub fields: Vec<Field>,
    pub constraints: Vec<Constraint>,
    pub syntax: Vec<&'static str>,
}

/// One encoding of an instruction.
pub struct Form {
    /// Its position in [`forms`](super::forms).
    pub index: usize,
    /// As the catalog spells it: `HL.LWI.PO`.
    pub mnemonic: &'static str,
    pub bytes: usize,
    /// A word has this form when `word & mask == bits` and no field holds a reserved value.
    pub mask: u64,
    pub bits: u64,
    /// The specification's name for the function that executes it.
    pub handler: &'static str,
    /// The handler's arguments, as `key=value` words. One that is false or none is left out.
    pub params: &'static str,
    /// Set for the BSTART of a tile block.
    pub unit: Option<Unit>,
    pub(super) revisions: PerRevision<bool>,
    pub(super) shape: Shape,
}

impl Form {
    pub fn is_in(&self, revision: Revision) -> bool {
        self.revisions[revision as usize]
    }

    pub fn param(&self, key: &str) -> Option<&'static str> {
        self.params.split(' ').find_map(|param| param.strip_prefix(key)?.strip_prefix('='))
    }

    #[inline]
    pub fn has(&self, field: Field) -> bool {
        self.shape.pieces[field as usize][0].width != 0
    }

    pub fn fields(&self) -> &[Field] {
        &self.shape.fields
    }

    /// The bits of the field's value, or 0 if the form lacks it.
    pub fn width(&self, field: Field) -> u32 {
        self.place(field).width.into()
    }

    /// The field's value in `word`: joined, sign-extended if it is signed, and 0 if absent.
    #[inline]
    pub fn get(&self, field: Field, word: u64) -> u64 {
        match field {
            Field::Imm => self.shape.immediate.read(word),
            _ => {
                let [high, low] = self.shape.pieces[field as usize];
                high.read(word) << low.width | low.read(word)
            }
        }
    }

    /// `word` with the field set to the low bits of `value`.
    pub fn set(&self, field: Field, value: u64, word: u64) -> u64 {
        let place = self.place(field);
        word & !place.place(u64::MAX) | place.place(value)
    }

    /// Whether the value, which fits the field, is not reserved.
    pub fn allows(&self, revision: Revision, field: Field, value: u64) -> bool {
        let mut constraints = self.shape.constraints.iter();
        constraints.all(|c| c.field != field || c.allows(revision, value))
    }

    /// Whether it is an instruction of a vector body, a `v.` or `l.` form.
    pub fn is_of_body(&self) -> bool {
        self.has(Field::LaneL)
    }

    /// What the field holds, if that is a register of a vector body.
    pub fn role(&self, field: Field) -> Option<Role> {
        match self.shape.constraints.iter().find(|c| c.field == field)?.allowed {
            Allowed::Registers([role, _]) => Some(role),
            Allowed::Set(_) => None,
        }
    }

    pub(super) fn place(&self, field: Field) -> Place {
        if field == Field::Imm {
            return self.shape.immediate;
        }
        let [high, low] = self.shape.pieces[field as usize];
        let pieces = [high, low, Piece::default(), Piece::default()];
        Place { pieces, width: high.width + low.width, ..Place::default() }
    }
}

impl fmt::Debug for Form {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} ({:#x})", self.mnemonic, self.bits)
    }
}

impl PartialEq for Form {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl Eq for Form {}
