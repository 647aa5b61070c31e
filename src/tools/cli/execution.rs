//! A program under `run`, while it runs: its trace, warnings, system calls and output.

use std::io::Write;

use crate::cli::calls::{self, Served};
use crate::cli::common::Trouble;
use crate::cli::progress::Progress;
use tilecosim::Result;
use tilecosim::base::text::{self, Hex};
use tilecosim::data::record::Setup;
use tilecosim::formats::trace::{Event, Writer};
use tilecosim::target::ending::CALL_ARGUMENT;
use tilecosim::target::{End, System};

/// Warnings past this many are only counted.
const MAX_WARNINGS: u64 = 20;
/// A longer line of the program's output is broken.
const MAX_LINE_BYTES: usize = 1 << 16;
const CALL_BYTES: u64 = 4;

pub struct Execution<'a> {
    max_steps: u64,
    /// Standard output is kept for the result, so all that the program prints goes to standard error.
    is_json: bool,
    system: &'a mut System,
    trace: Option<Writer>,
    progress: Progress,
    warnings: u64,
    /// The start of a line that the program has printed to standard output, and to standard error.
    open_lines: [Vec<u8>; 2],
}

impl<'a> Execution<'a> {
    pub fn new(
        system: &'a mut System,
        trace: Option<Writer>,
        max_steps: u64,
        is_json: bool,
    ) -> Self {
        let progress = Progress::start();
        system.pes.iter_mut().for_each(|runner| runner.inquiry = Some(progress.inquiry.clone()));
        Self {
            max_steps,
            is_json,
            system,
            trace,
            progress,
            warnings: 0,
            open_lines: <_>::default(),
        }
    }

    /// Runs to the program's end, and serves its system calls on the way.
    pub fn run(&mut self, out: &mut dyn Write) -> Result<(usize, End), Trouble> {
        loop {
            let (pe, end) = self.run_to_call()?;
            let End::SystemCall(number) = end else { return Ok((pe, end)) };
            let pes = &self.system.pes;
            match calls::serve(number, &*pes[pe].machine, pes[0].machine.memory())? {
                Some(served) => self.answer(pe, served, out)?,
                None => return Ok((pe, end)),
            }
        }
    }

    fn run_to_call(&mut self) -> Result<(usize, End)> {
        self.system.run(self.max_steps, |pe, pc, instruction, step| {
            self.progress.count_step();
            if let Some(warning) = &step.warning {
                self.warnings += 1;
                if self.warnings <= MAX_WARNINGS {
                    self.progress.hiding(|| eprintln!("tilecosim: warning: pc {pc:#x}: {warning}"));
                }
            }
            let Some(writer) = &mut self.trace else { return Ok(()) };
            writer.select_pe(pe)?;
            writer.model_step(pc, instruction, step)
        })
    }

    /// Gives a call its result and skips it, through the backdoor, as a bench would.
    fn answer(&mut self, pe: usize, served: Served, out: &mut dyn Write) -> Result<(), Trouble> {
        let runner = &mut self.system.pes[pe];
        let (result, call) = (served.result as u64, runner.machine.pc());
        let next = call.wrapping_add(CALL_BYTES);
        runner.machine.set_reg(CALL_ARGUMENT, result)?;
        runner.machine.set_pc(next);
        runner.last_pc = call;
        if let Some(writer) = &mut self.trace {
            writer.select_pe(pe)?;
            writer
                .write(&Event::Setup(Setup::Reg { number: CALL_ARGUMENT.0, value: Hex(result) }))?;
            writer.write(&Event::Setup(Setup::Pc(Hex(next))))?;
        }
        for (stream, bytes) in [served.standard_output, served.standard_error].iter().enumerate() {
            let open = &mut self.open_lines[stream];
            open.extend(bytes);
            let lines = open.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
            let length = if open.len() > MAX_LINE_BYTES { open.len() } else { lines };
            self.print(stream, length, out)?;
        }
        Ok(())
    }

    /// Prints the first `length` bytes that the program has written to a stream, as whole lines.
    fn print(&mut self, stream: usize, length: usize, out: &mut dyn Write) -> std::io::Result<()> {
        let bytes: Vec<_> = self.open_lines[stream].drain(..length).collect();
        let out = if stream == 0 && !self.is_json { out } else { &mut std::io::stderr() };
        String::from_utf8_lossy(&bytes).lines().try_for_each(|line| {
            let fields: Vec<_> = line.split('\t').map(text::printable).collect();
            self.progress
                .hiding(|| writeln!(out, "{}", fields.join("\t")).and_then(|()| out.flush()))
        })
    }

    /// Prints what is left, and closes the trace.
    pub fn finish(mut self, end: Option<&End>, out: &mut dyn Write) -> Result<(), Trouble> {
        (0..2).try_for_each(|stream| self.print(stream, self.open_lines[stream].len(), out))?;
        drop(self.progress);
        if self.warnings > MAX_WARNINGS {
            eprintln!("tilecosim: {} more warnings", self.warnings - MAX_WARNINGS);
        }
        let Some(writer) = &mut self.trace else { return Ok(()) };
        // Without its last line, the trace of a run that was cut short cannot pass.
        if matches!(end, Some(End::Finished | End::Exit(_) | End::Trap(_) | End::SystemCall(_))) {
            writer.write(&Event::Finish {})?;
        }
        Ok(writer.flush()?)
    }
}
