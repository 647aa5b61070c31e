//! How far the user lets an approximated function be from the correctly rounded result.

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
