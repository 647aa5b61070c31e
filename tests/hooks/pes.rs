//! Several PEs: each one's data in one instruction stream, and a stream for each.

use assert_cmd::cargo::cargo_bin_cmd;
use tilecosim::{Channel, Field, Status};

use crate::bench::{Bench, Run, TILE, assert_says, block, json_lines, ok, words};

fn load(mask: &str) -> String {
    block("TLOAD S32", (1, 1, 1), &format!("B.IOR [a0]; B.IOT mask={mask}, last, ->t<128B>"))
}

fn store(mask: &str) -> String {
    block("TSTORE S32", (1, 1, 1), &format!("B.IOR [a1]; B.IOT t#1, mask={mask}, last"))
}

const GMOV: &str = "BSTART.GMOV S32; B.IOR [a2]; B.IOT t#1, mask=1111, last, ->t<128B>; C.BSTOP;";

fn word_of(pe: u32) -> Vec<u8> {
    words([100 * (pe + 1)])
}

fn a1_of(pe: u32) -> u64 {
    0x2000 + 8 * u64::from(pe)
}

/// PE n has the word 100 (n + 1) at its a0, and PE n + 1 of `count` as its peer.
fn with_bases(options: &str, count: u32, source: &str) -> Bench {
    let mut bench = Bench::new(options, source);
    for pe in 0..count {
        let prefix = match options.contains("streams") {
            true => bench.select_pe(pe).map(|_| String::new()).unwrap(),
            false => format!("pe{pe}."),
        };
        let a0 = 0x1000 + 0x100 * u64::from(pe);
        bench.write_memory(a0, &word_of(pe)).unwrap();
        for (name, value) in [("a0", a0), ("a1", a1_of(pe)), ("a2", ((pe + 1) % count).into())] {
            bench.write_reg(&format!("{prefix}{name}"), value).unwrap();
        }
    }
    ok(bench.select_pe(0));
    bench
}

fn version(run: &Run) -> serde_json::Value {
    json_lines(&run.path("trace.jsonl"))[0]["version"].clone()
}

/// Loads and stores on four PEs, and reports the first `count`. PE n has the word of `source(n)`.
fn copy(options: &str, count: u32, source: impl Fn(u32) -> Option<u32>) -> Run {
    let mut bench = with_bases(options, 4, &(load("1111") + &store("1111")));
    for (tag, channel) in [(1, TILE), (2, Channel::Store)] {
        bench.block(tag);
        for (pe, from) in (0..count).filter_map(|pe| Some((pe, source(pe)?))) {
            bench.select_pe(pe).map(drop).unwrap();
            let at = if tag == 1 { 0 } else { a1_of(pe) };
            bench.data(tag, channel, at, &word_of(from));
        }
        bench.select_pe(0).map(drop).unwrap();
        if bench.complete(tag).unwrap() != Status::Ok && !options.contains("max_errors") {
            break;
        }
    }
    bench.end()
}

fn diff(expected: &Run, actual: &Run) -> (i32, String) {
    let mut command = cargo_bin_cmd!("tilecosim");
    command.arg("diff").args([expected.path("trace.jsonl"), actual.path("trace.jsonl")]);
    let output = command.output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
}

#[test]
fn a_bench_that_reports_the_first_pe_has_the_rest_counted_as_not_observed() {
    let run = copy("", 1, Some);
    let stores = &run.passed()["store"];
    assert_eq!((&stores["compared"], &stores["not_observed"]), (&4.into(), &12.into()));
    assert_eq!(version(&run), 1);
}

#[test]
fn each_reported_pe_is_compared_and_a_mismatch_names_it() {
    let right = copy("pes=4", 4, Some);
    assert_eq!(right.passed()["store"]["compared"], 16);
    assert_eq!(version(&right), 2);

    let wrong = copy("pes=4 max_errors=9", 4, |pe| Some(if pe == 2 { 0 } else { pe }));
    let mismatch = wrong.only("tile");
    assert_eq!((&mismatch["pe"], &mismatch["version"]), (&2.into(), &2.into()));
    assert!(wrong.result["message"].as_str().unwrap().starts_with("PE 2, step 1"));
    let mut replay = cargo_bin_cmd!("tilecosim");
    replay.arg("replay").arg(wrong.path("mismatches.jsonl")).assert().code(1);

    assert_eq!(diff(&right, &right).0, 0);
    let (code, printed) = diff(&right, &wrong);
    assert!(code == 1 && printed.contains("PE 2, "), "{printed}");
}

#[test]
fn a_reported_pe_that_delivers_nothing_fails() {
    let run = copy("pes=4", 4, |pe| (pe != 3).then_some(pe));
    assert_eq!(run.only("tile")["pe"], 3);
}

#[test]
fn data_of_a_pe_outside_the_mask_is_stray() {
    let mut bench = with_bases("pes=2", 2, &store("1000"));
    bench.tile("t", "type=S32 rows=1 cols=1", &word_of(0));
    bench.block(1);
    bench.data(1, Channel::Store, a1_of(0), &word_of(0));
    ok(bench.select_pe(1));
    bench.data(1, Channel::Store, a1_of(1), &word_of(0));
    assert_eq!(bench.complete(1), Ok(Status::Mismatch));
    assert_eq!(bench.end().only("store")["pe"], 1);
}

#[test]
fn a_pe_that_the_bench_has_not_announced_is_refused() {
    let mut bench = Bench::new("pes=2", "");
    assert!(bench.select_pe(2).unwrap_err().to_string().contains("open with pes=3"));
    assert!(bench.select_pe(4).unwrap_err().to_string().contains("has no PE 4"));
    assert_eq!(bench.end().result["reason"], "usage");
}

#[test]
fn each_pe_reports_its_own_quarter_of_a_shared_tile() {
    let source = block("TLOAD U8", (1, 128, 128), "B.IOS mask=1111, ->S3<128B>; B.IOR [a0]");
    let mut bench = with_bases("pes=4", 4, &source);
    (0..4).for_each(|pe| bench.write_memory(0x1000 + 0x100 * pe, &[pe as u8 + 1; 128]).unwrap());
    bench.block(1);
    for pe in 0..4 {
        ok(bench.select_pe(pe));
        bench.data(1, TILE, 0, &[pe as u8 + 1; 32]);
    }
    ok(bench.complete(1));
    assert_eq!(bench.end().passed()["tile"]["compared"], 128);
}

/// PE 0 retires a load, a GMOV and a store before PE 1 has begun. Both use the same tags.
fn exchange(received_by_pe_0: u32, pe_1_runs: bool) -> Run {
    let mut bench = with_bases("streams=2", 2, &(load("1111") + GMOV + &store("1111")));
    let program = bench.words.clone();
    for (pe, received) in
        [(0, received_by_pe_0), (1, 0)].into_iter().take(1 + usize::from(pe_1_runs))
    {
        ok(bench.select_pe(pe));
        bench.words = program.clone();
        let results = [(TILE, 0, pe), (TILE, 0, received), (Channel::Store, a1_of(pe), received)];
        for (tag, (channel, at, from)) in (1..).zip(results) {
            // PE 0's mismatch comes with the word that brings PE 1 to the meeting.
            let _ = bench.issue(tag);
            while bench.words.front().is_some_and(|word| word.1 != 0) {
                let _ = bench.retire(&[]);
            }
            let _ = bench.retire(&[]);
            let _ = bench.compare_data(tag, channel, at, &word_of(from), &[]).unwrap();
            let _ = bench.complete(tag).unwrap();
        }
    }
    bench.end()
}

#[test]
fn streams_meet_at_a_gmov_however_far_apart_they_retire() {
    let right = exchange(1, true);
    assert_eq!(right.passed()["store"]["compared"], 8);
    let wrong = exchange(0, true);
    assert_eq!(wrong.only("tile")["pe"], 0);
    assert_eq!(wrong.only("tile")["differences"][0]["elements"][0]["expected"]["value"], "200");
    assert!(wrong.only("tile")["replay"].is_object());
    assert_eq!((diff(&right, &right).0, diff(&right, &wrong).0), (0, 1));
    assert_says(exchange(1, false).only("open_tag"), &["the GMOV still waits for PE 1"]);
}

#[test]
fn a_cancel_squashes_the_younger_steps_of_its_own_stream_alone() {
    let mut bench = Bench::new("streams=2", "addi a0, 1, ->a0; addi a0, 1, ->a0");
    let program = bench.words.clone();
    assert_eq!(bench.issue(1), Status::Ok);
    ok(bench.select_pe(1));
    bench.words = program.clone();
    assert_eq!(bench.retire(&[(Field::Reg(2), 1)]), Status::Ok);
    ok(bench.select_pe(0));
    ok(bench.cancel(1));
    assert_eq!(bench.read_reg("a0"), Ok(0));
    assert!(bench.read_reg("pe1.a0").unwrap_err().to_string().contains("select the PE"));
    ok(bench.select_pe(1));
    assert_eq!(bench.read_reg("a0"), Ok(1));
    assert_eq!(bench.end().passed()["reg"]["compared"], 1);
}

#[test]
fn run_gives_each_stream_its_registers_and_its_trace_passes() {
    let folder = tempfile::tempdir().unwrap();
    // Each PE computes its own addresses and peer, and a broadcast reads all four quarters.
    let source = "slli s0, 2, ->a0; addi a0, 0x100, ->a1; addi s0, 1, ->a2; andi a2, 3, ->a2;
        addi s0, 7, ->a3; swi a3, [a0, 0];"
        .to_owned()
        + &load("1111")
        + GMOV
        + &store("1111")
        + &block("TLOAD S32", (4, 8, 8), "B.IOS mask=1111, ->S1<128B>; B.IOR [a1]")
        + &block(
            "TMOV.S2L.BROADCAST S32",
            (4, 8, 8),
            "B.IOS S1, mask=1111; B.IOT mask=1111, last, ->t<128B>",
        )
        + "addi zero, 4, ->a2; addi zero, 0x200, ->a1;"
        + &block("TSTORE S32", (4, 1, 8), "B.IOR [a1, a2]; B.IOT t#1, mask=0001, last");
    std::fs::write(folder.path().join("a.s"), source.replace(';', "\n")).unwrap();
    let call = |arguments: &str| {
        let mut command = cargo_bin_cmd!("tilecosim");
        command.current_dir(folder.path()).args(arguments.split_whitespace()).assert().success();
    };
    call(
        "run a.s --setting streams=4 --set pe1.s0=1 --set pe2.s0=2 --set pe3.s0=3 --trace t.jsonl \
         --dump 0x100:16=moved --dump 0x200:16=gathered",
    );
    for name in ["moved", "gathered"] {
        assert_eq!(
            std::fs::read(folder.path().join(name)).unwrap(),
            words([8, 9, 10, 7]),
            "{name}"
        );
    }
    call("check t.jsonl");
}
