//! The values of B.FPATR's PreQuantMode, which says how a product's sums become its result.

use super::accumulator;
use crate::num::DType::{self, *};
use crate::num::Rounding::{self, Rhb, Rne};
use crate::target::block_isa::Stop;
use crate::target::block_isa::tile::{FixedPoint, Request, Resolved, illegal};

/// Where a parameter comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Carrier {
    None,
    /// A B.IOR register.
    Scalar,
    /// A row of U64, one for each column.
    Vector,
}

/// What a mode does with its parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// It scales, and rounds in this mode or else in B.DATR's.
    Scale(Option<Rounding>),
    /// It scales, clamps to a signed integer of this width, and adds an offset as wide.
    Offset(u32),
    /// It shifts right by 1 to 16 and clamps.
    Shift,
}

/// One value of PreQuantMode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct QuantMode {
    pub code: u8,
    pub name: &'static str,
    /// The type of the sums that it converts.
    pub from: DType,
    pub to: DType,
    pub carrier: Carrier,
    pub step: Step,
}

macro_rules! modes {
    ($($code:literal $name:ident $from:ident $to:ident $carrier:ident $step:expr;)+) => {{
        use Step::*;
        &[$(QuantMode {
            code: $code,
            name: stringify!($name),
            from: $from,
            to: $to,
            carrier: Carrier::$carrier,
            step: $step,
        }),+]
    }};
}

/// Every mode but 0, which keeps the accumulator's type.
const MODES: &[QuantMode] = modes! {
     1 F322F16        Fp32 Fp16 None   Scale(Some(Rne));
     2 VREQ8          S32  S8   Vector Offset(9);
     3 REQ8           S32  S8   Scalar Offset(9);
     4 VDEQF16        S32  Fp16 Vector Scale(None);
     5 DEQF16         S32  Fp16 Scalar Scale(None);
    12 VSHIFTS322S16  S32  S16  Vector Shift;
    13 SHIFTS322S16   S32  S16  Scalar Shift;
    16 F322BF16       Fp32 Bf16 None   Scale(Some(Rne));
    17 REQ4           S32  S4X2 Scalar Offset(5);
    18 VREQ4          S32  S4X2 Vector Offset(5);
    19 DEQS16         S32  S16  Scalar Offset(17);
    20 VDEQS16        S32  S16  Vector Offset(17);
    23 VQF322B8_PRE   Fp32 S8   Vector Offset(9);
    24 QF322B8_PRE    Fp32 S8   Scalar Offset(9);
    25 QF322HIF8_PRE  Fp32 HiF8 Scalar Scale(Some(Rhb));
    26 QF322FP8_PRE   Fp32 E4M3 Scalar Scale(Some(Rne));
    27 QF322F32_PRE   Fp32 Fp32 Scalar Scale(None);
    28 VQF322HIF8_PRE Fp32 HiF8 Vector Scale(Some(Rhb));
    32 QF322F16_PRE   Fp32 Fp16 Scalar Scale(Some(Rne));
    33 VQF322F16_PRE  Fp32 Fp16 Vector Scale(Some(Rne));
    34 QF322BF16_PRE  Fp32 Bf16 Scalar Scale(Some(Rne));
    35 QS322BF16_PRE  S32  Bf16 Scalar Scale(None);
    36 VQF322BF16_PRE Fp32 Bf16 Vector Scale(Some(Rne));
    37 VQF322FP8_PRE  Fp32 E4M3 Vector Scale(Some(Rne));
    38 VQF322F32_PRE  Fp32 Fp32 Vector Scale(None);
    39 VQS322BF16_PRE S32  Bf16 Vector Scale(None);
};

impl QuantMode {
    /// The code of every mode, in ascending order.
    pub fn codes() -> impl Iterator<Item = u8> {
        [0].into_iter().chain(MODES.iter().map(|mode| mode.code))
    }

    /// The mode of `code` in a product whose sums are `sums`.
    pub fn of(code: u8, sums: DType) -> Self {
        MODES.iter().find(|mode| mode.code == code).copied().unwrap_or(Self {
            code: 0,
            name: "NoQuant",
            from: sums,
            to: sums,
            carrier: Carrier::None,
            step: Step::Scale(Some(Rne)),
        })
    }

    /// The mode that does the same with a parameter for each column, if there is one.
    pub fn by_column(self) -> Option<Self> {
        let alike =
            |mode: &&Self| (mode.from, mode.to, mode.step) == (self.from, self.to, self.step);
        let twin = MODES.iter().filter(alike).find(|mode| mode.carrier == Carrier::Vector);
        twin.copied().filter(|_| self.carrier != Carrier::None)
    }

    /// Whether B.DATR may give it a rounding mode.
    pub fn takes_rounding(self) -> bool {
        matches!(self.step, Step::Scale(None) | Step::Offset(_))
    }

    /// Checks the mode against the sums and B.DATR (`BundleFPATRDATRFieldsLegal`).
    pub(super) fn resolve(self, fields: FixedPoint, request: &Request) -> Result<Resolved, Stop> {
        let Self { code, name, from, to, step, .. } = self;
        let fault = |rule: std::fmt::Arguments| {
            Err(illegal(format_args!("PreQuantMode {code} ({name}) {rule}")))
        };
        let sums = accumulator(request.dtype);
        if from != sums {
            return fault(format_args!("converts {from} sums, and these are {sums}"));
        }
        if let Some(rounding) = request.attributes.rounding.filter(|_| !self.takes_rounding()) {
            return fault(format_args!("takes no RMode, and B.DATR has {rounding}"));
        }
        let saturate = request.attributes.saturate;
        if saturate && (code == 0 || step == Step::Shift) {
            return fault(format_args!("takes no Sat, and B.DATR sets it"));
        }
        let mode = match step {
            Step::Scale(Some(fixed)) => fixed,
            _ => request.attributes.rounding.unwrap_or(Rne),
        };
        let rounds = step != Step::Shift && (to.is_float() || !fields.keeps_sums());
        Ok(Resolved { to, mode, rounds, saturate, ..Resolved::exact(request) })
    }
}
