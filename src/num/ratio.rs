//! The size of an error, or a bound on one.

use std::fmt;

use super::{DType, Env, Exact, Value, parse_decimal, round_pack, unpack};
use crate::base::{setting, text};
use crate::{Error, Result};

/// A finite number that is not negative. It is held as the bits of an FP64 value, which order as
/// the values do, so nothing depends on the host's floating-point environment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ratio(u64);

impl Ratio {
    pub const ZERO: Self = Self(0);

    /// The nearest to the magnitude of `value`.
    pub fn of(value: Exact) -> Self {
        let env = Env { saturate: true, ..Env::DEFAULT };
        Self(round_pack(Exact { negative: false, ..value }, DType::Fp64, &env).value)
    }

    /// The magnitude of `part` over `whole`, unless only `whole` is zero.
    pub fn between(part: Exact, whole: Exact) -> Option<Self> {
        if part.is_zero() || whole.is_zero() {
            return part.is_zero().then_some(Self::ZERO);
        }
        let exponent = whole.top() - 63;
        let divisor = Exact { negative: false, significand: whole.in_units(exponent), exponent };
        Some(Self::of(part.over(divisor)))
    }

    /// Three significant digits, rounded up, so that the figure can serve as a bound.
    pub fn rounded_up(self) -> String {
        let Value::Finite(exact) = unpack(DType::Fp64, self.0) else { return self.to_string() };
        let mut shown = super::decimal::show_at_least(exact, 3);
        shown.truncate(shown.strip_suffix(".0").unwrap_or(&shown).len());
        shown
    }
}

impl fmt::Display for Ratio {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let shown = super::show(DType::Fp64, self.0);
        out.pad(shown.strip_suffix(".0").unwrap_or(&shown))
    }
}

impl setting::Value for Ratio {
    const NAMES: &'static [&'static str] = &[];

    /// Reads a decimal, a whole number in any base, or a power of two such as `2^-11`.
    fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        let power = text.strip_prefix("2^").and_then(|power| power.parse::<i16>().ok());
        let value = match (power, text::number(text), parse_decimal(text)) {
            _ if text.starts_with('-') => None,
            (Some(power), ..) => Some(Exact::ONE.scaled(power.into())),
            (_, Ok(whole), _) => Some(Exact::integer(whole.into())),
            (.., Some(Value::Finite(exact))) => Some(exact),
            _ => None,
        };
        value.map(Self::of).ok_or_else(|| {
            let found = text::quoted(text);
            Error::usage(format_args!("{found} is not a bound such as 4, 0.5, 1e-3 or 2^-11"))
        })
    }

    fn show(&self) -> String {
        self.to_string()
    }
}

/// In files it is a JSON number.
impl serde::Serialize for Ratio {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(f64::from_bits(self.0))
    }
}

impl<'de> serde::Deserialize<'de> for Ratio {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        f64::deserialize(deserializer).map(|value| Self(value.abs().to_bits()))
    }
}
