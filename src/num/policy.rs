//! The choices that the numeric specifications leave open.

crate::group! {
    /// The numeric policy.
    pub struct Policy {}
}
