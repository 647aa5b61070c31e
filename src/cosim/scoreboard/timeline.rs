//! The model with its recent past. A checkpoint now and then, and the inputs since, rebuild the
//! state before any open instruction, so a passing run pays only for noting each input.

use std::collections::VecDeque;
use std::ops::{Bound, RangeBounds};

use crate::Result;
use crate::data::record::Step;
use crate::target::{Input, Model};

/// The work between checkpoints, in scalar steps. It bounds the time to rebuild a state.
const CHECKPOINT_WORK: u64 = 1 << 14;
/// The bytes of data that count as one scalar step.
const BYTES_PER_STEP: usize = 32;
/// The inputs kept for a mismatch's history, beyond those that are needed.
const HISTORY: u64 = 64;
/// The most checkpoints. With more, every second one goes.
const MAX_CHECKPOINTS: usize = 64;
/// A rewind leaves no checkpoints in a stretch of fewer inputs than this.
const SHORT_REPLAY: u64 = 16;

/// An input's place in the run: how many came before it.
pub type Position = u64;

pub struct Timeline {
    pub model: Model,
    inputs: VecDeque<Input>,
    /// The position of `inputs[0]`.
    start: Position,
    /// The state before each of these positions, oldest first. Never empty.
    checkpoints: VecDeque<(Position, Model)>,
    work: u64,
}

impl Timeline {
    pub fn new(model: Model) -> Self {
        let checkpoints = [(0, model.fork())].into();
        Self { model, inputs: VecDeque::new(), start: 0, checkpoints, work: 0 }
    }

    /// The position of the next input.
    #[inline]
    pub fn end(&self) -> Position {
        self.start + self.inputs.len() as u64
    }

    /// Feeds the model. An input that it refuses is not kept.
    #[inline]
    pub fn feed(&mut self, input: Input, step: &mut Step) -> Result<()> {
        self.model.feed(&input, step)?;
        self.keep(input, step);
        Ok(())
    }

    /// Notes an input that the model has just taken, and that gave `step`.
    #[inline]
    pub fn keep(&mut self, input: Input, step: &Step) {
        let mut bytes = step.own.loads.len() + step.own.stores.len();
        if step.ended_block {
            bytes += step.block.data().map(|(_, run)| run.bytes.len()).sum::<usize>();
            self.work += step.block.body.as_ref().map_or(0, |body| body.steps.min(CHECKPOINT_WORK));
        } else if let Input::Setup(setup) = &input {
            bytes += setup.size();
        }
        self.work += 1 + (bytes / BYTES_PER_STEP) as u64;
        self.inputs.push_back(input);
    }

    /// Whether it is time for a [`checkpoint`](Self::checkpoint). A copy of the model costs a
    /// little for each page of memory, so a larger memory is copied more rarely.
    #[inline]
    pub fn wants_checkpoint(&self) -> bool {
        self.work >= CHECKPOINT_WORK
            && self.work >= self.model.machine.memory().footprint_bytes() >> 10
    }

    /// Notes the present state, and forgets what no position from `needed` on depends on.
    pub fn checkpoint(&mut self, needed: Position) {
        self.work = 0;
        self.checkpoints.push_back((self.end(), self.model.fork()));
        self.forget(needed);
    }

    fn forget(&mut self, needed: Position) {
        while self.checkpoints.get(1).is_some_and(|next| next.0 <= needed) {
            self.checkpoints.pop_front();
        }
        if self.checkpoints.len() > MAX_CHECKPOINTS {
            // The newest stays, and so does the oldest, from which every state can be rebuilt.
            let (count, mut index) = (self.checkpoints.len(), 0);
            self.checkpoints.retain(|_| {
                index += 1;
                index % 2 == 1 || index == count
            });
        }
        let start = self.checkpoints[0].0.saturating_sub(HISTORY).max(self.start);
        self.inputs.drain(..(start - self.start) as usize);
        self.start = start;
    }

    /// The inputs in `range` that are still kept.
    pub fn inputs(
        &self,
        range: impl RangeBounds<Position>,
    ) -> impl DoubleEndedIterator<Item = &Input> {
        let index =
            |position: Position| (position.clamp(self.start, self.end()) - self.start) as usize;
        let first = match range.start_bound() {
            Bound::Included(&first) => index(first),
            Bound::Excluded(&before) => index(before + 1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => index(last + 1),
            Bound::Excluded(&end) => index(end),
            Bound::Unbounded => self.inputs.len(),
        };
        self.inputs.range(first..end.max(first))
    }

    /// The model as it was before `position`, which is no older than the last checkpoint needed.
    pub fn before(&self, position: Position) -> Model {
        let checkpoint = self.checkpoints.iter().rfind(|checkpoint| checkpoint.0 <= position);
        let (from, model) = checkpoint.expect("an open instruction keeps its checkpoint");
        let mut model = model.fork();
        self.replay(&mut model, *from..position);
        model
    }

    fn replay(&self, model: &mut Model, range: std::ops::Range<Position>) {
        let mut step = Step::default();
        for input in self.inputs(range) {
            step.clear();
            model.feed(input, &mut step).expect("the model took this input before");
        }
    }

    /// Goes back to before `position`, and returns the inputs that were undone. It leaves
    /// checkpoints on its way, closer and closer together, so that the next rewind has little to run
    /// again, whether it goes to a later place or a slightly earlier one.
    pub fn rewind(&mut self, position: Position, needed: Position) -> VecDeque<Input> {
        self.checkpoints.retain(|checkpoint| checkpoint.0 <= position);
        let (from, model) = self.checkpoints.back().expect("an open instruction keeps one");
        let (mut from, mut model) = (*from, model.fork());
        while from < position {
            let left = position - from;
            let to = if left < SHORT_REPLAY { position } else { from + left / 2 };
            self.replay(&mut model, from..to);
            self.checkpoints.push_back((to, model.fork()));
            from = to;
        }
        self.model = model;
        let undone = self.inputs.split_off((position - self.start) as usize);
        self.forget(needed);
        undone
    }
}
