//! The calls of a bench for a bare unit, which has operations and no program.

use super::scoreboard::ONE_CALL_TAG;
use super::stimulus::{Request, Vectors};
use super::{Cosim, Status};
use crate::base::text::Hex;
use crate::formats::trace::{Event, UnitCall};
use crate::formats::vectors::{Reader, Vector};
use crate::num::DType;
use crate::target::unit::{Answer, Lane, Matrix, TileOperation};
use crate::{Error, Result};

impl Cosim {
    /// Checks one result of a unit. A lane that repeats an earlier finding is counted, and gives
    /// [`Status::Mismatch`] only if it reaches the error limit.
    pub fn check_lane(&mut self, lane: &Lane, answer: Answer, cycle: u64) -> Result<Status> {
        let _ = self.issue_lane(ONE_CALL_TAG, lane, cycle)?;
        let _ = self.answer_lane(ONE_CALL_TAG, 0, answer)?;
        self.complete(ONE_CALL_TAG)
    }

    /// Reports a lane that goes into a unit. Further calls with this tag and cycle add lanes 1, 2
    /// and so on. [`complete`](Self::complete) judges them.
    pub fn issue_lane(&mut self, tag: u64, lane: &Lane, cycle: u64) -> Result<Status> {
        self.call(
            || Event::Unit(UnitCall::Lane { tag: Hex(tag), question: lane.clone(), cycle }),
            |board| board.issue_lane(tag, lane, cycle),
        )
    }

    /// Reports what the unit gave for one lane of a tag.
    pub fn answer_lane(&mut self, tag: u64, lane: u32, answer: Answer) -> Result<Status> {
        self.call(
            || Event::Unit(UnitCall::answer(tag, lane, answer)),
            |board| board.answer_lane(tag, lane as usize, answer),
        )
    }

    /// Reports a whole tile operation that goes into a unit. Give its [`operand`](Self::operand)s,
    /// then its result by rows to [`compare_data`](Self::compare_data) as `Channel::Tile(0)`, then
    /// [`complete`](Self::complete) it.
    pub fn issue_tile(
        &mut self,
        tag: u64,
        operation: &TileOperation,
        cycle: u64,
    ) -> Result<Status> {
        self.call(
            || Event::Unit(UnitCall::Tile { tag: Hex(tag), operation: operation.clone(), cycle }),
            |board| board.issue_tile(tag, operation, cycle),
        )
    }

    /// Gives operand number `index` of a tile operation, from 0 and in order: little-endian
    /// elements by rows, the low nibble first. Another call with the same index adds more bytes.
    pub fn operand(
        &mut self,
        tag: u64,
        index: u32,
        dtype: DType,
        [rows, cols]: [u32; 2],
        bytes: &[u8],
    ) -> Result<Status> {
        let data = Matrix { dtype, rows, cols, bytes: bytes.into() };
        self.call(
            || Event::Unit(UnitCall::Operand { tag: Hex(tag), index, data: data.clone() }),
            |board| board.add_operand(tag, index as usize, &data),
        )
    }

    /// Starts the conversions and arithmetic that `tilecosim gen --vectors` writes. `request` is
    /// its options as words, such as `ops=fma:FP32 sat=no count=100`. The settings are this
    /// instance's, and so is the seed unless the request has one.
    pub fn start_vectors(&mut self, request: &str) -> Result<()> {
        let options = self.board.options();
        let request = Request::parse(request, options.seed)?;
        self.vectors = Some(Box::new(Vectors::new(&options.settings, request)?));
        Ok(())
    }

    /// The next lane of that stimulus with the model's answer, or None after the last.
    pub fn next_vector(&mut self) -> Result<Option<(Lane, Answer)>> {
        let vectors =
            self.vectors.as_mut().ok_or_else(|| Error::usage("call start_vectors first"))?;
        let Some(lane) = vectors.next() else { return Ok(None) };
        let answer = lane.expected(&self.board.options().settings)?.answer();
        Ok(Some((lane, answer)))
    }

    /// Makes the call that a trace records.
    pub(super) fn repeat_unit_call(&mut self, call: UnitCall) -> Result<Status> {
        match call {
            UnitCall::Lane { tag, question, cycle } => self.issue_lane(tag.0, &question, cycle),
            UnitCall::Answer { tag, lane, result, flags } => {
                let [result, flags] = [result, flags].map(|field| field.map(Into::into));
                self.answer_lane(tag.0, lane, Answer { result, flags })
            }
            UnitCall::Tile { tag, operation, cycle } => self.issue_tile(tag.0, &operation, cycle),
            UnitCall::Operand { tag, index, data: Matrix { dtype, rows, cols, bytes } } => {
                self.operand(tag.0, index, dtype, [rows, cols], &bytes)
            }
        }
    }

    /// Checks a whole vector file, and finishes the run. Its findings are listed at the end, when
    /// all the lines that bear on their causes are known.
    #[doc(hidden)]
    pub fn check_vectors(&mut self, reader: &mut Reader) -> Result<Status> {
        let mut check = || {
            while !self.board.is_stopped()
                && let Some(Vector { line, question, result, flags }) = reader.read()?
            {
                let (lane, answer) = (Lane::question(&question), Answer { result, flags });
                self.board.check_line(line, lane, answer).map_err(|error| reader.placed(error))?;
            }
            Ok(())
        };
        let checked = check();
        self.board.list_findings();
        checked.map_err(|error| self.refuse(error))?;
        self.finish()
    }
}
