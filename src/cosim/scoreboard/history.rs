//! What memory has held lately, where other masters have written it.
//!
//! Time is the number of outside writes so far, so write number n happens at time n.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::data::ByteRun;

pub type Time = u64;
/// A byte, and its don't-care bits.
pub type Cell = (u8, u8);

/// This is also the size of the line that LR reserves.
const LINE_BYTES: u64 = 64;

/// Some of the bytes of one line.
#[derive(Clone)]
struct Cells {
    present: u64,
    cells: [Cell; LINE_BYTES as usize],
}

impl Cells {
    const NONE: Self = Self { present: 0, cells: [(0, 0); LINE_BYTES as usize] };

    fn get(&self, at: u64) -> Option<Cell> {
        let offset = at % LINE_BYTES;
        (self.present >> offset & 1 == 1).then(|| self.cells[offset as usize])
    }

    fn set(&mut self, at: u64, cell: Cell) {
        self.present |= 1 << (at % LINE_BYTES);
        self.cells[(at % LINE_BYTES) as usize] = cell;
    }
}

struct Line {
    /// What each byte that any of `writes` reached held before those.
    before: Cells,
    /// Oldest first.
    writes: VecDeque<(Time, Cells)>,
}

#[derive(Default)]
pub struct History {
    lines: FxHashMap<u64, Line>,
    /// The time and the line of each write that is kept, oldest first.
    order: VecDeque<(Time, u64)>,
    now: Time,
    /// The count at which its owner next looks for writes to forget.
    pub forgets_at: usize,
}

/// Each byte of a run with its address.
pub fn cells(run: ByteRun) -> impl Iterator<Item = (u64, Cell)> {
    run.bytes.iter().enumerate().map(move |(offset, &byte)| {
        (run.at.wrapping_add(offset as u64), (byte, run.unknown.get(offset).copied().unwrap_or(0)))
    })
}

impl History {
    #[inline]
    pub fn now(&self) -> Time {
        self.now
    }

    /// How many writes it keeps, counting one for each line that a write touched.
    pub fn count(&self) -> usize {
        self.order.len()
    }

    /// Notes a write. `old` is what memory held there.
    pub fn write(&mut self, new: ByteRun, old: ByteRun) {
        self.now += 1;
        for ((at, new), (_, old)) in cells(new).zip(cells(old)) {
            let blank = || Line { before: Cells::NONE, writes: VecDeque::new() };
            let line = self.lines.entry(at / LINE_BYTES).or_insert_with(blank);
            if line.before.get(at).is_none() {
                line.before.set(at, old);
            }
            if line.writes.back().is_none_or(|(time, _)| *time != self.now) {
                line.writes.push_back((self.now, Cells::NONE));
                self.order.push_back((self.now, at / LINE_BYTES));
            }
            if let Some((_, cells)) = line.writes.back_mut() {
                cells.set(at, new);
            }
        }
    }

    /// Notes a store of the stream's own, which reached memory just after `time`. The loads that
    /// follow it in program order cannot see what it overwrote.
    pub fn store(&mut self, at: u64, cell: Cell, time: Time) {
        let line = self.lines.get_mut(&(at / LINE_BYTES));
        let Some(line) = line.filter(|line| line.before.get(at).is_some()) else { return };
        line.before.set(at, cell);
        for (_, cells) in line.writes.iter_mut().take_while(|(written, _)| *written <= time) {
            cells.present &= !(1 << (at % LINE_BYTES));
        }
    }

    /// Whether any byte of a run may have a history.
    pub fn touches(&self, run: ByteRun) -> bool {
        let count = (run.at % LINE_BYTES + run.bytes.len() as u64).div_ceil(LINE_BYTES);
        let line = |index| run.at.wrapping_add(index * LINE_BYTES) / LINE_BYTES;
        (0..count).any(|index| self.lines.contains_key(&line(index)))
    }

    /// The different values that a byte held from `since` to `until`, newest first. There are none
    /// if no other master has written it lately.
    pub fn values(&self, at: u64, since: Time, until: Time) -> Vec<Cell> {
        let mut values = Vec::new();
        let Some(line) = self.lines.get(&(at / LINE_BYTES)) else { return values };
        let Some(before) = line.before.get(at) else { return values };
        let past = line.writes.range(..line.writes.partition_point(|(time, _)| *time <= until));
        let past = past.rev().filter_map(|(time, cells)| Some((*time, cells.get(at)?)));
        for (time, cell) in past.chain([(0, before)]) {
            if !values.contains(&cell) {
                values.push(cell);
            }
            if time <= since {
                break;
            }
        }
        values
    }

    /// What a byte holds now, if another master has written it lately.
    pub fn newest(&self, at: u64) -> Option<Cell> {
        self.values(at, self.now, self.now).pop()
    }

    /// The time of the first write after `time` to the line of an address.
    pub fn next_write_to_line(&self, at: u64, time: Time) -> Option<Time> {
        let writes = &self.lines.get(&(at / LINE_BYTES))?.writes;
        writes.iter().map(|(written, _)| *written).find(|&written| written > time)
    }

    /// Forgets what only an instruction that began before `time` could see.
    pub fn forget_before(&mut self, time: Time) {
        while let Some((_, number)) = self.order.pop_front_if(|(written, _)| *written <= time) {
            let Some(line) = self.lines.get_mut(&number) else { continue };
            if let Some((_, cells)) = line.writes.pop_front() {
                for at in 0..LINE_BYTES {
                    cells.get(at).into_iter().for_each(|cell| line.before.set(at, cell));
                }
            }
            if line.writes.is_empty() {
                self.lines.remove(&number);
            }
        }
    }
}
