//! Two checkers that get one `+tilecosim_out`, driven by `two_cores_tb.sv`.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::CLI;
use crate::monitor::command_of;

/// Runs the bench in `out`. Gives the exit code of `report`, and each core's result if it has one.
fn run(out: &Path, plusargs: &str) -> (i32, Vec<Value>) {
    command_of("two-cores", out.to_str().unwrap(), plusargs).output().unwrap();
    assert!(!out.join("result.json").exists(), "no verdict may seem to speak for both");
    let results = (0..2).filter_map(|core| {
        let folder = out.join(format!("checker-two_cores_tb.g_core_{core}_.u_checker"));
        serde_json::from_slice(&std::fs::read(folder.join("result.json")).ok()?).ok()
    });
    let report = Command::new(CLI).arg("report").arg(out).output().unwrap();
    (report.status.code().unwrap(), results.collect())
}

#[test]
#[ignore = "make test-samples"]
fn each_checker_has_a_subfolder_and_either_fails_the_report() {
    let out = tempfile::tempdir().unwrap();
    let (code, results) = run(out.path(), "");
    assert_eq!((code, &results[0]["steps"], &results[1]["steps"]), (0, &10.into(), &20.into()));
    for entry in out.path().read_dir().unwrap() {
        let trace = entry.unwrap().path().join("trace.jsonl");
        assert!(Command::new(CLI).arg("check").arg(trace).output().unwrap().status.success());
    }
    for wrong in 0..2 {
        let (code, results) = run(out.path(), &format!("+wrong={wrong}"));
        assert_eq!((code, &results[wrong]["reason"]), (1, &"reg".into()));
    }
}

#[test]
#[ignore = "make test-samples"]
fn a_run_that_dies_in_its_first_open_leaves_no_earlier_pass() {
    let out = tempfile::tempdir().unwrap();
    assert_eq!(run(out.path(), "").0, 0);
    let (code, results) = run(out.path(), "+tilecosim_waivers=absent.json");
    assert!(code != 0 && results.is_empty());
}
