//! A toy machine with seven operations, which all three targets can spell. It shares no code with
//! the product: its arithmetic is the host's.

use std::collections::BTreeMap;

/// The FP32 lanes of a vector. A tile has two more, which are padding.
pub const LANES: usize = 30;
pub const VECTOR_BYTES: usize = 4 * LANES;
/// Four scalars of 8 bytes.
pub const SLOTS: u64 = 0x800;
pub const BUFFERS: [u64; 3] = [0x1000, 0x2000, 0x3000];
/// Where a machine with no tiles keeps its vector.
pub const ACCUMULATOR: u64 = 0x4000;
const INEXACT: u64 = 0x10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    Add {
        to: u64,
        from: u64,
        amount: u64,
    },
    Load {
        to: u64,
        slot: u64,
    },
    Store {
        from: u64,
        slot: u64,
    },
    /// The vector becomes a copy of a buffer.
    Fetch {
        buffer: usize,
    },
    Double,
    Recip,
    /// A buffer becomes a copy of the vector.
    Put {
        buffer: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Reg,
    Flags,
    Store,
    Tile,
}

/// What one operation gives.
#[derive(Clone)]
pub struct Outcome {
    pub kind: Kind,
    /// The register's number, the address, or 0 for a tile.
    pub at: u64,
    pub bytes: Vec<u8>,
    pub flags: u64,
}

pub struct Machine {
    has_no_tiles: bool,
    regs: BTreeMap<u64, u64>,
    memory: BTreeMap<u64, u8>,
    tile: Vec<u8>,
}

pub fn number(bytes: &[u8]) -> u64 {
    u64::from_le_bytes(bytes.try_into().unwrap())
}

pub fn lanes(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.chunks(4).map(|lane| u32::from_le_bytes(lane.try_into().unwrap()))
}

/// What memory holds at the start, by address.
pub fn initial_memory() -> Vec<(u64, Vec<u8>)> {
    let lanes =
        |at: u64| (0..LANES).flat_map(move |n| (at as f32 / 999.0 + n as f32).to_le_bytes());
    let buffers = BUFFERS.map(|at| (at, lanes(at).collect()));
    buffers.into_iter().chain([(SLOTS, (1..=32).collect())]).collect()
}

impl Op {
    /// Whether it reads the slot or the buffer that can be volatile.
    pub fn reads_device(self) -> bool {
        matches!(self, Self::Load { slot: 0, .. } | Self::Fetch { buffer: 0 })
    }
}

impl Machine {
    pub fn new(has_no_tiles: bool) -> Self {
        let (regs, memory, tile) = Default::default();
        let mut machine = Self { has_no_tiles, regs, memory, tile };
        initial_memory().iter().for_each(|(at, bytes)| machine.write(Kind::Store, *at, bytes));
        machine
    }

    pub fn reset(&mut self) {
        self.regs.clear();
    }

    pub fn read(&self, at: u64, length: usize) -> Vec<u8> {
        (at..).take(length).map(|at| self.memory.get(&at).copied().unwrap_or(0)).collect()
    }

    pub fn reg(&self, number: u64) -> u64 {
        self.regs.get(&number).copied().unwrap_or(0)
    }

    pub fn write(&mut self, kind: Kind, at: u64, bytes: &[u8]) {
        match kind {
            Kind::Reg => drop(self.regs.insert(at, number(bytes))),
            Kind::Store => self.memory.extend((at..).zip(bytes.iter().copied())),
            Kind::Tile => self.tile = bytes.to_vec(),
            Kind::Flags => {}
        }
    }

    /// The outcome of an operation. It changes nothing.
    pub fn execute(&self, op: Op) -> Outcome {
        let plain = |kind, at, bytes: &[u8]| Outcome { kind, at, bytes: bytes.to_vec(), flags: 0 };
        let (kind, at, vector) = match self.has_no_tiles {
            true => (Kind::Store, ACCUMULATOR, self.read(ACCUMULATOR, VECTOR_BYTES)),
            false => (Kind::Tile, 0, self.tile.clone()),
        };
        let map = |function: fn(f32) -> f32| {
            let results = lanes(&vector).map(|lane| function(f32::from_bits(lane)));
            plain(kind, at, &Vec::from_iter(results.flat_map(f32::to_le_bytes)))
        };
        match op {
            Op::Add { to, from, amount } => {
                plain(Kind::Reg, to, &self.reg(from).wrapping_add(amount).to_le_bytes())
            }
            Op::Load { to, slot } => plain(Kind::Reg, to, &self.read(SLOTS + 8 * slot, 8)),
            Op::Store { from, slot } => {
                plain(Kind::Store, SLOTS + 8 * slot, &self.reg(from).to_le_bytes())
            }
            Op::Fetch { buffer } => plain(kind, at, &self.read(BUFFERS[buffer], VECTOR_BYTES)),
            Op::Put { buffer } => plain(Kind::Store, BUFFERS[buffer], &vector),
            Op::Double => map(|x| x + x),
            Op::Recip => {
                // Only a power of two has an exact reciprocal. c220 has no inexact flag.
                let is_inexact = lanes(&vector).any(|lane| lane << 9 != 0) && !self.has_no_tiles;
                Outcome { flags: if is_inexact { INEXACT } else { 0 }, ..map(|x| 1.0 / x) }
            }
        }
    }
}
