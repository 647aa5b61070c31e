//! From decoded words to a header. The decoder has refused every reserved code.

use super::header::{Binding, Command, Registers, SharedBinding, SourceField};
use super::{ALL_PES, Comparison, Datr, Destination, FixedPoint, Hand, Header, Pad, Profile};
use crate::Error;
use crate::data::Bits;
use crate::isa::body::{NO_DESTINATION, STACK};
use crate::isa::{Decoded, Field, Revision};
use crate::num::Rounding;
use crate::target::block_isa::{FaultKind, Stop};

/// The PEs of each PEMode (`PTOv0PEMaskOfPEMode`).
const PES: [u8; 8] = [0, 0b0001, 0b0010, 0b0100, 0b1000, 0b0011, 0b0111, ALL_PES];

/// Reads a scalar register by its selector.
pub type ReadRegister<'a> = &'a dyn Fn(u8) -> Result<Bits, Stop>;

impl Header {
    /// The header that the BSTART of a tile block opens.
    pub fn start(revision: Revision, word: &Decoded) -> Result<Self, Stop> {
        let name = word.operation().map_or(word.form.mnemonic, |operation| operation.name);
        Self::named(revision, name, word.get(Field::DataType) as u8)
    }

    /// Adds a header word, or faults and changes nothing.
    pub fn add(
        &mut self,
        revision: Revision,
        word: &Decoded,
        read: ReadRegister,
    ) -> Result<(), Stop> {
        let profile = Profile::of(revision);
        let small = |field| word.get(field) as u8;
        let command = match word.form.handler {
            "SetBundleDimension" => dimension(word, read)?,
            "BindBundleTileIO" => {
                Command::Tiles { pes: pes(word), binding: binding(word, profile)? }
            }
            "BindBundleScalarIO" => Command::Registers(Registers {
                sources: [Field::RegSrc0, Field::RegSrc1, Field::RegSrc2].map(small),
                destination: small(Field::RegDst),
            }),
            "SetBundleDataAttributes" => Command::Attributes(attributes(word, profile)?),
            "SetBundleFixedPointAttributes" => Command::FixedPoint(fixed_point(word)),
            "BindBundleSharedIO" => {
                let capacity = Some(capacity(word, profile)).filter(|&bytes| bytes != 0);
                let binding = SharedBinding { id: small(Field::SharedId), capacity };
                Command::Shared { pes: pes(word), binding }
            }
            "BindBundleDependency" => Command::Dependency,
            _ => return Err(Error::unmodelled(word.form.mnemonic).into()),
        };
        self.apply(revision, command)
    }
}

/// The item that `field` selects.
fn pick<T: Copy>(items: &[T], word: &Decoded, field: Field) -> Result<T, Stop> {
    items.get(word.get(field) as usize).copied().ok_or_else(|| reserved(word, field))
}

fn reserved(word: &Decoded, field: Field) -> Stop {
    let (name, code) = (word.form.mnemonic, word.get(field));
    FaultKind::IllegalInstruction.because(format_args!("{name}: {field:?} {code} is reserved"))
}

fn pes(word: &Decoded) -> u8 {
    word.field(Field::PEMode).map_or(ALL_PES, |mode| PES[mode as usize])
}

fn capacity(word: &Decoded, profile: &Profile) -> usize {
    match word.get(Field::SizeCode) {
        0 => 0,
        code => profile.size_unit_bytes << code,
    }
}

fn dimension(word: &Decoded, read: ReadRegister) -> Result<Command, Stop> {
    let named = || word.form.param("lb")?.parse().ok();
    let index = word.field(Field::LoopNest).or_else(named).filter(|&index| index < 3);
    let index = index.ok_or_else(|| reserved(word, Field::LoopNest))? as usize;
    let base = word.field(Field::RegSrc).map_or(Ok(0.into()), |selector| read(selector as u8))?;
    let value = Bits { value: base.value.wrapping_add(word.get(Field::Imm)), ..base };
    Ok(Command::Dimension { index, value })
}

fn binding(word: &Decoded, profile: &Profile) -> Result<Binding, Stop> {
    let source = |(tile, reuse)| {
        let release = word.field(reuse) == Some(0);
        Some(SourceField { selector: word.field(tile)? as u8, release })
    };
    let destination = match word.field(Field::DstTile) {
        None | Some(NO_DESTINATION) => None,
        Some(STACK) => {
            return Err(Error::unmodelled("a stack, ->s, for any block but a vector block").into());
        }
        Some(_) => Some(Destination {
            hand: pick(Hand::ALL, word, Field::DstTile)?,
            capacity: capacity(word, profile),
        }),
    };
    let sources = [(Field::SrcTile0, Field::Reuse0), (Field::SrcTile1, Field::Reuse1)].map(source);
    Ok(Binding { sources, destination, last: word.get(Field::Last) == 1 })
}

fn attributes(word: &Decoded, profile: &Profile) -> Result<Datr, Stop> {
    let conversion = (profile.conversion)(word.get(Field::Layout) as u8);
    Ok(Datr {
        conversion: conversion.ok_or_else(|| reserved(word, Field::Layout))?,
        canon: word.get(Field::Canon) == 1,
        dtype: word.get(Field::DataType) as u8,
        pad: pick(Pad::ALL, word, Field::Pad)?,
        byte_id: word.field(Field::ByteId).unwrap_or(word.get(Field::Pad)) as u8,
        comparison: pick(Comparison::ALL, word, Field::CMode)?,
        rounding: word.get(Field::RMode).checked_sub(1).map(|code| Rounding::ALL[code as usize]),
        saturate: word.get(Field::Sat) == 1,
    })
}

fn fixed_point(word: &Decoded) -> FixedPoint {
    let (code, flag) = (|field| word.get(field) as u8, |field| word.get(field) == 1);
    FixedPoint {
        pre_quant_mode: code(Field::PreQuantMode),
        relu_mode: code(Field::ReluMode),
        group_n_code: code(Field::GroupNCode),
        row_max: flag(Field::RowMaxEn),
        group_max: flag(Field::GroupMaxEn),
        row_max_init: flag(Field::RowMaxInit),
        max_abs: flag(Field::MaxAbsEn),
        transpose_a: flag(Field::TransA),
        transpose_b: flag(Field::TransB),
    }
}
