//! Mistakes that a DUT might make in one instruction. The diagnosis of a mismatch runs the
//! instruction again with each, and names those that give the DUT's data.

use super::parse::{self, Argument, Decoded, first_word};
use super::register::{COUNTER_MODE, CTRL, MOV_PAD_VAL};
use super::spellings::{Action, Function, Rearrangement, Route, type_suffix};
use super::vector::BLOCK_BYTES;
use crate::Result;
use crate::data::record::{Instruction, Reg};
use crate::target::Machine;

/// One mistake, as another instruction or another value of a register.
#[derive(Clone, Debug)]
pub struct Slip {
    /// Its name as a cause.
    pub name: String,
    /// It completes "equal to …".
    pub words: String,
    /// What the DUT runs.
    pub instruction: Instruction,
    misread: Option<Misread>,
}

/// A register, and what the DUT makes of its value.
type Misread = (Reg, fn(u64) -> u64);

impl Slip {
    /// Changes the state just before the instruction.
    pub fn apply(&self, machine: &mut dyn Machine) -> Result<()> {
        let Some((reg, misread)) = self.misread else { return Ok(()) };
        machine.set_reg(reg, misread(machine.reg(reg)?))
    }
}

const LOW_WORD: u64 = 0xffff_ffff;

/// The mistakes that are worth a try for `instruction`.
pub fn slips(instruction: &Instruction) -> Vec<Slip> {
    let Instruction::Text(line) = instruction else { return Vec::new() };
    let Ok(decoded) = parse::instruction(line) else { return Vec::new() };
    let (_, operands) = first_word(line.trim());
    let of_registers = misreadings(&decoded).into_iter().map(|(name, words, misread)| Slip {
        name: name.into(),
        words: format!("the result {words}"),
        instruction: instruction.clone(),
        misread: Some(misread),
    });
    let of_decoding = neighbours(&decoded).into_iter().map(|mnemonic| Slip {
        name: format!("decoded_as={mnemonic}"),
        words: format!("the result of {mnemonic}"),
        instruction: Instruction::Text(format!("{mnemonic} {operands}").into()),
        misread: None,
    });
    of_registers.chain(of_decoding).collect()
}

/// The name, the words and the effect of each way to misread a register that it uses.
fn misreadings(decoded: &Decoded) -> Vec<(&'static str, &'static str, Misread)> {
    let spelling = decoded.mnemonic.spelling;
    let mut found: Vec<(_, _, Misread)> = Vec::new();
    if spelling.operands.ends_with(", MASK") {
        let words = "with MASK read as lanes, and not as a count";
        found.push(("counter_mode_ignored", words, (CTRL, |ctrl| ctrl & !COUNTER_MODE)));
    }
    let mut registers = decoded.arguments.iter().rev();
    let Some(&Argument::Reg(config)) = registers.find(|it| matches!(it, Argument::Reg(_))) else {
        return found;
    };
    let no_gaps = "with no gaps between bursts";
    match spelling.action {
        Action::Rearrange(Rearrangement::TransposeListed) => {
            let words = "with no stride added to the listed blocks";
            found.push(("stride_not_added", words, (config, |config| config & !LOW_WORD)));
        }
        Action::MoveBlocks(_) => {
            found.push(("gaps_ignored", no_gaps, (config, |config| config & LOW_WORD)));
        }
        Action::MoveBytes(route) => {
            found.push(("gaps_ignored", no_gaps, (config, |_| 0)));
            let in_blocks: fn(u64) -> u64 = match route {
                Route::GlobalToBuffer => {
                    |gaps| gaps & !LOW_WORD | gaps.wrapping_mul(BLOCK_BYTES) & LOW_WORD
                }
                _ => |gaps| gaps & LOW_WORD | (gaps & !LOW_WORD).wrapping_mul(BLOCK_BYTES),
            };
            let words = "with the gap in global memory counted in blocks";
            found.push(("global_gap_in_blocks", words, (config, in_blocks)));
            found.push(("zero_padding", "with zeros for MOV_PAD_VAL", (MOV_PAD_VAL, |_| 0)));
        }
        _ => {}
    }
    found
}

/// The mnemonics that a DUT's decoder could take this one for: the same without its relu, with
/// another half of a block, or with elements of another size.
fn neighbours(decoded: &Decoded) -> Vec<String> {
    let mnemonic = &decoded.mnemonic;
    let spelling = mnemonic.spelling;
    match spelling.action {
        Action::Vector(Function::AddRelu | Function::SubRelu | Function::ScaleAddRelu)
            if mnemonic.from == mnemonic.to =>
        {
            let plain = spelling.name.trim_end_matches("RELU");
            vec![format!("{plain}.{}", type_suffix(mnemonic.from))]
        }
        Action::DequantiseBytes(_)
        | Action::LoadAddresses
        | Action::Rearrange(_)
        | Action::MoveBytes(_) => {
            // Types of one width all give the same result, so only the untyped ones are tried.
            let is_typed =
                |word: &String| [".s", ".u", ".f", ".bf"].iter().any(|it| word.contains(it));
            spelling.mnemonics().into_iter().filter(|word| !is_typed(word)).collect()
        }
        _ => Vec::new(),
    }
}
