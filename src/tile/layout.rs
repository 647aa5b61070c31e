//! The one place that maps a row and a column to an offset in a tile.

use serde::{Deserialize, Serialize};

crate::choice! {
    /// The order in which a rectangle is stored.
    pub enum Order { Rows = "rows", Columns = "columns" }
}

impl Order {
    fn index(self, rows: u32, cols: u32, row: u32, col: u32) -> usize {
        match self {
            Self::Rows => row as usize * cols as usize + col as usize,
            Self::Columns => col as usize * rows as usize + row as usize,
        }
    }
}

/// The order of a tile's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Layout {
    RowMajor,
    ColumnMajor,
    /// Fractals of `height` × `width` elements in `outer` order, each filled in `inner` order.
    Fractal {
        outer: Order,
        inner: Order,
        height: u32,
        width: u32,
    },
}

impl Layout {
    /// The offset, in elements, of (`row`, `col`) in a tile of `rows` × `cols`.
    pub fn index(self, rows: u32, cols: u32, row: u32, col: u32) -> usize {
        match self {
            Self::RowMajor => Order::Rows.index(rows, cols, row, col),
            Self::ColumnMajor => Order::Columns.index(rows, cols, row, col),
            Self::Fractal { outer, inner, height, width } => {
                let fractal = outer.index(rows / height, cols / width, row / height, col / width);
                fractal * (height * width) as usize
                    + inner.index(height, width, row % height, col % width)
            }
        }
    }
}
