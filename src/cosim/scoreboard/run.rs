//! Runs the model on each input, and settles each instruction once both of its sides are known.

use std::cell::OnceCell;

use super::Scoreboard;
use super::slot::{OpenBlock, Stage};
use super::timeline::Position;
use crate::check::{Comparison, Difference, Effect, EntryId, Observed, Site};
use crate::cosim::adopt::Adoption;
use crate::cosim::options::WordCheck;
use crate::data::record::{Effects, Instruction, Origin, Setup, Step};
use crate::target::{self, Input};
use crate::{Error, Result};

impl Scoreboard {
    /// Judges the awaited instructions that are complete, and runs the queue until it must wait.
    #[inline]
    pub(super) fn advance(&mut self) {
        if !self.awaited.is_empty() || !self.queue.is_empty() || self.timeline.wants_checkpoint() {
            self.catch_up();
        }
    }

    fn catch_up(&mut self) {
        while !self.is_stopped() {
            if let Some(&id) = self.awaited.front() {
                if !self.ledger[id].is_complete {
                    break;
                }
                self.awaited.pop_front();
                self.settle(id);
                continue;
            }
            if self.timeline.wants_checkpoint() {
                self.checkpoint();
                continue;
            }
            if self.waiting.is_some() && !self.resume() {
                break;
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
    }

    /// The oldest place in the timeline that an open instruction may still need.
    pub(super) fn oldest_needed(&self) -> Position {
        let oldest = self.ledger.oldest().map(|id| &self.ledger[id].work);
        oldest.filter(|work| work.has_run()).map_or(self.timeline.end(), |work| work.origin())
    }

    #[cold]
    fn checkpoint(&mut self) {
        self.timeline.checkpoint(self.oldest_needed());
        if let Err(error) = self.check_memory(0) {
            self.fail_model(Site::default(), None, &error);
        }
    }

    pub(super) fn check_memory(&self, more_bytes: usize) -> Result<()> {
        let (memory, limit) = (self.timeline.model.machine.memory(), self.options.max_memory);
        if memory.footprint_bytes() + more_bytes as u64 <= limit {
            return Ok(());
        }
        Err(Error::limit(format_args!("the model's memory would pass max_memory={limit} bytes")))
    }

    /// Changes the model where it stands, ahead of whatever is queued.
    pub(super) fn patch(&mut self, patches: impl IntoIterator<Item = Setup>) {
        for patch in patches {
            // A stray write may name a register that does not exist. It has been reported.
            self.timeline.feed(Input::Setup(Box::new(patch)), &mut Step::default()).ok();
        }
        self.lookahead.get_mut().clear();
    }

    pub(super) fn run_setup(&mut self, input: Input) -> Result<()> {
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
    pub(super) fn run_step(&mut self, id: EntryId, input: Input) {
        let position = self.timeline.end();
        let status_before = self.timeline.model.machine.status();
        let work = self.ledger.work_mut(id);
        work.position = position;
        work.effects_position = position;
        work.within = self.open_block;
        work.status_before = status_before;
        work.step.detailed = self.options.coverage;
        if !work.has_waited {
            self.check_fetch(id, &input);
        }
        if self.is_stopped() {
            return;
        }
        let step = &mut self.ledger.work_mut(id).step;
        if let Err(error) = self.timeline.model.feed(&input, step) {
            let Some(wait) = step.wait.take() else {
                return self.fail_model(self.ledger[id].site(), Some((id, &input)), &error);
            };
            self.waiting = Some(*wait);
            self.ledger.work_mut(id).has_waited = true;
            return self.queue.push_front((input, Some(id)));
        }
        if let Some(trap) = &step.own.trap {
            self.clues.last_trap = Some((position, trap.clone()));
        }
        self.timeline.keep(input, step);
        let (opened_block, warning) = (step.opened_block, step.warning.take());
        if step.ended_block {
            let block = std::mem::take(&mut step.block);
            self.end_block(position, block, status_before);
        }
        if let Some(warning) = warning {
            self.warn(id, &warning);
        }
        if opened_block {
            self.ledger.work_mut(id).stage = Stage::Opened;
            self.open_block = Some(OpenBlock { position, id, number: self.ledger[id].number });
        } else {
            self.ready(id);
        }
    }

    /// Compares the pc with the model's, and the word with the loaded program.
    #[inline]
    fn check_fetch(&mut self, id: EntryId, input: &Input) {
        let Input::Step { pc, instruction, .. } = input else { return };
        let (model, counts) = (&self.timeline.model, self.judge.counts_mut());
        let mut differences = Vec::new();
        if model.pc_is_set && !std::mem::take(&mut self.trusts_next_pc) {
            counts[Effect::Pc].compared += 1;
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
                counts[Effect::Word].compared += 1;
                let mut word = [0; 8];
                model.machine.memory().read(*pc, &mut word[..usize::from(*bytes)]);
                if u64::from_le_bytes(word) != *value {
                    let word = u64::from_le_bytes(word);
                    differences.push(Difference::of_values(Effect::Word, word, *value));
                }
            }
            _ => counts[Effect::Word].not_observed += 1,
        }
        if !differences.is_empty() {
            self.judge.waive(*pc, None, &mut differences, |_| Vec::new());
            self.fail_fetch(id, input, &differences);
        }
    }

    /// Gives the open tile block's results to the entry of its BSTART.
    fn end_block(&mut self, position: Position, block: Effects, status_before: u64) {
        let Some(OpenBlock { id, .. }) = self.open_block.take() else { return };
        let work = self.ledger.work_mut(id);
        target::take_block(&mut work.step.own, block);
        work.effects_position = position;
        work.status_before = status_before;
        self.ready(id);
    }

    /// The expected effects are known. The model waits here if it may have to adopt the DUT's.
    #[inline]
    fn ready(&mut self, id: EntryId) {
        self.ledger.work_mut(id).stage = Stage::Ready;
        let slot = &self.ledger[id];
        let expected = &slot.work.step.own;
        if expected.status_changed {
            self.clues.flag_origins.note(slot);
        }
        let may_adopt = self.judge.may_go_on_after(slot.pc.unwrap_or(0), expected)
            || expected.on_every_pe().any(|effects| self.timeline.model.takes_from_dut(effects))
            || self.may_race(expected);
        if may_adopt || !self.awaited.is_empty() {
            self.awaited.push_back(id);
        } else if slot.is_complete {
            self.settle(id);
        }
    }

    /// Judges an instruction that is ready and complete, and frees its entry.
    #[inline]
    pub(super) fn settle(&mut self, id: EntryId) {
        let races = self.may_race(&self.ledger[id].work.step.own);
        if races {
            self.resolve_races(id);
        }
        self.judge_effects(id);
        let (expected, actual) = (&self.ledger[id].work.step.own, &self.ledger[id].actual);
        if expected.twins > 0 || !(expected.other_pes.is_empty() && actual.other_pes.is_empty()) {
            self.settle_other_pes(id);
        }
        if races {
            self.land(id);
            if self.has_streams() {
                self.share_undelivered_stores(id);
            }
        }
        if self.tracks_flights {
            self.count_answer(id);
            self.warn_of_discarded_stores(id);
        }
        if let Some((site, message)) = self.judge.take_undefined_data() {
            self.fail_undefined(site, message);
        }
        self.ledger.work_mut(id).clear();
        self.ledger.retire(id);
    }

    /// Compares the two sides that an entry holds, and deals with what differs.
    #[inline]
    pub(super) fn judge_effects(&mut self, id: EntryId) {
        let slot = &self.ledger[id];
        let expected = &slot.work.step.own;
        let found = match expected.origin {
            Some(Origin::Dut) => self.compare_adopted(id),
            _ => self.judge.compare(slot.pc.unwrap_or(0), expected, &slot.actual),
        };
        if self.options.coverage && expected.origin.is_none() {
            self.coverage.sample(expected, &self.options.settings);
        }
        let differs = !found.differences.is_empty();
        self.clues.reports_early |= slot.has_early_data && !differs;
        let adopts = differs || found.tolerated || self.timeline.model.takes_from_dut(expected);
        if adopts || expected.writes() {
            self.ledger.make_unsquashable(id);
        }
        if adopts {
            self.settle_difference(id, found);
        }
    }

    /// Fails what no waiver covers, and makes the model go on from the DUT's values.
    #[cold]
    fn settle_difference(&mut self, id: EntryId, Comparison { mut differences, .. }: Comparison) {
        let (slot, rerun) = (&self.ledger[id], OnceCell::new());
        let (pc, operation) = (slot.pc.unwrap_or(0), slot.work.step.own.operation);
        let observed = self.judge.rules().observed;
        self.judge.waive(pc, operation, &mut differences, |differences| {
            let rerun = rerun.get_or_init(|| self.timeline.rerun(slot, &self.options, observed));
            rerun.causes(self.options.settings.isa, slot, differences)
        });
        self.fail_effects(id, &differences, rerun.into_inner());
        if !self.is_stopped() {
            let failed = Vec::from_iter(differences.iter().map(|difference| difference.effect));
            self.adopt(id, Observed::of(&failed));
        }
    }

    /// Makes the model continue from the DUT's values. It has waited, so nothing younger has run.
    fn adopt(&mut self, id: EntryId, failed: Observed) {
        let slot = &self.ledger[id];
        let adoption = Adoption {
            expected: &slot.work.step.own,
            actual: &slot.actual,
            observed: self.judge.rules().observed,
            failed,
            status_before: slot.work.status_before,
        };
        self.trusts_next_pc |= adoption.loses_pc();
        let before = || self.timeline.before(slot.work.effects_position);
        let patches = adoption.patches(&self.timeline.model, slot.site(), &mut self.judge, before);
        // The scalar state is PE 0's.
        let is_first = slot.work.judged_pe == 0;
        let is_data = |patch: &Setup| matches!(patch, Setup::Memory(_) | Setup::Tile { .. });
        self.patch(patches.into_iter().filter(|patch| is_first || is_data(patch)));
        // The word that committed a block ran before the block's flags were adopted.
        for &younger in &self.awaited {
            if let Some(status) = &mut self.ledger.work_mut(younger).step.own.status {
                status.value = self.timeline.model.machine.status();
            }
        }
    }

    #[cold]
    pub(super) fn warn(&mut self, id: EntryId, warning: &str) {
        let place = self.ledger[id].pc.map_or(String::new(), |pc| format!("pc {pc:#x}: "));
        self.judge.warn(place + warning);
    }
}
