//! What coverage counts, on programs whose corners are worked out by hand.

use crate::stimulus::{Holes, Request};
use serde_json::{Value, json};
use tilecosim::Isa;
use tilecosim::coverage::Coverage;
use tilecosim::settings::Settings;

use super::{PAGE, TARGETS, covered, limits, program};

/// A PTO program that loads each row of `inputs` as FP32, and runs a block with this header.
fn pto(inputs: &[&str], header: &str) -> Coverage {
    let cols = inputs[0].split(',').count();
    let dims = format!("C.B.DIMI {cols}, ->lb0\nC.B.DIMI 1, ->lb1\nC.B.DIMI 16, ->lb2");
    let mut source = String::new();
    for (index, input) in inputs.iter().enumerate() {
        source += &format!(
            ".data\nrow{index}: .fp32 {input}\n.text\nC.BSTART.STD\nli row{index}, ->a0\n\
             BSTART.TLOAD FP32\n{dims}\nB.IOR [a0]\nB.IOT mask=1000, last, ->t<256B>\n"
        );
    }
    covered(&Settings::new(Isa::Pto), &format!("{source}{}\nBSTOP", header.replace("DIMS", &dims)))
}

fn narrowing(input: &str, controls: &str) -> Coverage {
    let header = format!(
        "BSTART.TCVT FP32\nB.DATR NORM, FP16, Null, {controls}\nDIMS\n\
         B.IOT t#1, mask=1000, last, ->u<128B>"
    );
    pto(&[input], &header)
}

fn bin(coverage: &Coverage, operation: &str) -> Value {
    let bins = serde_json::to_value(coverage).unwrap();
    let mut found = bins.as_array().unwrap().iter().filter(|bin| bin["operation"] == operation);
    found.next().unwrap().clone()
}

#[test]
fn a_conversion_counts_the_corner_of_each_lane() {
    // 1, a tie at 1 + 2^-11, 1 + 2^-23, 65520 (a tie too), 2^17, 2^-20, infinity, NaN.
    let input = "1, 0x3f801000, 0x3f800001, 65520, 131072, 0x35800000, inf, nan";
    let expected = json!({
        "operation": "TCVT", "from": "FP32", "to": "FP16", "rounding": "RNE", "sat": true,
        "runs": 1, "elements": 8,
        "corners": {
            "tie": 2, "sticky": 1, "overflow_threshold": 1, "overflow": 2, "subnormal": 1,
            "infinity": 1, "nan": 1,
        },
    });
    assert_eq!(bin(&narrowing(input, "RNE, sat"), "TCVT"), expected);
    let shown = PAGE.split_once("```json").unwrap().1.split_once("```").unwrap().0;
    assert_eq!(serde_json::from_str::<Value>(shown).unwrap(), expected);
    let truncated = bin(&narrowing("65520", "RTZ"), "TCVT");
    assert_eq!(truncated["corners"], json!({"tie": 1, "overflow_threshold": 1}));
}

#[test]
fn arithmetic_is_judged_by_its_exact_result() {
    // 2^24 + 1 is a tie, 2^24 + 2 is exact, and infinity less itself is no number.
    let add = "BSTART.TADD FP32\nDIMS\nB.IOT t#2, t#1, mask=1000, last, ->u<256B>";
    let sums = pto(&["16777216, 16777216, inf, 0x1", "1, 2, -inf, 0x1"], add);
    let corners =
        json!({"tie": 1, "infinity": 1, "nan": 1, "subnormal": 1, "subnormal_operand": 1});
    assert_eq!(bin(&sums, "TADD")["corners"], corners);

    // 3 × (2^23 + 1) needs 25 bits, and ends in a one.
    let scale = "C.BSTART.STD\nli 0x40400000, ->a1\nBSTART.TMULS FP32\nDIMS\nB.IOR [a1]\n\
                 B.IOT t#1, mask=1000, last, ->u<256B>";
    assert_eq!(bin(&pto(&["8388609, 2"], scale), "TMULS")["corners"], json!({"tie": 1}));
}

#[test]
fn a_lane_that_mask_disables_meets_nothing() {
    let source = ".data 0\n.f32 2.5, 3.5, nan, 1e10\n.text\nMOV X0, #0x200\n\
                  MOV X2, #0x0100080800010001\nMOVEMASK MASK0, #0x9\n\
                  VCONV.f322s32.a [X0], [X1], X2, MASK\nEND";
    let conversion = bin(&covered(&Settings::new(Isa::C220), source), "VCONV");
    assert_eq!(conversion["corners"], json!({"tie": 1, "overflow": 1}));
    assert_eq!((&conversion["rounding"], &conversion["elements"]), (&json!("RNA"), &json!(2)));
}

#[test]
fn merging_adds_the_counts_and_files_keep_them() {
    let mut merged = narrowing("0x3f801000", "RNE");
    merged.merge(&narrowing("0x3f801000, nan", "RNE"));
    let conversion = bin(&merged, "TCVT");
    assert_eq!((&conversion["runs"], &conversion["elements"]), (&json!(2), &json!(3)));
    assert_eq!(conversion["corners"], json!({"tie": 2, "nan": 1}));
    let text = serde_json::to_string(&merged).unwrap();
    assert_eq!(serde_json::from_str::<Coverage>(&text).unwrap(), merged);
}

#[test]
fn a_hole_is_listed_at_the_coarsest_level() {
    let coverage = narrowing("0x3f801000, 0x3f800001, 65520, 0x35800000, inf", "RNE");
    let flags = "--ops TCVT:FP32:FP16+S8,TEXP --roundings RNE --layouts NORM";
    let holes = Holes::of(&coverage, &Settings::new(Isa::Pto), &limits(flags)).unwrap();
    assert_eq!(holes.to_string(), "1 of 7 cases ran, and met 6 of their 8 corners");
    let expected = [
        "TEXP never ran (3 cases)",
        "TCVT FP32 to S8 never ran (2 cases)",
        "TCVT FP32 to FP16 RNE sat never ran",
        "TCVT FP32 to FP16 RNE never met: nan, subnormal_operand",
    ];
    assert_eq!(holes.list.iter().map(ToString::to_string).collect::<Vec<_>>(), expected);
    assert!(PAGE.contains(&expected.join("\n")));
}

#[test]
fn a_corner_that_cannot_happen_is_no_hole_and_one_that_can_is() {
    let all =
        "tie, sticky, overflow_threshold, overflow, subnormal, infinity, nan, subnormal_operand";
    for (operation, from, to, rounding, expected) in [
        ("TCVT", "FP16", "FP32", Some("RNE"), "infinity, nan, subnormal_operand"),
        ("TCVT", "S32", "FP32", Some("RNE"), "tie, sticky"),
        ("TCVT", "S64", "FP64", Some("RNE"), "tie, sticky"),
        ("TCVT", "S32", "S8", None, "overflow"),
        ("TCVT", "FP64", "HiF8", Some("RNA"), all),
        ("TMUL", "FP16", "FP16", Some("RNE"), all),
        ("TMUL", "FP32", "FP32", Some("RNE"), all),
        ("TADD", "FP32", "FP32", Some("RNE"), all),
        ("TFMA", "FP32", "FP32", Some("RNE"), all),
        ("TADD", "U8", "U8", None, "overflow"),
        ("TSQRT", "FP32", "FP32", Some("RNE"), "sticky, infinity, nan, subnormal_operand"),
    ] {
        let bin = json!([{
            "operation": operation, "from": from, "to": to, "rounding": rounding,
            "runs": 1, "elements": 1,
        }]);
        let coverage: Coverage = serde_json::from_value(bin).unwrap();
        let limits = limits(&format!("--ops {operation}:{from}:{to} --layouts NORM"));
        let holes = Holes::of(&coverage, &Settings::new(Isa::Pto), &limits).unwrap();
        let last = holes.list.last().unwrap().to_string();
        assert!(last.ends_with(&format!("never met: {expected}")), "{last}");
    }
}

#[test]
fn generated_programs_leave_no_hole_within_their_limits() {
    let flags = [
        "--ops TCVT:FP32:FP16+E4M3+S8,TADD:FP16+S8,TMULS:FP32,TQUANT --layouts NORM --roundings RNE,RTZ",
        "--ops ACCCVT:FP32:BF16,TMATMUL:FP32,TDIV:FP16 --layouts NORM,NZ2ND --roundings RNE",
        "--ops VCONV:FP32:S32+FP16,VMADD,VMULS --roundings RNE,RNA",
    ];
    for (settings, flags) in TARGETS.map(Settings::new).iter().zip(flags) {
        let mut coverage = Coverage::default();
        for seed in 0..4 {
            let request = Request { seed, limits: limits(flags), ..Request::default() };
            coverage.merge(&covered(settings, &program(settings, &request)));
        }
        let holes = Holes::of(&coverage, settings, &limits(flags)).unwrap();
        assert_eq!(holes.list.iter().map(ToString::to_string).collect::<Vec<_>>(), [""; 0]);
        assert!(holes.corners > 3 * holes.cases, "{holes}");
    }
}
