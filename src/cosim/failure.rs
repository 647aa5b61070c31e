//! Turns each way to fail into a [`Mismatch`].

use super::scoreboard::Scoreboard;
use super::slot::{Slot, SlotId, Stage};
use super::timeline::Position;
use crate::base::text::Hex;
use crate::check::{self, Counts, Difference, Kind, Line, Mismatch, Problem, Site};
use crate::data::record::Effects;
use crate::explain::{self, Capsule};
use crate::target::{Input, c220};
use crate::{Error, ErrorKind, Isa};

/// How many earlier instructions a mismatch lists.
const HISTORY_LINES: usize = 16;
/// How many refused calls are listed.
const MAX_REFUSALS: u64 = 16;

impl Scoreboard {
    fn isa(&self) -> Isa {
        self.options.settings.isa
    }

    fn record(&mut self, mismatch: Mismatch, position: Position) {
        if !self.stopped {
            self.failures += 1;
            self.stopped = self.failures >= self.options.max_errors;
            self.list(mismatch, position);
        }
    }

    /// A call that was refused. The run goes on, but cannot pass.
    pub fn fail_call(&mut self, kind: Kind, message: &str) {
        if self.refusals < MAX_REFUSALS && !self.stopped {
            self.refusals += 1;
            self.list(
                Mismatch::new(self.isa(), kind, Site::default(), message),
                self.timeline.end(),
            );
        }
    }

    fn list(&mut self, mut mismatch: Mismatch, position: Position) {
        let lines = self.timeline.inputs(..position).rev().filter_map(|input| self.line(input));
        mismatch.history = lines.take(HISTORY_LINES).collect();
        mismatch.history.reverse();
        mismatch.test.clone_from(&self.options.test);
        self.first_failure.get_or_insert_with(|| (mismatch.kind, mismatch.headline()));
        self.found.push(mismatch);
    }

    fn line(&self, input: &Input) -> Option<Line> {
        let Input::Step { pc, instruction, .. } = input else { return None };
        Some(Line::new(self.isa(), *pc, instruction))
    }

    /// The slot's instruction, within its tile block if it has one. A word that ends a block by
    /// opening the next one is no part of it.
    fn listing(&self, slot: &Slot) -> Vec<Line> {
        let last = if slot.stage == Stage::Opened { self.timeline.end() } else { slot.last };
        let whole = slot.step.opened_block || slot.step.own.trap.is_some();
        let inputs = self.timeline.inputs(if whole { slot.origin() } else { slot.first }..=last);
        let mut lines: Vec<_> = inputs.filter_map(|input| self.line(input)).collect();
        if slot.step.opened_block && lines.len() > 1 {
            lines.pop_if(|line| line.text.contains("BSTART"));
        }
        lines
    }

    /// A failure of the run as a whole. It stops the run.
    pub fn fail_run(&mut self, kind: Kind, message: &str) {
        self.record(Mismatch::new(self.isa(), kind, Site::default(), message), self.timeline.end());
        self.stopped = true;
    }

    /// The DUT made no progress. The oldest open instruction is the likely culprit.
    pub fn fail_hang(&mut self, message: &str) {
        let mut window = self.slots.window.iter().copied();
        let mismatch = match window.find(|&id| !self.slots[id].completed) {
            Some(id) => {
                self.unfinished(id, Kind::Hang, &format!("{message}; this tag is still open"))
            }
            None => {
                let (steps, pc) = (self.steps, self.timeline.model.machine.pc());
                let message = format!("{message}; no tag is open after {steps} steps");
                let site = Site { pc: Some(Hex(pc)), ..Site::default() };
                Mismatch::new(self.isa(), Kind::Hang, site, message)
            }
        };
        self.record(mismatch, self.timeline.end());
        self.stopped = true;
    }

    pub fn fail_open(&mut self, id: SlotId, when: &str) {
        let message = match self.slots[id].stage {
            Stage::Opened => format!("the tile block is still not committed {when}"),
            _ => format!("the tag is still open {when}"),
        };
        let position =
            if self.slots[id].has_run() { self.slots[id].first } else { self.timeline.end() };
        self.record(self.unfinished(id, Kind::OpenTag, &message), position);
    }

    /// A mismatch for an open instruction, with what it has yet to deliver.
    fn unfinished(&self, id: SlotId, kind: Kind, message: &str) -> Mismatch {
        let (isa, slot) = (self.isa(), &self.slots[id]);
        let mut mismatch = Mismatch::new(isa, kind, slot.site(), message);
        if slot.has_run() {
            mismatch.block = self.listing(slot);
        }
        if slot.stage == Stage::Ready {
            let (expected, unused) = (&slot.step.own, &mut Counts::default());
            let found = check::compare(expected, &slot.actual, &self.rules, unused).differences;
            mismatch.operation = expected.operation.map(Into::into);
            mismatch.differences =
                found.iter().map(|one| check::describe(isa, expected, one)).collect();
        }
        if let Some(finding) = mismatch.differences.first() {
            mismatch.message = format!("{message}; {}", finding.message);
        }
        mismatch
    }

    /// The last closed instruction that had this tag, as far back as the history goes, and a
    /// sentence about it.
    pub fn last_use(&self, tag: u64) -> Option<(Site, String)> {
        if let Some(&site) = self.cut_off.get(&tag) {
            return Some((site, format!("a reset cancelled tag {tag}")));
        }
        let current = self.slots.window.iter().map(|&id| &self.slots[id]);
        let current = current.filter(|slot| slot.tag == tag).map(|slot| slot.number).min();
        self.timeline.inputs(..).rev().find_map(|input| match *input {
            Input::Step { number, tag: used, pc, .. }
                if used == tag && current.is_none_or(|current| number < current) =>
            {
                let site = Site {
                    step: Some(number),
                    cycle: None,
                    pc: Some(Hex(pc)),
                    tag: Some(Hex(tag)),
                };
                Some((site, format!("step {number} had completed tag {tag}")))
            }
            _ => None,
        })
    }

    /// Data for a tag that no step has claimed.
    pub fn fail_stale(&mut self, id: SlotId) {
        let slot = &self.slots[id];
        let what = summary(&slot.actual);
        let (site, message) = match self.last_use(slot.tag) {
            Some((site, how)) => (site, format!("stale data: {what} came after {how}")),
            None => {
                (slot.site(), format!("stale or stray data: {what} came, and no step has this tag"))
            }
        };
        self.record(Mismatch::new(self.isa(), Kind::Stale, site, message), self.timeline.end());
    }

    /// The model cannot go on.
    pub fn fail_model(&mut self, site: Site, step: Option<(SlotId, &Input)>, error: &Error) {
        let kind = match error.kind() {
            ErrorKind::Unmodelled => Kind::Unmodelled,
            ErrorKind::Limit => Kind::Limit,
            _ => Kind::Usage,
        };
        let mut mismatch = Mismatch::new(self.isa(), kind, site, error.to_string());
        if let Some((id, input)) = step {
            let block = self.timeline.inputs(self.slots[id].origin()..).chain([input]);
            mismatch.block = block.filter_map(|input| self.line(input)).collect();
        }
        self.record(mismatch, self.timeline.end());
        self.stopped = true;
    }

    /// A wrong pc or word, found before the instruction runs.
    #[cold]
    pub fn fail_fetch(&mut self, id: SlotId, input: &Input, differences: &[Difference]) {
        if differences.is_empty() {
            return;
        }
        let (isa, none) = (self.isa(), &Effects::default());
        let mut findings: Vec<_> =
            differences.iter().map(|one| check::describe(isa, none, one)).collect();
        self.mention_trap(&mut findings[0], self.timeline.end().saturating_sub(1));
        let mut mismatch = Mismatch::of(isa, self.slots[id].site(), None, findings);
        mismatch.block.extend(self.line(input));
        self.record(mismatch, self.timeline.end());
    }

    /// Reports the differences that no waiver covers, or a value that neither side knows.
    #[cold]
    pub fn fail_effects(&mut self, id: SlotId, differences: &[Difference]) {
        let (isa, slot) = (self.isa(), &self.slots[id]);
        let (expected, actual) = (&slot.step.own, &slot.actual);
        let mut mismatch = if !differences.is_empty() {
            self.explained(slot, differences)
        } else if let Some(write) = expected.regs.iter().find(|write| write.bits.unknown != 0)
            && actual.regs.is_empty()
        {
            let message = format!(
                "read of undefined data: {} gets volatile or don't-care bits, which the model must \
                 take from the DUT, but the bench did not report the register",
                isa.reg_name(write.reg)
            );
            Mismatch::new(isa, Kind::Undefined, slot.site(), message)
        } else {
            return;
        };
        mismatch.block = self.listing(slot);
        self.blame_earlier_use(slot, &mut mismatch);
        self.record(mismatch, slot.first);
    }

    /// Says so if the input at `position` trapped, and the finding is about something else.
    fn mention_trap(&self, finding: &mut check::Finding, position: Position) {
        if let Some((at, trap)) = &self.last_trap
            && *at == position
            && finding.kind != check::Effect::Trap
        {
            finding.message += &format!("; the model raised {}: {}", trap.kind, trap.rule);
        }
    }

    fn explained(&self, slot: &Slot, differences: &[Difference]) -> Mismatch {
        let (isa, settings) = (self.isa(), &self.options.settings);
        let inputs: Vec<_> = self.timeline.inputs(slot.origin()..=slot.last).cloned().collect();
        let before = self.timeline.before(slot.origin());
        let (capsule, detailed) = Capsule::capture(
            settings,
            self.rules.observed,
            &self.options.waivers,
            before,
            &inputs,
            &slot.step,
            &slot.actual,
        );
        let findings = differences.iter().map(|one| {
            let mut finding = check::describe(isa, &detailed, one);
            if let Some((Some(wanted), _)) =
                one.values().filter(|_| one.shows_status(isa, &detailed))
            {
                let bits = one.wrong_bits() & (wanted.value | c220::STATUS_PC_FIELD);
                finding.message += &self.flag_origins.describe(isa, bits, slot.number);
            }
            finding
        });
        let mut findings: Vec<_> = findings.collect();
        self.mention_trap(&mut findings[0], slot.last);
        let mut mismatch = Mismatch::of(isa, slot.site(), detailed.operation, findings);
        mismatch.causes = match &capsule {
            Some((capsule, case)) => {
                capsule.attach_to(&mut mismatch);
                case.causes(differences)
            }
            None => explain::visible_causes(isa, slot.pc, &detailed, differences),
        };
        mismatch
    }

    /// Data that came before its step may be a late beat of the tag's previous instruction. That one
    /// is blamed if a reset cut it off, or if the data has no place in this one and the DUT is not
    /// known to report early. A cause that reproduces the data keeps the blame here.
    fn blame_earlier_use(&self, slot: &Slot, mismatch: &mut Mismatch) {
        let Some((site, how)) = self.last_use(slot.tag).filter(|_| slot.early) else { return };
        let only_stray = |finding: &check::Finding| {
            finding.elements.iter().all(|element| element.problem == Problem::Stray)
        };
        let strays = !self.reports_early
            && !mismatch.differences.is_empty()
            && mismatch.differences.iter().all(only_stray);
        let is_own_fault = mismatch.causes.iter().any(|cause| cause.reproduces);
        if !is_own_fault && (strays || self.cut_off.contains_key(&slot.tag)) {
            let (number, message) = (slot.number, &mismatch.message);
            let message = format!(
                "stale data: it came after {how}, and does not fit step {number}, which took the \
                 tag next ({message})"
            );
            let differences = std::mem::take(&mut mismatch.differences);
            *mismatch = Mismatch::new(mismatch.isa, Kind::Stale, site, message);
            mismatch.differences = differences;
        }
    }
}

/// The first thing that the DUT reported, in a few words.
fn summary(actual: &Effects) -> String {
    match (actual.data().next(), actual.fields().next()) {
        (Some((channel, run)), _) => {
            format!("{} bytes of {channel} at {:#x}", run.bytes.len(), run.at)
        }
        (None, Some((field, bits))) => format!("{field} = {:#x}", bits.value),
        (None, None) => "an empty beat".into(),
    }
}
