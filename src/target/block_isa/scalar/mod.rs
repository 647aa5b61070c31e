//! Scalar instructions: where each may stand, and those that steer control.

mod alu;
mod float;
mod memory;
mod system;

use super::barg::{self, Transfer, kind};
use super::bits::extend;
use super::machine::{Flow, State, check_target};
use super::op::{Action, Op, Template};
use super::profile::Profile;
use super::registers::{PUSH_T, RA, T1};
use super::{Stop, names};
use crate::Error;
use crate::data::Bits;
use crate::data::record::{Operand, Step};
use crate::isa::{Field, Form};
use crate::num::DType;
use crate::settings::Half;

/// What SrcRType does to the right operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Modifier {
    Plain,
    SignedWord,
    UnsignedWord,
    Negate,
    Invert,
}

impl Modifier {
    #[inline]
    pub fn apply(self, value: u64) -> u64 {
        match self {
            Self::Plain => value,
            Self::SignedWord => value as i32 as u64,
            Self::UnsignedWord => value as u32 as u64,
            Self::Negate => value.wrapping_neg(),
            Self::Invert => !value,
        }
    }

    /// SrcRType as addresses and comparisons read it. They differ in the last code.
    const fn with_last(last: Self) -> [Self; 4] {
        [Self::Plain, Self::SignedWord, Self::UnsignedWord, last]
    }
}

type Condition = fn(u64, u64) -> bool;

#[derive(Clone, Copy)]
pub enum Scalar {
    Alu(alu::Function, alu::Spread),
    /// REV and HL.BFI of LinxISA, whose immediates can be out of range.
    ReverseGroups,
    InsertByLength,
    /// HL.LUI.
    LoadHalf,
    Compare(Condition),
    SetCondition(Condition),
    /// Whether it is the compressed form, of which a block may have one.
    SetTarget {
        once: bool,
    },
    /// The pc plus the right operand.
    AddToPc,
    Branch(Condition),
    JumpRegister,
    /// B.Z and B.NZ.
    BranchOnPredicate,
    BlockRegister,
    Memory(memory::Access),
    Atomic(memory::Atomic),
    Float(float::Float),
    System(system::Request),
}

fn scalar(scalar: Scalar) -> Template {
    Template::new(Action::Scalar(scalar))
}

/// The comparison that ends a mnemonic, with or without an `I`.
fn condition(name: &str) -> Option<(Condition, Modifier)> {
    let plain = |condition: Condition| (condition, Modifier::Plain);
    Some(match name.strip_suffix('I').unwrap_or(name) {
        "EQ" => plain(|a, b| a == b),
        "NE" => plain(|a, b| a != b),
        "LT" => plain(|a, b| (a as i64) < b as i64),
        "GE" => plain(|a, b| a as i64 >= b as i64),
        "LTU" => plain(|a, b| a < b),
        "GEU" => plain(|a, b| a >= b),
        "AND" => (|a, b| a & b != 0, Modifier::Invert),
        "OR" => (|a, b| a | b != 0, Modifier::Invert),
        _ => return None,
    })
}

/// The template of a scalar form.
pub fn template(form: &Form, profile: &Profile) -> Option<Template> {
    let compressed = form.mnemonic.starts_with("C.");
    let name = profile.variant(form.mnemonic.trim_start_matches("C.").trim_start_matches("HL."));
    let comparing = |action: fn(Condition) -> Scalar| {
        let (condition, last) = condition(name.split_once('.')?.1)?;
        Some(Template { modifiers: Modifier::with_last(last), ..scalar(action(condition)) })
    };
    let mut template = match form.handler {
        "ExecuteCompare" | "ExecuteCompareLogical" => comparing(Scalar::Compare)?,
        "ExecuteSetCommit" | "ExecuteSetCommitLogical" => comparing(Scalar::SetCondition)?,
        "BranchCompare" => Template { has_literal: true, ..comparing(Scalar::Branch)? },
        "BranchFlag" => scalar(Scalar::BranchOnPredicate),
        "JumpRelative" => Template { has_literal: true, ..scalar(Scalar::Branch(|_, _| true)) },
        "JumpRegister" => Template { scale: 1, ..scalar(Scalar::JumpRegister) },
        "AddToPC" => Template { has_literal: true, ..scalar(Scalar::AddToPc) },
        "SetReturnAddress" => Template { scale: 1, destination: RA, ..scalar(Scalar::AddToPc) },
        "SetCommitTarget" => scalar(Scalar::SetTarget { once: compressed }),
        "ExecuteLocalStateRegisterGet" => scalar(Scalar::BlockRegister),
        _ => memory::template(form, name, profile)
            .or_else(|| float::Float::of(name).map(|float| scalar(Scalar::Float(float))))
            .or_else(|| {
                system::Request::of(form, name).map(|request| scalar(Scalar::System(request)))
            })
            .or_else(|| alu::template(form, name, profile))?,
    };
    if compressed && template.destination == 0 && !form.has(Field::RegDst) {
        template.destination = PUSH_T;
    }
    if matches!(form.mnemonic, "C.SLLI" | "C.SRLI" | "C.CMP.EQI" | "C.CMP.NEI") {
        template.sources[0] = T1;
    }
    Some(template)
}

impl State {
    /// The placement checks alone, for a word of this form whose operands are reserved.
    pub(super) fn check_form_placement(&mut self, form: &Form) -> Result<(), Stop> {
        match Template::of(form, self.profile).map(|template| template.action) {
            Some(Action::Scalar(scalar)) => self.place(scalar),
            Some(Action::Command(command)) => self.check_command_placement(command),
            None => Ok(()),
        }
    }

    /// Starts the body of an open block, and checks `ScalarOperationApplicable`.
    #[inline]
    fn place(&mut self, scalar: Scalar) -> Result<(), Stop> {
        self.barg.state |= (self.barg.state & barg::OPEN) << 1;
        self.check_not_terminal()?;
        let barg = &self.barg;
        let rule = match scalar {
            Scalar::BlockRegister if !barg.is(barg::OPEN) => "it reads the open block",
            _ if !self.profile.checks_placement => return Ok(()),
            Scalar::SetCondition(_) if barg.transfer() != Some(Transfer::Cond) => {
                "it belongs in a COND block"
            }
            Scalar::SetCondition(_) if barg.is(barg::CONDITION_SET) => {
                "the condition is already set"
            }
            Scalar::SetTarget { .. } if !barg.has_target() => "it belongs in a STD or FP block",
            Scalar::SetTarget { once: true } if barg.is(barg::TARGET_SET) => {
                "a block may have only one"
            }
            Scalar::System(_) if barg.kind() != kind::SYSTEM => "it belongs in a SYS block",
            _ => return Ok(()),
        };
        Err(self.misplaced(rule))
    }

    #[inline]
    pub(super) fn scalar(&mut self, scalar: Scalar, op: &Op, step: &mut Step) -> Flow {
        self.place(scalar)?;
        self.check_filled(op.source_mask)?;
        if step.detailed {
            step.own.operands.extend(self.scalar_operands(op));
        }
        let next = op.after(self.pc);
        let left = self.registers.value(op.sources[0]);
        let right = op.right(self.registers.value(op.sources[1]));
        let effects = &mut step.own;
        match scalar {
            Scalar::Alu(function, spread) => self.compute(function, spread, op, effects),
            Scalar::ReverseGroups => self.reverse_groups(op, effects)?,
            Scalar::InsertByLength => self.insert_by_length(op, effects)?,
            Scalar::LoadHalf => {
                let value = match self.settings.linx_core.hl_lui {
                    Half::High => right << 32,
                    Half::Low => extend(right, 32, true),
                };
                self.registers.write(op.destinations[0], value.into(), effects);
            }
            Scalar::Compare(holds) => {
                let unknown = self.registers.unknown & op.source_mask != 0;
                let bits = Bits::computed(holds(left, right).into(), unknown);
                self.registers.write(op.destinations[0], bits.masked(1), effects);
            }
            Scalar::SetCondition(holds) => {
                self.check_known(op.source_mask, "the condition")?;
                if self.barg.is(barg::OPEN) {
                    let taken = if holds(left, right) { barg::TAKEN } else { 0 };
                    self.barg.state = self.barg.state & !barg::TAKEN | taken | barg::CONDITION_SET;
                }
            }
            Scalar::SetTarget { once } => {
                self.check_known(op.source_mask, "the target")?;
                if self.barg.is(barg::OPEN) {
                    self.barg.bpcn = left;
                    self.barg.state &= !barg::LACKS_TARGET;
                    self.barg.state |= if once { barg::TARGET_SET } else { 0 };
                }
            }
            Scalar::AddToPc => {
                let pages = extend(op.literal, op.decoded.form.width(Field::Imm), true);
                let address = self.pc.wrapping_add(right).wrapping_add(pages << 12);
                self.registers.write(op.destinations[0], address.into(), effects);
            }
            Scalar::Branch(holds) => {
                self.check_known(op.source_mask, "the condition")?;
                if holds(left, right) {
                    return Ok(self.pc.wrapping_add(op.literal << 1));
                }
            }
            Scalar::JumpRegister => {
                self.check_known(op.source_mask, "the target")?;
                return check_target(left.wrapping_add(right));
            }
            Scalar::BranchOnPredicate => {
                return Err(
                    Error::unmodelled("a branch on the predicate outside a vector body").into()
                );
            }
            Scalar::BlockRegister => {
                let value = match op.immediate {
                    0 => self.barg.bpc,
                    1 if self.barg.has_target() => self.barg.bpcn,
                    2 => self.barg.control_word(),
                    id => return Err(self.misplaced(&format!("there is no block register {id}"))),
                };
                self.registers.write(op.destinations[0], value.into(), effects);
            }
            Scalar::Memory(access) => self.access(access, op, effects)?,
            Scalar::Atomic(atomic) => self.atomic(atomic, op, effects)?,
            Scalar::Float(float) => self.float(float, op, effects)?,
            Scalar::System(request) => return self.request(request, op, step),
        }
        Ok(next)
    }

    /// The registers that an instruction reads, for a report.
    #[cold]
    fn scalar_operands(&self, op: &Op) -> impl Iterator<Item = Operand> {
        let sources = op.sources.iter().filter(|&&selector| selector != 0);
        let operand = |&selector: &u8| Operand::Scalar {
            name: names::selector_name(selector).into(),
            dtype: DType::U64,
            bits: self.registers.value(selector),
        };
        sources.map(operand)
    }
}
