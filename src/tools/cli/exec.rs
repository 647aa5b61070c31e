//! `tilecosim exec`: each line of input is a small program, and each line of output its effects.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;

use crate::cli::common::{Exit, Outcome, Target};
use serde::{Deserialize, Serialize};
use tilecosim::base::file::{self, Lines};
use tilecosim::base::text;
use tilecosim::data::record::{Instruction, Reg, Step};
use tilecosim::settings::Settings;
use tilecosim::target::{self, Machine, c220};
use tilecosim::{Error, ErrorKind, Isa, Result};

#[derive(clap::Args)]
pub struct Args {
    /// One JSON program a line; `-` is standard input
    #[arg(default_value = "-")]
    programs: PathBuf,
    #[command(flatten)]
    target: Target,
}

#[derive(Deserialize)]
struct Program {
    isa: Option<Isa>,
    pc: Option<Number>,
    #[serde(default)]
    gpr: BTreeMap<String, Number>,
    #[serde(default)]
    mem: Vec<Bytes>,
    /// The global memory of c220, where `mem` is the buffer.
    #[serde(default)]
    global: Vec<Bytes>,
    code: Vec<Code>,
    memory_size: Option<Number>,
}

/// A JSON number, or a string that holds one. It is written as a hex string.
#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(try_from = "serde_json::Value", into = "String")]
struct Number(u64);

impl TryFrom<serde_json::Value> for Number {
    type Error = Error;

    fn try_from(value: serde_json::Value) -> Result<Self> {
        value.as_str().map_or_else(|| text::number(&value.to_string()), text::number).map(Self)
    }
}

impl From<Number> for String {
    fn from(number: Number) -> Self {
        format!("{:#x}", number.0)
    }
}

#[derive(Deserialize, Serialize)]
struct Bytes {
    addr: Number,
    #[serde(with = "hex")]
    hex: Vec<u8>,
    /// The bits of `hex` that are don't-cares.
    #[serde(default, with = "hex", skip_serializing_if = "Vec::is_empty")]
    unknown: Vec<u8>,
}

#[derive(Deserialize)]
struct Code {
    word: Option<Number>,
    bits: Option<u8>,
    text: Option<String>,
}

impl Code {
    fn instruction(&self, isa: Isa) -> Result<Instruction> {
        match (self.word, self.bits, &self.text) {
            (Some(Number(value)), Some(bits), _) if isa.revision().is_some() => {
                if !matches!(bits, 16 | 32 | 48 | 64) || value.unbounded_shr(bits.into()) != 0 {
                    return Err(Error::usage(format_args!(
                        "{value:#x} is not a word of {bits} bits"
                    )));
                }
                Ok(Instruction::Word { value, bytes: bits / 8 })
            }
            (Some(Number(value)), ..) => isa.word(value),
            (None, _, Some(text)) => isa.text(text),
            (None, _, None) => Err(Error::usage("an instruction needs a \"word\" or a \"text\"")),
        }
    }
}

#[derive(Serialize)]
struct Fault {
    kind: &'static str,
    index: usize,
    rule: String,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Answer {
    Effects {
        fault: Option<Fault>,
        pc: Number,
        gpr: BTreeMap<u32, Number>,
        mem: Vec<Bytes>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        global: Vec<Bytes>,
        status: Number,
    },
    /// The model has no answer: it lacks an instruction, or refuses it.
    Refused { error: String },
}

impl Program {
    fn machine(&self, settings: &Settings) -> Result<Box<dyn Machine>> {
        let mut machine = target::machine(settings);
        let isa = settings.isa;
        machine.set_pc(self.pc.map_or(0, |pc| pc.0));
        let named = |(name, value): (&String, &Number)| {
            Ok((name.parse().map(Reg).or_else(|_| isa.reg_named(name))?, value.0))
        };
        // In order of number, so that a register of one PE overrides that of all four.
        for (reg, value) in self.gpr.iter().map(named).collect::<Result<BTreeMap<_, _>>>()? {
            isa.in_every_pe(reg).try_for_each(|reg| machine.set_reg(reg, value))?;
        }
        if isa != Isa::C220 && !self.global.is_empty() {
            return Err(Error::usage(format_args!("{isa} has one memory, so no \"global\"")));
        }
        let global = self.global.iter().map(|bytes| (c220::GLOBAL, bytes));
        for (space, Bytes { addr, hex, unknown }) in
            self.mem.iter().map(|bytes| (0, bytes)).chain(global)
        {
            if !unknown.is_empty() && unknown.len() != hex.len() {
                return Err(Error::usage("\"unknown\" must be as long as \"hex\""));
            }
            machine.memory_mut().write(space | addr.0, hex, unknown);
        }
        Ok(machine)
    }

    fn run(&self, target: &Target) -> Result<Answer> {
        let isa = self.isa.or(target.isa).unwrap_or_default();
        let mut settings = target.change(Settings::new(isa))?;
        if let Some(Number(size)) = self.memory_size {
            settings.set("memory_size", &size.to_string())?;
        }
        let mut machine = self.machine(&settings)?;
        let before = machine.fork();
        let mut step = Step::default();
        let mut mem = Vec::new();
        let mut fault = None;
        for (index, code) in self.code.iter().enumerate() {
            step.clear();
            let place = format_args!("code[{index}]");
            let instruction = code.instruction(isa).map_err(|error| error.at(place))?;
            // The question was well formed, so a refusal answers it, and the batch goes on.
            if let Err(error) = machine.step(&instruction, &mut step) {
                let error = match &instruction {
                    Instruction::Text(line) => {
                        format!("{place} {}: {error}", text::quoted(line.trim()))
                    }
                    Instruction::Word { .. } => format!("{place}: {error}"),
                };
                return Ok(Answer::Refused { error });
            }
            mem.extend(step.block.all_stores().runs().chain(step.own.stores.runs()).map(|run| {
                let unknown = Some(run.unknown).filter(|mask| mask.iter().any(|&bits| bits != 0));
                let unknown = unknown.unwrap_or_default().into();
                Bytes { addr: Number(run.at), hex: run.bytes.into(), unknown }
            }));
            if let Some(trap) = step.own.trap.take() {
                fault = Some(Fault { kind: trap.kind, index, rule: trap.rule });
                break;
            }
        }
        let mut gpr = BTreeMap::new();
        for index in 0..isa.general_registers() {
            let value = machine.reg(Reg(index))?;
            if value != before.reg(Reg(index))? {
                gpr.insert(index, Number(value));
            }
        }
        let is_global = |bytes: &mut Bytes| isa == Isa::C220 && bytes.addr.0 >= c220::GLOBAL;
        let unmarked = |bytes: Bytes| Bytes { addr: Number(bytes.addr.0 - c220::GLOBAL), ..bytes };
        let global = mem.extract_if(.., is_global).map(unmarked).collect();
        let pc = Number(machine.pc());
        Ok(Answer::Effects { fault, pc, gpr, mem, global, status: Number(machine.status()) })
    }
}

pub fn run(args: &Args, out: &mut dyn Write) -> Exit {
    let mut lines = Lines::open(&args.programs)?;
    while let Some(line) = lines.read()? {
        let program = file::json_line::<Program>(line);
        let answer = match program.and_then(|program| program.run(&args.target)) {
            Err(error) if matches!(error.kind(), ErrorKind::Unmodelled | ErrorKind::Limit) => {
                Answer::Refused { error: error.to_string() }
            }
            answer => answer.map_err(|error| error.at(lines.place()))?,
        };
        serde_json::to_writer(&mut *out, &answer).map_err(std::io::Error::from)?;
        writeln!(out)?;
        if lines.would_wait() {
            out.flush()?;
        }
    }
    Ok(Outcome::Passed)
}
