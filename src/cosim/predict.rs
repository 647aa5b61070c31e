//! What the model expects, for benches that keep their own scoreboard.

use std::borrow::Cow;

use super::Cosim;
use super::scoreboard::Scoreboard;
use super::slot::Stage;
use crate::data::record::{Channel, Effects, Field, Step};
use crate::target::{self, Model};
use crate::{Error, Result};

impl Cosim {
    /// The value that an open tag should report and its don't-care bits, if it has that value.
    pub fn predict(&self, tag: u64, field: Field) -> Result<Option<(u64, u64)>> {
        let expected = self.expected(tag)?;
        let bits = expected.field(field).or((field == Field::Flags).then(|| 0.into()));
        Ok(bits.map(|bits| (bits.value, bits.unknown)))
    }

    /// The register writes of an open tag, in order: number, value and don't-care bits.
    pub fn predict_regs(&self, tag: u64) -> Result<Vec<(u32, u64, u64)>> {
        let expected = self.expected(tag)?;
        Ok(expected.regs.iter().map(|w| (w.reg.0, w.bits.value, w.bits.unknown)).collect())
    }

    /// Calls `each` with every run of bytes that an open tag should report on a channel: address or
    /// offset, bytes, and their don't-care bits, which are empty if there are none.
    pub fn predict_data(
        &self,
        tag: u64,
        channel: Channel,
        mut each: impl FnMut(u64, &[u8], &[u8]),
    ) -> Result<()> {
        let expected = self.expected(tag)?;
        for (_, run) in expected.data().filter(|(on, _)| *on == channel) {
            each(run.at, run.bytes, run.unknown);
        }
        Ok(())
    }

    #[doc(hidden)]
    pub fn expected(&self, tag: u64) -> Result<Cow<'_, Effects>> {
        let board = &self.board;
        let stepped = board.slots.find(tag).filter(|&id| board.slots[id].stage != Stage::Unstepped);
        let refuse = |cause: &str| Error::usage(format_args!("tag {tag}: {cause}"));
        let id = match stepped {
            _ if board.stopped => return Err(refuse("the run has stopped at its error limit")),
            None => return Err(refuse("no open step has this tag")),
            Some(id) => id,
        };
        let slot = &board.slots[id];
        if slot.stage == Stage::Ready {
            return Ok(Cow::Borrowed(&slot.step.own));
        }
        // The model is waiting for an older instruction's data, so a copy runs ahead.
        let mut own = slot.has_run().then(|| slot.step.own.clone());
        let mut model = board.timeline.model.fork();
        for (input, queued) in &board.queue {
            let mut step = Step::default();
            model.feed(input, &mut step)?;
            if let Some(mut own) = own.take_if(|_| step.ended_block) {
                target::take_block(&mut own, step.block);
                return Ok(Cow::Owned(own));
            } else if *queued == Some(id) && step.opened_block {
                own = Some(step.own);
            } else if *queued == Some(id) {
                return Ok(Cow::Owned(step.own));
            }
        }
        Err(refuse("its tile block is not committed yet"))
    }
}

impl Scoreboard {
    /// Reads the model as it is after every step so far, the queued ones included.
    pub fn view<T>(&self, read: impl FnOnce(&Model) -> Result<T>) -> Result<T> {
        if self.queue.is_empty() {
            return read(&self.timeline.model);
        }
        let mut model = self.timeline.model.fork();
        self.queue.iter().try_for_each(|(input, _)| model.feed(input, &mut Step::default()))?;
        read(&model)
    }
}
