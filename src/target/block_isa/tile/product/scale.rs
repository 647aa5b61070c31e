//! MX scales: how many bytes they take along K, and the factor that they give each element.

use super::sum::Side;
use crate::num::{self, DType, Env};

/// One E8M0 byte scales this many elements.
const E8M0_GROUP: usize = 32;
/// HiF4 has a word for this many: an E6M2 byte, a bit for each 8 elements, and a bit for each 4.
const HIF4_GROUP: usize = 64;
const E6M2_BIAS: u32 = 48;

/// The bytes of scale that a line of `k` elements of `dtype` has.
pub fn bytes_along_k(dtype: DType, k: u32) -> u32 {
    match dtype {
        DType::HiF4X2 => 4 * k.div_ceil(HIF4_GROUP as u32),
        _ => k.div_ceil(E8M0_GROUP as u32),
    }
}

/// The FP32 scale of element `place` of a HiF4 group.
fn hif4(word: u32, place: usize) -> u32 {
    let e6m2 = word & 0xff;
    if e6m2 == 0xff {
        return f32::NAN.to_bits();
    }
    let doublings = (word >> (8 + place / 8) & 1) + (word >> (16 + place / 4) & 1);
    (e6m2 << 21) + ((127 - E6M2_BIAS + doublings) << 23)
}

/// The FP32 scale of each element of a `rows` × `cols` operand, from its scale bytes by rows.
pub fn expand(dtype: DType, side: Side, (rows, cols): (usize, usize), bytes: &[u8]) -> Vec<u8> {
    let widen = |byte| num::convert(DType::E8M0, DType::Fp32, byte as u64, &Env::DEFAULT).value;
    let e8m0: [u32; 256] = std::array::from_fn(|byte| widen(byte) as u32);
    let (line_step, k_step) = match side {
        Side::Left => (bytes.len() / rows, 1),
        Side::Right => (1, cols),
    };
    let mut scales = Vec::with_capacity(4 * rows * cols);
    for (row, col) in (0..rows).flat_map(|row| (0..cols).map(move |col| (row, col))) {
        let (line, k) = if side == Side::Left { (row, col) } else { (col, row) };
        let byte = |place: usize| bytes[line * line_step + place * k_step];
        let scale = if dtype == DType::HiF4X2 {
            let word = std::array::from_fn(|place| byte(k / HIF4_GROUP * 4 + place));
            hif4(u32::from_le_bytes(word), k % HIF4_GROUP)
        } else {
            e8m0[usize::from(byte(k / E8M0_GROUP))]
        };
        scales.extend(scale.to_le_bytes());
    }
    scales
}
