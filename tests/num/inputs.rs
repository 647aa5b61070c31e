//! Operands and environments that the tests share.

use tilecosim::base::random::Random;
use tilecosim::base::setting::Group;
use tilecosim::data::tile::set_element;
use tilecosim::num::{DType, Env, Policy, Rounding};

/// Every mode, without and with Sat.
pub fn envs() -> impl Iterator<Item = Env> + Clone {
    Rounding::ALL.iter().flat_map(|&mode| [false, true].map(|saturate| Env::new(mode, saturate)))
}

pub fn types() -> impl Iterator<Item = DType> + Clone {
    DType::ALL.iter().copied()
}

/// Every encoding of a type of 16 bits or fewer.
pub fn encodings(dtype: DType) -> impl Iterator<Item = u64> + Clone {
    (0..=dtype.mask()).filter(move |&bits| dtype.is_encoding(bits))
}

/// Any mode, and a policy with a few settings changed.
pub fn random_env(random: &mut Random) -> Env {
    let mut env = Env::new(random.pick(Rounding::ALL), random.below(3) == 0);
    let rarity = random.pick(&[2, 8, 1000]);
    for (index, setting) in Policy::DEFAULT.settings().iter().enumerate() {
        if random.below(rarity) == 0 {
            env.policy.set(index, random.pick(setting.values)).unwrap();
        }
    }
    env
}

/// Bits with long runs of zeros or ones at the bottom, which make ties and carries.
fn runs(random: &mut Random, width: u32) -> u64 {
    let low = u64::MAX.unbounded_shr(64 - random.below(u64::from(width) + 1) as u32);
    let bits = random.bits();
    let bits = random.pick(&[bits, bits | low, bits & !low, bits & !low | 1, low, !low]);
    bits & u64::MAX.unbounded_shr(64 - width)
}

/// An encoding, often at an edge of its own type or of a narrower one.
pub fn element(random: &mut Random, dtype: DType) -> u64 {
    let Some(float) = dtype.float().filter(|_| dtype.bits() > 8) else {
        let bits = runs(random, dtype.bits());
        return dtype.float().map_or(bits, |float| bits & (float.sign | float.magnitude_mask()));
    };
    let (top, bias) = ((1 << float.exponent_bits) - 1, 1 - i64::from(float.min_exponent));
    let edges = [-149, -136, -126, -24, -15, -9, -6, 0, 0, 0, 0, 4, 8, 15, 23, 31, 63, 127];
    let near = bias + random.pick(&edges) + random.below(5) as i64 - 2;
    let any = random.below(top as u64 + 1) as i64;
    let exponent = random.pick(&[near, near, near, near, any, any, 0, top]).clamp(0, top) as u64;
    let code = exponent << float.fraction_bits | runs(random, float.fraction_bits);
    float.bits(random.below(2) == 0, code)
}

/// Elements as kernels take them.
pub fn packed(dtype: DType, elements: impl IntoIterator<Item = u64>) -> Vec<u8> {
    let elements = Vec::from_iter(elements);
    let mut bytes = vec![0; (elements.len() * dtype.bits() as usize).div_ceil(8)];
    for (index, bits) in elements.into_iter().enumerate() {
        set_element(&mut bytes, dtype.bits(), index, bits);
    }
    bytes
}
