//! One group's registers, and how instructions read and write them.
//!
//! The code is compiled twice. `Group<64>` works on whole rows of lanes. `Group<1>` serves a group
//! that has a single lane, and there every loop over lanes disappears.

mod stale;
mod start;

use std::array::from_fn;

use super::instruction::{Instruction, Place, Source, Target, lanes_of, shared};
use super::packed::Packed;
use crate::data::Bits;
use crate::num::DType;

/// A value for each of `M` lanes.
pub type Lanes<const M: usize> = [u64; M];

/// The registers of the four vector queues.
const VECTORS: usize = 16;

pub struct Group<const N: usize> {
    pub number: u64,
    /// Each queue is a ring of four rows.
    rows: [Packed<N>; VECTORS],
    /// The bits that each lane takes in a row: 64, unless a fast path has written it.
    lane_bits: [u8; VECTORS],
    /// `lc0` to `lc2`.
    counters: [Lanes<N>; 3],
    /// All lanes have the same `lc1` and `lc2`, and so `lc0` counts up through them.
    pub is_in_one_row: bool,
    /// They mean something only for the registers in `unknown_vectors`.
    unknown_rows: [Lanes<N>; VECTORS],
    /// The type of each row that holds floats.
    pub types: [Option<DType>; VECTORS],
    /// Where the newest register of each queue is in its ring.
    heads: [u8; 4],
    /// Four bits, one bit and one bit for each of `vt#1` to `vn#4`.
    tags: u64,
    unknown_vectors: u16,
    written_vectors: u16,
    shared: [Bits; 64],
    /// A bit for each shared register that has unknown bits or is empty, and for each empty one.
    doubtful: u64,
    empty: u64,
    /// The lanes that exist, those of them that may be active, and those of which that is unknown.
    pub existing: u64,
    pub active: u64,
    pub uncertain: u64,
    /// All ones in each active lane.
    lane_masks: Lanes<N>,
    ignores_predicate: bool,
    /// Room for a fast path's three sources and its result. It is lent out while one runs.
    pub spares: Option<Box<[Packed<N>; 4]>>,
    /// The `.brg` loads that no store has taken yet.
    pub open_bridges: u32,
}

impl<const N: usize> Group<N> {
    /// The lanes in which the instruction runs. A scalar one runs in the first alone.
    #[inline(always)]
    pub fn lanes(&self, instruction: &Instruction) -> u64 {
        if instruction.once { 1 } else { self.active }
    }

    /// Those of them whose bit of the predicate is unknown.
    #[inline(always)]
    pub fn uncertain_lanes(&self, instruction: &Instruction) -> u64 {
        if instruction.once { 0 } else { self.uncertain }
    }

    /// The row of a vector register.
    #[inline(always)]
    pub fn row(&self, slot: u8) -> usize {
        usize::from(slot & 12 | self.heads[usize::from(slot / 4 % 4)].wrapping_add(slot) & 3)
    }

    pub fn counters(&self, axis: usize) -> &Lanes<N> {
        &self.counters[axis]
    }

    /// `t#1` to `u#4`.
    pub fn scalar_queues(&self) -> &[Bits] {
        &self.shared[..shared::INPUTS.into()]
    }

    /// A source that is the same in all lanes, if its place shows that it is.
    #[inline(always)]
    pub fn uniform(&self, source: &Source) -> Option<u64> {
        let is_uniform = match source.place {
            Place::Shared(_) => true,
            Place::Counter(axis) => axis > 0 && self.is_in_one_row,
            Place::Vector(_) => false,
        };
        is_uniform.then(|| self.read::<1>(source)[0])
    }

    /// The row of a source, if that holds the low `bits` of its lanes side by side.
    #[inline(always)]
    pub fn packed_row(&self, source: &Source, bits: u32) -> Option<&Packed<N>> {
        let Place::Vector(slot) = source.place else { return None };
        let row = self.row(slot);
        let fits = u32::from(self.lane_bits[row]) == bits && source.mask >> (bits - 1) != 0;
        fits.then(|| &self.rows[row])
    }

    #[inline(never)]
    fn read_packed<const M: usize>(&self, source: &Source, row: usize) -> Lanes<M> {
        let lanes = self.rows[row].lanes(self.lane_bits[row].into());
        from_fn(|lane| source.extend(lanes[lane % N]))
    }

    /// A source in each lane, extended. `M` is `N`, or 1 for a source that all lanes share.
    #[inline(always)]
    pub fn read<const M: usize>(&self, source: &Source) -> Lanes<M> {
        let row = match source.place {
            Place::Shared(number) => {
                return [source
                    .extend(self.shared[usize::from(number % 64)].value | source.constant);
                    M];
            }
            Place::Vector(slot) if N > 1 && self.lane_bits[self.row(slot)] != 64 => {
                return self.read_packed(source, self.row(slot));
            }
            Place::Vector(slot) => &self.rows[self.row(slot)].0,
            Place::Counter(axis) => self.counters(axis.into()),
        };
        from_fn(|lane| source.extend(row[lane % N]))
    }

    /// The unknown bits of what [`Self::read`] gives.
    pub fn read_unknown<const M: usize>(&self, source: &Source) -> Lanes<M> {
        match source.place {
            Place::Shared(number) => [source.extend(self.shared[usize::from(number)].unknown); M],
            Place::Vector(slot) if self.unknown_vectors >> slot & 1 == 1 => {
                from_fn(|lane| source.extend(self.unknown_rows[self.row(slot)][lane % N]))
            }
            _ => [0; M],
        }
    }

    /// Gives the target its result. An inactive lane gets zero.
    #[inline(always)]
    pub fn write<const M: usize>(
        &mut self,
        instruction: &Instruction,
        values: &Lanes<M>,
        unknown: Option<&Lanes<M>>,
    ) {
        let mask = instruction.result_mask;
        let first = Bits { value: values[0], unknown: unknown.map_or(0, |lanes| lanes[0]) };
        match instruction.target {
            Target::Vector(queue) => {
                let row = self.push_row(instruction, queue, 64);
                let everywhere = 0u64.wrapping_sub(instruction.ignores_predicate.into());
                for lane in 0..N {
                    self.rows[row].0[lane] =
                        values[lane % M] & mask & (self.lane_masks[lane] | everywhere);
                }
                if unknown.is_some_and(|lanes| self.write_unknown(instruction, row, lanes)) {
                    self.unknown_vectors |= 1 << (4 * (queue % 4));
                }
            }
            Target::Scalar(queue) => self.push_scalar(queue, first.masked(mask)),
            Target::Predicate if instruction.once => self.set_predicate(first),
            Target::Predicate => {
                let gathered = |lanes: &Lanes<M>| {
                    lanes.iter().rfold(0, |bits, lane| bits << 1 | lane & 1) & self.active
                };
                let value = gathered(values);
                let unknown = unknown.map_or(0, gathered) | self.uncertain & value;
                self.set_predicate(Bits { value, unknown });
            }
            Target::None | Target::Output(_) => {}
        }
    }

    /// Pushes a known result of the first few lanes, whose elements lie side by side in `bytes`.
    /// The other lanes get zero.
    #[inline(always)]
    pub fn write_packed(&mut self, instruction: &Instruction, queue: u8, bits: u32, bytes: &[u8]) {
        let row = self.push_row(instruction, queue, bits as u8);
        let (active, others) =
            self.rows[row].bytes_mut(N * bits as usize / 8).split_at_mut(bytes.len());
        active.copy_from_slice(bytes);
        if !others.is_empty() {
            others.fill(0);
        }
    }

    /// Makes room in a queue for a known result, and gives its row.
    #[inline(always)]
    fn push_row(&mut self, instruction: &Instruction, queue: u8, lane_bits: u8) -> usize {
        let (head, newest) = (&mut self.heads[usize::from(queue % 4)], 4 * (queue % 4));
        *head = head.wrapping_sub(1);
        let row = self.row(newest);
        self.types[row] = instruction.result_type;
        self.lane_bits[row] = lane_bits;
        self.tags = pushed(self.tags, 4 * newest, 4, instruction.result_tag);
        self.unknown_vectors = pushed(self.unknown_vectors.into(), newest, 1, 0) as u16;
        self.written_vectors = pushed(self.written_vectors.into(), newest, 1, 1) as u16;
        row
    }

    /// Notes the unknown bits of a new row, and says whether there are any.
    #[cold]
    fn write_unknown<const M: usize>(
        &mut self,
        instruction: &Instruction,
        row: usize,
        unknown: &Lanes<M>,
    ) -> bool {
        let (lanes, uncertain) = match instruction.ignores_predicate {
            true => (self.existing, 0),
            false => (self.active, self.uncertain),
        };
        self.unknown_rows[row] = [0; N];
        for lane in lanes_of(lanes) {
            let is_uncertain = uncertain >> lane & 1 == 1;
            let if_inactive = if is_uncertain { self.rows[row].0[lane] } else { 0 };
            self.unknown_rows[row][lane] =
                unknown[lane % M] & instruction.result_mask | if_inactive;
        }
        self.unknown_rows[row] != [0; N]
    }

    #[inline(always)]
    pub fn push_scalar(&mut self, queue: u8, bits: Bits) {
        let newest = 4 * (queue % 2);
        let first = usize::from(newest);
        self.shared.copy_within(first..first + 3, first + 1);
        self.shared[first] = bits;
        self.doubtful = pushed(self.doubtful, newest, 1, (bits.unknown != 0).into());
        self.empty = pushed(self.empty, newest, 1, 0);
    }

    #[inline(always)]
    fn set_shared(&mut self, number: u8, bits: Bits) {
        self.shared[usize::from(number)] = bits;
        self.doubtful = self.doubtful & !(1 << number) | u64::from(bits.unknown != 0) << number;
    }

    /// A lane that does not exist stays inactive, whatever its bit holds.
    #[inline(always)]
    fn set_predicate(&mut self, bits: Bits) {
        self.set_shared(shared::PREDICATE, bits);
        let enabled = if self.ignores_predicate { u64::MAX } else { bits.value | bits.unknown };
        self.uncertain = bits.unknown & self.existing;
        if self.active != enabled & self.existing {
            self.active = enabled & self.existing;
            self.lane_masks = from_fn(|lane| 0u64.wrapping_sub(self.active >> lane & 1));
        }
    }
}

/// A queue of four entries of `width` bits, which lies at `shift` in `all`, after a push.
#[inline(always)]
fn pushed(all: u64, shift: u8, width: u8, newest: u64) -> u64 {
    let queue = ((1 << (4 * width)) - 1) << shift;
    all & !queue | (all & queue) << width & queue | newest << shift
}
