//! Files as a release wrote them. They must open in every later release, so never write them again:
//! a new version of a format gets a new folder.

mod version;

use std::fs;

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::Value;

/// Each holds the files of a run whose one result has a flipped bit.
const RUNS: [&str; 3] = ["v1/pto", "v1/linx", "v1/c220"];

/// The exit code, and each line that it prints as JSON.
fn run(arguments: &str) -> (i32, Vec<Value>) {
    let mut command = cargo_bin_cmd!("tilecosim");
    let output = command
        .current_dir("tests/formats")
        .args(arguments.split(' '))
        .arg("--json")
        .output()
        .unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    let values = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
    (output.status.code().unwrap(), values.map(Result::unwrap).collect())
}

fn stored(path: &str) -> Value {
    serde_json::from_slice(&fs::read(format!("tests/formats/{path}")).unwrap()).unwrap()
}

#[test]
fn traces_and_mismatches_give_the_difference_that_was_stored() {
    for folder in RUNS {
        let elements = |mismatch: &Value| mismatch["differences"][0]["elements"].clone();
        let stored = elements(&stored(&format!("{folder}/mismatches.jsonl")));
        assert_eq!(stored.as_array().unwrap().len(), 1);
        for command in
            [format!("check {folder}/trace.jsonl"), format!("replay {folder}/mismatches.jsonl")]
        {
            let (code, printed) = run(&command);
            assert_eq!((code, elements(&printed[0])), (1, stored.clone()), "{command}");
        }
    }
}

#[test]
fn results_are_read_with_their_counts_and_coverage() {
    for folder in RUNS {
        let (report, result) = (
            run(&format!("report {folder}")).1.remove(0),
            stored(&format!("{folder}/result.json")),
        );
        assert_eq!(report["runs"][0]["state"], "failed");
        assert_eq!(report["counts"]["store"], result["counts"]["store"]);
        assert_eq!(report["coverage"][0]["bins"], result["coverage"]);
    }
}

#[test]
fn files_of_several_pes_and_of_a_unit_give_the_difference_that_was_stored() {
    for (folder, command) in [
        ("v2/pair", "check v2/pair/trace.jsonl"),
        ("v2/pair", "replay v2/pair/mismatches.jsonl"),
        ("v2/unit", "replay v2/unit/mismatches.jsonl"),
    ] {
        let (stored, (code, printed)) =
            (stored(&format!("{folder}/mismatches.jsonl")), run(command));
        let values = |mismatch: &Value| {
            ["expected", "actual"]
                .map(|side| mismatch["differences"][0]["elements"][0][side].clone())
        };
        assert!(values(&stored).iter().all(Value::is_object));
        assert_eq!((code, values(&printed[0])), (1, values(&stored)), "{command}");
        assert_eq!(run(&format!("report {folder}")).1[0]["runs"][0]["state"], "failed");
    }
}

#[test]
fn a_waiver_of_version_2_applies() {
    let (code, printed) = run("check --vectors v2/unit/vectors.txt --waivers v2/waivers.json");
    assert_eq!((code, &printed[0]["waivers"][0]["used"]), (0, &1.into()));
}

#[test]
fn waivers_and_settings_apply() {
    let (code, printed) =
        run("check v1/pto/trace.jsonl --waivers v1/waivers.json --settings v1/settings.json");
    assert_eq!((code, &printed[0]["waivers"][0]["used"]), (0, &1.into()));
    assert_eq!(printed[0]["settings"]["tininess"], "before_rounding");
}
