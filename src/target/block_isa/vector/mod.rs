//! LinxISA's vector blocks. A header names tiles and registers, and B.TEXT points to a body, which
//! runs once for each group of up to 64 lanes.
//!
//! The block works on copies, and [`run`] changes nothing. So a fault leaves nothing half written.

mod access;
mod across;
mod arithmetic;
mod bind;
mod body;
mod bounds;
mod commit;
mod execute;
mod fast;
mod float;
mod group;
mod header;
mod instruction;
mod integer;
mod memory;
mod observer;
mod packed;
mod races;
mod tiles;

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::op::Op;
use super::tile::ALL_FLAGS;
use super::{FaultKind, Stop};
use crate::Error;
use crate::data::memory::Memory;
use crate::data::record::{BodyRun, Inquiry, Operation, Reg};
use crate::data::tile::Tile;
use crate::data::{Bits, Spans};
use crate::isa::Decoded;
use crate::num::Flags;
use crate::settings::Settings;
use crate::target::LaneFunction;
pub(super) use body::Bodies;
use body::Body;
use execute::Block;
use group::Group;
pub use header::VectorHeader;
use instruction::{Action, Instruction};
use observer::Observer;

/// The lanes of a full group.
const LANES: usize = 64;
const MAX_SOURCES: usize = 8;

/// A block that is ready to run.
struct Launch<'a> {
    settings: &'a Settings,
    memory: &'a Memory,
    /// An M block, not a V block.
    reaches_memory: bool,
    /// A PAR block, whose groups may run in any order.
    is_parallel: bool,
    /// B.CATR's DR: groups are cut from all the lanes in a row, and may span rows of LB0.
    is_flat: bool,
    /// LB0 to LB2.
    bounds: [u64; 3],
    sources: Vec<Arc<Tile>>,
    /// The sizes in bytes of the results, and of each group's stack.
    results: Vec<usize>,
    stack: Option<usize>,
    inputs: &'a [Bits],
    /// The register of each output, and the value that it starts with.
    outputs: Vec<(Reg, Bits)>,
    detailed: bool,
    inquiry: Option<&'a Inquiry>,
}

impl Launch<'_> {
    /// The lanes from which groups are cut, and how many such runs there are.
    fn runs_of_lanes(&self) -> (u64, u64) {
        let [inner, middle, outer] = self.bounds;
        if self.is_flat { (inner * middle * outer, 1) } else { (inner, middle * outer) }
    }

    fn groups(&self) -> u64 {
        let (lanes, runs) = self.runs_of_lanes();
        lanes.div_ceil(LANES as u64) * runs
    }

    /// The place of a group's first lane among all the lanes of the block, and its number of lanes.
    fn extent(&self, group: u64) -> (u64, usize) {
        let (lanes, _) = self.runs_of_lanes();
        let per_run = lanes.div_ceil(LANES as u64);
        let offset = group % per_run * LANES as u64;
        (group / per_run * lanes + offset, LANES.min((lanes - offset) as usize))
    }

    /// lc0 to lc2 of a group's first lane.
    fn first_counters(&self, group: u64) -> [u64; 3] {
        let ([inner, middle, _], (place, _)) = (self.bounds, self.extent(group));
        [place % inner, place / inner % middle, place / (inner * middle)]
    }

    /// Those of the lane after.
    fn next_counters(&self, [inner, middle, outer]: [u64; 3]) -> [u64; 3] {
        match (inner + 1 == self.bounds[0], middle + 1 == self.bounds[1]) {
            (false, _) => [inner + 1, middle, outer],
            (true, false) => [0, middle + 1, outer],
            (true, true) => [0, 0, outer + 1],
        }
    }
}

/// Runs the scalar words of a body that need more than a function of their sources.
trait ScalarUnit {
    /// Executes `op` on these values of `t#1` to `u#4`. Gives what it pushes to each queue, in
    /// order, and its flags.
    fn execute(
        &mut self,
        op: &Op,
        pc: u64,
        slots: &[Bits],
    ) -> Result<(Vec<(u8, Bits)>, Bits), Stop>;
}

/// The results of a block.
struct Finished {
    tiles: Vec<Arc<Tile>>,
    outputs: Vec<Bits>,
    loads: Spans,
    stores: Spans,
    flags: Bits,
    body_run: BodyRun,
}

/// Runs the groups in order, which is a legal order for every kind of block.
fn run(body: &Body, launch: &Launch, scalar_unit: &mut dyn ScalarUnit) -> Result<Finished, Stop> {
    check_size(launch)?;
    let observer = Observer::if_needed(body, launch);
    let mut block = Block {
        launch,
        scalar_unit,
        tiles: tiles::Tiles::new(launch),
        memory: memory::Lines::new(launch.memory),
        races: races::Races::new(launch.settings.tiles.store_order, launch.is_parallel),
        outputs: launch.outputs.iter().map(|&(_, bits)| bits).collect(),
        flags: Flags::empty(),
        flags_are_unknown: false,
        steps: 0,
        fast_steps: 0,
        takes_fast_paths: observer.is_none(),
        observer,
    };
    let (mut lone, mut wide, mut lane_steps) = (None, None, 0u64);
    for number in 0..launch.groups() {
        let (before, (_, count)) = (block.steps, launch.extent(number));
        block.tiles.start_group();
        block.races.start_group();
        if let Some(observer) = &mut block.observer {
            observer.start_group();
        }
        match count {
            1 => {
                lone.get_or_insert_with(|| Group::<1>::new(launch)).run(body, number, 1, &mut block)
            }
            _ => wide
                .get_or_insert_with(|| Group::<LANES>::new(launch))
                .run(body, number, count, &mut block),
        }?;
        lane_steps = lane_steps.saturating_add((block.steps - before) * count as u64);
        if let Some(inquiry) = launch.inquiry {
            inquiry.progress.fetch_add(block.steps - before, Ordering::Relaxed);
        }
    }

    let value = u64::from(block.flags.bits());
    let flags =
        Bits { value, unknown: if block.flags_are_unknown { ALL_FLAGS & !value } else { 0 } };
    let mut observed = block.observer.map(|observer| observer.finish(launch, &block.tiles));
    // A range is that of the last store to its element.
    if block.races.has_kept_earlier_store {
        observed.iter_mut().for_each(|run| run.leeways.clear());
    }
    let body_run = BodyRun {
        code: body.start..body.start.saturating_add(body.bytes.len() as u64),
        groups: launch.groups(),
        steps: block.steps,
        lane_steps,
        fast_steps: block.fast_steps,
        ..observed.unwrap_or_default()
    };
    let (loads, stores) = block.memory.finish(&block.races);
    Ok(Finished {
        tiles: block.tiles.finish(&block.races),
        outputs: block.outputs,
        loads,
        stores,
        flags: if launch.settings.vector.vector_flags { flags } else { Bits::default() },
        body_run,
    })
}

/// Refuses at once a block that has too many groups for its stacks, or for the limit on steps.
fn check_size(launch: &Launch) -> Result<(), Stop> {
    let (choices, groups) = (&launch.settings.vector, launch.groups());
    let (stack, room) = (launch.stack.unwrap_or(0) as u64, choices.vector_stack_bytes);
    if room != 0 && groups.saturating_mul(stack) > room {
        return Err(FaultKind::TileAllocation.because(format_args!(
            "{groups} groups with a stack of {stack} bytes each need more than {room} (setting \
             vector_stack_bytes)"
        )));
    }
    if groups > choices.vector_block_steps {
        return Err(Error::limit(format_args!(
            "{groups} groups pass the limit of {} instructions (setting vector_block_steps)",
            choices.vector_block_steps
        ))
        .into());
    }
    Ok(())
}

/// What the lanes of a body's instruction compute, if it has typed data.
pub(crate) fn lane_function(mnemonic: &str) -> Option<LaneFunction> {
    let name = mnemonic.strip_prefix("V.").or(mnemonic.strip_prefix("L."))?;
    Some(match name {
        "RDFADD" => LaneFunction::Sum,
        "RDFMAX" | "RDFMIN" | "FABS" | "FCLASS" => LaneFunction::Order,
        _ if name.contains("CVT") => LaneFunction::Convert,
        _ => LaneFunction::of(float::op_of(name)?),
    })
}

/// A word of a body as coverage counts it, unless it cannot run under these settings.
pub fn operation_of(decoded: Decoded, settings: &Settings) -> Option<Operation> {
    let mut instruction = Instruction::new(0, decoded.word, decoded.form.bytes as u8);
    bind::bind(&mut instruction, decoded, settings);
    (!matches!(instruction.action, Action::Refused(_))).then_some(instruction.operation)
}
