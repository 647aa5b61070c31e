//! Commits a tile block: resolves its header, checks its row, computes, and publishes.

use std::sync::Arc;

use super::datr::conversion_name;
use super::unit::{DEPTH, Local, Slot, charge, local_name};
use super::{
    ALL_PES, Attributes, Block, Hand, Header, Outcome, Profile, Row, SharedOperand, Unit, illegal,
    table,
};
use crate::data::Bits;
use crate::data::memory::Memory;
use crate::data::record::{Effects, Operand, Operation, TileWrite};
use crate::data::tile::Tile;
use crate::num::DType;
use crate::settings::{Settings, TypeLists};
use crate::target::block_isa::{FaultKind, Stop};

/// The rest of the machine, as a tile block sees it.
pub struct Context<'a> {
    pub settings: &'a Settings,
    pub memory: &'a mut Memory,
    /// The general registers of each PE. The stream runs on the first.
    pub gpr: [&'a [Bits]; 4],
    /// Whether the caller wants [`Effects::operands`].
    pub detailed: bool,
}

impl Unit {
    /// Runs the block of `header`, if it has a tile operation, and describes it in `effects`, all
    /// but the status and the next pc. On failure nothing has changed.
    pub fn commit(
        &mut self,
        header: &Header,
        context: Context,
        effects: &mut Effects,
    ) -> Result<(), Stop> {
        let Some(row) = header.row else { return Ok(()) };
        if header.pes == Some(0) {
            effects.operation = Some(Operation::named(row.name));
            return Ok(());
        }
        let compute = || {
            let block = self.resolve(row, header, &context)?;
            check(row, header, &block)?;
            let outcome = (row.compute)(&block)?;
            self.check_room(header, &block, &outcome)?;
            Ok((block, outcome))
        };
        let (block, outcome) = compute().map_err(|stop: Stop| stop.within(row.name))?;
        effects.operation = Some(describe(row, &block, &outcome));
        if context.detailed {
            list_operands(row, &block, &outcome, &mut effects.operands);
        }
        let pes = (!block.profile.plain_bytes).then_some(block.pes);
        drop(block);
        context.memory.apply(&outcome.stores);
        self.publish(row, header, pes, outcome, effects);
        Ok(())
    }

    fn resolve<'a>(
        &self,
        row: &Row,
        header: &Header,
        context: &'a Context,
    ) -> Result<Block<'a>, Stop> {
        let settings = context.settings;
        let profile = Profile::for_settings(settings);
        let fields = header.bindings.iter().flat_map(|binding| binding.sources).flatten();
        let sources = fields.map(|field| self.source(field.selector));
        let sources = sources.collect::<Result<Vec<_>, _>>()?;
        let shared = header.shared.iter().map(|binding| SharedOperand {
            id: binding.id,
            capacity: binding.capacity,
            current: self.shared.get(&binding.id).cloned(),
        });
        let shared: Vec<_> = shared.collect();

        let read = shared.iter().filter(|operand| operand.capacity.is_none());
        let read = read.filter_map(|operand| Some(&operand.current.as_ref()?.tile));
        let first = sources.iter().map(|source| &source.tile).chain(read).next();
        let dtype = header.dtype.or(first.map(|tile| tile.shape.dtype));
        let dtype = dtype.ok_or_else(|| illegal("BSTART gives no type, nor does any source"))?;
        let attributes = match &header.attributes {
            Some(datr) => datr.resolve(row, dtype, profile, settings)?,
            None => Attributes::ABSENT,
        };
        let registers = header.registers.map(|registers| registers.sources);
        let read =
            |gpr: &[Bits]| registers.unwrap_or_default().map(|index| gpr[usize::from(index)]);
        let pe_scalars = context.gpr.map(read);
        let counts = header.bindings.iter().map(|binding| {
            (binding.sources.iter().flatten().count(), usize::from(binding.destination.is_some()))
        });
        Ok(Block {
            name: row.name,
            profile,
            settings,
            memory: context.memory,
            dtype,
            attributes,
            fixed_point: header.fixed_point,
            dims: header.dims,
            registers,
            scalars: pe_scalars[0],
            pe_scalars,
            pes: header.pes.unwrap_or(ALL_PES),
            sources,
            destinations: header.bindings.iter().filter_map(|it| it.destination).collect(),
            bindings: counts.collect(),
            shared,
            acc: self.acc.clone(),
        })
    }

    /// Faults unless the new tiles fit beside those that outlive the block.
    fn check_room(&self, header: &Header, block: &Block, outcome: &Outcome) -> Result<(), Stop> {
        let (setting, limit, pes) = match block.profile.plain_bytes {
            true => ("live_tile_bytes", block.settings.linx_tiles.live_tile_bytes, 1),
            false => ("tile_capacity", block.settings.pto_tiles.tile_capacity, block.pes),
        };
        let (mut pushes, mut wanted) = ([0; 4], 0);
        for destination in block.destinations.iter().filter(|it| it.hand != Hand::Acc) {
            pushes[destination.hand as usize] += 1;
            wanted += charge(destination.capacity, pes);
        }
        if outcome.shared.is_some() {
            let new = block.shared.iter().filter(|operand| operand.current.is_none());
            wanted += new.filter_map(|it| Some(charge(it.capacity?, pes))).sum::<u64>();
        }
        if limit == 0 || wanted == 0 {
            return Ok(());
        }
        let released = released(header).fold(0, |set, selector| set | 1 << selector);
        let kept = self.bytes_kept(pushes, released);
        if kept + wanted <= limit {
            return Ok(());
        }
        let each = match pes.count_ones() {
            1 => String::new(),
            count => format!(" on {count} PEs"),
        };
        Err(FaultKind::TileAllocation.because(format_args!(
            "its results need {wanted} bytes{each}, and live tiles hold {kept} of {limit} \
             (setting {setting})"
        )))
    }

    fn publish(
        &mut self,
        row: &Row,
        header: &Header,
        pes: Option<u8>,
        outcome: Outcome,
        effects: &mut Effects,
    ) {
        released(header).for_each(|selector| self.set_slot(selector, Slot::Released(row.name)));
        if outcome.releases_acc {
            self.acc = None;
        }
        let hands = header.bindings.iter().filter_map(|it| Some(it.destination?.hand));
        for (index, (hand, tile)) in hands.clone().zip(outcome.tiles).enumerate() {
            let later = hands.clone().skip(index + 1).filter(|&other| other == hand).count();
            let name = match hand {
                Hand::Acc => hand.name(),
                _ => local_name((hand as usize * DEPTH + later) as u8),
            };
            effects.tiles.push(TileWrite::Whole { name: name.into(), tile: tile.clone() });
            self.push(hand, Local { tile, pes, complete: index > 0 || !outcome.incomplete });
        }
        let written = header.shared.iter().find(|binding| binding.capacity.is_some());
        if let Some((binding, shared)) = written.zip(outcome.shared) {
            let (name, tile) = (format!("s{}", binding.id), shared.tile.clone());
            effects.tiles.push(TileWrite::Whole { name, tile });
            Arc::make_mut(&mut self.shared).insert(binding.id, shared);
        }
        let Bits { value, unknown } = outcome.flags;
        effects.flags = (value | unknown != 0).then_some(Bits { value, unknown: unknown & !value });
        (effects.loads, effects.stores, effects.grid) =
            (outcome.loads, outcome.stores, outcome.grid);
    }
}

/// The sources that lack `.reuse`.
fn released(header: &Header) -> impl Iterator<Item = u8> {
    let fields = header.bindings.iter().flat_map(|binding| binding.sources).flatten();
    fields.filter(|field| field.release).map(|field| field.selector)
}

/// Checks what `row` states, and what holds for every block.
fn check(row: &Row, header: &Header, block: &Block) -> Result<(), Stop> {
    let control = |rule: std::fmt::Arguments| Err(FaultKind::BundleControl.because(rule));
    let pto = !block.profile.plain_bytes;
    if header.bindings.last().is_some_and(|binding| !binding.last) {
        return control(format_args!("its final B.IOT is not marked last"));
    }
    if let Some((sources, destinations)) = row.tiles {
        block.expect_tiles(sources, destinations)?;
    }
    if let Some(operand) = block.shared.first().filter(|_| !row.shared) {
        return Err(illegal(format_args!("it takes no shared tile, and binds s{}", operand.id)));
    }
    if let Some(registers) = header.registers {
        block.expect_scalars(row.scalars)?;
        if registers.destination != 0 {
            let register = registers.destination;
            return control(format_args!("it writes no register, and RegDst is {register}"));
        }
        if pto && row.scalars == 0 {
            return Err(illegal("it takes no B.IOR"));
        }
    }
    if block.destinations.iter().any(|it| it.hand == Hand::Acc) && !table::is_product(row) {
        return Err(FaultKind::IllegalInstruction.because("only matrix operations write ACC"));
    }
    let conversion = block.attributes.conversion;
    if (conversion.from.is_cube() && row.name != "TSTORE")
        || (conversion.to.is_cube() && row.name != "TLOAD")
    {
        return Err(illegal(format_args!(
            "it takes no Layout {conversion}: TLOAD alone enters a CUBE layout, and TSTORE leaves it"
        )));
    }
    check_type(row, block)
}

fn check_type(row: &Row, block: &Block) -> Result<(), Stop> {
    let dtype = block.dtype;
    let types = match (block.profile.plain_bytes, block.settings.pto_tiles.tile_types) {
        (true, _) => row.linx_types,
        (false, TypeLists::Contract) => row.types,
        (false, TypeLists::Asl) => row.asl_types,
    };
    if types.contains(&dtype) {
        return Ok(());
    }
    let names: Vec<_> = types.iter().map(|dtype| dtype.name()).collect();
    let in_asl = !block.profile.plain_bytes && row.asl_types.contains(&dtype);
    let hint = if in_asl { "; the ASL takes it, as does the setting tile_types=asl" } else { "" };
    Err(illegal(format_args!("it takes {}, not {dtype}{hint}", names.join(", "))))
}

fn describe(row: &Row, block: &Block, outcome: &Outcome) -> Operation {
    let result = outcome.tiles.first().map_or(block.dtype, |tile| tile.shape.dtype);
    Operation {
        name: row.name,
        types: outcome.types.or(Some((block.dtype, result))),
        rounding: outcome.rounding,
        saturate: outcome.saturate,
        layout: conversion_name(block.attributes.conversion),
        approximate: row.approximate.filter(|_| outcome.rounding.is_some()),
    }
}

fn list_operands(row: &Row, block: &Block, outcome: &Outcome, operands: &mut Vec<Operand>) {
    for (index, source) in block.sources.iter().enumerate() {
        let tile = match outcome.views.get(index) {
            Some(&shape) if shape != source.tile.shape => {
                Arc::new(Tile { shape, ..Tile::clone(&source.tile) })
            }
            _ => source.tile.clone(),
        };
        let lanewise = index < 8 && outcome.lanewise >> index & 1 == 1;
        operands.push(Operand::Tile { name: source.name.into(), tile, lanewise });
    }
    let shared = block.shared.iter().filter(|operand| operand.capacity.is_none());
    let shared = shared.filter_map(|it| Some((format!("s{}", it.id), it.current.clone()?.tile)));
    let acc = block.acc.clone().filter(|_| outcome.reads_acc).map(|acc| ("acc".into(), acc));
    let others =
        shared.chain(acc).map(|(name, tile)| Operand::Tile { name, tile, lanewise: false });
    operands.extend(others);
    for slot in 0..row.scalars.min(3) {
        if block.registers.is_some_and(|registers| registers[slot] != 0) {
            let dtype = if row.scalar_lanes { block.dtype } else { DType::U64 };
            let bits = block.scalar(slot, dtype).value;
            operands.push(Operand::Scalar { name: format!("RegSrc{slot}"), dtype, bits });
        }
    }
}
