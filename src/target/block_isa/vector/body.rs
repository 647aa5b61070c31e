//! A body, decoded once and kept for as long as its bytes in memory stay the same.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::bind::{bind, illegal, unmodelled};
use super::instruction::{Action, Instruction, Target};
use crate::Error;
use crate::data::memory::Memory;
use crate::isa::{self, Illegal, Revision};
use crate::settings::Settings;
use crate::target::block_isa::{FaultKind, Stop, fetch};

/// The most instructions in one body, and in all the bodies that a machine keeps.
const MAX_INSTRUCTIONS: usize = 1 << 17;

pub struct Body {
    pub start: u64,
    /// What the instructions were decoded from.
    pub bytes: Vec<u8>,
    /// The last of them never falls through.
    pub instructions: Vec<Instruction>,
    /// The user has given one of them a tolerance.
    pub is_approximate: bool,
}

impl Body {
    /// Decodes up to the first block stop that no branch jumps over, or up to a word that cannot
    /// belong to a body.
    fn decode(
        revision: Revision,
        settings: &Settings,
        memory: &Memory,
        start: u64,
    ) -> Result<Self, Stop> {
        // Memory that was never written reads as C.BSTOP. As a body, that would leave every result
        // a don't-care, and any DUT would pass.
        if fetch(revision, memory, start) == Some((0, 2)) {
            return Err(Error::usage(format_args!(
                "the body at {start:#x} is not in the model's memory: load the program, since a \
                 body is fetched and never stepped"
            ))
            .into());
        }
        let (mut instructions, mut pc, mut furthest) = (Vec::<Instruction>::new(), start, start);
        loop {
            if instructions.len() == MAX_INSTRUCTIONS {
                let limit = format_args!("a body may have {MAX_INSTRUCTIONS} instructions");
                return Err(Error::limit(limit).into());
            }
            let instruction = decode_word(revision, settings, memory, pc);
            let is_blank = |it: &Instruction| (it.word, it.bytes) == (0, 2);
            let ends = match &instruction.action {
                Action::Stop
                    if is_blank(&instruction) && instructions.last().is_some_and(is_blank) =>
                {
                    true
                }
                Action::Refused(Stop::Fault(fault)) if fault.kind == FaultKind::BundleControl => {
                    true
                }
                Action::Stop | Action::Refused(_) => furthest <= pc,
                Action::Branch(..) => {
                    furthest = furthest.max(instruction.operand);
                    false
                }
                _ => false,
            };
            // A `v.` or `l.` word that cannot run is still no end: JR may jump over it.
            let is_refused = matches!(instruction.action, Action::Refused(_));
            let goes_on = is_refused && instruction.decoded.is_some_and(|it| it.form.is_of_body());
            pc = pc.wrapping_add(instruction.bytes.into());
            instructions.push(instruction);
            if ends && !goes_on {
                break;
            }
        }
        let mut bytes = vec![0; pc.wrapping_sub(start) as usize];
        memory.read(start, &mut bytes);
        let is_approximate = instructions
            .iter()
            .any(|it| matches!(&it.action, Action::Numeric(numeric) if numeric.has_tolerance()));
        let mut body = Self { start, bytes, instructions, is_approximate };
        for index in 0..body.instructions.len() {
            let found = body.index_of(body.instructions[index].operand);
            if let Action::Branch(_, target) = &mut body.instructions[index].action {
                *target = found;
            }
        }
        Ok(body)
    }

    /// The instruction that starts at `pc`.
    pub fn index_of(&self, pc: u64) -> Option<u32> {
        let offset = |pc: u64| pc.wrapping_sub(self.start);
        let found = self.instructions.binary_search_by_key(&offset(pc), |it| offset(it.pc));
        found.ok().map(|index| index as u32)
    }

    /// The first instruction that uses `vm` or `vn`.
    pub fn first_use_of_upper_queues(&self) -> Option<&Instruction> {
        let uses = |it: &&Instruction| {
            it.reads_vectors >> 8 != 0 || matches!(it.target, Target::Vector(2..))
        };
        self.instructions.iter().find(uses)
    }

    fn is_in(&self, memory: &Memory) -> bool {
        let mut bytes = vec![0; self.bytes.len()];
        memory.read(self.start, &mut bytes).is_empty() && bytes == self.bytes
    }
}

fn decode_word(revision: Revision, settings: &Settings, memory: &Memory, pc: u64) -> Instruction {
    let Some((word, bytes)) = fetch(revision, memory, pc) else {
        let stop = unmodelled("an instruction with unknown bits");
        return Instruction { action: Action::Refused(stop), ..Instruction::new(pc, 0, 4) };
    };
    let mut instruction = Instruction::new(pc, word, bytes);
    match isa::decode(revision, word, bytes.into()) {
        Ok(decoded) => bind(&mut instruction, decoded, settings),
        Err(Illegal::NoForm { bytes: 8, .. }) if word & 0x7f != 0x7f => {
            instruction.action = Action::Refused(unmodelled("64-bit scalar instructions"));
        }
        Err(why) => instruction.action = Action::Refused(illegal(why)),
    }
    instruction
}

/// The bodies that a machine has run, by address. Its forks share them.
#[derive(Clone, Default)]
pub struct Bodies(Arc<FxHashMap<u64, Arc<Body>>>);

impl Bodies {
    pub fn get(
        &mut self,
        revision: Revision,
        settings: &Settings,
        memory: &Memory,
        start: u64,
    ) -> Result<Arc<Body>, Stop> {
        if let Some(body) = self.0.get(&start).filter(|body| body.is_in(memory)) {
            return Ok(body.clone());
        }
        let body = Arc::new(Body::decode(revision, settings, memory, start)?);
        if self.0.values().map(|kept| kept.instructions.len()).sum::<usize>() > MAX_INSTRUCTIONS {
            self.0 = Arc::default();
        }
        Arc::make_mut(&mut self.0).insert(start, body.clone());
        Ok(body)
    }
}
