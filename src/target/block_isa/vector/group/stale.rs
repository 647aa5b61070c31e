//! The rules on which registers an instruction may read.

use super::Group;
use crate::isa::body;
use crate::settings::Permission;
use crate::target::block_isa::Stop;
use crate::target::block_isa::vector::bind::illegal;
use crate::target::block_isa::vector::execute::Block;
use crate::target::block_isa::vector::instruction::{Instruction, lanes_of, tag};

impl<const N: usize> Group<N> {
    /// Checks that the sources may be read, and releases those without `.reuse`. Says whether any
    /// of them, or the predicate, has unknown bits.
    #[inline(always)]
    pub fn take_sources(&mut self, instruction: &Instruction, block: &Block) -> Result<bool, Stop> {
        if self.tags & instruction.tag_mask != instruction.tags
            || self.empty & instruction.reads_shared != 0
        {
            self.take_stale(instruction, block)?;
        }
        self.tags &= !instruction.releases;
        Ok(self.doubtful & instruction.reads_shared != 0
            || self.unknown_vectors & instruction.reads_vectors != 0)
    }

    #[cold]
    fn take_stale(&mut self, instruction: &Instruction, block: &Block) -> Result<(), Stop> {
        let faults = block.launch.settings.vector.vector_stale_registers == Permission::Fault;
        let fault = |name: body::Source, rule: &str| {
            illegal(format_args!("{name} {rule} (setting vector_stale_registers)"))
        };
        if let Some(slot) =
            lanes_of(self.empty & instruction.reads_shared).next().filter(|_| faults)
        {
            let name = body::Source::Scalar { queue: slot as u8 / 4, distance: slot as u8 % 4 };
            return Err(fault(name, "has not been written"));
        }
        for slot in lanes_of(instruction.reads_vectors.into()) {
            let [found, wanted] =
                [self.tags, instruction.tags].map(|tags| tags >> (4 * slot) & 0xf);
            let (queue, distance) = (slot as u8 / 4, slot as u8 % 4);
            let name = body::Source::Vector { queue, distance, reuse: false };
            let is_written = self.written_vectors >> slot & 1 == 1;
            if found == wanted {
                continue;
            } else if wanted != tag::IMPOSSIBLE && (found ^ wanted) & tag::BRIDGED != 0 {
                return Err(illegal(format_args!("{name}: a .brg load must feed one .brg store")));
            } else if faults && !is_written {
                return Err(fault(name, "has not been written"));
            } else if faults && found == 0 {
                return Err(fault(
                    name,
                    "was released by an instruction that read it without .reuse",
                ));
            } else if faults {
                let rule =
                    format!("was written with {} bits, and must be read so", tag::width(found));
                return Err(fault(name, &rule));
            } else if !is_written {
                self.unknown_rows[self.row(slot as u8)] = [u64::MAX; N];
                self.unknown_vectors |= 1 << slot;
            }
        }
        Ok(())
    }
}
