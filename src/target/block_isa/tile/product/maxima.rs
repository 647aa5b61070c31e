//! The maxima of an accumulator's rows, or of groups of its columns (`MatrixRowMaxResult`,
//! `MatrixGroupMaxResult`).

use super::raise;
use crate::data::Bits;
use crate::num::DType::{self, *};
use crate::num::{self, Env, Flagged, Flags, Op};
use crate::target::block_isa::tile::{Block, Packed};

pub struct Maxima {
    dtype: DType,
    cols: usize,
    absolute: bool,
    env: Env,
}

impl Maxima {
    /// For matrices of `cols` columns. `absolute` compares magnitudes, and returns one.
    pub fn new(block: &Block, dtype: DType, cols: u32, absolute: bool) -> Self {
        let env = Env { policy: block.settings.numeric, ..Env::DEFAULT };
        Self { dtype, cols: cols as usize, absolute, env }
    }

    /// The maximum of each `width` columns of each row, and of its element of `prior`, if any.
    pub fn of(
        &self,
        sums: &Packed,
        width: u32,
        prior: Option<&Packed>,
        flags: &mut Bits,
    ) -> Packed<'static> {
        let cols = self.cols;
        let width = width as usize;
        let mut raised = Flags::empty();
        let mut possible = Flags::empty();
        let groups = (0..sums.count / cols).flat_map(|row| {
            let end = (row + 1) * cols;
            (row * cols..end).step_by(width).map(move |first| first..end.min(first + width))
        });
        let maxima = groups.enumerate().map(|(group, indices)| {
            let members = indices.map(|index| sums.get(index));
            let members = members.chain(prior.map(|prior| prior.get(group)));
            if members.clone().any(|member| member.unknown != 0) {
                possible = Flags::NV.when(self.dtype == Fp32)
                    | Flags::OF.when(self.dtype == S32 && self.absolute);
                return Bits { value: 0, unknown: self.dtype.mask() };
            }
            let larger = |a: Flagged, b: Flagged| {
                let max = |a, b| num::compute(Op::Max, self.dtype, [a, b, 0], &self.env);
                a.and_then(|a| b.and_then(|b| max(a, b)))
            };
            let maximum = members.map(|member| self.key(member.value)).reduce(larger);
            maximum.expect("a group has a member").raise(&mut raised).into()
        });
        let maxima = Packed::collect(32, maxima);
        raise(flags, raised, possible);
        maxima
    }

    /// What is compared (`MatrixReductionAbsoluteWithFlags`).
    fn key(&self, bits: u64) -> Flagged {
        match (self.dtype, bits as i32) {
            (Fp32, _) if self.absolute => Flagged::clean(bits & 0x7fff_ffff),
            (S32, value) if self.absolute => {
                Flags::OF.when(value == i32::MIN).with(value.saturating_abs() as u64)
            }
            _ => Flagged::clean(bits),
        }
    }
}
