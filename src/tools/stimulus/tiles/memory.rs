//! Copies, shared tiles, prefetches, gathers and scatters.

use super::Outcome;
use super::writer::{Block, Writer, conversion, hex};
use tilecosim::coverage::Case;
use tilecosim::data::tile::Conversion;
use tilecosim::data::tile::Storage::Nd;
use tilecosim::num::DType::{S32, S64, U16, U32, U64};

impl Writer<'_> {
    pub fn prefetch(&mut self, case: &Case) -> Outcome {
        let frame = self.any_frame(&[(case.types().0, Nd)])?;
        let scalars = vec!["DATA".into(), frame.cols.to_string()];
        let block = self.block(case);
        self.run(Block { dims: frame.dims(), scalars, ..block })
    }

    /// TMOV, and GMOV, which needs its source on all four PEs.
    pub fn copy(&mut self, case: &Case) -> Outcome {
        let (dtype, layout) = (case.types().0, conversion(case));
        let frame = self.any_frame(&[(dtype, layout.from), (dtype, layout.to)])?;
        let result = frame.of((dtype, layout.to));
        // LinxISA reads any bytes in the first layout. PTO's Layout names the source's own.
        let source = if self.linx { frame.filled().of((dtype, Nd)) } else { result };
        let (values, all_pes) = (self.any_values(source), case.operation == "GMOV");
        let load = self.loader(source, &values, Conversion { from: Nd, to: source.storage });
        let sources = self.emit(Block { all_pes, ..load });
        let mut block = Block { sources, results: vec![result], all_pes, ..self.block(case) };
        match all_pes {
            true => block.scalars.push(hex(self.draft.below(4).into())),
            false => block.dims = frame.dims(),
        }
        self.run(block)
    }

    /// A shared tile never changes its shape, so each type has one of its own, of the least size.
    pub fn share(&mut self, case: &Case) -> Outcome {
        let (name, kind @ (dtype, _)) = (&*case.operation, (case.types().0, Nd));
        let writes = name.starts_with("TMOV.L2S");
        let writer =
            if writes { case } else { self.helper("TMOV.L2S.PUBLISH", |it| it.from == case.from)? };
        let (spec, id) = (self.narrow((4, 4), 4, &[kind])?.filled().of(kind), dtype.code());

        let values = self.any_values(spec);
        let load = self.loader(spec, &values, Conversion::NORM);
        let sources = self.emit(Block { all_pes: true, ..load });
        let extra = Some(format!("B.IOS mask=1111, ->S{id}<{}B>", self.bytes(spec)));
        let block = Block { sources, extra, all_pes: true, ..self.block(writer) };
        self.emit(block);

        let read = |mask| Some(format!("B.IOS S{id}, mask={mask}"));
        let block = match name {
            _ if writes => return Ok(()),
            // Only the first PE has its address in a register.
            "TSTORE.SPART" => Block {
                row: self.bare(name, dtype).row,
                extra: read("1000"),
                ..self.storer(spec, Conversion::NORM)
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
    pub fn indexed(&mut self, case: &Case) -> Outcome {
        let (name, storage) = (&*case.operation, conversion(case).to);
        let (kind, scatters) = ((case.types().0, storage), name.starts_with("MSCATTER"));
        let index = if self.linx { U16 } else { self.draft.random.pick(&[S32, U32, S64, U64]) };
        let comparison =
            name.ends_with("_MASK").then(|| self.helper("TCMP", |_| true)).transpose()?;
        let mut kinds = vec![kind, (index, storage)];
        kinds.extend(comparison.map(|comparison| (comparison.types().0, Nd)));
        let mut frame = self.any_frame(&kinds)?;
        if self.linx {
            // Under gather_offsets=u16, the rows of offsets have no gaps.
            frame.valid_cols = frame.cols;
        }
        let (spec, count) = (frame.of(kind), frame.count() as u32);

        let (bits, table) = (self.carrier(kind.0).bits(), self.any_values(spec));
        let size = u64::from(bits / 8);
        let (region, start) = match scatters {
            true => ("RESULTS", self.reserve(u64::from(count) * size)),
            false => ("DATA", self.draft.array(bits, &table)),
        };
        let mut places = self.draft.shuffled(count);
        if matches!(name, "MGATHER" | "MGATHER_MASK") {
            places.fill_with(|| self.draft.below(count));
        }
        let middle = if index.is_signed() { u64::from(count / 2) * size } else { 0 };
        let offsets = places.iter().map(|&place| (u64::from(place) * size).wrapping_sub(middle));
        let offsets: Vec<_> = offsets.collect();

        let mut sources = Vec::from_iter(scatters.then(|| self.load(spec, &table)));
        sources.push(self.load(frame.of((index, storage)), &offsets));
        if name == "MGATHER_CAS" {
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
