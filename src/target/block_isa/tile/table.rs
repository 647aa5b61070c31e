//! All families' rows, found by an operation's name.

use once_cell::sync::Lazy;
use rustc_hash::FxHashMap;

use super::{Row, map, memory, product, rearrange, reduce, special};
use crate::isa::Revision;

/// Every row of every family.
pub fn rows() -> impl Iterator<Item = &'static Row> {
    [map::ROWS, memory::ROWS, reduce::ROWS, rearrange::ROWS, special::ROWS, product::ROWS]
        .into_iter()
        .flatten()
}

/// The row that runs operation `name` in `revision`.
pub fn find(revision: Revision, name: &str) -> Option<&'static Row> {
    static BY_NAME: Lazy<FxHashMap<&str, Vec<&Row>>> = Lazy::new(|| {
        let mut table = FxHashMap::<_, Vec<_>>::default();
        rows().for_each(|row| table.entry(row.name).or_default().push(row));
        table
    });
    let rows = BY_NAME.get(name)?;
    let with = |only| rows.iter().copied().find(|row| row.only == only);
    with(Some(revision)).or_else(|| with(None))
}

/// Whether `row` is a matrix operation, the only kind that may write ACC.
pub fn is_product(row: &Row) -> bool {
    product::ROWS.iter().any(|product| product.name == row.name)
}
