//! Differences after which the run goes on from the DUT's values: a higher error limit, a ULP
//! tolerance and waivers.

use std::fs;

use serde_json::{Value, json};
use tilecosim::{Channel, Cosim, Field, Status};

use crate::bench::*;

const UF: u64 = 0x08;
const NX: u64 = 0x10;

#[test]
fn one_wrong_register_gives_one_report() {
    let source = "C.BSTART.STD; addi zero, 5, ->a0; addi a0, 1, ->a1; addi a1, 1, ->a1";
    let mut bench = Bench::new("max_errors=2", source);
    let statuses =
        [&[][..], &[(A0, 50)], &[(A1, 51)], &[(A1, 52)]].map(|values| bench.retire(values));
    assert_eq!(statuses, [Status::Ok, Status::Mismatch, Status::Ok, Status::Ok]);
    bench.end().only("reg");
}

#[test]
fn the_run_stops_at_its_error_limit() {
    let mut bench = Bench::new("max_errors=2", &"addi zero, 5, ->a0;".repeat(3));
    let statuses = [1, 2, 3].map(|value| bench.retire(&[(A0, value)]));
    assert_eq!(statuses, [Status::Mismatch, Status::Mismatch, Status::Stopped]);
    assert_eq!(bench.end().mismatches.len(), 2);
}

#[test]
fn one_wrong_lane_gives_one_report_though_its_consumer_finished_first() {
    let (mut bench, mut sums) = doubling("max_errors=10", &store());
    bench.write_reg("a0", 0x4000).unwrap();
    bench.write_reg("a1", 32).unwrap();
    sums[20] ^= 0x40;
    bench.block(1);
    bench.block(2);
    bench.data(2, Channel::Store, 0x4000, &sums);
    ok(bench.complete(2));
    bench.data(1, TILE, 0, &sums);
    assert_eq!(bench.complete(1), Ok(Status::Mismatch));
    assert_eq!(bench.end().only("tile")["step"], 1);
}

/// `operation` on 32 FP32 ones, whose lane 3 is `ulps` too high, then a store of the result.
fn approximated(options: &str, operation: &str, exact: f32, ulps: u32) -> Run {
    let shape = (4, 8, 8);
    let source =
        block(&format!("{operation} FP32"), shape, "B.IOT t#1, mask=1000, last, ->u<128B>")
            + &store().replace("S32", "FP32");
    let mut bench = Bench::new(&format!("observe=tile,store {options}"), &source);
    bench.tile("t", "type=FP32 rows=4 cols=8", &bytes([1.0; 32], f32::to_le_bytes));
    bench.write_reg("a1", 32).unwrap();
    let result = words((0..32).map(|lane| exact.to_bits() + if lane == 3 { ulps } else { 0 }));
    bench.block(1);
    bench.data(1, TILE, 0, &result);
    if bench.complete(1) == Ok(Status::Ok) {
        bench.block(2);
        bench.data(2, Channel::Store, 0, &result);
        ok(bench.complete(2));
    }
    bench.end()
}

#[test]
fn a_lane_within_the_tolerance_is_counted_and_adopted() {
    let e = std::f32::consts::E;
    assert_eq!(approximated("", "TEXP", e, 0).passed()["tile"]["tolerated"], 0);
    assert_eq!(approximated("", "TEXP", e, 1).only("tile")["causes"][0]["cause"], "approximation");
    assert_eq!(approximated("ulp_exp=2", "TEXP", e, 2).passed()["tile"]["tolerated"], 1);
    approximated("ulp_exp=2", "TEXP", e, 3).only("tile");
}

#[test]
fn a_tolerance_loosens_no_other_operation() {
    let all = "ulp_exp=9 ulp_log=9 ulp_recip=9 ulp_rsqrt=9";
    approximated("", "TSQRT", 1.0, 1).only("tile");
    approximated(all, "TSQRT", 1.0, 1).only("tile");
    approximated(all, "TABS", 1.0, 1).only("tile");
    approximated("ulp_exp=9", "TRECIP", 1.0, 1).only("tile");
    approximated("ulp_recip=1", "TRECIP", 1.0, 1).passed();
}

#[test]
fn expdif_has_a_tolerance_of_its_own() {
    for (options, status) in [("ulp_exp=1", Status::Mismatch), ("ulp_expdif=1", Status::Ok)] {
        let source = block(
            "TCOLEXPANDEXPDIF FP32",
            (1, 32, 32),
            "B.IOT t#1, t#1, mask=1000, last, ->u<128B>",
        );
        let mut bench = Bench::new(options, &source);
        bench.tile("t", "type=FP32 rows=1 cols=32", &[0; 128]);
        bench.block(1);
        bench.data(1, TILE, 0, &words([0x3f80_0001; 32]));
        assert_eq!(bench.complete(1), Ok(status));
    }
}

#[test]
fn no_operation_has_a_tolerance_by_default() {
    let mut bench = Bench::new("", "C.BSTART.FP; fdiv.fs a1, a1, ->a0");
    bench.write_reg("a1", 0x4000_0000).unwrap();
    assert_eq!(
        (bench.retire(&[]), bench.retire(&[(A0, 0x3f80_0001)])),
        (Status::Ok, Status::Mismatch)
    );
    assert_says(bench.end().only("reg"), &["1 ulp"]);

    let divide = block("TDIV FP32", (4, 8, 8), "B.IOT t#1, t#1, mask=1000, last, ->u<128B>");
    let mut bench = Bench::new("", &divide);
    bench.tile("t", "type=FP32 rows=4 cols=8", &words([0x4000_0000; 32]));
    bench.block(1);
    bench.data(1, TILE, 0, &words([0x3f80_0001; 32]));
    assert_eq!(bench.complete(1), Ok(Status::Mismatch));
}

fn waiver_file(waivers: &Value) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    let document = json!({"format": "tilecosim-waivers", "version": 1, "waivers": waivers});
    fs::write(&file, document.to_string()).unwrap();
    file
}

/// FP32 0xb87fe000 is 0x8400 in FP16, with underflow and inexact.
fn boundary_cast(waivers: Value, result: u16, field: Field, flags: u64) -> Run {
    let file = waiver_file(&waivers);
    validate("waivers", &json(file.path())).unwrap();
    let start = "TCVT FP32; B.DATR NORM, FP16, Null, EQ, RNE";
    let cast = block(start, (1, 1, 64), "B.IOT t#1, mask=1000, last, ->u<128B>");
    let options = format!("waivers={}", file.path().display());
    let mut bench = Bench::new(&options, &(cast + "addi zero, 1, ->a0"));
    bench.tile("t", "type=FP32 rows=1 cols=64 valid_cols=1", &words([0xb87f_e000]));
    bench.block(1);
    bench.data(1, TILE, 0, &result.to_le_bytes());
    ok(bench.compare(1, field, flags, 0));
    bench.complete(1).map(drop).unwrap();
    let _ = bench.retire(&[(A0, 1), (Field::Status, flags)]);
    bench.end()
}

#[test]
fn a_lost_underflow_is_a_mismatch_of_the_flags_alone() {
    for (field, kind) in [(Field::Flags, "flags"), (Field::Status, "status")] {
        boundary_cast(json!([]), 0x8400, field, UF | NX).passed();
        let run = boundary_cast(json!([]), 0x8400, field, NX);
        assert_says(run.only(kind), &["UF (underflow), should be set"]);
        let causes = run.mismatches[0]["causes"].as_array().unwrap();
        assert!(causes.iter().any(|cause| cause["cause"] == "flags_only"), "{causes:?}");
    }
}

#[test]
fn a_waived_difference_passes_is_counted_and_does_not_come_back() {
    let waivers = json!([
        {"reason": "the cast has no underflow", "operation": "tcvt", "type": "fp16", "flag": "uf"},
        {"reason": "fixed long ago", "operation": "TADD"},
    ]);
    for (field, kind) in [(Field::Flags, "flags"), (Field::Status, "status")] {
        let run = boundary_cast(waivers.clone(), 0x8400, field, NX);
        assert_eq!(run.passed()[kind]["waived"], 1);
        assert_eq!([&run.result["waivers"][0]["used"], &run.result["waivers"][1]["used"]], [1, 0]);
    }
}

#[test]
fn a_waiver_covers_only_what_it_names() {
    for (mut waiver, result, flags, passes) in [
        (json!({"flag": "UF"}), 0x8400, 0, false),
        (json!({"flag": "UF"}), 0x8401, NX, false),
        (json!({"flag": "3"}), 0x8400, NX, true),
        (json!({"kind": "flags"}), 0x8400, 0, true),
        (json!({"kind": "flags"}), 0x8401, UF | NX, false),
        (json!({"kind": "tile"}), 0x8401, UF | NX, true),
        (json!({"type": "BF16"}), 0x8401, UF | NX, false),
        (json!({"operation": "TCVT", "pc": "0x10002..0x20000"}), 0x8401, UF | NX, false),
        (json!({"pc": "0xff00..65536"}), 0x8401, UF | NX, true),
    ] {
        waiver["reason"] = "known".into();
        let run = boundary_cast(json!([waiver]), result, Field::Flags, flags);
        assert_eq!(run.result["verdict"] == "pass", passes, "{waiver}");
    }
}

#[test]
fn a_bad_waiver_is_refused_with_its_number_and_cause() {
    for (waiver, words) in [
        (json!({"kind": "tile"}), "missing field `reason`"),
        (json!({"reason": " ", "kind": "tile"}), "waiver 1: the reason is empty"),
        (json!({"reason": "all"}), "waiver 1: give an operation"),
        (json!({"reason": "r", "op": "TADD"}), "unknown field `op`"),
        (json!({"reason": "r", "flag": "XY"}), "NV, DZ, OF, UF, NX"),
        (json!({"reason": "r", "pc": "9..1"}), "ends before it starts"),
    ] {
        let file = waiver_file(&json!([waiver]));
        let path = file.path().display().to_string();
        let error = Cosim::open(&format!("out=none waivers={path}")).err().unwrap().to_string();
        assert!(error.starts_with(&path) && error.contains(words), "{error}");
    }
}
