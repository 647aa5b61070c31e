//! A failure as data: one line of `mismatches.jsonl`, and the same in words.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::{Effect, Window};
use crate::base::file;
use crate::base::text::Hex;
use crate::data::record::{Instruction, Operation};
use crate::num::{DType, Rounding};
use crate::{Isa, Result};

const NEWEST_VERSION: u32 = 2;

crate::choice! {
    /// Why a run failed: an effect that differs, or one of the ways to a false pass.
    pub enum Kind {
        Pc = "pc", Word = "word", NextPc = "next_pc", Reg = "reg", Flags = "flags",
        Status = "status", Trap = "trap", Load = "load", Store = "store", Tile = "tile",
        Stale = "stale", OpenTag = "open_tag", Undefined = "undefined", Unmodelled = "unmodelled",
        Hang = "hang", Bench = "bench", NothingCompared = "nothing_compared",
        NoFinish = "no_finish", Usage = "usage", Limit = "limit", Internal = "internal",
        MissingRow = "missing_row", ExtraRow = "extra_row",
    }
}

impl From<Effect> for Kind {
    fn from(effect: Effect) -> Self {
        Self::ALL[effect as usize]
    }
}

crate::choice! {
    /// What is wrong with a value.
    pub enum Problem { Wrong = "wrong", Unknown = "x", Missing = "missing", Stray = "stray" }
}

/// One failure, with what a person needs to understand it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mismatch {
    format: String,
    version: u32,
    pub isa: Isa,
    pub kind: Kind,
    /// The gist, in one line.
    pub message: String,
    #[serde(default)]
    pub test: String,
    /// The PE, where the bench reports several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pe: Option<u8>,
    #[serde(flatten)]
    pub site: Site,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub window: Option<Window>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub operation: Option<OperationInfo>,
    /// The instruction, or the whole tile block.
    #[serde(default)]
    pub block: Vec<Line>,
    #[serde(default)]
    pub differences: Vec<Finding>,
    /// Best first.
    #[serde(default)]
    pub causes: Vec<Cause>,
    /// The instructions before it, oldest first.
    #[serde(default)]
    pub history: Vec<Line>,
    /// An [`explain::Capsule`](crate::explain::Capsule): the state to run it again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replay: Option<serde_json::Value>,
}

/// Where in the run it happened, as far as that is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Site {
    /// The instruction's number, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cycle: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pc: Option<Hex>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tag: Option<Hex>,
}

/// An operation with its attributes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OperationInfo {
    pub name: String,
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub dtype: Option<DType>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result_type: Option<DType>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rounding: Option<Rounding>,
    pub saturate: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub layout: Option<String>,
}

impl From<Operation> for OperationInfo {
    fn from(operation: Operation) -> Self {
        let Operation { name, types, rounding, saturate, layout, .. } = operation;
        let (dtype, result_type) = types.unzip();
        let layout = layout.map(Into::into);
        Self { name: name.into(), dtype, result_type, rounding, saturate, layout }
    }
}

/// One disassembled instruction.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Line {
    pub pc: Hex,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub word: Option<Hex>,
    pub text: String,
}

impl Line {
    pub fn new(isa: Isa, pc: u64, instruction: &Instruction) -> Self {
        let word = match instruction {
            Instruction::Word { value, .. } => Some(Hex(*value)),
            Instruction::Text(_) => None,
        };
        Self { pc: Hex(pc), word, text: isa.disassemble(pc, instruction) }
    }
}

/// One effect that differs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: Effect,
    pub problem: Problem,
    pub message: String,
    /// How many elements are in error.
    pub differing: u64,
    /// How many elements the model defines.
    pub total: u64,
    /// The first few in error.
    pub elements: Vec<Element>,
    /// Given for the results of a float product or sum.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub worst_sum: Option<super::WorstSum>,
}

/// One element in error.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Element {
    pub problem: Problem,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub col: Option<u32>,
    /// The address, or the byte offset in the tile.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<Hex>,
    pub expected: Option<Shown>,
    pub actual: Option<Shown>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ulps: Option<u64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub operands: Vec<Shown>,
    /// Given for a result of a vector block.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub writer: Option<ElementWriter>,
}

/// The instruction of a vector body that last wrote an element in the model.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ElementWriter {
    pub group: u64,
    /// None for a reduction, which all lanes make together.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lane: Option<u8>,
    #[serde(flatten)]
    pub instruction: Line,
}

/// Bits, and the value that they stand for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shown {
    /// An operand's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub bits: String,
    /// Don't-care bits of an expected value, X or Z bits of an actual one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unknown: Option<Hex>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
}

/// A hypothesis that fits the DUT's data.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cause {
    /// A stable name, such as `rounding=RNA`.
    pub cause: String,
    /// 1 for the best. Causes that the data cannot tell apart share a rank.
    pub rank: u32,
    /// Whether it reproduces the DUT's values, rather than describing where they are wrong.
    pub reproduces: bool,
    pub evidence: String,
}

impl Mismatch {
    pub const FORMAT: &str = "tilecosim-mismatch";

    pub fn new(isa: Isa, kind: Kind, site: Site, message: impl Into<String>) -> Self {
        Self {
            format: Self::FORMAT.into(),
            version: 1,
            isa,
            kind,
            message: message.into(),
            test: String::new(),
            pe: None,
            site,
            window: None,
            operation: None,
            block: Vec::new(),
            differences: Vec::new(),
            causes: Vec::new(),
            history: Vec::new(),
            replay: None,
        }
    }

    /// A mismatch of one instruction, named for its first finding. `findings` is not empty.
    pub fn of(isa: Isa, site: Site, operation: Option<Operation>, findings: Vec<Finding>) -> Self {
        let mut mismatch = Self::new(isa, findings[0].kind.into(), site, &findings[0].message);
        mismatch.operation = operation.map(Into::into);
        mismatch.differences = findings;
        mismatch
    }

    /// Marks it as holding something that a reader of an older version would refuse or misread.
    pub fn require_version(&mut self, version: u32) {
        self.version = self.version.max(version);
    }

    /// Reads one line of `mismatches.jsonl`.
    pub fn parse(line: &str) -> Result<Self> {
        file::versioned(line, Self::FORMAT, NEWEST_VERSION)
    }

    /// The place, the operation and the gist, in one line.
    pub fn headline(&self) -> String {
        let Site { step, cycle, pc, tag } = self.site;
        let parts = [
            self.pe.map(|pe| format!("PE {pe}")),
            step.map(|step| format!("step {step}")),
            cycle.map(|cycle| format!("cycle {cycle}")),
            pc.map(|pc| format!("pc {pc}")),
            tag.map(|tag| format!("tag {}", tag.0)),
            self.operation.as_ref().map(ToString::to_string),
        ];
        match parts.into_iter().flatten().collect::<Vec<_>>().join(", ") {
            place if place.is_empty() => self.message.clone(),
            place => format!("{place}: {}", self.message),
        }
    }

    /// The likely causes in words, a line each.
    pub fn diagnosis(&self) -> Vec<String> {
        let first = self.causes.iter().filter(|cause| cause.reproduces && cause.rank == 1).count();
        let mut lines = Vec::new();
        if first > 1 {
            lines.push(format!("{first} causes fit the data equally"));
        } else if self.causes.is_empty() && !self.differences.is_empty() && self.kind < Kind::Stale
        {
            lines.push("no known cause".into());
        }
        lines.extend(self.causes.iter().map(|cause| {
            let label = match cause.reproduces {
                true => "likely cause",
                false => "damage",
            };
            format!("{label}: {}: {}", cause.cause, cause.evidence)
        }));
        lines
    }
}

impl Display for Mismatch {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "MISMATCH ({}) {}", self.kind, self.headline())?;
        for line in &self.block {
            write!(out, "\n    {line}")?;
        }
        for finding in &self.differences {
            if finding.message != self.message {
                write!(out, "\n  {}", finding.message)?;
            }
            let placed = |element: &&Element| {
                element.at.is_some() || !element.operands.is_empty() || element.writer.is_some()
            };
            for element in finding.elements.iter().filter(placed).take(4) {
                write!(out, "\n  {element}")?;
            }
            finding.worst_sum.iter().try_for_each(|worst| write!(out, "{worst}"))?;
        }
        self.diagnosis().iter().try_for_each(|line| write!(out, "\n  {line}"))?;
        self.window.iter().try_for_each(|window| write!(out, "\n  {window}"))
    }
}

impl Display for OperationInfo {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let result_type = self.result_type.filter(|_| self.result_type != self.dtype);
        let parts = [
            self.dtype.map(|dtype| dtype.to_string()),
            result_type.map(|dtype| format!("to {dtype}")),
            self.rounding.map(|rounding| rounding.to_string()),
            self.saturate.then(|| "Sat".into()),
            self.layout.clone().filter(|layout| layout != "NORM"),
        ];
        write!(out, "{}", self.name)?;
        parts.iter().flatten().try_for_each(|part| write!(out, " {part}"))
    }
}

impl Display for Line {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}  {}", self.pc, self.text)
    }
}

impl Display for Shown {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if let Some(name) = &self.name {
            write!(out, "{name} = ")?;
        }
        write!(out, "{}", self.bits)?;
        match (&self.value, self.unknown) {
            (_, Some(unknown)) => write!(out, " (bits {unknown} unknown)"),
            (Some(value), None) => write!(out, " ({value})"),
            (None, None) => Ok(()),
        }
    }
}

impl Display for Element {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match (self.row, self.col, self.at) {
            (Some(row), Some(col), _) => write!(out, "[{row},{col}] ")?,
            (_, _, Some(at)) => write!(out, "at {at}: ")?,
            _ => {}
        }
        let side = |side: &Option<Shown>| side.as_ref().map_or("nothing".into(), Shown::to_string);
        write!(out, "expected {}, actual {}", side(&self.expected), side(&self.actual))?;
        if let Some(ulps) = self.ulps {
            write!(out, ", {ulps} ulp")?;
        }
        for (index, operand) in self.operands.iter().enumerate() {
            write!(out, "{} {operand}", if index == 0 { "; from" } else { "," })?;
        }
        self.writer.iter().try_for_each(|writer| write!(out, "; written by {writer}"))
    }
}

impl Display for ElementWriter {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (Self { group, lane, .. }, Line { pc, text, .. }) = (self, &self.instruction);
        write!(out, "group {group}")?;
        lane.iter().try_for_each(|lane| write!(out, ", lane {lane}"))?;
        write!(out, ", {pc} `{text}`")
    }
}
