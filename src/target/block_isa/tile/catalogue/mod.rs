//! The catalogue of tile operations: the one description of each.
//!
//! An [`Entry`] gives an operation's revisions, operands, types and lane function, and
//! [`Catalogue::resolve`] decides whether a [`Request`] is legal and how it rounds and saturates.
//! The driver, `eval`, the stateless hooks, `gen` and coverage all ask here, so they agree.

mod cases;
mod entry;
mod question;
mod request;
mod scope;
pub mod types;

use once_cell::sync::Lazy;
use rustc_hash::FxHashMap;

use super::memory::Transfer;
use super::profile::TypeList;
use super::{Fields, Profile, illegal, map, memory, product, rearrange, reduce, special};
use crate::isa::{self, Revision};
use crate::num::DType;
use crate::settings::{Settings, StrayAttributes};
use crate::target::block_isa::Stop;
pub use entry::{Entry, Family};
pub use request::{Request, Resolved};

const FAMILIES: [&[Entry]; 6] = [
    map::ENTRIES,
    memory::ENTRIES,
    reduce::ENTRIES,
    rearrange::ENTRIES,
    special::ENTRIES,
    product::ENTRIES,
];

/// The entries of `revision`, in no particular order.
fn entries_in(revision: Revision) -> impl Iterator<Item = &'static Entry> {
    FAMILIES.into_iter().flatten().filter(move |entry| entry.revisions.contains(revision))
}

impl Entry {
    /// The entry of the operation `name` in `revision`.
    pub fn find(revision: Revision, name: &str) -> Option<&'static Self> {
        type Index = FxHashMap<&'static str, &'static Entry>;
        static BY_NAME: Lazy<[Index; Revision::ALL.len()]> = Lazy::new(|| {
            Revision::ALL.map(|revision| entries_in(revision).map(|it| (it.name, it)).collect())
        });
        BY_NAME[revision as usize].get(name).copied()
    }
}

/// The operations of one revision, under one set of settings.
#[derive(Clone, Copy, Debug)]
pub struct Catalogue<'a> {
    pub profile: &'static Profile,
    pub settings: &'a Settings,
}

impl<'a> Catalogue<'a> {
    /// The catalogue of the target of `settings`, if that target has tile blocks.
    pub fn of(settings: &'a Settings) -> Option<Self> {
        Some(Self { profile: Profile::of(settings.isa.revision()?), settings })
    }

    pub fn find(self, name: &str) -> Option<&'static Entry> {
        Entry::find(self.profile.revision, name)
    }

    /// Every operation, in the order of the instruction table.
    pub fn entries(self) -> impl Iterator<Item = &'static Entry> + use<> {
        let revision = self.profile.revision;
        let encoded = isa::operations().iter().filter(move |it| it.is_in(revision));
        encoded.filter_map(move |operation| Entry::find(revision, operation.name))
    }

    /// The types that BSTART may give `entry`.
    pub fn types(self, entry: &Entry) -> &'static [DType] {
        match (self.profile.type_list)(self.settings) {
            TypeList::Contract => entry.contract_types,
            TypeList::Asl => entry.asl_types,
            TypeList::Linx => entry.linx_types,
        }
    }

    /// What becomes of a field of B.DATR that an operation's page does not list.
    pub fn stray_attributes(self) -> StrayAttributes {
        match self.profile.stray_attributes_are_open {
            true => self.settings.linx_tiles.stray_attributes,
            false => StrayAttributes::Fault,
        }
    }

    /// The fields of B.DATR that reach `entry`.
    pub fn fields(self, entry: &Entry) -> Fields {
        match self.stray_attributes() {
            StrayAttributes::Apply => entry.fields | Fields::RMODE | Fields::SAT,
            StrayAttributes::Fault | StrayAttributes::Ignore => entry.fields,
        }
    }

    /// The result type, rounding and saturation of `request`, or the fault that it is.
    pub fn resolve(self, entry: &Entry, request: &Request) -> Result<Resolved, Stop> {
        let layout = request.attributes.conversion;
        let loads = matches!(entry.family, Family::Memory(Transfer::Load));
        let stores = matches!(entry.family, Family::Memory(Transfer::Store));
        if (layout.from.is_cube() && !stores) || (layout.to.is_cube() && !loads) {
            return Err(illegal(format_args!(
                "it takes no Layout {layout}: TLOAD alone enters a CUBE layout, and TSTORE leaves it"
            )));
        }
        self.check_type(entry, request.dtype)?;
        entry.family.resolve(self, entry, request)
    }

    fn check_type(self, entry: &Entry, dtype: DType) -> Result<(), Stop> {
        let allowed = self.types(entry);
        if allowed.contains(&dtype) {
            return Ok(());
        }
        let hint = match (self.profile.type_list)(self.settings) {
            TypeList::Contract if entry.asl_types.contains(&dtype) => {
                "; the ASL takes it, as does the setting tile_types=asl"
            }
            _ => "",
        };
        Err(illegal(format_args!("it takes {}, not {dtype}{hint}", types::listed(allowed, ", "))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_revision_has_one_entry_for_each_operation_that_it_encodes_and_no_other() {
        for revision in Revision::ALL {
            let encoded = isa::operations().iter().filter(|it| it.is_in(revision));
            let mut encoded: Vec<_> = encoded.map(|operation| operation.name).collect();
            let mut described: Vec<_> = entries_in(revision).map(|entry| entry.name).collect();
            encoded.sort_unstable();
            described.sort_unstable();
            assert_eq!(described, encoded, "{revision:?}");
        }
    }
}
