//! Runs one program on several PEs that are streams of their own, with one memory between them.

use super::block_isa::names;
use super::{End, Meetings, Runner};
use crate::data::record::{Given, Instruction, Step, Wait};
use crate::{Error, Result};

/// The PEs take turns, an instruction each. The first holds the memory while none is running.
pub struct System {
    pub pes: Vec<Runner>,
    meetings: Meetings,
    /// How each PE that is done has ended.
    ends: Vec<Option<End>>,
}

impl System {
    /// `first`, and copies of it up to `streams` PEs.
    pub fn new(first: Runner, streams: usize) -> Result<Self> {
        let mut pes = vec![first];
        for pe in 1..streams {
            let mut other = pes[0].fork();
            other.machine.set_reg(names::PE_NUMBER, pe as u64)?;
            pes.push(other);
        }
        Ok(Self { ends: vec![None; pes.len()], pes, meetings: Meetings::default() })
    }

    /// The instructions that all PEs have run.
    pub fn steps(&self) -> u64 {
        self.pes.iter().map(|pe| pe.steps).sum()
    }

    /// Runs until every PE has ended or one has failed, and gives that PE and its end. `max_steps`
    /// holds for each PE. `observe` is shown each step, after the number of its PE. After a system
    /// call it can run on.
    pub fn run(
        &mut self,
        max_steps: u64,
        mut observe: impl FnMut(usize, u64, &Instruction, &Step) -> Result<()>,
    ) -> Result<(usize, End)> {
        if let [only] = &mut self.pes[..] {
            return Ok((0, only.run(max_steps, |pc, word, step| observe(0, pc, word, step))?));
        }
        let mut idle_rounds = 0;
        while self.ends.contains(&None) {
            let before = self.steps();
            for pe in Vec::from_iter((0..self.pes.len()).filter(|&pe| self.ends[pe].is_none())) {
                let end = self.turn(pe, max_steps, &mut observe);
                match end.map_err(|error| error.at(format_args!("PE {pe}")))? {
                    Some(end) if !end.is_success() => return Ok((pe, end)),
                    end => self.ends[pe] = end,
                }
            }
            // One round brings each PE to a meeting, and the next hands the offers to the first.
            idle_rounds = if self.steps() == before { idle_rounds + 1 } else { 0 };
            if idle_rounds > 2 {
                return Err(self.deadlock());
            }
        }
        Ok((0, self.ends[0].clone().unwrap_or(End::Finished)))
    }

    /// Lets one PE run one instruction, unless it must wait. Gives its end if it has reached that.
    fn turn(
        &mut self,
        pe: usize,
        max_steps: u64,
        observe: &mut impl FnMut(usize, u64, &Instruction, &Step) -> Result<()>,
    ) -> Result<Option<End>> {
        if let Some(Wait::Meeting { pes, offers, .. }) = self.pes[pe].wait.as_deref() {
            let Some(offers) = self.meetings.meet(pe, *pes, offers) else { return Ok(None) };
            let given = Given { offers: Some(offers.into()), ..Given::default() };
            self.pes[pe].given = Some(Box::new(given));
            self.pes[pe].wait = None;
        }
        let (mut stored, steps) = (Vec::new(), self.pes[pe].steps);
        self.swap_memory(pe);
        let end = self.pes[pe].run(max_steps.min(steps + 1), |pc, instruction, step| {
            let stores = step.block.stores.runs().chain(step.own.stores.runs());
            stored.extend(stores.map(|run| (run.at, run.bytes.len())));
            observe(pe, pc, instruction, step)
        });
        self.swap_memory(pe);
        for (_, other) in self.pes.iter_mut().enumerate().filter(|(other, _)| *other != pe) {
            stored.iter().for_each(|&(at, length)| other.machine.note_outside_write(at, length));
        }
        match end {
            Err(_) if self.pes[pe].wait.is_some() => Ok(None),
            Ok(End::OutOfSteps) if steps < max_steps => Ok(None),
            end => end.map(Some),
        }
    }

    /// Lends the memory to `pe`, or takes it back.
    fn swap_memory(&mut self, pe: usize) {
        if let Ok([first, other]) = self.pes.get_disjoint_mut([0, pe]) {
            std::mem::swap(first.machine.memory_mut(), other.machine.memory_mut());
        }
    }

    fn deadlock(&self) -> Error {
        let waits = self.pes.iter().enumerate().filter_map(|(pe, runner)| {
            let Wait::Meeting { name, pes, .. } = runner.wait.as_deref()? else { return None };
            Some(format!("PE {pe} waits at a {name} for PE {}", self.meetings.absent(pe, *pes)?))
        });
        Error::usage(format_args!("no PE can go on: {}", Vec::from_iter(waits).join(", ")))
    }
}
