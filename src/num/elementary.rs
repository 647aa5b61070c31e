//! exp and log, close enough to round correctly in every type and mode.
//!
//! Both are irrational but for exp(0) and log(1), so an approximation serves once no rounding
//! boundary lies within its error. 64-bit fixed point settles nearly every input of FP32 and
//! narrower types. The rest take 320 bits, twice what the hardest FP64 inputs need.

use num_bigint::{BigInt, BigUint, Sign};
use once_cell::sync::Lazy;

use super::Exact;

/// The fraction bits of the wide computation.
const WIDE: i32 = 320;

/// The exponent of the value that stands for results far beyond the range of every type.
pub(super) const FAR: i32 = 4000;

/// The tables split the interval from 1 to 2 into 2^STEPS parts.
const STEPS: u32 = 5;

static LN2: Lazy<BigUint> = Lazy::new(|| wide_log(&(BigUint::from(2u8) << WIDE)));

/// ln(1 + i/32) for i from 0 to 32, times 2^64.
static LOGS: Lazy<[u64; (1 << STEPS) + 1]> = Lazy::new(|| {
    std::array::from_fn(|index| {
        let point = BigUint::from((1 << STEPS) + index) << (WIDE - STEPS as i32);
        u64::try_from(wide_log(&point) >> (WIDE - 64)).expect("ln 2 is below 1")
    })
});

/// e^x, good for rounding to `precision` bits or fewer.
pub(super) fn exp(x: Exact, precision: u32) -> Exact {
    if x.is_zero() {
        return Exact::ONE;
    }
    match x.top() {
        11.. => Exact::ONE.scaled(if x.negative { -FAR } else { FAR }),
        // Closer to 1 than any rounding boundary.
        top if top < -3 - precision as i32 => Exact::ONE.plus(x, super::Rounding::Rne),
        _ => narrow_exp(x, precision).unwrap_or_else(|| wide_exp(x)),
    }
}

/// ln x for positive x, good for rounding to `precision` bits or fewer.
pub(super) fn log(x: Exact, precision: u32) -> Exact {
    if x.top() == 0 && x.significand.is_power_of_two() {
        return Exact::zero(false);
    }
    narrow_log(x, precision).unwrap_or_else(|| {
        let whole = BigInt::from(LN2.clone()) * x.top();
        let sum = whole + BigInt::from(wide_log(&fixed(x.scaled(-x.top()))));
        Exact::from_big(sum.sign() == Sign::Minus, sum.magnitude(), -WIDE, true)
    })
}

/// `estimate`, unless a rounding boundary lies within `error` units of its last place.
fn settled(estimate: Exact, error: u128, precision: u32) -> Option<Exact> {
    let spare = estimate.significand.checked_ilog2()?.checked_sub(precision)?;
    let low = estimate.significand.checked_sub(error)?;
    (precision <= 24 && low >> spare == (estimate.significand + error) >> spare).then_some(estimate)
}

fn high_product(a: u64, b: u64) -> u64 {
    ((u128::from(a) * u128::from(b)) >> 64) as u64
}

/// Writes x as k ln 2 + ln(1 + i/32) + r, and sums the series of e^r - 1.
fn narrow_exp(x: Exact, precision: u32) -> Option<Exact> {
    let (logs, size) = (&*LOGS, x.in_units(-64) as i128);
    let (x, ln2) = (if x.negative { -size } else { size }, i128::from(logs[1 << STEPS]));
    let (k, rest) = (x.div_euclid(ln2), x.rem_euclid(ln2) as u64);
    let index = logs.partition_point(|&log| log <= rest) - 1;
    let r = rest - logs[index];
    let step = |sum: u64, n: u64| (r + high_product(r, sum)) / n;
    let series = [9, 8, 7, 6, 5, 4, 3, 2, 1].into_iter().fold(0, step);
    let significand = ((1 << 64) + u128::from(series)) * ((1 << STEPS) + index as u128);
    let estimate = Exact { negative: false, significand, exponent: k as i32 - 64 - STEPS as i32 };
    // Each ln 2 taken away is short by under a unit, and |k| is below 2^12.
    settled(estimate, 1 << 20, precision)
}

/// Writes x as 2^k (1 + i/32) (1 + r), and sums the series of ln(1 + r).
fn narrow_log(x: Exact, precision: u32) -> Option<Exact> {
    let (logs, digits) = (&*LOGS, x.in_units(x.top() - 64));
    let point = digits >> (64 - STEPS);
    let r = (digits - (point << (64 - STEPS))) as u64 / point as u64 * (1 << STEPS);
    let step = |sum: u64, n: u64| u64::MAX / n - high_product(r, sum);
    let series = high_product(r, [12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1].into_iter().fold(0, step));
    let sum = i128::from(x.top()) * i128::from(logs[1 << STEPS])
        + i128::from(logs[point as usize - (1 << STEPS)])
        + i128::from(series);
    settled(Exact::integer(sum).scaled(-64), 64 + u128::from(x.top().unsigned_abs()), precision)
}

/// The magnitude times 2^WIDE.
fn fixed(x: Exact) -> BigUint {
    BigUint::from(x.significand) << (x.exponent + WIDE)
}

/// Sums the series at x/2^16, and squares the sum 16 times.
#[cold]
fn wide_exp(x: Exact) -> Exact {
    let (r, one) = (fixed(x.scaled(-16)), BigUint::from(1u8) << WIDE);
    let (mut sum, mut term, mut n) = (BigUint::ZERO, one.clone(), 0u32);
    while term.bits() > 0 {
        sum += &term;
        n += 1;
        term = ((term * &r) >> WIDE) / n;
    }
    if x.negative {
        sum = (one << WIDE) / sum;
    }
    let mut exponent = -WIDE;
    for _ in 0..16 {
        sum = &sum * &sum;
        let spare = sum.bits() as i32 - WIDE;
        (sum, exponent) = (sum >> spare, 2 * exponent + spare);
    }
    Exact::from_big(false, &sum, exponent, true)
}

/// ln m for m from 1 to 2, as 2 atanh((m - 1) / (m + 1)). Both are times 2^WIDE.
#[cold]
fn wide_log(m: &BigUint) -> BigUint {
    let one = BigUint::from(1u8) << WIDE;
    let mut power = ((m - &one) << WIDE) / (m + &one);
    let square = (&power * &power) >> WIDE;
    let (mut sum, mut n) = (BigUint::ZERO, 1u32);
    while power.bits() > 0 {
        sum += &power / n;
        (power, n) = ((power * &square) >> WIDE, n + 2);
    }
    sum << 1
}
