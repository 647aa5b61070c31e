//! `tilecosim probe`.

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::cli::common::{Exit, Outcome, Target};
use serde_json::json;
use tilecosim::settings::Settings;
use tilecosim::target::c220::probe::{
    self, Calibration, Case, Finding, Header, Hex, Misfit, Observations,
};
use tilecosim::{Error, Isa};

/// The misfits that the text report lists. `--json` lists them all.
const SHOWN_MISFITS: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// What a device answered; without it, print the cases to run on one
    observations: Option<PathBuf>,
    /// Write the settings that fit, for --settings and the hooks
    #[arg(short, long, value_name = "FILE", requires = "observations")]
    output: Option<PathBuf>,
    /// Print the observations that the model gives under its settings, in place of a device's
    #[arg(long, conflicts_with = "observations")]
    simulate: bool,
    /// Print the report as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    target: Target,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Exit {
    if let Some(isa) = args.target.isa.filter(|&isa| isa != Isa::C220) {
        return Err(Error::usage(format_args!("probe calibrates c220, not {isa}")).into());
    }
    let settings = args.target.change(Settings::new(Isa::C220))?;
    if let Some(path) = &args.observations {
        return calibrate(args, &settings, path, out);
    }
    let (format, compiler, cases) = if args.simulate {
        let model = concat!("none: simulated by tilecosim ", env!("CARGO_PKG_VERSION"));
        (
            probe::OBSERVATIONS_FORMAT,
            Some(model.into()),
            probe::simulate(&settings, probe::cases(), 0)?,
        )
    } else {
        (probe::CASES_FORMAT, None, probe::cases())
    };
    print_line(out, &Header { format: format.into(), version: probe::VERSION, compiler })?;
    cases.iter().try_for_each(|case| print_line(out, case))?;
    Ok(Outcome::Passed)
}

fn print_line(out: &mut dyn Write, value: &impl serde::Serialize) -> std::io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    writeln!(out)
}

fn calibrate(args: &Args, settings: &Settings, path: &Path, out: &mut dyn Write) -> Exit {
    let calibration = probe::calibrate(settings, &Observations::read(path)?)?;
    if let Some(output) = &args.output {
        // An open setting at its default is left out, so that the file claims only what is known.
        let (defaults, best) = (Settings::new(Isa::C220).values(), calibration.best.values());
        let settled = |name: &str| {
            calibration
                .settings
                .iter()
                .any(|finding| finding.name == name && finding.fits.len() == 1)
        };
        calibration.best.save(output, |name| settled(name) || defaults[name] != best[name])?;
    }
    if args.json {
        let mut report = json!(calibration);
        (report["format"], report["version"]) =
            ("tilecosim-calibration".into(), probe::VERSION.into());
        print_line(out, &report)?;
    } else {
        print_report(out, &calibration)?;
    }
    Ok(if calibration.misfits.is_empty() { Outcome::Passed } else { Outcome::Failed })
}

fn print_report(out: &mut dyn Write, calibration: &Calibration) -> std::io::Result<()> {
    let Calibration { compiler, observations, settings, misfits, reserved_bits, .. } = calibration;
    let (fitting, compiler) = (observations - misfits.len(), compiler.escape_debug());
    writeln!(out, "{fitting} of {observations} observations fit (compiler {compiler})")?;
    for Finding { name, value, .. } in settings.iter().filter(|finding| finding.fits.len() == 1) {
        writeln!(out, "settled  {name}={value}")?;
    }
    for Finding { name, value, fits } in settings.iter().filter(|finding| finding.fits.len() > 1) {
        writeln!(out, "open     {name}={value}; these fit: {}", fits.join(", "))?;
    }
    for reserved in reserved_bits {
        let (bit, count, first) = (reserved.bit, reserved.lines.len(), reserved.lines[0]);
        writeln!(
            out,
            "reserved STATUS[{bit}] is set by {count} of the observations, first on line {first}"
        )?;
    }
    for misfit in misfits.iter().take(SHOWN_MISFITS) {
        print_misfit(out, misfit)?;
    }
    if misfits.len() > SHOWN_MISFITS {
        writeln!(
            out,
            "and {} more that do not fit; --json lists them",
            misfits.len() - SHOWN_MISFITS
        )?;
    }
    Ok(())
}

fn print_misfit(out: &mut dyn Write, misfit: &Misfit) -> std::io::Result<()> {
    let Misfit { line, observed: observed @ Case { op, inputs, ctrl, .. }, .. } = misfit;
    let answer = |out: Option<Hex>, status: Option<Hex>| match (out, status) {
        (_, None) => "an error".into(),
        (None, Some(status)) => format!("STATUS {status}"),
        (Some(out), Some(status)) => format!("{out}, STATUS {status}"),
    };
    let expected = answer(misfit.expected_out, misfit.expected_status);
    let actual = answer(observed.out, observed.status_after.filter(|_| !observed.error));
    let inputs: String = inputs.iter().map(|input| format!(" {input}")).collect();
    let ctrl = ctrl.map(|ctrl| format!(" under CTRL {ctrl}")).unwrap_or_default();
    let why =
        if misfit.conflicts { "conflicts with other observations" } else { "fits no settings" };
    writeln!(out, "line {line} {why}: {op}{inputs}{ctrl}: expected {expected}; observed {actual}")
}
