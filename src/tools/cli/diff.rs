//! `tilecosim diff`.

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::cli::common::{Exit, Outcome, Target, Trouble, print};
use crate::cli::tensors;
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
    /// The reference's trace: ours or LinxCore's; plain, gzip or zstd; or - for standard input. Or a
    /// .npy file
    expected: PathBuf,
    /// The trace or tensor to judge
    actual: PathBuf,
    #[command(flatten)]
    options: diff::Options,
    /// Compare only this PE, where the traces have several
    #[arg(long, value_name = "N")]
    pe: Option<u8>,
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
    #[command(flatten)]
    tensors: tensors::Args,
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
    /// The diff of one PE, and how many PEs the traces have.
    fn open(&self, bar: &ProgressBar, pe: u8) -> Result<(Diff, u8)> {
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
        let choices = expected.iter().chain(&actual).map(|run| run.settings.pto_tiles);
        let pes = choices.map(|it| it.pes.count().max(it.streams.count()) as u8).max().unwrap_or(1);
        if pe >= pes {
            return Err(Error::usage(format_args!("--pe {pe}: neither trace has that PE")));
        }
        if pes > 1 && self.pe.is_none() && !(self.expected.is_file() && self.actual.is_file()) {
            return Err(Error::usage(format_args!(
                "the traces have {pes} PEs, and are read once for each; from a pipe, choose one with --pe"
            )));
        }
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
        let mut diff = Diff::new(sources, &run, &self.options)?;
        diff.select_pe(pe);
        Ok((diff, pes))
    }

    /// Compares the traces, one PE after another until one differs, and keeps `summary` up to date.
    fn compare(
        &self,
        mut folder: Option<&mut Folder>,
        summary: &mut Summary,
        out: &mut dyn Write,
    ) -> Result<diff::Outcome, Trouble> {
        let mut passed: Option<diff::Outcome> = None;
        let mut pe = self.pe.unwrap_or(0);
        loop {
            let bar = progress([&self.expected, &self.actual]);
            let (mut diff, pes) = self.open(&bar, pe)?;
            let is_last = self.pe.is_some() || pe + 1 == pes;
            // A PE may have had nothing to do, as long as some PE had.
            let is_idle = |kind| kind == Kind::NothingCompared && (passed.is_some() || !is_last);
            let outcome = diff.run(|found| {
                if is_idle(found.mismatch.kind) {
                    return Ok(());
                }
                let mut found = found.clone();
                found.mismatch.pe = (pes > 1).then_some(pe);
                folder.as_mut().map_or(Ok(()), |folder| folder.append(&found.mismatch))?;
                bar.suspend(|| print(out, &found, self.json).and_then(|()| Ok(out.flush()?)))
            });
            let mut outcome = outcome.inspect_err(|_| *summary = diff.summary(false))?;
            if !outcome.summary.reason.is_some_and(is_idle) {
                passed
                    .iter()
                    .for_each(|earlier| outcome.summary.counts.merge(&earlier.summary.counts));
                passed = Some(outcome);
            }
            if let Some(outcome) = passed.take_if(|it| is_last || it.summary.reason.is_some()) {
                *summary = outcome.summary.clone();
                return Ok(outcome);
            }
            pe += 1;
        }
    }

    /// Compares the two traces or tensors, prints the result, and keeps `summary` up to date.
    fn judge(
        &self,
        folder: Option<&mut Folder>,
        summary: &mut Summary,
        out: &mut dyn Write,
    ) -> Result<(), Trouble> {
        let paths = [&*self.expected, &*self.actual];
        if !self.tensors.apply_to(paths)? {
            let outcome = self.compare(folder, summary, out)?;
            return print(out, &outcome, self.json);
        }
        let has_filters = self.options.has_filters() || self.pe.is_some();
        if has_filters || self.waivers.is_some() || self.target.is_given() {
            return Err(Trouble::Input(Error::usage(
                "filters, waivers and settings are for traces; tensors take --ulps, --relative and --absolute",
            )));
        }
        let outcome = self.tensors.compare(paths, folder, self.json, out)?;
        *summary = outcome.summary.clone();
        print(out, &outcome, self.json)
    }
}

pub fn run(args: &Args, out: &mut dyn Write) -> Exit {
    let mut summary = Summary::new(&cosim::Options::new(Settings::default()));
    let mut folder = args.out.as_deref().map(|path| Folder::create(path, &summary)).transpose()?;
    let outcome = args.judge(folder.as_mut(), &mut summary, out);
    // The verdict is written last, so that exit code 2 never leaves a pass.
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
