//! What the model will hold once it has run the queue. While it waits for the DUT, a copy of it runs
//! ahead for the backdoor and for predictions, and takes each queued input only once.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::Scoreboard;
use super::slot::Stage;
use super::timeline::Position;
use crate::check::EntryId;
use crate::data::record::{Effects, Setup, Step, Wait};
use crate::target::{self, Input, Model};
use crate::{Error, Result};

/// A copy of the model, part of the way through the queue.
struct Scout {
    model: Model,
    /// The place that its next input will have in the timeline.
    position: Position,
    /// The number and the own effects of the BSTART whose tile block is open.
    open_block: Option<(u64, Effects)>,
    /// The instruction whose answer it lacks in order to go on.
    lacks_answer: Option<EntryId>,
}

impl Scout {
    fn fork(&self) -> Self {
        let open_block = self.open_block.clone();
        Self { model: self.model.fork(), open_block, ..*self }
    }
}

#[derive(Default)]
pub struct Lookahead {
    scout: Option<Scout>,
    /// A scout from where the last cancel cut the queue, since the next one is likely to be near.
    fallback: Option<Scout>,
    last_cut: Position,
    /// The effects of the open tags that the scout has passed, by step.
    expected: FxHashMap<u64, Effects>,
}

impl Lookahead {
    /// Forgets everything, because the model has changed in a way that the queue does not show.
    pub fn clear(&mut self) {
        self.scout = None;
        self.fallback = None;
        self.expected.clear();
    }

    /// Forgets a step whose tag has been closed.
    #[inline]
    pub fn forget(&mut self, number: u64) {
        if !self.expected.is_empty() {
            self.expected.remove(&number);
        }
    }

    /// Goes back to before the queued input at `position`.
    pub fn cut(&mut self, position: Position) {
        self.last_cut = position;
        self.fallback.take_if(|scout| scout.position > position);
        if self.scout.as_ref().is_some_and(|scout| scout.position > position) {
            self.scout = self.fallback.as_ref().map(Scout::fork);
        }
    }
}

impl Scoreboard {
    /// Runs the scout to the end of the queue, or up to an input that it refuses or must wait at.
    fn scout<'a>(&self, ahead: &'a mut Lookahead) -> Result<&'a mut Scout> {
        let start = self.timeline.end();
        if ahead.scout.as_ref().is_none_or(|scout| scout.position < start) {
            ahead.clear();
        }
        let scout = ahead.scout.get_or_insert_with(|| {
            let own = |id| self.ledger[id].work.step.own.clone();
            let open_block = self.open_block.map(|block| (block.number, own(block.id)));
            Scout {
                model: self.timeline.model.fork(),
                position: start,
                open_block,
                lacks_answer: None,
            }
        });
        for (input, id) in self.queue.range((scout.position - start) as usize..) {
            if scout.position == ahead.last_cut {
                ahead.fallback = Some(scout.fork());
            }
            let mut step = Step::default();
            if let Err(error) = scout.model.feed(input, &mut step) {
                let Wait::Answer { is_block, .. } = *step.wait.take().ok_or(error)? else { break };
                let block = scout.open_block.as_ref().filter(|_| is_block);
                scout.lacks_answer = block.map_or(*id, |block| self.entry_of_step(block.0));
                let Some(answer) = scout.lacks_answer.and_then(|id| self.answer_so_far(id)) else {
                    break;
                };
                scout.lacks_answer = None;
                scout.model.set_up(&answer, &mut Step::default())?;
                scout.model.feed(input, &mut step)?;
            }
            scout.position += 1;
            if let Some((number, mut own)) = scout.open_block.take_if(|_| step.ended_block) {
                target::take_block(&mut own, step.block);
                if self.ledger.is_open_step(number) {
                    ahead.expected.insert(number, own);
                }
            }
            match id.map(|id| &self.ledger[id]) {
                Some(slot) if step.opened_block => scout.open_block = Some((slot.number, step.own)),
                Some(slot) if !slot.is_complete => {
                    ahead.expected.insert(slot.number, step.own);
                }
                _ => {}
            }
        }
        Ok(scout)
    }

    fn entry_of_step(&self, number: u64) -> Option<EntryId> {
        self.ledger.in_order().rev().find(|&id| self.ledger[id].number == number)
    }

    /// The instruction of the bench's own before which a view of the model stops, or else the open
    /// tile block if that is one and has no answer.
    pub(super) fn first_without_answer(&self) -> Option<EntryId> {
        let mut ahead = self.lookahead.borrow_mut();
        let scout = self.scout(&mut ahead).ok()?;
        let block = || self.entry_of_step(scout.open_block.as_ref()?.0);
        scout.lacks_answer.or_else(block).filter(|&id| self.answer_so_far(id).is_none())
    }

    /// Reads the model as it is after every step so far, the queued ones included. It stops before
    /// an instruction of the bench's own that has no answer yet, and where PEs have yet to meet.
    pub fn view<T>(&self, read: impl FnOnce(&Model) -> Result<T>) -> Result<T> {
        if self.queue.is_empty() {
            return read(&self.timeline.model);
        }
        read(&self.scout(&mut self.lookahead.borrow_mut())?.model)
    }

    /// Refuses a backdoor change that the model would refuse at the end of the queue.
    pub(super) fn try_ahead(&self, input: &Input) -> Result<()> {
        match input {
            Input::Setup(setup) if let Setup::Memory(data) = &**setup => data.check(),
            _ => {
                let mut ahead = self.lookahead.borrow_mut();
                self.scout(&mut ahead)?.model.fork().feed(input, &mut Step::default())
            }
        }
    }

    /// The effects that an open tag should report.
    pub fn expected(&self, tag: u64) -> Result<Cow<'_, Effects>> {
        let refuse = |cause: &str| Error::usage(format_args!("tag {tag}: {cause}"));
        let slot = match self.ledger.find_stepped(tag) {
            _ if self.is_stopped() => return Err(refuse("the run has stopped at its error limit")),
            None => return Err(refuse("no open step has this tag")),
            Some(id) => &self.ledger[id],
        };
        if slot.work.stage == Stage::Ready {
            return Ok(Cow::Borrowed(&slot.work.step.own));
        }
        let mut ahead = self.lookahead.borrow_mut();
        let trouble = self.scout(&mut ahead).err();
        let is_open = |scout: &Scout| scout.open_block.as_ref().is_some_and(|b| b.0 == slot.number);
        match ahead.expected.get(&slot.number) {
            Some(effects) if !ahead.scout.as_ref().is_some_and(is_open) => {
                Ok(Cow::Owned(effects.clone()))
            }
            _ => Err(trouble.unwrap_or_else(|| {
                refuse(match self.waiting {
                    None => "its tile block is not committed yet",
                    Some(_) => {
                        "the model waits for an answer, for other PEs, or for its block's end"
                    }
                })
            })),
        }
    }
}
