//! `tilecosim check` on LinxCore's traces.

use serde_json::{Value, json};

use crate::rows::{self, DIALECTS, FILL, LOAD, LUI, PUSH, STORE, base, dialect};
use crate::{Desk, Ran, changed, lines, without};

fn check(program: &str, rows: &[Value], options: &str) -> Ran {
    let desk = Desk::new();
    desk.write("a", lines(rows)).write("p.s", program).write("data", [7, 0, 0, 0]);
    desk.run(&format!("check a --program p.s {options}"))
}

#[test]
fn each_dialect_passes_and_fails_in_the_words_of_the_diff() {
    let desk = Desk::new();
    desk.model_trace("linx-0.56", rows::PROGRAM);
    let faults = [(LUI, "wb_data"), (FILL + 1, "mem_wdata"), (LOAD, "mem_rdata"), (LUI, "next_pc")];
    for name in DIALECTS {
        desk.write("a", lines(&dialect(name, &base())));
        desk.run("check a --program program.s")
            .exits(0, "steps 13,")
            .exits(0, "load 8 bytes, store 52 bytes");
        for (index, key) in faults {
            desk.write("a", lines(&dialect(name, &changed(&base(), index, key, 2))));
            let commands = ["check a --program program.s --json", "diff model a --json"];
            let [checked, diffed] = commands.map(|command| desk.run(command).json().0.remove(0));
            for part in ["kind", "message", "step", "pc", "block"] {
                assert_eq!(checked[part], diffed[part], "{name} {key}");
            }
        }
    }
}

#[test]
fn whatever_a_row_leaves_out_or_adds_fails() {
    let cases = [
        (changed(&base(), LUI, "wb_valid", 0), "reg@2"),
        (changed(&base(), LUI, "insn", 0x0002_1117), "word@2"),
        (changed(&base(), LUI, "len", 6), "word@null"),
        (changed(&base(), LUI, "trap_valid", 1), "trap@2"),
        (changed(&base(), PUSH, "wb_data", 1), "reg@11"),
        (changed(&base(), STORE, "mem_valid", 0), "store@12"),
        (changed(&base(), LOAD, "mem_valid", 0), "load@10"),
        (without(&base(), FILL..FILL + 1), "store@7"),
        (without(&base(), LUI..LUI + 1), "pc@2"),
        (without(&base(), 0..1), "pc@1"),
        (Vec::new(), "nothing_compared@null"),
    ];
    for (rows, finding) in cases {
        assert_eq!(check(rows::PROGRAM, &rows, "--json").findings(), [finding]);
    }
}

#[test]
fn a_trace_must_reach_the_end_of_its_program_or_the_stop_pc() {
    let rows = base();
    check(rows::PROGRAM, &rows[..5], "")
        .exits(1, "cut short: the program goes on after pc 0x1000e");
    check(rows::PROGRAM, &rows[..5], "--stop-pc 0x1000e").exits(0, "steps 5,");
    check(rows::PROGRAM, &rows[..4], "--stop-pc 0x1000e").exits(1, "never reaches pc 0x1000e");
    check(rows::PROGRAM, &changed(&rows, LOAD, "wb_data", 0), "--stop-pc 0x1000e").passes();
}

#[test]
fn registers_and_memory_can_be_set_up() {
    let program = "C.BSTART.STD\nlwi [sp, 0], ->a0\nC.BSTOP\n";
    let load = json!({"wb_valid": 1, "wb_rd": 2, "wb_data": 7, "mem_valid": 1, "mem_addr": 0x8000,
        "mem_size": 4, "mem_rdata": 7});
    let rows = rows::of_program(program, vec![vec![json!({})], vec![load], vec![json!({})]]);
    check(program, &rows, "--set sp=0x8000 --load 0x8000=data").passes();
    check(program, &rows, "--set sp=0x8000").exits(1, "expected 0x0, actual 0x7");
    check(program, &rows, "--set xx=1").exits(2, "--set: linx-0.56 has no register `xx`");
}

#[test]
fn tile_data_is_not_observed_and_a_duplicate_header_is_dropped_when_asked() {
    let program = "C.BSTART.STD\nlui 0x20, ->a0\n\
        BSTART.TMA TLOAD, FP32\nC.B.DIMI 16, ->lb0\nC.B.DIMI 16, ->lb1\nB.IOR [a0],[]\nB.IOT [], last ->t<1KB>\n\
        BSTART.TMA TSTORE, FP32\nC.B.DIMI 16, ->lb0\nC.B.DIMI 16, ->lb1\nB.IOR [a0],[]\nB.IOT [t#1], last\nC.BSTOP\n";
    let mut effects = vec![vec![json!({})]; 13];
    (effects[1], effects[7]) = (vec![rows::write(2, 0x20000)], vec![json!({}); 2]);
    let rows = dialect("qemu", &rows::of_program(program, effects));
    let words = "not observed: load 1024 bytes, store 1024 bytes, tile 1024 bytes";
    for more in ["", "--option max_errors=5"] {
        check(program, &rows, &format!("--drop-duplicate-headers {more}")).exits(0, words);
    }
    check(program, &rows, "").exits(1, "MISMATCH");
    let desk = Desk::with(&Desk::new().model_trace("linx-0.56", program), &rows);
    desk.run("diff a b --drop-duplicate-headers").exits(0, words);
    desk.run("diff b a").exits(1, "hint: QEMU logs some headers twice");
}

#[test]
fn the_program_is_required_for_these_traces_only() {
    let desk = Desk::with(&base(), &[]);
    desk.model_trace("linx-0.56", rows::PROGRAM);
    desk.run("check a").exits(2, "a: LinxCore's traces do not hold the program");
    desk.run("check b").exits(2, "the trace is empty");
    desk.run("check model --program program.s").exits(2, "model: it holds its own set-up");
}
