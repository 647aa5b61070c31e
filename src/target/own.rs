//! The instructions that a bench has declared as its own, and how the model steps one.

use std::collections::BTreeSet;
use std::sync::Arc;

use parking_lot::Mutex;

use super::Machine;
use super::block_isa::{started_unit, tile_start};
use crate::base::setting;
use crate::base::text::{Hex, quoted, same_name};
use crate::data::record::{
    Answer, Declaration, Given, Instruction, Offer, Operation, Setup, Step, Wait,
};
use crate::isa::{self, Unit};
use crate::{Error, Isa, Result};

const MAX_DECLARATIONS: usize = 256;
const MAX_NAME_BYTES: usize = 32;
/// The length of every instruction of a target that is fed with text.
const TEXT_LENGTH: u32 = 4;
const UNITS: [(&str, Unit); 3] = [("tepl", Unit::Tepl), ("tlsu", Unit::Tlsu), ("cube", Unit::Cube)];

/// Records name their operations with static strings. Each distinct name is kept once.
fn kept(name: &str) -> &'static str {
    static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock();
    let name = names.get(name).copied().unwrap_or_else(|| String::from(name).leak());
    names.insert(name);
    name
}

impl Declaration {
    /// The BSTARTs, of any type, of the tile operation that has this code in `unit`.
    pub fn of_tile_operation(
        isa: Isa,
        unit: &str,
        code: u32,
        name: &str,
        like: &str,
    ) -> Result<Self> {
        let revision = isa.revision();
        let revision =
            revision.ok_or_else(|| Error::usage(format_args!("{isa} has no tile blocks")))?;
        let unit = UNITS[setting::position(&UNITS.map(|(name, _)| name), unit)?].1;
        let (bits, mask) = tile_start(revision, unit, code).ok_or_else(|| {
            Error::usage(format_args!("a tile operation's code is 0 to 127, not {code}"))
        })?;
        let like = Some(like.trim()).filter(|like| !like.is_empty()).map(Into::into);
        Ok(Self { name: name.into(), bits: Hex(bits), mask: Hex(mask), length: 4, like })
    }

    fn check(&self, isa: Isa) -> Result<()> {
        let Self { name, bits: Hex(bits), mask: Hex(mask), length, .. } = self;
        let is_plain = |letter: u8| letter.is_ascii_alphanumeric() || b"._".contains(&letter);
        let rule = if name.is_empty() || name.len() > MAX_NAME_BYTES || !name.bytes().all(is_plain)
        {
            format!("a name is 1 to {MAX_NAME_BYTES} letters, digits, dots and underscores")
        } else if isa.revision().is_none() {
            if (*bits, *mask, *length) == (0, 0, TEXT_LENGTH) {
                return Ok(());
            }
            format!("{isa} goes by the name alone: give a match and a mask of 0, and a length of 4")
        } else if !matches!(length, 2 | 4 | 6 | 8) {
            format!("the length is 2, 4, 6 or 8 bytes, not {length}")
        } else if *mask == 0 || mask.unbounded_shr(8 * length) != 0 {
            format!("the mask {mask:#x} must select some of the word's {length} bytes, and no more")
        } else if bits & !mask != 0 {
            format!("the match {bits:#x} has bits outside the mask {mask:#x}")
        } else {
            return Ok(());
        };
        Err(Error::usage(rule))
    }
}

/// A declaration that has been checked.
#[derive(Clone, Debug)]
pub struct Declared {
    pub name: &'static str,
    like: Option<&'static str>,
    written: Declaration,
}

/// Every declaration of a run. Where two fit an instruction, the later one holds.
#[derive(Clone, Debug, Default)]
pub struct Declarations(Option<(Isa, Arc<Vec<Declared>>)>);

impl Declarations {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    fn newest_first(&self) -> impl DoubleEndedIterator<Item = &Declared> {
        self.0.iter().flat_map(|(_, all)| all.iter().rev())
    }

    pub fn add(&mut self, isa: Isa, written: &Declaration) -> Result<()> {
        let placed = |error: Error| error.at(quoted(&written.name));
        written.check(isa).map_err(placed)?;
        let like = written.like.as_deref().map(|like| standard_name(isa, like)).transpose();
        let like = like.map_err(placed)?;
        let all = Arc::make_mut(&mut self.0.get_or_insert_with(|| (isa, Arc::default())).1);
        all.retain(|earlier| earlier.written != *written);
        if all.len() == MAX_DECLARATIONS {
            return Err(Error::limit(format_args!("at most {MAX_DECLARATIONS} declarations")));
        }
        let name = kept(&written.name.to_ascii_uppercase());
        all.push(Declared { name, like, written: written.clone() });
        Ok(())
    }

    pub fn find(&self, instruction: &Instruction) -> Option<&Declared> {
        self.newest_first().find(|Declared { name, written, .. }| match instruction {
            Instruction::Word { value, .. } => {
                value & written.mask.0 == written.bits.0
                    && value.unbounded_shr(8 * written.length) == 0
            }
            Instruction::Text(text) => {
                let mnemonic = text.split_whitespace().next().unwrap_or_default();
                let bare = mnemonic.split('.').next().unwrap_or_default();
                mnemonic.eq_ignore_ascii_case(name) || bare.eq_ignore_ascii_case(name)
            }
        })
    }

    /// As [`Isa::word`], but a declared word has its declared length.
    #[inline]
    pub fn word(&self, isa: Isa, value: u64) -> Result<Instruction> {
        if !self.is_empty()
            && isa.revision().is_some()
            && let Some(declared) = self.find(&Instruction::Word { value, bytes: 8 })
        {
            return Ok(Instruction::Word { value, bytes: declared.written.length as u8 });
        }
        isa.word(value)
    }

    /// The changes that make these declarations.
    pub fn setups(&self) -> impl Iterator<Item = Setup> {
        self.newest_first().rev().map(|declared| Setup::Declare(declared.written.clone()))
    }

    /// Whether a declared instruction opens a tile block.
    pub fn starts_block(&self, instruction: &Instruction) -> bool {
        match (self.0.as_ref().and_then(|(isa, _)| isa.revision()), instruction) {
            (Some(revision), &Instruction::Word { value, bytes: 4 }) => {
                started_unit(revision, value).is_some()
            }
            _ => false,
        }
    }
}

fn standard_name(isa: Isa, name: &str) -> Result<&'static str> {
    let mut operations = isa::operations().iter();
    let is_named = |operation: &&isa::TileOperation| {
        same_name(operation.name, name) && isa.revision().is_some_and(|it| operation.is_in(it))
    };
    let missing = || Error::usage(format_args!("{isa} has no tile operation {}", quoted(name)));
    Ok(operations.find(is_named).ok_or_else(missing)?.name)
}

/// What the model knows beyond its machine's state. Nearly every run has none of it.
#[derive(Clone, Debug, Default)]
pub struct Extras {
    pub declarations: Declarations,
    /// The answer for the next step.
    pub answer: Option<Arc<Answer>>,
    /// The other PEs' operands, for the open tile block.
    pub offers: Option<Arc<[Offer]>>,
}

impl Extras {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.declarations.is_empty() && self.offers.is_none()
    }

    /// The changes that give another model the answer and the offers.
    pub fn pending(&self) -> impl Iterator<Item = Setup> {
        let answer = self.answer.as_deref().cloned().map(Setup::Answer);
        answer.into_iter().chain(self.offers.as_deref().map(|offers| Setup::Offers(offers.into())))
    }

    /// Steps `machine`, with whatever the instruction needs of these.
    #[cold]
    pub fn step(
        &mut self,
        machine: &mut dyn Machine,
        instruction: &Instruction,
        step: &mut Step,
    ) -> Result<()> {
        let answer = self.answer.as_ref();
        let answer =
            answer.map(|it| Ok::<_, Error>((it.origin, Arc::new(it.effects()?)))).transpose()?;
        let declared = self.declarations.find(instruction);
        let starts_block = self.declarations.starts_block(instruction);
        match (declared, &answer) {
            (_, Some((origin, effects))) if let Some(trap) = &effects.trap => {
                machine.inject_trap(trap.cause.value, trap.argument.value, step)?;
                if let Some(taken) = &mut step.own.trap {
                    taken.rule = "the answer for an own instruction says so".into();
                    taken.argument.unknown = if effects.omits_trap_argument { u64::MAX } else { 0 };
                }
                step.own.operation = declared.map(|declared| Operation::named(declared.name));
                step.own.origin = Some(*origin);
            }
            (Some(&Declared { name, .. }), None) if !starts_block => {
                step.wait = Some(Box::new(Wait::Answer { name, is_block: false }));
                return Err(Error::usage(format_args!("{name} waits for its answer")));
            }
            (Some(declared), Some((origin, effects))) if !starts_block => {
                let after = machine.pc().wrapping_add(declared.written.length.into());
                let next = effects.next_pc.map_or(after, |next| next.value);
                machine
                    .take_results(effects, &mut step.own)
                    .map_err(|error| error.at(declared.name))?;
                machine.set_pc(next);
                step.own.next_pc = Some(next.into());
                step.own.operation = Some(Operation::named(declared.name));
                step.own.origin = Some(*origin);
            }
            _ => {
                let own_start = declared.map(|declared| (declared.name, declared.like));
                let offers = self.offers.clone();
                step.given = Some(Box::new(Given { own_start, answer, offers }));
                let stepped = machine.step(instruction, step);
                step.given = None;
                stepped?;
            }
        }
        self.answer = None;
        // A block that faults keeps its offers for when a handler returns to it.
        self.offers.take_if(|_| step.met);
        Ok(())
    }
}
