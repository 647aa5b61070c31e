//! `make demo`, and the pages about the samples.

use std::process::Command;

use crate::bugs::BUGS;
use crate::fenced::blocks;
use crate::{CLI, Run, bench};

const PAGE: &str = include_str!("../../docs/guides/samples.md");
const README: &str = include_str!("../../README.md");

/// `make demo` with more words, on the benches as they are built.
fn make_demo(words: &str) -> Run {
    Run::of(|folder| {
        let (pto, c220) = (bench("pto"), bench("c220"));
        let build = pto.ancestors().nth(2).unwrap().display();
        let mut command = Command::new("make");
        command.env_remove("MAKEFLAGS").arg("-o").arg(&pto).arg("-o").arg(&c220).arg("demo");
        command.args([
            format!("BUILD={build}"),
            format!("CLI={CLI}"),
            format!("DEMO_OUT={folder}"),
        ]);
        command.args(shlex::split(words).unwrap());
        command
    })
}

#[test]
#[ignore = "make test-samples"]
fn the_manuals_demos_pass_or_fail_and_print_what_it_shows() {
    let mut printed = String::new();
    for words in
        blocks(PAGE, "sh").concat().lines().filter_map(|line| line.strip_prefix("make demo"))
    {
        let run = make_demo(words);
        let fails = words.contains("BUG=");
        assert_eq!(run.code != Some(0), fails, "{words}: {}", run.output);
        assert_eq!(run.result()["verdict"], if fails { "fail" } else { "pass" });
        assert!(run.file("trace.jsonl").exists());
        printed += &run.output;
    }
    for shown in [blocks(PAGE, "text"), blocks(README, "text")].concat() {
        assert!(printed.contains(shown), "{shown}\nis not in\n{printed}");
    }
}

#[test]
#[ignore = "make test-samples"]
fn a_wrong_choice_lists_the_right_ones() {
    let cases = [
        ("BUG=ties", "none ties-away no-saturation"),
        ("ISA=c220 BUG=hang", "none status-not-sticky"),
        ("ISA=linx-0.56", "choose pto or c220"),
        ("PROGRAM=absent.s", "absent.s"),
        ("ISA=c220 PROGRAM=absent.s", "absent.s"),
        ("SEED=one", "`one`"),
    ];
    for (words, message) in cases {
        let run = make_demo(words);
        assert!(run.code != Some(0) && run.output.contains(message), "{words}: {}", run.output);
    }
}

#[test]
fn the_manual_lists_each_bug_with_its_kind_and_cause() {
    for [_, bug, kind, _, cause] in BUGS {
        let row = PAGE.lines().find(|line| line.starts_with(&format!("| `{bug}` |"))).expect(bug);
        assert!(row.contains(&format!("| `{kind}` |")) && row.contains(cause), "{row}");
    }
}

/// On a PATH with no tools and no package manager.
#[test]
fn a_missing_tool_is_named_with_what_to_install() {
    let cases = [
        ("verilator", "Verilator is missing: install it (Debian calls the package verilator)"),
        ("c++", "(Debian calls the package g++)"),
        ("cargo", "install rustup"),
    ];
    for (tool, message) in cases {
        let run = Run::of(|folder| {
            std::os::unix::fs::symlink("/bin/sed", format!("{folder}/sed")).unwrap();
            let mut command = Command::new("scripts/need.sh");
            command.env_clear().env("PATH", folder).arg(tool);
            command
        });
        assert!(run.code == Some(2) && run.output.contains(message), "{}", run.output);
    }
}
