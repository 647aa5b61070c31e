//! Several PEs: each one's data in one instruction stream, or a stream for each.
//!
//! A stream has its own tags, model and view of memory, since it may be ahead of the others or
//! behind. To it, their stores are the writes of other masters. All streams have one judge.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::mem::{swap, take};

use super::Scoreboard;
use super::failure::Clues;
use super::history::{History, cells};
use super::lookahead::Lookahead;
use super::race::Watch;
use super::slot::{OpenBlock, Work};
use super::timeline::Timeline;
use crate::check::{Effect, EntryId, Ledger, Site, overlay};
use crate::cosim::Options;
use crate::data::record::{Chunk, Effects, PE_COUNT, Setup, Wait};
use crate::data::{ByteRun, Spans};
use crate::target::{Input, Meetings, Model};
use crate::{Error, Result};

/// The fields of [`Scoreboard`] that belong to one stream, while another is the current one.
struct Parked {
    ledger: Ledger<Work>,
    timeline: Timeline,
    queue: VecDeque<(Input, Option<EntryId>)>,
    awaited: VecDeque<EntryId>,
    waiting: Option<Wait>,
    open_block: Option<OpenBlock>,
    trusts_next_pc: bool,
    lookahead: RefCell<Lookahead>,
    clues: Clues,
    history: History,
    watch: Option<Watch>,
}

#[derive(Default)]
pub struct Streams {
    pub current: usize,
    /// Each stream by its PE, or none if there is only one. The current one's place holds a spare.
    parked: Vec<Parked>,
    pub meetings: Meetings,
    /// Stores that the other streams have yet to see, each with the PE that made it.
    stores: Vec<(usize, Chunk)>,
}

impl Streams {
    pub fn new(options: &Options) -> Self {
        let parked = |pe| Parked {
            ledger: Ledger::new(options.settings.isa, options.early_data),
            timeline: Timeline::new(Model::of_pe(&options.settings, pe)),
            queue: VecDeque::new(),
            awaited: VecDeque::new(),
            waiting: None,
            open_block: None,
            trusts_next_pc: false,
            lookahead: RefCell::default(),
            clues: Clues::default(),
            history: History::default(),
            watch: None,
        };
        let count = Some(options.settings.pto_tiles.streams.count()).filter(|&count| count > 1);
        Self { parked: (0..count.unwrap_or(0)).map(parked).collect(), ..Self::default() }
    }

    /// The ledgers of the streams other than the current one.
    pub fn other_ledgers(&self) -> impl Iterator<Item = &Ledger<Work>> {
        self.parked.iter().map(|stream| &stream.ledger)
    }
}

impl Scoreboard {
    #[inline]
    pub fn has_streams(&self) -> bool {
        !self.streams.parked.is_empty()
    }

    /// How many instruction streams there are.
    pub fn stream_count(&self) -> usize {
        self.streams.parked.len().max(1)
    }

    /// The PE that the calls are about.
    pub fn selected_pe(&self) -> u8 {
        self.streams.current as u8 + self.ledger.selected_pe()
    }

    /// Refuses a PE that the bench has not said that it reports.
    pub fn check_pe(&self, pe: u32) -> Result<u8> {
        let choices = &self.options.settings.pto_tiles;
        let count = if self.has_streams() { choices.streams } else { choices.pes }.count();
        match u8::try_from(pe) {
            Ok(pe) if usize::from(pe) < count => Ok(pe),
            _ if self.options.settings.isa != crate::Isa::Pto || pe as usize >= PE_COUNT => {
                Err(Error::usage(format_args!("{} has no PE {pe}", self.options.settings.isa)))
            }
            _ => Err(Error::usage(format_args!(
                "PE {pe} is not among the {count} that the bench reports: open with pes={0} for one \
                 instruction stream, or streams={0} for one on each PE",
                pe + 1
            ))),
        }
    }

    /// Makes the calls that follow be about a PE that has been checked.
    pub fn select_pe(&mut self, pe: u8) {
        if self.has_streams() { self.switch_to(pe.into()) } else { self.ledger.select_pe(pe) }
    }

    fn switch_to(&mut self, pe: usize) {
        if pe != self.streams.current {
            let now = self.ledger.time();
            self.swap_with_parked();
            self.streams.current = pe;
            self.swap_with_parked();
            now.into_iter().for_each(|now| self.ledger.set_time(now));
        }
    }

    fn swap_with_parked(&mut self) {
        let parked = &mut self.streams.parked[self.streams.current];
        swap(&mut self.ledger, &mut parked.ledger);
        swap(&mut self.timeline, &mut parked.timeline);
        swap(&mut self.queue, &mut parked.queue);
        swap(&mut self.awaited, &mut parked.awaited);
        swap(&mut self.waiting, &mut parked.waiting);
        swap(&mut self.open_block, &mut parked.open_block);
        swap(&mut self.trusts_next_pc, &mut parked.trusts_next_pc);
        swap(&mut self.lookahead, &mut parked.lookahead);
        swap(&mut self.clues, &mut parked.clues);
        swap(&mut self.history, &mut parked.history);
        swap(&mut self.watch, &mut parked.watch);
    }

    /// Calls `act` with each stream as the current one, until it fails.
    pub(super) fn try_each_stream(
        &mut self,
        mut act: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let selected = self.streams.current;
        let done = (0..self.stream_count()).try_for_each(|pe| {
            self.switch_to(pe);
            act(self)
        });
        self.switch_to(selected);
        done
    }

    pub(super) fn each_stream(&mut self, mut act: impl FnMut(&mut Self)) {
        let selected = self.streams.current;
        for pe in 0..self.stream_count() {
            self.switch_to(pe);
            act(self);
        }
        self.switch_to(selected);
    }

    /// Changes the model: that of every stream for what all share, else the current one's.
    pub fn setup(&mut self, setup: Setup) -> Result<()> {
        match setup {
            Setup::Answer(_) | Setup::Offers(_) => {
                Err(Error::usage("only the checker itself gives the model answers and offers"))
            }
            Setup::OutsideWrite(_) if !self.has_other_masters => Err(Error::usage(
                "an outside write needs other_masters=yes, so that the model waits for each load",
            )),
            Setup::Memory(data) if self.has_other_masters => self.write_everywhere(&data),
            Setup::OutsideWrite(data) => {
                self.events.outside_writes += 1;
                self.write_everywhere(&data)
            }
            Setup::Declare(ref declaration) => {
                self.declarations.add(self.options.settings.isa, declaration)?;
                self.tracks_flights = true;
                self.try_each_stream(|stream| stream.change(setup.clone()))
            }
            _ if self.has_streams() && !setup.is_of_one_pe() => {
                self.try_each_stream(|stream| stream.change(setup.clone()))
            }
            _ => self.change(setup),
        }
    }

    fn write_everywhere(&mut self, data: &Chunk) -> Result<()> {
        self.try_each_stream(|stream| {
            stream.ledger.admit_change(data.bytes.len())?;
            stream.write_outside(data.clone())
        })
    }

    /// Lets the other streams see a store as the DUT delivers it, but for its bytes with X bits.
    #[cold]
    pub(super) fn share_delivered_store(&mut self, run: ByteRun) {
        let mut known = Spans::default();
        let bytes = cells(run).filter(|(_, (_, unknown))| *unknown == 0);
        bytes.for_each(|(at, (value, _))| known.push(at, &[value], &[]));
        self.share(&known);
    }

    /// Lets the other streams see the rest of a judged instruction's stores.
    pub(super) fn share_undelivered_stores(&mut self, id: EntryId) {
        let (slot, mut rest) = (&self.ledger[id], Spans::default());
        for byte in overlay(slot.work.step.own.stores.runs(), slot.actual.stores.runs()) {
            if let (Some((value, unknown)), None | Some((_, 1..))) = (byte.expected, byte.actual) {
                rest.push(byte.at, &[value], &[unknown]);
            }
        }
        self.share(&rest);
    }

    fn share(&mut self, stores: &Spans) {
        let pe = self.streams.current;
        self.streams.stores.extend(stores.runs().map(|run| (pe, run.into())));
    }

    /// Ends a call: hands each stream the others' stores, and runs those whose meeting is complete.
    #[inline]
    pub fn exchange(&mut self) {
        if self.has_streams() {
            self.exchange_between_streams();
        }
    }

    fn exchange_between_streams(&mut self) {
        let selected = self.streams.current;
        while !self.is_stopped() {
            if let Some(pe) = (0..self.stream_count()).find(|&pe| self.can_meet(pe)) {
                self.switch_to(pe);
                self.advance();
            } else if self.streams.stores.is_empty() {
                break;
            }
            for (from, data) in take(&mut self.streams.stores) {
                for pe in (0..self.stream_count()).filter(|&pe| pe != from) {
                    self.switch_to(pe);
                    if let Err(error) = self.write_outside(data.clone()) {
                        self.fail_model(Site::default(), None, &error);
                    }
                }
            }
        }
        self.switch_to(selected);
    }

    fn can_meet(&self, pe: usize) -> bool {
        let is_current = pe == self.streams.current;
        let waiting = if is_current { &self.waiting } else { &self.streams.parked[pe].waiting };
        matches!(waiting, Some(Wait::Meeting { pes, .. }) if self.streams.meetings.absent(pe, *pes).is_none())
    }

    /// Why the current stream cannot go on, if it waits for another.
    pub(super) fn missed_meeting(&self) -> Option<String> {
        let Some(Wait::Meeting { name, pes, .. }) = &self.waiting else { return None };
        let absent = self.streams.meetings.absent(self.streams.current, *pes)?;
        Some(format!("the {name} still waits for PE {absent} to reach it"))
    }

    /// Judges a tile block on each PE after the first, and counts the data of those not reported.
    #[cold]
    pub(super) fn settle_other_pes(&mut self, id: EntryId) {
        let (slot, counts) = (&self.ledger[id], self.judge.counts_mut());
        for effects in slot.work.step.own.unobserved() {
            let tiles = effects.tiles.iter().flat_map(|tile| tile.runs());
            counts[Effect::Tile].not_observed +=
                tiles.map(|run| run.bytes.len() as u64).sum::<u64>();
            counts[Effect::Store].not_observed += effects.stores.len() as u64;
            counts[Effect::Load].not_observed += effects.loads.len() as u64;
        }
        for pe in 1..self.options.settings.pto_tiles.pes.count() as u8 {
            let slot = &self.ledger[id];
            let mut expected = slot.work.step.own.of_pe(pe).clone();
            let mut actual = slot.actual.of_pe(pe).clone();
            self.swap_sides(id, pe, &mut expected, &mut actual);
            self.judge_effects(id);
            self.swap_sides(id, 0, &mut expected, &mut actual);
        }
    }

    /// Puts one PE's effects in an entry, where everything that judges and explains looks for them.
    fn swap_sides(&mut self, id: EntryId, pe: u8, expected: &mut Effects, actual: &mut Effects) {
        swap(self.ledger.actual_mut(id), actual);
        let work = self.ledger.work_mut(id);
        swap(&mut work.step.own, expected);
        work.judged_pe = pe;
    }
}
