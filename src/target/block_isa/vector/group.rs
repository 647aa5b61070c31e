//! One group: its registers, and the loop that runs a body on them.
//!
//! The code is compiled twice. `Group<64>` works on whole rows of lanes. `Group<1>` serves a group
//! that has a single lane, and there every loop over lanes disappears.

use std::array::from_fn;

use super::bind::illegal;
use super::body::Body;
use super::float::Numeric;
use super::instruction::{Action, Instruction, Place, Source, Target, lanes_of, shared, tag};
use super::integer::Integer;
use super::memory::Lines;
use super::observer::Observer;
use super::races::Races;
use super::tiles::Tiles;
use super::{LANES, Launch, ScalarUnit};
use crate::Error;
use crate::data::Bits;
use crate::isa::body;
use crate::num::{DType, Flags, PlantedError};
use crate::settings::Permission;
use crate::target::block_isa::machine::steered;
use crate::target::block_isa::op::{self, Op};
use crate::target::block_isa::scalar::Scalar;
use crate::target::block_isa::{FaultKind, Stop};

/// A value for each of `M` lanes.
pub type Lanes<const M: usize> = [u64; M];

const UNKNOWN: Bits = Bits { value: 0, unknown: u64::MAX };
/// The rows of the four vector queues. Those of `lc0` to `lc2` follow.
pub const VECTORS: usize = 16;

/// What the groups of a block share.
pub struct Block<'a> {
    pub launch: &'a Launch<'a>,
    pub scalar_unit: &'a mut dyn ScalarUnit,
    pub tiles: Tiles<'a>,
    pub memory: Lines<'a>,
    pub races: Races,
    pub outputs: Vec<Bits>,
    pub flags: Flags,
    /// Some lane computed on don't-cares, and so could have raised any flag.
    pub flags_are_unknown: bool,
    /// The instructions that the finished groups ran.
    pub steps: u64,
    pub observer: Option<Box<Observer>>,
}

impl Block<'_> {
    #[inline]
    pub fn raise(&mut self, flags: Flags) {
        self.flags |= flags;
    }
}

pub struct Group<const N: usize> {
    pub number: u64,
    /// Each queue is a ring of four rows.
    rows: [Lanes<N>; VECTORS + 3],
    /// They mean something only for the registers in `unknown_vectors`.
    unknown_rows: [Lanes<N>; VECTORS],
    /// The type of each row that holds floats.
    pub types: [Option<DType>; VECTORS],
    /// Where the newest register of each queue is in its ring.
    heads: [u8; 4],
    /// Four bits, one bit and one bit for each of `vt#1` to `vn#4`.
    tags: u64,
    unknown_vectors: u16,
    written_vectors: u16,
    shared: [Bits; 64],
    /// A bit for each shared register that has unknown bits or is empty, and for each empty one.
    doubtful: u64,
    empty: u64,
    /// The lanes that exist, those of them that may be active, and those of which that is unknown.
    pub existing: u64,
    pub active: u64,
    pub uncertain: u64,
    /// All ones in each active lane.
    lane_masks: Lanes<N>,
    ignores_predicate: bool,
    /// The `.brg` loads that no store has taken yet.
    pub open_bridges: u32,
}

impl<const N: usize> Group<N> {
    pub fn new(launch: &Launch) -> Box<Self> {
        let mut group = Box::new(Self {
            number: 0,
            rows: [[0; N]; _],
            unknown_rows: [[0; N]; _],
            types: [None; _],
            heads: [0; 4],
            tags: 0,
            unknown_vectors: 0,
            written_vectors: 0,
            shared: [Bits::default(); _],
            doubtful: 0,
            empty: 0,
            existing: 0,
            active: 0,
            uncertain: 0,
            lane_masks: [0; N],
            ignores_predicate: launch.settings.planted_error == PlantedError::IgnoredPredicate,
            open_bridges: 0,
        });
        for index in 0..shared::COUNTERS - shared::INPUTS {
            let input = launch.inputs.get(usize::from(index)).copied();
            group.set_shared(shared::INPUTS + index, input.unwrap_or(UNKNOWN));
        }
        for (axis, bound) in (0..).zip(launch.bounds) {
            group.set_shared(shared::BOUNDS + axis, bound.into());
        }
        for index in 0..shared::PREDICATE - shared::TILES {
            group.set_shared(shared::TILES + index, Tiles::base(index.into()).into());
        }
        group
    }

    /// Makes this group `number`, which has `count` lanes, with empty queues.
    fn start(&mut self, launch: &Launch, number: u64, count: usize) {
        self.number = number;
        let mut counters = launch.first_counters(number);
        for lane in 0..count {
            for axis in 0..3 {
                self.rows[VECTORS + axis][lane] = counters[axis];
            }
            counters = launch.next_counters(counters);
        }
        // A scalar instruction can read a counter only where all lanes agree on it.
        for axis in 0..3 {
            let row = &self.rows[VECTORS + usize::from(axis)][..count];
            let bits = Bits::computed(row[0], row.iter().any(|&other| other != row[0]));
            self.set_shared(shared::COUNTERS + axis, bits);
        }
        (0..shared::INPUTS).for_each(|slot| self.set_shared(slot, UNKNOWN));
        self.empty = (1 << shared::INPUTS) - 1;
        self.tags = 0;
        self.unknown_vectors = 0;
        self.written_vectors = 0;
        self.open_bridges = 0;
        self.existing = u64::MAX >> (LANES - count);
        self.set_predicate(self.existing.into());
    }

    /// Runs the body as group `number`.
    pub fn run(
        &mut self,
        body: &Body,
        number: u64,
        count: usize,
        block: &mut Block,
    ) -> Result<(), Stop> {
        self.start(block.launch, number, count);
        let choices = &block.launch.settings.vector;
        let limit = choices.vector_group_steps.min(choices.vector_block_steps - block.steps);
        let (mut index, mut steps) = (0, 0);
        loop {
            let instruction = &body.instructions[index];
            steps += 1;
            let flow = match block.observer {
                _ if steps > limit => Err(out_of_steps(block)),
                None => self.step(body, instruction, index, block),
                Some(_) => self.observed_step(body, instruction, index, block),
            };
            match flow {
                Ok(END) => break,
                Ok(next) => index = next,
                Err(stop) => return Err(self.placed(stop, instruction)),
            }
        }
        block.steps += steps;
        Ok(())
    }

    #[cold]
    fn placed(&self, stop: Stop, instruction: &Instruction) -> Stop {
        stop.within(format_args!(
            "group {}, {:#x} `{}`",
            self.number,
            instruction.pc,
            instruction.text()
        ))
    }

    /// Executes the instruction at `index`, and gives the index of the next, or [`END`].
    #[inline(always)]
    pub fn step(
        &mut self,
        body: &Body,
        instruction: &Instruction,
        index: usize,
        block: &mut Block,
    ) -> Result<usize, Stop> {
        let is_doubtful = self.take_sources(instruction, block)?;
        match &instruction.action {
            Action::Branch(holds, target) => {
                let [left, right] = self.steering(instruction, is_doubtful)?;
                if holds(left, right) {
                    return arrive(*target, instruction.operand);
                }
            }
            Action::JumpRegister => {
                let [left, right] = self.steering(instruction, is_doubtful)?;
                let target = left.wrapping_add(right);
                return arrive(body.index_of(target), target);
            }
            Action::Stop if self.open_bridges == 0 => return Ok(END),
            Action::Stop => return Err(illegal("a .brg load has no .brg store")),
            Action::Refused(stop) => return Err(stop.clone()),
            Action::Word(op) => self.word(op, instruction, is_doubtful, block)?,
            Action::Reduce(reduction) => self.reduce(reduction, instruction, block)?,
            Action::Shuffle(shuffle) => self.shuffle(*shuffle, instruction)?,
            _ if N == 1 || instruction.once => {
                self.compute::<1>(instruction, is_doubtful, block)?
            }
            _ => self.compute_rows(instruction, is_doubtful, block)?,
        }
        Ok(index + 1)
    }

    /// Kept apart, so that its rows of temporaries do not weigh on scalar instructions.
    #[inline(never)]
    fn compute_rows(
        &mut self,
        instruction: &Instruction,
        is_doubtful: bool,
        block: &mut Block,
    ) -> Result<(), Stop> {
        self.compute::<N>(instruction, is_doubtful, block)
    }

    #[inline(always)]
    fn compute<const M: usize>(
        &mut self,
        instruction: &Instruction,
        is_doubtful: bool,
        block: &mut Block,
    ) -> Result<(), Stop> {
        match &instruction.action {
            Action::Integer(function) => self.integer::<M>(*function, instruction, is_doubtful),
            Action::Numeric(numeric) => {
                self.numeric::<M>(numeric, instruction, is_doubtful, block)?
            }
            Action::Load(access) => self.load::<M>(access, instruction, is_doubtful, block)?,
            Action::Store(access) => self.store::<M>(access, instruction, is_doubtful, block)?,
            Action::Atomic(access, function) => {
                self.atomic::<M>(access, *function, instruction, block)?
            }
            _ => unreachable!("the group's own loop runs the others"),
        }
        Ok(())
    }

    #[inline(always)]
    fn integer<const M: usize>(
        &mut self,
        function: Integer,
        instruction: &Instruction,
        is_doubtful: bool,
    ) {
        let [left, right, third] = &instruction.sources;
        let (a, mut b, c) = (self.read::<M>(left), self.read::<M>(right), self.read::<M>(third));
        if instruction.flip != 0 || instruction.shift != 0 {
            b = b.map(|source| instruction.right(source));
        }
        let values = function.apply(instruction, [&a, &b, &c]);
        if is_doubtful || function.mixes_signs(instruction) {
            let unknown = self.integer_spread(function, instruction, [&a, &b, &c]);
            return self.write(instruction, &values, Some(&unknown));
        }
        self.write(instruction, &values, None);
    }

    #[cold]
    fn integer_spread<const M: usize>(
        &self,
        function: Integer,
        instruction: &Instruction,
        values: [&Lanes<M>; 3],
    ) -> Lanes<M> {
        let [a, b, c] = instruction.sources.each_ref().map(|it| self.read_unknown::<M>(it));
        from_fn(|lane| {
            let unknown = [a[lane], instruction.right_unknown(b[lane]), c[lane]];
            function.spread(instruction, lane, values.map(|source| source[lane]), unknown)
        })
    }

    fn numeric<const M: usize>(
        &mut self,
        numeric: &Numeric,
        instruction: &Instruction,
        is_doubtful: bool,
        block: &mut Block,
    ) -> Result<(), Stop> {
        let sources = instruction.sources.each_ref().map(|it| self.read::<M>(it));
        let mut lanes = self.lanes(instruction);
        let unknown = is_doubtful.then(|| {
            let of_sources = instruction.sources.each_ref().map(|it| self.read_unknown::<M>(it));
            let (mut unknown, uncertain) = ([0; M], self.uncertain_lanes(instruction));
            for lane in lanes_of(lanes) {
                let bits = of_sources.each_ref().map(|source| source[lane]);
                if bits != [0; 3] || uncertain >> lane & 1 == 1 {
                    let changes_flags;
                    (unknown[lane], changes_flags) = numeric.spread(bits);
                    block.flags_are_unknown |= changes_flags;
                    lanes &= !(u64::from(changes_flags) << lane);
                }
            }
            unknown
        });
        numeric.check_encodings(&sources[0], lanes)?;
        let (values, flags) = numeric.apply(sources, lanes);
        block.raise(flags);
        self.write(instruction, &values, unknown.as_ref());
        Ok(())
    }

    /// A word of the scalar instruction set. Plain arithmetic is done here, for speed.
    #[inline(always)]
    fn word(
        &mut self,
        op: &Op,
        instruction: &Instruction,
        is_doubtful: bool,
        block: &mut Block,
    ) -> Result<(), Stop> {
        if let (op::Action::Scalar(Scalar::Alu(function, _)), Target::Scalar(queue)) =
            (op.action, instruction.target)
            && !is_doubtful
            && op.destinations[1] == 0
        {
            let [a, b, c] = instruction.sources.each_ref().map(|it| self.read::<1>(it)[0]);
            self.push_scalar(queue, function(a, op.right(b), c, op).0.into());
            return Ok(());
        }
        let (pushes, flags) = block.scalar_unit.execute(op, instruction.pc, &self.shared[..8])?;
        pushes.into_iter().for_each(|(queue, bits)| self.push_scalar(queue, bits));
        block.raise(Flags::from_bits_truncate((flags.value & !flags.unknown) as u8));
        block.flags_are_unknown |= flags.unknown != 0;
        Ok(())
    }

    /// The two sources that decide where the group goes next.
    #[inline(always)]
    fn steering(&self, instruction: &Instruction, is_doubtful: bool) -> Result<[u64; 2], Stop> {
        if is_doubtful {
            return Err(steered("the branch", "a register"));
        }
        Ok([0, 1].map(|index| self.read::<1>(&instruction.sources[index])[0]))
    }

    /// Checks that the sources may be read, and releases those without `.reuse`. Says whether any
    /// of them, or the predicate, has unknown bits.
    #[inline(always)]
    fn take_sources(&mut self, instruction: &Instruction, block: &Block) -> Result<bool, Stop> {
        if self.tags & instruction.tag_mask != instruction.tags
            || self.empty & instruction.reads_shared != 0
        {
            self.take_stale(instruction, block)?;
        }
        self.tags &= !instruction.releases;
        Ok(self.doubtful & instruction.reads_shared != 0
            || self.unknown_vectors & instruction.reads_vectors != 0)
    }

    #[cold]
    fn take_stale(&mut self, instruction: &Instruction, block: &Block) -> Result<(), Stop> {
        let faults = block.launch.settings.vector.vector_stale_registers == Permission::Fault;
        let fault = |name: body::Source, rule: &str| {
            illegal(format_args!("{name} {rule} (setting vector_stale_registers)"))
        };
        if let Some(slot) =
            lanes_of(self.empty & instruction.reads_shared).next().filter(|_| faults)
        {
            let name = body::Source::Scalar { queue: slot as u8 / 4, distance: slot as u8 % 4 };
            return Err(fault(name, "has not been written"));
        }
        for slot in lanes_of(instruction.reads_vectors.into()) {
            let [found, wanted] =
                [self.tags, instruction.tags].map(|tags| tags >> (4 * slot) & 0xf);
            let (queue, distance) = (slot as u8 / 4, slot as u8 % 4);
            let name = body::Source::Vector { queue, distance, reuse: false };
            let is_written = self.written_vectors >> slot & 1 == 1;
            if found == wanted {
                continue;
            } else if wanted != tag::IMPOSSIBLE && (found ^ wanted) & tag::BRIDGED != 0 {
                return Err(illegal(format_args!("{name}: a .brg load must feed one .brg store")));
            } else if faults && !is_written {
                return Err(fault(name, "has not been written"));
            } else if faults && found == 0 {
                return Err(fault(
                    name,
                    "was released by an instruction that read it without .reuse",
                ));
            } else if faults {
                let rule =
                    format!("was written with {} bits, and must be read so", tag::width(found));
                return Err(fault(name, &rule));
            } else if !is_written {
                self.unknown_rows[self.row(slot as u8)] = [u64::MAX; N];
                self.unknown_vectors |= 1 << slot;
            }
        }
        Ok(())
    }

    /// The lanes in which the instruction runs. A scalar one runs in the first alone.
    #[inline(always)]
    pub fn lanes(&self, instruction: &Instruction) -> u64 {
        if instruction.once { 1 } else { self.active }
    }

    /// Those of them whose bit of the predicate is unknown.
    #[inline(always)]
    pub fn uncertain_lanes(&self, instruction: &Instruction) -> u64 {
        if instruction.once { 0 } else { self.uncertain }
    }

    /// The row of a vector register.
    #[inline(always)]
    pub fn row(&self, slot: u8) -> usize {
        usize::from(slot & 12 | self.heads[usize::from(slot / 4 % 4)].wrapping_add(slot) & 3)
    }

    pub fn counters(&self, axis: usize) -> &Lanes<N> {
        &self.rows[VECTORS + axis]
    }

    /// A source in each lane, extended. `M` is `N`, or 1 for a source that all lanes share.
    #[inline(always)]
    pub fn read<const M: usize>(&self, source: &Source) -> Lanes<M> {
        let row = match source.place {
            Place::Shared(number) => {
                return [source
                    .extend(self.shared[usize::from(number % 64)].value | source.constant);
                    M];
            }
            Place::Vector(slot) => &self.rows[self.row(slot)],
            Place::Counter(axis) => self.counters(axis.into()),
        };
        from_fn(|lane| source.extend(row[lane % N]))
    }

    /// The unknown bits of what [`Self::read`] gives.
    pub fn read_unknown<const M: usize>(&self, source: &Source) -> Lanes<M> {
        match source.place {
            Place::Shared(number) => [source.extend(self.shared[usize::from(number)].unknown); M],
            Place::Vector(slot) if self.unknown_vectors >> slot & 1 == 1 => {
                from_fn(|lane| source.extend(self.unknown_rows[self.row(slot)][lane % N]))
            }
            _ => [0; M],
        }
    }

    /// Gives the target its result. An inactive lane gets zero.
    #[inline(always)]
    pub fn write<const M: usize>(
        &mut self,
        instruction: &Instruction,
        values: &Lanes<M>,
        unknown: Option<&Lanes<M>>,
    ) {
        let mask = instruction.result_mask;
        let first = Bits { value: values[0], unknown: unknown.map_or(0, |lanes| lanes[0]) };
        match instruction.target {
            Target::Vector(queue) => {
                let (queue, shift) = (queue % 4, 4 * (queue % 4));
                let head = &mut self.heads[usize::from(queue)];
                *head = head.wrapping_sub(1);
                let row = self.row(shift);
                let everywhere = 0u64.wrapping_sub(instruction.ignores_predicate.into());
                for lane in 0..N {
                    self.rows[row][lane] =
                        values[lane % M] & mask & (self.lane_masks[lane] | everywhere);
                }
                self.types[row] = instruction.result_type;
                let is_unknown =
                    unknown.is_some_and(|lanes| self.write_unknown(instruction, row, lanes));
                self.tags = pushed(self.tags, 4 * shift, 4, instruction.result_tag);
                self.unknown_vectors =
                    pushed(self.unknown_vectors.into(), shift, 1, is_unknown.into()) as u16;
                self.written_vectors = pushed(self.written_vectors.into(), shift, 1, 1) as u16;
            }
            Target::Scalar(queue) => self.push_scalar(queue, first.masked(mask)),
            Target::Predicate if instruction.once => self.set_predicate(first),
            Target::Predicate => {
                let gathered = |lanes: &Lanes<M>| {
                    lanes.iter().rfold(0, |bits, lane| bits << 1 | lane & 1) & self.active
                };
                let value = gathered(values);
                let unknown = unknown.map_or(0, gathered) | self.uncertain & value;
                self.set_predicate(Bits { value, unknown });
            }
            Target::None | Target::Output(_) => {}
        }
    }

    /// Notes the unknown bits of a new row, and says whether there are any.
    #[cold]
    fn write_unknown<const M: usize>(
        &mut self,
        instruction: &Instruction,
        row: usize,
        unknown: &Lanes<M>,
    ) -> bool {
        let (lanes, uncertain) = match instruction.ignores_predicate {
            true => (self.existing, 0),
            false => (self.active, self.uncertain),
        };
        self.unknown_rows[row] = [0; N];
        for lane in lanes_of(lanes) {
            let is_uncertain = uncertain >> lane & 1 == 1;
            let if_inactive = if is_uncertain { self.rows[row][lane] } else { 0 };
            self.unknown_rows[row][lane] =
                unknown[lane % M] & instruction.result_mask | if_inactive;
        }
        self.unknown_rows[row] != [0; N]
    }

    #[inline(always)]
    pub fn push_scalar(&mut self, queue: u8, bits: Bits) {
        let newest = 4 * (queue % 2);
        let first = usize::from(newest);
        self.shared.copy_within(first..first + 3, first + 1);
        self.shared[first] = bits;
        self.doubtful = pushed(self.doubtful, newest, 1, (bits.unknown != 0).into());
        self.empty = pushed(self.empty, newest, 1, 0);
    }

    #[inline(always)]
    fn set_shared(&mut self, number: u8, bits: Bits) {
        self.shared[usize::from(number)] = bits;
        self.doubtful = self.doubtful & !(1 << number) | u64::from(bits.unknown != 0) << number;
    }

    /// A lane that does not exist stays inactive, whatever its bit holds.
    #[inline(always)]
    fn set_predicate(&mut self, bits: Bits) {
        self.set_shared(shared::PREDICATE, bits);
        let enabled = if self.ignores_predicate { u64::MAX } else { bits.value | bits.unknown };
        self.active = enabled & self.existing;
        self.uncertain = bits.unknown & self.existing;
        self.lane_masks = from_fn(|lane| 0u64.wrapping_sub(self.active >> lane & 1));
    }
}

/// What [`Group::step`] gives when the body stops.
const END: usize = usize::MAX;

#[inline(always)]
fn arrive(index: Option<u32>, target: u64) -> Result<usize, Stop> {
    index.map(|index| index as usize).ok_or_else(|| {
        FaultKind::InstructionPc
            .at(target, format_args!("{target:#x} is no instruction of this body"))
    })
}

/// A queue of four entries of `width` bits, which lies at `shift` in `all`, after a push.
#[inline(always)]
fn pushed(all: u64, shift: u8, width: u8, newest: u64) -> u64 {
    let queue = ((1 << (4 * width)) - 1) << shift;
    all & !queue | (all & queue) << width & queue | newest << shift
}

#[cold]
fn out_of_steps(block: &Block) -> Stop {
    let choices = &block.launch.settings.vector;
    let (whole, name, limit) =
        match choices.vector_block_steps - block.steps < choices.vector_group_steps {
            true => ("block", "vector_block_steps", choices.vector_block_steps),
            false => ("group", "vector_group_steps", choices.vector_group_steps),
        };
    Error::limit(format_args!(
        "the {whole} has not ended after the limit of {limit} instructions (setting {name})"
    ))
    .into()
}
