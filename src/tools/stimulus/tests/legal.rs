//! What `gen` writes is legal, is what it was asked for, and keeps within its limits.

use std::collections::BTreeSet;

use crate::stimulus::generate::proved;
use crate::stimulus::{Limits, Request, cases, generate};
use tilecosim::Isa;
use tilecosim::base::random::Random;
use tilecosim::coverage::Case;
use tilecosim::data::record::{Operand, TileWrite};
use tilecosim::num::DType::*;
use tilecosim::settings::Settings;

use super::{PAGE, TARGETS, effects, limits, program, unproved_program};

fn ran(settings: &Settings, source: &str) -> BTreeSet<Case> {
    effects(settings, source).iter().filter_map(|it| Some(it.operation?.into())).collect()
}

/// Writes up to `most` cases of each operation, and checks that the model reports those very cases.
fn cases_run_as_listed(settings: &Settings, most: usize, seed: u64) {
    let all = cases(settings, &Limits::default()).unwrap();
    let mut random = Random(seed);
    let mut failures = Vec::new();
    for of_operation in all.chunk_by(|a, b| a.operation == b.operation) {
        let mut chosen = of_operation.to_vec();
        if chosen.len() > most {
            let any = |_| of_operation[random.below(of_operation.len() as u64) as usize].clone();
            chosen = (0..most).map(any).collect();
        }
        for batch in chosen.chunks(50) {
            let request = Request { seed: random.bits(), ..Request::default() };
            let written = unproved_program(settings, &request, &all, batch);
            match written.and_then(|stimulus| proved(stimulus, settings)) {
                Ok(stimulus) => {
                    let ran = ran(settings, &stimulus.text());
                    let missing = batch.iter().find(|case| !ran.contains(case));
                    failures.extend(missing.map(|case| format!("{case} did not run")));
                }
                Err(error) => failures.push(format!("{}: {error}", batch[0].operation)),
            }
        }
    }
    assert!(failures.is_empty(), "{}:\n{}", settings.isa, failures.join("\n"));
}

#[test]
fn a_sample_of_each_operations_cases_runs_as_listed() {
    TARGETS.into_iter().for_each(|isa| cases_run_as_listed(&Settings::new(isa), 25, 1));
}

#[test]
#[ignore = "takes minutes"]
fn every_case_runs_as_listed() {
    TARGETS.into_iter().for_each(|isa| cases_run_as_listed(&Settings::new(isa), usize::MAX, 2));
}

#[test]
fn only_operations_that_can_never_run_are_left_out() {
    for (isa, never) in [(Isa::Pto, &["TIMG2COL"][..]), (Isa::Linx, &["ESAVE", "ERCOV"])] {
        let cases = cases(&Settings::new(isa), &Limits::default()).unwrap();
        let listed: BTreeSet<_> = cases.iter().map(|case| &*case.operation).collect();
        let all =
            tilecosim::isa::operations().iter().filter(|it| it.is_in(isa.revision().unwrap()));
        let left_out: Vec<_> = all.map(|it| it.name).filter(|it| !listed.contains(it)).collect();
        assert_eq!(left_out, never);
    }
    let cases = cases(&Settings::new(Isa::C220), &Limits::default()).unwrap();
    let names = tilecosim::target::c220::SPELLINGS.iter().map(|spelling| spelling.bare_name());
    let left_out: Vec<_> =
        names.filter(|&it| !cases.iter().any(|case| case.operation == it)).collect();
    assert_eq!(left_out, ["JUMP", "JUMPC", "END", "NOP", "SET_FLAG", "WAIT_FLAG", "BAR"]);
}

/// A result that is a don't-care would check nothing, and a case outside the list is a missing goal.
fn seeds_give_known_results_of_listed_cases(seeds: std::ops::Range<u64>) {
    for settings in TARGETS.map(Settings::new) {
        let listed: BTreeSet<_> =
            cases(&settings, &Limits::default()).unwrap().into_iter().collect();
        for seed in seeds.clone() {
            let source = program(&settings, &Request { seed, count: 130, ..Request::default() });
            for effects in effects(&settings, &source) {
                let case = Case::from(effects.operation.unwrap());
                assert!(case.from.is_none() || listed.contains(&case), "seed {seed}: {case}");
                // A lane that its mask disables gets the padding, which may be Null.
                let first = effects.tiles.first().filter(|_| case.operation != "MGATHER_MASK");
                if let Some(TileWrite::Whole { tile, .. }) = first {
                    assert_eq!(tile.get(0, 0).unwrap().unknown, 0, "seed {seed}: {case}");
                }
            }
        }
    }
}

#[test]
fn programs_of_several_seeds_give_known_results() {
    seeds_give_known_results_of_listed_cases(0..12);
}

#[test]
#[ignore = "takes minutes"]
fn programs_of_a_thousand_seeds_give_known_results() {
    seeds_give_known_results_of_listed_cases(12..1012);
}

#[test]
fn other_values_of_the_settings_give_legal_programs() {
    for isa in TARGETS {
        // Each round moves every setting on by one value.
        for round in 1..4 {
            let mut settings = Settings::new(isa);
            let all: Vec<_> = settings.list().filter(|it| !it.0.values.is_empty()).collect();
            for (setting, usual) in all {
                let place = setting.values.iter().position(|&value| value == usual).unwrap_or(0);
                let value = setting.values[(place + round) % setting.values.len()];
                settings.set(setting.name, value).unwrap();
            }
            cases_run_as_listed(&settings, 4, round as u64);
        }
    }
}

#[test]
fn a_program_keeps_to_the_operations_types_modes_and_layouts() {
    let flags = "--ops tcvt:FP32:FP16+s8,TADD,TROWSUM::BF16 --types FP32,FP16,BF16,S8 \
                 --roundings RNE,RTZ --layouts NORM";
    for settings in [Isa::Pto, Isa::Linx].map(Settings::new) {
        let source = program(&settings, &Request { limits: limits(flags), ..Request::default() });
        let ran = ran(&settings, &source).into_iter().filter(|case| case.from.is_some());
        let (moves, others): (Vec<_>, Vec<_>) =
            ran.partition(|case| ["TLOAD", "TSTORE"].contains(&&*case.operation));
        let others: Vec<_> = others.iter().map(Case::to_string).collect();
        let expected = "TADD FP32 RNE, TADD FP16 RNE, TADD BF16 RNE, TADD S8, \
            TCVT FP32 to FP16 RNE, TCVT FP32 to FP16 RNE sat, TCVT FP32 to FP16 RTZ, \
            TCVT FP32 to FP16 RTZ sat, TCVT FP32 to S8 RNE, TCVT FP32 to S8 RNE sat, \
            TCVT FP32 to S8 RTZ, TCVT FP32 to S8 RTZ sat, TROWSUM BF16 RNE";
        assert_eq!(others.join(", "), expected);
        for case in moves {
            assert!([Fp32, Fp16, Bf16, S8].contains(&case.from.unwrap()) && case.layout.is_none());
        }
    }
}

#[test]
fn no_tile_is_larger_than_asked() {
    for (isa, bytes) in [(Isa::Pto, 128), (Isa::Pto, 1000), (Isa::Linx, 256)] {
        let settings = Settings::new(isa);
        let tile_bytes = Some(bytes as u64);
        let source = program(&settings, &Request { tile_bytes, count: 200, ..Request::default() });
        let all = effects(&settings, &source);
        let size = |write: &TileWrite| write.runs().map(|run| run.bytes.len()).sum::<usize>();
        let largest = all.iter().flat_map(|effects| &effects.tiles).map(size).max().unwrap();
        assert!(largest <= bytes && largest > bytes / 2, "{isa}: {largest} of {bytes}");
    }
}

#[test]
fn large_tiles_do_not_overfill_the_tile_file() {
    let limits = limits("--ops TCVT:FP64:U4X2 --layouts ZN2NZ");
    program(&Settings::new(Isa::Pto), &Request { limits, count: 300, ..Request::default() });
}

#[test]
fn an_operation_that_cannot_be_fed_is_an_error_only_if_it_was_named() {
    let settings = Settings::new(Isa::Pto);
    let refusal = |flags, tile_bytes| {
        let request = Request { limits: limits(flags), tile_bytes, ..Request::default() };
        generate(&settings, &request).err().map(|error| error.to_string())
    };
    let unfed = "TSEL: its operands come from TCMP, which the limits leave out";
    assert_eq!(refusal("--ops TADD,TSEL", None).unwrap(), unfed);
    assert_eq!(refusal("--types E4M3", None), None);
    assert!(refusal("--ops THISTOGRAM", Some(512)).unwrap().contains("--tile-bytes is 512"));
    assert!(refusal("--types S8", Some(64)).unwrap().contains("--tile-bytes is 64"));
}

/// The FP32 operands that a program converts to FP16.
fn narrowed(uniform: bool) -> Vec<u32> {
    let settings = Settings::new(Isa::Pto);
    let limits = limits("--ops TCVT:FP32:FP16");
    let source = program(&settings, &Request { limits, uniform, ..Request::default() });
    let all = effects(&settings, &source);
    let conversions = all.iter().filter(|effects| effects.operation.unwrap().name == "TCVT");
    let elements = conversions.flat_map(|effects| {
        let Operand::Tile { tile, .. } = &effects.operands[0] else { panic!("TCVT reads a tile") };
        let (rows, cols) = (tile.shape.valid_rows, tile.shape.valid_cols);
        (0..rows * cols).map(move |at| tile.get(at / cols, at % cols).unwrap().value as u32)
    });
    elements.collect()
}

#[test]
fn aimed_data_has_the_bit_patterns_of_each_corner() {
    let aimed = narrowed(false);
    let uniform = narrowed(true);
    assert_eq!(aimed.len(), uniform.len(), "the two have the same blocks");
    fn normal(bits: u32) -> bool {
        (0x3880_0000..0x477f_e000).contains(&bits)
    }
    type Pattern = fn(u32) -> bool;
    let patterns: [(&str, Pattern); 12] = [
        ("a tie that goes down", |bits| normal(bits) && bits & 0x3fff == 0x1000),
        ("a tie that goes up", |bits| normal(bits) && bits & 0x3fff == 0x3000),
        ("a tie and the last bit", |bits| normal(bits) && bits & 0x1fff == 0x1001),
        ("just under a tie", |bits| normal(bits) && bits & 0x1fff == 0x0fff),
        ("the last bit alone", |bits| normal(bits) && bits & 0x1fff == 1),
        ("65520", |bits| bits == 0x477f_f000),
        ("just under 65520", |bits| bits == 0x477f_efff),
        ("half the least subnormal", |bits| bits == 0x3300_0000),
        ("tiny before rounding only", |bits| bits == 0x387f_f000),
        ("infinity", |bits| bits == 0x7f80_0000),
        ("the least signalling NaN", |bits| bits == 0x7f80_0001),
        ("zero", |bits| bits == 0),
    ];
    for (name, matches) in patterns {
        for sign in [0, 1 << 31] {
            let count = |all: &[u32]| all.iter().filter(|&&bits| matches(bits ^ sign)).count();
            assert!(count(&aimed) > count(&uniform), "{name}, with sign {sign:#x}");
        }
    }
}

#[test]
fn the_manual_counts_the_operations_and_cases() {
    let rows = TARGETS.map(|isa| {
        let cases = cases(&Settings::new(isa), &Limits::default()).unwrap();
        let operations = cases.chunk_by(|a, b| a.operation == b.operation).count();
        format!("| `{isa}` | {operations} | {} |", cases.len())
    });
    assert!(rows.iter().all(|row| PAGE.contains(row)), "{rows:#?}");
}
