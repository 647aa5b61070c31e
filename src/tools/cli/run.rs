//! `tilecosim run`: a program on the model alone.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::cli::asm::{Input, print_warnings};
use crate::cli::common::{Exit, Outcome, Target};
use crate::cli::execution::Execution;
use serde_json::json;
use tilecosim::base::file;
use tilecosim::base::text::{self, Hex};
use tilecosim::data::record::{Reg, Setup};
use tilecosim::formats::trace::{Event, Header, Writer};
use tilecosim::num::DType;
use tilecosim::program::{Format, Segment, npy, read_data};
use tilecosim::settings::Settings;
use tilecosim::target::block_isa::names::PE_STRIDE;
use tilecosim::target::{End, Runner, System, c220};
use tilecosim::{Error, Isa, Result};

const DUMP_CHUNK_BYTES: u64 = 1 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// An ELF file or assembly text
    program: PathBuf,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    target: Target,
    /// Set a register, `pc` or `status` first; VALUE is a number or a label
    #[arg(long, value_name = "REG=VALUE")]
    set: Vec<String>,
    /// Copy a file's bytes, or the array of a .npy file, into memory first; ADDR is a number or a
    /// label, or in the global memory of c220 as in global+0x100
    #[arg(long, value_name = "ADDR=FILE")]
    load: Vec<String>,
    /// Copy memory to a file afterwards. A .npy file gets an array: of bytes, or as in ADDR:4,8:FP16
    #[arg(long, value_name = "ADDR:LENGTH=FILE")]
    dump: Vec<String>,
    /// Write a trace for `check` and `diff`; a name that ends in .zst is compressed
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Stop, and fail, after this many instructions
    #[arg(long, value_name = "N", default_value = "10000000", value_parser = text::number)]
    max_steps: u64,
    /// Print the result as JSON. What the program prints then goes to standard error
    #[arg(long)]
    json: bool,
}

/// Applies `parse` to both sides of each `LEFT=RIGHT` of an option.
fn each<'a, T>(
    (option, shape): (&str, &str),
    arguments: &'a [String],
    mut parse: impl FnMut(&'a str, &'a str) -> Result<T>,
) -> Result<Vec<T>> {
    let one = |argument: &'a String| {
        let sides =
            argument.split_once('=').ok_or_else(|| Error::usage(format_args!("expected {shape}")));
        let parsed = sides.and_then(|(left, right)| parse(left, right));
        parsed.map_err(|error| error.at(format_args!("{option} {}", text::quoted(argument))))
    };
    arguments.iter().map(one).collect()
}

fn address(runner: &Runner, text: &str) -> Result<u64> {
    match runner.program.symbols.get(text.trim()) {
        Some(&at) => Ok(at),
        None if text.trim().starts_with(|first: char| first.is_alphabetic() || first == '_') => {
            Err(Error::usage(format_args!("the program has no label {}", text::quoted(text))))
        }
        None => text::number(text),
    }
}

/// The ADDR of --load or --dump.
fn memory_address(isa: Isa, runner: &Runner, text: &str) -> Result<u64> {
    if isa != Isa::C220 {
        return address(runner, text);
    }
    if let Some((_, offset)) = text.split_once('+').filter(|it| text::same_name(it.0, "global")) {
        return Ok(c220::GLOBAL | address(runner, offset)?);
    }
    let at = address(runner, text)?;
    if (c220::BUFFER_BYTES..c220::GLOBAL).contains(&at) {
        eprintln!(
            "tilecosim: warning: {at:#x} is past the buffer; for global memory write global+{at:#x}"
        );
    }
    Ok(at)
}

struct Dump<'a> {
    at: u64,
    length: u64,
    /// The array that a .npy file holds.
    dtype: DType,
    shape: Vec<u64>,
    path: &'a Path,
}

impl<'a> Dump<'a> {
    /// `range` is `ADDR:LENGTH`, or `ADDR:SHAPE:TYPE` with commas in the shape.
    fn parse(isa: Isa, runner: &Runner, range: &str, path: &'a str) -> Result<Self> {
        let (at, size) =
            range.split_once(':').ok_or_else(|| Error::usage("expected ADDR:LENGTH=FILE"))?;
        let at = memory_address(isa, runner, at)?;
        let (dtype, shape) = match size.split_once(':') {
            Some((shape, dtype)) => (dtype.parse()?, shape.split(',').collect()),
            None => (DType::U8, vec![size]),
        };
        let shape = shape.into_iter().map(text::number).collect::<Result<Vec<_>>>()?;
        let element_bytes = dtype.bits().div_ceil(8).into();
        let length = shape.iter().fold(element_bytes, |bytes: u64, it| bytes.saturating_mul(*it));
        if shape.iter().chain([&length]).any(|&it| it > file::MAX_FILE_BYTES) {
            return Err(Error::limit("a dump has at most 1 GiB"));
        }
        if at.checked_add(length.saturating_sub(1)).is_none() {
            return Err(Error::usage("the range passes the last address"));
        }
        Ok(Self { at, length, dtype, shape, path: Path::new(path) })
    }

    fn write(&self, runner: &Runner) -> Result<()> {
        let mut file = File::create(self.path).map_err(|cause| Error::io(self.path, cause))?;
        if Format::of_name(self.path) == Some(Format::Npy) {
            let header = npy::write_header(&mut file, self.dtype, &self.shape);
            header.map_err(|cause| Error::io(self.path, cause))?;
        }
        let mut unknown = 0;
        for offset in (0..self.length).step_by(DUMP_CHUNK_BYTES as usize) {
            let mut bytes = vec![0; (self.length - offset).min(DUMP_CHUNK_BYTES) as usize];
            let mask = runner.machine.memory().read(self.at + offset, &mut bytes);
            unknown += mask.iter().filter(|&&bits| bits != 0).count();
            file.write_all(&bytes).map_err(|cause| Error::io(self.path, cause))?;
        }
        if unknown > 0 {
            eprintln!(
                "tilecosim: warning: {}: {unknown} bytes are don't-cares",
                self.path.display()
            );
        }
        Ok(())
    }
}

impl Args {
    /// Applies --load and --set, and gives the registers that were set, each with its stream.
    fn set_up(&self, isa: Isa, system: &mut System) -> Result<Vec<(usize, Setup)>> {
        let runner = &mut system.pes[0];
        each(("--load", "ADDR=FILE"), &self.load, |at, path| {
            let segment =
                Segment::new(memory_address(isa, runner, at)?, read_data(Path::new(path))?)?;
            runner.machine.memory_mut().write(segment.at, &segment.bytes, &[]);
            runner.program.segments.push(segment);
            Ok(())
        })?;
        let mut setups = Vec::new();
        each(("--set", "REG=VALUE"), &self.set, |name, value| {
            let value = address(&system.pes[0], value)?;
            let machines = system.pes.iter_mut().map(|runner| &mut runner.machine);
            if text::same_name(name, "pc") {
                machines.for_each(|machine| machine.set_pc(value));
            } else if text::same_name(name, "status") {
                for (stream, machine) in machines.enumerate() {
                    machine.set_status(value);
                    setups.push((stream, Setup::Status(Hex(value))));
                }
            } else {
                for (stream, reg) in registers(isa, name, system.pes.len())? {
                    system.pes[stream].machine.set_reg(reg, value)?;
                    setups.push((stream, Setup::Reg { number: reg.0, value: Hex(value) }));
                }
            }
            Ok(())
        })?;
        Ok(setups)
    }
}

/// The registers that a name stands for, each with its stream: that of every PE, unless it names one.
fn registers(isa: Isa, name: &str, streams: usize) -> Result<Vec<(usize, Reg)>> {
    let reg = isa.reg_named(name)?;
    let names_pe = name.trim().to_ascii_lowercase().starts_with("pe") && name.contains('.');
    let pe = (reg.0 / PE_STRIDE) as usize;
    Ok(match (streams, names_pe) {
        (1, true) => vec![(0, reg)],
        (1, false) => isa.in_every_pe(reg).map(|reg| (0, reg)).collect(),
        (_, true) if pe < streams => vec![(pe, Reg(reg.0 % PE_STRIDE))],
        (_, true) => return Err(Error::usage(format_args!("streams={streams} has no PE {pe}"))),
        (_, false) => (0..streams).map(|stream| (stream, reg)).collect(),
    })
}

/// Starts a trace with everything that `check` needs to run the program again.
fn start_trace(
    path: &Path,
    settings: &Settings,
    system: &System,
    set: Vec<(usize, Setup)>,
) -> Result<Writer> {
    let mut writer = Writer::create(path, &Header::new(settings))?;
    let program = system.pes[0].program.setups().map(|setup| (0, setup));
    let pcs = system.pes.iter().map(|runner| Setup::Pc(Hex(runner.machine.pc()))).enumerate();
    for (stream, setup) in program.chain(set).chain(pcs) {
        writer.select_pe(stream)?;
        writer.write(&Event::Setup(setup))?;
    }
    Ok(writer)
}

fn report(
    args: &Args,
    isa: Isa,
    system: &System,
    (pe, end): &(usize, End),
    out: &mut dyn Write,
) -> std::io::Result<()> {
    let Runner { machine, last_pc, .. } = &system.pes[*pe];
    let steps = system.steps();
    let (word, message) = match end {
        End::Finished => ("finished", "finished".into()),
        End::Exit(status) => ("exit", format!("exit status {}", *status as i64)),
        End::Trap(trap) => ("trap", format!("{} at pc {last_pc:#x}: {}", trap.kind, trap.rule)),
        End::SystemCall(number) => {
            let pc = machine.pc();
            let cause = format!("system call {number} has no handler, and `run` does not serve it");
            ("unserved_call", format!("unserved call at pc {pc:#x}: {cause}"))
        }
        End::Strayed => {
            let target = machine.pc();
            ("strayed", format!("pc {last_pc:#x} leads to {target:#x}, where there is no code"))
        }
        End::OutOfSteps => {
            ("max_steps", format!("stopped by --max-steps, at pc {:#x}", machine.pc()))
        }
    };
    let names_pe = system.pes.len() > 1 && !end.is_success();
    let message = if names_pe { format!("PE {pe}: {message}") } else { message };
    let regs = system.pes.iter().enumerate().flat_map(|(pe, runner)| {
        let prefix = if pe == 0 { String::new() } else { format!("pe{pe}.") };
        // Numbers past these are system registers and the machine's inner state.
        let regs = runner.machine.regs().into_iter().filter(|(reg, _)| reg.0 < 64);
        regs.map(move |(reg, value)| (format!("{prefix}{}", isa.reg_name(reg)), Hex(value)))
    });
    if args.json {
        let result = json!({
            "format": "tilecosim-run",
            "version": 1,
            "end": word,
            "passed": end.is_success(),
            "message": message,
            "steps": steps,
            "pc": Hex(machine.pc()),
            "status": Hex(machine.status()),
            "regs": regs.collect::<BTreeMap<_, _>>(),
        });
        return writeln!(out, "{result}");
    }
    writeln!(out, "{message}\n{steps} steps, status {:#x}", machine.status())?;
    regs.into_iter().try_for_each(|(name, value)| writeln!(out, "  {name:<6} {value}"))
}

pub fn run(args: &Args, out: &mut dyn Write) -> Exit {
    let settings = args.target.settings()?;
    let runner = Runner::load(&settings, &args.program, &args.input.reading(0))?;
    print_warnings(&runner.program);
    let dumps = each(("--dump", "ADDR:LENGTH=FILE"), &args.dump, |range, path| {
        Dump::parse(settings.isa, &runner, range, path)
    })?;
    let mut system = System::new(runner, settings.pto_tiles.streams.count())?;
    let set = args.set_up(settings.isa, &mut system)?;
    let trace = args.trace.as_ref().map(|path| start_trace(path, &settings, &system, set));

    let mut execution = Execution::new(&mut system, trace.transpose()?, args.max_steps, args.json);
    let end = execution.run(out);
    execution.finish(end.as_ref().ok().map(|(_, end)| end), out)?;
    // The two revisions can share an ELF machine number, so the file cannot say which it needs.
    let is_elf = Format::of_name(&args.program) == Some(Format::Elf);
    if is_elf && args.target.isa.is_none() && !end.as_ref().is_ok_and(|(_, end)| end.is_success()) {
        eprintln!("tilecosim: note: this ran as {}; --isa names another target", settings.isa);
    }
    let end = end?;
    dumps.iter().try_for_each(|dump| dump.write(&system.pes[0]))?;
    report(args, settings.isa, &system, &end, out)?;
    Ok(if end.1.is_success() { Outcome::Passed } else { Outcome::Failed })
}
