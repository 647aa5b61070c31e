//! `gen --vectors`, and the same stimulus as a bench pulls it.

use std::collections::{BTreeMap, BTreeSet};

use tilecosim::Cosim;
use tilecosim::num::{DType, Op, Rounding};

use crate::{Folder, hex};

/// The operands of each line that `gen` writes for one case.
fn operands(case: &str, mode: &str, seed: u64) -> Vec<Vec<u64>> {
    let text =
        Folder::new().generate(&format!("--ops {case} --roundings {mode} --sat no --seed {seed}"));
    let first = if case.starts_with("cvt") { 5 } else { 4 };
    let of_line = |line: &str| {
        let words: Vec<_> = line.split(' ').collect();
        words[first..words.len() - 2].iter().map(|word| hex(word)).collect()
    };
    text.lines().map(of_line).collect()
}

fn single(bits: u64) -> f64 {
    f32::from_bits(bits as u32).into()
}

/// The inputs at which published converters and multipliers went wrong.
#[test]
fn every_seed_reaches_the_corners_of_known_bugs() {
    type Reaches = fn(&[u64]) -> bool;
    const TWO_32: f64 = 4_294_967_296.0;
    let corners: [(&str, &str, Reaches); 9] = [
        ("cvt:FP32:S8", "RNE", |it| (127.5..128.0).contains(&single(it[0]))),
        ("mul:FP32", "RDN", |it| it[0] == 0 && single(it[1]).is_normal() && single(it[1]) > 0.0),
        ("cvt:FP32:FP16", "RTZ", |it| single(it[0]) == f64::INFINITY),
        ("cvt:FP32:S32", "RNE", |it| single(it[0]) == -TWO_32 / 2.0),
        ("cvt:FP64:S32", "RNE", |it| {
            (0.001..=0.5).contains(&(-TWO_32 / 2.0 - f64::from_bits(it[0])))
        }),
        ("cvt:FP64:U32", "RDN", |it| (0.001..1.0).contains(&(TWO_32 + f64::from_bits(it[0])))),
        ("cvt:FP64:U32", "RNE", |it| (0.001..=0.5).contains(&(TWO_32 + f64::from_bits(it[0])))),
        ("cvt:FP64:FP32", "RNE", |it| it[0] == 0x380f_ffff_e000_0000),
        // Halfway between the largest subnormal and the least normal.
        ("mul:FP32", "RNE", |it| {
            (single(it[0]) * single(it[1])).abs() == single(0x00ff_ffff) / 2.0
        }),
    ];
    for (case, mode, reaches) in corners {
        for seed in [1, 2] {
            let all = operands(case, mode, seed);
            assert!(all.len() <= 2500 && all.iter().any(|it| reaches(it)), "{case} {mode} {seed}");
        }
    }
}

#[test]
fn every_operation_type_and_mode_is_written_zero_padded_and_checks_clean() {
    for isa in ["pto-0.58.3", "linx-0.56"] {
        let folder = Folder::new();
        let text = folder
            .generate(&format!("--isa {isa} --count 7 --uniform --setting tininess=delivered"));
        assert!(
            text.starts_with('#') && text.lines().next().unwrap().contains("tininess=delivered")
        );
        assert_eq!(folder.check(&text, "")["verdict"], "pass");
        let mut seen = BTreeMap::<_, BTreeSet<_>>::new();
        for words in text.lines().skip(1).map(|line| line.split(' ').collect::<Vec<_>>()) {
            let digits = words[1].parse::<DType>().unwrap().bits() as usize / 4;
            assert_eq!(words[words.len() - 3].len(), digits, "{words:?}");
            seen.entry(words[0]).or_default().extend(words[1..4].iter().copied());
        }
        assert_eq!(seen.len(), Op::ALL.len() + 2);
        seen.remove("dot");
        assert!(
            seen.values().all(|words| Rounding::ALL.iter().all(|mode| words.contains(mode.name())))
        );
        assert!(DType::ALL.iter().all(|dtype| seen["cvt"].contains(dtype.name())));
    }
}

/// It must not panic, nor write an operand that the ISA rejects.
#[test]
fn the_edges_of_every_type_give_legal_questions() {
    let mut cosim = Cosim::open("out=none").unwrap();
    cosim.start_vectors("roundings=RDN sat=no count=20 without=exp:FP64,log:FP64").unwrap();
    let count = std::iter::from_fn(|| cosim.next_vector().unwrap()).count();
    assert!(count > 15_000, "{count}");
}

#[test]
fn a_small_case_is_exhaustive() {
    for (case, inputs) in [("cvt:E3M2:FP16", 64), ("mul:E2M1X2", 256), ("sqrt:E8M0", 256)] {
        let all = operands(case, "RNE", 1);
        assert_eq!((all.len(), BTreeSet::from_iter(&all).len()), (inputs, inputs), "{case}");
    }
}

#[test]
fn a_bench_pulls_what_gen_writes_whatever_else_is_asked_for() {
    let folder = Folder::new();
    let flags = "--roundings RDN,NONE --count 300 --seed 5";
    let written = folder.generate(&format!("--ops cvt:FP64:U32,fma:FP32 {flags}"));
    assert!(written.ends_with(&folder.generate(&format!("--ops fma:FP32 {flags}"))));
    assert!(written.contains("cvt FP64 U32 NONE 1 "));

    let mut cosim = Cosim::open("out=none seed=5").unwrap();
    assert!(cosim.next_vector().is_err());
    assert!(cosim.start_vectors("op=cvt").unwrap_err().to_string().contains("`op` is not one of"));
    cosim.start_vectors("ops=cvt:FP64:U32,fma:FP32 roundings=RDN,NONE count=300").unwrap();
    for line in written.lines() {
        let (lane, answer) = cosim.next_vector().unwrap().unwrap();
        assert!(line.starts_with(&lane.to_string()), "{line}");
        crate::ok(cosim.check_lane(&lane, answer, 0));
    }
    assert_eq!(cosim.next_vector().unwrap(), None);
}

#[test]
fn limits_leave_out_sat_and_any_other_cases() {
    let folder = Folder::new();
    let cases = |flags: &str| {
        let text = folder
            .generate(&format!("--ops cvt:FP32:FP16+S8 --roundings RNE,RTO --count 1 {flags}"));
        text.lines()
            .map(|line| line[9..line.find(" R").unwrap() + 6].to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(cases("--sat no"), ["FP16 RNE 0", "FP16 RTO 0", "S8 RNE 0", "S8 RTO 0"]);
    assert_eq!(cases("--without cvt::S8::nosat,:::RTO"), ["FP16 RNE 0", "FP16 RNE 1", "S8 RNE 1"]);
    for (flags, words) in [
        ("--without cvtt", "`cvtt` is not one of"),
        ("--count 0", "at least 1"),
        ("--format elf", "elf"),
    ] {
        let (code, printed) = folder.cli(&format!("gen --vectors {flags}"), "");
        assert!(code == 2 && printed.contains(words), "{printed}");
    }

    let program =
        |flags: &str| folder.cli(&format!("gen --ops TCVT:FP32:FP16+S8 --count 20 {flags}"), "").1;
    assert!(program("").contains(", sat") && program("").contains("to S8"));
    assert!(
        !program("--sat no").contains(", sat") && !program("--without TCVT::S8").contains("to S8")
    );
}
