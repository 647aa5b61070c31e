//! A stand-in for a DUT: a second model, whose program, settings or results a test may spoil.

use std::fs;
use std::path::Path;

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::Value;
use tempfile::TempDir;
use tilecosim::base::random::Random;
use tilecosim::base::text::Hex;
use tilecosim::data::record::{Effects, Setup};
use tilecosim::data::{ByteRun, Spans};
use tilecosim::formats::trace::Event;
use tilecosim::settings::Settings;
use tilecosim::target::Runner;
use tilecosim::{Channel, Cosim, Status};

use crate::model::{reported, retirements};
use crate::rig::settings;

/// The exit code of a command that runs in `folder`, and what it prints on each stream.
pub fn call(folder: &Path, arguments: &str) -> (i32, String, String) {
    let mut command = cargo_bin_cmd!("tilecosim");
    let output = command.current_dir(folder).args(arguments.split(' ')).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

/// Replaces each 32-bit word that a DUT reports on a channel. `change` gets its address and value.
pub fn change_words(actual: &mut Effects, channel: Channel, change: impl Fn(u64, u32) -> u32) {
    let mut changed = Spans::default();
    let runs = actual.data().filter(|(on, _)| *on == channel).map(|(_, run)| run);
    for ByteRun { at, bytes, .. } in runs.flat_map(|run| run.chunks(4)) {
        changed.push(
            at,
            &change(at, u32::from_le_bytes(bytes.try_into().unwrap())).to_le_bytes(),
            &[],
        );
    }
    match channel {
        Channel::Tile(output) => *actual.beats(output as usize) = changed,
        _ => actual.stores = changed,
    }
}

/// A run that has ended, with its files.
pub struct Run {
    pub folder: TempDir,
    pub result: Value,
    pub mismatches: Vec<Value>,
}

impl Run {
    /// Runs `source` in lock-step under `options`. The DUT has the settings `dut`, and `spoil` may
    /// change what it reports of each vector block.
    pub fn new(options: &str, source: &str, dut: &Settings, spoil: impl Fn(&mut Effects)) -> Self {
        let runner = Runner::assemble(dut, source, "test.s").unwrap_or_else(|it| panic!("{it}"));
        Self::of(options, runner.program.setups().collect(), runner, spoil)
    }

    /// The DUT has the default settings.
    pub fn spoiled(options: &str, source: &str, spoil: impl Fn(&mut Effects)) -> Self {
        Self::new(options, source, &settings(""), spoil)
    }

    /// The model is given `setups`, and the DUT is `runner`.
    pub fn of(
        options: &str,
        setups: Vec<Setup>,
        mut runner: Runner,
        spoil: impl Fn(&mut Effects),
    ) -> Self {
        let (folder, mut random) = (tempfile::tempdir().unwrap(), Random(1));
        let out = folder.path().display();
        let options = format!("isa=linx-0.56 observe=reg,store,tile trace=yes out={out} {options}");
        let mut events: Vec<_> = setups.into_iter().map(Event::Setup).collect();
        for (step, finished) in retirements(&mut runner) {
            events.push(Event::Step(step));
            for (tag, effects) in finished {
                let mut actual = reported(&effects, &mut random);
                if effects.body.is_some() {
                    spoil(&mut actual);
                }
                events.extend(
                    Event::reports(tag, &actual).chain([Event::Complete { tag: Hex(tag) }]),
                );
            }
        }
        let mut cosim = Cosim::open(&options).unwrap();
        events.into_iter().find(|event| cosim.apply(event.clone()).unwrap() == Status::Stopped);
        cosim.finish().map(drop).unwrap();
        cosim.close().map(drop).unwrap();

        let read = |name: &str| fs::read_to_string(folder.path().join(name)).unwrap();
        let result: Value = serde_json::from_str(&read("result.json")).unwrap();
        let lines = read("mismatches.jsonl");
        let (code, ..) = call(folder.path(), "check trace.jsonl --out again");
        assert_eq!(code, i32::from(result["verdict"] != "pass"));
        assert_eq!(read("again/mismatches.jsonl"), lines, "`check` finds the same");
        let mismatches = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        Self { folder, result, mismatches }
    }

    /// The counts of a run that passed.
    #[track_caller]
    pub fn passed(&self) -> &Value {
        assert_eq!(self.result["verdict"], "pass", "{}", self.result["message"]);
        &self.result["counts"]
    }

    /// The only mismatch, which is of this kind and fits its schema.
    #[track_caller]
    pub fn only(&self, kind: &str) -> &Value {
        assert_eq!(
            Vec::from_iter(self.mismatches.iter().map(|it| &it["kind"])),
            [kind],
            "{}",
            self.result["message"]
        );
        crate::schema::validate("mismatch", &self.mismatches[0])
            .unwrap_or_else(|why| panic!("{why}"));
        &self.mismatches[0]
    }

    /// The causes of the first mismatch.
    pub fn causes(&self) -> Vec<&str> {
        let causes = self.mismatches[0]["causes"].as_array().unwrap();
        causes.iter().map(|cause| cause["cause"].as_str().unwrap()).collect()
    }

    pub fn call(&self, arguments: &str) -> (i32, String, String) {
        call(self.folder.path(), arguments)
    }
}
