//! Which PEs run a tile block, what each of them reads, and how their results fit together.
//!
//! Each PE has its own copy of a local tile, and its own quarter of a shared one. PEs whose operands
//! are the same share one computation and one copy of its results.

use std::sync::Arc;

use super::driver::{Context, Run};
use super::memory::Transfer;
use super::{ALL_PES, Entry, Family, Header, Outcome, SharedTile, Unit};
use crate::data::memory::Memory;
use crate::data::record::{Effects, OtherPe, PE_COUNT};
use crate::data::tile::{Layout, Shape, Tile};
use crate::data::{Bits, Spans, all_zero};
use crate::num::DType;
use crate::settings::{PeFlags, PeRegisters, Settings, StoreOrder};
use crate::target::block_isa::Stop;

/// The numbers of the PEs in a mask.
pub(super) fn members(pes: u8) -> impl Iterator<Item = usize> + Clone {
    (0..PE_COUNT).filter(move |pe| pes >> pe & 1 == 1)
}

/// The bytes of a shared tile that a PE owns, as a tile of their own.
pub(super) fn quarter(tile: &Tile, pe: usize) -> Arc<Tile> {
    let length = tile.bytes.len() / PE_COUNT;
    let range = pe * length..(pe + 1) * length;
    let dtype =
        Some(tile.shape.dtype).filter(|dtype| (8 * length as u32).is_multiple_of(dtype.bits()));
    let dtype = dtype.unwrap_or(DType::U8);
    let shape = Shape::holding(dtype, Layout::RowMajor, 1, 8 * length as u32 / dtype.bits());
    let unknown = tile.unknown.get(range.clone()).filter(|mask| !all_zero(mask));
    let unknown = unknown.unwrap_or_default().to_vec();
    Arc::new(Tile { shape, bytes: tile.bytes[range].to_vec(), unknown })
}

/// Replaces a PE's quarter of `whole` with `part`, which is as long as that.
pub(super) fn set_quarter(whole: &mut Tile, pe: usize, part: &Tile) {
    let range = pe * part.bytes.len()..(pe + 1) * part.bytes.len();
    whole.bytes[range.clone()].copy_from_slice(&part.bytes);
    whole.unknown.resize(whole.bytes.len(), 0);
    whole.unknown[range.clone()].fill(0);
    whole.unknown[range][..part.unknown.len()].copy_from_slice(&part.unknown);
    if all_zero(&whole.unknown) {
        whole.unknown.clear();
    }
}

/// `base`, with each PE's quarter taken from that PE's tile if it is as large.
pub(super) fn joined<'a>(
    base: &Arc<Tile>,
    tiles: impl Iterator<Item = (usize, &'a Arc<Tile>)>,
) -> Arc<Tile> {
    let mut whole = base.clone();
    for (pe, tile) in tiles {
        if !Arc::ptr_eq(tile, base) && tile.bytes.len() == base.bytes.len() {
            set_quarter(Arc::make_mut(&mut whole), pe, &quarter(tile, pe));
        }
    }
    whole
}

impl Header {
    /// Whether each PE moves its own quarter of a shared tile, and nothing else.
    pub(super) fn moves_quarters(&self, entry: &Entry) -> bool {
        !self.shared.is_empty()
            && matches!(entry.family, Family::Memory(transfer)
                if !matches!(transfer, Transfer::FromShared { .. }))
    }
}

impl Context<'_> {
    /// The values of B.IOR's sources on each PE.
    pub(super) fn scalars(&self, entry: &Entry, header: &Header) -> [[Bits; 3]; PE_COUNT] {
        let Some(registers) = header.registers else { return Default::default() };
        // The ASL defines the operations on all four at once, and has each read its own copy.
        let is_literal = header.moves_quarters(entry)
            || matches!(entry.family, Family::Memory(Transfer::Prefetch))
            || self.settings.pto_tiles.pe_registers == PeRegisters::Private;
        let private = match self.stream {
            Some(_) => 0,
            None if is_literal => u32::MAX,
            None => self.other_pes.private(self.gprs),
        };
        std::array::from_fn(|pe| {
            registers.sources.map(usize::from).map(|index| match private >> index & 1 {
                1 if pe > 0 => self.other_pes.get(pe, index).into(),
                _ => self.gprs[index],
            })
        })
    }
}

/// The part that one computation of a block plays.
#[derive(Clone, Copy, Debug)]
pub(super) struct Role {
    /// The PE whose registers and local tiles it reads.
    pub pe: usize,
    /// The PEs whose quarters of a shared tile it moves.
    pub quarters: u8,
    /// Whether it stands for every PE of the block.
    pub is_for_all: bool,
}

impl Role {
    fn alone(pe: usize) -> Self {
        Self { pe, quarters: 1 << pe, is_for_all: false }
    }

    /// The name under which the backdoor finds this PE's copy of a local tile.
    pub fn name(self, tile: &str, context: &Context) -> String {
        match self.is_for_all || context.stream.is_some() {
            true => tile.into(),
            false => format!("pe{}.{tile}", self.pe),
        }
    }
}

impl Unit {
    /// The one computation that a block needs, unless PEs must be told apart.
    pub(super) fn single_role(
        &self,
        entry: &Entry,
        header: &Header,
        context: &Context,
    ) -> Option<Role> {
        let pes = header.pes.unwrap_or(ALL_PES);
        let pe = pes.trailing_zeros() as usize;
        let for_all = Some(Role { pe, quarters: pes, is_for_all: true });
        if let Some(own) = context.stream {
            return Some(Role::alone(own));
        } else if header.pes.is_none() || !context.profile().has_pe_masks {
            return for_all;
        } else if context.settings.pto_tiles.pes.count() > 1 {
            return None;
        } else if header.moves_quarters(entry) {
            return for_all;
        }
        let scalars = context.scalars(entry, header);
        let is_split = |selector| self.local(selector).is_ok_and(|local| local.copies.is_some());
        let is_uniform = members(pes).all(|other| scalars[other] == scalars[pe])
            && !header.sources().any(|field| is_split(field.selector));
        for_all.filter(|_| is_uniform)
    }

    /// Computes a block for each of its PEs. Nothing changes unless all of them succeed.
    pub(super) fn run_on_each(
        &self,
        entry: &'static Entry,
        header: &Header,
        context: &Context,
    ) -> Result<Vec<Run>, Stop> {
        let roles = members(header.pes.unwrap_or(ALL_PES)).map(Role::alone);
        let compute = |role: Role, memory: &Memory, earlier: &[Run]| {
            let run = self.run(entry, header, context, memory, role, earlier);
            run.map_err(|stop| stop.within(format_args!("PE {}", role.pe)))
        };
        let mut runs = Vec::new();
        for role in roles.clone() {
            runs.push(compute(role, context.memory, &runs)?);
        }
        // A PE that swaps may see what any other has swapped in, and so on for each of them.
        let swaps = matches!(entry.family, Family::Memory(Transfer::CompareAndSwap));
        for _ in (1..runs.len()).filter(|_| swaps) {
            let again = roles.clone().map(|role| {
                let mut memory = context.memory.clone();
                let others = runs.iter().filter(|run| run.role.pe != role.pe);
                others.for_each(|other| store_either(&mut memory, &other.outcome.stores));
                compute(role, &memory, &[])
            });
            runs = again.collect::<Result<_, _>>()?;
        }
        Ok(runs)
    }
}

/// Makes a don't-care of each bit in which memory differs from what `stores` has for it.
fn store_either(memory: &mut Memory, stores: &Spans) {
    for run in stores.runs() {
        let mut bytes = vec![0; run.bytes.len()];
        let mut unknown = memory.read(run.at, &mut bytes);
        unknown.resize(bytes.len(), 0);
        for (offset, mask) in unknown.iter_mut().enumerate() {
            *mask |= bytes[offset] ^ run.bytes[offset] | run.unknown.get(offset).unwrap_or(&0);
        }
        memory.write(run.at, &bytes, &unknown);
    }
}

/// Performs the stores of several PEs, among which the specification defines no order.
pub(super) fn store_all(memory: &mut Memory, runs: &[Run], order: StoreOrder) {
    let stores = runs.iter().map(|run| &run.outcome.stores);
    match order {
        StoreOrder::First => stores.rev().for_each(|stores| memory.apply(stores)),
        StoreOrder::Last => stores.for_each(|stores| memory.apply(stores)),
        StoreOrder::Any => {
            stores.clone().for_each(|stores| memory.apply(stores));
            stores.rev().skip(1).for_each(|stores| store_either(memory, stores));
        }
    }
}

/// The shared destination once each run has written its quarter.
pub(super) fn joined_shared(runs: &[Run]) -> Option<SharedTile> {
    let first = runs.first()?.outcome.shared.as_ref()?;
    let tiles = runs.iter().filter_map(|run| {
        let Outcome { shared, .. } = &run.outcome;
        Some((run.role.pe, &shared.as_ref()?.tile))
    });
    Some(SharedTile { tile: joined(&first.tile, tiles), ..*first })
}

/// Gives the effects of each PE their place. A bench that reports one PE reports the block's first.
pub(super) fn gather(settings: &Settings, by_pe: Vec<(usize, Effects)>, effects: &mut Effects) {
    let reported = settings.pto_tiles.pes.count();
    let first = if reported == 1 { by_pe[0].0 } else { 0 };
    effects.operation = by_pe[0].1.operation;
    effects.origin = by_pe[0].1.origin;
    let mut others = Vec::new();
    for (pe, own) in by_pe {
        if pe == first {
            *effects = own;
        } else {
            others.push(OtherPe { pe: pe as u8, is_observed: pe < reported, effects: own });
        }
    }
    if settings.pto_tiles.pe_flags == PeFlags::Shared {
        for flags in others.iter_mut().filter_map(|other| other.effects.flags.take()) {
            let all = effects.flags.get_or_insert_default();
            all.value |= flags.value;
            all.unknown = (all.unknown | flags.unknown) & !all.value;
        }
    }
    effects.other_pes = others;
}
