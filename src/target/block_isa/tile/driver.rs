//! Commits a tile block: gathers its operands, checks its entry, computes, and publishes.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::sync::Arc;

use super::memory::Transfer;
use super::pes::{self, Role};
use super::unit::{DEPTH, Local, Slot, charge, local_name};
use super::{
    ALL_PES, Attributes, Block, Catalogue, Entry, Family, Hand, Header, Outcome, Profile, Request,
    Resolved, SharedOperand, Source, Unit, illegal, own,
};
use crate::Error;
use crate::data::Bits;
use crate::data::memory::Memory;
use crate::data::record::{Effects, Given, Operand, Operation, TileWrite, Wait};
use crate::data::tile::Tile;
use crate::num::DType;
use crate::settings::{EmptyIor, Settings};
use crate::target::block_isa::pes::OtherPes;
use crate::target::block_isa::{FaultKind, Stop};

/// The rest of the machine, as a tile block sees it.
pub struct Context<'a> {
    pub settings: &'a Settings,
    pub memory: &'a mut Memory,
    /// The general registers of the PE that runs the instructions.
    pub gprs: &'a [Bits],
    pub other_pes: &'a OtherPes,
    /// The number of that PE, if each PE is a stream of its own.
    pub stream: Option<usize>,
    pub given: Option<&'a Given>,
    /// Where a block says what it lacks.
    pub wait: &'a mut Option<Box<Wait>>,
    /// Whether the caller wants [`Effects::operands`].
    pub detailed: bool,
}

impl Context<'_> {
    fn catalogue(&self) -> Catalogue<'_> {
        Catalogue::of(self.settings).expect("a target with tile blocks has a catalogue")
    }

    pub(super) fn profile(&self) -> &'static Profile {
        self.catalogue().profile
    }

    /// Refuses the block for now.
    fn wait_for(&mut self, wait: Wait, what: &str) -> Stop {
        *self.wait = Some(Box::new(wait));
        Error::usage(format_args!("the tile block waits for {what}")).into()
    }
}

/// One computation of a block.
pub(super) struct Run {
    pub role: Role,
    pub outcome: Outcome,
    operation: Operation,
    operands: Vec<Operand>,
    /// What it read of its PE, by which another PE can tell that it has the same results.
    sources: Vec<Source>,
    scalars: [Bits; 3],
}

impl Run {
    fn has_operands(&self, sources: &[Source], scalars: [Bits; 3]) -> bool {
        let mut pairs = self.sources.iter().zip(sources);
        self.scalars == scalars && pairs.all(|(ours, theirs)| Arc::ptr_eq(&ours.tile, &theirs.tile))
    }
}

impl Unit {
    /// Runs the block of `header`, if it has a tile operation, and describes it in `effects`, all
    /// but the status and the next pc. On failure nothing has changed. It says whether this PE has
    /// met others there.
    pub fn commit(
        &mut self,
        header: &Header,
        mut context: Context,
        effects: &mut Effects,
    ) -> Result<bool, Stop> {
        let Some(entry) = header.entry else { return Ok(false) };
        let partners = context.partners(entry, header);
        if let Some(pes) = partners.filter(|_| context.offers().is_none()) {
            let offers = self.offers(header, &context);
            let meeting = Wait::Meeting { name: entry.name, pes, offers };
            return Err(context.wait_for(meeting, "the other PEs to reach it"));
        }
        self.execute(entry, header, context, effects).map(|()| partners.is_some())
    }

    fn execute(
        &mut self,
        entry: &'static Entry,
        header: &Header,
        mut context: Context,
        effects: &mut Effects,
    ) -> Result<(), Stop> {
        let name = header.own_name.unwrap_or(entry.name);
        let pes = header.pes.unwrap_or(ALL_PES);
        if pes == 0 || context.stream.is_some_and(|pe| pes >> pe & 1 == 0) {
            self.sit_out(entry, header);
            effects.operation = Some(Operation::named(name));
            return Ok(());
        }
        let within = |stop: Stop| stop.within(name);
        header.check_masks().map_err(within)?;
        let mut runs = match self.single_role(entry, header, &context) {
            Some(role) => {
                vec![self.run(entry, header, &context, context.memory, role, &[]).map_err(within)?]
            }
            None => self.run_on_each(entry, header, &context).map_err(within)?,
        };
        if header.own_name.is_some() {
            take_answer(name, &mut context, &mut runs).map_err(within)?;
        }
        pes::store_all(context.memory, &runs, context.settings.tiles.store_order);
        self.publish(entry, header, &context, &runs);
        if let [Run { role, .. }] = runs[..]
            && (role.is_for_all || context.stream.is_some())
        {
            describe(header, &context, runs.remove(0), effects);
            if role.is_for_all && context.profile().has_pe_masks && !header.moves_quarters(entry) {
                effects.twins = pes.count_ones() as u8 - 1;
            }
            return Ok(());
        }
        let by_pe = runs.into_iter().map(|run| {
            let pe = run.role.pe;
            let mut own = Effects::default();
            describe(header, &context, run, &mut own);
            (pe, own)
        });
        pes::gather(context.settings, by_pe.collect(), effects);
        Ok(())
    }

    /// Checks and computes a block in one role, unless one of the `earlier` runs has done so.
    pub(super) fn run(
        &self,
        entry: &'static Entry,
        header: &Header,
        context: &Context,
        memory: &Memory,
        role: Role,
        earlier: &[Run],
    ) -> Result<Run, Stop> {
        let limited = &OnceCell::new();
        let block = self.block(entry, header, context, memory, role, limited)?;
        let twin = earlier.iter().find(|run| run.has_operands(&block.sources, block.scalars));
        let outcome = match twin.filter(|_| !header.moves_quarters(entry)) {
            Some(twin) => twin.outcome.clone(),
            None if is_free_form(entry) => own::blank(&block)?,
            None => entry.family.compute(&block)?,
        };
        self.check_room(header, &block, &outcome)?;
        let mut operands = Vec::new();
        if context.detailed {
            let name = |tile: &str| role.name(tile, context);
            list_operands(entry, &block, &outcome, name, &mut operands);
        }
        let operation = block.resolved.describe(entry);
        Ok(Run {
            role,
            outcome,
            operation,
            operands,
            scalars: block.scalars,
            sources: block.sources,
        })
    }

    /// A local source as a run reads it.
    fn source_for(
        &self,
        selector: u8,
        entry: &Entry,
        context: &Context,
        role: Role,
        scalars: [Bits; 3],
    ) -> Result<Source, Stop> {
        let mut source = self.source(selector, role.pe)?;
        let local = || self.local(selector).map_err(illegal);
        match (entry.family, scalars[0]) {
            // GMOV itself faults on any other peer.
            (Family::Memory(Transfer::CopyFromPeer), Bits { value: peer @ ..4, unknown: 0 }) => {
                source.tile = match context.stream {
                    Some(own) if own != peer as usize => context.tile_of_peer(peer as usize)?,
                    _ => local()?.copy_of(peer as usize).clone(),
                };
            }
            (Family::Memory(Transfer::ToShared { .. }), _) => {
                let local = local()?;
                let copies = pes::members(role.quarters).map(|pe| (pe, local.copy_of(pe)));
                source.tile = pes::joined(&source.tile, copies);
            }
            _ => {}
        }
        Ok(source)
    }

    /// Gathers the operands of `header`, and checks all that `entry` states. If the block has
    /// settings of its own, they are kept in `limited`.
    fn block<'a>(
        &self,
        entry: &'static Entry,
        header: &Header,
        context: &'a Context,
        memory: &'a Memory,
        role: Role,
        limited: &'a OnceCell<Settings>,
    ) -> Result<Block<'a>, Stop> {
        let catalogue = context.catalogue();
        let pe_scalars = context.scalars(entry, header);
        let scalars = pe_scalars[role.pe];
        let source = |selector| self.source_for(selector, entry, context, role, scalars);
        let sources = header.sources().map(|field| source(field.selector));
        let sources = sources.collect::<Result<Vec<_>, _>>()?;
        let shared = header.shared.iter().map(|binding| SharedOperand {
            id: binding.id,
            capacity: binding.capacity,
            current: match context.partners(entry, header) {
                Some(_) => context.with_offers(binding.id, self.shared.get(&binding.id)),
                None => self.shared.get(&binding.id).cloned(),
            },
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
        let counts = header.bindings.iter().map(|binding| {
            (binding.sources.iter().flatten().count(), usize::from(binding.destination.is_some()))
        });
        let request = Request { dtype, attributes, fixed_point: header.fixed_point };
        let settings = match catalogue.settings_for(entry, &request) {
            Cow::Borrowed(settings) => settings,
            Cow::Owned(settings) => limited.get_or_init(|| settings),
        };
        let mut block = Block {
            entry,
            profile: catalogue.profile,
            settings,
            memory,
            dtype,
            attributes,
            fixed_point: header.fixed_point,
            resolved: Resolved::exact(&request),
            dims: header.dims,
            registers,
            scalars,
            pe_scalars,
            pes: header.pes.unwrap_or(ALL_PES),
            pe: role.pe,
            quarters: role.quarters,
            sources,
            destinations: header.bindings.iter().filter_map(|it| it.destination).collect(),
            bindings: counts.collect(),
            shared,
            acc: self.acc.clone(),
            detailed: context.detailed,
        };
        // A fault in the number of operands ranks before one in the request.
        check_operands(entry, header, &block)?;
        if !is_free_form(entry) {
            block.resolved = Catalogue { settings, ..catalogue }.resolve(entry, &request)?;
        }
        Ok(block)
    }

    /// Faults unless the new tiles fit beside those that outlive the block.
    fn check_room(&self, header: &Header, block: &Block, outcome: &Outcome) -> Result<(), Stop> {
        let pes = if block.profile.has_pe_masks { block.pes } else { 1 };
        let new = block.shared.iter().filter(|it| it.current.is_none() && outcome.shared.is_some());
        let shared_bytes = new.filter_map(|it| Some(charge(it.capacity?, pes))).sum();
        self.check_capacity(header, (block.profile.capacity)(block.settings), pes, shared_bytes)
    }

    /// The same, for the local results on each of `pes` and `shared_bytes` of new shared tiles.
    pub(super) fn check_capacity(
        &self,
        header: &Header,
        (setting, limit): (&str, u64),
        pes: u8,
        shared_bytes: u64,
    ) -> Result<(), Stop> {
        let mut pushes = [0; 4];
        let mut wanted = shared_bytes;
        let destinations = header.bindings.iter().filter_map(|binding| binding.destination);
        for destination in destinations.filter(|it| it.hand != Hand::Acc) {
            pushes[destination.hand as usize] += 1;
            wanted += charge(destination.capacity, pes);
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

    /// Puts the results of `runs` into the tile registers.
    fn publish(&mut self, entry: &Entry, header: &Header, context: &Context, runs: &[Run]) {
        let first = &runs[0].outcome;
        released(header).for_each(|selector| self.set_slot(selector, Slot::Released(entry.name)));
        if first.releases_acc {
            self.acc = None;
        }
        let pes = context.profile().has_pe_masks.then_some(header.pes.unwrap_or(ALL_PES));
        for (index, (hand, tile)) in hands(header).zip(&first.tiles).enumerate() {
            let complete = index > 0 || !first.incomplete;
            let mut local = Local { tile: tile.clone(), copies: None, pes, complete };
            for run in &runs[1..] {
                local.set_copy(run.role.pe, run.outcome.tiles[index].clone());
            }
            self.push(hand, local);
        }
        if let Some((id, shared)) = shared_destination(header).zip(pes::joined_shared(runs)) {
            Arc::make_mut(&mut self.shared).insert(id, shared);
        }
    }
}

fn is_free_form(entry: &Entry) -> bool {
    std::ptr::eq(entry, &own::FREE_FORM)
}

/// The hand of each local destination.
pub(super) fn hands(header: &Header) -> impl Iterator<Item = Hand> + Clone {
    header.bindings.iter().filter_map(|binding| Some(binding.destination?.hand))
}

/// The name of each local destination once the block is over, such as `t#2`.
pub(super) fn destination_names(header: &Header) -> impl Iterator<Item = &'static str> {
    hands(header).enumerate().map(|(index, hand)| {
        let later = hands(header).skip(index + 1).filter(|&other| other == hand).count();
        match hand {
            Hand::Acc => hand.name(),
            _ => local_name((hand as usize * DEPTH + later) as u8),
        }
    })
}

fn shared_destination(header: &Header) -> Option<u8> {
    header.shared.iter().find(|binding| binding.capacity.is_some()).map(|binding| binding.id)
}

/// The sources that lack `.reuse`.
pub(super) fn released(header: &Header) -> impl Iterator<Item = u8> {
    header.sources().filter(|field| field.release).map(|field| field.selector)
}

/// Gives each run of one of the bench's own operations the results that the bench has answered.
fn take_answer(name: &'static str, context: &mut Context, runs: &mut [Run]) -> Result<(), Stop> {
    if runs[0].outcome.shared.is_some() {
        return Err(Error::unmodelled("an own operation that writes a shared tile").into());
    }
    let Some((origin, answer)) = context.given.and_then(|given| given.answer.as_ref()) else {
        return Err(context.wait_for(Wait::Answer { name, is_block: true }, "its answer"));
    };
    let reported = context.settings.pto_tiles.pes.count();
    for index in 0..runs.len() {
        let (earlier, [run, ..]) = runs.split_at_mut(index) else { break };
        run.operation = Operation { name, approximate: None, ..run.operation };
        let twin = earlier.iter().find(|twin| twin.has_operands(&run.sources, run.scalars));
        match twin {
            _ if index == 0 && (reported == 1 || context.stream.is_some()) => {
                own::answer(&mut run.outcome, *origin, answer)?;
            }
            _ if run.role.pe < reported => {
                let answered =
                    own::answer(&mut run.outcome, *origin, answer.of_pe(run.role.pe as u8));
                answered.map_err(|stop| stop.within(format_args!("PE {}", run.role.pe)))?;
            }
            Some(twin) => run.outcome = twin.outcome.clone(),
            None => own::forget(&mut run.outcome),
        }
    }
    Ok(())
}

/// Describes one run of a block that has been published.
fn describe(header: &Header, context: &Context, run: Run, effects: &mut Effects) {
    let Run { role, outcome, .. } = run;
    for (name, tile) in destination_names(header).zip(outcome.tiles) {
        effects.tiles.push(TileWrite::Whole { name: role.name(name, context), tile });
    }
    if let Some((id, shared)) = shared_destination(header).zip(outcome.shared) {
        let (name, tile) = match role.is_for_all {
            true => (format!("s{id}"), shared.tile),
            false => (format!("pe{}.s{id}", role.pe), pes::quarter(&shared.tile, role.pe)),
        };
        effects.tiles.push(TileWrite::Whole { name, tile });
    }
    let Bits { value, unknown } = outcome.flags;
    effects.flags = (value | unknown != 0).then_some(Bits { value, unknown: unknown & !value });
    effects.loads = outcome.loads;
    effects.stores = outcome.stores;
    effects.grid = outcome.grid;
    effects.sums = outcome.sums.map(Arc::new);
    effects.operation = Some(run.operation);
    effects.operands = run.operands;
    let answer = context.given.filter(|_| header.own_name.is_some());
    effects.origin = answer.and_then(|given| Some(given.answer.as_ref()?.0));
}

/// Checks the operands that `entry` states, and what holds for every block.
fn check_operands(entry: &Entry, header: &Header, block: &Block) -> Result<(), Stop> {
    let control = |rule: std::fmt::Arguments| Err(FaultKind::BundleControl.because(rule));
    header.check_last()?;
    if is_free_form(entry) {
        let what = "a shared operand of an own operation that is like no standard one";
        return if block.shared.is_empty() { Ok(()) } else { Err(Error::unmodelled(what).into()) };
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
        if entry.scalars == 0 && block.settings.pto_tiles.empty_ior == EmptyIor::Fault {
            return Err(illegal("it takes no B.IOR (setting empty_ior)"));
        }
    }
    let writes_acc = block.destinations.iter().any(|it| it.hand == Hand::Acc);
    if writes_acc && !matches!(entry.family, Family::Matrix(_)) {
        return Err(FaultKind::IllegalInstruction.because("only matrix operations write ACC"));
    }
    Ok(())
}

fn list_operands(
    entry: &Entry,
    block: &Block,
    outcome: &Outcome,
    name: impl Fn(&str) -> String,
    operands: &mut Vec<Operand>,
) {
    for (index, source) in block.sources.iter().enumerate() {
        let tile = match outcome.views.get(index) {
            Some(&shape) if shape != source.tile.shape => {
                Arc::new(Tile { shape, ..Tile::clone(&source.tile) })
            }
            _ => source.tile.clone(),
        };
        let lanewise = index < 8 && outcome.lanewise >> index & 1 == 1;
        operands.push(Operand::Tile { name: name(source.name), tile, lanewise });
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
            operands.push(Operand::Scalar { name: format!("RegSrc{slot}").into(), dtype, bits });
        }
    }
}
