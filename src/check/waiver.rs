//! Known differences that do not fail a run. Each needs a reason, and each use is counted.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Cause, Counts, Difference, Effect};
use crate::base::file;
use crate::base::text::{self, quoted, same_name};
use crate::data::record::Operation;
use crate::num::{DType, Rounding};
use crate::{Error, Isa, Result};

const FORMAT: &str = "tilecosim-waivers";
const NEWEST_VERSION: u32 = 2;
/// Every step is tried against every waiver.
const MAX_WAIVERS: usize = 1 << 16;

/// One waiver as the user wrote it. It covers the differences that fit all of its selectors.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Waiver {
    pub reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operation: Option<String>,
    /// The type of the source or of the result.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub dtype: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_type: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result_type: Option<String>,
    /// The mode in which the operation rounds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rounding: Option<String>,
    /// A likely cause, such as `rounding=RNA`, or the part of one before its `=`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// A status bit, by name or number.
    #[serde(default, deserialize_with = "text_or_number", skip_serializing_if = "Option::is_none")]
    pub flag: Option<String>,
    /// An address, or `FIRST..LAST` with both ends included.
    #[serde(default, deserialize_with = "text_or_number", skip_serializing_if = "Option::is_none")]
    pub pc: Option<String>,
}

/// Reads a selector that may be a number, with or without quotes.
fn text_or_number<'de, D: serde::Deserializer<'de>>(json: D) -> Result<Option<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a string or a whole number")]
    enum Written {
        Text(String),
        Number(u64),
    }
    Ok(Option::deserialize(json)?.map(|written| match written {
        Written::Text(text) => text,
        Written::Number(number) => number.to_string(),
    }))
}

impl Waiver {
    /// The version of any file that holds it: a reader of version 1 refuses the newer selectors.
    pub fn version(&self) -> u32 {
        let newer = [&self.source_type, &self.result_type, &self.rounding, &self.cause];
        if newer.iter().any(|selector| selector.is_some()) { 2 } else { 1 }
    }
}

/// A waiver, and how many differences it covered. An unused one has 0.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WaiverUse {
    pub waiver: Waiver,
    pub used: u64,
}

#[derive(Clone, Debug)]
struct Rule {
    written: WaiverUse,
    dtype: Option<DType>,
    source_type: Option<DType>,
    result_type: Option<DType>,
    rounding: Option<Rounding>,
    effect: Option<Effect>,
    flag: Option<u64>,
    pcs: std::ops::RangeInclusive<u64>,
}

impl Rule {
    fn new(waiver: Waiver, isa: Isa) -> Result<Self> {
        if waiver.reason.trim().is_empty() {
            return Err(Error::usage("the reason is empty"));
        }
        if waiver == (Waiver { reason: waiver.reason.clone(), ..Waiver::default() }) {
            return Err(Error::usage(
                "give an operation, type, source_type, result_type, rounding, cause, kind, flag or \
                 pc to waive",
            ));
        }
        let pcs = match waiver.pc.as_deref().map(|pc| pc.split_once("..").unwrap_or((pc, pc))) {
            Some((first, last)) => text::number(first)?..=text::number(last)?,
            None => 0..=u64::MAX,
        };
        if pcs.is_empty() {
            return Err(Error::usage("the pc range ends before it starts"));
        }
        Ok(Self {
            dtype: waiver.dtype.as_deref().map(str::parse).transpose()?,
            source_type: waiver.source_type.as_deref().map(str::parse).transpose()?,
            result_type: waiver.result_type.as_deref().map(str::parse).transpose()?,
            rounding: waiver.rounding.as_deref().map(str::parse).transpose()?,
            effect: waiver.kind.as_deref().map(str::parse).transpose()?,
            flag: waiver.flag.as_deref().map(|name| flag_mask(name, isa)).transpose()?,
            pcs,
            written: WaiverUse { waiver, used: 0 },
        })
    }

    fn selects(&self, pc: u64, operation: Option<Operation>) -> bool {
        let types = operation.and_then(|operation| operation.types);
        let named = |name: &String| operation.is_some_and(|op| same_name(op.name, name));
        self.pcs.contains(&pc)
            && self.written.waiver.operation.as_ref().is_none_or(named)
            && self.dtype.is_none_or(|t| types.is_some_and(|types| t == types.0 || t == types.1))
            && self.source_type.is_none_or(|t| types.is_some_and(|types| t == types.0))
            && self.result_type.is_none_or(|t| types.is_some_and(|types| t == types.1))
            && self
                .rounding
                .is_none_or(|mode| operation.is_some_and(|op| op.rounding == Some(mode)))
    }

    fn needs_cause(&self) -> bool {
        self.written.waiver.cause.is_some()
    }

    /// Whether it names no cause, or one of `causes`. One that names two settings is met only by a
    /// waiver that names both.
    fn accepts(&self, causes: &[Cause]) -> bool {
        let Some(wanted) = &self.written.waiver.cause else { return true };
        causes.iter().any(|Cause { cause, .. }| {
            let family = cause.split_once('=').filter(|_| !cause.contains(' '));
            same_name(cause, wanted) || family.is_some_and(|(family, _)| same_name(family, wanted))
        })
    }

    /// The bits of a difference of this kind that it waives.
    fn bits(&self, effect: Effect) -> u64 {
        let is_status = |effect| matches!(effect, Effect::Flags | Effect::Status);
        // A flag that differs shows in the sticky status too.
        let fits =
            self.effect.is_none_or(|own| own == effect || is_status(own) && is_status(effect));
        match self.flag {
            _ if !fits => 0,
            None => u64::MAX,
            Some(mask) if is_status(effect) => mask,
            Some(_) => 0,
        }
    }
}

fn flag_mask(name: &str, isa: Isa) -> Result<u64> {
    let fields = isa.status_fields();
    let named = fields.iter().find(|field| same_name(field.name, name)).map(|field| field.mask);
    let numbered = text::number(name).ok().filter(|&bit| bit < 64).map(|bit| 1 << bit);
    named.or(numbered).ok_or_else(|| {
        let names = fields.iter().map(|field| field.name).collect::<Vec<_>>().join(", ");
        Error::usage(format_args!("flag {} is not a bit number or one of {names}", quoted(name)))
    })
}

/// The waivers of a run.
#[derive(Clone, Debug, Default)]
pub struct Waivers(Vec<Rule>);

impl Waivers {
    pub fn new(waivers: Vec<Waiver>, isa: Isa) -> Result<Self> {
        if waivers.len() > MAX_WAIVERS {
            return Err(Error::limit(format_args!("there are more than {MAX_WAIVERS} waivers")));
        }
        let rules = waivers.into_iter().zip(1..).map(|(waiver, number): (_, u32)| {
            Rule::new(waiver, isa).map_err(|error| error.at(format_args!("waiver {number}")))
        });
        rules.collect::<Result<_>>().map(Self)
    }

    pub fn load(path: &Path, isa: Isa) -> Result<Self> {
        #[derive(Deserialize)]
        struct Stored {
            waivers: Vec<Waiver>,
        }
        file::versioned(&file::read_text(path)?, FORMAT, NEWEST_VERSION)
            .and_then(|stored: Stored| Self::new(stored.waivers, isa))
            .map_err(|error| error.at(path.display()))
    }

    /// Whether any difference of this instruction could be waived.
    #[inline]
    pub fn may_cover(&self, pc: u64, operation: Option<Operation>) -> bool {
        self.0.iter().any(|rule| rule.selects(pc, operation))
    }

    /// Whether any waiver needs to know a difference's causes.
    pub fn need_causes(&self) -> bool {
        self.0.iter().any(Rule::needs_cause)
    }

    /// Whether one waiver covers every difference of this kind that the instruction could have.
    pub fn covers_all(&self, pc: u64, operation: Option<Operation>, effect: Effect) -> bool {
        let covers = |rule: &Rule| rule.bits(effect) == u64::MAX && !rule.needs_cause();
        self.0.iter().any(|rule| rule.selects(pc, operation) && covers(rule))
    }

    /// Removes the differences that are waived whatever their cause, and counts them.
    pub fn apply(
        &mut self,
        pc: u64,
        operation: Option<Operation>,
        differences: &mut Vec<Difference>,
        counts: &mut Counts,
    ) {
        differences.retain(|difference| !self.cover(pc, operation, difference, &[], counts));
    }

    /// Removes the differences that are waived for their cause, and counts them. A cause speaks for
    /// the first difference alone, so the rest are explained again without it.
    pub fn apply_by_cause(
        &mut self,
        pc: u64,
        operation: Option<Operation>,
        differences: &mut Vec<Difference>,
        counts: &mut Counts,
        mut causes: impl FnMut(&[Difference]) -> Vec<Cause>,
    ) {
        while let Some(first) = differences.first()
            && self.0.iter().any(|rule| rule.needs_cause() && rule.selects(pc, operation))
            && self.cover(pc, operation, first, &causes(differences), counts)
        {
            differences.remove(0);
        }
    }

    /// Counts a difference if it is waived. Flags are waived only if every differing bit is.
    fn cover(
        &mut self,
        pc: u64,
        operation: Option<Operation>,
        difference: &Difference,
        causes: &[Cause],
        counts: &mut Counts,
    ) -> bool {
        // Where the pc or the word is wrong, the operation itself is in doubt.
        let operation = operation.filter(|_| difference.effect > Effect::Word);
        let mut left = match (difference.effect, difference.wrong_bits()) {
            (Effect::Flags | Effect::Status, bits @ 1..) => bits,
            _ => u64::MAX,
        };
        let mut used = Vec::new();
        for rule in &mut self.0 {
            let bits = rule.bits(difference.effect);
            if left & bits != 0 && rule.selects(pc, operation) && rule.accepts(causes) {
                left &= !bits;
                used.push(rule);
            }
        }
        if left == 0 {
            used.into_iter().for_each(|rule| rule.written.used += 1);
            counts[difference.effect].waived += difference.size();
        }
        left == 0
    }

    /// The version of any file that holds them.
    pub fn version(&self) -> u32 {
        self.0.iter().map(|rule| rule.written.waiver.version()).max().unwrap_or(1)
    }

    /// The waivers as the user wrote them.
    pub fn written(&self) -> Vec<Waiver> {
        self.0.iter().map(|rule| rule.written.waiver.clone()).collect()
    }

    /// Each waiver with its count so far.
    pub fn uses(&self) -> Vec<WaiverUse> {
        self.0.iter().map(|rule| rule.written.clone()).collect()
    }
}
