//! Hands a pair of rows to the one comparer, less what only one of the traces could show.

use std::borrow::Cow;

use super::row::{self, Body, Record, Row};
use tilecosim::Isa;
use tilecosim::check::{self, Counts, Difference, Effect, Observed, Rules};
use tilecosim::data::record::{Effects, Instruction};
use tilecosim::formats::linxcore::keys::{self, Key, KeySet, indices};
use tilecosim::formats::linxcore::{Commit, Value};

/// How the rows of the two traces are set against each other.
pub struct Pairing {
    pub isa: Isa,
    pub bounds: tilecosim::check::Bounds,
    pub ignored: Observed,
    /// The keys that are never compared.
    pub skipped: KeySet,
    /// Whether the traces are of two dialects, and if so which of them leave out queue pushes.
    pub mixed: Option<[bool; 2]>,
    /// The effects of the last two rows of keys.
    pub scratch: [Effects; 2],
}

/// How two rows compare.
#[derive(Default)]
pub struct Ruling {
    pub differences: Vec<Difference>,
    /// The keys that were compared, and those that differ.
    pub compared: KeySet,
    pub keys: KeySet,
    /// The differences that only a key shows, with that key.
    pub by_key: Vec<(Difference, usize)>,
}

const ALL: Observed = Observed::of(Effect::ALL);

impl Pairing {
    /// Whether two rows are at the same instruction, whatever it did.
    pub fn same_place(&self, expected: &Row, actual: &Row) -> bool {
        (expected.pc == actual.pc || self.ignored.has(Effect::Pc))
            && match (&expected.body, &actual.body) {
                _ if self.ignored.has(Effect::Word) => true,
                (Body::Keys(ours), Body::Keys(theirs)) => {
                    ours.differing(theirs, ours.live & theirs.live & Key::Insn.bit()) == 0
                }
                (Body::Record(ours), Body::Record(theirs)) => {
                    word_difference(ours, theirs).is_none()
                }
                _ => false,
            }
    }

    pub fn same(&mut self, expected: &Row, actual: &Row) -> bool {
        self.same_place(expected, actual)
            && self.rule(expected, actual, &mut Counts::default()).differences.is_empty()
    }

    #[inline]
    pub fn rule(&mut self, expected: &Row, actual: &Row, counts: &mut Counts) -> Ruling {
        let mut ruling = Ruling::default();
        if !self.ignored.has(Effect::Pc) {
            counts[Effect::Pc].compared += 1;
            if expected.pc != actual.pc {
                ruling.differences.push(Difference::of_values(Effect::Pc, expected.pc, actual.pc));
            }
        }
        match (&expected.body, &actual.body) {
            (Body::Keys(ours), Body::Keys(theirs)) => self.keys(ours, theirs, counts, &mut ruling),
            (Body::Record(ours), Body::Record(theirs)) => {
                let has_words = ours.instruction.is_some() && theirs.instruction.is_some();
                if has_words && !self.ignored.has(Effect::Word) {
                    counts[Effect::Word].compared += 1;
                    if let Some(difference) = word_difference(ours, theirs) {
                        ruling.differences.push(difference);
                    }
                }
                ruling.differences.append(&mut self.records(ours, theirs, counts));
            }
            _ => unreachable!("both sides give keys, or both give records"),
        }
        ruling
    }

    fn records(&self, expected: &Record, actual: &Record, counts: &mut Counts) -> Vec<Difference> {
        let shows =
            |own: &Record, other: &Record| own.gaps.narrow(own.shows, &own.effects, &other.effects);
        let (expected_shows, mut given) = (shows(expected, actual), Cow::Borrowed(&actual.effects));
        for &effect in Effect::ALL.iter().filter(|&&effect| !expected_shows.has(effect)) {
            let amount = row::amount(&given, effect);
            if amount > 0 && row::amount(&expected.effects, effect) == 0 {
                counts[effect].not_observed += amount;
                row::remove(given.to_mut(), effect);
            }
        }
        let partial = expected_shows.partial();
        if partial != Observed::of(&[]) {
            given = Cow::Owned(check::reported_part(&given, &expected.effects, partial, counts));
        }
        // A result that both traces lack is no difference, but it has not been checked either.
        if let Some(modelled) = &expected.modelled {
            for effect in [Effect::Reg, Effect::Store, Effect::Tile] {
                let is_lacking = |record: &Record| row::amount(&record.effects, effect) == 0;
                if is_lacking(expected) && is_lacking(actual) && !self.ignored.has(effect) {
                    counts[effect].not_observed += row::amount(&modelled.step.own, effect);
                }
            }
        }
        if expected.effects.omits_trap_argument {
            given.to_mut().omits_trap_argument = true;
        }
        let rules = Rules { observed: shows(actual, expected), bounds: self.bounds.clone() };
        check::compare(&expected.effects, &given, &rules, counts).differences
    }

    #[inline]
    fn keys(&mut self, ours: &Commit, theirs: &Commit, counts: &mut Counts, ruling: &mut Ruling) {
        let mut usable = ours.present & theirs.present & !self.skipped;
        if let Some(hides_pushes) = self.mixed {
            // Each writer has its own idea of which operands are sources.
            usable &= !keys::SOURCE_FLAGS;
            let hidden = |hides: bool, own: &Commit, other: &Commit| {
                hides && own.get(Key::WbValid) == Some(0) && other.pushes()
            };
            if hidden(hides_pushes[0], ours, theirs) || hidden(hides_pushes[1], theirs, ours) {
                usable &= !keys::WRITES;
                counts[Effect::Reg].not_observed += 1;
            }
        }
        ruling.compared = usable & ours.live & theirs.live;
        ruling.keys = ours.differing(theirs, ruling.compared);
        counts[Effect::Word].compared += u64::from(usable & Key::Insn.bit() != 0);

        let guess = || [ours, theirs].iter().any(|commit| commit.seems_to_store(self.isa));
        let stores = ours.stores().or(theirs.stores()).unwrap_or_else(guess);
        for (commit, effects) in [ours, theirs].into_iter().zip(&mut self.scratch) {
            effects.clear();
            let own = commit.stores().filter(|_| usable & Key::MemIsStore.bit() != 0);
            commit.report(usable, own.unwrap_or(stores), effects).expect("one row fits any limit");
            let next_pc = commit.get(Key::NextPc).filter(|_| usable & Key::NextPc.bit() != 0);
            effects.next_pc = next_pc.map(Into::into);
        }
        let rules = Rules { observed: ALL, bounds: self.bounds.clone() };
        let found = check::compare(&self.scratch[0], &self.scratch[1], &rules, counts).differences;
        if ruling.keys != 0 {
            ruling.differences.extend(found);
            key_differences(ours, theirs, stores, ruling);
        }
    }
}

/// Adds a difference for each key that differs in a kind of effect where the comparer found none.
#[cold]
fn key_differences(ours: &Commit, theirs: &Commit, stores: bool, ruling: &mut Ruling) {
    let found = Vec::from_iter(ruling.differences.iter().map(|difference| difference.effect));
    for index in indices(ruling.keys) {
        let effect = keys::effect(index, stores);
        let [expected, actual] = [ours, theirs].map(|commit| match commit.value(index) {
            Value::Number(number) => number,
            Value::Text(_) => 0,
        });
        let difference = Difference::of_values(effect, expected, actual);
        if index == Key::Insn as usize {
            ruling.differences.insert(usize::from(found.contains(&Effect::Pc)), difference);
        } else if !found.contains(&effect) {
            ruling.by_key.push((difference.clone(), index));
            ruling.differences.push(difference);
        }
    }
}

/// Two lines of assembly that differ give a difference with no values.
fn word_difference(expected: &Record, actual: &Record) -> Option<Difference> {
    let plain = |text: &str| text.replace(char::is_whitespace, "").to_ascii_uppercase();
    match (expected.instruction.as_ref()?, actual.instruction.as_ref()?) {
        (ours, theirs) if ours == theirs => None,
        (Instruction::Word { value: ours, .. }, Instruction::Word { value: theirs, .. }) => {
            Some(Difference::of_values(Effect::Word, *ours, *theirs))
        }
        (Instruction::Text(ours), Instruction::Text(theirs)) if plain(ours) == plain(theirs) => {
            None
        }
        _ => Some(Difference::of_values(Effect::Word, 0, 0)),
    }
}
