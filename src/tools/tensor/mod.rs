//! Compares two tensors, and reports what differs as a tile mismatch does.

mod read;
mod tolerance;

use std::fmt::{self, Display};
use std::sync::Arc;

pub use read::Tensor;
use serde::Serialize;
use tilecosim::check::{self, Detail, Difference, Effect, Image, Judge, Mismatch, Site, State};
use tilecosim::cosim::Summary;
use tilecosim::data::record::{Effects, TileWrite};
use tilecosim::data::tile::{Layout, Shape, Tile};
use tilecosim::num::{self, DType};
use tilecosim::{Isa, explain};
pub use tolerance::Tolerance;

/// The most elements in which the shape of the damage is looked for, and that a heat map draws.
const MAX_MAPPED: usize = 1 << 20;

/// What two tensors of one type and shape come to, element by element.
#[derive(Serialize)]
pub struct Tally {
    #[serde(rename = "type")]
    dtype: DType,
    shape: Vec<u64>,
    differing: u64,
    tolerated: u64,
    /// Among all elements that are not equal, tolerated or not.
    largest_ulps: u64,
    largest_absolute: f64,
    #[serde(skip)]
    first_differing: Option<usize>,
}

pub struct Comparison<'a> {
    pub expected: &'a Tensor,
    pub actual: &'a Tensor,
    pub tolerance: &'a Tolerance,
}

/// A mismatch, and the elements of its heat map unless the tensor is too large for one.
pub struct Finding {
    pub mismatch: Mismatch,
    pub image: Option<Image>,
}

impl Comparison<'_> {
    pub fn tally(&self) -> Tally {
        let dtype = self.actual.dtype;
        let mut tally = Tally {
            dtype,
            shape: self.actual.shape.clone(),
            differing: 0,
            tolerated: 0,
            largest_ulps: 0,
            largest_absolute: 0.0,
            first_differing: None,
        };
        for index in 0..self.actual.count() {
            let (expected, actual) = (self.expected.get(index), self.actual.get(index));
            if expected == actual {
                continue;
            }
            if let Some(distance) = tolerance::distance(dtype, expected, actual) {
                let ulps = num::ulp_distance(dtype, expected, actual).unwrap_or(0);
                tally.largest_ulps = tally.largest_ulps.max(ulps);
                tally.largest_absolute = tally.largest_absolute.max(distance);
            }
            if self.tolerance.accepts(dtype, expected, actual) {
                tally.tolerated += 1;
            } else {
                tally.differing += 1;
                tally.first_differing.get_or_insert(index);
            }
        }
        tally
    }

    /// The mismatch, if any element differs. Its columns are the last axis, and its rows all others.
    pub fn finding(&self, isa: Isa, tally: &Tally) -> Option<Finding> {
        let (count, first_differing) = (self.actual.count(), tally.first_differing?);
        let cols = self.actual.shape.last().map_or(1, |&cols| cols as usize);
        let is_whole = count <= MAX_MAPPED;
        // Of a larger tensor, one stretch that starts on a whole byte gives the elements to list.
        let first = if is_whole { 0 } else { first_differing & !1 };
        let length = MAX_MAPPED.min(count - first);
        let (expected, image) = self.image(first, length, if is_whole { cols } else { length });

        let difference =
            Difference { effect: Effect::Tile, detail: Detail::Data { output: 0, image } };
        let mut finding = check::describe(isa, &expected, &difference);
        finding.differing = tally.differing;
        finding.total = count as u64;
        finding.message = format!("tensor: {} of {count} elements differ", tally.differing);
        for element in finding.elements.iter_mut().filter(|_| !is_whole) {
            let index = first + element.col.unwrap_or(0) as usize;
            element.row = Some((index / cols) as u32);
            element.col = Some((index % cols) as u32);
            element.at = Some(tilecosim::base::text::Hex(self.actual.offset(index) as u64));
        }
        let mut mismatch = Mismatch::of(isa, Site::default(), None, vec![finding]);
        if is_whole {
            mismatch.causes =
                explain::visible_causes(isa, 0, &expected, std::slice::from_ref(&difference));
        }
        let Detail::Data { image, .. } = difference.detail else { unreachable!("it is data") };
        Some(Finding { mismatch, image: is_whole.then_some(image) })
    }

    /// `length` elements from number `first` as a tile with `cols` columns.
    fn image(&self, first: usize, length: usize, cols: usize) -> (Effects, Image) {
        let dtype = self.actual.dtype;
        let shape = Shape::holding(dtype, Layout::RowMajor, (length / cols) as u32, cols as u32);
        let start = self.actual.offset(first);
        let range = start..start + shape.storage_bytes() as usize;
        let tile =
            Tile { shape, bytes: self.expected.bytes[range.clone()].into(), unknown: vec![] };
        let tiles = vec![TileWrite::Whole { name: String::new(), tile: Arc::new(tile) }];
        let (expected, mut actual) = (Effects { tiles, ..Effects::default() }, Effects::default());
        actual.beats(0).push(0, &self.actual.bytes[range], &[]);

        let mut image = check::image(&expected, &actual, Effect::Tile, 0);
        for cell in image.cells.iter_mut().filter(|cell| cell.state == State::Wrong) {
            let [wanted, given] =
                [cell.expected, cell.actual].map(|it| it.unwrap_or_default().value);
            if self.tolerance.accepts(dtype, wanted, given) {
                cell.state = State::Tolerated;
            }
        }
        (expected, image)
    }

    /// Tells the judge what was compared.
    pub fn count(&self, tally: &Tally, judge: &mut Judge) {
        let counts = &mut judge.counts_mut()[Effect::Tile];
        counts.compared = self.actual.bytes.len() as u64;
        counts.tolerated = tally.tolerated;
    }
}

/// The verdict, as `--json` prints it.
#[derive(Serialize)]
pub struct Outcome {
    #[serde(flatten)]
    pub summary: Summary,
    pub tensor: Tally,
}

impl Display for Outcome {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Tally { dtype, shape, differing, tolerated, largest_ulps, largest_absolute, .. } =
            &self.tensor;
        let verdict = self.summary.verdict.name().to_uppercase();
        write!(out, "{verdict}: {dtype} {shape:?}, differing {differing}, tolerated {tolerated}")?;
        if *largest_ulps > 0 {
            write!(out, "\n  largest errors: {largest_ulps} ulp, {largest_absolute:e} absolute")?;
        }
        Ok(())
    }
}
