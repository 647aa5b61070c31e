//! When each instruction is in flight, and what the bench has said about it besides its results.
//!
//! None of this is kept until a run uses other masters, a replay or an instruction of its own.

use super::Scoreboard;
use super::history::Time;
use crate::Result;
use crate::check::{EntryId, overlay};
use crate::data::Spans;
use crate::data::record::{Effects, Origin};

#[derive(Debug, Default)]
pub struct Flight {
    /// That of the ledger's entry, unless this is left over from an earlier instruction.
    serial: u64,
    /// When the bench first named its tag.
    pub opened: Time,
    /// When it last began to execute.
    pub since: Time,
    /// When it last delivered anything, or else when it was complete.
    pub until: Option<Time>,
    /// Where each of its stores begins among all that a PE delivered, and when it came.
    pub store_times: Vec<(u8, usize, Time)>,
    /// What it stored before it was replayed.
    discarded_stores: Spans,
    /// Its name and its word, if the bench has declared it.
    pub own: Option<(&'static str, u64)>,
    /// Whose results it has, and those that the bench expects.
    pub answer: Option<(Origin, Box<Effects>)>,
}

impl Scoreboard {
    /// The flight of an entry. It begins now, unless it has begun.
    pub(super) fn flight(&mut self, id: EntryId) -> &mut Flight {
        self.tracks_flights = true;
        if !self.declarations.is_empty() {
            self.lookahead.get_mut().clear();
        }
        let (serial, now) = (self.ledger[id].serial, self.history.now());
        let flight = &mut self.ledger.work_mut(id).flight;
        if flight.serial != serial {
            *flight = Flight { serial, opened: now, since: now, ..Flight::default() };
        }
        flight
    }

    /// The flight of an entry, if one has begun.
    pub(super) fn begun_flight(&self, id: EntryId) -> Option<&Flight> {
        Some(&self.ledger[id].work.flight).filter(|flight| flight.serial == self.ledger[id].serial)
    }

    /// Notes that a tag has delivered something, of which the last `stored` bytes are a store.
    #[cold]
    pub(super) fn note_delivery(&mut self, tag: u64, stored: usize) {
        let Some(id) = self.ledger.find(tag) else { return };
        let (pe, now) = (self.ledger.selected_pe(), self.history.now());
        let first = self.ledger[id].actual.of_pe(pe).stores.len() - stored;
        let flight = self.flight(id);
        flight.until = Some(now);
        if stored > 0 && flight.store_times.last().is_none_or(|it| (it.0, it.2) != (pe, now)) {
            flight.store_times.push((pe, first, now));
        }
    }

    #[cold]
    pub(super) fn note_completion(&mut self, id: EntryId) {
        let now = self.history.now();
        self.flight(id).until.get_or_insert(now);
    }

    /// An instruction begins to execute. One that has delivered anything has begun already.
    pub fn issue(&mut self, tag: u64) -> Result<()> {
        let (id, now) = (self.ledger.find_or_open(tag)?, self.history.now());
        let flight = self.flight(id);
        if flight.until.is_none() {
            flight.since = now;
        }
        Ok(())
    }

    /// An instruction executes again. Nothing happens if its tag is not open.
    pub fn replay(&mut self, tag: u64) {
        let Some(id) = self.ledger.find(tag) else { return };
        let (discarded, now) = (self.ledger.take_deliveries(id), self.history.now());
        self.events.replays += 1;
        let flight = self.flight(id);
        flight.since = now;
        flight.until = None;
        flight.store_times.clear();
        if flight.discarded_stores.is_empty() {
            flight.discarded_stores = discarded.all_stores().into_owned();
        }
    }

    /// A replay cannot take back a store, so one that the instruction was not to make is suspect.
    pub(super) fn warn_of_discarded_stores(&mut self, id: EntryId) {
        let work = &self.ledger[id].work;
        if work.flight.discarded_stores.is_empty() {
            return;
        }
        let expected = work.step.own.all_stores();
        let stray = overlay(expected.runs(), work.flight.discarded_stores.runs())
            .find(|byte| byte.expected.is_none());
        if let Some(at) = stray.map(|byte| byte.at) {
            self.warn(id, &format!("before a replay, it stored to {at:#x}; the model did not"));
        }
    }
}
