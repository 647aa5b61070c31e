//! The functions of each bit alone, which so know exactly which bits are unknown.

use super::lane::Lane;
use crate::data::Bits;
use crate::target::block_isa::tile::Packed;

/// A known zero decides an AND, and a known one an OR.
pub const AND: Lane = Lane::Bitwise(|a, b| Bits {
    value: a.value & b.value,
    unknown: (a.unknown | b.unknown) & (a.value | a.unknown) & (b.value | b.unknown),
});
pub const OR: Lane = Lane::Bitwise(|a, b| Bits {
    value: a.value | b.value,
    unknown: (a.unknown | b.unknown) & (!a.value | a.unknown) & (!b.value | b.unknown),
});
pub const XOR: Lane =
    Lane::Bitwise(|a, b| Bits { value: a.value ^ b.value, unknown: a.unknown | b.unknown });
pub const NOT: Lane = Lane::Bitwise(|a, _| Bits { value: !a.value, ..a });

/// Applies `function` to eight bytes at a time.
pub fn apply(function: fn(Bits, Bits) -> Bits, left: &Packed, right: &Packed) -> Packed<'static> {
    let length = left.bytes.len();
    let words = |bytes: &[u8]| {
        let mut words = vec![0u64; length.div_ceil(8)];
        bytemuck::cast_slice_mut(&mut words)[..bytes.len()].copy_from_slice(bytes);
        words
    };
    let bytes = |words: &[u64]| bytemuck::cast_slice(words)[..length].to_vec().into();
    let (mut values, others) = (words(&left.bytes), words(&right.bytes));
    if left.unknown.is_empty() && right.unknown.is_empty() {
        for (value, other) in values.iter_mut().zip(others) {
            *value = function((*value).into(), other.into()).value;
        }
        return Packed { bytes: bytes(&values), unknown: Default::default(), ..*left };
    }
    let (mut masks, other_masks) = (words(&left.unknown), words(&right.unknown));
    for (at, (value, unknown)) in values.iter_mut().zip(&mut masks).enumerate() {
        let other = Bits { value: others[at], unknown: other_masks[at] };
        Bits { value: *value, unknown: *unknown } =
            function(Bits { value: *value, unknown: *unknown }, other);
    }
    Packed { bytes: bytes(&values), unknown: bytes(&masks), ..*left }
}
