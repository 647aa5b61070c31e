//! Reductions and expansions along rows and columns.

use super::Row;

pub const ROWS: &[Row] = &[];
