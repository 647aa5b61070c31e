//! The settings of matrix products.

crate::choice! {
    /// The order in which a sum's terms are added.
    pub enum SumOrder { Ascending = "ascending", Descending = "descending", Pairwise = "pairwise" }
}

impl SumOrder {
    /// Combines `terms`, which must not be empty and may be overwritten, in this order.
    /// A pairwise sum combines neighbours, then neighbouring results, and so on.
    pub fn fold(self, terms: &mut [u64], mut add: impl FnMut(u64, u64) -> u64) -> u64 {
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
    /// The open points of matrix products.
    pub struct ProductChoices {
        /// The order in which matrix products and reductions add their terms. PTO's hardware
        /// profile requires ascending index; LinxISA gives no order.
        sum_order: SumOrder = SumOrder::Ascending,
    }
}

crate::group! {
    /// The open points of LinxISA's matrix products.
    pub struct LinxProductChoices {}
}
