//! The command line: arguments, printing and exit codes.

mod asm;
mod calls;
mod check;
pub mod common;
mod diff;
mod disasm;
mod eval;
mod exec;
mod execution;
mod fit;
mod flags;
mod generate;
mod layout;
mod probe;
mod progress;
mod replay;
mod report;
mod run;
mod settings;
mod tensors;
mod vectors;

use std::io::{BufWriter, ErrorKind, Write};
use std::process::ExitCode;

use clap::Parser;
use common::{Outcome, Trouble};

/// A bit-exact reference model and lock-step checker for tile accelerators.
///
/// Exit codes: 0 same or passed, 1 different or failed, 2 trouble.
#[derive(Parser)]
#[command(name = "tilecosim", version)]
enum Command {
    /// Compare two traces, or two tensors
    Diff(diff::Args),
    /// Compare a DUT's trace with the model
    Check(check::Args),
    /// Run a failing instruction again, alone, and explain it
    Replay(replay::Args),
    /// Merge the results of a regression
    Report(report::Args),
    /// Run an ELF file or assembly text on the model
    Run(run::Args),
    /// Write a seeded random program, biased to corner cases
    Gen(generate::Args),
    /// Assemble a program
    Asm(asm::Args),
    /// Disassemble words or a program
    Disasm(disasm::Args),
    /// Convert or compute one lane, with flags
    Eval(eval::Args),
    /// Run small programs given as JSON lines, and print their effects
    Exec(exec::Args),
    /// Print the permutation of a layout conversion
    Layout(layout::Args),
    /// Find the settings that reproduce a device's results
    Fit(fit::Args),
    /// Calibrate the c220 settings against a device
    Probe(probe::Args),
    /// Print what to add to a simulator's command line
    Flags(flags::Args),
    /// List each named setting, its default and the reason
    Settings(settings::Args),
}

pub fn main() -> ExitCode {
    let out = &mut BufWriter::new(std::io::stdout().lock());
    let outcome = match Command::parse() {
        Command::Diff(args) => diff::run(&args, out),
        Command::Check(args) => check::run(&args, out),
        Command::Replay(args) => replay::run(&args, out),
        Command::Report(args) => report::run(&args, out),
        Command::Run(args) => run::run(&args, out),
        Command::Gen(args) => generate::run(&args, out),
        Command::Asm(args) => asm::run(&args, out),
        Command::Disasm(args) => disasm::run(&args, out),
        Command::Eval(args) => eval::run(&args, out),
        Command::Exec(args) => exec::run(&args, out),
        Command::Layout(args) => layout::run(&args, out),
        Command::Fit(args) => fit::run(&args, out),
        Command::Probe(args) => probe::run(&args, out),
        Command::Flags(args) => flags::run(&args, out),
        Command::Settings(args) => settings::run(&args, out),
    };
    // What was printed before any trouble still belongs to the user.
    let flushed = out.flush();
    match (outcome, flushed) {
        (Ok(Outcome::Failed), _) => ExitCode::from(1),
        (Ok(Outcome::Passed), Ok(())) => ExitCode::SUCCESS,
        (Err(Trouble::Output(error)), _) | (Ok(_), Err(error)) => {
            // A closed pipe is `| head`: end quietly, but never as a pass.
            if error.kind() != ErrorKind::BrokenPipe {
                eprintln!("tilecosim: standard output: {error}");
            }
            ExitCode::from(2)
        }
        (Err(Trouble::Input(error)), _) => {
            eprintln!("tilecosim: {}", tilecosim::base::text::printable(&error.to_string()));
            ExitCode::from(2)
        }
    }
}
