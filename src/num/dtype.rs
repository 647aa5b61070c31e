//! The 25 data types.

crate::choice! {
    /// The type of one element.
    pub enum DType {
        Fp64 = "FP64", Fp32 = "FP32", Tf32 = "TF32", Hf32 = "HF32", Fp16 = "FP16", Bf16 = "BF16",
        HiF8 = "HiF8", E4M3 = "E4M3", E5M2 = "E5M2", E3M2 = "E3M2", E2M3 = "E2M3",
        E2M1X2 = "E2M1X2", E1M2X2 = "E1M2X2", E8M0 = "E8M0", HiF4X2 = "HiF4X2",
        S64 = "S64", S32 = "S32", S16 = "S16", S8 = "S8", S4X2 = "S4X2",
        U64 = "U64", U32 = "U32", U16 = "U16", U8 = "U8", U4X2 = "U4X2",
    }
}

impl DType {
    /// The bits that one element takes in storage. Six-bit types take a byte.
    pub const fn bits(self) -> u32 {
        use DType::*;
        match self {
            Fp64 | S64 | U64 => 64,
            Fp32 | Tf32 | Hf32 | S32 | U32 => 32,
            Fp16 | Bf16 | S16 | U16 => 16,
            HiF8 | E4M3 | E5M2 | E3M2 | E2M3 | E8M0 | S8 | U8 => 8,
            E2M1X2 | E1M2X2 | HiF4X2 | S4X2 | U4X2 => 4,
        }
    }

    /// The value of the DataType field of BSTART and B.DATR.
    pub const fn code(self) -> u8 {
        match self as u8 {
            index @ ..15 => index,
            index @ 15..20 => index + 1,
            index => index + 4,
        }
    }

    /// The type that a DataType field names, unless the code is reserved or 31, "none".
    pub fn from_code(code: u8) -> Option<Self> {
        Self::ALL.iter().copied().find(|dtype| dtype.code() == code)
    }
}
