//! The coverage goal equals what the model accepts.
//!
//! Each listed case is run in `legal`. Here the model is offered blocks near the listed ones,
//! whether they are listed or not, and whatever it runs must be in the goal.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

use tilecosim::Isa;
use tilecosim::base::random::Random;
use tilecosim::coverage::Case;
use tilecosim::data::record::Step;
use tilecosim::data::tile::Conversion;
use tilecosim::num::{DType, Rounding};
use tilecosim::settings::Settings;
use tilecosim::target::Runner;

use super::{limits, program, unproved_program};
use crate::stimulus::{Limits, Request, cases};

fn settings(isa: Isa, assignments: &str) -> Settings {
    let mut settings = Settings::new(isa);
    assignments.split_whitespace().for_each(|pair| settings.assign(pair).unwrap());
    settings
}

/// The typed cases that the model runs before `source` ends or faults.
fn accepted(settings: &Settings, source: &str) -> Vec<Case> {
    let Ok(mut runner) = Runner::assemble(settings, source, "test.s") else { return Vec::new() };
    let mut twin = runner.machine.fork();
    let mut ran = Vec::new();
    let _ = runner.run(u64::MAX, |_, instruction, _| {
        let mut step = Step::default();
        twin.step(instruction, &mut step)?;
        ran.extend(step.block.operation.filter(|it| step.ended_block && it.types.is_some()));
        Ok(())
    });
    ran.into_iter().map(Case::from).collect()
}

/// `case` with each other source type, result type and layout.
fn other_types_and_layouts(case: &Case) -> Vec<Case> {
    let mut others = Vec::new();
    for dtype in DType::ALL.iter().copied().map(Some) {
        let to = if case.to == case.from { dtype } else { case.to };
        others.push(Case { from: dtype, to, ..case.clone() });
        others.push(Case { to: dtype, ..case.clone() });
    }
    let layouts = (1..32).flat_map(|code| [Conversion::pto(code), Conversion::linx(code)]);
    let layouts: BTreeSet<_> = layouts.flatten().map(|layout| layout.to_string()).collect();
    others.extend(layouts.into_iter().map(|it| Case { layout: Some(it.into()), ..case.clone() }));
    others
}

/// `source` with each RMode and Sat, and with ReLU, written into the last block of `case`.
fn other_controls(isa: Isa, case: &Case, source: &str) -> Vec<String> {
    let operation = tilecosim::isa::operations().iter().find(|it| it.name == case.operation);
    let start = format!("BSTART.{} ", operation.unwrap().spelling());
    let (before, block) = source.rsplit_once(&start).unwrap();
    let (dtype, mut rest) = block.split_once('\n').unwrap();
    let mut datr = match isa {
        Isa::Pto => "B.DATR NORM, DTYPE_NONE, Zero".to_string(),
        _ => "B.DATR NORM.normal, Null".to_string(),
    };
    if let Some((line, after)) = rest.split_once('\n').filter(|it| it.0.contains("B.DATR")) {
        let is_kept = |field: &&str| *field != "sat" && field.parse::<Rounding>().is_err();
        datr = line.split(", ").filter(is_kept).collect::<Vec<_>>().join(", ");
        rest = after;
    }
    let modes = Rounding::ALL.iter().map(|mode| format!(", {mode}")).chain([String::new()]);
    let controls = modes.flat_map(|mode| [format!("{mode}, sat"), mode]);
    let edited =
        controls.map(|controls| format!("{before}{start}{dtype}\n{datr}{controls}\n{rest}"));
    edited.chain([source.replace("B.FPATR 0, 0,", "B.FPATR 0, 1,")]).collect()
}

/// What the model accepts among the blocks near `listed`. In each round, the search starts from one
/// case of each operation with float sources and from one with integers.
fn accepted_near(settings: &Settings, listed: &[Case], rounds: u64) -> BTreeSet<Case> {
    let goal: BTreeSet<_> = listed.iter().collect();
    // Most cases are conversions, which feed no other case and would only slow the writer.
    let feeders: Vec<_> = listed.iter().filter(|case| case.operation != "TCVT").cloned().collect();
    let mut random = Random(1);
    let mut ran = BTreeSet::new();
    for of_operation in listed.chunk_by(|a, b| a.operation == b.operation) {
        for is_float in (0..2 * rounds).map(|turn| turn % 2 == 0) {
            let alike = of_operation.iter().filter(|case| case.types().0.is_float() == is_float);
            let alike: Vec<_> = alike.collect();
            if alike.is_empty() {
                continue;
            }
            let case = random.pick(&alike);
            let request = Request {
                seed: random.bits(),
                uniform: true,
                tile_bytes: Some(4096),
                ..Request::default()
            };
            let write = |case: &Case| {
                let program =
                    unproved_program(settings, &request, &feeders, std::slice::from_ref(case));
                program.ok().map(|program| program.text())
            };
            let mut sources = other_controls(settings.isa, case, &write(case).unwrap());
            let unlisted =
                other_types_and_layouts(case).into_iter().filter(|it| !goal.contains(it));
            // The writer is made for listed cases, and may panic where it has no operands to give.
            let attempt = |case| catch_unwind(AssertUnwindSafe(|| write(&case))).ok().flatten();
            sources.extend(unlisted.filter_map(attempt));
            ran.extend(sources.iter().flat_map(|source| accepted(settings, source)));
        }
    }
    ran
}

fn the_model_accepts_only_listed_cases(isa: Isa, assignments: &str, rounds: u64) {
    let settings = settings(isa, assignments);
    let all = cases(&settings, &Limits::default()).unwrap();
    let goal: BTreeSet<_> = all.iter().collect();
    let ran = accepted_near(&settings, &all, rounds);
    let unlisted: Vec<_> =
        ran.iter().filter(|it| !goal.contains(it)).map(Case::to_string).collect();
    assert_eq!(unlisted, [""; 0], "{isa} {assignments}");
    let operations = |cases: BTreeSet<&Case>| {
        cases.into_iter().map(|case| case.operation.clone()).collect::<BTreeSet<_>>()
    };
    assert_eq!(operations(ran.iter().collect()), operations(goal), "each operation was reached");
}

#[test]
fn pto_accepts_no_case_outside_its_goal() {
    the_model_accepts_only_listed_cases(Isa::Pto, "", 1);
}

#[test]
fn linx_accepts_no_case_outside_its_goal() {
    the_model_accepts_only_listed_cases(
        Isa::Linx,
        "product_controls=yes stray_attributes=apply",
        1,
    );
}

#[test]
#[ignore = "a longer sweep"]
fn no_setting_lets_a_case_past_the_goal() {
    for (isa, assignments) in [
        (Isa::Pto, ""),
        (Isa::Pto, "tile_types=asl product_controls=yes other_to_e8m0=allow"),
        (Isa::Linx, ""),
        (Isa::Linx, "stray_attributes=ignore transfer_layouts=any implicit_saturation=integers"),
    ] {
        the_model_accepts_only_listed_cases(isa, assignments, 4);
    }
}

#[test]
fn the_search_finds_a_mode_a_layout_or_a_type_that_a_goal_lacks() {
    for (isa, assignments, flags, lacking) in [
        (
            Isa::Linx,
            "product_controls=yes",
            "--ops TMATMUL:FP16 --roundings RNE",
            "TMATMUL FP16 to FP32 RTZ",
        ),
        (Isa::Pto, "", "--ops TMOV.L2S.INSERT:S8 --layouts NORM", "TMOV.L2S.INSERT S8 ND2NZ"),
        (Isa::Pto, "", "--ops TADD:FP16", "TADD BF16 RNE"),
    ] {
        let settings = settings(isa, assignments);
        let ran = accepted_near(&settings, &cases(&settings, &limits(flags)).unwrap(), 1);
        assert!(ran.iter().any(|case| case.to_string() == lacking), "{lacking}");
    }
}

#[test]
fn the_goal_and_the_programs_follow_the_settings() {
    let listed = |isa, assignments, flags| {
        let settings = settings(isa, assignments);
        let cases = cases(&settings, &limits(flags)).unwrap();
        let request =
            Request { limits: limits(flags), count: cases.len() as u64, ..Request::default() };
        let ran = accepted(&settings, &program(&settings, &request));
        assert!(cases.iter().all(|case| ran.contains(case)), "{flags}: {ran:?}");
        cases.iter().map(Case::to_string).collect::<Vec<_>>().join(", ")
    };
    let product = "--ops TMATMUL:FP16 --roundings RNE,RTZ";
    assert_eq!(listed(Isa::Linx, "", product), "TMATMUL FP16 to FP32 RNE");
    assert_eq!(
        listed(Isa::Linx, "product_controls=yes", product),
        "TMATMUL FP16 to FP32 RNE, TMATMUL FP16 to FP32 RNE sat, \
         TMATMUL FP16 to FP32 RTZ, TMATMUL FP16 to FP32 RTZ sat"
    );
    assert_eq!(
        listed(
            Isa::Linx,
            "implicit_saturation@cvt:FP32:S8=all",
            "--ops TCVT:FP32:S8+S16 --roundings RTZ"
        ),
        "TCVT FP32 to S16 RTZ, TCVT FP32 to S16 RTZ sat, TCVT FP32 to S8 RTZ sat"
    );
    assert_eq!(
        listed(Isa::Linx, "stray_attributes=apply", "--ops TADD:FP16+S8 --roundings RUP"),
        "TADD FP16 RUP, TADD FP16 RUP sat, TADD S8, TADD S8 sat"
    );
    assert_eq!(
        listed(Isa::Pto, "", "--ops TMATMUL:S8:S32"),
        "TMATMUL S8 to S32, TMATMUL S8 to S32 RNE"
    );
}
