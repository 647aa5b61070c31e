//! One line of assembly to a [`Decoded`] instruction, and the cache that does so once a line.

use std::ops::RangeInclusive;
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::register::{self, reg_named};
use super::spellings::{
    self, Action, Condition, Function, Group, Logic, Report, SPELLINGS, Spelling,
};
use crate::base::text::{self, quoted};
use crate::data::record::Reg;
use crate::num::{DType, Rounding};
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
}

/// A mnemonic with its suffixes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mnemonic {
    pub form: &'static Spelling,
    pub from: DType,
    pub to: DType,
    pub rounding: Rounding,
    pub condition: Condition,
    pub report: Report,
    /// `.rnd`: a right shift adds the last bit that it shifts out.
    pub round_shift: bool,
    /// A conversion that the core lacks: the suffixes that its pair does take.
    pub lacking: Option<&'static str>,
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
        let decoded = instruction(line).map_err(|refusal| refusal.error)?;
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

pub fn instruction(line: &str) -> Result<Decoded, Refusal<'_>> {
    if line.len() > MAX_LINE_BYTES {
        let error = Error::limit("an instruction is at most 1024 bytes long");
        return Err(Refusal { part: line, error });
    }
    let (word, operands) = first_word(uncommented(line));
    let mut mnemonic = Mnemonic::parse(word).map_err(|error| Refusal { part: word, error })?;
    let name = mnemonic.form.name;
    let candidates = || SPELLINGS.iter().filter(move |form| form.name == name);
    // Of several forms, the one that reads furthest is the one that was meant.
    let mut furthest: Option<Refusal> = None;
    for form in candidates().filter(|form| same_count(form.operands, operands)) {
        mnemonic.form = form;
        match arguments(&mnemonic, operands) {
            Ok([Argument::Reg(reg), ..]) if is_read_only(reg) => {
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
        let shown =
            candidates().map(|form| format!("`{}`", [name, form.operands].join(" ").trim()));
        let shown = shown.collect::<Vec<_>>().join(" or ");
        refuse(word, format_args!("wrong number of operands: write {shown}"))
    })
}

fn same_count(pattern: &str, operands: &str) -> bool {
    let count = |list: &str| list.matches(',').count() + usize::from(!list.is_empty());
    pattern == spellings::ANY || count(pattern) == count(operands)
}

fn arguments<'a>(mnemonic: &Mnemonic, operands: &'a str) -> Result<[Argument; 4], Refusal<'a>> {
    let mut arguments = [Argument::Immediate(0); 4];
    let patterns = mnemonic.form.operands;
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

fn is_read_only(reg: Reg) -> bool {
    [register::STATUS, register::VMS4_SR].contains(&reg) || register::OPAQUE.contains(&reg)
}

/// Reads one operand against its pattern, such as `[Xn]` or `Xm|#imm`.
fn argument(pattern: &str, part: &str, dtype: DType) -> Result<Option<Argument>> {
    let wrong = || Error::usage(format_args!("expected {pattern}, found {}", quoted(part)));
    let (opens, closes) = (pattern.starts_with('['), pattern.ends_with(']'));
    let inner = if opens { part.strip_prefix('[').ok_or_else(wrong)? } else { part };
    let inner = if closes { inner.strip_suffix(']').ok_or_else(wrong)? } else { inner }.trim();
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
        "#shift" => (0..=48, 16),
        "#distance" => (0..=u64::MAX, 4),
        _ => (0..=u64::MAX, 1),
    };
    let (part, last) = (quoted(part), range.end());
    if !range.contains(&value) {
        Err(Error::usage(format_args!("{part} does not fit {pattern} (0..={last})")))
    } else if value % multiple != 0 {
        Err(Error::usage(format_args!("{part}: {pattern} is a multiple of {multiple}")))
    } else {
        Ok(value)
    }
}

impl Mnemonic {
    /// Reads a word such as `VCMPV.LT.f32`, in any letter case. Its form is the first of its name.
    pub fn parse(word: &str) -> Result<Self> {
        let lower = word.to_ascii_lowercase();
        let (name, suffixes) = lower.split_once('.').unwrap_or((&lower, ""));
        let named = |name: &str| SPELLINGS.iter().find(|form| form.name.eq_ignore_ascii_case(name));
        let form = named(&lower).or_else(|| named(name)).ok_or_else(|| {
            Error::unmodelled(format_args!("{} is not a known c220 instruction", quoted(word)))
        })?;
        let mut mnemonic = Self {
            form,
            from: DType::U64,
            to: DType::U64,
            rounding: Rounding::Rne,
            condition: Condition::Eq,
            report: Report::ValueIndex,
            round_shift: false,
            lacking: None,
        };
        match form.action {
            Action::Nothing => {}
            Action::Vector(Function::Dequantise) => {
                (mnemonic.from, mnemonic.to) = (DType::S32, DType::Fp16);
            }
            Action::Vector(Function::Convert) => {
                mnemonic.pair(suffixes, spellings::VECTOR_PAIRS)?
            }
            Action::Scalar(Function::Convert) => {
                mnemonic.pair(suffixes, spellings::SCALAR_PAIRS)?
            }
            _ => mnemonic.suffixes(suffixes)?,
        }
        Ok(mnemonic)
    }

    /// Reads `f322s32.r` or `f322s32r`.
    fn pair(&mut self, suffixes: &str, pairs: &[(&str, &'static str)]) -> Result<()> {
        if suffixes.contains("deq") && suffixes.contains("s162") {
            return Err(Error::unmodelled("the dequantising conversions from s16 to 8 bits"));
        }
        // Untyped bits cannot be converted.
        let types =
            || spellings::TYPES.iter().filter(|(name, _)| *name == "bf16" || &name[..1] != "b");
        let leading =
            |text| types().find_map(|&(name, dtype)| Some((dtype, str::strip_prefix(text, name)?)));
        let mut read = || {
            let (from, rest) = leading(suffixes)?;
            let (to, rest) = leading(rest.strip_prefix('2')?)?;
            let pair = &suffixes[..suffixes.len() - rest.len()];
            let letter = if rest.is_empty() { "-" } else { rest.strip_prefix('.').unwrap_or(rest) };
            if !rest.is_empty() {
                self.rounding = spellings::ROUNDINGS.iter().find(|(name, _)| *name == letter)?.1;
            }
            let legal = pairs.iter().find(|(name, _)| *name == pair).map_or("", |(_, legal)| legal);
            (self.from, self.to) = (from, to);
            self.lacking = (!legal.contains(letter)).then_some(legal);
            Some(())
        };
        read().ok_or_else(|| {
            Error::usage(format_args!(
                "{} is not a pair of types and a rounding suffix (r, a, f, c, z, o), like f322s32.r",
                quoted(suffixes)
            ))
        })
    }

    /// Reads the condition, the type and the option of any other instruction.
    fn suffixes(&mut self, suffixes: &str) -> Result<()> {
        let Spelling { name, types, action, .. } = *self.form;
        let illegal =
            |cause: &dyn std::fmt::Display| Error::usage(format!("rule R7: {name} {cause}"));
        let mut parts = suffixes.split('.').filter(|_| !suffixes.is_empty());
        let compares = [Action::Test, Action::VectorTest, Action::Vector(Function::Compare)];
        if compares.contains(&action) {
            let condition = parts.next().unwrap_or_default().parse();
            self.condition =
                condition.map_err(|error| illegal(&format!("needs a condition: {error}")))?;
        }
        let typed = parts.next().unwrap_or("-");
        if !types.split(' ').any(|legal| legal == typed) {
            let listed = types.replace(' ', ", ").replace('-', "no type");
            return Err(illegal(&match typed {
                "-" => format!("needs a type: {listed}"),
                _ => format!("takes {listed}, not {}", quoted(typed)),
            }));
        }
        let implied = if types.starts_with("b16") { "b16" } else { "b64" };
        let typed = if typed == "-" { implied } else { typed };
        let dtype = spellings::TYPES.iter().find(|(name, _)| *name == typed);
        self.from = dtype.map_or(DType::U64, |&(_, dtype)| dtype);
        self.to = self.from;
        if compares.contains(&action) && typed == "s32" && self.condition != Condition::Eq {
            return Err(illegal(&"compares s32 only for EQ"));
        }
        match (action, parts.next()) {
            (_, None) => {}
            (Action::VectorLogic(Logic::ShiftRight), Some("rnd")) if typed.starts_with('s') => {
                self.round_shift = true;
            }
            (Action::Reduce(Function::Max | Function::Min, Group::Repeat), Some(report)) => {
                self.report =
                    report.parse().map_err(|error| illegal(&format!("result: {error}")))?;
            }
            (_, Some(extra)) => return Err(illegal(&format!("has no suffix {}", quoted(extra)))),
        }
        parts
            .next()
            .map_or(Ok(()), |extra| Err(illegal(&format!("has no suffix {}", quoted(extra)))))
    }

    /// Why the core lacks this conversion, if it does.
    pub fn illegality(&self) -> Option<String> {
        let legal = self.lacking?;
        let name = |dtype| {
            spellings::TYPES.iter().find(|known| known.1 == dtype).map_or("", |known| known.0)
        };
        let (form, from, to) = (self.form.name, name(self.from), name(self.to));
        if legal.is_empty() {
            return Some(format!("rule R7: {form} has no conversion from {from} to {to}"));
        }
        let shown = legal.chars().map(|letter| match letter {
            '-' => "no suffix".into(),
            letter => format!(".{letter}"),
        });
        Some(format!("rule R7: {form}.{from}2{to} takes {}", shown.collect::<Vec<_>>().join(", ")))
    }
}
