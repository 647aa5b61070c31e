//! The assembler of the targets whose instructions are words in memory: PTO and LinxISA.

mod load_immediate;
mod pages;

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Assembled, Dialect, Fragment, InstructionSet, Pass, Refusal, Source};
use crate::isa::{self, Cursor, Decoded, Field, Revision, SyntaxError, Value};
use crate::program::Program;
use crate::program::comments::Comments;
use crate::{Error, Result};
use pages::Pages;

/// Where `.text` starts.
pub const TEXT_ORIGIN: u64 = 0x1_0000;
/// Where `.data` starts.
pub const DATA_ORIGIN: u64 = 0x2_0000;
/// A branch to a plain number below this, from code above it, was probably meant as an offset.
const LOWEST_LIKELY_TARGET: u64 = 0x1000;

const DIALECT: Dialect = Dialect {
    comments: Comments::SemicolonAndHash,
    origins: [TEXT_ORIGIN, DATA_ORIGIN],
    code_is_apart: false,
    lenient_data: false,
    is_reserved: |_| false,
    check_data: |_| Ok(()),
};

/// Assembles a program. An error starts with `name:line`.
pub fn assemble(revision: Revision, text: &str, name: &str) -> Result<Program> {
    assemble_source(revision, Source { text, name, symbols: &[] })
}

pub fn assemble_source(revision: Revision, source: Source) -> Result<Program> {
    let mut words =
        Words { revision, count: 0, grown: FxHashMap::default(), pages: Pages::default() };
    let Assembled { fragments, symbols, first_instruction, warnings } =
        DIALECT.assemble(source, &mut words)?;
    let fragments = joined(fragments, source.name)?;
    let entry = symbols.get("_start").copied().or(first_instruction);
    // Code may be written as data, such as `.4byte`.
    let is_entered = |it: &Fragment| entry.is_some_and(|entry| it.segment.range().contains(&entry));
    let code = fragments.iter().filter(|it| it.has_code || is_entered(it));
    Ok(Program {
        entry,
        code: code.map(|fragment| fragment.segment.range()).collect(),
        segments: fragments.into_iter().map(|fragment| fragment.segment).collect(),
        symbols,
        warnings,
        ..Program::default()
    })
}

/// The fragments by address, with neighbours of one kind joined.
fn joined(mut fragments: Vec<Fragment>, name: &str) -> Result<Vec<Fragment>> {
    fragments.sort_by_key(|fragment| fragment.segment.at);
    let overlaps = |[low, high]: &&[Fragment; 2]| low.segment.zero_range().end > high.segment.at;
    if let Some([low, high]) = fragments.array_windows().find(overlaps) {
        let (at, other) = (high.segment.at, low.line);
        let cause = format!("{at:#x} is also filled from line {other}; move one with .org");
        return Err(Error::usage(cause).at(format_args!("{name}:{}:1", high.line)));
    }
    fragments.dedup_by(|high, low| {
        let joins = low.segment.range().end == high.segment.at && low.is_text == high.is_text;
        if joins {
            low.segment.bytes.append(&mut high.segment.bytes);
            low.segment.zeros = high.segment.zeros;
            low.has_code |= high.has_code;
        }
        joins
    });
    Ok(fragments)
}

struct Words {
    revision: Revision,
    /// The number of the current instruction in this pass.
    count: usize,
    /// The instructions that cannot reach their labels as written, by number, each with the
    /// mnemonic that can. Nothing ever shrinks, so the passes come to an end.
    grown: FxHashMap<usize, String>,
    pages: Pages,
}

fn emit(pass: &mut Pass, place: Cursor, decoded: Decoded) -> Result<(), Refusal> {
    pass.emit_word(place, decoded.word, decoded.form.bytes)
}

/// The mnemonics that do the same as this one and may reach further, shortest first.
fn longer(mnemonic: &str) -> Vec<String> {
    let plain = mnemonic.strip_prefix("c.").unwrap_or(mnemonic);
    match plain {
        "bstart" | "bstart.std" => [plain, "bstart", "hl.bstart.std"].map(String::from).into(),
        "bstart.fp" | "setret" => vec![plain.into(), format!("hl.{plain}")],
        _ if plain.ends_with(".pcr") => vec![format!("hl.{plain}")],
        _ => Vec::new(),
    }
}

/// Applies `read` to the line with `text` in place of `span`. An error keeps its place in the line
/// as it was written.
fn rewritten<T>(
    line: Cursor,
    span: Range<usize>,
    text: &str,
    read: impl FnOnce(Cursor) -> Result<T, SyntaxError>,
) -> Result<T, SyntaxError> {
    let changed = [&line.line[..span.start], text, &line.line[span.end..]].concat();
    read(Cursor { line: &changed, at: line.at }).map_err(|error| {
        let past = error.at.checked_sub(span.start + text.len());
        SyntaxError { at: past.map_or(error.at.min(span.start), |past| span.end + past), ..error }
    })
}

impl Words {
    fn encode(&self, pass: &Pass, line: Cursor) -> Result<Decoded, SyntaxError> {
        isa::encode(self.revision, pass.here(), line, &pass.scope())
    }

    /// Encodes with every field that has a symbol left 0.
    fn encode_blank(&self, pc: u64, line: Cursor) -> Result<Decoded, SyntaxError> {
        isa::encode(self.revision, pc, line, &|_: &str| Some(Value::Forward(None)))
    }

    /// An instruction of the table. As in upstream's assembler, one that cannot reach its label
    /// becomes the next longer one that can.
    fn plain(&mut self, pass: &mut Pass, line: Cursor) -> Result<(), Refusal> {
        let mut after = line;
        let written = after.word();
        let (span, pc, scope) = (line.at..after.at, pass.here(), pass.scope());
        let encode = |line: Cursor<'_>| isa::encode(self.revision, pc, line, &scope);
        let grown = self.grown.get(&self.count);
        let encoded = match grown {
            Some(mnemonic) => rewritten(line, span.clone(), mnemonic, encode),
            None => encode(line),
        };
        let error = match encoded {
            Ok(decoded) => {
                if !scope.used_symbol.get() {
                    warn_of_offset(pass, line, decoded);
                }
                return emit(pass, line, decoded);
            }
            Err(error) if scope.used_label.get() => error,
            Err(error) => return Err(error.into()),
        };
        let mnemonic = grown.map_or(written, String::as_str);
        let blank = rewritten(line, span.clone(), mnemonic, |line| self.encode_blank(pc, line));
        let reaches = |mnemonic: &String| rewritten(line, span.clone(), mnemonic, encode).is_ok();
        let reaching = longer(&written.to_ascii_lowercase()).into_iter().find(reaches);
        let (Ok(blank), Some(reaching)) = (blank, reaching) else { return Err(error.into()) };
        self.grown.insert(self.count, reaching);
        pass.has_moved = true;
        // The old length keeps this pass true to its own labels, so it finds every other such case.
        emit(pass, line, blank)
    }

    /// `BSTART CALL, FUNCTION, ra=LABEL` is a block start and a C.SETRET.
    fn call(&mut self, pass: &mut Pass, line: Cursor, ra_at: usize) -> Result<(), Refusal> {
        let (start, label) = (&line.line[..ra_at], &line.line[ra_at + "ra=".len()..]);
        if !start[line.at..].split([' ', '\t', ',']).any(|word| word.eq_ignore_ascii_case("call")) {
            return Err(Cursor { at: ra_at, ..line }
                .syntax_error("only a CALL takes `ra=`")
                .into());
        }
        self.plain(pass, Cursor { line: start, ..line })?;
        self.count += 1;
        let set_return =
            self.plain(pass, Cursor { line: &format!("c.setret {label}, ->ra"), at: 0 });
        set_return.map_err(|refusal| Refusal { at: ra_at, ..refusal })
    }
}

/// Upstream's assembler takes a plain number for an offset, where this one takes it for an address.
fn warn_of_offset(pass: &Pass, line: Cursor, decoded: Decoded) {
    const RELATIVE: [&str; 6] = [
        "ExecuteBundleStart",
        "SetBundleText",
        "SetReturnAddress",
        "JumpRelative",
        "BranchCompare",
        "BranchFlag",
    ];
    let form = decoded.form;
    let is_relative = RELATIVE.contains(&form.handler) || form.mnemonic.ends_with(".PCR");
    if !is_relative || !form.has(Field::Imm) || pass.here() < LOWEST_LIKELY_TARGET {
        return;
    }
    let operands = line.rest().split([' ', '\t', ',', '[', ']']);
    let mut numbers = operands.filter_map(|operand| crate::base::text::number(operand).ok());
    if let Some(number) =
        numbers.find(|number| (*number as i64).unsigned_abs() < LOWEST_LIKELY_TARGET)
    {
        let number = number as i64;
        pass.warn(format_args!("{number} is read as an address; for an offset, write `. + BYTES`"));
    }
}

impl InstructionSet for Words {
    fn start_pass(&mut self) {
        self.count = 0;
        self.pages.start_pass();
    }

    fn instruction(&mut self, pass: &mut Pass, line: Cursor) -> Result<(), Refusal> {
        self.count += 1;
        let mut operands = line;
        let mnemonic = operands.word().to_ascii_lowercase();
        operands.skip_spaces();
        match mnemonic.strip_prefix("hl.").unwrap_or(&mnemonic) {
            _ if mnemonic == "li" => self.load_immediate(pass, line, operands),
            "addtpc" => self.add_to_pc(pass, line, operands),
            name if name.contains("bstart")
                && let Some(at) = operands.rest().to_ascii_lowercase().find("ra=") =>
            {
                self.call(pass, line, operands.at + at)
            }
            name => match self.pages.low_part(pass, matches!(name, "addi" | "addiw"), operands)? {
                Some(part) => self.add_low_part(pass, line, part),
                None => self.plain(pass, line),
            },
        }
    }

    fn is_instruction(&self, text: &str) -> bool {
        let line = Cursor { line: text, at: 0 };
        let is_pseudo = line.sees("li ") || text.contains("%tpcrel_") || text.contains("ra=");
        is_pseudo && text.contains(',') || self.encode_blank(TEXT_ORIGIN, line).is_ok()
    }

    fn end_pass(&mut self, pass: &mut Pass) {
        self.pages.end_pass(pass);
    }
}
