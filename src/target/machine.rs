//! What the checker and the tools need of a target.

use std::sync::Arc;

use crate::Result;
use crate::data::memory::Memory;
use crate::data::record::{Effects, Instruction, Reg, Step};
use crate::data::tile::Tile;

/// One target's architectural state. It is deterministic: the same calls on a [`fork`] give the
/// same results, which is how the checker goes back to an earlier instruction.
///
/// [`fork`]: Machine::fork
pub trait Machine: Send {
    /// Executes `instruction` at the current pc, without fetching, and describes it in `step`.
    /// An architectural fault is a trap in `step`. An error leaves the state unchanged.
    fn step(&mut self, instruction: &Instruction, step: &mut Step) -> Result<()>;

    /// Takes a trap that the model cannot predict, such as an interrupt, before the next
    /// instruction.
    fn inject_trap(&mut self, cause: u64, argument: u64, step: &mut Step) -> Result<()>;

    /// Makes the register writes, stores and flags of `answer`, as an instruction of the bench's
    /// own would, and describes them in `effects`. An error leaves the state unchanged.
    fn take_results(&mut self, answer: &Effects, effects: &mut Effects) -> Result<()> {
        answer.regs.iter().try_for_each(|write| self.reg(write.reg).map(drop))?;
        for write in &answer.regs {
            self.set_reg(write.reg, write.bits.value)?;
            effects.regs.push(*write);
        }
        self.memory_mut().apply(&answer.stores);
        effects.stores = answer.stores.clone();
        effects.loads = answer.loads.clone();
        effects.flags = answer.flags;
        let before = self.status();
        let raised = before | answer.flags.unwrap_or_default().value;
        let status = answer.status.unwrap_or(raised.into());
        effects.status = Some(status);
        effects.status_changed = status.surely_differs(before.into());
        if status.value != before {
            self.set_status(status.value);
        }
        Ok(())
    }

    /// Tells the machine that another master has written memory, which ends a reservation there.
    fn note_outside_write(&mut self, _at: u64, _length: usize) {}

    /// A copy that shares tiles and memory pages until either side writes them.
    fn fork(&self) -> Box<dyn Machine>;

    fn pc(&self) -> u64;
    fn set_pc(&mut self, pc: u64);

    /// The sticky status, as in [`Effects::status`](crate::data::record::Effects::status).
    fn status(&self) -> u64;
    fn set_status(&mut self, status: u64);

    /// Reads any register, with no side effect or privilege check.
    fn reg(&self, reg: Reg) -> Result<u64>;
    /// Overwrites any register, read-only ones included. It fills a queue slot; it does not push.
    fn set_reg(&mut self, reg: Reg, value: u64) -> Result<()>;
    /// Every register that differs from reset, in an order in which `set_reg` rebuilds them.
    fn regs(&self) -> Vec<(Reg, u64)>;

    fn memory(&self) -> &Memory;
    fn memory_mut(&mut self) -> &mut Memory;

    /// The tile that a source operand of this name, such as `t#1`, would read.
    fn tile(&self, name: &str) -> Result<Arc<Tile>>;
    /// Replaces or creates the named tile. The name of a hand alone, such as `t`, pushes a new one.
    fn set_tile(&mut self, name: &str, tile: Arc<Tile>) -> Result<()>;
    /// Every live tile, under the name that `set_tile` takes to put it back.
    fn tiles(&self) -> Vec<(String, Arc<Tile>)>;
}
