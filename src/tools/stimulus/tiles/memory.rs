//! Copies, shared tiles, prefetches, gathers and scatters.

use super::Written;
use super::writer::{Block, Writer, conversion, hex};
use tilecosim::coverage::Case;
use tilecosim::data::tile::Conversion;
use tilecosim::data::tile::Storage::Nd;
use tilecosim::num::DType::{S32, S64, U16, U32, U64};
use tilecosim::target::block_isa::tile::memory::Transfer::{self, *};

impl Writer<'_> {
    pub fn move_data(&mut self, case: &Case, transfer: Transfer) -> Written {
        match transfer {
            Load | LoadStrips => self.load_under_test(case),
            Store | StoreStrips => self.store_under_test(case),
            Prefetch => self.prefetch(case),
            Copy | CopyFromPeer | Relayout => self.copy(case, transfer),
            ToShared { .. } | FromShared { .. } | StoreQuarters => self.share(case, transfer),
            Gather { .. } | Scatter { .. } | CompareAndSwap => self.indexed(case, transfer),
        }
    }

    fn prefetch(&mut self, case: &Case) -> Written {
        let frame = self.any_frame(&[(case.types().0, Nd)])?;
        let scalars = vec!["DATA".into(), frame.cols.to_string()];
        let block = self.block(case);
        self.run(Block { dims: frame.dims(), scalars, ..block })
    }

    /// TMOV, and GMOV, which needs its source on all four PEs.
    fn copy(&mut self, case: &Case, transfer: Transfer) -> Written {
        let dtype = case.types().0;
        let layout = conversion(case);
        let frame = self.any_frame(&[(dtype, layout.from), (dtype, layout.to)])?;
        let result = frame.of((dtype, layout.to));
        // LinxISA reads any bytes in the first layout. PTO's Layout names the source's own.
        let source = if transfer == Relayout { frame.filled().of((dtype, Nd)) } else { result };
        let values = self.any_values(source);
        let all_pes = transfer == CopyFromPeer;
        let load = self.loader(source, &values, Conversion { from: Nd, to: source.storage });
        let sources = self.emit(Block { all_pes, ..load });
        let mut block = Block { sources, results: vec![result], all_pes, ..self.block(case) };
        match all_pes {
            true => block.scalars.push(hex(self.draft.below(4).into())),
            false => block.dims = frame.dims(),
        }
        self.run(block)
    }

    /// A shared tile never changes its shape, so each type and order has one of its own, of the
    /// least size.
    fn share(&mut self, case: &Case, transfer: Transfer) -> Written {
        let dtype = case.types().0;
        let storage = conversion(case).to;
        let writer = match transfer {
            ToShared { .. } => case,
            _ => self.helper("TMOV.L2S.PUBLISH", |it| {
                it.from == case.from && it.layout == case.layout
            })?,
        };
        let spec = self.narrow((4, 4), 4, &[(dtype, storage)])?.filled().of((dtype, storage));
        let id = 32 * storage as u8 + dtype.code();

        let values = self.any_values(spec);
        let load = self.loader(spec, &values, Conversion { from: Nd, to: storage });
        let sources = self.emit(Block { all_pes: true, ..load });
        let extra = Some(format!("B.IOS mask=1111, ->S{id}<{}B>", self.bytes(spec)));
        let block = Block { sources, extra, all_pes: true, ..self.block(writer) };
        self.emit(block);

        let read = |mask| Some(format!("B.IOS S{id}, mask={mask}"));
        let block = match transfer {
            ToShared { .. } => return Ok(()),
            // Only the first PE has its address in a register.
            StoreQuarters => Block {
                entry: self.entry(&case.operation),
                extra: read("1000"),
                ..self.storer(spec, conversion(case))
            },
            _ => Block {
                extra: read("1111"),
                results: vec![spec],
                all_pes: true,
                ..self.block(case)
            },
        };
        self.run(block)
    }

    /// MGATHER, MSCATTER and their variants. Lanes that write have addresses of their own.
    fn indexed(&mut self, case: &Case, transfer: Transfer) -> Written {
        let storage = conversion(case).to;
        let kind = (case.types().0, storage);
        let scatters = matches!(transfer, Scatter { .. });
        let masked = matches!(transfer, Gather { masked: true } | Scatter { masked: true });
        let index = if self.tiles_are_bytes() {
            U16
        } else {
            self.draft.random.pick(&[S32, U32, S64, U64])
        };
        let comparison = masked.then(|| self.helper("TCMP", |_| true)).transpose()?;
        let mut kinds = vec![kind, (index, storage)];
        kinds.extend(comparison.map(|comparison| (comparison.types().0, Nd)));
        let mut frame = self.any_frame(&kinds)?;
        if self.tiles_are_bytes() {
            // Under gather_offsets=u16, the rows of offsets have no gaps.
            frame.valid_cols = frame.cols;
        }
        let spec = frame.of(kind);
        let count = frame.count() as u32;

        let bits = self.carrier(kind.0).bits();
        let table = self.any_values(spec);
        let size = u64::from(bits / 8);
        let (region, start) = match scatters {
            true => ("RESULTS", self.reserve(u64::from(count) * size)),
            false => ("DATA", self.draft.array(bits, &table)),
        };
        let mut places = self.draft.shuffled(count);
        if matches!(transfer, Gather { .. }) {
            places.fill_with(|| self.draft.below(count));
        }
        let middle = if index.is_signed() { u64::from(count / 2) * size } else { 0 };
        let offsets = places.iter().map(|&place| (u64::from(place) * size).wrapping_sub(middle));
        let offsets: Vec<_> = offsets.collect();

        let mut sources = Vec::from_iter(scatters.then(|| self.load(spec, &table)));
        sources.push(self.load(frame.of((index, storage)), &offsets));
        if transfer == CompareAndSwap {
            let expected =
                places.iter().map(|&it| table[it as usize] ^ u64::from(self.draft.below(2)));
            let expected: Vec<_> = expected.collect();
            sources.extend([self.load(spec, &expected), self.load_any(spec)]);
        }
        sources.extend(comparison.map(|comparison| self.predicate(comparison, frame)).transpose()?);
        let block = Block {
            dims: frame.dims(),
            scalars: vec![format!("{region} + {:#x}", start + middle)],
            sources,
            results: if scatters { Vec::new() } else { vec![spec] },
            ..self.block(case)
        };
        self.run(block)
    }
}
