//! Elements with their unknown bits: a tile seen through a shape, and its valid region packed.

use std::borrow::Cow;

use crate::data::tile::{Layout, Shape, Tile, element, set_element};
use crate::data::{Bits, all_zero};

/// A source tile's bytes, under a shape that fits them.
#[derive(Clone, Copy, Debug)]
pub struct View<'a> {
    /// The operand's name, such as `t#2`, for messages.
    pub name: &'a str,
    pub shape: Shape,
    pub tile: &'a Tile,
}

impl<'a> View<'a> {
    /// Element (`row`, `col`), zero-extended.
    pub fn get(&self, row: u32, col: u32) -> Bits {
        let Tile { bytes, unknown, .. } = self.tile;
        read(bytes, unknown, self.shape.element_bits(), self.shape.index(row, col))
    }

    /// The valid region. It copies nothing if the rows are whole and in row-major order.
    pub fn packed(&self) -> Packed<'a> {
        let shape = &self.shape;
        let bits = shape.element_bits();
        let count = shape.valid_rows as usize * shape.valid_cols as usize;
        let pack = |bytes: &'a [u8]| match shape.contiguous_bytes() {
            Some(length) => Cow::Borrowed(&bytes[..length]),
            None => Cow::Owned(shape.pack(bytes)),
        };
        let mask = (!self.tile.unknown.is_empty()).then(|| pack(&self.tile.unknown));
        let unknown = mask.filter(|mask| !all_zero(mask)).unwrap_or_default();
        Packed { bits, count, bytes: pack(&self.tile.bytes), unknown }
    }
}

fn read(bytes: &[u8], unknown: &[u8], bits: u32, index: usize) -> Bits {
    let unknown = if unknown.is_empty() { 0 } else { element(unknown, bits, index) };
    Bits { value: element(bytes, bits, index), unknown }
}

impl Shape {
    /// The length of the valid region, if it is whole bytes at the start of the tile, by rows.
    pub fn contiguous_bytes(&self) -> Option<usize> {
        let in_order = self.layout == Layout::RowMajor
            && (self.valid_cols == self.cols || self.valid_rows == 1);
        let count = self.valid_rows as usize * self.valid_cols as usize;
        let bits = count * self.element_bits() as usize;
        (in_order && bits.is_multiple_of(8)).then_some(bits / 8)
    }
}

/// Elements by rows with no gaps, as kernels take them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Packed<'a> {
    /// The width of an element.
    pub bits: u32,
    pub count: usize,
    pub bytes: Cow<'a, [u8]>,
    /// The unknown bits of `bytes`, or empty if there are none.
    pub unknown: Cow<'a, [u8]>,
}

impl Packed<'_> {
    /// `count` zero elements.
    pub fn zeros(bits: u32, count: usize) -> Self {
        let bytes = vec![0; (count * bits as usize).div_ceil(8)].into();
        Self { bits, count, bytes, unknown: Cow::default() }
    }

    /// `count` copies of one element.
    pub fn splat(bits: u32, count: usize, element: Bits) -> Self {
        let length = (count * bits as usize).div_ceil(8);
        let repeat = |value| Cow::Owned(repeated(value, bits, length));
        let unknown = if element.unknown == 0 { Cow::default() } else { repeat(element.unknown) };
        Self { bits, count, bytes: repeat(element.value), unknown }
    }

    /// The given elements, cut to `bits`.
    pub fn collect(bits: u32, elements: impl IntoIterator<Item = Bits>) -> Self {
        let elements: Vec<_> = elements.into_iter().collect();
        let mut packed = Self::zeros(bits, elements.len());
        elements.into_iter().enumerate().for_each(|(index, bits)| packed.set(index, bits));
        packed
    }

    /// A copy that borrows nothing.
    pub fn detached(&self) -> Packed<'static> {
        Packed { bytes: self.bytes.to_vec().into(), unknown: self.unknown.to_vec().into(), ..*self }
    }

    /// Element `index`, zero-extended.
    pub fn get(&self, index: usize) -> Bits {
        read(&self.bytes, &self.unknown, self.bits, index)
    }

    /// Writes element `index`, cut to its width.
    pub fn set(&mut self, index: usize, bits: Bits) {
        set_element(self.bytes.to_mut(), self.bits, index, bits.value);
        if bits.unknown != 0 || !self.unknown.is_empty() {
            let unknown = self.unknown.to_mut();
            unknown.resize(self.bytes.len(), 0);
            set_element(unknown, self.bits, index, bits.unknown);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Bits> + Clone {
        (0..self.count).map(|index| self.get(index))
    }
}

/// `length` bytes filled with a `bits`-wide element.
pub fn repeated(value: u64, bits: u32, length: usize) -> Vec<u8> {
    let mask = u64::MAX >> (64 - bits);
    let word = (value & mask) * (u64::MAX / mask);
    let mut bytes = word.to_le_bytes().repeat(length.div_ceil(8));
    bytes.truncate(length);
    bytes
}
