//! Only a regression in which every job passed is a pass.

use serde_json::{Value, json};

use crate::{Farm, assert_has, retire};

fn states(report: &Value) -> Vec<String> {
    let brief = |run: &Value| format!("{} {}", run["folder"], run["state"]).replace('"', "");
    report["runs"].as_array().unwrap().iter().map(brief).collect()
}

#[test]
fn passing_runs_are_found_at_any_depth_and_counted_once() {
    let farm = Farm::new();
    ["seed-10", "seed-9", "deep/er/job"].iter().for_each(|job| farm.pass(job, 1));
    farm.shell("ln -s seed-9 out/the-latest; ln -s .. out/deep/up");
    let report = farm.json("out out/seed-9 ./out/seed-10/result.json", 0);
    assert_eq!(
        states(&report),
        ["out/deep/er/job passed", "out/seed-9 passed", "out/seed-10 passed"]
    );
    assert_eq!([&report["steps"], &report["counts"]["reg"]["compared"]], [9, 9]);
    assert!(farm.text("out", 0).starts_with("PASS: 3 runs: 3 passed\n"));
}

/// Under Verilator, `$fatal` ends the process without running `final`.
#[test]
fn a_killed_run_is_unfinished_unless_it_had_failed() {
    let farm = Farm::new();
    std::mem::forget(farm.start("a", 1, 3, ""));
    let mut fatal = farm.start("b", 1, 3, "");
    retire(&mut fatal, 3, "ADD.s64 X3, X1, X1", 7);
    std::mem::forget(fatal);
    // Killed between the mismatch and the result.
    farm.write("out/c/result.json", &farm.read("out/a/result.json"));
    farm.write("out/c/mismatches.jsonl", &farm.read("out/b/mismatches.jsonl"));
    assert_eq!(states(&farm.json("out", 1)), ["out/a unfinished", "out/b failed", "out/c failed"]);
    assert_has(
        &farm.text("out/a", 1),
        &["FAIL: 1 run: 1 unfinished", "out/a (add, seed 1): it never finished"],
    );
}

/// In a public report on Ibex, a regression passed after matching no instruction.
#[test]
fn a_run_that_compared_nothing_is_a_failure() {
    let farm = Farm::new();
    let _ = farm.open("a", "").finish().unwrap();
    assert_has(&farm.text("out", 1), &["1 failed", "nothing compared"]);
}

#[test]
fn jobs_that_left_nothing_are_missing() {
    let farm = Farm::new();
    ["seed-1", "seed-2"].iter().for_each(|job| farm.pass(job, 1));
    farm.write("out/seed-3/log", "no licence");
    assert_has(
        &farm.text("out", 0),
        &["warning: no result in 1 folder beside the runs, such as out/seed-3"],
    );
    farm.write("jobs", "\u{feff}# tonight\r\nseed-1\r\n\r\nout/seed-2/\r\nadd\r\n");
    farm.text("out --expect jobs", 0);
    farm.write("jobs", "seed-1\nseed-3\nseed-4\nmul");
    let missing = ["seed-3 missing", "seed-4 missing", "mul missing"];
    assert_eq!(states(&farm.json("out --expect - <jobs", 1))[2..], missing);
    assert_eq!(
        states(&farm.json("out/seed-{2,3,4}", 1))[1..],
        ["out/seed-3 missing", "out/seed-4 missing"]
    );
    assert_eq!(farm.json("out/seed-3 --expect jobs", 1)["totals"]["missing"], 4);
    farm.write("jobs", "add\nadd\nadd\nadd\nseed-1\nseed-1");
    assert_eq!(states(&farm.json("out --expect jobs", 1))[2..], ["add missing"; 2]);
    farm.write("jobs", "# none\n");
    assert_has(&farm.text("out --expect jobs", 2), &["jobs: it names no job"]);
}

#[test]
fn a_damaged_result_is_reported_and_stops_nothing() {
    let farm = Farm::new();
    ('a'..='i').for_each(|job| farm.pass(&job.to_string(), 1));
    farm.write("out/a/result.json", &farm.read("out/a/result.json")[..100]);
    farm.write("out/b/result.json", "");
    farm.edit("out/c/result.json", |result| result["version"] = 9.into());
    farm.write("out/d/result.json", r#"{"verdict": "pass"}"#);
    farm.edit("out/e/result.json", |result| result["mismatches"] = 1.into());
    farm.write("out/f/mismatches.jsonl", "{\"form");
    farm.shell("rm out/[gh]/result.json; mkfifo out/g/result.json");
    farm.fail("j", 1, 1, "ADD", 7);
    farm.write("out/j/mismatches.jsonl", "{\"form");
    let totals = json!({"passed": 1, "failed": 1, "unfinished": 0, "missing": 1, "damaged": 7});
    assert_eq!(farm.json("out", 1)["totals"], totals);
    let causes = [
        "out/a/result.json: the JSON is cut off",
        "version 9 needs a newer tilecosim",
        "it says `pass`, but it records a failure",
        "out/f/mismatches.jsonl:1: the JSON is cut off",
        "out/g/result.json: this is not a file",
        "out/h: it left no result.json",
        "expected 0x2, actual 0x7 (out/j/mismatches.jsonl:1:",
    ];
    assert_has(&farm.text("out", 1), &causes);
}

#[test]
fn waivers_are_totalled_and_an_unused_one_is_named() {
    let farm = Farm::new();
    let waivers = json!([{"reason": "slow", "operation": "SUB"}, {"reason": "old", "pc": "0x999"}]);
    farm.write(
        "w",
        &json!({"format": "tilecosim-waivers", "version": 1, "waivers": waivers}).to_string(),
    );
    for job in ["a", "b"] {
        let mut cosim = farm.start(job, 1, 3, &format!("waivers={}", farm.path("w").display()));
        retire(&mut cosim, 3, "SUB.s64 X3, X1, X1", 7);
        let _ = cosim.finish().unwrap();
    }
    assert_has(
        &farm.text("out", 0),
        &["waived: reg 2", "waiver used 2 times: slow", "unused waiver: old"],
    );
}
