//! The vector unit: the loop over repeats that its instructions share. It checks every operand,
//! then hands each repeat's enabled lanes to the instruction, and stores what that gives.

mod address;
mod bulk;
mod dequantise;
mod lanes;
mod listed;
mod map;
mod overlap;
mod rearrange;
mod reduce;
mod sort;

use std::sync::Arc;

use super::machine::Execution;
use super::parse::Argument;
use super::register::{self, CMPMASK, CTRL, MASK};
use super::status::Raised;
use crate::data::Bits;
use crate::data::record::Operand;
use crate::data::tile::{Layout, Shape, Tile, set_element};
use crate::num::DType;
use crate::{Error, Result};
pub use address::BLOCK_BYTES;
use address::{Repeats, Strides, View, enabled, first_lanes};
use lanes::Lanes;
use overlap::illegal_overlap;

/// The most repeats that counter mode may ask for. The whole buffer has 6144 blocks.
const MAX_REPEATS: u64 = 8192;

/// An input of a vector instruction.
#[derive(Clone, Debug)]
enum Source {
    Vector(View),
    /// A vector that may read what an earlier repeat wrote.
    Accumulator(View),
    Scalar {
        name: String,
        dtype: DType,
        value: Bits,
    },
}

/// What one vector instruction reads and writes.
struct Plan {
    repeats: Repeats,
    /// None if the result goes to a register.
    destination: Option<View>,
    sources: Vec<Source>,
}

/// One repeat's work.
struct Repeat<'a> {
    mask: u128,
    /// The number of enabled lanes.
    count: usize,
    /// The enabled lanes of each source.
    sources: &'a [Lanes],
    result: &'a mut Lanes,
    raised: &'a mut Raised,
}

/// The lanes of one repeat.
fn lanes_of(bits: u32) -> u32 {
    address::REPEAT_BYTES as u32 * 8 / bits
}

impl Execution<'_> {
    /// Xt, which is the last operand.
    fn config(&self) -> Result<u64> {
        let last = self.arguments.iter().rposition(|argument| matches!(argument, Argument::Reg(_)));
        self.known(last.unwrap_or_default())
    }

    /// MASK[31:0], if CTRL selects counter mode (rule V3).
    fn counted_elements(&self) -> Result<Option<u32>> {
        if self.core.get(CTRL).value & register::COUNTER_MODE == 0 {
            return Ok(None);
        }
        self.mask(32).map(|count| Some(count as u32))
    }

    /// The low `bits` of MASK.
    fn mask(&self, bits: u32) -> Result<u128> {
        let [low, high] = MASK.map(|half| self.core.get(half));
        let join = |low, high| (u128::from(high) << 64 | u128::from(low)) & first_lanes(bits);
        if join(low.unknown, high.unknown) != 0 {
            return Err(Error::unmodelled("don't-cares in MASK"));
        }
        Ok(join(low.value, high.value))
    }

    /// The repeats that Xt, MASK and CTRL ask for (rule V8).
    fn masked_repeats(&self, lanes: u32) -> Result<Repeats> {
        let Some(elements) = self.counted_elements()? else {
            return Ok(Repeats::uniform(self.config()? >> 56, self.mask(lanes)?));
        };
        let count = u64::from(elements.div_ceil(lanes));
        if count > MAX_REPEATS {
            return Err(Error::limit(format_args!(
                "rule V8: in counter mode MASK asks for {elements} elements, \
                 which is more than {MAX_REPEATS} repeats"
            )));
        }
        let last = first_lanes(elements.saturating_sub(1) % lanes + 1);
        Ok(Repeats { count, mask: if count > 1 { first_lanes(lanes) } else { last }, last })
    }

    /// The vector whose address is operand `argument`.
    fn view(&self, argument: usize, dtype: DType, lanes: u32, strides: Strides) -> Result<View> {
        Ok(View {
            argument,
            base: self.known(argument)?,
            align: BLOCK_BYTES,
            strides,
            dtype,
            bits: dtype.bits(),
            elements: lanes,
            group: 1,
            block_bytes: BLOCK_BYTES,
        })
    }

    /// Operand `argument`, whether it is a vector or a scalar.
    fn source(&self, argument: usize, lanes: u32, strides: Strides) -> Result<Source> {
        let dtype = self.mnemonic.from;
        Ok(match self.arguments[argument] {
            Argument::At(_) => Source::Vector(self.view(argument, dtype, lanes, strides)?),
            _ => Source::Scalar { name: self.name(argument), dtype, value: self.value(argument) },
        })
    }

    /// Checks rules V0, V6 and V9 for the vector that an instruction writes.
    fn check_destination(&mut self, view: &View, repeats: Repeats) -> Result<()> {
        self.check_access("the destination", view.base, view.length(repeats), view.align)?;
        self.check_block_stride(view.strides, view.spans_blocks(repeats.mask))
    }

    fn check_block_stride(&mut self, destination: Strides, spans_blocks: bool) -> Result<()> {
        if destination.block == 0 && spans_blocks {
            self.bad_access("rule V6: the destination's block stride is 0")?;
        }
        Ok(())
    }

    fn check(&mut self, Plan { repeats, destination, sources }: &Plan) -> Result<()> {
        if let Some(view) = destination {
            self.check_destination(view, *repeats)?;
        }
        for source in sources {
            let (Source::Vector(view) | Source::Accumulator(view)) = source else { continue };
            if destination.is_some_and(|destination| destination.argument == view.argument) {
                continue;
            }
            self.check_access("a source", view.base, view.length(*repeats), view.align)?;
            let accumulates = matches!(source, Source::Accumulator(_));
            let overlap = |destination| illegal_overlap(&destination, view, *repeats, accumulates);
            if let Some(how) = destination.and_then(overlap) {
                let name = self.view_name(view);
                self.bad_access(format_args!("rule V9: source {name} {how}"))?;
            }
        }
        Ok(())
    }

    /// VSEL's third mode has a vector that no operand names.
    fn view_name(&self, view: &View) -> String {
        if view.argument < self.arguments.len() {
            self.name(view.argument)
        } else {
            "[CMPMASK]".into()
        }
    }

    /// Performs `plan`, with `compute` for each repeat in turn.
    fn drive(&mut self, plan: &Plan, mut compute: impl FnMut(Repeat)) -> Result<()> {
        let Plan { repeats, destination, ref sources } = *plan;
        if repeats.count == 0 {
            return Ok(());
        }
        self.check(plan)?;
        let mut inputs: Vec<_> = sources.iter().map(Source::initial_lanes).collect();
        let mut reports = if self.step.detailed { self.blank_operands(plan) } else { Vec::new() };
        for (repeat, mask) in repeats.each() {
            for (index, (source, lanes)) in sources.iter().zip(&mut inputs).enumerate() {
                if let Source::Vector(view) | Source::Accumulator(view) = source {
                    self.read_lanes(view, repeat, mask, lanes);
                    if let Some(Operand::Tile { tile, .. }) = reports.get_mut(index) {
                        report_lanes(Arc::make_mut(tile), view, repeat, mask, lanes);
                    }
                }
            }
            let result = &mut Lanes::new(destination.map_or(1, |view| view.bits));
            let count = mask.count_ones() as usize;
            compute(Repeat { mask, count, sources: &inputs, result, raised: &mut self.raised });
            if let Some(view) = &destination {
                self.write_lanes(view, repeat, mask, result);
            }
        }
        self.step.own.grid = destination.map(|view| view.grid(repeats));
        self.step.own.operands = reports;
        Ok(())
    }

    fn read_lanes(&mut self, view: &View, repeat: u64, mask: u128, lanes: &mut Lanes) {
        let mut done = 0;
        for (offset, length) in view.runs(repeat, mask) {
            let at = view.base.wrapping_add(offset);
            let part = done..done + length;
            self.read_memory(at, &mut lanes.bytes[part.clone()], &mut lanes.unknown[part]);
            done += length;
        }
    }

    fn write_lanes(&mut self, view: &View, repeat: u64, mask: u128, lanes: &Lanes) {
        let mut done = 0;
        for (offset, length) in view.runs(repeat, mask) {
            let at = view.base.wrapping_add(offset);
            let part = done..done + length;
            self.write_memory(at, &lanes.bytes[part.clone()], &lanes.unknown[part]);
            done += length;
        }
    }

    /// The sources as a report shows them, with every lane a don't-care until it is read.
    fn blank_operands(&self, plan: &Plan) -> Vec<Operand> {
        let rows = plan.repeats.count as u32;
        let lanewise =
            plan.destination.is_some_and(|view| view.group == 1 && view.bits == view.dtype.bits());
        let operand = |source: &Source| match *source {
            Source::Scalar { ref name, dtype, .. } => Operand::Scalar {
                name: name.clone().into(),
                dtype,
                bits: source.initial_lanes().get(0).value,
            },
            Source::Vector(view) | Source::Accumulator(view) => {
                let View { dtype, bits, elements: cols, .. } = view;
                let shape = Shape {
                    dtype,
                    rows,
                    cols,
                    valid_rows: rows,
                    valid_cols: cols,
                    layout: Layout::RowMajor,
                    predicate: bits == 1,
                };
                let length = (rows * cols * bits / 8) as usize;
                let tile =
                    Arc::new(Tile { shape, bytes: vec![0; length], unknown: vec![0xff; length] });
                Operand::Tile { name: self.view_name(&view), tile, lanewise }
            }
        };
        plan.sources.iter().map(operand).collect()
    }

    pub(super) fn load_mask(&mut self) -> Result<()> {
        let at = self.mask_address()?;
        for (half, offset) in CMPMASK.into_iter().zip([0, 8]) {
            let word = self.read_word(at.wrapping_add(offset), 8);
            self.write(half, word);
        }
        Ok(())
    }

    pub(super) fn store_mask(&mut self) -> Result<()> {
        let at = self.mask_address()?;
        for (half, offset) in CMPMASK.into_iter().zip([0, 8]) {
            self.write_word(at.wrapping_add(offset), 8, self.core.get(half));
        }
        Ok(())
    }

    fn mask_address(&mut self) -> Result<u64> {
        let at = self.known(0)?;
        self.check_access("the copy of CMPMASK", at, 16, BLOCK_BYTES)?;
        Ok(at)
    }

    /// CMPMASK as 128 lanes of one bit.
    fn compare_mask(&self) -> Lanes {
        let mut halves = Lanes::new(64);
        (0..2).for_each(|half| halves.set(half, self.core.get(CMPMASK[half])));
        Lanes { bits: 1, ..halves }
    }
}

impl Source {
    /// The lanes that each repeat starts from.
    fn initial_lanes(&self) -> Lanes {
        match self {
            Self::Vector(view) | Self::Accumulator(view) => Lanes::new(view.bits),
            Self::Scalar { dtype, value, .. } => Lanes::broadcast(dtype.bits(), *value),
        }
    }
}

/// Copies the lanes that a repeat read into their places in `tile`.
fn report_lanes(tile: &mut Tile, view: &View, repeat: u64, mask: u128, lanes: &Lanes) {
    for (packed, lane) in enabled(view.touched(mask)).enumerate() {
        let index = tile.shape.index(repeat as u32, lane as u32);
        let bits = lanes.get(packed);
        set_element(&mut tile.bytes, view.bits, index, bits.value);
        set_element(&mut tile.unknown, view.bits, index, bits.unknown);
    }
}
