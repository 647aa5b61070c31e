//! A run's files: what `check` makes of a trace under other options, or of a damaged one.

use std::fs;

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::json;
use tilecosim::{Cosim, Status};

use crate::bench::*;

/// The exit code, and what `check` printed on either stream.
fn check(trace: impl Into<Vec<u8>>, arguments: &[&str]) -> (i32, String) {
    let mut command = cargo_bin_cmd!("tilecosim");
    let output = command.args(["check", "-"]).args(arguments).write_stdin(trace).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code().unwrap(), text)
}

fn trace_of(run: &Run) -> String {
    fs::read_to_string(run.path("trace.jsonl")).unwrap()
}

fn passing_trace() -> String {
    let (mut bench, sums) = doubling("", "");
    bench.block(1);
    bench.data(1, TILE, 0, &sums);
    ok(bench.complete(1));
    trace_of(&bench.end())
}

#[test]
fn a_trace_that_is_cut_anywhere_never_passes() {
    let trace = passing_trace();
    let ends = trace.match_indices('\n').map(|(at, _)| at + 1).filter(|&at| at < trace.len());
    for end in ends {
        let (code, text) = check(&trace[..end], &[]);
        assert!(code == 1 && text.contains("the trace is cut short"), "{text}");
    }
    let (code, text) = check(&trace[..trace.len() - 4], &[]);
    let place = format!("standard input:{}: the JSON is cut off", trace.lines().count());
    assert!(code == 2 && text.contains(&place), "{text}");
    assert!(matches!(check("", &[]), (2, text) if text.contains("the trace is empty")));
}

#[test]
fn line_ends_blank_lines_and_a_byte_order_mark_change_nothing() {
    let trace = passing_trace();
    let saved = format!("\u{feff}{}", trace.replace('\n', "\r\n\r\n").replace("0x", "0X"));
    assert_eq!(check(saved, &[]), check(trace.clone(), &[]));
    assert_eq!(check(trace, &[]).0, 0);
}

#[test]
fn a_damaged_or_newer_trace_is_refused_with_its_place() {
    let trace = passing_trace();
    for (from, to, words) in [
        ("\"version\":1", "\"version\":3", "input:1: tilecosim-trace version 3 needs a newer"),
        ("tilecosim-trace", "other", "did not start with a tilecosim header"),
        (
            "\"settings\":{",
            "\"settings\":{\"novel\":\"1\",",
            "input:1: pto-0.58.3 has no setting `novel`",
        ),
        ("{\"finish\"", "{\"finnish\"", "unknown variant `finnish`"),
        ("\"bytes\":\"0", "\"bytes\":\"g", "Invalid character 'g'"),
    ] {
        let (code, text) = check(trace.replacen(from, to, 1), &[]);
        assert!(code == 2 && text.contains(words), "{text}");
    }
}

#[test]
fn a_failed_run_can_be_checked_again_under_other_settings_and_options() {
    let negate = block("TMUL FP32", (4, 8, 8), "B.IOT t#1, t#1, mask=1000, last, ->u<128B>");
    let mut bench = Bench::new("observe=tile,reg", &(negate + "addi zero, 1, ->a0"));
    bench.tile("t", "type=FP32 rows=4 cols=8", &bytes([1e-20; 32], f32::to_le_bytes));
    bench.block(1);
    bench.data(1, TILE, 0, &[0; 128]);
    assert_eq!(
        (bench.complete(1), bench.retire(&[(A0, 1)])),
        (Ok(Status::Mismatch), Status::Stopped)
    );
    let trace = trace_of(&bench.end());

    let (code, text) = check(trace.clone(), &["--setting", "flush_results=yes"]);
    assert!(code == 0 && text.contains("reg 1, tile 128 bytes"), "{text}");
    let (code, text) = check(trace.clone(), &["--option", "max_errors=5"]);
    assert!(code == 1 && text.contains("mismatches 1") && text.contains("reg 1,"), "{text}");
    assert!(matches!(check(trace, &["--isa", "c220"]), (2, text) if text.contains("not c220")));
}

#[test]
fn a_new_run_replaces_the_files_of_the_last() {
    let mut bench = Bench::new("", "addi zero, 1, ->a0");
    assert_eq!(bench.retire(&[(A0, 2)]), Status::Mismatch);
    let run = bench.end();
    let options = format!("out={} trace=zst isa=c220", run.folder.path().display());
    let mut cosim = Cosim::open(&options).unwrap();
    assert_eq!(json(&run.path("result.json"))["verdict"], "running");
    assert!(
        json_lines(&run.path("mismatches.jsonl")).is_empty() && !run.path("trace.jsonl").exists()
    );
    ok(cosim.step_text(1, 0, "MOV X2, #3", 0));
    ok(cosim.compare(1, A0, 3, 0));
    ok(cosim.complete(1));
    ok(cosim.finish());
    assert_eq!(check(fs::read(run.path("trace.jsonl.zst")).unwrap(), &[]).0, 0);
}

#[test]
fn checking_into_a_runs_own_folder_keeps_its_trace() {
    let run = Bench::new("", "").end();
    let (trace, mut command) = (trace_of(&run), cargo_bin_cmd!("tilecosim"));
    command
        .arg("check")
        .arg(run.path("trace.jsonl"))
        .arg("--out")
        .arg(run.path(""))
        .assert()
        .code(1);
    assert_eq!(trace_of(&run), trace);
}

#[test]
fn the_schemas_refuse_what_the_formats_do_not_allow() {
    let mut bench = Bench::new("", "addi zero, 1, ->a0");
    assert_eq!(bench.retire(&[(A0, 2)]), Status::Mismatch);
    let run = bench.end();
    let step = json!({"step": {"tag": "0x1", "pc": "0x0", "word": "0x0", "cycle": 0}});
    let settings = run.path("settings.json");
    tilecosim::settings::Settings::default().save(&settings, |_| true).unwrap();
    for (schema, mut value, pointer, wrong) in [
        ("result", run.result.clone(), "/verdict", json!("passed")),
        ("result", run.result.clone(), "/counts/reg/compared", json!(-1)),
        ("mismatch", run.mismatches[0].clone(), "/pc", json!(65536)),
        ("mismatch", run.mismatches[0].clone(), "/replay/events/0", json!({"halt": {}})),
        ("trace", step, "/step/word", json!("zero")),
        ("settings", json(&settings), "/isa", json!("arm")),
    ] {
        validate(schema, &value).unwrap();
        *value.pointer_mut(pointer).unwrap() = wrong;
        assert!(validate(schema, &value).is_err(), "{schema} allows a wrong {pointer}");
    }
}
