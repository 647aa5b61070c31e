//! The lists of types that several operations share. Each names its predicate in PTO's ASL.

use crate::num::DType::{self, *};

/// `TileVecArithmeticDataTypeSupported`.
pub const ARITHMETIC_TYPES: &[DType] =
    &[Fp64, Fp32, Tf32, Hf32, Fp16, Bf16, E4M3, E5M2, S64, S32, S16, S8, U64, U32, U16, U8];
/// `TileFloatingElementwiseDataTypeSupported`.
pub const ARITHMETIC_FLOATS: &[DType] = &[Fp64, Fp32, Tf32, Hf32, Fp16, Bf16, E4M3, E5M2];
/// `TileVecScalarIntegerDataTypeSupported`.
pub const ARITHMETIC_INTEGERS: &[DType] = &[S64, S32, S16, S8, U64, U32, U16, U8];
/// `TileA9DataTypeSupported`.
pub const COMMON_TYPES: &[DType] = &[Fp32, Fp16, Bf16, S32, S16, S8, U32, U16, U8];
/// `TileF3DataTypeSupported`.
pub const COMMON_FLOATS: &[DType] = &[Fp32, Fp16, Bf16];
/// `TileA7DataTypeSupported`: the common types but the 8-bit ones, which do not multiply or divide.
pub const MULTIPLIABLE_TYPES: &[DType] = &[Fp32, Fp16, Bf16, S32, S16, U32, U16];
/// `IndexedTLSUTransferDataTypeLegal`.
pub const WHOLE_BYTE_TYPES: &[DType] = &[
    Fp64, Fp32, Tf32, Hf32, Fp16, Bf16, HiF8, E4M3, E5M2, E3M2, E2M3, E8M0, S64, S32, S16, S8, U64,
    U32, U16, U8,
];
/// `TileCarrierOnlyDataTypeSupported`.
pub const ONE_TO_FOUR_BYTE_TYPES: &[DType] =
    &[Fp32, Tf32, Hf32, Fp16, Bf16, HiF8, E4M3, E5M2, E3M2, E2M3, E8M0, S32, S16, S8, U32, U16, U8];

/// The names of `types`, for a message.
pub fn listed(types: &[DType], separator: &str) -> String {
    types.iter().map(|dtype| dtype.name()).collect::<Vec<_>>().join(separator)
}
