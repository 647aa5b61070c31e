//! The one ledger of tags: which instructions are in flight, what the DUT has delivered for each,
//! which may still be cancelled, and the limits on all of that. The hooks, `check` and `diff` each
//! keep one, so they accept and refuse the same calls.

use std::collections::VecDeque;
use std::collections::hash_map::Entry::Occupied;
use std::ops::Index;

use rustc_hash::FxHashMap;

use super::window::{Arrivals, Report};
use super::{Difference, Judge, Moment, Site, Window};
use crate::base::text::Hex;
use crate::data::record::{Channel, Effects, Field};
use crate::data::{Bits, ByteRun};
use crate::{Error, Isa, Result};

/// The most tags that may be open at once.
const MAX_OPEN_TAGS: usize = 4096;
/// The most steps that may retire while an older tag stays open.
const MAX_AGE_STEPS: u64 = 1 << 18;
/// The most data that may wait to be judged, and the most set-up that may follow an open tag.
const MAX_HELD_BYTES: u64 = 256 << 20;
/// What it costs to keep and compare one more separate run of bytes, beyond the bytes themselves.
const RUN_BYTES: u64 = 64;
/// What it costs to keep one backdoor change, beyond its data.
const CHANGE_BYTES: u64 = 256;

/// An entry's place in its ledger. It is given out again once the entry is released.
pub type EntryId = usize;

/// One instruction in flight. `work` is whatever the ledger's owner keeps about it.
#[derive(Debug, Default)]
pub struct Entry<W> {
    pub tag: u64,
    /// It tells this instruction from every other that has had the same entry.
    pub serial: u64,
    /// Its number among the steps, from 1. It is 0 while data has come, but no step.
    pub number: u64,
    /// None for a step that is no part of a program.
    pub pc: Option<u64>,
    pub cycle: u64,
    /// The DUT has said all that it will, and the tag is free for another instruction.
    pub is_complete: bool,
    /// Some of the DUT's data came before the step.
    pub has_early_data: bool,
    /// What the DUT has delivered.
    pub actual: Effects,
    pub work: W,
    arrivals: Arrivals,
    held_bytes: u64,
    /// The ledger's `change_bytes` at its step.
    change_bytes_before: u64,
}

impl<W> Entry<W> {
    #[inline]
    pub fn is_stepped(&self) -> bool {
        self.number > 0
    }

    pub fn site(&self) -> Site {
        Site {
            step: self.is_stepped().then_some(self.number),
            cycle: self.is_stepped().then_some(self.cycle),
            pc: self.pc.filter(|_| self.is_stepped()).map(Hex),
            tag: Some(Hex(self.tag)),
        }
    }

    /// The first thing that the DUT delivered, in a few words.
    pub fn first_delivery(&self) -> String {
        let delivered = || self.actual.on_every_pe();
        let data = delivered().flat_map(Effects::data).next();
        match (data, delivered().flat_map(Effects::fields).next()) {
            (Some((channel, run)), _) => {
                format!("{} bytes of {channel} at {:#x}", run.bytes.len(), run.at)
            }
            (None, Some((field, bits))) => format!("{field} = {:#x}", bits.value),
            (None, None) => "an issue, an answer or an empty beat".into(),
        }
    }
}

/// The entries are a pool whose buffers are reused, so a scalar instruction allocates nothing.
pub struct Ledger<W> {
    entries: Vec<Entry<W>>,
    free: Vec<EntryId>,
    /// The tags that have been used, and not yet completed or cancelled.
    open: FxHashMap<u64, EntryId>,
    /// The stepped entries that have not been released, oldest first.
    in_order: VecDeque<EntryId>,
    /// The instructions that the last reset cut off, by tag, until the tag is used again.
    cut_by_reset: FxHashMap<u64, Site>,
    serial: u64,
    /// The PE to which deliveries belong, where one instruction stream drives several.
    selected_pe: u8,
    steps: u64,
    cancelled: u64,
    /// The newest step whose results stand, so that no older one can be squashed.
    last_unsquashable_step: u64,
    held_bytes: u64,
    /// The cost of all backdoor changes so far.
    change_bytes: u64,
    has_zero_register: bool,
    allows_early_data: bool,
    /// The time of the reports that come next, if the bench gives times.
    now: Option<Moment>,
}

impl<W: Default> Ledger<W> {
    pub fn new(isa: Isa, allows_early_data: bool) -> Self {
        Self {
            entries: Vec::new(),
            free: Vec::new(),
            open: FxHashMap::default(),
            in_order: VecDeque::new(),
            cut_by_reset: FxHashMap::default(),
            serial: 0,
            selected_pe: 0,
            steps: 0,
            cancelled: 0,
            last_unsquashable_step: 0,
            held_bytes: 0,
            change_bytes: 0,
            has_zero_register: isa.revision().is_some(),
            allows_early_data,
            now: None,
        }
    }

    #[inline]
    pub fn set_time(&mut self, now: Moment) {
        self.now = Some(now);
    }

    pub fn time(&self) -> Option<Moment> {
        self.now
    }

    /// The part of the waveform that shows an entry's differences, if the bench gives times.
    pub fn window(&self, id: EntryId, differences: &[Difference]) -> Option<Window> {
        self[id].arrivals.window(differences, self.now)
    }

    /// The steps so far, which is also the number of the newest.
    #[inline]
    pub fn steps(&self) -> u64 {
        self.steps
    }

    pub fn cancelled(&self) -> u64 {
        self.cancelled
    }

    #[inline]
    pub fn work_mut(&mut self, id: EntryId) -> &mut W {
        &mut self.entries[id].work
    }

    pub fn actual_mut(&mut self, id: EntryId) -> &mut Effects {
        &mut self.entries[id].actual
    }

    pub fn selected_pe(&self) -> u8 {
        self.selected_pe
    }

    pub fn select_pe(&mut self, pe: u8) {
        self.selected_pe = pe;
    }

    /// Every entry that has not been released, with or without a step.
    pub fn unreleased(&self) -> impl Iterator<Item = EntryId> {
        self.in_order().chain(self.open.values().copied().filter(|&id| !self[id].is_stepped()))
    }

    /// The entry of an open tag.
    #[inline]
    pub fn find(&self, tag: u64) -> Option<EntryId> {
        self.open.get(&tag).copied()
    }

    /// The entry of an open tag that has been stepped.
    #[inline]
    pub fn find_stepped(&self, tag: u64) -> Option<EntryId> {
        self.find(tag).filter(|&id| self[id].is_stepped())
    }

    /// Whether the step of this number has a tag that is still open.
    pub fn is_open_step(&self, number: u64) -> bool {
        self.index_of(number).is_some_and(|index| !self[self.in_order[index]].is_complete)
    }

    fn index_of(&self, number: u64) -> Option<usize> {
        self.in_order.binary_search_by_key(&number, |&id| self[id].number).ok()
    }

    /// The stepped entries that have not been released, oldest first.
    #[inline]
    pub fn in_order(&self) -> impl DoubleEndedIterator<Item = EntryId> {
        self.in_order.iter().copied()
    }

    #[inline]
    pub fn oldest(&self) -> Option<EntryId> {
        self.in_order.front().copied()
    }

    /// The entries with data and no step, by tag.
    pub fn unstepped(&self) -> Vec<EntryId> {
        let mut ids: Vec<_> = self.open.values().copied().collect();
        ids.retain(|&id| !self[id].is_stepped());
        ids.sort_by_key(|&id| self[id].tag);
        ids
    }

    /// The oldest entry, and in what sense it is late, if too many steps have followed it.
    #[inline]
    pub fn overdue(&self) -> Option<(EntryId, String)> {
        let oldest = self.oldest().filter(|&id| self.steps - self[id].number > MAX_AGE_STEPS)?;
        Some((oldest, format!("after the limit of {MAX_AGE_STEPS} younger steps")))
    }

    /// The instruction that had this tag when the last reset cut it off.
    pub fn cut_by_reset(&self, tag: u64) -> Option<Site> {
        self.cut_by_reset.get(&tag).copied()
    }

    /// The entry of an open tag, or a new one.
    #[inline]
    pub fn find_or_open(&mut self, tag: u64) -> Result<EntryId> {
        if let Some(id) = self.find(tag) {
            return Ok(id);
        }
        if self.open.len() == MAX_OPEN_TAGS {
            return Err(Error::limit(format_args!(
                "tag {tag}: {MAX_OPEN_TAGS} tags are open already; complete or cancel each one"
            )));
        }
        let id = self.free.pop().unwrap_or_else(|| {
            self.entries.push(Entry::default());
            self.entries.len() - 1
        });
        self.serial += 1;
        self.entries[id].serial = self.serial;
        self.entries[id].tag = tag;
        self.open.insert(tag, id);
        Ok(id)
    }

    /// Gives a tag the next place in program order.
    #[inline]
    pub fn step(&mut self, tag: u64, pc: Option<u64>, cycle: u64) -> Result<EntryId> {
        let id = self.find_or_open(tag)?;
        let entry = &mut self.entries[id];
        if entry.is_stepped() {
            let pc = entry.pc.map_or(String::new(), |pc| format!(" (pc {pc:#x})"));
            return Err(Error::usage(format_args!(
                "tag {tag} is still open from step {}{pc}; complete or cancel it first",
                entry.number
            )));
        }
        self.steps += 1;
        entry.number = self.steps;
        entry.pc = pc;
        entry.cycle = cycle;
        entry.arrivals.note(Report::Step, self.now);
        entry.change_bytes_before = self.change_bytes;
        self.in_order.push_back(id);
        Ok(id)
    }

    /// Takes one value from the DUT. It returns the entry if that is stale, which the caller must
    /// then fail and release.
    #[inline]
    pub fn report(&mut self, tag: u64, field: Field, bits: Bits) -> Result<Option<EntryId>> {
        // RVFI, and benches modelled on it, say "no write" as a write of 0 to the zero register.
        if field == Field::Reg(0) && bits == Bits::default() && self.has_zero_register {
            return Ok(None);
        }
        self.receive(tag, Report::Value(field), |actual| actual.report(field, bits).map(|()| 0))
    }

    /// Takes bytes from the DUT. It returns what [`report`](Self::report) does.
    #[inline]
    pub fn report_data(
        &mut self,
        tag: u64,
        channel: Channel,
        run: ByteRun,
    ) -> Result<Option<EntryId>> {
        let length = run.bytes.len() as u64;
        if self.held_bytes + length > MAX_HELD_BYTES {
            return Err(Error::limit(format_args!(
                "tag {tag}: open tags hold over 256 MiB of data"
            )));
        }
        self.receive(tag, Report::Data { channel, at: run.at, length }, |actual| {
            let runs_before = actual.run_count();
            actual.report_data(channel, run)?;
            let is_separate = runs_before > 0 && actual.run_count() > runs_before;
            Ok(length + if is_separate { RUN_BYTES } else { 0 })
        })
    }

    /// `fill` adds to what the DUT delivered, and says how many more bytes that holds.
    #[inline]
    fn receive(
        &mut self,
        tag: u64,
        report: Report,
        fill: impl FnOnce(&mut Effects) -> Result<u64>,
    ) -> Result<Option<EntryId>> {
        let id = self.find_or_open(tag)?;
        let entry = &mut self.entries[id];
        let is_early = !entry.is_stepped();
        match fill(entry.actual.of_pe_mut(self.selected_pe)) {
            Ok(bytes) => {
                entry.arrivals.note(report, self.now);
                entry.held_bytes += bytes;
                entry.has_early_data |= is_early;
                self.held_bytes += bytes;
                Ok((is_early && !self.allows_early_data).then_some(id))
            }
            Err(error) => {
                if is_early && !entry.has_early_data {
                    self.release(id);
                }
                Err(error.at(format_args!("tag {tag}")))
            }
        }
    }

    /// Takes away all that the DUT has delivered for an entry. The entry stays.
    pub fn take_deliveries(&mut self, id: EntryId) -> Effects {
        let mut taken = Effects::default();
        self.move_deliveries(id, &mut taken);
        taken
    }

    /// The same, into `empty`, whose buffers the entry gets in return.
    #[inline]
    pub fn move_deliveries(&mut self, id: EntryId, empty: &mut Effects) {
        let entry = &mut self.entries[id];
        self.held_bytes -= std::mem::take(&mut entry.held_bytes);
        entry.arrivals.clear_deliveries();
        std::mem::swap(&mut entry.actual, empty);
    }

    /// Accounts for a backdoor change of `bytes`, which is kept while any older entry is.
    pub fn admit_change(&mut self, bytes: usize) -> Result<()> {
        let total = self.change_bytes + CHANGE_BYTES + bytes as u64;
        if let Some(oldest) = self.oldest().map(|id| &self[id])
            && total - oldest.change_bytes_before > MAX_HELD_BYTES
        {
            return Err(Error::limit(format_args!(
                "backdoor changes since tag {} was stepped hold over 256 MiB; close that tag first",
                oldest.tag
            )));
        }
        self.change_bytes = total;
        Ok(())
    }

    /// Frees a stepped tag for reuse, and keeps its entry until that is released.
    #[inline]
    pub fn complete(&mut self, tag: u64) -> Result<EntryId> {
        let id = match self.open.entry(tag) {
            Occupied(open) if self.entries[*open.get()].is_stepped() => open.remove(),
            _ => return Err(Error::usage(format_args!("tag {tag} has no step to complete"))),
        };
        self.entries[id].is_complete = true;
        if self[id].actual.writes() {
            self.make_unsquashable(id);
        }
        Ok(id)
    }

    /// Refuses from now on to cancel any step older than this one.
    #[inline]
    pub fn make_unsquashable(&mut self, id: EntryId) {
        self.last_unsquashable_step = self.last_unsquashable_step.max(self[id].number);
    }

    /// Refuses a cancel that would undo completed results. `has_committed` says that the owner knows
    /// of some that the entry's own step gave to an older one.
    pub fn allow_cancel(&self, id: EntryId, has_committed: bool) -> Result<()> {
        let Entry { tag, number, .. } = self[id];
        if self[id].is_stepped() && (self.last_unsquashable_step > number || has_committed) {
            return Err(Error::usage(format_args!(
                "tag {tag} (step {number}) cannot be cancelled: work that comes after it, or that \
                 it committed, has completed"
            )));
        }
        Ok(())
    }

    /// Releases a cancelled entry and, if it was stepped, every younger one.
    pub fn cancel(&mut self, id: EntryId, judge: &mut Judge) {
        loop {
            let youngest = self.in_order.back().copied().filter(|_| self[id].is_stepped());
            let squashed = youngest.unwrap_or(id);
            let entry = &self[squashed];
            if let Some(store) = entry.actual.stores.runs().next() {
                let place = match entry.site().pc {
                    Some(pc) => format!("pc {pc}"),
                    None => format!("tag {}", entry.tag),
                };
                judge.warn(format!(
                    "{place}: a cancelled instruction stored to memory, first at {:#x}; the model \
                     did not",
                    store.at
                ));
            }
            self.cancelled += u64::from(!entry.is_complete);
            self.release(squashed);
            if squashed == id {
                return;
            }
        }
    }

    /// Releases every entry, as cut off by a reset. Retire the completed ones first.
    pub fn reset(&mut self) {
        self.cut_by_reset.clear();
        for id in Vec::from_iter(self.in_order().chain(self.unstepped())) {
            let (tag, site) = (self[id].tag, self[id].site());
            self.cancelled += 1;
            self.release(id);
            self.cut_by_reset.insert(tag, site);
        }
    }

    /// Forgets an entry that has been judged.
    #[inline]
    pub fn retire(&mut self, id: EntryId) {
        if !self.cut_by_reset.is_empty() {
            self.cut_by_reset.remove(&self.entries[id].tag);
        }
        self.release(id);
    }

    /// Forgets an entry. Its `work` stays as it is, for the owner to clear at the next step.
    #[inline]
    pub fn release(&mut self, id: EntryId) {
        if self.in_order.back() == Some(&id) {
            self.in_order.pop_back();
        } else if let Some(index) = self.index_of(self[id].number) {
            self.in_order.remove(index);
        }
        let entry = &mut self.entries[id];
        if !entry.is_complete {
            self.open.remove(&entry.tag);
        }
        self.held_bytes -= entry.held_bytes;
        // Each entry of the pool would otherwise come to keep the largest buffer that it ever had.
        if std::mem::take(&mut entry.held_bytes) > 1 << 16 {
            entry.actual = Effects::default();
        }
        entry.actual.clear();
        entry.arrivals.clear();
        entry.number = 0;
        entry.is_complete = false;
        entry.has_early_data = false;
        self.free.push(id);
    }
}

impl<W> Index<EntryId> for Ledger<W> {
    type Output = Entry<W>;

    #[inline]
    fn index(&self, id: EntryId) -> &Entry<W> {
        &self.entries[id]
    }
}

impl Effects {
    /// How many separate runs of bytes a DUT has delivered.
    #[inline]
    fn run_count(&self) -> usize {
        let beats = self.tiles.iter().map(|tile| match tile {
            crate::data::record::TileWrite::Beats(spans) => spans.run_count(),
            _ => 1,
        });
        self.stores.run_count() + self.loads.run_count() + beats.sum::<usize>()
    }
}
