//! What is wrong with one lane's result and flags, in words that name a finding.

use crate::Isa;
use crate::data::Bits;
use crate::num::{self, DType, Value};

crate::choice! {
    /// What is wrong with a result.
    pub enum WrongValue {
        Missing = "no result",
        Unknown = "X or Z in the result",
        NanBits = "the bits of a NaN",
        NumberForNan = "a number for NaN",
        NanForNumber = "NaN for a number",
        SignOfZero = "sign of zero",
        Sign = "wrong sign",
        FiniteForInfinity = "a finite value for infinity",
        InfinityForFinite = "infinity for a finite value",
        Zero = "zero for another value",
        OneUnit = "off by one in the last place",
        Other = "wrong value",
    }
}

impl WrongValue {
    /// How `actual` differs from `expected`. The result has no type if it is a comparison's.
    pub fn of(dtype: Option<DType>, expected: u64, actual: Option<Bits>) -> Self {
        let (dtype, actual) = match (dtype, actual) {
            (_, None) => return Self::Missing,
            (_, Some(Bits { unknown: 1.., .. })) => return Self::Unknown,
            (None, _) => return Self::Other,
            (Some(dtype), Some(actual)) => (dtype, actual.value),
        };
        let sign = dtype.float().map_or(0, |float| float.sign);
        match (num::unpack(dtype, expected), num::unpack(dtype, actual)) {
            (Value::Nan(_), Value::Nan(_)) => Self::NanBits,
            (Value::Nan(_), _) => Self::NumberForNan,
            (_, Value::Nan(_)) => Self::NanForNumber,
            (wanted, _) if expected ^ actual == sign && wanted.is_zero() => Self::SignOfZero,
            _ if expected ^ actual == sign => Self::Sign,
            (Value::Infinite { .. }, Value::Finite(_)) => Self::FiniteForInfinity,
            (Value::Finite(_), Value::Infinite { .. }) => Self::InfinityForFinite,
            (_, given) if given.is_zero() && dtype.is_float() => Self::Zero,
            _ if num::ulp_distance(dtype, expected, actual) == Some(1) => Self::OneUnit,
            _ => Self::Other,
        }
    }
}

/// The flags that are wrong. All are empty if none is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct WrongFlags {
    lost: u64,
    excess: u64,
    unknown: u64,
}

impl WrongFlags {
    /// The differences among the bits that `expected` defines.
    pub fn of(expected: Bits, actual: Bits) -> Self {
        let wrong = (expected.value ^ actual.value) & !expected.unknown & !actual.unknown;
        Self {
            lost: wrong & expected.value,
            excess: wrong & actual.value,
            unknown: actual.unknown & !expected.unknown,
        }
    }

    pub fn is_empty(self) -> bool {
        self == Self::default()
    }

    /// Such as `NV for NX` or `UF lost`.
    pub fn words(self, isa: Isa) -> String {
        let names = |bits: u64| {
            let fields = isa.status_fields().iter();
            let named = fields.clone().fold(0, |named, field| named | field.mask);
            let names = fields.filter(|field| field.mask & bits != 0).map(|field| field.name);
            let others = (bits & !named != 0).then_some("a reserved bit");
            names.chain(others).collect::<Vec<_>>().join("+")
        };
        match self {
            Self { unknown: 1.., .. } => format!("X or Z in {}", names(self.unknown)),
            Self { excess: 0, lost, .. } => format!("{} lost", names(lost)),
            Self { lost: 0, excess, .. } => format!("{} in excess", names(excess)),
            Self { lost, excess, .. } => format!("{} for {}", names(excess), names(lost)),
        }
    }
}

/// What tells one lane's error from another's. The flags of a wrong value do not: they follow it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Symptom {
    Value(WrongValue),
    Flags(WrongFlags),
}

impl Symptom {
    pub fn words(self, isa: Isa) -> String {
        match self {
            Self::Value(wrong) => wrong.name().into(),
            Self::Flags(wrong) => wrong.words(isa),
        }
    }
}
