//! Work that never finishes: cancelled tags and reset.

use super::scoreboard::Scoreboard;
use super::slot::{SlotId, Stage};
use crate::data::ByteRun;
use crate::data::record::{Setup, Step};
use crate::target::Input;
use crate::{Error, Result};

impl Scoreboard {
    /// Drops a tag's data. If it was stepped, the model goes back to before it, which squashes
    /// every younger step too.
    pub fn cancel(&mut self, tag: u64) -> Result<()> {
        let Some(id) = self.slots.find(tag) else { return Ok(()) };
        if self.slots[id].stage == Stage::Unstepped {
            self.cancelled += 1;
            self.slots.release(id);
            return Ok(());
        }
        let number = self.slots[id].number;
        let window = self.slots.window.iter().copied();
        let squashed: Vec<_> = window.filter(|&id| self.slots[id].number >= number).collect();
        let finished = |&id: &SlotId| self.slots[id].completed && self.slots[id].actual.writes();
        let slot = &self.slots[id];
        let block_is_gone = slot.has_run()
            && slot.within.is_some_and(|(first, block)| {
                !self.slots.window.contains(&block) || self.slots[block].first != first
            });
        if self.last_unsquashable_step > number || squashed.iter().any(finished) || block_is_gone {
            return Err(Error::usage(format_args!(
                "tag {tag} (step {number}) cannot be cancelled: work that comes after it, or that \
                 it committed, has completed"
            )));
        }
        self.queue.retain(|(_, queued)| queued.is_none_or(|id| !squashed.contains(&id)));
        if slot.has_run() {
            let (first, within) = (slot.first, slot.within);
            let undone = self.timeline.rewind(first).into_iter();
            let kept = undone.filter(|input| matches!(input, Input::Setup(_)));
            kept.rev().for_each(|input| self.queue.push_front((input, None)));
            self.open_block = within.map(|(_, block)| block);
            if let Some(block) = self.open_block {
                self.slots[block].stage = Stage::Opened;
            }
            let open_block = self.open_block;
            self.awaited.retain(|&id| !squashed.contains(&id) && Some(id) != open_block);
        }
        self.cancelled += squashed.iter().filter(|&&id| !self.slots[id].completed).count() as u64;
        squashed.into_iter().for_each(|id| self.slots.release(id));
        self.advance();
        Ok(())
    }

    /// Cancels the open tags and resets the machine. Memory stays, but what the cancelled
    /// instructions may or may not have stored becomes don't-care.
    pub fn reset(&mut self) {
        self.cut_off.clear();
        // Completed instructions that wait behind an open one are still judged.
        while !self.stopped {
            let mut window = self.slots.window.iter().copied();
            let Some(id) = window.find(|&id| self.slots[id].stage == Stage::Ready) else { break };
            self.awaited.retain(|&awaited| awaited != id);
            self.cut(id);
            self.advance();
        }
        for id in Vec::from(self.slots.window.clone()).into_iter().chain(self.slots.unstepped()) {
            self.cut(id);
        }
        self.queue.clear();
        self.awaited.clear();
        (self.open_block, self.trust_next_pc) = (None, false);
        self.timeline.model.reset(&self.options.settings);
        self.timeline.checkpoint(self.timeline.end());
    }

    fn cut(&mut self, id: SlotId) {
        let slot = &self.slots[id];
        for run in slot.step.own.stores.runs().filter(|_| slot.stage == Stage::Ready) {
            let mut bytes = vec![0; run.bytes.len()];
            self.timeline.model.machine.memory().read(run.at, &mut bytes);
            let unknown = &vec![0xff; bytes.len()];
            let setup = Setup::Memory(ByteRun { at: run.at, bytes: &bytes, unknown }.into());
            let input = Input::Setup(Box::new(setup));
            self.timeline.feed(input, &mut Step::default()).expect("the mask fits the data");
        }
        self.cancelled += 1;
        self.cut_off.insert(slot.tag, slot.site());
        self.slots.release(id);
    }
}
