//! Tags that complete out of order, come early or late, or never complete.

use tilecosim::{Channel, ErrorKind, Status};

use crate::bench::*;

/// Tag 1 is a 16×16 product of ones, and tag 2 an addition that does not depend on it.
fn product_then_sum(options: &str) -> (Bench, Vec<u8>, Vec<u8>) {
    let product = "BSTART.CUBE TMATMUL, FP16; C.B.DIMI 16, ->lb0; C.B.DIMI 16, ->lb1;
        C.B.DIMI 16, ->lb2; B.IOT [t#1, t#2], last ->acc<1KB>; C.BSTOP;";
    let sum = block("TEPL TADD, S32", (4, 32, 32), "B.IOT [u#1.reuse, u#1], last ->u<512B>");
    let mut bench = Bench::new(&format!("isa=linx-0.56 {options}"), &(product.to_owned() + &sum));
    for _ in 0..2 {
        bench.tile("t", "type=FP16 rows=16 cols=16", &bytes([0x3c00; 256], u16::to_le_bytes));
    }
    bench.tile("u", "type=S32 rows=4 cols=32", &words(0..128));
    bench.block(1);
    bench.block(2);
    (bench, bytes([16.0; 256], f32::to_le_bytes), words((0..128).map(|n| 2 * n)))
}

#[test]
fn a_younger_tag_may_finish_first_with_interleaved_beats() {
    for options in ["", "max_errors=5"] {
        let (mut bench, product, sum) = product_then_sum(options);
        for beat in (0..8).rev() {
            bench.data(2, TILE, beat as u64 * 64, &sum[beat * 64..][..64]);
            bench.data(1, TILE, beat as u64 * 64, &product[beat * 64..][..64]);
        }
        ok(bench.complete(2));
        bench.data(1, TILE, 512, &product[512..]);
        ok(bench.complete(1));
        assert_eq!(bench.end().passed()["tile"]["compared"], 1024 + 512);
    }
}

#[test]
fn a_tag_that_never_delivers_is_named_at_the_finish() {
    let (mut bench, _, sum) = product_then_sum("");
    bench.data(2, TILE, 0, &sum);
    ok(bench.complete(2));
    let run = bench.end();
    let mismatch = run.only("open_tag");
    assert_eq!((&mismatch["tag"], &mismatch["pc"]), (&"0x1".into(), &"0x10000".into()));
    assert_says(mismatch, &["never delivered (1024 bytes"]);
}

#[test]
fn a_late_mismatch_is_explained_from_the_state_at_its_own_step() {
    let (mut bench, mut product, sum) = product_then_sum("");
    bench.data(2, TILE, 0, &sum);
    ok(bench.complete(2));
    product[4 * 17] ^= 1;
    bench.data(1, TILE, 0, &product);
    assert_eq!(bench.complete(1), Ok(Status::Mismatch));
    let run = bench.end();
    let mismatch = run.only("tile");
    let element = &mismatch["differences"][0]["elements"][0];
    assert_eq!([&element["row"], &element["col"], &element["ulps"]], [1, 1, 1]);
    assert!(mismatch["step"] == 1 && mismatch["replay"].is_object());
}

#[test]
fn data_may_come_before_its_step_unless_the_bench_says_not() {
    let (mut bench, sums) = doubling("", "");
    bench.data(1, TILE, 0, &sums);
    bench.block(1);
    ok(bench.complete(1));
    bench.end().passed();

    let (mut bench, sums) = doubling("early_data=no", "");
    assert_eq!(bench.compare_data(1, TILE, 0, &sums, &[]), Ok(Status::Mismatch));
    bench.end().only("stale");
}

#[test]
fn an_open_tag_cannot_be_stepped_again() {
    let mut bench = Bench::new("", "C.BSTART.STD; addi zero, 5, ->a0");
    assert_eq!(bench.issue(3), Status::Ok);
    let (pc, word) = bench.words[0];
    let error = bench.step(3, pc, word, 0).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Usage);
    ok(bench.complete(3));
    assert_eq!(bench.retire(&[(A0, 5)]), Status::Ok);
    assert_says(bench.end().only("usage"), &["tag 3 is still open from step 1"]);
}

const NEXT_PROGRAM: &str = "C.BSTART.STD; addi zero, 9, ->a0";

/// Resets with half a tile delivered, then runs another program.
fn reset_midway() -> Bench {
    let (mut bench, sums) = doubling("", "");
    bench.block(1);
    bench.data(1, TILE, 0, &sums[..64]);
    ok(bench.reset());
    assert!(bench.tile_size("t#1").is_err());
    bench.load_program(NEXT_PROGRAM);
    assert_eq!((bench.retire(&[]), bench.retire(&[(A0, 9)])), (Status::Ok, Status::Ok));
    bench
}

#[test]
fn a_reset_cancels_what_is_in_flight() {
    let run = reset_midway().end();
    run.passed();
    assert_eq!(run.result["cancelled"], 1);
}

#[test]
fn a_beat_from_before_a_reset_is_stale() {
    let mut bench = reset_midway();
    bench.data(1, TILE, 64, &[0; 64]);
    let run = bench.end();
    assert_says(run.only("stale"), &["stale data", "a reset cancelled tag 1"]);
    assert_eq!(run.mismatches[0]["step"], 1);
}

#[test]
fn a_mismatch_survives_a_reset() {
    let (mut bench, _) = doubling("max_errors=5", "");
    bench.block(1);
    bench.data(1, TILE, 0, &[0xff; 128]);
    assert_eq!(bench.complete(1), Ok(Status::Mismatch));
    ok(bench.reset());
    bench.load_program(NEXT_PROGRAM);
    assert_eq!((bench.retire(&[]), bench.retire(&[(A0, 9)])), (Status::Ok, Status::Ok));
    bench.end().only("tile");
}

#[test]
fn a_cancelled_step_is_undone_with_all_that_is_younger() {
    let source = "C.BSTART.STD; addi a0, 1, ->a0; addi a0, 1, ->a0; addi a0, 1, ->a1";
    let mut bench = Bench::new("", source);
    assert_eq!((bench.retire(&[]), bench.retire(&[(A0, 1)])), (Status::Ok, Status::Ok));
    let again = bench.words.clone();
    assert_eq!((bench.issue(1), bench.issue(2)), (Status::Ok, Status::Ok));
    ok(bench.compare(2, A1, 77, 0));
    ok(bench.cancel(1));
    ok(bench.cancel(2));
    assert_eq!((bench.read_reg("a0"), bench.read_reg("a1")), (Ok(1), Ok(0)));
    bench.words = again;
    assert_eq!((bench.retire(&[(A0, 2)]), bench.retire(&[(A1, 3)])), (Status::Ok, Status::Ok));
    let run = bench.end();
    run.passed();
    assert_eq!(run.result["cancelled"], 2);
}

#[test]
fn a_cancelled_tile_block_may_run_again() {
    let (mut bench, sums) = doubling("", "");
    let again = bench.words.clone();
    bench.block(1);
    bench.data(1, TILE, 0, &[9; 64]);
    ok(bench.cancel(1));
    assert!(bench.tile_size("u#1").is_err());
    bench.words = again;
    bench.block(1);
    bench.data(1, TILE, 0, &sums);
    ok(bench.complete(1));
    bench.end().passed();
}

#[test]
fn a_step_cannot_be_cancelled_once_younger_work_has_completed() {
    let mut bench = Bench::new("", "C.BSTART.STD; addi zero, 1, ->a0; addi zero, 2, ->a1");
    assert_eq!((bench.retire(&[]), bench.issue(1)), (Status::Ok, Status::Ok));
    assert_eq!(bench.retire(&[(A1, 2)]), Status::Ok);
    assert!(bench.cancel(1).unwrap_err().to_string().contains("cannot be cancelled"));
    assert_eq!(bench.end().result["verdict"], "fail");
}

/// Ten instructions, each of which after the first loads the eight bytes at the program's start.
/// The third reports one more load, on time or after its tag is complete.
fn extra_load(late: Option<bool>) -> Run {
    let source = format!("C.BSTART.STD{}", "; ldi [a1, 0], ->a0".repeat(9));
    let mut bench = Bench::new("observe=reg,load max_errors=9", &source);
    bench.write_reg("a1", 0x10000).unwrap();
    let mut code = [0; 8];
    bench.read_memory(0x10000, &mut code).unwrap();
    assert_eq!(bench.retire(&[]), Status::Ok);
    for tag in 2..=10 {
        assert_eq!(bench.issue(tag), Status::Ok);
        bench.data(tag, Channel::Load, 0x10000, &code);
        ok(bench.compare(tag, A0, u64::from_le_bytes(code), 0));
        if tag == 3 && late == Some(false) {
            bench.data(3, Channel::Load, 0x500, &[0; 4]);
        }
        bench.complete(tag).map(drop).unwrap();
        if tag == 4 && late == Some(true) {
            bench.data(3, Channel::Load, 0x500, &[0; 4]);
        }
    }
    bench.end()
}

#[test]
fn an_extra_access_is_blamed_on_its_own_instruction() {
    assert_eq!(extra_load(None).passed()["load"]["compared"], 9 * 8);
    for (late, kind) in [(false, "load"), (true, "stale")] {
        let run = extra_load(Some(late));
        assert_eq!(run.only(kind)["step"], 3);
        assert_says(run.only(kind), &["0x500"]);
    }
}

#[test]
fn a_stray_from_a_dut_that_always_reports_early_is_its_instructions_own() {
    let mut bench = Bench::new("", "addi zero, 1, ->a0; addi zero, 2, ->a0");
    for (value, status) in [(1, Status::Ok), (2, Status::Mismatch)] {
        ok(bench.compare(5, A0, value, 0));
        bench.data(5, Channel::Store, 0x40, &vec![1; value as usize - 1]);
        assert_eq!((bench.issue(5), bench.complete(5)), (Status::Ok, Ok(status)));
    }
    assert_eq!(bench.end().only("store")["step"], 2);
}

#[test]
fn a_late_beat_is_not_blamed_on_the_tags_next_user() {
    let mut bench = Bench::new("", "C.BSTART.STD; addi zero, 1, ->a0; addi zero, 2, ->a1");
    assert_eq!((bench.retire(&[]), bench.issue(5)), (Status::Ok, Status::Ok));
    ok(bench.compare(5, A0, 1, 0));
    ok(bench.complete(5));
    bench.data(5, Channel::Store, 0x40, &[1]);
    assert_eq!(bench.issue(5), Status::Ok);
    ok(bench.compare(5, A1, 2, 0));
    assert_eq!(bench.complete(5), Ok(Status::Mismatch));
    assert_eq!(bench.end().only("stale")["step"], 2);
}
