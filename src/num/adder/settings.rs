//! The settings that pick one adder from the family.

use crate::base::setting::Value;
use crate::base::text;
use crate::num::Rounding;
use crate::{Error, Result};

/// The most products that one step can add.
pub const MAX_TERMS: u32 = 64;

fn number_in(text: &str, least: u32, most: u32, word: &str) -> Result<u32> {
    let number = text::number(text).ok().and_then(|number| u32::try_from(number).ok());
    number.filter(|number| (least..=most).contains(number)).ok_or_else(|| {
        let or = if word.is_empty() { String::new() } else { format!("`{word}` or ") };
        let found = text::quoted(text);
        Error::usage(format_args!("{found} is not {or}a number from {least} to {most}"))
    })
}

/// How many products a step adds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TermCount(pub u32);

impl Value for TermCount {
    const NAMES: &'static [&'static str] = &[];

    fn parse(text: &str) -> Result<Self> {
        number_in(text, 1, MAX_TERMS, "").map(Self)
    }

    fn show(&self) -> String {
        self.0.to_string()
    }
}

/// Declares a number of bits, for which a word stands for "no limit".
macro_rules! width {
    ($(#[$meta:meta])* $name:ident, $word:literal, $least:literal..=$most:literal) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name(pub Option<u32>);

        impl Value for $name {
            const NAMES: &'static [&'static str] = &[];
            const FORM: &'static str = concat!($word, " or a number");

            fn parse(text: &str) -> Result<Self> {
                let limited = !text::same_name(text, $word);
                limited.then(|| number_in(text, $least, $most, $word)).transpose().map(Self)
            }

            fn show(&self) -> String {
                self.0.map_or($word.into(), |bits| bits.to_string())
            }
        }
    };
}

width!(
    /// The bits that a term keeps below the largest exponent, unless it keeps all.
    AlignedBits, "all", 0..=1024
);
width!(
    /// The fraction bits that a sum keeps, unless it keeps those of its type.
    Precision, "full", 1..=52
);

crate::choice! {
    /// The exponent by which a product is aligned.
    pub enum ProductExponent { Raw = "raw", Normalised = "normalised" }
}

crate::choice! {
    /// When the running sum joins the products of a step.
    pub enum Addend { Early = "early", Late = "late" }
}

crate::choice! {
    /// How the products of a step meet.
    pub enum Tree { Flat = "flat", Pairs = "pairs", Halves = "halves", Chain = "chain" }
}

crate::choice! {
    /// The order in which a sum's terms are added.
    pub enum SumOrder { Ascending = "ascending", Descending = "descending", Pairwise = "pairwise" }
}

impl SumOrder {
    /// Combines `terms`, which must not be empty and may be overwritten, in this order.
    /// A pairwise sum combines neighbours, then neighbouring results, and so on.
    pub fn fold<T: Copy>(self, terms: &mut [T], mut add: impl FnMut(T, T) -> T) -> T {
        if self == Self::Descending {
            terms.reverse();
        }
        if self != Self::Pairwise {
            return terms[1..].iter().fold(terms[0], |sum, &term| add(sum, term));
        }
        let mut distance = 1;
        while distance < terms.len() {
            for right in (distance..terms.len()).step_by(2 * distance) {
                terms[right - distance] = add(terms[right - distance], terms[right]);
            }
            distance *= 2;
        }
        terms[0]
    }
}

crate::group! {
    /// The adder of float matrix products and sum reductions. The default rounds after each term.
    pub struct Adder {
        /// How many terms, 1 to 64, one step of a float product or sum adds to the running sum
        /// before it rounds. PTO's hardware profile rounds after each; real matrix units add 4
        /// to 32 at once.
        sum_terms: TermCount = TermCount(1),
        /// The bits that each term of a step keeps below the step's largest exponent: `all`, or a
        /// number. The profile loses none.
        sum_bits: AlignedBits = AlignedBits(None),
        /// How a term is cut to `sum_bits`. RTZ is a sign-magnitude shifter, as in every GPU that
        /// was measured, RDN a two's-complement one, and RTO one with a sticky bit.
        sum_cut: Rounding = Rounding::Rtz,
        /// The exponent of a product under `sum_bits`: the `raw` sum of its operands' exponents, as
        /// in every GPU that was measured, or one more where its significand reaches 2.
        sum_exponent: ProductExponent = ProductExponent::Raw,
        /// Whether the running sum is aligned and cut with the terms (`early`), as in every GPU
        /// that was measured, or is added exactly to their total (`late`).
        sum_addend: Addend = Addend::Early,
        /// How each step rounds its total, where no RMode governs the sum. The profile rounds to
        /// nearest even.
        sum_round: Rounding = Rounding::Rne,
        /// The fraction bits that each step's result keeps: the `full` number of its type, as in
        /// the profile, or fewer.
        sum_precision: Precision = Precision(None),
        /// Whether the terms of a step are added at once (`flat`), or first by two-input adds that
        /// each round: neighbours (`pairs`), one half to the other (`halves`), or one by one
        /// (`chain`). With one term in a step, as in the profile, they are all alike.
        sum_tree: Tree = Tree::Flat,
    }
}

impl Adder {
    /// Whether each step is one IEEE 754 addition of one term.
    pub fn adds_one_by_one(&self) -> bool {
        self.sum_terms.0 == 1 && self.sum_bits.0.is_none() && self.sum_precision.0.is_none()
    }
}
