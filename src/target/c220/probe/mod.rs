//! Calibration: cases to run on a device, and the settings that fit what it answered (rule S13).
//!
//! Both files are JSON lines under a header line. An observation is a case with the device's
//! answer added, so it stands alone, and users can add cases of their own.

mod cases;
mod fit;

use serde::{Deserialize, Serialize};

use crate::base::file::{self, Lines};
use crate::base::text;
use crate::settings::Settings;
pub use crate::settings::search::Finding;
use crate::{Error, Result};
pub use cases::cases;
pub use fit::{Calibration, Misfit, ReservedBit, calibrate};

pub const CASES_FORMAT: &str = "tilecosim-probe-cases";
pub const OBSERVATIONS_FORMAT: &str = "tilecosim-probe-observations";
pub const VERSION: u32 = 1;
const MAX_OBSERVATIONS: usize = 100_000;

/// A bit pattern, which is a string in JSON.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Hex(pub u64);

impl TryFrom<String> for Hex {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        // Bare digits could be decimal or hex, and a wrong guess would calibrate wrongly.
        if !text.trim().to_ascii_lowercase().starts_with("0x") && text.trim() != "0" {
            return Err(Error::usage(format_args!(
                "{} does not start with 0x",
                text::quoted(&text)
            )));
        }
        text::number(&text).map(Self)
    }
}

impl From<Hex> for String {
    fn from(hex: Hex) -> Self {
        hex.to_string()
    }
}

impl std::fmt::Display for Hex {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{:#x}", self.0)
    }
}

/// The first line of either file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Header {
    pub format: String,
    pub version: u32,
    /// The version of the compiler that built the harness. Observations must have it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compiler: Option<String>,
}

/// One operation to run and, in an observation, what it gave.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    /// As `tilecosim eval` takes it, or one of the experiments that `about` describes.
    pub op: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ctrl: Option<Hex>,
    #[serde(rename = "in", default)]
    pub inputs: Vec<Hex>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub about: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pc: Option<Hex>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub out: Option<Hex>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status_before: Option<Hex>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status_after: Option<Hex>,
    /// The device stopped with a core error, so there is no `out` and no STATUS.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub error: bool,
}

/// What a device answered.
#[derive(Clone, Debug)]
pub struct Observations {
    pub compiler: String,
    /// The file's name, for messages.
    pub name: String,
    /// Each observation, after the number of its line.
    pub lines: Vec<(u64, Case)>,
}

impl Observations {
    pub fn read(path: &std::path::Path) -> Result<Self> {
        let mut reader = Lines::open(path)?;
        let first = reader.read()?.unwrap_or("{}");
        let header = file::versioned::<Header>(first, OBSERVATIONS_FORMAT, VERSION);
        let missing =
            || Error::usage("the header needs \"compiler\", the version that built the harness");
        let compiler = header.and_then(|header| header.compiler.ok_or_else(missing));
        let compiler = compiler.map_err(|error| error.at(reader.place()))?;
        let mut lines = Vec::new();
        while let Some(line) = reader.read()? {
            let case = serde_json::from_str(line).map_err(Error::usage);
            lines.push((reader.number(), case.map_err(|error| error.at(reader.place()))?));
            if lines.len() > MAX_OBSERVATIONS {
                return Err(Error::limit("more than 100000 observations").at(reader.place()));
            }
        }
        Ok(Self { compiler, name: path.display().to_string(), lines })
    }
}

/// What a device that had `settings` would answer, with STATUS at `status` before each case.
pub fn simulate(settings: &Settings, cases: Vec<Case>, status: u64) -> Result<Vec<Case>> {
    let observe = |(index, mut case): (u64, Case)| {
        let lane = cases::experiment(settings, &case)?;
        let pc = 0x1004 + 0x1c * index;
        let before = if case.op == cases::LAUNCH { status | 1 << 60 } else { status };
        let ctrl = case.ctrl.map_or(settings.c220.ctrl_reset.0, |ctrl| ctrl.0);
        match lane.run(settings.c220, ctrl, pc, before) {
            None => case.error = true,
            Some(answer) => {
                (case.pc, case.out) = (Some(Hex(pc)), Some(Hex(answer.out.value)));
                case.status_before = Some(Hex(before));
                case.status_after = Some(Hex(answer.status.value));
            }
        }
        Ok(case)
    };
    (0..).zip(cases).map(observe).collect()
}
