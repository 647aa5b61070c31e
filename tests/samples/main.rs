//! The sample benches and the monitor, under Verilator. `make test-samples` builds the benches and
//! runs the ignored tests; `make uvm` does so for UVM.

mod bugs;
mod clean;
mod convert;
mod demo;
#[path = "../common/page.rs"]
mod fenced;
mod matrix;
mod monitor;
mod pair;
mod resets;
mod sharing;
mod uvm;
mod waves;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

const CLI: &str = env!("CARGO_BIN_EXE_tilecosim");

fn bench(name: &str) -> PathBuf {
    let folder = std::env::var_os("TILECOSIM_BENCHES").expect("run this with `make test-samples`");
    Path::new(&folder).join(name).join("bench")
}

fn demo_program(sample: &str) -> String {
    format!("verilator_tb/{sample}/demo.s")
}

fn json_lines(path: PathBuf) -> Vec<Value> {
    let text = fs::read_to_string(path).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// A finished command, and the folder of its run.
struct Run {
    folder: TempDir,
    code: Option<i32>,
    output: String,
}

impl Run {
    /// Runs the command that `command` makes for a new folder.
    fn of(command: impl FnOnce(&str) -> Command) -> Self {
        let folder = tempfile::Builder::new().prefix("a run's ").tempdir().unwrap();
        let ended = command(folder.path().to_str().unwrap()).output().unwrap();
        let output = String::from_utf8([ended.stdout, ended.stderr].concat()).unwrap();
        Self { folder, code: ended.status.code(), output }
    }

    /// Runs a program, with a trace, on the bench `pto`, `c220`, `pair` or `uvm`.
    fn sample(name: &str, program: impl AsRef<Path>, seed: u32, plusargs: &str) -> Self {
        Self::of(|folder| {
            let mut command = Command::new("scripts/run-sample.sh");
            command.env("TILECOSIM", CLI).arg(bench(name));
            command
                .arg(if matches!(name, "c220" | "convert" | "matrix") { name } else { "pto" })
                .arg(program.as_ref());
            command.args([folder, &seed.to_string(), "+tilecosim_trace=yes"]);
            command.args(plusargs.split_whitespace());
            command
        })
    }

    fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn result(&self) -> Value {
        let json = fs::read(self.file("result.json")).expect(&self.output);
        serde_json::from_slice(&json).unwrap()
    }

    fn mismatches(&self) -> Vec<Value> {
        json_lines(self.file("mismatches.jsonl"))
    }

    fn trace(&self) -> Vec<Value> {
        json_lines(self.file("trace.jsonl"))
    }

    #[track_caller]
    fn passed(&self) -> Value {
        let result = self.result();
        assert!(self.code == Some(0) && result["verdict"] == "pass", "{}", self.output);
        result
    }

    /// The first mismatch, which must be of this kind.
    #[track_caller]
    fn failed(&self, kind: &str) -> Value {
        let result = self.result();
        assert!(result["verdict"] == "fail" && result["reason"] == kind, "{}", self.output);
        self.mismatches().remove(0)
    }

    /// Checks the trace without the simulator. The verdict and every mismatch must be the same.
    #[track_caller]
    fn assert_offline_agrees(&self) {
        let offline = Self::of(|folder| {
            let mut command = Command::new(CLI);
            command.arg("check").arg(self.file("trace.jsonl")).args(["--out", folder]);
            command
        });
        assert_eq!(offline.code, self.code, "{}", offline.output);
        assert_eq!(offline.result(), self.result());
        // A trace holds no simulation times.
        let mut live = self.mismatches();
        live.iter_mut().for_each(|line| drop(line.as_object_mut().unwrap().remove("window")));
        assert_eq!(offline.mismatches(), live);
    }
}
