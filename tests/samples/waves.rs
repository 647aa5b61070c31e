//! From a mismatch to the waveform, as the manual says.

use std::process::Command;

use crate::{CLI, Run, bench, demo_program};

#[test]
#[ignore = "make test-waves"]
fn the_demo_dumps_just_the_window_that_the_mismatch_names() {
    let mismatch = Run::sample("pto", demo_program("pto"), 1, "+bug=ties-away").failed("tile");
    let window = &mismatch["window"];
    let [from, wrong, to] =
        ["from", "first_wrong", "to"].map(|name| window[name]["time_ps"].as_u64().unwrap());
    assert!(
        from < wrong && wrong <= to && window["from"]["cycle"] == mismatch["cycle"],
        "{window}"
    );

    let run = Run::of(|folder| {
        let build = bench("pto").ancestors().nth(2).unwrap().display().to_string();
        let mut make = Command::new("make");
        make.env_remove("MAKEFLAGS").args(["demo", "BUG=ties-away"]);
        make.args([
            format!("WAVES={}", window["from"]["cycle"]),
            format!("BUILD={build}-waves"),
            format!("LIBRARY={build}/libtilecosim.a"),
            format!("CLI={CLI}"),
            format!("DEMO_OUT={folder}"),
            "BENCH_MAKEFLAGS=OPT_FAST=-O0 OPT_GLOBAL=-O0".into(),
        ]);
        make
    });
    assert_eq!(run.failed("tile")["window"], *window);
    let waves = std::fs::read_to_string(run.file("waves.vcd")).unwrap();
    assert!(waves.contains(" compute_write "));
    let times: Vec<u64> =
        waves.lines().filter_map(|line| line.strip_prefix('#')?.parse().ok()).collect();
    // A cycle takes 2 ps. The simulation ends at the edge at which the mismatch is found.
    assert!((from - 2..=from).contains(&times[0]), "{times:?}");
    assert!((to - 1..=to).contains(times.last().unwrap()), "{times:?}");
}
