//! Which instruction set each bit of the sticky status.

use super::slot::Slot;
use crate::Isa;

#[derive(Clone, Copy, PartialEq)]
struct Origin {
    number: u64,
    pc: u64,
    name: &'static str,
}

/// For each bit, the last instruction that changed it.
pub struct FlagOrigins([Option<Origin>; 64]);

impl Default for FlagOrigins {
    fn default() -> Self {
        Self([None; 64])
    }
}

impl FlagOrigins {
    #[cold]
    pub fn note(&mut self, slot: &Slot) {
        let expected = &slot.work.step.own;
        let changed = expected.status.map_or(0, |status| status.value ^ slot.work.status_before);
        let name = expected.operation.map_or("an instruction", |operation| operation.name);
        for (_, origin) in self.0.iter_mut().enumerate().filter(|(bit, _)| changed >> bit & 1 == 1)
        {
            *origin = Some(Origin { number: slot.number, pc: slot.pc.unwrap_or(0), name });
        }
    }

    /// Names the instruction, up to step `number`, that should have set each field among `bits`.
    pub fn describe(&self, isa: Isa, bits: u64, number: u64) -> String {
        let fields = isa.status_fields().iter().filter(|field| field.mask & bits != 0);
        let parts = fields.filter_map(|field| {
            let origins = self.0.iter().enumerate().filter(|(bit, _)| field.mask >> bit & 1 == 1);
            let origins = origins.filter_map(|(_, origin)| *origin);
            let last =
                origins.max_by_key(|origin| origin.number).filter(|last| last.number <= number)?;
            let Origin { number, pc, name } = last;
            Some(format!("; {name} at step {number}, pc {pc:#x}, should have set {}", field.name))
        });
        parts.collect()
    }
}
