//! The vector instructions that move elements unchanged (rules G1 to G7). They raise nothing.

use std::iter::repeat_n;

use super::address::{BLOCK_BYTES, REPEAT_BYTES, Repeats, Strides, View, enabled, first_lanes};
use super::{MAX_REPEATS, lanes_of};
use crate::data::record::Grid;
use crate::data::tile::element;
use crate::num::DType;
use crate::target::c220::logic::field;
use crate::target::c220::machine::Execution;
use crate::target::c220::register::RSVD_CNT;
use crate::target::c220::spellings::{Logic, Rearrangement};
use crate::target::c220::transfer::{Span, Transfer, dense_grid};
use crate::{Error, Result};

const BLOCKS: u64 = REPEAT_BYTES as u64 / BLOCK_BYTES;
/// The gathers read byte offsets of this size.
const OFFSET_BYTES: u64 = 4;

/// A vector whose repeats may be longer than 8 blocks (rules G2 and G4).
#[derive(Clone, Copy)]
struct LongVector {
    base: u64,
    strides: Strides,
    repeats: u64,
    repeat_bytes: u64,
}

impl LongVector {
    /// Each block of one repeat. The last may be cut short.
    fn blocks(self, repeat: u64) -> impl Iterator<Item = Span> {
        (0..self.repeat_bytes.div_ceil(BLOCK_BYTES)).map(move |block| {
            let offset = repeat * self.strides.repeat + block * self.strides.block;
            Span::new(self.base, offset, BLOCK_BYTES.min(self.repeat_bytes - block * BLOCK_BYTES))
        })
    }

    /// The bytes from `base` to the last one touched. There is at least one repeat.
    fn length(self) -> u64 {
        let ends = Self { base: 0, ..self }.blocks(self.repeats - 1).map(|it| it.at + it.length);
        ends.max().unwrap_or(0)
    }
}

/// Which elements VREDUCEv2 keeps (rule G3).
#[derive(Clone, Copy)]
enum Pattern {
    /// Those whose bits are set in the third operand.
    Bits,
    /// Those whose index leaves this remainder.
    Every { period: u64, remainder: u64 },
}

impl Pattern {
    fn of(code: u64) -> Result<Self> {
        Ok(match code {
            0 => Self::Bits,
            1..=2 => Self::Every { period: 2, remainder: code - 1 },
            3..=6 => Self::Every { period: 4, remainder: code - 3 },
            7 => Self::Every { period: 1, remainder: 0 },
            _ => {
                let cause = format_args!("rule G4: there is no pattern {code} (Xt[23:16])");
                return Err(Error::usage(cause));
            }
        })
    }

    fn keeps(self, index: u64, bits: &[u8]) -> bool {
        match self {
            Self::Bits => element(bits, 1, index as usize) == 1,
            Self::Every { period, remainder } => index % period == remainder,
        }
    }
}

impl Execution<'_> {
    pub(in crate::target::c220) fn rearrange(&mut self, how: Rearrangement) -> Result<()> {
        self.describe_types();
        match how {
            Rearrangement::Broadcast => self.broadcast(),
            Rearrangement::Copy => match self.counted_elements()? {
                Some(elements) => self.copy_counted(elements.into()),
                None => self.vector_logic(Logic::Move),
            },
            Rearrangement::Pack => self.pack(),
            Rearrangement::Gather => self.gather(),
            Rearrangement::GatherBlocks => self.gather_blocks(),
            Rearrangement::Transpose => self.transpose(),
            Rearrangement::TransposeListed => self.transpose_listed(),
        }
    }

    fn lanes(&self) -> u32 {
        lanes_of(self.mnemonic.from.bits())
    }

    /// The repeats of an instruction that ignores MASK.
    fn whole_repeats(&self) -> Result<Repeats> {
        Ok(Repeats::uniform(self.config()? >> 56, first_lanes(self.lanes())))
    }

    /// The destination as an ordinary vector, checked and described in the record.
    fn destination(&mut self, strides: Strides, repeats: Repeats) -> Result<View> {
        let view = self.view(0, self.mnemonic.to, self.lanes(), strides)?;
        self.check_destination(&view, repeats)?;
        self.step.own.grid = Some(view.grid(repeats));
        Ok(view)
    }

    /// The address in operand `argument`, once `length` bytes from it are checked.
    fn dense(&mut self, what: &str, argument: usize, length: u64) -> Result<u64> {
        let at = self.known(argument)?;
        self.check_access(what, at, length, BLOCK_BYTES)?;
        Ok(at)
    }

    /// The vector at operand `argument`, checked. It has at least one repeat.
    fn long_vector(
        &mut self,
        what: &str,
        argument: usize,
        strides: Strides,
        repeats: u64,
        elements: u64,
    ) -> Result<LongVector> {
        let repeat_bytes = elements * self.element_bytes();
        let most = MAX_REPEATS * BLOCKS;
        if repeats * repeat_bytes.div_ceil(BLOCK_BYTES) > most {
            return Err(Error::limit(format_args!(
                "rule V8: {repeats} repeats of {elements} elements are more than {most} blocks"
            )));
        }
        let vector = LongVector { base: self.known(argument)?, strides, repeats, repeat_bytes };
        self.check_access(what, vector.base, vector.length(), BLOCK_BYTES)?;
        Ok(vector)
    }

    /// VBRCB (rule G1).
    fn broadcast(&mut self) -> Result<()> {
        let repeats = self.whole_repeats()?;
        if repeats.count == 0 {
            return Ok(());
        }
        let size = self.element_bytes();
        let consumed = BLOCKS * size;
        let destination = self.destination(Strides::of(self.config()?, false)[0], repeats)?;
        let source = self.dense("the source", 1, repeats.count * consumed)?;
        let transfer = |(repeat, mask)| Transfer {
            steering: Vec::new(),
            reads: vec![Span::new(source, repeat * consumed, consumed)],
            writes: destination.spans(repeat, mask).collect(),
        };
        let transfers: Vec<_> = repeats.each().map(transfer).collect();
        self.check_order(&transfers)?;
        let copies = (BLOCK_BYTES / size) as usize;
        self.transfer(&transfers, |data| {
            data.picked(
                size as usize,
                (0..BLOCKS as usize).flat_map(|index| repeat_n(index, copies)),
            )
        });
        Ok(())
    }

    /// VCOPY in counter mode, where every repeat has `elements` (rule G2).
    fn copy_counted(&mut self, elements: u64) -> Result<()> {
        let config = self.config()?;
        let repeats = config >> 56;
        if repeats == 0 || elements == 0 {
            return Ok(());
        }
        let [to_strides, from_strides, _] = Strides::of(config, false);
        let to = self.long_vector("the destination", 0, to_strides, repeats, elements)?;
        self.check_block_stride(to_strides, to.repeat_bytes > BLOCK_BYTES)?;
        let from = self.long_vector("the source", 1, from_strides, repeats, elements)?;
        let blocks = (0..repeats).flat_map(|repeat| from.blocks(repeat).zip(to.blocks(repeat)));
        let transfers: Vec<_> = blocks.map(|(read, write)| Transfer::new(read, write)).collect();
        self.check_order(&transfers)?;
        self.transfer(&transfers, |data| data);
        self.step.own.grid = Some(Grid {
            block_cols: self.lanes() / BLOCKS as u32,
            block_stride: to_strides.block,
            ..dense_grid(self.mnemonic.to, to.base, repeats, to.repeat_bytes, to_strides.repeat)
        });
        Ok(())
    }

    /// VREDUCEv2 (rules G3 and G4).
    fn pack(&mut self) -> Result<()> {
        let config = self.config()?;
        let repeats = field(config, 56, 8) << 8 | field(config, 0, 8);
        let pattern = Pattern::of(field(config, 16, 8))?;
        let elements = u64::from(self.counted_elements()?.unwrap_or(self.lanes()));
        if repeats == 0 || elements == 0 {
            self.write(RSVD_CNT, 0.into());
            return Ok(());
        }
        let size = self.element_bytes();
        let strides = Strides::in_blocks(field(config, 8, 8), field(config, 24, 16));
        let source = self.long_vector("the source", 1, strides, repeats, elements)?;
        let destination = self.known(0)?;

        let mut transfers = Vec::new();
        // For each transfer, which is one block, a bit for each element that it keeps.
        let mut selections = Vec::new();
        let mut written = 0;
        for repeat in 0..repeats {
            let mut steering = Vec::new();
            if let Pattern::Bits = pattern {
                let offset = repeat * field(config, 40, 16) * BLOCK_BYTES;
                let span = Span::new(self.known(2)?, offset, elements.div_ceil(8));
                self.check_access("the pattern", span.at, span.length, BLOCK_BYTES)?;
                steering.push(span);
            }
            let bits = self.read_pattern(&steering, elements)?;
            for (first, block) in
                (0..).step_by((BLOCK_BYTES / size) as usize).zip(source.blocks(repeat))
            {
                let kept =
                    (0..block.length / size).filter(|index| pattern.keeps(first + index, &bits));
                let selection = kept.fold(0u128, |selection, index| selection | 1 << index);
                let write =
                    Span::new(destination, written, u64::from(selection.count_ones()) * size);
                written += write.length;
                selections.push(selection);
                let steering = std::mem::take(&mut steering);
                transfers.push(Transfer { steering, ..Transfer::new(block, write) });
            }
        }
        self.check_access("the destination", destination, written, BLOCK_BYTES)?;
        self.check_order(&transfers)?;

        let mut selections = selections.into_iter();
        self.transfer(&transfers, |block| {
            block.picked(size as usize, enabled(selections.next().unwrap_or_default()))
        });
        if written > 0 {
            self.step.own.grid =
                Some(dense_grid(self.mnemonic.to, destination, 1, written, written));
        }
        self.write(RSVD_CNT, (written / size).into());
        Ok(())
    }

    /// The pattern at `spans`, of which the first `elements` bits must be known.
    fn read_pattern(&mut self, spans: &[Span], elements: u64) -> Result<Vec<u8>> {
        let mut pattern = self.read_spans(spans);
        if let Some(last) = pattern.unknown.last_mut() {
            *last &= u8::MAX >> (elements.next_multiple_of(8) - elements);
        }
        pattern.known("the pattern")
    }

    /// The destination's strides in the Xt of either gather (rule G5).
    fn gather_strides(&self, block_stride: u64) -> Result<Strides> {
        Ok(Strides { block: block_stride * BLOCK_BYTES, ..Strides::of(self.config()?, false)[0] })
    }

    /// VGATHER (rule G5).
    fn gather(&mut self) -> Result<()> {
        let repeats = self.masked_repeats(self.lanes())?;
        let strides = self.gather_strides(1)?;
        self.gather_pieces("G5", strides, repeats, repeats, self.element_bytes())
    }

    /// VGATHERB (rule G6).
    fn gather_blocks(&mut self) -> Result<()> {
        let repeats = self.whole_repeats()?;
        let strides = self.gather_strides(field(self.config()?, 40, 8).max(1))?;
        let pieces = Repeats::uniform(repeats.count, first_lanes(BLOCKS as u32));
        self.gather_pieces("G6", strides, repeats, pieces, BLOCK_BYTES)
    }

    /// Fills the lanes that `repeats` enables with pieces of `size` bytes. `pieces` has the same
    /// repeats, and enables the offsets that are followed.
    fn gather_pieces(
        &mut self,
        rule: &str,
        strides: Strides,
        repeats: Repeats,
        pieces: Repeats,
        size: u64,
    ) -> Result<()> {
        if repeats.count == 0 {
            return Ok(());
        }
        let base = field(self.config()?, 0, 32);
        let destination = self.destination(strides, repeats)?;
        let per_repeat = REPEAT_BYTES as u64 / size;
        let list_strides = Strides::packed(per_repeat * OFFSET_BYTES);
        let list = self.view(1, DType::U32, per_repeat as u32, list_strides)?;
        self.check_access("the list of offsets", list.base, list.length(pieces), BLOCK_BYTES)?;

        let mut transfers = Vec::new();
        for ((repeat, lanes), (_, followed)) in repeats.each().zip(pieces.each()) {
            let steering: Vec<_> = list.spans(repeat, followed).collect();
            let offsets = self.read_spans(&steering).known("the list of offsets")?;
            let mut reads = Vec::new();
            for (packed, piece) in enabled(followed).enumerate() {
                let at = base + element(&offsets, 32, packed);
                let what = format_args!("the data for offset {piece} of repeat {repeat}");
                self.check_access(what, at, size, size)?;
                reads.push(Span { at, length: size });
            }
            let writes = destination.spans(repeat, lanes).collect();
            transfers.push(Transfer { steering, reads, writes });
        }
        self.check_disjoint(rule, &transfers)?;
        self.check_order(&transfers)?;
        self.transfer(&transfers, |data| data);
        Ok(())
    }

    /// VTRANSPOSE (rule G7).
    fn transpose(&mut self) -> Result<()> {
        const SIDE: u64 = 16;
        const MATRIX_BYTES: u64 = SIDE * BLOCK_BYTES;
        let to = self.dense("the destination", 0, MATRIX_BYTES)?;
        let from = self.dense("the source", 1, MATRIX_BYTES)?;
        let row = |row| {
            let [read, write] = [from, to].map(|at| Span::new(at, row * BLOCK_BYTES, BLOCK_BYTES));
            Transfer::new(read, write)
        };
        // Rule V9 goes block by block, though the whole matrix is read before any of it is written.
        self.check_order(&(0..SIDE).map(row).collect::<Vec<_>>())?;
        let [read, write] = [from, to].map(|at| Span { at, length: MATRIX_BYTES });
        let side = SIDE as usize;
        self.transfer(&[Transfer::new(read, write)], |data| data.transposed(2, side, side));
        self.step.own.grid = Some(dense_grid(self.mnemonic.to, to, SIDE, BLOCK_BYTES, BLOCK_BYTES));
        Ok(())
    }
}
