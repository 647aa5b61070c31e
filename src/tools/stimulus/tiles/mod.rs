//! Tile blocks for PTO and LinxISA. Each case loads its operands, runs, and stores its results.

pub mod body;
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
use tilecosim::Result;
use tilecosim::program::Segment;
use tilecosim::target::block_isa::tile::Family;
use tilecosim::target::block_isa::tile::map::Map;
use tilecosim::target::block_isa::tile::memory::Transfer;
use tilecosim::target::block_isa::tile::product::Matrix;
pub use writer::Writer;

/// What was written, or why the limits leave no way to write it.
type Written<T = ()> = Result<T, Obstacle>;

/// The data and the results each start at a multiple of this.
const REGION_BYTES: u64 = 0x1_0000;

impl generate::Writer for Writer<'_> {
    fn draft(&mut self) -> &mut Draft {
        &mut self.draft
    }

    fn write(&mut self, case: &Case) -> Written {
        let Some(entry) = self.catalogue.find(&case.operation) else {
            return self.vector_block(case);
        };
        match entry.family {
            Family::Map(map @ Map::Lanes(..)) => self.map(case, map),
            Family::Map(Map::Compare(_)) => self.compare(case),
            Family::Map(map @ Map::Select(_)) => self.select(case, map),
            Family::Map(Map::Convert) => self.convert(case),
            Family::Reduce(reduction) => self.reduce(case, reduction.axis),
            Family::Matrix(Matrix::Product(variant)) => self.product(case, variant),
            Family::Matrix(Matrix::ProductToAcc(variant)) => self.product_to_acc(case, variant),
            Family::Matrix(Matrix::ConvertAcc) => self.drain(case),
            Family::Memory(transfer) => self.move_data(case, transfer),
            Family::Rearrange(rearrangement) => self.rearrange(case, rearrangement),
            Family::Special(special) => self.special(case, special),
        }
    }

    /// Two kinds of case were not written by version 0.1: a Layout on a shared tile, and the slope
    /// that makes plain integer sums round. They come last, so that a seed keeps its program.
    fn comes_last(&self, case: &Case) -> bool {
        let Some(entry) = self.catalogue.find(&case.operation) else { return false };
        match entry.family {
            Family::Memory(
                Transfer::ToShared { .. } | Transfer::FromShared { .. } | Transfer::StoreQuarters,
            ) => case.layout.is_some(),
            Family::Matrix(Matrix::Product(_)) => products::rounds_integer_sums(case),
            _ => false,
        }
    }

    fn finish(mut self: Box<Self>) -> Result<Stimulus> {
        self.draft.line("BSTOP");
        let Draft { code, data, data_text, .. } = self.draft;
        let after = |start: u64, bytes: u64| (start + bytes + 1).next_multiple_of(REGION_BYTES);
        let origin = self.origin;
        let data_at = after(origin, self.code_bytes);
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
