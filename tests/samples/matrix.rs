//! The sample matrix unit, and the page that fits its adder.

use std::process::Command;

use crate::fenced::blocks;
use crate::{CLI, Run, bench};

const PAGE: &str = include_str!("../../docs/guides/datapath.md");
const SETTINGS: &str = "+tilecosim_settings=verilator_tb/matrix/settings.json";

/// Each planted bug, and its first cause.
const BUGS: [[&str; 2]; 3] = [
    ["lost-carry", "lost_carry"],
    ["narrow-aligner", "sum_bits=24"],
    ["dropped-term", "dropped_last_term"],
];

#[test]
#[ignore = "make test-samples"]
fn the_unit_passes_with_its_settings_and_without_them_they_are_named() {
    for seed in 1..=3 {
        let clean = Run::sample("matrix", "unit", seed, SETTINGS);
        assert_eq!(clean.passed()["counts"]["tile"]["compared"], 12 * 512);
        let unset = Run::sample("matrix", "unit", seed, "");
        assert_eq!(
            unset.failed("tile")["causes"][0]["cause"],
            "sum_terms=8 sum_bits=25 sum_round=RTZ"
        );
        unset.assert_offline_agrees();
    }
}

#[test]
#[ignore = "make test-samples"]
fn each_bug_is_caught_and_named_and_a_bound_hides_only_the_small_one() {
    for [bug, cause] in BUGS {
        let run = Run::sample("matrix", "unit", 1, &format!("{SETTINGS} +bug={bug}"));
        assert_eq!(run.failed("tile")["causes"][0]["cause"], cause, "{}", run.output);
        let row = PAGE.lines().find(|line| line.starts_with(&format!("| `{bug}` |")));
        assert!(row.is_some_and(|row| row.contains(cause)), "{bug}");

        let bounded =
            Run::sample("matrix", "unit", 1, &format!("+tilecosim_sum_error=16 +bug={bug}"));
        assert_eq!(bounded.code == Some(0), bug == "narrow-aligner", "{}", bounded.output);
    }
}

/// Each `$` line of the page is run, and must print the lines that follow it. `…` stands for others.
#[test]
#[ignore = "make test-samples"]
fn the_page_goes_from_a_mismatch_to_a_pass() {
    let (folder, bench) = (tempfile::tempdir().unwrap(), bench("matrix"));
    let (out, build) = (folder.path().display(), bench.ancestors().nth(2).unwrap().display());
    let make = format!("make -o {} BUILD={build} CLI={CLI} DEMO_OUT={out}/demo ", bench.display());
    for session in blocks(PAGE, "console").concat().split("$ ").skip(1) {
        let (command, shown) = session.split_once('\n').unwrap();
        let command = command.replace("out/", &format!("{out}/")).replace("make ", &make);
        let command = command
            .strip_prefix("tilecosim ")
            .map_or(command.clone(), |rest| format!("{CLI} {rest}"));
        let ended =
            Command::new("sh").args(["-c", &command]).env_remove("MAKEFLAGS").output().unwrap();
        let printed = String::from_utf8([ended.stdout, ended.stderr].concat()).unwrap();
        let fails = shown.contains("MISMATCH") || shown.contains("FAIL");
        assert_eq!(ended.status.success(), !fails, "{command}: {printed}");
        for line in shown.lines().filter(|line| line.trim() != "…") {
            assert!(printed.contains(line), "{command}: `{line}` is not in\n{printed}");
        }
    }
}
