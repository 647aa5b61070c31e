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

    /// The bits of one element, all set.
    pub const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    pub const fn is_float(self) -> bool {
        (self as u8) < Self::S64 as u8
    }

    /// Whether this is a signed integer type.
    pub const fn is_signed(self) -> bool {
        !self.is_float() && (self as u8) < Self::U64 as u8
    }

    /// The unsigned integer type of this many bits, if there is one.
    pub fn unsigned(bits: u32) -> Option<Self> {
        let all = [Self::U4X2, Self::U8, Self::U16, Self::U32, Self::U64];
        all.into_iter().find(|dtype| dtype.bits() == bits)
    }

    /// The integer type of the same width and the other signedness. A float type stays.
    pub fn other_signedness(self) -> Self {
        let same_width = |other: &Self| !other.is_float() && other.bits() == self.bits();
        let mut others = Self::ALL.iter().copied().filter(same_width);
        others.find(|&other| other != self && !self.is_float()).unwrap_or(self)
    }

    /// The value of an element of an integer type.
    pub const fn integer(self, bits: u64) -> i128 {
        let unused = 64 - self.bits();
        let signed = (bits << unused) as i64 >> unused;
        if self.is_signed() { signed as i128 } else { (bits & self.mask()) as i128 }
    }

    /// The bits of the largest finite value.
    pub const fn largest(self) -> u64 {
        match self.float() {
            Some(float) => float.largest << float.padding,
            None => self.mask() >> self.is_signed() as u32,
        }
    }

    /// The bits of the lowest finite value.
    pub const fn lowest(self) -> u64 {
        match self.float() {
            Some(float) if float.sign == 0 => 0,
            Some(float) => float.sign | self.largest(),
            None => self.mask() ^ self.largest(),
        }
    }

    /// The bits of +infinity, if the type has one.
    pub fn infinity(self) -> Option<u64> {
        self.float()?.infinity()
    }

    /// The bits of the canonical NaN, if the type has one.
    pub fn nan(self) -> Option<u64> {
        self.float()?.nan()
    }

    /// Whether no stray bit is set: above the width, or in the padding of TF32, HF32 and FP6.
    pub const fn is_encoding(self, bits: u64) -> bool {
        let used = match self.float() {
            Some(float) => float.sign | float.magnitude_mask() << float.padding,
            None => self.mask(),
        };
        bits & !used == 0
    }

    /// Whether any of these packed elements has a set bit in its padding.
    pub fn has_stray_bits(self, bytes: &[u8]) -> bool {
        if self.is_encoding(self.mask()) {
            return false;
        }
        let (words, rest) = bytes.as_chunks();
        let seen = words.iter().fold(0, |seen, &word| seen | u32::from_le_bytes(word));
        match self.bits() {
            32 => !self.is_encoding(seen.into()),
            _ => seen.to_le_bytes().iter().chain(rest).any(|&byte| !self.is_encoding(byte.into())),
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
