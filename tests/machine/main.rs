//! The PTO and LinxISA machine, driven with assembly text.

mod blocks;
mod cli;
#[path = "../common/page.rs"]
mod fenced;
mod flat;
mod floats;
mod frames;
mod linx;
mod pes;
mod random;
mod settings;
mod traps;
mod unknown;

use tilecosim::Isa;
use tilecosim::data::record::{Step, Trap};
use tilecosim::settings::Settings;
use tilecosim::target::{End, Runner};

/// A loaded program, and every step that it has taken.
struct Run {
    isa: Isa,
    runner: Runner,
    steps: Vec<(u64, Step)>,
}

impl Run {
    fn new(isa: Isa, assignments: &[&str], source: &str) -> Self {
        let mut settings = Settings::new(isa);
        assignments.iter().for_each(|assignment| settings.assign(assignment).unwrap());
        let runner =
            Runner::assemble(&settings, source, "test.s").unwrap_or_else(|e| panic!("{e}"));
        Self { isa, runner, steps: Vec::new() }
    }

    fn pto(source: &str) -> Self {
        Self::new(Isa::Pto, &[], source)
    }

    fn linx(source: &str) -> Self {
        Self::new(Isa::Linx, &[], source)
    }

    fn with(mut self, name: &str, value: u64) -> Self {
        self.runner.machine.set_reg(self.isa.reg_named(name).unwrap(), value).unwrap();
        self
    }

    /// Takes up to `count` more steps.
    fn go(&mut self, count: u64) -> tilecosim::Result<End> {
        self.runner.run(self.runner.steps + count, |pc, _, step| {
            self.steps.push((pc, step.clone()));
            Ok(())
        })
    }

    #[track_caller]
    fn finish(mut self) -> Self {
        assert_eq!(self.go(100_000), Ok(End::Finished));
        self
    }

    #[track_caller]
    fn fault(&mut self) -> Trap {
        match self.go(100_000) {
            Ok(End::Trap(trap)) => trap,
            end => panic!("expected a fault, got {end:?}"),
        }
    }

    #[track_caller]
    fn error(&mut self) -> String {
        self.go(100_000).unwrap_err().to_string()
    }

    fn reg(&self, name: &str) -> u64 {
        self.runner.machine.reg(self.isa.reg_named(name).unwrap()).unwrap()
    }

    fn label(&self, name: &str) -> u64 {
        self.runner.program.symbols[name]
    }

    fn dword(&self, at: u64) -> u64 {
        let mut bytes = [0; 8];
        self.runner.machine.memory().read(at, &mut bytes);
        u64::from_le_bytes(bytes)
    }

    fn last(&self) -> &Step {
        &self.steps.last().unwrap().1
    }
}
