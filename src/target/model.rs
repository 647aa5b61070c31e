//! A machine as the checker drives it: fed with retired instructions and backdoor changes.

use std::sync::Arc;

use super::block_isa::names;
use super::own::Extras;
use crate::data::Ranges;
use crate::data::record::{Chunk, Effects, Instruction, Reg, Setup, Step};
use crate::data::tile::Tile;
use crate::settings::Settings;
use crate::target::Machine;
use crate::{Error, Isa, Result};

/// The largest tile that the backdoor creates.
const MAX_TILE_BYTES: u32 = 1 << 20;

/// One thing that happened to the model.
#[derive(Clone, Debug)]
pub enum Input {
    Step { number: u64, tag: u64, pc: u64, instruction: Instruction },
    Setup(Box<Setup>),
}

/// A machine, and what the bench has said about it.
pub struct Model {
    pub machine: Box<dyn Machine>,
    /// Until something sets the pc, the first instruction may retire anywhere.
    pub pc_is_set: bool,
    code: Ranges,
    pub volatile_regs: Vec<Reg>,
    pub extras: Extras,
    isa: Isa,
}

impl Model {
    pub fn new(settings: &Settings) -> Self {
        Self {
            machine: super::machine(settings),
            pc_is_set: false,
            code: Ranges::default(),
            volatile_regs: Vec::new(),
            extras: Extras::default(),
            isa: settings.isa,
        }
    }

    /// The model of one of several PEs that are streams of their own.
    pub fn of_pe(settings: &Settings, pe: usize) -> Self {
        let mut model = Self::new(settings);
        if pe > 0 {
            let numbered = model.machine.set_reg(names::PE_NUMBER, pe as u64);
            numbered.expect("a target with several streams has PEs");
        }
        model
    }

    pub fn fork(&self) -> Self {
        Self {
            machine: self.machine.fork(),
            code: self.code.clone(),
            volatile_regs: self.volatile_regs.clone(),
            extras: self.extras.clone(),
            ..*self
        }
    }

    /// Resets the machine of PE `pe`. Memory stays, as does all that the bench has said about it.
    pub fn reset(&mut self, settings: &Settings, pe: usize) {
        let memory = std::mem::take(self.machine.memory_mut());
        self.machine = Self::of_pe(settings, pe).machine;
        *self.machine.memory_mut() = memory;
        self.pc_is_set = false;
        self.extras.answer = None;
        self.extras.offers = None;
    }

    /// Whether a loaded program covers this address.
    #[inline]
    pub fn is_code(&self, pc: u64) -> bool {
        self.code.contains(pc)
    }

    /// Whether an instruction's result is one that only the DUT knows.
    #[inline]
    pub fn takes_from_dut(&self, expected: &Effects) -> bool {
        expected.regs.iter().any(|write| write.bits.unknown != 0)
            || self.has_volatile_data(expected)
    }

    /// Whether an instruction makes a tile or a store from what it loads from volatile memory.
    #[inline]
    pub fn has_volatile_data(&self, expected: &Effects) -> bool {
        if expected.loads.is_empty() || !expected.regs.is_empty() || !expected.writes() {
            return false;
        }
        let memory = self.machine.memory();
        memory.has_volatile()
            && expected.loads.runs().any(|run| memory.is_volatile(run.at, run.bytes.len()))
    }

    #[inline]
    pub fn feed(&mut self, input: &Input, step: &mut Step) -> Result<()> {
        match input {
            Input::Step { pc, instruction, .. } => self.step(*pc, instruction, step),
            Input::Setup(setup) => self.set_up(setup, step),
        }
    }

    #[inline]
    pub fn step(&mut self, pc: u64, instruction: &Instruction, step: &mut Step) -> Result<()> {
        if self.machine.pc() != pc {
            self.machine.set_pc(pc);
        }
        if self.extras.is_empty() {
            self.machine.step(instruction, step)?;
        } else {
            self.extras.step(&mut *self.machine, instruction, step)?;
        }
        self.pc_is_set = step.own.next_pc.is_none_or(|next| next.unknown == 0);
        for &volatile in &self.volatile_regs {
            let was_read = step.own.control_read == Some(volatile);
            for write in step.own.regs.iter_mut().filter(|write| was_read || write.reg == volatile)
            {
                write.bits.unknown = u64::MAX;
            }
        }
        Ok(())
    }

    pub fn set_up(&mut self, setup: &Setup, step: &mut Step) -> Result<()> {
        let machine = &mut self.machine;
        match setup {
            Setup::Memory(data) | Setup::OutsideWrite(data) => {
                data.check()?;
                machine.memory_mut().write(data.at.0, &data.bytes, &data.unknown);
            }
            Setup::Code { first, last } => self.code.insert(first.0..=last.0),
            Setup::Pc(pc) => {
                machine.set_pc(pc.0);
                self.pc_is_set = true;
            }
            Setup::Status(status) => machine.set_status(status.0),
            Setup::Reg { number, value } => machine.set_reg(Reg(*number), value.0)?,
            Setup::Tile { size: MAX_TILE_BYTES.., name, .. } => {
                return Err(Error::limit("a tile must be smaller than 1 MiB").at(name));
            }
            Setup::Tile { name, shape, size, data } => {
                let size = *size as usize;
                shape.check(size).map_err(|rule| Error::usage(rule).at(name))?;
                let blank = Tile { shape: *shape, bytes: vec![0; size], unknown: vec![0xff; size] };
                machine
                    .set_tile(name, overwritten(blank, data).map_err(|error| error.at(name))?)?;
            }
            Setup::TileData { name, data } => {
                // Setting a hand alone would push a copy.
                let name = &if name.trim().len() == 1 {
                    format!("{}#1", name.trim())
                } else {
                    name.clone()
                };
                let tile = Arc::unwrap_or_clone(machine.tile(name)?);
                machine.set_tile(name, overwritten(tile, data).map_err(|error| error.at(name))?)?;
            }
            Setup::VolatileMemory { first, last } => {
                machine.memory_mut().mark_volatile(first.0..=last.0);
            }
            Setup::VolatileReg { number } => {
                machine.reg(Reg(*number))?;
                if !self.volatile_regs.contains(&Reg(*number)) {
                    self.volatile_regs.push(Reg(*number));
                }
            }
            Setup::Trap { cause, argument } => machine.inject_trap(cause.0, argument.0, step)?,
            Setup::Declare(declaration) => self.extras.declarations.add(self.isa, declaration)?,
            Setup::Answer(answer) => self.extras.answer = Some(Arc::new(answer.clone())),
            Setup::Offers(offers) => {
                offers.iter().try_for_each(|offer| offer.check())?;
                self.extras.offers = Some(offers[..].into());
            }
        }
        Ok(())
    }
}

fn overwritten(mut tile: Tile, data: &Chunk) -> Result<Arc<Tile>> {
    data.check()?;
    let range = tile.range(data.at.0, data.bytes.len())?;
    tile.bytes[range.clone()].copy_from_slice(&data.bytes);
    tile.unknown.resize(tile.bytes.len(), 0);
    tile.unknown[range.clone()].fill(0);
    tile.unknown[range][..data.unknown.len()].copy_from_slice(&data.unknown);
    if crate::data::all_zero(&tile.unknown) {
        tile.unknown = Vec::new();
    }
    Ok(Arc::new(tile))
}

/// Adds the results of a tile block to the effects of its BSTART.
pub fn take_block(own: &mut Effects, mut block: Effects) {
    block.next_pc = own.next_pc;
    block.status = block.status.or(own.status);
    block.operation = block.operation.or(own.operation);
    block.regs.splice(..0, own.regs.drain(..));
    *own = block;
}
