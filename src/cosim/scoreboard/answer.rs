//! Instructions of the bench's own. The model waits at each until its tag is complete, and then
//! runs it with the results that the bench has given or the DUT has delivered.

use super::Scoreboard;
use crate::check::{self, Comparison, Counts, Effect, EntryId, Rules};
use crate::data::record::{Answer, Effects, Instruction, Origin, Setup, Wait};
use crate::target::Declarations;
use crate::{Error, Result};

impl Scoreboard {
    pub fn declarations(&self) -> &Declarations {
        &self.declarations
    }

    /// The instruction that a word is, given the bench's declarations.
    #[inline]
    pub fn word(&self, value: u64) -> Result<Instruction> {
        self.declarations.word(self.options.settings.isa, value)
    }

    /// Notes the step of an instruction that may be one of the bench's own.
    #[cold]
    pub(super) fn note_step(&mut self, tag: u64, instruction: &Instruction) -> Result<()> {
        let id = self.ledger.find_or_open(tag)?;
        let word = if let Instruction::Word { value, .. } = instruction { *value } else { 0 };
        if !self.ledger[id].is_stepped() {
            self.flight(id).own = self.declarations.find(instruction).map(|own| (own.name, word));
        }
        Ok(())
    }

    /// Adds to what the bench expects of a tag, on the selected PE.
    pub fn expect(&mut self, tag: u64, add: impl FnOnce(&mut Effects) -> Result<()>) -> Result<()> {
        let pe = self.ledger.selected_pe();
        let expected = self.answer_for(tag, Origin::Bench)?;
        add(expected.of_pe_mut(pe)).map_err(|error| error.at(format_args!("tag {tag}")))
    }

    pub fn adopt_results(&mut self, tag: u64) -> Result<()> {
        self.answer_for(tag, Origin::Dut).map(drop)
    }

    fn answer_for(&mut self, tag: u64, origin: Origin) -> Result<&mut Effects> {
        let id = self.ledger.find_or_open(tag)?;
        match self.flight(id).answer.get_or_insert_with(|| (origin, Box::default())) {
            (earlier, expected) if *earlier == origin => Ok(expected),
            _ => Err(Error::usage(format_args!(
                "tag {tag}: its results are either expected or adopted, not both"
            ))),
        }
    }

    /// Accounts for `bytes` that the bench expects, which are kept as a backdoor change is.
    pub fn admit_expected(&mut self, bytes: usize) -> Result<()> {
        self.ledger.admit_change(bytes)
    }

    /// The answer for an entry, as far as it has come.
    pub(super) fn answer_so_far(&self, id: EntryId) -> Option<Setup> {
        let (origin, expected) = self.begun_flight(id)?.answer.as_ref()?;
        let effects = if *origin == Origin::Dut { &self.ledger[id].actual } else { expected };
        Some(Setup::Answer(Answer::new(*origin, effects)))
    }

    /// Gives the model what the first step in the queue waits for, and says whether it could.
    #[cold]
    pub(super) fn resume(&mut self) -> bool {
        let given = match (&self.waiting, self.queue.front()) {
            (Some(Wait::Meeting { pes, offers, .. }), _) => {
                self.streams.meetings.meet(self.streams.current, *pes, offers).map(Setup::Offers)
            }
            (Some(Wait::Answer { name, is_block }), Some(&(_, Some(step)))) => {
                let id = self.open_block.filter(|_| *is_block).map_or(step, |block| block.id);
                if !self.ledger[id].is_complete {
                    return false;
                }
                let answer = self.answer_so_far(id);
                if answer.is_none() {
                    let error = Error::usage(format_args!(
                        "{name} is one of the bench's own instructions, and has no answer: give the \
                         expected results, or adopt the DUT's, before its tag is complete"
                    ));
                    self.fail_model(self.ledger[id].site(), None, &error);
                }
                answer
            }
            _ => None,
        };
        let Some(given) = given else { return false };
        self.waiting = None;
        self.patch([given]);
        true
    }

    /// Compares adopted results with the DUT's only to find X bits and what is missing or stray, and
    /// so counts nothing.
    #[cold]
    pub(super) fn compare_adopted(&self, id: EntryId) -> Comparison {
        let (slot, rules) = (&self.ledger[id], self.judge.rules());
        let rules = Rules { observed: rules.observed.with(Effect::Tile, true), ..rules.clone() };
        check::compare(&slot.work.step.own, &slot.actual, &rules, &mut Counts::default())
    }

    /// Counts a judged instruction of the bench's own, and fails an answer for any other.
    pub(super) fn count_answer(&mut self, id: EntryId) {
        let work = &self.ledger[id].work;
        match work.step.own.origin {
            Some(Origin::Bench) => self.events.answered_steps += 1,
            Some(Origin::Dut) => self.events.adopted_steps += 1,
            None if work.flight.answer.is_some() && work.flight.own.is_none() => {
                let error =
                    Error::usage("the bench answered for an instruction that it has not declared");
                self.fail_model(self.ledger[id].site(), None, &error);
            }
            None => {}
        }
    }

    /// The oldest of the bench's own instructions that must have an answer before `tag` has one, or
    /// that one itself: its tag, its name and its word.
    pub fn unanswered(&self, tag: u64) -> Option<(u64, &'static str, u64)> {
        let id = self.ledger.find_stepped(tag).filter(|_| !self.is_stopped())?;
        let flight = self.begun_flight(id)?;
        flight.own.filter(|_| flight.answer.is_none())?;
        let oldest = self
            .first_without_answer()
            .filter(|&it| self.ledger[it].number <= self.ledger[id].number)?;
        let (name, word) = self.begun_flight(oldest)?.own?;
        Some((self.ledger[oldest].tag, name, word))
    }
}
