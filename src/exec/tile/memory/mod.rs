//! Data movement.

use super::Row;

pub const ROWS: &[Row] = &[];
