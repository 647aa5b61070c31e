//! The operands of the instructions that move elements within the buffer (rules G1 to G9).

use super::Writer;
use tilecosim::num::DType;
use tilecosim::target::c220::Rearrangement;

/// The sizes that one instruction is drawn with.
#[derive(Clone, Copy)]
struct Extent {
    dtype: DType,
    /// The elements of one block.
    per_block: u64,
    repeats: u64,
    /// The destination's block stride.
    spread: u64,
}

impl Writer<'_> {
    pub(super) fn rearrange(&mut self, how: Rearrangement, dtype: DType) -> Vec<String> {
        let extent = Extent {
            dtype,
            per_block: (256 / dtype.bits()).into(),
            repeats: 1 + u64::from(self.draft.one_in(3)),
            spread: 1 + u64::from(self.draft.one_in(4)),
        };
        let Extent { per_block, repeats, spread, .. } = extent;
        // All set MASK and counter mode, so that a DUT that should ignore them is held to that.
        self.enable(0, (8 * per_block * repeats) as u32, 1);
        let to = self.result_address();
        let one_source = repeats << 56 | 8 << 40 | (8 * spread) << 32 | 1 << 16 | spread;
        let mut operands = match how {
            Rearrangement::Broadcast => {
                let from = self.elements(dtype, 8 * repeats);
                self.operands(&[to, from], &[one_source])
            }
            Rearrangement::Copy => {
                let from = self.elements(dtype, 8 * per_block * repeats);
                self.operands(&[to, from], &[one_source])
            }
            Rearrangement::Pack => self.pack(extent, to),
            Rearrangement::Gather => self.gather(extent, to, 1, 0),
            Rearrangement::GatherBlocks => self.gather(extent, to, per_block, spread),
            Rearrangement::Transpose => {
                let from = self.elements(dtype, 256);
                self.operands(&[to, from], &[])
            }
            Rearrangement::TransposeListed => self.transpose_listed(extent, to),
        };
        if matches!(how, Rearrangement::Copy | Rearrangement::Pack | Rearrangement::Gather) {
            operands.push("MASK".into());
        }
        operands
    }

    /// VREDUCEv2. Half of them take their pattern from the buffer.
    fn pack(&mut self, Extent { dtype, per_block, repeats, .. }: Extent, to: u64) -> Vec<String> {
        let pattern = if self.draft.one_in(2) { 0 } else { u64::from(self.draft.up_to(7)) };
        let from = self.elements(dtype, 8 * per_block * repeats);
        let words: Vec<_> = (0..4 * repeats).map(|_| self.draft.random.bits()).collect();
        let bits = self.draft.array(64, &words);
        self.operands(&[to, from, bits], &[1 << 40 | 8 << 24 | pattern << 16 | 1 << 8 | repeats])
    }

    /// A gather of pieces of `piece` elements, from a table of 16 pieces.
    fn gather(&mut self, extent: Extent, to: u64, piece: u64, block_stride: u64) -> Vec<String> {
        let Extent { dtype, per_block, repeats, spread } = extent;
        let table = self.elements(dtype, 16 * piece);
        let piece_bytes = piece * 32 / per_block;
        let offset = |_| u64::from(self.draft.below(16)) * piece_bytes;
        let offsets: Vec<_> = (0..repeats * 256 / piece_bytes).map(offset).collect();
        let list = self.draft.array(32, &offsets);
        let config = repeats << 56 | block_stride << 40 | (8 * spread) << 32 | table;
        self.operands(&[to, list], &[config])
    }

    /// VNCHWCONV, with both lists shuffled.
    fn transpose_listed(&mut self, extent: Extent, to: u64) -> Vec<String> {
        let Extent { dtype, per_block, repeats, .. } = extent;
        // Each of these repeat counts adds a stride at most once.
        let from_stride = u64::from(self.draft.below(3));
        let from = self.elements(dtype, (16 + from_stride) * per_block);
        let pairs = self.draft.shuffled(4);
        let mut operands = Vec::new();
        for (pair, base) in pairs.into_iter().zip([to, from]) {
            self.list_blocks(2 * pair, base);
            operands.push(format!("[VA{}]", 2 * pair));
        }
        operands.push(self.register(repeats << 56 | from_stride << 16 | 16));
        operands
    }

    /// Lists the 16 blocks from `base`, in any order, in address register `first` and the next.
    fn list_blocks(&mut self, first: u32, base: u64) {
        let order = self.draft.shuffled(16);
        for (entry, blocks) in (0..).step_by(2).zip(order.chunks(2)) {
            let [n, m] = [0, 1].map(|index| self.register(base + 32 * u64::from(blocks[index])));
            let number = first + entry / 8;
            self.draft.line(format_args!("MOVEVA VA{number}, #{}, {n}, {m}", entry % 8));
        }
    }
}
