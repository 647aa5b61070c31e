//! Arithmetic on a row of lanes. A row in which nothing exceptional happens goes through the
//! kernels; any other is done lane by lane, which is the meaning.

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
    /// Computes the first `lanes` lanes of `result`.
    pub fn row(&self, sources: &[Lanes], result: &mut Lanes, lanes: usize, raised: &mut Raised) {
        if !self.by_kernel(sources, result, lanes) {
            self.by_lane(sources, result, lanes, raised);
        }
    }

    fn by_lane(&self, sources: &[Lanes], result: &mut Lanes, lanes: usize, raised: &mut Raised) {
        for lane in 0..lanes {
            let operand =
                |index| sources.get(index).map_or(Bits::default(), |row: &Lanes| row.get(lane));
            result.set(lane, self.tracked([0, 1, 2].map(operand), raised));
        }
    }

    /// Whether the kernels did the row, which then raised nothing.
    fn by_kernel(&self, sources: &[Lanes], result: &mut Lanes, lanes: usize) -> bool {
        if !sources.iter().all(|row| row.is_known(lanes) && self.is_ordinary(row, lanes)) {
            return false;
        }
        let input = |index: usize| {
            sources.get(index).map_or(&[][..], |row| &row.bytes[..row.length(lanes)])
        };
        let (inputs, length) = ([0, 1].map(input), result.length(lanes));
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
    fn is_ordinary(&self, row: &Lanes, lanes: usize) -> bool {
        let Some(format) = Format::of(self.from) else { return true };
        // The sign and the exponent are in the top half of an f32.
        let top = |bits: u64| (bits >> (row.bits - 16)) as u16;
        let looked_at =
            top(format.infinity() | if self.to == DType::U8 { format.sign() } else { 0 });
        let bytes = &row.bytes[..row.length(lanes)];
        let greatest = match row.bits {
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
    use crate::target::c220::parse::Mnemonic;
    use crate::target::c220::spellings::{Action, SPELLINGS, VECTOR_PAIRS};
    use crate::target::c220::status::Unit;

    #[test]
    fn the_kernels_agree_with_the_lanes_under_any_settings() {
        let typed = SPELLINGS.iter().flat_map(|form| {
            let test = if form.name.contains("CMP") { ".NE" } else { "" };
            form.types.split(' ').map(move |dtype| format!("{}{test}.{dtype}", form.name))
        });
        let pairs = VECTOR_PAIRS.iter().flat_map(|(pair, suffixes)| {
            suffixes.chars().map(move |suffix| format!("VCONV.{pair}.{suffix}").replace(".-", ""))
        });
        let (random, mut taken) = (&mut Random(1), 0);
        for mnemonic in typed.chain(pairs).filter_map(|word| Mnemonic::parse(&word).ok()) {
            let Action::Vector(function) = mnemonic.form.action else { continue };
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
                let (bits, lanes) = (mnemonic.from.bits(), random.pick(&[2, 2, 6, 32]));
                let kept = random.pick(&[u64::MAX, 0x3fff_3fff, 0x8000_8001, 0xfc00_fc00, 0x7f]);
                let mut sources = vec![Lanes::new(bits); function.operands()];
                for row in &mut sources {
                    (0..lanes).for_each(|lane| row.set(lane, (random.bits() & kept).into()));
                }
                let blank =
                    Lanes::new(if function == Function::Compare { 1 } else { mnemonic.to.bits() });
                let (mut fast, mut plain, mut raised) = (blank.clone(), blank, Raised::default());
                if arithmetic.by_kernel(&sources, &mut fast, lanes) {
                    arithmetic.by_lane(&sources, &mut plain, lanes, &mut raised);
                    assert_eq!(fast.bytes, plain.bytes, "{arithmetic:?}");
                    assert!(raised.certain.is_empty(), "{arithmetic:?}: {raised:?}");
                    taken += 1;
                }
            }
        }
        assert!(taken > 3000, "{taken}");
    }
}
