//! Turns each way to fail into a [`Mismatch`].

use super::Scoreboard;
use super::flag_origins::FlagOrigins;
use super::slot::{Slot, Stage};
use super::timeline::{Position, Timeline};
use crate::base::text::{Hex, quoted};
use crate::check::{
    self, Cause, Counts, Difference, Effect, EntryId, Kind, Line, Mismatch, Observed, Problem, Site,
};
use crate::cosim::Options;
use crate::data::record::{Effects, Instruction, Trap};
use crate::data::status::STATUS_PC_FIELD;
use crate::explain::{self, Capsule, Case};
use crate::target::Input;
use crate::{Error, ErrorKind, Isa};

/// How many earlier instructions a mismatch lists.
const HISTORY_LINES: usize = 16;

/// What a passing run notes in order to place the blame for a later failure.
#[derive(Default)]
pub struct Clues {
    /// An instruction has passed with data that came before its step.
    pub reports_early: bool,
    /// The model's last trap and its place, which explain a mismatch where traps are not observed.
    pub last_trap: Option<(Position, Trap)>,
    pub flag_origins: FlagOrigins,
}

/// An instruction that has been run again, alone. It is empty if there is too much data for that.
pub struct Rerun {
    capsule: Option<(Capsule, Case)>,
    /// The expected effects, with their operands.
    detailed: Option<Effects>,
}

impl Rerun {
    fn expected<'a>(&'a self, slot: &'a Slot) -> &'a Effects {
        self.detailed.as_ref().unwrap_or(&slot.work.step.own)
    }

    pub fn causes(&self, isa: Isa, slot: &Slot, differences: &[Difference]) -> Vec<Cause> {
        let pc = slot.pc.unwrap_or(0);
        match &self.capsule {
            Some((_, case)) => case.causes(differences),
            None => explain::visible_causes(isa, pc, self.expected(slot), differences),
        }
    }
}

impl Timeline {
    pub fn rerun(&self, slot: &Slot, options: &Options, observed: Observed) -> Rerun {
        let Slot { work, actual, .. } = slot;
        if !Capsule::can_hold(&work.step.own, actual) {
            return Rerun { capsule: None, detailed: None };
        }
        let inputs: Vec<_> = self.inputs(work.origin()..=work.effects_position).cloned().collect();
        let (Options { settings, waivers, .. }, before) = (options, self.before(work.origin()));
        let (capsule, detailed) = Capsule::capture(
            settings,
            observed,
            waivers,
            before,
            &inputs,
            (&work.step, work.judged_pe),
            actual,
        );
        Rerun { capsule, detailed: Some(detailed) }
    }
}

impl Scoreboard {
    fn isa(&self) -> Isa {
        self.options.settings.isa
    }

    fn record(&mut self, mut mismatch: Mismatch, position: Position) {
        if self.has_streams() && mismatch.site != Site::default() {
            mismatch.pe = Some(self.selected_pe());
        }
        if !self.is_stopped() {
            self.judge.fail(&mismatch);
            self.list(mismatch, position);
        }
    }

    /// A call that was refused. The run goes on, but cannot pass.
    pub fn fail_call(&mut self, kind: Kind, message: &str) {
        let mismatch = Mismatch::new(self.isa(), kind, Site::default(), message);
        if self.judge.refuse(&mismatch) {
            self.list(mismatch, self.timeline.end());
        }
    }

    fn list(&mut self, mut mismatch: Mismatch, position: Position) {
        let lines = self.timeline.inputs(..position).rev().filter_map(|input| self.line(input));
        mismatch.history = lines.take(HISTORY_LINES).collect();
        mismatch.history.reverse();
        mismatch.test.clone_from(&self.options.test);
        self.new_failures.push(mismatch);
    }

    fn line(&self, input: &Input) -> Option<Line> {
        let Input::Step { pc, instruction, .. } = input else { return None };
        let mut line = Line::new(self.isa(), *pc, instruction);
        if let Some(own) = self.declarations.find(instruction).filter(|_| line.word.is_some()) {
            let start = if self.declarations.starts_block(instruction) { "BSTART." } else { "" };
            line.text = format!("{start}{}", own.name);
        }
        Some(line)
    }

    /// The slot's instruction, within its tile block if it has one. A word that ends a block by
    /// opening the next one is no part of it.
    fn listing(&self, Slot { work, .. }: &Slot) -> Vec<Line> {
        let is_open = work.stage == Stage::Opened;
        let last = if is_open { self.timeline.end() } else { work.effects_position };
        let is_whole = work.step.opened_block || work.step.own.trap.is_some();
        let first = if is_whole { work.origin() } else { work.position };
        let inputs = self.timeline.inputs(first..=last);
        let mut lines: Vec<_> = inputs.filter_map(|input| self.line(input)).collect();
        if work.step.opened_block && lines.len() > 1 {
            lines.pop_if(|line| line.text.contains("BSTART"));
        }
        lines
    }

    /// A failure of the run as a whole. It stops the run.
    pub fn fail_run(&mut self, kind: Kind, message: &str) {
        self.record(Mismatch::new(self.isa(), kind, Site::default(), message), self.timeline.end());
        self.judge.stop();
    }

    /// The DUT made no progress. The oldest open instruction is the likely culprit.
    pub fn fail_hang(&mut self, message: &str) {
        self.each_stream(|stream| {
            if stream.ledger.in_order().any(|id| !stream.ledger[id].is_complete) {
                stream.fail_hang_of_stream(message);
            }
        });
        self.fail_hang_of_stream(message);
    }

    fn fail_hang_of_stream(&mut self, message: &str) {
        let oldest_open = self.ledger.in_order().find(|&id| !self.ledger[id].is_complete);
        let mismatch = match oldest_open {
            Some(id) => {
                self.unfinished(id, Kind::Hang, &format!("{message}; this tag is still open"))
            }
            None if let Some(mismatch) = self.hung_unit(message) => mismatch,
            None => {
                let (steps, pc) = (self.ledger.steps(), self.timeline.model.machine.pc());
                let message = format!("{message}; no tag is open after {steps} steps");
                let site = Site { pc: Some(Hex(pc)), ..Site::default() };
                Mismatch::new(self.isa(), Kind::Hang, site, message)
            }
        };
        self.record(mismatch, self.timeline.end());
        self.judge.stop();
    }

    pub(super) fn fail_open(&mut self, id: EntryId, when: &str) {
        let message = match self.ledger[id].work.stage {
            Stage::Opened if let Some(missed) = self.missed_meeting() => format!("{missed} {when}"),
            Stage::Opened => format!("the tile block is still not committed {when}"),
            _ => format!("the tag is still open {when}"),
        };
        let position = if self.ledger[id].work.has_run() {
            self.ledger[id].work.position
        } else {
            self.timeline.end()
        };
        self.record(self.unfinished(id, Kind::OpenTag, &message), position);
    }

    /// A mismatch for an open instruction, with what it has yet to deliver.
    fn unfinished(&self, id: EntryId, kind: Kind, message: &str) -> Mismatch {
        let (isa, slot) = (self.isa(), &self.ledger[id]);
        let mut mismatch = Mismatch::new(isa, kind, slot.site(), message);
        mismatch.window = self.ledger.window(id, &[]);
        if slot.work.has_run() {
            mismatch.block = self.listing(slot);
        }
        if slot.work.stage == Stage::Ready {
            let (expected, unused) = (&slot.work.step.own, &mut Counts::default());
            let found =
                check::compare(expected, &slot.actual, self.judge.rules(), unused).differences;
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
    pub(super) fn last_use(&self, tag: u64) -> Option<(Site, String)> {
        if let Some(site) = self.ledger.cut_by_reset(tag) {
            return Some((site, format!("a reset cancelled tag {tag}")));
        }
        let current = self.ledger.in_order().map(|id| &self.ledger[id]);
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

    /// Data for a tag that no step has claimed. It is dropped.
    #[cold]
    pub(super) fn fail_stale(&mut self, id: EntryId) {
        let slot = &self.ledger[id];
        let what = slot.first_delivery();
        let (site, message) = match self.last_use(slot.tag) {
            Some((site, how)) => (site, format!("stale data: {what} came after {how}")),
            None => {
                (slot.site(), format!("stale or stray data: {what} came, and no step has this tag"))
            }
        };
        let mut mismatch = Mismatch::new(self.isa(), Kind::Stale, site, message);
        mismatch.window = self.ledger.window(id, &[]);
        self.record(mismatch, self.timeline.end());
        self.ledger.release(id);
    }

    #[cold]
    pub(super) fn fail_undefined(&mut self, site: Site, message: &str) {
        self.record(Mismatch::new(self.isa(), Kind::Undefined, site, message), self.timeline.end());
    }

    /// The model cannot go on.
    pub(super) fn fail_model(
        &mut self,
        site: Site,
        step: Option<(EntryId, &Input)>,
        error: &Error,
    ) {
        let kind = match error.kind() {
            ErrorKind::Unmodelled => Kind::Unmodelled,
            ErrorKind::Limit => Kind::Limit,
            _ => Kind::Usage,
        };
        let message = match step {
            // c220's errors leave it to their caller to name the instruction.
            Some((_, Input::Step { instruction: Instruction::Text(line), .. })) => {
                format!("{}: {error}", quoted(line.split_whitespace().next().unwrap_or_default()))
            }
            _ => error.to_string(),
        };
        let mut mismatch = Mismatch::new(self.isa(), kind, site, message);
        if let Some((id, input)) = step {
            let block = self.timeline.inputs(self.ledger[id].work.origin()..).chain([input]);
            mismatch.block = block.filter_map(|input| self.line(input)).collect();
        }
        self.record(mismatch, self.timeline.end());
        self.judge.stop();
    }

    /// A wrong pc or word, found before the instruction runs.
    #[cold]
    pub(super) fn fail_fetch(&mut self, id: EntryId, input: &Input, differences: &[Difference]) {
        if differences.is_empty() {
            return;
        }
        let (isa, none) = (self.isa(), &Effects::default());
        let mut findings: Vec<_> =
            differences.iter().map(|one| check::describe(isa, none, one)).collect();
        self.mention_trap(&mut findings[0], self.timeline.end().saturating_sub(1));
        let mut mismatch = Mismatch::of(isa, self.ledger[id].site(), None, findings);
        mismatch.block.extend(self.line(input));
        mismatch.window = self.ledger.window(id, differences);
        self.record(mismatch, self.timeline.end());
    }

    /// Reports the differences that no waiver covers, or a value that neither side knows.
    #[cold]
    pub(super) fn fail_effects(
        &mut self,
        id: EntryId,
        differences: &[Difference],
        rerun: Option<Rerun>,
    ) {
        let (isa, slot) = (self.isa(), &self.ledger[id]);
        let (expected, actual) = (&slot.work.step.own, &slot.actual);
        let mut mismatch = if !differences.is_empty() {
            let observed = self.judge.rules().observed;
            let rerun = rerun.unwrap_or_else(|| self.timeline.rerun(slot, &self.options, observed));
            self.explained(slot, differences, &rerun)
        } else if let Some(message) = check::Judge::undefined_register(isa, expected, actual) {
            Mismatch::new(isa, Kind::Undefined, slot.site(), message)
        } else {
            return;
        };
        mismatch.block = self.listing(slot);
        mismatch.pe =
            (self.options.settings.pto_tiles.pes.count() > 1).then_some(slot.work.judged_pe);
        self.blame_earlier_use(slot, &mut mismatch);
        mismatch.window = self.ledger.window(id, differences);
        self.record(mismatch, slot.work.position);
    }

    /// Says so if the input at `position` trapped, and the finding is about something else.
    fn mention_trap(&self, finding: &mut check::Finding, position: Position) {
        if let Some((at, trap)) = &self.clues.last_trap
            && *at == position
            && finding.kind != check::Effect::Trap
        {
            finding.message += &format!("; the model raised {}: {}", trap.kind, trap.rule);
        }
    }

    fn explained(&self, slot: &Slot, differences: &[Difference], rerun: &Rerun) -> Mismatch {
        let (isa, expected) = (self.isa(), rerun.expected(slot));
        let findings = differences.iter().map(|one| {
            let mut finding = check::describe(isa, expected, one);
            // Flags are the instruction's own. Only sticky bits can be an earlier one's fault.
            let is_sticky = one.effect != Effect::Flags && one.shows_status(isa, expected);
            if let Some((Some(wanted), _)) = one.values().filter(|_| is_sticky) {
                let bits = one.wrong_bits() & (wanted.value | STATUS_PC_FIELD);
                finding.message += &self.clues.flag_origins.describe(isa, bits, slot.number);
            }
            finding
        });
        let mut findings: Vec<_> = findings.collect();
        self.mention_trap(&mut findings[0], slot.work.effects_position);
        findings[0].message.extend(self.race_hint(slot));
        let mut mismatch = Mismatch::of(isa, slot.site(), expected.operation, findings);
        mismatch.causes = rerun.causes(isa, slot, differences);
        if let Some((capsule, _)) = &rerun.capsule {
            capsule.attach_to(&mut mismatch);
        }
        mismatch
    }

    /// Data that came before its step may be a late beat of the tag's previous instruction. That one
    /// is blamed if a reset cut it off, or if the data has no place in this one and the DUT is not
    /// known to report early. A cause that reproduces the data keeps the blame here.
    fn blame_earlier_use(&self, slot: &Slot, mismatch: &mut Mismatch) {
        let Some((site, how)) = self.last_use(slot.tag).filter(|_| slot.has_early_data) else {
            return;
        };
        let only_stray = |finding: &check::Finding| {
            finding.elements.iter().all(|element| element.problem == Problem::Stray)
        };
        let strays = !self.clues.reports_early
            && !mismatch.differences.is_empty()
            && mismatch.differences.iter().all(only_stray);
        let is_own_fault = mismatch.causes.iter().any(|cause| cause.reproduces);
        if !is_own_fault && (strays || self.ledger.cut_by_reset(slot.tag).is_some()) {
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
