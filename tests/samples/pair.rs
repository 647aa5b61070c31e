//! The sample with two PEs, a DMA engine and an instruction of its own.

use crate::{Run, demo_program};

fn run(bug: &str, seed: u32) -> Run {
    Run::sample("pair", demo_program("pair"), seed, &format!("+bug={bug}"))
}

#[test]
#[ignore = "make test-samples"]
fn the_clean_design_passes_under_random_stalls() {
    let mut replays = 0;
    for seed in 1..=8 {
        let run = run("none", seed);
        let result = run.passed();
        // Each of two PEs runs eight rounds of 21 words, and again after its interrupt.
        assert_eq!((&result["steps"], &result["answered_steps"]), (&672.into(), &32.into()));
        assert_eq!(result["counts"]["tile"]["compared"], 32 * 2 * 64);
        assert!(result["outside_writes"].as_u64().unwrap() > 100);
        replays += result["replays"].as_u64().unwrap_or(0);
        run.assert_offline_agrees();
    }
    assert!(replays > 0);
}

#[test]
#[ignore = "make test-samples"]
fn each_planted_bug_is_caught_at_its_instruction() {
    for (bug, kind, operation) in [
        ("wrong-base", "tile", "TLOAD"),
        ("stale-load", "reg", "LWI"),
        ("bad-popcount", "reg", "POPCOUNT"),
    ] {
        for seed in 1..=4 {
            let run = run(bug, seed);
            let mismatch = run.failed(kind);
            assert_eq!(mismatch["operation"]["name"], operation, "{}", run.output);
            assert!(run.output.contains(&format!("PE {}, step", mismatch["pe"])), "{}", run.output);
            assert!(bug != "wrong-base" || mismatch["pe"] == 1, "{}", run.output);
            run.assert_offline_agrees();
        }
    }
}

/// The clean run passes only because the bench says what it does, so each channel must matter.
#[test]
#[ignore = "make test-samples"]
fn the_clean_trace_fails_without_any_one_kind_of_report() {
    let run = run("none", 1);
    let trace = std::fs::read_to_string(run.file("trace.jsonl")).unwrap();
    for event in ["outside_write", "replay", "trap", "expect_value", "select_pe"] {
        let kept = trace.lines().filter(|line| !line.contains(&format!("{{\"{event}\":")));
        let path = run.file("less.jsonl");
        std::fs::write(&path, Vec::from_iter(kept).join("\n")).unwrap();
        let checked = std::process::Command::new(crate::CLI).arg("check").arg(path).output();
        assert!(!checked.unwrap().status.success(), "{event}");
    }
}
