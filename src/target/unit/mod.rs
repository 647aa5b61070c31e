//! A bare unit: one operation on given operands, with no program and no state.

mod lane;
mod tile;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::data::record::Effects;
use crate::settings::Settings;
pub use lane::{Answer, Expected, Lane, lane_function};
pub use tile::{Matrix, TileOperation};

/// The name of a unit's result in a record of effects.
const RESULT: &str = "result";
/// Where a unit's operations are to a waiver, so that one for a range of addresses covers none.
pub const NO_PC: u64 = u64::MAX;

/// What a unit was asked to do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Job {
    Lane(Lane),
    Tile(TileOperation),
}

impl Job {
    /// Its result, as a tile that is packed by rows, with its flags and its operands.
    pub fn run(&self, settings: &Settings) -> Result<Effects> {
        match self {
            Self::Lane(lane) => Ok(lane.effects(&lane.expected(settings)?, true)),
            Self::Tile(operation) => operation.run(settings),
        }
    }
}
