//! The general queues of HL.QMT, HL.QPUSH and HL.QPOP. An address names a queue, but the entries
//! are not in memory.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::data::Bits;
use crate::{Error, Result};

/// How many queues may exist. The architecture sets no limit, and has no way to drop one.
const MAX_QUEUES: usize = 4096;
const MAX_CAPACITY: u64 = 0x3ff;
/// The status in bits 63:62 of a result.
const REFUSED: u64 = 1 << 62;
const MISSING: u64 = 2 << 62;

#[derive(Clone, Debug, Default)]
struct Queue {
    address: u64,
    capacity: u64,
    suspended: bool,
    entries: VecDeque<Bits>,
}

impl Queue {
    fn room(&self) -> u64 {
        self.capacity.saturating_sub(self.entries.len() as u64)
    }

    /// The queue as the backdoor shows it: its address, its state, and its entries from the head.
    fn words(&self) -> impl Iterator<Item = u64> {
        let count = self.entries.len() as u64;
        let state = self.capacity | count << 16 | u64::from(self.suspended) << 32;
        [self.address, state].into_iter().chain(self.entries.iter().map(|entry| entry.value))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Queues(Vec<Arc<Queue>>);

impl Queues {
    fn find(&mut self, address: u64) -> Option<&mut Queue> {
        self.0.iter_mut().find(|queue| queue.address == address).map(Arc::make_mut)
    }

    fn add(&mut self, address: u64) -> Result<()> {
        if self.0.len() == MAX_QUEUES {
            return Err(Error::limit(format_args!("more than {MAX_QUEUES} general queues")));
        }
        self.0.push(Arc::new(Queue { address, ..Queue::default() }));
        Ok(())
    }

    /// `ExecuteQueueManagerMove`: with a capacity it starts the queue afresh.
    pub fn manage(&mut self, at: u64, capacity: Option<u64>, suspend: Option<bool>) -> Result<u64> {
        if capacity.is_some() && self.find(at).is_none() {
            self.add(at)?;
        }
        let Some(queue) = self.find(at) else { return Ok(REFUSED) };
        if let Some(capacity) = capacity {
            *queue = Queue { address: at, capacity: capacity & MAX_CAPACITY, ..Queue::default() };
        }
        queue.suspended = suspend.unwrap_or(queue.suspended);
        Ok(if capacity.is_some() { queue.capacity * 8 } else { queue.room() })
    }

    /// `PushGQMQueueEntry`.
    pub fn push(&mut self, address: u64, entry: Bits, at_head: bool) -> u64 {
        let Some(queue) = self.find(address) else { return MISSING };
        if queue.suspended || queue.room() == 0 {
            return REFUSED | queue.room();
        }
        queue.entries.insert(if at_head { 0 } else { queue.entries.len() }, entry);
        queue.room()
    }

    /// `PopGQMQueueEntry`: the entry and the result.
    pub fn pop(&mut self, address: u64) -> (Bits, u64) {
        let Some(queue) = self.find(address) else { return (0.into(), MISSING) };
        match queue.entries.pop_front() {
            Some(entry) => (entry, queue.entries.len() as u64),
            None => (0.into(), REFUSED),
        }
    }

    /// Every word that the backdoor shows, as (queue, word, value).
    pub fn words(&self) -> impl Iterator<Item = (usize, usize, u64)> {
        self.0.iter().enumerate().flat_map(|(number, queue)| {
            queue.words().enumerate().map(move |(word, value)| (number, word, value))
        })
    }

    pub fn word(&self, number: usize, word: usize) -> Option<u64> {
        self.0.get(number)?.words().nth(word)
    }

    /// Writes one word. Writing the address of the first unused number adds a queue.
    pub fn set_word(&mut self, number: usize, word: usize, value: u64) -> Option<()> {
        if (number, word) == (self.0.len(), 0) {
            return self.add(value).ok();
        }
        let queue = Arc::make_mut(self.0.get_mut(number)?);
        match word {
            0 => queue.address = value,
            1 => {
                queue.capacity = value & MAX_CAPACITY;
                queue.suspended = value >> 32 & 1 == 1;
                queue.entries.resize((value >> 16 & MAX_CAPACITY) as usize, 0.into());
            }
            _ => *queue.entries.get_mut(word - 2)? = value.into(),
        }
        Some(())
    }
}
