//! The core's state, and what every instruction does before and after its own work.

use std::fmt::Display;
use std::sync::Arc;

use super::arithmetic::Arithmetic;
use super::mnemonic::Mnemonic;
use super::parse::{Argument, Cache, Decoded};
use super::register::{self, CTRL, ENDED, MASK, STATUS, reg_name};
use super::spellings::{Action, Function};
use super::status::{self, Raised, Unit};
use crate::data::Bits;
use crate::data::memory::Memory;
use crate::data::record::{Instruction, Operation, Reg, Step};
use crate::data::tile::Tile;
use crate::num::PlantedError;
use crate::settings::Settings;
use crate::settings::c220::{BadAccess, Choices, StatusClear};
use crate::target::Machine;
use crate::{Error, Result};

/// The size of the unified buffer, which is the memory from address 0.
pub const BUFFER_BYTES: u64 = 192 << 10;
/// Global memory is a second address space. Records and the backdoor have only one, so there its
/// addresses have this bit set.
pub const GLOBAL: u64 = 1 << 63;
pub const INSTRUCTION_BYTES: u64 = 4;
const MAX_WARNING_BYTES: usize = 1024;

/// One c220 vector core.
#[derive(Clone, Debug)]
pub struct Core {
    pub(super) choices: Choices,
    pub(super) planted_error: PlantedError,
    /// All the settings, if some are limited to certain operations.
    limited: Option<std::sync::Arc<Settings>>,
    pub(super) pc: u64,
    regs: [Bits; register::COUNT],
    /// The buffer, and global memory from [`GLOBAL`].
    pub(super) memory: Memory,
    cache: Cache,
}

/// Whether the instruction that gave `step` ended the kernel.
pub fn is_end(step: &Step) -> bool {
    step.own.operation.is_some_and(|operation| operation.name == "END")
}

/// Sets MASK as a DUT that ignored it would see it. A count is left alone, as it sets the repeats.
pub fn enable_all_lanes(machine: &mut dyn Machine) -> Result<()> {
    if machine.reg(CTRL)? & register::COUNTER_MODE == 0 {
        MASK.into_iter().try_for_each(|half| machine.set_reg(half, u64::MAX))?;
    }
    Ok(())
}

fn reset(choices: &Choices) -> [Bits; register::COUNT] {
    let mut regs = [Bits::default(); register::COUNT];
    regs[CTRL.0 as usize].value = choices.ctrl_reset.0;
    for half in MASK {
        regs[half.0 as usize].value = u64::MAX;
    }
    for reg in register::UNKNOWN_AT_RESET {
        regs[reg.0 as usize].unknown = u64::MAX;
    }
    regs
}

fn index(reg: Reg) -> Result<usize> {
    let index = Some(reg.0 as usize).filter(|&index| index < register::COUNT);
    index.ok_or_else(|| Error::usage(format_args!("c220 has no register {}", reg.0)))
}

fn no_tiles() -> Error {
    Error::usage("c220 has no tile registers; its vectors are in memory")
}

impl Core {
    /// A core at reset.
    pub fn new(settings: &Settings) -> Self {
        Self {
            choices: settings.c220,
            planted_error: settings.planted_error,
            limited: (!settings.limited.is_empty()).then(|| settings.clone().into()),
            pc: 0,
            regs: reset(&settings.c220),
            memory: Memory::default(),
            cache: Cache::default(),
        }
    }

    /// A register as an instruction reads it.
    #[inline]
    pub(super) fn get(&self, reg: Reg) -> Bits {
        let mut bits = self.regs[reg.0 as usize];
        if reg == STATUS {
            bits.unknown |= status::reserved(&self.choices);
        }
        bits
    }

    #[inline]
    pub(super) fn put(&mut self, reg: Reg, bits: impl Into<Bits>) {
        self.regs[reg.0 as usize] = bits.into();
    }

    fn execute(&mut self, Decoded { mnemonic, arguments }: Decoded, step: &mut Step) -> Result<()> {
        let before = self.regs[STATUS.0 as usize];
        if self.get(ENDED).value != 0 && self.choices.status_clear == StatusClear::AtLaunch {
            self.put(STATUS, 0);
        }
        let pc = self.pc;
        step.own.next_pc = Some(pc.wrapping_add(INSTRUCTION_BYTES).into());
        step.own.operation = Some(Operation::named(mnemonic.spelling.name));
        let mut execution =
            Execution { core: self, step, mnemonic, arguments, raised: Raised::default() };
        let outcome = execution.perform();
        let unit = execution.unit();
        let raised = execution.raised;
        if outcome.is_err() {
            self.put(STATUS, before);
            return outcome;
        }

        let status = &mut self.regs[STATUS.0 as usize];
        let mut flags = status::update(status, raised, unit, pc, &self.choices);
        step.own.status_changed = status.surely_differs(before);
        step.own.status = Some(self.get(STATUS));
        if flags != Bits::default() {
            flags.unknown |= status::reserved(&self.choices);
            step.own.flags = Some(flags);
        }
        self.pc = step.own.next_pc.unwrap_or_default().value;
        self.put(ENDED, u64::from(mnemonic.spelling.action == Action::End));
        Ok(())
    }
}

/// One instruction under way. It makes every check before it changes the core.
pub(super) struct Execution<'a> {
    pub core: &'a mut Core,
    pub step: &'a mut Step,
    pub mnemonic: Mnemonic,
    pub arguments: [Argument; 4],
    pub raised: Raised,
}

impl Execution<'_> {
    fn perform(&mut self) -> Result<()> {
        if let Some(rule) = self.mnemonic.illegality() {
            self.bad_access(rule)?;
        }
        match self.mnemonic.spelling.action {
            Action::Scalar(function) => self.scalar(function),
            Action::ScalarLogic(logic) => self.scalar_logic(logic)?,
            Action::Test => self.test(),
            Action::Select => self.select(),
            Action::MoveKeep => self.move_keep(),
            Action::Insert => self.insert_register(),
            Action::InsertImmediate => self.insert_immediate(),
            Action::SetBit(one) => self.set_bit(one),
            Action::Load => self.load()?,
            Action::Store => self.store()?,
            Action::Jump => self.jump(1.into()),
            Action::JumpIf => self.jump(self.core.get(register::CONDITION_FLAG)),
            Action::End => self.end(),
            Action::Nothing => {}
            Action::LoadMask => self.load_mask()?,
            Action::StoreMask => self.store_mask()?,
            Action::Vector(function) => self.vector(function)?,
            Action::VectorLogic(logic) => self.vector_logic(logic)?,
            Action::VectorTest => self.vector_test()?,
            Action::VectorSelect => self.vector_select()?,
            Action::Reduce(function, group) => self.reduce(function, group)?,
            Action::Sort => self.sort()?,
            Action::Merge => self.merge()?,
            Action::DequantiseBytes(parameters) => self.dequantise_bytes(parameters)?,
            Action::Rearrange(how) => self.rearrange(how)?,
            Action::SetAddresses => self.set_addresses(),
            Action::LoadAddresses => self.load_addresses()?,
            Action::MoveBlocks(route) => self.move_blocks(route)?,
            Action::MoveBytes(route) => self.move_bytes(route)?,
        }
        Ok(())
    }

    fn unit(&self) -> Unit {
        if self.mnemonic.spelling.name.starts_with('V') { Unit::Vector } else { Unit::Scalar }
    }

    /// The value of an operand.
    #[inline]
    pub fn value(&self, index: usize) -> Bits {
        match self.arguments[index] {
            Argument::Reg(reg) | Argument::At(reg) => self.core.get(reg),
            Argument::Immediate(value) => value.into(),
            Argument::Addresses(number) => u64::from(number).into(),
        }
    }

    /// The name of an operand, for reports.
    pub fn name(&self, index: usize) -> String {
        match self.arguments[index] {
            Argument::Reg(reg) => reg_name(reg).unwrap_or_default(),
            Argument::At(reg) => format!("[X{}]", reg.0),
            Argument::Immediate(value) => format!("#{value:#x}"),
            Argument::Addresses(number) => format!("VA{number}"),
        }
    }

    /// The value of an operand that decides what is read or written, and so must be known.
    pub fn known(&self, index: usize) -> Result<u64> {
        match self.value(index) {
            Bits { value, unknown: 0 } => Ok(value),
            Bits { unknown, .. } => Err(Error::unmodelled(format_args!(
                "{} decides what is accessed, but its bits {unknown:#x} are don't-cares",
                self.name(index)
            ))),
        }
    }

    #[inline]
    pub fn write(&mut self, reg: Reg, bits: Bits) {
        self.core.put(reg, bits);
        self.step.own.write_reg(reg, bits);
    }

    /// Prepares the instruction's arithmetic under CTRL, and describes it in the record.
    pub fn arithmetic(&mut self, function: Function) -> Arithmetic {
        let Core { choices, planted_error, .. } = *self.core;
        let ctrl = self.core.get(CTRL).value;
        let mut arithmetic =
            Arithmetic::new(function, &self.mnemonic, self.unit(), ctrl, choices, planted_error);
        if let Some(settings) = &self.core.limited {
            arithmetic = arithmetic.limited(settings);
        }
        self.step.own.operation = Some(arithmetic.describe());
        arithmetic
    }

    /// Describes an instruction that has a type and does no arithmetic.
    pub fn describe_types(&mut self) {
        let Mnemonic { spelling, from, to, .. } = self.mnemonic;
        let operation = Operation { types: Some((from, to)), ..Operation::named(spelling.name) };
        self.step.own.operation = Some(operation);
    }

    #[cold]
    pub fn warn(&mut self, message: impl Display) {
        self.step.warning = Some(match self.step.warning.take() {
            // One instruction can break a rule thousands of times.
            Some(earlier) if earlier.len() > MAX_WARNING_BYTES => earlier,
            Some(earlier) => format!("{earlier}; {message}"),
            None => message.to_string(),
        });
    }

    /// Reports a broken rule as `bad_access` says.
    #[cold]
    pub fn bad_access(&mut self, rule: impl Display) -> Result<()> {
        if self.core.choices.bad_access == BadAccess::Error {
            return Err(Error::usage(rule));
        }
        self.warn(rule);
        Ok(())
    }

    /// Checks that `length` bytes from `at` are aligned and inside the buffer.
    pub fn check_access(
        &mut self,
        what: impl Display,
        at: u64,
        length: u64,
        align: u64,
    ) -> Result<()> {
        if !at.is_multiple_of(align) {
            self.bad_access(format_args!(
                "rule V9: {what} at {at:#x} is not {align}-byte aligned"
            ))?;
        }
        if at.saturating_add(length) > BUFFER_BYTES {
            self.bad_access(format_args!(
                "rule V0: {what} spans {length} bytes from {at:#x}, \
                 but the buffer ends at {BUFFER_BYTES:#x}"
            ))?;
        }
        Ok(())
    }

    /// Reads memory and records the load. `unknown` is as long as `bytes`.
    pub fn read_memory(&mut self, at: u64, bytes: &mut [u8], unknown: &mut [u8]) {
        let found = self.core.memory.read(at, bytes);
        if found.is_empty() {
            unknown.fill(0)
        } else {
            unknown.copy_from_slice(&found)
        }
        self.step.own.loads.push(at, bytes, &found);
    }

    /// Writes memory and records the store.
    pub fn write_memory(&mut self, at: u64, bytes: &[u8], unknown: &[u8]) {
        self.core.memory.write(at, bytes, unknown);
        self.step.own.stores.push(at, bytes, unknown);
    }
}

impl Machine for Core {
    fn step(&mut self, instruction: &Instruction, step: &mut Step) -> Result<()> {
        let Instruction::Text(line) = instruction else {
            return Err(Error::usage("c220 takes assembly text: its encodings are not public"));
        };
        self.cache.decode(line).and_then(|decoded| self.execute(decoded, step))
    }

    fn inject_trap(&mut self, _: u64, _: u64, _: &mut Step) -> Result<()> {
        Err(Error::unmodelled("traps on c220, whose exceptions only set STATUS bits (rule S2)"))
    }

    fn fork(&self) -> Box<dyn Machine> {
        Box::new(self.clone())
    }

    fn pc(&self) -> u64 {
        self.pc
    }

    fn set_pc(&mut self, pc: u64) {
        self.pc = pc;
    }

    fn status(&self) -> u64 {
        self.get(STATUS).value
    }

    fn set_status(&mut self, status: u64) {
        self.put(STATUS, status);
    }

    fn reg(&self, reg: Reg) -> Result<u64> {
        Ok(self.regs[index(reg)?].value)
    }

    fn set_reg(&mut self, reg: Reg, value: u64) -> Result<()> {
        self.regs[index(reg)?] = value.into();
        Ok(())
    }

    fn regs(&self) -> Vec<(Reg, u64)> {
        let pairs = (0..).zip(self.regs.iter().zip(reset(&self.choices)));
        // A register that starts as a don't-care has changed once it is known, even to be 0.
        let changed = pairs.filter(|(_, (now, at_reset))| {
            now.value != at_reset.value || at_reset.unknown & !now.unknown != 0
        });
        changed.map(|(number, (now, _))| (Reg(number), now.value)).collect()
    }

    fn memory(&self) -> &Memory {
        &self.memory
    }

    fn memory_mut(&mut self) -> &mut Memory {
        &mut self.memory
    }

    fn tile(&self, _: &str) -> Result<Arc<Tile>> {
        Err(no_tiles())
    }

    fn set_tile(&mut self, _: &str, _: Arc<Tile>) -> Result<()> {
        Err(no_tiles())
    }

    fn tiles(&self) -> Vec<(String, Arc<Tile>)> {
        Vec::new()
    }
}
