//! `tilecosim check`.

use std::io::Write;
use std::path::PathBuf;

use tilecosim::Cosim;
use tilecosim::check::Waivers;
use tilecosim::cosim::{Options, Verdict};
use tilecosim::trace::Reader;

use crate::common::{Exit, Outcome, Target, Trouble, print};

#[derive(clap::Args)]
pub struct Args {
    /// The trace: plain, gzip or zstd, or - for standard input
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
}

pub fn run(args: &Args, out: &mut dyn Write) -> Exit {
    let mut reader = Reader::open(&args.trace)?;
    let recorded = Options::recorded_in(&reader.header).map_err(|e| e.at(reader.lines.place()))?;
    let mut cosim = Cosim::with(args.change(recorded)?)?;
    cosim.check_trace::<Trouble>(&mut reader, |mismatch| print(out, mismatch, args.json))?;
    let summary = cosim.summary();
    print(out, &summary, args.json)?;
    Ok(if summary.verdict == Verdict::Pass { Outcome::Passed } else { Outcome::Failed })
}
