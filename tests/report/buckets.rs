//! One bug is one bucket, whatever the seed.

use serde_json::{Value, json};

use crate::{Farm, assert_has};

/// Each bucket as its subject, its cause and its runs.
fn buckets(farm: &Farm) -> Value {
    let report = farm.json("out", 1);
    let brief = |it: &Value| json!([it["subject"], it["cause"], it["runs"]]);
    report["buckets"].as_array().unwrap().iter().map(brief).collect()
}

#[test]
fn seeds_with_the_same_first_failure_share_a_bucket_and_its_shortest_reproducer() {
    let farm = Farm::new();
    farm.fail("a", 5, 2, "SUB", 9);
    farm.fail("b", 20, 9, "ADD", 41);
    farm.fail("c d's", 300, 4, "ADD", 555);
    assert_eq!(buckets(&farm), json!([["ADD S64", null, [2, 1]], ["SUB S64", null, [0]]]));
    let shortest = &farm.json("out", 1)["buckets"][0]["shortest"];
    assert_eq!((&shortest["folder"], &shortest["steps"]), (&json!("out/c d's"), &json!(4)));
    let replayed = farm.shell(shortest["command"].as_str().unwrap());
    assert_has(&String::from_utf8(replayed.stdout).unwrap(), &["expected 0x258, actual 0x22b"]);
}

#[test]
fn causes_part_buckets_and_a_tie_goes_with_the_other_seeds() {
    let farm = Farm::new();
    for (job, causes) in [("a", "x y"), ("b", "y"), ("c", "z")] {
        farm.fail(job, 1, 1, "ADD", 7);
        let cause = |name| json!({"cause": name, "rank": 1, "reproduces": true, "evidence": ""});
        let causes = causes.split(' ').map(cause).collect();
        farm.edit(&format!("out/{job}/mismatches.jsonl"), |first| first["causes"] = causes);
    }
    assert_eq!(buckets(&farm), json!([["ADD S64", "y", [0, 1]], ["ADD S64", "z", [2]]]));
    assert_has(&farm.text("out", 1), &["bucket 1, 2 runs: reg: ADD S64; likely cause: y"]);
}

#[test]
fn a_cause_that_reproduces_the_data_is_one_bucket_in_any_operation_and_on_any_tile() {
    let farm = Farm::new();
    for (job, operation, name, reproduces) in [
        ("a", "ADD", "older_tile=t#2", true),
        ("b", "SUB", "empty_source=m#1", true),
        ("c", "SUB", "older_tile=u#3", true),
        ("d", "ADD", "flags_only", false),
        ("e", "SUB", "flags_only", false),
    ] {
        farm.fail(job, 1, 1, operation, 7);
        let causes = json!([{"cause": name, "rank": 1, "reproduces": reproduces, "evidence": ""}]);
        farm.edit(&format!("out/{job}/mismatches.jsonl"), |first| first["causes"] = causes);
    }
    let others = [json!(["ADD S64", "flags_only", [3]]), json!(["SUB S64", "flags_only", [4]])];
    assert_eq!(
        buckets(&farm),
        json!([["ADD, SUB", "wrong_source", [0, 1, 2]], others[0], others[1]])
    );
}

#[test]
fn failures_of_no_instruction_go_by_their_words_and_not_their_numbers() {
    let farm = Farm::new();
    for (job, message) in [("a", "ECC error at 0x1f0"), ("b", "ECC error at 0xa"), ("c", "timeout")]
    {
        let _ = farm.open(job, "").fail(message).unwrap();
    }
    assert_eq!(buckets(&farm), json!([["ECC error at N", null, [0, 1]], ["timeout", null, [2]]]));
}
