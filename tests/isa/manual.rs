//! The program, commands and errors of docs/reference/assembly.md.

use std::fs;

use assert_cmd::cargo::cargo_bin_cmd;
use tilecosim::program::assemble;

use crate::PTO;

const PAGE: &str = include_str!("../../docs/reference/assembly.md");

#[test]
fn the_commands_run_and_give_the_numbers_shown() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("narrow.s"), crate::fenced::blocks(PAGE, "asm")[0]).unwrap();
    for line in crate::fenced::blocks(PAGE, "sh")[0].lines() {
        let mut command = cargo_bin_cmd!("tilecosim");
        command.current_dir(&folder).args(line.split(' ').skip(1)).assert().success();
    }
    assert!(PAGE.contains("holds 0x3e00, 0x7bff, 0x3c00 and 0."));
    assert_eq!(hex::encode(fs::read(folder.path().join("out.bin")).unwrap()), "003eff7b003c0000");
}

#[test]
fn the_errors_are_those_shown() {
    let rows = PAGE.lines().filter(|line| line.contains("bad.s:"));
    let rows: Vec<_> = rows.map(|row| row.split_once("` | ").unwrap()).collect();
    assert_eq!(rows.len(), 4);
    for (line, shown) in rows {
        let error = assemble(PTO, line.trim_start_matches("| `"), "bad.s").unwrap_err();
        assert!(shown.contains(&error.to_string()), "{error}");
    }
}

#[test]
fn asm_never_writes_over_its_source() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.s"), "BSTOP").unwrap();
    cargo_bin_cmd!("tilecosim")
        .current_dir(&folder)
        .args(["asm", "a.s", "-o", "./a.s"])
        .assert()
        .code(2);
    assert_eq!(fs::read_to_string(folder.path().join("a.s")).unwrap(), "BSTOP");
}
