//! Runs the model beside the ledger of tags, and hands both sides of each instruction to the judge.
//!
//! The model runs each instruction at its step, and the instruction is judged once its tag is
//! complete. Where the model may have to take values from the DUT (volatile data, a tolerance, a
//! waiver, an error limit above one), it waits for that instruction's data and queues the younger
//! steps, so that they never compute on values that the DUT did not have. It also waits before an
//! instruction that it cannot run yet: one of the bench's own, or one at which PEs meet.

mod answer;
mod failure;
mod flag_origins;
mod flight;
mod history;
mod lookahead;
mod pes;
mod race;
mod run;
mod slot;
mod squash;
mod timeline;
mod unit;

use std::cell::RefCell;
use std::collections::VecDeque;

use super::Summary;
use super::options::Options;
use super::summary::Events;
use crate::check::{EntryId, Judge, Kind, Ledger, Mismatch, Moment, Observed};
use crate::coverage::Coverage;
use crate::data::record::{Channel, Field, Instruction, Setup, Wait};
use crate::data::{Bits, ByteRun};
use crate::target::{Declarations, Input, Model};
use crate::{Error, Result};
use failure::Clues;
use history::History;
use lookahead::Lookahead;
use pes::Streams;
use race::Watch;
use slot::{OpenBlock, Stage, Work};
use timeline::Timeline;
pub use unit::ONE_CALL_TAG;
use unit::Units;

pub struct Scoreboard {
    options: Options,
    ledger: Ledger<Work>,
    judge: Judge,
    timeline: Timeline,
    /// Inputs that the model has not run yet, with each step's entry.
    queue: VecDeque<(Input, Option<EntryId>)>,
    /// The instructions whose data the model waits for, oldest first.
    awaited: VecDeque<EntryId>,
    /// What the first step in the queue lacks, if the model has tried to run it.
    waiting: Option<Wait>,
    open_block: Option<OpenBlock>,
    /// The DUT trapped differently, so its next pc is taken on trust.
    trusts_next_pc: bool,
    lookahead: RefCell<Lookahead>,
    clues: Clues,
    history: History,
    watch: Option<Watch>,
    streams: Streams,
    has_other_masters: bool,
    /// The bench's own instructions. The model learns of each only when its turn comes.
    declarations: Declarations,
    tracks_flights: bool,
    events: Events,
    coverage: Coverage,
    units: Units,
    /// Failures that the caller has not collected yet.
    new_failures: Vec<Mismatch>,
}

impl Scoreboard {
    pub fn new(options: Options) -> Self {
        let has_other_masters =
            options.settings.system.other_masters || options.settings.pto_tiles.streams.count() > 1;
        Self {
            streams: Streams::new(&options),
            ledger: Ledger::new(options.settings.isa, options.early_data),
            judge: options.judge(),
            units: Units::new(options.settings.isa),
            timeline: Timeline::new(Model::new(&options.settings)),
            options,
            queue: VecDeque::new(),
            awaited: VecDeque::new(),
            waiting: None,
            open_block: None,
            trusts_next_pc: false,
            lookahead: RefCell::default(),
            clues: Clues::default(),
            history: History::default(),
            watch: None,
            has_other_masters,
            declarations: Declarations::default(),
            tracks_flights: has_other_masters,
            events: Events::default(),
            coverage: Coverage::default(),
            new_failures: Vec::new(),
        }
    }

    #[inline]
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Whether the run has failed, and checks nothing more.
    #[inline]
    pub fn is_stopped(&self) -> bool {
        self.judge.is_stopped()
    }

    pub fn has_failed(&self) -> bool {
        self.judge.first_failure().is_some()
    }

    #[inline]
    pub fn has_new_failures(&self) -> bool {
        !self.new_failures.is_empty()
    }

    pub fn take_new_failures(&mut self) -> Vec<Mismatch> {
        std::mem::take(&mut self.new_failures)
    }

    /// Changes the kinds of effect that are required from now on, and returns the earlier ones.
    pub fn observe(&mut self, observed: Observed) -> Observed {
        self.judge.observe(observed)
    }

    /// Lists a warning that belongs to no instruction in the result.
    pub fn warn_of_input(&mut self, warning: String) {
        self.judge.warn(warning);
    }

    #[inline]
    pub fn set_time(&mut self, now: Moment) {
        self.ledger.set_time(now);
    }

    pub fn summary(&self, is_finished: bool) -> Summary {
        let mut summary = Summary::of(&self.options, &self.judge, is_finished);
        for ledger in self.streams.other_ledgers().chain([&self.ledger]) {
            summary.steps += ledger.steps();
            summary.cancelled += ledger.cancelled();
        }
        summary.steps += self.units.steps();
        summary.cancelled += self.units.cancelled();
        summary.findings = self.findings();
        summary.events = self.events;
        summary.coverage = self.options.coverage.then(|| self.coverage.clone());
        summary
    }

    /// Takes one retired instruction.
    #[inline(always)]
    pub fn step(&mut self, tag: u64, pc: u64, instruction: Instruction, cycle: u64) -> Result<()> {
        if self.tracks_flights {
            self.note_step(tag, &instruction)?;
        }
        self.submit(tag, Some(pc), cycle, |number| Input::Step { number, tag, pc, instruction })
    }

    /// Takes a step of any kind. `input` is given the step's number, and the model turns it into
    /// the expected effects.
    #[inline(always)]
    pub fn submit(
        &mut self,
        tag: u64,
        pc: Option<u64>,
        cycle: u64,
        input: impl FnOnce(u64) -> Input,
    ) -> Result<()> {
        self.units.require_free(tag)?;
        let id = self.ledger.step(tag, pc, cycle)?;
        let input = input(self.ledger.steps());
        if self.is_free() {
            self.run_step(id, input);
            self.advance();
        } else {
            self.queue.push_back((input, Some(id)));
        }
        if let Some((oldest, when)) = self.ledger.overdue() {
            self.fail_open(oldest, &when);
            self.judge.stop();
        }
        Ok(())
    }

    /// Whether the model waits for nothing, and so has an empty queue.
    #[inline]
    fn is_free(&self) -> bool {
        self.awaited.is_empty() && self.queue.is_empty()
    }

    /// Changes the model after the steps so far.
    fn change(&mut self, setup: Setup) -> Result<()> {
        self.ledger.admit_change(setup.size())?;
        let input = Input::Setup(Box::new(setup));
        if self.is_free() {
            self.run_setup(input)?;
            self.advance();
        } else {
            self.try_ahead(&input)?;
            self.queue.push_back((input, None));
        }
        Ok(())
    }

    #[inline]
    pub fn report(&mut self, tag: u64, field: Field, bits: Bits) -> Result<()> {
        if self.units.has(tag) {
            return self.units.ledger.report(tag, field, bits).map(drop);
        }
        if let Some(stale) = self.ledger.report(tag, field, bits)? {
            self.fail_stale(stale);
        } else if self.tracks_flights {
            self.note_delivery(tag, 0);
        }
        Ok(())
    }

    #[inline]
    pub fn report_data(&mut self, tag: u64, channel: Channel, run: ByteRun) -> Result<()> {
        if self.units.has(tag) {
            return self.units.ledger.report_data(tag, channel, run).map(drop);
        }
        if let Some(stale) = self.ledger.report_data(tag, channel, run)? {
            self.fail_stale(stale);
        } else if self.tracks_flights {
            self.note_delivery(tag, if channel == Channel::Store { run.bytes.len() } else { 0 });
            if channel == Channel::Store && self.has_streams() {
                self.share_delivered_store(run);
            }
        }
        Ok(())
    }

    #[inline]
    pub fn complete(&mut self, tag: u64) -> Result<()> {
        if self.units.has(tag) {
            return self.complete_unit(tag);
        }
        let id = self.ledger.complete(tag).map_err(|error| match self.last_use(tag) {
            Some((_, how)) => Error::usage(format_args!("{error}: {how}")),
            None => error,
        })?;
        if self.tracks_flights {
            self.note_completion(id);
        }
        if self.ledger[id].work.stage != Stage::Ready {
            self.lookahead.get_mut().forget(self.ledger[id].number);
        } else if self.awaited.is_empty() || !self.awaited.contains(&id) {
            self.settle(id);
        }
        self.advance();
        Ok(())
    }

    /// Fails whatever one stream has left unfinished.
    fn finish_stream(&mut self) {
        for id in Vec::from_iter(self.ledger.in_order()) {
            let slot = &self.ledger[id];
            if !self.is_stopped() && (!slot.is_complete || slot.work.stage == Stage::Opened) {
                self.fail_open(id, "at the end of the run");
            }
        }
        for id in self.ledger.unstepped() {
            self.fail_stale(id);
        }
        if self.has_streams() && self.ledger.steps() == 0 {
            self.judge.warn(format!("PE {} retired no instruction", self.streams.current));
        }
    }

    /// Fails whatever is unfinished at the end of the run.
    pub fn finish(&mut self) {
        self.fail_open_units();
        self.each_stream(Self::finish_stream);
        if self.has_failed() {
            return;
        }
        if self.judge.has_compared_a_result() {
            self.judge.warn_of_unchecked_kinds(self.options.observe);
        } else {
            let steps = self.summary(false).steps;
            let message = format!("nothing compared: {steps} steps, and no result of any");
            self.fail_run(Kind::NothingCompared, &message);
        }
    }
}
