//! The calls for a core with several PEs, other masters, or instructions that execute again.

use super::{Cosim, Status};
use crate::Result;
use crate::base::text::Hex;
use crate::data::ByteRun;
use crate::data::record::Setup;
use crate::formats::trace::Event;

impl Cosim {
    /// Makes the calls that follow be about one PE. With the setting `streams`, that holds for every
    /// call about a tag, a register or a tile. With `pes`, it holds for a tile block's results.
    pub fn select_pe(&mut self, pe: u32) -> Result<Status> {
        let pe = self.board.check_pe(pe).map_err(|error| self.refuse(error))?;
        if pe == self.board.selected_pe() {
            return Ok(if self.board.is_stopped() { Status::Stopped } else { Status::Ok });
        }
        self.board.select_pe(pe);
        self.conclude(|| Event::SelectPe { pe }, self.board.is_stopped())
    }

    /// Makes a change of one PE's state on that of every stream.
    pub(super) fn set_up_each_stream(&mut self, setup: Setup) -> Result<()> {
        if !self.board.has_streams() || !setup.is_of_one_pe() {
            return self.set_up(setup).map(drop);
        }
        let selected = self.board.selected_pe();
        for pe in 0..self.board.stream_count() as u32 {
            self.select_pe(pe).and_then(|_| self.set_up(setup.clone())).map(drop)?;
        }
        self.select_pe(selected.into()).map(drop)
    }

    /// Reports that another master writes memory now. A load may see any value that each byte held
    /// while the load was in flight. `unknown` marks don't-care bits, and is empty or as long as
    /// `bytes`. This needs the setting `other_masters`.
    pub fn outside_write(&mut self, address: u64, bytes: &[u8], unknown: &[u8]) -> Result<Status> {
        let setup = || Setup::OutsideWrite(ByteRun { at: address, bytes, unknown }.into());
        self.call(|| Event::Setup(setup()), |board| board.setup(setup()))
    }

    /// Reports that an instruction begins to execute, before or after its step. Without this call it
    /// is in flight from its first result or its step, whichever comes first.
    pub fn issue(&mut self, tag: u64) -> Result<Status> {
        self.call(|| Event::Issue { tag: Hex(tag) }, |board| board.issue(tag))
    }

    /// Discards what a tag has delivered so far, because the DUT executes its instruction again.
    pub fn replay(&mut self, tag: u64) -> Result<Status> {
        self.call(
            || Event::Replay { tag: Hex(tag) },
            |board| {
                board.replay(tag);
                Ok(())
            },
        )
    }
}
