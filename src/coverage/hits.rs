//! Counts which cases ran, and which corners their lanes met.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::lane::{CornerSet, Lane};
use super::{Case, Corner};
use crate::data::record::{Effects, Operand, TileWrite, Usage};
use crate::data::tile::{Shape, Tile};
use crate::settings::Settings;
use crate::target::{LaneFunction, OperandUse};

/// What one case has seen.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hits {
    pub runs: u64,
    /// The lanes that it computed, or the elements that it moved.
    pub elements: u64,
    /// How many of them met each corner.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub corners: BTreeMap<Corner, u64>,
}

impl Hits {
    fn count(&mut self, corner: Corner, lanes: u64) {
        let count = self.corners.entry(corner).or_default();
        *count = count.saturating_add(lanes);
    }

    fn meet(&mut self, met: CornerSet) {
        met.iter().for_each(|corner| self.count(corner, 1));
    }

    fn add(&mut self, other: &Self) {
        self.runs = self.runs.saturating_add(other.runs);
        self.elements = self.elements.saturating_add(other.elements);
        other.corners.iter().for_each(|(&corner, &lanes)| self.count(corner, lanes));
    }

    /// Counts lanes that each round once. A lane with a don't-care is left out.
    fn lanes(&mut self, lane: &Lane, effects: &Effects) {
        let mut shapes = effects.operands.iter().filter_map(tile).map(|tile| tile.shape);
        let overlaps = lane.operand_use == OperandUse::Overlap;
        let bounds = [shapes.next(), shapes.next().filter(|_| overlaps)];
        let bounds = bounds.into_iter().chain([result(effects)]).flatten();
        let least = |side: fn(Shape) -> u32| bounds.clone().map(side).min().unwrap_or(1);
        let (rows, cols) = (least(|shape| shape.valid_rows), least(|shape| shape.valid_cols));
        let read = |row, col| lane.operands_at(effects, row, col);
        for operands in places(rows, cols).filter_map(|(row, col)| read(row, col)) {
            self.elements += 1;
            self.meet(lane.corners(operands));
        }
    }

    /// Counts the special operands of an operation whose roundings are not followed.
    fn operands(&mut self, effects: &Effects) {
        for operand in &effects.operands {
            let (dtype, rows, cols) = match operand {
                Operand::Scalar { dtype, .. } => (*dtype, 1, 1),
                Operand::Tile { tile, .. } if tile.shape.predicate => continue,
                Operand::Tile { tile, .. } => {
                    (tile.shape.dtype, tile.shape.valid_rows, tile.shape.valid_cols)
                }
            };
            for bits in places(rows, cols).filter_map(|(row, col)| element(operand, row, col)) {
                self.meet(Lane::classify(dtype, bits));
            }
        }
    }
}

impl Lane {
    /// The operands of lane (`row`, `col`) of an instruction, unless one has a don't-care.
    pub fn operands_at(&self, effects: &Effects, row: u32, col: u32) -> Option<[u64; 3]> {
        let mut operands = [0, if self.function.is_scaled() { self.scale().1 } else { 0 }, 0];
        for (slot, operand) in operands.iter_mut().zip(&effects.operands) {
            *slot = element(operand, row, col)?;
        }
        if self.operand_use == OperandUse::AddendSecond {
            operands.swap(1, 2);
        }
        Some(operands)
    }
}

fn places(rows: u32, cols: u32) -> impl Iterator<Item = (u32, u32)> {
    (0..rows).flat_map(move |row| (0..cols).map(move |col| (row, col)))
}

fn tile(operand: &Operand) -> Option<&Tile> {
    match operand {
        Operand::Tile { tile, .. } => Some(tile),
        Operand::Scalar { .. } => None,
    }
}

fn result(effects: &Effects) -> Option<Shape> {
    match effects.tiles.first()? {
        TileWrite::Whole { tile, .. } => Some(tile.shape),
        TileWrite::Beats(_) => None,
    }
}

/// What `operand` gives lane (`row`, `col`), if it is known. One row or column serves all.
fn element(operand: &Operand, row: u32, col: u32) -> Option<u64> {
    match operand {
        Operand::Scalar { bits, .. } => Some(*bits),
        Operand::Tile { tile, .. } => {
            let Shape { valid_rows, valid_cols, .. } = tile.shape;
            let bits = tile.get(row.checked_rem(valid_rows)?, col.checked_rem(valid_cols)?)?;
            (bits.unknown == 0).then_some(bits.value)
        }
    }
}

/// The cases that ran on one target.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Coverage(pub BTreeMap<Case, Hits>);

impl Coverage {
    /// Counts one instruction or tile block, stepped with its operands. A trap counts nothing.
    pub fn sample(&mut self, effects: &Effects, settings: &Settings) {
        let Some(operation) = effects.operation.filter(|_| effects.trap.is_none()) else { return };
        for usage in effects.body.iter().flat_map(|body| &body.usage) {
            self.sample_body(usage, settings);
        }
        let case = Case::from(operation);
        let lane = Lane::of(&case, settings);
        let hits = self.0.entry(case).or_default();
        hits.runs += 1;
        let rounds_once = match lane.function {
            // An operand in the zero register is not listed, and then the others cannot be placed.
            LaneFunction::Op(op) => effects.operands.len() == op.arity(),
            function => function.rounds_once() && !effects.operands.is_empty(),
        };
        if rounds_once {
            return hits.lanes(&lane, effects);
        }
        let first = effects.operands.iter().find_map(tile).map(|tile| tile.shape);
        let count = |shape: Shape| u64::from(shape.valid_rows) * u64::from(shape.valid_cols);
        hits.elements += first.or(result(effects)).map_or(1, count);
        if lane.function != LaneFunction::Bits {
            hits.operands(effects);
        }
    }

    /// Counts one instruction of a vector block's body.
    fn sample_body(&mut self, usage: &Usage, settings: &Settings) {
        let case = Case::from(usage.operation);
        let lane = Lane::of(&case, settings);
        let hits = self.0.entry(case).or_default();
        hits.runs += usage.runs;
        hits.elements += usage.lanes;
        for &operands in &usage.operands {
            let of_second = Lane::classify(lane.from, operands[1]);
            let corners = lane.corners(operands);
            hits.meet(if lane.function == LaneFunction::Order {
                corners.with(of_second)
            } else {
                corners
            });
        }
    }

    /// Adds another run's coverage of the same target.
    pub fn merge(&mut self, other: &Self) {
        other.bins().for_each(|(case, hits)| self.0.entry(case.clone()).or_default().add(hits));
    }

    pub fn bins(&self) -> impl Iterator<Item = (&Case, &Hits)> {
        self.0.iter()
    }
}

/// A case and its hits, as a file holds them.
#[derive(Serialize, Deserialize)]
struct Bin<C, H> {
    #[serde(flatten)]
    case: C,
    #[serde(flatten)]
    hits: H,
}

impl Serialize for Coverage {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.bins().map(|(case, hits)| Bin { case, hits }))
    }
}

impl<'de> Deserialize<'de> for Coverage {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut coverage = Self::default();
        for Bin { case, hits } in Vec::<Bin<Case, Hits>>::deserialize(deserializer)? {
            coverage.0.entry(case).or_default().add(&hits);
        }
        Ok(coverage)
    }
}
