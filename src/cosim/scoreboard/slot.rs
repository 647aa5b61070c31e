//! The model's side of an instruction in flight. The DUT's side is in the ledger's entry.

use super::flight::Flight;
use super::timeline::Position;
use crate::check::{Entry, EntryId};
use crate::data::record::Step;

/// One instruction in flight, with both sides.
pub type Slot = Entry<Work>;

/// How far the model has got with an instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    /// Not run yet: it has no step, or the model waits for an older instruction's values.
    #[default]
    Queued,
    /// The BSTART of a tile block that has not been committed yet.
    Opened,
    /// The expected effects are known.
    Ready,
}

/// The BSTART of an open tile block.
#[derive(Clone, Copy, Debug)]
pub struct OpenBlock {
    pub position: Position,
    pub id: EntryId,
    /// The step's number, which tells it from a later user of the same entry.
    pub number: u64,
}

#[derive(Debug, Default)]
pub struct Work {
    pub stage: Stage,
    /// Its own place in the timeline.
    pub position: Position,
    /// The place of the input that gave its effects: for a BSTART, the word that committed the block.
    pub effects_position: Position,
    /// The tile block that was open when it ran.
    pub within: Option<OpenBlock>,
    pub status_before: u64,
    /// `step.own` holds the expected effects, of the whole block for a BSTART.
    pub step: Step,
    /// Its pc and word have been checked, and the model has had to wait before it could run it.
    pub has_waited: bool,
    /// The PE whose effects are being judged.
    pub judged_pe: u8,
    pub flight: Flight,
}

impl Work {
    /// Whether the model has run it.
    #[inline]
    pub fn has_run(&self) -> bool {
        self.stage != Stage::Queued
    }

    /// The first input that running it again needs.
    pub fn origin(&self) -> Position {
        match self.within {
            Some(block) if !self.step.opened_block => block.position,
            _ => self.position,
        }
    }

    /// Empties it for the next instruction. It keeps its buffers unless they are very large.
    #[inline]
    pub fn clear(&mut self) {
        self.stage = Stage::Queued;
        self.has_waited = false;
        if self.step.own.stores.len() > 1 << 20 {
            self.step = Step::default();
        }
        self.step.clear();
    }
}
