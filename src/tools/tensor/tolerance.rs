//! How far an element of a tensor may be from the expected one.

use tilecosim::base::text::number;
use tilecosim::num::{self, DType, Env};
use tilecosim::settings::check_ulps;

/// An element passes if it meets any one bound. Infinities must be equal under all of them.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Tolerance {
    /// Accept elements within this many units in the last place
    #[arg(long, value_name = "N", value_parser = ulps)]
    ulps: Option<u64>,
    /// Accept elements within this fraction of the expected value
    #[arg(long, value_name = "X", visible_alias = "rtol", value_parser = fraction)]
    relative: Option<f64>,
    /// Accept elements within this distance of the expected value
    #[arg(long, value_name = "X", visible_alias = "atol", value_parser = size)]
    absolute: Option<f64>,
    /// Accept any NaN for a NaN
    #[arg(long)]
    any_nan: bool,
}

fn ulps(text: &str) -> tilecosim::Result<u64> {
    check_ulps(number(text)?)
}

fn size(text: &str) -> Result<f64, String> {
    let size = text.trim().parse().ok().filter(|size: &f64| size.is_finite() && *size >= 0.0);
    size.ok_or("write a finite number that is not negative, such as 1e-3".into())
}

fn fraction(text: &str) -> Result<f64, String> {
    let fraction = Some(size(text)?).filter(|&fraction| fraction < 1.0);
    fraction.ok_or("it must be below 1, or a tensor of zeros would pass".into())
}

fn value(dtype: DType, bits: u64) -> f64 {
    f64::from_bits(num::convert(dtype, DType::Fp64, bits, &Env::DEFAULT).value)
}

/// How far apart two elements are, if both are finite.
pub fn distance(dtype: DType, expected: u64, actual: u64) -> Option<f64> {
    if !dtype.is_float() {
        return Some(dtype.integer(expected).abs_diff(dtype.integer(actual)) as f64);
    }
    let are_finite = num::is_finite(dtype, expected) && num::is_finite(dtype, actual);
    are_finite.then(|| (value(dtype, expected) - value(dtype, actual)).abs())
}

impl Tolerance {
    pub fn is_given(&self) -> bool {
        self.ulps.is_some() || self.relative.is_some() || self.absolute.is_some() || self.any_nan
    }

    /// Whether two elements that are not equal are close enough.
    pub fn accepts(&self, dtype: DType, expected: u64, actual: u64) -> bool {
        let Some(distance) = distance(dtype, expected, actual) else {
            return self.any_nan && num::is_nan(dtype, expected) && num::is_nan(dtype, actual);
        };
        let ulps = || num::ulp_distance(dtype, expected, actual);
        self.ulps.is_some_and(|bound| ulps().is_some_and(|ulps| ulps <= bound))
            || self.relative.is_some_and(|bound| distance <= bound * value(dtype, expected).abs())
            || self.absolute.is_some_and(|bound| distance <= bound)
    }
}
