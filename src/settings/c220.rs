//! The points that no source settles, as named settings.

use crate::base::setting::Value;
use crate::base::text;
use crate::{Error, Result};

/// The value of CTRL at reset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CtrlReset(pub u64);

impl Value for CtrlReset {
    const NAMES: &'static [&'static str] = &[];

    fn parse(text: &str) -> Result<Self> {
        if text::same_name(text, "bit48") {
            Ok(Self(1 << 48))
        } else {
            text::number(text).map(Self)
        }
    }

    fn show(&self) -> String {
        if self.0 == 1 << 48 { "bit48".into() } else { self.0.show() }
    }
}

/// The number of a STATUS bit that no source defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SpareBit(pub u8);

impl Value for SpareBit {
    const NAMES: &'static [&'static str] = &[];

    fn parse(text: &str) -> Result<Self> {
        match text::number(text)? {
            bit @ ..64 if crate::data::status::DEFINED >> bit & 1 == 0 => Ok(Self(bit as u8)),
            bit => Err(Error::usage(format_args!("{bit} is not a reserved bit of STATUS"))),
        }
    }

    fn show(&self) -> String {
        self.0.to_string()
    }
}

macro_rules! choices {
    ($($name:ident { $($variant:ident = $text:literal),+ })+) => {
        $(crate::choice! { pub enum $name { $($variant = $text),+ } })+
    };
}

choices! {
    Subnormals {
        Keep = "keep", FlushInputs = "flush_inputs", FlushOutputs = "flush_outputs",
        FlushBoth = "flush_both"
    }
    NanResult { AllOnes = "all_ones", QuietPayload = "quiet_payload", IeeeDefault = "ieee_default" }
    Snan { AsQuiet = "as_quiet", Flag = "flag" }
    WrapExtremes { SpecialsClamp = "specials_clamp", ViaS64 = "via_s64", AllClamp = "all_clamp" }
    DirectedOverflow { Ieee = "ieee", Infinity = "infinity" }
    ZeroSign { Ieee = "ieee", Positive = "positive" }
    MinMax { Propagate = "propagate", BitOrder = "bit_order", IgnoreNan = "ignore_nan" }
    ShlSigned { Logical = "logical", KeepSign = "keep_sign" }
    ShiftPastWidth { Fill = "fill", Modulo = "modulo", Error = "error" }
    ScalarConv { AsVector = "as_vector", AlwaysSaturate = "always_saturate" }
    InsertResult { DropHighBits = "drop_high_bits", Unchanged = "unchanged" }
    InsertImmTest { HighestSetBit = "highest_set_bit", WholeField = "whole_field" }
    VectorStatus { Vendor = "vendor", AsScalar = "as_scalar", None = "none" }
    StatusPcField { ScalarOnly = "scalar_only", All = "all" }
    ScalarFlags { ByType = "by_type", None = "none" }
    ConvertFlags { Overflow = "overflow", ClampedOnly = "clamped_only", None = "none" }
    StatusClear { AtLaunch = "at_launch", Never = "never" }
    ScalarNeNan { False = "false", True = "true" }
    MaskedLane { Zero = "zero", Unchanged = "unchanged" }
    MultiplyAdd { TwoRoundings = "two_roundings", Fused = "fused" }
    DivSqrt { CorrectlyRounded = "correctly_rounded", OneUlp = "one_ulp" }
    BadAccess { Error = "error", Warn = "warn" }
    Underflow { ToZero = "to_zero", BelowSubnormal = "below_subnormal", Ieee = "ieee" }
    DeqRounding { Once = "once", ViaF32 = "via_f32" }
    DeqOffset { Signed = "signed", Unsigned = "unsigned" }
    FusedRounding { ViaF16 = "via_f16", Once = "once" }
    ReluconvNan { Zero = "zero", AsVconv = "as_vconv" }
    StatusReserved { Ignore = "ignore", Compare = "compare" }
}

crate::group! {
    /// The open points of c220. Every default is an assumption.
    pub struct Choices {
        /// CTRL at reset: a number, or bit48. The vendor's API reference gives 0 for bit 48, but its boundary tables
        /// call the other mode the default. A test should always set CTRL.
        ctrl_reset: CtrlReset = CtrlReset(0),
        /// Whether subnormal inputs or results become zeros of the same sign. The numerics page
        /// leaves it open; the vendor's boundary tables show subnormal results.
        subnormals: Subnormals = Subnormals::Keep,
        /// The bits of a NaN result: 0x7fff or 0x7fffffff, the first NaN operand made quiet, or
        /// 0x7e00 or 0x7fc00000. Only f32 to f16 is specified, as 0x7fff, and it never changes.
        nan_result: NanResult = NanResult::AllOnes,
        /// Whether a signalling NaN input also sets the STATUS bit that snan_bit names. No source
        /// tells it from a quiet one.
        snan: Snan = Snan::AsQuiet,
        /// The STATUS bit for snan=flag. No source names one, so the default is arbitrary;
        /// `tilecosim probe` finds it.
        snan_bit: SpareBit = SpareBit(0),
        /// Whether CTRL[59] makes conversions to s8 and u8 wrap. The numerics page clamps with no
        /// condition; the vendor's API reference and tests wrap.
        wrap_8bit: bool = true,
        /// A wrapping conversion of an infinity or of a value outside s64: only infinities clamp,
        /// both clamp to s64 and then wrap, or both clamp. The numerics page puts no condition on
        /// infinities.
        wrap_extremes: WrapExtremes = WrapExtremes::SpecialsClamp,
        /// With CTRL[48] set, what a conversion gives when it overflows while rounding toward zero
        /// or to odd: the largest finite value, or infinity. The numerics page names no suffix.
        directed_overflow: DirectedOverflow = DirectedOverflow::Ieee,
        /// The sign of zero when f32 to f32 rounds a negative fraction to zero, and when f16 to
        /// f32 is given -0. The vendor notes a departure from IEEE only for f32 to f32 of -0.
        zero_sign: ZeroSign = ZeroSign::Ieee,
        /// NaN in min, max and sorting: it wins, it is ordered by sign and magnitude, or it loses.
        /// The vendor's tables propagate it; the numerics page speaks of a bit-pattern order.
        minmax: MinMax = MinMax::Propagate,
        /// Whether a signed left shift keeps the sign bit. The vendor's manual says so, but its
        /// tests and a report from a 910B3 shift it out.
        shl_signed: ShlSigned = ShlSigned::Logical,
        /// A shift by more than the width, which the vendor calls illegal: everything is shifted
        /// out, the count is taken modulo the width, or it is an error. The first two warn.
        shift_past_width: ShiftPastWidth = ShiftPastWidth::Fill,
        /// Whether scalar CONV obeys CTRL[48] and CTRL[59] as VCONV does. No source says.
        scalar_conv: ScalarConv = ScalarConv::AsVector,
        /// What an out-of-range INSERT writes. The numerics page fixes only the flag.
        insert_result: InsertResult = InsertResult::DropHighBits,
        /// What must pass bit 63 for an immediate INSERT to be out of range: a set bit, or any of
        /// its 8 bits. The numerics page says "significant bits".
        insert_imm_test: InsertImmTest = InsertImmTest::HighestSetBit,
        /// The STATUS bits of vector instructions: as the vendor documents, the same with bit 13
        /// for bit 14, or none. The numerics page covers only the scalar unit.
        vector_status: VectorStatus = VectorStatus::Vendor,
        /// Whether vector exceptions also write STATUS[23:16]. The numerics page covers only the
        /// scalar unit.
        status_pc_field: StatusPcField = StatusPcField::ScalarOnly,
        /// Whether scalar arithmetic sets bit 3 (u64 borrow), 4 (u64 carry), 5 (s64 or float
        /// overflow) and 6 (underflow). The numerics page names paths, not instructions.
        scalar_flags: ScalarFlags = ScalarFlags::ByType,
        /// When a finite value that does not fit an integer type sets bit 5: always, only when it
        /// is clamped, or never. The numerics page records overflow without naming a bit.
        convert_flags: ConvertFlags = ConvertFlags::Overflow,
        /// Whether the first instruction after END, which starts a kernel, finds STATUS clear. No
        /// instruction is known to clear it.
        status_clear: StatusClear = StatusClear::AtLaunch,
        /// What scalar CMP.NE gives for a NaN. The vector compares give false.
        scalar_ne_nan: ScalarNeNan = ScalarNeNan::False,
        /// The CMPMASK bit of a lane that VCMP does not compare. No source says.
        vcmp_masked_lane: MaskedLane = MaskedLane::Zero,
        /// Whether a multiply-add rounds its product. The vendor's boundary tables show a product
        /// that saturates by itself.
        multiply_add: MultiplyAdd = MultiplyAdd::TwoRoundings,
        /// Whether the DUT's float division and square root may be one ULP off. No accuracy
        /// figure is published for this core.
        div_sqrt: DivSqrt = DivSqrt::CorrectlyRounded,
        /// A misaligned, out-of-range or overlapping operand, or an illegal conversion: an error,
        /// or a warning and execution as written. The vendor's debugger lists such core errors.
        bad_access: BadAccess = BadAccess::Error,
        /// When a float result sets bit 6: it is rounded to zero, its exact value is below the
        /// least subnormal, or it is tiny and inexact. The vendor says "below the least subnormal"
        /// of the result.
        underflow: Underflow = Underflow::ToZero,
        /// Whether VCONV.deq rounds its exact product once, or works in f32 first. No source says.
        deq_rounding: DeqRounding = DeqRounding::Once,
        /// How dequantising to 8 bits reads its 9-bit offset. The vendor's API reference says
        /// signed; its port to a later core, and a test of the matrix unit, read it as unsigned.
        deq_offset: DeqOffset = DeqOffset::Signed,
        /// Whether VADDRELUCONV, VSUBRELUCONV and VMULCONV round to f16 before they round to an
        /// integer. The vendor's port to a later core does; a test of its tile library does not.
        fused_rounding: FusedRounding = FusedRounding::ViaF16,
        /// What VADDRELUCONV and VSUBRELUCONV make of an f32 NaN with CTRL[48] set: +0, as the
        /// vendor's boundary tables have it, or 0x7fff, as the numerics page has f32 to f16.
        reluconv_nan: ReluconvNan = ReluconvNan::Zero,
        /// Whether the STATUS bits that no source defines are don't-cares, or are compared. The
        /// numerics page warns against relying on them.
        status_reserved: StatusReserved = StatusReserved::Ignore,
    }
}
