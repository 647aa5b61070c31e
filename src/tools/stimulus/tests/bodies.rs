//! The programs and the coverage of vector blocks.

use std::collections::BTreeSet;

use tilecosim::Isa;
use tilecosim::base::random::Random;
use tilecosim::coverage::Case;
use tilecosim::data::record::TileWrite;
use tilecosim::settings::Settings;

use super::{PAGE, covered, effects, limits, program, unproved_program};
use crate::stimulus::{Holes, Limits, Request, cases};

const ALL: &str = "--ops V*,MPAR,MSEQ";

/// Writes up to `most` cases of each operation. Each must run, and give a result that is compared.
fn cases_run_as_listed(settings: &Settings, most: usize) {
    let (all, mut random) = (cases(settings, &limits(ALL)).unwrap(), Random(most as u64));
    for of_operation in all.chunk_by(|a, b| a.operation == b.operation) {
        let any = |_| of_operation[random.below(of_operation.len() as u64) as usize].clone();
        let chosen =
            if most == usize::MAX { of_operation.to_vec() } else { (0..most).map(any).collect() };
        let request = Request { seed: random.bits(), ..Request::default() };
        let source = unproved_program(settings, &request, &all, &chosen).unwrap().text();
        let blocks = effects(settings, &source).into_iter().filter(|it| it.body.is_some());
        let blocks: Vec<_> = blocks.collect();
        assert_eq!(blocks.len(), chosen.len());
        for (case, block) in chosen.iter().zip(blocks) {
            let usage = block.body.iter().flat_map(|body| &body.usage);
            let mut ran = usage.map(|usage| usage.operation).chain(block.operation);
            assert!(ran.any(|operation| Case::from(operation) == *case), "{case} did not run");
            let unknown = match (block.tiles.first(), block.regs.first()) {
                (Some(TileWrite::Whole { tile, .. }), _) => tile.get(0, 0).unwrap().unknown,
                (_, Some(write)) => write.bits.unknown,
                _ => block.stores.runs().next().unwrap().unknown.len() as u64,
            };
            assert_eq!(unknown, 0, "{case}");
        }
    }
}

#[test]
fn a_sample_of_each_forms_cases_runs_as_listed() {
    cases_run_as_listed(&Settings::new(Isa::Linx), 6);
}

#[test]
#[ignore = "a longer sweep"]
fn every_case_of_a_body_runs_as_listed() {
    cases_run_as_listed(&Settings::new(Isa::Linx), usize::MAX);
}

#[test]
fn the_programs_keep_every_rule_that_a_setting_can_add() {
    let mut settings = Settings::new(Isa::Linx);
    for name in ["vector_memory", "vector_source_stores", "vector_misaligned"] {
        settings.set(name, "fault").unwrap();
    }
    cases_run_as_listed(&settings, 2);
}

#[test]
fn every_form_has_cases_but_only_where_they_are_asked_for() {
    let settings = Settings::new(Isa::Linx);
    let names = |limits: &Limits| {
        let cases = cases(&settings, limits).unwrap();
        (BTreeSet::from_iter(cases.iter().map(|case| case.operation.to_string())), cases.len())
    };
    let forms = tilecosim::isa::forms().iter().map(|form| form.mnemonic);
    let all = forms.filter(|name| name.starts_with("V.")).chain(["VPAR", "VSEQ", "MPAR", "MSEQ"]);
    let (listed, count) = names(&limits(ALL));
    assert_eq!(listed, all.map(String::from).collect());
    assert!(names(&Limits::default()).0.is_disjoint(&listed));
    let row = format!("| Its vector blocks | {} | {count} |", listed.len());
    assert!(PAGE.contains(&row), "{row}");
}

#[test]
fn generated_bodies_leave_no_hole_and_a_form_that_never_ran_is_one() {
    let settings = Settings::new(Isa::Linx);
    let flags = "--ops V.FMSUB:FP32,V.FCVT:FP32:BF16+E4M3,V.FMAX:FP16,V.RDFADD:FP16,V.ADD,VSEQ \
                 --roundings RNE --sat no";
    let source =
        program(&settings, &Request { limits: limits(flags), count: 60, ..Request::default() });
    let coverage = covered(&settings, &source);
    let holes = |limits: &Limits| Holes::of(&coverage, &settings, limits).unwrap();
    let listed =
        |limits: &Limits| Vec::from_iter(holes(limits).list.iter().map(ToString::to_string));
    assert_eq!(listed(&limits(flags)), [""; 0]);
    assert!(holes(&limits(flags)).corners > 20);
    assert!(listed(&limits("--types FP16")).contains(&"V.XOR never ran".into()));
}
