//! Each way in which a broken DUT or bench could pass has a failure of its own.

use tilecosim::{Channel, Field, Status};

use crate::bench::*;

const SCALARS: &str = "C.BSTART.STD; addi zero, 5, ->a0; addi a0, 2, ->a1; C.BSTOP";

fn scalars(options: &str) -> Bench {
    let mut bench = Bench::new(options, SCALARS);
    assert_eq!(bench.retire(&[]), Status::Ok);
    bench
}

#[test]
fn a_right_dut_passes_only_at_the_finish() {
    let mut bench = scalars("test=plain seed=18446744073709551615");
    assert_eq!(bench.retire(&[(A0, 5), (Field::NextPc, 0x10006)]), Status::Ok);
    assert_eq!(bench.retire(&[(A1, 7), (Field::Status, 0)]), Status::Ok);
    assert_eq!(json(&bench.folder.path().join("result.json"))["verdict"], "running");
    let run = bench.end();
    let counts = run.passed();
    let compared = ["pc", "word", "next_pc", "reg", "status"].map(|kind| &counts[kind]["compared"]);
    assert_eq!(compared, [3, 3, 1, 2, 1]);
    assert_eq!(counts["next_pc"]["not_observed"], 2);
    assert_eq!(
        (&run.result["test"], &run.result["seed"]),
        (&"plain".into(), &u64::MAX.to_string().into())
    );
}

#[test]
fn nothing_compared_fails() {
    assert_says(Bench::new("", "").end().only("nothing_compared"), &["nothing compared"]);
    let mut bench = scalars("observe=none");
    assert_eq!(bench.retire(&[]), Status::Ok);
    assert_says(bench.end().only("nothing_compared"), &["2 steps"]);
}

#[test]
fn a_run_that_is_closed_without_a_finish_fails() {
    let mut bench = scalars("");
    assert_eq!(bench.retire(&[(A0, 5)]), Status::Ok);
    bench.close().only("no_finish");
}

#[test]
fn each_wrong_value_fails_at_once_and_is_on_disk() {
    for (values, kind, words) in [
        (&[(A0, 4)][..], "reg", "register a0: expected 0x5, actual 0x4"),
        (&[], "reg", "expected 0x5, actual nothing"),
        (&[(A0, 5), (A1, 0)], "reg", "register a1: expected nothing"),
        (&[(A0, 5), (A0, 5)], "reg", "register a0: expected nothing"),
        (&[(A0, 5), (Field::NextPc, 0x10008)], "next_pc", "expected 0x10006"),
        (&[(A0, 5), (Field::Flags, 0x10)], "flags", "NX (inexact), should be clear"),
        (&[(A0, 5), (Field::Status, 1)], "status", "NV (invalid operation), should be clear"),
        (&[(A0, 5), (Field::Trap, 0)], "trap", "expected nothing"),
    ] {
        let mut bench = scalars("");
        assert_eq!(bench.retire(values), Status::Mismatch);
        assert!(bench.message().contains(words), "{}", bench.message());
        assert_eq!(json(&bench.folder.path().join("result.json"))["verdict"], "fail");
        assert_eq!(json_lines(&bench.folder.path().join("mismatches.jsonl")).len(), 1);
        assert_eq!(bench.retire(&[(A1, 7)]), Status::Stopped);
        let run = bench.end();
        let mismatch = run.only(kind);
        assert_eq!((&mismatch["step"], &mismatch["pc"]), (&2.into(), &"0x10002".into()));
        assert_eq!(mismatch["block"][0]["text"], "addi zero, 5, ->a0");
        assert_eq!(mismatch["history"][0]["pc"], "0x10000");
    }
}

#[test]
fn a_skipped_or_altered_instruction_fails() {
    let mut bench = scalars("");
    bench.words.pop_front();
    assert_eq!(bench.issue(1), Status::Mismatch);
    assert_says(bench.end().only("pc"), &["expected 0x10002, actual 0x10006"]);

    let mut bench = scalars("");
    bench.words[0].1 ^= 1 << 20;
    assert_eq!(bench.issue(1), Status::Mismatch);
    bench.end().only("word");
}

#[test]
fn a_trap_that_the_dut_does_not_take_names_the_rule() {
    let add = block("TADD S32", (4, 8, 8), "B.IOT t#1, t#1, mask=1000, last, ->u<128B>");
    let mut bench = Bench::new("", &add);
    bench.tile("t", "type=FP32 rows=4 cols=8", &[0; 128]);
    assert_eq!(bench.issue(1), Status::Ok);
    while bench.retire(&[]) == Status::Ok {}
    let run = bench.end();
    assert_says(run.only("trap"), &["t#1 holds FP32, and S32 is needed"]);
    assert_eq!(run.mismatches[0]["block"].as_array().unwrap().len(), 6);
}

#[test]
fn a_trap_is_named_even_if_traps_are_not_observed() {
    let add = block("TADD S32", (4, 8, 8), "B.IOT t#1, t#1, mask=1000, last, ->u<128B>");
    let mut bench = Bench::new("observe=tile max_errors=2", &(add + SCALARS));
    bench.tile("t", "type=FP32 rows=4 cols=8", &[0; 128]);
    bench.block(1);
    bench.data(1, TILE, 0, &[0; 128]);
    assert_eq!((bench.complete(1), bench.issue(2)), (Ok(Status::Mismatch), Status::Mismatch));
    let run = bench.end();
    assert_eq!([&run.mismatches[0]["kind"], &run.mismatches[1]["kind"]], ["tile", "pc"]);
    run.mismatches.iter().for_each(|mismatch| assert_says(mismatch, &["t#1 holds FP32"]));
}

#[test]
fn an_undelivered_byte_fails() {
    let (mut bench, sums) = doubling("", "");
    bench.block(1);
    bench.data(1, TILE, 0, &sums[..127]);
    assert_eq!(bench.complete(1), Ok(Status::Mismatch));
    assert_says(bench.end().only("tile"), &["1 of 32 elements were never delivered"]);
}

#[test]
fn a_stray_write_fails() {
    let strays =
        [(TILE, 128, "tile"), (Channel::Tile(1), 0, "tile"), (Channel::Store, 64, "store")];
    for (channel, at, kind) in strays {
        let (mut bench, sums) = doubling("", "");
        bench.block(1);
        bench.data(1, TILE, 0, &sums);
        bench.data(1, channel, at, &[0]);
        assert_eq!(bench.complete(1), Ok(Status::Mismatch));
        assert_says(bench.end().only(kind), &["1 stray bytes"]);
    }
}

#[test]
fn a_tag_or_a_block_that_is_left_open_fails() {
    let mut bench = scalars("");
    assert_eq!(bench.issue(7), Status::Ok);
    ok(bench.compare(7, A0, 5, 0));
    assert_eq!(bench.end().only("open_tag")["tag"], "0x7");

    let (mut bench, sums) = doubling("", "");
    assert_eq!(bench.issue(1), Status::Ok);
    bench.data(1, TILE, 0, &sums);
    ok(bench.complete(1));
    assert_says(bench.end().only("open_tag"), &["not committed"]);
}

#[test]
fn an_unmodelled_instruction_fails() {
    let mut bench = Bench::new("isa=c220 max_errors=10", "");
    assert_eq!(bench.step_text(1, 0, "MMAD [X0], [X1], [X2], X3", 0), Ok(Status::Mismatch));
    assert_eq!(bench.step_text(2, 4, "MOV X0, #1", 0), Ok(Status::Stopped));
    assert_says(bench.end().only("unmodelled"), &["not modelled", "MMAD"]);
}

#[test]
fn a_hang_names_the_open_instruction() {
    let (mut bench, sums) = doubling("", "");
    bench.block(1);
    bench.data(1, TILE, 0, &sums[..64]);
    assert_eq!(bench.hang("no progress"), Ok(Status::Mismatch));
    let run = bench.end();
    assert_says(run.only("hang"), &["no progress", "16 of 32 elements were never delivered"]);
    assert_eq!(run.mismatches[0]["operation"]["name"], "TADD");
}

#[test]
fn the_benchs_own_failure_and_a_report_after_the_finish_fail() {
    let mut bench = scalars("");
    assert_eq!(bench.retire(&[(A0, 5)]), Status::Ok);
    assert_eq!(bench.fail("parity"), Ok(Status::Mismatch));
    assert_says(bench.end().only("bench"), &["parity"]);

    let mut bench = scalars("");
    assert_eq!(bench.retire(&[(A0, 5)]), Status::Ok);
    ok(bench.finish());
    assert!(bench.compare(1, A1, 9, 0).is_err());
    assert_says(bench.close().only("usage"), &["finished"]);
}

#[test]
fn what_is_not_observed_is_counted_and_what_is_reported_is_still_compared() {
    let (mut bench, _) = doubling("observe=reg", SCALARS);
    bench.block(1);
    ok(bench.complete(1));
    assert_eq!((bench.retire(&[]), bench.retire(&[(A0, 5)])), (Status::Ok, Status::Ok));
    assert_eq!(bench.end().passed()["tile"]["not_observed"], 128);

    let (mut bench, _) = doubling("observe=reg", "");
    bench.block(1);
    bench.data(1, TILE, 0, &[1; 128]);
    assert_eq!(bench.complete(1), Ok(Status::Mismatch));
}
