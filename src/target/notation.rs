//! What differs between targets outside their machines: how instructions and registers are written.

use crate::Isa;
use crate::base::text;
use crate::data::record::{Instruction, Reg};
use crate::isa::{self, Revision};
use crate::settings::Settings;
use crate::settings::scope::Operations;
use crate::target::block_isa::tile::Profile;
use crate::target::block_isa::{self, names};
use crate::target::{Machine, c220};
use crate::{Error, Result};

/// The longest line of assembly that a step takes.
const MAX_TEXT_BYTES: usize = 4096;

/// A machine out of reset.
pub fn machine(settings: &Settings) -> Box<dyn Machine> {
    match settings.isa.revision() {
        Some(revision) => Box::new(block_isa::Core::new(revision, settings)),
        None => Box::new(c220::Core::new(settings)),
    }
}

#[doc(hidden)]
impl Isa {
    /// Its column of the instruction table, if it is fed with words.
    #[inline]
    pub fn revision(self) -> Option<Revision> {
        match self {
            Self::Pto => Some(Revision::Pto0583),
            Self::Linx => Some(Revision::Linx056),
            Self::C220 => None,
        }
    }

    /// The instruction whose bits are `value`, with zeros above them. The low bits give its length.
    #[inline(always)]
    pub fn word(self, value: u64) -> Result<Instruction> {
        let Some(revision) = self.revision() else {
            return Err(Error::usage(format_args!("{self} takes assembly text, not words")));
        };
        let length = isa::length(revision, value);
        let bytes = match value.unbounded_shr(8 * length as u32) {
            0 => length,
            // A block start and its C.SETRET may retire as one.
            _ if isa::decode(revision, value, length + 2).is_ok() => length + 2,
            _ => {
                return Err(Error::usage(format_args!(
                    "the low bits of {value:#x} start a {}-bit instruction; the others must be zero",
                    8 * length
                )));
            }
        };
        Ok(Instruction::Word { value, bytes: bytes as u8 })
    }

    /// The instruction that one line of assembly gives.
    pub fn text(self, line: &str) -> Result<Instruction> {
        if self.revision().is_some() {
            return Err(Error::usage(format_args!("{self} takes instruction words, not text")));
        }
        if line.len() > MAX_TEXT_BYTES {
            return Err(Error::limit("an instruction's text is longer than 4096 bytes"));
        }
        Ok(Instruction::Text(line.trim().into()))
    }

    /// The instruction in assembly, or why it is illegal.
    pub fn disassemble(self, pc: u64, instruction: &Instruction) -> String {
        match (instruction, self.revision()) {
            (Instruction::Text(text), _) => text.to_string(),
            (&Instruction::Word { value, bytes }, Some(revision)) => {
                match isa::decode(revision, value, bytes.into()) {
                    Ok(decoded) => decoded.text(pc),
                    Err(illegal) => format!("illegal ({illegal})"),
                }
            }
            (Instruction::Word { value, .. }, None) => format!("{value:#x}"),
        }
    }

    /// The register's name, or `#N` for a number that is none.
    pub fn reg_name(self, reg: Reg) -> String {
        match self.revision() {
            Some(_) => names::reg_name(reg),
            None => c220::reg_name(reg).unwrap_or_else(|| format!("#{}", reg.0)),
        }
    }

    /// The register with this name, in any letter case.
    pub fn reg_named(self, name: &str) -> Result<Reg> {
        if self.revision().is_none() {
            return c220::reg_named(name);
        }
        let missing =
            || Error::usage(format_args!("{self} has no register {}", text::quoted(name)));
        names::reg_named(name).ok_or_else(missing)
    }

    /// The register, and its copy in each other PE.
    pub fn in_every_pe(self, reg: Reg) -> impl Iterator<Item = Reg> {
        let has_pes = self.revision().is_some_and(|revision| Profile::of(revision).has_pe_masks);
        let pes = if has_pes && reg.0 < self.general_registers() { 4 } else { 1 };
        (0..pes).map(move |pe| names::gpr(pe, reg.0))
    }

    /// The names of its operations, as mismatches give them.
    fn mnemonics(self) -> Vec<&'static str> {
        let Some(revision) = self.revision() else {
            return c220::SPELLINGS.iter().map(|spelling| spelling.name).collect();
        };
        let blocks = isa::operations().iter().filter(|it| it.is_in(revision));
        let words = isa::forms().iter().filter(|it| it.is_in(revision));
        blocks.map(|it| it.name).chain(words.map(|it| it.mnemonic)).collect()
    }

    /// How many registers, from number 0, are general ones.
    pub fn general_registers(self) -> u32 {
        if self.revision().is_some() { 24 } else { 32 }
    }
}

impl Settings {
    /// Answers one line of `tilecosim eval`.
    pub fn eval(&self, line: &str) -> Result<String> {
        match self.isa {
            Isa::C220 => crate::target::c220::eval(self, line),
            _ => Ok(match crate::num::Dot::parse(line)? {
                Some(dot) => self.reply_to_dot(&dot),
                None => self.reply(&crate::num::Question::parse(line)?),
            }),
        }
    }

    /// Refuses a setting that is limited to an instruction which the target lacks, since that
    /// setting would be ignored.
    pub fn check_scopes(&self) -> Result<()> {
        let unknown = self.limited.iter().find(|limited| {
            let operations = &limited.scope.operations;
            matches!(operations, Operations::Instruction(_))
                && !self.isa.mnemonics().into_iter().any(|name| operations.names(name))
        });
        let Some(limited) = unknown else { return Ok(()) };
        Err(Error::usage(format_args!(
            "{}: after the `@` comes a type, a function such as exp, cvt, dot or sum, or a \
             mnemonic of {}",
            text::quoted(&limited.scope.limit(limited.name)),
            self.isa
        )))
    }
}
