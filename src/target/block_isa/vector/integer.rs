//! Integer arithmetic on the sources extended to 64 bits, and how unknown bits spread through it.

use std::array::from_fn;

use super::instruction::Instruction;
use crate::data::upwards;
use crate::target::block_isa::bits::{extend, ones};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Integer {
    Add,
    Sub,
    Saturating {
        subtracts: bool,
        is_signed: bool,
    },
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    /// MUL is MADD with no third source.
    MultiplyAdd,
    Divide {
        is_signed: bool,
    },
    Remainder {
        is_signed: bool,
    },
    Max {
        is_signed: bool,
    },
    Min {
        is_signed: bool,
    },
    Equal,
    NotEqual,
    AnyInBoth,
    AnyInEither,
    Less,
    NotLess,
    Below,
    NotBelow,
    Extract {
        is_signed: bool,
    },
    ClearField,
    SetField,
    TrailingZeros,
    LeadingZeros,
    CountOnes,
    Reverse,
    /// The condition is the third source: all of it, or the lane's own bit of it.
    Select {
        by_lane: bool,
        takes_left: bool,
    },
    Copy,
}

impl Integer {
    /// The function of a mnemonic, less its prefix and the `I` of an immediate.
    pub fn named(name: &str, is_signed: bool) -> Self {
        match name {
            "ADD" => Self::Add,
            "SUB" => Self::Sub,
            "AND" => Self::And,
            "OR" => Self::Or,
            "XOR" => Self::Xor,
            "SLL" => Self::ShiftLeft,
            "SRL" => Self::ShiftRight,
            "SRA" => Self::ShiftRightSigned,
            "MUL" | "MADD" => Self::MultiplyAdd,
            "DIV" => Self::Divide { is_signed },
            "REM" => Self::Remainder { is_signed },
            "MAX" => Self::Max { is_signed },
            "MIN" => Self::Min { is_signed },
            "CMP.EQ" => Self::Equal,
            "CMP.NE" => Self::NotEqual,
            "CMP.AND" => Self::AnyInBoth,
            "CMP.OR" => Self::AnyInEither,
            "CMP.LT" => Self::Less,
            "CMP.GE" => Self::NotLess,
            "CMP.LTU" => Self::Below,
            "CMP.GEU" => Self::NotBelow,
            "BXS" | "BXU" => Self::Extract { is_signed: name == "BXS" },
            "BIC" => Self::ClearField,
            "BIS" => Self::SetField,
            "CTZ" => Self::TrailingZeros,
            "CLZ" => Self::LeadingZeros,
            "BCNT" => Self::CountOnes,
            "REV" => Self::Reverse,
            "CSEL" | "PSEL" => Self::Select { by_lane: name == "PSEL", takes_left: true },
            "MOV" => Self::Copy,
            _ => unreachable!("the table has no integer form {name}"),
        }
    }

    /// The results of `M` lanes. `b` is the right operand, already negated and shifted.
    #[inline(always)]
    pub fn apply<const M: usize>(self, of: &Instruction, [a, b, c]: [&[u64; M]; 3]) -> [u64; M] {
        macro_rules! each {
            (|$a:pat_param, $b:pat_param| $result:expr) => {
                from_fn(|lane| {
                    let ($a, $b) = (a[lane], b[lane]);
                    $result
                })
            };
        }
        let length = of.field.1;
        match self {
            Self::Add => each!(|a, b| a.wrapping_add(b)),
            Self::Sub => each!(|a, b| a.wrapping_sub(b)),
            Self::Saturating { subtracts, is_signed } => {
                each!(|a, b| saturate(of, [a, b], subtracts, is_signed))
            }
            Self::And => each!(|a, b| a & b),
            Self::Or => each!(|a, b| a | b),
            Self::Xor => each!(|a, b| a ^ b),
            Self::ShiftLeft => each!(|a, b| a << (b % 64)),
            Self::ShiftRight => each!(|a, b| a >> (b % 64)),
            Self::ShiftRightSigned => each!(|a, b| (a as i64 >> (b % 64)) as u64),
            Self::MultiplyAdd => {
                from_fn(|lane| a[lane].wrapping_mul(b[lane]).wrapping_add(c[lane]))
            }
            Self::Divide { is_signed } => each!(|a, b| quotient(a, b, is_signed)),
            Self::Remainder { is_signed } => {
                each!(|a, b| a.wrapping_sub(quotient(a, b, is_signed).wrapping_mul(b)))
            }
            Self::Max { is_signed: true } => each!(|a, b| (a as i64).max(b as i64) as u64),
            Self::Min { is_signed: true } => each!(|a, b| (a as i64).min(b as i64) as u64),
            Self::Max { .. } => each!(|a, b| a.max(b)),
            Self::Min { .. } => each!(|a, b| a.min(b)),
            Self::Equal => each!(|a, b| (a == b).into()),
            Self::NotEqual => each!(|a, b| (a != b).into()),
            Self::AnyInBoth => each!(|a, b| (a & b != 0).into()),
            Self::AnyInEither => each!(|a, b| (a | b != 0).into()),
            Self::Less => each!(|a, b| ((a as i64) < b as i64).into()),
            Self::NotLess => each!(|a, b| (a as i64 >= b as i64).into()),
            Self::Below => each!(|a, b| (a < b).into()),
            Self::NotBelow => each!(|a, b| (a >= b).into()),
            Self::Extract { is_signed } => each!(|a, _| extend(field(of, a), length, is_signed)),
            Self::ClearField => each!(|a, _| of.sources[0].extend(a & !field_mask(of))),
            Self::SetField => each!(|a, _| of.sources[0].extend(a | field_mask(of))),
            Self::TrailingZeros => each!(|a, _| field(of, a).trailing_zeros().min(length).into()),
            Self::LeadingZeros => each!(|a, _| (field(of, a).leading_zeros() + length - 64).into()),
            Self::CountOnes => each!(|a, _| field(of, a).count_ones().into()),
            Self::Reverse => each!(|a, _| reverse(of, a)),
            Self::Select { .. } => {
                from_fn(|lane| if self.takes_left(c[lane], lane) { a[lane] } else { b[lane] })
            }
            Self::Copy => *a,
        }
    }

    /// One lane, away from the loops that must be fast.
    #[inline(never)]
    pub fn of_pair(self, of: &Instruction, a: u64, b: u64) -> u64 {
        self.apply(of, [&[a], &[b], &[0]])[0]
    }

    /// Whether a select takes its left source in this lane.
    #[inline(always)]
    pub fn takes_left(self, condition: u64, lane: usize) -> bool {
        let Self::Select { by_lane, takes_left } = self else { return true };
        ((if by_lane { condition >> lane & 1 } else { condition }) != 0) == takes_left
    }

    /// Whether the manual leaves the result undefined where the signs of the types matter.
    #[inline(always)]
    pub fn mixes_signs(self, of: &Instruction) -> bool {
        matches!(
            self,
            Self::Divide { .. } | Self::Remainder { .. } | Self::Max { .. } | Self::Min { .. }
        ) && of.sources[0].is_signed() != of.sources[1].is_signed()
    }

    /// The bits of one lane's result that are undefined, or that unknown bits could change.
    pub fn spread(self, of: &Instruction, lane: usize, values: [u64; 3], unknown: [u64; 3]) -> u64 {
        let ([a, b, c], [in_a, in_b, in_c]) = (values, unknown);
        match self {
            _ if self.mixes_signs(of) && (a | b) >> 63 == 1 => u64::MAX,
            _ if in_a | in_b | in_c == 0 => 0,
            Self::Add | Self::Sub | Self::MultiplyAdd => upwards(in_a | in_b | in_c),
            Self::And => (a | in_a) & in_b | (b | in_b) & in_a,
            Self::Or => (!a | in_a) & in_b | (!b | in_b) & in_a,
            Self::Xor | Self::Copy => in_a | in_b,
            Self::ShiftLeft
            | Self::ShiftRight
            | Self::ShiftRightSigned
            | Self::Extract { .. }
            | Self::ClearField
            | Self::SetField
            | Self::Reverse
                if in_b == 0 =>
            {
                self.of_pair(of, a, b) ^ self.of_pair(of, a ^ in_a, b)
            }
            Self::Select { .. } => {
                match [c & !in_c, c | in_c].map(|condition| self.takes_left(condition, lane)) {
                    [true, true] => in_a,
                    [false, false] => in_b,
                    _ => in_a | in_b | a ^ b,
                }
            }
            Self::Equal
            | Self::NotEqual
            | Self::AnyInBoth
            | Self::AnyInEither
            | Self::Less
            | Self::NotLess
            | Self::Below
            | Self::NotBelow => 1,
            _ => u64::MAX,
        }
    }
}

/// A zero divisor gives all ones, which leaves the dividend as the remainder.
#[inline]
fn quotient(a: u64, b: u64, is_signed: bool) -> u64 {
    match b {
        0 => u64::MAX,
        _ if is_signed => (a as i64).wrapping_div(b as i64) as u64,
        _ => a / b,
    }
}

fn saturate(of: &Instruction, [a, b]: [u64; 2], subtracts: bool, is_signed: bool) -> u64 {
    let whole = |bits: u64, is_signed| if is_signed { bits as i64 as i128 } else { bits.into() };
    let a = whole(a, of.sources[0].is_signed());
    let b = whole(b, of.sources[1].is_signed() || of.carry != 0);
    let largest = i128::from(of.result_mask >> u32::from(is_signed));
    let least = if is_signed { -largest - 1 } else { 0 };
    (if subtracts { a - b } else { a + b }).clamp(least, largest) as u64
}

/// A bit field, which wraps round within the source's width.
#[inline]
fn field(of: &Instruction, source: u64) -> u64 {
    let (mask, (first, length)) = (of.sources[0].mask, of.field);
    let repeated = (source & mask).wrapping_mul(u64::MAX / mask);
    repeated.rotate_right(first) & ones(length)
}

fn field_mask(of: &Instruction) -> u64 {
    let (wide, width) = (ones(of.field.1).rotate_left(of.field.0), of.sources[0].width());
    (0..64).step_by(width as usize).fold(0, |mask, shift| mask | wide >> shift)
}

/// Reverses the order of the units within each group.
fn reverse(of: &Instruction, source: u64) -> u64 {
    let (group, unit) = of.field;
    (0..of.sources[0].width()).map(|bit| (source >> bit & 1) << (bit ^ (group - unit))).sum()
}
