//! The calls for instructions whose reference is the bench's.

use super::{Cosim, Status};
use crate::Result;
use crate::base::text::Hex;
use crate::data::record::{Channel, Declaration, Field, Setup};
use crate::data::{Bits, ByteRun};
use crate::formats::trace::Event;

impl Cosim {
    /// Declares the words of `length` bytes for which `word & mask == bits` as the bench's own, be
    /// they standard instructions or not. Each step of one needs an answer before its tag is
    /// complete: the `expect_` calls, or [`adopt`](Self::adopt).
    pub fn declare_word(&mut self, bits: u64, mask: u64, name: &str, length: u32) -> Result<()> {
        let (bits, mask) = (Hex(bits), Hex(mask));
        let declaration = Declaration { name: name.into(), bits, mask, length, like: None };
        self.set_up(Setup::Declare(declaration)).map(drop)
    }

    /// Declares the tile operation with this code in `unit`, which is `tepl`, `tlsu` or `cube`, as
    /// the bench's own. `like` is empty, or names the standard operation whose operands and result
    /// shapes it has. The answer goes to the tag of the block's BSTART.
    pub fn declare_tile_operation(
        &mut self,
        unit: &str,
        code: u32,
        name: &str,
        like: &str,
    ) -> Result<()> {
        let declaration = Declaration::of_tile_operation(self.isa(), unit, code, name, like)?;
        self.set_up(Setup::Declare(declaration)).map(drop)
    }

    /// Gives one value that an instruction of the bench's own must produce. `unknown` marks
    /// don't-care bits.
    pub fn expect_value(
        &mut self,
        tag: u64,
        field: Field,
        value: u64,
        unknown: u64,
    ) -> Result<Status> {
        let event = || {
            let unknown = (unknown != 0).then_some(Hex(unknown));
            Event::ExpectValue { tag: Hex(tag), field, value: Hex(value), unknown }
        };
        self.call(event, |board| board.expect(tag, |it| it.report(field, Bits { value, unknown })))
    }

    /// Gives bytes that an instruction of the bench's own must produce. `unknown` marks don't-care
    /// bits, and is empty or as long as `bytes`.
    pub fn expect_data(
        &mut self,
        tag: u64,
        channel: Channel,
        at: u64,
        bytes: &[u8],
        unknown: &[u8],
    ) -> Result<Status> {
        let run = ByteRun { at, bytes, unknown };
        self.call(
            || Event::ExpectData { tag: Hex(tag), channel, data: run.into() },
            |board| {
                board.admit_expected(bytes.len())?;
                board.expect(tag, |expected| expected.report_data(channel, run))
            },
        )
    }

    /// Makes the model take the results of an instruction of the bench's own from the DUT. They are
    /// never counted as compared.
    pub fn adopt(&mut self, tag: u64) -> Result<Status> {
        self.call(|| Event::Adopt { tag: Hex(tag) }, |board| board.adopt_results(tag))
    }

    /// If `tag` is one of the bench's own instructions and lacks an answer: the tag, the name and the
    /// word of the oldest that does. The backdoor then reads the operands of that one.
    pub fn unanswered(&self, tag: u64) -> Option<(u64, &'static str, u64)> {
        self.board.unanswered(tag)
    }
}
