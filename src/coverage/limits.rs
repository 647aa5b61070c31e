//! The limits that cut a target's cases down to those that a DUT has.

use std::str::FromStr;

use super::Case;
use crate::base::setting::{self, Value};
use crate::base::text::{quoted, same_name};
use crate::num::{DType, Rounding};
use crate::{Error, Isa, Result};

/// A rounding mode as an instruction gives it: None is NONE, the operation's default.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mode(pub Option<Rounding>);

impl FromStr for Mode {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if same_name(text, "NONE") { Ok(Self(None)) } else { Ok(Self(Some(text.parse()?))) }
    }
}

/// Some cases, written `NAME:FROM:TO:MODE:SAT`. A part may be several joined by `+`, and one that is
/// empty or left off the end stands for all.
#[derive(Clone, Debug, Default)]
pub struct Pattern {
    name: String,
    from: Vec<DType>,
    to: Vec<DType>,
    roundings: Vec<Rounding>,
    sat: Option<bool>,
}

fn list<T: FromStr<Err = Error>>(text: &str, separator: char) -> Result<Vec<T>> {
    let items = text.split(separator).map(str::trim).filter(|item| !item.is_empty());
    items.map(str::parse).collect()
}

impl FromStr for Pattern {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.trim().is_empty() {
            return Err(Error::usage("an item of the list is empty"));
        }
        let mut parts = text.splitn(5, ':').map(str::trim);
        let [name, from, to, modes, sat] = [(); 5].map(|()| parts.next().unwrap_or_default());
        let sat = (!sat.is_empty()).then(|| setting::position(&["nosat", "sat"], sat));
        Ok(Self {
            name: name.into(),
            from: list(from, '+')?,
            to: list(to, '+')?,
            roundings: list(modes, '+')?,
            sat: sat.transpose()?.map(|position| position == 1),
        })
    }
}

impl Pattern {
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Both `TMATMUL_MX_ACC` and assembly's `TMATMULMX.ACC` name that operation. A name that ends in
    /// `*` stands for all that start so.
    pub fn names(&self, operation: &str) -> bool {
        fn letters(name: &str) -> impl Iterator<Item = u8> {
            name.bytes().filter(|byte| !b"._".contains(byte)).map(|byte| byte.to_ascii_uppercase())
        }
        if let Some(start) = self.name.strip_suffix('*') {
            return operation.get(..start.len()).is_some_and(|it| it.eq_ignore_ascii_case(start));
        }
        self.name.is_empty() || letters(&self.name).eq(letters(operation))
    }

    /// Whether the case is one of these. One that has no type or no mode passes a list of them only
    /// if `lacking` is set.
    fn covers(&self, case: &Case, lacking: bool) -> bool {
        self.names(&case.operation)
            && among(&self.from, case.from, lacking)
            && among(&self.to, case.to, lacking)
            && among(&self.roundings, case.rounding, lacking)
            && self.sat.is_none_or(|sat| sat == case.sat)
    }
}

fn among<T: PartialEq>(listed: &[T], value: Option<T>, lacking: bool) -> bool {
    listed.is_empty() || value.map_or(lacking, |value| listed.contains(&value))
}

/// What a DUT has. An empty list allows everything.
#[derive(Clone, Debug, Default)]
pub struct Limits {
    pub ops: Vec<Pattern>,
    pub types: Vec<DType>,
    pub roundings: Vec<Mode>,
    /// The names of values of B.DATR's Layout.
    pub layouts: Vec<String>,
    /// Only the cases with Sat, or only those without.
    pub sat: Option<bool>,
    /// Cases that are left out, whatever the other limits allow.
    pub without: Vec<Pattern>,
}

impl Limits {
    /// Applies one limit that is written as its flag is, and says whether there is such a limit.
    pub fn set(&mut self, name: &str, value: &str) -> Result<bool> {
        match &*name.trim().to_ascii_lowercase() {
            "ops" => self.ops = list(value, ',')?,
            "types" => self.types = list(value, ',')?,
            "roundings" => self.roundings = list(value, ',')?,
            "sat" => self.sat = Some(bool::parse(value)?),
            "without" => self.without = list(value, ',')?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// The same limits, with each name that `alias` knows replaced by its operation and types.
    #[must_use]
    pub fn with_aliases(mut self, alias: fn(&str) -> Option<(&'static str, DType, DType)>) -> Self {
        for pattern in self.ops.iter_mut().chain(&mut self.without) {
            if let Some((name, from, to)) = alias(&pattern.name) {
                pattern.name = name.into();
                pattern.from = vec![from];
                pattern.to = vec![to];
            }
        }
        self
    }

    fn allow(&self, case: &Case) -> bool {
        let layout = case.layout.as_deref().unwrap_or("NORM");
        (self.ops.is_empty() || self.ops.iter().any(|op| op.covers(case, true)))
            && among(&self.types, case.from, true)
            && among(&self.types, case.to, true)
            && among(&self.roundings, case.rounding.map(|mode| Mode(Some(mode))), true)
            && (self.layouts.is_empty() || self.layouts.iter().any(|it| it == layout))
            && self.sat.is_none_or(|sat| sat == case.sat)
            && !self.without.iter().any(|pattern| pattern.covers(case, false))
    }

    /// Those of `all` whose case is within the limits. A misspelt name or a limit that leaves
    /// nothing is an error.
    pub fn select<T>(&self, mut all: Vec<T>, case: fn(&T) -> &Case, isa: Isa) -> Result<Vec<T>> {
        let unknown = |op: &&Pattern| !all.iter().any(|one| op.names(&case(one).operation));
        if let Some(op) = self.ops.iter().chain(&self.without).find(unknown) {
            let mut names: Vec<_> = all.iter().map(|one| &*case(one).operation).collect();
            names.dedup();
            let (name, names) = (quoted(&op.name), names.join(", "));
            return Err(Error::usage(format_args!("{name} is not one of these of {isa}: {names}")));
        }
        all.retain(|one| self.allow(case(one)));
        let unmet = |op: &&Pattern| !all.iter().any(|one| op.covers(case(one), true));
        if let Some(op) = self.ops.iter().find(unmet) {
            return Err(Error::usage(format_args!(
                "{} has no legal case with these types, rounding modes and layouts",
                quoted(&op.name)
            )));
        }
        if all.is_empty() {
            return Err(Error::usage("no operation has these types, rounding modes and layouts"));
        }
        Ok(all)
    }
}
