//! THISTOGRAM: for each row, how many elements have a chosen byte of at most 0, 1, … 255.

use std::ops::Range;

use crate::data::Bits;
use crate::data::tile::{Layout, Shape, by_width, element};
use crate::num::DType::{U8, U16};
use crate::settings::CountOverflow;
use crate::target::block_isa::Stop;
use crate::target::block_isa::tile::{Block, Outcome, Packed, Region, View, illegal};

const BINS: usize = 256;

/// PTO's form, which takes its shape from the source.
pub fn typed(block: &Block) -> Result<Outcome, Stop> {
    block.expect_one_binding()?;
    block.forbid_dims_from(0)?;
    let source = block.read(0, block.dtype, block.sources[0].tile.shape.into())?;
    let shape = block.sources[1].tile.shape;
    let filter = block.read_in(1, U8, shape.into(), shape.layout)?;
    count(block, source, |row| {
        if row < shape.valid_rows {
            return Ok(filter.get(row, 0));
        }
        Err(too_short(block, filter, row, shape.valid_rows))
    })
}

/// LinxISA's form. Its header does not describe the filter, so the rows are its producer's.
pub fn plain(block: &Block) -> Result<Outcome, Stop> {
    let source = block.read(0, block.dtype, block.region()?)?;
    let filter @ View { shape, .. } = block.source(1)?;
    let bytes = View {
        shape: Shape::holding(U8, Layout::RowMajor, 1, filter.tile.bytes.len() as u32),
        ..filter
    };
    count(block, source, |row| {
        if row >= shape.rows || shape.cols == 0 {
            return Err(too_short(block, filter, row, shape.rows));
        }
        Ok(bytes.get(0, (shape.index(row, 0) * shape.element_bits() as usize / 8) as u32))
    })
}

fn too_short(block: &Block, filter: View, row: u32, rows: u32) -> Stop {
    illegal(format_args!(
        "Byte{} of {} reads row {row} of the filter {}, which has {rows}",
        block.attributes.byte_id, block.dtype, filter.name
    ))
}

/// The result, where `filter` gives the byte that starts a row of the filter tile.
fn count(
    block: &Block,
    source: View,
    filter: impl Fn(u32) -> Result<Bits, Stop>,
) -> Result<Outcome, Stop> {
    let byte = u32::from(block.attributes.byte_id);
    let top = block.dtype.bits() / 8 - 1;
    if byte > top {
        return Err(illegal(format_args!("{} has no Byte{byte}", block.dtype)));
    }
    let dtype = block.resolved.to;
    let Shape { valid_rows, valid_cols, .. } = source.shape;
    let region = Region { valid_rows, valid_cols: BINS as u32, cols: BINS as u32 };
    let shape = block.shape(0, dtype, region, Layout::RowMajor)?;
    let limit = match block.settings.histogram.histogram_overflow {
        CountOverflow::Wrap => u64::MAX,
        CountOverflow::Saturate => u64::MAX >> (64 - dtype.bits()),
    };

    let elements = source.packed();
    let mut result = Packed::zeros(dtype.bits(), region.count());
    for row in 0..valid_rows {
        // U16 has a filter byte for each row. U32 has one for each higher byte, the top one first.
        let mut prefix = Bits::from(0);
        for higher in 0..top - byte {
            let Bits { value, unknown } = filter(if block.dtype == U16 { row } else { higher })?;
            prefix =
                Bits { value: prefix.value << 8 | value, unknown: prefix.unknown << 8 | unknown };
        }
        let lanes = (row * valid_cols) as usize..((row + 1) * valid_cols) as usize;
        if elements.unknown.is_empty() && prefix.unknown == 0 {
            let bins = by_width!(elements.bits, tally(&elements.bytes, lanes, byte, prefix.value));
            by_width!(result.bits, accumulate(&bins, limit, result.bytes.to_mut(), row as usize));
            continue;
        }
        let bounds = bounds(lanes.map(|lane| elements.get(lane)), byte, prefix);
        for (bin, (least, most)) in bounds.enumerate() {
            let (least, most) = (least.min(limit), most.min(limit));
            let unknown = u64::MAX.unbounded_shr((least ^ most).leading_zeros());
            result.set(row as usize * BINS + bin, Bits { value: least, unknown });
        }
    }
    Ok(Outcome { views: vec![source.shape], ..Outcome::of(block.finish(0, shape, result)) })
}

/// How many of these known elements have each value of the byte, after `prefix`.
fn tally<const BYTES: usize>(
    elements: &[u8],
    lanes: Range<usize>,
    byte: u32,
    prefix: u64,
) -> [u32; BINS] {
    let mut bins = [0; BINS];
    for bytes in &elements.as_chunks::<BYTES>().0[lanes] {
        let value = element(bytes, 8 * BYTES as u32, 0) >> (8 * byte);
        bins[usize::from(value as u8)] += u32::from(value >> 8 == prefix);
    }
    bins
}

/// Writes the running totals of `bins`, none above `limit`, as one row of `result`.
fn accumulate<const BYTES: usize>(bins: &[u32; BINS], limit: u64, result: &mut [u8], row: usize) {
    let mut total = 0;
    for (out, &count) in result.as_chunks_mut::<BYTES>().0[row * BINS..].iter_mut().zip(bins) {
        total += u64::from(count);
        out.copy_from_slice(&total.min(limit).to_le_bytes()[..BYTES]);
    }
}

/// The least and the most that each cumulative count can be, whatever the unknown bits are.
fn bounds(
    elements: impl Iterator<Item = Bits>,
    byte: u32,
    prefix: Bits,
) -> impl Iterator<Item = (u64, u64)> {
    let mut bins = [(0, 0); BINS];
    for element in elements {
        let (value, unknown) = (element.value >> (8 * byte), element.unknown >> (8 * byte));
        let open = unknown >> 8 | prefix.unknown;
        if (value >> 8 ^ prefix.value) & !open == 0 {
            bins[usize::from((value | unknown) as u8)].0 += u64::from(open == 0);
            bins[usize::from((value & !unknown) as u8)].1 += 1;
        }
    }
    bins.into_iter().scan((0, 0), |total, bin| {
        *total = (total.0 + bin.0, total.1 + bin.1);
        Some(*total)
    })
}
