//! `tilecosim settings`.

use std::io::Write;

use crate::cli::common::{Exit, Outcome, Target};
use serde_json::json;
use tilecosim::Isa;
use tilecosim::settings::{Preset, Settings};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Exit {
    let settings = args.target.settings()?;
    let isa = settings.isa;
    for ((setting, value), (_, default)) in settings.list().zip(Settings::new(isa).list()) {
        let (name, values, reason) = (setting.name, setting.values, setting.reason);
        if args.json {
            let row = json!({"isa": isa, "name": name, "value": value, "default": default,
                "values": values, "reason": reason});
            writeln!(out, "{row}")?;
        } else {
            let values = if values.is_empty() { setting.form.into() } else { values.join(", ") };
            writeln!(out, "{name}={value}\n    {values}; default {default}\n    {reason}")?;
        }
    }
    for limited in settings.limited.iter() {
        let (name, value) = (limited.scope.limit(limited.name), limited.value());
        match args.json {
            true => writeln!(out, "{}", json!({"isa": isa, "name": name, "value": value}))?,
            false => writeln!(out, "{name}={value}")?,
        }
    }
    for preset in Preset::all(isa).filter(|_| !args.json) {
        writeln!(out, "preset={}\n    {}\n    {}", preset.name, preset.settings, preset.follows)?;
    }
    if args.target.isa.is_none() && !args.json {
        let others = Isa::ALL.iter().filter(|&&other| other != isa).map(|other| other.name());
        let others = others.collect::<Vec<_>>().join(" or ");
        writeln!(out, "\nThese are the settings of {isa}. For {others}, add --isa.")?;
    }
    Ok(Outcome::Passed)
}
