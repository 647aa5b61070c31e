//! The c220 target. Test names start with the rule of `docs/targets/c220.md` that they hold it to.

mod addressing;
mod calibration;
#[path = "../common/page.rs"]
mod fenced;
mod fused;
mod instructions;
mod kernels;
mod manual;
mod moves;
mod rearranging;
mod record;
mod reports;
mod rules;
mod settings;
mod syntax;

use tilecosim::data::Bits;
use tilecosim::data::record::{Instruction, Step};
use tilecosim::settings::Settings;
use tilecosim::target::Machine;
use tilecosim::target::c220::{self, Core};
use tilecosim::{Error, Isa};

/// The modes of CTRL.
const KEEP: u64 = 1 << 48;
const SATURATE: u64 = 1 << 53;
const COUNTER: u64 = 1 << 56;
const WRAP: u64 = 1 << 59;

/// Xt for one contiguous repeat.
const ONE_SOURCE: u64 = 0x0100_0808_0001_0001;
const TWO_SOURCES: u64 = 0x0100_0808_0801_0101;
const REDUCTION: u64 = 0x0100_0008_0001_0001;

/// The address at which [`eval`] runs, and STATUS[23:16] after a scalar exception there.
const PC: u64 = 0x1234;
const AT_PC: u64 = 0x8d << 16;

/// The defaults, changed by `NAME=VALUE` words.
fn settings(changes: &str) -> Settings {
    let mut settings = Settings::new(Isa::C220);
    changes.split_whitespace().for_each(|change| settings.assign(change).unwrap());
    settings
}

/// The result and STATUS of one lane, or None if the core refuses it.
fn try_eval(changes: &str, op: &str, ctrl: u64, inputs: &[u64]) -> Option<(u64, u64)> {
    c220::compute(&settings(changes), op, ctrl, PC, inputs).unwrap()
}

#[track_caller]
fn eval(op: &str, ctrl: u64, inputs: &[u64]) -> (u64, u64) {
    try_eval("", op, ctrl, inputs).expect(op)
}

#[track_caller]
fn out(op: &str, ctrl: u64, inputs: &[u64]) -> u64 {
    eval(op, ctrl, inputs).0
}

fn float(value: f32) -> u64 {
    value.to_bits().into()
}

fn command() -> assert_cmd::Command {
    assert_cmd::Command::new(env!("CARGO_BIN_EXE_tilecosim"))
}

/// A core that is stepped by hand.
struct Bench(Core);

impl Bench {
    /// X0, X1 and X2 hold the addresses 0x1000, 0x2000 and 0x3000, and X3 holds `config`.
    fn new(changes: &str, config: u64) -> Self {
        let mut bench = Self(Core::new(&settings(changes)));
        bench.set("X0", 0x1000).set("X1", 0x2000).set("X2", 0x3000).set("X3", config);
        bench
    }

    fn set(&mut self, name: &str, value: u64) -> &mut Self {
        self.0.set_reg(c220::reg_named(name).unwrap(), value).unwrap();
        self
    }

    fn get(&self, name: &str) -> u64 {
        self.0.reg(c220::reg_named(name).unwrap()).unwrap()
    }

    /// Writes elements of `size` bytes.
    fn fill(&mut self, at: u64, size: usize, values: impl IntoIterator<Item = u64>) -> &mut Self {
        let bytes = values.into_iter().flat_map(|value| value.to_le_bytes().into_iter().take(size));
        self.0.memory_mut().write(at, &bytes.collect::<Vec<_>>(), &[]);
        self
    }

    fn read(&self, at: u64, size: usize, count: usize) -> Vec<u64> {
        let mut bytes = vec![0; size * count];
        self.0.memory().read(at, &mut bytes);
        let value =
            |bytes: &[u8]| bytes.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte));
        bytes.chunks(size).map(value).collect()
    }

    /// Whether each of `count` bytes has a don't-care bit.
    fn unknown(&self, at: u64, count: usize) -> Vec<bool> {
        let mut mask = self.0.memory().read(at, &mut vec![0; count]);
        mask.resize(count, 0);
        mask.into_iter().map(|bits| bits != 0).collect()
    }

    /// A register as a MOV reads it, with its don't-cares.
    fn bits(&mut self, name: &str) -> Bits {
        self.step(&format!("MOV X31, {name}")).own.regs[0].bits
    }

    fn try_step(&mut self, line: &str) -> Result<Step, Error> {
        let mut step = Step { detailed: true, ..Step::default() };
        self.0.step(&Instruction::Text(line.into()), &mut step).map(|()| step)
    }

    #[track_caller]
    fn step(&mut self, line: &str) -> Step {
        self.try_step(line).unwrap()
    }

    /// Checks that `line` is refused with `message`, and that it changed nothing.
    #[track_caller]
    fn refuses(&mut self, line: &str, message: &str) {
        let state = |bench: &Self| (bench.0.pc(), bench.0.regs(), bench.read(0, 8, 0x800));
        let before = state(self);
        let error = self.try_step(line).expect_err(line).to_string();
        assert!(error.contains(message), "{error}");
        assert!(state(self) == before, "{line} changed the core");
    }
}
