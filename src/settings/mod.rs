//! A target with the value of each of its named settings.

pub mod c220;
mod core;
mod file;
mod presets;
mod products;
pub mod scope;
pub mod search;
mod shapes;
mod tiles;
mod tolerances;
mod vector;
mod version;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use self::core::*;
use crate::Isa;
use crate::base::setting::{Group, Setting};
use crate::base::text;
use crate::num::{DType, Rounding, Summation};
use crate::{Error, Result};
pub use presets::{PRESET, Preset};
pub use products::*;
pub use scope::{Scope, Subject};
pub use shapes::*;
pub use tiles::*;
pub use tolerances::{Measure, Tables, Tolerances, check_ulps};
pub use vector::*;
pub use version::{fit_version_1, is_in_version_1};

/// Where a setting is kept: the number of its group, and its index there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Place {
    group: usize,
    index: usize,
}

/// A line of targets whose revisions leave the same points open, and so have the same settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lineage {
    Pto,
    Linx,
    C220,
}

impl Lineage {
    pub const fn of(isa: Isa) -> Self {
        match isa {
            Isa::Pto => Self::Pto,
            Isa::Linx => Self::Linx,
            Isa::C220 => Self::C220,
        }
    }
}

/// Declares the groups of settings, and the lineages that each applies to.
macro_rules! groups {
    ($($field:ident: $type:ty => $targets:pat),+ $(,)?) => {
        /// A target and its settings.
        #[derive(Clone, Debug, Default, PartialEq, Eq)]
        pub struct Settings {
            pub isa: Isa,
            /// Not a setting: only the diagnosis of a mismatch sets it.
            pub planted_error: crate::num::PlantedError,
            /// The values that hold only for some operations, widest scope first.
            pub limited: Arc<[scope::Limited]>,
            $(pub $field: $type),+
        }

        impl Settings {
            const GROUP_NAMES: &[&str] = &[$(stringify!($field)),+];

            /// The groups that the target has, each after its number.
            fn groups(&self) -> impl Iterator<Item = (usize, &dyn Group)> {
                [$(matches!(Lineage::of(self.isa), $targets).then_some(&self.$field as &dyn Group)),+]
                    .into_iter()
                    .enumerate()
                    .filter_map(|(number, group)| Some((number, group?)))
            }

            fn get_at(&self, place: Place) -> String {
                [$(&self.$field as &dyn Group),+][place.group].get(place.index)
            }

            fn set_at(&mut self, place: Place, value: &str) -> Result<()> {
                [$(&mut self.$field as &mut dyn Group),+][place.group].set(place.index, value)
            }

            /// Takes one setting's value from `other`.
            fn copy_at(&mut self, place: Place, other: &Self) {
                let copiers: &[fn(&mut Self, &Self, usize)] =
                    &[$(|to, from, index| to.$field.copy(index, &from.$field)),+];
                copiers[place.group](self, other, place.index)
            }
        }
    };
}

groups! {
    numeric: crate::num::Policy => Lineage::Pto | Lineage::Linx,
    core: CoreChoices => Lineage::Pto | Lineage::Linx,
    linx_core: LinxCoreChoices => Lineage::Linx,
    tiles: TileChoices => Lineage::Pto | Lineage::Linx,
    pto_tiles: PtoTileChoices => Lineage::Pto,
    linx_tiles: LinxTileChoices => Lineage::Linx,
    products: ProductChoices => Lineage::Pto | Lineage::Linx,
    adder: crate::num::Adder => Lineage::Pto | Lineage::Linx,
    pto_products: PtoProductChoices => Lineage::Pto,
    linx_products: LinxProductChoices => Lineage::Linx,
    reduce: ReduceChoices => Lineage::Pto | Lineage::Linx,
    rearrange: RearrangeChoices => Lineage::Pto,
    quantize: QuantizeChoices => Lineage::Pto,
    histogram: HistogramChoices => Lineage::Linx,
    system: SystemChoices => Lineage::Pto | Lineage::Linx | Lineage::C220,
    vector: VectorChoices => Lineage::Linx,
    c220: c220::Choices => Lineage::C220,
    tolerances: Tolerances => Lineage::Pto | Lineage::Linx | Lineage::C220,
    tables: Tables => Lineage::Pto | Lineage::Linx | Lineage::C220,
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
            table: self.tables.table,
        }
    }

    /// How a sum reduction adds floats of `dtype`. A `mode` that its instruction gives takes the
    /// place of `sum_round`.
    pub fn summation(&self, dtype: DType, mode: Option<Rounding>, saturate: bool) -> Summation {
        let env = self.env(mode.unwrap_or(self.adder.sum_round), saturate);
        Summation { adder: self.adder, order: self.products.sum_order, dtype, env }
    }

    /// The same for a matrix product, which in LinxISA has a `multiply_add` of its own.
    pub fn product_summation(
        &self,
        dtype: DType,
        mode: Option<Rounding>,
        saturate: bool,
    ) -> Summation {
        let mut summation = self.summation(dtype, mode, saturate);
        if Lineage::of(self.isa) == Lineage::Linx {
            summation.env.policy.multiply_add = self.linx_products.matrix_multiply_add;
        }
        summation
    }

    /// The settings that a file recorded. Those that it does not name have their defaults.
    pub fn recorded(isa: Isa, values: &BTreeMap<String, String>) -> Result<Self> {
        let mut settings = Self::new(isa);
        values.iter().try_for_each(|(name, value)| settings.set(name, value))?;
        Ok(settings)
    }

    /// Each setting of the target, with its value.
    pub fn list(&self) -> impl Iterator<Item = (Setting, String)> {
        self.groups().flat_map(|(_, group)| {
            group.settings().iter().enumerate().map(|(index, &setting)| (setting, group.get(index)))
        })
    }

    /// The values in force, as files record them.
    pub fn values(&self) -> BTreeMap<String, String> {
        let limited = self.limited.iter().map(|one| (one.scope.limit(one.name), one.value()));
        self.list().map(|(setting, value)| (setting.name.into(), value)).chain(limited).collect()
    }

    /// The value of `NAME`, or of `NAME@SCOPE` if that has been given one.
    pub fn get(&self, name: &str) -> Option<String> {
        let (name, scope) = scope::split_scope(name);
        let (place, setting) = self.find(name).ok()?;
        let scope = scope.map(Scope::parse).transpose().ok()?.unwrap_or_default();
        let limited = self.limited.iter().find(|it| it.name == setting.name && it.scope == scope);
        limited.map(|it| it.value()).or((scope == Scope::default()).then(|| self.get_at(place)))
    }

    /// Whether [`set`](Self::set) takes this name.
    pub fn knows(&self, name: &str) -> bool {
        text::same_name(name, PRESET) || self.find(scope::split_scope(name).0).is_ok()
    }

    /// Changes one setting, or all those of a preset. The name may be limited, as `NAME@SCOPE`.
    /// A name that the target lacks is an error.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        if text::same_name(name, PRESET) {
            return self.apply_preset(value).map_err(|error| error.at(PRESET));
        }
        self.set_in_scope(name, value, false)
    }

    fn find(&self, name: &str) -> Result<(Place, Setting)> {
        let found = self.groups().find_map(|(group, values)| {
            let settings = values.settings();
            let index = settings.iter().position(|setting| text::same_name(setting.name, name))?;
            Some((Place { group, index }, settings[index]))
        });
        found.ok_or_else(|| {
            let (isa, name) = (self.isa, text::quoted(name));
            Error::usage(format_args!(
                "{isa} has no setting {name}; `tilecosim settings --isa {isa}` lists them"
            ))
        })
    }

    /// Applies `NAME=VALUE`.
    pub fn assign(&mut self, assignment: &str) -> Result<()> {
        let (name, value) = text::assignment(assignment)?;
        self.set(name, value)
    }
}
