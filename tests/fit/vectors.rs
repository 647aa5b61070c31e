//! `fit` on vector files. The device is `eval` under settings that `fit` is not told.

use std::fmt::Write;

use serde_json::Value;
use tilecosim::base::random::Random;
use tilecosim::explain::adder::probes;
use tilecosim::num::DType::{self, *};

use crate::{Folder, assert_says, options, validate};

impl Folder {
    /// The lines of a vector file, from a device with these settings.
    fn answered(&self, device: &str, questions: &str) -> String {
        let answers = self.pipe(0, &format!("eval {}", options(device)), questions);
        questions
            .lines()
            .zip(answers.lines())
            .map(|(question, answer)| format!("{question} {answer}\n"))
            .collect()
    }

    #[track_caller]
    fn fit(&self, code: i32, vectors: &str) -> Value {
        let report =
            serde_json::from_str(&self.pipe(code, "fit - --json -o chip.json", vectors)).unwrap();
        validate("fit", &report);
        report
    }
}

/// The report's settings as words.
fn settings(report: &Value) -> String {
    let settings = report["settings"].as_object().unwrap().iter();
    settings
        .map(|(name, value)| format!("{name}={}", value.as_str().unwrap()))
        .collect::<Vec<_>>()
        .join(" ")
}

fn fits<'a>(report: &'a Value, name: &str) -> Vec<&'a str> {
    let sought = report["sought"].as_array().unwrap().iter().find(|it| it["name"] == name);
    sought.expect(name)["fits"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()).collect()
}

/// Products of `length` pairs of FP16 or BF16 numbers near 1.
fn ordinary(source: DType, length: usize, count: usize) -> String {
    let (random, mut lines) = (&mut Random(1), String::new());
    let (least, span) = if source == Fp16 { (0x3000, 0x1400) } else { (0x3e00, 0x280) };
    for _ in 0..count {
        write!(lines, "dot {source} FP32 {:08x}", 0x3e00_0000 + random.below(0x0280_0000)).unwrap();
        for _ in 0..2 * length {
            write!(lines, " {:04x}", (least + random.below(span)) | random.below(2) << 15).unwrap();
        }
        lines.push('\n');
    }
    lines
}

#[test]
fn the_probes_settle_every_setting_of_an_adder() {
    let folder = Folder::new();
    let questions: String =
        probes(Fp16, Fp32, 16, 1).take(600).map(|dot| format!("{dot}\n")).collect();
    for device in [
        "sum_addend=late sum_bits=34 sum_cut=RTO sum_exponent=normalised sum_round=RUP sum_terms=5",
        "sum_bits=17 sum_precision=14 sum_terms=4 sum_tree=halves",
        "sum_bits=24 sum_order=descending sum_terms=4",
    ] {
        let report = folder.fit(0, &folder.answered(device, &questions));
        assert_eq!(settings(&report), device);
        let sought =
            report["sought"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap());
        for name in sought.filter(|name| name.starts_with("sum_")) {
            assert_eq!(fits(&report, name).len(), 1, "{device}: {name}");
        }
    }
}

#[test]
fn what_the_data_leaves_open_is_said_and_gen_writes_probes_that_settle_it() {
    let (folder, device) = (Folder::new(), "sum_terms=8 sum_bits=38 sum_cut=RDN sum_round=RTZ");
    let first = folder.answered(device, &ordinary(Fp16, 4, 100));
    folder.write("dut.txt", &first);
    assert_says(
        &folder.run(0, "fit dut.txt"),
        &[
            "settled  sum_round=RTZ",
            "open     sum_terms=4; these fit: 4 to 64",
            "open     sum_bits=all",
        ],
    );
    let mut vectors = first;
    // A step of eight shows only in a sum of more, and each round doubles the length.
    for _ in 0..3 {
        let written = folder.run(0, "gen --vectors --tell-apart dut.txt");
        let lines = written.lines().filter(|line| !line.starts_with('#'));
        let questions: String =
            lines.map(|line| line.rsplitn(3, ' ').last().unwrap().to_owned() + "\n").collect();
        vectors += &folder.answered(device, &questions);
        folder.write("dut.txt", &vectors);
    }
    let report = folder.fit(0, &vectors);
    assert_eq!(settings(&report), "sum_bits=38 sum_cut=RDN sum_round=RTZ sum_terms=8");
    assert_eq!((fits(&report, "sum_terms"), fits(&report, "sum_bits")), (vec!["8"], vec!["38"]));
}

#[test]
fn one_wrong_line_is_no_fit_and_is_named_beside_the_nearest() {
    let folder = Folder::new();
    let mut vectors =
        folder.answered("sum_terms=4 sum_bits=23 sum_round=RTZ", &ordinary(Fp16, 8, 100));
    vectors += "dot FP16 FP32 0 1.0 1.0 3f800001 -\n";
    let report = folder.fit(1, &vectors);
    assert_eq!(settings(&report), "sum_bits=23 sum_round=RTZ sum_terms=4");
    let miss = serde_json::json!([{
        "place": "line 101",
        "difference": "dot FP16 FP32 of 1 term: expected 3f800000 00, actual 3f800001 -",
    }]);
    assert_eq!(report["misses"], miss);
    assert!(!folder.has("chip.json"));
}

#[test]
fn each_type_and_each_unit_may_have_settings_of_its_own() {
    let folder = Folder::new();
    let lanes = "exp FP16 RNE 0 -12.0\nexp FP16 RNE 0 -13.0\nadd FP16 RNE 0 0001 0001\n\
                 cvt FP32 S32 RTZ 0 nan\ncvt FP32 S32 RTZ 0 -inf\n";
    let questions = ordinary(Fp16, 4, 100) + &ordinary(Bf16, 4, 100) + lanes;
    let device = "sum_terms=4 sum_bits@FP16=20 sum_bits@BF16=12 flush_results@exp=yes invalid_integer=nan_largest";
    let vectors = folder.answered(device, &questions);
    assert_says(
        &settings(&folder.fit(0, &vectors)),
        &[
            "flush_results@exp=yes",
            "invalid_integer=nan_largest",
            "sum_bits@dot:BF16:FP32=12",
            "sum_bits@dot:FP16:FP32=20",
        ],
    );
    assert_eq!(folder.json("chip.json")["version"], 2);
    folder.pipe(0, "check --vectors - --settings chip.json", &vectors);
    assert_eq!(folder.run(0, "eval --settings chip.json mul FP16 RNE 0 0001 3c00"), "0001 00\n");
}

#[test]
fn c220s_vectors_are_fitted_by_the_same_search() {
    let vectors = "# isa=c220\nVADD.f16 0 0 0001 0001 0000 -\nVMUL.f16 0 0 0400 3800 0000 -\nVMUL.f16 0 0 0200 4400 0800 -\n";
    assert_eq!(settings(&Folder::new().fit(0, vectors)), "subnormals=flush_outputs");
}

#[test]
fn a_file_that_holds_nothing_to_fit_is_trouble() {
    for (input, message) in [
        ("", "it holds no result to fit"),
        ("dot FP16 FP32 0 1.0 1.0 - -\n", "it holds no result to fit"),
        ("\ndot FP16 FP32 0 1.0 3f800000 -\n", "standard input:2: B1 is missing"),
        ("{\"format\": \"tilecosim-result\"}", "it is not a vector file"),
        ("{\"format\": \"tilecosim-probe-observations\"}", "`tilecosim probe`"),
    ] {
        assert_says(&Folder::new().pipe(2, "fit -", input), &[message]);
    }
}

#[test]
fn the_findings_of_a_vector_file_name_the_adder() {
    let (folder, device) = (Folder::new(), "sum_terms=4 sum_bits=23 sum_round=RTZ");
    let vectors = folder.answered(device, &ordinary(Fp16, 8, 100));
    assert_says(&folder.pipe(1, "check --vectors -", &vectors), &[device]);
}
