//! A target with the value of each of its named settings.

pub mod c220;
mod core;
mod presets;
mod products;
mod shapes;
mod tiles;
mod tolerances;

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

pub use self::core::*;
use crate::Isa;
use crate::base::setting::{Group, Setting};
use crate::base::{file, text};
use crate::{Error, Result};
pub use presets::{PRESET, Preset};
pub use products::*;
pub use shapes::*;
pub use tiles::*;
pub use tolerances::Tolerances;

/// Declares the groups of settings, and the targets that each applies to.
macro_rules! groups {
    ($($field:ident: $type:ty => $targets:pat),+ $(,)?) => {
        /// A target and its settings.
        #[derive(Clone, Debug, Default, PartialEq, Eq)]
        pub struct Settings {
            pub isa: Isa,
            /// Not a setting: only the diagnosis of a mismatch sets it.
            pub planted_error: crate::num::PlantedError,
            $(pub $field: $type),+
        }

        impl Settings {
            fn groups(&self) -> impl Iterator<Item = &dyn Group> {
                [$(matches!(self.isa, $targets).then_some(&self.$field as &dyn Group)),+]
                    .into_iter()
                    .flatten()
            }

            fn groups_mut(&mut self) -> impl Iterator<Item = &mut dyn Group> {
                [$(matches!(self.isa, $targets).then_some(&mut self.$field as &mut dyn Group)),+]
                    .into_iter()
                    .flatten()
            }
        }
    };
}

groups! {
    numeric: crate::num::Policy => Isa::Pto | Isa::Linx,
    core: CoreChoices => Isa::Pto | Isa::Linx,
    linx_core: LinxCoreChoices => Isa::Linx,
    tiles: TileChoices => Isa::Pto | Isa::Linx,
    pto_tiles: PtoTileChoices => Isa::Pto,
    linx_tiles: LinxTileChoices => Isa::Linx,
    products: ProductChoices => Isa::Pto | Isa::Linx,
    pto_products: PtoProductChoices => Isa::Pto,
    linx_products: LinxProductChoices => Isa::Linx,
    reduce: ReduceChoices => Isa::Pto | Isa::Linx,
    rearrange: RearrangeChoices => Isa::Pto,
    quantize: QuantizeChoices => Isa::Pto,
    histogram: HistogramChoices => Isa::Linx,
    c220: c220::Choices => Isa::C220,
    tolerances: Tolerances => Isa::Pto | Isa::Linx | Isa::C220,
}

impl Settings {
    /// The defaults of a target.
    pub fn new(isa: Isa) -> Self {
        Self { isa, ..Self::default() }
    }

    /// The numeric environment of an operation with this mode and saturation.
    pub fn env(&self, rounding: crate::num::Rounding, saturate: bool) -> crate::num::Env {
        crate::num::Env {
            rounding,
            saturate,
            policy: self.numeric,
            planted_error: self.planted_error,
        }
    }

    /// The settings that a file recorded. Those that it does not name have their defaults.
    pub fn recorded(isa: Isa, values: &BTreeMap<String, String>) -> Result<Self> {
        let mut settings = Self::new(isa);
        values.iter().try_for_each(|(name, value)| settings.set(name, value))?;
        Ok(settings)
    }

    /// Each setting of the target, with its value.
    pub fn list(&self) -> impl Iterator<Item = (Setting, String)> {
        self.groups().flat_map(|group| {
            group.settings().iter().enumerate().map(|(index, &setting)| (setting, group.get(index)))
        })
    }

    /// The values in force, as files record them.
    pub fn values(&self) -> BTreeMap<String, String> {
        self.list().map(|(setting, value)| (setting.name.into(), value)).collect()
    }

    /// Whether [`set`](Self::set) takes this name.
    pub fn knows(&self, name: &str) -> bool {
        let mut names = self.list().map(|(setting, _)| setting.name).chain([PRESET]);
        names.any(|known| text::same_name(known, name))
    }

    /// Changes one setting, or all those of a preset. A name that the target lacks is an error.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        if text::same_name(name, PRESET) {
            return self.apply_preset(value).map_err(|error| error.at(PRESET));
        }
        let isa = self.isa;
        for group in self.groups_mut() {
            let named = |setting: &Setting| text::same_name(setting.name, name);
            if let Some(index) = group.settings().iter().position(named) {
                return group.set(index, value).map_err(|error| error.at(name.trim()));
            }
        }
        Err(Error::usage(format_args!(
            "{isa} has no setting {}; `tilecosim settings --isa {isa}` lists them",
            text::quoted(name)
        )))
    }

    /// Applies `NAME=VALUE`.
    pub fn assign(&mut self, assignment: &str) -> Result<()> {
        let (name, value) = text::assignment(assignment)?;
        self.set(name, value)
    }

    /// Applies a settings file, which must be for this target.
    pub fn load(&mut self, path: &Path) -> Result<()> {
        let json = file::read_text(path)?;
        let mut apply = || {
            let stored: SettingsFile = file::versioned(&json, FORMAT, VERSION)?;
            if stored.isa != self.isa {
                let (theirs, ours) = (stored.isa, self.isa);
                return Err(Error::usage(format_args!(
                    "these settings are for {theirs}, not {ours}"
                )));
            }
            // JSON objects have no order, so the preset goes first and the rest may override it.
            let mut entries: Vec<_> = stored.settings.iter().collect();
            entries.sort_by_key(|(name, _)| !text::same_name(name, PRESET));
            entries.into_iter().try_for_each(|(name, value)| match value {
                serde_json::Value::String(value) => self.set(name, value),
                value => self.set(name, &value.to_string()),
            })
        };
        apply().map_err(|error| error.at(path.display()))
    }

    /// Writes a settings file with the values of the settings that `keep` accepts by name.
    pub fn save(&self, path: &Path, keep: impl Fn(&str) -> bool) -> Result<()> {
        let kept = self.values().into_iter().filter(|(name, _)| keep(name));
        let settings = kept.map(|(name, value)| (name, value.into())).collect();
        let stored =
            SettingsFile { format: FORMAT.into(), version: VERSION, isa: self.isa, settings };
        file::replace_json(path, &stored)
    }
}

const FORMAT: &str = "tilecosim-settings";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SettingsFile {
    format: String,
    version: u32,
    isa: Isa,
    settings: BTreeMap<String, serde_json::Value>,
}
