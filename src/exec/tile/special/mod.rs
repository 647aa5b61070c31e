//! Sorting, histograms, quantisation, generators and partial operations.

use super::Row;

pub const ROWS: &[Row] = &[];
