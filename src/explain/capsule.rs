//! One instruction with the state that it needs, so that it can run again alone.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::setting::Value;
use crate::base::text::Hex;
use crate::check::{
    self, Cause, Counts, Difference, Finding, Mismatch, Observed, Rules, Waiver, Waivers,
};
use crate::data::record::{Effects, Inquiry, Setup, Step};
use crate::data::{ByteRun, all_zero};
use crate::formats::trace::{Event, Retired};
use crate::settings::Settings;
use crate::target::unit::{Job, NO_PC};
use crate::target::{self, Declarations, Input, Machine, Model};
use crate::{Error, Result};

/// Memory is kept this far around each load, for hypotheses under which more is read.
const MARGIN_BYTES: u64 = 512;
/// The most loads that get a margin.
const MAX_MARGINS: usize = 256;
/// The most data, of both sides together, of an instruction that gets a capsule. The largest tile
/// operations stay below it, and a fill or a copy of any size need not.
const MAX_DATA_BYTES: usize = 8 << 20;
/// A body that runs this many times as long as it did in the model is taken to explain nothing.
const MAX_BODY_GROWTH: u64 = 16;

/// The `replay` member of a mismatch.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Capsule {
    settings: BTreeMap<String, String>,
    observe: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    waivers: Vec<Waiver>,
    /// Whether the subject is the tile block that the first step opens, or else the last step.
    block: bool,
    /// The PE whose effects are the subject, where one instruction stream drives several.
    #[serde(default, skip_serializing_if = "is_first_pe")]
    pe: u8,
    /// The bits of the sticky status that earlier instructions left as don't-cares.
    status_unknown: Hex,
    /// Steps and set-up for a machine fresh from reset, then what the DUT reported.
    events: Vec<Event>,
    /// What a bare unit was asked to do, in place of any steps.
    #[serde(skip_serializing_if = "Option::is_none")]
    unit: Option<Job>,
}

fn is_first_pe(pe: &u8) -> bool {
    *pe == 0
}

/// One PE's part of the effects.
fn part(effects: Effects, pe: u8) -> Effects {
    if pe == 0 { effects } else { effects.of_pe(pe).clone() }
}

/// Feeds `inputs`, and returns the effects of the block or the last step. `last` may change the
/// machine before the last input; `each` sees the model after every one.
fn run(
    model: &mut Model,
    inputs: &[Input],
    (block, inquiry): (bool, Inquiry),
    last: impl Fn(&mut dyn Machine) -> Result<()>,
    mut each: impl FnMut(&Model, &Step),
) -> Result<Effects> {
    let (mut subject, inquiry) = (None, Some(Arc::new(inquiry)));
    for (input, left) in inputs.iter().zip((0..inputs.len()).rev()) {
        if left == 0 {
            last(&mut *model.machine)?;
        }
        let mut step = Step { detailed: true, inquiry: inquiry.clone(), ..Step::default() };
        model.feed(input, &mut step)?;
        each(model, &step);
        match &mut subject {
            Some(own) if block && step.ended_block => target::take_block(own, step.block),
            Some(_) if block => {}
            None if block && matches!(input, Input::Setup(_)) => {}
            _ => subject = Some(step.own),
        }
    }
    subject.ok_or_else(|| Error::usage("there is no instruction to run"))
}

/// What a report needs to know of a vector block.
fn for_writers() -> Inquiry {
    Inquiry { finds_writers: true, ..Inquiry::default() }
}

/// What rebuilds a model's registers and tiles, and its memory around `loads`.
fn state(model: &Model, mut loads: Vec<(u64, u64)>) -> Vec<Setup> {
    let machine = &*model.machine;
    let regs = machine.regs().into_iter();
    let mut state: Vec<_> =
        regs.map(|(reg, value)| Setup::Reg { number: reg.0, value: Hex(value) }).collect();
    state.push(Setup::Status(Hex(machine.status())));
    state.extend(model.volatile_regs.iter().map(|reg| Setup::VolatileReg { number: reg.0 }));
    state.extend(machine.tiles().into_iter().map(|(name, tile)| Setup::tile(name, &tile)));

    state.extend(model.extras.pending());

    let margin = if loads.len() > MAX_MARGINS { 0 } else { MARGIN_BYTES };
    for (first, last) in &mut loads {
        (*first, *last) = (first.saturating_sub(margin), last.saturating_add(margin));
    }
    loads.sort_unstable();
    loads.dedup_by(|later, kept| {
        let joins = later.0 <= kept.1.saturating_add(1);
        if joins {
            kept.1 = kept.1.max(later.1);
        }
        joins
    });
    for (at, last) in loads {
        let mut bytes = vec![0; (last - at) as usize + 1];
        let unknown = machine.memory().read(at, &mut bytes);
        if !all_zero(&bytes) || !unknown.is_empty() {
            state.push(Setup::Memory(ByteRun { at, bytes: &bytes, unknown: &unknown }.into()));
        }
    }
    state
}

fn event(input: &Input) -> Event {
    match input {
        Input::Step { tag, pc, instruction, .. } => {
            Event::Step(Retired::new(*tag, *pc, instruction, 0))
        }
        Input::Setup(setup) => Event::Setup(Setup::clone(setup)),
    }
}

impl Capsule {
    /// Whether an instruction has little enough data to be kept and run again.
    pub fn can_hold(expected: &Effects, actual: &Effects) -> bool {
        // Each separate run that the DUT delivered becomes an event of about this many bytes.
        const EVENT_BYTES: usize = 64;
        let expected = expected.data().map(|(_, run)| run.bytes.len());
        let actual = actual.data().map(|(_, run)| run.bytes.len() + EVENT_BYTES);
        expected.chain(actual).sum::<usize>() <= MAX_DATA_BYTES
    }

    /// Runs `inputs` on `before`: one instruction, or a tile block from its BSTART. Returns the
    /// effects with their operands, and the capsule unless it fails to reproduce them.
    pub fn capture(
        settings: &Settings,
        observed: Observed,
        waivers: &Waivers,
        mut before: Model,
        inputs: &[Input],
        (step, pe): (&Step, u8),
        actual: &Effects,
    ) -> (Option<(Self, Case)>, Effects) {
        // A BSTART also commits the block before it, so the state is the one after it has run.
        let opening = usize::from(inputs.len() > 1);
        let mut start = (opening == 0).then(|| before.fork());
        let mut loads = Vec::new();
        let note = |model: &Model, step: &Step| {
            if start.is_none() {
                start = Some(model.fork());
                return;
            }
            let effects = step.block.on_every_pe().chain([&step.own]);
            let runs = effects.flat_map(|effects| effects.loads.runs());
            loads.extend(
                runs.map(|run| (run.at, run.at.saturating_add(run.bytes.len() as u64 - 1))),
            );
            loads.extend(step.block.body.iter().map(|body| (body.code.start, body.code.end - 1)));
        };
        let ran = run(&mut before, inputs, (step.opened_block, for_writers()), |_| Ok(()), note);
        let (Ok(detailed), Some(start)) = (ran, start) else { return (None, step.own.clone()) };

        let detailed = part(detailed, pe);
        let mut events: Vec<_> = inputs.iter().map(event).collect();
        events.splice(opening..opening, state(&start, loads).into_iter().map(Event::Setup));
        events.splice(..0, start.extras.declarations.setups().map(Event::Setup));
        events.extend(Event::reports(0, actual));
        let capsule = Self {
            settings: settings.values(),
            observe: observed.show(),
            waivers: waivers.written(),
            block: step.opened_block,
            pe,
            status_unknown: Hex(detailed.status.unwrap_or_default().unknown),
            events,
            unit: None,
        };
        let case = capsule
            .case(settings.clone())
            .ok()
            .filter(|case| case.expected.has_same_results(&detailed));
        (case.map(|case| (capsule, case)), detailed)
    }

    /// One operation of a bare unit, with what the DUT gave for it.
    pub fn of_job(
        settings: &Settings,
        observed: Observed,
        waivers: &Waivers,
        job: Job,
        actual: &Effects,
    ) -> Self {
        Self {
            settings: settings.values(),
            observe: observed.show(),
            waivers: waivers.written(),
            block: false,
            pe: 0,
            status_unknown: Hex(0),
            events: Event::reports(0, actual).collect(),
            unit: Some(job),
        }
    }

    /// The capsule of a stored mismatch, if it has one.
    pub fn of(mismatch: &Mismatch) -> Result<Option<Self>> {
        let capsule = mismatch.replay.as_ref().map(Self::deserialize).transpose();
        capsule.map_err(|cause| Error::usage(cause).at("replay"))
    }

    pub fn attach_to(&self, mismatch: &mut Mismatch) {
        mismatch.replay = serde_json::to_value(self).ok();
        if self.pe > 0 || self.unit.is_some() || !self.events.iter().all(Event::fits_version_1) {
            mismatch.require_version(2);
        }
        self.waivers.iter().for_each(|waiver| mismatch.require_version(waiver.version()));
    }

    /// The settings of the run that it came from.
    pub fn settings(&self, mismatch: &Mismatch) -> Result<Settings> {
        Settings::recorded(mismatch.isa, &self.settings)
    }

    /// Runs the instruction under `settings`.
    pub fn case(&self, settings: Settings) -> Result<Case> {
        let (mut inputs, mut actual, mut pc) = (Vec::new(), Effects::default(), None);
        let mut declarations = Declarations::default();
        for event in &self.events {
            match event {
                Event::Setup(setup) => {
                    if let Setup::Declare(declaration) = setup {
                        declarations.add(settings.isa, declaration)?;
                    }
                    inputs.push(Input::Setup(Box::new(setup.clone())));
                }
                Event::Step(step) => {
                    let instruction = step.instruction(settings.isa, &declarations)?;
                    inputs.push(Input::Step {
                        number: 0,
                        tag: step.tag.0,
                        pc: step.pc.0,
                        instruction,
                    });
                    pc = pc.filter(|_| self.block).or(Some(step.pc.0));
                }
                report => report.report_to(&mut actual)?,
            }
        }
        let mut case = Case {
            rules: Rules {
                observed: Observed::parse(&self.observe)?,
                bounds: check::Bounds::of(&settings),
            },
            waivers: Waivers::new(self.waivers.clone(), settings.isa)?,
            settings,
            inputs,
            block: self.block,
            pe: self.pe,
            status_unknown: self.status_unknown.0,
            pc: if self.unit.is_some() { NO_PC } else { pc.unwrap_or_default() },
            unit: self.unit.clone(),
            expected: Effects::default(),
            actual,
        };
        case.expected = case.inquire(for_writers())?;
        Ok(case)
    }
}

/// A capsule that has been run.
#[derive(Clone)]
pub struct Case {
    pub settings: Settings,
    pub rules: Rules,
    waivers: Waivers,
    pub inputs: Vec<Input>,
    /// What a bare unit was asked to do, in place of any inputs.
    pub unit: Option<Job>,
    pub block: bool,
    pe: u8,
    status_unknown: u64,
    /// The subject's address.
    pub pc: u64,
    pub expected: Effects,
    pub actual: Effects,
}

impl Case {
    /// The effects under other settings, or after a change to the operands.
    pub fn rerun(
        &self,
        settings: &Settings,
        change: impl Fn(&mut dyn Machine) -> Result<()>,
    ) -> Result<Effects> {
        self.run(settings, Inquiry::default(), change)
    }

    /// The effects, with what `inquiry` asks about a vector block.
    pub(super) fn inquire(&self, inquiry: Inquiry) -> Result<Effects> {
        self.run(&self.settings, inquiry, |_| Ok(()))
    }

    fn run(
        &self,
        settings: &Settings,
        inquiry: Inquiry,
        change: impl Fn(&mut dyn Machine) -> Result<()>,
    ) -> Result<Effects> {
        if let Some(job) = &self.unit {
            return job.run(settings);
        }
        let mut settings = Cow::Borrowed(settings);
        // A changed setting or operand may send a body into a loop that never ends.
        if let Some(body) = &self.expected.body {
            let limit = &mut settings.to_mut().vector.vector_block_steps;
            *limit = body.steps.saturating_mul(MAX_BODY_GROWTH).min(*limit);
        }
        let mut model = Model::new(&settings);
        let effects = run(&mut model, &self.inputs, (self.block, inquiry), change, |_, _| {})?;
        let mut effects = part(effects, self.pe);
        if let Some(status) = &mut effects.status {
            status.unknown |= self.status_unknown;
        }
        Ok(effects)
    }

    /// The model just before the last input.
    pub fn before(&self) -> Result<Model> {
        let mut model = Model::new(&self.settings);
        let earlier = &self.inputs[..self.inputs.len().saturating_sub(1)];
        earlier.iter().try_for_each(|input| model.feed(input, &mut Step::default()))?;
        Ok(model)
    }

    /// How `expected` differs from what the DUT reported, and how much of it is don't-care.
    pub fn compare(&self, expected: &Effects) -> (Vec<Difference>, u64) {
        let counts = &mut Counts::default();
        let mut differences =
            check::compare(expected, &self.actual, &self.rules, counts).differences;
        self.waivers.clone().apply(self.pc, expected.operation, &mut differences, counts);
        (differences, counts.iter().map(|(_, tally)| tally.masked).sum())
    }

    /// `stored` as this run finds it, or None if the sides now agree.
    pub fn judge(&self, stored: &Mismatch) -> Option<Mismatch> {
        let (isa, mut differences) = (self.settings.isa, self.compare(&self.expected).0);
        let (operation, counts) = (self.expected.operation, &mut Counts::default());
        let causes = |differences: &[Difference]| self.causes(differences);
        self.waivers.clone().apply_by_cause(self.pc, operation, &mut differences, counts, causes);
        let findings = differences.iter().map(|difference| {
            let finding = check::describe(isa, &self.expected, difference);
            // The live run's words may also name an earlier instruction.
            let live = stored.differences.iter().find(|live| {
                *live == &Finding { message: live.message.clone(), ..finding.clone() }
            });
            live.cloned().unwrap_or(finding)
        });
        let findings: Vec<_> = findings.collect();
        let first = findings.first()?;
        let mut mismatch = stored.clone();
        (mismatch.kind, mismatch.message) = (first.kind.into(), first.message.clone());
        (mismatch.differences, mismatch.causes) = (findings, self.causes(&differences));
        Some(mismatch)
    }

    /// The likely causes of `differences`, best first.
    pub fn causes(&self, differences: &[Difference]) -> Vec<Cause> {
        if let Some(repeated) = super::repeated::candidate(self) {
            return super::ranked(vec![repeated]);
        }
        let mut candidates = super::hypothesis::candidates(self, differences);
        if candidates.iter().all(|candidate| candidate.fit > super::Fit::Data) {
            candidates.extend(super::adder::cause::candidates(self));
        }
        candidates.extend(super::visible_leads(
            self.settings.isa,
            self.pc,
            &self.expected,
            differences,
        ));
        if let Some(first) = differences.first()
            && candidates.iter().all(|candidate| candidate.fit == super::Fit::Shape)
        {
            candidates.extend(super::findings::in_tile::candidate(self, first, &candidates));
        }
        super::ranked(candidates)
    }
}
