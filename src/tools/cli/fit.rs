//! `tilecosim fit`.

use std::io::Write;
use std::path::PathBuf;

use crate::cli::common::{Exit, Outcome, Target, print};
use crate::fit::{Report, fit_file};

#[derive(clap::Args)]
#[command(after_help = "\
The search starts from the settings that the file records, as changed by --settings and --setting.

Example:
  tilecosim fit tilecosim-out/trace.jsonl --output chip.json")]
pub struct Args {
    /// A vector file, a trace or a mismatches.jsonl, or - for standard input
    file: PathBuf,
    /// If the settings fit, write them here, for --settings and the hooks
    #[arg(short, long, value_name = "SETTINGS")]
    output: Option<PathBuf>,
    /// Print the report as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    target: Target,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Exit {
    let report = Report::of(fit_file(&args.file, &args.target)?);
    if let Some(path) = args.output.as_ref().filter(|_| report.fits) {
        report.save(path)?;
    }
    print(out, &report, args.json)?;
    Ok(if report.fits { Outcome::Passed } else { Outcome::Failed })
}
