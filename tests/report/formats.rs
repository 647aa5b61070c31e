//! JUnit, the page, the coverage and the manual.

use serde_json::json;

use crate::{Farm, assert_has};

const MARKUP: &str = "<script>document.title='run'</script>&\"]]>";

/// A job in each state, one of them with markup and control characters in its text.
fn farm() -> Farm {
    let farm = Farm::new();
    farm.pass("seed-1", 1);
    farm.fail("seed-2", 2, 7, "ADD", 5);
    std::mem::forget(farm.start("seed-3", 3, 1, ""));
    let test = shlex::try_quote(&format!("test={MARKUP}")).unwrap().into_owned();
    let _ = farm.open("<b>&", &test).fail(&format!("{MARKUP}\u{1b}[2J\u{ffff}")).unwrap();
    farm.write("jobs.txt", "seed-4");
    farm
}

#[test]
fn junit_has_a_case_for_each_job_and_keeps_text_as_text() {
    let farm = farm();
    assert!(!farm.text("out --expect jobs.txt --junit j.xml", 1).contains('\u{1b}'));
    let xml = farm.read("j.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let named = |name| document.descendants().filter(move |node| node.has_tag_name(name));
    let suite = named("testsuite").next().unwrap();
    assert_eq!(
        ["tests", "failures", "errors"].map(|it| suite.attribute(it).unwrap()),
        ["5", "2", "2"]
    );
    assert_eq!(["testcase", "failure", "error"].map(|name| named(name).count()), [5, 2, 2]);
    let odd = named("testcase").find(|case| case.attribute("name") == Some("out/<b>&")).unwrap();
    assert_eq!(odd.attribute("classname"), Some(MARKUP));
    assert!(odd.first_child().unwrap().attribute("message").unwrap().starts_with(MARKUP));
}

#[test]
fn the_body_of_a_junit_failure_is_that_runs_own() {
    let farm = Farm::new();
    farm.fail("seed-1", 1, 3, "ADD", 5);
    farm.fail("seed-2", 2, 7, "ADD", 5);
    assert_eq!(farm.json("out --junit j.xml", 1)["buckets"].as_array().unwrap().len(), 1);
    let xml = farm.read("j.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let failures: Vec<_> =
        document.descendants().filter(|node| node.has_tag_name("failure")).collect();
    assert_eq!(failures.len(), 2);
    for (failure, (folder, step)) in
        failures.iter().zip([("seed-1", "step 3,"), ("seed-2", "step 7,")])
    {
        let replay = format!("tilecosim replay out/{folder}/mismatches.jsonl");
        assert_has(failure.text().unwrap(), &[step, &replay, "shortest of its bucket: out/seed-1"]);
    }
}

#[test]
fn replay_prints_a_message_as_text() {
    let printed = farm().shell("tilecosim replay 'out/<b>&/mismatches.jsonl'").stdout;
    assert_has(str::from_utf8(&printed).unwrap(), &[r"\u{1b}[2J"]);
}

#[test]
fn a_regression_can_go_into_a_folder_whose_name_starts_with_a_dash() {
    let farm = Farm::new();
    farm.write("p.s", "C.BSTART\naddi zero, 1, ->a0\n");
    // It stands in for a simulator, and leaves a result where the plusarg says.
    let bench = "#!/bin/sh\nfor word; do case $word in +tilecosim_out=*) out=${word#*=} ;; esac; done\n\
        tilecosim run p.s --trace t && tilecosim check t --out=\"$out\"\n";
    farm.write("bench", bench);
    let output = farm.shell(&format!(
        "chmod +x bench && ln -s '{}/scripts' . && SEEDS=2 FIRST_SEED=1 JOBS=1 SLURM_TASKS=1 \
         scripts/regress.sh -night tilecosim ./bench pto p.s",
        env!("CARGO_MANIFEST_DIR")
    ));
    assert!(output.status.success(), "{output:?}");
    assert_has(&farm.read("-night/report.xml"), &[r#"tests="2" failures="0" errors="0""#]);
}

#[test]
fn the_page_shows_each_job_in_a_browser_and_keeps_text_as_text() {
    let farm = farm();
    farm.text("out --expect jobs.txt --html r.html", 1);
    let browser =
        "chromium --headless --no-sandbox --disable-background-networking --user-data-dir=browser";
    let page = String::from_utf8(
        farm.shell(&format!("{browser} --dump-dom \"file://$PWD/r.html\"")).stdout,
    )
    .unwrap();
    let title =
        "<title>tilecosim: FAIL: 5 runs: 1 passed, 2 failed, 1 unfinished, 1 missing</title>";
    assert_has(
        &page,
        &[title, "<td>out/&lt;b&gt;&amp;</td>", "expected 0x4, actual 0x5", "<td>seed-4</td>"],
    );
    assert!(!page.contains("<script") && !page.contains("<b>"));
}

#[test]
fn a_file_that_cannot_be_written_costs_no_other_form() {
    let farm = farm();
    assert_has(
        &farm.text("out --junit no/j.xml --html r.html", 2),
        &["FAIL: 4 runs", "no/j.xml: No such file"],
    );
    assert!(farm.path("r.html").exists());
}

#[test]
fn coverage_is_merged_and_its_holes_are_listed() {
    let farm = Farm::new();
    for (job, mode) in [("a", "RNE"), ("b", "RTZ"), ("c", "RNE")] {
        let commands = format!(
            "tilecosim gen --seed 1 --count 4 --ops TCVT:FP32:FP16 --roundings {mode} --layouts NORM -o p.s && \
             tilecosim run p.s --trace t && tilecosim check t --option coverage=yes --out out/{job}"
        );
        assert!(farm.shell(&commands).status.success());
    }
    let limits = "out --ops TCVT:FP32:FP16 --roundings RNE,RTZ,RUP --layouts NORM";
    let coverage = &farm.json(limits, 0)["coverage"][0];
    let bins = coverage["bins"].as_array().unwrap().iter().filter(|bin| bin["operation"] == "TCVT");
    let runs = |mode| {
        bins.clone()
            .filter(|bin| bin["rounding"] == json!(mode))
            .map(|bin| bin["runs"].as_u64().unwrap())
            .sum::<u64>()
    };
    assert_eq!([runs("RNE"), runs("RTZ"), runs("RUP")], [8, 4, 0]);
    let text = farm.text(&format!("{limits} --html r.html"), 0);
    let never_ran =
        Vec::from_iter(text.lines().filter(|line| line.contains("hole:") && line.contains("RUP")));
    assert!(!never_ran.is_empty() && !text.contains("RDN"), "{text}");
    assert_has(&farm.read("r.html"), &[never_ran[0].trim_start_matches("  hole: ")]);
}

#[test]
fn the_manual_shows_real_output() {
    let farm = farm();
    farm.shell("rm -r 'out/<b>&'");
    farm.fail("seed-5", 5, 3, "ADD", 11);
    let page = include_str!("../../docs/guides/regression.md");
    let example = crate::fenced::blocks(page, "console")[0].trim_start_matches("$ ");
    let (command, shown) = example.split_once('\n').unwrap();
    let printed = String::from_utf8(farm.shell(command).stdout).unwrap();
    assert!(printed == shown, "<<<\n{printed}>>>");
}
