//! A program as it grows: its lines, its data, and the random streams that shape them.

use std::fmt::{Display, Write};

use super::aim::Operands;
use tilecosim::base::random::Random;
use tilecosim::data::tile::set_element;

/// Each array starts at a multiple of this, which suits every target.
const ALIGNMENT_BYTES: usize = 32;

pub struct Draft {
    /// Chooses cases, shapes and attributes. Operands have their own stream, so that uniform and
    /// aimed data run through the same blocks.
    pub random: Random,
    pub operands: Operands,
    pub code: String,
    pub data: Vec<u8>,
    /// `data`, as directives.
    pub data_text: String,
}

impl Draft {
    pub fn new(seed: u64, uniform: bool) -> Self {
        let mut seeds = Random(seed);
        let random = Random(seeds.bits());
        let operands = Operands::new(seeds.bits(), uniform);
        Self { random, operands, code: String::new(), data: Vec::new(), data_text: String::new() }
    }

    pub fn one_in(&mut self, count: u64) -> bool {
        self.random.below(count) == 0
    }

    /// A number in `0..bound`.
    pub fn below(&mut self, bound: u32) -> u32 {
        self.random.below(bound.into()) as u32
    }

    /// A number in `1..=most`.
    pub fn up_to(&mut self, most: u32) -> u32 {
        1 + self.below(most)
    }

    /// The numbers `0..count` in any order.
    pub fn shuffled(&mut self, count: u32) -> Vec<u32> {
        let mut numbers: Vec<_> = (0..count).collect();
        (1..count).for_each(|last| numbers.swap(last as usize, self.below(last + 1) as usize));
        numbers
    }

    pub fn line(&mut self, text: impl Display) {
        let _ = writeln!(self.code, "        {text}");
    }

    pub fn heading(&mut self, text: impl Display) {
        let _ = writeln!(self.code, "\n// {text}");
    }

    /// Adds elements that are `bits` wide to the data, and gives their offset.
    pub fn array(&mut self, bits: u32, elements: &[u64]) -> u64 {
        let length = (elements.len() * bits as usize).div_ceil(8);
        let mut bytes = vec![0; length.next_multiple_of(ALIGNMENT_BYTES)];
        (0..).zip(elements).for_each(|(index, &it)| set_element(&mut bytes, bits, index, it));

        let offset = self.data.len();
        let size = bits.div_ceil(8) as usize;
        let directive = [".byte", ".half", ".word", ".dword"][size.ilog2() as usize];
        let _ = writeln!(self.data_text, "// +{offset:#x}");
        for line in bytes.chunks(if size == 1 { 16 } else { 32 }) {
            let word = |word: &[u8]| {
                format!("0x{}", hex::encode(word.iter().rev().copied().collect::<Vec<_>>()))
            };
            let words: Vec<_> = line.chunks(size).map(word).collect();
            let _ = writeln!(self.data_text, "{directive} {}", words.join(", "));
        }
        self.data.extend(bytes);
        offset as u64
    }
}

/// Operand `index` of each lane.
pub fn column(lanes: &[[u64; 3]], index: usize) -> Vec<u64> {
    lanes.iter().map(|operands| operands[index]).collect()
}
