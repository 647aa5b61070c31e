//! A rectangle of elements, apart from any tile's layout.

use std::sync::Arc;

use crate::data::tile::{Layout, Shape, Tile, copy_run};
use crate::data::{Bits, all_zero};
use crate::target::block_isa::tile::{Block, Packed, Pad, View};

/// Elements by rows with no gaps, each with its unknown bits.
pub struct Rectangle<'a> {
    pub rows: u32,
    pub cols: u32,
    pub elements: Packed<'a>,
}

impl<'a> Rectangle<'a> {
    /// The valid region of `view`.
    pub fn valid(view: View<'a>) -> Self {
        Self { rows: view.shape.valid_rows, cols: view.shape.valid_cols, elements: view.packed() }
    }

    /// Every row and column of `view`, its padding included.
    pub fn physical(view: View<'a>) -> Self {
        Self::valid(View { shape: unpadded(view.shape), ..view })
    }

    /// The valid region of `view` with rows and columns exchanged.
    pub fn transposed(view: View) -> Self {
        let Shape { valid_rows: cols, valid_cols: rows, .. } = view.shape;
        let by_columns = Shape {
            rows,
            cols,
            valid_rows: rows,
            valid_cols: cols,
            layout: Layout::ColumnMajor,
            ..view.shape
        };
        let Packed { bits, count, bytes, unknown } = view.packed();
        let unknown = if unknown.is_empty() { Vec::new() } else { by_columns.pack(&unknown) };
        let bytes = by_columns.pack(&bytes).into();
        Self { rows, cols, elements: Packed { bits, count, bytes, unknown: unknown.into() } }
    }

    /// `rows` × `cols` copies of an element that is `bits` wide.
    pub fn filled(rows: u32, cols: u32, bits: u32, element: Bits) -> Self {
        Self { rows, cols, elements: Packed::splat(bits, rows as usize * cols as usize, element) }
    }

    fn index(&self, row: u32, col: u32) -> usize {
        row as usize * self.cols as usize + col as usize
    }

    /// One row, whose elements must be whole bytes.
    pub fn line(&self, row: u32) -> Packed<'_> {
        let Packed { bits, bytes, unknown, .. } = &self.elements;
        let size = *bits as usize / 8;
        let range = self.index(row, 0) * size..self.index(row + 1, 0) * size;
        let unknown = unknown.get(range.clone()).filter(|mask| !all_zero(mask)).unwrap_or_default();
        let count = self.cols as usize;
        let bytes = bytes[range].into();
        Packed { bits: *bits, count, bytes, unknown: unknown.into() }
    }

    /// The `rows` × `cols` elements from `corner` on, which must exist.
    pub fn window(&self, corner: (u32, u32), rows: u32, cols: u32) -> Rectangle<'static> {
        let mut window = Rectangle::filled(rows, cols, self.elements.bits, 0.into());
        for row in 0..rows {
            window.copy_run((row, 0), self, (corner.0 + row, corner.1), cols);
        }
        window
    }

    /// Overwrites the elements from `corner` on with `source`, which must fit.
    pub fn paste(&mut self, corner: (u32, u32), source: &Rectangle) {
        for row in 0..source.rows {
            self.copy_run((corner.0 + row, corner.1), source, (row, 0), source.cols);
        }
    }

    /// Copies `count` neighbours in a row of `source`.
    pub fn copy_run(&mut self, to: (u32, u32), source: &Rectangle, from: (u32, u32), count: u32) {
        let (to, from) = (self.index(to.0, to.1), source.index(from.0, from.1));
        let (Packed { bits, bytes, unknown, .. }, source) = (&mut self.elements, &source.elements);
        copy_run(*bits, (&source.bytes, from), (bytes.to_mut(), to), count as usize);
        if !source.unknown.is_empty() {
            unknown.to_mut().resize(bytes.len(), 0);
            copy_run(*bits, (&source.unknown, from), (unknown.to_mut(), to), count as usize);
        } else if !unknown.is_empty() {
            let known = vec![0; (count as usize * *bits as usize).div_ceil(8)];
            copy_run(*bits, (&known, 0), (unknown.to_mut(), to), count as usize);
        }
    }

    /// The block's first destination, of `shape`, of which this is every row and column.
    pub fn into_physical(self, block: &Block, shape: Shape) -> Arc<Tile> {
        let capacity = block.destinations[0].capacity;
        let mut tile = Pad::Null.surround(unpadded(shape), capacity, self.elements);
        Arc::make_mut(&mut tile).shape = shape;
        tile
    }
}

fn unpadded(shape: Shape) -> Shape {
    Shape { valid_rows: shape.rows, valid_cols: shape.cols, ..shape }
}
