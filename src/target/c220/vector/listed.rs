//! The address registers VA0 to VA7, and VNCHWCONV, which transposes the blocks that they list
//! (rules G8 and G9).

use super::address::BLOCK_BYTES;
use crate::data::Bits;
use crate::data::record::Reg;
use crate::target::c220::logic::{both, deposit, field};
use crate::target::c220::machine::Execution;
use crate::target::c220::mnemonic::Half;
use crate::target::c220::register::address_halves;
use crate::target::c220::transfer::{Span, Transfer};
use crate::{Error, Result};

/// The blocks that two address registers list.
const LISTED: usize = 16;
const ENTRY_BITS: u32 = 16;
/// The bits of a byte address that an entry keeps.
const ADDRESS_FIELD: u64 = 0x3_ffe0;

impl Execution<'_> {
    /// The halves of the address register that operand `argument` names, or of the `later` one.
    fn halves(&self, argument: usize, later: u32) -> [Reg; 2] {
        address_halves(self.value(argument).value as u32 + later)
    }

    /// MOVEVA.
    pub(in crate::target::c220) fn set_addresses(&mut self) {
        let first_entry = self.value(1).value;
        let half = self.halves(0, 0)[first_entry as usize / 4];
        let mut entries = self.core.get(half);
        for (entry, argument) in (first_entry % 4..).zip([2, 3]) {
            let address = self.value(argument);
            if address.value & !address.unknown & !ADDRESS_FIELD != 0 {
                self.warn(format_args!(
                    "rule G8: only bits [17:5] of {:#x} are kept",
                    address.value
                ));
            }
            let block = both(address, |bits| (bits & ADDRESS_FIELD) / BLOCK_BYTES);
            entries = deposit(entries, block, entry * u64::from(ENTRY_BITS), ENTRY_BITS);
        }
        self.write(half, entries);
    }

    /// LDVA.
    pub(in crate::target::c220) fn load_addresses(&mut self) -> Result<()> {
        let block = self.known(1)?;
        let offset = self.mnemonic.from_half.offset();
        self.check_access("the source", block, offset + Half::BYTES, BLOCK_BYTES)?;
        for (half, offset) in self.halves(0, 0).into_iter().zip([offset, offset + 8]) {
            let entries = self.read_word(block.wrapping_add(offset), 8);
            self.write(half, entries);
        }
        Ok(())
    }

    /// The addresses of the 16 blocks that operand `argument` lists.
    fn listed_blocks(&self, argument: usize) -> Result<Vec<u64>> {
        let mut addresses = Vec::with_capacity(LISTED);
        for half in [self.halves(argument, 0), self.halves(argument, 1)].into_iter().flatten() {
            let Bits { value, unknown: 0 } = self.core.get(half) else {
                let name = self.name(argument);
                return Err(Error::unmodelled(format_args!("don't-cares in the list at {name}")));
            };
            addresses.extend(
                (0..4).map(|entry| field(value, entry * ENTRY_BITS, ENTRY_BITS) * BLOCK_BYTES),
            );
        }
        Ok(addresses)
    }

    /// VNCHWCONV.
    pub(super) fn transpose_listed(&mut self) -> Result<()> {
        let config = self.config()?;
        // The vendor documents that a single repeat adds each stride once, and not 0 times.
        let strides_added = match config >> 56 {
            0 => return Ok(()),
            1 => 1..2,
            repeats => 0..repeats,
        };
        let size = self.element_bytes() as usize;
        // Of 8-bit elements, only one half of each block takes part.
        let length = if size == 1 { Half::BYTES } else { BLOCK_BYTES };
        let destinations = self.listed_blocks(0)?;
        let sources = self.listed_blocks(1)?;
        let mut transfers = Vec::new();
        for added in strides_added {
            let spans = |blocks: &[u64], stride: u64, half: Half| -> Vec<_> {
                let offset = added * stride * BLOCK_BYTES + half.offset();
                blocks.iter().map(|&at| Span::new(at, offset, length)).collect()
            };
            let writes = spans(&destinations, field(config, 0, 16), self.mnemonic.to_half);
            let reads = spans(&sources, field(config, 16, 16), self.mnemonic.from_half);
            for (what, spans) in [("a destination block", &writes), ("a source block", &reads)] {
                let furthest = spans.iter().map(|span| span.at).max().unwrap_or_default();
                self.check_access(what, furthest, length, 1)?;
            }
            transfers.push(Transfer { steering: Vec::new(), reads, writes });
        }
        self.check_order(&transfers)?;
        // In every type the sources are the rows of a matrix, and the destinations hold its
        // transpose, end to end.
        let columns = length as usize / size;
        self.transfer(&transfers, |data| data.transposed(size, LISTED, columns));
        Ok(())
    }
}
