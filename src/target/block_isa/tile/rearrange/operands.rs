//! Operands of blocks whose LBs describe the result, so that each source keeps its own shape.

use crate::data::tile::Shape;
use crate::settings::OmittedDims;
use crate::target::block_isa::Stop;
use crate::target::block_isa::tile::{Block, Region, View, illegal};

impl Block<'_> {
    /// Faults unless one B.IOT binds all of PTO's tiles. LinxISA's may be spread over several.
    pub fn expect_one_binding(&self) -> Result<(), Stop> {
        match self.bindings.len() {
            count if count == 1 || !self.profile.requires_dense_bindings => Ok(()),
            count => Err(illegal(format_args!("it takes one B.IOT, and has {count}"))),
        }
    }

    /// Source `index` as numbers of the block's type, in its own shape and layout.
    pub(super) fn numbers(&self, index: usize) -> Result<View<'_>, Stop> {
        let shape = self.sources[index].tile.shape;
        self.read_in(index, self.dtype, shape.into(), shape.layout)
    }

    /// The LBs, where one that is omitted or zero is the first source's
    /// (`ResolveBundleTileDestinations`).
    pub(super) fn inherited_region(&self) -> Region {
        let source = self.sources[0].tile.shape;
        let dim = |index: usize, own| self.dims[index].filter(|&dim| dim != 0).unwrap_or(own);
        Region {
            valid_cols: dim(0, source.valid_cols),
            valid_rows: dim(1, source.valid_rows),
            cols: dim(2, source.cols),
        }
    }

    /// The LBs of an operation for which the written rules and the ASL give different defaults.
    pub(super) fn result_region(&self) -> Result<Region, Stop> {
        match self.settings.rearrange.omitted_dims {
            OmittedDims::Written => self.region(),
            OmittedDims::Source => Ok(self.inherited_region()),
        }
    }

    /// The shape of `region` in the destination, in the layout that B.DATR asks for.
    pub(super) fn placed(&self, region: Region) -> Result<Shape, Stop> {
        self.shape(0, self.dtype, region, self.result_layout(self.dtype))
    }
}

/// Faults unless the result's valid region is `rows` × `cols`, as `origin` makes it.
pub fn expect_result(
    region: Region,
    (rows, cols): (u32, u32),
    origin: impl std::fmt::Display,
) -> Result<(), Stop> {
    if (region.valid_rows, region.valid_cols) == (rows, cols) {
        return Ok(());
    }
    Err(illegal(format_args!(
        "{origin} is {rows}x{cols}, and LB1 and LB0 make the result {}x{}",
        region.valid_rows, region.valid_cols
    )))
}
