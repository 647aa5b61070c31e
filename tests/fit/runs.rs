//! A mismatch in a product, and `fit` on traces and mismatches.

use crate::{Folder, assert_says, on_a_row, product, validate};

const DEVICE: &str = "sum_terms=4 sum_bits=22 sum_cut=RDN sum_round=RTZ";

#[test]
fn a_mismatch_names_the_adder_and_shows_the_worst_sum() {
    let folder = Folder::new();
    folder.record(&product(0), DEVICE);
    assert_says(&folder.run(1, "check dut.jsonl --out o"), &["worst sum [", "exact sum", "terms "]);
    let mismatch = folder.json("o/mismatches.jsonl");
    validate("mismatch", &mismatch);
    assert_eq!(mismatch["causes"][0]["cause"], DEVICE);

    // The listed terms are shown as FP32 values, so they give the listed sum nearly.
    let worst = &mismatch["differences"][0]["worst_sum"];
    let number = |text: &str| text.trim_end_matches('…').parse::<f64>().unwrap();
    let terms = worst["terms"].as_array().unwrap().iter();
    let products: Vec<f64> =
        terms.map(|it| it.as_str().unwrap().split(" × ").map(number).product()).collect();
    assert_eq!(products.len(), 16);
    assert!((products.iter().sum::<f64>() - number(worst["exact"].as_str().unwrap())).abs() < 1e-4);

    // Beside a limited setting, the cause is limited too, so that it can be given as it is.
    folder.run(1, "check dut.jsonl --out o --setting preset=v100");
    let cause =
        folder.json("o/mismatches.jsonl")["causes"][0]["cause"].as_str().unwrap().to_owned();
    assert_eq!(cause, "sum_bits@dot:FP16:FP32=22 sum_cut@dot:FP16:FP32=RDN");
}

#[test]
fn the_settings_from_a_trace_or_its_mismatches_make_it_pass() {
    let folder = Folder::new();
    for (program, device) in [
        (product(0), DEVICE),
        (product(1), "sum_terms=8 sum_bits=11"),
        (on_a_row("FP16", "-12.0, -13.0, 1.0, 2.0", "TEXP"), "flush_results=yes"),
    ] {
        folder.record(&program, device);
        folder.run(1, "check dut.jsonl --out o");
        for file in ["dut.jsonl", "o/mismatches.jsonl"] {
            folder.run(0, &format!("fit {file} --output chip.json"));
            validate("settings", &folder.json("chip.json"));
            folder.run(0, "check dut.jsonl --settings chip.json");
        }
    }
}

#[test]
fn products_and_reductions_get_adders_of_their_own() {
    let folder = Folder::new();
    let row: Vec<_> = (1..=32).map(|n| format!("{:e}", 1.0 / f64::from(n))).collect();
    let reduction =
        on_a_row("FP32", &row.join(", "), "TROWSUM").replace("x:", "y:").replace("li x", "li y");
    folder.record(&(product(0) + &reduction), "preset=h100");
    assert_says(&folder.run(0, "fit dut.jsonl --output chip.json"), &["settled  sum_bits@dot=25"]);
    assert!(!folder.read("chip.json").contains("\"sum_bits\""));
    folder.run(0, "check dut.jsonl --settings chip.json");
}

#[test]
fn a_trace_with_any_other_failure_has_no_fit() {
    let folder = Folder::new();
    folder.record(&product(0), DEVICE);
    let trace = folder.read("dut.jsonl");
    folder.write("dut.jsonl", trace.trim_end().rsplit_once('\n').unwrap().0);
    assert_says(
        &folder.run(1, "fit dut.jsonl --output chip.json"),
        &["NO FIT", "sum_bits@dot=22", "cut short"],
    );
    assert!(!folder.has("chip.json"));
}

/// Hardware adds 64 lanes in a tree, and then the groups one by one.
#[test]
fn a_reduction_can_sum_in_groups() {
    let mut row = vec!["0.0"; 256];
    row[0] = "16777216.0";
    [2, 3, 4, 5, 128, 192].into_iter().for_each(|place| row[place] = "1.0");
    let folder = Folder::new();
    folder.record(&on_a_row("FP32", &row.join(", "), "TROWSUM"), "sum_terms=64 sum_tree=pairs");
    assert_says(&folder.run(1, "check dut.jsonl"), &["expected 0x4b800000", "actual 0x4b800002"]);
}
