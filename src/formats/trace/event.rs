//! The lines of a trace.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::file;
use crate::base::text::Hex;
use crate::check::{Kind, Waiver};
use crate::data::Bits;
use crate::data::record::{Channel, Chunk, Effects, Field, Instruction, Setup};
use crate::settings::Settings;
use crate::target::Declarations;
use crate::{Error, Isa, Result};

/// The first line: everything besides the events that decides the verdict.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Header {
    format: String,
    version: u32,
    pub isa: Isa,
    #[serde(default)]
    pub library: String,
    #[serde(default)]
    pub settings: BTreeMap<String, String>,
    #[serde(default)]
    pub options: BTreeMap<String, String>,
    #[serde(default)]
    pub waivers: Vec<Waiver>,
}

impl Header {
    pub const FORMAT: &str = "tilecosim-trace";
    const NEWEST_VERSION: u32 = 2;

    /// A setting that version 1 lacks is left out while it has its default, so that it does not
    /// keep a reader of version 1 from the trace.
    pub fn new(settings: &Settings) -> Self {
        let defaults = Settings::new(settings.isa).values();
        let mut values = settings.values();
        values.retain(|name, value| {
            crate::settings::is_in_version_1(settings.isa, name)
                || defaults.get(name) != Some(value)
        });
        Self {
            format: Self::FORMAT.into(),
            version: 1,
            isa: settings.isa,
            library: crate::VERSION.into(),
            settings: values,
            options: BTreeMap::new(),
            waivers: Vec::new(),
        }
    }

    pub fn parse(line: &str) -> Result<Self> {
        file::versioned(line, Self::FORMAT, Self::NEWEST_VERSION)
    }
}

/// One retired instruction: a word, or a line of text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Retired {
    pub tag: Hex,
    pub pc: Hex,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub word: Option<Hex>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<Arc<str>>,
    #[serde(default)]
    pub cycle: u64,
}

impl Retired {
    pub fn new(tag: u64, pc: u64, instruction: &Instruction, cycle: u64) -> Self {
        let (word, text) = match instruction {
            Instruction::Word { value, .. } => (Some(Hex(*value)), None),
            Instruction::Text(text) => (None, Some(text.clone())),
        };
        Self { tag: Hex(tag), pc: Hex(pc), word, text, cycle }
    }

    #[inline]
    pub fn instruction(&self, isa: Isa, declarations: &Declarations) -> Result<Instruction> {
        match (self.word, &self.text) {
            (Some(word), None) => declarations.word(isa, word.0),
            (None, Some(text)) => isa.text(text),
            _ => Err(Error::usage("a step has either a word or a text")),
        }
    }
}

/// Each line after the header.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Event {
    Setup(Setup),
    Step(Retired),
    Value {
        tag: Hex,
        field: Field,
        value: Hex,
        #[serde(skip_serializing_if = "Option::is_none")]
        unknown: Option<Hex>,
    },
    Data {
        tag: Hex,
        channel: Channel,
        data: Chunk,
    },
    Complete {
        tag: Hex,
    },
    Cancel {
        tag: Hex,
    },
    /// The events that follow are about this PE.
    SelectPe {
        pe: u8,
    },
    /// The instruction starts to execute.
    Issue {
        tag: Hex,
    },
    /// The instruction executes again, so what it has delivered is void.
    Replay {
        tag: Hex,
    },
    /// A value that the bench expects of an instruction of its own. `unknown` marks don't-cares.
    ExpectValue {
        tag: Hex,
        field: Field,
        value: Hex,
        #[serde(skip_serializing_if = "Option::is_none")]
        unknown: Option<Hex>,
    },
    ExpectData {
        tag: Hex,
        channel: Channel,
        data: Chunk,
    },
    /// The model takes the results of an instruction of the bench's own from the DUT.
    Adopt {
        tag: Hex,
    },
    Reset {},
    Unit(super::UnitCall),
    /// A failure that does not follow from the other events: a hang, or a refused call.
    Fail {
        kind: Kind,
        message: String,
    },
    /// The end of the run. A trace without it was cut short.
    Finish {},
}

impl Event {
    pub fn value(tag: u64, field: Field, bits: Bits) -> Self {
        let unknown = (bits.unknown != 0).then_some(Hex(bits.unknown));
        Self::Value { tag: Hex(tag), field, value: Hex(bits.value), unknown }
    }

    /// The events that report all of `effects`.
    pub fn reports(tag: u64, effects: &Effects) -> impl Iterator<Item = Self> {
        let data = effects.data().flat_map(move |(channel, run)| {
            let pieces = run.chunks(super::Writer::CHUNK_BYTES);
            pieces.map(move |run| Self::Data { tag: Hex(tag), channel, data: run.into() })
        });
        effects.fields().map(move |(field, bits)| Self::value(tag, field, bits)).chain(data)
    }

    /// As [`reports`](Self::reports), then those of each other PE that is observed.
    pub fn reports_by_pe(tag: u64, effects: &Effects) -> impl Iterator<Item = Self> {
        effects.by_pe().flat_map(move |(pe, effects)| {
            let select = move |selected| (pe > 0).then_some(Self::SelectPe { pe: selected });
            select(pe).into_iter().chain(Self::reports(tag, effects)).chain(select(0))
        })
    }

    /// Adds a `Value` or `Data` event to a DUT's effects. Other events change nothing.
    pub fn report_to(&self, effects: &mut Effects) -> Result<()> {
        match self {
            Self::Value { field, value, unknown, .. } => {
                let unknown = unknown.unwrap_or_default().0;
                effects.report(*field, Bits { value: value.0, unknown })
            }
            Self::Data { channel, data, .. } => effects.report_data(*channel, data.run()),
            _ => Ok(()),
        }
    }
}
