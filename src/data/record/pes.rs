//! The effects of a tile block on each PE, where one instruction stream drives several.

use std::borrow::Cow;

use once_cell::sync::Lazy;

use super::Effects;
use crate::data::Spans;

/// How many PEs a core has.
pub const PE_COUNT: usize = 4;

/// The effects on one PE other than the first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OtherPe {
    pub pe: u8,
    /// Whether the bench reports this PE.
    pub is_observed: bool,
    pub effects: Effects,
}

impl Effects {
    /// The effects on one PE. Those on PE 0 are this record's own.
    pub fn of_pe(&self, pe: u8) -> &Self {
        static NONE: Lazy<Effects> = Lazy::new(Effects::default);
        let found = self.by_pe().find(|&(number, _)| number == pe);
        found.map_or(&NONE, |(_, effects)| effects)
    }

    /// As [`of_pe`](Self::of_pe), and makes room for a PE that has no effects yet.
    #[inline]
    pub fn of_pe_mut(&mut self, pe: u8) -> &mut Self {
        if pe == 0 {
            return self;
        }
        let index = self.other_pes.iter().position(|other| other.pe == pe).unwrap_or_else(|| {
            self.other_pes.push(OtherPe { pe, is_observed: true, effects: Self::default() });
            self.other_pes.len() - 1
        });
        &mut self.other_pes[index].effects
    }

    /// PE 0's effects, then those of each other PE that has any and is observed.
    pub fn by_pe(&self) -> impl Iterator<Item = (u8, &Self)> {
        let others = self.other_pes.iter().filter(|other| other.is_observed);
        std::iter::once((0, self)).chain(others.map(|other| (other.pe, &other.effects)))
    }

    /// The effects on every PE, observed or not.
    #[inline]
    pub fn on_every_pe(&self) -> impl Iterator<Item = &Self> + Clone {
        std::iter::once(self).chain(self.other_pes.iter().map(|other| &other.effects))
    }

    /// The stores of every PE.
    pub fn all_stores(&self) -> Cow<'_, Spans> {
        let mut all = Cow::Borrowed(&self.stores);
        for run in self.other_pes.iter().flat_map(|other| other.effects.stores.runs()) {
            all.to_mut().push(run.at, run.bytes, run.unknown);
        }
        all
    }

    /// The effects on each PE that the bench does not report.
    pub fn unobserved(&self) -> impl Iterator<Item = &Self> {
        let others = self.other_pes.iter().filter(|other| !other.is_observed);
        std::iter::repeat_n(self, self.twins.into()).chain(others.map(|other| &other.effects))
    }
}
