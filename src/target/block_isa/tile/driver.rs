//! Commits a tile block: gathers its operands, checks its entry, computes, and publishes.

use std::sync::Arc;

use super::unit::{DEPTH, Local, Slot, charge, local_name};
use super::{
    ALL_PES, Attributes, Block, Catalogue, Entry, Family, Hand, Header, Outcome, Request, Resolved,
    SharedOperand, Unit, illegal,
};
use crate::data::Bits;
use crate::data::memory::Memory;
use crate::data::record::{Effects, Operand, Operation, TileWrite};
use crate::data::tile::Tile;
use crate::num::DType;
use crate::settings::Settings;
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
        let Some(entry) = header.entry else { return Ok(()) };
        if header.pes == Some(0) {
            effects.operation = Some(Operation::named(entry.name));
            return Ok(());
        }
        let compute = || {
            let block = self.block(entry, header, &context)?;
            let outcome = entry.family.compute(&block)?;
            self.check_room(header, &block, &outcome)?;
            Ok((block, outcome))
        };
        let (block, outcome) = compute().map_err(|stop: Stop| stop.within(entry.name))?;
        effects.operation = Some(block.resolved.describe(entry));
        if context.detailed {
            list_operands(entry, &block, &outcome, &mut effects.operands);
        }
        let pes = block.profile.has_pe_masks.then_some(block.pes);
        drop(block);
        context.memory.apply(&outcome.stores);
        self.publish(entry, header, pes, outcome, effects);
        Ok(())
    }

    /// Gathers the operands of `header`, and checks all that `entry` states.
    fn block<'a>(
        &self,
        entry: &'static Entry,
        header: &Header,
        context: &'a Context,
    ) -> Result<Block<'a>, Stop> {
        let settings = context.settings;
        let catalogue = Catalogue::of(settings).expect("a target with tile blocks has a catalogue");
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
            Some(datr) => datr.attributes(catalogue, entry, dtype)?,
            None => Attributes::ABSENT,
        };
        let registers = header.registers.map(|registers| registers.sources);
        let read =
            |gpr: &[Bits]| registers.unwrap_or_default().map(|index| gpr[usize::from(index)]);
        let pe_scalars = context.gpr.map(read);
        let counts = header.bindings.iter().map(|binding| {
            (binding.sources.iter().flatten().count(), usize::from(binding.destination.is_some()))
        });
        let request = Request { dtype, attributes, fixed_point: header.fixed_point };
        let mut block = Block {
            entry,
            profile: catalogue.profile,
            settings,
            memory: context.memory,
            dtype,
            attributes,
            fixed_point: header.fixed_point,
            resolved: Resolved::exact(&request),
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
        };
        // A fault in the number of operands ranks before one in the request.
        check_operands(entry, header, &block)?;
        block.resolved = catalogue.resolve(entry, &request)?;
        Ok(block)
    }

    /// Faults unless the new tiles fit beside those that outlive the block.
    fn check_room(&self, header: &Header, block: &Block, outcome: &Outcome) -> Result<(), Stop> {
        let (setting, limit) = (block.profile.capacity)(block.settings);
        let pes = if block.profile.has_pe_masks { block.pes } else { 1 };
        let mut pushes = [0; 4];
        let mut wanted = 0;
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
        entry: &Entry,
        header: &Header,
        pes: Option<u8>,
        outcome: Outcome,
        effects: &mut Effects,
    ) {
        released(header).for_each(|selector| self.set_slot(selector, Slot::Released(entry.name)));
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
        effects.loads = outcome.loads;
        effects.stores = outcome.stores;
        effects.grid = outcome.grid;
    }
}

/// The sources that lack `.reuse`.
fn released(header: &Header) -> impl Iterator<Item = u8> {
    let fields = header.bindings.iter().flat_map(|binding| binding.sources).flatten();
    fields.filter(|field| field.release).map(|field| field.selector)
}

/// Checks the operands that `entry` states, and what holds for every block.
fn check_operands(entry: &Entry, header: &Header, block: &Block) -> Result<(), Stop> {
    let control = |rule: std::fmt::Arguments| Err(FaultKind::BundleControl.because(rule));
    if header.bindings.last().is_some_and(|binding| !binding.last) {
        return control(format_args!("its final B.IOT is not marked last"));
    }
    if let Some((sources, destinations)) = entry.tiles {
        block.expect_tiles(sources, destinations)?;
    }
    if let Some(operand) = block.shared.first().filter(|_| !entry.shared) {
        return Err(illegal(format_args!("it takes no shared tile, and binds s{}", operand.id)));
    }
    if let Some(registers) = header.registers {
        block.expect_scalars(entry.scalars)?;
        if registers.destination != 0 {
            let register = registers.destination;
            return control(format_args!("it writes no register, and RegDst is {register}"));
        }
        if block.profile.rejects_unused_ior && entry.scalars == 0 {
            return Err(illegal("it takes no B.IOR"));
        }
    }
    let writes_acc = block.destinations.iter().any(|it| it.hand == Hand::Acc);
    if writes_acc && !matches!(entry.family, Family::Matrix(_)) {
        return Err(FaultKind::IllegalInstruction.because("only matrix operations write ACC"));
    }
    Ok(())
}

fn list_operands(entry: &Entry, block: &Block, outcome: &Outcome, operands: &mut Vec<Operand>) {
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
    for slot in 0..entry.scalars.min(3) {
        if block.registers.is_some_and(|registers| registers[slot] != 0) {
            let dtype = if entry.scalar_lanes { block.dtype } else { DType::U64 };
            let bits = block.scalar(slot, dtype).value;
            operands.push(Operand::Scalar { name: format!("RegSrc{slot}"), dtype, bits });
        }
    }
}
