//! Sorting and merging of records: a score in the low bytes, and an index in the high four.
//! Both are descending and stable (rule V22), in the order that VMAX uses.

use std::cmp::Reverse;

use super::address::{BLOCK_BYTES, Repeats, Strides, View, first_lanes};
use super::{Plan, Repeat, Source};
use crate::data::Bits;
use crate::data::record::Grid;
use crate::num::DType;
use crate::target::c220::logic::{both, field, ones, tainted};
use crate::target::c220::machine::{BUFFER_BYTES, Execution};
use crate::target::c220::register::VMS4_SR;
use crate::target::c220::spellings::Function;
use crate::target::c220::transfer::overlap;
use crate::{Error, Result};

const SORTED_LANES: u32 = 32;
const RECORD_BYTES: u64 = 8;

/// The address and the number of records of each list. A list that is not used has none.
type Lists = [(u64, u64); 4];

impl Execution<'_> {
    /// VBS32.
    pub(in crate::target::c220) fn sort(&mut self) -> Result<()> {
        let packed = |argument, dtype: DType| {
            let strides = Strides::packed((SORTED_LANES * dtype.bits() / 8).into());
            self.view(argument, dtype, SORTED_LANES, strides)
        };
        let dtype = self.mnemonic.from;
        let plan = Plan {
            repeats: Repeats::uniform(self.config()? >> 56, first_lanes(SORTED_LANES)),
            destination: Some(View { dtype: DType::U32, ..packed(0, DType::U64)? }),
            sources: vec![
                Source::Vector(packed(1, dtype)?),
                Source::Vector(packed(2, DType::U32)?),
            ],
        };
        // No source gives the two bytes between an f16 score and its index.
        let gap = ones(32) & !ones(dtype.bits());
        let arithmetic = self.arithmetic(Function::Max);
        self.describe_types();
        self.drive(&plan, |Repeat { count, sources, result, raised, .. }| {
            let scores = &sources[0];
            let indexes = &sources[1];
            let mut order: Vec<_> = (0..count).collect();
            order.sort_by_key(|&lane| Reverse(arithmetic.rank(scores.get(lane).value)));
            let undecided = if scores.is_known(count) { gap } else { u64::MAX };
            for (place, lane) in order.into_iter().enumerate() {
                let score = scores.get(lane);
                let index = indexes.get(lane);
                arithmetic.classify(score, raised);
                let unknown = undecided | index.unknown << 32;
                result.set(place, Bits { value: score.value | index.value << 32, unknown });
            }
        })
    }

    /// VMS4v2 (rule V23).
    pub(in crate::target::c220) fn merge(&mut self) -> Result<()> {
        let to = self.known(0)?;
        let places = self.known(1)?;
        let lengths = self.known(2)?;
        let config = self.known(3)?;
        let repeats = field(config, 0, 8);
        // Whether the merge stops as soon as one list is empty.
        let suspend = field(config, 12, 1) == 1;
        let lists: Lists = [0, 1, 2, 3].map(|list| {
            let records = field(lengths, 16 * list, 16) * field(config, 8 + list, 1);
            (field(places, 16 * list, 16) * RECORD_BYTES, records)
        });
        let stride = lists.iter().map(|(_, records)| records * RECORD_BYTES).sum::<u64>();
        self.describe_types();
        if repeats == 0 || stride == 0 {
            return Ok(());
        }
        self.check_merge(to, &lists, repeats, stride, suspend)?;
        for repeat in 0..repeats {
            let lists = lists.map(|(at, records)| (at + repeat * stride, records));
            self.merge_once(to.wrapping_add(repeat * stride), &lists, suspend);
        }
        let cols = (stride / 4) as u32;
        self.step.own.grid = Some(Grid {
            dtype: DType::U32,
            base: to,
            rows: repeats as u32,
            cols,
            row_stride: stride,
            block_cols: cols,
            block_stride: 0,
        });
        Ok(())
    }

    fn check_merge(
        &mut self,
        to: u64,
        lists: &Lists,
        repeats: u64,
        stride: u64,
        suspend: bool,
    ) -> Result<()> {
        let length = repeats * stride;
        if length > BUFFER_BYTES {
            return Err(Error::usage(format_args!(
                "rule V0: {length} bytes of lists do not fit the buffer"
            )));
        }
        let adjoining = |pair: &[(u64, u64)]| pair[1] == (pair[0].0 + stride / 4, pair[0].1);
        if repeats > 1 && (suspend || !lists.windows(2).all(adjoining)) {
            self.bad_access(
                "rule V23: a repeated merge needs four equal lists, end to end, and Xt[12] clear",
            )?;
        }
        self.check_access("the destination", to, length, BLOCK_BYTES)?;
        for (list, &(at, records)) in lists.iter().enumerate().filter(|(_, list)| list.1 > 0) {
            let span = length - stride + records * RECORD_BYTES;
            self.check_access("a list", at, span, RECORD_BYTES)?;
            if overlap(&(at..at + span), &(to..to.saturating_add(length))) {
                self.bad_access(format_args!("rule V9: list {list} overlaps the destination"))?;
            }
        }
        Ok(())
    }

    fn merge_once(&mut self, to: u64, lists: &Lists, suspend: bool) {
        let arithmetic = self.arithmetic(Function::Max);
        self.describe_types();
        let width = self.mnemonic.from.bits();
        let score = |record: Bits| both(record, |bits| bits & ones(width));
        let lists = lists.map(|(at, records)| {
            let read = |record| self.read_word(at + record * RECORD_BYTES, RECORD_BYTES as usize);
            (0..records).map(read).collect::<Vec<_>>()
        });
        let undecided = lists.iter().flatten().any(|&record| score(record).unknown != 0);
        let mut taken = [0; 4];
        for written in 0.. {
            let heads = (0..4).filter_map(|list| Some((list, *lists[list].get(taken[list])?)));
            let best = heads.min_by_key(|&(_, head)| Reverse(arithmetic.rank(score(head).value)));
            let Some((list, mut record)) = best else { break };
            arithmetic.classify(score(record), &mut self.raised);
            record.unknown |= tainted(0, undecided, 64).unknown;
            self.write_word(to.wrapping_add(written * RECORD_BYTES), RECORD_BYTES as usize, record);
            taken[list] += 1;
            if suspend && taken[list] == lists[list].len() {
                break;
            }
        }
        if suspend {
            let counts = taken.iter().rfold(0, |counts, &count| counts << 16 | count as u64);
            self.write(VMS4_SR, tainted(counts, undecided, 64));
        }
    }
}
