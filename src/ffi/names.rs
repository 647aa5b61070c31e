//! The numbers by which C and SystemVerilog name types, modes, operations and flags.
#![allow(dead_code)]

use libc::c_int;

/// The types, by the DataType codes of B.DATR.
pub const TILECOSIM_FP64: c_int = 0;
pub const TILECOSIM_FP32: c_int = 1;
pub const TILECOSIM_TF32: c_int = 2;
pub const TILECOSIM_HF32: c_int = 3;
pub const TILECOSIM_FP16: c_int = 4;
pub const TILECOSIM_BF16: c_int = 5;
pub const TILECOSIM_HIF8: c_int = 6;
pub const TILECOSIM_E4M3: c_int = 7;
pub const TILECOSIM_E5M2: c_int = 8;
pub const TILECOSIM_E3M2: c_int = 9;
pub const TILECOSIM_E2M3: c_int = 10;
pub const TILECOSIM_E2M1X2: c_int = 11;
pub const TILECOSIM_E1M2X2: c_int = 12;
pub const TILECOSIM_E8M0: c_int = 13;
pub const TILECOSIM_HIF4X2: c_int = 14;
pub const TILECOSIM_S64: c_int = 16;
pub const TILECOSIM_S32: c_int = 17;
pub const TILECOSIM_S16: c_int = 18;
pub const TILECOSIM_S8: c_int = 19;
pub const TILECOSIM_S4X2: c_int = 20;
pub const TILECOSIM_U64: c_int = 24;
pub const TILECOSIM_U32: c_int = 25;
pub const TILECOSIM_U16: c_int = 26;
pub const TILECOSIM_U8: c_int = 27;
pub const TILECOSIM_U4X2: c_int = 28;
/// A result type: the one that the operation gives anyway.
pub const TILECOSIM_DEFAULT_TYPE: c_int = 31;

/// The rounding modes, by the RMode codes of B.DATR. This one is the operation's default.
pub const TILECOSIM_DEFAULT_ROUNDING: c_int = 0;
pub const TILECOSIM_RNE: c_int = 1;
pub const TILECOSIM_RTZ: c_int = 2;
pub const TILECOSIM_RDN: c_int = 3;
pub const TILECOSIM_RUP: c_int = 4;
pub const TILECOSIM_RNA: c_int = 5;
pub const TILECOSIM_RTO: c_int = 6;
pub const TILECOSIM_RHB: c_int = 7;

/// The operations of one lane, as `tilecosim eval` names them. This one is the conversion.
pub const TILECOSIM_CVT: c_int = 0;
pub const TILECOSIM_ADD: c_int = 1;
pub const TILECOSIM_SUB: c_int = 2;
pub const TILECOSIM_MUL: c_int = 3;
pub const TILECOSIM_DIV: c_int = 4;
pub const TILECOSIM_SQRT: c_int = 5;
pub const TILECOSIM_FMA: c_int = 6;
pub const TILECOSIM_MIN: c_int = 7;
pub const TILECOSIM_MAX: c_int = 8;
pub const TILECOSIM_EQ: c_int = 9;
pub const TILECOSIM_NE: c_int = 10;
pub const TILECOSIM_LT: c_int = 11;
pub const TILECOSIM_LE: c_int = 12;
pub const TILECOSIM_GT: c_int = 13;
pub const TILECOSIM_GE: c_int = 14;
pub const TILECOSIM_EXP: c_int = 15;
pub const TILECOSIM_LOG: c_int = 16;
pub const TILECOSIM_RECIP: c_int = 17;
pub const TILECOSIM_RSQRT: c_int = 18;

/// The flags of one lane.
pub const TILECOSIM_NV: c_int = 1;
pub const TILECOSIM_DZ: c_int = 2;
pub const TILECOSIM_OF: c_int = 4;
pub const TILECOSIM_UF: c_int = 8;
pub const TILECOSIM_NX: c_int = 16;
/// In place of the flags of a unit that has none. They are counted as not observed.
pub const TILECOSIM_NO_FLAGS: c_int = -1;
