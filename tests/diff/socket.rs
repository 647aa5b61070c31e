//! Captures of the lock-step socket, and filler rows.

use serde_json::{Value, json};

use crate::rows::{self, LUI, base, dialect};
use crate::{Desk, changed, lines};

/// Runs `check`, and `diff` of the capture with itself. Both must exit with `code` and say `words`.
#[track_caller]
fn judge(capture: &[Value], options: &str, code: i32, words: &str) {
    let desk = Desk::with(capture, capture);
    desk.write("p.s", rows::PROGRAM);
    for command in ["check a --program p.s", "diff a b"] {
        desk.run(&format!("{command} {options}")).exits(code, words);
    }
}

fn ended(rows: &[Value], reason: &str) -> Vec<Value> {
    changed(&dialect("socket", rows), rows.len() + 1, "reason", reason)
}

#[test]
fn only_an_end_at_the_terminate_pc_passes() {
    let window = &base()[..5];
    let until = |pc: u64| changed(&ended(window, "terminate_pc"), 0, "terminate_pc", pc);
    judge(&until(0x1000e), "", 0, "steps 5,");
    judge(&until(0x10014), "", 1, "its last row is not at `terminate_pc`, 0x10014");
    judge(&ended(&base(), "guest_exit"), "", 1, "it ends for the reason `guest_exit`");
    judge(&ended(window, "max_commits"), "", 1, "--accept-max-commits-end");
    judge(&ended(window, "max_commits"), "--accept-max-commits-end", 0, "steps 5,");
    judge(&ended(&base(), "guest_exit"), "--accept-max-commits-end", 1, "guest_exit");
}

#[test]
fn the_runners_answers_are_skipped_unless_one_is_a_mismatch() {
    let answered = |line: Value| {
        let ack = line.get("seq").map(|seq| json!({"seq": seq, "status": "ok"}));
        [Some(line), ack].into_iter().flatten()
    };
    let mut capture: Vec<_> = dialect("socket", &base()).into_iter().flat_map(answered).collect();
    judge(&capture, "", 0, "PASS");
    capture[4] = json!({"seq": 1, "status": "mismatch", "field": "wb_data", "qemu": 1, "dut": 2});
    judge(&capture, "", 1, "answered with a mismatch: seq 1, `wb_data`: QEMU 1, DUT 2");
}

#[test]
fn a_capture_that_breaks_the_protocol_does_not_pass() {
    let capture = dialect("socket", &base());
    judge(&changed(&capture, 3, "seq", 7), "", 1, "`seq` is 7, not 2");
    judge(&changed(&capture, 0, "seq_base", 1), "", 1, "`seq` is 0, not 1");
    judge(&changed(&capture, 0, "boot_pc", 4), "", 1, "`boot_pc` is 0x4");
    judge(&[&capture[..], &capture[1..2]].concat(), "", 2, "a row follows the `end`");
    judge(&[&capture[..], &capture].concat(), "", 2, "a second `start`");
}

#[test]
fn check_starts_with_the_registers_of_start() {
    let program = "C.BSTOP\nC.BSTART\nadd sp, ra, ->a0\nC.BSTOP\n";
    let effects = [json!({}), json!({}), rows::write(2, 0x507), json!({})].map(|row| vec![row]);
    let mut capture = dialect("socket", &rows::of_program(program, effects.into())[1..]);
    capture[0] = json!({"type": "start", "trigger_pc": 0x10002, "boot_sp": 0x500, "boot_ra": 7});
    let desk = Desk::new();
    desk.write("a", lines(&capture)).write("p.s", program);
    desk.run("check a --program p.s").passes();
    desk.run("check a --program p.s --set ra=8").exits(1, "expected 0x508, actual 0x507");
}

#[test]
fn a_row_of_zeros_retires_nothing_unless_it_has_an_effect() {
    let with_row = |effects: Value| {
        let mut rows = base();
        rows.insert(LUI + 1, rows::row(0, 0, 0, effects));
        rows
    };
    for name in ["base", "socket"] {
        judge(&dialect(name, &with_row(json!({}))), "", 0, "PASS");
    }
    let desk = Desk::with(&base(), &with_row(rows::write(2, 1)));
    desk.write("p.s", rows::PROGRAM).run("check b --program p.s").exits(1, "MISMATCH");
    desk.run("diff a b").exits(1, "");
}
