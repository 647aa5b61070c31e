//! Tables of the reference's answers, for work whose lanes are told apart by 16 bits.
//!
//! Those bits, the *key*, are the operands themselves where they fit. A 32-bit number that is bound
//! for a float of 8 bits or fewer is rounded to odd in BF16, which changes neither its result nor
//! its flags. A table starts empty, and the reference fills an entry when a lane first needs it.

use std::cell::RefCell;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::rows::{ROWS, Scratch, extended, in_blocks, narrowed, with_scratch};
use super::vector::*;
use super::{Base, Vectors, arithmetic, host};
use crate::kernel::reference::{Lanes, Work};
use crate::num::{DType, Env, Flags};

/// How many functions a thread remembers. A table takes up to 256 KiB.
const MAX_TABLES: usize = 32;
/// An entry has its result in the low half, then its flags, and this bit once it is filled.
const FILLED: u32 = SIGN;

struct Table {
    function: (Work, DType, DType),
    env: Env,
    /// How many lanes it has been asked about.
    asked: usize,
    /// Empty until enough have been.
    entries: Vec<u32>,
}

thread_local! {
    /// The most recently used comes first.
    static TABLES: RefCell<Vec<Table>> = const { RefCell::new(Vec::new()) };
}

impl Vectors {
    pub(in crate::kernel) fn table(
        self,
        lanes: &Lanes,
        output: &mut [u8],
        patience: usize,
    ) -> Option<Flags> {
        let &Lanes { work, src, dst, inputs, env } = lanes;
        let key_bits = match src.bits() * inputs.len() as u32 {
            bits @ ..=16 if inputs.len() <= 2 && dst.bits() <= 16 => bits,
            32 if dst.is_float() && dst.bits() <= 8 && !env.is_hybrid(src, dst) => 16,
            _ => return None,
        };
        let run = |tables: &RefCell<Vec<Table>>| {
            let (tables, function) = (&mut *tables.borrow_mut(), (work, src, dst));
            match tables.iter().position(|it| it.function == function && it.env == *env) {
                Some(0) => {}
                Some(place) => tables[..=place].rotate_right(1),
                None => {
                    tables.truncate(MAX_TABLES - 1);
                    tables.insert(0, Table { function, env: *env, asked: 0, entries: Vec::new() });
                }
            }
            let table = &mut tables[0];
            if table.entries.is_empty() {
                table.asked += lanes.count(output);
                if table.asked < patience {
                    return None;
                }
                table.entries = vec![0; 1 << key_bits];
            }
            Some(with_scratch(|room| answer(self.base(), lanes, &mut table.entries, room, output)))
        };
        // A simulator may still call while its thread ends.
        TABLES.try_with(run).ok()?
    }
}

fn answer(
    base: Base,
    lanes: &Lanes,
    table: &mut [u32],
    scratch: &mut Scratch,
    output: &mut [u8],
) -> Flags {
    let Scratch { blocks: [a, b, keys, results, ..], doubles } = scratch;
    let src = lanes.src;
    in_blocks(lanes, ROWS, output, &mut |block, inputs, output| {
        let keys = &mut keys[..block.len() / LANES];
        let first = extended(base, src, inputs[0], a);
        let keys = match (src.float(), src.bits()) {
            (Some(float), 32) => to_odd_halves(base, u32::MAX << float.padding, first, keys),
            (None, 32) => {
                let singles = &mut b[..first.len()];
                host::in_default_environment(|| arithmetic::from_words(base, src, first, doubles));
                arithmetic::to_singles(base, None, 0, doubles, singles);
                to_odd_halves(base, u32::MAX, singles, keys)
            }
            _ if lanes.inputs.len() == 1 => first,
            (_, bits) => join(base, bits, [first, extended(base, src, inputs[1], b)], keys),
        };
        narrowed(base, lanes.output_bits(), output, results, |entries| {
            let (in_all, mut in_any) = look_up(base, table, keys, entries);
            if in_all & FILLED == 0 {
                in_any |= fill(base, lanes, block.start, table, keys, entries);
            }
            Flags::from_bits_truncate((in_any >> 16) as u8)
        })
    })
}

#[simd]
fn to_odd_halves<'a>(
    simd: Base,
    used: u32,
    singles: &[LaneGroup],
    keys: &'a mut [LaneGroup],
) -> &'a [LaneGroup] {
    for (key, lanes) in keys.iter_mut().zip(singles) {
        let lanes = read(simd, lanes);
        *key = row((lanes | ((lanes & (used & 0xffff)) + 0xffff)) >> 16);
    }
    keys
}

#[simd]
fn join<'a>(
    simd: Base,
    bits: u32,
    [a, b]: [&[LaneGroup]; 2],
    keys: &'a mut [LaneGroup],
) -> &'a [LaneGroup] {
    for ((key, a), b) in keys.iter_mut().zip(a).zip(b) {
        *key = row(read(simd, a) << bits | read(simd, b) & ((1 << bits) - 1));
    }
    keys
}

/// Gives the bits that all of the entries have, and those that any has.
#[simd]
fn look_up(simd: Base, table: &[u32], keys: &[LaneGroup], entries: &mut [LaneGroup]) -> (u32, u32) {
    let Some(last) = table.len().checked_sub(1) else { return (0, 0) };
    let (mut in_all, mut in_any) = (splat(simd, u32::MAX), splat(simd, 0));
    for (entries, keys) in entries.iter_mut().zip(keys) {
        let keys: [u32; LANES] = bytemuck::cast(*keys);
        let found = fearless_simd::u32x16::from_fn(simd, |lane| table[keys[lane] as usize & last]);
        (in_all, in_any) = (in_all & found, in_any | found);
        *entries = row(found);
    }
    let (in_all, in_any) = (in_all.to_array().into_iter(), in_any.to_array().into_iter());
    (in_all.fold(u32::MAX, |all, bits| all & bits), in_any.fold(0, |any, bits| any | bits))
}

/// Asks the reference for the empty `entries`, which start at lane `first`. Gives the bits that any
/// of its answers has.
#[simd]
fn fill(
    simd: Base,
    lanes: &Lanes,
    first: usize,
    table: &mut [u32],
    keys: &[LaneGroup],
    entries: &mut [LaneGroup],
) -> u32 {
    let mut in_any = 0;
    for ((first, entries), keys) in (first..).step_by(LANES).zip(entries).zip(keys) {
        let mut empty = read(simd, entries).simd_eq(0).to_bitmask();
        while empty != 0 {
            let lane = empty.trailing_zeros() as usize;
            empty &= empty - 1;
            let key = u32::from_le_bytes(keys.as_chunks().0[lane]) as usize & (table.len() - 1);
            let found = entry(lanes, first + lane, table, key);
            entries.as_chunks_mut().0[lane] = found.to_le_bytes();
            in_any |= found;
        }
    }
    in_any
}

/// The entry for one lane, which has `key`.
fn entry(lanes: &Lanes, lane: usize, table: &mut [u32], key: usize) -> u32 {
    if table[key] != 0 {
        return table[key];
    }
    let answer = lanes.answer(lanes.operands(lane));
    let entry = FILLED | u32::from(answer.flags.bits()) << 16 | u32::from(answer.value as u16);
    // E8M0 rounds up from the square root of two, which lies inside these keys.
    let straddles = key & 0x7f == 0x35 || key & 0x7fff == 0x5b;
    if !(lanes.dst == DType::E8M0 && lanes.src.bits() == 32 && straddles) {
        table[key] = entry;
    }
    entry
}
