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
use crate::kernel::simd::Prepared;
use crate::num::{DType, Op};

/// The low `bits` of `value`, in each element of a 64-bit word.
#[inline(always)]
fn repeated(value: u64, bits: u32) -> u64 {
    const LOWEST_BITS: [u64; 4] = [0x0101_0101_0101_0101, 0x0001_0001_0001_0001, 1 << 32 | 1, 1];
    (value & u64::MAX >> (64 - bits)) * LOWEST_BITS[bits.ilog2() as usize - 3]
}

/// How arithmetic or a conversion runs on packed rows.
#[derive(Clone, Copy, Debug)]
pub struct PackedPlan {
    /// None for a conversion.
    op: Option<Op>,
    prepared: Option<Prepared>,
    arity: usize,
    /// The sign bit of each source that is negated first.
    flipped: [u64; 3],
    result: DType,
    source_bits: u32,
    result_bits: u32,
}

impl PackedPlan {
    /// The plan of an instruction whose target keeps the bits of `result_mask`, if it has one.
    pub fn of(numeric: &Numeric, result_mask: u64) -> Option<Self> {
        let (dtype, env) = (numeric.dtype, &numeric.env);
        let (op, negations, result) = match numeric.function {
            Function::Map(op) => (Some(op), [false; 3], dtype),
            Function::Fused([product, addend, false]) => {
                (Some(Op::Fma), [product, false, addend], dtype)
            }
            Function::Convert { to, .. } if to.count == 1 => (None, [false; 3], to.dtype),
            _ => return None,
        };
        let takes_any_bits = env.policy.accepts(dtype, dtype.mask());
        (result.mask() == result_mask && takes_any_bits).then(|| Self {
            op,
            prepared: op.and_then(|op| Prepared::map(op, dtype, env)),
            arity: op.map_or(1, Op::arity),
            flipped: negations.map(|negates| numeric.sign_if(negates)),
            result,
            source_bits: dtype.bits(),
            result_bits: result.bits(),
        })
    }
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
        match self.packed_row(source, bits) {
            Some(row) if flipped == 0 => row,
            _ => {
                self.pack(source, bits, flipped, spare);
                spare
            }
        }
    }

    #[inline(never)]
    fn pack(&self, source: &Source, bits: u32, flipped: u64, spare: &mut Packed<N>) {
        let words = &mut spare.0[..N * bits as usize / 64];
        if let Some(row) = self.packed_row(source, bits) {
            let flipped = repeated(flipped, bits);
            words.iter_mut().zip(&row.0).for_each(|(new, old)| *new = old ^ flipped);
        } else if let Some(value) = self.uniform(source) {
            words.fill(repeated(value ^ flipped, bits));
        } else {
            *spare = Packed::of(&self.read::<N>(source).map(|lane| lane ^ flipped), bits);
        }
    }

    #[inline(always)]
    fn compute_packed(
        &mut self,
        numeric: &Numeric,
        instruction: &Instruction,
        count: usize,
        block: &mut Block,
    ) -> Option<()> {
        let (plan, Target::Vector(queue)) = (numeric.packed.as_ref()?, instruction.target) else {
            return None;
        };
        let mut spares = self.spares.take()?;
        let [of_left, of_right, of_third, of_result] = &mut *spares;
        let (length, sources) = (count * plan.source_bits as usize / 8, &instruction.sources);
        let left = self.packed(&sources[0], plan.source_bits, plan.flipped[0], of_left);
        let right = match plan.arity {
            1 => left,
            _ => self.packed(&sources[1], plan.source_bits, plan.flipped[1], of_right),
        };
        let third = match plan.arity {
            3 => self.packed(&sources[2], plan.source_bits, plan.flipped[2], of_third),
            _ => left,
        };
        let inputs = [left.bytes(length), right.bytes(length), third.bytes(length)];
        let output = of_result.bytes_mut(count * plan.result_bits as usize / 8);
        let (dtype, env) = (numeric.dtype, &numeric.env);
        block.raise(match (plan.prepared.and_then(|it| it.run(inputs, output)), plan.op) {
            (Some(flags), _) => flags,
            (None, Some(op)) => kernel::map(op, dtype, &inputs, output, env),
            (None, None) => kernel::convert(dtype, plan.result, inputs[0], output, env),
        });
        self.write_packed(instruction, queue, plan.result_bits, output);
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
