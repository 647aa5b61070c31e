//! LinxISA's ACCCVT, which scales ACC, converts it, lays it out anew and releases it.

use std::sync::Arc;

use super::linx::{by_size, read_acc};
use super::maxima::Maxima;
use super::{expect_roles, flags_of};
use crate::data::Bits;
use crate::data::tile::{Conversion, Layout, Shape, Storage, Tile};
use crate::kernel;
use crate::num::{DType, Env, Flags, Op};
use crate::settings::{FirstDim, RowMaxOf};
use crate::target::block_isa::tile::{
    Attributes, Block, Catalogue, Hand, Outcome, Packed, Request, Resolved, illegal,
};
use crate::target::block_isa::{FaultKind, Stop};

/// The result's layout. ACC's fractals have 16×16 elements, and `.normal` keeps them so. `.canon`
/// cuts them to 512 bytes: it splits a 32-bit fractal in two, and merges two 8-bit ones.
fn layout(attributes: Attributes, dtype: DType) -> Layout {
    let storage = match attributes.conversion {
        Conversion::NORM => Storage::Nz,
        Conversion { to, .. } => to,
    };
    if attributes.canon { storage.linx(dtype) } else { storage.fractals(16, 16) }
}

pub fn resolve(catalogue: Catalogue, request: &Request) -> Result<Resolved, Stop> {
    let resolved @ Resolved { from, to, layout, .. } = catalogue.resolve_conversion(request);
    if !catalogue.settings.numeric.converts(from, to) {
        return Err(illegal(format_args!("there is no conversion from {from} to {to}")));
    }
    if layout != Conversion::NORM && layout.from != Storage::Nz {
        return Err(illegal(format_args!(
            "its Layout is {layout}, and must be NORM or start from NZ, ACC's layout"
        )));
    }
    Ok(resolved)
}

/// The shape of a region in destination `index`.
fn shape(
    block: &Block,
    index: usize,
    dtype: DType,
    layout: Layout,
    (rows, cols): (u32, u32),
) -> Result<Shape, Stop> {
    let destination = block.destinations[index];
    if destination.hand == Hand::Acc {
        return Err(illegal("its destination is ->acc, and must be ->t, ->u, ->m or ->n"));
    }
    // A row of 4-bit elements takes whole bytes.
    let pitch = if dtype.bits() == 4 { cols.next_multiple_of(2) } else { cols };
    match by_size(dtype, layout, (rows, pitch), destination.capacity) {
        Ok(shape) => Ok(Shape { valid_cols: cols, ..shape }),
        Err(rule) => {
            Err(FaultKind::TileAllocation.because(format_args!("destination {index}: {rule}")))
        }
    }
}

/// `elements` times B.IOR's scale, if there is one.
fn scaled<'a>(block: &Block, elements: &Packed<'a>, flags: &mut Flags) -> Packed<'a> {
    if block.registers.is_none_or(|registers| registers[0] == 0) {
        return elements.clone();
    }
    let env = Env { policy: block.settings.numeric, ..Env::DEFAULT };
    let scale = block.scalar(0, block.dtype);
    let scales = Packed::splat(32, elements.count, scale);
    let mut result = Packed::zeros(32, elements.count);
    let inputs = [&*elements.bytes, &*scales.bytes];
    *flags |= kernel::map(Op::Mul, block.dtype, &inputs, result.bytes.to_mut(), &env);
    spread_unknown(if scale.unknown == 0 { elements } else { &scales }, &mut result);
    result
}

/// Makes each element of `result` unknown whose `source` has an unknown bit.
fn spread_unknown(source: &Packed, result: &mut Packed) {
    if !source.unknown.is_empty() {
        for (index, _) in source.iter().enumerate().filter(|(_, bits)| bits.unknown != 0) {
            result.set(index, Bits { value: 0, unknown: u64::MAX });
        }
    }
}

pub fn convert(block: &Block) -> Result<Outcome, Stop> {
    let choices = block.settings.linx_products;
    let Resolved { from, to, rounds, .. } = block.resolved;
    let with_maxima = block.destinations.len() > 1;
    expect_roles("sources", &[], block.sources.len())?;
    let roles = &["the result", "the row maxima"][..=with_maxima.into()];
    expect_roles("destinations", roles, block.destinations.len())?;
    let [lb0, lb1, _] = block.dims.map(|dim| dim.unwrap_or(1));
    if lb0 == 0 || lb1 == 0 {
        return Err(illegal(format_args!(
            "LB0 and LB1 are {lb0} and {lb1}, and each must be 1 to 65535"
        )));
    }
    let region @ (rows, cols) =
        if choices.acccvt_lb0 == FirstDim::Rows { (lb0, lb1) } else { (lb1, lb0) };
    let raw = read_acc(block, from, region)?.packed();
    let layout = layout(block.attributes, to);
    let result_shape = shape(block, 0, to, layout, region)?;
    let maxima_shape = with_maxima.then(|| shape(block, 1, from, Layout::RowMajor, (rows, 1)));
    let maxima_shape = maxima_shape.transpose()?;

    let env = block.env();
    let mut raised = Flags::empty();
    let scaled = scaled(block, &raw, &mut raised);
    let mut result = Packed::zeros(to.bits(), scaled.count);
    raised |= kernel::convert(from, to, &scaled.bytes, result.bytes.to_mut(), &env);
    spread_unknown(&scaled, &mut result);
    let mut flags = flags_of(raised, rounds && !scaled.unknown.is_empty());

    let maxima = maxima_shape.map(|shape| {
        if !matches!(layout, Layout::RowMajor | Layout::ColumnMajor) {
            // The manual leaves the maxima undefined with any other layout.
            let bytes = vec![0; block.destinations[1].capacity];
            return Arc::new(Tile { shape, unknown: vec![0xff; bytes.len()], bytes });
        }
        let values = if choices.acccvt_row_max == RowMaxOf::Scaled { &scaled } else { &raw };
        block.finish(
            1,
            shape,
            Maxima::new(block, from, cols, false).of(values, cols, None, &mut flags),
        )
    });
    Ok(Outcome {
        tiles: [block.finish(0, result_shape, result)].into_iter().chain(maxima).collect(),
        flags,
        reads_acc: true,
        releases_acc: true,
        ..Outcome::default()
    })
}
