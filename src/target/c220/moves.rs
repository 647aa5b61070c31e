//! Data moves between global memory and the buffer, and within the buffer (rules T1 to T4).
//! A move is a number of bursts of one length, with a gap after each.

use super::logic::field;
use super::machine::{BUFFER_BYTES, Execution, GLOBAL};
use super::register::MOV_PAD_VAL;
use super::spellings::Route;
use super::transfer::{Data, Span, Transfer, dense_grid};
use super::vector::BLOCK_BYTES;
use crate::{Error, Result};

/// The source or the destination of a move.
#[derive(Clone, Copy)]
struct Side {
    is_global: bool,
    /// The bytes of one burst.
    length: u64,
    /// The bytes from the start of one burst to the start of the next.
    stride: u64,
}

impl Side {
    /// Bursts in the buffer start on a block, and their gaps count blocks.
    fn in_blocks(is_global: bool, length: u64, gap: u64) -> Self {
        Self { is_global, length, stride: length.next_multiple_of(BLOCK_BYTES) + gap * BLOCK_BYTES }
    }

    fn global_bytes(length: u64, gap: u64) -> Self {
        Self { is_global: true, length, stride: length + gap }
    }
}

impl Execution<'_> {
    /// A move of whole blocks (rule T1).
    pub(super) fn move_blocks(&mut self, route: Route) -> Result<()> {
        let config = self.known(2)?;
        let bursts = field(config, 4, 12);
        let length = field(config, 16, 16) * BLOCK_BYTES;
        if bursts == 0 || length == 0 {
            return Ok(());
        }
        let from = Side::in_blocks(route == Route::GlobalToBuffer, length, field(config, 32, 16));
        let to = Side::in_blocks(route == Route::BufferToGlobal, length, field(config, 48, 16));
        let transfers = self.plan_bursts(bursts, from, to)?;
        if route == Route::BufferToBuffer {
            self.check_disjoint("T1", &transfers)?;
        }
        self.transfer(&transfers, |data| data);
        Ok(())
    }

    /// A move of any number of elements, which is padded on its way into the buffer (rules T2
    /// to T4).
    pub(super) fn move_bytes(&mut self, route: Route) -> Result<()> {
        self.describe_types();
        let config = self.known(2)?;
        let gaps = self.known(3)?;
        let size = self.element_bytes();
        let bursts = field(config, 4, 12);
        let length = field(config, 16, 21);
        let [left, right] = [48, 54].map(|low| field(config, low, 6));
        let [from_gap, to_gap] = [0, 32].map(|low| field(gaps, low, 32));
        if bursts == 0 || length == 0 {
            return Ok(());
        }
        if !length.is_multiple_of(size) {
            // There is no way to run this as written, so `bad_access` does not apply.
            return Err(Error::usage(format_args!(
                "rule T2: a length of {length} bytes is not a multiple of the element's {size}"
            )));
        }
        let is_padded = left + right > 0;

        if route == Route::BufferToGlobal {
            if is_padded {
                self.bad_access("rule T4: a move out of the buffer has no padding (Xm[59:48])")?;
            }
            let from = Side::in_blocks(false, length, from_gap);
            let transfers = self.plan_bursts(bursts, from, Side::global_bytes(length, to_gap))?;
            self.transfer(&transfers, |data| data);
            return Ok(());
        }

        let widest = left.max(right) * size;
        if widest > BLOCK_BYTES {
            self.bad_access(format_args!("rule T2: a padding of {widest} bytes is more than 32"))?;
        }
        let written = (length + (left + right) * size).next_multiple_of(BLOCK_BYTES);
        let to = Side::in_blocks(false, written, to_gap);
        let transfers = self.plan_bursts(bursts, Side::global_bytes(length, from_gap), to)?;
        let padding = self.core.get(MOV_PAD_VAL);
        // The elements after the data: the right padding, then filler to the end of the block.
        let tail = ((written - length) / size - left) as usize;
        let size = size as usize;
        self.transfer(&transfers, |data| {
            let mut burst = Data::repeated(padding, size, left as usize);
            burst.append(&data);
            burst.append(&match is_padded {
                true => Data::repeated(padding, size, tail),
                false => data.picked(size, std::iter::repeat_n(0, tail)),
            });
            burst
        });
        Ok(())
    }

    /// Checks both sides, and gives a transfer for each burst. There is at least one.
    fn plan_bursts(&mut self, bursts: u64, from: Side, to: Side) -> Result<Vec<Transfer>> {
        let total = bursts * to.length;
        if total > BUFFER_BYTES {
            return Err(Error::usage(format_args!(
                "rule V0: {total} bytes of bursts do not fit the buffer"
            )));
        }
        let destination = self.first_burst("the destination", 0, bursts, to)?;
        let source = self.first_burst("the source", 1, bursts, from)?;
        let dtype = self.mnemonic.to;
        self.step.own.grid = Some(dense_grid(dtype, destination, bursts, to.length, to.stride));
        let burst = |number| {
            let read = Span::new(source, number * from.stride, from.length);
            Transfer::new(read, Span::new(destination, number * to.stride, to.length))
        };
        Ok((0..bursts).map(burst).collect())
    }

    /// The address in operand `argument`, as the record gives it, once its bursts are checked.
    fn first_burst(&mut self, what: &str, argument: usize, bursts: u64, side: Side) -> Result<u64> {
        let at = self.known(argument)?;
        let length = (bursts - 1) * side.stride + side.length;
        if !side.is_global {
            self.check_access(what, at, length, BLOCK_BYTES)?;
            return Ok(at);
        }
        if (at | GLOBAL).checked_add(length - 1).is_none() {
            return Err(Error::limit(format_args!(
                "rule T0: {what} spans {length} bytes from {at:#x}, past the end of global memory"
            )));
        }
        Ok(at | GLOBAL)
    }
}
