//! A short assembly program that gives a failing instruction the same operands, to run on the RTL.
//!
//! Each draft is run on the model, and only one that gives the original's results is handed out.

mod body;
mod registers;
mod tiles;

use std::sync::Arc;

use super::Case;
use crate::check::{self, Counts, Effect, Line, Mismatch, Observed, Rules};
use crate::data::record::{Effects, Reg, Setup};
use crate::data::tile::Tile;
use crate::target::{self, Input, Runner};
use crate::{Error, Isa, Result};

/// No draft takes more steps than this.
const MAX_STEPS: u64 = 10_000;

/// The instruction, and the part of the state that its results depend on.
struct Needs<'a> {
    case: &'a Case,
    isa: Isa,
    lines: Vec<Line>,
    /// The text that ends a vector block, and holds its body.
    ending: Option<String>,
    regs: Vec<(Reg, u64)>,
    tiles: Vec<(String, Arc<Tile>)>,
}

/// Instructions that set something up, and the data that they read.
#[derive(Clone, Default)]
struct Draft {
    code: Vec<String>,
    data: Vec<(u64, Vec<u8>)>,
}

/// Whether `effects` have the results of `expected`. The next pc and the sticky status depend on
/// where the instruction stands, so they are left out.
fn has_results(expected: &Effects, effects: &Effects) -> bool {
    let results = |effects: &Effects| Effects { next_pc: None, status: None, ..effects.clone() };
    let rules = Rules { observed: Observed::of(Effect::ALL), bounds: check::Bounds::NONE };
    let found =
        check::compare(&results(expected), &results(effects), &rules, &mut Counts::default());
    found.differences.is_empty()
}

fn indented<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
    lines.into_iter().map(|line| format!("        {line}\n")).collect()
}

impl<'a> Needs<'a> {
    /// Drops each register and tile that the instruction can do without.
    fn of(case: &'a Case) -> Result<Self> {
        let mut least = case.clone();
        for index in (0..least.inputs.len()).rev() {
            if matches!(least.inputs[index], Input::Setup(_)) {
                let dropped = least.inputs.remove(index);
                let rerun = least.rerun(&case.settings, |_| Ok(()));
                if !rerun.is_ok_and(|effects| has_results(&case.expected, &effects)) {
                    least.inputs.insert(index, dropped);
                }
            }
        }
        let (isa, tiles) = (case.settings.isa, least.before()?.machine.tiles());
        let ending = body::ending(case)?;
        let mut needs = Self { case, isa, lines: Vec::new(), ending, regs: Vec::new(), tiles };
        for input in &least.inputs {
            match input {
                Input::Step { pc, instruction, .. } => {
                    needs.lines.push(Line::new(isa, *pc, instruction));
                }
                Input::Setup(setup) => {
                    if let Setup::Reg { number, value } = **setup {
                        needs.regs.push((Reg(number), value.0));
                    }
                }
            }
        }
        Ok(needs)
    }

    /// What the instruction loads, at its own addresses.
    fn loaded(&self) -> Vec<(u64, Vec<u8>)> {
        let bytes =
            Vec::from_iter(check::overlay(self.case.expected.loads.runs(), std::iter::empty()));
        let value = |byte: &check::Byte| byte.expected.unwrap_or_default().0;
        let runs = bytes.chunk_by(|low, high| low.at + 1 == high.at);
        runs.map(|run| (run[0].at, run.iter().map(value).collect())).collect()
    }

    /// The ways to set up that are worth a try, the plainest first.
    fn drafts(&self) -> Vec<Draft> {
        let empty = Draft { code: Vec::new(), data: self.loaded() };
        if self.isa == Isa::C220 {
            return vec![self.with_c220_registers(empty)];
        }
        let loaded = tiles::STYLES.iter().map(|&style| self.with_tiles(empty.clone(), style));
        loaded.flat_map(|draft| self.with_registers(&draft)).collect()
    }

    fn section(&self, name: &str, at: u64) -> String {
        match self.isa {
            Isa::C220 => format!(".{name} {at:#x}\n"),
            _ => format!(".{name}\n.org {at:#x}\n"),
        }
    }

    fn text(&self, draft: &Draft) -> String {
        let mut body: Vec<_> = self.lines.iter().map(|line| line.text.as_str()).collect();
        // A word that commits the block by opening the next one is no part of it.
        if body.len() > 1 {
            body.pop_if(|line| line.contains("BSTART") || line.contains("BSTOP"));
        }
        match self.ending {
            Some(_) => body.truncate(body.len() - 1),
            None => body.push(if self.isa == Isa::C220 { "END" } else { "BSTOP" }),
        }
        let set_up = indented(draft.code.iter().map(String::as_str));
        let mut text = format!("{set_up}failing:\n{}", indented(body));
        text.extend(self.ending.as_deref());
        for (at, bytes) in &draft.data {
            text += &format!("\n{}", self.section("data", *at));
            for line in bytes.chunks(16) {
                let values: Vec<_> = line.iter().map(|byte| format!("{byte:#04x}")).collect();
                text += &format!("        .byte {}\n", values.join(", "));
            }
        }
        text
    }

    /// Runs a program. Returns whether the instruction after `draft` gives the original's results,
    /// and how many bytes of code come before it.
    fn attempt(&self, draft: &Draft, program: &str) -> Result<(bool, u64)> {
        let mut runner = Runner::assemble(&self.case.settings, program, "the program")?;
        let entry = runner.machine.pc();
        let label = runner.program.symbols.get("failing").copied();
        let start = label.unwrap_or(entry + 4 * draft.code.len() as u64);
        let subject = start.wrapping_add(self.case.pc.wrapping_sub(self.lines[0].pc.0));
        let (mut effects, mut open) = (None, self.case.block);
        // What comes after the instruction may go anywhere.
        let observe = |pc, _: &_, step: &crate::data::record::Step| {
            match &mut effects {
                None if pc == subject => effects = Some(step.own.clone()),
                Some(own) if open && step.ended_block => {
                    target::take_block(own, step.block.clone());
                    open = false;
                }
                _ => {}
            }
            Ok(())
        };
        let end = runner.run(MAX_STEPS, observe);
        let effects = effects.map_or_else(|| end.map(|_| None), |effects| Ok(Some(effects)))?;
        Ok((effects.is_some_and(|it| has_results(&self.case.expected, &it)), start - entry))
    }

    /// The program of a draft, if it works. It starts at the usual address unless the results
    /// depend on the instruction's own.
    fn finish(&self, draft: &Draft) -> Option<String> {
        let program = self.text(draft);
        let (works, offset) = self.attempt(draft, &program).ok()?;
        if works {
            return Some(program);
        }
        let moved = self.section("text", self.lines[0].pc.0.checked_sub(offset)?) + &program;
        self.attempt(draft, &moved).ok()?.0.then_some(moved)
    }
}

/// The program for a mismatch that has been run again as `case`.
pub fn directed_program(mismatch: &Mismatch, case: &Case) -> Result<String> {
    if case.unit.is_some() {
        return Err(Error::usage("a bare unit runs no program; the mismatch has its operands"));
    }
    let needs = Needs::of(case)?;
    let Some(program) = needs.drafts().iter().find_map(|draft| needs.finish(draft)) else {
        let regs = needs.regs.iter().map(|&(reg, _)| needs.isa.reg_name(reg));
        let names: Vec<_> = regs.chain(needs.tiles.iter().map(|tile| tile.0.clone())).collect();
        return Err(Error::unmodelled(format_args!(
            "a program that sets up this instruction's state ({}); the mismatch's `replay` member \
             holds it for the backdoor",
            names.join(", ")
        )));
    };
    let about = format!("A directed test for {}, from {}", needs.isa, mismatch.headline());
    let comment: String = about.lines().map(|line| format!("// {line}\n")).collect();
    Ok(format!("{comment}// The sticky status starts clear.\n\n{program}"))
}
