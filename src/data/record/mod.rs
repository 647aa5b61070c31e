//! What one instruction did. The model and the DUT fill the same type.
//!
//! An *unknown* bit is a don't-care on the model's side, and an X or Z on the DUT's.

mod given;
mod lanes;
mod pes;
mod report;
mod setup;

use std::borrow::Cow;
use std::sync::Arc;

use crate::data::tile::Tile;
use crate::data::{Bits, ByteRun, Spans};
use crate::num::{DType, Function, Op, Rounding, Sums};
pub use given::{Answer, Declaration, Given, Offer, Origin, Wait};
pub use lanes::{BodyRun, Inquiry, LaneId, Leeway, PathStep, Seen, Spot, Usage, Writer};
pub use pes::{OtherPe, PE_COUNT};
pub use report::{Channel, Field, MAX_OUTPUTS};
pub use setup::{Chunk, Setup};

/// An instruction, as a target is fed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Instruction {
    /// The low `bytes` bytes of `value`; the others are zero.
    Word { value: u64, bytes: u8 },
    /// One line of assembly.
    Text(Arc<str>),
}

/// A register, in its target's numbering. Numbers below 32 are the destination field of the
/// instruction, so in PTO and LinxISA 31 is the t queue (`t#1`) and 30 the u queue (`u#1`).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(pub u32);

/// One write to a register, or one push to a queue. A discarded result is not a write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegWrite {
    pub reg: Reg,
    /// Unknown bits come from volatile or don't-care data, and are adopted from the DUT.
    pub bits: Bits,
    /// Where the value is once the step is over: `reg`, but `t#2` for the first of two pushes.
    pub home: Reg,
}

/// An architectural fault or interrupt.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trap {
    /// The trap number, as the DUT reports it.
    pub cause: Bits,
    /// The trap's argument, such as the faulting address.
    pub argument: Bits,
    /// The specification's name for it, such as `Fault_TileLegality`. Empty from a DUT.
    pub kind: &'static str,
    /// The broken rule, with its values. Empty from a DUT.
    pub rule: String,
}

/// The data that one destination tile received.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TileWrite {
    /// From the model: the tile, and its backdoor name once the step is over, such as `t#1`.
    Whole { name: String, tile: Arc<Tile> },
    /// From a DUT: bytes by offset.
    Beats(Spans),
}

impl TileWrite {
    /// The data, by byte offset in the tile.
    pub fn runs(&self) -> impl Iterator<Item = ByteRun<'_>> + Clone {
        let (whole, beats) = match self {
            Self::Whole { tile, .. } => {
                (Some(ByteRun { at: 0, bytes: &tile.bytes, unknown: &tile.unknown }), None)
            }
            Self::Beats(spans) => (None, Some(spans)),
        };
        let whole = whole.filter(|run| !run.bytes.is_empty());
        whole.into_iter().chain(beats.into_iter().flat_map(Spans::runs))
    }
}

/// Where the elements of a matrix lie in memory, so that a report can name row and column.
/// Element (r, c) is `c % block_cols` elements after
/// `base + r * row_stride + c / block_cols * block_stride`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    pub dtype: DType,
    pub base: u64,
    pub rows: u32,
    pub cols: u32,
    pub row_stride: u64,
    pub block_cols: u32,
    pub block_stride: u64,
}

/// One input of an operation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Operand {
    /// A source under its name before the step. `lanewise`: its element (r, c) feeds result (r, c).
    Tile {
        name: String,
        tile: Arc<Tile>,
        lanewise: bool,
    },
    Scalar {
        name: Cow<'static, str>,
        dtype: DType,
        bits: u64,
    },
}

/// Which operation ran, for tolerances, waivers and reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operation {
    /// The bare upper-case mnemonic: `TCVT`, `VEXP`, `ADDI`.
    pub name: &'static str,
    /// The type of the (first) source and of the result, where the operation has typed data.
    pub types: Option<(DType, DType)>,
    /// The mode in which it rounds, with "default" resolved, if it rounds at all.
    pub rounding: Option<Rounding>,
    pub saturate: bool,
    /// The name of its Layout attribute, such as `ND2NZ`, if it has one.
    pub layout: Option<&'static str>,
    /// Set if hardware may approximate it, so that the user's bounds apply.
    pub approximate: Option<Approximate>,
}

impl Operation {
    /// An operation with no typed data and no attributes.
    #[inline]
    pub const fn named(name: &'static str) -> Self {
        Self { name, types: None, rounding: None, saturate: false, layout: None, approximate: None }
    }
}

crate::choice! {
    /// The functions that hardware approximates.
    pub enum Approximate {
        Exp = "exp", Log = "log", Recip = "recip", Rsqrt = "rsqrt", ExpDif = "expdif",
        Div = "div", Sqrt = "sqrt",
    }
}

impl From<Approximate> for Function {
    fn from(approximate: Approximate) -> Self {
        Self::Op(match approximate {
            Approximate::Exp => Op::Exp,
            Approximate::Log => Op::Log,
            Approximate::Recip => Op::Recip,
            Approximate::Rsqrt => Op::Rsqrt,
            Approximate::Div => Op::Div,
            Approximate::Sqrt => Op::Sqrt,
            Approximate::ExpDif => return Self::ExpDif,
        })
    }
}

impl Approximate {
    /// `function`, if hardware may approximate it.
    pub fn of(function: Function) -> Option<Self> {
        Self::ALL.iter().copied().find(|&approximate| Function::from(approximate) == function)
    }
}

/// The effects of one instruction, or of one tile block.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    pub next_pc: Option<Bits>,
    pub regs: Vec<RegWrite>,
    /// The status bits that this instruction raised, whether or not they were set before. The
    /// model leaves it out where there are none.
    pub flags: Option<Bits>,
    /// The sticky status afterwards: the five flags for PTO and LinxISA, STATUS for c220. The model
    /// always gives it.
    pub status: Option<Bits>,
    pub trap: Option<Trap>,
    /// The DUT gave a trap's cause alone, so its argument is not compared.
    pub omits_trap_argument: bool,
    /// Data read from memory, by address.
    pub loads: Spans,
    /// Data written to memory, by address and in order.
    pub stores: Spans,
    /// Destination tiles, in operand order.
    pub tiles: Vec<TileWrite>,
    /// What a tile block did on the other PEs that this instruction stream drives.
    pub other_pes: Vec<OtherPe>,

    // The rest describes the effects, and is given by the model alone.
    pub operation: Option<Operation>,
    /// Whether `status` surely differs from the status before, so that the DUT must report it.
    pub status_changed: bool,
    /// The control register whose value went to `regs`.
    pub control_read: Option<Reg>,
    /// The matrix that `stores` holds.
    pub grid: Option<Grid>,
    /// The inputs. Required only when [`Step::detailed`] is set.
    pub operands: Vec<Operand>,
    /// The float sums that the first tile holds. Required when [`Step::detailed`] is set, or when
    /// the user has put a bound on them.
    pub sums: Option<Arc<Sums>>,
    /// Set for a vector block.
    pub body: Option<Arc<BodyRun>>,
    /// How many more PEs had these same effects, unseen by the bench.
    pub twins: u8,
    /// Set for an instruction of the bench's own.
    pub origin: Option<Origin>,
}

impl Effects {
    /// Empties the record and keeps its buffers, so that a scalar step allocates nothing.
    #[inline(always)]
    pub fn clear(&mut self) {
        self.next_pc = None;
        self.flags = None;
        self.status = None;
        self.trap = None;
        self.omits_trap_argument = false;
        self.operation = None;
        self.status_changed = false;
        self.control_read = None;
        self.grid = None;
        self.body = None;
        self.twins = 0;
        self.origin = None;
        self.regs.clear();
        self.loads.clear();
        self.stores.clear();
        if !(self.tiles.is_empty() && self.operands.is_empty() && self.other_pes.is_empty()) {
            self.tiles.clear();
            self.operands.clear();
            self.sums = None;
            self.other_pes.clear();
        }
    }

    /// The beats of destination tile number `output`, on a DUT's side.
    pub fn beats(&mut self, output: usize) -> &mut Spans {
        if self.tiles.len() <= output {
            self.tiles.resize(output + 1, TileWrite::Beats(Spans::default()));
        }
        match &mut self.tiles[output] {
            TileWrite::Beats(spans) => spans,
            TileWrite::Whole { .. } => unreachable!("only the model writes whole tiles"),
        }
    }

    /// Whether it changes a register, memory or a tile, or traps.
    #[inline]
    pub fn writes(&self) -> bool {
        !(self.regs.is_empty() && self.stores.is_empty() && self.tiles.is_empty())
            || self.trap.is_some()
            || self.other_pes.iter().any(|other| other.effects.writes())
    }

    /// Records a plain register write.
    #[inline]
    pub fn write_reg(&mut self, reg: Reg, bits: impl Into<Bits>) {
        self.regs.push(RegWrite { reg, bits: bits.into(), home: reg });
    }
}

/// What stepping one instruction gave. The caller hands it over empty.
#[derive(Clone, Debug, Default)]
pub struct Step {
    /// Set by the caller when it wants [`Effects::operands`], which passing runs do not pay for.
    pub detailed: bool,
    /// Set by the caller when it wants to look inside vector blocks.
    pub inquiry: Option<Arc<Inquiry>>,
    /// Set by the caller for the few steps that need more than their own machine.
    pub given: Option<Box<Given>>,
    /// Set along with an error if the step lacked such a thing. The caller takes it.
    pub wait: Option<Box<Wait>>,
    /// The instruction's own effects. A tile block that faults traps here, on its committing word.
    pub own: Effects,
    /// This instruction ended the open tile block, by committing it or by a trap that dropped it.
    pub ended_block: bool,
    /// The results of the tile block that ended: empty if it faulted. They belong to its BSTART.
    pub block: Effects,
    /// This instruction is the BSTART of a tile block, which is now open.
    pub opened_block: bool,
    /// The tile block that ended was one at which PEs meet.
    pub met: bool,
    /// Something legal but suspect, for the user to read: the run goes on.
    pub warning: Option<String>,
}

impl Step {
    /// Empties the step for the next instruction.
    #[inline]
    pub fn clear(&mut self) {
        self.own.clear();
        if self.ended_block {
            self.block.clear();
        }
        self.ended_block = false;
        self.opened_block = false;
        self.met = false;
        self.warning = None;
    }
}
