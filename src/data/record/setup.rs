//! Changes to the model that no instruction made: the backdoor, and values adopted from the DUT.

use serde::{Deserialize, Serialize};

use super::{Answer, ByteRun, Declaration, Offer};
use crate::base::text::Hex;
use crate::data::tile::{Shape, Tile};

/// Consecutive bytes, as files hold them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Chunk {
    pub at: Hex,
    #[serde(with = "hex")]
    pub bytes: Vec<u8>,
    /// The unknown bits of `bytes`, or empty if there are none.
    #[serde(default, with = "hex", skip_serializing_if = "Vec::is_empty")]
    pub unknown: Vec<u8>,
}

impl Chunk {
    /// Refuses a mask that does not fit the data.
    pub fn check(&self) -> crate::Result<()> {
        self.run().check()
    }

    pub fn run(&self) -> ByteRun<'_> {
        ByteRun { at: self.at.0, bytes: &self.bytes, unknown: &self.unknown }
    }
}

impl From<ByteRun<'_>> for Chunk {
    fn from(run: ByteRun) -> Self {
        let unknown =
            if crate::data::all_zero(run.unknown) { Vec::new() } else { run.unknown.to_vec() };
        Self { at: Hex(run.at), bytes: run.bytes.to_vec(), unknown }
    }
}

/// One change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Setup {
    Memory(Chunk),
    /// A program was loaded here, so the words that retire here are checked against memory.
    Code {
        first: Hex,
        last: Hex,
    },
    Pc(Hex),
    Status(Hex),
    Reg {
        number: u32,
        value: Hex,
    },
    /// A new tile of `size` bytes: `data`, and don't-cares around it.
    Tile {
        name: String,
        shape: Shape,
        size: u32,
        data: Chunk,
    },
    /// Overwrites part of a tile.
    TileData {
        name: String,
        data: Chunk,
    },
    VolatileMemory {
        first: Hex,
        last: Hex,
    },
    VolatileReg {
        number: u32,
    },
    /// A trap that the model cannot predict, taken before the next instruction.
    Trap {
        cause: Hex,
        argument: Hex,
    },
    /// A write by another master. Unlike other changes it happens at once, not after the steps.
    OutsideWrite(Chunk),
    Declare(Declaration),
    /// The answer for the next step. The checker makes this and the next, and no trace has them.
    Answer(Answer),
    /// The other PEs' operands for the open tile block.
    Offers(Vec<Offer>),
}

impl Setup {
    /// Puts a whole tile under a name.
    pub fn tile(name: String, tile: &Tile) -> Self {
        let data = ByteRun { at: 0, bytes: &tile.bytes, unknown: &tile.unknown }.into();
        Self::Tile { name, shape: tile.shape, size: tile.bytes.len() as u32, data }
    }

    /// Whether it changes one PE's own state, and not what all PEs share.
    pub fn is_of_one_pe(&self) -> bool {
        !matches!(
            self,
            Self::Memory(_)
                | Self::OutsideWrite(_)
                | Self::Code { .. }
                | Self::VolatileMemory { .. }
                | Self::VolatileReg { .. }
                | Self::Declare(_)
        )
    }

    /// The bytes of data that it carries.
    pub fn size(&self) -> usize {
        match self {
            Self::Tile { size, .. } => *size as usize,
            Self::Memory(data) | Self::OutsideWrite(data) | Self::TileData { data, .. } => {
                data.bytes.len()
            }
            Self::Answer(answer) => answer.size(),
            Self::Offers(offers) => offers.iter().map(|offer| offer.data.bytes.len()).sum(),
            _ => 0,
        }
    }
}
