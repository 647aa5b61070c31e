//! The loop that runs a body on one group.

use super::bind::illegal;
use super::body::Body;
use super::group::Group;
use super::instruction::{Action, Instruction, Target};
use super::memory::Lines;
use super::observer::Observer;
use super::races::Races;
use super::tiles::Tiles;
use super::{Launch, ScalarUnit};
use crate::Error;
use crate::data::Bits;
use crate::num::Flags;
use crate::target::block_isa::machine::steered;
use crate::target::block_isa::op::{self, Op};
use crate::target::block_isa::scalar::Scalar;
use crate::target::block_isa::{FaultKind, Stop};

/// What the groups of a block share.
pub struct Block<'a> {
    pub launch: &'a Launch<'a>,
    pub scalar_unit: &'a mut dyn ScalarUnit,
    pub tiles: Tiles<'a>,
    pub memory: Lines<'a>,
    pub races: Races,
    pub outputs: Vec<Bits>,
    pub flags: Flags,
    /// Some lane computed on don't-cares, and so could have raised any flag.
    pub flags_are_unknown: bool,
    /// The instructions that the finished groups ran.
    pub steps: u64,
    pub fast_steps: u64,
    pub observer: Option<Box<Observer>>,
    /// An observed block keeps to the plain paths, which are the meaning.
    pub takes_fast_paths: bool,
}

impl Block<'_> {
    #[inline]
    pub fn raise(&mut self, flags: Flags) {
        self.flags |= flags;
    }
}

impl<const N: usize> Group<N> {
    /// Runs the body as group `number`.
    pub fn run(
        &mut self,
        body: &Body,
        number: u64,
        count: usize,
        block: &mut Block,
    ) -> Result<(), Stop> {
        self.start(block.launch, number, count);
        let choices = &block.launch.settings.vector;
        let limit = choices.vector_group_steps.min(choices.vector_block_steps - block.steps);
        let (mut index, mut steps) = (0, 0);
        loop {
            let instruction = &body.instructions[index];
            steps += 1;
            let flow = match block.observer {
                _ if steps > limit => Err(out_of_steps(block)),
                None => self.step(body, instruction, index, block),
                Some(_) => self.observed_step(body, instruction, index, block),
            };
            match flow {
                Ok(END) => break,
                Ok(next) => index = next,
                Err(stop) => return Err(self.placed(stop, instruction)),
            }
        }
        block.steps += steps;
        Ok(())
    }

    #[cold]
    fn placed(&self, stop: Stop, instruction: &Instruction) -> Stop {
        stop.within(format_args!(
            "group {}, {:#x} `{}`",
            self.number,
            instruction.pc,
            instruction.text()
        ))
    }

    /// Executes the instruction at `index`, and gives the index of the next, or [`END`].
    #[inline(always)]
    pub fn step(
        &mut self,
        body: &Body,
        instruction: &Instruction,
        index: usize,
        block: &mut Block,
    ) -> Result<usize, Stop> {
        let is_doubtful = self.take_sources(instruction, block)?;
        match &instruction.action {
            Action::Branch(holds, target) => {
                let [left, right] = self.steering(instruction, is_doubtful)?;
                if holds(left, right) {
                    return arrive(*target, instruction.operand);
                }
            }
            Action::JumpRegister => {
                let [left, right] = self.steering(instruction, is_doubtful)?;
                let target = left.wrapping_add(right);
                return arrive(body.index_of(target), target);
            }
            Action::Stop if self.open_bridges == 0 => return Ok(END),
            Action::Stop => return Err(illegal("a .brg load has no .brg store")),
            Action::Refused(stop) => return Err(stop.clone()),
            Action::Word(op) => self.word(op, instruction, is_doubtful, block)?,
            Action::Reduce(reduction) => self.reduce(reduction, instruction, block)?,
            Action::Shuffle(shuffle) => self.shuffle(*shuffle, instruction)?,
            _ if N == 1 || instruction.once => {
                self.compute::<1>(instruction, is_doubtful, block)?
            }
            _ if block.takes_fast_paths && !is_doubtful && self.try_fast(instruction, block) => {}
            _ => self.compute_rows(instruction, is_doubtful, block)?,
        }
        Ok(index + 1)
    }

    /// Kept apart, so that its rows of temporaries do not weigh on scalar instructions.
    #[inline(never)]
    fn compute_rows(
        &mut self,
        instruction: &Instruction,
        is_doubtful: bool,
        block: &mut Block,
    ) -> Result<(), Stop> {
        self.compute::<N>(instruction, is_doubtful, block)
    }

    #[inline(always)]
    fn compute<const M: usize>(
        &mut self,
        instruction: &Instruction,
        is_doubtful: bool,
        block: &mut Block,
    ) -> Result<(), Stop> {
        match &instruction.action {
            Action::Integer(function) => self.integer::<M>(*function, instruction, is_doubtful),
            Action::Numeric(numeric) => {
                self.numeric::<M>(numeric, instruction, is_doubtful, block)?
            }
            Action::Load(access) => self.load::<M>(access, instruction, is_doubtful, block)?,
            Action::Store(access) => self.store::<M>(access, instruction, is_doubtful, block)?,
            Action::Atomic(access, function) => {
                self.atomic::<M>(access, *function, instruction, block)?
            }
            _ => unreachable!("the group's own loop runs the others"),
        }
        Ok(())
    }

    /// A word of the scalar instruction set. Plain arithmetic is done here, for speed.
    #[inline(always)]
    fn word(
        &mut self,
        op: &Op,
        instruction: &Instruction,
        is_doubtful: bool,
        block: &mut Block,
    ) -> Result<(), Stop> {
        if let (op::Action::Scalar(Scalar::Alu(function, _)), Target::Scalar(queue)) =
            (op.action, instruction.target)
            && !is_doubtful
            && op.destinations[1] == 0
        {
            let [a, b, c] = instruction.sources.each_ref().map(|it| self.read::<1>(it)[0]);
            self.push_scalar(queue, function(a, op.right(b), c, op).0.into());
            return Ok(());
        }
        let (pushes, flags) =
            block.scalar_unit.execute(op, instruction.pc, self.scalar_queues())?;
        pushes.into_iter().for_each(|(queue, bits)| self.push_scalar(queue, bits));
        block.raise(Flags::from_bits_truncate((flags.value & !flags.unknown) as u8));
        block.flags_are_unknown |= flags.unknown != 0;
        Ok(())
    }

    /// The two sources that decide where the group goes next.
    #[inline(always)]
    fn steering(&self, instruction: &Instruction, is_doubtful: bool) -> Result<[u64; 2], Stop> {
        if is_doubtful {
            return Err(steered("the branch", "a register"));
        }
        Ok([0, 1].map(|index| self.read::<1>(&instruction.sources[index])[0]))
    }
}

/// What [`Group::step`] gives when the body stops.
const END: usize = usize::MAX;

#[inline(always)]
fn arrive(index: Option<u32>, target: u64) -> Result<usize, Stop> {
    index.map(|index| index as usize).ok_or_else(|| {
        FaultKind::InstructionPc
            .at(target, format_args!("{target:#x} is no instruction of this body"))
    })
}

#[cold]
fn out_of_steps(block: &Block) -> Stop {
    let choices = &block.launch.settings.vector;
    let (whole, name, limit) =
        match choices.vector_block_steps - block.steps < choices.vector_group_steps {
            true => ("block", "vector_block_steps", choices.vector_block_steps),
            false => ("group", "vector_group_steps", choices.vector_group_steps),
        };
    Error::limit(format_args!(
        "the {whole} has not ended after the limit of {limit} instructions (setting {name})"
    ))
    .into()
}
