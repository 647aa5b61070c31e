//! The address of a label, in two instructions. ADDTPC adds whole pages of 4 KiB to its own address,
//! and a later instruction adds the rest: `%tpcrel_hi(LABEL)` and `%tpcrel_lo(LABEL)`, or the bare
//! label in both.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Words, emit, rewritten};
use crate::isa::{Cursor, Decoded, Field, SyntaxError};
use crate::program::assembly::{Pass, Refusal, Symbol};

const PAGE_BYTES: u64 = 4096;
/// A destination from here on is a push: 30 to `u` and 31 to `t`. A source from here on is a
/// queue's slot: four of `t`, and then four of `u`.
const FIRST_QUEUE_CODE: u64 = 24;

/// An ADDTPC of a label.
struct Page {
    /// Its number among the instructions, and that of its line.
    number: usize,
    line: usize,
    /// The label's address, once it is known.
    target: Option<u64>,
    /// What the instruction leaves in its destination.
    result: u64,
    /// An ADDI can be added after it, since it names a bare label and does not push.
    can_be_completed: bool,
    has_low_part: bool,
}

#[derive(Default)]
pub struct Pages {
    pages: Vec<Page>,
    /// The latest page for each address of an ADDTPC, each target and each destination.
    by_pc: FxHashMap<u64, usize>,
    by_target: FxHashMap<u64, usize>,
    by_destination: FxHashMap<u64, usize>,
    /// The numbers of those that an earlier pass found to lack a low part, and that now get an ADDI.
    completed: FxHashSet<usize>,
}

/// An operand that stands for the rest of an address.
pub struct LowPart {
    span: Range<usize>,
    label: Option<u64>,
    is_bare: bool,
}

/// Takes `%NAME(EXPRESSION)`, if it comes next.
fn operator(pass: &Pass, cursor: &mut Cursor, name: &str) -> Result<Option<Symbol>, SyntaxError> {
    if !cursor.eat(name) {
        return Ok(None);
    }
    cursor.skip_spaces();
    if !cursor.eat("(") {
        return Err(cursor.expected("`(`"));
    }
    let symbol = pass.evaluate(cursor)?;
    cursor.skip_spaces();
    if cursor.eat(")") { Ok(Some(symbol)) } else { Err(cursor.expected("`)`")) }
}

impl Pages {
    pub fn start_pass(&mut self) {
        *self = Self { completed: std::mem::take(&mut self.completed), ..Self::default() };
    }

    /// Finds `%tpcrel_lo(LABEL)` among the operands, or a bare label as the addend of an ADDI.
    pub fn low_part(
        &self,
        pass: &Pass,
        is_addi: bool,
        mut operands: Cursor,
    ) -> Result<Option<LowPart>, SyntaxError> {
        let mut cursor = operands;
        cursor.take(|c| c != '%');
        let start = cursor.at;
        if let Some(label) = operator(pass, &mut cursor, "%tpcrel_lo")? {
            let span = start..cursor.at;
            return Ok(Some(LowPart { span, label: label.value.get(), is_bare: false }));
        }
        if !is_addi || self.pages.is_empty() {
            return Ok(None);
        }
        operands.take(|c| c != ',' && !c.is_whitespace());
        operands.comma();
        let start = operands.at;
        let label = pass.evaluate(&mut operands).ok().filter(|label| label.is_address);
        let span = start..operands.at;
        Ok(label.map(|label| LowPart { span, label: label.value.get(), is_bare: true }))
    }

    /// What an instruction must add to its source `base` to reach `label`. As in RISC-V, the label
    /// of `%tpcrel_lo` may also be that of the ADDTPC itself.
    fn rest_of(&mut self, label: u64, base: u64, may_name_addtpc: bool) -> Option<u64> {
        let destination = match base.checked_sub(FIRST_QUEUE_CODE) {
            Some(slot) => 31 - slot / 4,
            None => base,
        };
        let in_base = self.by_destination.get(&destination).copied();
        let exact = in_base.filter(|&index| self.pages[index].target == Some(label));
        let named = self.by_pc.get(&label).copied().filter(|_| may_name_addtpc && exact.is_none());
        let index = exact.or(named).or(self.by_target.get(&label).copied()).or(in_base)?;
        let page = &mut self.pages[index];
        let rest = match page.target {
            None => 0,
            Some(target) if named.is_some() => target.wrapping_sub(page.result),
            Some(_) => label.wrapping_sub(page.result),
        };
        page.has_low_part |= rest < PAGE_BYTES;
        Some(rest)
    }

    /// Deals with each ADDTPC that falls short of its label, and to which nothing adds the rest.
    pub fn end_pass(&mut self, pass: &mut Pass) {
        // An unknown label may be the low part of any of them.
        if pass.first_unknown.get().is_some() {
            return;
        }
        for page in self.pages.iter().filter(|page| !page.has_low_part) {
            let rest = page.target.map_or(0, |target| target.wrapping_sub(page.result));
            if rest != 0 && page.can_be_completed {
                pass.has_moved |= self.completed.insert(page.number);
            } else if rest != 0 {
                let cause = "bytes short of its label, and nothing adds %tpcrel_lo of that label";
                pass.warn_at(page.line, format_args!("addtpc falls {rest} {cause}"));
            }
        }
    }
}

impl Words {
    fn encode_with(
        &self,
        pass: &Pass,
        line: Cursor,
        span: &Range<usize>,
        number: u64,
    ) -> Result<Decoded, SyntaxError> {
        rewritten(line, span.clone(), &(number as i64).to_string(), |line| self.encode(pass, line))
    }

    /// ADDTPC or HL.ADDTPC. A plain number is a count of pages, and a label is a target.
    pub(super) fn add_to_pc(
        &mut self,
        pass: &mut Pass,
        line: Cursor,
        mut operand: Cursor,
    ) -> Result<(), Refusal> {
        let (start, pc) = (operand.at, pass.here());
        let explicit = operator(pass, &mut operand, "%tpcrel_hi")?;
        let label = explicit.map_or_else(|| pass.evaluate(&mut operand), Ok)?;
        let target = label.value.get();
        if explicit.is_none() && !label.is_address && target.is_some() {
            return emit(pass, line, self.encode(pass, line)?);
        }
        let count = target.map_or(0, |target| (target.wrapping_sub(pc) as i64) >> 12);
        let decoded = self.encode_with(pass, line, &(start..operand.at), 0)?;
        let (form, width) = (decoded.form, decoded.form.width(Field::Imm));
        if !matches!(count >> (width - 1), 0 | -1) {
            let cause = format!("the label is {count} pages away, too far for {}", form.mnemonic);
            return Err(Cursor { at: start, ..line }.syntax_error(cause).into());
        }
        pass.emit_word(line, form.set(Field::Imm, count as u64, decoded.word), form.bytes)?;

        let (index, destination) = (self.pages.pages.len(), decoded.get(Field::RegDst));
        let mut result = pc.wrapping_add((count << 12) as u64);
        let can_be_completed = explicit.is_none() && destination < FIRST_QUEUE_CODE;
        if can_be_completed && self.pages.completed.contains(&self.count) {
            let rest = target.map_or(0, |target| target.wrapping_sub(result));
            let text = format!("addi r{destination}, {rest}, ->r{destination}");
            emit(pass, line, self.encode(pass, Cursor { line: &text, at: 0 })?)?;
            result = result.wrapping_add(rest);
            let cause = "addtpc reaches whole pages only, and no %tpcrel_lo follows";
            pass.warn(format_args!("{cause}: an addi of {rest} is added, to reach the label"));
        }
        let (number, line) = (self.count, pass.line());
        let pages = &mut self.pages;
        pages.pages.push(Page {
            number,
            line,
            target,
            result,
            can_be_completed,
            has_low_part: false,
        });
        pages.by_pc.insert(pc, index);
        pages.by_destination.insert(destination, index);
        pages.by_target.extend(target.map(|target| (target, index)));
        Ok(())
    }

    /// An instruction that adds the rest of an address to what an ADDTPC gave.
    pub(super) fn add_low_part(
        &mut self,
        pass: &mut Pass,
        line: Cursor,
        LowPart { span, label, is_bare }: LowPart,
    ) -> Result<(), Refusal> {
        let blank = self.encode_with(pass, line, &span, 0)?;
        let Some(label) = label else { return emit(pass, line, blank) };
        // A store has its data in SrcL.
        let base = blank.get(if blank.form.has(Field::SrcR) { Field::SrcR } else { Field::SrcL });
        let decoded = match self.pages.rest_of(label, base, !is_bare).filter(|&it| it < PAGE_BYTES)
        {
            Some(rest) => self.encode_with(pass, line, &span, rest)?,
            None if is_bare => self.encode(pass, line)?,
            None if pass.first_unknown.get().is_some() => blank,
            None => {
                let cause = "no addtpc above this line reaches the page of this label";
                return Err(Cursor { at: span.start, ..line }.syntax_error(cause).into());
            }
        };
        emit(pass, line, decoded)
    }
}
