//! FP32 arithmetic whose path is chosen once, for a caller that runs it on many short slices. On 64
//! lanes, choosing takes longer than computing.

use super::nearest::{in_single, takes};
use super::{Base, Vectors, host};
use crate::kernel::reference::Lanes;
use crate::num::{DType, Env, Flags, Op, PlantedError};

#[derive(Clone, Copy, Debug)]
pub struct Prepared {
    base: Base,
    op: Op,
    nan: u32,
}

impl Prepared {
    /// What [`kernel::map`](crate::kernel::map) does with these, if that is the host's own FP32.
    pub fn map(op: Op, dtype: DType, env: &Env) -> Option<Self> {
        let lanes = Lanes::of_map(op, dtype, &[&[], &[], &[]], env);
        let is_plain = env.planted_error == PlantedError::None && !lanes.is_given_as_data();
        let level =
            Vectors::best().filter(|_| dtype == DType::Fp32 && is_plain && takes(&lanes))?;
        Some(Self { base: level.base(), op, nan: env.nan_result(dtype) as u32 })
    }

    /// It takes three inputs as long as `output`, whatever the operation reads, and declines
    /// unless they are whole rows.
    #[inline]
    pub fn run(self, [a, b, c]: [&[u8]; 3], output: &mut [u8]) -> Option<Flags> {
        let (rows, []) = output.as_chunks_mut() else { return None };
        let operands = [a.as_chunks().0, b.as_chunks().0, c.as_chunks().0];
        let compute = || in_single(self.base, self.op, self.nan, operands, rows);
        let (flags, of_host) = host::in_default_environment(compute);
        Some(flags | of_host)
    }
}
