//! The cases of a target's programs, and the flags that cut them down to what a DUT has.

use std::collections::BTreeSet;
use std::str::FromStr;

use super::tiles::body::words as body_words;
use super::{Case, vector};
use tilecosim::Result;
use tilecosim::base::setting::Value;
use tilecosim::cosim::stimulus;
use tilecosim::coverage::{self, Coverage, Mode, Pattern};
use tilecosim::data::tile::Conversion;
use tilecosim::num::DType;
use tilecosim::settings::Settings;
use tilecosim::target::block_isa::tile::Catalogue;
use tilecosim::target::unit;

/// What a DUT has. An empty list allows everything.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Limits {
    /// Only these operations, each perhaps with its source and result types:
    /// TADD,TEXP:FP32,TCVT:FP32:FP16+BF16
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub ops: Vec<Pattern>,
    /// Only these source and result types: FP32,FP16
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = trimmed::<DType>)]
    pub types: Vec<DType>,
    /// Only these rounding modes: RNE,RTZ
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = trimmed::<Mode>)]
    pub roundings: Vec<Mode>,
    /// Only these values of B.DATR's Layout: NORM,ND2NZ
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = trimmed::<Conversion>)]
    pub layouts: Vec<Conversion>,
    /// Only the cases without Sat, or only those with it
    #[arg(long, value_name = "no|yes", value_parser = yes_or_no)]
    pub sat: Option<bool>,
    /// Leave out these cases, each NAME:FROM:TO:MODE:sat with any part empty: TEXP,TCVT::S8:RTO
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub without: Vec<Pattern>,
}

fn trimmed<T: FromStr>(text: &str) -> Result<T, T::Err> {
    text.trim().parse()
}

pub fn yes_or_no(text: &str) -> Result<bool> {
    Value::parse(text)
}

impl From<&Limits> for coverage::Limits {
    fn from(flags: &Limits) -> Self {
        let Limits { ops, types, roundings, layouts, sat, without } = flags.clone();
        let layouts = layouts.iter().map(Conversion::to_string).collect();
        Self { ops, types, roundings, layouts, sat, without }
    }
}

impl Limits {
    /// Many a DUT has no vector blocks, so their cases must be asked for by name.
    fn names_vector_blocks(&self) -> bool {
        let is_of_body = |op: &Pattern| op.name().to_ascii_uppercase().starts_with("V.");
        let is_kind = |op: &Pattern| body_words::KINDS.iter().any(|kind| op.names(kind));
        self.ops.iter().any(|op| !op.name().is_empty() && (is_of_body(op) || is_kind(op)))
    }
}

fn of_programs(settings: &Settings, has_vector_blocks: bool) -> Vec<Case> {
    let Some(catalogue) = Catalogue::of(settings) else { return vector::cases(settings) };
    let mut cases: Vec<_> = catalogue.cases().into_iter().map(Case::from).collect();
    if has_vector_blocks {
        cases.extend(body_words::cases(settings));
    }
    cases
}

/// The cases within `limits` that runs with this coverage should reach: those of a bare unit, of
/// programs, or of both, as the runs were.
pub fn goal(coverage: &Coverage, settings: &Settings, limits: &Limits) -> Result<Vec<Case>> {
    let is_of_unit = |(case, _): (&Case, _)| unit::lane_function(&case.operation).is_some();
    let mut all = Vec::new();
    if coverage.bins().any(is_of_unit) {
        let cases = stimulus::cases(settings, &coverage::Limits::default(), false)?;
        let mut seen = BTreeSet::new();
        all.extend(cases.into_iter().map(|it| it.counted).filter(|case| seen.insert(case.clone())));
    }
    if all.is_empty() || !coverage.bins().all(is_of_unit) {
        let is_kind = |(case, _): (&Case, _)| body_words::KINDS.contains(&&*case.operation);
        let has_vector_blocks = limits.names_vector_blocks() || coverage.bins().any(is_kind);
        all.extend(of_programs(settings, has_vector_blocks));
    }
    coverage::Limits::from(limits).select(all, |case| case, settings.isa)
}

/// The legal cases of the target within `limits`. Those of an operation, and of a pair of its
/// types, are neighbours.
pub fn cases(settings: &Settings, limits: &Limits) -> Result<Vec<Case>> {
    let all = of_programs(settings, limits.names_vector_blocks());
    coverage::Limits::from(limits).select(all, |case| case, settings.isa)
}
