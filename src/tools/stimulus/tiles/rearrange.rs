//! PTO's operations that move elements within tiles.

use super::Written;
use super::writer::{Block, Frame, Writer, conversion, hex};
use tilecosim::coverage::Case;
use tilecosim::data::tile::Storage::Nd;
use tilecosim::num::DType::{S16, S32, S64, U16, U32, U64};
use tilecosim::target::block_isa::tile::rearrange::Rearrangement::{self, *};

impl Writer<'_> {
    pub fn rearrange(&mut self, case: &Case, rearrangement: Rearrangement) -> Written {
        match rearrangement {
            Transpose | Concatenate | Extract | Insert | FillPadding => {
                self.window(case, rearrangement)
            }
            Gather | Scatter => self.permute(case, rearrangement == Gather),
            ImageToColumns => unreachable!("no program can run it, so it has no case"),
        }
    }

    /// The operations that move whole rectangles.
    fn window(&mut self, case: &Case, rearrangement: Rearrangement) -> Written {
        let dtype = case.types().0;
        let layout = conversion(case);
        let (source, result) = ((dtype, layout.from), (dtype, layout.to));
        let whole @ (rows, cols) = self.extent(&[source]);
        let part = (self.draft.up_to(rows), self.draft.up_to(cols));
        let corner = [rows - part.0, cols - part.1].map(|room| self.draft.below(room + 1).into());
        let (sources, result, scalars) = match rearrangement {
            Transpose => {
                (vec![self.spec(whole, source)?], self.spec((cols, rows), result)?, vec![])
            }
            Concatenate => {
                let sides = vec![self.spec(whole, source)?, self.spec((rows, part.1), source)?];
                (sides, self.spec((rows, cols + part.1), result)?, vec![])
            }
            Extract => (vec![self.spec(whole, source)?], self.spec(part, result)?, corner.into()),
            Insert => {
                let old = self.spec(whole, result)?;
                (vec![old, self.spec(part, source)?], old, corner.into())
            }
            _ => {
                let frame = self.frame(whole, &[source, result])?;
                let inner = Frame { valid_rows: part.0, valid_cols: part.1, ..frame };
                (vec![inner.of(source)], frame.of(result), vec![self.draft.operands.any(dtype)])
            }
        };
        let block = Block {
            dims: result.frame.dims(),
            scalars: scalars.into_iter().map(hex).collect(),
            sources: sources.into_iter().map(|spec| self.load_any(spec)).collect(),
            results: vec![result],
            ..self.block(case)
        };
        self.run(block)
    }

    /// TGATHER and TSCATTER. No two indices of a scatter's column are the same.
    fn permute(&mut self, case: &Case, gathers: bool) -> Written {
        let dtype = case.types().0;
        let layout = conversion(case);
        let index = (self.draft.random.pick(&[S16, U16, S32, U32, S64, U64]), Nd);
        let (many, cols) = self.extent(&[(dtype, Nd), index]);
        let few = self.draft.up_to(many);
        let (source_rows, result_rows) = if gathers { (many, few) } else { (few, many) };
        let source = self.spec((source_rows, cols), (dtype, layout.from))?;
        let result = self.spec((result_rows, cols), (dtype, layout.to))?;
        let indices = self.spec((few, cols), index)?;

        let columns: Vec<_> = (0..cols).map(|_| self.draft.shuffled(many)).collect();
        let rows = (0..few as usize).flat_map(|row| columns.iter().map(move |column| column[row]));
        let rows = rows.map(|row| if gathers { self.draft.below(many) } else { row }.into());
        let rows: Vec<_> = rows.collect();
        let sources = vec![self.load_any(source), self.load(indices, &rows)];
        let block = self.block(case);
        self.run(Block { dims: result.frame.dims(), sources, results: vec![result], ..block })
    }
}
