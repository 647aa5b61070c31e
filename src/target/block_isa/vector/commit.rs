//! A vector block in the machine: its header words, and B.TEXT, which runs and commits it.

use super::body::Body;
use super::{Finished, Launch, MAX_SOURCES, ScalarUnit, VectorHeader};
use crate::data::Bits;
use crate::data::record::{Effects, Operand, Operation, Reg, Step};
use crate::isa::Decoded;
use crate::num::DType;
use crate::target::block_isa::machine::State;
use crate::target::block_isa::op::{Action, Op};
use crate::target::block_isa::registers::{PUSH_U, T1};
use crate::target::block_isa::{FaultKind, Stop, barg};

/// The most results of a block, its stack included.
const MAX_RESULTS: usize = 4;

/// Runs scalar words on a copy of the machine, which is made when the first one comes.
struct Scratch<'a> {
    machine: &'a State,
    copy: Option<Box<State>>,
}

impl ScalarUnit for Scratch<'_> {
    fn execute(
        &mut self,
        op: &Op,
        pc: u64,
        slots: &[Bits],
    ) -> Result<(Vec<(u8, Bits)>, Bits), Stop> {
        let Action::Scalar(scalar) = op.action else { unreachable!("a body binds no command so") };
        let state = self.copy.get_or_insert_with(|| self.machine.clone().into());
        state.pc = pc;
        (T1..).zip(slots).for_each(|(selector, &bits)| state.registers.set(selector, bits));
        let mut step = Step::default();
        state.scalar(scalar, op, &mut step)?;
        let pushes = step
            .own
            .regs
            .iter()
            .map(|write| (u8::from(write.reg == Reg(PUSH_U.into())), write.bits));
        Ok((pushes.collect(), step.own.flags.unwrap_or_default()))
    }
}

impl State {
    /// Adds a word to the header of a vector block, or faults and changes nothing.
    pub(in crate::target::block_isa) fn add_to_vector_header(
        &mut self,
        word: Decoded,
    ) -> Result<(), Stop> {
        let mut vector = self.header.vector.clone().expect("the caller has seen it");
        if let Some(rest) = vector.take(word)? {
            let registers = &self.registers;
            self.header.add(self.revision, &rest, &|selector| Ok(registers.bits(selector)))?;
        }
        self.header.vector = Some(vector);
        Ok(())
    }

    /// Runs the open vector block and publishes its results. On failure nothing has changed.
    pub(in crate::target::block_isa) fn commit_vector(
        &mut self,
        vector: &VectorHeader,
        step: &mut Step,
    ) -> Result<(), Stop> {
        let start = vector
            .body
            .ok_or_else(|| FaultKind::BundleControl.because("it ends with no B.TEXT"))?;
        let operands = self.tiles.vector_operands(&self.header, &self.settings)?;
        if operands.sources.len() > MAX_SOURCES
            || operands.results.len() + usize::from(vector.stack.is_some()) > MAX_RESULTS
        {
            return Err(FaultKind::BundleControl.because(format_args!(
                "it may have {MAX_SOURCES} source tiles, and {MAX_RESULTS} results, the stack included"
            )));
        }
        let body = self.bodies.get(self.revision, &self.settings, &self.memory, start)?;
        check_queues(vector, &body)?;
        let inputs: Vec<_> =
            vector.inputs.iter().map(|&number| self.registers.bits(number)).collect();
        let output = |&number: &u8| (Reg(number.into()), self.registers.bits(number));
        let launch = Launch {
            settings: &self.settings,
            memory: &self.memory,
            reaches_memory: vector.reaches_memory(),
            is_parallel: vector.is_parallel(),
            is_flat: self.barg.is(barg::REDUCES),
            bounds: operands.bounds,
            sources: operands.sources.iter().map(|source| source.tile.clone()).collect(),
            results: operands.results,
            stack: vector.stack,
            inputs: &inputs,
            outputs: vector.outputs.iter().map(output).collect(),
            detailed: step.detailed,
            inquiry: step.inquiry.as_deref(),
        };
        let finished = super::run(&body, &launch, &mut Scratch { machine: self, copy: None })?;

        if step.detailed {
            let tiles = operands.sources.into_iter().map(|source| Operand::Tile {
                name: source.name.into(),
                tile: source.tile,
                lanewise: false,
            });
            let scalars = inputs.iter().enumerate().map(|(index, bits)| Operand::Scalar {
                name: format!("ri{index}").into(),
                dtype: DType::U64,
                bits: bits.value,
            });
            step.block.operands = tiles.chain(scalars).collect();
        }
        self.publish_vector(vector, finished, &mut step.block);
        Ok(())
    }

    fn publish_vector(&mut self, vector: &VectorHeader, finished: Finished, effects: &mut Effects) {
        self.tiles.publish_vector(vector.name, &self.header, finished.tiles, effects);
        for (&number, bits) in vector.outputs.iter().zip(finished.outputs) {
            self.registers.write(number, bits, effects);
        }
        self.memory.apply(&finished.stores);
        effects.operation = Some(Operation::named(vector.name));
        effects.flags = Some(finished.flags).filter(|&flags| flags != Bits::default());
        effects.loads = finished.loads;
        effects.stores = finished.stores;
        effects.body = Some(finished.body_run.into());
    }
}

fn check_queues(vector: &VectorHeader, body: &Body) -> Result<(), Stop> {
    match vector.has_two_queues.then(|| body.first_use_of_upper_queues()).flatten() {
        None => Ok(()),
        Some(user) => Err(FaultKind::IllegalInstruction.because(format_args!(
            "{:#x} `{}`: under VS8 a body has only vt and vu",
            user.pc,
            user.text()
        ))),
    }
}
