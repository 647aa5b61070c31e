//! Gathers, scatters and compare-and-swap: each lane has its own offset in bytes from one base.

use std::collections::BTreeMap;

use super::access::{Writes, read};
use super::{carrier, finish};
use crate::data::tile::{Layout, Shape};
use crate::data::{Bits, Spans};
use crate::num::DType::{self, *};
use crate::settings::{GatherOffsets, StoreOrder, TypeLists, UnknownAddress};
use crate::target::block_isa::Stop;
use crate::target::block_isa::tile::{
    Block, Outcome, Packed, Region, View, depends_on_unknown, illegal,
};

const SIGNED: &[DType] = &[S64, S32, S16, S8, S4X2];
const UNSIGNED: &[DType] = &[U64, U32, U16, U8, U4X2];

/// The header's region, once the block is seen to have what all these operations need.
fn region(block: &Block) -> Result<Region, Stop> {
    block.expect_dense_bindings()?;
    if block.registers.is_none() && block.profile.requires_base_address {
        return Err(illegal("it needs a B.IOR, for the base address"));
    }
    block.region()
}

/// PTO source `index`, whose valid region must be that of `region`; its columns may differ.
fn matching<'a>(block: &'a Block, index: usize, region: Region) -> Result<View<'a>, Stop> {
    let view @ View { name, shape, .. } = block.source(index)?;
    let Region { valid_rows, valid_cols, .. } = region;
    if (shape.valid_rows, shape.valid_cols) != (valid_rows, valid_cols) {
        let found = Region::from(shape);
        return Err(illegal(format_args!("{name} is {found}, not {valid_rows}x{valid_cols}")));
    }
    Ok(view)
}

fn expect_layout(block: &Block, View { name, shape, .. }: View) -> Result<(), Stop> {
    let needed = block.attributes.conversion.to;
    if shape.layout == (block.profile.layout)(needed, shape.dtype) {
        return Ok(());
    }
    let found = shape.pto_storage().map_or("?", |storage| storage.name());
    Err(illegal(format_args!("{name} is in the {found} layout, and {needed} is needed")))
}

/// Source `index` as offsets.
fn offsets<'a>(block: &'a Block, index: usize, region: Region) -> Result<View<'a>, Stop> {
    let view @ View { name, shape, .. } = block.source(index)?;
    let integers = !shape.predicate && [SIGNED, UNSIGNED].concat().contains(&shape.dtype);
    if !block.profile.tiles_keep_their_shape {
        let Region { valid_rows, valid_cols, .. } = region;
        let has_type =
            block.settings.linx_tiles.gather_offsets == GatherOffsets::Producer && integers;
        if has_type && shape.is_shapeless() {
            return block.read(index, shape.dtype, region);
        }
        let remembered = has_type && shape.layout == Layout::RowMajor;
        return match (remembered, valid_rows <= shape.rows && valid_cols <= shape.cols) {
            (true, true) => Ok(View { shape: Shape { valid_rows, valid_cols, ..shape }, ..view }),
            (true, false) => block.read(index, shape.dtype, Region { cols: valid_cols, ..region }),
            (false, _) => block.read(index, U16, Region { cols: valid_cols, ..region }),
        };
    }
    let any_width = block.settings.pto_tiles.tile_types == TypeLists::Asl;
    if !integers || (shape.dtype.bits() < 32 && !any_width) {
        let found = if shape.predicate { "a predicate" } else { shape.dtype.name() };
        return Err(illegal(format_args!(
            "{name} holds {found}, and offsets are S32, U32, S64 or U64"
        )));
    }
    matching(block, index, region)
}

/// The address of each lane, by rows, or none where the predicate in source `mask` is clear. An
/// offset with unknown bits stops the run, unless `skips_unknown` makes it none too.
fn addresses(
    block: &Block,
    offsets: View,
    mask: Option<usize>,
    skips_unknown: bool,
) -> Result<Vec<Option<u64>>, Stop> {
    let Shape { dtype, valid_cols, .. } = offsets.shape;
    let mask = mask.map(|index| matching(block, index, offsets.shape.into())).transpose()?;
    if let Some(mask) = mask {
        if !mask.shape.predicate {
            return Err(illegal(format_args!("{} holds numbers, not a predicate", mask.name)));
        }
        expect_layout(block, offsets)?;
        expect_layout(block, mask)?;
    }
    let base = block.known_scalar(0)?;
    let enabled = mask.map(|mask| mask.packed());
    let extension = if SIGNED.contains(&dtype) { 64 - dtype.bits() } else { 0 };
    let lanes = offsets.packed();
    let address = |(lane, offset): (usize, Bits)| {
        let enabled = enabled.as_ref().map_or(1.into(), |mask| mask.get(lane));
        if enabled == 0.into() || skips_unknown && offset.unknown != 0 {
            return Ok(None);
        }
        if enabled.unknown | offset.unknown != 0 {
            let name = mask.filter(|_| enabled.unknown != 0).unwrap_or(offsets).name;
            let (row, col) = (lane / valid_cols as usize, lane % valid_cols as usize);
            return Err(depends_on_unknown(format_args!("{name} [{row},{col}]")));
        }
        Ok(Some(base.wrapping_add_signed((offset.value << extension) as i64 >> extension)))
    };
    lanes.iter().enumerate().map(address).collect()
}

/// Names the lane in a fault.
fn in_lane(lane: usize, region: Region) -> impl Fn(Stop) -> Stop {
    let cols = region.valid_cols as usize;
    move |stop| stop.within(format_args!("element [{},{}]", lane / cols, lane % cols))
}

/// MGATHER and MGATHER.MASK, whose disabled lanes get the padding.
pub fn gather(block: &Block) -> Result<Outcome, Stop> {
    let dtype = carrier(block);
    let region = region(block)?;
    let offsets = offsets(block, 0, region)?;
    let shape = block.shape(0, dtype, region, block.result_layout(dtype))?;
    let mask = (block.sources.len() > 1).then_some(1);
    // Only LinxISA has vector blocks, and it has no masks.
    let skips_unknown = !block.profile.tiles_keep_their_shape
        && block.source(0)?.shape.is_shapeless()
        && block.settings.vector.vector_undefined_offsets == UnknownAddress::Unknown;
    let skipped =
        if skips_unknown { Bits { value: 0, unknown: dtype.mask() } } else { block.padding(dtype) };
    let addresses = addresses(block, offsets, mask, skips_unknown)?;
    let mut loads = Spans::default();
    let mut valid = Packed::zeros(dtype.bits(), region.count());
    for (lane, address) in addresses.into_iter().enumerate() {
        let bits = address.map(|address| read(block, address, dtype, &mut loads));
        valid.set(lane, bits.unwrap_or(Ok(skipped)).map_err(in_lane(lane, region))?);
    }
    let lanewise = if dtype == block.dtype { 0b11 } else { 0 };
    let outcome = Outcome::of(finish(block, 0, shape, valid));
    Ok(Outcome { loads, lanewise, views: vec![offsets.shape], ..outcome })
}

/// MSCATTER and MSCATTER.MASK.
pub fn scatter(block: &Block) -> Result<Outcome, Stop> {
    let dtype = carrier(block);
    let region = region(block)?;
    let data = block.read_in(0, dtype, region, block.result_layout(dtype))?;
    let offsets = offsets(block, 1, region)?;
    if block.profile.tiles_keep_their_shape {
        expect_layout(block, offsets)?;
    }
    let addresses = addresses(block, offsets, (block.sources.len() > 2).then_some(2), false)?;
    let mut writes = Writes::new(block);
    let lanes = data.packed();
    for (lane, address) in addresses.into_iter().enumerate() {
        if let Some(address) = address {
            writes.put(address, 0, dtype, lanes.get(lane)).map_err(in_lane(lane, region))?;
        }
    }
    let views = vec![data.shape, offsets.shape];
    Ok(Outcome { stores: writes.finish(), views, ..Outcome::default() })
}

/// MGATHER.CAS: each lane gets the old value, and replaces it if it is the expected one.
pub fn swap(block: &Block) -> Result<Outcome, Stop> {
    let dtype = block.dtype;
    let region = region(block)?;
    let offsets = offsets(block, 0, region)?;
    let values = |index| {
        let shape = matching(block, index, region)?.shape;
        Ok::<_, Stop>(block.read_in(index, dtype, shape.into(), shape.layout)?.packed())
    };
    let (expected, replacement) = (values(1)?, values(2)?);
    let shape = block.shape(0, dtype, region, block.result_layout(dtype))?;

    let mut loads = Spans::default();
    let mut by_address = BTreeMap::new();
    for (lane, address) in addresses(block, offsets, None, false)?.into_iter().flatten().enumerate()
    {
        let old = read(block, address, dtype, &mut loads).map_err(in_lane(lane, region))?;
        by_address.entry(address).or_insert((old, Vec::new())).1.push(lane);
    }
    let order = block.settings.tiles.store_order;
    let mut writes = Writes::new(block);
    let mut valid = Packed::zeros(dtype.bits(), region.count());
    for (address, (old, mut lanes)) in by_address {
        if order == StoreOrder::First {
            lanes.reverse();
        }
        let may_match = |lane| may_equal(old, expected.get(lane));
        let races = order == StoreOrder::Any && lanes.len() > 1;
        // In any order, the cell only ever holds its old value or a replacement.
        let blur = match races && lanes.iter().any(|&lane| may_match(lane)) {
            true => {
                lanes.iter().fold(0, |blur, &lane| blur | may_differ(old, replacement.get(lane)))
            }
            false => 0,
        };
        let mut cell = old;
        let mut written = blur != 0;
        for lane in lanes {
            valid.set(lane, Bits { unknown: cell.unknown | blur, ..cell });
            let wanted = expected.get(lane);
            let new = replacement.get(lane);
            if may_equal(cell, wanted) {
                let doubt =
                    if cell.unknown | wanted.unknown == 0 { 0 } else { may_differ(cell, new) };
                cell = Bits { unknown: new.unknown | doubt, ..new };
                written = true;
            }
        }
        if written {
            writes.put(address, 0, dtype, Bits { unknown: cell.unknown | blur, ..cell })?;
        }
    }
    let outcome = Outcome::of(block.finish(0, shape, valid));
    Ok(Outcome { loads, stores: writes.finish(), lanewise: 0b111, ..outcome })
}

fn may_equal(left: Bits, right: Bits) -> bool {
    (left.value ^ right.value) & !(left.unknown | right.unknown) == 0
}

/// The bits in which two values may differ.
fn may_differ(left: Bits, right: Bits) -> u64 {
    left.value ^ right.value | left.unknown | right.unknown
}
