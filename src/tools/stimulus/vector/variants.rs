//! Each way to write a c220 instruction, and the case that it is under each value of CTRL.
//!
//! CTRL, the types and the settings decide together whether an instruction saturates, so the model
//! is asked: it steps each variant once, with no repeats.

use std::collections::BTreeMap;

use tilecosim::coverage::Case;
use tilecosim::data::record::{Instruction, Step};
use tilecosim::settings::Settings;
use tilecosim::target;
use tilecosim::target::c220::{self, Action, Function, Group, Logic, SPELLINGS, Spelling};

/// The bits of CTRL that bear on saturation (rules V1, V2 and V4).
const SATURATION_BITS: [u32; 3] = [48, 53, 59];

#[derive(Clone, Debug)]
pub struct Variant {
    pub form: &'static Spelling,
    /// With its suffixes.
    pub mnemonic: String,
    pub ctrl: u64,
}

fn mnemonics(form: &Spelling) -> Vec<String> {
    let suffixed = |stem: &str, suffix: &str| match suffix {
        "-" => stem.to_string(),
        _ => format!("{stem}.{suffix}"),
    };
    let conversions = |pairs: &[(&str, &str)]| {
        let each = pairs.iter().flat_map(|&(pair, letters)| {
            let stem = suffixed(form.name, pair);
            letters.chars().map(move |letter| suffixed(&stem, &letter.to_string()))
        });
        each.collect()
    };
    let (before, after) = match form.action {
        Action::Vector(Function::Convert) => return conversions(c220::VECTOR_PAIRS),
        Action::Scalar(Function::Convert) => return conversions(c220::SCALAR_PAIRS),
        Action::Jump | Action::JumpIf | Action::End | Action::Nothing => return Vec::new(),
        Action::Test | Action::VectorTest | Action::Vector(Function::Compare) => {
            ("EQ NE LT LE GT GE", "-")
        }
        Action::VectorLogic(Logic::ShiftRight) => ("-", "- rnd"),
        Action::Reduce(Function::Max | Function::Min, Group::Repeat) => {
            ("-", "value_index index_value value index")
        }
        _ => ("-", "-"),
    };
    let extend = |stems: Vec<String>, suffixes: &str| {
        let each = |stem| suffixes.split(' ').map(move |suffix| suffixed(stem, suffix));
        stems.iter().flat_map(|stem| each(stem.as_str())).collect()
    };
    [before, form.types, after].into_iter().fold(vec![form.name.into()], extend)
}

/// The operands of `form` with nothing in them: X0 is zero.
fn blank_operands(form: &Spelling) -> String {
    let blank = |pattern: &str| {
        let first = pattern.trim_matches(['[', ']']).split('|').next().unwrap_or_default();
        let operand = match first.as_bytes() {
            [b'X', ..] => "X0",
            [b'#', ..] => "#0",
            b"SPR" => "DEQSCALE",
            _ => first,
        };
        pattern.replace(pattern.trim_matches(['[', ']']), operand)
    };
    form.operands.split(", ").map(blank).collect::<Vec<_>>().join(", ")
}

/// The variants of each case.
pub fn variants(settings: &Settings) -> BTreeMap<Case, Vec<Variant>> {
    let (mut machine, mut step) = (target::machine(settings), Step::default());
    let mut variants = BTreeMap::<_, Vec<_>>::new();
    for form in SPELLINGS {
        for mnemonic in mnemonics(form) {
            let line = Instruction::Text(format!("{mnemonic} {}", blank_operands(form)).into());
            for bits in 0..1 << SATURATION_BITS.len() {
                let ctrl = (0..).zip(SATURATION_BITS).map(|(n, bit)| (bits >> n & 1) << bit).sum();
                step.clear();
                // The core refuses some suffixes together, such as LT with s32.
                let stepped = machine
                    .set_reg(c220::CTRL, ctrl)
                    .and_then(|()| machine.set_reg(tilecosim::data::record::Reg(0), 0))
                    .and_then(|()| machine.step(&line, &mut step));
                if let Some(operation) = stepped.ok().and(step.own.operation) {
                    let variant = Variant { form, mnemonic: mnemonic.clone(), ctrl };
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
