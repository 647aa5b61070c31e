//! TLOAD and TSTORE, which bring every other operation its data and take its results away.

use super::Written;
use super::writer::{Block, Spec, Tile, Writer, conversion};
use tilecosim::coverage::Case;
use tilecosim::data::tile::Conversion;
use tilecosim::data::tile::Storage::{self, Dn, Nd};
use tilecosim::target::block_isa::tile::Family;
use tilecosim::target::block_isa::tile::memory::Transfer;

/// How a matrix lies in memory. The sides count elements.
struct Lines {
    count: u32,
    length: u32,
    pitch: u32,
    /// How many elements lie before the first, which so is not always aligned.
    skipped: u32,
    bits: u32,
}

impl Writer<'_> {
    /// Whether transfers heed the order of memory, which is otherwise always by rows.
    fn moves_strips(&self) -> bool {
        matches!(self.entry("TLOAD").family, Family::Memory(Transfer::LoadStrips))
    }

    /// Chooses how `spec` lies in memory of this order.
    fn lines(&mut self, Spec { dtype, frame, .. }: Spec, memory: Storage) -> Lines {
        let (count, length) = match self.moves_strips() && memory == Dn {
            true => (frame.valid_cols, frame.valid_rows),
            false => (frame.valid_rows, frame.valid_cols),
        };
        let bits = self.carrier(dtype).bits();
        let [gap, skipped] =
            [(); 2].map(|()| if self.draft.one_in(4) { self.draft.up_to(3) } else { 0 });
        let whole_bytes = |elements: u32| elements.next_multiple_of(8_u32.div_ceil(bits));
        Lines {
            count,
            length,
            pitch: whole_bytes(length + gap),
            skipped: whole_bytes(skipped),
            bits,
        }
    }

    /// The header that moves `spec` under `layout`, to or from `offset` in the region `base`.
    fn mover(
        &mut self,
        name: &str,
        spec: Spec,
        layout: Conversion,
        lines: &Lines,
        (base, offset): (&str, u64),
    ) -> Block {
        let mut block = self.bare(name, spec.dtype);
        let cube = spec.storage.is_cube();
        block.attributes.layout = Some(layout).filter(|&layout| layout != Conversion::NORM);
        block.attributes.pad = self.any_pad().filter(|_| match block.entry.family {
            Family::Memory(Transfer::Load) => cube,
            family => matches!(family, Family::Memory(Transfer::LoadStrips)),
        });
        block.dims = spec.frame.dims();
        block.dims.truncate(if cube { 2 } else { 3 });
        let offset = offset + u64::from(lines.skipped * lines.bits / 8);
        block.scalars =
            vec![format!("{base} + {offset:#x}"), (lines.pitch * lines.bits / 8).to_string()];
        block
    }

    /// A TLOAD of `values`, which are the valid region by rows.
    pub fn loader(&mut self, spec: Spec, values: &[u64], layout: Conversion) -> Block {
        let lines = self.lines(spec, layout.from);
        let mut elements = vec![0; lines.skipped as usize];
        for line in values.chunks(lines.length as usize) {
            elements.extend(line);
            elements.extend((lines.length..lines.pitch).map(|_| u64::MAX));
        }
        let offset = self.draft.array(lines.bits, &elements);
        Block { results: vec![spec], ..self.mover("TLOAD", spec, layout, &lines, ("DATA", offset)) }
    }

    pub fn load(&mut self, spec: Spec, values: &[u64]) -> Tile {
        let block = self.loader(spec, values, Conversion { from: Nd, to: spec.storage });
        self.emit(block)[0]
    }

    /// Elements for `spec`, for an operation that only moves them.
    pub fn any_values(&mut self, spec: Spec) -> Vec<u64> {
        let dtype = self.carrier(spec.dtype);
        (0..spec.frame.count()).map(|_| self.draft.operands.bits(dtype)).collect()
    }

    pub fn load_any(&mut self, spec: Spec) -> Tile {
        let values = self.any_values(spec);
        self.load(spec, &values)
    }

    /// Sets `bytes` aside for results, and gives their offset.
    pub fn reserve(&mut self, bytes: u64) -> u64 {
        let offset = self.result_bytes;
        self.result_bytes += bytes.next_multiple_of(32);
        offset
    }

    /// The header of a TSTORE of `spec`, less its source.
    pub fn storer(&mut self, spec: Spec, layout: Conversion) -> Block {
        let lines = self.lines(spec, layout.to);
        let offset =
            self.reserve(u64::from((lines.skipped + lines.count * lines.pitch) * lines.bits / 8));
        self.mover("TSTORE", spec, layout, &lines, ("RESULTS", offset))
    }

    pub fn store(&mut self, tile: Tile) {
        let Spec { storage, frame, .. } = tile.spec;
        // TSTORE may not take this layout, but it can store any tile as the bytes that it is.
        let frame = if self.tiles_are_bytes() && storage != Nd { frame.filled() } else { frame };
        let from = if storage.is_cube() { storage } else { Nd };
        let block = self.storer(Spec { frame, ..tile.spec }, Conversion { from, to: Nd });
        self.emit(Block { sources: vec![tile], ..block });
    }

    /// Any tile of the type of `case` in `storage`.
    fn any_spec(&mut self, case: &Case, storage: Storage) -> Written<Spec> {
        let kind = (case.types().0, storage);
        let (rows, cols) = self.extent(&[kind]);
        self.spec((if storage == Storage::M16 { rows.min(16) } else { rows }, cols), kind)
    }

    pub fn load_under_test(&mut self, case: &Case) -> Written {
        let layout = conversion(case);
        let spec = self.any_spec(case, layout.to)?;
        let values = self.any_values(spec);
        let block = self.loader(spec, &values, layout);
        self.run(block)
    }

    pub fn store_under_test(&mut self, case: &Case) -> Written {
        let layout = conversion(case);
        let spec = self.any_spec(case, layout.from)?;
        let block = Block { sources: vec![self.load_any(spec)], ..self.storer(spec, layout) };
        self.run(block)
    }
}
