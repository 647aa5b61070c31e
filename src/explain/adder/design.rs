//! One member of the family of adders, as a point whose coordinates are its settings.

use std::ops::{Index, IndexMut};

use crate::Isa;
use crate::base::setting::{Group, Value};
use crate::num::{
    Addend, Adder, AlignedBits, MAX_TERMS, MultiplyAdd, Precision, ProductExponent, Rounding,
    SumOrder, Summation, TermCount, Tree,
};
use crate::settings::Lineage;

/// One setting of a design. Those of [`Adder`] come first, in its order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dimension {
    Terms,
    Bits,
    Cut,
    Exponent,
    Addend,
    Round,
    Precision,
    Tree,
    Order,
    MultiplyAdd,
}

impl Dimension {
    pub const ALL: [Self; 10] = [
        Self::Terms,
        Self::Bits,
        Self::Cut,
        Self::Exponent,
        Self::Addend,
        Self::Round,
        Self::Precision,
        Self::Tree,
        Self::Order,
        Self::MultiplyAdd,
    ];

    /// The name of the setting.
    pub fn name(self, isa: Isa) -> &'static str {
        match self {
            Self::Order => "sum_order",
            Self::MultiplyAdd if Lineage::of(isa) == Lineage::Linx => "matrix_multiply_add",
            Self::MultiplyAdd => "multiply_add",
            _ => Adder::DEFAULT.settings()[self as usize].name,
        }
    }

    /// The coordinates that are sought, for an accumulator with so many fraction bits.
    pub(super) fn coordinates(self, fraction_bits: u32) -> std::ops::Range<u16> {
        let count = match self {
            Self::Terms => return 1..MAX_TERMS as u16 + 1,
            // A fused multiply-add's aligner is about three times as wide as its type.
            Self::Bits => (2 * fraction_bits as usize + 18).max(50),
            Self::Precision => fraction_bits as usize,
            Self::Cut | Self::Round => Rounding::ALL.len(),
            Self::Exponent => ProductExponent::ALL.len(),
            Self::Addend => Addend::ALL.len(),
            Self::Tree => Tree::ALL.len(),
            Self::Order => SumOrder::ALL.len(),
            Self::MultiplyAdd => MultiplyAdd::ALL.len(),
        };
        0..count as u16
    }

    /// Whether hardware seldom has this coordinate.
    pub(super) fn is_rare(self, coordinate: u16) -> bool {
        use Rounding::{Rhb, Rna, Rto, Rup};
        match self {
            Self::Terms => !coordinate.is_power_of_two(),
            Self::Cut => matches!(Rounding::ALL[usize::from(coordinate)], Rup | Rna | Rhb),
            Self::Round => matches!(Rounding::ALL[usize::from(coordinate)], Rup | Rto | Rhb),
            Self::Order => coordinate != SumOrder::Ascending as u16,
            _ => false,
        }
    }
}

/// A coordinate is a number of terms or of fraction bits, one more than a number of aligned bits,
/// or the place of a named value. `all` and `full` are 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Design([u16; Dimension::ALL.len()]);

impl Index<Dimension> for Design {
    type Output = u16;

    fn index(&self, dimension: Dimension) -> &u16 {
        &self.0[dimension as usize]
    }
}

impl IndexMut<Dimension> for Design {
    fn index_mut(&mut self, dimension: Dimension) -> &mut u16 {
        &mut self.0[dimension as usize]
    }
}

impl Design {
    pub fn of(Summation { adder, order, env, .. }: &Summation) -> Self {
        Self([
            adder.sum_terms.0 as u16,
            adder.sum_bits.0.map_or(0, |bits| bits as u16 + 1),
            adder.sum_cut as u16,
            adder.sum_exponent as u16,
            adder.sum_addend as u16,
            adder.sum_round as u16,
            adder.sum_precision.0.unwrap_or(0) as u16,
            adder.sum_tree as u16,
            *order as u16,
            env.policy.multiply_add as u16,
        ])
    }

    #[must_use]
    pub fn with(mut self, dimension: Dimension, coordinate: u16) -> Self {
        self[dimension] = coordinate;
        self
    }

    #[inline]
    fn named<T: Copy>(self, dimension: Dimension, values: &[T]) -> T {
        values[usize::from(self[dimension])]
    }

    #[inline]
    fn adder(self) -> Adder {
        let precision = u32::from(self[Dimension::Precision]);
        Adder {
            sum_terms: TermCount(self[Dimension::Terms].into()),
            sum_bits: AlignedBits(u32::from(self[Dimension::Bits]).checked_sub(1)),
            sum_cut: self.named(Dimension::Cut, Rounding::ALL),
            sum_exponent: self.named(Dimension::Exponent, ProductExponent::ALL),
            sum_addend: self.named(Dimension::Addend, Addend::ALL),
            sum_round: self.named(Dimension::Round, Rounding::ALL),
            sum_precision: Precision((precision > 0).then_some(precision)),
            sum_tree: self.named(Dimension::Tree, Tree::ALL),
        }
    }

    /// `summation` with this design. A mode that the instruction gave stays in force.
    #[inline]
    pub fn apply(self, summation: &Summation) -> Summation {
        let (adder, mut env) = (self.adder(), summation.env);
        if env.rounding == summation.adder.sum_round {
            env.rounding = adder.sum_round;
        }
        env.policy.multiply_add = self.named(Dimension::MultiplyAdd, MultiplyAdd::ALL);
        Summation { adder, order: self.named(Dimension::Order, SumOrder::ALL), env, ..*summation }
    }

    /// The value of one setting.
    pub fn value(self, dimension: Dimension) -> String {
        match dimension {
            Dimension::Order => self.named(dimension, SumOrder::ALL).show(),
            Dimension::MultiplyAdd => self.named(dimension, MultiplyAdd::ALL).show(),
            _ => self.adder().get(dimension as usize),
        }
    }

    /// The settings in which it differs from `other`.
    pub fn changes_from(self, other: Self) -> impl Iterator<Item = Dimension> {
        Dimension::ALL.into_iter().filter(move |&dimension| self[dimension] != other[dimension])
    }

    /// How unlikely it is, given that the user expected `start`. Of designs that fit, the least
    /// unlikely is chosen.
    pub(super) fn surprise(self, start: Self) -> u32 {
        let cost = |dimension: Dimension| if dimension.is_rare(self[dimension]) { 3 } else { 1 };
        self.changes_from(start).map(cost).sum()
    }
}
