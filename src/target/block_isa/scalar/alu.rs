//! Integer arithmetic: a table of functions, and how unknown bits spread through each.

use super::{Modifier, Scalar, scalar};
use crate::Error;
use crate::data::record::Effects;
use crate::data::{Bits, upwards};
use crate::isa::{Field, Form};
use crate::settings::InsertUnit;
use crate::target::block_isa::bits::{extend, ones};
use crate::target::block_isa::machine::State;
use crate::target::block_isa::op::{Op, Template};
use crate::target::block_isa::profile::Profile;
use crate::target::block_isa::{FaultKind, Stop};

/// A function of the left, right and third operands. Most give only the first result.
pub type Function = fn(u64, u64, u64, &Op) -> (u64, u64);

/// Which bits of a result an unknown bit of a source can reach.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spread {
    /// Each bit of the result depends on at most one bit of each source.
    Bitwise,
    /// As `Bitwise`, provided that the right operand is known.
    Shift,
    /// An unknown bit reaches its own place and all those above it.
    Carry,
    All,
}

#[inline]
const fn word(value: u64) -> u64 {
    value as i32 as u64
}

const fn halves(value: u128) -> (u64, u64) {
    (value as u64, (value >> 64) as u64)
}

const fn word_halves(value: u64) -> (u64, u64) {
    (word(value), word(value >> 32))
}

const fn signed_product(a: u64, b: u64) -> i128 {
    a as i64 as i128 * b as i64 as i128
}

/// The quotient and the remainder, in that order unless `SWAP`. The literal is the revision's
/// quotient for a zero divisor.
fn divide<const WIDTH: u32, const SIGNED: bool, const SWAP: bool>(
    a: u64,
    b: u64,
    _: u64,
    op: &Op,
) -> (u64, u64) {
    let (a, b) = (extend(a, WIDTH, SIGNED), extend(b, WIDTH, SIGNED));
    let quotient = match b {
        0 => op.literal,
        _ if SIGNED => (a as i64).wrapping_div(b as i64) as u64,
        _ => a / b,
    };
    let remainder = a.wrapping_sub(quotient.wrapping_mul(b));
    let quotient = extend(quotient, WIDTH, true);
    let remainder = extend(remainder, WIDTH, true);
    if SWAP { (remainder, quotient) } else { (quotient, remainder) }
}

/// The amount of a shift, which is in the right operand or in shamt.
#[inline]
fn amount(b: u64, op: &Op, width: u64) -> u64 {
    (b | op.literal) % width
}

fn width(op: &Op) -> u32 {
    u32::from(op.imml) + 1
}

/// The field of `imml + 1` bits at `offset`, which may wrap past bit 63.
fn field(a: u64, offset: u8, op: &Op) -> u64 {
    a.rotate_right(offset.into()) & ones(width(op))
}

fn field_mask(op: &Op) -> u64 {
    ones(width(op)).rotate_left(op.imms.into())
}

fn insert(base: u64, source: u64, first: u32, width: u32) -> u64 {
    let mask = ones(width).rotate_left(first);
    base & !mask | source.rotate_left(first) & mask
}

/// `ReverseBitfieldBytes`.
fn reverse_bytes(a: u64, op: &Op) -> u64 {
    match width(op) % 8 {
        0 => field(a, op.immr, op).swap_bytes() >> (64 - width(op)),
        _ => 0,
    }
}

/// A row of the table for one result.
macro_rules! single {
    (|$a:pat_param, $b:pat_param, $c:pat_param, $op:pat_param| $result:expr) => {
        |$a, $b, $c, $op| ($result, 0)
    };
}

/// The function of a mnemonic that has no `C.` or `HL.` in front.
fn row(name: &str, is_pair: bool) -> Option<(Function, Spread)> {
    use Spread::*;
    let row = |spread, function: Function| (function, spread);
    Some(match name {
        "ADD" | "ADDI" => row(Carry, single!(|a, b, _, _| a.wrapping_add(b))),
        "SUB" | "SUBI" => row(Carry, single!(|a, b, _, _| a.wrapping_sub(b))),
        "AND" | "ANDI" => row(Bitwise, single!(|a, b, _, _| a & b)),
        "OR" | "ORI" => row(Bitwise, single!(|a, b, _, _| a | b)),
        "XOR" | "XORI" => row(Bitwise, single!(|a, b, _, _| a ^ b)),
        "ADDW" | "ADDIW" => row(Carry, single!(|a, b, _, _| word(a.wrapping_add(b)))),
        "SUBW" | "SUBIW" => row(Carry, single!(|a, b, _, _| word(a.wrapping_sub(b)))),
        "ANDW" | "ANDIW" => row(Bitwise, single!(|a, b, _, _| word(a & b))),
        "ORW" | "ORIW" => row(Bitwise, single!(|a, b, _, _| word(a | b))),
        "XORW" | "XORIW" => row(Bitwise, single!(|a, b, _, _| word(a ^ b))),
        "SLL" | "SLLI" => row(Shift, single!(|a, b, _, op| a << amount(b, op, 64))),
        "SRL" | "SRLI" => row(Shift, single!(|a, b, _, op| a >> amount(b, op, 64))),
        "SRA" | "SRAI" => row(Shift, single!(|a, b, _, op| (a as i64 >> amount(b, op, 64)) as u64)),
        "SLLW" | "SLLIW" => row(Shift, single!(|a, b, _, op| word(a << amount(b, op, 32)))),
        "SRLW" | "SRLIW" => {
            row(Shift, single!(|a, b, _, op| word((a & ones(32)) >> amount(b, op, 32))))
        }
        "SRAW" | "SRAIW" => {
            row(Shift, single!(|a, b, _, op| (a as i32 >> amount(b, op, 32)) as u64))
        }
        "MIN" => row(All, single!(|a, b, _, _| (a as i64).min(b as i64) as u64)),
        "MAX" => row(All, single!(|a, b, _, _| (a as i64).max(b as i64) as u64)),
        "MINU" => row(All, single!(|a, b, _, _| a.min(b))),
        "MAXU" => row(All, single!(|a, b, _, _| a.max(b))),

        "MUL" if is_pair => row(All, |a, b, _, _| halves(signed_product(a, b) as u128)),
        "MULU" if is_pair => row(All, |a, b, _, _| halves(u128::from(a) * u128::from(b))),
        "MADD" if is_pair => {
            row(All, |a, b, c, _| halves((signed_product(a, b) + i128::from(c as i64)) as u128))
        }
        "MADDW" if is_pair => {
            row(All, |a, b, c, _| word_halves(word(a).wrapping_mul(word(b)).wrapping_add(word(c))))
        }
        "MUL" | "MULU" | "MADD" => {
            row(Carry, single!(|a, b, c, _| a.wrapping_mul(b).wrapping_add(c)))
        }
        "MULW" | "MULUW" | "MADDW" => {
            row(Carry, single!(|a, b, c, _| word(a.wrapping_mul(b).wrapping_add(c))))
        }
        "MULUW.ZEXT" => row(Carry, single!(|a, b, _, _| a.wrapping_mul(b) & ones(32))),
        "MIADD" => row(Carry, single!(|a, b, _, op| a.wrapping_add(b.wrapping_mul(op.literal)))),
        "MISUB" => row(Carry, single!(|a, b, _, op| a.wrapping_sub(b.wrapping_mul(op.literal)))),
        "DIV" => row(All, divide::<64, true, false>),
        "DIVU" => row(All, divide::<64, false, false>),
        "DIVW" => row(All, divide::<32, true, false>),
        "DIVUW" => row(All, divide::<32, false, false>),
        "REM" => row(All, divide::<64, true, true>),
        "REMU" => row(All, divide::<64, false, true>),
        "REMW" => row(All, divide::<32, true, true>),
        "REMUW" => row(All, divide::<32, false, true>),

        "CCAT" => {
            row(Bitwise, |a, b, _, op| halves((u128::from(a) << 64 | u128::from(b)) >> op.literal))
        }
        "CCATW" => row(Bitwise, |a, b, _, op| {
            word_halves((a << 32 | b & ones(32)).unbounded_shr(op.literal as u32))
        }),
        "CCAT.ROTATE" => row(Bitwise, |a, b, _, op| {
            halves((u128::from(b) << 64 | u128::from(a)).rotate_left(op.literal as u32))
        }),
        "CCATW.ROTATE" => row(Bitwise, |a, b, _, op| {
            word_halves((b << 32 | a & ones(32)).rotate_left(op.literal as u32))
        }),
        "BXU" => row(Bitwise, single!(|a, _, _, op| field(a, op.imms, op))),
        "BXS" => {
            row(Bitwise, single!(|a, _, _, op| extend(field(a, op.imms, op), width(op), true)))
        }
        "BIC" => row(Bitwise, single!(|a, _, _, op| a & !field_mask(op))),
        "BIS" => row(Bitwise, single!(|a, _, _, op| a | field_mask(op))),
        "BCNT" => row(All, single!(|a, _, _, op| field(a, op.imms, op).count_ones().into())),
        "CTZ" => row(All, |a, _, _, op| {
            (field(a, op.imms, op).trailing_zeros().min(width(op)).into(), 0)
        }),
        "CLZ" => row(All, |a, _, _, op| {
            ((field(a, op.imms, op).leading_zeros() + width(op) - 64).into(), 0)
        }),
        "REV" => row(Bitwise, single!(|a, _, _, op| reverse_bytes(a, op))),
        "BFI" => row(Bitwise, |a, b, _, op| {
            (insert(a, b, op.immr.into(), u32::from(op.imms.wrapping_sub(op.immr) % 64) + 1), 0)
        }),

        "CSEL" => row(Bitwise, single!(|a, b, c, _| if c != 0 { a } else { b })),
        "LUI" => row(All, single!(|_, b, _, _| word(b << 12))),
        "LIS" | "LIU" | "MOVI" | "MOVR" => row(Bitwise, single!(|a, b, _, _| a | b)),
        "SEXT.B" => row(Bitwise, single!(|a, _, _, _| extend(a, 8, true))),
        "SEXT.H" => row(Bitwise, single!(|a, _, _, _| extend(a, 16, true))),
        "SEXT.W" => row(Bitwise, single!(|a, _, _, _| extend(a, 32, true))),
        "ZEXT.B" => row(Bitwise, single!(|a, _, _, _| extend(a, 8, false))),
        "ZEXT.H" => row(Bitwise, single!(|a, _, _, _| extend(a, 16, false))),
        "ZEXT.W" => row(Bitwise, single!(|a, _, _, _| extend(a, 32, false))),
        _ => return None,
    })
}

pub fn template(form: &Form, name: &str, profile: &Profile) -> Option<Template> {
    use Modifier::*;
    let (function, spread) = match name {
        "LUI" if form.bytes == 6 => return Some(scalar(Scalar::LoadHalf)),
        "REV.GROUPS" => return Some(scalar(Scalar::ReverseGroups)),
        "BFI.LENGTH" => return Some(scalar(Scalar::InsertByLength)),
        _ => row(name, form.has(Field::RegDst1))?,
    };
    let mut template = scalar(Scalar::Alu(function, spread));
    template.has_literal =
        spread == Spread::Shift || matches!(name, "MIADD" | "MISUB") || name.starts_with("CCAT");
    template.literal = profile.quotient_by_zero;
    if form.has(Field::SrcRType) {
        let logical = |modifier| if modifier == Negate { Invert } else { modifier };
        template.modifiers = match spread {
            _ if name == "CSEL" => [Plain, Plain, Plain, Negate],
            Spread::Bitwise => profile.arithmetic_modifiers.map(logical),
            _ => profile.arithmetic_modifiers,
        };
    }
    Some(template)
}

impl State {
    #[inline]
    pub(super) fn compute(
        &mut self,
        function: Function,
        spread: Spread,
        op: &Op,
        effects: &mut Effects,
    ) {
        let value = |source: usize| self.registers.value(op.sources[source]);
        let values = function(value(0), op.right(value(1)), value(2), op);
        let unknown = match self.registers.unknown & op.source_mask {
            0 => (0, 0),
            _ => self.spread(function, spread, op),
        };
        let [first, second] = op.destinations;
        self.registers.write(first, Bits { value: values.0, unknown: unknown.0 }, effects);
        if second != 0 {
            self.registers.write(second, Bits { value: values.1, unknown: unknown.1 }, effects);
        }
    }

    /// The bits of each result that the unknown bits of the sources could change.
    #[cold]
    fn spread(&self, function: Function, spread: Spread, op: &Op) -> (u64, u64) {
        let [a, b, c, _] = op.sources.map(|source| self.registers.bits(source));
        match spread {
            Spread::Carry => (upwards(a.unknown | b.unknown | c.unknown), 0),
            Spread::Shift | Spread::Bitwise
                if c.unknown == 0 && (spread == Spread::Bitwise || b.unknown == 0) =>
            {
                let right = op.right(b.value);
                let flipped = op.right(b.value ^ b.unknown) ^ right;
                let negates = op.modifier == Modifier::Negate;
                let b = Bits {
                    value: right,
                    unknown: if negates { upwards(flipped) } else { flipped },
                };
                // Flipping each source's unknown bits, and both, tries every case of every bit.
                let base = function(a.value, b.value, c.value, op);
                [(a.unknown, 0), (0, b.unknown), (a.unknown, b.unknown)].iter().fold(
                    (0, 0),
                    |seen, flip| {
                        let other = function(a.value ^ flip.0, b.value ^ flip.1, c.value, op);
                        (seen.0 | other.0 ^ base.0, seen.1 | other.1 ^ base.1)
                    },
                )
            }
            _ => (u64::MAX, u64::MAX),
        }
    }

    /// LinxISA's REV: reverses the order of the units within each group.
    pub(super) fn reverse_groups(&mut self, op: &Op, effects: &mut Effects) -> Result<(), Stop> {
        let group = op.immr + 1;
        let unit = op.imml;
        if !group.is_power_of_two() || !unit.is_power_of_two() || group <= unit {
            return Err(FaultKind::IllegalInstruction.because(format_args!(
                "groups of {group} bits and units of {unit} must be powers of two, the unit smaller"
            )));
        }
        let moved = |value: u64, bit: u8| (value >> bit & 1) << (bit ^ (group - unit));
        let reverse = |value| (0..64).map(|bit| moved(value, bit)).sum();
        let bits = self.registers.bits(op.sources[0]).rewired(reverse);
        self.registers.write(op.destinations[0], bits, effects);
        Ok(())
    }

    /// LinxISA's HL.BFI.
    pub(super) fn insert_by_length(&mut self, op: &Op, effects: &mut Effects) -> Result<(), Stop> {
        let unit = if self.settings.linx_core.bfi_unit == InsertUnit::Bytes { 8 } else { 1 };
        let first = u32::from(op.imms) * unit;
        let width = (u32::from(op.immr) + 1) * unit;
        if first > 63 || width > 64 {
            let what = format_args!("{width} bits at bit {first}; see the setting bfi_unit");
            return Err(Error::unmodelled(what).into());
        }
        let [base, source, ..] = op.sources.map(|source| self.registers.bits(source));
        let value = insert(base.value, source.value, first, width);
        let unknown = insert(base.unknown, source.unknown, first, width);
        self.registers.write(op.destinations[0], Bits { value, unknown }, effects);
        Ok(())
    }
}
