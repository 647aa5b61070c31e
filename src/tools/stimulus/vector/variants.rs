//! Each way to write a c220 instruction, and the case that it is under each value of CTRL.
//!
//! CTRL, the types and the settings decide together whether an instruction saturates, so the model
//! is asked: it steps each variant once, with no repeats.

use std::collections::BTreeMap;

use tilecosim::coverage::Case;
use tilecosim::data::record::{Instruction, Step};
use tilecosim::settings::Settings;
use tilecosim::target;
use tilecosim::target::c220::{self, Action, SPELLINGS, Spelling};

/// The bits of CTRL that bear on saturation (rules V1, V2 and V4).
const SATURATION_BITS: [u32; 3] = [48, 53, 59];

#[derive(Clone, Debug)]
pub struct Variant {
    pub spelling: &'static Spelling,
    /// With its suffixes.
    pub mnemonic: String,
    pub ctrl: u64,
}

/// The operands of `spelling` with nothing in them: X0 is zero.
fn blank_operands(spelling: &Spelling) -> String {
    let blank = |pattern: &str| {
        let first = pattern.trim_matches(['[', ']']).split('|').next().unwrap_or_default();
        let operand = match first.as_bytes() {
            [b'X', ..] => "X0",
            [b'V', b'A', ..] => "VA0",
            [b'#', ..] => "#0",
            b"SPR" => "DEQSCALE",
            _ => first,
        };
        pattern.replace(pattern.trim_matches(['[', ']']), operand)
    };
    spelling.operands.split(", ").map(blank).collect::<Vec<_>>().join(", ")
}

/// The variants of each case.
pub fn variants(settings: &Settings) -> BTreeMap<Case, Vec<Variant>> {
    let mut machine = target::machine(settings);
    let mut step = Step::default();
    let mut variants = BTreeMap::<_, Vec<_>>::new();
    let runs_straight_on = |spelling: &&Spelling| {
        !matches!(spelling.action, Action::Jump | Action::JumpIf | Action::End | Action::Nothing)
    };
    for spelling in SPELLINGS.iter().filter(runs_straight_on) {
        for mnemonic in spelling.mnemonics() {
            let line = Instruction::Text(format!("{mnemonic} {}", blank_operands(spelling)).into());
            for bits in 0..1 << SATURATION_BITS.len() {
                let ctrl = (0..).zip(SATURATION_BITS).map(|(n, bit)| (bits >> n & 1) << bit).sum();
                step.clear();
                let stepped = machine
                    .set_reg(c220::CTRL, ctrl)
                    .and_then(|()| machine.set_reg(tilecosim::data::record::Reg(0), 0))
                    .and_then(|()| machine.step(&line, &mut step));
                if let Some(operation) = stepped.ok().and(step.own.operation) {
                    let variant = Variant { spelling, mnemonic: mnemonic.clone(), ctrl };
                    variants.entry(operation.into()).or_default().push(variant);
                }
            }
        }
    }
    variants
}

pub fn cases(settings: &Settings) -> Vec<Case> {
    variants(settings).into_keys().collect()
}
