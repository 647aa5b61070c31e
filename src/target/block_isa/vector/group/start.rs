//! What a group's registers hold before its first instruction.

use std::array::from_fn;

use super::Group;
use crate::data::Bits;
use crate::num::PlantedError;
use crate::target::block_isa::vector::instruction::shared;
use crate::target::block_isa::vector::packed::Packed;
use crate::target::block_isa::vector::tiles::Tiles;
use crate::target::block_isa::vector::{LANES, Launch};

const UNKNOWN: Bits = Bits { value: 0, unknown: u64::MAX };

impl<const N: usize> Group<N> {
    pub fn new(launch: &Launch) -> Box<Self> {
        let mut group = Box::new(Self {
            number: 0,
            rows: [Packed::ZEROS; _],
            lane_bits: [64; _],
            counters: [[0; N]; _],
            unknown_rows: [[0; N]; _],
            is_in_one_row: false,
            types: [None; _],
            heads: [0; 4],
            tags: 0,
            unknown_vectors: 0,
            written_vectors: 0,
            shared: [Bits::default(); _],
            doubtful: 0,
            empty: 0,
            existing: 0,
            active: 0,
            uncertain: 0,
            lane_masks: [0; N],
            ignores_predicate: launch.settings.planted_error == PlantedError::IgnoredPredicate,
            spares: Some(Box::new([Packed::ZEROS; _])),
            open_bridges: 0,
        });
        for index in 0..shared::COUNTERS - shared::INPUTS {
            let input = launch.inputs.get(usize::from(index)).copied();
            group.set_shared(shared::INPUTS + index, input.unwrap_or(UNKNOWN));
        }
        for (axis, bound) in (0..).zip(launch.bounds) {
            group.set_shared(shared::BOUNDS + axis, bound.into());
        }
        for index in 0..shared::PREDICATE - shared::TILES {
            group.set_shared(shared::TILES + index, Tiles::base(index.into()).into());
        }
        group
    }

    /// Makes this group `number`, which has `count` lanes, with empty queues.
    pub fn start(&mut self, launch: &Launch, number: u64, count: usize) {
        self.number = number;
        self.count_lanes(launch, count);
        (0..shared::INPUTS).for_each(|slot| self.set_shared(slot, UNKNOWN));
        self.empty = (1 << shared::INPUTS) - 1;
        self.tags = 0;
        self.unknown_vectors = 0;
        self.written_vectors = 0;
        self.open_bridges = 0;
        self.existing = u64::MAX >> (LANES - count);
        self.set_predicate(self.existing.into());
    }

    /// Fills the counters. A scalar instruction can read one only where all lanes agree on it.
    fn count_lanes(&mut self, launch: &Launch, count: usize) {
        let first = launch.first_counters(self.number);
        let mut differs = [count > 1, false, false];
        if first[0] + count as u64 <= launch.bounds[0] {
            self.counters[0] = from_fn(|lane| first[0] + lane as u64);
            for (row, count) in self.counters.iter_mut().zip(first).skip(1) {
                if !self.is_in_one_row || row[0] != count {
                    *row = [count; N];
                }
            }
            self.is_in_one_row = true;
        } else {
            let mut counters = first;
            for lane in 0..count {
                (0..3).for_each(|axis| self.counters[axis][lane] = counters[axis]);
                counters = launch.next_counters(counters);
            }
            differs =
                from_fn(|axis| self.counters[axis][..count].iter().any(|&it| it != first[axis]));
            self.is_in_one_row = false;
        }
        for axis in 0..3 {
            self.set_shared(
                shared::COUNTERS + axis as u8,
                Bits::computed(first[axis], differs[axis]),
            );
        }
    }
}
