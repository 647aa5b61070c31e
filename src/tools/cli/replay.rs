//! `tilecosim replay`.

use std::io::Write;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use crate::cli::common::{Exit, Outcome, Target, print};
use tilecosim::base::file::Lines;
use tilecosim::base::text::printable;
use tilecosim::check::Mismatch;
use tilecosim::data::record::LaneId;
use tilecosim::explain::{self, Capsule, Case};
use tilecosim::{Error, Result};

#[derive(clap::Args)]
pub struct Args {
    /// A mismatches.jsonl file, or - for standard input
    mismatches: PathBuf,
    #[command(flatten)]
    target: Target,
    /// Replay only this mismatch of the file, counted from 1
    #[arg(long, value_name = "N")]
    nth: Option<NonZeroU64>,
    /// Write a self-contained page about the first mismatch replayed
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write an assembly program that gives that instruction the same operands
    #[arg(long, value_name = "FILE")]
    program: Option<PathBuf>,
    /// Print a lane's path through the body of a vector block: by default that of the lane which
    /// wrote the first wrong element
    #[arg(long, value_name = "GROUP:LANE", conflicts_with = "json")]
    lane: Option<Option<LaneId>>,
    /// Print each mismatch as one JSON object a line
    #[arg(long)]
    json: bool,
}

fn save(path: &Path, text: String) -> Result<()> {
    std::fs::write(path, text).map_err(|cause| Error::io(path, cause))
}

impl Args {
    /// The instruction of a mismatch, run again. A failure such as a hang has none.
    fn case(&self, stored: &Mismatch) -> Result<Option<Case>> {
        self.target.require(stored.isa)?;
        let Some(capsule) = Capsule::of(stored)? else { return Ok(None) };
        capsule.case(self.target.change(capsule.settings(stored)?)?).map(Some)
    }

    fn write_files(&self, mismatch: &Mismatch, case: Option<&Case>) -> Result<()> {
        if let Some(path) = &self.html {
            save(path, explain::page(mismatch, case))?;
        }
        if let Some(path) = &self.program {
            let stateless = || Error::usage("this failure holds no state to make a program from");
            save(path, explain::directed_program(mismatch, case.ok_or_else(stateless)?)?)?;
        }
        Ok(())
    }
}

pub fn run(args: &Args, out: &mut dyn Write) -> Exit {
    let mut lines = Lines::open(&args.mismatches)?;
    let (mut count, mut outcome) = (0, Outcome::Passed);
    let first = args.nth.map_or(1, NonZeroU64::get);
    while let Some(stored) = lines.read()?.map(Mismatch::parse) {
        count += 1;
        if args.nth.is_some() && count != first {
            continue;
        }
        let placed = |error: Error| error.at(lines.place());
        let stored = stored.map_err(placed)?;
        let case = args.case(&stored).map_err(placed)?;
        let found = case.as_ref().map_or(Some(stored.clone()), |case| case.judge(&stored));
        match &found {
            Some(mismatch) => {
                outcome = Outcome::Failed;
                print(out, mismatch, args.json)?;
            }
            None if args.json => {}
            None => print(
                out,
                &format!("AGREES under these settings; it was {}", stored.headline()),
                false,
            )?,
        }
        if case.is_none() && !args.json {
            writeln!(out, "  as recorded: this failure holds no state to run again")?;
        }
        if count == first {
            let mismatch = found.as_ref().unwrap_or(&stored);
            args.write_files(mismatch, case.as_ref())?;
            if let Some(lane) = args.lane {
                let stateless = || Error::usage("this failure holds no state to run again");
                let path = case.ok_or_else(stateless);
                let path = path.and_then(|case| explain::lane_path(mismatch, &case, lane));
                writeln!(out, "{}", printable(&path.map_err(|error| error.at("--lane"))?))?;
            }
        }
    }
    match count {
        0 => Err(Error::usage("it holds no mismatch").at(args.mismatches.display()).into()),
        _ if count < first => {
            let error = Error::usage(format_args!("--nth {first}: it holds only {count}"));
            Err(error.at(args.mismatches.display()).into())
        }
        _ => Ok(outcome),
    }
}
