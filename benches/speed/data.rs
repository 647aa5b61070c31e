//! The operands of the tile rows.

use tilecosim::base::random::Random;
use tilecosim::data::tile::set_element;
use tilecosim::num::{self, DType, Env};

/// Which signs the floats of a tile have.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Signs {
    Both,
    /// For the functions that have no value at a negative operand.
    Positive,
}

/// A standard-normal value or, once in a hundred, a zero, an infinity, a NaN, a subnormal or the
/// largest value. An integer has random bits and is not zero, so that it can divide.
fn element(random: &mut Random, dtype: DType) -> u64 {
    let Some(float) = dtype.float() else { return 1 + random.below(dtype.mask()) };
    if random.below(100) == 0 {
        let [infinity, nan] = [dtype.infinity(), dtype.nan()].map(Option::unwrap_or_default);
        let specials = [0, infinity, nan, 3 << float.padding, dtype.largest()];
        return random.pick(&specials) | random.bits() & float.sign;
    }
    let [u, v] = [(); 2].map(|()| (1 + random.below(1 << 53)) as f64 / (1u64 << 53) as f64);
    let normal = (-2.0 * u.ln()).sqrt() * (std::f64::consts::TAU * v).cos();
    let normal = if float.sign == 0 { normal.abs() } else { normal };
    num::convert(DType::Fp64, dtype, normal.to_bits(), &Env::DEFAULT).value
}

pub fn elements(random: &mut Random, dtype: DType, count: usize, signs: Signs) -> Vec<u8> {
    let cleared = dtype.float().filter(|_| signs == Signs::Positive).map_or(0, |float| float.sign);
    let mut bytes = vec![0; (count * dtype.bits() as usize).div_ceil(8)];
    for index in 0..count {
        set_element(&mut bytes, dtype.bits(), index, element(random, dtype) & !cleared);
    }
    bytes
}

/// A square of U32 row numbers, in which each column has each number once.
pub fn shuffled_rows(random: &mut Random, side: usize) -> Vec<u8> {
    let mut rows = Vec::from_iter((0..side * side).map(|index| (index / side) as u32));
    for index in side..side * side {
        let other = random.below((index / side + 1) as u64) as usize;
        rows.swap(index, other * side + index % side);
    }
    rows.into_iter().flat_map(u32::to_le_bytes).collect()
}
