//! The operations of a bare unit. They have a ledger of their own, since none depends on another,
//! and the same judge as a program's instructions.

use super::Scoreboard;
use crate::check::{
    self, Difference, Effect, Element, Entry, EntryId, Kind, LaneFinding, Ledger, Mismatch,
    Observed, Site,
};
use crate::data::Bits;
use crate::data::record::Effects;
use crate::explain::{self, Capsule, CheckedLane, LaneLog, Origin};
use crate::target::unit::{Answer, Expected, Job, Lane, Matrix, NO_PC, TileOperation};
use crate::{Error, Isa, Result};

const MAX_LANES: usize = 1 << 16;
/// The most memory that the operands of open tags may take.
const MAX_HELD_BYTES: usize = 256 << 20;
/// How many lanes of a new kind are looked at to see whether they start a finding.
const MAX_NOVELTIES: u32 = 64;

/// What one tag has been given to do.
#[derive(Default)]
pub struct Work {
    lanes: Vec<(Lane, Expected, Option<Answer>)>,
    tile: Option<TileOperation>,
    held_bytes: usize,
}

pub struct Units {
    pub ledger: Ledger<Work>,
    log: LaneLog,
    held_bytes: usize,
    novelties: u32,
    /// The lines of a vector file, which need no tag.
    lines: u64,
    cancelled: u64,
}

impl Units {
    pub fn new(isa: Isa) -> Self {
        Self {
            ledger: Ledger::new(isa, false),
            log: LaneLog::default(),
            held_bytes: 0,
            novelties: 0,
            lines: 0,
            cancelled: 0,
        }
    }

    #[inline]
    pub fn has(&self, tag: u64) -> bool {
        self.ledger.find(tag).is_some()
    }

    pub fn steps(&self) -> u64 {
        self.ledger.steps() + self.lines
    }

    pub fn cancelled(&self) -> u64 {
        self.cancelled
    }

    fn find(&self, tag: u64) -> Result<EntryId> {
        let missing =
            || Error::usage(format_args!("tag {tag} has no open operation; issue one first"));
        self.ledger.find(tag).ok_or_else(missing)
    }

    /// Refuses a step of a program whose tag an operation has.
    #[inline]
    pub fn require_free(&self, tag: u64) -> Result<()> {
        match self.has(tag) {
            true => {
                Err(Error::usage(format_args!("tag {tag} is still open for a unit's operation")))
            }
            false => Ok(()),
        }
    }

    fn hold(&mut self, id: EntryId, bytes: usize) -> Result<&mut Work> {
        if self.held_bytes + bytes > MAX_HELD_BYTES {
            return Err(Error::limit("the operands of open tags take over 256 MiB"));
        }
        self.held_bytes += bytes;
        let work = self.ledger.work_mut(id);
        work.held_bytes += bytes;
        Ok(work)
    }

    /// Frees a tag, and gives what it was to do and what the DUT delivered for it as a whole.
    fn close(&mut self, id: EntryId) -> (Work, Effects) {
        let work = std::mem::take(self.ledger.work_mut(id));
        let actual = self.ledger.take_deliveries(id);
        self.held_bytes -= work.held_bytes;
        self.ledger.release(id);
        (work, actual)
    }

    /// Drops one operation. Younger ones do not depend on it, so they stand.
    pub fn cancel(&mut self, tag: u64) {
        if let Some(id) = self.ledger.find(tag) {
            self.close(id);
            self.cancelled += 1;
        }
    }

    pub fn reset(&mut self) {
        let tags = Vec::from_iter(self.ledger.in_order().map(|id| self.ledger[id].tag));
        tags.into_iter().for_each(|tag| self.cancel(tag));
    }

    /// The open operations, oldest first, each with its place and its name.
    pub fn open(&self) -> Vec<(Site, String)> {
        let name = |Entry { work, .. }: &Entry<Work>| match (&work.tile, work.lanes.first()) {
            (Some(tile), _) => tile.name().into(),
            (_, first) => first.map(|(lane, ..)| lane.to_string()).unwrap_or_default(),
        };
        let entries = self.ledger.in_order().map(|id| &self.ledger[id]);
        entries.map(|entry| (site(entry), crate::base::text::quoted(&name(entry)))).collect()
    }
}

/// The tag under which a lane is issued, answered and completed in one call.
pub const ONE_CALL_TAG: u64 = u64::MAX;

fn site(entry: &Entry<Work>) -> Site {
    Site { tag: entry.site().tag.filter(|tag| tag.0 != ONE_CALL_TAG), ..entry.site() }
}

impl Scoreboard {
    fn open_unit_tag(&mut self, tag: u64, cycle: u64) -> Result<EntryId> {
        if self.ledger.find(tag).is_some() {
            return Err(Error::usage(format_args!(
                "tag {tag} is in use: it has a step, or data that came while no operation had it"
            )));
        }
        self.units.ledger.step(tag, None, cycle)
    }

    /// Opens a tag with its first lane, or adds one more.
    pub fn issue_lane(&mut self, tag: u64, lane: &Lane, cycle: u64) -> Result<()> {
        let expected = lane.expected(&self.options.settings)?;
        let id = self.units.ledger.find(tag).map_or_else(|| self.open_unit_tag(tag, cycle), Ok)?;
        let Entry { work, cycle: first_cycle, .. } = &self.units.ledger[id];
        // A unit that reuses a tag too early must not look like one with more lanes.
        if work.tile.is_some() || *first_cycle != cycle {
            return Err(Error::usage(format_args!(
                "tag {tag} is still open from cycle {first_cycle}; lanes of one tag have one cycle"
            )));
        }
        if work.lanes.len() == MAX_LANES {
            return Err(Error::limit(format_args!("tag {tag} has more than {MAX_LANES} lanes")));
        }
        let size = lane.size() + size_of::<Expected>();
        self.units.hold(id, size)?.lanes.push((lane.clone(), expected, None));
        Ok(())
    }

    pub fn answer_lane(&mut self, tag: u64, index: usize, answer: Answer) -> Result<()> {
        let lanes = &mut self.units.ledger.work_mut(self.units.find(tag)?).lanes;
        let refusal = match (lanes.len(), lanes.get_mut(index)) {
            (_, Some((_, expected, given @ None))) => {
                *given = Some(answer.cut_to(expected));
                return Ok(());
            }
            (_, Some(_)) => "was answered twice".into(),
            (count, None) => format!("was answered, and {count} were issued"),
        };
        Err(Error::usage(format_args!("tag {tag}: lane {index} {refusal}")))
    }

    pub fn issue_tile(&mut self, tag: u64, operation: &TileOperation, cycle: u64) -> Result<()> {
        operation.entry(&self.options.settings)?;
        let id = self.open_unit_tag(tag, cycle)?;
        self.units.hold(id, operation.size())?.tile = Some(operation.clone());
        Ok(())
    }

    pub fn add_operand(&mut self, tag: u64, index: usize, part: &Matrix) -> Result<()> {
        let id = self.units.find(tag)?;
        let lanes = || Error::usage("it has lanes, and takes no tile operand");
        let tile = self.units.hold(id, part.bytes.len())?.tile.as_mut().ok_or_else(lanes);
        let added = tile.and_then(|tile| tile.add_operand(index, part));
        added.map_err(|error| error.at(format_args!("tag {tag}")))
    }

    /// Judges the operation of a tag that [`Units::has`].
    pub(super) fn complete_unit(&mut self, tag: u64) -> Result<()> {
        let id = self.units.find(tag)?;
        let site = site(&self.units.ledger[id]);
        let (work, actual) = self.units.close(id);
        let judged = match work.tile {
            Some(operation) => self.judge_tile(Job::Tile(operation), &actual, site),
            None => self.judge_lanes(work.lanes, actual, site),
        };
        // The tag is gone, so the call must be in the trace: this is a failure and no refusal.
        if let Err(error) = judged {
            self.fail_model(site, None, &error);
        }
        Ok(())
    }

    fn judge_tile(&mut self, job: Job, actual: &Effects, site: Site) -> Result<()> {
        let expected = job.run(&self.options.settings)?;
        if self.options.coverage {
            self.coverage.sample(&expected, &self.options.settings);
        }
        let observed = self.judge.rules().observed.with(Effect::Tile, true);
        let mut differences = self.compare_unit(&expected, actual, observed);
        if differences.is_empty() {
            return Ok(());
        }
        let capsule =
            Capsule::of_job(&self.options.settings, observed, self.judge.waivers(), job, actual);
        let case = capsule.case(self.options.settings.clone())?;
        self.judge.waive(NO_PC, expected.operation, &mut differences, |found| case.causes(found));
        if !differences.is_empty() {
            let mut mismatch = self.described(site, &expected, &differences);
            mismatch.causes = case.causes(&differences);
            capsule.attach_to(&mut mismatch);
            self.record_unit(mismatch);
        }
        Ok(())
    }

    /// All the lanes of a tag are judged, even past the error limit: their findings belong together.
    fn judge_lanes(
        &mut self,
        lanes: Vec<(Lane, Expected, Option<Answer>)>,
        whole: Effects,
        site: Site,
    ) -> Result<()> {
        if (Effects { flags: None, ..whole.clone() }) != Effects::default() {
            return Err(Error::usage(
                "a tag with lanes takes only answers, and flags for all lanes",
            ));
        }
        let (count, mut raised, mut first_failed) = (lanes.len(), Bits::default(), None);
        let (operation, mut has_news) = (lanes.first().map(|lane| lane.1.operation), false);
        for (index, (lane, expected, answer)) in lanes.into_iter().enumerate() {
            raised.value |= expected.flags.value;
            raised.unknown |= expected.flags.unknown;
            let origin = if count == 1 { Origin::Alone } else { Origin::Lane(index) };
            let checked = CheckedLane { lane, expected, answer, site, origin };
            if let Some(is_new) = self.judge_lane(&checked) {
                has_news |= is_new;
                first_failed.get_or_insert(checked);
            }
        }
        if let Some(first) = first_failed {
            self.list_news(&first, has_news);
        }
        if whole.flags.is_some() && !self.is_stopped() {
            let expected = Effects { flags: Some(raised), operation, ..Effects::default() };
            let mut differences = self.compare_unit(&expected, &whole, Observed::of(&[]));
            let isa = self.options.settings.isa;
            let causes =
                |found: &[Difference]| explain::visible_causes(isa, NO_PC, &expected, found);
            self.judge.waive(NO_PC, operation, &mut differences, causes);
            if !differences.is_empty() {
                self.record_unit(self.described(site, &expected, &differences));
            }
        }
        Ok(())
    }

    fn compare_unit(
        &mut self,
        expected: &Effects,
        actual: &Effects,
        observed: Observed,
    ) -> Vec<Difference> {
        let before = self.judge.observe(observed);
        let found = self.judge.compare(NO_PC, expected, actual);
        self.judge.observe(before);
        found.differences
    }

    /// Judges and counts one lane. If it fails, this says whether it is the first of its kind.
    fn judge_lane(&mut self, checked: &CheckedLane) -> Option<bool> {
        let CheckedLane { lane, expected: model, answer, .. } = checked;
        let expected = lane.effects(model, self.options.coverage);
        if self.options.coverage {
            self.coverage.sample(&expected, &self.options.settings);
        }
        let actual = answer.unwrap_or_default().effects(model);
        let mut differences = self.compare_unit(&expected, &actual, required(checked));
        let (settings, log) = (&self.options.settings, &mut self.units.log);
        if differences.is_empty() {
            if answer.is_some_and(|answer| model.is(&answer)) {
                log.agree(checked);
            }
            return None;
        }
        self.judge.waive(NO_PC, expected.operation, &mut differences, |found| {
            let visible = explain::visible_causes(settings.isa, NO_PC, &expected, found);
            [log.causes_of(checked, settings), visible].concat()
        });
        if differences.is_empty() {
            return None;
        }
        let is_excused = |effect, expected: Bits, actual: &Bits| {
            (actual.unknown != 0 || expected.surely_differs(*actual))
                && differences.iter().all(|difference| difference.effect != effect)
        };
        let unexcused = answer.map(|Answer { result, flags }| Answer {
            result: result.filter(|bits| !is_excused(Effect::Tile, model.result, bits)),
            flags: flags.filter(|bits| !is_excused(Effect::Flags, model.flags, bits)),
        });
        let is_new = log.differ(checked, unexcused, settings);
        match self.has_failed() {
            true => self.judge.fail_again(),
            false => self.judge.fail(&self.lane_mismatch(checked, None)),
        }
        Some(is_new)
    }

    /// Lists each finding that began with the tag of `first`, its first failing lane. If there is
    /// none and the run has reached its error limit, it lists that lane, so that the bench hears.
    fn list_news(&mut self, first: &CheckedLane, has_news: bool) {
        let mut listed = Vec::new();
        if has_news && self.units.novelties < MAX_NOVELTIES {
            self.units.novelties += 1;
            let findings = self.units.log.findings(&self.options.settings).into_iter();
            let begun = findings.filter(|(_, example)| example.site == first.site);
            listed.extend(begun.map(|(finding, lane)| self.lane_mismatch(lane, Some(&finding))));
        }
        if listed.is_empty() && self.is_stopped() {
            let mut last = self.lane_mismatch(first, None);
            last.message += "; it reaches the error limit, and belongs to an earlier finding";
            listed.push(last);
        }
        listed.into_iter().for_each(|mismatch| self.list_unit(mismatch));
    }

    /// Judges one line of a vector file. Nothing is listed until [`Self::list_findings`].
    pub fn check_line(&mut self, number: u64, lane: Lane, answer: Answer) -> Result<()> {
        self.units.lines += 1;
        // Where no answer was observed, it does not matter that the ISA has none.
        if answer == Answer::default() && lane.ask(&self.options.settings)?.is_err() {
            return Ok(());
        }
        let expected = lane.expected(&self.options.settings)?;
        answer.check_width(&expected, self.options.settings.isa)?;
        let (answer, origin) = (Some(answer.cut_to(&expected)), Origin::Line(number));
        self.judge_lane(&CheckedLane { lane, expected, answer, site: Site::default(), origin });
        Ok(())
    }

    /// Lists the first lane of each finding.
    pub fn list_findings(&mut self) {
        let findings = self.units.log.findings(&self.options.settings);
        let first = |(finding, lane): &(_, &_)| self.lane_mismatch(lane, Some(finding));
        let listed: Vec<_> = findings.iter().map(first).collect();
        listed.into_iter().for_each(|mismatch| self.list_unit(mismatch));
    }

    pub(super) fn findings(&self) -> Vec<LaneFinding> {
        let findings = self.units.log.findings(&self.options.settings);
        findings.into_iter().map(|(finding, _)| finding).collect()
    }

    fn described(&self, site: Site, expected: &Effects, differences: &[Difference]) -> Mismatch {
        let isa = self.options.settings.isa;
        let described = differences.iter().map(|one| check::describe(isa, expected, one));
        Mismatch::of(isa, site, expected.operation, described.collect())
    }

    /// A lane that has failed, with the name and the causes of its finding.
    fn lane_mismatch(&self, checked: &CheckedLane, finding: Option<&LaneFinding>) -> Mismatch {
        let CheckedLane { lane, expected: model, answer, site, .. } = checked;
        let (settings, job) = (&self.options.settings, Job::Lane(lane.clone()));
        let actual = answer.unwrap_or_default().effects(model);
        let capsule =
            Capsule::of_job(settings, required(checked), self.judge.waivers(), job, &actual);
        let case = capsule.case(settings.clone()).expect("the model has answered this lane");
        let mut mismatch = self.described(*site, &case.expected, &case.compare(&case.expected).0);
        for difference in &mut mismatch.differences {
            // The question says all that the element's place and operands would.
            for element in &mut difference.elements {
                *element = Element {
                    row: None,
                    col: None,
                    at: None,
                    operands: Vec::new(),
                    ..element.clone()
                };
            }
            if difference.kind == Effect::Tile {
                difference.message = format!("result: {}", difference.elements[0]);
            }
        }
        mismatch.message = format!("{}: {}", checked.title(), mismatch.differences[0].message);
        mismatch.differences[0].message.clone_from(&mismatch.message);
        mismatch.causes.extend(finding.into_iter().flat_map(LaneFinding::as_causes));
        capsule.attach_to(&mut mismatch);
        mismatch
    }

    fn record_unit(&mut self, mismatch: Mismatch) {
        self.judge.fail(&mismatch);
        self.list_unit(mismatch);
    }

    fn list_unit(&mut self, mut mismatch: Mismatch) {
        mismatch.test.clone_from(&self.options.test);
        self.new_failures.push(mismatch);
    }

    /// The failure of a hang, if an operation is open: the oldest is the likely culprit.
    pub(super) fn hung_unit(&self, message: &str) -> Option<Mismatch> {
        let (site, name) = self.units.open().into_iter().next()?;
        let message = format!("{message}; the tag of {name} is still open");
        Some(Mismatch::new(self.options.settings.isa, Kind::Hang, site, message))
    }

    /// Fails each operation that is still open at the end of the run.
    pub(super) fn fail_open_units(&mut self) {
        for (site, name) in self.units.open() {
            if !self.is_stopped() {
                let message = format!("the tag of {name} is still open at the end of the run");
                let isa = self.options.settings.isa;
                self.record_unit(Mismatch::new(isa, Kind::OpenTag, site, message));
            }
        }
    }
}

/// A lane must have a result unless the bench has said that it observes none.
fn required(checked: &CheckedLane) -> Observed {
    let is_unobserved = checked.answer.is_some_and(|answer| answer.result.is_none());
    Observed::of(&[]).with(Effect::Tile, !is_unobserved)
}
