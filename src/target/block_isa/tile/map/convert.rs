//! TCVT.

use std::borrow::Cow;
use std::sync::Arc;

use super::inputs::expect_equal_rows;
use super::lane::on_known_lanes;
use crate::data::tile::Tile;
use crate::kernel;
use crate::num::{DType, Flags};
use crate::settings::{ImplicitSaturation, Nibble};
use crate::target::LaneFunction;
use crate::target::block_isa::Stop;
use crate::target::block_isa::tile::{
    Block, Catalogue, Outcome, Region, Request, Resolved, View, illegal,
};

impl Catalogue<'_> {
    /// The mode and saturation of a conversion, with what B.DATR leaves open filled in.
    pub fn resolve_conversion(self, request: &Request) -> Resolved {
        let (from, to) = (request.dtype, request.second_type());
        // PTO's own defaults are those of these settings, which only LinxISA can change.
        let choices = &self.settings.linx_tiles;
        let default = match from.is_float() && !to.is_float() {
            true => choices.default_integer_rounding,
            false => choices.default_rounding,
        };
        let implicit = match choices.implicit_saturation {
            ImplicitSaturation::None => false,
            ImplicitSaturation::Integers => !to.is_float(),
            ImplicitSaturation::SmallFloats => to.is_float() && to.bits() <= 8,
            ImplicitSaturation::All => true,
        };
        Resolved {
            mode: request.attributes.rounding.unwrap_or(default),
            saturate: request.attributes.saturate || implicit,
            ..Resolved::arithmetic(request, LaneFunction::Convert, to)
        }
    }
}

pub fn resolve(catalogue: Catalogue, request: &Request) -> Result<Resolved, Stop> {
    let resolved @ Resolved { from, to, .. } = catalogue.resolve_conversion(request);
    if catalogue.profile.limits_e8m0_sources && !catalogue.settings.numeric.converts(from, to) {
        return Err(illegal(format_args!(
            "{to} is made from FP32, FP16 or BF16, not {from} (setting other_to_e8m0)"
        )));
    }
    if request.attributes.canon {
        return Err(illegal(
            "Canonicalize needs a row-major tile that is private to the matrix unit, and no \
             operation makes one",
        ));
    }
    Ok(resolved)
}

pub fn convert(block: &Block) -> Result<Outcome, Stop> {
    let Resolved { from, to, layout, rounds, .. } = block.resolved;
    let counted_in_bytes = |dtype| block.profile.carrier(dtype) != dtype;
    let mut region = block.region()?;
    block.expect_dense_bindings()?;
    if counted_in_bytes(from) {
        region = Region { valid_cols: 2 * region.valid_cols, cols: 2 * region.cols, ..region };
    }
    if counted_in_bytes(to) && region.cols % 2 == 1 {
        return Err(illegal(format_args!(
            "{} columns do not make whole bytes of {to}",
            region.cols
        )));
    }
    let source = block.read_in(0, from, region, (block.profile.layout)(layout.from, from))?;
    block.check_encodings(&source)?;
    let shape = block.shape(0, to, region, block.result_layout(to))?;
    expect_equal_rows(block, source, shape)?;

    let high_first = block.settings.linx_tiles.first_nibble == Nibble::High;
    let swaps = |dtype: DType| high_first && dtype.bits() == 4;
    let tile =
        if swaps(from) { Cow::Owned(swapped(source.tile)) } else { Cow::Borrowed(source.tile) };
    let env = block.env();
    let possible = match rounds {
        true => Flags::all().difference(Flags::DZ),
        false => Flags::OF.when(env.policy.integer_flags),
    };
    let lanes = [View { tile: &tile, ..source }.packed()];
    let (valid, flags) = on_known_lanes(&lanes, to.bits(), possible, &|inputs, output| {
        kernel::convert(from, to, inputs[0], output, &env)
    });
    let result = block.finish(0, shape, valid);
    Ok(Outcome {
        flags,
        lanewise: (swaps(from) == swaps(to)).into(),
        views: vec![source.shape],
        ..Outcome::of(if swaps(to) { Arc::new(swapped(&result)) } else { result })
    })
}

/// `tile` with the halves of each byte exchanged.
fn swapped(Tile { shape, bytes, unknown }: &Tile) -> Tile {
    let swap = |bytes: &[u8]| bytes.iter().map(|byte| byte.rotate_left(4)).collect();
    Tile { shape: *shape, bytes: swap(bytes), unknown: swap(unknown) }
}
