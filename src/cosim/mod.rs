//! The safe Rust API: a model, a scoreboard and the files of a run.

mod adopt;
mod backdoor;
mod folder;
pub mod linxcore;
mod masters;
mod offline;
mod options;
mod own;
mod predict;
mod scoreboard;
mod sharing;
pub mod stimulus;
mod summary;
mod unit;

use crate::base::text::Hex;
use crate::check::{Kind, Mismatch, Moment};
use crate::data::record::{Channel, Field, Instruction};
use crate::data::{Bits, ByteRun};
use crate::formats::trace::{Event, Retired, Writer};
use crate::{Error, ErrorKind, Isa, Result};
#[doc(hidden)]
pub use adopt::Adoption;
pub use backdoor::transfer_length;
pub use folder::{Folder, MISMATCH_FILE, RESULT_FILE};
pub use options::Options;
use scoreboard::Scoreboard;
pub use sharing::Claim;
pub use summary::{Summary, Verdict};

/// What a call that reports on the DUT found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[must_use]
pub enum Status {
    /// Nothing new is wrong.
    Ok,
    /// Something failed. It is in the run's files, and [`Cosim::message`] has it in words.
    Mismatch,
    /// The run reached its error limit earlier, so nothing was checked.
    Stopped,
}

/// One model in lock-step with one DUT.
///
/// ```
/// use tilecosim::{Cosim, Field, Status};
///
/// let mut cosim = Cosim::open("isa=c220 out=none")?;
/// cosim.write_reg("X1", 40)?;
/// cosim.write_reg("X2", 2)?;
/// assert_eq!(cosim.step_text(7, 0x1000, "ADD.s64 X3, X1, X2", 0)?, Status::Ok);
/// assert_eq!(cosim.compare(7, Field::Reg(3), 43, 0)?, Status::Ok);
/// assert_eq!(cosim.complete(7)?, Status::Mismatch);
/// assert!(cosim.message().contains("expected 0x2a, actual 0x2b"));
/// # Ok::<(), tilecosim::Error>(())
/// ```
pub struct Cosim {
    board: Scoreboard,
    folder: Option<Folder>,
    claim: Option<Claim>,
    trace: Option<Writer>,
    finished: bool,
    /// The failures that the last failing call found.
    latest: Vec<Mismatch>,
    /// The stimulus that a unit bench is pulling.
    vectors: Option<Box<stimulus::Vectors>>,
    /// Why the run's files could not be written, if that has happened.
    lost_files: Option<Error>,
}

impl Cosim {
    /// Opens an instance. `options` is `NAME=VALUE` words, split and quoted as in a shell.
    pub fn open(options: &str) -> Result<Self> {
        Self::open_beside(options, false)
    }

    /// An instance that leaves the folder's trace alone, since that may be its input.
    #[doc(hidden)]
    pub fn with(options: Options) -> Result<Self> {
        let board = Scoreboard::new(options);
        let create = |path| Folder::create(path, &board.summary(false));
        let folder = board.options().out.as_deref().map(create).transpose()?;
        Ok(Self {
            board,
            folder,
            claim: None,
            trace: None,
            finished: false,
            latest: Vec::new(),
            vectors: None,
            lost_files: None,
        })
    }

    /// The target.
    pub fn isa(&self) -> Isa {
        self.board.options().settings.isa
    }

    /// Gives the cycle and the simulation time of the reports that follow. A mismatch then says
    /// which part of the waveform to open. It changes no verdict, and is not in the trace.
    #[inline]
    pub fn set_time(&mut self, cycle: u64, seconds: f64) -> Result<()> {
        Moment::new(cycle, seconds).map(|now| self.board.set_time(now))
    }

    /// Reports one retired instruction, in program order. Bits of `word` beyond the instruction's
    /// length must be zero.
    #[inline]
    pub fn step(&mut self, tag: u64, pc: u64, word: u64, cycle: u64) -> Result<Status> {
        self.retire(tag, pc, self.board.word(word), cycle)
    }

    /// Reports one retired instruction as a line of assembly.
    pub fn step_text(&mut self, tag: u64, pc: u64, text: &str, cycle: u64) -> Result<Status> {
        self.retire(tag, pc, self.isa().text(text), cycle)
    }

    #[inline(always)]
    fn retire(
        &mut self,
        tag: u64,
        pc: u64,
        given: Result<Instruction>,
        cycle: u64,
    ) -> Result<Status> {
        let instruction = given.map_err(|error| self.refuse(error))?;
        self.call(
            || Event::Step(Retired::new(tag, pc, &instruction, cycle)),
            |board| board.step(tag, pc, instruction.clone(), cycle),
        )
    }

    /// Reports one value, before or after its step. `unknown` marks X and Z bits.
    #[inline]
    pub fn compare(&mut self, tag: u64, field: Field, value: u64, unknown: u64) -> Result<Status> {
        let bits = Bits { value, unknown };
        self.call(|| Event::value(tag, field, bits), |board| board.report(tag, field, bits))
    }

    /// Reports bytes at an address, or at an offset in a tile. `unknown` marks X and Z bits, and is
    /// empty or as long as `bytes`.
    #[inline]
    pub fn compare_data(
        &mut self,
        tag: u64,
        channel: Channel,
        at: u64,
        bytes: &[u8],
        unknown: &[u8],
    ) -> Result<Status> {
        let run = ByteRun { at, bytes, unknown };
        self.call(
            || Event::Data { tag: Hex(tag), channel, data: run.into() },
            |board| board.report_data(tag, channel, run),
        )
    }

    /// Closes a tag: the DUT has reported all that it will, and the tag may be used again.
    #[inline]
    pub fn complete(&mut self, tag: u64) -> Result<Status> {
        self.call(|| Event::Complete { tag: Hex(tag) }, |board| board.complete(tag))
    }

    /// Closes a squashed tag. If it was stepped, every younger step is squashed with it.
    pub fn cancel(&mut self, tag: u64) -> Result<Status> {
        self.call(|| Event::Cancel { tag: Hex(tag) }, |board| board.cancel(tag))
    }

    /// Cancels the open tags and resets the machine. Memory and earlier failures stay.
    pub fn reset(&mut self) -> Result<Status> {
        let reset = |board: &mut Scoreboard| {
            board.reset();
            Ok(())
        };
        self.call(|| Event::Reset {}, reset)
    }

    /// Fails the run for a reason that the bench found.
    pub fn fail(&mut self, message: &str) -> Result<Status> {
        self.fail_as(Kind::Bench, message)
    }

    /// Fails the run because the DUT makes no progress, naming the oldest open tag.
    pub fn hang(&mut self, message: &str) -> Result<Status> {
        self.fail_as(Kind::Hang, message)
    }

    #[doc(hidden)]
    pub fn fail_as(&mut self, kind: Kind, message: &str) -> Result<Status> {
        let fail = |board: &mut Scoreboard| {
            match kind {
                Kind::Hang => board.fail_hang(message),
                Kind::Usage | Kind::Limit => board.fail_call(kind, message),
                _ => board.fail_run(kind, message),
            }
            Ok(())
        };
        self.call(|| Event::Fail { kind, message: message.into() }, fail)
    }

    /// Ends the run. The answer is [`Status::Ok`] only if the whole run passed,
    /// [`Status::Mismatch`] if this call found a failure, and otherwise [`Status::Stopped`].
    pub fn finish(&mut self) -> Result<Status> {
        if !self.finished {
            let finish = |board: &mut Scoreboard| {
                board.finish();
                Ok(())
            };
            let status = self.call(|| Event::Finish {}, finish)?;
            self.finished = true;
            self.save()?;
            if status == Status::Mismatch {
                return Ok(status);
            }
        }
        if let Some(error) = self.lost_files.clone() {
            return self.save().and(Err(error));
        }
        Ok(if self.board.has_failed() { Status::Stopped } else { Status::Ok })
    }

    /// The failures of the last call that answered [`Status::Mismatch`], in words.
    pub fn message(&self) -> String {
        self.latest.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n")
    }

    /// The value of `verdict`, `steps`, `mismatches`, `checking`, `summary`, an option or a setting.
    pub fn get(&self, name: &str) -> Result<String> {
        let summary = self.summary();
        let own = [
            ("verdict", summary.verdict.to_string()),
            ("steps", summary.steps.to_string()),
            ("mismatches", summary.mismatches.to_string()),
            ("summary", summary.to_string()),
            (
                "checking",
                crate::base::setting::Value::show(&!(self.board.is_stopped() || self.finished)),
            ),
            ("isa", summary.isa.to_string()),
        ];
        let own = own.map(|(name, value)| (name.to_owned(), value));
        let mut values = own.into_iter().chain(summary.options).chain(summary.settings);
        let found = values.find(|(known, _)| crate::base::text::same_name(known, name));
        found.map(|(_, value)| value).ok_or_else(|| {
            Error::usage(format_args!(
                "{} is not verdict, steps, mismatches, checking, summary, an option or a setting",
                crate::base::text::quoted(name)
            ))
        })
    }

    #[doc(hidden)]
    pub fn summary(&self) -> Summary {
        self.board.summary(self.finished)
    }

    #[doc(hidden)]
    pub fn latest(&self) -> &[Mismatch] {
        &self.latest
    }

    /// Makes one call on the scoreboard. The trace goes on after the run has stopped, so that it
    /// can be checked again under other settings.
    #[inline(always)]
    fn call(
        &mut self,
        event: impl FnOnce() -> Event,
        act: impl FnOnce(&mut Scoreboard) -> Result<()>,
    ) -> Result<Status> {
        let stopped = self.board.is_stopped();
        if self.finished {
            return Err(self.refuse(Error::usage("the run is finished; open a new instance")));
        } else if !stopped {
            act(&mut self.board).map_err(|error| self.refuse(error))?;
        }
        self.conclude(event, stopped)
    }

    #[inline(always)]
    fn conclude(&mut self, event: impl FnOnce() -> Event, stopped: bool) -> Result<Status> {
        self.board.exchange();
        if let Some(trace) = &mut self.trace {
            trace.write(&event()).map_err(|error| self.lose_trace(error))?;
        }
        if !self.board.has_new_failures() {
            return Ok(if stopped { Status::Stopped } else { Status::Ok });
        }
        self.save().map(|()| Status::Mismatch)
    }

    /// A refused report is something that the DUT did and nobody checked, so it fails the run, even
    /// one that had finished.
    #[cold]
    #[doc(hidden)]
    pub fn refuse(&mut self, error: Error) -> Error {
        let kind = if error.kind() == ErrorKind::Limit { Kind::Limit } else { Kind::Usage };
        let (message, stopped) = (error.to_string(), self.board.is_stopped());
        self.board.fail_call(kind, &message);
        self.conclude(|| Event::Fail { kind, message }, stopped).err().unwrap_or(error)
    }

    /// A run whose trace has a hole must not pass.
    #[cold]
    fn lose_trace(&mut self, error: Error) -> Error {
        self.trace = None;
        self.board.fail_run(Kind::Internal, &error.to_string());
        self.save().err().unwrap_or(error)
    }

    /// Brings every file up to date: `$fatal` may be the caller's next statement.
    #[cold]
    fn save(&mut self) -> Result<()> {
        if let Some(trace) = &mut self.trace {
            trace.flush().map_err(|error| self.lose_trace(error))?;
        }
        let found = self.board.take_new_failures();
        let saved = self.folder.as_mut().map_or(Ok(()), |folder| {
            let appended = found.iter().try_for_each(|mismatch| folder.append(mismatch));
            folder.write_result(&self.board.summary(self.finished)).and(appended)
        });
        if !found.is_empty() {
            self.latest = found;
        }
        // A run whose files have a hole must not pass, even if they can be written later.
        if let Err(error) = &saved
            && self.lost_files.is_none()
        {
            self.board.fail_call(Kind::Internal, &error.to_string());
            self.lost_files = Some(error.clone());
        }
        saved
    }

    /// Closes the instance, as dropping it does. A run that was not finished fails.
    pub fn close(mut self) -> Result<Status> {
        self.abandon()
    }

    pub(crate) fn abandon(&mut self) -> Result<Status> {
        if self.finished {
            return Ok(Status::Ok);
        }
        let status = self.fail_as(Kind::NoFinish, "the instance was closed without a finish");
        self.finished = true;
        self.save().and(status)
    }
}

impl Drop for Cosim {
    fn drop(&mut self) {
        // Nobody is left to tell. If the files cannot be written, they still say `running`.
        if !std::thread::panicking() {
            self.abandon().ok();
        }
    }
}
