//! Operations that move elements within and between tiles.

use super::Row;

pub const ROWS: &[Row] = &[];
