//! Arithmetic on slices of packed elements.
