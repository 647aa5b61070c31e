//! Loads, stores, prefetches and atomics.

use super::{Modifier, Scalar, scalar};
use crate::data::Bits;
use crate::data::record::Effects;
use crate::isa::{Field, Form};
use crate::target::block_isa::Stop;
use crate::target::block_isa::bits::{extend, ones};
use crate::target::block_isa::machine::{State, steered};
use crate::target::block_isa::op::{Op, Template};
use crate::target::block_isa::profile::Profile;
use crate::target::block_isa::registers::T1;

/// LR reserves the line of this size that holds its address.
pub const LINE_BYTES: u64 = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Load,
    Store,
    Prefetch,
}

/// An ordinary access. The base is the left source, the offset the right operand, and the data of
/// a store the third source and the fourth.
#[derive(Clone, Copy)]
pub struct Access {
    direction: Direction,
    bytes: u8,
    /// How many elements it moves, which is one or two.
    count: u8,
    signed: bool,
    from_pc: bool,
    /// The address is the base, before the offset is added.
    post_index: bool,
    /// The sum of base and offset is a result too.
    returns_address: bool,
}

#[derive(Clone, Copy)]
enum Update {
    Reserve,
    Conditional,
    CompareAndSwap,
    Swap,
    /// It stores a function of the old value and the operand, which are both sign-extended.
    Combine(fn(u64, u64) -> u64),
    /// DMA, which copies a line.
    Line,
}

#[derive(Clone, Copy)]
pub struct Atomic {
    update: Update,
    bytes: u8,
    signed: bool,
}

pub fn template(form: &Form, name: &str, profile: &Profile) -> Option<Template> {
    let Some(action) = form.param("action") else {
        let (update, bytes) = atomic(form.handler, name)?;
        let signed = (profile.atomic_is_signed)(name, bytes);
        return Some(scalar(Scalar::Atomic(Atomic { update, bytes, signed })));
    };
    let is = |key, value| form.param(key) == Some(value);
    let number = |key| form.param(key).and_then(|value| value.parse().ok()).unwrap_or(0);
    let direction = match action {
        "Load" | "LoadPair" => Direction::Load,
        "Store" | "StorePair" => Direction::Store,
        _ => Direction::Prefetch,
    };
    let post_index = is("update_mode", "PostIndex");
    let updates = post_index || is("update_mode", "PreIndex");
    let access = Access {
        direction,
        bytes: number("size_bytes"),
        count: if action.ends_with("Pair") { 2 } else { 1 },
        signed: is("signed_load", "true"),
        from_pc: is("address_kind", "PCRelative"),
        post_index,
        returns_address: updates || is("prefetch_returns_address", "true"),
    };
    let mut template = scalar(Scalar::Memory(access));
    template.scale = number("offset_scale");
    template.modifiers = Modifier::with_last(Modifier::Negate);
    if direction == Direction::Store {
        let data = Some(if form.has(Field::SrcD) { Field::SrcD } else { Field::SrcL });
        match form.param("address_kind")? {
            "Compressed" => template.sources[2] = T1,
            "Register" => {}
            _ => template.source_fields = Some([Some(Field::SrcR), None, data, Some(Field::SrcD1)]),
        }
    }
    Some(template)
}

/// What an atomic does, and to how many bytes.
fn atomic(handler: &str, name: &str) -> Option<(Update, u8)> {
    let update = match handler {
        "LoadReserved" => Update::Reserve,
        "StoreConditional" => Update::Conditional,
        "CompareAndSwap" => Update::CompareAndSwap,
        "ExecuteScalarDMACopy64" => return Some((Update::Line, LINE_BYTES as u8)),
        "AtomicReadModifyWrite" if name.starts_with("SWAP") => Update::Swap,
        // Sign extension keeps the unsigned order too.
        "AtomicReadModifyWrite" => Update::Combine(match name.split_once('.')?.1 {
            "ADD" => u64::wrapping_add,
            "AND" => |a, b| a & b,
            "OR" => |a, b| a | b,
            "XOR" => |a, b| a ^ b,
            "SMIN" => |a, b| (a as i64).min(b as i64) as u64,
            "SMAX" => |a, b| (a as i64).max(b as i64) as u64,
            "UMIN" => u64::min,
            "UMAX" => u64::max,
            _ => return None,
        }),
        _ => return None,
    };
    let size = if let Update::Combine(_) = update { &name[1..2] } else { &name[name.len() - 1..] };
    Some((update, 1 << "BHWD".find(size)?))
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte))
}

impl State {
    /// Reads up to 8 bytes, and records nothing.
    #[inline]
    pub(in crate::target::block_isa) fn peek(&self, at: u64, length: u8) -> Bits {
        let mut bytes = [0; 8];
        let unknown = self.memory.read(at, &mut bytes[..length.into()]);
        Bits { value: u64::from_le_bytes(bytes), unknown: little_endian(&unknown) }
    }

    #[inline]
    pub(in crate::target::block_isa) fn load(
        &self,
        at: u64,
        length: u8,
        effects: &mut Effects,
    ) -> Bits {
        let bits = self.peek(at, length);
        let unknown =
            &bits.unknown.to_le_bytes()[..if bits.unknown == 0 { 0 } else { length.into() }];
        effects.loads.push(at, &bits.value.to_le_bytes()[..length.into()], unknown);
        bits
    }

    #[inline]
    pub(in crate::target::block_isa) fn store(
        &mut self,
        at: u64,
        length: u8,
        bits: Bits,
        effects: &mut Effects,
    ) {
        let unknown =
            &bits.unknown.to_le_bytes()[..if bits.unknown == 0 { 0 } else { length.into() }];
        self.store_bytes(at, &bits.value.to_le_bytes()[..length.into()], unknown, effects);
    }

    #[inline]
    pub(in crate::target::block_isa) fn store_bytes(
        &mut self,
        at: u64,
        bytes: &[u8],
        unknown: &[u8],
        effects: &mut Effects,
    ) {
        self.memory.write(at, bytes, unknown);
        effects.stores.push(at, bytes, unknown);
        self.break_reservation(at, bytes.len());
    }

    /// Copies as many bytes as `buffer` holds.
    pub(in crate::target::block_isa) fn move_bytes(
        &mut self,
        from: u64,
        to: u64,
        buffer: &mut [u8],
        effects: &mut Effects,
    ) {
        let unknown = self.memory.read(from, buffer);
        effects.loads.push(from, buffer, &unknown);
        self.store_bytes(to, buffer, &unknown, effects);
    }

    /// Drops the reservation if a store touches its line.
    #[inline]
    pub(in crate::target::block_isa) fn break_reservation(&mut self, at: u64, length: usize) {
        self.reservation.take_if(|&mut line| {
            length > 0
                && (at.wrapping_sub(line) < LINE_BYTES || line.wrapping_sub(at) < length as u64)
        });
    }

    /// `ExecuteAGUForm`.
    #[inline]
    pub(super) fn access(
        &mut self,
        access: Access,
        op: &Op,
        effects: &mut Effects,
    ) -> Result<(), Stop> {
        let [base, offset, data @ ..] = op.sources;
        let address_mask = 1 << base | 1 << offset;
        // The pc is rounded down to the unit of the offset.
        let pc = self.pc >> op.shift << op.shift;
        let base = if access.from_pc { pc } else { self.registers.value(base) };
        let sum = base.wrapping_add(op.right(self.registers.value(offset)));
        let first = if access.post_index { base } else { sum };
        let size = u64::from(access.bytes);
        let address = |element: u8| first.wrapping_add(u64::from(element) * size);
        if access.direction != Direction::Prefetch {
            self.check_known(address_mask, "the address")?;
            let alignment = self.profile.alignment(size);
            for element in 0..access.count {
                self.settings.core.check_access(address(element), size, alignment)?;
            }
        }
        let sum = Bits::computed(sum, self.registers.unknown & address_mask != 0);
        for element in 0..access.count {
            let at = address(element);
            let index = usize::from(element);
            match access.direction {
                Direction::Load => {
                    let extended = |bits| extend(bits, 8 * size as u32, access.signed);
                    let bits = self.load(at, access.bytes, effects).rewired(extended);
                    self.registers.write(op.destinations[index], bits, effects);
                }
                Direction::Store => {
                    self.store(at, access.bytes, self.registers.bits(data[index]), effects);
                }
                Direction::Prefetch => {}
            }
        }
        if access.returns_address {
            let destination = op.destinations[usize::from(access.direction == Direction::Load)];
            self.registers.write(destination, sum, effects);
        }
        Ok(())
    }

    /// `ExecuteAMOForm`.
    pub(super) fn atomic(
        &mut self,
        atomic: Atomic,
        op: &Op,
        effects: &mut Effects,
    ) -> Result<(), Stop> {
        let Atomic { update, bytes, signed } = atomic;
        let [left, right, third, _] = op.sources;
        let size = u64::from(bytes);
        let width = 8 * u32::from(bytes);
        let choices = self.settings.core;
        let is_conditional = matches!(update, Update::Conditional);
        let at = self.known(if is_conditional { right } else { left }, "the address")?;
        match update {
            Update::Line => {
                let to = self.known(right, "the address")?;
                choices.check_access(at, size, 1)?;
                choices.check_access(to, size, 1)?;
                self.move_bytes(at, to, &mut [0; LINE_BYTES as usize], effects);
                return Ok(());
            }
            Update::Conditional => {
                let succeeds = self.reservation.take() == Some(at & !(LINE_BYTES - 1));
                if succeeds || self.profile.allows_misalignment && at % size != 0 {
                    choices.check_access(at, size, size)?;
                    self.store(at, bytes, self.registers.bits(left), effects);
                }
                self.registers.write(op.destinations[0], u64::from(!succeeds).into(), effects);
                return Ok(());
            }
            _ => choices.check_access(at, size, size)?,
        }
        let operand = self.registers.bits(right).masked(ones(width));
        let old = self.load(at, bytes, effects);
        let unknown = old.unknown | operand.unknown != 0;
        match update {
            Update::Swap => self.store(at, bytes, operand, effects),
            Update::Combine(combine) => {
                let new =
                    combine(extend(old.value, width, true), extend(operand.value, width, true));
                self.store(at, bytes, Bits::computed(new, unknown), effects);
            }
            Update::CompareAndSwap if unknown => {
                return Err(steered("whether it stores", format_args!("a comparison at {at:#x}")));
            }
            Update::CompareAndSwap if old == operand => {
                self.store(at, bytes, self.registers.bits(third), effects);
            }
            Update::Reserve => self.reservation = Some(at & !(LINE_BYTES - 1)),
            _ => {}
        }
        let result = old.rewired(|bits| extend(bits, width, signed));
        self.registers.write(op.destinations[0], result, effects);
        Ok(())
    }
}
