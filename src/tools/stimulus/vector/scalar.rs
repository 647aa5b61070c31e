//! The operands of the instructions that have no repeats, read off their spellings.

use super::Writer;
use super::variants::Variant;
use tilecosim::coverage::lane::Lane;
use tilecosim::num::DType::U64;
use tilecosim::target::c220::{Action, Function, Logic};

impl Writer<'_> {
    pub(super) fn scalar(
        &mut self,
        Variant { spelling, ctrl, .. }: &Variant,
        lane: &Lane,
    ) -> Vec<String> {
        let [mut n, mut m, d] = self.draft.operands.lanes(lane, 1, &|_| [None; 3])[0];
        let integer = !lane.from.is_float();
        let bit = self.draft.below(64).into();
        match spelling.action {
            // No source defines these for the values that are left out.
            Action::Scalar(Function::Div | Function::Rem) if integer => m = m.max(1),
            Action::Scalar(Function::Sqrt) if integer => n &= lane.from.largest(),
            Action::ScalarLogic(Logic::ShiftLeft | Logic::ShiftRight) => m = bit,
            Action::SetBit(_) => n = bit,
            Action::Select => self.set("CONDITION_FLAG", bit & 1),
            Action::Load | Action::LoadMask | Action::LoadAddresses => {
                let words = [(); 4].map(|()| self.draft.operands.bits(U64));
                n = self.draft.array(64, &words);
                m = bit & 24;
            }
            Action::Store | Action::StoreMask => {
                n = self.result_address();
                m = bit & 24;
            }
            Action::SetAddresses => [n, m] = [(); 2].map(|()| self.result_address()),
            _ => {}
        }
        if matches!(spelling.action, Action::Scalar(_) | Action::Test) {
            self.set("CTRL", *ctrl);
        }
        let operand = |(place, pattern): (usize, &str)| {
            let inner = pattern.trim_matches(['[', ']']);
            let choices: Vec<_> = inner.split('|').collect();
            let operand = match self.draft.random.pick(&choices) {
                "Xd" if pattern.starts_with('[') => self.register(n),
                "Xd" | "Xs" => self.register(d),
                "Xn" => self.register(n),
                "Xm" => self.register(m),
                "#imm" | "#bit" => format!("#{:#x}", if choices[0] == "Xn" { n } else { m }),
                "#imm16" => format!("#{:#x}", n & 0xffff),
                "#imm8" => format!("#{:#x}", n & 0xff),
                "VAd" => format!("VA{}", self.draft.below(8)),
                "#entry" => format!("#{}", bit & 6),
                "#shift" => format!("#{}", bit & 48),
                "#offset" | "#width_minus_one" => format!("#{}", self.draft.below(64)),
                // Each vector instruction sets MASK again.
                "SPR" if place == 0 => "MASK0".into(),
                "SPR" => self.draft.random.pick(&["CTRL", "STATUS"]).into(),
                name => name.into(),
            };
            pattern.replace(inner, &operand)
        };
        spelling.operands.split(", ").enumerate().map(operand).collect()
    }
}
