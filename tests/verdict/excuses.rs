//! Waivers, volatile ranges, cancels and resets excuse only what they name.

use serde_json::{Value, json};
use tilecosim::{Channel, Cosim, Field, Status};

use crate::bench::*;
use crate::{assert_exits, waiver_file};

const WHOLE: (u32, u32, u32) = (4, 8, 8);

fn waived(waivers: Value, run: impl FnOnce(&str) -> Run) -> Run {
    let file = waiver_file(waivers);
    run(&format!("waivers={}", file.path().display()))
}

/// Completes the next tile block, after reporting `bytes` with the X bits `unknown`.
fn deliver(bench: &mut Bench, channel: Channel, bytes: &[u8], unknown: &[u8]) -> Status {
    bench.block(1);
    ok(bench.compare_data(1, channel, 0, bytes, unknown));
    bench.complete(1).unwrap()
}

#[test]
fn a_waived_result_that_is_missing_or_x_leaves_the_models_own_bytes() {
    let sums = words((0..32).map(|n| 2 * n));
    for (given, unknown) in [(&[][..], &[][..]), (&[7; 128], &[0xff; 128])] {
        for (stored, verdict) in [(&sums, "pass"), (&vec![7; 128], "fail")] {
            let run = waived(json!([{"operation": "TADD", "kind": "tile"}]), |options| {
                let (mut bench, _) = doubling(options, &store());
                bench.write_reg("a1", 32).unwrap();
                assert_eq!(deliver(&mut bench, TILE, given, unknown), Status::Ok);
                let _ = deliver(&mut bench, Channel::Store, stored, &[]);
                bench.end()
            });
            assert_eq!(run.result["verdict"], verdict);
        }
    }
}

/// Loads a tile from volatile memory at address 0, then doubles it.
fn volatile_sum() -> Bench {
    let load = block("TLOAD S32", WHOLE, "B.IOR [a0, a1]; B.IOT mask=1000, last, ->t<128B>");
    let add = block("TADD S32", WHOLE, "B.IOT t#1, t#1, mask=1000, last, ->u<128B>");
    let mut bench = Bench::new("", &format!("addi zero, 32, ->a1; {load} {add}"));
    bench.volatile_memory(0..=0xfff).unwrap();
    assert_eq!(bench.retire(&[(A1, 32)]), Status::Ok);
    bench
}

#[test]
fn what_follows_a_tile_from_volatile_memory_is_checked() {
    for (sum, status) in [(12, Status::Ok), (0xbad, Status::Mismatch)] {
        let mut bench = volatile_sum();
        assert_eq!(deliver(&mut bench, TILE, &words([6; 32]), &[]), Status::Ok);
        assert_eq!(deliver(&mut bench, TILE, &words([sum; 32]), &[]), status);
        assert_eq!(bench.message().contains("expected 0x0000000c (12)"), sum != 12);
        assert_eq!(bench.end().result["counts"]["tile"]["compared"], 128);
    }
}

#[test]
fn a_volatile_tile_that_is_not_delivered_hides_nothing() {
    let mut bench = volatile_sum();
    assert_eq!(deliver(&mut bench, TILE, &[], &[]), Status::Ok);
    assert_eq!(deliver(&mut bench, TILE, &words([0xbad; 32]), &[]), Status::Mismatch);
    assert_eq!(bench.end().only("undefined")["step"], 2);
}

#[test]
fn a_pass_with_no_tile_byte_compared_says_so() {
    let mut bench = volatile_sum();
    (0..2).for_each(|_| assert_eq!(deliver(&mut bench, TILE, &[], &[]), Status::Ok));
    let run = bench.end();
    run.passed();
    let warning = "no tile byte was compared";
    assert!(run.result["warnings"][0].as_str().unwrap().starts_with(warning));
    assert_exits(run.folder.path(), "diff trace.jsonl trace.jsonl", 0, warning);
}

#[test]
fn an_unchanged_status_and_waived_results_are_nothing_compared() {
    let run = waived(json!([{"pc": "0..-1"}]), |options| {
        let mut bench =
            Bench::new(options, "addi zero, 5, ->a0; C.BSTART.FP; fdiv.fs a1, a2, ->a0");
        bench.write_reg("a1", 1.0_f32.to_bits().into()).unwrap();
        bench.write_reg("a2", 3.0_f32.to_bits().into()).unwrap();
        for status in [0, 0, 0x10] {
            assert_eq!(bench.retire(&[(Field::Status, status)]), Status::Ok);
        }
        bench.end()
    });
    run.only("nothing_compared");
}

#[test]
fn a_write_of_zero_to_the_zero_register_is_no_write() {
    for (value, verdict) in [(0, "pass"), (1, "fail")] {
        let mut bench = Bench::new("", "addi zero, 5, ->a0; addi zero, 0, ->zero");
        assert_eq!(bench.retire(&[(A0, 5)]), Status::Ok);
        let _ = bench.retire(&[(Field::Reg(0), value)]);
        let run = bench.end();
        assert_eq!(run.result["verdict"], verdict);
    }
    let mut cosim = Cosim::open("isa=c220 out=none").unwrap();
    ok(cosim.step_text(1, 0, "NOP", 0));
    ok(cosim.compare(1, Field::Reg(0), 0, 0));
    assert_eq!(cosim.complete(1), Ok(Status::Mismatch), "X0 is a register like any other");
}

#[test]
fn a_cancelled_instruction_that_stored_is_a_warning() {
    let mut bench = Bench::new("", "addi zero, 5, ->a0; sdi a0, [a1, 0]");
    assert_eq!((bench.retire(&[(A0, 5)]), bench.issue(1)), (Status::Ok, Status::Ok));
    bench.data(1, Channel::Store, 0x100, &[0xde, 0xad]);
    ok(bench.cancel(1));
    let run = bench.end();
    let warning = "pc 0x10004: a cancelled instruction stored to memory, first at 0x100";
    assert!(run.result["warnings"][0].as_str().unwrap().starts_with(warning));
    assert_exits(run.folder.path(), "diff trace.jsonl trace.jsonl", 0, warning);
}

#[test]
fn a_store_that_a_reset_cut_off_left_the_old_value_or_the_new_one() {
    for (is_delivered, loaded, status) in [
        (false, 0x1100, Status::Ok),
        (false, 0x1105, Status::Ok),
        (false, 0x9905, Status::Mismatch),
        (true, 0x1105, Status::Ok),
        (true, 0x1100, Status::Mismatch),
    ] {
        let mut bench = Bench::new("observe=reg,load", "sdi a0, [a1, 0]");
        bench.write_memory(0, &[0, 0x11]).unwrap();
        bench.write_reg("a0", 0x1105).unwrap();
        assert_eq!(bench.issue(1), Status::Ok);
        if is_delivered {
            bench.data(1, Channel::Store, 0, &0x1105_u64.to_le_bytes());
        }
        ok(bench.reset());
        bench.load_program("ldi [a1, 0], ->a0");
        assert_eq!(bench.issue(2), Status::Ok);
        bench.data(2, Channel::Load, 0, &u64::to_le_bytes(loaded));
        ok(bench.compare(2, A0, loaded, 0));
        assert_eq!(bench.complete(2), Ok(status), "{is_delivered} {loaded:#x}");
    }
}

/// Converts 2.5, 4.5, … to S32 under RNE. Each result is `excess` too high, and the flags are given.
fn conversion(waiver: &Value, excess: u32, flags: u64) -> Run {
    waived(json!([waiver]), |options| {
        let start = "TCVT FP32; B.DATR NORM, S32, Null, EQ, RNE";
        let convert = block(start, WHOLE, "B.IOT t#1, mask=1000, last, ->u<128B>");
        let mut bench = Bench::new(options, &format!("addi zero, 5, ->a0; {convert}"));
        let ties = (1..=32).map(|n| 2.0 * n as f32 + 0.5);
        // A fraction that is no tie tells rounding away from rounding up.
        let inputs = ties.enumerate().map(|(lane, tie)| if lane == 0 { 3.25 } else { tie });
        bench.tile("t", "type=FP32 rows=4 cols=8", &bytes(inputs, f32::to_le_bytes));
        assert_eq!(bench.retire(&[(A0, 5)]), Status::Ok);
        bench.block(1);
        bench.data(1, TILE, 0, &words((1..=32).map(|n| if n == 1 { 3 } else { 2 * n + excess })));
        ok(bench.compare(1, Field::Flags, flags, 0));
        bench.complete(1).map(drop).unwrap();
        bench.end()
    })
}

#[test]
fn a_waiver_can_select_by_source_result_rounding_and_cause() {
    let right = conversion(&json!({"operation": "TADD"}), 0, 0x10);
    assert_eq!((&right.result["version"], &right.result["verdict"]), (&json!(1), &json!("pass")));
    for (waiver, excess, flags, passes) in [
        (json!({"source_type": "FP32", "result_type": "s32"}), 1, 0x10, true),
        (json!({"source_type": "S32"}), 1, 0x10, false),
        (json!({"result_type": "FP32"}), 1, 0x10, false),
        (json!({"rounding": "rne"}), 1, 0x10, true),
        (json!({"rounding": "RTZ"}), 1, 0x10, false),
        (json!({"cause": "rounding=RNA"}), 1, 0x10, true),
        (json!({"cause": "rounding"}), 1, 0x10, true),
        (json!({"cause": "rounding=RUP"}), 1, 0x10, false),
        (json!({"cause": "rounding=RNA"}), 2, 0x10, false),
        (json!({"cause": "rounding=RNA"}), 1, 0x11, false),
        (json!({"cause": "flags_only"}), 1, 0x11, false),
    ] {
        let run = conversion(&waiver, excess, flags);
        assert_eq!(run.result["verdict"] == "pass", passes, "{waiver} {excess} {flags}");
        assert_eq!(run.result["version"], 2);
        let (file, expected) = (waiver_file(json!([waiver])), right.path("trace.jsonl"));
        let diff =
            format!("diff {} trace.jsonl --waivers {}", expected.display(), file.path().display());
        assert_exits(run.folder.path(), &diff, (!passes).into(), "");
    }
}

#[test]
fn a_negative_tolerance_is_refused() {
    let error = Cosim::open("out=none ulp_exp=-1").err().unwrap().to_string();
    assert!(error.contains("ulp_exp"), "{error}");
}

#[test]
fn a_program_that_reports_its_own_failure_is_a_warning() {
    for (value, warnings) in [(0x5555_u32, 0), (0x3333, 1)] {
        let mut bench = Bench::new("", "swi a0, [a1, 0]");
        bench.write_reg("a0", value.into()).unwrap();
        bench.write_reg("a1", 0x1000_9000).unwrap();
        assert_eq!(bench.issue(1), Status::Ok);
        bench.data(1, Channel::Store, 0x1000_9000, &value.to_le_bytes());
        ok(bench.complete(1));
        assert_eq!(bench.end().result["warnings"].as_array().unwrap().len(), warnings);
    }
}
