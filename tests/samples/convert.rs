//! The unit bench around the sample's convert lane.

use crate::Run;

fn run(plusargs: &str) -> Run {
    Run::sample("convert", "unit", 1, &format!("+vectors=count=200 {plusargs}"))
}

#[test]
#[ignore = "make test-samples"]
fn the_lane_passes_every_case_and_each_planted_bug_is_one_finding() {
    let clean = run("");
    let result = clean.passed();
    assert_eq!(result["coverage"].as_array().unwrap().len(), 6 * 7 * 2);
    assert_eq!(result["counts"]["flags"]["compared"], 6 * 7 * 2 * 200);
    for (bug, member, words) in [
        ("ties-away", "causes", "rounding=RNA"),
        ("no-saturation", "causes", "saturation=lost"),
        ("flush-subnormals", "causes", "flush_results=yes"),
        ("lost-flag", "wrong", "UF lost"),
    ] {
        let buggy = run(&format!("+bug={bug}"));
        let findings = &buggy.result()["findings"];
        let is_named = findings[0][member].to_string().contains(words);
        assert!(buggy.code == Some(1) && findings[1].is_null() && is_named, "{}", buggy.output);
        buggy.assert_offline_agrees();
    }
}
