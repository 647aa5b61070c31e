//! Changes to the model that no instruction made: the backdoor, and values adopted from the DUT.

use serde::{Deserialize, Serialize};

use super::ByteRun;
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
}

impl Setup {
    /// Puts a whole tile under a name.
    pub fn tile(name: String, tile: &Tile) -> Self {
        let data = ByteRun { at: 0, bytes: &tile.bytes, unknown: &tile.unknown }.into();
        Self::Tile { name, shape: tile.shape, size: tile.bytes.len() as u32, data }
    }

    /// The bytes of data that it carries.
    pub fn size(&self) -> usize {
        match self {
            Self::Tile { size, .. } => *size as usize,
            Self::Memory(data) | Self::TileData { data, .. } => data.bytes.len(),
            _ => 0,
        }
    }
}
