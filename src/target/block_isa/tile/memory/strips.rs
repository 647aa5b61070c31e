//! LinxISA's TLOAD and TSTORE. Memory is by rows (ND) or by columns (DN), and the matrix may be cut
//! into equal strips, one for each tile: of columns for ND, and of rows for DN.

use super::access::{Matrix, dense_bytes};
use super::{carrier, finish, in_elements};
use crate::data::record::Grid;
use crate::data::tile::Storage::{self, Dn, Nd, Nz, Zn};
use crate::data::tile::{Conversion, Shape};
use crate::settings::{DefaultStride, Settings, TransferLayouts};
use crate::target::block_isa::tile::{Block, Outcome, Packed, View, illegal};
use crate::target::block_isa::{FaultKind, Stop};

const MAX_TILES: usize = 8;

/// The orders in memory and in the tile that each operation's page shows.
const LOADS: &[(Storage, Storage)] = &[(Nd, Nd), (Nd, Nz), (Nd, Zn), (Dn, Nz), (Dn, Zn)];
const STORES: &[(Storage, Storage)] = &[(Nd, Nd), (Nd, Nz), (Nd, Zn), (Dn, Nz)];

/// The orders in memory and in the tile.
fn orders(Conversion { from, to }: Conversion, loads: bool) -> (Storage, Storage) {
    if loads { (from, to) } else { (to, from) }
}

/// Faults unless a load or a store takes `conversion` as its Layout.
pub fn check_layout(settings: &Settings, conversion: Conversion, loads: bool) -> Result<(), Stop> {
    let orders @ (memory, _) = orders(conversion, loads);
    if !matches!(memory, Nd | Dn) {
        return Err(illegal(format_args!("memory is ND or DN, so it takes no {conversion}")));
    }
    let listed = if loads { LOADS } else { STORES };
    if settings.linx_tiles.transfer_layouts == TransferLayouts::Listed && !listed.contains(&orders)
    {
        return Err(illegal(format_args!(
            "its page does not list Layout {conversion}; transfer_layouts=any allows it"
        )));
    }
    Ok(())
}

/// One transfer. A *line* is a row of ND memory or a column of DN memory.
struct Plan {
    /// Its rows are the lines.
    matrix: Matrix,
    by_columns: bool,
    /// Each tile's shape, and how far along a line its strip starts.
    strips: Vec<(Shape, usize)>,
}

impl Plan {
    /// The transfer between memory and tiles of `sizes` bytes.
    fn new(block: &Block, loads: bool, sizes: &[usize]) -> Result<Self, Stop> {
        let choices = &block.settings.linx_tiles;
        let count = sizes.len();
        let (memory, storage) = orders(block.resolved.layout, loads);
        if !(1..=MAX_TILES).contains(&count) {
            let rule = format_args!("it moves 1 to {MAX_TILES} tiles, and B.IOT binds {count}");
            return Err(FaultKind::BundleControl.because(rule));
        }
        if sizes.iter().any(|&size| size != sizes[0]) {
            return Err(illegal(format_args!("its tiles must be equal, and have {sizes:?} bytes")));
        }
        let dtype = carrier(block);
        let region = block.region()?;
        let by_columns = memory == Dn;
        let layout = (block.profile.layout)(storage, dtype);
        let whole = block.fit(sizes[0] * count, dtype, region, layout).map_err(illegal)?;
        let (lines, length, physical) = match by_columns {
            true => (whole.valid_cols, whole.valid_rows, whole.rows),
            false => (whole.valid_rows, whole.valid_cols, whole.cols),
        };
        let width = physical / count as u32;
        if physical % count as u32 != 0 {
            let side = if by_columns { "rows" } else { "columns" };
            return Err(illegal(format_args!(
                "{physical} {side} do not make {count} equal strips"
            )));
        }
        let strips = (0..count as u32).map(|index| {
            let valid = length.saturating_sub(index * width).min(width);
            let shape = match by_columns {
                true => Shape { rows: width, valid_rows: valid, ..whole },
                false => Shape { cols: width, valid_cols: valid, ..whole },
            };
            shape.check(sizes[0]).map_err(|rule| illegal(format_args!("each strip: {rule}")))?;
            Ok((shape, (index * width).min(length) as usize))
        });
        let stride_bytes = match (block.registers, choices.default_stride) {
            (Some([_, stride, _]), _) if stride != 0 => block.known_scalar(1)?,
            (_, DefaultStride::Valid) => dense_bytes(dtype, length),
            (_, DefaultStride::Physical) => dense_bytes(dtype, physical),
        };
        let base = block.known_scalar(0)?;
        let matrix = Matrix { dtype, base, stride_bytes, rows: lines, cols: length };
        Ok(Self { matrix, by_columns, strips: strips.collect::<Result<_, Stop>>()? })
    }

    /// The shape that a strip has in the packed lines, from the byte at which it starts.
    fn in_lines(&self, (strip, start): (Shape, usize)) -> (Shape, usize) {
        let Matrix { dtype, rows: lines, cols: length, .. } = self.matrix;
        let shape = match self.by_columns {
            true => Shape { rows: length, cols: lines, layout: Dn.fractals(1, 1), ..strip },
            false => Shape { rows: lines, cols: length, layout: Nd.fractals(1, 1), ..strip },
        };
        (shape, start * dtype.bits() as usize / 8)
    }

    fn is_one_plain_tile(&self) -> bool {
        self.strips.len() == 1 && !self.by_columns
    }
}

pub fn load(block: &Block) -> Result<Outcome, Stop> {
    let sizes: Vec<_> = block.destinations.iter().map(|it| it.capacity).collect();
    let plan = Plan::new(block, true, &sizes)?;
    let mut outcome = Outcome::default();
    block.expect_tiles(0, sizes.len())?;
    let lines = plan.matrix.load(block, &mut outcome.loads)?;
    if plan.is_one_plain_tile() {
        outcome.tiles.push(finish(block, 0, plan.strips[0].0, lines));
        return Ok(outcome);
    }
    for (index, &strip) in plan.strips.iter().enumerate() {
        let (shape, start) = plan.in_lines(strip);
        let cut = |all: &[u8]| if all.is_empty() { Vec::new() } else { shape.pack(&all[start..]) };
        let count = shape.valid_rows as usize * shape.valid_cols as usize;
        let (bytes, unknown) = (cut(&lines.bytes).into(), cut(&lines.unknown).into());
        let valid = Packed { bits: lines.bits, count, bytes, unknown };
        outcome.tiles.push(finish(block, index, strip.0, valid));
    }
    Ok(outcome)
}

pub fn store(block: &Block) -> Result<Outcome, Stop> {
    let sizes: Vec<_> = block.sources.iter().map(|source| source.tile.bytes.len()).collect();
    let plan = Plan::new(block, false, &sizes)?;
    block.expect_tiles(sizes.len(), 0)?;
    let Matrix { dtype, rows, cols, stride_bytes, .. } = plan.matrix;
    let mut lines;
    if plan.is_one_plain_tile() {
        lines = View { shape: plan.strips[0].0, ..block.source(0)? }.packed();
    } else {
        lines = Packed::zeros(dtype.bits(), rows as usize * cols as usize);
        for (source, &strip) in block.sources.iter().zip(&plan.strips) {
            let (shape, start) = plan.in_lines(strip);
            strip.0.copy(&source.tile.bytes, &shape, &mut lines.bytes.to_mut()[start..]);
            if !source.tile.unknown.is_empty() {
                let unknown = lines.unknown.to_mut();
                unknown.resize(lines.bytes.len(), 0);
                strip.0.copy(&source.tile.unknown, &shape, &mut unknown[start..]);
            }
        }
    }
    let grid = match plan.by_columns {
        // Each column is a block of its own, one element wide.
        true => Grid {
            rows: cols,
            cols: rows,
            row_stride: dense_bytes(dtype, 1),
            block_cols: 1,
            block_stride: stride_bytes,
            ..plan.matrix.grid()
        },
        false => plan.matrix.grid(),
    };
    Ok(Outcome {
        stores: plan.matrix.store(block, &lines)?,
        grid: Some(grid),
        lanewise: (sizes.len() == 1 && dtype == block.dtype).into(),
        views: plan.strips.iter().map(|strip| in_elements(block, strip.0)).collect(),
        ..Outcome::default()
    })
}
