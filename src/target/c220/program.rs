//! A program as text: instructions by address, and the first contents of memory. Labels and
//! directives are those of the shared assembler.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::Range;

use super::machine::{BUFFER_BYTES, GLOBAL, INSTRUCTION_BYTES};
use super::parse::{self, first_word};
use super::register::reg_named;
use crate::base::text::quoted;
use crate::data::record::Instruction;
use crate::isa::Cursor;
use crate::program::assembly::{Dialect, InstructionSet, Pass, Refusal, Source};
use crate::program::{self, Comments};
use crate::target::Machine;
use crate::{Error, Result};

const DIALECT: Dialect = Dialect {
    comments: Comments::SemicolonAndLeadingHash,
    origins: [0, 0],
    code_is_apart: true,
    lenient_data: true,
    is_reserved: |name| reg_named(name).is_ok(),
    check_data,
};

fn check_data(addresses: Range<u64>) -> Result<()> {
    if addresses.end <= BUFFER_BYTES || addresses.start >= GLOBAL {
        return Ok(());
    }
    Err(Error::usage(format_args!("rule V0: the buffer ends at {BUFFER_BYTES:#x}")))
}

#[derive(Clone, Debug, Default)]
pub struct Program {
    code: Code,
    /// Everything but the code, which is not in memory.
    pub image: program::Program,
}

/// Each instruction, with its symbols replaced by numbers, and the number of its line.
#[derive(Clone, Debug, Default)]
struct Code(BTreeMap<u64, (Instruction, usize)>);

impl Program {
    /// Reads a program. `name` is its file's, for messages.
    pub fn parse(text: &str, name: impl Display) -> Result<Self> {
        Self::assemble(Source { text, name: &name.to_string(), symbols: &[] })
    }

    pub fn assemble(source: Source) -> Result<Self> {
        let mut code = Code::default();
        let assembled = DIALECT.assemble(source, &mut code)?;
        let first = assembled.first_instruction;
        let image = program::Program {
            entry: Some(first.ok_or_else(|| Error::usage("no instructions").at(source.name))?),
            segments: assembled.fragments.into_iter().map(|fragment| fragment.segment).collect(),
            symbols: assembled.symbols,
            warnings: assembled.warnings,
            ..program::Program::default()
        };
        Ok(Self { code, image })
    }

    /// The address of the first instruction.
    pub fn entry(&self) -> u64 {
        self.image.entry.unwrap_or_default()
    }

    /// Writes the data and sets the pc.
    pub fn load(&self, machine: &mut dyn Machine) {
        self.image.write_to(machine.memory_mut());
        machine.set_pc(self.entry());
    }

    /// The instruction at `pc`, as the step hook takes it.
    pub fn fetch(&self, pc: u64) -> Option<&Instruction> {
        self.code.0.get(&pc).map(|(instruction, _)| instruction)
    }

    /// The number of the line whose instruction is at `pc`.
    pub fn line(&self, pc: u64) -> Option<usize> {
        self.code.0.get(&pc).map(|&(_, line)| line)
    }
}

impl InstructionSet for Code {
    fn start_pass(&mut self) {
        self.0.clear();
    }

    fn instruction(&mut self, pass: &mut Pass, line: Cursor) -> Result<(), Refusal> {
        // Until every label is known, one cannot be told from a register or a keyword.
        let written = line.rest().trim_end();
        let text = pass.knows_later_symbols().then(|| resolve(pass, pass.here(), written));
        let pc = pass.place_apart(line, INSTRUCTION_BYTES)?;
        let Some(text) = text else { return Ok(()) };
        let text =
            text.map_err(|it| Refusal { at: offset_in(line.line, it.part), error: it.error })?;
        match self.0.insert(pc, (Instruction::Text(text.into()), pass.line())) {
            Some((_, earlier)) => {
                let cause = format!("line {earlier} is also at address {pc:#x}");
                Err(line.syntax_error(cause).into())
            }
            None => Ok(()),
        }
    }

    fn is_instruction(&self, text: &str) -> bool {
        parse::instruction(text).is_ok() || is_jump(text) && is_label(first_word(text).1)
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

fn is_jump(line: &str) -> bool {
    ["JUMP", "JUMPC"].iter().any(|jump| jump.eq_ignore_ascii_case(first_word(line).0))
}

/// The immediate for an operand that is an expression. In a jump from `jump_pc`, a label stands for
/// the distance to it.
fn immediate(pass: &Pass, operand: &str, jump_pc: Option<u64>) -> Option<String> {
    let mut cursor = Cursor { line: operand.trim_start_matches('#'), at: 0 };
    // A plain number stays as it was written, since it may be a float's bits.
    if crate::base::text::number(cursor.line).is_ok() {
        return None;
    }
    let symbol = pass.evaluate(&mut cursor).ok().filter(|_| cursor.rest().is_empty())?;
    let value = symbol.value.get().unwrap_or(0);
    Some(match jump_pc {
        Some(pc) if symbol.is_address => format!("#{}", value.wrapping_sub(pc) as i64),
        _ if !symbol.is_address && (value as i64) < 0 => format!("#{}", value as i64),
        _ => format!("#{value:#x}"),
    })
}

/// Checks an instruction, and gives its text with a number in place of each expression.
fn resolve<'a>(pass: &Pass, pc: u64, line: &'a str) -> Result<String, parse::Refusal<'a>> {
    let (word, operands) = first_word(line);
    let jump_pc = is_jump(line).then_some(pc);
    let mut text = line.to_owned();
    for part in operands.split([',', '[', ']']).map(str::trim).rev() {
        if let Some(number) = immediate(pass, part, jump_pc) {
            let start = offset_in(line, part);
            text.replace_range(start..start + part.len(), &number);
        }
    }
    if jump_pc.is_some() && text == line && is_label(operands) && reg_named(operands).is_err() {
        return parse::refuse(operands, format_args!("there is no label {}", quoted(operands)));
    }
    match parse::instruction(&text) {
        Ok(_) => Ok(text),
        Err(parse::Refusal { part, error }) => {
            // The same operand of the line as it was written.
            let commas = text[..offset_in(&text, part)].matches(',').count();
            let in_word = offset_in(&text, part) < word.len();
            let part = operands.split(',').nth(commas).filter(|_| !in_word).unwrap_or(word);
            Err(parse::Refusal { part: part.trim_start(), error })
        }
    }
}
