//! Patterns, histograms and sorts.

use super::Written;
use super::writer::{Block, Writer, hex};
use tilecosim::coverage::Case;
use tilecosim::data::tile::Storage::Nd;
use tilecosim::num;
use tilecosim::num::DType::{U8, U16, U32};
use tilecosim::target::block_isa::tile::special::Special::{self, *};

const BINS: u32 = 256;

impl Writer<'_> {
    pub fn special(&mut self, case: &Case, special: Special) -> Written {
        match special {
            Sequence | Triangle => self.pattern(case, special),
            Histogram | HistogramOfBytes => self.histogram(case, special),
            Quantize | Dequantize => self.convert(case),
            Sort => self.sort(case),
            Merge => self.merge(case),
            Partial(_) => self.unite(case),
            VectorState => unreachable!("it is not modelled, so it has no case"),
        }
    }

    /// TCI and TTRI.
    fn pattern(&mut self, case: &Case, special: Special) -> Written {
        let kind = (case.types().0, Nd);
        let (rows, cols) = self.extent(&[kind]);
        let (rows, first) = match special {
            Sequence => (1, self.draft.operands.any(kind.0)),
            _ => (rows, u64::from(self.draft.below(rows + cols + 1)).wrapping_sub(rows.into())),
        };
        let result = self.spec((rows, cols), kind)?;
        let scalars = vec![hex(first), hex(self.draft.below(2).into())];
        let block = self.block(case);
        self.run(Block { dims: result.frame.dims(), scalars, results: vec![result], ..block })
    }

    fn histogram(&mut self, case: &Case, special: Special) -> Written {
        let (from, to) = case.types();
        let (rows, cols) = (self.draft.up_to(2), self.draft.up_to(200));
        let result = self.narrow((rows, BINS), BINS, &[(to, Nd)])?.of((to, Nd));
        let source = self.spec((rows, cols), (from, Nd))?;
        let filter = self.spec((3, 1), (U8, Nd))?;
        let top = from.bits() / 8 - 1;
        let byte = self.draft.below(top + 1);
        let prefix = self.any_values(filter);

        // Most elements pass the filter: their bytes above the counted one are the filter's.
        let mut values = self.any_values(source);
        for (index, value) in values.iter_mut().enumerate().filter(|_| !self.draft.one_in(4)) {
            for higher in 0..top - byte {
                let row = if from == U16 { index / cols as usize } else { higher as usize };
                let place = 8 * (top - higher);
                *value = *value & !(0xff << place) | prefix[row] << place;
            }
        }
        let sources = vec![self.load(source, &values), self.load(filter, &prefix)];
        let dims = if special == HistogramOfBytes { source.frame.dims() } else { Vec::new() };
        let mut block = self.block(case);
        block.attributes.byte_id = Some(byte);
        self.run(Block { dims, sources, results: vec![result], ..block })
    }

    fn sort(&mut self, case: &Case) -> Written {
        let kinds = [(case.types().0, Nd), (U32, Nd)];
        let frame = self.any_frame(&kinds)?;
        let keys = self.keys(kinds[0].0, frame.count());
        let block = Block {
            dims: if self.draft.one_in(2) { vec![self.draft.up_to(64)] } else { Vec::new() },
            scalars: vec![hex(self.draft.below(2).into())],
            sources: vec![self.load(frame.of(kinds[0]), &keys)],
            results: kinds.map(|kind| frame.of(kind)).into(),
            ..self.block(case)
        };
        self.run(block)
    }

    /// TMRGSORT, whose sources are in order already, with their NaNs last.
    fn merge(&mut self, case: &Case) -> Written {
        let kind @ (dtype, _) = (case.types().0, Nd);
        let lengths = [(); 2].map(|()| self.draft.up_to(32));
        let descending = self.draft.one_in(2);
        let total = lengths[0] + lengths[1];
        let results = vec![self.narrow((1, total), total, &[kind])?.of(kind)];
        let mut sources = Vec::new();
        for length in lengths {
            let spec = self.spec((1, length), kind)?;
            let mut keys = self.keys(dtype, length as usize);
            keys.sort_by(|&a, &b| {
                let order = num::total_order(dtype, a, b);
                let nans = num::is_nan(dtype, a).cmp(&num::is_nan(dtype, b));
                nans.then(if descending { order.reverse() } else { order })
            });
            sources.push(self.load(spec, &keys));
        }
        let block = self.block(case);
        self.run(Block { scalars: vec![hex(descending.into())], sources, results, ..block })
    }
}
