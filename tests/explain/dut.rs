//! Stand-ins for a faulty DUT.

use std::path::PathBuf;

use assert_cmd::cargo::cargo_bin_cmd;
use tilecosim::base::text::Hex;
use tilecosim::check::Mismatch;
use tilecosim::cosim::Options;
use tilecosim::data::record::Effects;
use tilecosim::formats::trace::Event;
use tilecosim::settings::Settings;
use tilecosim::target::Runner;
use tilecosim::{Channel, Cosim, Isa, Status};

use crate::model::retirements;
pub use crate::model::{generated, reported};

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
    for (step, finished) in retirements(&mut runner) {
        let mut events = vec![Event::Step(step)];
        for (tag, effects) in finished {
            events.extend(Event::reports(tag, &report(&effects)));
            events.push(Event::Complete { tag: Hex(tag) });
        }
        if events.into_iter().any(|event| cosim.apply(event).unwrap() != Status::Ok) {
            return Some(cosim.latest()[0].clone());
        }
    }
    None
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
