//! `docs/targets/c220.md` says what the product does.

use std::process::Command;

use super::*;
use crate::fenced::blocks;

const MANUAL: &str = include_str!("../../docs/targets/c220.md");

#[test]
fn its_commands_give_the_results_that_it_states() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("round.s"), blocks(MANUAL, "asm")[0]).unwrap();
    std::os::unix::fs::symlink(
        concat!(env!("CARGO_MANIFEST_DIR"), "/examples"),
        folder.path().join("examples"),
    )
    .unwrap();
    let script =
        "tilecosim() { \"$BINARY\" \"$@\"; }\n".to_owned() + &blocks(MANUAL, "sh").concat();
    let mut shell = Command::new("sh");
    shell
        .args(["-ec", &script])
        .env("BINARY", env!("CARGO_BIN_EXE_tilecosim"))
        .current_dir(&folder);
    let output = shell.output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success() && text.contains("4020"), "{text}");
    assert!(text.contains("d554 0000000000000000"), "{text}");
    let written = std::fs::read(folder.path().join("out.bin")).unwrap();
    assert_eq!(written, [3, -3, i32::MAX, 0].map(i32::to_le_bytes).concat());
    let softmax = std::fs::read(folder.path().join("softmax.bin")).unwrap();
    assert_eq!(softmax, (1f32 / 60.0).to_le_bytes().repeat(120));
}

#[test]
fn its_observation_fits() {
    command().args(["probe", "-"]).write_stdin(blocks(MANUAL, "json")[0]).assert().success();
}

#[test]
fn it_lists_every_instruction() {
    for spelling in c220::SPELLINGS {
        assert!(MANUAL.contains(&format!("`{}`", spelling.name)), "{}", spelling.name);
    }
}
