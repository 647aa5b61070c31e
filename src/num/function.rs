//! What an operation computes, apart from any instruction that asks for it.

use super::{Action, Op};
use crate::base::text::same_name;

/// A function to which settings and tolerances can be limited.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Function {
    Op(Op),
    Convert,
    /// exp(a - b).
    ExpDif,
    /// A matrix product.
    Dot,
    /// A sum reduction.
    Sum,
}

impl Function {
    pub const fn name(self) -> &'static str {
        match self {
            Self::Op(op) => op.name(),
            Self::Convert => "cvt",
            Self::ExpDif => "expdif",
            Self::Dot => "dot",
            Self::Sum => "sum",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        let others = [Self::Convert, Self::ExpDif, Self::Dot, Self::Sum];
        let mut all = Op::ALL.iter().map(|&op| Self::Op(op)).chain(others);
        all.find(|function| same_name(function.name(), name))
    }
}

impl From<Action> for Function {
    fn from(action: Action) -> Self {
        match action {
            Action::Convert(_) => Self::Convert,
            Action::Compute(op) => Self::Op(op),
        }
    }
}
