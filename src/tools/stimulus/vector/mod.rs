//! Instructions for the c220 vector core. Registers are set with MOV, MOVEMASK and MOVEVA alone.

mod moves;
mod rearrange;
mod scalar;
mod variants;
mod vectors;

use std::collections::BTreeMap;

use super::draft::Draft;
use super::generate::{self, Obstacle};
use super::lane::Lane;
use super::{Case, Stimulus};
use tilecosim::num::DType;
use tilecosim::program::Segment;
use tilecosim::settings::Settings;
use tilecosim::target::c220::{Action, BUFFER_BYTES, Function, Group, Rearrangement};
use tilecosim::{Error, Result};
use variants::Variant;
pub use variants::cases;

/// Results share the top of the buffer, and the data has the rest.
const RESULTS: u64 = BUFFER_BYTES - 0x4000;

pub struct Writer<'a> {
    draft: Draft,
    settings: &'a Settings,
    variants: BTreeMap<Case, Vec<Variant>>,
    origin: Option<u64>,
    /// How many registers have been handed out.
    registers: u32,
}

impl<'a> Writer<'a> {
    pub fn new(draft: Draft, settings: &'a Settings, origin: Option<u64>) -> Self {
        Self { draft, settings, variants: variants::variants(settings), origin, registers: 0 }
    }

    fn set(&mut self, register: &str, value: u64) {
        let mnemonic = if register.starts_with("MASK") { "MOVEMASK" } else { "MOV" };
        self.draft.line(format_args!("{mnemonic} {register}, #{value:#x}"));
    }

    /// The next register in turn, set to `value`.
    fn register(&mut self, value: u64) -> String {
        let name = format!("X{}", self.registers % 32);
        self.registers += 1;
        self.set(&name, value);
        name
    }

    fn pointer(&mut self, address: u64) -> String {
        format!("[{}]", self.register(address))
    }

    /// Operands in registers: first addresses, then plain values.
    fn operands(&mut self, addresses: &[u64], values: &[u64]) -> Vec<String> {
        let mut operands: Vec<_> = addresses.iter().map(|&at| self.pointer(at)).collect();
        operands.extend(values.iter().map(|&value| self.register(value)));
        operands
    }

    /// Adds `count` elements to the data, special values among them, and gives their address.
    fn elements(&mut self, dtype: DType, count: u64) -> u64 {
        let values: Vec<_> = (0..count).map(|_| self.draft.operands.any(dtype)).collect();
        self.draft.array(dtype.bits(), &values)
    }

    /// `value` in a register, or as an immediate.
    fn scalar_source(&mut self, value: u64) -> String {
        if self.draft.one_in(2) { format!("#{value:#x}") } else { self.register(value) }
    }

    /// A place for up to 8 KiB of results.
    fn result_address(&mut self) -> u64 {
        RESULTS + 32 * u64::from(self.draft.below(256))
    }
}

impl generate::Writer for Writer<'_> {
    fn draft(&mut self) -> &mut Draft {
        &mut self.draft
    }

    fn write(&mut self, case: &Case) -> Result<(), Obstacle> {
        let variants = self.variants.get(case).ok_or("the core has no such case")?;
        let variant = &variants[self.draft.below(variants.len() as u32) as usize].clone();
        let lane = &Lane::of(case, self.settings);
        let operands = match variant.spelling.action {
            Action::Vector(_)
            | Action::VectorLogic(_)
            | Action::VectorTest
            | Action::VectorSelect
            | Action::DequantiseBytes(_)
            | Action::Reduce(..) => self.vector(variant, case, lane),
            Action::Sort => self.sort(variant, lane.from),
            Action::Merge => self.merge(variant, lane.from),
            Action::Rearrange(how) => self.rearrange(how, lane.from),
            Action::MoveBlocks(route) => self.move_blocks(route),
            Action::MoveBytes(route) => self.move_bytes(route, lane.from),
            _ => self.scalar(variant, lane),
        };
        self.draft.line(format_args!("{} {}", variant.mnemonic, operands.join(", ")));
        // What these leave in a register of their own is compared when it is read.
        match variant.spelling.action {
            Action::Reduce(Function::Max | Function::Min, Group::Repeat) => {
                self.draft.line("MOV X0, MAXMIN_CNT");
            }
            Action::Rearrange(Rearrangement::Pack) => self.draft.line("MOV X0, RSVD_CNT"),
            _ => {}
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<Stimulus> {
        self.draft.line("END");
        let Draft { code, data, data_text, .. } = self.draft;
        if data.len() as u64 > RESULTS {
            return Err(Error::limit(format_args!(
                "the operands take {} bytes, and the buffer has room for {RESULTS}: lower --count",
                data.len()
            )));
        }
        let origin = self.origin.map(|origin| format!(".text {origin:#x}\n")).unwrap_or_default();
        let data_text = format!(".data 0\n{data_text}");
        Ok(Stimulus { code: origin + &code, data: Segment::new(0, data)?, data_text })
    }
}
