//! The one place that maps a row and a column to an offset in a tile.

mod copy;
mod named;

use serde::{Deserialize, Serialize};

use super::Shape;
use crate::num::DType;
pub use copy::copy_run;
pub use named::{Conversion, Storage};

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
///
/// In every layout an offset is the sum of a term for the row and a term for the column.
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
    /// 16×16 fractals by columns, each filled by rows with columns 4-7 and 8-11 exchanged.
    Interleaved,
}

impl Layout {
    /// The offset, in elements, of (`row`, `col`) in a tile of `rows` × `cols`.
    pub fn index(self, rows: u32, cols: u32, row: u32, col: u32) -> usize {
        match self {
            Self::RowMajor => Order::Rows.index(rows, cols, row, col),
            Self::ColumnMajor => Order::Columns.index(rows, cols, row, col),
            Self::Fractal { outer, inner, height, width } => {
                let fractal = outer.index(rows / height, cols / width, row / height, col / width);
                fractal * height as usize * width as usize
                    + inner.index(height, width, row % height, col % width)
            }
            Self::Interleaved => {
                let exchanged = col & !12 | (col & 4) << 1 | (col & 8) >> 1;
                Storage::Nz.fractals(16, 16).index(rows, cols, row, exchanged)
            }
        }
    }

    /// The height and width of which a tile's rows and columns must be multiples.
    pub fn fractal(self) -> (u32, u32) {
        match self {
            Self::RowMajor | Self::ColumnMajor => (1, 1),
            Self::Fractal { height, width, .. } => (height, width),
            Self::Interleaved => (16, 16),
        }
    }
}

impl Shape {
    /// The least shape in `layout` that holds a valid region: its sides, in whole fractals.
    pub fn holding(dtype: DType, layout: Layout, valid_rows: u32, valid_cols: u32) -> Self {
        let (height, width) = layout.fractal();
        let (rows, cols) =
            (valid_rows.next_multiple_of(height), valid_cols.next_multiple_of(width));
        Self { dtype, rows, cols, valid_rows, valid_cols, layout, predicate: false }
    }

    /// The bytes that the rows and columns take, valid or not.
    pub fn storage_bytes(&self) -> u64 {
        let elements = u64::from(self.rows) * u64::from(self.cols);
        elements.saturating_mul(self.element_bits().into()).div_ceil(8)
    }

    /// Checks that the shape is consistent and fits `capacity` bytes, so that indexing is safe.
    /// The error is the broken rule with its values.
    pub fn check(&self, capacity: usize) -> Result<(), String> {
        let Self { rows, cols, valid_rows, valid_cols, .. } = *self;
        let (height, width) = self.layout.fractal();
        if valid_rows > rows || valid_cols > cols {
            Err(format!(
                "the valid region {valid_rows}x{valid_cols} exceeds the {rows}x{cols} tile"
            ))
        } else if height == 0 || width == 0 || rows % height != 0 || cols % width != 0 {
            Err(format!("a {rows}x{cols} tile is not made of whole {height}x{width} fractals"))
        } else if self.storage_bytes() > capacity as u64 {
            Err(format!(
                "{rows}x{cols} elements of {} bits take {} bytes, and the tile has {capacity}",
                self.element_bits(),
                self.storage_bytes()
            ))
        } else {
            Ok(())
        }
    }
}
