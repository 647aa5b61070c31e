//! Work that never finishes: cancelled tags and reset.

use rustc_hash::FxHashMap;

use super::Scoreboard;
use super::slot::{OpenBlock, Slot, Stage};
use crate::Result;
use crate::check::{EntryId, overlay, wrong_bytes};
use crate::data::memory::Memory;
use crate::data::record::{Setup, Step};
use crate::data::{ByteRun, Spans};
use crate::target::{Input, Meetings};

impl Scoreboard {
    /// Drops a tag's data. If it was stepped, the model goes back to before it, which squashes
    /// every younger step too.
    pub fn cancel(&mut self, tag: u64) -> Result<()> {
        self.units.cancel(tag);
        let Some(id) = self.ledger.find(tag) else { return Ok(()) };
        let work = &self.ledger[id].work;
        let is_judged = |block: OpenBlock| self.ledger[block.id].number != block.number;
        self.ledger.allow_cancel(id, work.has_run() && work.within.is_some_and(is_judged))?;
        if self.ledger[id].is_stepped() {
            self.undo_from(id);
        }
        self.ledger.cancel(id, &mut self.judge);
        self.advance();
        Ok(())
    }

    /// Takes a step and all younger ones out of the queue and the model. Backdoor changes stay.
    fn undo_from(&mut self, id: EntryId) {
        let number = self.ledger[id].number;
        let mut changes = Vec::new();
        while let Some((input, queued)) = self.queue.pop_back() {
            match queued {
                Some(queued) if queued == id => break,
                Some(_) => {}
                None => changes.push(input),
            }
        }
        // The model tries the first step again, if that is still there.
        self.waiting = None;
        let work = &self.ledger[id].work;
        if work.has_run() {
            let within = work.within;
            let undone = self.timeline.rewind(work.position, self.oldest_needed());
            let mut outside_writes = Vec::new();
            for input in undone.into_iter().rev() {
                let Input::Setup(setup) = input else { continue };
                match *setup {
                    Setup::Answer(_) => {}
                    write @ Setup::OutsideWrite(_) => outside_writes.push(write),
                    _ => changes.push(Input::Setup(setup)),
                }
            }
            self.patch(outside_writes.into_iter().rev());
            self.open_block = within;
            if let Some(block) = within {
                self.ledger.work_mut(block.id).stage = Stage::Opened;
            }
            self.awaited.retain(|&id| {
                self.ledger[id].number < number && within.is_none_or(|block| block.id != id)
            });
        } else {
            self.lookahead.get_mut().cut(self.timeline.end() + self.queue.len() as u64);
        }
        self.queue.extend(changes.into_iter().rev().map(|input| (input, None)));
        let squashed =
            self.ledger.in_order().rev().take_while(|&id| self.ledger[id].number >= number);
        for id in Vec::from_iter(squashed) {
            self.lookahead.get_mut().forget(self.ledger[id].number);
            self.ledger.work_mut(id).clear();
        }
    }

    /// Cancels the open tags and resets the machine. Memory stays.
    pub fn reset(&mut self) {
        self.units.reset();
        self.each_stream(Self::reset_stream);
        self.streams.meetings = Meetings::default();
    }

    fn reset_stream(&mut self) {
        // Completed instructions that wait behind an open one are still judged.
        while !self.is_stopped() && self.awaited.pop_front().is_some() {
            self.advance();
        }
        self.doubt_unfinished_stores();
        for id in Vec::from_iter(self.ledger.in_order()) {
            self.ledger.work_mut(id).clear();
        }
        self.ledger.reset();
        self.queue.clear();
        self.awaited.clear();
        self.waiting = None;
        self.watch = None;
        self.open_block = None;
        self.trusts_next_pc = false;
        self.lookahead.get_mut().clear();
        self.timeline.model.reset(&self.options.settings, self.streams.current);
        self.timeline.checkpoint(self.timeline.end());
    }

    /// A store that a reset cut off before the DUT delivered it may or may not have happened. The
    /// bits in which the two outcomes differ become don't-cares, and no others.
    fn doubt_unfinished_stores(&mut self) {
        let stores = |&id: &EntryId| {
            let work = &self.ledger[id].work;
            work.stage == Stage::Ready && !work.step.own.all_stores().is_empty()
        };
        let cut = Vec::from_iter(self.ledger.in_order().filter(stores));
        let slots = || cut.iter().map(|&id| &self.ledger[id]);
        let Some(first) = slots().map(|slot| slot.work.effects_position).min() else { return };
        let place = |slot: &Slot| (slot.work.effects_position, slot.work.step.opened_block);
        let cut_at = FxHashMap::from_iter(slots().map(|slot| (place(slot), slot)));

        let mut model = self.timeline.before(first);
        let mut doubts = Doubts { values: model.machine.memory().clone(), bits: Memory::default() };
        for (input, position) in self.timeline.inputs(first..).zip(first..) {
            let mut step = Step::default();
            model.feed(input, &mut step).expect("the model took this input before");
            if let Input::Setup(setup) = input
                && let Setup::Memory(data) | Setup::OutsideWrite(data) = &**setup
            {
                doubts.surely_store(data.run());
            }
            for (stores, is_block) in [(&*step.block.all_stores(), true), (&step.own.stores, false)]
            {
                match cut_at.get(&(position, is_block)) {
                    Some(slot) => doubts.perhaps_store(stores, &slot.actual.all_stores()),
                    None => stores.runs().for_each(|run| doubts.surely_store(run)),
                }
            }
        }
        let runs = slots().flat_map(|slot| slot.work.step.own.on_every_pe());
        let runs = runs.flat_map(|effects| effects.stores.runs());
        for patch in Vec::from_iter(runs.map(|run| doubts.patch(run))) {
            let input = Input::Setup(Box::new(patch));
            self.timeline.feed(input, &mut Step::default()).expect("the mask fits the data");
        }
        for id in cut {
            let Slot { work, actual, .. } = &self.ledger[id];
            let mut wrong = wrong_bytes(work.step.own.stores.runs(), actual.stores.runs());
            if let Some(at) = wrong.find(|byte| byte.actual.is_some()).map(|byte| byte.at) {
                drop(wrong);
                self.warn(id, &format!("a reset cut off a store that was wrong at {at:#x}"));
            }
        }
    }
}

/// Memory as the model has it, and the bits of it that the DUT may hold differently.
struct Doubts {
    values: Memory,
    bits: Memory,
}

impl Doubts {
    fn surely_store(&mut self, run: ByteRun) {
        self.values.write(run.at, run.bytes, run.unknown);
        self.bits.write(run.at, &vec![0; run.bytes.len()], &[]);
    }

    fn perhaps_store(&mut self, expected: &Spans, delivered: &Spans) {
        for byte in overlay(expected.runs(), delivered.runs()) {
            let Some((new, _)) = byte.expected else { continue };
            let (mut old, mut doubt) = ([0], [0]);
            let old_unknown = self.values.read(byte.at, &mut old).first().copied().unwrap_or(0);
            self.bits.read(byte.at, &mut doubt);
            let doubt =
                if byte.actual.is_some() { 0 } else { doubt[0] | old_unknown | old[0] ^ new };
            self.bits.write(byte.at, &[doubt], &[]);
        }
        self.values.apply(expected);
    }

    /// The change that marks the doubtful bits at the addresses of `run`.
    fn patch(&self, run: ByteRun) -> Setup {
        let (mut bytes, mut unknown) = (vec![0; run.bytes.len()], vec![0; run.bytes.len()]);
        self.bits.read(run.at, &mut unknown);
        let dont_cares = self.values.read(run.at, &mut bytes);
        unknown.iter_mut().zip(dont_cares).for_each(|(doubt, dont_care)| *doubt |= dont_care);
        Setup::Memory(ByteRun { at: run.at, bytes: &bytes, unknown: &unknown }.into())
    }
}
