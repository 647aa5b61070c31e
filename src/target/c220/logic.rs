//! Moves, shifts and logic for both units. A result bit is a don't-care only if one decides it.

use super::machine::Execution;
use super::spellings::Logic;
use crate::data::Bits;
use crate::num::PlantedError;
use crate::settings::c220::{ShiftPastWidth, ShlSigned};
use crate::{Error, Result};

/// The low `width` bits, for a width of 1 to 64.
pub const fn ones(width: u32) -> u64 {
    u64::MAX >> (64 - width)
}

pub const fn sign_extend(value: u64, width: u32) -> i64 {
    (value << (64 - width)) as i64 >> (64 - width)
}

/// The `width` bits of `value` from bit `low`, for a width below 64.
pub const fn field(value: u64, low: u32, width: u32) -> u64 {
    value >> low & !(u64::MAX << width)
}

/// `old`, with `width` bits from `offset` replaced by the low bits of `source`.
pub fn deposit(old: Bits, source: Bits, offset: u64, width: u32) -> Bits {
    let replaced = ones(width) << offset;
    let merge = |old: u64, new: u64| old & !replaced | new << offset & replaced;
    Bits { value: merge(old.value, source.value), unknown: merge(old.unknown, source.unknown) }
}

/// Moves the value and its don't-cares alike.
pub fn both(bits: Bits, shuffle: impl Fn(u64) -> u64) -> Bits {
    Bits { value: shuffle(bits.value), unknown: shuffle(bits.unknown) }
}

/// `value`, all `width` bits of which are don't-cares if `unknown`.
pub fn tainted(value: u64, unknown: bool, width: u32) -> Bits {
    Bits { value, unknown: if unknown { ones(width) } else { 0 } }
}

/// `yes` if bit 0 of `selector` is set, or else `no`.
pub fn choose(selector: Bits, yes: Bits, no: Bits) -> Bits {
    let mut chosen = if selector.value & 1 == 1 { yes } else { no };
    if selector.unknown & 1 == 1 {
        chosen.unknown = yes.unknown | no.unknown | yes.value ^ no.value;
    }
    chosen
}

/// One logic operation on one type.
#[derive(Clone, Copy, Debug)]
pub struct Gate {
    logic: Logic,
    width: u32,
    signed: bool,
    keep_sign: bool,
    round: bool,
}

impl Gate {
    /// The result for one lane. A shift's `b` is the count that [`Execution::gate`] gave.
    #[inline]
    pub fn apply(self, a: Bits, b: Bits) -> Bits {
        let Self { logic, width, .. } = self;
        let either = a.unknown | b.unknown;
        let counted = |count: u64| tainted(count, a.unknown != 0, 64);
        let looking_for = |one| if one { a.value } else { !a.value };
        let result = match logic {
            Logic::Move => a,
            Logic::Not => Bits { value: !a.value, ..a },
            Logic::And => Bits {
                value: a.value & b.value,
                unknown: either & (a.value | a.unknown) & (b.value | b.unknown),
            },
            Logic::Or => Bits {
                value: a.value | b.value,
                unknown: either & (!a.value | a.unknown) & (!b.value | b.unknown),
            },
            Logic::Xor => Bits { value: a.value ^ b.value, unknown: either },
            Logic::ShiftLeft | Logic::ShiftRight => self.shift(a, b),
            Logic::SignExtend => return both(a, |bits| sign_extend(bits, width) as u64),
            Logic::ZeroExtend => a,
            Logic::LeadingZeros => counted(a.value.leading_zeros().into()),
            Logic::Count(one) => counted(looking_for(one).count_ones().into()),
            Logic::FindFirst(one) => counted(match looking_for(one) {
                0 => u64::MAX,
                bits => bits.trailing_zeros().into(),
            }),
        };
        both(result, |bits| bits & ones(width))
    }

    fn shift(self, a: Bits, count: Bits) -> Bits {
        // One more than the width shifts out everything, the bit that `.rnd` adds included.
        let places = count.value.min(u64::from(self.width) + 1) as u32;
        let wide = |bits| match self.signed {
            true => i128::from(sign_extend(bits, self.width)),
            false => i128::from(bits),
        };
        let mut result = if self.logic == Logic::ShiftLeft {
            let kept = u64::from(self.keep_sign) << (self.width - 1);
            both(a, |bits| bits.unbounded_shl(places) & !kept | bits & kept)
        } else if self.round && places > 0 {
            let value = (wide(a.value) >> places) + (wide(a.value) >> (places - 1) & 1);
            tainted(value as u64, wide(a.unknown) >> (places - 1) != 0, self.width)
        } else {
            both(a, |bits| (wide(bits) >> places) as u64)
        };
        if count.unknown != 0 {
            result.unknown = u64::MAX;
        }
        result
    }
}

impl Execution<'_> {
    /// Prepares `logic`, and gives the scalar second operand as [`Gate::apply`] takes it.
    pub(super) fn gate(&mut self, logic: Logic) -> Result<(Gate, Bits)> {
        let dtype = self.mnemonic.from;
        let choices = &self.core.choices;
        let signed = dtype.is_signed() != (self.core.planted_error == PlantedError::Signedness);
        let keep_sign = signed && choices.shl_signed == ShlSigned::KeepSign;
        let width = dtype.bits();
        let gate = Gate { logic, width, signed, keep_sign, round: self.mnemonic.round_shift };

        let mut second = self.value(2);
        let shifts = matches!(logic, Logic::ShiftLeft | Logic::ShiftRight);
        if shifts && second.unknown == 0 && second.value > width.into() {
            let count = second.value;
            let policy = choices.shift_past_width;
            let rule = format!("rule V17: a shift by {count} is past the width of {width} bits");
            match policy {
                ShiftPastWidth::Error => return Err(Error::usage(rule)),
                ShiftPastWidth::Modulo => second.value %= u64::from(width),
                ShiftPastWidth::Fill => {}
            }
            self.warn(format_args!("{rule} (shift_past_width={policy})"));
        }
        Ok((gate, second))
    }
}
