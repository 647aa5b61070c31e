//! What happened inside a vector block, whose effects are otherwise those of one operation.

use std::collections::VecDeque;
use std::fmt;
use std::ops::Range;
use std::str::FromStr;
use std::sync::atomic::AtomicU64;

use rustc_hash::FxHashMap;

use super::{Instruction, Operation, Reg};
use crate::base::text;
use crate::data::Bits;
use crate::num::{self, DType};
use crate::{Error, Result};

/// One lane of one group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LaneId {
    pub group: u64,
    pub lane: u8,
}

impl fmt::Display for LaneId {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "group {}, lane {}", self.group, self.lane)
    }
}

impl FromStr for LaneId {
    type Err = Error;

    /// Reads `GROUP:LANE`.
    fn from_str(text: &str) -> Result<Self> {
        let (group, lane) =
            text.split_once(':').ok_or_else(|| Error::usage("expected GROUP:LANE"))?;
        match text::number(lane)? {
            lane @ ..64 => Ok(Self { group: text::number(group)?, lane: lane as u8 }),
            _ => Err(Error::usage("the lanes of a group are 0 to 63")),
        }
    }
}

/// What the caller wants to learn about vector blocks. A passing run asks for none of it. A detailed step
/// that has no inquiry gives [`BodyRun::usage`].
#[derive(Debug, Default)]
pub struct Inquiry {
    /// Whether to fill [`BodyRun::writers`].
    pub finds_writers: bool,
    /// The lane whose path is kept.
    pub watched: Option<LaneId>,
    /// Each group adds its instructions here as it ends, for another thread to show.
    pub progress: AtomicU64,
}

/// Something that a block leaves behind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Spot {
    /// The number of a destination tile, and a byte offset in it.
    Tile(usize, u64),
    Memory(u64),
    Reg(Reg),
}

/// The body instruction that last wrote a spot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Writer {
    pub group: u64,
    /// None for a reduction, which all lanes make together.
    pub lane: Option<u8>,
    pub pc: u64,
    pub word: u64,
}

impl Writer {
    /// Only the 64-bit words of a body store or reduce.
    pub fn instruction(&self) -> Instruction {
        Instruction::Word { value: self.word, bytes: 8 }
    }
}

/// The values that an element may have because it comes from an approximated function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Leeway {
    pub dtype: DType,
    /// The model's own value, and the ends of the range, all finite.
    pub value: u64,
    pub least: u64,
    pub most: u64,
}

impl Leeway {
    /// The bytes that hold the element.
    pub fn bytes(&self) -> usize {
        self.dtype.bits().div_ceil(8) as usize
    }

    pub fn admits(&self, bits: u64) -> bool {
        let in_order = |low, high| num::total_order(self.dtype, low, high).is_le();
        self.dtype.is_encoding(bits)
            && num::is_finite(self.dtype, bits)
            && in_order(self.least, bits)
            && in_order(bits, self.most)
    }
}

/// A value that an instruction read or wrote in the watched lane.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Seen {
    pub name: String,
    pub dtype: DType,
    pub bits: Bits,
}

/// One instruction on the watched lane's path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PathStep {
    pub pc: u64,
    pub text: String,
    /// False where the predicate had switched the lane off.
    pub is_active: bool,
    pub sources: Vec<Seen>,
    /// Where it loaded or stored, such as `to+0x40`.
    pub address: Option<String>,
    pub result: Option<Seen>,
}

/// How often one instruction of the body ran, for coverage.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Usage {
    pub operation: Operation,
    pub runs: u64,
    /// The active lanes of all those runs.
    pub lanes: u64,
    /// The known operands of a typed instruction's lanes, up to a limit for the block.
    pub operands: Vec<[u64; 3]>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BodyRun {
    /// The addresses of the body's words.
    pub code: Range<u64>,
    pub groups: u64,
    /// The instructions of all groups, and the same counted once for each lane.
    pub steps: u64,
    pub lane_steps: u64,
    /// Those that took a fast path.
    pub fast_steps: u64,
    /// By the first byte of an element. Empty unless a tolerance applies to the body.
    pub leeways: FxHashMap<Spot, Leeway>,
    /// Filled for a detailed step that has no [`Inquiry`].
    pub usage: Vec<Usage>,
    /// By byte.
    pub writers: FxHashMap<Spot, Writer>,
    /// The end of the watched lane's path, and how many instructions came before that.
    pub path: VecDeque<PathStep>,
    pub steps_before_path: u64,
}
