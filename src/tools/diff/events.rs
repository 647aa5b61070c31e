//! Turns one of our traces into rows in program order, whatever order its tags completed in. The
//! ledger is that of a live run, so the same calls are refused.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::Diff;
use super::row::{Body, Record, Row};
use super::side::Rows;
use tilecosim::base::text::Hex;
use tilecosim::check::{EntryId, Judge, Kind, Ledger};
use tilecosim::cosim::Options;
use tilecosim::data::Bits;
use tilecosim::data::record::{Answer, Channel, Effects, Instruction, Origin, Setup};
use tilecosim::formats::trace::{Event, Reader};
use tilecosim::target::Declarations;
use tilecosim::{Error, Result};

pub enum Item {
    Row(Row),
    /// A step that a reset cut off. It is no row, but younger rows may have used its results.
    CutOff {
        pc: u64,
        instruction: Instruction,
    },
    Setup(Box<Setup>),
    /// What the bench expects of the step that follows.
    Answer(Box<Answer>),
    Reset,
}

/// A step's instruction, and its line in the file.
type Listed = Option<(Instruction, u64)>;

pub struct Events {
    pub reader: Reader,
    /// Why the run that it records cannot pass, whatever the other trace holds.
    pub failure: Option<(Kind, String)>,
    ledger: Ledger<Listed>,
    /// It knows what the bench observed, and collects the ledger's warnings.
    judge: Judge,
    /// The set-up that waits for older steps, each with the number of the step before it.
    setups: VecDeque<(u64, Setup)>,
    ready: VecDeque<Item>,
    /// Emptied records, which save the next rows from allocating.
    #[expect(clippy::vec_box, reason = "the boxes are what is used again")]
    spare: Vec<Box<Record>>,
    is_finished: bool,
    declarations: Declarations,
    /// What the bench expects of its own instructions, by entry, with the entry's serial.
    answers: FxHashMap<EntryId, (u64, Effects)>,
    /// The one PE whose rows it gives, and the one that the trace has selected.
    pe: u8,
    selected_pe: u8,
    has_streams: bool,
}

impl Diff {
    /// Makes it compare the rows of one PE, before it has read any. At first that is PE 0.
    pub fn select_pe(&mut self, pe: u8) {
        for side in [&mut self.expected, &mut self.actual] {
            if let Rows::Own(events, shadow) = &mut side.rows {
                events.pe = pe;
                shadow.iter_mut().for_each(|shadow| shadow.select_pe(pe));
            }
        }
    }
}

impl Events {
    /// `recorded` are the options of the run that wrote the trace.
    pub fn new(reader: Reader, recorded: &Options) -> Self {
        Self {
            reader,
            failure: None,
            ledger: Ledger::new(recorded.settings.isa, recorded.early_data),
            judge: recorded.judge(),
            setups: VecDeque::new(),
            ready: VecDeque::new(),
            spare: Vec::new(),
            is_finished: false,
            declarations: Declarations::default(),
            answers: FxHashMap::default(),
            pe: 0,
            selected_pe: 0,
            has_streams: recorded.settings.pto_tiles.streams.count() > 1,
        }
    }

    pub fn cancelled(&self) -> u64 {
        self.ledger.cancelled()
    }

    pub fn warnings(&self) -> &[String] {
        self.judge.warnings()
    }

    /// Takes back the record of a row that is done with. It has no block and nothing modelled.
    #[inline]
    pub fn recycle(&mut self, mut record: Box<Record>) {
        record.effects.clear();
        self.spare.push(record);
    }

    pub fn read(&mut self) -> Result<Option<Item>> {
        while self.ready.is_empty() {
            let Some(event) = self.reader.read()? else {
                self.failure = self.failure.take().or_else(|| self.unfinished());
                break;
            };
            // A result never lets a row go, and most lines are results.
            let is_result = matches!(event, Event::Value { .. });
            self.apply(event).map_err(|error| error.at(self.reader.lines.place()))?;
            if is_result {
                continue;
            }
            while let Some(id) = self.ledger.oldest().filter(|&id| self.ledger[id].is_complete) {
                self.pass_on(id);
                self.ledger.retire(id);
            }
            self.pass_on_setups(self.ledger.oldest().map(|id| self.ledger[id].number));
        }
        Ok(self.ready.pop_front())
    }

    /// Makes ready the set-up that came before step `number`, or all of it.
    fn pass_on_setups(&mut self, number: Option<u64>) {
        let is_older = |(after, _): &mut (u64, Setup)| number.is_none_or(|number| *after < number);
        while let Some((_, setup)) = self.setups.pop_front_if(is_older) {
            self.ready.push_back(Item::Setup(setup.into()));
        }
    }

    /// Makes a step ready, after the set-up that came before it.
    fn pass_on(&mut self, id: EntryId) {
        self.pass_on_setups(Some(self.ledger[id].number));
        let (instruction, line) = self.ledger.work_mut(id).take().expect("it has been stepped");
        let pc = self.ledger[id].pc.unwrap_or(0);
        if !self.answers.is_empty()
            && let Some((serial, expected)) = self.answers.remove(&id)
            && serial == self.ledger[id].serial
        {
            self.ready.push_back(Item::Answer(Answer::new(Origin::Bench, &expected).into()));
        }
        if !self.ledger[id].is_complete {
            return self.ready.push_back(Item::CutOff { pc, instruction });
        }
        let shows = self.judge.rules().observed;
        let mut record = self.spare.pop().unwrap_or_else(|| Record::new(None, shows).into());
        self.ledger.move_deliveries(id, &mut record.effects);
        let entry = &self.ledger[id];
        record.instruction = Some(instruction);
        record.tag = Some(entry.tag);
        record.shows = shows;
        let body = Body::Record(record);
        let row = Row { number: entry.number, line, pc, cycle: Some(entry.cycle), body };
        self.ready.push_back(Item::Row(row));
    }

    fn unfinished(&self) -> Option<(Kind, String)> {
        if !self.is_finished {
            return Some((Kind::NoFinish, "the trace is cut short: it has no finish".into()));
        }
        if let Some(tag) = self.ledger.oldest().map(|id| self.ledger[id].tag) {
            return Some((Kind::OpenTag, format!("tag {tag} is still open at the end of the run")));
        }
        self.ledger.unstepped().first().map(|&id| self.stale(id))
    }

    fn stale(&self, id: EntryId) -> (Kind, String) {
        let (what, tag) = (self.ledger[id].first_delivery(), self.ledger[id].tag);
        (Kind::Stale, format!("stale or stray data: {what} came, and no step has tag {tag}"))
    }

    fn fail_stale(&mut self, stale: Option<EntryId>) {
        if let Some(id) = stale {
            self.failure = self.failure.take().or_else(|| Some(self.stale(id)));
            self.ledger.release(id);
        }
    }

    /// What the bench has said so far that it expects of a tag, on the selected PE.
    fn answer(&mut self, tag: u64) -> Result<&mut Effects> {
        let id = self.ledger.find_or_open(tag)?;
        let (serial, answer) = (self.ledger[id].serial, self.answers.entry(id).or_default());
        if answer.0 != serial {
            *answer = (serial, Effects::default());
        }
        Ok(answer.1.of_pe_mut(if self.has_streams { 0 } else { self.selected_pe }))
    }

    /// Whether an event is about a PE other than the one that is being compared.
    fn is_of_other_pe(&self, event: &Event) -> bool {
        self.selected_pe != self.pe
            && match event {
                Event::Value { .. } | Event::Data { .. } => true,
                Event::SelectPe { .. } | Event::Reset {} | Event::Finish {} => false,
                Event::Setup(setup) => self.has_streams && setup.is_of_one_pe(),
                _ => self.has_streams,
            }
    }

    /// The events of a scalar instruction are applied here, where they need not be copied first.
    #[inline(always)]
    fn apply(&mut self, event: Event) -> Result<()> {
        match event {
            _ if self.is_finished || self.is_of_other_pe(&event) => self.apply_other(event)?,
            Event::Step(step) => {
                let instruction = step.instruction(self.reader.header.isa, &self.declarations)?;
                let id = self.ledger.step(step.tag.0, Some(step.pc.0), step.cycle)?;
                *self.ledger.work_mut(id) = Some((instruction, self.reader.lines.number()));
                if let Some((oldest, when)) = self.ledger.overdue() {
                    let tag = self.ledger[oldest].tag;
                    return Err(Error::limit(format_args!("tag {tag} is still open {when}")));
                }
            }
            Event::Value { tag, field, value: Hex(value), unknown } => {
                let bits = Bits { value, unknown: unknown.unwrap_or_default().0 };
                let stale = self.ledger.report(tag.0, field, bits)?;
                self.fail_stale(stale);
            }
            Event::Complete { tag } => self.ledger.complete(tag.0).map(drop)?,
            other => self.apply_other(other)?,
        }
        Ok(())
    }

    fn apply_other(&mut self, event: Event) -> Result<()> {
        match event {
            Event::Fail { kind, message } => {
                self.failure.get_or_insert((kind, message));
            }
            _ if self.is_finished => {
                return Err(Error::usage("the trace goes on after its finish"));
            }
            Event::Data { channel: Channel::Store, data, .. }
                if self.has_streams && self.selected_pe != self.pe =>
            {
                self.apply_other(Event::Setup(Setup::OutsideWrite(data)))?;
            }
            _ if self.is_of_other_pe(&event) => {}
            Event::Finish {} => self.is_finished = true,
            Event::SelectPe { pe } => self.selected_pe = pe,
            Event::Issue { tag } | Event::Adopt { tag } => {
                self.ledger.find_or_open(tag.0).map(drop)?;
            }
            Event::ExpectValue { tag, field, value: Hex(value), unknown } => {
                let bits = Bits { value, unknown: unknown.unwrap_or_default().0 };
                self.answer(tag.0)?.report(field, bits)?;
            }
            Event::ExpectData { tag, channel, data } => {
                self.ledger.admit_change(data.bytes.len())?;
                self.answer(tag.0)?.report_data(channel, data.run())?;
            }
            Event::Replay { tag } => {
                self.ledger.find(tag.0).map(|id| self.ledger.take_deliveries(id));
            }
            Event::Setup(setup) => {
                if let Setup::Declare(declaration) = &setup {
                    self.declarations.add(self.reader.header.isa, declaration)?;
                }
                self.ledger.admit_change(setup.size())?;
                self.setups.push_back((self.ledger.steps(), setup));
            }
            Event::Data { tag, channel, data } => {
                let stale = self.ledger.report_data(tag.0, channel, data.run())?;
                self.fail_stale(stale);
            }
            Event::Step(_) | Event::Value { .. } | Event::Complete { .. } => {
                unreachable!("`apply` takes these")
            }
            Event::Cancel { tag } => self.cancel(tag.0),
            Event::Reset {} => self.reset(),
            Event::Unit(_) => {
                return Err(Error::usage("this is the trace of a unit bench; give it to `check`"));
            }
        }
        Ok(())
    }

    /// A cancel that a live run would refuse fails the trace. It is carried out all the same, so
    /// that the rest can be compared.
    fn cancel(&mut self, tag: u64) {
        let Some(id) = self.ledger.find(tag) else { return };
        if let Err(refusal) = self.ledger.allow_cancel(id, false) {
            self.failure.get_or_insert((Kind::Usage, refusal.to_string()));
        }
        self.ledger.cancel(id, &mut self.judge);
    }

    fn reset(&mut self) {
        for id in Vec::from_iter(self.ledger.in_order()) {
            self.pass_on(id);
            if self.ledger[id].is_complete {
                self.ledger.retire(id);
            }
        }
        self.ledger.reset();
        self.pass_on_setups(None);
        self.ready.push_back(Item::Reset);
    }
}
