//! The model as a stand-in for a DUT.

use tilecosim::base::random::Random;
use tilecosim::data::record::Effects;
use tilecosim::formats::trace::Retired;
use tilecosim::target::Runner;
use tilecosim::{Channel, Field, Isa};

/// A seeded program of `count` operations, drawn from all that the target has.
pub fn generated(isa: Isa, seed: u64, count: u64) -> String {
    let line = format!("gen --isa {isa} --seed {seed} --count {count}");
    let ran =
        assert_cmd::cargo::cargo_bin_cmd!("tilecosim").args(line.split(' ')).assert().success();
    String::from_utf8(ran.get_output().stdout.clone()).unwrap()
}

/// The model's effects as a DUT reports them, with garbage in place of the don't-cares.
pub fn reported(effects: &Effects, random: &mut Random) -> Effects {
    let mut actual = Effects::default();
    for (field, bits) in effects.fields().filter(|(field, _)| *field != Field::NextPc) {
        let garbage = if matches!(field, Field::Reg(_)) { 0 } else { random.bits() & bits.unknown };
        actual.report(field, (bits.value ^ garbage).into()).unwrap();
    }
    for (channel, run) in effects.data().filter(|(channel, _)| *channel != Channel::Load) {
        let mut bytes = run.bytes.to_vec();
        bytes
            .iter_mut()
            .zip(run.unknown)
            .for_each(|(byte, mask)| *byte ^= random.bits() as u8 & mask);
        actual
            .report_data(
                channel,
                tilecosim::data::ByteRun { at: run.at, bytes: &bytes, unknown: &[] },
            )
            .unwrap();
    }
    actual
}

/// Runs a program, and gives each step with the effects that it finishes, by tag. Tags count from 1.
pub fn retirements(runner: &mut Runner) -> Vec<(Retired, Vec<(u64, Effects)>)> {
    let (mut steps, mut open) = (Vec::new(), None);
    let ended = runner.run(1 << 20, |pc, instruction, step| {
        let tag = steps.len() as u64 + 1;
        let block = open.take_if(|_| step.ended_block).map(|tag| (tag, step.block.clone()));
        let own = (!step.opened_block).then(|| (tag, step.own.clone()));
        open = open.or(step.opened_block.then_some(tag));
        steps.push((
            Retired::new(tag, pc, instruction, tag),
            block.into_iter().chain(own).collect(),
        ));
        Ok(())
    });
    // A faulty model may stop early. What it retired until then still counts.
    drop(ended);
    steps
}
