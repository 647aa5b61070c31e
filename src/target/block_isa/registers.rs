//! The general registers and the t and u queues, indexed as a source field selects them.

use crate::data::Bits;
use crate::data::record::{Effects, Reg, RegWrite};

pub const GPR_COUNT: usize = 24;
pub const SP: u8 = 1;
pub const RA: u8 = 10;
/// The source selector of `t#1`. Those of `t#2` to `u#4` follow it.
pub const T1: u8 = 24;
/// The destination selectors that push.
pub const PUSH_U: u8 = 30;
pub const PUSH_T: u8 = 31;
/// The numbers of `t#1` to `t#4` and `u#1` to `u#4`.
pub const QUEUE_SLOTS: [Reg; 8] =
    [Reg(31), Reg(32), Reg(33), Reg(34), Reg(30), Reg(35), Reg(36), Reg(37)];

/// The number of the register that a source selector reads.
pub fn selected(selector: u8) -> Reg {
    selector.checked_sub(T1).map_or(Reg(selector.into()), |slot| QUEUE_SLOTS[usize::from(slot)])
}

#[derive(Clone, Debug)]
pub struct Registers {
    slots: [Bits; 32],
    /// A bit for each selector whose queue slot has never been filled.
    pub empty: u32,
    /// A bit for each selector that holds unknown bits.
    pub unknown: u32,
}

impl Default for Registers {
    fn default() -> Self {
        Self { slots: [Bits::default(); 32], empty: u32::MAX << T1, unknown: 0 }
    }
}

impl Registers {
    #[inline]
    pub fn bits(&self, selector: u8) -> Bits {
        self.slots[usize::from(selector % 32)]
    }

    #[inline]
    pub fn value(&self, selector: u8) -> u64 {
        self.bits(selector).value
    }

    pub fn gprs(&self) -> &[Bits] {
        &self.slots[..GPR_COUNT]
    }

    /// Fills the register or queue slot that a source selector reads.
    #[inline]
    pub fn set(&mut self, selector: u8, bits: Bits) {
        let selector = selector % 32;
        if selector != 0 {
            self.slots[usize::from(selector)] = bits;
            self.empty &= !(1 << selector);
            self.unknown =
                self.unknown & !(1 << selector) | u32::from(bits.unknown != 0) << selector;
        }
    }

    /// `WriteScalarDestination`, with its record.
    #[inline]
    pub fn write(&mut self, destination: u8, bits: Bits, effects: &mut Effects) {
        let reg = Reg(destination.into());
        match destination {
            1..T1 => self.set(destination, bits),
            PUSH_U | PUSH_T => {
                let newest = if destination == PUSH_T { T1 } else { T1 + 4 };
                self.age(newest);
                self.set(newest, bits);
                if let Some(earlier) = effects.regs.last_mut().filter(|write| write.reg == reg) {
                    earlier.home = selected(newest + 1);
                }
            }
            _ => return,
        }
        effects.regs.push(RegWrite { reg, bits, home: reg });
    }

    /// If both of an instruction's results went to one register, leaves open which it kept.
    #[cold]
    pub fn blur_double_write(&mut self, effects: &mut Effects) {
        if let [first, second] = &mut effects.regs[..]
            && first.home == second.home
        {
            let open = first.bits.unknown | first.bits.value ^ second.bits.value;
            second.bits.unknown |= open;
            first.bits.unknown = second.bits.unknown;
            self.set(second.reg.0 as u8, second.bits);
        }
    }

    /// Moves a queue's entries back by one, dropping the oldest.
    #[inline]
    fn age(&mut self, newest: u8) {
        let first = usize::from(newest);
        self.slots.copy_within(first..first + 3, first + 1);
        let older = 0b1110 << newest;
        for mask in [&mut self.empty, &mut self.unknown] {
            *mask = *mask & !older | *mask << 1 & older;
        }
    }
}
