//! Everything besides its operands that decides an operation's result.

use super::DType;

crate::choice! {
    /// A rounding mode, in the order of B.DATR's RMode codes 1 to 7.
    pub enum Rounding {
        Rne = "RNE", Rtz = "RTZ", Rdn = "RDN", Rup = "RUP", Rna = "RNA", Rto = "RTO", Rhb = "RHB",
    }
}

/// A deliberate error, with which the diagnosis of a mismatch reruns one instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Twist {
    #[default]
    None,
    /// Round in this mode, whatever the instruction says.
    Rounding(Rounding),
    /// Saturate or do not, whatever the instruction says.
    Saturate(bool),
    /// Round to this type first, then to the result's.
    Through(DType),
    /// Read signed integer operands as unsigned, and unsigned ones as signed.
    Signedness,
    /// Exchange the first two operands of each lane.
    SwapOperands,
}
