//! One line of assembly to a [`Decoded`] instruction, and the cache that does so once a line.

use std::ops::RangeInclusive;
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::mnemonic::Mnemonic;
use super::register::{self, reg_named};
use super::spellings::{self, SPELLINGS};
use crate::base::text::{self, quoted};
use crate::data::record::Reg;
use crate::num::DType;
use crate::{Error, Result};

const MAX_LINE_BYTES: usize = 1024;
const MAX_CACHED_LINES: usize = 1 << 16;

/// One operand. `MASK` and `CMPMASK` only spell out what the mnemonic implies, and are left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    Reg(Reg),
    /// An address in a register.
    At(Reg),
    Immediate(u64),
    /// The number of an address register, VA0 to VA7.
    Addresses(u32),
}

/// An instruction. Operands that it does not have are the immediate 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decoded {
    pub mnemonic: Mnemonic,
    pub arguments: [Argument; 4],
}

/// A refusal, with the part of the line that caused it.
pub struct Refusal<'a> {
    pub part: &'a str,
    pub error: Error,
}

pub fn refuse<T>(part: &str, cause: impl std::fmt::Display) -> Result<T, Refusal<'_>> {
    Err(Refusal { part, error: Error::usage(cause) })
}

/// The lines parsed so far. Clones share them.
#[derive(Clone, Debug, Default)]
pub struct Cache(Arc<Mutex<FxHashMap<Arc<str>, Decoded>>>);

impl Cache {
    pub fn decode(&self, line: &Arc<str>) -> Result<Decoded> {
        let mut lines = self.0.lock();
        if let Some(&decoded) = lines.get(line) {
            return Ok(decoded);
        }
        let decoded = decode(line).map_err(|refusal| refusal.error)?;
        if lines.len() == MAX_CACHED_LINES {
            lines.clear();
        }
        lines.insert(line.clone(), decoded);
        Ok(decoded)
    }
}

/// A line less its comment, which starts at `//` or `;`.
pub fn uncommented(line: &str) -> &str {
    let line = line.split_once("//").map_or(line, |(code, _)| code);
    line.split_once(';').map_or(line, |(code, _)| code).trim()
}

/// The first word of a line, and the rest.
pub fn first_word(line: &str) -> (&str, &str) {
    let (word, rest) = line.split_at(line.find(char::is_whitespace).unwrap_or(line.len()));
    (word, rest.trim())
}

/// Reads a line of a program. The place of a refusal is only a line and a column there, so one
/// that is about the mnemonic quotes it.
pub fn instruction(line: &str) -> Result<Decoded, Refusal<'_>> {
    decode(line).map_err(|Refusal { part, error }| {
        let is_mnemonic = std::ptr::eq(part, first_word(uncommented(line)).0);
        Refusal { part, error: if is_mnemonic { error.at(quoted(part)) } else { error } }
    })
}

/// Reads one instruction. A refusal does not name it: the caller does, with its place.
fn decode(line: &str) -> Result<Decoded, Refusal<'_>> {
    if line.len() > MAX_LINE_BYTES {
        let error = Error::limit("an instruction is at most 1024 bytes long");
        return Err(Refusal { part: line, error });
    }
    let (word, operands) = first_word(uncommented(line));
    let mut mnemonic = Mnemonic::parse(word).map_err(|error| Refusal { part: word, error })?;
    let name = mnemonic.spelling.name;
    let candidates = || SPELLINGS.iter().filter(move |spelling| spelling.name == name);
    // Of several spellings, the one that reads furthest is the one that was meant.
    let mut furthest: Option<Refusal> = None;
    for spelling in candidates().filter(|spelling| same_count(spelling.operands, operands)) {
        mnemonic.spelling = spelling;
        match arguments(&mnemonic, operands) {
            Ok([Argument::Reg(reg), ..]) if register::READ_ONLY.contains(&reg) => {
                let name = register::reg_name(reg).unwrap_or_default();
                return refuse(operands, format_args!("rule S1: {name} is read-only"));
            }
            Ok(arguments) => return Ok(Decoded { mnemonic, arguments }),
            Err(refusal) => {
                let later = |best: &Refusal| refusal.part.as_ptr() > best.part.as_ptr();
                if furthest.as_ref().is_none_or(later) {
                    furthest = Some(refusal);
                }
            }
        }
    }
    furthest.map(Err).unwrap_or_else(|| {
        let shown = candidates().map(|spelling| match spelling.operands {
            "" => "none".into(),
            operands => format!("`{operands}`"),
        });
        let shown = shown.collect::<Vec<_>>().join(" or ");
        refuse(word, format_args!("wrong number of operands: it takes {shown}"))
    })
}

fn same_count(pattern: &str, operands: &str) -> bool {
    let count = |list: &str| list.matches(',').count() + usize::from(!list.is_empty());
    pattern == spellings::ANY || count(pattern) == count(operands)
}

fn arguments<'a>(mnemonic: &Mnemonic, operands: &'a str) -> Result<[Argument; 4], Refusal<'a>> {
    let mut arguments = [Argument::Immediate(0); 4];
    let patterns = mnemonic.spelling.operands;
    if patterns.is_empty() || patterns == spellings::ANY {
        return Ok(arguments);
    }
    let mut count = 0;
    for (pattern, part) in patterns.split(", ").zip(operands.split(',').map(str::trim)) {
        let read = argument(pattern, part, mnemonic.from).map_err(|error| Refusal { part, error });
        if let Some(argument) = read? {
            arguments[count] = argument;
            count += 1;
        }
    }
    Ok(arguments)
}

/// Reads one operand against its pattern, such as `[Xn]` or `Xm|#imm`.
fn argument(pattern: &str, part: &str, dtype: DType) -> Result<Option<Argument>> {
    let wrong = || Error::usage(format_args!("expected {pattern}, found {}", quoted(part)));
    let opens = pattern.starts_with('[');
    let closes = pattern.ends_with(']');
    let inner = if opens { part.strip_prefix('[').ok_or_else(wrong)? } else { part };
    let inner = if closes { inner.strip_suffix(']').ok_or_else(wrong)? } else { inner }.trim();
    if pattern.contains("VA") {
        return match address_register(inner).ok_or_else(wrong)? {
            number if opens && number % 2 == 1 => Err(Error::usage(format_args!(
                "rule G9: a list of blocks starts at VA0, VA2, VA4 or VA6, not at VA{number}"
            ))),
            number => Ok(Some(Argument::Addresses(number))),
        };
    }
    let reg = reg_named(inner).ok();
    for option in pattern.trim_matches(['[', ']']).split('|') {
        let accepts = |reg: Reg| match option {
            "SPR" => reg.0 >= 32 && reg != register::ENDED,
            _ if option.starts_with('X') => reg.0 < 32,
            _ => text::same_name(option, inner),
        };
        match reg {
            Some(reg) if accepts(reg) && opens => return Ok(Some(Argument::At(reg))),
            Some(reg) if accepts(reg) => return Ok(Some(Argument::Reg(reg))),
            None if option.ends_with("MASK") && text::same_name(option, inner) => return Ok(None),
            None if option.starts_with('#') && is_number(inner) => {
                return immediate(option, inner, dtype)
                    .map(|value| Some(Argument::Immediate(value)));
            }
            _ => {}
        }
    }
    Err(wrong())
}

/// The number in a name from `VA0` to `VA7`.
fn address_register(name: &str) -> Option<u32> {
    (0..8).find(|number| name.eq_ignore_ascii_case(&format!("VA{number}")))
}

fn is_number(part: &str) -> bool {
    part.starts_with(|first: char| first.is_ascii_digit() || "#+-".contains(first))
}

fn immediate(pattern: &str, part: &str, dtype: DType) -> Result<u64> {
    let digits = part.strip_prefix('#').unwrap_or(part).trim();
    let float = pattern == "#imm" && matches!(dtype, DType::Fp32 | DType::Fp16 | DType::Bf16);
    if float && digits != "0" && !digits.to_ascii_lowercase().starts_with("0x") {
        let part = quoted(part);
        return Err(Error::usage(format_args!("{part}: write a float as its bit pattern, in hex")));
    }
    let value = text::number(digits)?;
    let (range, multiple): (RangeInclusive<u64>, u64) = match pattern {
        "#imm16" => (0..=0xffff, 1),
        "#imm8" => (0..=0xff, 1),
        "#offset" | "#width_minus_one" | "#bit" => (0..=63, 1),
        "#entry" => (0..=6, 2),
        "#shift" => (0..=48, 16),
        "#distance" => (0..=u64::MAX, 4),
        _ => (0..=u64::MAX, 1),
    };
    let part = quoted(part);
    let last = range.end();
    if !range.contains(&value) {
        Err(Error::usage(format_args!("{part} does not fit {pattern} (0..={last})")))
    } else if value % multiple != 0 {
        Err(Error::usage(format_args!("{part}: {pattern} is a multiple of {multiple}")))
    } else {
        Ok(value)
    }
}
