//! The changes that make the model continue from the DUT's values, so that one bug gives one
//! report.

use std::cell::LazyCell;

use crate::base::text::Hex;
use crate::check::{Byte, Effect, Observed, overlay, pair_regs};
use crate::data::record::{Effects, Setup, TileWrite};
use crate::data::tile::Tile;
use crate::data::{Bits, Spans};
use crate::target::Model;

/// One judged instruction.
pub struct Adoption<'a> {
    pub expected: &'a Effects,
    pub actual: &'a Effects,
    pub observed: Observed,
    pub status_before: u64,
}

/// The DUT's value, with the model's in place of X bits.
fn known(actual: Bits, expected: u64) -> u64 {
    actual.value & !actual.unknown | expected & actual.unknown
}

impl Adoption<'_> {
    /// Whether only one side trapped, so that the model cannot tell where the DUT goes on.
    pub fn loses_pc(&self) -> bool {
        let reported = self.observed.has(Effect::Trap) || self.actual.trap.is_some();
        reported && self.expected.trap.is_some() != self.actual.trap.is_some()
    }

    /// `model` has run the instruction and nothing younger. `before` rebuilds it as it was.
    pub fn patches(&self, model: &Model, before: impl FnOnce() -> Model) -> Vec<Setup> {
        let before = LazyCell::new(before);
        let mut patches = Vec::new();
        for (reg, wanted, given) in pair_regs(&self.expected.regs, &self.actual.regs) {
            let home = wanted.map_or(reg, |write| write.home);
            let value = match given {
                Some(given) => Some(known(given.bits, wanted.map_or(0, |write| write.bits.value))),
                None if self.observed.has(Effect::Reg) => before.machine.reg(home).ok(),
                None => None,
            };
            patches.extend(value.map(|value| Setup::Reg { number: home.0, value: Hex(value) }));
        }
        if self.observed.has(Effect::Store) || !self.actual.stores.is_empty() {
            let mut stores = Spans::default();
            for byte in wrong(overlay(self.expected.stores.runs(), self.actual.stores.runs())) {
                let (value, unknown) = byte.adopted().unwrap_or_else(|| {
                    let mut old = [0];
                    let unknown = before.machine.memory().read(byte.at, &mut old);
                    (old[0], unknown.first().copied().unwrap_or(0))
                });
                stores.push(byte.at, &[value], &[unknown]);
            }
            patches.extend(stores.runs().map(|run| Setup::Memory(run.into())));
        }
        if self.observed.has(Effect::Tile) || !self.actual.tiles.is_empty() {
            patches.extend((0..self.expected.tiles.len()).filter_map(|output| self.tile(output)));
        }
        let (pc, status) = (model.machine.pc(), model.machine.status());
        let next_pc = self.actual.next_pc.filter(|&given| Some(given) != self.expected.next_pc);
        patches.extend(next_pc.map(|given| Setup::Pc(Hex(known(given, pc)))));
        patches
            .extend(self.status(status).filter(|&new| new != status).map(Hex).map(Setup::Status));
        patches
    }

    /// The destination tile with the DUT's bytes, and don't-cares for those that it left out.
    fn tile(&self, output: usize) -> Option<Setup> {
        let wanted @ TileWrite::Whole { name, tile } = &self.expected.tiles[output] else {
            return None;
        };
        let given = self.actual.tiles.get(output).into_iter().flat_map(TileWrite::runs);
        let mut bytes = wrong(overlay(wanted.runs(), given)).peekable();
        bytes.peek()?;
        let mut tile = Tile::clone(tile);
        tile.unknown.resize(tile.bytes.len(), 0);
        for byte in bytes.filter(|byte| byte.expected.is_some()) {
            let offset = byte.at as usize;
            (tile.bytes[offset], tile.unknown[offset]) = byte.adopted().unwrap_or((0, 0xff));
        }
        Some(Setup::tile(name.clone(), &tile))
    }

    fn status(&self, status: u64) -> Option<u64> {
        let raised = self.expected.flags.unwrap_or_default().value;
        let without_flags = status & !(raised & !self.status_before);
        match (self.actual.status, self.actual.flags) {
            (Some(given), _) => Some(known(given, status)),
            (None, Some(given)) => Some(without_flags | known(given, raised)),
            _ if self.observed.has(Effect::Flags) => Some(without_flags),
            _ if self.observed.has(Effect::Status) && self.expected.status_changed => {
                Some(self.status_before)
            }
            _ => None,
        }
    }
}

fn wrong(bytes: Vec<Byte>) -> impl Iterator<Item = Byte> {
    bytes.into_iter().filter(|byte| !byte.is_right())
}

impl Byte {
    /// The DUT's value. Its X bits become don't-cares, and the model's don't-cares stay so.
    fn adopted(&self) -> Option<(u8, u8)> {
        let dont_care = self.expected.map_or(0, |(_, mask)| mask);
        self.actual.map(|(value, unknown)| (value, unknown | dont_care))
    }
}
