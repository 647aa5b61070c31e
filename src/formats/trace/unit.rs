//! The lines of a trace that record the calls of a unit bench.

use serde::{Deserialize, Serialize};

use crate::base::text::Hex;
use crate::data::Bits;
use crate::target::unit::{Answer, Lane, Matrix, TileOperation};

/// A result or its flags, with any X and Z bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Observation {
    value: Hex,
    #[serde(skip_serializing_if = "Option::is_none")]
    unknown: Option<Hex>,
}

impl From<Bits> for Observation {
    fn from(Bits { value, unknown }: Bits) -> Self {
        Self { value: Hex(value), unknown: (unknown != 0).then_some(Hex(unknown)) }
    }
}

impl From<Observation> for Bits {
    fn from(Observation { value, unknown }: Observation) -> Self {
        Self { value: value.0, unknown: unknown.unwrap_or_default().0 }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum UnitCall {
    Lane {
        tag: Hex,
        question: Lane,
        cycle: u64,
    },
    /// A field that is left out was not observed.
    Answer {
        tag: Hex,
        lane: u32,
        #[serde(skip_serializing_if = "Option::is_none")]
        result: Option<Observation>,
        #[serde(skip_serializing_if = "Option::is_none")]
        flags: Option<Observation>,
    },
    Tile {
        tag: Hex,
        operation: TileOperation,
        cycle: u64,
    },
    Operand {
        tag: Hex,
        index: u32,
        data: Matrix,
    },
}

impl UnitCall {
    pub fn answer(tag: u64, lane: u32, Answer { result, flags }: Answer) -> Self {
        Self::Answer {
            tag: Hex(tag),
            lane,
            result: result.map(Into::into),
            flags: flags.map(Into::into),
        }
    }
}
