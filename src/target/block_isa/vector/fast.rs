//! Fast paths for the instructions that most bodies are made of: float arithmetic, and accesses to
//! neighbouring elements. They keep a register's lanes packed, as tiles and kernels have them, so a
//! row is moved and computed whole.
//!
//! They serve the first few lanes of a group, with no don't-cares. Each may decline, and has then
//! changed nothing that the plain path would not.

use super::access::Access;
use super::execute::Block;
use super::float::{Function, Numeric};
use super::group::Group;
use super::instruction::{Action, Instruction, Source, Target};
use super::packed::{Packed, is_prefix};
use crate::data::ByteRun;
use crate::kernel;
use crate::num::Op;

/// The low `bits` of `value`, in each element of a 64-bit word.
#[inline(always)]
fn repeated(value: u64, bits: u32) -> u64 {
    const LOWEST_BITS: [u64; 4] = [0x0101_0101_0101_0101, 0x0001_0001_0001_0001, 1 << 32 | 1, 1];
    (value & u64::MAX >> (64 - bits)) * LOWEST_BITS[bits.ilog2() as usize - 3]
}

impl<const N: usize> Group<N> {
    /// Says whether it has run the instruction.
    #[inline(never)]
    pub fn try_fast(&mut self, instruction: &Instruction, block: &mut Block) -> bool {
        if self.active == 0 || !is_prefix(self.active) {
            return false;
        }
        let count = self.active.trailing_ones() as usize;
        let done = match &instruction.action {
            Action::Numeric(numeric) => self.compute_packed(numeric, instruction, count, block),
            Action::Load(access) => self.load_packed(access, instruction, count, block),
            Action::Store(access) => self.store_packed(access, instruction, count, block),
            _ => None,
        };
        block.fast_steps += u64::from(done.is_some());
        done.is_some()
    }

    /// The low `bits` of a source in each lane, with the bits of `flipped` changed. If no register
    /// holds just that, it is made in `spare`.
    #[inline(always)]
    fn packed<'a>(
        &'a self,
        source: &Source,
        bits: u32,
        flipped: u64,
        spare: &'a mut Packed<N>,
    ) -> &'a Packed<N> {
        let words = &mut spare.0[..N * bits as usize / 64];
        match (self.packed_row(source, bits), self.uniform(source)) {
            (Some(row), _) if flipped == 0 => return row,
            (Some(row), _) => {
                let flipped = repeated(flipped, bits);
                words.iter_mut().zip(&row.0).for_each(|(new, old)| *new = old ^ flipped);
            }
            (_, Some(value)) => words.fill(repeated(value ^ flipped, bits)),
            _ => *spare = self.pack(source, bits, flipped),
        }
        spare
    }

    #[inline(never)]
    fn pack(&self, source: &Source, bits: u32, flipped: u64) -> Packed<N> {
        Packed::of(&self.read::<N>(source).map(|lane| lane ^ flipped), bits)
    }

    #[inline(always)]
    fn compute_packed(
        &mut self,
        numeric: &Numeric,
        instruction: &Instruction,
        count: usize,
        block: &mut Block,
    ) -> Option<()> {
        let (op, negations, result) = match numeric.function {
            Function::Map(op) => (Some(op), [false; 3], numeric.dtype),
            Function::Fused([product, addend, false]) => {
                (Some(Op::Fma), [product, false, addend], numeric.dtype)
            }
            Function::Convert { to, .. } if to.count == 1 && numeric.dtype.bits() >= 8 => {
                (None, [false; 3], to.dtype)
            }
            _ => return None,
        };
        let Target::Vector(queue) = instruction.target else { return None };
        let (dtype, env, bits) = (numeric.dtype, &numeric.env, numeric.dtype.bits());
        if result.mask() != instruction.result_mask || !env.policy.accepts(dtype, dtype.mask()) {
            return None;
        }
        let mut spares = self.spares.take()?;
        let [of_sources @ .., of_result] = &mut *spares;
        let (mut inputs, arity): ([&[u8]; 3], _) = ([&[]; 3], op.map_or(1, Op::arity));
        for (index, spare) in of_sources.iter_mut().enumerate().take(arity) {
            let (source, flipped) =
                (&instruction.sources[index], numeric.sign_if(negations[index]));
            inputs[index] =
                self.packed(source, bits, flipped, spare).bytes(count * bits as usize / 8);
        }
        let output = of_result.bytes_mut(count * result.bits() as usize / 8);
        block.raise(match op {
            Some(op) => kernel::map(op, dtype, &inputs[..arity], output, env),
            None => kernel::convert(dtype, result, inputs[0], output, env),
        });
        self.write_packed(instruction, queue, result.bits(), output);
        self.spares = Some(spares);
        Some(())
    }

    /// The address of the first lane, if the others follow it.
    #[inline(always)]
    fn first_address(
        &self,
        access: &Access,
        instruction: &Instruction,
        block: &Block,
    ) -> Option<u64> {
        if !access.steps || access.is_bridge || !self.is_in_one_row {
            return None;
        }
        let [base, index, _] = &instruction.sources;
        let start = self.uniform(base)?.wrapping_add(self.uniform(index)? << instruction.shift);
        let count = if block.counts_lanes(access, start) { 0 } else { self.counters(0)[0] };
        Some(start.wrapping_add(count * access.size as u64))
    }

    #[inline(always)]
    fn load_packed(
        &mut self,
        access: &Access,
        instruction: &Instruction,
        count: usize,
        block: &Block,
    ) -> Option<()> {
        let Target::Vector(queue) = instruction.target else { return None };
        if !access.is_local || instruction.result_mask.trailing_ones() != access.bits() {
            return None;
        }
        let (at, length) = (self.first_address(access, instruction, block)?, count * access.size);
        block.check(access, at, length).ok()?;
        self.write_packed(instruction, queue, access.bits(), block.tiles.known(at, length)?);
        Some(())
    }

    #[inline(always)]
    fn store_packed(
        &self,
        access: &Access,
        instruction: &Instruction,
        count: usize,
        block: &mut Block,
    ) -> Option<()> {
        let row = self.packed_row(&instruction.sources[2], access.bits())?;
        let at = self.first_address(access, instruction, block)?;
        block.races.start_store(false).ok()?;
        let run = ByteRun { at, bytes: row.bytes(count * access.size), unknown: &[] };
        block.write(access, self.stored_type(access, instruction), run).ok()
    }
}
