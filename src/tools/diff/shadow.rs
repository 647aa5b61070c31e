//! Runs the model beside one of our traces, for what a trace does not hold: the shapes and types of
//! its data, its operands, which bits are don't-cares, and what follows from an excused difference.
//! The model goes on from the trace's values, by the rules of a live run.

use std::collections::VecDeque;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHasher;

use super::dont_cares::add_dont_cares;
use super::events::Item;
use super::row::{Modelled, Record, Row};
use tilecosim::check::{Detail, Difference, Effect, Judge, Kind, Observed, State};
use tilecosim::cosim::{Adoption, Options};
use tilecosim::data::record::{
    Answer, Effects, Instruction, Offer, Origin, PE_COUNT, Setup, Step, Wait,
};
use tilecosim::explain::{self, Capsule};
use tilecosim::settings::Settings;
use tilecosim::target::{self, Input, Model};
use tilecosim::{Error, Result};

/// The most rows that wait for a tile block to be committed.
const MAX_BLOCK_ROWS: usize = 1024;
const MAX_MEMORY_BYTES: u64 = 4 << 30;

/// Which of the two traces a shadow follows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Expected,
    Actual,
}

/// An instruction that the model has run, or a tile block as far as it has got.
struct Executed {
    /// Its index among the waiting rows. A step that a reset cut off has none.
    row: Option<usize>,
    /// Only its step is filled in until it is settled.
    modelled: Box<Modelled>,
    status_before: u64,
    /// The model before it and the inputs since, if a waiver needs its causes.
    replay: Option<Box<(Model, Vec<Input>)>>,
}

pub struct Shadow {
    role: Role,
    pe: u8,
    model: Model,
    settings: Settings,
    judge: Judge,
    rows: VecDeque<Row>,
    open_block: Option<Executed>,
    /// What the bench expects of the next row, and of the open tile block.
    next_answer: Option<Answer>,
    block_answer: Option<Answer>,
    /// Why the model stopped, if it did. From then on the traces are compared as they are.
    pub trouble: Option<Error>,
    /// A value that the model had to take from the trace, which lacks it.
    pub failure: Option<(Kind, String)>,
    /// Every row so far has agreed with the model, or was excused.
    is_in_step: bool,
    /// A hash of the set-up so far.
    setups: FxHasher,
    last_status: u64,
    /// Buffers that are used again, so that a scalar step allocates nothing.
    #[expect(clippy::vec_box, reason = "the boxes are what is used again")]
    spare: Vec<Box<Modelled>>,
}

fn record(row: &mut Row) -> &mut Record {
    row.record_mut().expect("our own traces give records")
}

/// The instruction stream that drives a PE.
fn stream(settings: &Settings, pe: u8) -> usize {
    if settings.pto_tiles.streams.count() > 1 { pe.into() } else { 0 }
}

/// Whether all that is wrong is X or Z.
fn is_unknown(difference: &Difference) -> bool {
    match (&difference.detail, difference.values()) {
        (Detail::Data { image, .. }, _) => image.errors().all(|(_, it)| it.state == State::Unknown),
        (_, Some((expected, actual))) => State::of(expected, actual, 64) == State::Unknown,
        _ => false,
    }
}

impl Shadow {
    /// `run` gives the settings and the waivers.
    pub fn new(role: Role, run: &Options) -> Self {
        Self {
            role,
            pe: 0,
            model: Model::new(&run.settings),
            settings: run.settings.clone(),
            judge: run.judge(),
            rows: VecDeque::new(),
            open_block: None,
            next_answer: None,
            block_answer: None,
            trouble: None,
            failure: None,
            is_in_step: true,
            setups: FxHasher::default(),
            last_status: 0,
            spare: Vec::new(),
        }
    }

    /// Makes it follow one PE, before it has been given anything.
    pub fn select_pe(&mut self, pe: u8) {
        self.pe = pe;
        self.model = Model::of_pe(&self.settings, stream(&self.settings, pe));
    }

    /// The oldest row that waits for nothing more.
    #[inline]
    pub fn pop(&mut self, at_end: bool) -> Option<Row> {
        if at_end || self.rows.len() > MAX_BLOCK_ROWS {
            self.open_block = None;
        }
        if let Some(Executed { row: Some(index), .. }) = &mut self.open_block {
            *index = index.checked_sub(1)?;
        }
        self.rows.pop_front()
    }

    #[inline]
    pub fn recycle(&mut self, modelled: Box<Modelled>) {
        self.spare.push(modelled);
    }

    pub fn push(&mut self, item: Item) {
        let fed = match item {
            Item::Row(row) => self.push_row(row),
            _ if self.trouble.is_some() => Ok(()),
            Item::CutOff { pc, instruction } => self.step(pc, instruction, None),
            Item::Setup(setup) => self.set_up(setup),
            Item::Answer(answer) => {
                self.next_answer = Some(*answer);
                Ok(())
            }
            Item::Reset => {
                self.open_block = None;
                self.model.reset(&self.settings, stream(&self.settings, self.pe));
                Ok(())
            }
        };
        let is_full = self.model.machine.memory().footprint_bytes() > MAX_MEMORY_BYTES;
        let full = is_full.then(|| Error::limit("its memory passes 4 GiB"));
        if let Some(error) = fed.err().or(full) {
            self.open_block = None;
            self.model = Model::new(&self.settings);
            self.trouble = Some(error);
        }
    }

    fn push_row(&mut self, mut row: Row) -> Result<()> {
        let Record { instruction, effects, .. } = record(&mut row);
        if let Some(status) = effects.status {
            effects.status_changed = self.last_status != status.value;
            self.last_status = status.value;
        }
        let instruction = instruction.clone().filter(|_| self.trouble.is_none());
        let (pc, number, index) = (row.pc, row.number, self.rows.len());
        self.rows.push_back(row);
        let ran = instruction.map_or(Ok(()), |it| self.step(pc, it, Some(index)));
        ran.map_err(|error| error.at(format_args!("step {number}")))
    }

    fn set_up(&mut self, setup: Box<Setup>) -> Result<()> {
        // Writers differ in how they cut up a program, and in whether they repeat its entry.
        match &*setup {
            Setup::Code { .. } | Setup::Pc(_) => {}
            Setup::Memory(data) => (data.bytes.iter().zip(0..)).for_each(|(byte, offset)| {
                (data.at.0.wrapping_add(offset), byte).hash(&mut self.setups)
            }),
            other => format!("{other:?}").hash(&mut self.setups),
        }
        self.feed(&Input::Setup(setup), None).map(|modelled| self.recycle(modelled))
    }

    fn step(&mut self, pc: u64, instruction: Instruction, row: Option<usize>) -> Result<()> {
        self.is_in_step &= !self.model.pc_is_set || self.model.machine.pc() == pc;
        let input = Input::Step { number: 0, tag: 0, pc, instruction };
        let before = self.judge.waivers().need_causes().then(|| self.model.fork());
        let status_before = self.model.machine.status();
        let modelled = self.feed(&input, row)?;
        let replay = before.map(|before| Box::new((before, vec![input])));
        let executed = Executed { row, modelled, status_before, replay };
        let answer = self.next_answer.take();
        if executed.modelled.step.opened_block {
            self.block_answer = answer;
            self.open_block = Some(executed);
        } else {
            self.settle(executed, false);
        }
        Ok(())
    }

    /// What lets the model go on where it would wait. For an instruction of the bench's, that is the
    /// recorded answer or else the results in its `row`, which a step that a reset cut off lacks.
    /// For the other PEs' operands it is this PE's, which have the same shapes.
    fn stand_in(&mut self, wait: Wait, row: Option<usize>) -> Option<Setup> {
        Some(match wait {
            Wait::Answer { is_block, .. } => {
                let recorded =
                    if is_block { &mut self.block_answer } else { &mut self.next_answer };
                if let Some(answer) = recorded.take() {
                    return Some(Setup::Answer(answer));
                }
                let row = if is_block { self.open_block.as_ref()?.row } else { row };
                let nothing = Effects::default();
                let effects = row.map_or(&nothing, |row| &record(&mut self.rows[row]).effects);
                Setup::Answer(Answer::new(Origin::Dut, effects))
            }
            Wait::Meeting { offers, .. } => {
                let of_pe = |pe| offers.iter().map(move |offer| Offer { pe, ..offer.clone() });
                Setup::Offers((0..PE_COUNT as u8).flat_map(of_pe).collect())
            }
        })
    }

    /// Feeds the model, and settles the tile block that this commits.
    fn feed(&mut self, input: &Input, row: Option<usize>) -> Result<Box<Modelled>> {
        // The inquiry asks nothing, so that vector blocks count no coverage.
        let mut modelled = self.spare.pop().unwrap_or_else(|| {
            let step = Step { detailed: true, inquiry: Some(Arc::default()), ..Step::default() };
            Box::new(Modelled { step, ..Modelled::default() })
        });
        let step = &mut modelled.step;
        step.clear();
        let status_before = self.model.machine.status();
        while let Err(error) = self.model.feed(input, step) {
            let given = step.wait.take().and_then(|wait| self.stand_in(*wait, row)).ok_or(error)?;
            self.model.set_up(&given, &mut Step::default())?;
        }
        if usize::from(self.pe) != stream(&self.settings, self.pe) {
            step.own = step.own.of_pe(self.pe).clone();
            step.block = step.block.of_pe(self.pe).clone();
        }
        if let Some(Executed { replay: Some(replay), .. }) = &mut self.open_block {
            let (_, inputs) = &mut **replay;
            inputs.push(input.clone());
        }
        let Some(mut block) = self.open_block.take_if(|_| step.ended_block) else {
            return Ok(modelled);
        };
        target::take_block(&mut block.modelled.step.own, std::mem::take(&mut step.block));
        block.status_before = status_before;
        if let Some(index) = block.row {
            // A word that ends a block by opening the next one is no part of it.
            let length = (self.rows.len() - index - 1).saturating_sub(step.opened_block.into());
            let rest = self.rows.range(index + 1..).take(length);
            let words = rest.filter_map(|row| Some((row.pc, row.instruction(self.settings.isa)?)));
            record(&mut self.rows[index]).block = words.collect();
        }
        self.settle(block, true);
        // The word that committed the block ran before the block's flags were adopted.
        if let Some(status) = &mut step.own.status {
            status.value = self.model.machine.status();
        }
        Ok(modelled)
    }

    /// Judges a row as a live run would, and makes the model go on from its values.
    fn settle(&mut self, executed: Executed, is_block: bool) {
        let Executed { row: Some(index), modelled: mut kept, status_before, replay } = executed
        else {
            return;
        };
        let (site, pc, isa) = (self.rows[index].site(), self.rows[index].pc, self.settings.isa);
        let (record, modelled) = (record(&mut self.rows[index]), &kept.step.own);
        let (actual, observed) = (&record.effects, record.shows);

        self.judge.observe(observed);
        let mut found = self.judge.compare(pc, modelled, actual);
        let is_exact = found.differences.is_empty();
        let case = replay.filter(|_| !is_exact && Capsule::can_hold(modelled, actual));
        let case = case.and_then(|replay| {
            let (before, inputs) = *replay;
            let step = Step { own: modelled.clone(), opened_block: is_block, ..Step::default() };
            let (settings, waivers) = (&self.settings, self.judge.waivers());
            Capsule::capture(
                settings,
                observed,
                waivers,
                before,
                &inputs,
                (&step, self.pe - stream(settings, self.pe) as u8),
                actual,
            )
            .0
        });
        let case = case.map(|(_, case)| Box::new(case));
        if !is_exact {
            self.judge.waive(pc, modelled.operation, &mut found.differences, |left| match &case {
                Some(case) => case.causes(left),
                None => explain::visible_causes(isa, pc, modelled, left),
            });
        }
        if !is_exact || found.tolerated || self.model.takes_from_dut(modelled) {
            let failed = Observed::of(&[]);
            let adoption = Adoption { expected: modelled, actual, observed, failed, status_before };
            let before = || unreachable!("only a write that failed the run is undone");
            for patch in adoption.patches(&self.model, site, &mut self.judge, before) {
                // A stray write may name a register that does not exist.
                self.model.set_up(&patch, &mut Step::default()).ok();
            }
        }
        let was_in_step = self.is_in_step;
        self.is_in_step &= found.differences.iter().all(is_unknown);
        let of_register = Judge::undefined_register(isa, modelled, actual).map(|it| (site, it));
        let of_data = self.judge.take_undefined_data().map(|(site, it)| (site, it.to_owned()));
        if let Some((site, message)) = of_register.or(of_data).filter(|_| self.is_in_step) {
            let message = format!("step {}: {message}", site.step.unwrap_or(0));
            self.failure.get_or_insert((Kind::Undefined, message));
        }

        if self.role == Role::Expected {
            annotate(record, modelled);
        }
        let is_in_step = if self.role == Role::Expected { self.is_in_step } else { was_in_step };
        // Results that the model took from the trace cannot vouch for themselves.
        kept.is_in_step = is_in_step && modelled.origin != Some(Origin::Dut);
        kept.has_unknown_bits = found.differences.iter().any(is_unknown);
        kept.setups = self.setups.finish();
        kept.case = case;
        // The model's operands are the trace's only if it gets the trace's results from them.
        if self.role == Role::Expected && is_exact {
            std::mem::swap(&mut record.effects.operands, &mut kept.step.own.operands);
            record.effects.sums = kept.step.own.sums.take();
        }
        record.modelled = Some(kept);
    }
}

/// Adds what the model knows to a row of the expected trace.
fn annotate(Record { effects, shows, .. }: &mut Record, modelled: &Effects) {
    // A bench may give the status only when it changes, or leave it to the flags.
    let gives_status = shows.has(Effect::Status) && !shows.has(Effect::Flags);
    if let Some(status) = effects.status {
        let departs = State::of(modelled.status, Some(status), 64).is_error();
        effects.status_changed = modelled.status_changed || departs;
    } else if gives_status && !modelled.status_changed {
        effects.status = modelled.status;
    }
    // Where the model has none either, having none is no gap in the trace.
    *shows = shows
        .with(Effect::Status, gives_status && effects.flags.is_none())
        .with(Effect::Load, shows.has(Effect::Load) || modelled.loads.is_empty())
        .with(Effect::Flags, shows.has(Effect::Flags) || modelled.flags.is_none());

    add_dont_cares(modelled, effects);
    effects.operation = modelled.operation;
    effects.grid = modelled.grid;
    effects.body.clone_from(&modelled.body);
    effects.control_read = modelled.control_read;
}
