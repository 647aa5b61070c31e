//! What `fit` says, for people and as JSON.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::Path;

use serde::Serialize;
use tilecosim::base::text::{plural, printable};
use tilecosim::settings::Settings;
use tilecosim::{Isa, Result};

use super::Fitting;

/// The misses that the text lists. The JSON lists them all.
const SHOWN_MISSES: usize = 20;

#[derive(Serialize)]
struct Sought {
    name: String,
    value: String,
    /// Each value that is part of a best fit. With more than one, the setting stays open.
    fits: Vec<String>,
}

#[derive(Serialize)]
struct Miss {
    place: String,
    difference: String,
}

#[derive(Serialize)]
pub struct Report {
    format: &'static str,
    version: u32,
    isa: Isa,
    /// Whether the settings explain the whole file.
    pub fits: bool,
    studied: usize,
    /// Those that differ from the target's defaults.
    settings: BTreeMap<String, String>,
    sought: Vec<Sought>,
    misses: Vec<Miss>,
    /// The search for an adder reached its limit before it had tried every design.
    cut_short: bool,
    #[serde(skip)]
    noun: &'static str,
    #[serde(skip)]
    best: Settings,
}

impl Report {
    pub fn of(Fitting { fit, noun, studied, misses }: Fitting) -> Self {
        let defaults = Settings::new(fit.settings.isa).values();
        let mut settings = fit.settings.values();
        settings.retain(|name, value| defaults.get(name) != Some(value));
        let mut sought: Vec<Sought> = Vec::new();
        for (scope, finding) in fit.findings {
            let name = scope.limit(finding.name);
            // Two searches of one setting each leave only the values that their own data allows.
            match sought.iter_mut().find(|known| known.name == name) {
                Some(known) => {
                    known.fits.retain(|it| finding.fits.contains(it) || *it == known.value)
                }
                None => sought.push(Sought { name, value: finding.value, fits: finding.fits }),
            }
        }
        Self {
            format: "tilecosim-fit",
            version: 1,
            isa: fit.settings.isa,
            fits: misses.is_empty(),
            studied,
            settings,
            sought,
            misses: misses
                .into_iter()
                .map(|(place, difference)| Miss { place, difference })
                .collect(),
            cut_short: fit.is_cut_short,
            noun,
            best: fit.settings,
        }
    }

    /// Writes the settings that differ from the defaults.
    pub fn save(&self, path: &Path) -> Result<()> {
        self.best.save(path, |name| self.settings.contains_key(name))
    }
}

/// The values, with each run of three or more numbers as its ends.
fn ranges(values: &[String]) -> String {
    let follows = |a: &String, b: &String| a.parse::<u32>().is_ok_and(|a| b.parse() == Ok(a + 1));
    let runs = values.chunk_by(follows).map(|run| match run {
        [first, _, .., last] => format!("{first} to {last}"),
        _ => run.join(", "),
    });
    runs.collect::<Vec<_>>().join(", ")
}

impl Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let words: Vec<_> =
            self.settings.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let words =
            if words.is_empty() { "the defaults".into() } else { printable(&words.join(" ")) };
        let all = plural(self.studied as u64, self.noun);
        if !self.fits {
            write!(
                out,
                "NO FIT: the nearest settings miss {} of {all}\n  {words}",
                self.misses.len()
            )?;
            for Miss { place, difference } in self.misses.iter().take(SHOWN_MISSES) {
                let lead =
                    if difference.starts_with(place.as_str()) { "" } else { &format!("{place}: ") };
                write!(out, "\n{lead}{}", printable(difference))?;
            }
            if self.misses.len() > SHOWN_MISSES {
                write!(out, "\nand {} more; --json lists them", self.misses.len() - SHOWN_MISSES)?;
            }
        } else {
            write!(out, "FIT: these settings give all of {all}\n  {words}")?;
            for Sought { name, value, .. } in self.sought.iter().filter(|it| it.fits.len() == 1) {
                write!(out, "\nsettled  {name}={value}")?;
            }
            for Sought { name, value, fits } in self.sought.iter().filter(|it| it.fits.len() > 1) {
                write!(out, "\nopen     {name}={value}; these fit: {}", ranges(fits))?;
            }
            write!(out, "\nNothing was learnt of the other settings.")?;
        }
        if self.cut_short {
            write!(out, "\nThe sums are so long that some adders were not tried.")?;
        }
        Ok(())
    }
}
