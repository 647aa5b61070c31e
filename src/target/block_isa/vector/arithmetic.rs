//! Integer and float instructions on a group's registers, with their don't-cares.

use std::array::from_fn;

use super::execute::Block;
use super::float::Numeric;
use super::group::{Group, Lanes};
use super::instruction::{Instruction, lanes_of};
use super::integer::Integer;
use crate::target::block_isa::Stop;

impl<const N: usize> Group<N> {
    #[inline(always)]
    pub fn integer<const M: usize>(
        &mut self,
        function: Integer,
        instruction: &Instruction,
        is_doubtful: bool,
    ) {
        let [left, right, third] = &instruction.sources;
        let (a, mut b, c) = (self.read::<M>(left), self.read::<M>(right), self.read::<M>(third));
        if instruction.flip != 0 || instruction.shift != 0 {
            b = b.map(|source| instruction.right(source));
        }
        let values = function.apply(instruction, [&a, &b, &c]);
        if is_doubtful || function.mixes_signs(instruction) {
            let unknown = self.integer_spread(function, instruction, [&a, &b, &c]);
            return self.write(instruction, &values, Some(&unknown));
        }
        self.write(instruction, &values, None);
    }

    #[cold]
    fn integer_spread<const M: usize>(
        &self,
        function: Integer,
        instruction: &Instruction,
        values: [&Lanes<M>; 3],
    ) -> Lanes<M> {
        let [a, b, c] = instruction.sources.each_ref().map(|it| self.read_unknown::<M>(it));
        from_fn(|lane| {
            let unknown = [a[lane], instruction.right_unknown(b[lane]), c[lane]];
            function.spread(instruction, lane, values.map(|source| source[lane]), unknown)
        })
    }

    pub fn numeric<const M: usize>(
        &mut self,
        numeric: &Numeric,
        instruction: &Instruction,
        is_doubtful: bool,
        block: &mut Block,
    ) -> Result<(), Stop> {
        let sources = instruction.sources.each_ref().map(|it| self.read::<M>(it));
        let mut lanes = self.lanes(instruction);
        let unknown = is_doubtful.then(|| {
            let of_sources = instruction.sources.each_ref().map(|it| self.read_unknown::<M>(it));
            let (mut unknown, uncertain) = ([0; M], self.uncertain_lanes(instruction));
            for lane in lanes_of(lanes) {
                let bits = of_sources.each_ref().map(|source| source[lane]);
                if bits != [0; 3] || uncertain >> lane & 1 == 1 {
                    let changes_flags;
                    (unknown[lane], changes_flags) = numeric.spread(bits);
                    block.flags_are_unknown |= changes_flags;
                    lanes &= !(u64::from(changes_flags) << lane);
                }
            }
            unknown
        });
        numeric.check_encodings(&sources[0], lanes)?;
        let (values, flags) = numeric.apply(sources, lanes);
        block.raise(flags);
        self.write(instruction, &values, unknown.as_ref());
        Ok(())
    }
}
