//! A program as text: labels, instructions, and data for the buffer.

use std::collections::BTreeMap;
use std::fmt::Display;

use rustc_hash::FxHashMap;

use super::logic::{ones, sign_extend};
use super::machine::{BUFFER_BYTES, INSTRUCTION_BYTES};
use super::parse::{self, Refusal, first_word, uncommented};
use super::register::reg_named;
use crate::base::text::{self, quoted};
use crate::data::Spans;
use crate::data::record::Instruction;
use crate::num::{self, DType, Env};
use crate::target::Machine;
use crate::{Error, Result};

const MAX_LINES: usize = 1 << 22;

/// The data directives, and the type of their values.
const DATA: [(&str, DType); 7] = [
    (".byte", DType::U8),
    (".half", DType::U16),
    (".word", DType::U32),
    (".dword", DType::U64),
    (".f16", DType::Fp16),
    (".bf16", DType::Bf16),
    (".f32", DType::Fp32),
];

/// Instructions by address, and the buffer's first contents. Code is not in the buffer.
#[derive(Clone, Debug, Default)]
pub struct Program {
    entry: u64,
    /// Each instruction, with its labels replaced by numbers, and its line.
    code: BTreeMap<u64, (Instruction, usize)>,
    data: Spans,
    /// The address of each label.
    pub labels: BTreeMap<String, u64>,
}

/// The first pass's work: where everything is.
#[derive(Default)]
struct Layout<'a> {
    labels: FxHashMap<&'a str, u64>,
    /// The address, text and line number of each instruction.
    code: Vec<(u64, &'a str, usize)>,
    data: Spans,
    in_data: bool,
    pc: u64,
    data_at: u64,
}

impl Program {
    /// Reads a program. `name` is its file's, for messages.
    pub fn parse(source: &str, name: impl Display) -> Result<Self> {
        let lines = || source.trim_start_matches('\u{feff}').lines();
        if lines().nth(MAX_LINES).is_some() {
            return Err(Error::limit("a program has at most 4194304 lines").at(name));
        }
        let place = |number: usize, Refusal { part, error }: Refusal| {
            let line = lines().nth(number - 1).unwrap_or_default();
            let before = line.get(..offset_in(line, part)).unwrap_or_default();
            error.at(format_args!("{name}:{number}:{}", before.chars().count() + 1))
        };
        let mut layout = Layout::default();
        for (number, line) in (1..).zip(lines()) {
            layout.line(line, number).map_err(|refusal| place(number, refusal))?;
        }
        let entry = layout.code.first().ok_or_else(|| Error::usage("no instructions").at(&name))?.0;
        let mut code = BTreeMap::new();
        for &(pc, line, number) in &layout.code {
            let text = layout.resolve(pc, line).map_err(|refusal| place(number, refusal))?;
            if let Some((_, earlier)) = code.insert(pc, (Instruction::Text(text.into()), number)) {
                let error = Error::usage(format_args!("line {earlier} is also at address {pc:#x}"));
                return Err(place(number, Refusal { part: line, error }));
            }
        }
        let labels = layout.labels.iter().map(|(&label, &at)| (label.into(), at)).collect();
        Ok(Self { entry, code, data: layout.data, labels })
    }

    /// The address of the first instruction.
    pub fn entry(&self) -> u64 {
        self.entry
    }

    /// What the data directives put in the buffer.
    pub fn data(&self) -> &Spans {
        &self.data
    }

    /// Writes the data and sets the pc.
    pub fn load(&self, machine: &mut dyn Machine) {
        machine.memory_mut().apply(&self.data);
        machine.set_pc(self.entry);
    }

    /// The instruction at `pc`, as the step hook takes it.
    pub fn fetch(&self, pc: u64) -> Option<&Instruction> {
        self.code.get(&pc).map(|(instruction, _)| instruction)
    }

    /// The number of the line whose instruction is at `pc`.
    pub fn line(&self, pc: u64) -> Option<usize> {
        self.code.get(&pc).map(|&(_, line)| line)
    }
}

/// Where `part`, which is a slice of `whole`, starts in it.
fn offset_in(whole: &str, part: &str) -> usize {
    (part.as_ptr() as usize).saturating_sub(whole.as_ptr() as usize)
}

fn is_label(word: &str) -> bool {
    let inner = |letter: char| letter.is_ascii_alphanumeric() || "_.$".contains(letter);
    word.starts_with(|first: char| !first.is_ascii_digit()) && word.chars().all(inner)
}

impl<'a> Layout<'a> {
    fn line(&mut self, line: &'a str, number: usize) -> Result<(), Refusal<'a>> {
        // Read as one line, everything after the first comment would be lost.
        if let Some(at) = line.trim_end().find('\r') {
            return parse::refuse(&line[at..], "a line ends in CR alone; save it with LF or CRLF");
        }
        let mut rest = uncommented(line);
        if rest.starts_with('#') {
            return Ok(());
        }
        while let Some((label, after)) = rest.split_once(':').filter(|(label, _)| is_label(label)) {
            let at = if self.in_data { self.data_at } else { self.pc };
            if reg_named(label).is_ok() || self.labels.insert(label, at).is_some() {
                return parse::refuse(label, format_args!("the name {} is taken", quoted(label)));
            }
            rest = after.trim();
        }
        if rest.starts_with('.') {
            return self.directive(rest);
        }
        if !rest.is_empty() {
            if self.in_data {
                return parse::refuse(rest, "an instruction belongs after .text, not after .data");
            }
            self.code.push((self.pc, rest, number));
            self.pc = self.pc.wrapping_add(INSTRUCTION_BYTES);
        }
        Ok(())
    }

    fn directive(&mut self, line: &'a str) -> Result<(), Refusal<'a>> {
        let (word, rest) = first_word(line);
        let number = || text::number(rest).map_err(|error| Refusal { part: rest, error });
        match word.to_ascii_lowercase().as_str() {
            ".text" if rest.is_empty() => self.in_data = false,
            ".data" if rest.is_empty() => self.in_data = true,
            ".text" if !number()?.is_multiple_of(INSTRUCTION_BYTES) => {
                return parse::refuse(rest, "the address of code is a multiple of 4");
            }
            ".text" => (self.in_data, self.pc) = (false, number()?),
            ".data" => (self.in_data, self.data_at) = (true, number()?),
            directive => {
                let Some(&(_, dtype)) = DATA.iter().find(|(name, _)| *name == directive) else {
                    let (word, known) = (quoted(word), DATA.map(|(name, _)| name).join(", "));
                    return parse::refuse(
                        line,
                        format_args!("{word} is not one of .text, .data, {known}"),
                    );
                };
                if !self.in_data {
                    return parse::refuse(word, "data belongs after .data, not after .text");
                }
                for part in rest.split(',').map(str::trim) {
                    self.datum(part, dtype).map_err(|error| Refusal { part, error })?;
                }
            }
        }
        Ok(())
    }

    fn datum(&mut self, part: &str, dtype: DType) -> Result<()> {
        let (width, length) = (dtype.bits(), u64::from(dtype.bits() / 8));
        let value = if dtype.is_float() && !part.to_ascii_lowercase().starts_with("0x") {
            let wrong = || Error::usage(format_args!("{} is not a number", quoted(part)));
            num::pack(num::parse_decimal(part).ok_or_else(wrong)?, dtype, &Env::DEFAULT).value
        } else {
            text::number(part)?
        };
        if value > ones(width) && sign_extend(value, width) as u64 != value {
            return Err(Error::usage(format_args!("{} does not fit {width} bits", quoted(part))));
        }
        if self.data_at > BUFFER_BYTES - length {
            return Err(Error::usage(format_args!(
                "rule V0: the buffer ends at {BUFFER_BYTES:#x}"
            )));
        }
        self.data.push(self.data_at, &value.to_le_bytes()[..length as usize], &[]);
        self.data_at += length;
        Ok(())
    }

    /// Checks an instruction, and gives its text with a number in place of any label.
    fn resolve(&self, pc: u64, line: &'a str) -> Result<String, Refusal<'a>> {
        let (word, operands) = first_word(line);
        let jumps = ["JUMP", "JUMPC"].iter().any(|jump| jump.eq_ignore_ascii_case(word));
        let mut text = line.to_owned();
        let parts = || operands.split([',', '[', ']']).map(str::trim);
        for part in parts().rev() {
            let Some(&address) = self.labels.get(part.trim_start_matches('#')) else { continue };
            let number = match jumps {
                true => format!("#{}", address.wrapping_sub(pc) as i64),
                false => format!("#{address:#x}"),
            };
            let start = offset_in(line, part);
            text.replace_range(start..start + part.len(), &number);
        }
        if jumps && text == line && is_label(operands) && reg_named(operands).is_err() {
            return parse::refuse(operands, format_args!("there is no label {}", quoted(operands)));
        }
        match parse::instruction(&text) {
            Ok(_) => Ok(text),
            Err(Refusal { part, error }) => {
                // The same operand of the line as it was written.
                let commas = text[..offset_in(&text, part)].matches(',').count();
                let in_word = offset_in(&text, part) < word.len();
                let part = operands.split(',').nth(commas).filter(|_| !in_word).unwrap_or(word);
                Err(Refusal { part: part.trim_start(), error })
            }
        }
    }
}
