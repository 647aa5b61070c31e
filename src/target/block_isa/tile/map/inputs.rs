//! A map's inputs: checked against the header and each other, and spread over the result's lanes.

use std::sync::Arc;

use crate::data::Bits;
use crate::data::tile::{Layout, Shape, Tile, by_width};
use crate::num::DType;
use crate::settings::ZeroDivisor;
use crate::target::block_isa::tile::{
    Block, Outcome, Packed, Region, View, depends_on_unknown, illegal,
};
use crate::target::block_isa::{FaultKind, Stop};

/// Where one operand of the lanes comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// The next source, element by element.
    Tile,
    /// B.IOR's register, in every lane.
    Scalar,
    /// The next source, which is one column: its element r serves all of row r.
    PerRow,
    /// The next source, which is one row: its element c serves all of column c.
    PerColumn,
}

pub struct Inputs<'a> {
    pub region: Region,
    /// Each input, with its tile unless it is the scalar.
    origins: Vec<(Input, Option<View<'a>>)>,
    lanes: Vec<Packed<'a>>,
}

impl<'a> Inputs<'a> {
    /// Reads `inputs`, whose tiles are the block's sources from `first` on.
    pub fn read(block: &'a Block, first: usize, inputs: &[Input]) -> Result<Self, Stop> {
        block.expect_dense_bindings()?;
        let dtype = block.dtype;
        let region = block.region()?;
        let mut next = first;
        let mut origins = Vec::with_capacity(inputs.len());
        for &input in inputs {
            let part = match input {
                Input::Scalar => None,
                Input::Tile => Some(region),
                Input::PerRow => Some(Region { valid_cols: 1, cols: 1, ..region }),
                Input::PerColumn if block.profile.single_rows_may_be_narrow => {
                    Some(Region { valid_rows: 1, cols: region.valid_cols, ..region })
                }
                Input::PerColumn => Some(Region { valid_rows: 1, ..region }),
            };
            origins.push((input, part.map(|part| block.read(next, dtype, part)).transpose()?));
            next += usize::from(part.is_some());
        }
        Ok(Self { region, origins, lanes: Vec::new() })
    }

    /// The sources that have the result's own shape.
    fn whole_tiles(&self) -> impl Iterator<Item = View<'a>> {
        self.origins.iter().filter(|origin| origin.0 == Input::Tile).filter_map(|origin| origin.1)
    }

    /// The shape of the result, a tile of `dtype`. Once it fits, the lanes are spread.
    pub fn result_shape(&mut self, block: &Block, dtype: DType) -> Result<Shape, Stop> {
        let shape = block.shape(0, dtype, self.region, Layout::RowMajor)?;
        self.whole_tiles().try_for_each(|source| expect_equal_rows(block, source, shape))?;
        self.spread(block);
        Ok(shape)
    }

    /// As [`Self::result_shape`], for a predicate, which has the rows of its sources.
    pub fn predicate_shape(&mut self, block: &Block) -> Result<Shape, Stop> {
        let first = self.whole_tiles().next().expect("a comparison reads a tile");
        let mut shape = first.shape;
        let capacity = block.destinations[0].capacity;
        self.whole_tiles().try_for_each(|source| expect_equal_rows(block, source, shape))?;
        shape.predicate = true;
        if !block.profile.tiles_keep_their_shape {
            shape.rows = shape.rows.min((capacity * 8 / shape.cols as usize) as u32);
        }
        let too_small =
            |rule| FaultKind::TileAllocation.because(format_args!("destination: {rule}"));
        shape.check(capacity).map_err(too_small)?;
        self.spread(block);
        Ok(shape)
    }

    fn spread(&mut self, block: &Block) {
        let dtype = block.dtype;
        let region = self.region;
        let spread = |&(input, view): &(Input, Option<View<'a>>)| match view {
            None => Packed::splat(dtype.bits(), region.count(), block.scalar(0, dtype)),
            Some(view) if input == Input::Tile => view.packed(),
            Some(view) => {
                let Packed { bits, bytes, unknown, .. } = view.packed();
                let repeat = |bytes: &[u8]| match input {
                    Input::PerColumn => bytes.repeat(region.valid_rows as usize),
                    _ => by_width!(bits, repeat_each(bytes, region.valid_cols as usize)),
                };
                let (bytes, unknown) = (repeat(&bytes).into(), repeat(&unknown).into());
                Packed { bits, count: region.count(), bytes, unknown }
            }
        };
        self.lanes = self.origins.iter().map(spread).collect();
    }

    /// One element of each input for each lane of the result.
    pub fn lanes(&self) -> &[Packed<'a>] {
        &self.lanes
    }

    /// Faults if an input has bits that its type leaves zero.
    pub fn check_encodings(&self, block: &Block) -> Result<(), Stop> {
        self.origins.iter().try_for_each(|(_, view)| match view {
            Some(view) => block.check_encodings(view),
            None => block.check_encoding(block.dtype, block.scalar(0, block.dtype), "the scalar"),
        })
    }

    /// Faults if the second input, a divisor of integers, is zero in a lane. Where the settings
    /// leave that open, such lanes become unknown instead.
    pub fn check_divisors(&mut self, block: &Block) -> Result<(), Stop> {
        let (input, view) = self.origins[1];
        let divisors = &mut self.lanes[1];
        if divisors.unknown.is_empty() && !by_width!(divisors.bits, has_zero(&divisors.bytes)) {
            return Ok(());
        }
        for lane in 0..divisors.count {
            let Bits { value, unknown } = divisors.get(lane);
            if value & !unknown != 0 {
                continue;
            }
            if block.settings.linx_tiles.zero_divisor == ZeroDivisor::Unknown {
                divisors.set(lane, Bits { value: 0, unknown: u64::MAX });
                continue;
            }
            let cols = self.region.valid_cols as usize;
            let place = match (view, input) {
                (None, _) => "the scalar".into(),
                (Some(view), Input::PerRow) => format!("{} [{},0]", view.name, lane / cols),
                (Some(view), _) => format!("{} [{},{}]", view.name, lane / cols, lane % cols),
            };
            return Err(match unknown {
                0 => illegal(format_args!("{place} is zero, and divides integers")),
                _ => depends_on_unknown(format_args!("the divisor, {place},")),
            });
        }
        Ok(())
    }

    /// The outcome that has `tile` as its result, and says how the sources were read.
    pub fn outcome(&self, tile: Arc<Tile>) -> Outcome {
        let sources = self.origins.iter().filter_map(|&(input, view)| Some((input, view?.shape)));
        let bit = |(index, (input, _))| u8::from(input == Input::Tile) << index;
        let lanewise = sources.clone().enumerate().map(bit).sum();
        Outcome { lanewise, views: sources.map(|source| source.1).collect(), ..Outcome::of(tile) }
    }
}

/// Each element, `times` times over.
fn repeat_each<const BYTES: usize>(bytes: &[u8], times: usize) -> Vec<u8> {
    let mut repeated = Vec::with_capacity(bytes.len() / BYTES * times);
    for &element in bytes.as_chunks::<BYTES>().0 {
        repeated.resize(repeated.len() + times, element);
    }
    repeated.into_flattened()
}

fn has_zero<const BYTES: usize>(bytes: &[u8]) -> bool {
    bytes.as_chunks().0.iter().fold(false, |found, &element| found | (element == [0; BYTES]))
}

/// Where tiles keep their shape, faults unless `source` has the physical rows of `result`
/// (`TileLogicalShapeMatch`).
pub fn expect_equal_rows(block: &Block, source: View, result: Shape) -> Result<(), Stop> {
    if !block.profile.tiles_keep_their_shape || source.shape.rows == result.rows {
        return Ok(());
    }
    Err(illegal(format_args!(
        "source {} has {} physical rows, destination would have {}",
        source.name, source.shape.rows, result.rows
    )))
}
