//! Compares two traces, each ours or in one of LinxCore's dialects, as a stream.

mod align;
mod dont_cares;
mod events;
mod finding;
mod output;
mod pairing;
mod row;
mod setup;
mod shadow;
mod side;

use std::collections::VecDeque;

pub use output::{Found, Outcome};
use pairing::{Pairing, Ruling};
use row::Row;
pub use setup::Options;
use side::Side;
use tilecosim::base::text::plural;
use tilecosim::check::{Counts, Judge, Kind, Mismatch, Site};
use tilecosim::cosim;
use tilecosim::explain;
use tilecosim::formats::linxcore::keys::{self, KeySet, Keys};
use tilecosim::{Error, Result};

/// How many earlier instructions a mismatch lists.
const HISTORY_ROWS: usize = 16;

/// One comparison of two traces.
pub struct Diff {
    options: Options,
    expected: Side,
    actual: Side,
    /// The target, the settings, the waivers and the test's name.
    run: cosim::Options,
    pairing: Pairing,
    judge: Judge,
    keys: Keys,
    ignored: KeySet,
    /// A key that holds a result has been compared where no waiver applied. A valid bit that is
    /// clear in both rows is a result too: neither wrote anything.
    has_compared_keys: bool,
    /// For each side, the keys that were live in a row whose partner lacked them.
    unmatched: [KeySet; 2],
    /// The last rows of the expected trace.
    history: VecDeque<Row>,
    /// The pairs of rows that were compared.
    steps: u64,
}

impl Diff {
    /// Compares the traces, and passes each difference to `emit` as it appears.
    pub fn run<E: From<Error>>(
        &mut self,
        mut emit: impl FnMut(&Found) -> Result<(), E>,
    ) -> Result<Outcome, E> {
        let mut report = |diff: &mut Self, found: Found| {
            diff.judge.fail(&found.mismatch);
            emit(&found)
        };
        let mut tail = None;
        let is_whole = loop {
            if self.options.max_rows.is_some_and(|most| self.expected.taken >= most) {
                break true;
            }
            for side in [&mut self.expected, &mut self.actual] {
                side.fill(1, &mut self.keys);
                side.error.take_if(|_| side.ahead.is_empty()).map_or(Ok(()), Err)?;
            }
            if self.expected.ahead.is_empty() || self.actual.ahead.is_empty() {
                tail = self.tail()?;
                break true;
            }
            if self.judge.is_stopped() {
                let count = plural(self.judge.mismatches(), "difference");
                self.judge.warn(format!("stopped after {count}; --limit allows more"));
                break false;
            }
            let Some((found, met)) = self.step() else { continue };
            report(self, *found)?;
            if !met {
                self.expected.error.take().or(self.actual.error.take()).map_or(Ok(()), Err)?;
                break false;
            }
        };
        if is_whole {
            self.expected.read_to_end(&mut self.keys)?;
            self.actual.read_to_end(&mut self.keys)?;
            // A trace's own failure comes first, since it explains why the trace is shorter.
            self.failures().into_iter().chain(tail).try_for_each(|found| report(self, found))?;
        }
        if self.judge.mismatches() == 0 {
            self.reason_not_to_pass().map_or(Ok(()), |found| report(self, found))?;
        }
        Ok(self.outcome())
    }

    /// Compares the first rows ahead and moves on. Gives the difference, if there is one, and
    /// whether the traces meet again after it.
    #[inline]
    fn step(&mut self) -> Option<(Box<Found>, bool)> {
        self.pairing.skipped = self.keys.bookkeeping | self.ignored;
        let readers = self.expected.reader().zip(self.actual.reader());
        let mixed = readers.filter(|(ours, theirs)| ours.dialect != theirs.dialect);
        self.pairing.mixed = mixed.map(|(ours, theirs)| [!ours.logs.pushes, !theirs.logs.pushes]);

        let (ours, theirs) = (&mut self.expected.ahead[0], &self.actual.ahead[0]);
        if let Some((ours, theirs)) = ours.record_mut().zip(theirs.record()) {
            ours.follow(theirs, self.pairing.ignored);
        }
        let (ours, isa) = (&*ours, self.pairing.isa);
        if let Some((ours, theirs)) = ours.commit().zip(theirs.commit()) {
            self.unmatched[0] |= ours.live & !theirs.present;
            self.unmatched[1] |= theirs.live & !ours.present;
        }
        let before = self.judge.counts().clone();
        let mut ruling = self.pairing.rule(ours, theirs, self.judge.counts_mut());
        let effects =
            |row, side| Row::record(row).map_or(&self.pairing.scratch[side], |it| &it.effects);
        let expected = effects(ours, 0_usize);
        self.judge.weigh(ours.pc, expected, effects(theirs, 1));
        if !self.has_compared_keys && ruling.compared & keys::RESULTS != 0 {
            self.has_compared_keys = !self.judge.waivers().may_cover(ours.pc, ours.operation(isa));
        }
        if !ruling.differences.is_empty() {
            let case = theirs.record().and_then(|record| record.modelled.as_ref()?.case.as_ref());
            self.judge.waive(ours.pc, ours.operation(isa), &mut ruling.differences, |left| {
                match case {
                    Some(case) => case.causes(left),
                    None => explain::visible_causes(isa, ours.pc, expected, left),
                }
            });
        }
        if ruling.differences.is_empty() {
            self.steps += 1;
            self.advance((1, 1));
            return None;
        }
        Some(self.realign(&ruling, &before))
    }

    #[cold]
    fn realign(&mut self, ruling: &Ruling, counts_before: &Counts) -> (Box<Found>, bool) {
        let in_place = self.differing(ruling);
        self.expected.fill_window(&mut self.keys);
        self.actual.fill_window(&mut self.keys);
        self.pairing.skipped |= self.keys.bookkeeping;
        let Some(skips) = align::realign(&mut self.pairing, &self.expected, &self.actual) else {
            return (self.parted(in_place).into(), false);
        };
        let found = if skips == (1, 1) {
            self.steps += 1;
            in_place
        } else {
            self.judge.counts_mut().clone_from(counts_before);
            let same = self.pairing.same_place(&self.expected.ahead[0], &self.actual.ahead[0]);
            self.gap((skips.0 as u64, skips.1 as u64), same.then_some(in_place))
        };
        self.advance(skips);
        (found.into(), true)
    }

    #[inline]
    fn advance(&mut self, (ours, theirs): (usize, usize)) {
        for _ in 0..ours {
            if self.history.len() == HISTORY_ROWS {
                self.expected.recycle(self.history.pop_front());
            }
            self.history.push_back(self.expected.take().expect("the row is ahead"));
        }
        for _ in 0..theirs {
            let row = self.actual.take();
            self.actual.recycle(row);
        }
    }

    /// One trace has ended. Reads what the other has left, which is one gap.
    fn tail(&mut self) -> Result<Option<Found>> {
        let (missing, extra) = (!self.expected.ahead.is_empty(), !self.actual.ahead.is_empty());
        if !missing && !extra {
            return Ok(None);
        }
        let mut gap = self.gap((missing.into(), extra.into()), None);
        let (longer, shorter) = match missing {
            true => (&mut self.expected, &self.actual),
            false => (&mut self.actual, &self.expected),
        };
        let before = longer.taken;
        while let row @ Some(_) = longer.take() {
            longer.recycle(row);
            longer.fill(1, &mut self.keys);
        }
        longer.error.take().map_or(Ok(()), Err)?;
        let count = longer.taken - before;
        let message = finding::gap_message(if missing { (count, 0) } else { (0, count) });
        let why = match shorter.start_pc {
            Some(pc) => format!("never reaches pc {pc:#x}"),
            None => format!("is shorter, and ends after {}", plural(shorter.taken, "row")),
        };
        gap.mismatch.message = format!("{message}: {} {why}", shorter.name());
        Ok(Some(gap))
    }

    /// What is wrong with either trace by itself. Two with no rows are nothing compared instead.
    fn failures(&self) -> Vec<Found> {
        let sides = [&self.expected, &self.actual];
        let has_rows = sides.iter().any(|side| side.taken > 0);
        let failure = |side: &Side| {
            let (kind, message) = side.failure().filter(|_| has_rows)?;
            Some(self.of_run(kind, format!("{}: {message}", side.name())))
        };
        sides.into_iter().filter_map(failure).collect()
    }

    /// Why two traces with no difference do not pass. If they do, it warns of what was left unchecked.
    fn reason_not_to_pass(&mut self) -> Option<Found> {
        if !(self.judge.has_compared_a_result() || self.has_compared_keys) {
            return Some(self.nothing_compared());
        }
        let ran_out = self.expected.ended && !self.expected.stopped;
        if let Some(pc) = self.options.stop_pc.filter(|_| ran_out) {
            let message = format!("the expected trace never reaches --stop-pc {pc:#x}");
            // Only our own traces have a last line to show that they are whole.
            if self.expected.reader().is_some() {
                return Some(self.of_run(Kind::NoFinish, format!("it is cut short: {message}")));
            }
            self.judge.warn(message);
        }
        self.judge.warn_of_unchecked_kinds(self.judge.rules().observed);
        None
    }

    fn nothing_compared(&self) -> Found {
        let why = match (self.steps, self.expected.start_pc) {
            (0, Some(pc)) => format!("neither trace reaches pc {pc:#x}"),
            (0, None) => "there are no rows".into(),
            (steps, _) => format!("{steps} steps, and no result of any"),
        };
        self.of_run(Kind::NothingCompared, format!("nothing compared: {why}"))
    }

    fn of_run(&self, kind: Kind, message: String) -> Found {
        let found = self.placed(Mismatch::new(self.pairing.isa, kind, Site::default(), message));
        Found { is_first: false, ..found }
    }
}
