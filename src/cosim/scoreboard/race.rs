//! Loads and stores that race with the writes of other masters.
//!
//! An outside write reaches the model's memory at once. A load may have seen any value that each
//! byte held while it was in flight, so the model waits for the DUT's data, runs the load again on
//! those values, and goes on from the result that fits. The result is then judged as any other is,
//! so a value that memory never held in that time cannot pass.

use std::sync::Arc;

use super::Scoreboard;
use super::history::{Cell, Time, cells};
use super::slot::Slot;
use crate::base::text::Hex;
use crate::check::{EntryId, overlay, pair_regs, wrong_bytes};
use crate::data::memory::Memory;
use crate::data::record::{Chunk, Effects, Setup, Step, TileWrite};
use crate::data::{ByteRun, Spans, all_zero};
use crate::target::block_isa::names::RESERVATION;
use crate::target::{Input, Model};
use crate::{Error, Result};

/// The most writes that are remembered, counting one for each 64-byte line that a write touches.
const MAX_HISTORY: usize = 1 << 20;
/// How far back a mismatch looks for a write to what it loaded.
const HINT_INPUTS: usize = 256;

/// The outside writes to the line that the last LR reserved.
#[derive(Clone, Copy, Debug)]
pub struct Watch {
    at: u64,
    /// One came while the LR was in flight, perhaps before it read the line.
    may_be_lost: bool,
    /// When the first one after that came.
    lost: Option<Time>,
}

/// One address that a load read, and the values that it may have seen there, newest first.
type Race = (u64, Vec<Cell>);

fn read_cell(memory: &Memory, at: u64) -> Cell {
    let mut value = [0];
    let unknown = memory.read(at, &mut value);
    (value[0], unknown.first().copied().unwrap_or(0))
}

fn memory_patches(cells: impl Iterator<Item = (u64, Cell)>) -> Vec<Setup> {
    let mut spans = Spans::default();
    cells.for_each(|(at, (value, unknown))| spans.push(at, &[value], &[unknown]));
    spans.runs().map(|run| Setup::Memory(run.into())).collect()
}

fn is_named(effects: &Effects, prefix: &str) -> bool {
    effects.operation.is_some_and(|operation| operation.name.starts_with(prefix))
}

/// How many bits of what a DUT delivered differ from `expected`: in what it loaded, then in what it
/// stored.
fn misfit(expected: &Effects, actual: &Effects) -> (u64, u64) {
    fn bits<'a>(
        expected: impl Iterator<Item = ByteRun<'a>> + Clone,
        actual: impl Iterator<Item = ByteRun<'a>> + Clone,
    ) -> u64 {
        let wrong = wrong_bytes(expected, actual).map(|byte| match (byte.expected, byte.actual) {
            (Some((wanted, free)), Some((given, _))) => ((wanted ^ given) & !free).count_ones(),
            _ => 8,
        });
        wrong.map(u64::from).sum()
    }
    let (mut loaded, mut stored) = (0, 0);
    for (pe, actual) in actual.by_pe() {
        let expected = expected.of_pe(pe);
        for (_, wanted, given) in pair_regs(&expected.regs, &actual.regs) {
            if let (Some(wanted), Some(given)) = (wanted, given) {
                let wrong = (wanted.bits.value ^ given.bits.value) & !wanted.bits.unknown;
                loaded += u64::from(wrong.count_ones());
            }
        }
        for (wanted, given) in expected.tiles.iter().zip(&actual.tiles) {
            loaded += bits(wanted.runs(), given.runs());
        }
        if !actual.loads.is_empty() {
            loaded += bits(expected.loads.runs(), actual.loads.runs());
        }
        if !actual.stores.is_empty() {
            stored += bits(expected.stores.runs(), actual.stores.runs());
        }
    }
    (loaded, stored)
}

/// Takes into `own` each part of a byte, as `parts` cuts it, that fits `given` only in `other`.
fn mix_cell(own: &mut Cell, other: Cell, given: u8, parts: &[u8]) {
    let fits = |(value, unknown): Cell, part: u8| (value ^ given) & !unknown & part == 0;
    for &part in parts {
        if !fits(*own, part) && fits(other, part) {
            *own = (own.0 & !part | other.0 & part, own.1 & !part | other.1 & part);
        }
    }
}

fn mix_spans(own: &mut Spans, other: &Spans, given: &Spans) {
    let mut delivered = Memory::default();
    delivered.apply(given);
    let mut mixed = Spans::default();
    for ((at, mut cell), (_, other)) in own.runs().flat_map(cells).zip(other.runs().flat_map(cells))
    {
        mix_cell(&mut cell, other, read_cell(&delivered, at).0, &[0xff]);
        mixed.push(at, &[cell.0], &[cell.1]);
    }
    *own = mixed;
}

/// For an instruction that only moves data, each byte of a result comes from one read of one byte.
/// So each may be taken from another run of it.
fn mix(own: &mut Effects, other: &Effects, actual: &Effects) {
    for ((own, other), given) in own.tiles.iter_mut().zip(&other.tiles).zip(&actual.tiles) {
        let (TileWrite::Whole { tile, .. }, TileWrite::Whole { tile: other, .. }) = (own, other)
        else {
            continue;
        };
        let tile = Arc::make_mut(tile);
        let parts: &[u8] = if tile.shape.element_bits() == 4 { &[0x0f, 0xf0] } else { &[0xff] };
        tile.unknown.resize(tile.bytes.len(), 0);
        for (at, (given, _)) in given.runs().flat_map(cells) {
            let Some(offset) = usize::try_from(at).ok().filter(|&at| at < tile.bytes.len()) else {
                continue;
            };
            let mut cell = (tile.bytes[offset], tile.unknown[offset]);
            let other = (other.bytes[offset], other.unknown.get(offset).copied().unwrap_or(0));
            mix_cell(&mut cell, other, given, parts);
            (tile.bytes[offset], tile.unknown[offset]) = cell;
        }
        if all_zero(&tile.unknown) {
            tile.unknown.clear();
        }
    }
    if !actual.loads.is_empty() {
        mix_spans(&mut own.loads, &other.loads, &actual.loads);
    }
    if !actual.stores.is_empty() {
        mix_spans(&mut own.stores, &other.stores, &actual.stores);
    }
}

/// Runs one instruction again, on a changed copy of the model as it was before.
struct Trial<'a> {
    before: Model,
    input: &'a Input,
    slot: &'a Slot,
}

impl Trial<'_> {
    /// Its effects, unless the change decides whether it traps.
    fn run(&self, change: impl FnOnce(&mut Model) -> Result<()>) -> Option<Effects> {
        let (mut model, first) = (self.before.fork(), &self.slot.work.step);
        let mut step = Step { detailed: first.detailed, ..Step::default() };
        change(&mut model).and_then(|()| model.feed(self.input, &mut step)).ok()?;
        let effects = match first.opened_block {
            true => Effects { next_pc: first.own.next_pc, ..step.block },
            false => step.own,
        };
        (effects.trap.is_some() == first.own.trap.is_some()).then_some(effects)
    }

    /// Its effects if race number n saw its value number `choices[n]`, or else its oldest.
    fn run_with(&self, races: &[Race], choices: &[usize]) -> Option<Effects> {
        self.run(|model| {
            for ((at, values), &choice) in races.iter().zip(choices) {
                let (value, unknown) = values[choice.min(values.len() - 1)];
                model.machine.memory_mut().write(*at, &[value], &[unknown]);
            }
            Ok(())
        })
    }

    /// The effects that the races allow and that come closest to the DUT's.
    fn best(&self, races: &[Race]) -> Option<Effects> {
        let actual = &self.slot.actual;
        let depth = races.iter().map(|(_, values)| values.len()).max()?;
        let uniform = |choice| Some((choice, self.run_with(races, &vec![choice; races.len()])?));
        let runs: Vec<_> = (0..depth).filter_map(uniform).collect();
        let (choice, mut best) = runs.iter().min_by_key(|(_, run)| misfit(run, actual))?.clone();
        let only_moves = best.on_every_pe().all(|effects| {
            effects.regs.is_empty() && (effects.tiles.is_empty() || effects.stores.is_empty())
        });
        if only_moves {
            for (_, run) in &runs {
                actual
                    .by_pe()
                    .filter(|(pe, _)| !run.of_pe(*pe).loads.is_empty())
                    .for_each(|(pe, actual)| mix(best.of_pe_mut(pe), run.of_pe(pe), actual));
            }
            return Some(best);
        }
        // Sign bits and atomics tie bytes together, so only a whole run is sure to be legal.
        let (mut choices, mut least) = (vec![choice; races.len()], misfit(&best, actual));
        for (index, (_, values)) in races.iter().enumerate() {
            for choice in 0..values.len() {
                if least == (0, 0) {
                    return Some(best);
                }
                let kept = std::mem::replace(&mut choices[index], choice);
                match self.run_with(races, &choices).map(|run| (misfit(&run, actual), run)) {
                    Some(tried) if tried.0 < least => (least, best) = tried,
                    _ => choices[index] = kept,
                }
            }
        }
        Some(best)
    }
}

impl Scoreboard {
    /// Whether the model must wait for an instruction, because another master may yet race with it.
    #[inline]
    pub(super) fn may_race(&self, expected: &Effects) -> bool {
        self.has_other_masters
            && expected.on_every_pe().any(|on| !(on.loads.is_empty() && on.stores.is_empty()))
    }

    /// Another master writes memory now, as the current stream sees it.
    pub(super) fn write_outside(&mut self, data: Chunk) -> Result<()> {
        data.check()?;
        self.check_memory(data.bytes.len())?;
        let run = data.run();
        if self.history.count() >= self.history.forgets_at {
            let opened = self.ledger.unreleased().filter_map(|id| self.begun_flight(id));
            let oldest = opened.map(|flight| flight.opened).min();
            self.history.forget_before(oldest.unwrap_or(Time::MAX));
            self.history.forgets_at = (2 * self.history.count()).clamp(64, MAX_HISTORY);
        }
        if self.ledger.unreleased().next().is_none() {
            self.history.forget_before(Time::MAX);
            self.history.write(ByteRun { bytes: &[], unknown: &[], ..run }, run);
        } else if self.history.count() + run.bytes.len() / 64 >= MAX_HISTORY {
            return Err(Error::limit(format_args!(
                "other masters have written {MAX_HISTORY} lines while one tag stayed open"
            )));
        } else {
            let (bytes, unknown) = self.settled_memory(run);
            self.history.write(run, ByteRun { at: run.at, bytes: &bytes, unknown: &unknown });
        }
        if let Some(watch) = &mut self.watch
            && (run.at.wrapping_sub(watch.at) < 64
                || watch.at.wrapping_sub(run.at) < run.bytes.len() as u64)
        {
            watch.lost.get_or_insert(self.history.now());
        }
        self.patch([Setup::OutsideWrite(data)]);
        self.advance();
        Ok(())
    }

    /// What memory holds at the addresses of `run`, without the stores that have not been judged.
    fn settled_memory(&self, run: ByteRun) -> (Vec<u8>, Vec<u8>) {
        let meets = |store: ByteRun| {
            store.at.wrapping_sub(run.at) < run.bytes.len() as u64
                || run.at.wrapping_sub(store.at) < store.bytes.len() as u64
        };
        let mut awaited = self.awaited.iter().map(|&id| &self.ledger[id].work);
        let storing = awaited.find(|work| work.step.own.all_stores().runs().any(meets));
        let read = |model: &Model| {
            let mut bytes = vec![0; run.bytes.len()];
            let unknown = model.machine.memory().read(run.at, &mut bytes);
            (bytes, unknown)
        };
        match storing {
            Some(work) => read(&self.timeline.before(work.effects_position)),
            None => read(&self.timeline.model),
        }
    }

    /// Makes the expected effects of an instruction those that its races allow and the DUT had.
    pub(super) fn resolve_races(&mut self, id: EntryId) {
        let (slot, memory) = (&self.ledger[id], self.timeline.model.machine.memory());
        let (expected, flight) = (&slot.work.step.own, &slot.work.flight);
        let (since, until) = (flight.since, flight.until.unwrap_or(Time::MAX));
        let loads = expected.on_every_pe().flat_map(|effects| effects.loads.runs());
        let loaded = loads.filter(|&run| self.history.touches(run)).flat_map(cells);
        let (mut races, mut is_allowed) = (Vec::new(), true);
        for (at, cell) in loaded.filter(|&(at, _)| !memory.is_volatile(at, 1)) {
            let values = self.history.values(at, since, until);
            if !values.is_empty() && values != [cell] {
                is_allowed &= values.contains(&cell);
                races.push((at, values));
            }
        }
        races.sort_unstable_by_key(|(at, _)| *at);
        races.dedup_by_key(|(at, _)| *at);
        let watch = self.watch.filter(|_| is_named(expected, "SC."));
        let is_lost_by = |time| watch.is_some_and(|it| it.lost.is_some_and(|lost| lost <= time));
        let may_fail = is_lost_by(until) || watch.is_some_and(|watch| watch.may_be_lost);
        is_allowed &= !is_lost_by(since);
        if races.is_empty() && !may_fail || is_allowed && misfit(expected, &slot.actual) == (0, 0) {
            return;
        }

        let position = slot.work.effects_position;
        let Some(input) = self.timeline.inputs(position..).next() else { return };
        let trial = Trial { before: self.timeline.before(position), input, slot };
        let chosen = match may_fail {
            true => trial.run(|model| model.machine.set_reg(RESERVATION, 0)).filter(|failed| {
                !is_allowed || misfit(failed, &slot.actual) < misfit(expected, &slot.actual)
            }),
            false => trial.best(&races),
        };
        let Some(chosen) = chosen else { return };
        let patches = self.replacement(expected, &chosen, trial.before.machine.memory());
        self.patch(patches);
        self.ledger.work_mut(id).step.own = chosen;
        self.ledger.make_unsquashable(id);
    }

    /// The changes that give the model the effects `new` in place of `old`.
    fn replacement(&self, old: &Effects, new: &Effects, before: &Memory) -> Vec<Setup> {
        let old_stores = old.all_stores();
        let undone = old_stores
            .runs()
            .flat_map(cells)
            .map(|(at, _)| (at, self.history.newest(at).unwrap_or_else(|| read_cell(before, at))));
        let mut patches = memory_patches(undone);
        patches.extend(new.all_stores().runs().map(|run| Setup::Memory(run.into())));
        for write in &new.regs {
            patches.push(Setup::Reg { number: write.home.0, value: Hex(write.bits.value) });
        }
        for write in new.on_every_pe().flat_map(|effects| &effects.tiles) {
            if let TileWrite::Whole { name, tile } = write {
                patches.push(Setup::tile(name.clone(), tile));
            }
        }
        let next_pc = new.next_pc.filter(|_| new.next_pc != old.next_pc);
        patches.extend(next_pc.map(|pc| Setup::Pc(Hex(pc.value))));
        patches
    }

    /// Gives a judged instruction's stores their place among the outside writes, which is where the
    /// DUT delivered them, and watches the line that an LR has reserved.
    pub(super) fn land(&mut self, id: EntryId) {
        let Slot { work, actual, .. } = &self.ledger[id];
        let (expected, flight) = (&work.step.own, &work.flight);
        let until = flight.until.unwrap_or(Time::MAX);
        if let Some(load) = expected.loads.runs().next().filter(|_| is_named(expected, "LR.")) {
            let next_write = |time| self.history.next_write_to_line(load.at, time);
            let may_be_lost = next_write(flight.since).is_some_and(|time| time <= until);
            self.watch = Some(Watch { at: load.at & !63, may_be_lost, lost: next_write(until) });
        }
        let stores = expected.all_stores();
        if !stores.runs().any(|run| self.history.touches(run)) {
            return;
        }
        let mut times = rustc_hash::FxHashMap::default();
        for (pe, delivered) in actual.by_pe() {
            let mut starts = flight.store_times.iter().filter(|start| start.0 == pe).peekable();
            let mut time = until;
            for (index, (at, _)) in delivered.stores.runs().flat_map(cells).enumerate() {
                time = starts.next_if(|start| start.1 <= index).map_or(time, |start| start.2);
                times.insert(at, time);
            }
        }
        let mut raced = Vec::new();
        for byte in overlay(stores.runs(), actual.all_stores().runs()) {
            let Some(own) = byte.expected.filter(|_| self.history.newest(byte.at).is_some()) else {
                continue;
            };
            let value = byte.actual.map_or(own.0, |(value, x)| value & !x | own.0 & x);
            self.history.store(
                byte.at,
                (value, own.1),
                times.get(&byte.at).copied().unwrap_or(until),
            );
            raced.extend(self.history.newest(byte.at).map(|cell| (byte.at, cell)));
        }
        self.patch(memory_patches(raced.into_iter()));
    }

    /// A sentence for a mismatch whose instruction loaded bytes that were written lately.
    pub(super) fn race_hint(&self, slot: &Slot) -> Option<String> {
        let loads = &slot.work.step.own.loads;
        let mut recent = self.timeline.inputs(..).rev().take(HINT_INPUTS);
        recent.find_map(|input| {
            let Input::Setup(setup) = input else { return None };
            let (Setup::Memory(data) | Setup::OutsideWrite(data)) = &**setup else { return None };
            let at = loads.runs().find_map(|load| {
                let is_inside = |at: u64, run: ByteRun| at.wrapping_sub(run.at) < run.bytes.len() as u64;
                [load.at, data.at.0].into_iter().find(|&at| is_inside(at, load) && is_inside(at, data.run()))
            })?;
            match **setup {
                Setup::OutsideWrite(_) if self.events.outside_writes > 0 || self.has_streams() => Some(format!(
                    "; {at:#x} was written from outside, and a load may see only what memory held \
                     while it was in flight: from `issue`, or else from its first report or its step"
                )),
                Setup::Memory(_) if slot.has_early_data && !self.has_other_masters => {
                    self.follows_a_step(input).then(|| format!(
                        "; the bench wrote {at:#x} while the program ran, and if that was another \
                         master's write, open with other_masters=yes"
                    ))
                }
                _ => None,
            }
        })
    }

    fn follows_a_step(&self, input: &Input) -> bool {
        let mut earlier = self.timeline.inputs(..).take_while(|other| !std::ptr::eq(*other, input));
        earlier.any(|input| matches!(input, Input::Step { .. }))
    }
}
