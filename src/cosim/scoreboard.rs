//! Pairs the model's effects with the DUT's, by tag.
//!
//! The model runs each instruction at its step, and the instruction is judged once its tag is
//! complete. Where the model may have to take values from the DUT (volatile data, a tolerance, a
//! waiver, an error limit above one), it waits for that instruction's data and queues the younger
//! steps, so that they never compute on values that the DUT did not have.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::adopt::Adoption;
use super::flag_origins::FlagOrigins;
use super::options::{Options, WordCheck};
use super::slot::{SlotId, Slots, Stage};
use super::timeline::{Position, Timeline};
use crate::check::{self, Counts, Difference, Effect, Kind, Mismatch, Rules, Site};
use crate::coverage::Coverage;
use crate::data::record::{Channel, Effects, Field, Instruction, Setup, Step, Trap};
use crate::data::{Bits, ByteRun};
use crate::target::{self, Input, Model};
use crate::{Error, Result};

/// The most steps that may retire while an older tag stays open.
const MAX_AGE_STEPS: u64 = 1 << 18;
/// The most data that may wait for its instruction to be judged.
const MAX_HELD_BYTES: usize = 256 << 20;
/// The most distinct warnings that a result lists.
const MAX_WARNINGS: usize = 16;

pub struct Scoreboard {
    pub options: Options,
    pub rules: Rules,
    pub timeline: Timeline,
    pub slots: Slots,
    /// Inputs that the model has not run yet, with each step's slot.
    pub queue: VecDeque<(Input, Option<SlotId>)>,
    /// The instructions whose data the model waits for, oldest first.
    pub awaited: VecDeque<SlotId>,
    pub open_block: Option<SlotId>,
    /// The newest step whose results have been accepted, and so cannot be squashed.
    pub last_unsquashable_step: u64,
    /// The DUT trapped differently, so its next pc is taken on trust.
    pub trust_next_pc: bool,
    /// The instructions that the last reset cut off, by tag, until the tag is used again.
    pub cut_off: FxHashMap<u64, Site>,
    /// An instruction has passed with data that came before its step.
    pub reports_early: bool,
    /// The model's last trap and its place, which explain a mismatch where traps are not observed.
    pub last_trap: Option<(Position, Trap)>,

    pub flag_origins: FlagOrigins,
    pub counts: Counts,
    pub coverage: Coverage,
    pub warnings: Vec<String>,
    pub steps: u64,
    pub cycle: u64,
    pub cancelled: u64,
    /// The failures that count towards the error limit, and the refused calls, which do not.
    pub failures: u64,
    pub refusals: u64,
    /// Its kind and its headline.
    pub first_failure: Option<(Kind, String)>,
    pub stopped: bool,
    /// Failures that the caller has not collected yet.
    pub found: Vec<Mismatch>,
}

impl Scoreboard {
    pub fn new(options: Options) -> Self {
        Self {
            rules: Rules { observed: options.observe, tolerances: options.settings.tolerances },
            timeline: Timeline::new(Model::new(&options.settings)),
            options,
            slots: Slots::default(),
            queue: VecDeque::new(),
            awaited: VecDeque::new(),
            open_block: None,
            last_unsquashable_step: 0,
            trust_next_pc: false,
            cut_off: FxHashMap::default(),
            reports_early: false,
            last_trap: None,
            flag_origins: FlagOrigins::default(),
            counts: Counts::default(),
            coverage: Coverage::default(),
            warnings: Vec::new(),
            steps: 0,
            cycle: 0,
            cancelled: 0,
            failures: 0,
            refusals: 0,
            first_failure: None,
            stopped: false,
            found: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn step(&mut self, tag: u64, pc: u64, instruction: Instruction, cycle: u64) -> Result<()> {
        let id = self.slots.open(tag)?;
        let slot = &mut self.slots[id];
        if slot.stage != Stage::Unstepped {
            return Err(Error::usage(format_args!(
                "tag {tag} is still open from step {} (pc {:#x}); complete or cancel it first",
                slot.number, slot.pc
            )));
        }
        (self.steps, self.cycle) = (self.steps + 1, cycle);
        (slot.stage, slot.number, slot.pc, slot.cycle) = (Stage::Queued, self.steps, pc, cycle);
        self.slots.window.push_back(id);
        let input = Input::Step { number: self.steps, tag, pc, instruction };
        if self.awaited.is_empty() {
            self.run_step(id, input);
            self.advance();
        } else {
            self.queue.push_back((input, Some(id)));
        }
        if let Some(&oldest) = self.slots.window.front()
            && self.steps - self.slots[oldest].number > MAX_AGE_STEPS
            && !self.stopped
        {
            self.fail_open(oldest, &format!("after the limit of {MAX_AGE_STEPS} younger steps"));
            self.stopped = true;
        }
        Ok(())
    }

    /// Changes the model after the steps so far.
    pub fn setup(&mut self, setup: Setup) -> Result<()> {
        let input = Input::Setup(Box::new(setup));
        if self.awaited.is_empty() {
            self.run_setup(input)?;
            self.advance();
        } else {
            self.view(|model| model.fork().feed(&input, &mut Step::default()))?;
            self.queue.push_back((input, None));
        }
        Ok(())
    }

    #[inline]
    pub fn report(&mut self, tag: u64, field: Field, bits: Bits) -> Result<()> {
        self.receive(tag, 0, |actual| actual.report(field, bits))
    }

    #[inline]
    pub fn report_data(&mut self, tag: u64, channel: Channel, run: ByteRun) -> Result<()> {
        if self.slots.held + run.bytes.len() > MAX_HELD_BYTES {
            return Err(Error::limit(format_args!(
                "tag {tag}: open tags hold over 256 MiB of data"
            )));
        }
        self.receive(tag, run.bytes.len(), |actual| actual.report_data(channel, run))
    }

    #[inline]
    fn receive(
        &mut self,
        tag: u64,
        bytes: usize,
        fill: impl FnOnce(&mut Effects) -> Result<()>,
    ) -> Result<()> {
        let id = self.slots.open(tag)?;
        let slot = &mut self.slots[id];
        let early = slot.stage == Stage::Unstepped;
        if let Err(error) = fill(&mut slot.actual) {
            if early && !slot.early {
                self.slots.release(id);
            }
            return Err(error.at(format_args!("tag {tag}")));
        }
        (slot.held, slot.early) = (slot.held + bytes, slot.early | early);
        self.slots.held += bytes;
        if early && !self.options.early_data {
            self.fail_stale(id);
            self.slots.release(id);
        }
        Ok(())
    }

    #[inline]
    pub fn complete(&mut self, tag: u64) -> Result<()> {
        let stepped = self.slots.find(tag).filter(|&id| self.slots[id].stage != Stage::Unstepped);
        let Some(id) = stepped else {
            return Err(Error::usage(format_args!(
                "tag {tag} has no step to complete{}",
                self.last_use(tag).map_or(String::new(), |(_, how)| format!(": {how}"))
            )));
        };
        self.slots.complete(id);
        if self.slots[id].stage == Stage::Ready
            && (self.awaited.is_empty() || !self.awaited.contains(&id))
        {
            self.judge(id);
        }
        self.advance();
        Ok(())
    }

    /// Judges the awaited instructions that are complete, and runs the queue until it must wait.
    #[inline]
    pub fn advance(&mut self) {
        if !self.awaited.is_empty() || !self.queue.is_empty() || self.timeline.wants_checkpoint() {
            self.catch_up();
        }
    }

    fn catch_up(&mut self) {
        while !self.stopped {
            if let Some(&id) = self.awaited.front() {
                if !self.slots[id].completed {
                    return;
                }
                self.awaited.pop_front();
                self.judge(id);
                continue;
            }
            match self.queue.pop_front() {
                None => break,
                Some((input, Some(id))) => self.run_step(id, input),
                Some((input, None)) => {
                    if let Err(error) = self.run_setup(input) {
                        self.fail_model(Site::default(), None, &error);
                    }
                }
            }
        }
        if self.timeline.wants_checkpoint() {
            self.checkpoint();
        }
    }

    #[cold]
    fn checkpoint(&mut self) {
        let slots = self.slots.window.iter().map(|&id| &self.slots[id]);
        let needed = slots.filter(|slot| slot.has_run()).map(|slot| slot.origin()).min();
        self.timeline.checkpoint(needed.unwrap_or(self.timeline.end()));
        if let Err(error) = self.check_memory(0) {
            self.fail_model(Site::default(), None, &error);
        }
    }

    fn check_memory(&self, more_bytes: usize) -> Result<()> {
        let (memory, limit) = (self.timeline.model.machine.memory(), self.options.max_memory);
        if memory.footprint_bytes() + more_bytes as u64 <= limit {
            return Ok(());
        }
        Err(Error::limit(format_args!("the model's memory would pass max_memory={limit} bytes")))
    }

    fn run_setup(&mut self, input: Input) -> Result<()> {
        if let Input::Setup(setup) = &input
            && let Setup::Memory(data) = &**setup
        {
            self.check_memory(data.bytes.len())?;
        }
        let (position, mut step) = (self.timeline.end(), Step::default());
        let status_before = self.timeline.model.machine.status();
        self.timeline.feed(input, &mut step)?;
        if step.ended_block {
            self.end_block(position, step.block, status_before);
        }
        Ok(())
    }

    #[inline]
    fn run_step(&mut self, id: SlotId, input: Input) {
        let within = self.open_block.map(|block| (self.slots[block].first, block));
        let status_before = self.timeline.model.machine.status();
        let slot = &mut self.slots[id];
        (slot.first, slot.last) = (self.timeline.end(), self.timeline.end());
        (slot.within, slot.status_before) = (within, status_before);
        slot.step.detailed = self.options.coverage;
        self.check_fetch(id, &input);
        if self.stopped {
            return;
        }
        let slot = &mut self.slots[id];
        if let Err(error) = self.timeline.model.feed(&input, &mut slot.step) {
            return self.fail_model(self.slots[id].site(), Some((id, &input)), &error);
        }
        if let Some(trap) = &slot.step.own.trap {
            self.last_trap = Some((slot.first, trap.clone()));
        }
        self.timeline.keep(input, &slot.step);
        if let Some(warning) = slot.step.warning.take() {
            self.warn(id, &warning);
        }
        let slot = &mut self.slots[id];
        if slot.step.ended_block {
            let (position, block) = (slot.first, std::mem::take(&mut slot.step.block));
            self.end_block(position, block, status_before);
        }
        if self.slots[id].step.opened_block {
            (self.slots[id].stage, self.open_block) = (Stage::Opened, Some(id));
        } else {
            self.ready(id);
        }
    }

    /// Compares the pc with the model's, and the word with the loaded program.
    #[inline]
    fn check_fetch(&mut self, id: SlotId, input: &Input) {
        let Input::Step { pc, instruction, .. } = input else { return };
        let model = &self.timeline.model;
        let mut differences = Vec::new();
        if model.pc_is_set && !std::mem::take(&mut self.trust_next_pc) {
            self.counts[Effect::Pc].compared += 1;
            if model.machine.pc() != *pc {
                differences.push(Difference::of_values(Effect::Pc, model.machine.pc(), *pc));
            }
        }
        let checked = match self.options.check_words {
            WordCheck::Loaded => model.is_code(*pc),
            check => check == WordCheck::Always,
        };
        match instruction {
            Instruction::Word { value, bytes } if checked => {
                self.counts[Effect::Word].compared += 1;
                let mut word = [0; 8];
                model.machine.memory().read(*pc, &mut word[..usize::from(*bytes)]);
                if u64::from_le_bytes(word) != *value {
                    let word = u64::from_le_bytes(word);
                    differences.push(Difference::of_values(Effect::Word, word, *value));
                }
            }
            _ => self.counts[Effect::Word].not_observed += 1,
        }
        if !differences.is_empty() {
            self.options.waivers.apply(*pc, None, &mut differences, &mut self.counts);
            self.fail_fetch(id, input, &differences);
        }
    }

    /// Gives the open tile block's results to the slot of its BSTART.
    fn end_block(&mut self, position: Position, block: Effects, status_before: u64) {
        let Some(id) = self.open_block.take() else { return };
        let slot = &mut self.slots[id];
        target::take_block(&mut slot.step.own, block);
        (slot.last, slot.status_before) = (position, status_before);
        self.ready(id);
    }

    #[inline]
    fn ready(&mut self, id: SlotId) {
        self.slots[id].stage = Stage::Ready;
        let slot = &self.slots[id];
        let expected = &slot.step.own;
        if expected.status_changed {
            self.flag_origins.note(slot);
        }
        let may_adopt = self.options.max_errors > 1
            || self.timeline.model.takes_from_dut(expected)
            || self.rules.tolerances.ulps(expected.operation) > 0
            || self.options.waivers.may_cover(slot.pc, expected.operation);
        if may_adopt || !self.awaited.is_empty() {
            self.awaited.push_back(id);
        } else if slot.completed {
            self.judge(id);
        }
    }

    /// Compares an instruction that is ready and complete, and frees its slot.
    #[inline]
    fn judge(&mut self, id: SlotId) {
        let slot = &self.slots[id];
        let (expected, actual) = (&slot.step.own, &slot.actual);
        let mut found = check::compare(expected, actual, &self.rules, &mut self.counts);
        if expected.writes() {
            self.last_unsquashable_step = self.last_unsquashable_step.max(slot.number);
        }
        if self.options.coverage {
            self.coverage.sample(expected, &self.options.settings);
        }
        let differed = !found.differences.is_empty();
        self.reports_early |= slot.early && !differed;
        if differed {
            let (waivers, operation) = (&mut self.options.waivers, expected.operation);
            waivers.apply(slot.pc, operation, &mut found.differences, &mut self.counts);
        }
        if differed || found.tolerated || self.timeline.model.takes_from_dut(expected) {
            self.fail_effects(id, &found.differences);
            self.adopt(id);
        }
        if !self.cut_off.is_empty() {
            self.cut_off.remove(&self.slots[id].tag);
        }
        self.slots.release(id);
    }

    /// Makes the model continue from the DUT's values. It has waited, so nothing younger has run.
    #[cold]
    fn adopt(&mut self, id: SlotId) {
        if self.stopped {
            return;
        }
        let slot = &self.slots[id];
        let adoption = Adoption {
            expected: &slot.step.own,
            actual: &slot.actual,
            observed: self.rules.observed,
            status_before: slot.status_before,
        };
        self.trust_next_pc |= adoption.loses_pc();
        for patch in adoption.patches(&self.timeline.model, || self.timeline.before(slot.last)) {
            // A stray write may name a register that does not exist. It has been reported.
            self.timeline.feed(Input::Setup(Box::new(patch)), &mut Step::default()).ok();
        }
        // The word that committed a block ran before the block's flags were adopted.
        for &younger in &self.awaited {
            if let Some(status) = &mut self.slots[younger].step.own.status {
                status.value = self.timeline.model.machine.status();
            }
        }
    }

    #[cold]
    fn warn(&mut self, id: SlotId, warning: &str) {
        let warning = format!("pc {:#x}: {warning}", self.slots[id].pc);
        if self.warnings.len() < MAX_WARNINGS && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Fails whatever is unfinished at the end of the run.
    pub fn finish(&mut self) {
        for id in Vec::from(self.slots.window.clone()) {
            if !self.stopped && (!self.slots[id].completed || self.slots[id].stage == Stage::Opened)
            {
                self.fail_open(id, "at the end of the run");
            }
        }
        for id in self.slots.unstepped() {
            self.fail_stale(id);
        }
        if self.first_failure.is_none() && !self.counts.any_result_compared() {
            let message = format!("nothing compared: {} steps, and no result of any", self.steps);
            self.fail_run(Kind::NothingCompared, &message);
        }
    }
}
