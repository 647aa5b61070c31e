//! What the model expects, for benches that keep their own scoreboard.

use std::borrow::Cow;

use super::Cosim;
use crate::Result;
use crate::data::record::{Channel, Effects, Field};

impl Cosim {
    /// The value that an open tag should report and its don't-care bits, if it has that value.
    pub fn predict(&self, tag: u64, field: Field) -> Result<Option<(u64, u64)>> {
        let expected = self.expected(tag)?;
        let bits = expected.field(field).or((field == Field::Flags).then(|| 0.into()));
        Ok(bits.map(|bits| (bits.value, bits.unknown)))
    }

    /// The register writes of an open tag, in order: number, value and don't-care bits.
    pub fn predict_regs(&self, tag: u64) -> Result<Vec<(u32, u64, u64)>> {
        let expected = self.expected(tag)?;
        Ok(expected.regs.iter().map(|w| (w.reg.0, w.bits.value, w.bits.unknown)).collect())
    }

    /// Calls `each` with every run of bytes that an open tag should report on a channel: address or
    /// offset, bytes, and their don't-care bits, which are empty if there are none.
    pub fn predict_data(
        &self,
        tag: u64,
        channel: Channel,
        mut each: impl FnMut(u64, &[u8], &[u8]),
    ) -> Result<()> {
        let expected = self.expected(tag)?;
        for (_, run) in expected.data().filter(|(on, _)| *on == channel) {
            each(run.at, run.bytes, run.unknown);
        }
        Ok(())
    }

    #[doc(hidden)]
    pub fn expected(&self, tag: u64) -> Result<Cow<'_, Effects>> {
        let expected = self.board.expected(tag)?;
        Ok(match self.board.selected_pe() {
            pe if pe == 0 || self.board.has_streams() => expected,
            pe => Cow::Owned(expected.of_pe(pe).clone()),
        })
    }
}
