//! Matrix products.

crate::group! {
    /// The open points of matrix products.
    pub struct ProductChoices {}
}

crate::group! {
    /// The open points of LinxISA's matrix products.
    pub struct LinxProductChoices {}
}
