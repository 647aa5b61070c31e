//! Compares two traces, each ours or in one of LinxCore's dialects, as a stream.

mod align;
mod events;
mod finding;
mod judge;
mod output;
mod row;
mod setup;
mod shadow;
mod side;

use std::collections::VecDeque;

use judge::{Judge, Ruling};
pub use output::{Found, Outcome};
use row::Row;
pub use setup::Options;
use side::Side;
use tilecosim::base::text::plural;
use tilecosim::check::{Counts, Kind, Mismatch, Site, Waivers};
use tilecosim::cosim::{Summary, Verdict};
use tilecosim::formats::linxcore::keys::{self, KeySet, Keys};
use tilecosim::{Error, Result};

/// How many earlier instructions a mismatch lists.
const HISTORY_ROWS: usize = 16;

/// One comparison of two traces.
pub struct Diff {
    options: Options,
    expected: Side,
    actual: Side,
    judge: Judge,
    waivers: Waivers,
    keys: Keys,
    /// The keys that were asked to be ignored, and those that have been compared.
    ignored: KeySet,
    compared: KeySet,
    /// For each side, the keys that were live in a row whose partner lacked them.
    unmatched: [KeySet; 2],
    /// The last rows of the expected trace.
    history: VecDeque<Row>,
    summary: Summary,
}

impl Diff {
    /// The result so far.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// Compares the traces, and passes each difference to `emit` as it appears.
    pub fn run<E: From<Error>>(
        &mut self,
        mut emit: impl FnMut(&Found) -> Result<(), E>,
    ) -> Result<Outcome, E> {
        let mut report = |diff: &mut Self, found: Found| {
            let summary = &mut diff.summary;
            (summary.verdict, summary.mismatches) = (Verdict::Fail, summary.mismatches + 1);
            summary.reason.get_or_insert(found.mismatch.kind);
            summary.message.get_or_insert_with(|| found.mismatch.headline());
            emit(&found)
        };
        while self.options.max_rows.is_none_or(|most| self.expected.taken < most) {
            for side in [&mut self.expected, &mut self.actual] {
                side.fill(1, &mut self.keys);
                side.error.take_if(|_| side.ahead.is_empty()).map_or(Ok(()), Err)?;
            }
            if self.expected.ahead.is_empty() || self.actual.ahead.is_empty() {
                // A trace's own failure comes first, since it explains why the trace is shorter.
                let tail = self.tail()?;
                self.failures()
                    .into_iter()
                    .chain(tail)
                    .try_for_each(|found| report(self, found))?;
                break;
            }
            if (1..=self.summary.mismatches).contains(&self.options.limit) {
                let count = plural(self.summary.mismatches, "difference");
                self.summary.warnings.push(format!("stopped after {count}; --limit allows more"));
                break;
            }
            let Some((found, met)) = self.step() else { continue };
            report(self, *found)?;
            if !met {
                self.expected.error.take().or(self.actual.error.take()).map_or(Ok(()), Err)?;
                break;
            }
        }
        if self.summary.mismatches == 0 && !self.any_result_compared() {
            report(self, self.nothing_compared())?;
        }
        Ok(self.outcome())
    }

    /// Compares the first rows ahead and moves on. Gives the difference, if there is one, and
    /// whether the traces meet again after it.
    #[inline]
    fn step(&mut self) -> Option<(Box<Found>, bool)> {
        self.judge.skipped = self.keys.bookkeeping | self.ignored;
        let readers = self.expected.reader().zip(self.actual.reader());
        let mixed = readers.filter(|(ours, theirs)| ours.dialect != theirs.dialect);
        self.judge.mixed = mixed.map(|(ours, theirs)| [!ours.logs_pushes, !theirs.logs_pushes]);

        let (ours, theirs) = (&self.expected.ahead[0], &self.actual.ahead[0]);
        if let Some((ours, theirs)) = ours.commit().zip(theirs.commit()) {
            self.unmatched[0] |= ours.live & !theirs.present;
            self.unmatched[1] |= theirs.live & !ours.present;
        }
        let (before, counts) = (self.summary.counts.clone(), &mut self.summary.counts);
        let mut ruling = self.judge.rule(ours, theirs, counts);
        self.compared |= ruling.compared;
        if !ruling.differences.is_empty() {
            let operation = ours.operation(self.judge.isa);
            self.waivers.apply(ours.pc, operation, &mut ruling.differences, counts);
        }
        if ruling.differences.is_empty() {
            self.summary.steps += 1;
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
        self.judge.skipped |= self.keys.bookkeeping;
        let Some(skips) = align::realign(&mut self.judge, &self.expected, &self.actual) else {
            return (self.parted(in_place).into(), false);
        };
        let found = if skips == (1, 1) {
            self.summary.steps += 1;
            in_place
        } else {
            self.summary.counts.clone_from(counts_before);
            let same = self.judge.same_place(&self.expected.ahead[0], &self.actual.ahead[0]);
            self.gap((skips.0 as u64, skips.1 as u64), same.then_some(in_place))
        };
        self.advance(skips);
        (found.into(), true)
    }

    #[inline]
    fn advance(&mut self, (ours, theirs): (usize, usize)) {
        for _ in 0..ours {
            self.history.extend(self.expected.take());
            if self.history.len() > HISTORY_ROWS {
                self.expected.recycle(self.history.pop_front());
            }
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

    /// A valid bit that is clear in both rows is a result too: neither wrote anything.
    fn any_result_compared(&self) -> bool {
        self.summary.counts.iter().any(|(effect, tally)| {
            effect > tilecosim::check::Effect::NextPc && tally.compared > tally.waived
        }) || self.compared & keys::RESULTS != 0
    }

    fn nothing_compared(&self) -> Found {
        let why = match (self.summary.steps, self.expected.start_pc) {
            (0, Some(pc)) => format!("neither trace reaches pc {pc:#x}"),
            (0, None) => "there are no rows".into(),
            (steps, _) => format!("{steps} steps, and no result of any"),
        };
        self.of_run(Kind::NothingCompared, format!("nothing compared: {why}"))
    }

    fn of_run(&self, kind: Kind, message: String) -> Found {
        let found = self.placed(Mismatch::new(self.judge.isa, kind, Site::default(), message));
        Found { is_first: false, ..found }
    }
}
