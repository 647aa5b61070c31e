//! Instructions that give registers their values.

use super::{Draft, Needs};
use crate::data::record::Reg;
use crate::target::block_isa::names::SYSTEM_BASE;
use crate::target::c220;

/// The block starts that a lone instruction may need.
const BLOCKS: [&str; 4] =
    ["C.BSTART.STD", "C.BSTART.FP", "C.BSTART.SYS", "BSTART.STD COND, failing"];

impl Needs<'_> {
    /// The registers from number `first` that the instruction does not name.
    pub(super) fn spare(&self, first: u32) -> impl Iterator<Item = String> {
        let named = |name: &String| {
            let mut words =
                self.lines.iter().flat_map(|line| line.text.split(|c: char| !c.is_alphanumeric()));
            words.any(|word| word.eq_ignore_ascii_case(name))
        };
        (first..).map(|number| self.isa.reg_name(Reg(number))).filter(move |name| !named(name))
    }

    fn scratch(&self, first: u32) -> String {
        self.spare(first).next().unwrap_or_default()
    }

    /// `draft`, then the registers, once for each block that could hold the instruction.
    pub(super) fn with_registers(&self, draft: &Draft) -> Vec<Draft> {
        let scratch = self.scratch(2);
        let named = self.regs.iter().map(|&(reg, value)| (self.isa.reg_name(reg), reg, value));
        let named: Vec<_> = named.collect();
        let mut code = draft.code.clone();
        for (_, reg, value) in named.iter().filter(|named| named.1.0 >= SYSTEM_BASE) {
            let set = format!("hl.ssrset {scratch}, {:#x}", reg.0 - SYSTEM_BASE);
            code.extend(["C.BSTART.SYS".into(), format!("li {value:#x}, ->{scratch}"), set]);
        }
        let mut values = Vec::new();
        for queue in ["t", "u"] {
            let slot = |depth| named.iter().find(|named| named.0 == format!("{queue}#{depth}"));
            for depth in (1..=4).rev().skip_while(|&depth| slot(depth).is_none()) {
                values.push(format!("li {:#x}, ->{scratch}", slot(depth).map_or(0, |slot| slot.2)));
                values.push(format!("addi {scratch}, 0, ->{queue}"));
            }
        }
        let general = named.iter().filter(|named| named.1.0 < 32 && !named.0.contains('#'));
        values.extend(general.map(|(name, _, value)| format!("li {value:#x}, ->{name}")));
        let starts = if self.lines.len() > 1 { &BLOCKS[..1] } else { &BLOCKS };
        let drafts = starts.iter().map(|&start| {
            let start = Some(start.into()).filter(|_| self.lines.len() == 1 || !values.is_empty());
            let code = code.iter().cloned().chain(start).chain(values.iter().cloned()).collect();
            Draft { code, ..draft.clone() }
        });
        drafts.collect()
    }

    pub(super) fn with_c220_registers(&self, mut draft: Draft) -> Draft {
        let scratch = [0, 1].map(|nth| self.spare(0).nth(nth).unwrap_or_default());
        let (general, special): (Vec<_>, Vec<_>) = self.regs.iter().partition(|reg| reg.0.0 < 32);
        for (reg, value) in special {
            draft.code.extend(c220::code_to_set(reg, value, &scratch));
        }
        let set = |(reg, value): (Reg, u64)| format!("MOV {}, #{value:#x}", self.isa.reg_name(reg));
        draft.code.extend(general.into_iter().map(set));
        draft
    }
}
