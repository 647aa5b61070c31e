//! The unit of coverage: an operation with its types and attributes.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::data::record::Operation;
use crate::num::{DType, Rounding};

/// An operation with its types and attributes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Case {
    pub operation: Cow<'static, str>,
    /// The type of the first source, if its data is typed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<DType>,
    /// The type of the result.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub to: Option<DType>,
    /// None if it does not round.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rounding: Option<Rounding>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sat: bool,
    /// None for NORM.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub layout: Option<Cow<'static, str>>,
}

impl Case {
    /// Its source and result types. Untyped data is a whole register.
    pub fn types(&self) -> (DType, DType) {
        (self.from.unwrap_or(DType::U64), self.to.unwrap_or(DType::U64))
    }
}

impl From<Operation> for Case {
    fn from(Operation { name, types, rounding, saturate: sat, layout, .. }: Operation) -> Self {
        let (from, to) = types.unzip();
        Self { operation: name.into(), from, to, rounding, sat, layout: layout.map(Cow::from) }
    }
}

impl fmt::Display for Case {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let words = [
            Some(&*self.operation),
            self.from.map(DType::name),
            (self.to != self.from).then_some("to"),
            self.to.filter(|_| self.to != self.from).map(DType::name),
            self.rounding.map(Rounding::name),
            self.sat.then_some("sat"),
            self.layout.as_deref(),
        ];
        formatter.pad(&words.into_iter().flatten().collect::<Vec<_>>().join(" "))
    }
}
