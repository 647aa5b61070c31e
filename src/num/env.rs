//! Everything besides its operands that decides an operation's result, and the flags that it raises.

use super::{DType, Policy, Table};

crate::choice! {
    /// A rounding mode, in the order of B.DATR's RMode codes 1 to 7.
    pub enum Rounding {
        Rne = "RNE", Rtz = "RTZ", Rdn = "RDN", Rup = "RUP", Rna = "RNA", Rto = "RTO", Rhb = "RHB",
    }
}

/// A deliberate error, with which the diagnosis of a mismatch reruns one instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PlantedError {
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
    /// Run every lane of a vector body, whatever the predicate says.
    IgnoredPredicate,
}

/// The mode, saturation and policy of one operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Env {
    pub rounding: Rounding,
    pub saturate: bool,
    pub policy: Policy,
    pub planted_error: PlantedError,
    /// What stands for the operation's function, if the user gave that as data.
    pub table: Table,
}

impl Env {
    /// RNE without saturation, under the default policy.
    pub const DEFAULT: Self = Self::new(Rounding::Rne, false);

    /// A mode under the default policy.
    pub const fn new(rounding: Rounding, saturate: bool) -> Self {
        let planted_error = PlantedError::None;
        Self { rounding, saturate, policy: Policy::DEFAULT, planted_error, table: Table::NONE }
    }

    /// The mode in force, which a planted error may replace.
    pub fn mode(&self) -> Rounding {
        if let PlantedError::Rounding(rounding) = self.planted_error {
            rounding
        } else {
            self.rounding
        }
    }

    /// The saturation in force, which a planted error may replace.
    pub fn saturates(&self) -> bool {
        if let PlantedError::Saturate(saturate) = self.planted_error {
            saturate
        } else {
            self.saturate
        }
    }

    /// The environment in which an operand is converted before use. Saturation and the planted
    /// errors of rounding concern only results.
    pub fn for_operands(&self) -> Self {
        let is_about_operands = self.planted_error == PlantedError::Signedness;
        let planted_error = if is_about_operands { self.planted_error } else { PlantedError::None };
        Self { planted_error, saturate: false, ..*self }
    }

    /// The type as which an operand of `dtype` is read.
    pub fn reads(&self, dtype: DType) -> DType {
        if self.planted_error == PlantedError::Signedness {
            dtype.other_signedness()
        } else {
            dtype
        }
    }
}

impl Default for Env {
    fn default() -> Self {
        Self::DEFAULT
    }
}

bitflags::bitflags! {
    /// The exception flags, at the positions that PTO gives them.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u8 {
        /// Invalid operation.
        const NV = 0x01;
        /// Division by zero.
        const DZ = 0x02;
        /// Overflow.
        const OF = 0x04;
        /// Underflow.
        const UF = 0x08;
        /// Inexact.
        const NX = 0x10;
    }
}

impl Flags {
    pub const OVERFLOW: Self = Self::OF.union(Self::NX);
    pub const UNDERFLOW: Self = Self::UF.union(Self::NX);

    /// These flags if `condition` holds, or else none.
    pub const fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::empty() }
    }

    /// `value`, with these flags.
    pub const fn with<T>(self, value: T) -> Flagged<T> {
        Flagged { value, flags: self }
    }
}

/// A result and the flags that it raised.
#[must_use]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flagged<T = u64> {
    pub value: T,
    pub flags: Flags,
}

impl<T> Flagged<T> {
    /// A result that raised nothing.
    pub const fn clean(value: T) -> Self {
        Flags::empty().with(value)
    }

    /// The value, once its flags have been added to `sticky`.
    pub fn raise(self, sticky: &mut Flags) -> T {
        *sticky |= self.flags;
        self.value
    }

    /// Feeds the value to a further step, and keeps the flags of both.
    pub fn and_then<U>(mut self, step: impl FnOnce(T) -> Flagged<U>) -> Flagged<U> {
        let value = step(self.value).raise(&mut self.flags);
        self.flags.with(value)
    }
}
