//! The PTO sample under UVM. The simulator exits with 0 whatever happens, so the verdict is UVM's
//! error count and the result file.

use crate::bugs::BUGS;
use crate::{Run, demo_program};

#[test]
#[ignore = "make uvm"]
fn the_clean_unit_passes_and_is_compared_as_much_as_with_the_checker() {
    for plusargs in ["", "+laps=2 +reset_at=300"] {
        let run = Run::sample("uvm", demo_program("pto"), 1, plusargs);
        let counts = run.passed()["counts"].take();
        assert!(run.output.contains("UVM_ERROR :    0"), "{}", run.output);
        assert_eq!(counts, Run::sample("pto", demo_program("pto"), 1, plusargs).passed()["counts"]);
        run.assert_offline_agrees();
    }
}

#[test]
#[ignore = "make uvm"]
fn each_bug_is_a_uvm_error() {
    for [_, bug, kind, _, cause] in BUGS.into_iter().filter(|row| row[0] == "pto") {
        let plusargs = format!("+bug={bug} +tilecosim_hang_cycles=2000");
        let run = Run::sample("uvm", demo_program("pto"), 1, &plusargs);
        assert_eq!(run.failed(kind)["causes"][0]["cause"].as_str().unwrap_or(""), cause);
        let error = format!("uvm_test_top.scoreboard [TILECOSIM] MISMATCH ({kind})");
        let is_error = |line: &str| line.starts_with("UVM_ERROR") && line.contains(&error);
        assert!(run.output.lines().any(is_error), "{}", run.output);
        assert!(run.output.contains("UVM_FATAL :    0"), "{}", run.output);
    }
}
