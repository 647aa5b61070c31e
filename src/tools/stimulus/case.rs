//! The cases of a target, and the limits that cut them down to what a DUT has.

use std::str::FromStr;

use super::{Case, vector};
use tilecosim::base::text::quoted;
use tilecosim::data::tile::Conversion;
use tilecosim::num::{DType, Rounding};
use tilecosim::settings::Settings;
use tilecosim::target::block_isa::tile::Catalogue;
use tilecosim::{Error, Result};

/// An operation that a DUT has, written `NAME[:FROM+FROM[:TO+TO]]`.
#[derive(Clone, Debug)]
pub struct Implemented {
    name: String,
    from: Vec<DType>,
    to: Vec<DType>,
}

impl FromStr for Implemented {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut parts = text.splitn(3, ':');
        let name = parts.next().unwrap_or_default().trim().into();
        let mut types = || -> Result<_> {
            let list = parts.next().filter(|list| !list.trim().is_empty());
            list.into_iter().flat_map(|list| list.split('+')).map(|it| it.trim().parse()).collect()
        };
        Ok(Self { name, from: types()?, to: types()? })
    }
}

impl Implemented {
    /// Both `TMATMUL_MX_ACC` and assembly's `TMATMULMX.ACC` name that operation.
    fn names(&self, operation: &str) -> bool {
        fn letters(name: &str) -> impl Iterator<Item = u8> {
            name.bytes().filter(|byte| !b"._".contains(byte)).map(|byte| byte.to_ascii_uppercase())
        }
        letters(&self.name).eq(letters(operation))
    }

    fn allows(&self, case: &Case) -> bool {
        self.names(&case.operation) && among(&self.from, case.from) && among(&self.to, case.to)
    }
}

/// What a DUT has. An empty list allows everything.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Limits {
    /// Only these operations, each perhaps with its source and result types:
    /// TADD,TEXP:FP32,TCVT:FP32:FP16+BF16
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub ops: Vec<Implemented>,
    /// Only these source and result types: FP32,FP16
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = trimmed::<DType>)]
    pub types: Vec<DType>,
    /// Only these rounding modes: RNE,RTZ
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = trimmed::<Rounding>)]
    pub roundings: Vec<Rounding>,
    /// Only these values of B.DATR's Layout: NORM,ND2NZ
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = trimmed::<Conversion>)]
    pub layouts: Vec<Conversion>,
}

fn trimmed<T: FromStr>(text: &str) -> Result<T, T::Err> {
    text.trim().parse()
}

fn among<T: PartialEq>(allowed: &[T], value: Option<T>) -> bool {
    allowed.is_empty() || value.is_none_or(|value| allowed.contains(&value))
}

/// The legal cases of the target within `limits`. Those of an operation, and of a pair of its
/// types, are neighbours.
pub fn cases(settings: &Settings, limits: &Limits) -> Result<Vec<Case>> {
    let mut cases = match Catalogue::of(settings) {
        Some(catalogue) => catalogue.cases().into_iter().map(Case::from).collect(),
        None => vector::cases(settings),
    };
    let lacks = |op: &&Implemented| !cases.iter().any(|case| op.names(&case.operation));
    if let Some(op) = limits.ops.iter().find(lacks) {
        let mut names: Vec<_> = cases.iter().map(|case| &*case.operation).collect();
        names.dedup();
        return Err(Error::usage(format_args!(
            "{} is not one of these of {}: {}",
            quoted(&op.name),
            settings.isa,
            names.join(", ")
        )));
    }
    let layouts: Vec<_> = limits.layouts.iter().map(Conversion::to_string).collect();
    cases.retain(|case| {
        let layout = case.layout.as_deref().unwrap_or("NORM");
        (limits.ops.is_empty() || limits.ops.iter().any(|op| op.allows(case)))
            && among(&limits.types, case.from)
            && among(&limits.types, case.to)
            && among(&limits.roundings, case.rounding)
            && (layouts.is_empty() || layouts.iter().any(|allowed| allowed == layout))
    });

    if let Some(op) = limits.ops.iter().find(|op| !cases.iter().any(|case| op.allows(case))) {
        return Err(Error::usage(format_args!(
            "{} has no legal case with these types, rounding modes and layouts",
            quoted(&op.name)
        )));
    }
    if cases.is_empty() {
        return Err(Error::usage("no operation has these types, rounding modes and layouts"));
    }
    Ok(cases)
}
