//! `tilecosim diff`.

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::cli::common::{Exit, Outcome, Target, Trouble, print};
use crate::diff::{self, Diff};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tilecosim::base::file;
use tilecosim::check::{Kind, Waivers};
use tilecosim::cosim::{self, Folder, Summary, Verdict};
use tilecosim::formats::linxcore::Source;
use tilecosim::settings::Settings;
use tilecosim::{Error, Isa, Result};

#[derive(clap::Args)]
pub struct Args {
    /// The reference's trace: ours or LinxCore's; plain, gzip or zstd; or - for standard input
    expected: PathBuf,
    /// The trace to judge
    actual: PathBuf,
    #[command(flatten)]
    options: diff::Options,
    /// Accept the differences that these waivers cover
    #[arg(long, value_name = "FILE")]
    waivers: Option<PathBuf>,
    #[command(flatten)]
    target: Target,
    /// Write result.json and mismatches.jsonl to this folder, for `tilecosim report`
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print each difference, then the result, as one JSON object a line
    #[arg(long)]
    json: bool,
}

/// A bar of the bytes read, or a count of them for a pipe. It shows on a terminal only.
fn progress(paths: [&Path; 2]) -> ProgressBar {
    let size = |path: &Path| Some(path.metadata().ok().filter(|it| it.is_file())?.len());
    let (bar, template) = match paths.into_iter().map(size).sum() {
        Some(total) => (ProgressBar::new(total), "{wide_bar} {bytes} of {total_bytes}, {eta} left"),
        None => (ProgressBar::no_length(), "{spinner} {bytes} read"),
    };
    let style = ProgressStyle::with_template(template).expect("the templates are valid");
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}

impl Args {
    fn open(&self, bar: &ProgressBar) -> Result<Diff> {
        if self.expected == self.actual && self.actual == Path::new("-") {
            return Err(Error::usage("only one of the traces can be standard input"));
        }
        // Both are open before either is read: one process may write two named pipes.
        let (expected, actual) = (file::open(&self.expected)?, file::open(&self.actual)?);
        let source = |bytes, path| Source::new(Box::new(bar.wrap_read(bytes)), path);
        let sources = [source(expected, &self.expected)?, source(actual, &self.actual)?];
        let recorded = |index: usize, path: &Path| {
            let options = sources[index].header().map(cosim::Options::recorded_in);
            options.transpose().map_err(|error| error.at(path.display()))
        };
        let (expected, actual) = (recorded(0, &self.expected)?, recorded(1, &self.actual)?);
        let settings = expected.as_ref().or(actual.as_ref()).map(|run| run.settings.clone());
        let settings = settings.unwrap_or(Settings::new(self.target.isa.unwrap_or(Isa::Linx)));
        let isa = settings.isa;
        let recorder = if expected.is_some() { &self.expected } else { &self.actual };
        self.target.require(isa).map_err(|error| error.at(recorder.display()))?;

        let mut run = cosim::Options::new(self.target.change(settings)?);
        if let Some(actual) = actual {
            run.test = actual.test;
            run.seed = actual.seed;
        }
        if let Some(path) = &self.waivers {
            run.waivers = Waivers::load(path, isa)?;
        }
        Diff::new(sources, &run, &self.options)
    }

    /// Compares the traces, and keeps `summary` up to date.
    fn compare(
        &self,
        mut folder: Option<&mut Folder>,
        summary: &mut Summary,
        out: &mut dyn Write,
    ) -> Result<diff::Outcome, Trouble> {
        let bar = progress([&self.expected, &self.actual]);
        let mut diff = self.open(&bar)?;
        let outcome = diff.run(|found| {
            folder.as_mut().map_or(Ok(()), |folder| folder.append(&found.mismatch))?;
            bar.suspend(|| print(out, found, self.json).and_then(|()| Ok(out.flush()?)))
        });
        *summary = outcome.as_ref().map_or(diff.summary(false), |outcome| outcome.summary.clone());
        outcome
    }
}

pub fn run(args: &Args, out: &mut dyn Write) -> Exit {
    let mut summary = Summary::new(&cosim::Options::new(Settings::default()));
    let mut folder = args.out.as_deref().map(|path| Folder::create(path, &summary)).transpose()?;
    let outcome = args.compare(folder.as_mut(), &mut summary, out);
    // The verdict is written last, so that exit code 2 never leaves a pass.
    let outcome = outcome.and_then(|outcome| print(out, &outcome, args.json));
    let outcome = outcome.and_then(|()| Ok(out.flush()?));
    if let Err(trouble) = &outcome {
        summary.verdict = Verdict::Fail;
        summary.reason.get_or_insert(Kind::Usage);
        summary.message.get_or_insert(trouble.to_string());
    }
    let saved = folder.map_or(Ok(()), |folder| folder.write_result(&summary));
    outcome?;
    saved?;
    Ok(if summary.verdict == Verdict::Pass { Outcome::Passed } else { Outcome::Failed })
}
