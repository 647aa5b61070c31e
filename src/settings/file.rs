//! Files of settings.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::scope::{TABLE, split_scope};
use super::{PRESET, Settings, fit_version_1};
use crate::base::{file, text};
use crate::{Error, Isa, Result};

const FORMAT: &str = "tilecosim-settings";
const NEWEST_VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SettingsFile {
    format: String,
    version: u32,
    isa: Isa,
    settings: BTreeMap<String, serde_json::Value>,
}

impl Settings {
    /// Applies a settings file, which must be for this target.
    pub fn load(&mut self, path: &Path) -> Result<()> {
        let json = file::read_text(path)?;
        let folder = path.parent().unwrap_or(Path::new(""));
        self.apply_file(&json, folder).map_err(|error| error.at(path.display()))
    }

    fn apply_file(&mut self, json: &str, folder: &Path) -> Result<()> {
        let stored: SettingsFile = file::versioned(json, FORMAT, NEWEST_VERSION)?;
        if stored.isa != self.isa {
            let (theirs, ours) = (stored.isa, self.isa);
            return Err(Error::usage(format_args!("these settings are for {theirs}, not {ours}")));
        }
        // JSON objects have no order, so the preset goes first and the rest may override it.
        let mut entries: Vec<_> = stored.settings.iter().collect();
        entries.sort_by_key(|(name, _)| !text::same_name(name, PRESET));
        entries.into_iter().try_for_each(|(name, value)| {
            let value = value.as_str().map_or_else(|| value.to_string(), String::from);
            if text::same_name(split_scope(name).0, TABLE) && !text::same_name(&value, "none") {
                return self.set(name, &folder.join(value).to_string_lossy());
            }
            self.set(name, &value)
        })
    }

    /// Writes a settings file with the values of the settings that `keep` accepts by name.
    pub fn save(&self, path: &Path, keep: impl Fn(&str) -> bool) -> Result<()> {
        let mut kept = self.values();
        kept.retain(|name, _| keep(name));
        let stored = SettingsFile {
            format: FORMAT.into(),
            version: if fit_version_1(self.isa, &kept) { 1 } else { NEWEST_VERSION },
            isa: self.isa,
            settings: kept.into_iter().map(|(name, value)| (name, value.into())).collect(),
        };
        file::replace_json(path, &stored)
    }
}
