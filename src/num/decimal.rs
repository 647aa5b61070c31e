//! Values to and from decimal text, exactly and without the host's floats.

use num_bigint::BigUint;

use super::{DType, Env, Exact, Nan, Value, round_pack, unpack};

/// The longest number that is read. The exact form of any FP64 value is shorter.
const MAX_LENGTH: usize = 1200;

/// A magnitude: `digits` times 10^`power`.
struct Decimal {
    digits: BigUint,
    power: i32,
}

fn power_of(base: u8, power: i32) -> BigUint {
    BigUint::from(base).pow(power.unsigned_abs())
}

impl Decimal {
    fn of(exact: Exact) -> Self {
        let factor = power_of(if exact.exponent < 0 { 5 } else { 2 }, exact.exponent);
        Self { digits: factor * exact.significand, power: exact.exponent.min(0) }
    }

    fn exact(&self, negative: bool) -> Exact {
        let fives = power_of(5, self.power);
        if self.power >= 0 {
            return Exact::from_big(negative, &(fives * &self.digits), self.power, false);
        }
        let shift = fives.bits() as i32 + 128;
        let dividend = &self.digits << shift;
        let inexact = (&dividend % &fives).bits() > 0;
        Exact::from_big(negative, &(dividend / fives), self.power - shift, inexact)
    }

    /// The nearest value of `count` significant digits, or this one if it has no more.
    fn shortened(&self, count: usize) -> Self {
        let dropped = self.digits.to_string().len().saturating_sub(count) as i32;
        let unit = power_of(10, dropped);
        Self { digits: (&self.digits + (&unit >> 1)) / unit, power: self.power + dropped }
    }

    /// The significant digits, and the power of ten of the first.
    fn scientific(&self) -> (String, i32) {
        let digits = self.digits.to_string();
        match digits.trim_end_matches('0') {
            "" => ("0".into(), 0),
            significant => (significant.into(), self.power + digits.len() as i32 - 1),
        }
    }
}

/// Lays out significant digits as Rust does a float's, with `more` after the last.
fn layout(negative: bool, (digits, power): (String, i32), more: &str) -> String {
    let (sign, point) = (if negative { "-" } else { "" }, power.max(0) as usize + 1);
    match power {
        -4..0 => format!("{sign}0.{}{digits}{more}", "0".repeat(power.unsigned_abs() as usize - 1)),
        0..16 if digits.len() <= point => format!("{sign}{digits:0<point$}.0{more}"),
        0..16 => format!("{sign}{}.{}{more}", &digits[..point], &digits[point..]),
        _ if digits.len() == 1 => format!("{sign}{digits}{more}e{power}"),
        _ => format!("{sign}{}.{}{more}e{power}", &digits[..1], &digits[1..]),
    }
}

/// An element's value: in full if six digits hold it, or else the shortest decimal of at least
/// three digits that rounds to the same bits.
pub fn show(dtype: DType, bits: u64) -> String {
    let exact = match unpack(dtype, bits) {
        _ if !dtype.is_float() => return dtype.integer(bits).to_string(),
        Value::Finite(exact) => exact,
        special => return show_exact(special, 0),
    };
    let full = Decimal::of(exact);
    let pack = |exact| round_pack(exact, dtype, &Env::DEFAULT).value;
    let same = |short: &Decimal| pack(short.exact(exact.negative)) == pack(exact);
    let fewest = if full.scientific().0.len() <= 6 { 6 } else { 3 };
    let short = (fewest..=17).map(|count| full.shortened(count)).find(same);
    layout(exact.negative, short.unwrap_or(full).scientific(), "")
}

/// A value in full, or its first `most` digits and an ellipsis.
pub fn show_exact(value: Value, most: usize) -> String {
    match value {
        Value::Nan(nan) => if nan.is_signalling() { "sNaN" } else { "NaN" }.into(),
        Value::Infinite { negative } => if negative { "-inf" } else { "inf" }.into(),
        Value::Finite(exact) => {
            let (mut digits, power) = Decimal::of(exact).scientific();
            let more = if digits.len() > most { "…" } else { "" };
            digits.truncate(most);
            layout(exact.negative, (digits, power), more)
        }
    }
}

/// The least magnitude of `count` significant digits that is not below this one.
pub(super) fn show_at_least(exact: Exact, count: usize) -> String {
    let full = Decimal::of(exact);
    let dropped = full.digits.to_string().len().saturating_sub(count) as i32;
    let unit = power_of(10, dropped);
    let short =
        Decimal { digits: (full.digits + &unit - 1_u8) / unit, power: full.power + dropped };
    layout(false, short.scientific(), "")
}

/// Reads a decimal such as `-1.5e3`, or `inf`, `nan` or `snan`, in any letter case.
pub fn parse_decimal(text: &str) -> Option<Value> {
    let text = text.replace('_', "").to_ascii_lowercase();
    let negative = text.starts_with('-');
    let magnitude = text.strip_prefix(['-', '+']).unwrap_or(&text);
    match magnitude {
        "inf" | "infinity" => return Some(Value::Infinite { negative }),
        "nan" | "qnan" => return Some(Value::Nan(Nan { negative, ..Nan::QUIET })),
        "snan" => return Some(Value::Nan(Nan { negative, payload: 1 << 62 })),
        _ => {}
    }
    let (mantissa, power) = magnitude.split_once('e').unwrap_or((magnitude, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [whole, fraction].concat();
    if digits.len() > MAX_LENGTH || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    // Past this power, any digits are beyond the range of every type.
    let limit = 2 * MAX_LENGTH as i64;
    let power = power.parse::<i64>().ok()?.clamp(-limit, limit) as i32 - fraction.len() as i32;
    Some(Value::Finite(Decimal { digits: digits.parse().ok()?, power }.exact(negative)))
}
