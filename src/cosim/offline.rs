//! Makes a trace's calls again, so that a recorded run gets the verdict of the live one.

use super::{Cosim, Status};
use crate::check::{Kind, Mismatch, Observed};
use crate::formats::trace::{Event, Reader};
use crate::{Error, ErrorKind, Result};

impl Cosim {
    /// Changes the kinds of effect that are required from now on, and returns the earlier ones.
    #[doc(hidden)]
    pub fn observe(&mut self, observed: Observed) -> Observed {
        self.board.observe(observed)
    }

    /// Makes the call that an event records.
    #[doc(hidden)]
    pub fn apply(&mut self, event: Event) -> Result<Status> {
        match event {
            Event::Setup(setup) => self.set_up(setup),
            Event::Step(step) => {
                let instruction = step.instruction(self.isa(), self.board.declarations());
                self.retire(step.tag.0, step.pc.0, instruction, step.cycle)
            }
            Event::Value { tag, field, value, unknown } => {
                self.compare(tag.0, field, value.0, unknown.unwrap_or_default().0)
            }
            Event::Data { tag, channel, data } => {
                self.compare_data(tag.0, channel, data.at.0, &data.bytes, &data.unknown)
            }
            Event::Complete { tag } => self.complete(tag.0),
            Event::Cancel { tag } => self.cancel(tag.0),
            Event::SelectPe { pe } => self.select_pe(pe.into()),
            Event::Issue { tag } => self.issue(tag.0),
            Event::Replay { tag } => self.replay(tag.0),
            Event::ExpectValue { tag, field, value, unknown } => {
                self.expect_value(tag.0, field, value.0, unknown.unwrap_or_default().0)
            }
            Event::ExpectData { tag, channel, data } => {
                self.expect_data(tag.0, channel, data.at.0, &data.bytes, &data.unknown)
            }
            Event::Adopt { tag } => self.adopt(tag.0),
            Event::Reset {} => self.reset(),
            Event::Unit(call) => self.repeat_unit_call(call),
            Event::Fail { kind, message } if self.finished => {
                self.board.fail_call(kind, &message);
                self.save().map(|()| Status::Mismatch)
            }
            Event::Fail { kind, message } => self.fail_as(kind, &message),
            Event::Finish {} => self.finish(),
        }
    }

    /// Checks a whole trace, and passes each failure to `found` as it appears.
    #[doc(hidden)]
    pub fn check_trace<E: From<Error>>(
        &mut self,
        reader: &mut Reader,
        mut found: impl FnMut(&Mismatch) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut read_ahead = None;
        while let Some(event) =
            read_ahead.take().map_or_else(|| reader.read(), |it| Ok(Some(it)))?
        {
            // Nothing may say `pass` before it is known that the rest of the file can be read.
            if event == (Event::Finish {}) {
                read_ahead = reader.read()?;
            }
            let placed = |error: Error| match error.kind() {
                ErrorKind::Io => error,
                _ => error.at(reader.lines.place()),
            };
            if self.apply(event).map_err(placed)? == Status::Mismatch {
                self.latest.iter().try_for_each(&mut found)?;
            }
        }
        let cut_short = "the trace is cut short: it has no finish";
        if !self.finished && self.fail_as(Kind::NoFinish, cut_short)? == Status::Mismatch {
            self.latest.iter().try_for_each(&mut found)?;
        }
        Ok(())
    }
}
