//! The changes that make the model continue from the DUT's values, so that one bug gives one
//! report and all that follows an excused difference is still checked.
//!
//! Only bits that the DUT delivered, with no X, are taken, and no change makes a don't-care.

use std::cell::LazyCell;

use crate::base::text::Hex;
use crate::check::{Byte, Effect, Judge, Observed, Site, overlay, pair_regs, wrong_bytes};
use crate::data::record::{Effects, Setup, TileWrite};
use crate::data::tile::Tile;
use crate::data::{Bits, Spans};
use crate::target::Model;

/// One judged instruction.
pub struct Adoption<'a> {
    pub expected: &'a Effects,
    pub actual: &'a Effects,
    pub observed: Observed,
    /// The kinds of effect that failed the run. A write of these that never came is undone, so
    /// that its absence is reported once. Under a waiver, the model keeps its own result.
    pub failed: Observed,
    pub status_before: u64,
}

/// How the bytes of one kind of effect are taken.
struct Intake {
    /// Their unknown bits come from volatile memory, so that the DUT's values fill them.
    is_volatile: bool,
    is_waived: bool,
    /// Some volatile bits were neither delivered nor waived.
    lacks_bits: bool,
}

impl Intake {
    /// The value and the don't-care bits with which the model goes on, where `own` is what it has.
    /// `valid` marks the bits that are not padding.
    fn take(&mut self, byte: &Byte, own: (u8, u8), valid: u8) -> (u8, u8) {
        let (own_value, own_unknown) = own;
        let (value, unknown) = byte.actual.unwrap_or((0, 0xff));
        let volatile = if self.is_volatile { own_unknown & valid } else { 0 };
        let filled = if self.is_waived { volatile } else { volatile & !unknown };
        self.lacks_bits |= filled != volatile;
        (value & !unknown | own_value & unknown, own_unknown & !filled)
    }
}

/// The DUT's value, with the model's in place of X bits.
fn known(actual: Bits, expected: u64) -> u64 {
    actual.value & !actual.unknown | expected & actual.unknown
}

fn read_byte(model: &Model, at: u64) -> (u8, u8) {
    let mut value = [0];
    let unknown = model.machine.memory().read(at, &mut value);
    (value[0], unknown.first().copied().unwrap_or(0))
}

/// For each byte of a tile, the bits that belong to its valid region.
fn valid_bits(tile: &Tile) -> Vec<u8> {
    let (shape, mut valid) = (&tile.shape, vec![0; tile.bytes.len()]);
    let bits = shape.element_bits() as usize;
    for row in 0..shape.valid_rows {
        for first in (0..shape.valid_cols).map(|col| shape.index(row, col) * bits) {
            for byte in valid.iter_mut().skip(first / 8).take(bits.div_ceil(8)) {
                *byte |= 0xff >> (8 - bits.min(8)) << (first % 8);
            }
        }
    }
    valid
}

impl Adoption<'_> {
    /// Whether only one side trapped, so that the model cannot tell where the DUT goes on.
    pub fn loses_pc(&self) -> bool {
        let reported = self.observed.has(Effect::Trap) || self.actual.trap.is_some();
        reported && self.expected.trap.is_some() != self.actual.trap.is_some()
    }

    /// `model` has run the instruction at `site` and nothing younger, and `before` rebuilds it as
    /// it was. `judge` learns of volatile data that could not be taken.
    pub fn patches(
        &self,
        model: &Model,
        site: Site,
        judge: &mut Judge,
        before: impl FnOnce() -> Model,
    ) -> Vec<Setup> {
        let before = LazyCell::new(before);
        let mut patches = self.regs(model, || &*before);
        let (pc, operation) = (site.pc.unwrap_or_default().0, self.expected.operation);
        let is_volatile = model.has_volatile_data(self.expected);
        let [mut of_stores, mut of_tiles] = [Effect::Store, Effect::Tile].map(|effect| Intake {
            is_volatile,
            is_waived: judge.waivers().covers_all(pc, operation, effect),
            lacks_bits: false,
        });
        let stores = self.stores(model, &mut of_stores, || &*before);
        patches.extend(stores.runs().map(|run| Setup::Memory(run.into())));
        let outputs = 0..self.expected.tiles.len();
        patches.extend(outputs.filter_map(|output| self.tile(output, &mut of_tiles)));
        if of_stores.lacks_bits || of_tiles.lacks_bits {
            judge.lack_volatile_data(site);
        }

        let (pc, status) = (model.machine.pc(), model.machine.status());
        let next_pc = self.actual.next_pc.filter(|&given| Some(given) != self.expected.next_pc);
        patches.extend(next_pc.map(|given| Setup::Pc(Hex(known(given, pc)))));
        // Setting the status also defines the flags that volatile operands had left open.
        let defines_flags = is_volatile && self.actual.status.is_some_and(|it| it.unknown == 0);
        let new_status = self.status(status).filter(|&new| new != status || defines_flags);
        patches.extend(new_status.map(Hex).map(Setup::Status));
        patches
    }

    fn regs<'a>(&self, model: &Model, before: impl Fn() -> &'a Model) -> Vec<Setup> {
        let pairs = pair_regs(&self.expected.regs, &self.actual.regs);
        let patches = pairs.filter_map(|(reg, wanted, given)| {
            let home = wanted.map_or(reg, |write| write.home);
            let own = wanted.map(|write| write.bits.value).or(model.machine.reg(home).ok())?;
            let value = match given {
                Some(given) => known(given.bits, own),
                None if !self.observed.has(Effect::Reg) => return None,
                None if self.failed.has(Effect::Reg) => before().machine.reg(home).ok()?,
                None => own,
            };
            Some(Setup::Reg { number: home.0, value: Hex(value) })
        });
        patches.collect()
    }

    fn stores<'a>(
        &self,
        model: &Model,
        intake: &mut Intake,
        before: impl Fn() -> &'a Model,
    ) -> Spans {
        let (expected, actual) = (self.expected.stores.runs(), self.actual.stores.runs());
        let mut stores = Spans::default();
        let is_volatile = intake.is_volatile;
        let mut take = |byte: Byte| {
            let (value, unknown) = match byte.expected {
                Some(_) if byte.actual.is_none() && self.failed.has(Effect::Store) => {
                    read_byte(before(), byte.at)
                }
                Some(own) => intake.take(&byte, own, 0xff),
                // A stray byte replaces what was there, as far as it has no X.
                None => {
                    let own = read_byte(model, byte.at);
                    let (value, unknown) = intake.take(&byte, own, 0);
                    (value, unknown & byte.actual.map_or(0xff, |(_, x)| x))
                }
            };
            stores.push(byte.at, &[value], &[unknown]);
        };
        if is_volatile {
            overlay(expected, actual).for_each(take);
        } else if self.failed.has(Effect::Store) || !self.actual.stores.is_empty() {
            wrong_bytes(expected, actual).for_each(&mut take);
        }
        stores
    }

    /// The destination tile with the DUT's bytes, if that changes it.
    fn tile(&self, output: usize, intake: &mut Intake) -> Option<Setup> {
        let wanted @ TileWrite::Whole { name, tile: own } = &self.expected.tiles[output] else {
            return None;
        };
        let given = self.actual.tiles.get(output).into_iter().flat_map(TileWrite::runs);
        let valid = if intake.is_volatile { valid_bits(own) } else { Vec::new() };
        let mut tile = Tile::clone(own);
        tile.unknown.resize(tile.bytes.len(), 0);
        let (mut is_changed, is_volatile) = (false, intake.is_volatile);
        let mut take = |byte: Byte| {
            let (Some(own), offset) = (byte.expected, byte.at as usize) else { return };
            let taken = intake.take(&byte, own, valid.get(offset).copied().unwrap_or(0));
            (tile.bytes[offset], tile.unknown[offset]) = taken;
            is_changed |= taken != own;
        };
        if is_volatile {
            overlay(wanted.runs(), given).for_each(take);
        } else if !self.actual.tiles.is_empty() {
            wrong_bytes(wanted.runs(), given).for_each(&mut take);
        }
        is_changed.then(|| Setup::tile(name.clone(), &tile))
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
