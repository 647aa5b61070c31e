//! Reads and writes any register by its number, with no check and no side effect.

use super::machine::State;
use super::names::{self, Place};
use super::registers::{GPR_COUNT, selected};
use super::system;
use crate::data::record::{PE_COUNT, Reg};
use crate::target::Machine;
use crate::{Error, Result};

fn of_other_stream(name: &str) -> Error {
    Error::usage(format_args!(
        "{name}: each PE is a stream of its own, so select the PE and leave out the prefix"
    ))
}

impl State {
    fn drives_other_pes(&self) -> bool {
        self.settings.pto_tiles.streams.count() == 1
    }

    /// Refuses a register of a PE that another stream runs on.
    pub(super) fn check_is_own(&self, reg: Reg) -> Result<()> {
        match Place::of(reg) {
            Some(Place::OtherPe { .. }) if !self.drives_other_pes() => {
                Err(of_other_stream(&names::reg_name(reg)))
            }
            _ => Ok(()),
        }
    }

    /// The name under which the tile unit knows a tile. Of the names that start with a PE, a stream
    /// of one PE takes only that of its own quarter of a shared tile.
    pub(super) fn tile_name(&self, name: &str) -> Result<String> {
        let name = self.header.tile_name(name)?;
        let lower = name.trim().to_ascii_lowercase();
        let is_own = !lower.starts_with("pe") || lower.starts_with(&format!("pe{}.s", self.pe));
        if is_own || self.drives_other_pes() { Ok(name) } else { Err(of_other_stream(&lower)) }
    }

    pub(super) fn reg(&self, reg: Reg) -> Option<u64> {
        let plus_one = |value: Option<u64>| value.map_or(0, |value| value.wrapping_add(1));
        Some(match Place::of(reg)? {
            Place::Selector(selector) => self.registers.value(selector),
            Place::OtherPe { pe, index } => self.other_pes.get(pe, index),
            Place::System(address) => self.system.get(address).value,
            Place::Queue { number, word } => self.queues.word(number, word)?,
            Place::State(_) => match reg {
                names::BPC => self.barg.bpc,
                names::BPCN => self.barg.bpcn,
                names::BSTATE => self.barg.state,
                names::PRIVATE_GPRS => self.other_pes.private(self.registers.gprs()).into(),
                names::PE_NUMBER => self.pe as u64,
                names::RESERVATION => plus_one(self.reservation),
                _ => plus_one(self.progress),
            },
        })
    }

    pub(super) fn set_reg(&mut self, reg: Reg, value: u64) -> Option<()> {
        match Place::of(reg)? {
            Place::Selector(selector) => self.registers.set(selector, value.into()),
            Place::OtherPe { index: 0, .. } => {}
            Place::OtherPe { pe, index } => self.other_pes.set(pe, index, value),
            Place::System(address) => self.system.set(address, value),
            Place::Queue { number, word } => self.queues.set_word(number, word, value)?,
            Place::State(_) => match reg {
                names::BPC => self.barg.bpc = value,
                names::BPCN => self.barg.bpcn = value,
                names::BSTATE => self.barg.state = value,
                names::PRIVATE_GPRS => self.other_pes.set_private(value as u32),
                names::PE_NUMBER => self.pe = value as usize % PE_COUNT,
                names::RESERVATION => self.reservation = value.checked_sub(1),
                _ => self.progress = value.checked_sub(1),
            },
        }
        Some(())
    }

    pub(super) fn regs(&self) -> Vec<(Reg, u64)> {
        let gprs = (0..4).flat_map(|pe| (0..GPR_COUNT as u32).map(move |n| names::gpr(pe, n)));
        let plain = gprs.chain(names::STATE.iter().map(|state| state.0));
        let plain = plain.filter(|&reg| reg != names::PRIVATE_GPRS);
        let private = self.other_pes.private(self.registers.gprs());
        let is_implied = private == self.other_pes.implied_private(self.registers.gprs());
        let private = (!is_implied).then_some((names::PRIVATE_GPRS, private.into()));
        let plain = plain.filter_map(|reg| Some((reg, self.reg(reg).filter(|&value| value != 0)?)));
        let slots = (GPR_COUNT as u8..32).filter(|slot| self.registers.empty >> slot & 1 == 0);
        let slots = slots.map(|slot| (selected(slot), self.registers.value(slot)));
        let system = self.system.changed().map(|(at, value)| (names::system(at), value));
        let queues = self.queues.words().map(|(at, word, value)| (names::queue(at, word), value));
        plain.chain(private).chain(slots).chain(system).chain(queues).collect()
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
