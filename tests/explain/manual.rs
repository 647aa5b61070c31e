//! The commands and files of `docs/guides/mismatches.md` and `docs/reference/files.md` work as they say.

use std::fs;
use std::process::Command;

use crate::dut::ties_away;
use crate::fenced::blocks;

const PAGE: &str = include_str!("../../docs/guides/mismatches.md");

#[test]
fn each_command_ends_as_the_page_says() {
    let ((run, _), folder) = (ties_away("trace=yes", 2), tempfile::tempdir().unwrap());
    fs::create_dir(folder.path().join("out")).unwrap();
    std::os::unix::fs::symlink(run.path(), folder.path().join("out/demo")).unwrap();
    fs::write(folder.path().join("waivers.json"), blocks(PAGE, "json")[0]).unwrap();
    let commands = blocks(PAGE, "sh").concat();
    for line in commands.lines().filter_map(|line| line.strip_prefix("tilecosim ")) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tilecosim"));
        let output = command.args(line.split(' ')).current_dir(&folder).output().unwrap();
        let text = String::from_utf8(output.stdout).unwrap();
        assert_eq!(output.status.code(), Some(i32::from(!line.contains("--waivers"))), "{line}");
        assert_eq!(text.contains("rounding=RNA"), !line.contains("--waivers"), "{line}: {text}");
        assert_eq!(text.contains("unused waiver: The cast"), line.contains("--waivers"), "{text}");
    }
    for name in ["mismatch.html", "directed.s", "again/result.json"] {
        assert!(folder.path().join(name).exists(), "{name}");
    }
}

#[test]
fn the_example_trace_passes() {
    let mut check = assert_cmd::cargo::cargo_bin_cmd!("tilecosim");
    check
        .args(["check", "-"])
        .write_stdin(blocks(include_str!("../../docs/reference/files.md"), "json").concat())
        .assert()
        .success();
}
