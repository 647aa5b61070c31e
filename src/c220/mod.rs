//! The c220 vector core.

crate::group! {
    /// The open points of c220.
    pub struct Choices {}
}
