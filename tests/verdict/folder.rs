//! `pass` is written last, and by the process that opened the folder.

use std::fs;
use std::path::Path;
use std::process::Command;

use tilecosim::{Cosim, ErrorKind, Field};

use crate::assert_exits;
use crate::bench::{json, json_lines, ok};

/// A run in `folder`/out that has only to finish in order to pass.
fn passing(folder: &Path, options: &str) -> Cosim {
    let out = folder.join("out");
    let mut cosim = Cosim::open(&format!("isa=c220 out={} {options}", out.display())).unwrap();
    ok(cosim.step_text(1, 0, "MOV X2, #3", 0));
    ok(cosim.compare(1, Field::Reg(2), 3, 0));
    ok(cosim.complete(1));
    cosim
}

#[test]
fn an_old_pass_does_not_outlive_a_failure_to_open() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, out) = (folder.path(), folder.path().join("out"));
    for trouble in ["waivers=absent.json", "isa=arm", "verbose", "test='unclosed"] {
        ok(passing(folder, "").finish());
        assert_exits(folder, "report out", 0, "PASS");
        assert!(Cosim::open(&format!("out={} {trouble}", out.display())).is_err());
        assert_exits(folder, "report out", 1, "1 missing");
    }
}

#[test]
fn a_failure_to_open_leaves_a_live_run_alone() {
    let folder = tempfile::tempdir().unwrap();
    let _live = passing(folder.path(), "");
    assert!(Cosim::open(&format!("out={} isa=arm", folder.path().join("out").display())).is_err());
    assert_eq!(json(&folder.path().join("out/result.json"))["verdict"], "running");
}

#[test]
fn trouble_in_check_or_diff_leaves_no_pass() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    ok(passing(folder, "trace=yes").finish());
    let trace = fs::read_to_string(folder.join("out/trace.jsonl")).unwrap();
    fs::write(folder.join("once"), &trace).unwrap();
    fs::write(folder.join("twice"), trace.repeat(2)).unwrap();
    for command in ["check twice", "check absent", "check once --waivers absent", "diff once twice"]
    {
        assert_exits(folder, "check once --out again", 0, "PASS");
        assert_exits(folder, &format!("{command} --out again"), 2, "");
        assert_exits(folder, "report again", 1, "FAIL");
    }
}

#[test]
fn a_finish_that_could_not_write_stays_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let (mut cosim, out) = (passing(folder.path(), ""), folder.path().join("out"));
    fs::remove_dir_all(&out).unwrap();
    assert_eq!(cosim.finish().unwrap_err().kind(), ErrorKind::Io);
    assert_eq!(cosim.finish().unwrap_err().kind(), ErrorKind::Io);
    fs::create_dir(&out).unwrap();
    assert_eq!(cosim.finish().unwrap_err().kind(), ErrorKind::Io);
    assert_eq!(json(&out.join("result.json"))["verdict"], "fail");
}

/// Builds a C program with the library, and runs it in a new folder.
fn run_c(source: &str) -> tempfile::TempDir {
    let (folder, test) = (tempfile::tempdir().unwrap(), std::env::current_exe().unwrap());
    let (program, library) = (folder.path().join("program"), test.with_file_name("libtilecosim.a"));
    let mut cc = Command::new("cc");
    cc.args(["-Wall", "-Wextra", "-Werror", "-Iinclude", source, "-o"]).arg(&program).arg(library);
    assert!(cc.args(["-lpthread", "-ldl", "-lm"]).status().unwrap().success());
    let output = Command::new(program).current_dir(&folder).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    folder
}

#[test]
fn a_forked_copy_writes_nothing() {
    let folder = run_c("tests/verdict/c/fork.c");
    assert_eq!(json(&folder.path().join("out/result.json"))["verdict"], "fail");
    assert_eq!(json_lines(&folder.path().join("out/mismatches.jsonl")).len(), 1);
    assert_exits(folder.path(), "check out/trace.jsonl", 1, "steps 1, mismatches 1");
}

#[test]
fn stateless_calls_work_from_atexit() {
    run_c("tests/verdict/c/atexit.c");
}
