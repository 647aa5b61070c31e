//! What the commands share: their outcome and the options that pick a target.

use std::path::PathBuf;

use tilecosim::base::text::printable;
use tilecosim::settings::Settings;
use tilecosim::{Error, Isa};

/// A command's verdict: exit code 0 or 1.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Passed,
    Failed,
}

/// Why a command gave no verdict: exit code 2.
#[derive(Debug, thiserror::Error)]
pub enum Trouble {
    #[error(transparent)]
    Input(#[from] tilecosim::Error),
    /// Standard output could not be written. Other files use [`tilecosim::Error::io`].
    #[error(transparent)]
    Output(#[from] std::io::Error),
}

pub type Exit = Result<Outcome, Trouble>;

#[derive(clap::Args)]
pub struct Target {
    /// The target: pto-0.58.3 (the default), linx-0.56 or c220
    #[arg(long)]
    pub isa: Option<Isa>,
    /// Change a named setting; `tilecosim settings` lists them
    #[arg(long, value_name = "NAME=VALUE")]
    setting: Vec<String>,
    /// Read settings from a file, before any --setting
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
}

impl Target {
    pub fn is_given(&self) -> bool {
        self.isa.is_some() || !self.setting.is_empty() || self.settings.is_some()
    }

    /// The chosen target's defaults, changed as the options say.
    pub fn settings(&self) -> tilecosim::Result<Settings> {
        self.change(Settings::new(self.isa.unwrap_or_default()))
    }

    /// Refuses an --isa that is not the one that a file was recorded for.
    pub fn require(&self, recorded: Isa) -> tilecosim::Result<()> {
        let other = self.isa.filter(|&other| other != recorded);
        let refusal =
            |other| Error::usage(format_args!("it was recorded for {recorded}, not {other}"));
        other.map(refusal).map_or(Ok(()), Err)
    }

    /// `settings`, changed as the options say.
    pub fn change(&self, mut settings: Settings) -> tilecosim::Result<Settings> {
        if let Some(path) = &self.settings {
            settings.load(path)?;
        }
        self.setting.iter().try_for_each(|assignment| settings.assign(assignment))?;
        settings.check_scopes()?;
        Ok(settings)
    }
}

/// Prints a value for people, with nothing that a terminal would obey, or as one line of JSON.
pub fn print<T>(out: &mut dyn std::io::Write, value: &T, json: bool) -> Result<(), Trouble>
where
    T: std::fmt::Display + serde::Serialize,
{
    match json {
        true => serde_json::to_writer(&mut *out, value).map_err(std::io::Error::from)?,
        false => out.write_all(printable(&value.to_string()).as_bytes())?,
    }
    Ok(writeln!(out)?)
}
