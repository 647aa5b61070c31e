//! How far the user lets an approximated function be from the correctly rounded result.

use crate::{Error, Result};

crate::group! {
    /// The tolerance of each approximated function, in units in the last place.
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
    }
}

/// The largest tolerance in ULPs, which is a factor of two in FP64.
const MAX_ULPS: u64 = 1 << 52;

impl Tolerances {
    /// Refuses a tolerance that would be no limit at all. A negative number reads as a huge one.
    pub(super) fn check(&self) -> Result<()> {
        let ulps = [self.ulp_exp, self.ulp_log, self.ulp_recip, self.ulp_rsqrt, self.ulp_expdif];
        if ulps.iter().any(|&ulps| ulps > MAX_ULPS) {
            return Err(Error::usage("a tolerance is from 0 to 2^52 ULPs"));
        }
        Ok(())
    }
}
