//! The model with its recent past. A checkpoint now and then, and the inputs since, rebuild the
//! state before any open instruction, so a passing run pays only for noting each input.

use std::collections::VecDeque;
use std::ops::RangeBounds;

use crate::Result;
use crate::data::record::Step;
use crate::target::{Input, Model};

/// The work between checkpoints, in scalar steps. It bounds the time to rebuild a state.
const CHECKPOINT_WORK: u64 = 1 << 14;
/// The bytes of data that count as one scalar step.
const BYTES_PER_STEP: usize = 32;
/// The inputs kept for a mismatch's history, beyond those that are needed.
const HISTORY: u64 = 64;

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
        // Dropping a checkpoint frees many tiles at once. glibc would return them to the kernel and
        // fault them in again, unless it has seen a larger block freed (mallopt(3)).
        drop(std::hint::black_box(Vec::<u8>::with_capacity(4 << 20)));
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
        while self.checkpoints.get(1).is_some_and(|next| next.0 <= needed) {
            self.checkpoints.pop_front();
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
        let positions = self.inputs.iter().enumerate();
        let within =
            positions.filter(move |(index, _)| range.contains(&(self.start + *index as u64)));
        within.map(|(_, input)| input)
    }

    /// The model as it was before `position`, which is no older than the last checkpoint needed.
    pub fn before(&self, position: Position) -> Model {
        let checkpoint = self.checkpoints.iter().rfind(|checkpoint| checkpoint.0 <= position);
        let (from, model) = checkpoint.expect("an open instruction keeps its checkpoint");
        let (mut model, mut step) = (model.fork(), Step::default());
        for input in self.inputs(*from..position) {
            step.clear();
            model.feed(input, &mut step).expect("the model took this input before");
        }
        model
    }

    /// Goes back to before `position`, and returns the inputs that were undone.
    pub fn rewind(&mut self, position: Position) -> VecDeque<Input> {
        self.model = self.before(position);
        self.checkpoints.retain(|checkpoint| checkpoint.0 <= position);
        self.inputs.split_off((position - self.start) as usize)
    }
}
