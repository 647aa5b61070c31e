//! Runs a program on the model alone: it fetches, and decides when the program is over.

use std::path::Path;
use std::sync::Arc;

use crate::Isa;
use crate::data::record::{Given, Inquiry, Instruction, Step, Trap, Wait};
use crate::isa::Revision;
use crate::program::{Format, Program, Reading, assemble};
use crate::settings::Settings;
use crate::target::block_isa::{self, FaultKind, names};
use crate::target::ending::{self, SYSTEM_CALL};
use crate::target::{Machine, c220};
use crate::{Error, Result};

/// The memory that a run may write before it is stopped.
const MAX_MEMORY_BYTES: u64 = 2 << 30;
const C_BSTOP: Instruction = Instruction::Word { value: 0, bytes: 2 };

/// Why a run stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum End {
    /// It ran past its last instruction, or executed END.
    Finished,
    /// It reached the exit call or stored to an exit register, with this status.
    Exit(u64),
    /// It took a trap for which it has no handler.
    Trap(Trap),
    /// Its next instruction makes the system call of this number, for which it has no handler. It
    /// can go on once the caller has served that.
    SystemCall(u64),
    /// It jumped to where there is no code.
    Strayed,
    OutOfSteps,
}

impl End {
    pub fn is_success(&self) -> bool {
        matches!(self, Self::Finished | Self::Exit(0))
    }
}

enum Code {
    Words(Revision),
    Text(c220::Program),
}

/// A machine with a program loaded.
pub struct Runner {
    pub machine: Box<dyn Machine>,
    /// What was loaded. For c220, whose code is not in memory, it holds the data alone.
    pub program: Program,
    pub steps: u64,
    /// The address of the last instruction that was stepped.
    pub last_pc: u64,
    /// What each step is asked about vector blocks.
    pub inquiry: Option<Arc<Inquiry>>,
    /// What the next step is given, and what the last one lacked, where several PEs run.
    pub(super) given: Option<Box<Given>>,
    pub(super) wait: Option<Box<Wait>>,
    isa: Isa,
    code: Arc<Code>,
}

impl Runner {
    /// Loads a file: ELF, assembly, or an image.
    pub fn load(settings: &Settings, path: &Path, reading: &Reading) -> Result<Self> {
        let file = reading.open(path)?;
        match settings.isa.revision() {
            Some(revision) => {
                Ok(Self::new(settings, file.program(Some(revision))?, Code::Words(revision)))
            }
            None if file.format == Format::Assembly => {
                Ok(Self::of_text(settings, file.assemble(c220::Program::assemble)?))
            }
            None => {
                let cause = "c220 runs assembly text, not an ELF file or an image";
                Err(Error::usage(cause).at(path.display()))
            }
        }
    }

    /// Loads assembly text. `name` is its file's, for messages.
    pub fn assemble(settings: &Settings, source: &str, name: &str) -> Result<Self> {
        Ok(match settings.isa.revision() {
            Some(revision) => {
                Self::new(settings, assemble(revision, source, name)?, Code::Words(revision))
            }
            None => Self::of_text(settings, c220::Program::parse(source, name)?),
        })
    }

    fn of_text(settings: &Settings, mut text: c220::Program) -> Self {
        Self::new(settings, std::mem::take(&mut text.image), Code::Text(text))
    }

    fn new(settings: &Settings, program: Program, code: Code) -> Self {
        let mut machine = super::machine(settings);
        program.write_to(machine.memory_mut());
        let entry = program.entry.or(program.code.first().map(|range| range.start)).unwrap_or(0);
        machine.set_pc(entry);
        Self {
            machine,
            program,
            steps: 0,
            last_pc: entry,
            inquiry: None,
            given: None,
            wait: None,
            isa: settings.isa,
            code: Arc::new(code),
        }
    }

    /// Another machine with the same program, at the same point of it.
    pub(super) fn fork(&self) -> Self {
        Self {
            machine: self.machine.fork(),
            program: self.program.clone(),
            inquiry: self.inquiry.clone(),
            given: None,
            wait: None,
            code: self.code.clone(),
            ..*self
        }
    }

    /// Steps until the program ends or has taken `max_steps`, and shows each step to `observe`.
    pub fn run(
        &mut self,
        max_steps: u64,
        mut observe: impl FnMut(u64, &Instruction, &Step) -> Result<()>,
    ) -> Result<End> {
        let mut step =
            Step { given: self.given.take(), inquiry: self.inquiry.clone(), ..Step::default() };
        loop {
            let pc = self.machine.pc();
            let instruction = match self.fetch(pc)? {
                Ok(_) if self.steps >= max_steps => return Ok(End::OutOfSteps),
                Ok(instruction) => instruction,
                Err(end) => return Ok(end),
            };
            step.clear();
            self.step(&instruction, &mut step).map_err(|error| {
                self.wait = step.wait.take();
                error.at(format_args!("pc {pc:#x} `{}`", self.isa.disassemble(pc, &instruction)))
            })?;
            (self.steps, self.last_pc) = (self.steps + 1, pc);
            observe(pc, &instruction, &step)?;
            if let Some(trap) = step.own.trap.take_if(|_| !self.has_handler(&*self.machine)) {
                return Ok(End::Trap(trap));
            }
            let end = match *self.code {
                Code::Text(_) => c220::is_end(&step).then_some(End::Finished),
                Code::Words(_) => ending::exit_by_store(&self.program, &step.own).map(End::Exit),
            };
            if let Some(end) = end {
                return Ok(end);
            }
        }
    }

    fn step(&mut self, instruction: &Instruction, step: &mut Step) -> Result<()> {
        self.machine.step(instruction, step)?;
        // With no DUT to ask, the time is the model's count of instructions.
        if step.own.control_read.is_some_and(block_isa::is_timer) && self.isa.revision().is_some() {
            for write in &mut step.own.regs {
                write.bits.unknown = 0;
                self.machine.set_reg(write.home, write.bits.value)?;
            }
        }
        if self.machine.memory().footprint_bytes() > MAX_MEMORY_BYTES {
            return Err(Error::limit("the program has written to more than 2 GiB of memory"));
        }
        Ok(())
    }

    /// The instruction at `pc`, or the end that its absence means.
    fn fetch(&self, pc: u64) -> Result<Result<Instruction, End>> {
        let revision = match &*self.code {
            Code::Words(revision) => *revision,
            Code::Text(text) => {
                let follows = pc == self.last_pc.wrapping_add(4);
                let end = if follows { End::Finished } else { End::Strayed };
                return Ok(text.fetch(pc).cloned().ok_or(end));
            }
        };
        if !self.program.is_code(pc) {
            return self.past_the_code(pc);
        }
        let word = block_isa::fetch(revision, self.machine.memory(), pc).ok_or_else(|| {
            Error::unmodelled(format_args!("the instruction at {pc:#x} has unknown bits"))
        })?;
        if let Some(status) = ending::exit_by_call(&*self.machine, word.0) {
            return Ok(Err(End::Exit(status)));
        }
        let instruction = Instruction::Word { value: word.0, bytes: word.1 };
        if word.0 == SYSTEM_CALL && self.is_unhandled_call(&instruction) {
            return Ok(Err(End::SystemCall(self.machine.reg(ending::CALL_NUMBER)?)));
        }
        Ok(Ok(instruction))
    }

    /// Whether a system call, in its right place, would trap to a ring that has no vector. In ring 0
    /// it is illegal, but compiled programs start there and expect an operating system.
    #[cold]
    fn is_unhandled_call(&self, call: &Instruction) -> bool {
        let (mut trial, mut step) = (self.machine.fork(), Step::default());
        let of_calls = [FaultKind::ServiceRequest, FaultKind::IllegalInstruction];
        trial.step(call, &mut step).is_ok()
            && step.own.trap.is_some_and(|trap| of_calls.iter().any(|it| it.name() == trap.kind))
            && !self.has_handler(&*trial)
    }

    /// The end of the code acts as a C.BSTOP for a block that is still open.
    fn past_the_code(&self, pc: u64) -> Result<Result<Instruction, End>> {
        let is_end = |pc| self.program.code.iter().any(|range| range.end == pc);
        let has_stopped = is_end(self.last_pc) && pc == self.last_pc.wrapping_add(2);
        Ok(match is_end(pc) {
            true if self.machine.reg(names::BSTATE)? != 0 => Ok(C_BSTOP),
            true => Err(End::Finished),
            false => Err(if has_stopped { End::Finished } else { End::Strayed }),
        })
    }

    /// Whether the ring that has just taken a trap has a vector.
    fn has_handler(&self, machine: &dyn Machine) -> bool {
        self.isa.revision().is_some() && block_isa::trap_vector(machine) != 0
    }
}
