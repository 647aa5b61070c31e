//! Stand-ins for a faulty DUT.

use std::path::PathBuf;

use assert_cmd::cargo::cargo_bin_cmd;
use tilecosim::check::Mismatch;
use tilecosim::cosim::Options;
use tilecosim::model::{Runner, Settings};
use tilecosim::random::Random;
use tilecosim::record::Effects;
use tilecosim::stimulus::{Request, generate};
use tilecosim::text::Hex;
use tilecosim::trace::{Event, Retired};
use tilecosim::{Channel, Cosim, Error, Field, Isa, Status};

/// A seeded program of `count` operations, drawn from all that the target has.
pub fn generated(isa: Isa, seed: u64, count: u64) -> String {
    let request = Request { seed, count, ..Request::default() };
    generate(&Settings::new(isa), &request).unwrap().text()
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
                tilecosim::record::Run { at: run.at, bytes: &bytes, unknown: &[] },
            )
            .unwrap();
    }
    actual
}

/// Runs `source` on a model with the settings `dut`, whose effects `report` turns into a DUT's, in
/// lock-step with the true model. Returns the first mismatch.
pub fn first_mismatch(
    source: &str,
    dut: &Settings,
    mut report: impl FnMut(&Effects) -> Effects,
) -> Option<Mismatch> {
    let mut runner = Runner::assemble(dut, source, "program").unwrap();
    let mut cosim = Cosim::with(Options::new(Settings::new(dut.isa))).unwrap();
    runner
        .program
        .setups()
        .for_each(|setup| assert_eq!(cosim.apply(Event::Setup(setup)), Ok(Status::Ok)));
    let (mut tag, mut open) = (0, None);
    let ended = runner.run(1 << 20, |pc, instruction, step| {
        tag += 1;
        let mut events = vec![Event::Step(Retired::new(tag, pc, instruction, tag))];
        let block = open.take_if(|_| step.ended_block).map(|tag| (tag, &step.block));
        let own = (!step.opened_block).then_some((tag, &step.own));
        open = open.or(step.opened_block.then_some(tag));
        for (tag, effects) in block.into_iter().chain(own) {
            events.extend(Event::reports(tag, &report(effects)));
            events.push(Event::Complete { tag: Hex(tag) });
        }
        let passed = events.into_iter().all(|event| cosim.apply(event).unwrap() == Status::Ok);
        if passed { Ok(()) } else { Err(Error::usage("a mismatch")) }
    });
    cosim.latest().first().cloned().filter(|_| ended.is_err())
}

/// The files of a run in which a LinxISA DUT converts `rows` × 128 FP32 values to S32, and rounds
/// ties away from zero. The last row is padding. Element n is n / 4.
pub fn ties_away(options: &str, rows: usize) -> (tempfile::TempDir, PathBuf) {
    let (folder, count) = (tempfile::tempdir().unwrap(), rows * 128);
    let source = format!(
        "BSTART.TEPL TCVT, FP32\nB.DATR NORM.normal, S32, Null, EQ, RNE\nC.B.DIMI 128, ->lb0
        C.B.DIMI {}, ->lb1\nB.IOT [t#1], last ->u<{}KB>\nC.BSTOP",
        rows - 1,
        count / 256
    );
    let revision = Isa::Linx.revision().unwrap();
    let program = tilecosim::program::assemble(revision, &source, "program").unwrap();
    let out = folder.path().display();
    let mut cosim =
        Cosim::open(&format!("isa=linx-0.56 observe=tile out={out} {options}")).unwrap();
    let values = (0..count).map(|n| n as f32 / 4.0);
    cosim.create_tile("t", &format!("type=FP32 rows={rows} cols=128")).unwrap();
    cosim
        .write_tile("t", 0, &values.clone().flat_map(f32::to_le_bytes).collect::<Vec<_>>())
        .unwrap();
    for ((pc, word, _), tag) in program.words(revision).zip(0..) {
        assert_eq!(cosim.step(tag, pc, word, 40), Ok(Status::Ok));
        assert!(tag == 0 || cosim.complete(tag) == Ok(Status::Ok));
    }
    let rounded: Vec<_> = values.flat_map(|value| (value.round() as i32).to_le_bytes()).collect();
    assert_eq!(cosim.compare_data(0, Channel::Tile(0), 0, &rounded, &[]), Ok(Status::Ok));
    assert_eq!(cosim.complete(0), Ok(Status::Mismatch));
    assert_eq!(cosim.finish(), Ok(Status::Stopped));
    let path = folder.path().join("mismatches.jsonl");
    (folder, path)
}

/// The exit code of `tilecosim replay`, and what it printed on either stream.
pub fn replay(lines: impl Into<Vec<u8>>, arguments: &[&str]) -> (i32, String) {
    let mut command = cargo_bin_cmd!("tilecosim");
    let output = command.args(["replay", "-"]).args(arguments).write_stdin(lines).output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}
