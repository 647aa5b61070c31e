//! The scalar unit's instructions.

use super::logic::{both, choose, deposit, ones, tainted};
use super::machine::{Execution, INSTRUCTION_BYTES};
use super::parse::Argument;
use super::register::{self, CONDITION_FLAG, CTRL};
use super::spellings::{Function, Logic};
use super::status::Exceptions;
use crate::data::Bits;
use crate::data::record::Operand;
use crate::settings::c220::{InsertImmTest, InsertResult};
use crate::{Error, Result};

/// The width of the field that an immediate INSERT writes.
const IMMEDIATE_BITS: u32 = 8;

impl Execution<'_> {
    /// Writes the first operand, which the instruction table makes a register.
    fn write_result(&mut self, bits: Bits) {
        if let Argument::Reg(reg) = self.arguments[0] {
            self.write(reg, bits);
        }
    }

    /// Computes `function` of the operands at `places`. A narrow result is zero-extended.
    fn compute(&mut self, function: Function, places: [usize; 3]) -> Bits {
        let arithmetic = self.arithmetic(function);
        let dtype = self.mnemonic.from;
        let mut operands = [Bits::default(); 3];
        for (operand, place) in operands.iter_mut().zip(places).take(function.operands()) {
            *operand = both(self.value(place), |bits| bits & ones(dtype.bits()));
            if self.step.detailed {
                let name = self.name(place).into();
                self.step.own.operands.push(Operand::Scalar { name, dtype, bits: operand.value });
            }
        }
        if let Some(what) = arithmetic.undefined(operands.map(|operand| operand.value)) {
            self.warn(format_args!("no source defines {what}, so the result is a don't-care"));
            self.raised.possible |= arithmetic.possible();
            return tainted(0, true, 64);
        }
        arithmetic.tracked(operands, &mut self.raised)
    }

    pub(super) fn scalar(&mut self, function: Function) {
        let result = self.compute(function, [1, 2, 0]);
        self.write_result(result);
    }

    pub(super) fn test(&mut self) {
        let holds = self.compute(Function::Compare, [0, 1, 2]);
        self.write(CONDITION_FLAG, holds);
    }

    pub(super) fn scalar_logic(&mut self, logic: Logic) -> Result<()> {
        let (gate, second) = self.gate(logic)?;
        let result = gate.apply(self.value(1), second);
        if self.arguments[0] == Argument::Reg(CTRL) && result.unknown & register::MODES != 0 {
            return Err(Error::unmodelled("don't-cares in the mode bits of CTRL"));
        }
        if let Argument::Reg(source) = self.arguments[1] {
            self.step.own.control_read = Some(source).filter(|source| source.0 >= 32);
        }
        self.write_result(result);
        Ok(())
    }

    pub(super) fn select(&mut self) {
        self.write_result(choose(self.core.get(CONDITION_FLAG), self.value(1), self.value(2)));
    }

    /// The first operand, with `width` bits from `offset` replaced by the low bits of `source`.
    fn deposit(&self, source: Bits, offset: u64, width: u32) -> Bits {
        deposit(self.value(0), source, offset, width)
    }

    pub(super) fn move_keep(&mut self) {
        self.write_result(self.deposit(self.value(1), self.value(2).value, 16));
    }

    /// Rule S10.
    pub(super) fn insert_register(&mut self) {
        let width = self.value(3).value as u32 + 1;
        self.insert(width, width);
    }

    /// Rule S11.
    pub(super) fn insert_immediate(&mut self) {
        let tested = match self.core.choices.insert_imm_test {
            InsertImmTest::HighestSetBit => u64::BITS - self.value(1).value.leading_zeros(),
            InsertImmTest::WholeField => IMMEDIATE_BITS,
        };
        self.insert(IMMEDIATE_BITS, tested);
    }

    /// Inserts `width` bits, of which the low `tested` must fit.
    fn insert(&mut self, width: u32, tested: u32) {
        let offset = self.value(2).value;
        let mut result = self.deposit(self.value(1), offset, width);
        if offset + u64::from(tested) > 64 {
            self.raised.certain |= Exceptions::INSERT_RANGE;
            if self.core.choices.insert_result == InsertResult::Unchanged {
                result = self.value(0);
            }
        }
        self.write_result(result);
    }

    pub(super) fn set_bit(&mut self, one: bool) {
        let bit = self.value(1);
        let mut result = self.deposit(u64::from(one).into(), bit.value % 64, 1);
        if bit.value > 63 {
            self.warn(format_args!("there is no bit {}, so the result is a don't-care", bit.value));
        }
        if bit.value > 63 || bit.unknown != 0 {
            result.unknown = u64::MAX;
        }
        self.write_result(result);
    }

    /// The address and length of a load or store.
    fn access(&mut self, what: &str) -> Result<(u64, usize)> {
        let at = self.known(1)?.wrapping_add(self.known(2)?);
        let length = u64::from(self.mnemonic.from.bits() / 8);
        self.check_access(what, at, length, length)?;
        Ok((at, length as usize))
    }

    /// Reads up to 8 bytes of the buffer, zero-extended.
    pub(super) fn read_word(&mut self, at: u64, length: usize) -> Bits {
        let mut bytes = [0; 8];
        let mut unknown = [0; 8];
        self.read_memory(at, &mut bytes[..length], &mut unknown[..length]);
        Bits { value: u64::from_le_bytes(bytes), unknown: u64::from_le_bytes(unknown) }
    }

    pub(super) fn write_word(&mut self, at: u64, length: usize, word: Bits) {
        let [bytes, unknown] = [word.value, word.unknown].map(u64::to_le_bytes);
        self.write_memory(at, &bytes[..length], &unknown[..length]);
    }

    pub(super) fn load(&mut self) -> Result<()> {
        let (at, length) = self.access("the load")?;
        let word = self.read_word(at, length);
        self.write_result(word);
        Ok(())
    }

    pub(super) fn store(&mut self) -> Result<()> {
        let (at, length) = self.access("the store")?;
        self.write_word(at, length, self.value(0));
        Ok(())
    }

    pub(super) fn jump(&mut self, taken: Bits) {
        let pc = self.core.pc;
        let target = match self.arguments[0] {
            Argument::Immediate(distance) => pc.wrapping_add(distance).into(),
            _ => self.value(0),
        };
        let next = choose(taken, target, pc.wrapping_add(INSTRUCTION_BYTES).into());
        if next.unknown != 0 {
            self.warn("where this jump goes depends on don't-care bits");
        }
        self.step.own.next_pc = Some(next);
    }

    /// The next kernel may start anywhere.
    pub(super) fn end(&mut self) {
        let next = self.core.pc.wrapping_add(INSTRUCTION_BYTES);
        self.step.own.next_pc = Some(tainted(next, true, 64));
    }
}
