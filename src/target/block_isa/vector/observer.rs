//! Watches a body run, for those who need more than its results: who wrote each byte, one lane's
//! path, coverage, and tolerances. It looks at the registers before and after each instruction, and
//! takes no part in executing it.

use std::array::from_fn;

use super::access::Access;
use super::body::Body;
use super::bounds::Bounds;
use super::execute::Block;
use super::group::{Group, Lanes};
use super::instruction::{Action, Instruction, Place, Source, Target, lanes_of, shared};
use super::tiles::Tiles;
use super::{LANES, Launch};
use crate::data::Bits;
use crate::data::record::{BodyRun, LaneId, PathStep, Seen, Spot, Usage, Writer};
use crate::isa::body::Destination;
use crate::num::DType;
use crate::settings::StoreOrder;
use crate::target::block_isa::Stop;

/// The most instructions of a path that are kept: its last ones.
const MAX_PATH_STEPS: usize = 10_000;
/// The most lanes of one block whose operands are kept for coverage.
const MAX_SAMPLES: usize = 1 << 20;

/// An instruction's operands just before it runs. Rows have all 64 lanes, whatever the group has.
pub struct Before {
    /// The lanes in which it runs.
    pub lanes: u64,
    pub sources: [Lanes<LANES>; 3],
    pub unknown: [Lanes<LANES>; 3],
    pub access: Option<(Access, Lanes<LANES>)>,
    /// The value of the output register that it reduces into.
    pub output: Option<Bits>,
}

pub struct Observer {
    run: BodyRun,
    /// By instruction, if usage is counted.
    usage: Vec<Usage>,
    samples: usize,
    finds_writers: bool,
    watched: Option<LaneId>,
    bounds: Option<Bounds>,
}

impl Observer {
    pub fn if_needed(body: &Body, launch: &Launch) -> Option<Box<Self>> {
        let counts_usage = launch.detailed && launch.inquiry.is_none();
        let unused = |it: &Instruction| Usage {
            operation: it.operation,
            runs: 0,
            lanes: 0,
            operands: Vec::new(),
        };
        let observer = Self {
            run: BodyRun::default(),
            usage: body.instructions.iter().take_while(|_| counts_usage).map(unused).collect(),
            samples: 0,
            finds_writers: launch.inquiry.is_some_and(|inquiry| inquiry.finds_writers),
            watched: launch.inquiry.and_then(|inquiry| inquiry.watched),
            bounds: body.is_approximate.then(Bounds::default),
        };
        let is_needed = counts_usage || observer.needs_operands();
        is_needed.then(|| observer.into())
    }

    fn needs_operands(&self) -> bool {
        self.finds_writers || self.watched.is_some() || self.bounds.is_some()
    }

    pub fn start_group(&mut self) {
        self.bounds.iter_mut().for_each(Bounds::start_group);
    }

    pub fn finish(mut self, launch: &Launch, tiles: &Tiles) -> BodyRun {
        self.usage.retain(|usage| usage.runs > 0);
        let leeways = self.bounds.map(|bounds| bounds.finish(launch, tiles));
        BodyRun { usage: self.usage, leeways: leeways.unwrap_or_default(), ..self.run }
    }

    fn sample(&mut self, index: usize, instruction: &Instruction, before: &Before) {
        let Some(usage) = self.usage.get_mut(index) else { return };
        let is_known = |&lane: &usize| before.unknown.iter().all(|source| source[lane] == 0);
        for lane in lanes_of(before.lanes).filter(is_known).take(MAX_SAMPLES - self.samples) {
            let sources = before.sources.each_ref().map(|source| source[lane]);
            usage.operands.push(match &instruction.action {
                Action::Numeric(numeric) => numeric.operands(sources),
                _ => sources.map(|bits| bits & instruction.sources[0].mask),
            });
            self.samples += 1;
        }
    }

    fn note_writers(
        &mut self,
        group: u64,
        instruction: &Instruction,
        before: &Before,
        block: &Block,
    ) {
        let writer = |lane| Writer { group, lane, pc: instruction.pc, word: instruction.word };
        if let Target::Output(index) = instruction.target {
            let (reg, _) = block.launch.outputs[usize::from(index)];
            self.run.writers.insert(Spot::Reg(reg), writer(None));
        }
        let (Some((access, addresses)), Action::Store(_) | Action::Atomic(..)) =
            (&before.access, &instruction.action)
        else {
            return;
        };
        let mut lanes: Vec<_> = lanes_of(before.lanes).collect();
        if block.launch.settings.tiles.store_order == StoreOrder::First {
            lanes.reverse();
        }
        for lane in lanes {
            let bytes = (0..access.size as u64).map(|offset| addresses[lane].wrapping_add(offset));
            for spot in bytes.filter_map(|at| block.tiles.spot(access.is_local, at)) {
                self.run.writers.insert(spot, writer(Some(lane as u8)));
            }
        }
    }

    fn extend_path(&mut self, step: PathStep) {
        if self.run.path.len() == MAX_PATH_STEPS {
            self.run.path.pop_front();
            self.run.steps_before_path += 1;
        }
        self.run.path.push_back(step);
    }
}

impl Instruction {
    /// The type in which a path shows a source.
    fn shown_type(&self, source: &Source) -> DType {
        match &self.action {
            Action::Numeric(numeric) if numeric.dtype.bits() == source.width() => numeric.dtype,
            _ => integer_type(source.width(), source.is_signed()),
        }
    }
}

fn integer_type(bits: u32, is_signed: bool) -> DType {
    let unsigned = DType::unsigned(bits).expect("a register has 8 to 64 bits");
    if is_signed { unsigned.other_signedness() } else { unsigned }
}

impl<const N: usize> Group<N> {
    #[inline(never)]
    pub fn observed_step(
        &mut self,
        body: &Body,
        instruction: &Instruction,
        index: usize,
        block: &mut Block,
    ) -> Result<usize, Stop> {
        let mut observer = block.observer.take().expect("the caller has seen it");
        if let Some(usage) = observer.usage.get_mut(index) {
            usage.runs += 1;
            usage.lanes += u64::from(self.lanes(instruction).count_ones());
        }
        let is_sampled = instruction.operation.types.is_some()
            && !observer.usage.is_empty()
            && observer.samples < MAX_SAMPLES;
        let is_watched = observer
            .watched
            .filter(|it| it.group == self.number && self.existing >> it.lane & 1 == 1);
        let is_written = observer.finds_writers
            && matches!(
                instruction.action,
                Action::Store(_) | Action::Atomic(..) | Action::Reduce(_)
            );
        let looks = is_sampled || is_written || is_watched.is_some() || observer.bounds.is_some();
        let before = looks.then(|| self.before(instruction, block));
        let next = self.step(body, instruction, index, block)?;
        if let Some(before) = &before {
            let result = self.result(instruction, block);
            if is_sampled {
                observer.sample(index, instruction, before);
            }
            if is_written {
                observer.note_writers(self.number, instruction, before, block);
            }
            if let Some(LaneId { lane, .. }) = is_watched {
                observer.extend_path(path_step(instruction, before, &result, lane.into()));
            }
            if let Some(bounds) = &mut observer.bounds {
                bounds.follow(instruction, before, &result.0);
            }
        }
        block.observer = Some(observer);
        Ok(next)
    }

    fn before(&self, instruction: &Instruction, block: &Block) -> Before {
        let widened = |row: Lanes<N>| from_fn(|lane| row[lane % N]);
        let access = match &instruction.action {
            Action::Load(access) | Action::Store(access) => {
                Some((*access, widened(self.addresses(access, instruction, block))))
            }
            Action::Atomic(access, _) => Some((*access, self.read(&instruction.sources[0]))),
            _ => None,
        };
        let output = match instruction.target {
            Target::Output(index) => block.outputs.get(usize::from(index)).copied(),
            _ => None,
        };
        Before {
            lanes: self.lanes(instruction),
            sources: instruction.sources.each_ref().map(|source| self.read(source)),
            unknown: instruction.sources.each_ref().map(|source| self.read_unknown(source)),
            access,
            output,
        }
    }

    /// What the instruction has just written in each lane, and its unknown bits.
    fn result(&self, instruction: &Instruction, block: &Block) -> (Lanes<LANES>, Lanes<LANES>) {
        let place = match instruction.target {
            Target::Vector(queue) => Place::Vector(4 * queue),
            Target::Scalar(queue) => Place::Shared(4 * queue),
            Target::Predicate => Place::Shared(shared::PREDICATE),
            Target::None => Place::Shared(shared::ZERO),
            Target::Output(index) => {
                let Bits { value, unknown } = block.outputs[usize::from(index)];
                return ([value; LANES], [unknown; LANES]);
            }
        };
        let source = Source { place, ..Source::ZERO };
        (self.read(&source), self.read_unknown(&source))
    }
}

fn path_step(
    instruction: &Instruction,
    before: &Before,
    (values, unknown): &(Lanes<LANES>, Lanes<LANES>),
    lane: usize,
) -> PathStep {
    let is_active =
        instruction.once || instruction.ignores_predicate || before.lanes >> lane & 1 == 1;
    let source = |index: usize| {
        let dtype = instruction.shown_type(&instruction.sources[index]);
        let bits =
            Bits { value: before.sources[index][lane], unknown: before.unknown[index][lane] };
        Some(Seen { name: instruction.source_name(index)?, dtype, bits: bits.masked(dtype.mask()) })
    };
    let destination = match instruction.target {
        Target::None => None,
        Target::Vector(queue) => Some(Destination::Vector(queue)),
        Target::Scalar(queue) => Some(Destination::Scalar(queue)),
        Target::Output(index) => Some(Destination::Output(index)),
        Target::Predicate => Some(Destination::Predicate),
    };
    let address = |(access, addresses): &(Access, Lanes<LANES>)| match access.is_local {
        true => Tiles::name(addresses[lane]),
        false => format!("{:#x}", addresses[lane]),
    };
    PathStep {
        pc: instruction.pc,
        text: instruction.text(),
        is_active,
        sources: (0..3).filter(|_| is_active).filter_map(source).collect(),
        address: before.access.as_ref().filter(|_| is_active).map(address),
        result: destination.map(|destination| Seen {
            name: destination.to_string(),
            dtype: instruction
                .result_type
                .unwrap_or(integer_type(instruction.result_mask.count_ones(), false)),
            bits: Bits { value: values[lane], unknown: unknown[lane] },
        }),
    }
}
