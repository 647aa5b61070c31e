//! Instructions of the bench's own: starting one of its tile blocks, and taking its results.

use super::machine::{Flow, State};
use super::names;
use super::registers::{PUSH_T, PUSH_U, T1};
use super::tile::Header;
use crate::Result;
use crate::data::record::{Effects, Step};
use crate::isa::{self, Revision, Unit};

/// A tile block's BSTART has its unit in the low 20 bits, then the operation's code in 7 and the
/// type in 5.
const CODE_SHIFT: u32 = 20;
const TYPE_SHIFT: u32 = 27;
const UNIT_BITS: u64 = (1 << CODE_SHIFT) - 1;

/// The low bits of the BSTART of each unit.
fn starts(revision: Revision) -> impl Iterator<Item = (Unit, u64)> {
    let forms = isa::forms().iter().filter(move |form| form.is_in(revision));
    forms.filter_map(|form| Some((form.unit?, form.bits & UNIT_BITS)))
}

/// The unit whose tile blocks this word starts, whether or not its operation's code is assigned.
pub fn started_unit(revision: Revision, word: u64) -> Option<Unit> {
    let found = starts(revision).find(|&(_, bits)| word & UNIT_BITS == bits && word >> 32 == 0);
    found.map(|(unit, _)| unit)
}

/// The bits and the mask of the BSTARTs of one operation, of any type, if there is such a code.
pub fn tile_start(revision: Revision, unit: Unit, code: u32) -> Option<(u64, u64)> {
    let (_, bits) = starts(revision).find(|start| start.0 == unit)?;
    let mask = (1 << TYPE_SHIFT) - 1;
    Some((bits | u64::from(code) << CODE_SHIFT, mask)).filter(|(bits, _)| bits & !mask == 0)
}

impl State {
    #[cold]
    pub(super) fn start_own_tile(
        &mut self,
        (name, like): (&'static str, Option<&'static str>),
        word: u64,
        step: &mut Step,
    ) -> Flow {
        step.own.operation = Some(crate::data::record::Operation::named(name));
        let standard = isa::decode(self.revision, word, 4).ok().and_then(|word| word.operation());
        let like = like.or(standard.map(|operation| operation.name));
        let header = Header::own(self.revision, name, like, (word >> TYPE_SHIFT) as u8)?;
        self.open_tile(header, started_unit(self.revision, word), self.pc.wrapping_add(4), step)
    }

    /// Refuses an answer that writes a register which does not exist.
    pub(super) fn check_registers(&self, answer: &Effects) -> Result<()> {
        let missing = answer.regs.iter().find(|write| self.reg(write.reg).is_none());
        missing.map_or(Ok(()), |write| Err(names::missing(write.reg)))
    }

    /// Makes the register writes of an answer, and takes its sticky status if it has one.
    pub(super) fn take_registers(&mut self, answer: &Effects, effects: &mut Effects) {
        for write in &answer.regs {
            match u8::try_from(write.reg.0) {
                Ok(number @ (..T1 | PUSH_U | PUSH_T)) => {
                    self.registers.write(number, write.bits, effects);
                }
                _ => {
                    effects.regs.extend(self.set_reg(write.reg, write.bits.value).map(|()| *write))
                }
            }
        }
        if let Some(status) = answer.status {
            effects.status_changed |= status.surely_differs(self.system.status());
            self.system.set_status(status);
        }
    }

    /// See [`Machine::take_results`](crate::target::Machine::take_results).
    pub(super) fn take_results(&mut self, answer: &Effects, effects: &mut Effects) -> Result<()> {
        self.check_registers(answer)?;
        self.other_pes.decide(self.registers.gprs());
        self.raise(answer.flags.unwrap_or_default(), effects);
        self.take_registers(answer, effects);
        self.memory.apply(&answer.stores);
        answer.stores.runs().for_each(|run| self.break_reservation(run.at, run.bytes.len()));
        effects.stores = answer.stores.clone();
        effects.loads = answer.loads.clone();
        effects.status = Some(self.system.status());
        Ok(())
    }
}
