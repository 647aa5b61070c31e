//! The reference's answers for declined lanes. Most hold one of a few infinities and NaNs.

use std::hint::select_unpredictable;

use crate::kernel::reference::{Lanes, Work};
use crate::num::{Flagged, Flags, Op, Specials};

const INDEX_BITS: u32 = 7;

/// Direct-mapped by the operands, which have at most 32 bits each, as the result has.
pub struct Memo<'a> {
    lanes: Lanes<'a>,
    /// The exponent field and the sign, if the work is such that beside an infinity or a NaN, only
    /// the sign of a normal operand matters.
    fields: Option<(u32, u32)>,
    entries: [Option<([u32; 3], u32, Flags)>; 1 << INDEX_BITS],
}

impl<'a> Memo<'a> {
    pub fn new(lanes: Lanes<'a>) -> Self {
        let absorbs =
            matches!(lanes.work, Work::Op(Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Fma));
        let float = lanes.src.float().filter(|float| absorbs && float.specials == Specials::Ieee);
        let fields =
            lanes.src.infinity().zip(float).map(|(field, it)| (field as u32, it.sign as u32));
        Self { lanes, fields, entries: [None; _] }
    }

    #[inline]
    pub fn answer(&mut self, operands: [u64; 3]) -> Flagged {
        let mut key = operands.map(|bits| bits as u32);
        if let Some((exponent, sign)) = self.fields
            && key.iter().fold(false, |any, bits| any | (bits & exponent == exponent))
        {
            // The largest power of two stands for each normal number.
            let stand_in = exponent & (exponent - 1);
            let is_normal = |bits: u32| (bits & exponent).wrapping_sub(1) < stand_in;
            key =
                key.map(|bits| select_unpredictable(is_normal(bits), bits & sign | stand_in, bits));
        }
        let mix = |hash: u64, &bits: &u32| {
            (hash.rotate_left(26) ^ u64::from(bits)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        };
        let index = key.iter().fold(0, mix) >> (64 - INDEX_BITS);
        match &mut self.entries[index as usize] {
            Some((known, value, flags)) if *known == key => flags.with((*value).into()),
            entry => {
                let answer = self.lanes.answer(operands);
                *entry = Some((key, answer.value as u32, answer.flags));
                answer
            }
        }
    }
}
