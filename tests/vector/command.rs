//! `tilecosim run` on programs that print, and on long ones.

use std::fs::{self, File};
use std::io::Read;
use std::os::fd::{FromRawFd, OwnedFd};
use std::process::{Command, Stdio};
use std::ptr::{null, null_mut};

use serde_json::Value;
use tempfile::TempDir;

use crate::dut::call;
use crate::fenced::blocks;

fn folder(name: &str, source: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), source.replace(';', "\n")).unwrap();
    folder
}

/// Makes a call, and keeps its result in `kept`.
fn system_call(number: u64, [a0, a1, a2]: [&str; 3], kept: &str) -> String {
    format!(
        "C.BSTART.STD; li {a0}, ->a0; li {a1}, ->a1; li {a2}, ->a2; C.BSTART.AUX; \
         addi zero, {number}, ->x1; acrc 1; C.BSTART.STD; addi a0, 0, ->{kept};"
    )
}

const BUFFERS: &str =
    r#".data; list: .dword one, 4, two, 6; one: .ascii "one\n"; two: .ascii "t\two\033!""#;

#[test]
fn the_manuals_session_prints_what_it_shows() {
    let page = include_str!("../../docs/targets/linx-vector.md");
    let (command, shown) = blocks(page, "console")[0].split_once('\n').unwrap();
    let folder = folder("squares.s", blocks(page, "asm")[0]);
    let printed = call(folder.path(), command.strip_prefix("$ tilecosim ").unwrap());
    assert_eq!(printed, (0, shown.into(), String::new()));
    assert!(shown.contains(&format!("{:#x}", (1..100).step_by(2).map(|n| n * n).sum::<u32>())));
}

#[test]
fn the_calls_of_musl_are_served_and_the_trace_passes() {
    let calls = [
        system_call(96, ["0", "0", "0"], "s0"),
        system_call(29, ["1", "0x5413", "0"], "s1"),
        system_call(66, ["1", "list", "2"], "s2"),
        system_call(66, ["2", "list", "1"], "s3"),
        system_call(66, ["7", "list", "1"], "s4"),
        system_call(66, ["1", "list", "1025"], "s5"),
    ];
    let folder = folder("prog.s", &(calls.concat() + BUFFERS));
    let (code, output, error) = call(folder.path(), "run --isa linx-0.56 prog.s --trace t.jsonl");
    assert_eq!((code, &*error), (0, "one\n"));
    assert!(output.starts_with("one\nt\two\\u{1b}!\nfinished\n"), "{output}");
    assert_eq!(call(folder.path(), "check t.jsonl").0, 0);

    let (_, output, error) = call(folder.path(), "run --isa linx-0.56 prog.s --json");
    assert_eq!(error.lines().count(), 3);
    let result: Value = serde_json::from_str(&output).unwrap();
    let results = ["s0", "s1", "s2", "s3", "s4", "s5"].map(|name| result["regs"][name].clone());
    assert_eq!(results, [1, -25, 10, 4, -9, -22i64].map(|value| format!("{value:#x}")));
}

#[test]
fn a_huge_write_is_cut_short() {
    let source =
        system_call(66, ["2", "list", "2"], "s0") + ".data; list: .dword 0x900000, -1, 0, -1";
    let output = call(folder("prog.s", &source).path(), "run --isa linx-0.56 prog.s").1;
    assert!(output.contains("s0     0x100000\n"), "{output}");
}

#[test]
fn any_other_call_is_unserved_and_one_with_a_handler_is_the_programs_own() {
    let folder = folder("prog.s", &system_call(222, ["0"; 3], "s0"));
    let (code, output, _) = call(folder.path(), "run --isa linx-0.56 prog.s --json");
    let result: Value = serde_json::from_str(&output).unwrap();
    assert_eq!((code, &result["end"]), (1, &"unserved_call".into()));
    assert!(output.contains("system call 222") && !output.contains("Illegal"), "{output}");

    let handler =
        "C.BSTART.STD DIRECT, end; handler: C.BSTART.STD; addi zero, 7, ->s1; end: C.BSTOP;";
    let folder =
        self::folder("prog.s", &(system_call(66, ["1", "list", "1"], "s0") + handler + BUFFERS));
    let line = "run --isa linx-0.56 prog.s --set CORE_STATE=2 --set EVBASE_ACR1=handler";
    let output = call(folder.path(), line).1;
    assert!(output.starts_with("finished") && output.contains("s1     0x7"), "{output}");
}

#[test]
fn a_long_run_shows_progress_on_a_terminal() {
    let block = "BSTART.VPAR VS8; B.DIM zero, 65535, ->lb1; B.DIM zero, 9999, ->lb2; B.TEXT body; \
                 body: addi zero, 0, ->t; L.BSTOP";
    let folder = folder("prog.s", block);
    let (mut screen, mut terminal) = (0, 0);
    // SAFETY: it only stores two new descriptors, which nothing else owns.
    let (mut screen, terminal) = unsafe {
        assert_eq!(libc::openpty(&mut screen, &mut terminal, null_mut(), null(), null()), 0);
        (File::from_raw_fd(screen), OwnedFd::from_raw_fd(terminal))
    };
    let mut child = Command::new(env!("CARGO_BIN_EXE_tilecosim"))
        .args(["run", "--isa", "linx-0.56", "prog.s"])
        .current_dir(folder.path())
        .env("TERM", "xterm")
        .stdout(Stdio::null())
        .stderr(terminal)
        .spawn()
        .unwrap();
    let (mut shown, mut chunk) = (String::new(), [0; 256]);
    while !shown.contains("bodies")
        && let Ok(count @ 1..) = screen.read(&mut chunk)
    {
        shown += &String::from_utf8_lossy(&chunk[..count]);
    }
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(
        shown.contains(" s, 3 steps, ") && shown.contains("instructions of vector bodies"),
        "{shown:?}"
    );
}
