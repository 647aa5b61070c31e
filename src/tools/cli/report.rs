//! `tilecosim report`.

use std::fmt::Display;
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::cli::common::{Exit, Outcome, print};
use crate::report::{Report, expected_jobs};
use crate::stimulus::Limits;
use tilecosim::Error;
use tilecosim::cosim::Verdict;

#[derive(clap::Args)]
pub struct Args {
    /// Folders to search, at any depth, for the result.json of each run
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// The jobs that must have left a result, one a line: its folder, or its test's name
    #[arg(long, value_name = "FILE")]
    expect: Option<PathBuf>,
    /// Also write JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also write a self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten, next_help_heading = "What the DUT has, for the holes in the coverage")]
    limits: Limits,
}

fn save(path: Option<&Path>, document: impl Display) -> tilecosim::Result<()> {
    let Some(path) = path else { return Ok(()) };
    std::fs::write(path, document.to_string()).map_err(|cause| Error::io(path, cause))
}

pub fn run(args: &Args, out: &mut dyn Write) -> Exit {
    // An earlier regression's report may say that it passed, so it goes before anything can fail.
    for path in [&args.junit, &args.html].into_iter().flatten().filter(|path| path.is_file()) {
        save(Some(path), "")?;
    }
    let expected = args.expect.as_deref().map(expected_jobs).transpose()?;
    let report = Report::gather(&args.folders, &expected.unwrap_or_default(), &args.limits)?;
    // Neither a closed pipe nor a file that cannot be written costs the other forms.
    let junit = save(args.junit.as_deref(), report.junit());
    let html = save(args.html.as_deref(), report.html());
    let printed = print(out, &report, args.json);
    junit.and(html)?;
    printed?;
    Ok(if report.verdict == Verdict::Pass { Outcome::Passed } else { Outcome::Failed })
}
