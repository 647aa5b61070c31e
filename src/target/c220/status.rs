//! The one function that says which bits of STATUS an exception sets.

use crate::data::Bits;
use crate::data::status::{DEFINED, STATUS_PC_FIELD};
use crate::settings::c220::{
    Choices, ScalarFlags, Snan, StatusPcField, StatusReserved, VectorStatus,
};

bitflags::bitflags! {
    /// What went wrong in an operation, before the settings decide where it is recorded.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Exceptions: u16 {
        const BORROW = 1;
        const CARRY = 1 << 1;
        const OVERFLOW = 1 << 2;
        /// As the `underflow` setting defines it, or a result that was flushed.
        const UNDERFLOW = 1 << 3;
        /// A conversion to integer overflowed, and `convert_flags` records it.
        const OUT_OF_RANGE = 1 << 4;
        const NEGATIVE_TO_UNSIGNED = 1 << 5;
        /// An input is a NaN or an infinity.
        const SPECIAL = 1 << 6;
        const SIGNALLING = 1 << 7;
        const INSERT_RANGE = 1 << 8;
        /// A finite input gave an exact infinity. No source says whether that is an overflow.
        const POLE = 1 << 9;
    }
}

/// The exceptions of one instruction.
#[derive(Clone, Copy, Debug, Default)]
pub struct Raised {
    pub certain: Exceptions,
    /// Those that don't-care operands could have raised.
    pub possible: Exceptions,
}

impl Exceptions {
    /// Those that describe an input, whatever is done with it.
    pub const OF_INPUTS: Self = Self::SPECIAL.union(Self::SIGNALLING);
}

impl Raised {
    /// Forgets what was learnt of inputs since `before`, because they were intermediate results.
    pub fn keep_inputs_of(&mut self, before: Self) {
        self.certain = (self.certain - Exceptions::OF_INPUTS) | before.certain;
        self.possible = (self.possible - Exceptions::OF_INPUTS) | before.possible;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Scalar,
    Vector,
}

/// The STATUS bits that `exceptions` set (rules S4 to S9 and V5).
fn bits(exceptions: Exceptions, unit: Unit, choices: &Choices) -> u64 {
    let vector = unit == Unit::Vector;
    if exceptions.is_empty() || vector && choices.vector_status == VectorStatus::None {
        return 0;
    }
    let arithmetic = vector || choices.scalar_flags == ScalarFlags::ByType;
    let special = if vector && choices.vector_status == VectorStatus::Vendor { 14 } else { 13 };
    [
        (Exceptions::BORROW, 3, arithmetic),
        (Exceptions::CARRY, 4, arithmetic),
        (Exceptions::OVERFLOW, 5, arithmetic),
        (Exceptions::UNDERFLOW, 6, arithmetic),
        (Exceptions::OUT_OF_RANGE, 5, true),
        (Exceptions::NEGATIVE_TO_UNSIGNED, 7, true),
        (Exceptions::SPECIAL, special, true),
        (Exceptions::SIGNALLING, choices.snan_bit.0, choices.snan == Snan::Flag),
        (Exceptions::INSERT_RANGE, 60, true),
    ]
    .into_iter()
    .filter(|&(exception, _, recorded)| recorded && exceptions.contains(exception))
    .fold(0, |bits, (_, bit, _)| bits | 1 << bit)
}

/// Records an instruction's exceptions in `status` (rule S3), and returns the bits that it raised.
#[inline]
pub fn update(status: &mut Bits, raised: Raised, unit: Unit, pc: u64, choices: &Choices) -> Bits {
    let value = bits(raised.certain, unit, choices);
    let mut possible = raised.possible;
    if raised.certain.contains(Exceptions::POLE) {
        possible |= Exceptions::OVERFLOW;
    }
    let unknown = bits(possible, unit, choices) & !value;
    status.unknown = (status.unknown | unknown & !status.value) & !value;
    status.value |= value;
    if unit == Unit::Scalar || choices.status_pc_field == StatusPcField::All {
        let address = (pc >> 2 & 0xff) << 16;
        if value != 0 {
            status.value = status.value & !STATUS_PC_FIELD | address;
            status.unknown &= !STATUS_PC_FIELD;
        } else if unknown != 0 {
            status.unknown |= (status.value ^ address) & STATUS_PC_FIELD;
        }
    }
    Bits { value, unknown }
}

/// The bits that are don't-cares because no source defines them (rule S12).
#[inline]
pub fn reserved(choices: &Choices) -> u64 {
    match choices.status_reserved {
        StatusReserved::Compare => 0,
        StatusReserved::Ignore => {
            !(DEFINED | u64::from(choices.snan == Snan::Flag) << choices.snan_bit.0)
        }
    }
}
