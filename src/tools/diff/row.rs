//! One retired instruction of either trace.

use tilecosim::Isa;
use tilecosim::base::text::Hex;
use tilecosim::check::{Effect, Line, Observed, Site};
use tilecosim::data::record::{Effects, Instruction, Operation, Step};
use tilecosim::explain::Case;
use tilecosim::formats::linxcore::{Commit, Gaps};

pub struct Row {
    /// Its number among the trace's rows, from 1, and its line in the file.
    pub number: u64,
    pub line: u64,
    pub pc: u64,
    pub cycle: Option<u64>,
    pub body: Body,
}

/// A row's keys, if both traces are in LinxCore's dialects; otherwise its effects.
pub enum Body {
    Keys(Box<Commit>),
    Record(Box<Record>),
}

/// What a trace says that one instruction did.
pub struct Record {
    pub instruction: Option<Instruction>,
    pub tag: Option<u64>,
    pub effects: Effects,
    /// The kinds of effect that it would show if it had them.
    pub shows: Observed,
    /// What it may lack all the same, since its dialect cannot log it.
    pub gaps: Gaps,
    /// The rest of the tile block that it opens.
    pub block: Vec<(u64, Instruction)>,
    pub modelled: Option<Box<Modelled>>,
}

/// What the model made of a row, going on from the earlier values of the same trace.
#[derive(Default)]
pub struct Modelled {
    /// Its `own` effects are those of the row, with those of the tile block that the row opens.
    pub step: Step,
    /// The trace has had no unexcused difference from the model, so `step` can stand for it.
    pub is_in_step: bool,
    /// The row has X or Z in bits that the ISA defines.
    pub has_unknown_bits: bool,
    /// A hash of the trace's set-up so far.
    pub setups: u64,
    /// The instruction alone, if it differs from the model and a waiver needs its causes.
    pub case: Option<Box<Case>>,
}

impl Record {
    pub fn new(instruction: Option<Instruction>, shows: Observed) -> Self {
        let (effects, block) = Default::default();
        Self {
            instruction,
            tag: None,
            effects,
            shows,
            gaps: Gaps::default(),
            block,
            modelled: None,
        }
    }

    /// Whether it is of a scalar instruction, whose buffers are small enough to keep for another.
    #[inline]
    pub fn is_small(&self) -> bool {
        let is_small = |effects: &Effects| {
            effects.tiles.is_empty() && effects.loads.len() + effects.stores.len() <= 64
        };
        self.block.is_empty()
            && is_small(&self.effects)
            && self.modelled.as_ref().is_none_or(|modelled| is_small(&modelled.step.own))
    }

    /// Leaves out some kinds of effect.
    pub fn ignore(&mut self, ignored: Observed) {
        if ignored == Observed::of(&[]) {
            return;
        }
        for &effect in Effect::ALL.iter().filter(|&&effect| ignored.has(effect)) {
            remove(&mut self.effects, effect);
            self.shows = self.shows.with(effect, false);
        }
    }

    /// Makes this row of the expected trace hold what `actual` should give, where its own values
    /// cannot say: the traces have taken different values from an excused difference or from volatile
    /// data, or it has X. Both must have the same set-up and have followed the model until here.
    pub fn follow(&mut self, actual: &Self, ignored: Observed) {
        let (Some(ours), Some(theirs)) = (&self.modelled, &actual.modelled) else { return };
        if ours.is_in_step
            && theirs.is_in_step
            && ours.setups == theirs.setups
            && self.instruction == actual.instruction
            && (ours.has_unknown_bits || !ours.step.own.has_same_results(&theirs.step.own))
        {
            self.effects = theirs.step.own.clone();
            self.shows = Observed::of(Effect::ALL);
            self.ignore(ignored);
        }
    }
}

/// How much of one kind of effect there is, in the units of a tally.
#[inline]
pub fn amount(effects: &Effects, effect: Effect) -> u64 {
    let runs = effects.tiles.iter().flat_map(|tile| tile.runs());
    (match effect {
        Effect::Pc | Effect::Word => 0,
        Effect::NextPc => effects.next_pc.is_some().into(),
        Effect::Reg => effects.regs.len(),
        Effect::Flags => effects.flags.is_some().into(),
        Effect::Status => effects.status.is_some().into(),
        Effect::Trap => effects.trap.is_some().into(),
        Effect::Load => effects.loads.len(),
        Effect::Store => effects.stores.len(),
        Effect::Tile => runs.map(|run| run.bytes.len()).sum(),
    }) as u64
}

pub fn remove(effects: &mut Effects, effect: Effect) {
    match effect {
        Effect::Pc | Effect::Word => {}
        Effect::NextPc => effects.next_pc = None,
        Effect::Reg => effects.regs.clear(),
        Effect::Flags => effects.flags = None,
        Effect::Status => (effects.status, effects.status_changed) = (None, false),
        Effect::Trap => effects.trap = None,
        Effect::Load => effects.loads.clear(),
        Effect::Store => effects.stores.clear(),
        Effect::Tile => effects.tiles.clear(),
    }
}

impl Row {
    pub fn record(&self) -> Option<&Record> {
        if let Body::Record(record) = &self.body { Some(record) } else { None }
    }

    pub fn record_mut(&mut self) -> Option<&mut Record> {
        if let Body::Record(record) = &mut self.body { Some(record) } else { None }
    }

    #[inline]
    pub fn commit(&self) -> Option<&Commit> {
        if let Body::Keys(commit) = &self.body { Some(commit) } else { None }
    }

    pub fn site(&self) -> Site {
        let tag = self.record().and_then(|record| record.tag).map(Hex);
        Site { step: Some(self.number), cycle: self.cycle, pc: Some(Hex(self.pc)), tag }
    }

    pub fn instruction(&self, isa: Isa) -> Option<Instruction> {
        match &self.body {
            Body::Keys(commit) => commit.instruction(isa),
            Body::Record(record) => record.instruction.clone(),
        }
    }

    pub fn listed(&self, isa: Isa) -> Line {
        let unknown = || Line { pc: Hex(self.pc), word: None, text: "(no word)".into() };
        self.instruction(isa).map_or_else(unknown, |it| Line::new(isa, self.pc, &it))
    }

    /// The instruction, with its tile block if that is known.
    pub fn listing(&self, isa: Isa) -> Vec<Line> {
        let block = self.record().into_iter().flat_map(|record| &record.block);
        [self.listed(isa)]
            .into_iter()
            .chain(block.map(|(pc, it)| Line::new(isa, *pc, it)))
            .collect()
    }

    /// The operation, with its types if the model has run it.
    pub fn operation(&self, isa: Isa) -> Option<Operation> {
        if let Some(operation) = self.record().and_then(|record| record.effects.operation) {
            return Some(operation);
        }
        let Instruction::Word { value, bytes } = self.instruction(isa)? else { return None };
        let decoded = tilecosim::isa::decode(isa.revision()?, value, bytes.into()).ok()?;
        Some(Operation::named(decoded.operation().map_or(decoded.form.mnemonic, |it| it.name)))
    }
}
