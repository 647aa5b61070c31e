//! The fast path of integer maps: loops on the host's own integers, which the compiler vectorises.

use super::reference::{Lanes, Work};
use crate::num::{DType, Flags, Op};

pub fn map(lanes: &Lanes, output: &mut [u8]) -> Option<Flags> {
    let &Lanes { work: Work::Op(op), src: dtype, inputs: &[a, b], env, .. } = lanes else {
        return None;
    };
    macro_rules! on {
        ($type:ty) => {{
            let pairs = || {
                let lanes = a.as_chunks().0.iter().zip(b.as_chunks().0);
                lanes.map(|(&a, &b)| (<$type>::from_le_bytes(a), <$type>::from_le_bytes(b)))
            };
            macro_rules! each {
                ($lane:ident) => {
                    for ((a, b), out) in pairs().zip(output.as_chunks_mut().0) {
                        *out = a.$lane(b).to_le_bytes();
                    }
                };
            }
            match (op, env.saturate) {
                (Op::Add, false) => each!(wrapping_add),
                (Op::Sub, false) => each!(wrapping_sub),
                (Op::Mul, false) => each!(wrapping_mul),
                (Op::Add, true) => each!(saturating_add),
                (Op::Sub, true) => each!(saturating_sub),
                (Op::Mul, true) => each!(saturating_mul),
                (Op::Min, _) => each!(min),
                (Op::Max, _) => each!(max),
                _ => return None,
            }
            let overflows = |(a, b): ($type, $type)| match op {
                Op::Add => a.checked_add(b).is_none(),
                Op::Sub => a.checked_sub(b).is_none(),
                _ => op == Op::Mul && a.checked_mul(b).is_none(),
            };
            let count = || lanes.count(output);
            Flags::OF.when(env.policy.integer_flags && pairs().take(count()).any(overflows))
        }};
    }
    Some(match dtype {
        DType::S8 => on!(i8),
        DType::U8 => on!(u8),
        DType::S16 => on!(i16),
        DType::U16 => on!(u16),
        DType::S32 => on!(i32),
        DType::U32 => on!(u32),
        DType::S64 => on!(i64),
        DType::U64 => on!(u64),
        _ => return None,
    })
}
