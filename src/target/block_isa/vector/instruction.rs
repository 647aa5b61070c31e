//! An instruction of a body, made ready to execute: its operands are places in a group's
//! registers, and every setting that concerns it has been applied.

use super::access::Access;
use super::across::{Reduction, Shuffle};
use super::float::Numeric;
use super::integer::Integer;
use crate::data::record::Operation;
use crate::data::upwards;
use crate::isa::{Decoded, body};
use crate::num::DType;
use crate::target::block_isa::Stop;
use crate::target::block_isa::bits::ones;
use crate::target::block_isa::op::Op;

/// Where each register that all lanes share lies in a group. The queues `t` and `u` come first.
pub mod shared {
    pub const INPUTS: u8 = 8;
    pub const COUNTERS: u8 = 20;
    pub const BOUNDS: u8 = 23;
    pub const TILES: u8 = 26;
    pub const PREDICATE: u8 = 38;
    pub const ZERO: u8 = 39;
}

/// The tag of a vector register says how it was written, and so how it may be read. It has four
/// bits, and 0 stands for a register that was released or never written.
pub mod tag {
    /// The register holds the result of a `.brg` load.
    pub const BRIDGED: u64 = 8;
    /// No register has it.
    pub const IMPOSSIBLE: u64 = 15;

    pub fn of_width(bits: u32) -> u64 {
        u64::from(bits.ilog2() - 2)
    }

    pub fn width(tag: u64) -> u32 {
        4 << (tag % BRIDGED)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Shared(u8),
    /// Four times the queue, plus the distance from its newest register.
    Vector(u8),
    Counter(u8),
}

/// A source, and how its bits are extended to 64.
#[derive(Clone, Copy, Debug)]
pub struct Source {
    pub place: Place,
    pub mask: u64,
    /// The sign bit of a signed type, or 0.
    pub sign: u64,
    /// The value of an immediate, whose place is the register `zero`.
    pub constant: u64,
}

impl Source {
    pub const ZERO: Self = Self::immediate(0);

    pub const fn immediate(constant: u64) -> Self {
        Self { place: Place::Shared(shared::ZERO), mask: u64::MAX, sign: 0, constant }
    }

    #[must_use]
    pub fn typed(self, bits: u32, signed: bool) -> Self {
        Self { mask: ones(bits), sign: u64::from(signed) << (bits - 1), ..self }
    }

    pub fn width(&self) -> u32 {
        self.mask.count_ones()
    }

    pub fn is_signed(&self) -> bool {
        self.sign != 0
    }

    #[inline(always)]
    pub fn extend(&self, bits: u64) -> u64 {
        (bits & self.mask ^ self.sign).wrapping_sub(self.sign)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    None,
    Vector(u8),
    Scalar(u8),
    Output(u8),
    Predicate,
}

#[derive(Clone)]
pub enum Action {
    Integer(Integer),
    Numeric(Box<Numeric>),
    Load(Access),
    Store(Access),
    /// It combines the right source with memory, and may return the old value.
    Atomic(Access, Integer),
    Reduce(Box<Reduction>),
    Shuffle(Shuffle),
    /// It compares the first two sources. The target is the address in `Instruction::operand`, and
    /// its index in the body if it has one.
    Branch(fn(u64, u64) -> bool, Option<u32>),
    /// It goes to the sum of the first two sources.
    JumpRegister,
    /// Any other scalar word, which means here what it means outside a body.
    Word(Box<Op>),
    Stop,
    /// It cannot run. That matters only if a group gets here.
    Refused(Stop),
}

#[derive(Clone)]
pub struct Instruction {
    pub action: Action,
    /// The left, right and third sources. The data of a store is the third.
    pub sources: [Source; 3],
    pub target: Target,
    /// The bits of a result that the target keeps.
    pub result_mask: u64,
    /// The tag that a vector target gets, and its type if that is a float.
    pub result_tag: u64,
    pub result_type: Option<DType>,
    /// It runs once for the group, not in each lane.
    pub once: bool,
    /// Inactive lanes get a result like the others, not zero.
    pub ignores_predicate: bool,
    /// The right source becomes `((source ^ flip) + carry) << shift`.
    pub flip: u64,
    pub carry: u64,
    pub shift: u32,
    /// The first bit and the length of a bit field, or the group and the unit of REV.
    pub field: (u32, u32),
    /// The address that a branch goes to.
    pub operand: u64,

    /// A bit for each shared register that it reads, and for each vector register.
    pub reads_shared: u64,
    pub reads_vectors: u16,
    /// The tags that it looks at, what they must be, and those that it clears.
    pub tag_mask: u64,
    pub tags: u64,
    pub releases: u64,

    pub pc: u64,
    pub word: u64,
    pub bytes: u8,
    pub decoded: Option<Decoded>,
    /// The instruction as coverage counts it.
    pub operation: Operation,
}

impl Instruction {
    /// A word with no operands yet.
    pub fn new(pc: u64, word: u64, bytes: u8) -> Self {
        Self {
            action: Action::Stop,
            sources: [Source::ZERO; 3],
            target: Target::None,
            result_mask: u64::MAX,
            result_tag: 0,
            result_type: None,
            once: true,
            ignores_predicate: false,
            flip: 0,
            carry: 0,
            shift: 0,
            field: (0, 0),
            operand: 0,
            reads_shared: 0,
            reads_vectors: 0,
            tag_mask: 0,
            tags: 0,
            releases: 0,
            pc,
            word,
            bytes,
            decoded: None,
            operation: Operation::named("illegal"),
        }
    }

    /// The right operand, given the extended value of its source.
    #[inline(always)]
    pub fn right(&self, source: u64) -> u64 {
        (source ^ self.flip).wrapping_add(self.carry) << self.shift
    }

    /// The unknown bits of the right operand, given those of its source.
    pub fn right_unknown(&self, source: u64) -> u64 {
        (if self.carry == 0 { source } else { upwards(source) }) << self.shift
    }

    /// The name of source `index`, as the instruction writes it.
    pub fn source_name(&self, index: usize) -> Option<String> {
        let name = match self.sources[index].place {
            Place::Shared(shared::ZERO) => return None,
            Place::Shared(slot @ ..shared::INPUTS) => {
                body::Source::Scalar { queue: slot / 4, distance: slot % 4 }
            }
            Place::Vector(slot) => {
                body::Source::Vector { queue: slot / 4, distance: slot % 4, reuse: false }
            }
            Place::Shared(shared::PREDICATE) => body::Source::Predicate,
            _ => body::Source::of(self.decoded?.get(body::SOURCE_FIELDS[index]))?,
        };
        Some(name.to_string())
    }

    pub fn text(&self) -> String {
        let raw = || format!(".inst 0x{:01$x}", self.word, 2 * usize::from(self.bytes));
        self.decoded.map_or_else(raw, |decoded| decoded.text(self.pc))
    }
}

/// The numbers of the set bits, ascending.
#[inline]
pub fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lane)
    })
}
