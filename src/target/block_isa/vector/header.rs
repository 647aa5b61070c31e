//! What the header of a vector block has beyond that of a tile block.

use crate::isa::body::{NO_DESTINATION, STACK};
use crate::isa::{Decoded, Field};
use crate::target::block_isa::{FaultKind, Stop};

const MAX_INPUTS: usize = 12;
const MAX_OUTPUTS: usize = 4;

#[derive(Clone, Debug)]
pub struct VectorHeader {
    /// VPAR, VSEQ, MPAR or MSEQ.
    pub name: &'static str,
    /// VS8: the body has only the queues `vt` and `vu`.
    pub has_two_queues: bool,
    /// The global registers that become `ri0` onwards, and `ro0` onwards.
    pub inputs: Vec<u8>,
    pub outputs: Vec<u8>,
    /// The bytes of each group's stack.
    pub stack: Option<usize>,
    /// The address of the body, while B.TEXT runs.
    pub body: Option<u64>,
}

impl VectorHeader {
    pub fn start(word: &Decoded) -> Result<Self, Stop> {
        let mode = word.field(Field::Mode).unwrap_or(1);
        if mode > 1 {
            return Err(FaultKind::IllegalInstruction.because("VS32 and VS64 are reserved"));
        }
        Ok(Self {
            name: word.form.mnemonic.rsplit('.').next().unwrap_or_default(),
            has_two_queues: mode == 0,
            inputs: Vec::new(),
            outputs: Vec::new(),
            stack: None,
            body: None,
        })
    }

    pub fn reaches_memory(&self) -> bool {
        self.name.starts_with('M')
    }

    pub fn is_parallel(&self) -> bool {
        self.name.ends_with("PAR")
    }

    /// Takes its own part of a header word, and gives the rest, if any, for the tile header.
    pub fn take(&mut self, word: Decoded) -> Result<Option<Decoded>, Stop> {
        let too_many = |limit, what| {
            FaultKind::BundleControl.because(format_args!("a vector block may have {limit} {what}"))
        };
        if word.form.has(Field::RegDst) {
            // Register zero marks a slot that is not used.
            let used =
                |field: &Field| Some(word.get(*field) as u8).filter(|&register| register != 0);
            self.inputs
                .extend([Field::RegSrc0, Field::RegSrc1, Field::RegSrc2].iter().filter_map(used));
            self.outputs.extend(used(&Field::RegDst));
            return match (self.inputs.len() > MAX_INPUTS, self.outputs.len() > MAX_OUTPUTS) {
                (true, _) => Err(too_many(MAX_INPUTS, "input registers")),
                (_, true) => Err(too_many(MAX_OUTPUTS, "output registers")),
                _ => Ok(None),
            };
        }
        if word.field(Field::DstTile) != Some(STACK) {
            return Ok(Some(word));
        }
        let bytes = match word.get(Field::SizeCode) {
            0 => 0,
            code => 16 << code,
        };
        if self.stack.replace(bytes).is_some() {
            return Err(too_many(1, "stack"));
        }
        Ok(Some(Decoded { word: word.form.set(Field::DstTile, NO_DESTINATION, word.word), ..word }))
    }
}
