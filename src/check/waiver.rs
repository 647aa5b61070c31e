//! Known differences that do not fail a run. Each needs a reason, and each use is counted.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Counts, Difference, Effect};
use crate::base::file;
use crate::base::text::{self, quoted, same_name};
use crate::data::record::Operation;
use crate::num::DType;
use crate::{Error, Isa, Result};

const FORMAT: &str = "tilecosim-waivers";
const VERSION: u32 = 1;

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
    pub kind: Option<String>,
    /// A status bit, by name or number.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flag: Option<String>,
    /// An address, or `FIRST..LAST` with both ends included.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pc: Option<String>,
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
            return Err(Error::usage("give an operation, type, kind, flag or pc to waive"));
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
        file::versioned(&file::read_text(path)?, FORMAT, VERSION)
            .and_then(|stored: Stored| Self::new(stored.waivers, isa))
            .map_err(|error| error.at(path.display()))
    }

    /// Whether any difference of this instruction could be waived.
    #[inline]
    pub fn may_cover(&self, pc: u64, operation: Option<Operation>) -> bool {
        self.0.iter().any(|rule| rule.selects(pc, operation))
    }

    /// Removes the differences that are waived, and counts them. Flags are waived only if every
    /// differing bit is.
    pub fn apply(
        &mut self,
        pc: u64,
        operation: Option<Operation>,
        differences: &mut Vec<Difference>,
        counts: &mut Counts,
    ) {
        differences.retain(|difference| {
            let mut left = match (difference.effect, difference.wrong_bits()) {
                (Effect::Flags | Effect::Status, bits @ 1..) => bits,
                _ => u64::MAX,
            };
            let mut used = Vec::new();
            for rule in self.0.iter_mut().filter(|rule| rule.selects(pc, operation)) {
                let bits = rule.bits(difference.effect);
                if left & bits != 0 {
                    left &= !bits;
                    used.push(rule);
                }
            }
            if left == 0 {
                used.into_iter().for_each(|rule| rule.written.used += 1);
                counts[difference.effect].waived += difference.size();
            }
            left != 0
        });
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
