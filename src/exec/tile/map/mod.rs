//! Lane maps.

use super::Row;

pub const ROWS: &[Row] = &[];
