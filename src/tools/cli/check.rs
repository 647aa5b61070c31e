//! `tilecosim check`.

use std::io::Write;
use std::path::PathBuf;

use crate::cli::asm::Input;
use crate::cli::common::{Exit, Outcome, Target, Trouble, print};
use tilecosim::base::file;
use tilecosim::base::text::{assignment, number};
use tilecosim::check::{Effect, Mismatch, Observed, Waivers};
use tilecosim::cosim::{Folder, Options, Verdict};
use tilecosim::formats::linxcore::keys::Keys;
use tilecosim::formats::linxcore::{self, Source};
use tilecosim::program::{Program, read_data};
use tilecosim::settings::Settings;
use tilecosim::{Cosim, Error, Isa};

#[derive(clap::Args)]
pub struct Args {
    /// The trace, ours or LinxCore's, or a vector file: plain, gzip or zstd, or - for standard input
    trace: PathBuf,
    #[command(flatten)]
    target: Target,
    /// Use these waivers in place of the recorded ones
    #[arg(long, value_name = "FILE")]
    waivers: Option<PathBuf>,
    /// Change a recorded option, such as max_errors=10 or observe=reg,store
    #[arg(long, value_name = "NAME=VALUE")]
    option: Vec<String>,
    /// Write result.json and mismatches.jsonl to this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print each mismatch, then the result, as one JSON object a line
    #[arg(long)]
    json: bool,
    #[command(flatten, next_help_heading = "For the answers of a bare unit")]
    unit: super::vectors::CheckArgs,
    #[command(flatten, next_help_heading = "For LinxCore's traces, which hold no set-up")]
    rows: Rows,
}

#[derive(clap::Args, Default, PartialEq)]
struct Rows {
    /// The program that the DUT ran: ELF, assembly, $readmemh or raw
    #[arg(long, value_name = "FILE")]
    program: Option<PathBuf>,
    #[command(flatten)]
    input: Input,
    /// The address of a raw or $readmemh program
    #[arg(long, value_name = "ADDRESS", value_parser = number)]
    base: Option<u64>,
    /// Set a register or `pc` first
    #[arg(long, value_name = "REG=VALUE")]
    set: Vec<String>,
    /// Copy a file's bytes, or the array of a .npy file, into memory first
    #[arg(long, value_name = "ADDR=FILE")]
    load: Vec<String>,
    /// End after the first row with this pc, and not where the program ends
    #[arg(long, value_name = "PC", value_parser = number)]
    stop_pc: Option<u64>,
    /// Drop the first of the two rows that QEMU logs for some headers
    #[arg(long)]
    drop_duplicate_headers: bool,
    /// Let a capture of the socket pass that ends for max_commits
    #[arg(long)]
    accept_max_commits_end: bool,
}

impl Rows {
    fn is_unused(&self) -> bool {
        *self == Self::default()
    }

    /// Loads the program, and applies a socket's `start`, --load and --set.
    fn set_up(
        &self,
        cosim: &mut Cosim,
        program: &Program,
        reader: &linxcore::Reader,
    ) -> tilecosim::Result<()> {
        cosim.load_program(program)?;
        let boot_registers = reader.boot_registers()?;
        boot_registers.into_iter().try_for_each(|(name, value)| cosim.write_reg(name, value))?;
        let value = |text: &str| program.symbols.get(text).map_or(number(text), |&at| Ok(at));
        for argument in &self.load {
            let load = |(at, path): (&str, &str)| {
                cosim.write_memory(value(at)?, &read_data(path.as_ref())?)
            };
            assignment(argument).and_then(load).map_err(|error| error.at("--load"))?;
        }
        self.set.iter().try_for_each(|argument| {
            let set = |(name, text)| cosim.write_reg(name, value(text)?);
            assignment(argument).and_then(set).map_err(|error| error.at("--set"))
        })
    }
}

impl Args {
    /// `options`, changed as the command line says.
    fn change(&self, mut options: Options) -> tilecosim::Result<Options> {
        let isa = options.settings.isa;
        self.target.require(isa).map_err(|error| error.at(self.trace.display()))?;
        options.settings = self.target.change(options.settings)?;
        self.option.iter().try_for_each(|assignment| options.assign_recorded(assignment))?;
        if let Some(path) = &self.waivers {
            options.waivers = Waivers::load(path, isa)?;
        }
        Ok(Options { out: self.out.clone(), ..options })
    }

    fn check_rows(
        &self,
        mut reader: linxcore::Reader,
        found: impl FnMut(&Mismatch) -> Result<(), Trouble>,
    ) -> Result<Cosim, Trouble> {
        let (rows, isa) = (&self.rows, self.target.isa.unwrap_or(Isa::Linx));
        let Some(path) = &rows.program else {
            let what = match reader.read(&mut Keys::default())? {
                Some(_) => "LinxCore's traces do not hold the program; give it with --program",
                None => "nothing compared: the trace is empty",
            };
            return Err(Error::usage(what).at(reader.lines.name()).into());
        };
        let program =
            rows.input.reading(rows.base.unwrap_or(0)).open(path)?.program(isa.revision())?;
        let observe =
            Observed::of(&[Effect::NextPc, Effect::Reg, Effect::Trap, Effect::Load, Effect::Store]);
        let mut cosim =
            Cosim::with(self.change(Options { observe, ..Options::new(Settings::new(isa)) })?)?;
        rows.set_up(&mut cosim, &program, &reader)?;
        reader.drops_duplicate_headers = rows.drop_duplicate_headers;
        reader.socket.accepts_max_commits_end = rows.accept_max_commits_end;
        tilecosim::cosim::linxcore::check(&mut cosim, &mut reader, &program, rows.stop_pc, found)?;
        Ok(cosim)
    }
}

/// Exit code 2 never leaves a pass in the folder, and the result says what the trouble was.
fn fail_on_trouble(cosim: &mut Cosim, outcome: Result<(), Trouble>) -> Result<(), Trouble> {
    if let Err(trouble) = &outcome
        && cosim.summary().verdict != Verdict::Fail
    {
        cosim.refuse(Error::usage(trouble));
    }
    outcome
}

fn check_trace(args: &Args, out: &mut dyn Write) -> Result<Cosim, Trouble> {
    let found = |mismatch: &Mismatch| print(out, mismatch, args.json);
    Ok(match Source::new(file::open(&args.trace)?, &args.trace)? {
        Source::Own(mut reader) if args.rows.is_unused() => {
            let recorded = Options::recorded_in(&reader.header);
            let recorded = recorded.map_err(|error| error.at(reader.lines.place()))?;
            let mut cosim = Cosim::with(args.change(recorded)?)?;
            let checked = cosim.check_trace(&mut reader, found);
            fail_on_trouble(&mut cosim, checked)?;
            cosim
        }
        Source::Own(reader) => {
            let message =
                "it holds its own set-up, so the options for LinxCore's traces do not apply";
            return Err(Error::usage(message).at(reader.lines.name()).into());
        }
        Source::Rows(reader) => args.check_rows(reader, found)?,
    })
}

fn check_vectors(args: &Args, out: &mut dyn Write) -> Result<Cosim, Trouble> {
    if !args.rows.is_unused() {
        return Err(
            Error::usage("the options for LinxCore's traces do not apply to --vectors").into()
        );
    }
    let configure = |options| args.change(options);
    let cosim = super::vectors::check(&args.unit, &args.trace, args.target.isa, configure)?;
    // The summary has the findings, and to a person their first lanes would say the same again.
    let is_printed = |mismatch: &&Mismatch| args.json || mismatch.differences.is_empty();
    cosim.latest().iter().filter(is_printed).try_for_each(|it| print(out, it, args.json))?;
    Ok(cosim)
}

pub fn run(args: &Args, out: &mut dyn Write) -> Exit {
    args.out.as_deref().map(Folder::retract).transpose()?;
    let mut cosim =
        if args.unit.vectors { check_vectors(args, out)? } else { check_trace(args, out)? };
    let summary = cosim.summary();
    let printed = print(out, &summary, args.json).and_then(|()| Ok(out.flush()?));
    fail_on_trouble(&mut cosim, printed)?;
    Ok(if summary.verdict == Verdict::Pass { Outcome::Passed } else { Outcome::Failed })
}
