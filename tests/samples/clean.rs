//! With no bug on, the samples agree with the model, with which they share nothing.

use std::fmt::Write;
use std::process::Command;

use serde_json::Value;
use tempfile::NamedTempFile;

use crate::{CLI, Run, bench, demo_program};

fn program(text: &str) -> NamedTempFile {
    let file = tempfile::Builder::new().suffix(".s").tempfile().unwrap();
    std::fs::write(&file, text).unwrap();
    file
}

fn compared(result: &Value, effect: &str) -> u64 {
    result["counts"][effect]["compared"].as_u64().unwrap()
}

#[test]
#[ignore = "make test-samples"]
fn the_demos_pass_with_any_seed_live_and_offline() {
    let pto = ["pc", "word", "reg", "flags", "status", "store", "tile"];
    for (sample, effects) in [("pto", &pto[..]), ("c220", &["pc", "reg", "status", "store"])] {
        for seed in 0..8 {
            let run = Run::sample(sample, demo_program(sample), seed, "");
            let result = run.passed();
            assert!(effects.iter().all(|effect| compared(&result, effect) > 0), "{result}");
            run.assert_offline_agrees();
        }
    }
}

#[test]
#[ignore = "make test-samples"]
fn the_pto_demo_reaches_the_numeric_corners() {
    let result = Run::sample("pto", demo_program("pto"), 1, "+tilecosim_coverage=yes").passed();
    let bins = result["coverage"].as_array().unwrap();
    for corner in ["tie", "overflow", "subnormal", "infinity", "nan"] {
        assert!(bins.iter().any(|bin| bin["corners"][corner].as_u64() > Some(0)), "{corner}");
    }
    assert!(result["counts"]["tile"]["masked"].as_u64() > Some(0));
}

#[test]
#[ignore = "make test-samples"]
fn a_younger_block_can_finish_before_an_older_one() {
    let run = Run::sample("pto", demo_program("pto"), 1, "");
    run.passed();
    // The open tags, oldest first, and whether each has delivered data.
    let (mut open, mut overtook) = (Vec::<(Value, bool)>::new(), 0);
    for event in run.trace() {
        let place = |kind| open.iter().position(|(tag, _)| *tag == event[kind]["tag"]);
        if let Some(step) = event.get("step") {
            open.push((step["tag"].clone(), false));
        } else if let Some(index) = place("data") {
            open[index].1 = true;
        } else if let Some(index) = place("complete") {
            overtook += u32::from(open.remove(index).1 && index > 0);
        }
    }
    assert!(overtook > 0);
}

#[test]
#[ignore = "make test-samples"]
fn load_add_store_stores_42() {
    let run = Run::sample("pto", "tests/samples/load-add-store.s", 1, "");
    assert_eq!(compared(&run.passed(), "word"), 2 + 18);
    let trace = run.trace();
    let stores = trace.iter().filter(|event| event["data"]["channel"] == "store");
    let stores: Vec<_> = stores.map(|event| &event["data"]["data"]).collect();
    assert_eq!(stores, [&serde_json::json!({"at": "0x40", "bytes": "2a000000"})]);
}

const PADS: [&str; 4] = ["Zero", "Max", "Min", "Null"];
const POINTERS: &str = "C.BSTART.STD FALL
    li 0x20000, ->a0
    li 0x21000, ->a1
    li 0x30000, ->a2
    li 132, ->a3
    li 29, ->a4
";
/// 30 rows of 29, in 32 columns.
const PARTIAL: &str = "B.DIM a4, 0, ->lb0\nB.DIM zero, 30, ->lb1\nC.B.DIMI 32, ->lb2";

fn block(start: &str, header: &str, tiles: &str, result: &str) -> String {
    format!("BSTART.{start}\n{header}\n{PARTIAL}\nB.IOT {tiles} mask=1000, last{result}\n")
}

#[test]
#[ignore = "make test-samples"]
fn every_conversion_agrees_in_every_mode() {
    let mut text = POINTERS.to_owned() + &block("TLOAD FP32", "B.IOR [a0, a3]", "", ", ->t<4KB>");
    let types = [("FP16", 2), ("BF16", 2), ("E4M3", 1), ("E5M2", 1), ("S32", 4), ("S8", 1)];
    for (dtype, bytes) in types {
        for case in 0..16 {
            let (pad, mode, sat) = (PADS[case % 4], case / 2, ["", ", sat"][case % 2]);
            let attributes = format!("B.DATR {dtype}, {pad}, rmode{mode}{sat}");
            text += &block("TCVT FP32", &attributes, "t#1,", &format!(", ->u<{bytes}KB>"));
        }
        text += &block(&format!("TSTORE {dtype}"), "", "u#1,", "");
    }
    let file = program(&(text + "BSTOP"));
    for seed in 1..=3 {
        assert_eq!(compared(&Run::sample("pto", &file, seed, "").passed(), "flags"), 96);
    }
}

#[test]
#[ignore = "make test-samples"]
fn every_integer_sum_agrees_with_every_padding() {
    let mut text = POINTERS.to_owned();
    for (dtype, bytes) in [("S8", 1), ("S16", 2), ("S32", 4), ("U8", 1), ("U16", 2), ("U32", 4)] {
        let result = format!(", ->t<{bytes}KB>");
        for base in ["a0", "a1"] {
            text += &block(&format!("TLOAD {dtype}"), &format!("B.IOR [{base}, a3]"), "", &result);
        }
        for pad in PADS {
            text +=
                &block(&format!("TADD {dtype}"), &format!("B.DATR {pad}"), "t#1, t#2,", &result);
        }
        text += &block(&format!("TSTORE {dtype}"), "B.IOR [a2, a3]", "t#1,", "");
    }
    let result = Run::sample("pto", program(&(text + "BSTOP")), 1, "").passed();
    assert_eq!(compared(&result, "store"), 30 * 29 * 14);
}

#[test]
#[ignore = "make test-samples"]
fn c220_conversions_agree_under_every_ctrl() {
    let mut text = "MOV X1, #0x20000\nMOV X2, #0x1000080800010001\n".to_owned();
    for ctrl in [0_u64, 1 << 48, 1 << 59, 1 << 48 | 1 << 59] {
        writeln!(text, "MOV X3, #{ctrl:#x}\nMOV CTRL, X3").unwrap();
        for (pair, suffixes) in [("f322s32", "rafcz"), ("f322s16", "rafcz"), ("f322f16", "rafczo")]
        {
            for suffix in suffixes.chars() {
                writeln!(text, "VCONV.{pair}.{suffix} [X0], [X1], X2, MASK").unwrap();
            }
        }
    }
    let result = Run::sample("c220", program(&text), 1, "").passed();
    assert_eq!(compared(&result, "store"), 4 * 1024 * (5 * 4 + 11 * 2));
}

#[test]
#[ignore = "make test-samples"]
fn a_reset_in_any_cycle_leaves_no_false_alarm() {
    for sample in ["pto", "c220"] {
        let mut cancelled = 0;
        for cycle in (7..900).step_by(53) {
            let plusargs = format!("+reset_at={cycle} +laps=2");
            let run = Run::sample(sample, demo_program(sample), cycle, &plusargs);
            cancelled += run.passed()["cancelled"].as_u64().unwrap();
            assert_eq!(run.trace().iter().filter(|event| event["reset"].is_object()).count(), 2);
        }
        assert!(cancelled > 0, "{sample}");
    }
}

#[test]
#[ignore = "make test-samples"]
fn a_c220_program_runs_as_users_save_it_with_its_data() {
    let text = "\u{feff}; 2.5 to the nearest, away\r\n\r\nmov x1, #256\r\n\
        MOV X2, #0x0100080800010001\r\nvconv.f322s32.a [x0], [x1], x2, mask // 3\r\nEND\r\n";
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("saved.s"), text).unwrap();
    std::fs::write(folder.path().join("saved.hex"), "@100\n00 00 20 40\n").unwrap();
    let run = Run::sample("c220", folder.path().join("saved.s"), 1, "");
    assert_eq!(run.passed()["steps"], 3);
    let first = run.trace().into_iter().find(|event| event["data"].is_object()).unwrap();
    assert!(first["data"]["data"]["bytes"].as_str().unwrap().starts_with("03000000"), "{first}");
}

#[test]
#[ignore = "make test-samples"]
fn a_program_that_a_sample_cannot_run_is_named_and_does_not_pass() {
    let cases = [
        ("pto", "C.BSTART.STD FALL\nxori a0, 1, ->a0", "cannot run 0x00114115 at pc 0x10002"),
        ("pto", "BSTART.NOTHING", ".s:1:"),
        ("pto", ".data\n.byte 1", "has nothing at pc 0x10000"),
        ("c220", "VADD.f32 [X0], [X1], [X2], X3, MASK", "cannot run `VADD.f32"),
        ("c220", "", "nothing compared"),
    ];
    for (sample, text, message) in cases {
        let run = Run::sample(sample, program(text), 1, "");
        assert!(run.code != Some(0) && run.output.contains(message), "{text}: {}", run.output);
    }
}

#[test]
#[ignore = "make test-samples"]
fn the_bench_without_hooks_runs_the_program_and_writes_nothing() {
    let run = Run::of(|folder| {
        let image = format!("{folder}/demo.hex");
        let assembled =
            Command::new(CLI).args(["asm", &demo_program("pto"), "-o", &image]).status();
        assert!(assembled.unwrap().success());
        let mut command = Command::new(bench("pto-bare"));
        command.current_dir(folder).args(["+program=demo.hex", "+laps=2"]);
        command
    });
    assert!(run.code == Some(0) && run.output.contains("$finish"), "{}", run.output);
    assert_eq!(run.folder.path().read_dir().unwrap().count(), 1);
}
