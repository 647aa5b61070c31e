//! Runs the model beside the expected trace, for what a trace does not hold: the shapes and types
//! of its data, its operands, and which bits are don't-cares. Every value stays the trace's own.

use std::collections::VecDeque;
use std::sync::Arc;

use super::events::Item;
use super::row::{Record, Row};
use tilecosim::check::{self, Counts, Effect, Observed, Rules, State, overlay, pair_regs};
use tilecosim::data::record::{Effects, Step, TileWrite};
use tilecosim::data::tile::Tile;
use tilecosim::data::{Spans, all_zero};
use tilecosim::settings::Settings;
use tilecosim::target::{self, Model};
use tilecosim::{Error, Result};

/// The most rows that wait for a tile block to be committed.
const MAX_BLOCK_ROWS: usize = 1024;
const MAX_MEMORY_BYTES: u64 = 4 << 30;

pub struct Shadow {
    model: Model,
    settings: Settings,
    rows: VecDeque<Row>,
    /// The open tile block: the index of its BSTART among `rows`, and that word's own effects.
    open: Option<(usize, Effects)>,
    /// Why the model stopped, if it did. From then on the traces are compared as they are.
    pub trouble: Option<Error>,
    last_status: u64,
}

fn record(row: &mut Row) -> &mut Record {
    row.record_mut().expect("our own traces give records")
}

impl Shadow {
    pub fn new(settings: &Settings) -> Self {
        let (model, settings) = (Model::new(settings), settings.clone());
        Self { model, settings, rows: VecDeque::new(), open: None, trouble: None, last_status: 0 }
    }

    /// The oldest row that waits for nothing more.
    pub fn pop(&mut self, at_end: bool) -> Option<Row> {
        if at_end || self.rows.len() > MAX_BLOCK_ROWS {
            self.open = None;
        }
        if let Some((index, _)) = &mut self.open {
            *index = index.checked_sub(1)?;
        }
        self.rows.pop_front()
    }

    pub fn push(&mut self, item: Item) {
        let mut step = Step { detailed: true, ..Step::default() };
        let fed = match item {
            Item::Row(row) => {
                self.rows.push_back(row);
                self.step(&mut step)
            }
            _ if self.trouble.is_some() => Ok(()),
            Item::Setup(setup) => {
                self.model.set_up(&setup, &mut step).map(|()| self.end_block(&mut step, 0))
            }
            Item::Reset => {
                self.open = None;
                self.model.reset(&self.settings);
                Ok(())
            }
        };
        let is_full = self.model.machine.memory().footprint_bytes() > MAX_MEMORY_BYTES;
        let full = is_full.then(|| Error::limit("its memory passes 4 GiB"));
        if let Some(error) = fed.err().or(full) {
            (self.open, self.model) = (None, Model::new(&self.settings));
            self.trouble = Some(error);
        }
    }

    /// Runs the newest row.
    fn step(&mut self, step: &mut Step) -> Result<()> {
        let newest = self.rows.len() - 1;
        let (pc, number) = (self.rows[newest].pc, self.rows[newest].number);
        let Record { instruction, effects, .. } = record(&mut self.rows[newest]);
        if let Some(status) = effects.status {
            effects.status_changed = self.last_status != status.value;
            self.last_status = status.value;
        }
        let Some(instruction) = instruction.as_ref().filter(|_| self.trouble.is_none()) else {
            return Ok(());
        };
        let ran = self.model.step(pc, instruction, step);
        ran.map_err(|error| error.at(format_args!("step {number}")))?;
        // A word that ends a block by opening the next one is no part of it.
        self.end_block(step, step.opened_block.into());
        let own = std::mem::take(&mut step.own);
        match step.opened_block {
            true => self.open = Some((newest, own)),
            false => self.annotate(newest, own),
        }
        Ok(())
    }

    fn end_block(&mut self, step: &mut Step, rows_after: usize) {
        let Some((index, mut own)) = self.open.take_if(|_| step.ended_block) else { return };
        target::take_block(&mut own, std::mem::take(&mut step.block));
        let rest = self.rows.range(index + 1..self.rows.len() - rows_after);
        let block = rest.filter_map(|row| Some((row.pc, row.instruction(self.settings.isa)?)));
        record(&mut self.rows[index]).block = block.collect();
        self.annotate(index, own);
    }

    /// Makes the model go on from a row's values, and adds what the model knows to the row.
    fn annotate(&mut self, index: usize, modelled: Effects) {
        let Record { effects, shows, .. } = record(&mut self.rows[index]);
        let rules = Rules { observed: Observed::of(&[]), tolerances: self.settings.tolerances };
        let found = check::compare(&modelled, effects, &rules, &mut Counts::default());

        let machine = &mut self.model.machine;
        for (_, wanted, given) in pair_regs(&modelled.regs, &effects.regs) {
            if let Some((wanted, given)) = wanted.zip(given).filter(|(a, b)| a.bits != b.bits) {
                machine.set_reg(wanted.home, given.bits.value).ok();
            }
        }
        // A bench may give the status only when it changes, or leave it to the flags.
        let gives_status = shows.has(Effect::Status) && !shows.has(Effect::Flags);
        if let Some(status) = effects.status {
            let departs = State::of(modelled.status, Some(status), 64).is_error();
            effects.status_changed = modelled.status_changed || departs;
            if departs {
                machine.set_status(status.value);
            }
        } else if gives_status && !modelled.status_changed {
            effects.status = modelled.status;
        }
        // Where the model has none either, having none is no gap in the trace.
        *shows = shows
            .with(Effect::Status, gives_status && effects.flags.is_none())
            .with(Effect::Load, shows.has(Effect::Load) || modelled.loads.is_empty())
            .with(Effect::Flags, shows.has(Effect::Flags) || modelled.flags.is_none());

        add_dont_cares(&modelled, effects);
        (effects.operation, effects.grid) = (modelled.operation, modelled.grid);
        effects.control_read = modelled.control_read;
        // The model's operands are the trace's only if it gets the trace's results from them.
        if found.differences.is_empty() {
            effects.operands = modelled.operands;
        }
    }
}

fn add_dont_cares(modelled: &Effects, effects: &mut Effects) {
    let traps = modelled.trap.as_ref().zip(effects.trap.as_mut());
    let values = [
        modelled.next_pc.zip(effects.next_pc.as_mut()),
        modelled.flags.zip(effects.flags.as_mut()),
        modelled.status.zip(effects.status.as_mut()),
        traps.map(|(wanted, given)| (wanted.argument, &mut given.argument)),
    ];
    values.into_iter().flatten().for_each(|(wanted, given)| given.unknown |= wanted.unknown);
    for (wanted, given) in modelled.regs.iter().zip(&mut effects.regs) {
        given.bits.unknown |= if wanted.reg == given.reg { wanted.bits.unknown } else { 0 };
    }
    for (wanted, given) in modelled.tiles.iter().zip(&mut effects.tiles) {
        if let TileWrite::Whole { name, tile } = wanted
            && let Some(tile) = shaped(tile, given)
        {
            *given = TileWrite::Whole { name: name.clone(), tile: Arc::new(tile) };
        }
    }
    let accesses = [(&modelled.stores, &mut effects.stores), (&modelled.loads, &mut effects.loads)];
    for (wanted, given) in accesses {
        if !given.is_empty() && wanted.runs().any(|run| !all_zero(run.unknown)) {
            *given = masked(wanted, given);
        }
    }
}

/// The trace's bytes with the model's shape and don't-cares, if they are that tile's bytes.
fn shaped(modelled: &Tile, given: &TileWrite) -> Option<Tile> {
    let size = modelled.bytes.len();
    let mut tile = Tile { shape: modelled.shape, bytes: vec![0; size], unknown: vec![0; size] };
    let mut absent = vec![0xff_u8; size];
    for run in given.runs() {
        let range = tile.range(run.at, run.bytes.len()).ok()?;
        tile.bytes[range.clone()].copy_from_slice(run.bytes);
        tile.unknown[range.clone()][..run.unknown.len()].copy_from_slice(run.unknown);
        absent[range].fill(0);
    }
    let masks = tile.unknown.iter_mut().zip(&mut absent).zip(&modelled.unknown);
    for ((unknown, absent), dont_care) in masks {
        (*unknown, *absent) = (*unknown | dont_care, *absent & !dont_care);
    }
    if all_zero(&tile.unknown) {
        tile.unknown = Vec::new();
    }
    all_zero(&absent).then_some(tile)
}

/// The trace's accesses with the model's don't-cares, which a DUT may deliver or not.
fn masked(modelled: &Spans, given: &Spans) -> Spans {
    let mut spans = Spans::default();
    for byte in overlay(modelled.runs(), given.runs()) {
        match (byte.actual, byte.expected.map_or(0, |(_, dont_care)| dont_care)) {
            (Some((value, unknown)), mask) => spans.push(byte.at, &[value], &[unknown | mask]),
            (None, 0xff) => spans.push(byte.at, &[0], &[0xff]),
            (None, _) => {}
        }
    }
    spans
}
