//! The instructions in flight, by tag and in program order.

use std::collections::VecDeque;
use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;

use super::timeline::Position;
use crate::base::text::Hex;
use crate::check::Site;
use crate::data::record::{Effects, Step};
use crate::{Error, Result};

/// The most tags that may be open at once.
pub const MAX_OPEN_TAGS: usize = 4096;

/// How far the model has got with an instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    /// Data has come, but no step.
    #[default]
    Unstepped,
    /// Stepped, while the model waits for an older instruction's values.
    Queued,
    /// The BSTART of a tile block that has not been committed yet.
    Opened,
    /// The expected effects are known.
    Ready,
}

/// One instruction in flight.
#[derive(Debug, Default)]
pub struct Slot {
    pub tag: u64,
    /// Its number among the steps, from 1.
    pub number: u64,
    pub pc: u64,
    pub cycle: u64,
    pub stage: Stage,
    /// The DUT has said all that it will.
    pub completed: bool,
    /// Some of the DUT's data came before the step.
    pub early: bool,
    /// Its own place in the timeline, and that of the input that gave its effects.
    pub first: Position,
    pub last: Position,
    /// The place and slot of the BSTART whose tile block was open when it ran.
    pub within: Option<(Position, SlotId)>,
    pub status_before: u64,
    /// `step.own` holds the expected effects, of the whole block for a BSTART.
    pub step: Step,
    pub actual: Effects,
    /// The bytes of data in `actual`.
    pub held: usize,
}

impl Slot {
    pub fn site(&self) -> Site {
        let stepped = self.stage != Stage::Unstepped;
        Site {
            step: stepped.then_some(self.number),
            cycle: stepped.then_some(self.cycle),
            pc: stepped.then_some(Hex(self.pc)),
            tag: Some(Hex(self.tag)),
        }
    }

    /// Whether the model has run it.
    pub fn has_run(&self) -> bool {
        matches!(self.stage, Stage::Opened | Stage::Ready)
    }

    /// The first input that running it again needs.
    pub fn origin(&self) -> Position {
        match self.within {
            Some((start, _)) if !self.step.opened_block => start,
            _ => self.first,
        }
    }
}

pub type SlotId = usize;

/// A pool of slots, whose buffers are reused.
#[derive(Default)]
pub struct Slots {
    pool: Vec<Slot>,
    free: Vec<SlotId>,
    /// Tags that have been used and not yet completed or cancelled.
    open: FxHashMap<u64, SlotId>,
    /// Stepped instructions that have not been judged, oldest first.
    pub window: VecDeque<SlotId>,
    /// The bytes of data that all slots hold.
    pub held: usize,
}

impl Slots {
    #[inline]
    pub fn find(&self, tag: u64) -> Option<SlotId> {
        self.open.get(&tag).copied()
    }

    /// The slot of an open tag, or a new one.
    #[inline]
    pub fn open(&mut self, tag: u64) -> Result<SlotId> {
        if let Some(id) = self.find(tag) {
            return Ok(id);
        }
        if self.open.len() == MAX_OPEN_TAGS {
            return Err(Error::limit(format_args!(
                "tag {tag}: {MAX_OPEN_TAGS} tags are open already; complete or cancel each one"
            )));
        }
        let id = self.free.pop().unwrap_or_else(|| {
            self.pool.push(Slot::default());
            self.pool.len() - 1
        });
        self.pool[id].tag = tag;
        self.open.insert(tag, id);
        Ok(id)
    }

    /// Frees a slot's tag for reuse, and keeps the slot until it is judged.
    #[inline]
    pub fn complete(&mut self, id: SlotId) {
        self.open.remove(&self.pool[id].tag);
        self.pool[id].completed = true;
    }

    #[inline]
    pub fn release(&mut self, id: SlotId) {
        let slot = &mut self.pool[id];
        if !slot.completed {
            self.open.remove(&slot.tag);
        }
        if self.window.back() == Some(&id) {
            self.window.pop_back();
        } else if let Some(index) = self.window.iter().position(|&other| other == id) {
            self.window.remove(index);
        }
        self.held -= std::mem::take(&mut slot.held);
        (slot.stage, slot.completed, slot.early) = (Stage::Unstepped, false, false);
        slot.step.clear();
        slot.actual.clear();
        self.free.push(id);
    }

    /// The slots with data and no step, by tag.
    pub fn unstepped(&self) -> Vec<SlotId> {
        let mut ids: Vec<_> = self.open.values().copied().collect();
        ids.retain(|&id| self.pool[id].stage == Stage::Unstepped);
        ids.sort_by_key(|&id| self.pool[id].tag);
        ids
    }
}

impl Index<SlotId> for Slots {
    type Output = Slot;

    #[inline]
    fn index(&self, id: SlotId) -> &Slot {
        &self.pool[id]
    }
}

impl IndexMut<SlotId> for Slots {
    #[inline]
    fn index_mut(&mut self, id: SlotId) -> &mut Slot {
        &mut self.pool[id]
    }
}
