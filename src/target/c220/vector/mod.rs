//! The vector unit: the loop over repeats that its instructions share. It checks every operand,
//! then hands each repeat's enabled lanes to the instruction, and stores what that gives.

mod address;
mod bulk;
mod lanes;
mod map;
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
use address::{BLOCK_BYTES, Repeats, Strides, View, enabled, first_lanes, illegal_overlap};
pub use lanes::Lanes;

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
    lanes: usize,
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

    /// The repeats that Xt, MASK and CTRL ask for (rule V8).
    fn masked_repeats(&self, lanes: u32) -> Result<Repeats> {
        let [low, high] = MASK.map(|half| self.core.get(half));
        let join = |low: u64, high: u64| u128::from(high) << 64 | u128::from(low);
        let counter = self.core.get(CTRL).value & register::COUNTER_MODE != 0;
        let used = first_lanes(if counter { 32 } else { lanes });
        if join(low.unknown, high.unknown) & used != 0 {
            return Err(Error::unmodelled("don't-cares in MASK"));
        }
        let mask = join(low.value, high.value) & used;
        if !counter {
            return Ok(Repeats::uniform(self.config()? >> 56, mask));
        }
        let elements = mask as u32;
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
        let (base, bits) = (self.known(argument)?, dtype.bits());
        Ok(View {
            argument,
            base,
            align: BLOCK_BYTES,
            strides,
            dtype,
            bits,
            elements: lanes,
            group: 1,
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

    fn check(&mut self, Plan { repeats, destination, sources }: &Plan) -> Result<()> {
        if let Some(view) = destination {
            self.check_access("the destination", view.base, view.length(*repeats), view.align)?;
            if view.strides.block == 0 && view.spans_blocks(repeats.mask) {
                self.bad_access("rule V6: the destination's block stride is 0")?;
            }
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
        let mut rows: Vec<_> = sources.iter().map(Source::row).collect();
        let mut reports = if self.step.detailed { self.blank_operands(plan) } else { Vec::new() };
        for (repeat, mask) in repeats.each() {
            for (index, (source, row)) in sources.iter().zip(&mut rows).enumerate() {
                if let Source::Vector(view) | Source::Accumulator(view) = source {
                    self.gather(view, repeat, mask, row);
                    if let Some(Operand::Tile { tile, .. }) = reports.get_mut(index) {
                        report_row(Arc::make_mut(tile), view, repeat, mask, row);
                    }
                }
            }
            let result = &mut Lanes::new(destination.map_or(1, |view| view.bits));
            let lanes = mask.count_ones() as usize;
            compute(Repeat { mask, lanes, sources: &rows, result, raised: &mut self.raised });
            if let Some(view) = &destination {
                self.scatter(view, repeat, mask, result);
            }
        }
        self.step.own.grid = destination.map(|view| view.grid(repeats));
        self.step.own.operands = reports;
        Ok(())
    }

    fn gather(&mut self, view: &View, repeat: u64, mask: u128, row: &mut Lanes) {
        let mut done = 0;
        for (offset, length) in view.runs(repeat, mask) {
            let (at, part) = (view.base.wrapping_add(offset), done..done + length);
            self.read_buffer(at, &mut row.bytes[part.clone()], &mut row.unknown[part]);
            done += length;
        }
    }

    fn scatter(&mut self, view: &View, repeat: u64, mask: u128, row: &Lanes) {
        let mut done = 0;
        for (offset, length) in view.runs(repeat, mask) {
            let (at, part) = (view.base.wrapping_add(offset), done..done + length);
            self.write_buffer(at, &row.bytes[part.clone()], &row.unknown[part]);
            done += length;
        }
    }

    /// The sources as a report shows them, with every lane a don't-care until it is read.
    fn blank_operands(&self, plan: &Plan) -> Vec<Operand> {
        let rows = plan.repeats.count as u32;
        let lanewise =
            plan.destination.is_some_and(|view| view.group == 1 && view.bits == view.dtype.bits());
        let operand = |source: &Source| match *source {
            Source::Scalar { ref name, dtype, .. } => {
                Operand::Scalar { name: name.clone(), dtype, bits: source.row().get(0).value }
            }
            Source::Vector(view) | Source::Accumulator(view) => {
                let View { dtype, bits, elements: cols, .. } = view;
                let (layout, predicate) = (Layout::RowMajor, bits == 1);
                let shape = Shape {
                    dtype,
                    rows,
                    cols,
                    valid_rows: rows,
                    valid_cols: cols,
                    layout,
                    predicate,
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

    /// CMPMASK as a row of 128 bits.
    fn compare_mask(&self) -> Lanes {
        let mut row = Lanes::new(64);
        (0..2).for_each(|half| row.set(half, self.core.get(CMPMASK[half])));
        Lanes { bits: 1, ..row }
    }
}

impl Source {
    /// The row that each repeat starts from.
    fn row(&self) -> Lanes {
        match self {
            Self::Vector(view) | Self::Accumulator(view) => Lanes::new(view.bits),
            Self::Scalar { dtype, value, .. } => Lanes::broadcast(dtype.bits(), *value),
        }
    }
}

/// Copies the lanes that a repeat read into their places in `tile`.
fn report_row(tile: &mut Tile, view: &View, repeat: u64, mask: u128, row: &Lanes) {
    for (packed, lane) in enabled(view.touched(mask)).enumerate() {
        let (index, bits) = (tile.shape.index(repeat as u32, lane as u32), row.get(packed));
        set_element(&mut tile.bytes, view.bits, index, bits.value);
        set_element(&mut tile.unknown, view.bits, index, bits.unknown);
    }
}
