//! The checker under the resets that real benches have, driven by `reset_tb.sv`.

use serde_json::json;

use crate::Run;
use crate::monitor::command_of;

fn run(plusargs: &str) -> Run {
    Run::of(|folder| command_of("reset", folder, plusargs))
}

#[test]
#[ignore = "make test-samples"]
fn a_correct_dut_passes_under_each_shape_of_reset() {
    // The steps are the 600 cycles, less those before the first reset ends.
    let shapes = [
        ("none", 600),
        ("backdoor", 600),
        ("late", 595),
        ("late-pulse", 596),
        ("short-first", 600),
        ("warm", 600),
    ];
    for (shape, steps) in shapes {
        let run = run(&format!("+reset={shape}"));
        assert_eq!(run.passed()["steps"], steps, "{shape}");
        let says_so = run.output.contains("from before the first reset were not checked");
        assert_eq!(says_so, steps < 600, "{shape}: {}", run.output);
        run.assert_offline_agrees();
    }
}

#[test]
#[ignore = "make test-samples"]
fn waiting_for_the_first_reset_hides_no_later_bug() {
    let bugs = [
        ("none", 0),
        ("none", 300),
        ("backdoor", 1),
        ("late", 5),
        ("late-pulse", 4),
        ("short-first", 3),
        ("warm", 3),
        ("warm", 301),
    ];
    for (shape, cycle) in bugs {
        let mismatch = run(&format!("+reset={shape} +wrong_at={cycle}")).failed("reg");
        assert_eq!(mismatch["cycle"], cycle, "{shape}");
        let moment = json!({"cycle": cycle, "time_ps": 10_000 * cycle + 5000});
        assert_eq!(mismatch["window"]["first_wrong"], moment, "{shape}");
    }
}
