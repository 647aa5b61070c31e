//! The manual's commands print what it shows.

use crate::rows::{self, LOAD, PATTERN, base, dialect};
use crate::{Desk, changed, lines};

#[test]
fn the_examples_are_real() {
    let desk = Desk::new();
    let wrong = changed(&base(), LOAD, "wb_data", PATTERN ^ 1 << 32);
    desk.write("qemu.jsonl", lines(&dialect("qemu", &base()))).write("program.s", rows::PROGRAM);
    desk.write("dut.jsonl", lines(&dialect("pyc", &wrong)));
    for page in
        [include_str!("../../docs/guides/diff.md"), include_str!("../../docs/guides/linxcore.md")]
    {
        let example = crate::fenced::blocks(page, "console")[0].trim_start_matches("$ ");
        let (command, shown) = example.split_once('\n').unwrap();
        let printed = desk.shell(command).out;
        assert!(printed == shown, "<<<\n{printed}>>>");
    }
}
