//! What a regression has not reached, at the coarsest level that says it.

use std::fmt;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::lane::Lane;
use super::{Case, Corner, Coverage, Limits, aim};
use tilecosim::Result;
use tilecosim::settings::Settings;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "hole", rename_all = "snake_case")]
pub enum Hole {
    /// The operation never ran, in any of its `cases`.
    Operation { operation: String, cases: usize },
    /// It ran, but never with these types.
    Types {
        #[serde(flatten)]
        case: Case,
        cases: usize,
    },
    /// It ran with these types, but never with this mode, Sat and layout.
    Case(Case),
    /// The case ran, but no lane met these corners.
    Corners {
        #[serde(flatten)]
        case: Case,
        corners: Vec<Corner>,
    },
}

impl fmt::Display for Hole {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let counted =
            |cases: usize| if cases > 1 { format!(" ({cases} cases)") } else { "".into() };
        match self {
            Self::Operation { operation, cases } => {
                write!(formatter, "{operation} never ran{}", counted(*cases))
            }
            Self::Types { case, cases } => write!(formatter, "{case} never ran{}", counted(*cases)),
            Self::Case(case) => write!(formatter, "{case} never ran"),
            Self::Corners { case, corners } => {
                let names: Vec<_> = corners.iter().map(|corner| corner.name()).collect();
                write!(formatter, "{case} never met: {}", names.join(", "))
            }
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Holes {
    /// The legal cases within the limits.
    pub cases: usize,
    pub cases_hit: usize,
    /// The corners that the cases which ran can meet.
    pub corners: usize,
    pub corners_hit: usize,
    /// Operations first, then types, cases and corners.
    pub list: Vec<Hole>,
}

impl fmt::Display for Holes {
    /// The totals, on one line.
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { cases, cases_hit, corners, corners_hit, .. } = self;
        write!(
            formatter,
            "{cases_hit} of {cases} cases ran, and met {corners_hit} of their {corners} corners"
        )
    }
}

impl Holes {
    /// The cases within `limits` that never ran, and the corners that those which ran never met.
    pub fn of(coverage: &Coverage, settings: &Settings, limits: &Limits) -> Result<Holes> {
        let cases = super::case::goal(coverage, settings, limits)?;
        let mut holes = Holes { cases: cases.len(), ..Holes::default() };
        let hits = |case| coverage.0.get(case).filter(|hits| hits.runs > 0);
        let mut reachable = FxHashMap::default();
        for of_operation in cases.chunk_by(|a, b| a.operation == b.operation) {
            if !of_operation.iter().any(|case| hits(case).is_some()) {
                let operation = of_operation[0].operation.to_string();
                holes.list.push(Hole::Operation { operation, cases: of_operation.len() });
                continue;
            }
            for of_types in of_operation.chunk_by(|a, b| a.types() == b.types()) {
                if !of_types.iter().any(|case| hits(case).is_some()) {
                    let case =
                        Case { rounding: None, sat: false, layout: None, ..of_types[0].clone() };
                    holes.list.push(Hole::Types { case, cases: of_types.len() });
                    continue;
                }
                for case in of_types {
                    let Some(hits) = hits(case) else {
                        holes.list.push(Hole::Case(case.clone()));
                        continue;
                    };
                    let lane = Lane::of(case, settings);
                    let key = (lane.function, lane.from, lane.to, lane.env.rounding);
                    let wanted = reachable.entry(key).or_insert_with(|| aim::reachable(&lane));
                    let (met, corners): (Vec<_>, _) =
                        wanted.iter().partition(|it| hits.corners.get(it).is_some_and(|&n| n > 0));
                    holes.cases_hit += 1;
                    holes.corners += met.len() + corners.len();
                    holes.corners_hit += met.len();
                    if !corners.is_empty() {
                        holes.list.push(Hole::Corners { case: case.clone(), corners });
                    }
                }
            }
        }
        holes.list.sort_by_key(|hole| match hole {
            Hole::Operation { .. } => 0,
            Hole::Types { .. } => 1,
            Hole::Case(_) => 2,
            Hole::Corners { .. } => 3,
        });
        Ok(holes)
    }
}
