//! A regression on this machine's cores.

use crate::page::section;
use crate::{assert_has, engineer, seeds_run};

#[test]
#[ignore = "make test-regress"]
fn the_manual_passes_a_clean_dut_and_fails_a_planted_bug() {
    let reader = engineer();
    reader.follow(&section("farm.md", "## On this machine"));
    assert_has(&reader.run(r#"cat "$REGRESS_OUT/report.xml""#), r#"failures="8""#);
    assert_has(&reader.run(r#"cat "$REGRESS_OUT/report.html""#), "seed-8");
}

#[test]
#[ignore = "make test-regress"]
fn each_seed_gives_other_data_and_stalls_and_gives_them_again() {
    let reader = engineer();
    for isa in ["pto", "c220"] {
        let regress = format!("make regress ISA={isa} PLUSARGS=+tilecosim_trace=yes");
        reader.run(&format!("{regress} SEEDS=2 FIRST_SEED=09"));
        assert_eq!(seeds_run(&reader), ["9", "10"]);
        let traced = |seed, key| {
            let trace = format!(r#""$REGRESS_OUT/runs/seed-{seed}/trace.jsonl""#);
            reader.run(&format!(r#"grep -o '"{key}":[^,]*' {trace}"#))
        };
        let tenth = ["bytes", "cycle"].map(|key| traced(10, key));
        assert!(traced(9, "bytes") != tenth[0] && traced(9, "cycle") != tenth[1]);

        reader.run(&format!("{regress} SEEDS=1 FIRST_SEED=10"));
        assert_eq!(seeds_run(&reader), ["10"]);
        assert!(["bytes", "cycle"].map(|key| traced(10, key)) == tenth);
    }
}

#[test]
#[ignore = "make test-regress"]
fn an_earlier_pass_does_not_stand_in_for_a_run_that_cannot_start() {
    let reader = engineer();
    reader.run("make regress SEEDS=2");
    let output = reader.fail("make regress SEEDS=2 PROGRAM=Cargo.toml");
    assert_has(&output, "2 missing");
    assert_has(&output, "Cargo.toml:1");
}

#[test]
#[ignore = "make test-regress"]
fn a_bench_that_dies_after_its_pass_fails_the_regression() {
    let output = engineer().fail(
        r#"bench=$(dirname "$REGRESS_OUT")/bench
           printf '#!/bin/sh\n"$BUILD/pto/bench" "$@"\nexit 3\n' > "$bench" && chmod +x "$bench"
           SEEDS=1 FIRST_SEED=1 JOBS=1 SLURM_TASKS=1 \
             scripts/regress.sh "$REGRESS_OUT" "$CLI" "$bench" pto verilator_tb/pto/demo.s"#,
    );
    assert_has(&output, "every result is a pass, but a job did not end well");
}

#[test]
#[ignore = "make test-regress"]
fn a_bad_variable_is_named_and_the_last_results_are_kept() {
    let reader = engineer();
    reader.run("make regress SEEDS=1");
    let bad = "SEEDS=0 SEEDS= SEEDS=-1 SEEDS=ten SEEDS=1000001 SEEDS=99999999999999999999 JOBS=0 \
               FIRST_SEED=4294967295 SLURM=maybe SLURM_TASKS=0 PROGRAM=absent.s ISA=z80";
    for assignment in bad.split(' ') {
        assert_has(&reader.fail(&format!("make regress {assignment}")), assignment);
    }
    assert_eq!(seeds_run(&reader), ["1"]);
}
