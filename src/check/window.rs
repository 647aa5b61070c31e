//! When the DUT's reports came, so that a mismatch can say which part of the waveform to open.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::{Detail, Difference, Effect, State};
use crate::data::record::{Channel, Field};
use crate::{Error, Result};

/// The most reports of one instruction whose time is kept.
const MAX_ARRIVALS: usize = 1 << 14;

/// A point in the simulation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Moment {
    pub cycle: u64,
    /// The simulation time in picoseconds.
    pub time_ps: u64,
}

impl Moment {
    #[inline]
    pub fn new(cycle: u64, seconds: f64) -> Result<Self> {
        match seconds * 1e12 + 0.5 {
            picoseconds @ 0.5.. => Ok(Self { cycle, time_ps: picoseconds as u64 }),
            _ => Err(Error::usage(format_args!("{seconds} seconds is not a simulation time"))),
        }
    }
}

/// The part of the waveform that shows a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Window {
    /// The instruction's step, or its first report if that came earlier.
    pub from: Moment,
    /// The first beat or value that was wrong. None if the fault is that something never came.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_wrong: Option<Moment>,
    /// When the failure was found.
    pub to: Moment,
}

/// One report about an instruction.
#[derive(Clone, Copy, Debug)]
pub enum Report {
    Step,
    Value(Field),
    Data { channel: Channel, at: u64, length: u64 },
}

/// The reports about one instruction, oldest first. It stays empty if the bench gives no times.
#[derive(Debug, Default)]
pub struct Arrivals(Vec<(Report, Moment)>);

impl Arrivals {
    #[inline]
    pub fn note(&mut self, report: Report, now: Option<Moment>) {
        if let Some(now) = now
            && self.0.len() < MAX_ARRIVALS
        {
            self.0.push((report, now));
        }
    }

    #[inline]
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Forgets what was delivered, and keeps the step.
    pub fn clear_deliveries(&mut self) {
        self.0.retain(|(report, _)| matches!(report, Report::Step));
    }

    pub fn window(&self, differences: &[Difference], now: Option<Moment>) -> Option<Window> {
        let first_wrong = differences.iter().filter_map(|one| self.first_part_of(one)).min();
        Some(Window { from: self.0.first()?.1, first_wrong, to: now? })
    }

    /// When the first report came that holds some of what is wrong in `difference`.
    fn first_part_of(&self, difference: &Difference) -> Option<Moment> {
        let wrong_places = wrong_places(difference);
        let is_part = |report: Report| match (report, &difference.detail) {
            (Report::Step, _) => matches!(difference.effect, Effect::Pc | Effect::Word),
            (Report::Value(field), Detail::Reg { reg, .. }) => field == Field::Reg(reg.0),
            (Report::Value(field), Detail::TrapArgument { .. }) => field == Field::TrapArgument,
            (Report::Value(field), _) => matches!(
                (field, difference.effect),
                (Field::NextPc, Effect::NextPc)
                    | (Field::Flags, Effect::Flags)
                    | (Field::Status, Effect::Status)
                    | (Field::Trap, Effect::Trap)
            ),
            (Report::Data { channel, at, length }, &Detail::Data { output, .. }) => {
                let next = wrong_places.get(wrong_places.partition_point(|&place| place < at));
                let is_its_channel = match channel {
                    Channel::Tile(index) => {
                        difference.effect == Effect::Tile && index as usize == output
                    }
                    Channel::Store => difference.effect == Effect::Store,
                    Channel::Load => difference.effect == Effect::Load,
                };
                is_its_channel && next.is_some_and(|place| place - at < length)
            }
            (Report::Data { .. }, _) => false,
        };
        self.0.iter().find(|(report, _)| is_part(*report)).map(|(_, moment)| *moment)
    }
}

/// The addresses or offsets of the elements that the DUT delivered wrongly, in order.
fn wrong_places(difference: &Difference) -> Vec<u64> {
    let Detail::Data { image, .. } = &difference.detail else { return Vec::new() };
    let delivered = image.errors().filter(|(_, cell)| cell.state != State::Missing);
    let mut places: Vec<_> = delivered.map(|(_, cell)| cell.at).collect();
    places.sort_unstable();
    places
}

impl Display for Moment {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.time_ps {
            time if time.is_multiple_of(1000) => write!(out, "{} ns", time / 1000),
            time => write!(out, "{time} ps"),
        }
    }
}

impl Display for Window {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { from, first_wrong, to } = self;
        write!(out, "waveform: open {from} to {to} (cycles {} to {})", from.cycle, to.cycle)?;
        match first_wrong {
            Some(wrong) => write!(out, "; first wrong at {wrong} (cycle {})", wrong.cycle),
            None => Ok(()),
        }
    }
}
