//! An entry of the catalogue: all that is known of one operation before its operands are.

use super::{Catalogue, Request, Resolved};
use crate::data::record::Approximate;
use crate::isa::{Revision, Revisions};
use crate::num::DType;
use crate::target::block_isa::Stop;
use crate::target::block_isa::tile::map::Map;
use crate::target::block_isa::tile::memory::Transfer;
use crate::target::block_isa::tile::product::Matrix;
use crate::target::block_isa::tile::rearrange::Rearrangement;
use crate::target::block_isa::tile::reduce::Reduction;
use crate::target::block_isa::tile::special::Special;
use crate::target::block_isa::tile::{Block, Fields, Outcome};
use crate::target::{LaneFunction, OperandUse};

/// What an operation does: its family, and the parameters that tell it from its siblings.
#[derive(Clone, Copy, Debug)]
pub enum Family {
    Map(Map),
    Reduce(Reduction),
    Matrix(Matrix),
    Memory(Transfer),
    Rearrange(Rearrangement),
    Special(Special),
}

impl Family {
    /// What each lane computes.
    pub fn lane_function(self) -> LaneFunction {
        match self {
            Self::Map(map) => map.lane_function(),
            Self::Reduce(reduction) => reduction.lane_function(),
            Self::Matrix(matrix) => matrix.lane_function(),
            Self::Special(special) => special.lane_function(),
            Self::Memory(_) | Self::Rearrange(_) => LaneFunction::Bits,
        }
    }

    pub fn operand_use(self) -> OperandUse {
        match self {
            Self::Special(Special::Partial(_)) => OperandUse::Overlap,
            _ => OperandUse::InOrder,
        }
    }

    /// The family's part of [`Catalogue::resolve`].
    pub(super) fn resolve(
        self,
        catalogue: Catalogue,
        entry: &Entry,
        request: &Request,
    ) -> Result<Resolved, Stop> {
        match self {
            Self::Map(map) => map.resolve(catalogue, request),
            Self::Reduce(reduction) => Ok(reduction.resolve(catalogue.settings, request)),
            Self::Matrix(matrix) => matrix.resolve(catalogue, entry, request),
            Self::Memory(transfer) => transfer.resolve(catalogue, request),
            Self::Rearrange(rearrangement) => Ok(rearrangement.resolve(request)),
            Self::Special(special) => special.resolve(request),
        }
    }

    /// Checks the operands of `block` and computes its results. It changes no state.
    pub fn compute(self, block: &Block) -> Result<Outcome, Stop> {
        match self {
            Self::Map(map) => map.compute(block),
            Self::Reduce(reduction) => reduction.compute(block),
            Self::Matrix(matrix) => matrix.compute(block),
            Self::Memory(transfer) => transfer.compute(block),
            Self::Rearrange(rearrangement) => rearrangement.compute(block),
            Self::Special(special) => special.compute(block),
        }
    }
}

/// One operation in a range of revisions. Entries are built by chaining, as in
/// `Entry::new("TSORT", family).since(Pto0583).tiles(1, 2).scalars(1).types(COMMON_FLOATS)`.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    /// The name by which the decoder, and every file, knows it.
    pub name: &'static str,
    pub family: Family,
    pub revisions: Revisions,
    /// How many local sources and destinations it has. `None` leaves the check to its family.
    pub tiles: Option<(usize, usize)>,
    /// How many B.IOR sources it may name.
    pub scalars: usize,
    /// Whether its scalar is an element of BSTART's type, and not an address or a parameter.
    pub scalar_lanes: bool,
    /// Whether it may have B.IOS operands.
    pub shared: bool,
    /// Whether it may have B.FPATR.
    pub fixed_point: bool,
    /// Whether BSTART may leave out the type, which is then that of the first source.
    pub type_is_optional: bool,
    /// The fields of B.DATR that its page lists.
    pub fields: Fields,
    /// The BSTART types that PTO's written contract allows.
    pub contract_types: &'static [DType],
    /// The BSTART types that PTO's ASL allows.
    pub asl_types: &'static [DType],
    /// The BSTART types that LinxISA's manual allows.
    pub linx_types: &'static [DType],
    /// The function that hardware may approximate, if it is one.
    pub approximate: Option<Approximate>,
}

impl Entry {
    /// An entry for all revisions and types, with no scalar and no attribute.
    pub const fn new(name: &'static str, family: Family) -> Self {
        Self {
            name,
            family,
            revisions: Revisions::ALL,
            tiles: None,
            scalars: 0,
            scalar_lanes: false,
            shared: false,
            fixed_point: false,
            type_is_optional: false,
            fields: Fields::empty(),
            contract_types: DType::ALL,
            asl_types: DType::ALL,
            linx_types: DType::ALL,
            approximate: None,
        }
    }

    /// Limits it to `first` and every later revision.
    pub const fn since(self, first: Revision) -> Self {
        Self { revisions: self.revisions.since(first), ..self }
    }

    /// Limits it to `last` and every earlier revision.
    pub const fn until(self, last: Revision) -> Self {
        Self { revisions: self.revisions.until(last), ..self }
    }

    pub const fn tiles(self, sources: usize, destinations: usize) -> Self {
        Self { tiles: Some((sources, destinations)), ..self }
    }

    pub const fn scalars(self, scalars: usize) -> Self {
        Self { scalars, ..self }
    }

    /// Gives it one scalar, which is an element.
    pub const fn scalar_lane(self) -> Self {
        Self { scalars: 1, scalar_lanes: true, ..self }
    }

    pub const fn shared(self) -> Self {
        Self { shared: true, ..self }
    }

    pub const fn fixed_point(self) -> Self {
        Self { fixed_point: true, ..self }
    }

    pub const fn optional_type(self) -> Self {
        Self { type_is_optional: true, ..self }
    }

    /// Adds fields of B.DATR.
    pub const fn takes(self, fields: Fields) -> Self {
        Self { fields: self.fields.union(fields), ..self }
    }

    /// Sets all three lists of types.
    pub const fn types(self, types: &'static [DType]) -> Self {
        Self { contract_types: types, asl_types: types, linx_types: types, ..self }
    }

    pub const fn contract_types(self, contract_types: &'static [DType]) -> Self {
        Self { contract_types, ..self }
    }

    pub const fn linx_types(self, linx_types: &'static [DType]) -> Self {
        Self { linx_types, ..self }
    }

    pub const fn approximate(self, function: Approximate) -> Self {
        Self { approximate: Some(function), ..self }
    }
}
