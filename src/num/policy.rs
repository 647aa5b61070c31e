//! The choices that the numeric specifications leave open, or that hardware often makes otherwise.

use super::{DType, Op};

macro_rules! choices {
    ($($name:ident { $($variant:ident = $text:literal),+ })+) => {
        $(crate::choice! { pub enum $name { $($variant = $text),+ } })+
    };
}

choices! {
    Tininess { After = "after_rounding", Before = "before_rounding", Delivered = "delivered" }
    Fp4Underflow { BelowOne = "below_one", BelowLeast = "below_least", Never = "never" }
    NanResult { Canonical = "canonical", AllOnes = "all_ones", QuietPayload = "quiet_payload" }
    MissingNan { Zero = "zero", Largest = "largest" }
    MultiplyAdd { Fused = "fused", TwoRoundings = "two_roundings" }
    MinMax { IgnoreNan = "ignore_nan", Propagate = "propagate", BitOrder = "bit_order" }
    InvalidInteger { Indefinite = "indefinite", NanZero = "nan_zero", NanLargest = "nan_largest" }
    IntegerOverflow { Wrap = "wrap", Indefinite = "indefinite", Clamp = "clamp" }
    ClampFlags { Overflow = "overflow", Invalid = "invalid", InvalidInfinity = "invalid_infinity" }
    OverflowFlag { Overflow = "overflow", Invalid = "invalid" }
    NanComparison { Quiet = "quiet", Signalling = "signalling" }
    UnderSat { Finite = "finite", Keep = "keep" }
    OverflowTo { Largest = "largest", Infinity = "infinity" }
    Parity { Code = "code", Significand = "significand" }
    Rhb { TiesUp = "ties_up", HiFloat8 = "hifloat8" }
    Legality { Illegal = "illegal", Allow = "allow" }
}

crate::group! {
    /// The numeric policy. The default is PTO 0.58.3's hardware profile.
    pub struct Policy {
        /// Whether a subnormal operand is read as a zero of its sign. The profile flushes nothing.
        flush_inputs: bool = false,
        /// Whether a tiny result becomes a zero of its sign, with UF and NX. The profile flushes
        /// nothing.
        flush_results: bool = false,
        /// Which value must be below the least normal for a result to be tiny: the one rounded at
        /// full precision, as the profile says, the exact one, or the one delivered.
        tininess: Tininess = Tininess::After,
        /// Where an inexact FP4 result raises UF: below 1 as in IEEE 754, below the least positive
        /// value, or never. PTO 0.58.3 says that FP4 has no subnormals, but gives no rule for UF.
        fp4_underflow: Fp4Underflow = Fp4Underflow::BelowOne,
        /// The bits of a NaN result: the type's canonical NaN, as the profile says, every bit but
        /// the sign, or the first NaN operand made quiet.
        nan_result: NanResult = NanResult::Canonical,
        /// What NaN becomes in E3M2, E2M3 and HiF4X2 without Sat. No source says; the profile
        /// gives zero for E2M1X2 and E1M2X2.
        missing_nan: MissingNan = MissingNan::Zero,
        /// Whether a multiply-add rounds its product. The profile rounds once.
        multiply_add: MultiplyAdd = MultiplyAdd::Fused,
        /// Whether infinity times a quiet NaN, plus an infinity of the other sign, raises NV.
        /// IEEE 754 raises nothing; the executable specification of TFMA raises it.
        fma_nan_invalid: bool = false,
        /// NaN in min and max: it loses to a number, as the profile says, it wins, or it is
        /// ordered by sign and magnitude.
        minmax: MinMax = MinMax::IgnoreNan,
        /// Whether lt, le, gt and ge raise NV for a quiet NaN, as the signalling comparisons of
        /// IEEE 754 do. The profile raises it for a signalling NaN only.
        nan_comparison: NanComparison = NanComparison::Quiet,
        /// The integer for NaN and infinity without Sat. The profile gives the indefinite value:
        /// the signed minimum or unsigned maximum. The others take infinity to the end of the
        /// range, and NaN to zero (Arm) or to the maximum (RISC-V).
        invalid_integer: InvalidInteger = InvalidInteger::Indefinite,
        /// A finite float beyond an integer's range, without Sat: its low bits with OF and NX, as
        /// in matrix post-processing and later PTO releases, or with NV the indefinite value or
        /// the end of the range. The profile is silent.
        integer_overflow: IntegerOverflow = IntegerOverflow::Wrap,
        /// The flags when Sat clamps a float to an integer: OF and NX as in matrix post-processing,
        /// NV as in IEEE 754, or NV for an infinity alone as in later PTO releases.
        clamp_flags: ClampFlags = ClampFlags::Overflow,
        /// The flag that comes with NX when an integer is too large for a float type: OF as in the
        /// profile and IEEE 754, or NV as in cvfpu.
        integer_to_float_overflow: OverflowFlag = OverflowFlag::Overflow,
        /// Whether an integer result of integer operands raises OF when it wraps or is clamped.
        /// The profile raises nothing.
        integer_flags: bool = false,
        /// Whether a conversion to a float under Sat turns NaN into zero and infinity into the
        /// largest value, as the official vectors do. Later PTO releases keep both.
        sat_conversion: UnderSat = UnderSat::Finite,
        /// Whether arithmetic under Sat does the same to a NaN or an exactly infinite result. The
        /// profile defines Sat for conversions only.
        sat_arithmetic: UnderSat = UnderSat::Keep,
        /// What an overflow gives without Sat when rounding to odd or back toward zero. IEEE 754
        /// gives the largest value.
        directed_overflow: OverflowTo = OverflowTo::Largest,
        /// What an overflow gives in RTO without Sat in E4M3 and HiF8, whose largest code is even.
        /// Infinity means NaN in E4M3. No source says; the other types give the largest value.
        odd_overflow: OverflowTo = OverflowTo::Largest,
        /// What RNE and RTO call even among HiF8's powers of two below 2^-15: the code, as in the
        /// executable specification, or the significand, which is always 1.
        hif8_parity: Parity = Parity::Code,
        /// What RHB means from FP32, FP16 or BF16 to HiF8: nearest with ties toward +infinity, as
        /// the profile says, or the hybrid rounding of the HiFloat8 paper.
        rhb: Rhb = Rhb::TiesUp,
        /// A conversion to E8M0 from other than FP32, FP16 or BF16. PTO 0.58.3 lists only those.
        other_to_e8m0: Legality = Legality::Illegal,
        /// An operand with a set bit in the padding of TF32, HF32, E3M2 or E2M3. PTO 0.58.3 calls
        /// it an invalid encoding. If allowed, the padding is ignored.
        stray_bits: Legality = Legality::Illegal,
    }
}

impl Policy {
    /// Whether the ISA has this conversion. [`convert`](super::convert) answers either way.
    pub fn converts(&self, src: DType, dst: DType) -> bool {
        dst != DType::E8M0
            || matches!(src, DType::Fp32 | DType::Fp16 | DType::Bf16)
            || self.other_to_e8m0 == Legality::Allow
    }

    /// Whether this conversion raises NV where others raise OF.
    #[inline]
    pub fn overflow_is_invalid(&self, src: DType, dst: DType) -> bool {
        self.integer_to_float_overflow == OverflowFlag::Invalid && !src.is_float() && dst.is_float()
    }

    /// Whether this operation is a comparison that raises NV for a quiet NaN.
    #[inline]
    pub fn signals_quiet_nan(&self, op: Op) -> bool {
        self.nan_comparison == NanComparison::Signalling
            && matches!(op, Op::Lt | Op::Le | Op::Gt | Op::Ge)
    }

    /// Whether the ISA takes these bits as an operand. Operations ignore stray bits either way.
    pub fn accepts(&self, dtype: DType, bits: u64) -> bool {
        self.stray_bits == Legality::Allow || dtype.is_encoding(bits)
    }
}
