//! What a step needs from outside its own machine: the bench's answer for an instruction of its
//! own, or the tiles of the other PEs that it meets.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Channel, Chunk, Effects, Field};
use crate::Result;
use crate::base::text::Hex;
use crate::data::tile::{Shape, Tile};
use crate::data::{Bits, ByteRun};

/// Instructions whose results the bench gives: the words for which `word & mask == bits`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Declaration {
    pub name: String,
    #[serde(rename = "match")]
    pub bits: Hex,
    pub mask: Hex,
    /// In bytes.
    pub length: u32,
    /// For a tile operation: the standard one whose operands and result shapes it has.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub like: Option<String>,
}

crate::choice! {
    /// Where the results of one of the bench's own instructions came from.
    pub enum Origin { Bench = "bench", Dut = "dut" }
}

/// The results of one step of one of the bench's own instructions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    pub origin: Origin,
    /// Each has its PE, its field, its value and its don't-care bits.
    values: Vec<(u8, Field, Hex, Hex)>,
    data: Vec<(u8, Channel, Chunk)>,
}

impl Answer {
    /// A DUT's X bits are never adopted: they count as known, so that comparing finds them.
    pub fn new(origin: Origin, effects: &Effects) -> Self {
        let mut answer = Self { origin, values: Vec::new(), data: Vec::new() };
        let keeps_unknown = origin == Origin::Bench;
        for (pe, effects) in effects.by_pe() {
            answer.values.extend(effects.fields().map(|(field, bits)| {
                (pe, field, Hex(bits.value), Hex(if keeps_unknown { bits.unknown } else { 0 }))
            }));
            answer.data.extend(effects.data().map(|(channel, run)| {
                let unknown = if keeps_unknown { run.unknown } else { &[] };
                (pe, channel, ByteRun { unknown, ..run }.into())
            }));
        }
        answer
    }

    /// The bytes of data that it carries.
    pub fn size(&self) -> usize {
        self.data.iter().map(|(.., data)| data.bytes.len()).sum()
    }

    pub fn effects(&self) -> Result<Effects> {
        let mut effects = Effects::default();
        for &(pe, field, value, unknown) in &self.values {
            effects.of_pe_mut(pe).report(field, Bits { value: value.0, unknown: unknown.0 })?;
        }
        for (pe, channel, data) in &self.data {
            effects.of_pe_mut(*pe).report_data(*channel, data.run())?;
        }
        Ok(effects)
    }
}

/// One PE's copy of one operand of a block at which several PEs meet.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Offer {
    pub pe: u8,
    /// The operand's name, such as `t#1` or `s3`.
    pub name: String,
    pub shape: Shape,
    pub data: Chunk,
}

impl Offer {
    pub fn new(pe: usize, name: String, tile: &Tile) -> Self {
        let data = ByteRun { at: 0, bytes: &tile.bytes, unknown: &tile.unknown }.into();
        Self { pe: pe as u8, name, shape: tile.shape, data }
    }

    /// Refuses an offer that is no tile, as a file may hold.
    pub fn check(&self) -> Result<()> {
        self.data.check()?;
        if usize::from(self.pe) >= super::PE_COUNT {
            return Err(crate::Error::usage(format_args!("there is no PE {}", self.pe)));
        }
        self.shape.check(self.data.bytes.len()).map_err(crate::Error::usage)
    }

    pub fn tile(&self) -> Arc<Tile> {
        let (bytes, unknown) = (self.data.bytes.clone(), self.data.unknown.clone());
        Arc::new(Tile { shape: self.shape, bytes, unknown })
    }
}

/// What the caller hands to one step.
#[derive(Clone, Debug, Default)]
pub struct Given {
    /// The word is the BSTART of a tile operation of the bench's own: its name, and the name of the
    /// standard operation that it is like.
    pub own_start: Option<(&'static str, Option<&'static str>)>,
    pub answer: Option<(Origin, Arc<Effects>)>,
    /// The other PEs have reached the open block, and these are their operands.
    pub offers: Option<Arc<[Offer]>>,
}

/// Why a step was refused although it may be tried again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Wait {
    /// It needs the answer for this instruction, or for the tile block that it commits.
    Answer { name: &'static str, is_block: bool },
    /// It commits a block that reads other PEs' tiles. Bit n of `pes` says that PE n must reach the
    /// block too, and `offers` are this PE's operands.
    Meeting { name: &'static str, pes: u8, offers: Vec<Offer> },
}
