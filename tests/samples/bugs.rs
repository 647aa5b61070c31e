//! Each planted bug is caught, blamed on the right instruction and explained.

use crate::{Run, demo_program};

/// The sample, the bug, the kind of mismatch, the instruction, and the first cause.
pub const BUGS: [[&str; 5]; 14] = [
    ["pto", "ties-away", "tile", "TCVT", "rounding=RNA"],
    ["pto", "no-saturation", "tile", "TCVT", "saturation=lost"],
    ["pto", "flush-subnormals", "tile", "TCVT", "flush_results=yes"],
    ["pto", "lost-flag", "flags", "TCVT", "flags_only"],
    ["pto", "swapped-lanes", "tile", "TCVT", "swapped_lanes"],
    ["pto", "pad-ignored", "tile", "TCVT", "pad_ignored"],
    ["pto", "short-store", "store", "TSTORE", "last_row_missing"],
    ["pto", "stray-store", "store", "TSTORE", "stray_write"],
    ["pto", "stale-source", "tile", "TCVT", "older_tile=t#2"],
    ["pto", "hang", "hang", "TADD", ""],
    ["c220", "status-not-sticky", "status", "INSERT", "status_not_sticky"],
    ["c220", "status-pc-field", "status", "INSERT", "wrong_pc_field"],
    ["c220", "nan-not-zero", "store", "VCONV", "nan_result=0x7fffffff"],
    ["c220", "mask-ignored", "store", "VCONV", "mask_ignored"],
];

fn planted(sample: &str, bug: &str, seed: u32, more: &str) -> Run {
    let plusargs = format!("+bug={bug} +tilecosim_hang_cycles=2000 {more}");
    Run::sample(sample, demo_program(sample), seed, &plusargs)
}

#[test]
#[ignore = "make test-samples"]
fn each_bug_gets_the_right_cause_first_live_and_offline() {
    for [sample, bug, kind, instruction, cause] in BUGS {
        for seed in 1..=4 {
            let run = planted(sample, bug, seed, "");
            let (mismatch, context) = (run.failed(kind), format!("{bug} {seed}: {}", run.output));
            assert_eq!(run.code, Some(1), "{context}");
            assert_eq!(run.mismatches().len(), 1, "{context}");
            assert!(mismatch["block"][0].to_string().contains(instruction), "{context}");
            assert_eq!(mismatch["causes"][0]["cause"].as_str().unwrap_or(""), cause, "{context}");
            assert!(run.output.contains(mismatch["message"].as_str().unwrap()), "{context}");
            assert!(run.output.contains(cause), "{context}");
            run.assert_offline_agrees();
        }
    }
}

/// The demo stores the results of its first conversion, and has three that saturate.
#[test]
#[ignore = "make test-samples"]
fn with_a_higher_error_limit_only_the_faulty_instructions_are_reported() {
    for (bug, cause) in [("ties-away", "rounding=RNA"), ("no-saturation", "saturation=lost")] {
        let run = planted("pto", bug, 1, "+tilecosim_max_errors=100");
        let mismatches = run.mismatches();
        assert!(mismatches.len() >= 3, "{}", run.output);
        for mismatch in mismatches {
            assert_eq!(mismatch["causes"][0]["cause"], cause, "{}", run.output);
        }
        assert_eq!(run.result()["steps"], planted("pto", "none", 1, "").passed()["steps"]);
        run.assert_offline_agrees();
    }
}
