//! The names of the targets.

crate::choice! {
    /// A target.
    #[non_exhaustive]
    #[derive(Default)]
    pub enum Isa {
        /// PTO ISA 0.58.3.
        #[default]
        Pto = "pto-0.58.3",
        /// LinxISA 0.56, in the compiler's encoding.
        Linx = "linx-0.56",
        /// The vector core of the Ascend 910B, fed with assembly text.
        C220 = "c220",
    }
}
