//! The first word of an instruction: its name, and the suffixes that the table allows it.
//!
//! A message from here does not name the instruction. The caller does, once, with its place.

use std::fmt::Display;

use super::spellings::{self, Action, Condition, Function, Report, SPELLINGS, Spelling};
use crate::base::text::quoted;
use crate::num::{DType, Rounding};
use crate::{Error, Result};

/// Half of a 32-byte block, as the suffix letter `l` or `h` names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Half {
    Low,
    High,
}

impl Half {
    pub const BYTES: u64 = 16;

    /// Where it starts in the block.
    pub fn offset(self) -> u64 {
        if self == Self::High { Self::BYTES } else { 0 }
    }
}

/// A mnemonic with its suffixes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mnemonic {
    pub spelling: &'static Spelling,
    pub from: DType,
    pub to: DType,
    pub rounding: Rounding,
    pub condition: Condition,
    pub report: Report,
    /// `.rnd`: a right shift adds the last bit that it shifts out.
    pub round_shift: bool,
    /// `.acc`: VCADD adds all its repeats into ACC_VAL.
    pub accumulates: bool,
    /// The half of each block that is read, if the instruction reads only one.
    pub from_half: Half,
    /// The half of each block that is written, if the instruction writes only one.
    pub to_half: Half,
    /// Set for a conversion that the core lacks, to the rounding suffixes that its pair does take.
    pub lacking: Option<&'static str>,
}

/// The type whose suffix starts `text`, and the text after it.
fn leading_type(text: &str) -> Option<(DType, &str)> {
    spellings::TYPES.iter().find_map(|&(name, dtype)| Some((dtype, text.strip_prefix(name)?)))
}

/// The two types that start `text`, as in `f322s32`, and the text after them.
fn leading_pair(text: &str) -> Option<(DType, DType, &str)> {
    // Untyped bits cannot be converted.
    let number =
        |text| leading_type(text).filter(|_| !text.starts_with('b') || text.starts_with("bf"));
    let (from, rest) = number(text)?;
    let (to, rest) = number(rest.strip_prefix('2')?)?;
    Some((from, to, rest))
}

fn illegal(cause: impl Display) -> Error {
    Error::usage(format_args!("rule R7: {cause}"))
}

/// Checks a suffix against the `legal` ones, where `-` stands for none. `kind` is a noun for it.
fn check_suffix(suffix: &str, legal: &str, kind: &str) -> Result<()> {
    if legal.split(' ').any(|one| one == suffix) {
        return Ok(());
    }
    let listed = legal.replace(' ', ", ").replace('-', &format!("no {kind}"));
    Err(match (suffix, legal) {
        ("-", _) => illegal(format_args!("it needs a {kind}: {listed}")),
        (_, "-") => illegal(format_args!("it has no suffix {}", quoted(suffix))),
        _ => illegal(format_args!("it takes {listed}, not {}", quoted(suffix))),
    })
}

impl Mnemonic {
    /// Reads a word such as `VCMPV.LT.f32`, in any letter case. Its spelling is the first that
    /// has its name.
    pub fn parse(word: &str) -> Result<Self> {
        let word = word.to_ascii_lowercase();
        // A name may have a dot of its own, as `VCONV.deq` does, so the longest is tried first.
        let name_ends = [word.len()].into_iter().chain(word.rmatch_indices('.').map(|(at, _)| at));
        let mut readings = name_ends.filter_map(|end| {
            let named = |spelling: &&Spelling| spelling.name.eq_ignore_ascii_case(&word[..end]);
            Some((SPELLINGS.iter().find(named)?, word.get(end + 1..).unwrap_or_default()))
        });
        let (spelling, suffixes) = readings
            .next()
            .ok_or_else(|| Error::unmodelled("it is not a known c220 instruction"))?;
        // These types hold unless a suffix gives others.
        let (from, to) = match spelling.action {
            Action::Vector(Function::Dequantise) => (DType::S32, DType::Fp16),
            Action::DequantiseBytes(_) => (DType::S16, DType::U8),
            Action::VectorLogic(_) => (DType::U16, DType::U16),
            Action::MoveBlocks(_) => (DType::U8, DType::U8),
            _ => (DType::U64, DType::U64),
        };
        let mut mnemonic = Self {
            spelling,
            from,
            to,
            rounding: Rounding::Rne,
            condition: Condition::Eq,
            report: Report::ValueIndex,
            round_shift: false,
            accumulates: false,
            from_half: Half::Low,
            to_half: Half::Low,
            lacking: None,
        };
        if let Some(pairs) = spelling.conversions() {
            mnemonic.read_conversion(suffixes, pairs).ok_or_else(|| {
                illegal(format_args!(
                    "{} is not a pair of types and a rounding suffix (r, a, f, c, z, o), \
                     like f322s32.r",
                    quoted(suffixes)
                ))
            })?;
        } else if spelling.action != Action::Nothing {
            mnemonic.read_suffixes(suffixes)?;
        }
        Ok(mnemonic)
    }

    /// Reads `f322s32.r` or `f322s32r`.
    fn read_conversion(&mut self, suffixes: &str, pairs: &[(&str, &'static str)]) -> Option<()> {
        let (from, to, rest) = leading_pair(suffixes)?;
        let pair = suffixes.strip_suffix(rest)?;
        let letter = if rest.is_empty() { "-" } else { rest.strip_prefix('.').unwrap_or(rest) };
        if !rest.is_empty() {
            self.rounding = spellings::ROUNDINGS.iter().find(|(name, _)| *name == letter)?.1;
        }
        let legal = pairs.iter().find(|(name, _)| *name == pair).map_or("", |(_, legal)| legal);
        self.from = from;
        self.to = to;
        self.lacking = (!legal.contains(letter)).then_some(legal);
        Some(())
    }

    /// Reads the condition, the type and the option of any other instruction.
    fn read_suffixes(&mut self, suffixes: &str) -> Result<()> {
        let spelling = self.spelling;
        let mut parts = suffixes.split('.').filter(|_| !suffixes.is_empty());
        if spelling.compares() {
            let condition = parts.next().unwrap_or_default().parse();
            self.condition = condition
                .map_err(|error| illegal(format_args!("it needs a condition: {error}")))?;
        }

        let typed = if spelling.types == "-" { "-" } else { parts.next().unwrap_or("-") };
        check_suffix(typed, spelling.types, "type")?;
        let single = || leading_type(typed).map(|(dtype, rest)| (dtype, dtype, rest));
        if let Some((from, to, _)) = leading_pair(typed).or_else(single) {
            self.from = from;
            self.to = to;
        }
        if !self.condition.applies_to(typed) {
            return Err(illegal("it compares s32 only for EQ"));
        }

        let option = parts.next().unwrap_or("-");
        check_suffix(option, spelling.options(typed), "suffix")?;
        let half = |high| if high { Half::High } else { Half::Low };
        match option {
            "-" => {}
            "rnd" => self.round_shift = true,
            "acc" => self.accumulates = true,
            "l" | "h" | "ll" | "lh" | "hl" | "hh" => {
                self.to_half = half(option.starts_with('h'));
                self.from_half = half(option.ends_with('h'));
            }
            report => self.report = report.parse()?,
        }
        parts.try_for_each(|extra| check_suffix(extra, "-", "suffix"))
    }

    /// Why the core lacks this conversion, if it does.
    pub fn illegality(&self) -> Option<String> {
        let legal = self.lacking?;
        let [from, to] = [self.from, self.to].map(spellings::type_suffix);
        if legal.is_empty() {
            return Some(format!("rule R7: it has no conversion from {from} to {to}"));
        }
        let shown = legal.chars().map(|letter| match letter {
            '-' => "no suffix".into(),
            letter => format!(".{letter}"),
        });
        Some(format!("rule R7: {from} to {to} takes {}", shown.collect::<Vec<_>>().join(", ")))
    }
}
