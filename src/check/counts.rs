//! The kinds of effect, which of them a bench observes, and how much of each was checked.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::base::setting::Value;

crate::choice! {
    /// A kind of effect.
    pub enum Effect {
        Pc = "pc", Word = "word", NextPc = "next_pc", Reg = "reg", Flags = "flags",
        Status = "status", Trap = "trap", Load = "load", Store = "store", Tile = "tile",
    }
}

/// The kinds of effect that a DUT must report. Whatever it does report is compared in any case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Observed {
    required: u16,
    /// The kinds of data of which it may report some bytes and not others. Of any other kind, one
    /// byte makes all of them required.
    partial: u16,
}

impl Observed {
    /// Everything that changes architectural state.
    pub const DEFAULT: Self =
        Self::of(&[Effect::Reg, Effect::Status, Effect::Trap, Effect::Store, Effect::Tile]);

    pub const fn of(effects: &[Effect]) -> Self {
        match effects {
            [] => Self { required: 0, partial: 0 },
            [first, rest @ ..] => Self::of(rest).with(*first, true),
        }
    }

    #[inline]
    pub fn has(self, effect: Effect) -> bool {
        self.required >> effect as u16 & 1 == 1
    }

    /// The same, with one kind put in or left out.
    #[inline]
    #[must_use]
    pub const fn with(self, effect: Effect, observed: bool) -> Self {
        let others = self.required & !(1 << effect as u16);
        Self { required: others | (observed as u16) << effect as u16, ..self }
    }

    /// The same, where only the reported part of one kind is compared, and the rest is not observed.
    #[must_use]
    pub fn with_part_of(self, effect: Effect) -> Self {
        Self { partial: self.partial | 1 << effect as u16, ..self.with(effect, false) }
    }

    /// The kinds of which a part is enough.
    #[inline]
    pub fn partial(self) -> Self {
        Self { required: self.partial, partial: 0 }
    }
}

impl Value for Observed {
    const NAMES: &'static [&'static str] = Effect::NAMES;

    fn parse(text: &str) -> Result<Self> {
        let names = text.split(',').filter(|name| !crate::base::text::same_name(name, "none"));
        Ok(Self::of(&names.map(Effect::parse).collect::<Result<Vec<_>>>()?))
    }

    fn show(&self) -> String {
        let effects = Effect::ALL.iter().filter(|&&effect| self.has(effect));
        let names: Vec<_> = effects.map(|effect| effect.name()).collect();
        if names.is_empty() { "none".into() } else { names.join(",") }
    }
}

/// How much of one kind of effect was checked: bytes of tiles and memory, values of the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    pub compared: u64,
    /// Don't-cares.
    pub masked: u64,
    /// Of those compared, the ones that differed under a waiver.
    pub waived: u64,
    /// Lanes, not bytes, that differed within a ULP tolerance.
    pub tolerated: u64,
    /// Expected, but of a kind that the bench does not report.
    pub not_observed: u64,
}

impl Tally {
    /// Each figure by name.
    pub fn figures(&self) -> [(&'static str, u64); 5] {
        [
            ("compared", self.compared),
            ("masked", self.masked),
            ("waived", self.waived),
            ("tolerated", self.tolerated),
            ("not_observed", self.not_observed),
        ]
    }
}

/// A tally for each kind of effect.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "BTreeMap<Effect, Tally>", into = "BTreeMap<Effect, Tally>")]
pub struct Counts([Tally; Effect::ALL.len()]);

impl Counts {
    pub fn iter(&self) -> impl Iterator<Item = (Effect, Tally)> {
        Effect::ALL.iter().copied().zip(self.0)
    }

    /// Adds another run's counts.
    pub fn merge(&mut self, other: &Self) {
        for (ours, theirs) in self.0.iter_mut().zip(other.0) {
            ours.compared = ours.compared.saturating_add(theirs.compared);
            ours.masked = ours.masked.saturating_add(theirs.masked);
            ours.waived = ours.waived.saturating_add(theirs.waived);
            ours.tolerated = ours.tolerated.saturating_add(theirs.tolerated);
            ours.not_observed = ours.not_observed.saturating_add(theirs.not_observed);
        }
    }
}

impl Index<Effect> for Counts {
    type Output = Tally;

    #[inline]
    fn index(&self, effect: Effect) -> &Tally {
        &self.0[effect as usize]
    }
}

impl IndexMut<Effect> for Counts {
    #[inline]
    fn index_mut(&mut self, effect: Effect) -> &mut Tally {
        &mut self.0[effect as usize]
    }
}

impl From<BTreeMap<Effect, Tally>> for Counts {
    fn from(map: BTreeMap<Effect, Tally>) -> Self {
        Self(std::array::from_fn(|index| map.get(&Effect::ALL[index]).copied().unwrap_or_default()))
    }
}

impl From<Counts> for BTreeMap<Effect, Tally> {
    fn from(counts: Counts) -> Self {
        counts.iter().collect()
    }
}

/// Each figure that is not zero, on a new line, with its kinds of effect.
impl std::fmt::Display for Counts {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        for (index, (name, _)) in Tally::default().figures().into_iter().enumerate() {
            let parts = self.iter().filter_map(|(effect, tally)| {
                let count = tally.figures()[index].1;
                let unit = match name {
                    "tolerated" => " lanes",
                    _ if effect >= Effect::Load => " bytes",
                    _ => "",
                };
                (count > 0).then(|| format!("{effect} {count}{unit}"))
            });
            let parts = parts.collect::<Vec<_>>().join(", ");
            if !parts.is_empty() {
                write!(out, "\n  {}: {parts}", name.replace('_', " "))?;
            }
        }
        Ok(())
    }
}
