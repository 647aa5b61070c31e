//! LinxISA's matrix blocks. Tiles are plain bytes, so the header's M, N and K and each operand's
//! fixed layout say where its elements lie. The result always goes to ACC.

use super::sum::{Factor, Product, Totals};
use super::{Addend, Signature, Variant, accumulator, expect_roles, scale, sum_controls};
use crate::Error;
use crate::data::tile::{Layout, Shape, Storage};
use crate::num::DType::{self, E4M3, E5M2, E8M0};
use crate::settings::{AccSize, OperandShape, PackedK, Settings};
use crate::target::block_isa::tile::{
    Block, Hand, Outcome, Pad, Request, Resolved, Source, View, illegal,
};
use crate::target::block_isa::{FaultKind, Stop};

/// A shape in `layout` for a valid region: its columns in whole fractals, and as many rows as
/// `capacity` bytes hold. The error is the broken rule.
pub fn by_size(
    dtype: DType,
    layout: Layout,
    (rows, cols): (u32, u32),
    capacity: usize,
) -> Result<Shape, String> {
    let least = Shape::holding(dtype, layout, rows, cols);
    least.check(capacity)?;
    Ok(Shape { rows: lines(capacity, least.cols, dtype, layout.fractal().0), ..least })
}

/// How many lines of `length` elements `capacity` bytes hold, in whole fractals of `multiple`.
fn lines(capacity: usize, length: u32, dtype: DType, multiple: u32) -> u32 {
    let lines = capacity as u64 * 8 / (u64::from(length) * u64::from(dtype.bits()));
    lines as u32 / multiple * multiple
}

/// Source `index` as `rows` × `cols` elements in `storage`.
///
/// Offsets in NZ and NN depend on the physical rows, and those in ZN and ZZ on the physical
/// columns. The header gives neither. Unless the tile's producer does, K is taken to fill its side.
fn operand<'a>(
    block: &'a Block,
    (index, role): (usize, &str),
    dtype: DType,
    storage: Storage,
    (rows, cols): (u32, u32),
) -> Result<View<'a>, Stop> {
    let Source { name, tile, .. } = &block.sources[index];
    let made = tile.shape;
    let capacity = tile.bytes.len();
    let least = Shape::holding(dtype, storage.linx(dtype), rows, cols);
    // A load may move data under another type, such as 4-bit pairs as bytes; scales must match.
    let made_as = if dtype == E8M0 { dtype } else { made.dtype };
    let remembered = block.settings.linx_products.matrix_shape == OperandShape::Producer
        && made.layout == storage.linx(made_as);
    let shape = match storage {
        Storage::Nz | Storage::Nn if remembered => Shape { rows: made.rows, ..least },
        Storage::Zn | Storage::Zz if remembered => Shape { cols: made.cols, ..least },
        Storage::Nz => Shape { rows: lines(capacity, least.cols, dtype, 16), ..least },
        Storage::Zn => Shape { cols: lines(capacity, least.rows, dtype, 16), ..least },
        _ => least,
    };
    match least.check(capacity).and_then(|()| shape.check(capacity)) {
        Ok(()) => Ok(View { name, shape, tile }),
        Err(rule) => Err(illegal(format_args!("{name} ({role}, {dtype} in {storage}): {rule}"))),
    }
}

/// The first `rows` × `cols` elements of ACC, as `dtype`.
pub fn read_acc<'a>(
    block: &'a Block,
    dtype: DType,
    (rows, cols): (u32, u32),
) -> Result<View<'a>, Stop> {
    let Some(tile) = &block.acc else {
        return Err(illegal("it reads ACC, which no product wrote or which ACCCVT has released"));
    };
    let shape = Shape { dtype, valid_rows: rows, valid_cols: cols, predicate: false, ..tile.shape };
    shape.check(tile.bytes.len()).map_err(|rule| illegal(format_args!("ACC: {rule}")))?;
    Ok(View { name: "acc", shape, tile })
}

/// ACC's shape: NZ in 16×16 fractals, or packed rows if it is too small for those.
fn acc_shape(block: &Block, dtype: DType, region: (u32, u32)) -> Result<Shape, Stop> {
    let fit = |layout| by_size(dtype, layout, region, block.destinations[0].capacity);
    let shape = match (fit(Storage::Nz.fractals(16, 16)), block.settings.linx_products.acc_size) {
        (Err(_), AccSize::Elements) => fit(Layout::RowMajor),
        (shape, _) => shape,
    };
    shape.map_err(|rule| FaultKind::TileAllocation.because(format_args!("ACC: {rule}")))
}

/// The indices of A's scales, B and B's scales among the sources; A is the first.
fn positions(block: &Block, signature: &Signature) -> Result<[usize; 3], Stop> {
    let bias = (signature.variant.addend == Addend::Bias).then_some("the bias");
    // The manual lets a 16-bit operand keep its place for scales, which are then ignored.
    if signature.variant.microscaled && block.sources.len() == 4 + usize::from(bias.is_some()) {
        return Ok([1, 2, 3]);
    }
    let (left, right) = (signature.left_roles(), signature.right_roles());
    let roles = [left, right, bias.as_slice()].concat();
    expect_roles("sources", &roles, block.sources.len())?;
    Ok([1, left.len(), left.len() + 1])
}

/// The result is the sum itself, so it has the sum's type, mode and saturation.
pub fn resolve(settings: &Settings, variant: Variant, request: &Request) -> Resolved {
    let to = accumulator(request.dtype);
    let (mode, saturate) = sum_controls(settings, &request.attributes);
    // The manual lists unlike operands and MX integers, but gives ACC no type for them.
    let can_run =
        to == accumulator(request.second_type()) && (to.is_float() || !variant.microscaled);
    Resolved { to, mode, rounds: to.is_float(), saturate, can_run, ..Resolved::exact(request) }
}

pub fn product(block: &Block, variant: Variant) -> Result<Outcome, Stop> {
    let accumulator = block.resolved.to;
    let accumulates = variant.addend == Addend::Accumulator;
    let mut signature = Signature::of(block, variant)?;
    let nibbles = signature.left.bits() == 4 && signature.right.bits() == 4;
    if nibbles && block.settings.linx_products.packed_k == PackedK::Bytes {
        signature.k *= 2;
    }
    let Signature { left, right, m, n, k, .. } = signature;
    let [a_scales, b, b_scales] = positions(block, &signature)?;
    expect_roles("destinations", &["ACC"], block.destinations.len())?;
    let hand = block.destinations[0].hand;
    if hand != Hand::Acc {
        return Err(illegal(format_args!("its destination is ->{hand}, and must be ->acc")));
    }
    if !block.resolved.can_run {
        let what = format_args!("{left} times {right}, for which the manual gives ACC no type");
        return Err(Error::unmodelled(what).into());
    }
    if variant.microscaled
        && k % 64 != 0
        && [left, right].iter().any(|it| matches!(it, E4M3 | E5M2))
    {
        return Err(illegal(format_args!("K (LB2) is {k}, and FP8 needs a multiple of 64")));
    }

    let (a_storage, a_scale_storage) =
        if variant.vector { (Storage::Nd, Storage::Nd) } else { (Storage::Nz, Storage::Zz) };
    let a_scales = variant.scales(left).then(|| {
        let region = (m, scale::bytes_along_k(left, k));
        operand(block, (a_scales, "A's scales"), E8M0, a_scale_storage, region)
    });
    let b_scales = variant.scales(right).then(|| {
        let region = (scale::bytes_along_k(right, k), n);
        operand(block, (b_scales, "B's scales"), E8M0, Storage::Nn, region)
    });
    let a = operand(block, (0, "A"), left, a_storage, (m, k))?;
    let b = operand(block, (b, "B"), right, Storage::Zn, (k, n))?;
    let last = (block.sources.len() - 1, "the bias");
    let bias = (variant.addend == Addend::Bias)
        .then(|| operand(block, last, accumulator, Storage::Nd, (1, n)));
    let start = accumulates.then(|| read_acc(block, accumulator, (m, n)));
    let shape = acc_shape(block, accumulator, (m, n))?;

    let product = Product {
        signature,
        accumulator,
        left: Factor::new(block, a, a_scales.transpose()?)?,
        right: Factor::new(block, b, b_scales.transpose()?)?,
        start: start.transpose()?.map(|view| view.packed()),
        bias: bias.transpose()?.map(|view| view.packed()),
    };
    let Totals { elements, flags, sums } = product.compute(block, false);
    Ok(Outcome {
        flags,
        sums,
        reads_acc: accumulates,
        ..Outcome::of(Pad::Null.surround(shape, block.destinations[0].capacity, elements))
    })
}
