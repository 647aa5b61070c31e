//! Filters, limits and waivers, and what none of them may turn into a pass.

use serde_json::{Value, json};

use crate::rows::{FILL, LOAD, LUI, base, dialect, looping};
use crate::{Desk, changed, diff, without};

/// In a public report on Ibex, a regression passed after matching no instruction.
#[test]
fn nothing_compared_fails_the_diff_and_the_report() {
    let desk = Desk::with(&base(), &base());
    let header = desk.model_trace("linx-0.56", "C.BSTOP").remove(0);
    desk.write("empty", "")
        .write("blank", "\r\n\n")
        .write("own", format!("{header}\n{{\"finish\":{{}}}}"));
    desk.write("pcs", r#"{"pc":4,"insn":0}"#).write("other", r#"{"type":"occ","pc":4}"#);
    let cases = [
        "empty empty",
        "empty blank",
        "own own",
        "own empty",
        "pcs pcs",
        "other other",
        "a b --start-pc 0x999",
        "a b --max-rows 0",
        "a b --ignore reg,trap,store,load,mem_valid,mem_addr,mem_size,mem_is_store",
    ];
    for case in cases {
        desk.run(&format!("diff {case} --out job")).exits(1, "nothing compared");
        desk.run("report job").exits(1, "1 run: 1 failed").exits(1, "nothing_compared");
    }
    desk.run("diff a b --out job").passes();
    desk.run("report job").exits(0, "reg 6,");
    desk.run("diff a absent --out job").exits(2, "absent: No such file");
    desk.run("report job").exits(1, "absent: No such file");
}

#[test]
fn an_ignored_key_is_the_only_one_left_out() {
    let wrong = changed(&changed(&base(), LUI, "wb_data", 1), FILL, "next_pc", 1);
    let findings = |options: &str| diff(&base(), &wrong, &format!("--json {options}")).findings();
    assert_eq!(findings(""), ["reg@2", "next_pc@7"]);
    assert_eq!(findings("--ignore wb_data"), ["next_pc@7"]);
    assert_eq!(findings("--ignore wb_rd --ignore wb_valid --ignore NPC"), ["reg@2"]);
    diff(&base(), &wrong, "--ignore reg,next_pc")
        .exits(0, "ignored (4): next_pc, wb_valid, wb_rd, wb_data");
    diff(&base(), &base(), "--ignore wb_dta")
        .exits(0, "warning: --ignore `wb_dta`: neither trace has it");
    let moved = Vec::from_iter((0..17).map(|n| changed(&base(), n, "pc", n).remove(n)));
    diff(&base(), &moved, "--ignore pc").passes();
    diff(&base(), &changed(&base(), LUI, "insn", 1), "--ignore insn").passes();
}

#[test]
fn the_start_and_stop_pc_are_both_included() {
    let (rows, window) = (base(), "--start-pc 0x10006 --stop-pc 65550");
    let outside = changed(&changed(&without(&rows, 0..1), 0, "wb_data", 1), LOAD - 1, "wb_data", 1);
    diff(&rows, &outside, window).exits(0, "steps 3,");
    for index in [2, 4] {
        diff(&rows, &changed(&rows, index, "wb_data", 1), window).exits(1, "MISMATCH (reg)");
    }
    diff(&rows, &rows[..4], window).exits(1, "1 row missing");
    diff(&rows, &rows[..2], window).exits(1, "b never reaches pc 0x10006");
    diff(&rows, &rows, "--stop-pc 1").exits(1, "never reaches --stop-pc 0x1");
}

fn all_wrong() -> (Vec<Value>, Vec<Value>) {
    let rows: Vec<_> = looping(3000).collect();
    let mut wrong = rows.clone();
    wrong.iter_mut().for_each(|row| row["wb_data"] = 0.into());
    (rows, wrong)
}

#[test]
fn limits_stop_the_comparison_and_say_so() {
    let (rows, wrong) = all_wrong();
    diff(&rows, &wrong, "").exits(1, "mismatches 10,").exits(1, "stopped after 10 differences");
    assert_eq!(diff(&rows, &wrong, "--limit 2 --json").findings(), ["reg@2", "reg@4"]);
    diff(&rows[..100], &wrong[..100], "--limit 0").exits(1, "mismatches 40,");
    diff(&rows, &changed(&rows, 11, "wb_data", 0), "--max-rows 11").exits(0, "steps 11,");
    diff(&rows, &rows[..10], "--max-rows 11").exits(1, "shorter");
}

#[test]
fn a_closed_pipe_ends_it_quietly_and_not_as_a_pass() {
    let (rows, wrong) = all_wrong();
    let ran =
        Desk::with(&rows, &wrong).shell("set -o pipefail; tilecosim diff a b --limit 0 | head -1");
    assert_eq!((ran.code, &*ran.err, ran.out.lines().count()), (2, "", 1));
}

#[test]
fn the_progress_bar_shows_on_a_terminal_only() {
    let desk = Desk::with(&base(), &base());
    desk.shell("TERM=xterm script -qec 'tilecosim diff a b' /dev/null").exits(0, " left");
    assert_eq!(desk.run("diff a b").err, "");
}

#[test]
fn waivers_cover_what_they_name_and_are_counted() {
    let qemu = dialect("qemu", &base());
    let wrong = changed(&changed(&qemu, LUI, "wb_data", 1), FILL, "tile_meta", "x=1");
    let desk = Desk::with(&qemu, &wrong);
    let run = |waivers: Value| {
        let file = json!({"format": "tilecosim-waivers", "version": 1, "waivers": waivers});
        desk.write("w", file.to_string()).run("diff a b --waivers w --json")
    };
    let lui = json!({"reason": "one", "operation": "lui", "kind": "reg"});
    assert_eq!(run(json!([lui, {"reason": "two", "kind": "store"}])).findings(), ["word@7"]);
    let (found, result) = run(json!([lui, {"reason": "two", "pc": "0x10014"}])).json();
    assert!(found.is_empty());
    assert_eq!([&result["waivers"][0]["used"], &result["counts"]["reg"]["waived"]], [1, 1]);
}
