//! The shipped monitor, driven by `monitor_tb.sv`.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::{CLI, Run, bench};

pub fn command_of(name: &str, folder: &str, plusargs: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", "ulimit -c 0; exec \"$@\"", "sh"]).arg(bench(name));
    command.args([&format!("+tilecosim_out={folder}"), "+tilecosim_trace=yes"]);
    command.args(plusargs.split_whitespace());
    command
}

fn run(plusargs: &str) -> Run {
    Run::of(|folder| command_of("monitor", folder, plusargs))
}

#[test]
#[ignore = "make test-samples"]
fn ten_valid_cycles_in_a_hundred_are_ten_steps() {
    let run = run("");
    let result = run.passed();
    assert_eq!((&result["steps"], &result["counts"]["reg"]["compared"]), (&10.into(), &10.into()));
    let trace = run.trace();
    let cycles: Vec<_> = trace.iter().filter_map(|event| event["step"]["cycle"].as_u64()).collect();
    assert_eq!(cycles, Vec::from_iter((5..100).step_by(10)));
}

#[test]
#[ignore = "make test-samples"]
fn each_way_to_go_wrong_has_its_own_reason() {
    let cases = [
        ("+case=wrong", "reg", "expected 0x4, actual 0xbad"),
        ("+case=same-tag", "usage", "tag 0 is still open"),
        ("+case=idle", "nothing_compared", "0 steps"),
        ("+case=no-done", "no_finish", "without a finish"),
        ("+case=early-done", "usage", "the run is finished"),
        ("+case=value +kind=1", "next_pc", "0x1f"),
        ("+case=value +kind=2", "flags", "0x1f"),
        ("+case=value +kind=3", "status", "0x1f"),
        ("+case=value +kind=4", "trap", ""),
        ("+case=beat +kind=16", "tile", ""),
        ("+case=beat +kind=17", "store", "0x40"),
        ("+case=beat +kind=18", "load", "0x40"),
        ("+tilecosim_hang_cycles=9", "hang", "for 9 cycles"),
        ("+tilecosim_hang_cycles=0x9 +tilecosim_max_errors=5", "hang", "for 9 cycles"),
    ];
    for (plusargs, kind, message) in cases {
        let run = run(plusargs);
        run.failed(kind);
        assert!(run.code != Some(0) && run.output.contains(message), "{plusargs}: {}", run.output);
    }
}

#[test]
#[ignore = "make test-samples"]
fn a_pause_within_the_hang_limit_passes() {
    for limit in [0, 10, u64::MAX] {
        run(&format!("+tilecosim_hang_cycles={limit}")).passed();
    }
}

#[test]
#[ignore = "make test-samples"]
fn a_squash_or_a_reset_cancels_a_tag() {
    for plusargs in ["+case=squash +kind=17", "+case=reset"] {
        let result = run(plusargs).passed();
        assert_eq!((&result["steps"], &result["cancelled"]), (&10.into(), &1.into()), "{plusargs}");
    }
}

#[test]
#[ignore = "make test-samples"]
fn a_misspelt_plusarg_stops_the_run() {
    let run = run("+tilecosim_hang_cycle=9");
    assert!(run.code != Some(0) && run.output.contains("`hang_cycle`"), "{}", run.output);
}

#[test]
#[ignore = "make test-samples"]
fn the_files_are_whole_after_a_fatal_on_the_next_line() {
    let run = run("+case=fatal");
    assert!(run.code != Some(0) && run.output.contains("status 1"), "{}", run.output);
    assert!(run.failed("reg")["message"].as_str().unwrap().contains("expected 0x4, actual 0xbad"));
    assert_eq!(reported(&run), "failed");
}

/// With this limit, Verilator 5.006 goes on after `$fatal` and exits with 0.
#[test]
#[ignore = "make test-samples"]
fn a_failure_that_the_simulator_swallows_is_still_a_failure() {
    let run = run("+case=wrong +verilator+error+limit+100");
    run.failed("reg");
    assert_eq!(reported(&run), "failed");
}

#[test]
#[ignore = "make test-samples"]
fn a_killed_run_is_unfinished() {
    let folder = tempfile::tempdir().unwrap();
    let mut endless = command_of("monitor", folder.path().to_str().unwrap(), "+case=endless");
    let mut child = endless.stdout(Stdio::null()).spawn().unwrap();
    let (trace, start) = (folder.path().join("trace.jsonl"), Instant::now());
    let has_steps = |file| BufReader::new(file).lines().nth(10).is_some();
    while !std::fs::File::open(&trace).is_ok_and(has_steps) && start.elapsed().as_secs() < 60 {
        std::thread::sleep(Duration::from_millis(10));
    }
    child.kill().unwrap();
    let run = Run { folder, code: child.wait().unwrap().code(), output: String::new() };
    assert_eq!(run.result()["verdict"], "running");
    assert_eq!(reported(&run), "unfinished");
}

/// What `tilecosim report` makes of a run that must not pass.
fn reported(run: &Run) -> serde_json::Value {
    let ended = Command::new(CLI).args(["report", "--json"]).arg(run.folder.path()).output();
    let ended = ended.unwrap();
    assert_eq!(ended.status.code(), Some(1));
    serde_json::from_slice::<serde_json::Value>(&ended.stdout).unwrap()["runs"][0]["state"].take()
}
