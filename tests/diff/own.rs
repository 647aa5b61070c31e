//! Two of our own traces, and one of ours against LinxCore's.

use serde_json::{Value, json};

use crate::rows::{self, FILL, LOAD, base, dialect};
use crate::{Desk, changed, diff, findings, lines, without};

/// A 5×7 sum in a tile whose padding is don't-care.
pub const TILES: &str = "\
    C.BSTART.STD
    li 0x20000, ->a0
    li 0x30000, ->a1
    li 64, ->a2
    BSTART.TLOAD FP32
    C.B.DIMI 7, ->lb0
    C.B.DIMI 5, ->lb1
    C.B.DIMI 8, ->lb2
    B.IOR [a0, a2]
    B.IOT mask=1000, last, ->t<256B>
    BSTART.TEPL TADD, FP32
    C.B.DIMI 7, ->lb0
    C.B.DIMI 5, ->lb1
    C.B.DIMI 8, ->lb2
    B.IOT t#1, t#1, mask=1000, last, ->u<256B>
    BSTART.TSTORE FP32
    C.B.DIMI 7, ->lb0
    C.B.DIMI 5, ->lb1
    B.IOR [a1, a2]
    B.IOT u#1, mask=1000, last
    BSTOP
    .data
    .fill 80, 4, 0x3fc00000
";
const SUM: &str = "0xb";
const STORE: &str = "0x10";

fn model() -> Vec<Value> {
    Desk::new().model_trace("pto-0.58.3", TILES)
}

fn position(trace: &[Value], event: &str, tag: &str) -> usize {
    trace.iter().position(|line| line[event]["tag"] == tag).unwrap()
}

/// The trace, with bit 0 of one byte flipped in the first data of a tag.
fn flipped(trace: &[Value], tag: &str, offset: usize) -> Vec<Value> {
    let mut trace = trace.to_vec();
    let at = position(&trace, "data", tag);
    let text = &mut trace[at]["data"]["data"]["bytes"];
    let mut bytes = hex::decode(text.as_str().unwrap()).unwrap();
    bytes[offset] ^= 1;
    *text = hex::encode(bytes).into();
    trace
}

/// The trace of a DUT that reports the default kinds of effect, and knows of no don't-cares.
fn dut() -> Vec<Value> {
    let mut trace = model();
    trace.retain(|line| line["value"]["field"] != "next_pc" && line["data"]["channel"] != "load");
    trace.retain(|line| line["value"]["field"] != "status");
    for data in trace.iter_mut().filter_map(|line| line.get_mut("data")) {
        data["data"].as_object_mut().unwrap().remove("unknown");
    }
    trace
}

#[test]
fn a_tile_difference_has_the_words_of_a_live_run() {
    for (tag, offset, words) in [(SUM, 4 * (8 * 4 + 6), "[4,6]"), (STORE, 8, "[0,2]")] {
        for expected in [model(), dut()] {
            let desk = Desk::with(&expected, &flipped(&dut(), tag, offset));
            let element =
                format!("{words} expected 0x40400000 (3.0), actual 0x40400001 (3.0000002), 1 ulp");
            desk.run("diff a b").exits(1, &element).exits(1, "1 of 35 elements differ");
            let [ours, live] =
                ["diff a b --json", "check b --json"].map(|it| desk.run(it).json().0);
            for key in
                "kind message step cycle pc tag operation block differences history".split(' ')
            {
                assert_eq!((ours.len(), &ours[0][key]), (1, &live[0][key]), "{key}");
            }
        }
    }
}

#[test]
fn the_expected_values_are_the_traces_and_not_the_models() {
    let wrong = flipped(&dut(), SUM, 0);
    diff(&wrong, &wrong, "").passes();
    diff(&wrong, &dut(), "")
        .exits(1, "[0,0] expected 0x40400001 (3.0000002), actual 0x40400000 (3.0), 1 ulp\n");
}

#[test]
fn padding_is_masked_whichever_side_has_garbage() {
    let garbage = flipped(&dut(), SUM, 4 * 7);
    for (a, b) in [(model(), garbage.clone()), (dut(), garbage.clone()), (garbage, model())] {
        diff(&a, &b, "").exits(0, "masked: tile 232 bytes");
    }
}

#[test]
fn what_one_bench_does_not_report_is_counted_and_what_it_must_report_is_required() {
    diff(&model(), &dut(), "").exits(0, "not observed: next_pc 21, load 140 bytes");
    diff(&dut(), &model(), "").exits(0, "not observed: next_pc 21, load 140 bytes");
    for (event, tag, kind) in
        [("data", SUM, "tile@11"), ("data", STORE, "store@16"), ("value", "0x2", "reg@2")]
    {
        let at = position(&dut(), event, tag);
        let fewer = without(&dut(), at..at + 1);
        assert_eq!(findings(&model(), &fewer), [kind]);
        assert_eq!(findings(&fewer, &dut()), [kind]);
    }
    diff(&model(), &flipped(&dut(), SUM, 0), "--ignore tile").exits(0, "ignored (1): tile");
}

#[test]
fn effects_that_the_model_lacks_too_are_strays() {
    let at = position(&dut(), "complete", "0x2");
    let strays = [
        (json!({"value": {"tag": "0x2", "field": "flags", "value": "0x10"}}), "flags@2"),
        (json!({"value": {"tag": "0x2", "field": "status", "value": "0x10"}}), "status@2"),
        (json!({"value": {"tag": "0x2", "field": "trap", "value": "0x1"}}), "trap@2"),
        (
            json!({"data": {"tag": "0x2", "channel": "load", "data": {"at": 0, "bytes": "00"}}}),
            "load@2",
        ),
    ];
    for (line, kind) in strays {
        let mut trace = dut();
        trace.insert(at, line);
        assert_eq!([findings(&model(), &trace), findings(&dut(), &trace)], [[kind], [kind]]);
    }
}

#[test]
fn tags_may_complete_in_any_order_and_cancelled_work_is_no_row() {
    let mut trace = dut();
    let (first, finish) = (position(&trace, "step", "0x1"), trace.pop().unwrap());
    let closes: Vec<_> = trace.extract_if(.., |line| line["complete"].is_object()).collect();
    let early = trace.remove(position(&trace, "data", SUM));
    trace.insert(first, early);
    let squashed = [
        json!({"step": {"tag": 100, "pc": 0, "word": 0}}),
        json!({"value": {"tag": 100, "field": {"reg": 2}, "value": 1}}),
        json!({"step": {"tag": 101, "pc": 2, "word": 0}}),
        json!({"complete": {"tag": 101}}),
        json!({"cancel": {"tag": 100}}),
    ];
    trace.extend(squashed.into_iter().chain(closes.into_iter().rev()).chain([finish]));
    diff(&model(), &trace, "").exits(0, "steps 21, mismatches 0, cancelled 1");
    diff(&trace, &model(), "").passes();
}

#[test]
fn a_run_that_cannot_pass_does_not_pass_against_itself() {
    let trace = dut();
    let (end, complete) = (trace.len() - 1, position(&trace, "complete", STORE));
    let before_finish = |line: Value| [&trace[..end], &[line], &trace[end..]].concat();
    let cases = [
        (trace[..end].to_vec(), "a: the trace is cut short"),
        (without(&trace, complete..complete + 1), "a: tag 16 is still open"),
        (before_finish(json!({"fail": {"kind": "hang", "message": "stuck"}})), "(hang) a: stuck"),
        (
            before_finish(json!({"value": {"tag": 99, "field": "trap", "value": 1}})),
            "no step has tag 99",
        ),
    ];
    for (broken, words) in cases {
        diff(&broken, &broken, "").exits(1, words);
    }
    let twice = [&trace[..], &trace[1..]].concat();
    diff(&trace, &twice, "").exits(2, "the trace goes on after its finish");
    diff(&trace, &before_finish(json!({"complete": {"tag": 99}})), "")
        .exits(2, "no step to complete");
    diff(&trace, &Desk::new().model_trace("linx-0.56", "C.BSTOP"), "")
        .exits(2, "b: it was recorded for linx-0.56");
    diff(&trace, &changed(&trace, 0, "version", 99), "")
        .exits(2, "b:1: tilecosim-trace version 99 needs");
}

#[test]
fn a_missing_step_is_one_finding() {
    let mut trace = dut();
    trace.retain(|line| line.as_object().unwrap().values().all(|event| event["tag"] != "0x3"));
    assert_eq!(findings(&model(), &trace), ["missing_row@3"]);
}

#[test]
fn c220_traces_are_compared_by_their_text() {
    let desk = Desk::new();
    let trace = desk.model_trace("c220", "MOV X1, #40\nADD.s64 X3, X1, X1\nEND\n");
    let text = lines(&trace);
    desk.write("a", &text)
        .write("b", text.replace("ADD.s64 X3, X1,", "add.s64  x3,X1,"))
        .run("diff a b")
        .passes();
    desk.write("b", text.replace("X1, X1", "X1, X2"))
        .run("diff a b")
        .exits(1, "actual `ADD.s64 X3, X1, X2`");
    desk.write("b", text.replace("\"0x50\"", "\"0x51\""))
        .run("diff a b")
        .exits(1, "register X3: expected 0x50");
}

#[test]
fn status_bits_that_no_document_describes_are_masked() {
    let mut trace = Desk::new().model_trace("c220", "MOV X1, #40\nEND\n");
    let at = trace.iter().position(|line| line["value"]["field"] == "status").unwrap();
    trace[at]["value"].as_object_mut().unwrap().remove("unknown").unwrap();
    let with = |status: u64| {
        let mut trace = trace.clone();
        trace[at]["value"]["value"] = status.into();
        trace
    };
    diff(&with(0), &with(1 << 40), "").passes();
    assert_eq!(findings(&with(0), &with(1 << 5)), ["status@1"]);
}

#[test]
fn the_rows_of_a_fill_are_one_of_our_steps() {
    let own = Desk::new().model_trace("linx-0.56", rows::PROGRAM);
    for name in ["qemu", "pyc"] {
        let rows = dialect(name, &base());
        diff(&own, &rows, "").exits(0, "steps 13,").exits(0, "not observed: reg 1, load 24 bytes");
        let lost = without(&rows, FILL + 1..FILL + 2);
        diff(&own, &lost, "").exits(1, "8 of 24 bytes were never delivered");
        diff(&lost, &own, "").exits(1, "8 stray bytes, the first at 0x20008");
        assert_eq!(findings(&own, &changed(&rows, LOAD, "mem_valid", 0)), ["load@10"]);
    }
    let wrong = changed(&dialect("qemu", &base()), LOAD, "mem_rdata", 0);
    diff(&own, &wrong, "--ignore mem_rdata").exits(0, "only in actual (15): dst_valid,");
}
