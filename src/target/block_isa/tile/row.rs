//! A row of the operation tables: what the driver checks, and the function that computes.

use super::{Block, Fields, Outcome};
use crate::data::record::Approximate;
use crate::isa::Revision;
use crate::num::DType::{self, *};
use crate::target::block_isa::Stop;

/// Checks what is particular to an operation and computes it. It changes no state.
pub type Compute = fn(&Block) -> Result<Outcome, Stop>;

/// One operation. Rows are built by chaining, as in
/// `Row::new("TADD", add).tiles(2, 1).takes(Fields::PAD).types(COMMON_TYPES).wide_types(SIXTEEN)`.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// The name by which the decoder knows it.
    pub name: &'static str,
    pub compute: Compute,
    /// The one revision that the row is for. It wins over a row for all revisions.
    pub only: Option<Revision>,
    /// How many local sources and destinations it has. `None` leaves the check to `compute`.
    pub tiles: Option<(usize, usize)>,
    /// How many B.IOR sources it may name. With none, PTO refuses B.IOR.
    pub scalars: usize,
    /// Whether its scalar is an element of BSTART's type, and not an address or a parameter.
    pub scalar_lanes: bool,
    /// Whether it may have B.IOS operands.
    pub shared: bool,
    /// Whether it may have B.FPATR.
    pub fixed_point: bool,
    /// The fields of B.DATR that apply.
    pub fields: Fields,
    /// The BSTART types that PTO's written contract allows.
    pub types: &'static [DType],
    /// Those that PTO's ASL allows.
    pub asl_types: &'static [DType],
    /// Those that LinxISA allows.
    pub linx_types: &'static [DType],
    pub approximate: Option<Approximate>,
}

impl Row {
    /// A row for all revisions and types, with no scalar and no attribute.
    pub const fn new(name: &'static str, compute: Compute) -> Self {
        Self {
            name,
            compute,
            only: None,
            tiles: None,
            scalars: 0,
            scalar_lanes: false,
            shared: false,
            fixed_point: false,
            fields: Fields::empty(),
            types: DType::ALL,
            asl_types: DType::ALL,
            linx_types: DType::ALL,
            approximate: None,
        }
    }

    pub const fn only(self, revision: Revision) -> Self {
        Self { only: Some(revision), ..self }
    }

    pub const fn tiles(self, sources: usize, destinations: usize) -> Self {
        Self { tiles: Some((sources, destinations)), ..self }
    }

    pub const fn scalars(self, scalars: usize) -> Self {
        Self { scalars, ..self }
    }

    /// One scalar, which is an element.
    pub const fn scalar_lane(self) -> Self {
        Self { scalars: 1, scalar_lanes: true, ..self }
    }

    pub const fn shared(self) -> Self {
        Self { shared: true, ..self }
    }

    pub const fn fixed_point(self) -> Self {
        Self { fixed_point: true, ..self }
    }

    /// Adds fields of B.DATR.
    pub const fn takes(self, fields: Fields) -> Self {
        Self { fields: self.fields.union(fields), ..self }
    }

    /// Sets all three lists of types.
    pub const fn types(self, types: &'static [DType]) -> Self {
        Self { types, ..self }.wide_types(types)
    }

    /// Sets the lists of PTO's ASL and of LinxISA.
    pub const fn wide_types(self, types: &'static [DType]) -> Self {
        Self { asl_types: types, linx_types: types, ..self }
    }

    pub const fn linx_types(self, linx_types: &'static [DType]) -> Self {
        Self { linx_types, ..self }
    }

    pub const fn approximate(self, function: Approximate) -> Self {
        Self { approximate: Some(function), ..self }
    }
}

/// `TileVecArithmeticDataTypeSupported`.
pub const SIXTEEN: &[DType] =
    &[Fp64, Fp32, Tf32, Hf32, Fp16, Bf16, E4M3, E5M2, S64, S32, S16, S8, U64, U32, U16, U8];
/// `TileA9DataTypeSupported`.
pub const COMMON_TYPES: &[DType] = &[Fp32, Fp16, Bf16, S32, S16, S8, U32, U16, U8];
/// `TileA7DataTypeSupported`.
pub const SEVEN: &[DType] = &[Fp32, Fp16, Bf16, S32, S16, U32, U16];
/// `TileF3DataTypeSupported`.
pub const THREE_FLOATS: &[DType] = &[Fp32, Fp16, Bf16];
/// `TileFloatingElementwiseDataTypeSupported`.
pub const EIGHT_FLOATS: &[DType] = &[Fp64, Fp32, Tf32, Hf32, Fp16, Bf16, E4M3, E5M2];
/// `TileI6DataTypeSupported`.
pub const SIX_INTEGERS: &[DType] = &[S32, S16, S8, U32, U16, U8];
/// `TileVecScalarIntegerDataTypeSupported`.
pub const EIGHT_INTEGERS: &[DType] = &[S64, S32, S16, S8, U64, U32, U16, U8];
