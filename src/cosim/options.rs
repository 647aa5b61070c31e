//! The options of an instance: `NAME=VALUE` words, each an option or a named setting.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::base::setting::Value;
use crate::base::text::{quoted, same_name};
use crate::check::{Bounds, Judge, Observed, Rules, Waivers};
use crate::formats::trace::Header;
use crate::settings::Settings;
use crate::{Error, Isa, Result};

const DEFAULT_FOLDER: &str = "tilecosim-out";

crate::choice! {
    /// Whether and how the trace is written.
    pub enum Tracing { No = "no", Plain = "yes", Zstd = "zst" }
}

crate::choice! {
    /// Which retired words are checked against memory.
    pub enum WordCheck { Loaded = "loaded", Always = "always", Never = "never" }
}

/// Everything that configures an instance.
#[derive(Clone, Debug)]
pub struct Options {
    pub settings: Settings,
    pub waivers: Waivers,
    /// The folder for the run's files, if it writes any.
    pub out: Option<PathBuf>,
    pub trace: Tracing,
    pub test: String,
    pub seed: u64,
    pub observe: Observed,
    pub max_errors: u64,
    pub check_words: WordCheck,
    pub early_data: bool,
    pub coverage: bool,
    pub max_memory: u64,
    pub hang_cycles: u64,
}

type Getter = fn(&Options) -> String;
type Setter = fn(&mut Options, &str) -> Result<()>;

macro_rules! recorded {
    ($($field:ident),+) => {
        &[$((stringify!($field), |options| options.$field.show(), |options, text| {
            options.$field = Value::parse(text)?;
            Ok(())
        })),+]
    };
}

/// The options that results and traces record.
const RECORDED: &[(&str, Getter, Setter)] = recorded!(
    test,
    seed,
    observe,
    max_errors,
    check_words,
    early_data,
    coverage,
    max_memory,
    hang_cycles
);

/// Splits and unquotes as a shell does, except that `#` starts no comment: the options after it
/// would be lost in silence.
fn words(text: &str) -> Option<Vec<String>> {
    let words = shlex::split(&text.replace('#', "\0"))?;
    Some(words.iter().map(|word| word.replace('\0', "#")).collect())
}

impl Options {
    /// The defaults, with no files.
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            waivers: Waivers::default(),
            out: None,
            trace: Tracing::No,
            test: String::new(),
            seed: 0,
            observe: Observed::DEFAULT,
            max_errors: 1,
            check_words: WordCheck::Loaded,
            early_data: true,
            coverage: false,
            max_memory: 4 << 30,
            hang_cycles: 100_000,
        }
    }

    /// Reads words that are split and quoted as in a shell. A later word overrides an earlier one.
    pub fn parse(text: &str) -> Result<Self> {
        let unclosed = || Error::usage(format_args!("a quote is not closed in {}", quoted(text)));
        let words = words(text).ok_or_else(unclosed)?;
        let pairs = words.iter().map(|word| crate::base::text::assignment(word));
        let mut pairs = pairs.collect::<Result<Vec<_>>>()?;
        let isa = pairs.extract_if(.., |pair| same_name(pair.0, "isa")).last();
        let isa =
            isa.map_or(Ok(Isa::default()), |pair| pair.1.parse().map_err(|e: Error| e.at("isa")))?;
        let mut options =
            Self { out: Some(DEFAULT_FOLDER.into()), ..Self::new(Settings::new(isa)) };
        pairs.into_iter().try_for_each(|(name, value)| options.set(name, value))?;
        options.settings.check_scopes()?;
        if options.trace != Tracing::No && options.out.is_none() {
            return Err(Error::usage("a trace needs a folder, but out=none"));
        }
        Ok(options)
    }

    /// The options of the run that wrote a trace, with no files.
    pub fn recorded_in(header: &Header) -> Result<Self> {
        let mut options = Self::new(Settings::recorded(header.isa, &header.settings)?);
        header.options.iter().try_for_each(|(name, value)| options.set_recorded(name, value))?;
        options.waivers = Waivers::new(header.waivers.clone(), header.isa)?;
        Ok(options)
    }

    fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let named = |option| same_name(name, option);
        if named("out") {
            if value.is_empty() {
                return Err(Error::usage("out: give a folder, or `none`"));
            }
            self.out = (!same_name(value, "none")).then(|| value.into());
        } else if named("instance") {
            // It only names a subfolder, which is settled before the options are read.
        } else if named("trace") {
            let switch = bool::parse(value).map(|on| if on { Tracing::Plain } else { Tracing::No });
            self.trace =
                switch.or_else(|_| value.parse()).map_err(|error: Error| error.at(name))?;
        } else if named("settings") {
            self.settings.load(Path::new(value))?;
        } else if named("waivers") {
            self.waivers = Waivers::load(Path::new(value), self.settings.isa)?;
        } else if self.settings.knows(name) {
            self.settings.set(name, value)?;
        } else {
            self.set_recorded(name, value)?;
        }
        Ok(())
    }

    /// Applies `NAME=VALUE` to an option that traces record.
    pub fn assign_recorded(&mut self, word: &str) -> Result<()> {
        let (name, value) = crate::base::text::assignment(word)?;
        let names = Vec::from_iter(RECORDED.iter().map(|option| option.0));
        if !names.iter().any(|known| same_name(known, name)) {
            let (name, names) = (quoted(name), names.join(", "));
            return Err(Error::usage(format_args!(
                "unknown option {name}: a trace records {names}"
            )));
        }
        self.set_recorded(name, value)
    }

    fn set_recorded(&mut self, name: &str, value: &str) -> Result<()> {
        let Some((_, _, set)) = RECORDED.iter().find(|option| same_name(option.0, name)) else {
            let (isa, names) = (self.settings.isa, RECORDED.iter().map(|option| option.0));
            return Err(Error::usage(format_args!(
                "unknown option {}: the options are isa, out, instance, trace, settings, preset, waivers, {}, \
                 and the settings that `tilecosim settings --isa {isa}` lists",
                quoted(name),
                names.collect::<Vec<_>>().join(", "),
            )));
        };
        set(self, value).map_err(|error| error.at(name))?;
        if self.max_errors == 0 {
            Err(Error::usage("max_errors must be at least 1"))
        } else {
            Ok(())
        }
    }

    /// The judge of a run under these options.
    pub fn judge(&self) -> Judge {
        let rules = Rules { observed: self.observe, bounds: Bounds::of(&self.settings) };
        Judge::new(rules, self.waivers.clone(), self.max_errors)
    }

    /// The folder that `text` names, even if something else in it is wrong.
    pub fn folder_named_in(text: &str) -> Option<PathBuf> {
        let out = Self::word_in(text, "out").unwrap_or(DEFAULT_FOLDER.into());
        let mut options = Self::new(Settings::default());
        options.set("out", &out).ok().and(options.out)
    }

    /// The value that `text` gives an option, even if something else in it is wrong.
    pub(super) fn word_in(text: &str, option: &str) -> Option<String> {
        let plain_words = || text.split_whitespace().map(Into::into).collect();
        words(text).unwrap_or_else(plain_words).iter().rev().find_map(|word| {
            let (name, value) = word.split_once('=')?;
            same_name(name, option).then(|| value.trim().into())
        })
    }

    /// The recorded options by name.
    pub fn values(&self) -> BTreeMap<String, String> {
        RECORDED.iter().map(|(name, get, _)| (name.to_string(), get(self))).collect()
    }

    pub(super) fn header(&self) -> Header {
        let mut header = Header::new(&self.settings);
        header.options = self.values();
        header.waivers = self.waivers.written();
        header
    }
}
