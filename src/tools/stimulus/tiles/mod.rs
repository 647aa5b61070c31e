//! Tile blocks for PTO and LinxISA. Each case loads its operands, runs, and stores its results.

mod cases;
mod lanes;
mod memory;
mod products;
mod rearrange;
mod special;
mod transfer;
mod writer;

use super::draft::Draft;
use super::generate::{self, Obstacle};
use super::{Case, Stimulus};
pub use cases::cases;
use tilecosim::Result;
use tilecosim::coverage::lane::is_product;
use tilecosim::program::Segment;
pub use writer::Writer;

type Outcome<T = ()> = Result<T, Obstacle>;

/// The data and the results each start at a multiple of this.
const REGION_BYTES: u64 = 0x1_0000;

impl generate::Writer for Writer<'_> {
    fn draft(&mut self) -> &mut Draft {
        &mut self.draft
    }

    fn write(&mut self, case: &Case) -> Outcome {
        let name = &*case.operation;
        let recipe = match name {
            "TLOAD" | "TSTORE" => Self::transfer,
            "TPREFETCH" => Self::prefetch,
            "TMOV" | "GMOV" => Self::copy,
            "TCVT" | "TQUANT" | "TDEQUANT" => Self::convert,
            "ACCCVT" => Self::drain,
            "TSEL" | "TSELS" => Self::select,
            "TCI" | "TTRI" => Self::pattern,
            "THISTOGRAM" => Self::histogram,
            "TSORT" => Self::sort,
            "TMRGSORT" => Self::merge,
            "TCONCAT" | "TEXTRACT" | "TINSERT" | "TFILLPAD" | "TTRANS" => Self::window,
            "TGATHER" | "TSCATTER" => Self::permute,
            _ if cases::is_shared(name) => Self::share,
            _ if is_product(name) && self.linx => Self::linx_product,
            _ if is_product(name) => Self::pto_product,
            _ if name.starts_with('M') => Self::indexed,
            _ if name.starts_with("TPART") => Self::unite,
            _ if name.contains("EXPAND") => Self::map,
            _ if name.starts_with("TROW") || name.starts_with("TCOL") => Self::reduce,
            _ => Self::map,
        };
        recipe(self, case)
    }

    fn finish(mut self: Box<Self>) -> Result<Stimulus> {
        self.draft.line("BSTOP");
        let Draft { code, data, data_text, .. } = self.draft;
        let after = |start: u64, bytes: u64| (start + bytes + 1).next_multiple_of(REGION_BYTES);
        let (origin, data_at) = (self.origin, after(self.origin, self.code_bytes));
        let results_at = after(data_at, data.len() as u64);
        let (title, code) = code.split_once('\n').unwrap_or_default();
        Ok(Stimulus {
            code: format!(
                "{title}\n.equ DATA, {data_at:#x}\n.equ RESULTS, {results_at:#x}\n\
                 .org {origin:#x}\n{code}"
            ),
            data: Segment::new(data_at, data)?,
            data_text: format!(".data\n.org DATA\n{data_text}"),
        })
    }
}
