//! The vector instructions that give one result for each lane.

use super::address::{Repeats, Strides, View, enabled, first_lanes};
use super::overlap::shared_byte;
use super::{Lanes, Plan, Repeat, Source, lanes_of};
use crate::data::Bits;
use crate::num::DType;
use crate::settings::c220::MaskedLane;
use crate::target::c220::logic::{choose, field};
use crate::target::c220::machine::Execution;
use crate::target::c220::mnemonic::Mnemonic;
use crate::target::c220::parse::Argument;
use crate::target::c220::register::{CMPMASK, DEQSCALE};
use crate::target::c220::spellings::{Function, Logic};
use crate::{Error, Result};

/// The low lane of each byte of s4.
const EVEN_LANES: u128 = u128::MAX / 3;

impl View {
    /// One bit for each of this vector's lanes, with the repeats end to end.
    fn as_bits(self) -> Self {
        Self { bits: 1, strides: Strides::packed(u64::from(self.elements) / 8), ..self }
    }
}

impl Execution<'_> {
    /// The plan of an instruction whose first operand is its destination, and whose next
    /// `sources` operands are its sources.
    pub(super) fn lanewise(&self, sources: usize, masked: bool) -> Result<(Plan, View)> {
        let Mnemonic { from, to, .. } = self.mnemonic;
        let config = self.config()?;
        let lanes = lanes_of(from.bits().max(to.bits()).max(16));
        let strides = Strides::of(config, matches!(self.arguments[2], Argument::At(_)));
        let repeats = match masked {
            true => self.masked_repeats(lanes)?,
            false => Repeats::uniform(config >> 56, first_lanes(lanes)),
        };
        let sources = (1..=sources).map(|place| self.source(place, lanes, strides[place]));
        let destination = self.view(0, to, lanes, strides[0])?;
        let sources = sources.collect::<Result<_>>()?;
        Ok((Plan { repeats, destination: Some(destination), sources }, destination))
    }

    pub(in crate::target::c220) fn vector(&mut self, function: Function) -> Result<()> {
        use Function::*;
        // DEQSCALE and the old destination are sources that the operand list does not show.
        let listed = if function == Dequantise { 1 } else { function.operands().min(2) };
        let (mut plan, destination) = self.lanewise(listed, function != Compare)?;
        let keeps_type = self.mnemonic.from == self.mnemonic.to;
        match (function, plan.sources.last_mut()) {
            (Compare, _) => plan.destination = Some(destination.as_bits()),
            _ if function.reads_destination() => {
                if !keeps_type {
                    self.check_apart(&plan, &destination)?;
                }
                plan.sources.push(Source::Accumulator(destination));
            }
            (Dequantise, _) => {
                let value = self.core.get(DEQSCALE);
                plan.sources.push(Source::Scalar {
                    name: "DEQSCALE".into(),
                    dtype: DType::Fp16,
                    value,
                });
            }
            (Convert, _) => self.pair_nibbles(&mut plan.repeats)?,
            (
                Add | Sub | Mul | Max | Min | AddRelu | SubRelu,
                Some(second @ &mut Source::Vector(view)),
            ) if keeps_type
                && view.dtype != DType::S16
                && (view.strides.repeat == 0 || destination.strides.repeat == 0) =>
            {
                *second = Source::Accumulator(view);
            }
            _ => {}
        }
        let arithmetic = self.arithmetic(function);
        self.drive(&plan, |Repeat { count, sources, result, raised, .. }| {
            arithmetic.each_lane(sources, result, count, raised);
        })
    }

    /// Checks that no source of a mixed-type multiply-add overlaps its destination (rule F7).
    fn check_apart(&mut self, plan: &Plan, destination: &View) -> Result<()> {
        for source in &plan.sources {
            let Source::Vector(view) = source else { continue };
            if let Some(at) = shared_byte(destination, view, plan.repeats) {
                let name = self.view_name(view);
                self.bad_access(format_args!(
                    "rule F7: source {name} overlaps the destination at {at:#x}"
                ))?;
            }
        }
        Ok(())
    }

    /// Checks that the two s4 lanes of each byte are enabled together, or else makes them so.
    fn pair_nibbles(&mut self, repeats: &mut Repeats) -> Result<()> {
        let paired = |mask: u128| ((mask | mask >> 1) & EVEN_LANES) * 3;
        let nibbles = [self.mnemonic.from, self.mnemonic.to].contains(&DType::S4X2);
        if nibbles && repeats.count > 0 && paired(repeats.last) != repeats.last {
            self.bad_access("rule V6: MASK enables only one of the two s4 lanes of a byte")?;
            repeats.mask = paired(repeats.mask);
            repeats.last = paired(repeats.last);
        }
        Ok(())
    }

    pub(in crate::target::c220) fn vector_logic(&mut self, logic: Logic) -> Result<()> {
        let unary = matches!(logic, Logic::Move | Logic::Not);
        let (plan, _) = self.lanewise(if unary { 1 } else { 2 }, true)?;
        let (gate, scalar) = self.gate(logic)?;
        let two_vectors = matches!(logic, Logic::And | Logic::Or);
        self.describe_types();
        self.drive(&plan, |Repeat { count, sources, result, .. }| {
            for lane in 0..count {
                let second = if two_vectors { sources[1].get(lane) } else { scalar };
                result.set(lane, gate.apply(sources[0].get(lane), second));
            }
        })
    }

    /// VCMP (rule M1).
    pub(in crate::target::c220) fn vector_test(&mut self) -> Result<()> {
        let lanes = lanes_of(self.mnemonic.from.bits());
        let [_, first, second] = Strides::of(self.config()?, true);
        let sources = vec![self.source(0, lanes, first)?, self.source(1, lanes, second)?];
        let asked = match self.masked_repeats(lanes)? {
            // With every lane disabled there is no repeat to run, but CMPMASK is still written.
            Repeats { mask: 0, .. } => self.config()? >> 56,
            repeats => repeats.count,
        };
        if asked > 1 {
            self.warn(format_args!("only one repeat is compared, though {asked} are asked for"));
        }
        let repeats = Repeats::uniform(asked.min(1), self.masked_repeats(lanes)?.mask);
        let mut bits = match self.core.choices.vcmp_masked_lane {
            MaskedLane::Zero => Lanes::new(1),
            MaskedLane::Unchanged => self.compare_mask(),
        };
        let arithmetic = self.arithmetic(Function::Compare);
        self.drive(&Plan { repeats, destination: None, sources }, |repeat| {
            arithmetic.each_lane(repeat.sources, repeat.result, repeat.count, repeat.raised);
            for (packed, lane) in enabled(repeat.mask).enumerate() {
                bits.set(lane, repeat.result.get(packed));
            }
        })?;
        if asked > 0 {
            let halves = Lanes { bits: 64, ..bits };
            (0..2).for_each(|half| self.write(CMPMASK[half], halves.get(half)));
        }
        Ok(())
    }

    /// VSEL (rule V21).
    pub(in crate::target::c220) fn vector_select(&mut self) -> Result<()> {
        let (mut plan, destination) = self.lanewise(2, true)?;
        let dtype = self.mnemonic.from;
        let selector =
            |argument, base| Source::Vector(View { argument, base, ..destination.as_bits() });
        match (field(self.config()?, 48, 2), self.core.get(CMPMASK[0])) {
            (0, _) => {}
            (1, value) => {
                plan.sources[1] = Source::Scalar { name: "CMPMASK".into(), dtype, value };
                plan.sources.push(selector(2, self.known(2)?));
            }
            (2, Bits { value, unknown }) if unknown as u32 == 0 => {
                plan.sources.push(selector(self.arguments.len(), field(value, 0, 32)));
            }
            (2, _) => return Err(Error::unmodelled("don't-cares in the address in CMPMASK")),
            _ => return Err(Error::usage("rule V21: there is no mode 3 (Xt[49:48])")),
        }
        let compare_mask = self.compare_mask();
        self.describe_types();
        self.drive(&plan, |Repeat { mask, sources, result, .. }| {
            let selectors = sources.get(2).unwrap_or(&compare_mask);
            for (packed, lane) in enabled(mask).enumerate() {
                let [yes, no] = [0, 1].map(|source| sources[source].get(packed));
                result.set(packed, choose(selectors.get(lane), yes, no));
            }
        })
    }
}
