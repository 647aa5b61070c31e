//! The operands of `VCONV.deqs162b8` and `VCONV.vdeqs162b8` (rules D1 and D2).

use super::address::{BLOCK_BYTES, View, enabled};
use super::{Plan, Repeat};
use crate::data::Bits;
use crate::data::record::Operand;
use crate::num::DType;
use crate::target::c220::convert::{PARAMETER_FIELDS, SIGNED_RESULT};
use crate::target::c220::logic::{both, field};
use crate::target::c220::machine::Execution;
use crate::target::c220::mnemonic::Half;
use crate::target::c220::register::DEQSCALE;
use crate::target::c220::spellings::{Function, Parameters};
use crate::target::c220::transfer::{Footprint, Span};
use crate::{Error, Result};

/// Lane i uses word i mod 16 of the table.
const TABLE_WORDS: usize = 16;

impl Execution<'_> {
    pub(in crate::target::c220) fn dequantise_bytes(&mut self, place: Parameters) -> Result<()> {
        let arithmetic = self.arithmetic(Function::DequantiseToByte);
        let (plan, whole_blocks) = self.lanewise(1, true)?;
        if plan.repeats.count == 0 {
            return Ok(());
        }
        self.check_access("the destination", whole_blocks.base, 0, BLOCK_BYTES)?;
        let mut destination = View {
            base: whole_blocks.base.wrapping_add(self.mnemonic.to_half.offset()),
            align: 1,
            block_bytes: Half::BYTES,
            ..whole_blocks
        };
        let scale = self.core.get(DEQSCALE);
        let words = match place {
            Parameters::InRegister => [scale; TABLE_WORDS],
            Parameters::InTable => self.read_table(scale, &destination, &plan)?,
        };
        let words = words.map(|word| both(word, |bits| bits & PARAMETER_FIELDS));
        if words.iter().all(|word| word.value & SIGNED_RESULT != 0) {
            // Reports then show the values as signed.
            destination.dtype = DType::S8;
        }
        let plan = Plan { destination: Some(destination), ..plan };
        self.drive(&plan, |Repeat { mask, sources, result, raised, .. }| {
            for (packed, lane) in enabled(mask).enumerate() {
                let operands = [sources[0].get(packed), words[lane % TABLE_WORDS], Bits::default()];
                result.set(packed, arithmetic.tracked(operands, raised));
            }
        })?;
        if self.step.detailed {
            let name = "DEQSCALE".into();
            let operand = Operand::Scalar { name, dtype: DType::U64, bits: scale.value };
            self.step.own.operands.push(operand);
        }
        Ok(())
    }

    /// The parameter words at the address that `scale`, which is DEQSCALE, holds.
    fn read_table(
        &mut self,
        scale: Bits,
        destination: &View,
        plan: &Plan,
    ) -> Result<[Bits; TABLE_WORDS]> {
        let block = both(scale, |bits| field(bits, 0, 14));
        if block.unknown != 0 {
            return Err(Error::unmodelled("don't-cares in the address in DEQSCALE"));
        }
        let table = Span { at: block.value * BLOCK_BYTES, length: 8 * TABLE_WORDS as u64 };
        self.check_access("the table of parameters", table.at, table.length, BLOCK_BYTES)?;
        if let Some(at) = Footprint::of([table]).meets(destination.all_spans(plan.repeats)) {
            self.bad_access(format_args!(
                "rule V9: the destination overlaps the table of parameters at {at:#x}"
            ))?;
        }
        Ok(std::array::from_fn(|word| self.read_word(table.at + 8 * word as u64, 8)))
    }
}
