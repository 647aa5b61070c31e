//! Arithmetic on the lanes of one repeat. If nothing exceptional happens in them they go through
//! the kernels. Otherwise they are done one by one, which is the meaning.

use super::Lanes;
use crate::data::Bits;
use crate::kernel;
use crate::num::{DType, Flags};
use crate::settings::c220::ZeroSign;
use crate::target::c220::arithmetic::Arithmetic;
use crate::target::c220::float::Format;
use crate::target::c220::spellings::Function;
use crate::target::c220::status::Raised;

impl Arithmetic {
    /// Computes the first `count` lanes of `result`.
    pub fn each_lane(
        &self,
        sources: &[Lanes],
        result: &mut Lanes,
        count: usize,
        raised: &mut Raised,
    ) {
        if !self.by_kernel(sources, result, count) {
            self.by_lane(sources, result, count, raised);
        }
    }

    fn by_lane(&self, sources: &[Lanes], result: &mut Lanes, count: usize, raised: &mut Raised) {
        for lane in 0..count {
            let operand =
                |index| sources.get(index).map_or(Bits::default(), |lanes: &Lanes| lanes.get(lane));
            result.set(lane, self.tracked([0, 1, 2].map(operand), raised));
        }
    }

    /// Whether the kernels computed the lanes, which then raised nothing.
    fn by_kernel(&self, sources: &[Lanes], result: &mut Lanes, count: usize) -> bool {
        if !sources.iter().all(|lanes| lanes.is_known(count) && self.is_ordinary(lanes, count)) {
            return false;
        }
        let input = |index: usize| {
            sources.get(index).map_or(&[][..], |lanes| &lanes.bytes[..lanes.length(count)])
        };
        let inputs = [0, 1].map(input);
        let length = result.length(count);
        result.unknown[..length].fill(0);
        let output = &mut result.bytes[..length];
        let converts = self.function == Function::Convert
            && self.from != self.to
            && self.choices.zero_sign == ZeroSign::Ieee;
        let flags = match self.op() {
            Some(op) => kernel::map(op, self.from, &inputs[..op.arity()], output, &self.env),
            None if converts => kernel::convert(self.from, self.to, inputs[0], output, &self.env),
            None => return false,
        };
        Flags::NX.contains(flags)
    }

    /// Whether no input raises anything by itself: it is finite, and not negative if bound for u8.
    fn is_ordinary(&self, lanes: &Lanes, count: usize) -> bool {
        let Some(format) = Format::of(self.from) else { return true };
        // The sign and the exponent are in the top half of an f32.
        let top = |bits: u64| (bits >> (lanes.bits - 16)) as u16;
        let looked_at =
            top(format.infinity() | if self.to == DType::U8 { format.sign() } else { 0 });
        let bytes = &lanes.bytes[..lanes.length(count)];
        let greatest = match lanes.bits {
            16 => {
                bytes.as_chunks().0.iter().map(|&half| u16::from_le_bytes(half) & looked_at).max()
            }
            _ => bytes
                .as_chunks()
                .0
                .iter()
                .map(|&[_, _, a, b]| u16::from_le_bytes([a, b]) & looked_at)
                .max(),
        };
        greatest < Some(top(format.infinity()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::Random;
    use crate::base::setting::Group;
    use crate::num::PlantedError;
    use crate::settings::c220::Choices;
    use crate::target::c220::mnemonic::Mnemonic;
    use crate::target::c220::spellings::{Action, SPELLINGS, Spelling};
    use crate::target::c220::status::Unit;

    #[test]
    fn the_kernels_agree_with_the_lanes_under_any_settings() {
        let random = &mut Random(1);
        let mut taken = 0;
        for word in SPELLINGS.iter().flat_map(Spelling::mnemonics) {
            let mnemonic = Mnemonic::parse(&word).unwrap();
            let Action::Vector(function) = mnemonic.spelling.action else { continue };
            for _ in 0..60 {
                let mut choices = Choices::DEFAULT;
                for (index, setting) in Choices::DEFAULT.settings().iter().enumerate() {
                    if !setting.values.is_empty() && random.below(3) == 0 {
                        choices.set(index, random.pick(setting.values)).unwrap();
                    }
                }
                let arithmetic = Arithmetic::new(
                    function,
                    &mnemonic,
                    Unit::Vector,
                    random.bits(),
                    choices,
                    PlantedError::None,
                );
                let count = random.pick(&[2, 2, 6, 32]);
                let kept = random.pick(&[u64::MAX, 0x3fff_3fff, 0x8000_8001, 0xfc00_fc00, 0x7f]);
                let mut sources = vec![Lanes::new(mnemonic.from.bits()); function.operands()];
                for lanes in &mut sources {
                    (0..count).for_each(|lane| lanes.set(lane, (random.bits() & kept).into()));
                }
                let blank =
                    Lanes::new(if function == Function::Compare { 1 } else { mnemonic.to.bits() });
                let [mut fast, mut plain] = [blank.clone(), blank];
                let mut raised = Raised::default();
                if arithmetic.by_kernel(&sources, &mut fast, count) {
                    arithmetic.by_lane(&sources, &mut plain, count, &mut raised);
                    assert_eq!(fast.bytes, plain.bytes, "{arithmetic:?}");
                    assert!(raised.certain.is_empty(), "{arithmetic:?}: {raised:?}");
                    taken += 1;
                }
            }
        }
        assert!(taken > 3000, "{taken}");
    }
}
