//! The reference's answers for declined lanes. Most hold one of a few infinities and NaNs.

use crate::kernel::reference::{Lanes, Work};
use crate::num::{Flagged, Op, Specials};

const INDEX_BITS: u32 = 6;

/// Direct-mapped by the first two operands, which have at most 32 bits each.
pub struct Memo<'a> {
    lanes: Lanes<'a>,
    /// In a sum, the exponent field that marks infinities and NaNs. Otherwise zero.
    absorbing: u64,
    entries: [Option<(u64, Flagged)>; 1 << INDEX_BITS],
}

impl<'a> Memo<'a> {
    pub fn new(lanes: Lanes<'a>) -> Self {
        let sums = matches!(lanes.work, Work::Op(Op::Add | Op::Sub));
        let ieee = lanes.src.float().is_some_and(|float| float.specials == Specials::Ieee);
        let absorbing = lanes.src.infinity().filter(|_| sums && ieee).unwrap_or(0);
        Self { lanes, absorbing, entries: [None; _] }
    }

    #[inline]
    pub fn answer(&mut self, operands @ [a, b, _]: [u64; 3]) -> Flagged {
        if self.lanes.work == Work::Op(Op::Fma) {
            return self.lanes.answer(operands);
        }
        // Beside an infinity or a NaN, any finite term gives what zero gives.
        let absorbs = |bits: u64| bits & self.absorbing == self.absorbing;
        let unless_absorbed = |bits, other| bits * u64::from(absorbs(bits) | !absorbs(other));
        let key = unless_absorbed(a, b) | unless_absorbed(b, a) << 32;
        let index = key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - INDEX_BITS);
        match &mut self.entries[index as usize] {
            Some((known, answer)) if *known == key => *answer,
            entry => entry.insert((key, self.lanes.answer(operands))).1,
        }
    }
}
