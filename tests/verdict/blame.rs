//! A cause needs evidence, and the simplest comes first.

use tilecosim::{Field, Status};

use crate::bench::*;

const UNDERFLOW: u64 = 0x08;
const INEXACT: u64 = 0x10;

/// A bench that converts one FP32 value to FP16, twice over.
fn casts(options: &str, value: u32) -> Bench {
    let start = "TCVT FP32; B.DATR NORM, FP16, Null, EQ, RNE";
    let cast = block(start, (1, 1, 64), "B.IOT t#1, mask=1000, last, ->u<128B>");
    let mut bench = Bench::new(options, &cast.repeat(2));
    bench.tile("t", "type=FP32 rows=1 cols=64 valid_cols=1", &words([value]));
    bench
}

fn causes(mismatch: &serde_json::Value) -> Vec<&str> {
    let causes = mismatch["causes"].as_array().unwrap();
    causes.iter().map(|cause| cause["cause"].as_str().unwrap()).collect()
}

#[test]
fn a_lost_flag_is_its_own_instructions_and_has_no_cause_in_unreported_values() {
    let mut bench = casts("observe=flags", 0x3f80_0001);
    for (flags, status) in [(INEXACT, Status::Ok), (0, Status::Mismatch)] {
        bench.block(1);
        ok(bench.compare(1, Field::Flags, flags, 0));
        assert_eq!(bench.complete(1), Ok(status));
    }
    let run = bench.end();
    let mismatch = run.only("flags");
    assert_eq!((&mismatch["step"], causes(mismatch)), (&8.into(), vec!["flags_only"]));
    assert!(!mismatch["message"].as_str().unwrap().contains("step 1"));
}

#[test]
fn tininess_comes_before_double_rounding() {
    // It is just below the least normal FP16 number, and rounds to that at any precision.
    let mut bench = casts("", 0x387f_ffff);
    bench.block(1);
    bench.data(1, TILE, 0, &0x0400_u16.to_le_bytes());
    ok(bench.compare(1, Field::Flags, UNDERFLOW | INEXACT, 0));
    assert_eq!(bench.complete(1), Ok(Status::Mismatch));
    assert_eq!(causes(bench.end().only("flags"))[0], "tininess=before_rounding");

    // This one is tiny after rounding too, and a first rounding to BF16 would make it normal.
    let mut bench = casts("", 0x387f_e000);
    bench.block(1);
    bench.data(1, TILE, 0, &0x0400_u16.to_le_bytes());
    ok(bench.compare(1, Field::Flags, INEXACT, 0));
    assert_eq!(bench.complete(1), Ok(Status::Mismatch));
    let run = bench.end();
    let causes = causes(run.only("flags"));
    assert!(
        causes[0] == "tininess=delivered" && causes.contains(&"double_rounding=BF16"),
        "{causes:?}"
    );
}
