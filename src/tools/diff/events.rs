//! Turns one of our traces into rows in program order, whatever order its tags completed in.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::row::{Body, Record, Row};
use tilecosim::check::{Kind, Observed};
use tilecosim::data::record::{Effects, Setup};
use tilecosim::formats::trace::{Event, Reader, Retired};
use tilecosim::{Error, Result};

/// The limits of a live run: open tags, steps behind an open tag, and the data that they hold.
const MAX_OPEN_TAGS: usize = 4096;
const MAX_WAITING: usize = 1 << 18;
const MAX_HELD_BYTES: usize = 256 << 20;

pub enum Item {
    Row(Row),
    Setup(Setup),
    Reset,
}

#[derive(Default)]
struct Entry {
    /// None once it is cancelled.
    item: Option<Item>,
    /// Its tag, until that is closed.
    open: Option<u64>,
    held: usize,
}

/// What has come for a tag that is not closed.
#[derive(Default)]
struct Tag {
    effects: Effects,
    held: usize,
    /// The position of its step, if that has come.
    position: Option<usize>,
}

pub struct Events {
    pub reader: Reader,
    /// Why the run that it records cannot pass, whatever the other trace holds.
    pub failure: Option<(Kind, String)>,
    pub cancelled: u64,
    observed: Observed,
    queue: VecDeque<Entry>,
    /// The position of the queue's front.
    front: usize,
    tags: FxHashMap<u64, Tag>,
    held: usize,
    steps: u64,
    finished: bool,
}

impl Events {
    pub fn new(reader: Reader, observed: Observed) -> Self {
        Self {
            reader,
            failure: None,
            cancelled: 0,
            observed,
            queue: VecDeque::new(),
            front: 0,
            tags: FxHashMap::default(),
            held: 0,
            steps: 0,
            finished: false,
        }
    }

    pub fn read(&mut self) -> Result<Option<Item>> {
        loop {
            while let Some(entry) = self.queue.pop_front_if(|entry| entry.open.is_none()) {
                (self.front, self.held) = (self.front + 1, self.held - entry.held);
                if entry.item.is_some() {
                    return Ok(entry.item);
                }
            }
            let Some(event) = self.reader.read()? else {
                self.failure = self.failure.take().or_else(|| self.unfinished());
                return Ok(None);
            };
            self.apply(event).map_err(|error| error.at(self.reader.lines.place()))?;
        }
    }

    fn unfinished(&self) -> Option<(Kind, String)> {
        if !self.finished {
            return Some((Kind::NoFinish, "the trace is cut short: it has no finish".into()));
        }
        let (tag, oldest) = self.tags.iter().min_by_key(|(tag, it)| (it.position, **tag))?;
        Some(match oldest.position {
            Some(_) => (Kind::OpenTag, format!("tag {tag} is still open at the end of the run")),
            None => (Kind::Stale, format!("stale or stray data: no step has tag {tag}")),
        })
    }

    fn apply(&mut self, event: Event) -> Result<()> {
        match event {
            Event::Fail { kind, message } => {
                self.failure.get_or_insert((kind, message));
            }
            _ if self.finished => return Err(Error::usage("the trace goes on after its finish")),
            Event::Finish {} => self.finished = true,
            Event::Setup(setup) => self.push(setup.size(), None, Item::Setup(setup)),
            Event::Step(step) => self.step(&step)?,
            Event::Value { tag, .. } | Event::Data { tag, .. } => {
                let size = if let Event::Data { data, .. } = &event { data.bytes.len() } else { 0 };
                let tag = self.tags.entry(tag.0).or_default();
                (tag.held, self.held) = (tag.held + size, self.held + size);
                event.report_to(&mut tag.effects)?;
            }
            Event::Complete { tag } => self.complete(tag.0)?,
            Event::Cancel { tag } => self.cancel(tag.0),
            Event::Reset {} => {
                Vec::from_iter(self.tags.keys().copied()).into_iter().for_each(|tag| self.cut(tag));
                self.push(0, None, Item::Reset);
            }
        }
        let excess = if self.tags.len() > MAX_OPEN_TAGS {
            "more than 4096 tags are open"
        } else if self.queue.len() > MAX_WAITING {
            "a tag is still open after 262144 younger steps"
        } else if self.held > MAX_HELD_BYTES {
            "open tags hold over 256 MiB of data"
        } else {
            return Ok(());
        };
        Err(Error::limit(excess))
    }

    fn push(&mut self, held: usize, open: Option<u64>, item: Item) {
        self.held += held;
        self.queue.push_back(Entry { item: Some(item), open, held });
    }

    fn step(&mut self, step: &Retired) -> Result<()> {
        let (instruction, tag) = (step.instruction(self.reader.header.isa)?, step.tag.0);
        let position = self.front + self.queue.len();
        if self.tags.entry(tag).or_default().position.replace(position).is_some() {
            return Err(Error::usage(format_args!("tag {tag} is still open from an earlier step")));
        }
        self.steps += 1;
        let record = Record { tag: Some(tag), ..Record::new(Some(instruction), self.observed) };
        let (line, body) = (self.reader.lines.number(), Body::Record(record.into()));
        let row = Row { number: self.steps, line, pc: step.pc.0, cycle: Some(step.cycle), body };
        self.push(0, Some(tag), Item::Row(row));
        Ok(())
    }

    fn complete(&mut self, tag: u64) -> Result<()> {
        let Some(Tag { effects, held, position: Some(position) }) = self.tags.remove(&tag) else {
            return Err(Error::usage(format_args!("tag {tag} has no step to complete")));
        };
        let entry = &mut self.queue[position - self.front];
        (entry.open, entry.held) = (None, held);
        if let Some(Item::Row(Row { body: Body::Record(record), .. })) = &mut entry.item {
            record.effects = effects;
        }
        Ok(())
    }

    /// Drops an open tag, and its step if it has one.
    fn cut(&mut self, tag: u64) {
        let Some(Tag { held, position, .. }) = self.tags.remove(&tag) else { return };
        (self.held, self.cancelled) = (self.held - held, self.cancelled + 1);
        if let Some(position) = position {
            self.queue[position - self.front] = Entry::default();
        }
    }

    /// A cancelled step takes every younger step with it.
    fn cancel(&mut self, tag: u64) {
        let Some(first) = self.tags.get(&tag).and_then(|tag| tag.position) else {
            return self.cut(tag);
        };
        for index in first - self.front..self.queue.len() {
            let entry = &mut self.queue[index];
            entry.item.take_if(|item| matches!(item, Item::Row(_)));
            entry.open.into_iter().for_each(|tag| self.cut(tag));
        }
    }
}
