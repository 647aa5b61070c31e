//! The programs that the generator writes, and the coverage that they reach.

mod bodies;
mod coverage;
mod goal;
mod legal;

use clap::Parser;
use tilecosim::coverage::{Case, Coverage};
use tilecosim::data::record::{Effects, Step};
use tilecosim::settings::Settings;
use tilecosim::target::{End, Runner};
use tilecosim::{Error, Isa, Result};

use super::generate::{write, writer};
use super::{Limits, Request, Stimulus, generate};

const PAGE: &str = include_str!("../../../../docs/guides/stimulus.md");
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
    let mut twin = runner.machine.fork();
    let mut all = Vec::new();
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

/// A program of these cases in this order, which has not been run. The operations that feed them
/// come from `allowed`.
fn unproved_program(
    settings: &Settings,
    request: &Request,
    allowed: &[Case],
    cases: &[Case],
) -> Result<Stimulus> {
    let mut writer = writer(settings, request, allowed)?;
    for case in cases {
        write(&mut *writer, case).map_err(|obstacle| Error::usage(obstacle).at(case))?;
    }
    writer.finish()
}
