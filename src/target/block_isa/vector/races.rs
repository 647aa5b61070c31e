//! Stores that the architecture leaves unordered: those of two lanes in one instruction, and those
//! of two groups in a PAR block. The setting `store_order` says what is left in a byte that both
//! write.

use rustc_hash::FxHashMap;

use crate::Error;
use crate::data::ByteRun;
use crate::settings::StoreOrder;
use crate::target::block_isa::Stop;

/// Some bytes of a tile or of memory. A stamp is the number of the last store to its byte, or 0.
pub struct Cells<'a> {
    pub bytes: &'a mut [u8],
    pub unknown: &'a mut [u8],
    pub stamps: &'a mut [u32],
}

/// Whose bytes a store writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Memory,
    Result,
    /// The stack or a source, of which nothing outlives the block.
    Scratch,
}

pub struct Races {
    order: StoreOrder,
    is_parallel: bool,
    /// The number of the running store, and of the running group's first.
    store: u32,
    first_of_group: u32,
    is_atomic: bool,
    /// Some byte keeps what an earlier store wrote, because the setting says so.
    pub has_kept_earlier_store: bool,
    /// What earlier groups left in bytes that a later one overwrote: a value and its unknown bits.
    rivals: FxHashMap<(Space, u64), (u8, u8)>,
}

impl Races {
    pub fn new(order: StoreOrder, is_parallel: bool) -> Self {
        let rivals = FxHashMap::default();
        Self {
            order,
            is_parallel,
            store: 0,
            first_of_group: 1,
            is_atomic: false,
            has_kept_earlier_store: false,
            rivals,
        }
    }

    pub fn start_group(&mut self) {
        self.first_of_group = self.store + 1;
    }

    #[inline]
    pub fn start_store(&mut self, is_atomic: bool) -> Result<(), Stop> {
        if self.store == u32::MAX - 1 {
            return Err(Error::limit("a vector block may run 2^32 stores").into());
        }
        self.store += 1;
        self.is_atomic = is_atomic;
        Ok(())
    }

    /// What the running store leaves in [`Cells::stamps`].
    #[inline]
    pub fn stamp(&self) -> u32 {
        self.store
    }

    /// Writes `run` over `cells`, which are as long.
    #[inline]
    pub fn write(&mut self, space: Space, cells: Cells, run: ByteRun) {
        let others =
            if self.is_parallel && space != Space::Scratch { self.first_of_group - 1 } else { 0 };
        let store = self.store;
        let is_contested = |&stamp: &u32| (stamp == store) | (stamp.wrapping_sub(1) < others);
        if cells.stamps.iter().fold(false, |seen, stamp| seen | is_contested(stamp))
            && self.order != StoreOrder::Last
            && !self.is_atomic
        {
            return self.write_contested(space, cells, run, others);
        }
        overwrite(cells.bytes, cells.unknown, run);
        cells.stamps.fill(store);
    }

    #[cold]
    fn write_contested(&mut self, space: Space, cells: Cells, run: ByteRun, others: u32) {
        self.has_kept_earlier_store |= self.order == StoreOrder::First;
        for (offset, &byte) in run.bytes.iter().enumerate() {
            let old = (cells.bytes[offset], cells.unknown[offset]);
            let mut new = (byte, run.unknown.get(offset).copied().unwrap_or(0));
            let stamp = std::mem::replace(&mut cells.stamps[offset], self.store);
            if stamp == self.store {
                new = winner(self.order, old, new);
            } else if (1..=others).contains(&stamp) {
                let rival = self.rivals.entry((space, run.at + offset as u64)).or_insert(old);
                *rival = winner(self.order, *rival, old);
            }
            (cells.bytes[offset], cells.unknown[offset]) = new;
        }
    }

    /// Decides each byte of `space` that several groups wrote. `settle` gets its address, and a
    /// function from the last group's value and unknown bits to the final ones.
    pub fn settle(&self, space: Space, mut settle: impl FnMut(u64, &dyn Fn((u8, u8)) -> (u8, u8))) {
        for (&(_, at), &rival) in self.rivals.iter().filter(|((of, _), _)| *of == space) {
            settle(at, &|last| winner(self.order, rival, last));
        }
    }
}

/// Writes a run that no other store contests.
#[inline]
pub fn overwrite(bytes: &mut [u8], unknown: &mut [u8], run: ByteRun) {
    bytes.copy_from_slice(run.bytes);
    match run.unknown {
        [] => unknown.fill(0),
        mask => unknown.copy_from_slice(mask),
    }
}

fn winner(order: StoreOrder, earlier: (u8, u8), later: (u8, u8)) -> (u8, u8) {
    match order {
        StoreOrder::First => earlier,
        StoreOrder::Last => later,
        StoreOrder::Any => (later.0, earlier.1 | later.1 | earlier.0 ^ later.0),
    }
}
