//! One step: decode, execute, and trap on a fault.

use std::fmt::Display;
use std::sync::Arc;

use super::barg::{self, Barg};
use super::bits::ones;
use super::op::{Action, Cache, Op};
use super::pes::OtherPes;
use super::profile::Profile;
use super::queue::Queues;
use super::registers::{Registers, selected};
use super::system::{System, TILE_CAPACITY};
use super::tile::{Header, Unit};
use super::vector::Bodies;
use super::{FaultKind, Stop, names};
use crate::data::Bits;
use crate::data::memory::Memory;
use crate::data::record::{Effects, Instruction, Operation, Reg, Step};
use crate::data::tile::Tile;
use crate::isa::{self, Illegal, Revision};
use crate::settings::{Settings, TakenBoundary};
use crate::target::Machine;
use crate::{Error, Result};

/// The address of the next instruction, or why this one did not complete.
pub(super) type Flow = Result<u64, Stop>;

/// One instruction stream of a PTO or LinxISA core, and the memory as that stream sees it. It runs
/// on one PE, and drives the other three too unless they are streams of their own.
pub struct Core {
    ops: Cache,
    state: State,
}

/// Everything architectural.
#[derive(Clone)]
pub(super) struct State {
    pub revision: Revision,
    pub profile: &'static Profile,
    pub settings: Arc<Settings>,
    /// The address of the running instruction, until it completes.
    pub pc: u64,
    pub registers: Registers,
    /// The number of the PE that runs the instructions.
    pub pe: usize,
    pub other_pes: OtherPes,
    pub system: System,
    pub barg: Barg,
    pub header: Header,
    /// The header of the block that the last trap to ring 0, or to ring 1, suspended.
    pub suspended: [Option<Arc<Header>>; 2],
    /// How far the frame instruction or MCOPY at the pc got before it faulted.
    pub progress: Option<u64>,
    /// The address of the line that LR reserved.
    pub reservation: Option<u64>,
    pub queues: Queues,
    pub tiles: Unit,
    pub memory: Memory,
    /// Not architectural: the bodies of vector blocks, decoded.
    pub bodies: Bodies,
}

impl Core {
    /// A core out of reset.
    pub fn new(revision: Revision, settings: &Settings) -> Self {
        let mut state = State {
            revision,
            profile: Profile::of(revision),
            settings: Arc::new(settings.clone()),
            pc: 0,
            registers: Registers::default(),
            pe: 0,
            other_pes: OtherPes::default(),
            system: System::default(),
            barg: Barg::default(),
            header: Header::default(),
            suspended: [None, None],
            progress: None,
            reservation: None,
            queues: Queues::default(),
            tiles: Unit::default(),
            memory: Memory::default(),
            bodies: Bodies::default(),
        };
        let capacity = settings.pto_tiles.tile_capacity;
        if capacity != 0 && capacity != state.system.get(TILE_CAPACITY).value {
            state.system.set(TILE_CAPACITY, capacity);
        }
        Self { ops: Cache::default(), state }
    }
}

/// The word at `pc` and its length in bytes, unless it has unknown bits.
#[inline]
pub fn fetch(revision: Revision, memory: &Memory, pc: u64) -> Option<(u64, u8)> {
    let mut bytes = [0; 8];
    let unknown = memory.read(pc, &mut bytes);
    let bits = u64::from_le_bytes(bytes);
    let length = isa::length(revision, bits);
    let is_known = unknown.iter().take(length).all(|&mask| mask == 0);
    is_known.then_some((bits & ones(8 * length as u32), length as u8))
}

impl State {
    #[inline]
    fn execute(&mut self, op: &Op, step: &mut Step) -> Flow {
        step.own.operation = Some(Operation::named(op.decoded.form.mnemonic));
        let flow = match op.action {
            Action::Scalar(scalar) => self.scalar(scalar, op, step),
            Action::Command(command) => self.command(command, op, step),
        };
        if op.destinations[1] != 0 && self.profile.double_write_is_open {
            self.registers.blur_double_write(&mut step.own);
        }
        flow
    }

    /// What a word that does not decode raises.
    #[cold]
    fn reject(&mut self, illegal: &Illegal, bytes: u8) -> Stop {
        if !self.profile.is_complete && bytes == 8 {
            return Error::unmodelled(
                "64-bit instructions other than L.BSTOP and those of vector bodies",
            )
            .into();
        }
        // A misplaced instruction faults for that, before its reserved field is looked at.
        if let Illegal::Reserved { form, .. } = illegal
            && let Err(stop) = self.check_form_placement(form)
        {
            return stop.within(form.mnemonic);
        }
        FaultKind::IllegalInstruction.because(illegal)
    }

    /// Faults if any of the selectors in `mask` is a queue slot that was never filled.
    #[inline]
    pub fn check_filled(&self, mask: u32) -> Result<(), Stop> {
        match self.registers.empty & mask {
            0 => Ok(()),
            empty => Err(FaultKind::IllegalInstruction
                .because(format_args!("source {} is empty", first_name(empty)))),
        }
    }

    /// Refuses to go on if the selectors in `mask`, which give `what`, have unknown bits.
    #[inline]
    pub fn check_known(&self, mask: u32, what: &str) -> Result<(), Stop> {
        match self.registers.unknown & mask {
            0 => Ok(()),
            unknown => Err(steered(what, first_name(unknown))),
        }
    }

    /// The value of a source that gives `what`, and so must be known.
    #[inline]
    pub fn known(&self, selector: u8, what: &str) -> Result<u64, Stop> {
        self.check_known(1 << selector, what)?;
        Ok(self.registers.value(selector))
    }

    /// Records the flags of an instruction or a block, and makes them sticky.
    pub fn raise(&mut self, flags: Bits, effects: &mut Effects) {
        if flags != Bits::default() {
            let before = self.system.status();
            self.system.raise(flags);
            effects.flags = Some(flags);
            effects.status_changed = self.system.status().surely_differs(before);
        }
    }

    #[inline]
    fn close(&self, effects: &mut Effects) {
        effects.next_pc = Some(self.pc.into());
        effects.status = Some(self.system.status());
    }
}

#[cold]
fn first_name(selectors: u32) -> String {
    names::reg_name(selected(selectors.trailing_zeros() as u8))
}

/// The error for a volatile or don't-care value that decides what the machine does.
#[cold]
pub(super) fn steered(what: &str, source: impl Display) -> Stop {
    Error::unmodelled(format_args!("{what} comes from {source}, which has unknown bits")).into()
}

/// `Fault_InstructionPC` for an odd target.
#[inline]
pub(super) fn check_target(target: u64) -> Flow {
    match target & 1 {
        0 => Ok(target),
        _ => Err(FaultKind::InstructionPc.at(target, format_args!("target {target:#x} is odd"))),
    }
}

impl Machine for Core {
    fn step(&mut self, instruction: &Instruction, step: &mut Step) -> Result<()> {
        let &Instruction::Word { value, bytes } = instruction else {
            return Err(Error::usage("this target takes instruction words, not text"));
        };
        let state = &mut self.state;
        let before = state.barg;
        state.system.cycle = state.system.cycle.wrapping_add(1);
        state.other_pes.decide(state.registers.gprs());
        let flow = match self.ops.get(state.revision, value, bytes) {
            _ if let Some(start) = step.given.as_ref().and_then(|given| given.own_start) => {
                state.start_own_tile(start, value, step)
            }
            Ok(op) => state.execute(op, step),
            Err(illegal) => Err(state.reject(&illegal, bytes)),
        };
        let flow = match flow {
            Ok(next) if state.settings.core.taken_boundary == TakenBoundary::Skipped => {
                state.skip_boundary(next, step)
            }
            // The usual case leaves at once: a copy of `flow` would stall on its fresh stores.
            Ok(next) => {
                state.pc = next;
                state.close(&mut step.own);
                return Ok(());
            }
            flow => flow,
        };
        match flow {
            Ok(next) => state.pc = next,
            Err(stop) => {
                // A tile block's fault already names its operation.
                let name = step.own.operation.filter(|_| !step.ended_block).map(|own| own.name);
                let stop = match stop {
                    Stop::Fault(fault) if state.barg.is(barg::HAS_FIXUP) => {
                        let what = format_args!("the fix-up code of a block ({})", fault.rule);
                        Error::unmodelled(what).into()
                    }
                    stop => stop,
                };
                match name.into_iter().fold(stop, Stop::within) {
                    Stop::Fault(fault) => state.trap(*fault, step),
                    Stop::Error(error) => {
                        state.barg = before;
                        state.system.cycle = state.system.cycle.wrapping_sub(1);
                        step.clear();
                        return Err(*error);
                    }
                }
            }
        }
        state.close(&mut step.own);
        Ok(())
    }

    fn inject_trap(&mut self, cause: u64, argument: u64, step: &mut Step) -> Result<()> {
        self.state.inject_trap(cause, argument, step)?;
        self.state.close(&mut step.own);
        Ok(())
    }

    fn take_results(&mut self, answer: &Effects, effects: &mut Effects) -> Result<()> {
        self.state.take_results(answer, effects)
    }

    fn note_outside_write(&mut self, at: u64, length: usize) {
        self.state.break_reservation(at, length);
    }

    fn fork(&self) -> Box<dyn Machine> {
        Box::new(Self { ops: Cache::default(), state: self.state.clone() })
    }

    fn pc(&self) -> u64 {
        self.state.pc
    }

    fn set_pc(&mut self, pc: u64) {
        if std::mem::replace(&mut self.state.pc, pc) != pc {
            self.state.progress = None;
        }
    }

    fn status(&self) -> u64 {
        self.state.system.status().value
    }

    fn set_status(&mut self, status: u64) {
        self.state.system.set_status(status.into());
    }

    fn reg(&self, reg: Reg) -> Result<u64> {
        self.state.check_is_own(reg)?;
        self.state.reg(reg).ok_or_else(|| names::missing(reg))
    }

    fn set_reg(&mut self, reg: Reg, value: u64) -> Result<()> {
        self.state.check_is_own(reg)?;
        self.state.set_reg(reg, value).ok_or_else(|| names::missing(reg))
    }

    fn regs(&self) -> Vec<(Reg, u64)> {
        self.state.regs()
    }

    fn memory(&self) -> &Memory {
        &self.state.memory
    }

    fn memory_mut(&mut self) -> &mut Memory {
        &mut self.state.memory
    }

    fn tile(&self, name: &str) -> Result<Arc<Tile>> {
        self.state.tiles.tile(&self.state.tile_name(name)?)
    }

    fn set_tile(&mut self, name: &str, tile: Arc<Tile>) -> Result<()> {
        self.state.tiles.set_tile(&self.state.tile_name(name)?, tile)
    }

    fn tiles(&self) -> Vec<(String, Arc<Tile>)> {
        self.state.tiles.tiles()
    }
}
