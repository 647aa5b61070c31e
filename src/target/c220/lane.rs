//! One operation on one lane's values, as a short program for the real core.

use super::logic::{both, ones};
use super::machine::Core;
use super::mnemonic::Mnemonic;
use super::register::{
    ACC_VAL, CMPMASK, CONDITION_FLAG, COUNTER_MODE, CTRL, DEQSCALE, MASK, STATUS,
};
use super::spellings::{Action, Function, Group, Logic, Parameters, Report};
use crate::base::text::{self, quoted};
use crate::data::Bits;
use crate::data::record::{Instruction, Operation, Reg, Step};
use crate::num::DType;
use crate::settings::Settings;
use crate::settings::c220::Choices;
use crate::target::Machine;
use crate::{Error, ErrorKind, Result};

/// Xt for one contiguous repeat, by the number of source vectors (rule V7).
const CONFIGS: [u64; 3] = [0x0100_0808_0001_0001, 0x0100_0808_0001_0001, 0x0100_0808_0801_0101];
const REDUCTION_CONFIG: u64 = 0x0100_0008_0001_0001;

/// The address of `VCONV.vdeqs162b8`'s table, which is past the three vectors.
const TABLE: u64 = 0x400;

/// Where an input or the result is.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    Reg(Reg),
    Buffer(u64),
}

/// The destination, the sources and Xt are X0 to X3. A vector is at 256 times its number.
fn register(pattern: &str) -> Option<u32> {
    ["Xd", "Xn", "Xm", "Xt"]
        .iter()
        .position(|name| pattern.contains(name))
        .map(|index| index as u32)
}

fn vector(number: u32) -> Place {
    Place::Buffer(256 * u64::from(number))
}

/// A core with its inputs in place, and the instructions to run on it.
#[derive(Clone, Debug)]
pub struct Lane {
    pub core: Core,
    pub code: Vec<Instruction>,
    pub result: Place,
    pub result_bits: u32,
}

/// What a [`Lane`] gave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Answer {
    pub out: Bits,
    pub status: Bits,
    pub operation: Option<Operation>,
}

impl Lane {
    /// Runs `code`, and takes the result from X0.
    pub fn of_code(settings: &Settings, code: &[&str]) -> Self {
        let code = code.iter().map(|&line| Instruction::Text(line.into())).collect();
        Self { core: Core::new(settings), code, result: Place::Reg(Reg(0)), result_bits: 64 }
    }

    /// Prepares `op` of `inputs`, unless the core has no such suffixes.
    pub fn new(settings: &Settings, op: &str, inputs: &[u64]) -> Result<Option<Self>> {
        let mut lane = Self::of_code(settings, &[]);
        let scalar = |number| Place::Reg(Reg(number));
        let text = match (op.to_ascii_lowercase().as_str(), inputs) {
            ("insert.reg", &[old, source, offset, width]) => {
                lane.put(op, &[(scalar(0), 64), (scalar(1), 64)], &[old, source])?;
                format!("INSERT X0, X1, #{offset}, #{width}")
            }
            ("insert.imm", &[old, immediate, offset]) => {
                lane.core.put(Reg(0), old);
                format!("INSERT X0, #{immediate}, #{offset}")
            }
            ("insert.reg", _) => return Err(wrong_count(op, 4, inputs)),
            ("insert.imm", _) => return Err(wrong_count(op, 3, inputs)),
            _ => match Mnemonic::parse(op) {
                Ok(mnemonic) => lane.prepare(op, &mnemonic, inputs)?,
                Err(error) if error.kind() == ErrorKind::Usage => return Ok(None),
                Err(error) => return Err(error.at(quoted(op))),
            },
        };
        lane.code.push(Instruction::Text(text.into()));
        Ok(Some(lane))
    }

    /// Places the inputs of an instruction of the table, and gives its text.
    fn prepare(&mut self, op: &str, mnemonic: &Mnemonic, inputs: &[u64]) -> Result<String> {
        let Mnemonic { spelling, from, to, .. } = *mnemonic;
        let mut operands = Vec::new();
        // Where each input goes, and its width in bits.
        let mut places = Vec::new();
        let mut vectors = 0;
        let shifts =
            matches!(spelling.action, Action::VectorLogic(Logic::ShiftLeft | Logic::ShiftRight));
        for pattern in spelling.operands.split(", ") {
            let Some(number) = register(pattern) else {
                operands.push(pattern.into());
                continue;
            };
            let (place, width) = if pattern.starts_with('[') {
                self.core.put(Reg(number), 256 * u64::from(number));
                operands.push(format!("[X{number}]"));
                vectors += usize::from(number > 0);
                (vector(number), from.bits())
            } else {
                operands.push(format!("X{number}"));
                let whole = shifts || matches!(spelling.action, Action::ScalarLogic(_));
                (Place::Reg(Reg(number)), if whole { 64 } else { from.bits() })
            };
            match number {
                0 => self.result = place,
                1 | 2 => places.push((place, width)),
                _ => self.core.put(Reg(number), CONFIGS[vectors]),
            }
        }

        self.result_bits = to.bits();
        let mut lanes = if [from, to].contains(&DType::S4X2) { 2 } else { 1 };
        let mut inputs = inputs.to_vec();
        let first_source = |lanes: usize| {
            let at = |lane| Place::Buffer(256 + lane as u64 * u64::from(from.bits() / 8));
            (0..lanes).map(|lane| (at(lane), from.bits())).collect()
        };
        match spelling.action {
            Action::Scalar(function) | Action::Vector(function) if function.reads_destination() => {
                places.push((self.result, to.bits()));
            }
            Action::DequantiseBytes(parameters) => {
                self.core.put(DEQSCALE, TABLE / 32);
                places.push(match parameters {
                    Parameters::InRegister => (Place::Reg(DEQSCALE), 64),
                    Parameters::InTable => (Place::Buffer(TABLE), 64),
                });
                self.result = Place::Buffer(mnemonic.to_half.offset());
            }
            Action::SetBit(_) => places.insert(0, (self.result, 64)),
            Action::Vector(Function::Dequantise) => places.push((Place::Reg(DEQSCALE), 16)),
            Action::Vector(Function::Compare) => self.result_bits = 1,
            Action::Test => self.take_result_from(Place::Reg(CONDITION_FLAG), 1),
            Action::VectorTest => self.take_result_from(Place::Reg(CMPMASK[0]), 1),
            Action::Select => places.push((Place::Reg(CONDITION_FLAG), 1)),
            Action::VectorSelect => places.push((Place::Reg(CMPMASK[0]), 1)),
            Action::Reduce(_, group) => {
                let most = match group {
                    Group::Pair => 2,
                    Group::Block => 256 / from.bits(),
                    Group::Repeat => 2048 / from.bits(),
                };
                lanes = inputs.len().clamp(1, most as usize);
                places = first_source(lanes);
                self.core.put(Reg(3), REDUCTION_CONFIG);
                if mnemonic.accumulates {
                    self.result = Place::Reg(ACC_VAL);
                } else if mnemonic.report == Report::Index {
                    self.result_bits = 32;
                }
            }
            Action::Sort => {
                // The sort is stable, so copies of the last score never come first.
                if let Some(&last) = inputs.last().filter(|_| inputs.len() < 32) {
                    inputs.resize(32, last);
                }
                places = first_source(32);
                let indexes: Vec<_> = (0..32u32).flat_map(u32::to_le_bytes).collect();
                self.core.memory.write(512, &indexes, &[]);
                self.take_result_from(Place::Buffer(4), 32);
            }
            Action::ScalarLogic(_) if spelling.name != "MOVEMASK" => self.result_bits = 64,
            Action::Scalar(_) | Action::Vector(_) | Action::VectorLogic(_) => {}
            _ => {
                let hint =
                    if spelling.name == "INSERT" { "; write INSERT.reg or INSERT.imm" } else { "" };
                return Err(Error::usage(format_args!(
                    "{} has no one-lane form{hint}",
                    spelling.name
                )));
            }
        }
        let mask = u128::MAX >> (128 - lanes);
        self.core.put(MASK[0], mask as u64);
        self.core.put(MASK[1], (mask >> 64) as u64);
        self.put(op, &places, &inputs)?;
        Ok(format!("{op} {}", operands.join(", ")))
    }

    fn take_result_from(&mut self, place: Place, bits: u32) {
        self.result = place;
        self.result_bits = bits;
    }

    /// Writes each input to its place, whose width it must fit.
    fn put(&mut self, op: &str, places: &[(Place, u32)], inputs: &[u64]) -> Result<()> {
        if places.len() != inputs.len() {
            return Err(wrong_count(op, places.len(), inputs));
        }
        for (&(place, width), &value) in places.iter().zip(inputs) {
            if value > ones(width) {
                return Err(Error::usage(format_args!(
                    "input {value:#x} does not fit {width} bits"
                )));
            }
            match place {
                Place::Reg(reg) => self.core.put(reg, value),
                Place::Buffer(at) => {
                    let bytes = &value.to_le_bytes()[..width.div_ceil(8) as usize];
                    self.core.memory.write(at, bytes, &[]);
                }
            }
        }
        Ok(())
    }

    /// Runs it under `choices`. None means that the core refuses it.
    pub fn run(&self, choices: Choices, ctrl: u64, pc: u64, status: u64) -> Option<Answer> {
        let mut core = self.core.clone();
        let mut step = Step::default();
        core.choices = choices;
        core.pc = pc;
        core.put(CTRL, ctrl);
        core.put(STATUS, status);
        if ctrl & COUNTER_MODE != 0 {
            let lanes = MASK.iter().map(|&half| u64::from(core.get(half).value.count_ones()));
            core.put(MASK[0], lanes.sum::<u64>());
        }
        for instruction in &self.code {
            step.clear();
            core.step(instruction, &mut step).ok()?;
        }
        let out = match self.result {
            Place::Reg(reg) => core.get(reg),
            Place::Buffer(at) => {
                let mut bytes = [0; 8];
                let unknown = core.memory.read(at, &mut bytes).try_into().unwrap_or_default();
                Bits { value: u64::from_le_bytes(bytes), unknown: u64::from_le_bytes(unknown) }
            }
        };
        let out = both(out, |bits| bits & ones(self.result_bits));
        Some(Answer { out, status: core.get(STATUS), operation: step.own.operation })
    }
}

fn wrong_count(op: &str, wanted: usize, inputs: &[u64]) -> Error {
    Error::usage(format_args!("{} takes {wanted} inputs, not {}", quoted(op), inputs.len()))
}

/// The result and STATUS of `op`, starting from STATUS 0, or None if the core refuses it.
pub fn compute(
    settings: &Settings,
    op: &str,
    ctrl: u64,
    pc: u64,
    inputs: &[u64],
) -> Result<Option<(u64, u64)>> {
    let lane = Lane::new(settings, op, inputs)?;
    match lane.and_then(|lane| lane.run(settings.c220, ctrl, pc, 0)) {
        Some(answer) if answer.out.unknown != 0 => Err(Error::unmodelled(format_args!(
            "{} of these inputs has no defined result",
            quoted(op)
        ))),
        answer => Ok(answer.map(|answer| (answer.out.value, answer.status.value))),
    }
}

/// One question of `eval`.
pub struct Question<'a> {
    op: &'a str,
    ctrl: u64,
    pc: u64,
    pub inputs: Vec<u64>,
}

impl<'a> Question<'a> {
    /// Reads `OP CTRL PC IN…`, in hex.
    pub fn parse(line: &'a str) -> Result<Self> {
        let mut words = line.split_whitespace();
        let op = words.next().unwrap_or_default();
        let hex = |word: &str| {
            let digits = word.trim_start_matches("0x").trim_start_matches("0X");
            let error =
                |_| Error::usage(format_args!("{} is not a 64-bit hex number", quoted(word)));
            text::number(&format!("0x{digits}")).map_err(error)
        };
        match words.take(256).map(hex).collect::<Result<Vec<_>>>()?[..] {
            [ctrl, pc, ref inputs @ ..] => Ok(Self { op, ctrl, pc, inputs: inputs.into() }),
            _ => Err(Error::usage("expected OP CTRL PC IN…")),
        }
    }

    /// What it gives from STATUS 0, with the bits of its result, unless the core refuses it.
    pub fn answer(&self, settings: &Settings) -> Result<Option<(Answer, u32)>> {
        let lane = Lane::new(settings, self.op, &self.inputs)?;
        Ok(lane.and_then(|lane| {
            Some((lane.run(settings.c220, self.ctrl, self.pc, 0)?, lane.result_bits))
        }))
    }
}

/// Answers `OP CTRL PC IN…`, in hex, with `OUT STATUS` or `illegal`. An undefined OUT is `-`.
pub fn eval(settings: &Settings, line: &str) -> Result<String> {
    Ok(match Question::parse(line)?.answer(settings)? {
        None => "illegal".into(),
        Some((Answer { out, status, .. }, _)) if out.unknown != 0 => {
            format!("- {:016x}", status.value)
        }
        Some((Answer { out, status, .. }, bits)) => {
            format!("{:01$x} {2:016x}", out.value, bits.div_ceil(4) as usize, status.value)
        }
    })
}
