//! Reads and writes any register by its number, with no check and no side effect.

use std::sync::Arc;

use super::machine::State;
use super::names::{self, Place};
use super::registers::{GPR_COUNT, selected};
use super::system;
use crate::data::record::Reg;
use crate::target::Machine;

impl State {
    pub(super) fn reg(&self, reg: Reg) -> Option<u64> {
        let plus_one = |value: Option<u64>| value.map_or(0, |value| value.wrapping_add(1));
        Some(match Place::of(reg)? {
            Place::Selector(selector) => self.registers.value(selector),
            Place::OtherPe { pe, index } => self.other_pes[pe - 1][index].value,
            Place::System(address) => self.system.get(address).value,
            Place::Queue { number, word } => self.queues.word(number, word)?,
            Place::State(_) => match reg {
                names::BPC => self.barg.bpc,
                names::BPCN => self.barg.bpcn,
                names::BSTATE => self.barg.state,
                names::RESERVATION => plus_one(self.reservation),
                _ => plus_one(self.progress),
            },
        })
    }

    pub(super) fn set_reg(&mut self, reg: Reg, value: u64) -> Option<()> {
        match Place::of(reg)? {
            Place::Selector(selector) => self.registers.set(selector, value.into()),
            Place::OtherPe { index: 0, .. } => {}
            Place::OtherPe { pe, index } => {
                Arc::make_mut(&mut self.other_pes)[pe - 1][index] = value.into();
            }
            Place::System(address) => self.system.set(address, value),
            Place::Queue { number, word } => self.queues.set_word(number, word, value)?,
            Place::State(_) => match reg {
                names::BPC => self.barg.bpc = value,
                names::BPCN => self.barg.bpcn = value,
                names::BSTATE => self.barg.state = value,
                names::RESERVATION => self.reservation = value.checked_sub(1),
                _ => self.progress = value.checked_sub(1),
            },
        }
        Some(())
    }

    pub(super) fn regs(&self) -> Vec<(Reg, u64)> {
        let gprs = (0..4).flat_map(|pe| (0..GPR_COUNT as u32).map(move |n| names::gpr(pe, n)));
        let plain = gprs.chain(names::STATE.iter().map(|state| state.0));
        let plain = plain.filter_map(|reg| Some((reg, self.reg(reg).filter(|&value| value != 0)?)));
        let slots = (GPR_COUNT as u8..32).filter(|slot| self.registers.empty >> slot & 1 == 0);
        let slots = slots.map(|slot| (selected(slot), self.registers.value(slot)));
        let system = self.system.changed().map(|(at, value)| (names::system(at), value));
        let queues = self.queues.words().map(|(at, word, value)| (names::queue(at, word), value));
        plain.chain(slots).chain(system).chain(queues).collect()
    }
}

/// The trap vector of the ring that the machine is in.
pub fn trap_vector(machine: &dyn Machine) -> u64 {
    let read = |address| machine.reg(names::system(address)).unwrap_or(0);
    read(system::banked(read(system::CORE_STATE) as u8 & 0xf, system::EVBASE))
}

/// Whether a register's value depends on the time.
pub fn is_timer(reg: Reg) -> bool {
    matches!(Place::of(reg), Some(Place::System(address)) if system::is_timer(address))
}
