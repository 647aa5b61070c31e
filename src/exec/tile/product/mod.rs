//! Matrix products.

mod choices;

pub use choices::{LinxProductChoices, ProductChoices, SumOrder};
