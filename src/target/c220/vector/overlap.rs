//! Whether a source may overlap the destination: it may if nothing is overwritten before it is
//! read (rule V9).

use super::address::{Repeats, View};
use crate::target::c220::transfer::{Footprint, Span, extent, overlap};

/// A repeat is taken to advance in this many steps, one for each block of its widest operand.
/// A step reads its source blocks, and then writes its destination blocks.
const STEPS: u64 = 8;

impl View {
    /// The bytes that a repeat touches.
    pub fn spans(&self, repeat: u64, lanes: u128) -> impl Iterator<Item = Span> + use<> {
        let base = self.base;
        self.runs(repeat, lanes).map(move |(offset, length)| Span::new(base, offset, length as u64))
    }

    /// The bytes that all repeats touch.
    pub fn all_spans(&self, repeats: Repeats) -> impl Iterator<Item = Span> {
        repeats.each().flat_map(|(repeat, lanes)| self.spans(repeat, lanes))
    }

    /// The bytes that a repeat touches, each with the step that first needs its block.
    fn steps(&self, repeat: u64, lanes: u128) -> impl Iterator<Item = (u64, Span)> {
        self.pieces(repeat, lanes, false).map(|(block, offset, length)| {
            (block * STEPS / self.blocks(), Span::new(self.base, offset, length as u64))
        })
    }

    /// Whether each block of `repeat` lies on the block of the same number of `other`.
    fn coincides_with(&self, other: &Self, repeat: u64) -> bool {
        let start = |view: &Self| view.base.wrapping_add(repeat * view.strides.repeat);
        start(self) == start(other)
            && self.strides.block == other.strides.block
            && self.blocks() == other.blocks()
    }
}

/// The first byte that both vectors touch, in any repeats.
pub fn shared_byte(a: &View, b: &View, repeats: Repeats) -> Option<u64> {
    if !overlap(&a.extent(repeats), &b.extent(repeats)) {
        return None;
    }
    Footprint::of(a.all_spans(repeats)).meets(b.all_spans(repeats))
}

/// A byte of `source` that one repeat overwrites in an earlier step than the one that reads it.
fn overwritten_unread(destination: &View, source: &View, repeat: u64, lanes: u128) -> Option<u64> {
    if destination.coincides_with(source, repeat) {
        return None;
    }
    let writes: Vec<_> = destination.steps(repeat, lanes).collect();
    source.steps(repeat, lanes).find_map(|(step, read)| {
        let earlier = writes.iter().take_while(|(write_step, _)| *write_step < step);
        let read = extent(read.at, read.length);
        let mut written = earlier.map(|(_, write)| extent(write.at, write.length));
        written.find(|write| overlap(write, &read)).map(|write| write.start.max(read.start))
    })
}

/// How `source` overlaps `destination` against rule V9, if it does. A source that `accumulates`
/// may read what an earlier repeat wrote.
pub fn illegal_overlap(
    destination: &View,
    source: &View,
    repeats: Repeats,
    accumulates: bool,
) -> Option<String> {
    if !overlap(&destination.extent(repeats), &source.extent(repeats)) {
        return None;
    }
    let mut earlier = Footprint::default();
    for (repeat, lanes) in repeats.each() {
        if !accumulates && let Some(at) = earlier.meets(source.spans(repeat, lanes)) {
            return Some(format!(
                "reads {at:#x} in repeat {repeat}, which an earlier repeat wrote"
            ));
        }
        if let Some(at) = overwritten_unread(destination, source, repeat, lanes) {
            return Some(format!(
                "reads {at:#x} in repeat {repeat}, which an earlier block of that repeat wrote"
            ));
        }
        earlier.add(destination.spans(repeat, lanes));
    }
    None
}
