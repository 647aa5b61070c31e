//! Bounds on sums and on functions: what they let pass, and what they must not.

use crate::{Folder, assert_says, on_a_row, options, product, validate};

/// Whether a vector with this result passes under `settings`.
fn passes(settings: &str, question: &str, result: &str) -> bool {
    let folder = Folder::new();
    folder.write("dut.txt", format!("{question} {result} -\n"));
    let mut command = assert_cmd::cargo::cargo_bin_cmd!("tilecosim");
    command.current_dir(&folder.0).args(["check", "--vectors", "dut.txt"]);
    let code = command.args(options(settings).split_whitespace()).output().unwrap().status.code();
    assert!(matches!(code, Some(0 | 1)), "{settings}: {question}");
    code == Some(0)
}

#[test]
fn a_sum_is_held_to_the_size_of_its_terms_and_not_of_its_result() {
    // The terms' magnitudes add to 2048, so the unit is 2^-13. The exact sum is 2^-14.
    let cancelling = "dot FP16 FP32 1024.0 -1023.0 1.0 -1.0 1.0 0400 1.0";
    for (settings, result, expected) in [
        ("sum_error=1", "39400000", true),
        ("sum_error=1", "39480000", false),
        ("sum_error=0.5", "00000000", true),
        ("sum_error=0.49", "00000000", false),
        ("sum_error@dot:BF16=4", "00000000", false),
        ("sum_error=1000", "7fc00000", false),
        ("sum_error=1000", "7f800000", false),
        ("sum_error=1000", "3880000x", false),
        ("sum_error=2^24", "00000000", false),
        ("relative_error=0.9 absolute_error=1", "00000000", false),
    ] {
        assert_eq!(passes(settings, cancelling, result), expected, "{settings} {result}");
    }
    assert!(!passes("sum_error=1000", "dot FP16 FP32 0 0 1.0", "00000001"));
    assert!(!passes("sum_error=1000", "dot FP16 FP32 0 inf 1.0", "7f7fffff"));
    assert!(!passes("sum_error=1000", "dot S8 S32 0 7f 7f", "00003f02"));
}

#[test]
fn a_function_passes_if_it_meets_any_of_its_bounds() {
    for (settings, question, result, expected) in [
        ("ulp_div=2", "div FP16 RNE 0 6.0 3.0", "4002", true),
        ("ulp_div=2", "div FP16 RNE 0 6.0 3.0", "4003", false),
        ("ulp_div=2", "div S16 RNE 0 6 3", "0003", false),
        ("ulp_sqrt@TSQRT:FP16=1", "sqrt FP16 RNE 0 4.0", "3fff", true),
        ("ulp_sqrt@BF16=1", "sqrt FP16 RNE 0 4.0", "3fff", false),
        ("relative_error=2^-9", "sqrt FP16 RNE 0 4.0", "4002", true),
        ("relative_error=2^-9", "sqrt FP16 RNE 0 4.0", "4003", false),
        ("relative_error=2^-9", "mul FP16 RNE 0 2.0 1.0", "4001", false),
        ("relative_error=0.5", "log FP16 RNE 0 1.0", "8001", false),
        ("relative_error=0.5 absolute_error@log=1e-7", "log FP16 RNE 0 1.0", "8001", true),
        ("absolute_error=1e-7", "log FP16 RNE 0 1.0", "8002", false),
        ("absolute_error=1", "sqrt FP16 RNE 0 -0.0", "0000", false),
        ("absolute_error=1e30", "exp FP16 RNE 0 20.0", "7bff", false),
        ("ulp_sqrt=4", "sqrt TF32 RNE 0 4.0", "40000001", false),
    ] {
        assert_eq!(passes(settings, question, result), expected, "{settings} {question} {result}");
    }
    for setting in ["relative_error=1", "absolute_error=-1", "sum_error=inf", "ulp_div=-1"] {
        Folder::new().run(2, &format!("settings --setting {setting}"));
    }
}

#[test]
fn the_result_gives_the_largest_error_against_each_bound() {
    let folder = Folder::new();
    // The DUT's root of 4 is one ULP low, and its root of 1 is right.
    let root = |input: u32| if input == 0x4400 { 0x3fff } else { 0x3c00 };
    folder.write(
        "sqrt.hex",
        (0..0x10000).map(|input| format!("{:x}\n", root(input))).collect::<String>(),
    );
    folder.record(&on_a_row("FP16", "4.0, 1.0", "TSQRT"), "table@sqrt:FP16=sqrt.hex");
    let printed =
        folder.run(0, "check dut.jsonl --out o --setting ulp_sqrt=3 --setting relative_error=1e-3");
    assert_says(
        &printed,
        &["TSQRT FP16: 1 against ulp_sqrt=3", "0.000489 against relative_error=0.001"],
    );
    let result = folder.json("o/result.json");
    validate("result", &result);
    assert_eq!(result["bounds"][1]["largest_error"], 1.0 / 2048.0);
}

#[test]
fn a_product_passes_under_its_largest_error_and_fails_just_below() {
    let folder = Folder::new();
    let row: Vec<_> = (1..=32).map(|n| format!("{:e}", 1.0 / f64::from(n))).collect();
    for program in [product(0), product(1), on_a_row("FP32", &row.join(", "), "TROWSUM")] {
        folder.record(&program, "sum_terms=8 sum_bits=12");
        folder.run(0, "check dut.jsonl --out o --setting sum_error=1e6");
        let largest = folder.json("o/result.json")["bounds"][0]["largest_error"].as_f64().unwrap();
        // Each of 33 terms loses less than 2^-12 of the largest.
        assert!(largest > 100.0 && largest < 33.0 * 4096.0, "{largest}");
        folder.run(0, &format!("check dut.jsonl --setting sum_error={largest}"));
        let printed =
            folder.run(1, &format!("check dut.jsonl --setting sum_error={}", largest * 0.999));
        assert_says(&printed, &["1 of", "worst sum", "sum_error allows"]);
    }
}

#[test]
fn later_instructions_are_checked_against_the_duts_own_sums() {
    let folder = Folder::new();
    let store = "BSTART.TSTORE FP32\nB.DATR M162ND, DTYPE_NONE, Zero\nC.B.DIMI 8, ->lb0\n\
                 C.B.DIMI 8, ->lb1\nB.IOR [a0, a2]\nB.IOT u#1, mask=1000, last\nBSTOP\n";
    folder.record(&(product(0) + store), "preset=v100");
    folder.run(0, "check dut.jsonl --setting sum_error=16");
    // The same run, but that it stores the model's sums in place of its own.
    let own = folder.read("dut.jsonl");
    folder.record(&(product(0) + store), "");
    let model = folder.read("dut.jsonl");
    let mixed = own.lines().zip(model.lines()).map(|(own, model)| {
        if own.contains("\"store\"") && own.starts_with("{\"data") { model } else { own }
    });
    folder.write("dut.jsonl", mixed.collect::<Vec<_>>().join("\n"));
    assert_says(&folder.run(1, "check dut.jsonl --setting sum_error=16"), &["MISMATCH (store)"]);
}
