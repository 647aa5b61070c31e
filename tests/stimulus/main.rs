//! Generated programs, and coverage.

mod command;
mod coverage;
#[path = "../common/page.rs"]
mod fenced;
mod legal;
mod manual;
// The generator belongs to the command, so no library offers it.
#[allow(dead_code)]
#[path = "../../src/tools/stimulus/mod.rs"]
mod stimulus;

use crate::stimulus::{Limits, Request, generate};
use clap::Parser;
use tilecosim::Isa;
use tilecosim::coverage::Coverage;
use tilecosim::data::record::{Effects, Step};
use tilecosim::settings::Settings;
use tilecosim::target::{End, Runner};

const TARGETS: [Isa; 3] = [Isa::Pto, Isa::Linx, Isa::C220];

/// Limits as the command line gives them.
fn limits(flags: &str) -> Limits {
    #[derive(Parser)]
    struct Line {
        #[command(flatten)]
        limits: Limits,
    }
    Line::try_parse_from(["gen"].into_iter().chain(flags.split_whitespace())).unwrap().limits
}

fn program(settings: &Settings, request: &Request) -> String {
    let stimulus = generate(settings, request);
    stimulus.unwrap_or_else(|error| panic!("{}, {request:?}: {error}", settings.isa)).text()
}

/// The effects, with operands, of each instruction and block of a program that neither traps nor
/// earns a warning.
fn effects(settings: &Settings, source: &str) -> Vec<Effects> {
    let mut runner = Runner::assemble(settings, source, "test.s").unwrap();
    let (mut twin, mut all) = (runner.machine.fork(), Vec::new());
    let end = runner.run(u64::MAX, |_, instruction, _| {
        let mut step = Step { detailed: true, ..Step::default() };
        twin.step(instruction, &mut step)?;
        assert_eq!(step.warning, None);
        all.extend(step.ended_block.then_some(step.block));
        all.extend((!step.opened_block).then_some(step.own));
        Ok(())
    });
    assert_eq!(end.unwrap(), End::Finished);
    all
}

fn covered(settings: &Settings, source: &str) -> Coverage {
    let mut coverage = Coverage::default();
    effects(settings, source).iter().for_each(|effects| coverage.sample(effects, settings));
    coverage
}

/// Runs the CLI in `folder`, and gives its exit code, standard output and standard error.
fn cli(folder: &std::path::Path, line: &str) -> (i32, String, String) {
    let mut command = assert_cmd::cargo::cargo_bin_cmd!("tilecosim");
    let output = command.current_dir(folder).args(shlex::split(line).unwrap()).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}
