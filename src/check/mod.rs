//! The one comparer. It knows no model.

mod tolerance;

pub use tolerance::Tolerances;
