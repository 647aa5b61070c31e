//! Puts a ruling on two rows, or a gap between two traces, into words.

use super::Diff;
use super::output::{Found, KeyDifference};
use super::pairing::Ruling;
use super::row::{Body, Row};
use super::side::{Side, WINDOW_ROWS};
use tilecosim::base::text::{plural, quoted};
use tilecosim::check::{self, Effect, Finding, Kind, Line, Mismatch};
use tilecosim::data::record::Instruction;
use tilecosim::explain;
use tilecosim::formats::linxcore::keys::indices;

/// How many rows of a gap are listed.
const GAP_LINES: usize = 4;

const DUPLICATE: &str = "QEMU logs some headers twice; --drop-duplicate-headers drops the first";

fn is_idle(row: &Row) -> bool {
    match &row.body {
        Body::Keys(commit) => commit.is_idle(),
        Body::Record(record) => {
            record.effects.next_pc == Some(row.pc.into()) && !record.effects.writes()
        }
    }
}

pub(super) fn gap_message((missing, extra): (u64, u64)) -> String {
    let (lacks, adds) = (plural(missing, "row"), plural(extra, "extra row"));
    match (missing, extra) {
        (0, _) => format!("{adds} in the actual trace"),
        (_, 0) => format!("{lacks} missing from the actual trace"),
        _ => format!("{lacks} missing from the actual trace, which has {adds} instead"),
    }
}

impl Diff {
    /// The first rows ahead differ. They have just been compared.
    pub(super) fn differing(&self, ruling: &Ruling) -> Found {
        let (isa, ours, theirs) =
            (self.pairing.isa, &self.expected.ahead[0], &self.actual.ahead[0]);
        let effects = ours.record().map_or(&self.pairing.scratch[0], |record| &record.effects);
        let key = |index: usize| {
            let [expected, actual] = [ours.commit()?, theirs.commit()?].map(|it| it.value(index));
            let (expected, actual) = (expected.to_string(), actual.to_string());
            Some(KeyDifference { key: self.keys.name(index).into(), expected, actual })
        };
        let texts = || match (ours.instruction(isa)?, theirs.instruction(isa)?) {
            (Instruction::Text(a), Instruction::Text(b)) => {
                Some(KeyDifference { key: "text".into(), expected: quoted(&a), actual: quoted(&b) })
            }
            _ => None,
        };
        let mut by_key = ruling.by_key.clone();
        let findings = ruling.differences.iter().map(|difference| {
            let finding = check::describe(isa, effects, difference);
            let sides = match by_key.iter().position(|(known, _)| known == difference) {
                Some(position) => key(by_key.remove(position).1),
                None => texts().filter(|_| finding.kind == Effect::Word),
            };
            let Some(KeyDifference { key, expected, actual }) = sides else { return finding };
            let message = format!("{key}: expected {expected}, actual {actual}");
            Finding { message, elements: Vec::new(), ..finding }
        });
        // The actual trace's step, cycle and tag are the ones to look for in the waves.
        let mut mismatch =
            Mismatch::of(isa, theirs.site(), ours.operation(isa), findings.collect());
        mismatch.block = ours.listing(isa);
        if !mismatch.differences[0].elements.is_empty() {
            mismatch.causes = explain::visible_causes(isa, ours.pc, effects, &ruling.differences);
        }
        let mut found = self.placed(mismatch);
        found.keys = indices(ruling.keys).filter_map(key).collect();
        if !self.pairing.same_place(ours, theirs) {
            found.actual_has = vec![theirs.listed(isa)];
        }
        found
    }

    /// The actual trace lacks the first `missing` rows ahead, and has `extra` rows in their place.
    /// `in_place` is what differs if its first rows are taken to be the same instruction.
    pub(super) fn gap(&self, (missing, extra): (u64, u64), in_place: Option<Found>) -> Found {
        let (kind, side, count) = match missing {
            0 => (Kind::ExtraRow, &self.actual, extra),
            _ => (Kind::MissingRow, &self.expected, missing),
        };
        let (isa, first, message) =
            (self.pairing.isa, &side.ahead[0], gap_message((missing, extra)));
        let mut found = self.placed(Mismatch::new(isa, kind, first.site(), message));
        found.mismatch.operation = first.operation(isa).map(Into::into);
        found.mismatch.block = self.lines(side, count);
        if missing > 0 {
            found.actual_has = self.lines(&self.actual, extra.max(1));
        }
        if let Some(Found { mismatch, keys, .. }) = in_place {
            (found.mismatch.differences, found.keys) = (mismatch.differences, keys);
        }
        let is_duplicate = missing + extra == 1 && is_idle(first) && side.reader().is_some();
        found.hint = (is_duplicate && !self.options.drop_duplicate_headers).then_some(DUPLICATE);
        found
    }

    /// The traces part at the first rows ahead, and do not meet again.
    pub(super) fn parted(&self, mut found: Found) -> Found {
        found.mismatch.message += &format!(
            "; the traces do not meet again within {WINDOW_ROWS} rows, so the rest is not compared"
        );
        found.mismatch.differences[0].message.clone_from(&found.mismatch.message);
        found.mismatch.block = self.lines(&self.expected, u64::MAX);
        found.actual_has = self.lines(&self.actual, u64::MAX);
        found
    }

    fn lines(&self, side: &Side, count: u64) -> Vec<Line> {
        let rows = side.ahead.iter().take(GAP_LINES.min(count as usize));
        rows.map(|row| row.listed(self.pairing.isa)).collect()
    }

    /// A mismatch at the first rows ahead, with the rows before them.
    pub(super) fn placed(&self, mut mismatch: Mismatch) -> Found {
        mismatch.history = self.history.iter().map(|row| row.listed(self.pairing.isa)).collect();
        mismatch.test.clone_from(&self.run.test);
        let [expected_at, actual_at] = [&self.expected, &self.actual]
            .map(|side| side.ahead.front().map(|row| format!("{}:{}", side.name(), row.line)));
        let (keys, actual_has, is_first) = (Vec::new(), Vec::new(), self.judge.mismatches() == 0);
        Found { mismatch, expected_at, actual_at, keys, actual_has, hint: None, is_first }
    }
}
