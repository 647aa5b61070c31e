//! Approximated functions: how far the user lets one be from the correctly rounded result, or the
//! table that gives it exactly.

use super::c220::DivSqrt;
use super::{Settings, Subject};
use crate::num::{self, DType, Exact, Function, Op, Ratio, Rounding, Table, Value};
use crate::{Error, Result};

/// Refuses a tolerance beyond a factor of two in FP64. A negative number reads as such a one.
pub fn check_ulps(ulps: u64) -> Result<u64> {
    if ulps > 1 << 52 { Err(Error::usage("a tolerance is from 0 to 2^52 ULPs")) } else { Ok(ulps) }
}

crate::group! {
    /// The bounds on the errors of approximated functions.
    pub struct Tolerances {
        /// ULPs by which the DUT's exp may differ. No specification gives an error bound, so the
        /// default is the correctly rounded result.
        ulp_exp: u64 = 0,
        /// ULPs by which the DUT's log may differ. The default is the correctly rounded result.
        ulp_log: u64 = 0,
        /// ULPs by which the DUT's recip may differ. The default is the correctly rounded result.
        ulp_recip: u64 = 0,
        /// ULPs by which the DUT's rsqrt may differ. The default is the correctly rounded result.
        ulp_rsqrt: u64 = 0,
        /// ULPs by which the DUT's EXPDIF operations, which end in an exp, may differ. c220 has none.
        ulp_expdif: u64 = 0,
        /// ULPs by which the DUT's float division may differ. IEEE 754 allows none.
        ulp_div: u64 = 0,
        /// ULPs by which the DUT's square root may differ. IEEE 754 allows none.
        ulp_sqrt: u64 = 0,
        /// The fraction of the correctly rounded result by which the DUT's may differ, in each of
        /// the functions that have a `ulp_` setting. Limit it as in `relative_error@exp=1e-3`.
        relative_error: Ratio = Ratio::ZERO,
        /// The amount by which the DUT's result may differ, in each of the functions that have a
        /// `ulp_` setting. Limit it as in `absolute_error@log=2^-21`.
        absolute_error: Ratio = Ratio::ZERO,
    }
}

crate::group! {
    /// The functions that the user gives as data.
    pub struct Tables {
        /// A file that holds the DUT's result for each input of one function, given as in
        /// `table@exp:FP16=FILE`. No specification fixes the bits of an approximation.
        table: Table = Table::NONE,
    }
}

/// A way to measure an error, for which there is a bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Ulps(Function),
    Relative,
    Absolute,
    /// See [`ExactSum::error`](crate::num::ExactSum::error).
    Sum,
}

impl Measure {
    /// How far `actual` is from `expected`. The specifications fix the special results, so there is no
    /// measure of a NaN, an infinity, stray bits or a zero of the wrong sign. Only an absolute error
    /// may cross zero.
    pub fn error(self, dtype: DType, expected: u64, actual: u64) -> Option<Ratio> {
        let (Value::Finite(wanted), Value::Finite(given)) =
            (num::unpack(dtype, expected), num::unpack(dtype, actual))
        else {
            return None;
        };
        let may_cross_zero = self == Self::Absolute && !(wanted.is_zero() && given.is_zero());
        if !dtype.is_encoding(actual) || wanted.negative != given.negative && !may_cross_zero {
            return None;
        }
        let difference = given.plus(-wanted, Rounding::Rne);
        match self {
            Self::Ulps(_) => num::ulp_distance(dtype, expected, actual)
                .map(|ulps| Ratio::of(Exact::integer(ulps.into()))),
            Self::Relative => Ratio::between(difference, wanted),
            Self::Absolute => Some(Ratio::of(difference)),
            Self::Sum => None,
        }
    }

    /// The name of the setting that bounds it.
    pub fn setting(self) -> String {
        match self {
            Self::Ulps(function) => format!("ulp_{}", function.name()),
            Self::Relative => "relative_error".into(),
            Self::Absolute => "absolute_error".into(),
            Self::Sum => "sum_error".into(),
        }
    }
}

impl Tolerances {
    /// Each function that hardware approximates, with its tolerance in ULPs.
    fn ulps(&self) -> [(Function, u64); 7] {
        [
            (Function::Op(Op::Exp), self.ulp_exp),
            (Function::Op(Op::Log), self.ulp_log),
            (Function::Op(Op::Recip), self.ulp_recip),
            (Function::Op(Op::Rsqrt), self.ulp_rsqrt),
            (Function::ExpDif, self.ulp_expdif),
            (Function::Op(Op::Div), self.ulp_div),
            (Function::Op(Op::Sqrt), self.ulp_sqrt),
        ]
    }

    /// Refuses a tolerance that would be no limit at all.
    pub(super) fn check(&self) -> Result<()> {
        self.ulps().iter().try_for_each(|&(_, ulps)| check_ulps(ulps).map(drop))?;
        if self.relative_error >= Ratio::of(Exact::ONE) {
            return Err(Error::usage("a relative error must be below 1, or zero would pass"));
        }
        Ok(())
    }
}

impl Settings {
    /// Whether any function may have a bound. It may err toward yes.
    pub fn may_bound_functions(&self) -> bool {
        self.tolerances != Tolerances::DEFAULT
            || self.c220.div_sqrt == DivSqrt::OneUlp
            || !self.limited.is_empty()
    }

    /// The bounds on `subject` that are not zero. Only an approximated function has any.
    pub fn limits(&self, subject: &Subject) -> Vec<(Measure, Ratio)> {
        let settings = self.limited_to(subject);
        let tolerances = settings.tolerances;
        let own = tolerances.ulps().into_iter().find(|own| Some(own.0) == subject.function);
        let Some((function, ulps)) = own else { return Vec::new() };
        let is_one_ulp_off = settings.c220.div_sqrt == DivSqrt::OneUlp
            && matches!(function, Function::Op(Op::Div | Op::Sqrt));
        let ulps = Exact::integer(ulps.max(is_one_ulp_off.into()).into());
        let limits = [
            (Measure::Ulps(function), Ratio::of(ulps)),
            (Measure::Relative, tolerances.relative_error),
            (Measure::Absolute, tolerances.absolute_error),
        ];
        limits.into_iter().filter(|&(_, bound)| bound > Ratio::ZERO).collect()
    }
}
