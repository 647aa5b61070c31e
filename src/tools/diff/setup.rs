//! The start and the end of a diff: its options, and the account of what it compared.

use std::collections::VecDeque;

use super::Diff;
use super::events::Events;
use super::output::{Outcome, Trace};
use super::pairing::Pairing;
use super::shadow::{Role, Shadow};
use super::side::{Rows, Side};
use tilecosim::base::text::{number, quoted, same_name};
use tilecosim::check::{Effect, Observed};
use tilecosim::cosim::{self, Summary};
use tilecosim::formats::linxcore::Source;
use tilecosim::formats::linxcore::keys::{self, Key, KeySet, Keys, set};
use tilecosim::{Error, Result};

/// What to compare, and how far.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Options {
    /// Leave out a key, such as next_pc, or a kind of effect, such as load
    #[arg(long, value_name = "KEY", value_delimiter = ',')]
    pub ignore: Vec<String>,
    /// Start each trace at its first row with this pc
    #[arg(long, value_name = "PC", value_parser = number)]
    pub start_pc: Option<u64>,
    /// End each trace after its first row with this pc
    #[arg(long, value_name = "PC", value_parser = number)]
    pub stop_pc: Option<u64>,
    /// Stop after this many differences; 0 is no limit
    #[arg(long, value_name = "N", default_value = "10", value_parser = number)]
    pub limit: u64,
    /// Compare only this many rows of EXPECTED
    #[arg(long, value_name = "N", value_parser = number)]
    pub max_rows: Option<u64>,
    /// Drop the first of the two rows that QEMU logs for some headers
    #[arg(long)]
    pub drop_duplicate_headers: bool,
    /// Let a capture of LinxCore's socket pass that ends for max_commits
    #[arg(long)]
    pub accept_max_commits_end: bool,
}

/// The keys that ignoring a kind of effect leaves out.
fn keys_of(effect: Effect) -> KeySet {
    let all = (0..Key::ALL.len()).filter(|&index| keys::effect(index, true) == effect);
    match effect {
        Effect::Word => set(&[Key::Insn, Key::Len]),
        Effect::Load => Key::MemRdata.bit(),
        Effect::Store => Key::MemWdata.bit(),
        _ => all.map(|index| 1 << index).sum(),
    }
}

impl Options {
    /// Whether anything but the limit on differences is given.
    pub fn has_filters(&self) -> bool {
        let has_range = self.start_pc.or(self.stop_pc).or(self.max_rows).is_some();
        let is_lenient = self.drop_duplicate_headers || self.accept_max_commits_end;
        has_range || is_lenient || !self.ignore.is_empty()
    }

    /// Where one of our traces takes part, a key stands for its whole kind of effect.
    fn ignored(&self, keys: &mut Keys, has_own: bool) -> Result<(KeySet, Observed)> {
        let (mut ignored, mut effects) = (0, Vec::new());
        for name in &self.ignore {
            if let Ok(effect) = name.parse() {
                ignored |= keys_of(effect);
                effects.push(effect);
                continue;
            }
            let index = keys.index(name)?;
            ignored |= 1 << index;
            let is_base = (keys::BASE & !Key::Len.bit()) >> index & 1 == 1;
            if index == Key::Insn as usize || has_own && is_base {
                effects.extend([true, false].map(|stores| keys::effect(index, stores)));
            }
        }
        Ok((ignored, Observed::of(&effects)))
    }
}

impl Diff {
    /// `run` gives the target, the settings, the waivers and the test's name.
    pub fn new(sources: [Source; 2], run: &cosim::Options, options: &Options) -> Result<Self> {
        let (isa, mut keys) = (run.settings.isa, Keys::default());
        let own = sources.iter().filter_map(Source::header).count();
        let (ignored, effects) = options.ignored(&mut keys, own > 0)?;
        let rows = |source: Source, role: Role| match source {
            Source::Own(reader) if reader.header.isa != isa => {
                let message = format!("it was recorded for {}, not {isa}", reader.header.isa);
                Err(Error::usage(message).at(reader.lines.name()))
            }
            Source::Own(reader) => {
                let recorded = cosim::Options::recorded_in(&reader.header)?;
                let shadow = (own == 2).then(|| Shadow::new(role, run).into());
                Ok(Rows::Own(Events::new(reader, &recorded).into(), shadow))
            }
            Source::Rows(mut reader) => {
                reader.drops_duplicate_headers = options.drop_duplicate_headers;
                reader.socket.accepts_max_commits_end = options.accept_max_commits_end;
                Ok(if own == 0 { Rows::Keys(reader) } else { Rows::Joined(reader) })
            }
        };
        let [expected, actual] = sources;
        let bounds = tilecosim::check::Bounds::of(&run.settings);
        let max_errors = if options.limit == 0 { u64::MAX } else { options.limit };
        // Only one of our own traces says which kinds of effect its bench observes.
        let recorded = actual.header().map(cosim::Options::recorded_in).transpose()?;
        let observe = recorded.map_or(Observed::of(&[]), |recorded| recorded.observe);
        let scratch = Default::default();
        Ok(Self {
            options: options.clone(),
            expected: Side::new(rows(expected, Role::Expected)?, isa, effects, options),
            actual: Side::new(rows(actual, Role::Actual)?, isa, effects, options),
            pairing: Pairing { isa, bounds, ignored: effects, skipped: 0, mixed: None, scratch },
            judge: cosim::Options { max_errors, observe, ..run.clone() }.judge(),
            run: run.clone(),
            keys,
            ignored,
            has_compared_keys: false,
            unmatched: [0; 2],
            history: VecDeque::new(),
            steps: 0,
        })
    }

    pub(super) fn outcome(&self) -> Outcome {
        let sides = [&self.expected, &self.actual];
        let seen = sides.map(|side| side.reader().map(|reader| reader.seen));
        // Our own traces have a counterpart for the base keys alone.
        let (has_own, offered) =
            (seen.contains(&None), seen.map(|seen| seen.unwrap_or(keys::BASE)));
        let any = seen.iter().flatten().fold(0, |any, seen| any | seen);
        let mut skipped = self.keys.bookkeeping | self.ignored;
        if self.pairing.mixed.is_some() {
            skipped |= offered[0] & offered[1] & keys::SOURCE_FLAGS;
        }
        let [expected, actual] = [0, 1].map(|index| {
            let (side, reader) = (sides[index], sides[index].reader());
            let alone = seen[index].unwrap_or(0) & !offered[1 - index] | self.unmatched[index];
            Trace {
                file: side.name().into(),
                dialect: side.dialect(),
                rows: side.taken,
                other_lines: reader.map_or(0, |reader| reader.other_lines),
                duplicate_headers_dropped: reader.map_or(0, |reader| reader.duplicates),
                keys_not_compared: self.keys.names(alone & !skipped),
            }
        });
        let mut keys_ignored = self.keys.names(any & skipped);
        let effects = Effect::ALL.iter().filter(|&&it| has_own && self.pairing.ignored.has(it));
        let effects = effects.map(|effect| effect.name().to_owned());
        keys_ignored.extend(Vec::from_iter(effects.filter(|name| !keys_ignored.contains(name))));
        Outcome {
            summary: self.final_summary(offered[0] | offered[1] | Key::Cycle.bit()),
            expected,
            actual,
            keys_compared: self.keys.names(any & offered[0] & offered[1] & !skipped),
            keys_ignored,
        }
    }

    /// The result so far.
    pub fn summary(&self, is_finished: bool) -> Summary {
        let mut summary = Summary::of(&self.run, &self.judge, is_finished);
        summary.steps = self.steps;
        if let Rows::Own(events, _) = &self.actual.rows {
            summary.cancelled = events.cancelled();
            summary.warnings.extend_from_slice(events.warnings());
        }
        summary
    }

    fn final_summary(&self, seen: KeySet) -> Summary {
        let mut summary = self.summary(true);
        let warnings = &mut summary.warnings;
        if let Rows::Own(_, Some(shadow)) = &self.expected.rows {
            let lead = "shapes and don't-cares are unknown from where the model stopped";
            warnings.extend(shadow.trouble.iter().map(|trouble| format!("{lead}: {trouble}")));
        }
        let names = self.keys.names(seen);
        for name in &self.options.ignore {
            let own_name = Key::named(name).map_or(name.as_str(), |key| key.name());
            if name.parse::<Effect>().is_err() && !names.iter().any(|it| same_name(it, own_name)) {
                warnings.push(format!("--ignore {}: neither trace has it", quoted(name)));
            }
        }
        summary
    }
}
