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
fn waivers_and_settings_apply() {
    let (code, printed) =
        run("check v1/pto/trace.jsonl --waivers v1/waivers.json --settings v1/settings.json");
    assert_eq!((code, &printed[0]["waivers"][0]["used"]), (0, &1.into()));
    assert_eq!(printed[0]["settings"]["tininess"], "before_rounding");
}
