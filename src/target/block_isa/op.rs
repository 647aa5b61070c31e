//! Instructions made ready to execute. Each form has a template, built once from the instruction
//! table, and a word fills in its template's operands. A cache keeps the words seen lately.

use once_cell::sync::Lazy;

use super::block::Command;
use super::profile::Profile;
use super::scalar::{self, Modifier, Scalar};
use crate::isa::{self, Decoded, Field, Form, Illegal, Revision};

#[derive(Clone, Copy)]
pub enum Action {
    Scalar(Scalar),
    Command(Command),
}

/// What every word of one form has in common.
#[derive(Clone, Copy)]
pub struct Template {
    pub action: Action,
    /// The field that selects each source, where it is not SrcL, SrcR, SrcD or its like, and SrcD1.
    pub source_fields: Option<[Option<Field>; 4]>,
    /// The selectors of a compressed form's implicit sources and destination.
    pub sources: [u8; 4],
    pub destination: u8,
    /// What each value of SrcRType does.
    pub modifiers: [Modifier; 4],
    /// Shifts the right operand, on top of any shamt field.
    pub scale: u8,
    /// The immediate or shamt goes to [`Op::literal`], not into the right operand.
    pub has_literal: bool,
    pub literal: u64,
}

impl Template {
    pub fn new(action: Action) -> Self {
        Self {
            action,
            source_fields: None,
            sources: [0; 4],
            destination: 0,
            modifiers: [Modifier::Plain; 4],
            scale: 0,
            has_literal: false,
            literal: 0,
        }
    }

    pub fn of(form: &Form, profile: &Profile) -> Option<Self> {
        let command = || Command::of(form).map(|command| Self::new(Action::Command(command)));
        scalar::template(form, profile).or_else(command)
    }
}

/// One word, with its operands extracted. An absent source is register zero, and an absent
/// destination discards.
#[derive(Clone, Copy)]
pub struct Op {
    pub decoded: Decoded,
    pub action: Action,
    pub sources: [u8; 4],
    /// Bit n is set if selector n is one of `sources`.
    pub source_mask: u32,
    pub destinations: [u8; 2],
    pub modifier: Modifier,
    pub shift: u8,
    pub immediate: u64,
    pub literal: u64,
    /// The bit-field immediates.
    pub imms: u8,
    pub imml: u8,
    pub immr: u8,
}

impl Op {
    pub fn bind(revision: Revision, decoded: Decoded) -> Self {
        let template = templates(revision)[decoded.form.index].expect("every form has a template");
        let small = |field| decoded.get(field) as u8;
        let any = |fields: &[Field]| fields.iter().fold(0, |found, &field| found | small(field));
        let encoded = match template.source_fields {
            Some(fields) => fields.map(|field| field.map_or(0, small)),
            None => {
                let third = any(&[Field::SrcD, Field::SrcA, Field::SrcP]);
                [small(Field::SrcL), small(Field::SrcR), third, small(Field::SrcD1)]
            }
        };
        let sources: [u8; 4] = std::array::from_fn(|at| encoded[at] | template.sources[at]);
        let first = any(&[Field::RegDst, Field::RegDst0]) | template.destination;
        let immediate = decoded.get(Field::Imm);
        let shamt = small(Field::Shamt);
        let (immediate, shamt, literal) = match template.has_literal {
            true => (0, 0, immediate | u64::from(shamt)),
            false => (immediate, shamt, template.literal),
        };
        Self {
            decoded,
            action: template.action,
            sources,
            source_mask: sources.iter().fold(0, |mask, selector| mask | 1 << selector),
            destinations: [first, small(Field::RegDst1)],
            modifier: template.modifiers[usize::from(small(Field::SrcRType))],
            shift: template.scale + shamt,
            immediate,
            literal,
            imms: small(Field::Imms),
            imml: small(Field::Imml),
            immr: small(Field::Immr),
        }
    }

    /// The right operand. It is the immediate, or `register` as SrcRType modifies it, shifted left.
    #[inline]
    pub fn right(&self, register: u64) -> u64 {
        (self.modifier.apply(register) | self.immediate) << self.shift
    }

    /// The address of the word after this one.
    #[inline]
    pub fn after(&self, pc: u64) -> u64 {
        pc.wrapping_add(self.decoded.form.bytes as u64)
    }
}

/// The template of each form, by its index.
fn templates(revision: Revision) -> &'static [Option<Template>] {
    static ALL: Lazy<[Vec<Option<Template>>; Revision::ALL.len()]> = Lazy::new(|| {
        std::array::from_fn(|revision| {
            let profile = Profile::of(Revision::ALL[revision]);
            isa::forms().iter().map(|form| Template::of(form, profile)).collect()
        })
    });
    &ALL[revision as usize]
}

const CACHE_BITS: u32 = 10;

/// The words seen lately, each in the one slot that its hash selects. The first step allocates it,
/// so that a fork does not pay for it.
#[derive(Default)]
pub struct Cache(Vec<Option<Op>>);

impl Cache {
    #[inline]
    pub fn get(&mut self, revision: Revision, word: u64, bytes: u8) -> Result<&Op, Illegal> {
        if self.0.is_empty() {
            self.0 = vec![None; 1 << CACHE_BITS];
        }
        let hash = word.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - CACHE_BITS);
        let slot = &mut self.0[hash as usize];
        slot.take_if(|op| op.decoded.word != word || op.decoded.form.bytes != usize::from(bytes));
        Ok(match slot {
            Some(op) => op,
            None => slot.insert(Op::bind(revision, isa::decode(revision, word, bytes.into())?)),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_has_semantics() {
        for revision in Revision::ALL {
            for form in isa::forms().iter().filter(|form| form.is_in(revision)) {
                assert!(templates(revision)[form.index].is_some(), "{}", form.mnemonic);
            }
        }
    }
}
