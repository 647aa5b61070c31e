//! The operands of vector instructions: data in the buffer, strides in Xt, and MASK.

use super::Writer;
use super::variants::Variant;
use crate::stimulus::draft::column;
use tilecosim::coverage::Case;
use tilecosim::coverage::lane::Lane;
use tilecosim::num;
use tilecosim::num::DType::{self, U32, U64};
use tilecosim::target::c220::{Action, Function, Group, Logic, Parameters};

const BLOCK_BITS: u32 = 256;
const REPEAT_BITS: u32 = 8 * BLOCK_BITS;
/// Rule V3.
const COUNTER_MODE: u64 = 1 << 56;

/// A vector's address, and its strides in blocks.
#[derive(Clone, Copy, Default)]
struct Place {
    address: u64,
    block: u64,
    repeat: u64,
}

impl Writer<'_> {
    /// Strides for `lanes` elements a repeat, now and then with a gap after each block.
    fn strides(&mut self, dtype: DType, lanes: u32, address: u64) -> Place {
        let block = 1 + u64::from(self.draft.one_in(8));
        Place { address, block, repeat: block * u64::from(lanes * dtype.bits() / BLOCK_BITS) }
    }

    fn place(&mut self, dtype: DType, lanes: u32, values: &[u64]) -> Place {
        let strides = self.strides(dtype, lanes, 0);
        let blocks = values.chunks((BLOCK_BITS / dtype.bits()) as usize);
        let spaced = blocks.flat_map(|block| {
            let gap = block.iter().map(|value| !value).filter(|_| strides.block > 1);
            block.iter().copied().chain(gap)
        });
        Place { address: self.draft.array(dtype.bits(), &spaced.collect::<Vec<_>>()), ..strides }
    }

    /// Sets CTRL and MASK: every lane, some, one, or a count. The lanes of s4 go in pairs.
    pub(super) fn enable(&mut self, ctrl: u64, elements: u32, step: u32) {
        let random =
            u128::from(self.draft.random.bits()) << 64 | u128::from(self.draft.random.bits());
        let widened = |mask: u128| if step == 2 { (mask & (u128::MAX / 3)) * 3 } else { mask };
        let (mode, mask) = match self.draft.below(6) {
            0 => (COUNTER_MODE, self.draft.up_to(elements).next_multiple_of(step).into()),
            1 => (0, widened(random | 1)),
            2 => (0, widened(1 << (step * self.draft.below(16)))),
            _ => (0, u128::MAX),
        };
        self.set("CTRL", ctrl | mode);
        self.set("MASK0", mask as u64);
        self.set("MASK1", (mask >> 64) as u64);
    }

    /// The operands of each lane, and the one that all share, if there is one.
    fn lane_operands(
        &mut self,
        variant: &Variant,
        lane: &Lane,
        count: usize,
    ) -> (Vec<[u64; 3]>, u64) {
        let action = variant.spelling.action;
        let operands = &mut self.draft.operands;
        let shared = match action {
            Action::VectorLogic(Logic::ShiftLeft | Logic::ShiftRight) => {
                self.draft.random.below(u64::from(lane.from.bits()) + 1)
            }
            _ => operands.shared(lane),
        };
        if let Action::Reduce(Function::Add, group) = action {
            let terms =
                operands.terms(lane.from, count, if group == Group::Repeat { 64 } else { 4 });
            return (terms.into_iter().map(|term| [term; 3]).collect(), shared);
        }
        let is_shared = variant.spelling.operands.contains("#imm") || lane.function.is_scaled();
        let mut lanes = operands.lanes(lane, count, &|_| [None, is_shared.then_some(shared), None]);
        match action {
            Action::Vector(Function::ScaleAdd) => lanes.iter_mut().for_each(|lane| lane.swap(1, 2)),
            // The addend of a mixed-type multiply-add has the result's type.
            Action::Vector(Function::MulAdd) if lane.from != lane.to => {
                lanes.iter_mut().for_each(|[_, _, addend]| *addend = operands.any(lane.to));
            }
            _ => {}
        }
        (lanes, shared)
    }

    /// Sets DEQSCALE to a parameter word, or to the place of 16 of them (rule D1).
    fn dequantising_parameters(&mut self, place: Parameters) {
        let mut word = || {
            let operands = &mut self.draft.operands;
            // A scale near 1/64 takes s16 values to both sides of the 8-bit range.
            let scale = match self.draft.random.below(4) {
                0 => operands.any(DType::Fp32),
                _ => u64::from(
                    (f32::from_bits(operands.ordinary(DType::Fp32) as u32) / 64.0).to_bits(),
                ),
            };
            let offset_and_sign = self.draft.random.below(1 << 10);
            scale | offset_and_sign << 37
        };
        let value = match place {
            Parameters::InRegister => word(),
            Parameters::InTable => {
                let words = [(); 16].map(|()| word());
                self.draft.array(64, &words) / 32
            }
        };
        self.set("DEQSCALE", value);
    }

    pub(super) fn vector(&mut self, variant: &Variant, case: &Case, lane: &Lane) -> Vec<String> {
        let spelling = variant.spelling;
        let (from, to) = case.types();
        let lanes = REPEAT_BITS / from.bits().max(to.bits()).max(16);
        let several = spelling.action != Action::VectorTest && self.draft.one_in(6);
        let repeats = if several { 1 + self.draft.up_to(2) } else { 1 };
        let (values, shared) = self.lane_operands(variant, lane, (lanes * repeats) as usize);
        self.enable(
            variant.ctrl,
            lanes * repeats,
            if from.bits().min(to.bits()) == 4 { 2 } else { 1 },
        );

        let [n, m] = [(0, "[Xn]"), (1, "[Xm]")].map(|(index, name)| {
            spelling
                .operands
                .contains(name)
                .then(|| self.place(from, lanes, &column(&values, index)))
        });
        let d = match (spelling.action, self.result_address()) {
            (Action::Vector(function), _) if function.reads_destination() => {
                self.place(to, lanes, &column(&values, 2))
            }
            // Rule D2: the results are spread over as many blocks as the source has.
            (Action::DequantiseBytes(_), address) => self.strides(from, lanes, address),
            (_, address) => self.strides(to, lanes, address),
        };
        let n = n.unwrap_or_default();
        let mut config = u64::from(repeats) << 56;
        config |= match (spelling.action, m) {
            (Action::Reduce(..), _) => 1 | n.block << 16 | n.repeat << 32,
            (_, None) => d.block | n.block << 16 | d.repeat << 32 | n.repeat << 40,
            (_, Some(m)) => {
                let fields = [d.block, n.block, m.block, d.repeat, n.repeat, m.repeat];
                fields.iter().rfold(0, |config, field| config << 8 | field)
            }
        };
        if spelling.action == Action::Vector(Function::Dequantise) {
            self.set("DEQSCALE", shared);
        }
        if let Action::DequantiseBytes(place) = spelling.action {
            self.dequantising_parameters(place);
        }
        if spelling.action == Action::VectorSelect {
            // Rule V21: in mode 2, CMPMASK holds the address of the selector bits.
            let mode = self.draft.random.below(3);
            let [low, high] = [(); 2].map(|()| self.draft.operands.bits(U64));
            self.set("CMPMASK0", if mode == 2 { n.address } else { low });
            self.set("CMPMASK1", high);
            config |= mode << 48;
        }
        let operand = |pattern| match pattern {
            "[Xd]" => self.pointer(d.address),
            "[Xn]" => self.pointer(n.address),
            "[Xm]" => self.pointer(m.unwrap_or_default().address),
            "Xt" => self.register(config),
            "MASK" => "MASK".into(),
            _ => self.scalar_source(shared),
        };
        spelling.operands.split(", ").map(operand).collect()
    }

    fn scores(&mut self, variant: &Variant, dtype: DType, count: u32) -> Vec<u64> {
        self.set("CTRL", variant.ctrl);
        (0..count).map(|_| self.draft.operands.any(dtype)).collect()
    }

    /// VBS32.
    pub(super) fn sort(&mut self, variant: &Variant, dtype: DType) -> Vec<String> {
        let repeats = self.draft.up_to(2);
        let scores = self.scores(variant, dtype, 32 * repeats);
        let indexes: Vec<_> = scores.iter().map(|_| self.draft.operands.bits(U32)).collect();
        let sources = [self.draft.array(dtype.bits(), &scores), self.draft.array(32, &indexes)];
        let addresses = [self.result_address(), sources[0], sources[1]];
        self.operands(&addresses, &[u64::from(repeats) << 56])
    }

    /// VMS4v2, on two to four lists that each descend (rule V23).
    pub(super) fn merge(&mut self, variant: &Variant, dtype: DType) -> Vec<String> {
        let lists = 1 + self.draft.up_to(3);
        let mut places = 0;
        let mut lengths = 0;
        for list in 0..lists {
            let length = self.draft.up_to(12);
            let mut scores = self.scores(variant, dtype, length);
            scores.retain(|&score| !num::is_nan(dtype, score));
            scores.push(0);
            scores.sort_by(|&a, &b| num::total_order(dtype, b, a));
            let records = scores.iter().map(|score| score | self.draft.operands.bits(U32) << 32);
            let records: Vec<_> = records.collect();
            places |= (self.draft.array(64, &records) / 8) << (16 * list);
            lengths |= (records.len() as u64) << (16 * list);
        }
        let config = 1 | ((1 << lists) - 1) << 8 | u64::from(self.draft.one_in(2)) << 12;
        let address = self.result_address();
        self.operands(&[address, places], &[lengths, config])
    }
}
