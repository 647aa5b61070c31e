//! What each instruction computes.

use tilecosim::base::random::Random;

use super::*;

#[test]
fn scalar_instructions_give_their_results() {
    let minus = |value: u64| value.wrapping_neg();
    let cases: &[(&str, &[u64], u64)] = &[
        ("MADD.s64", &[3, minus(4), 20], 8),
        ("DIV.s64", &[minus(7), 2], minus(3)),
        ("DIV.s64", &[1 << 63, minus(1)], 1 << 63),
        ("DIV.u64", &[minus(8), 2], (1 << 63) - 4),
        ("REM.s64", &[minus(7), 2], minus(1)),
        ("MIN.s64", &[minus(1), 1], minus(1)),
        ("MIN.u64", &[minus(1), 1], 1),
        ("MAX.s64", &[minus(1), 1], 1),
        ("NEG.s64", &[5], minus(5)),
        ("NEG.f32", &[float(2.0)], float(-2.0)),
        ("ABS.s64", &[minus(5)], 5),
        ("ABS.f32", &[float(-2.0)], float(2.0)),
        ("SQRT.u64", &[u64::MAX], 0xffff_ffff),
        ("SQRT.f32", &[float(2.0)], float(std::f32::consts::SQRT_2)),
        ("AND", &[0b1100, 0b1010], 0b1000),
        ("OR", &[0b1100, 0b1010], 0b1110),
        ("XOR", &[0b1100, 0b1010], 0b0110),
        ("NOT", &[1], !1),
        ("SEL", &[7, 9, 1], 7),
        ("SEL", &[7, 9, 0], 9),
        ("SHL.b64", &[3, 63], 1 << 63),
        ("SBITSET1", &[1, 48], 1 << 48 | 1),
        ("SBITSET0", &[3, 1], 1),
        ("SIGNEXT.s8", &[0x180], minus(128)),
        ("ZEROEXT.u16", &[0x1_8000], 0x8000),
        ("CLZ", &[0x100], 55),
        ("SFF0", &[0b0111], 3),
        ("SFF1", &[0b1000], 3),
        ("SFF1", &[0], u64::MAX),
        ("SBCNT0", &[0xff], 56),
        ("SBCNT1", &[0xff], 8),
    ];
    for &(op, inputs, expected) in cases {
        assert_eq!(out(op, 0, inputs), expected, "{op} of {inputs:x?}");
    }
}

#[test]
fn vector_instructions_give_their_results() {
    let cases: &[(&str, &[f32], f32)] = &[
        ("VADDS", &[1.0, 2.0], 3.0),
        ("VMULS", &[3.0, 2.0], 6.0),
        ("VMAXS", &[-0.0, 0.0], 0.0),
        ("VMINS", &[0.0, -0.0], -0.0),
        ("VMLA", &[2.0, 3.0, 5.0], 11.0),
        ("VMADD", &[2.0, 3.0, 5.0], 13.0),
        ("VAXPY", &[2.0, 3.0, 5.0], 11.0),
        ("VABS", &[-2.0], 2.0),
        ("VRELU", &[-2.0], 0.0),
        ("VRELU", &[2.0], 2.0),
        ("VLRELU", &[-2.0, 0.25], -0.5),
        ("VLRELU", &[2.0, 0.25], 2.0),
        ("VSQRT", &[9.0], 3.0),
        ("VEXP", &[1.0], std::f32::consts::E),
        ("VLN", &[2.0], std::f32::consts::LN_2),
        ("VREC", &[4.0], 0.25),
        ("MOVEV", &[4.0], 4.0),
    ];
    for &(name, inputs, expected) in cases {
        let inputs: Vec<_> = inputs.iter().copied().map(float).collect();
        assert_eq!(out(&format!("{name}.f32"), 0, &inputs), float(expected), "{name}");
    }
    assert_eq!(out("VRELU.s32", 0, &[0xffff_ffff]), 0);
    assert_eq!([out("VAND", 0, &[12, 10]), out("VOR", 0, &[12, 10])], [8, 14]);
    assert_eq!(out("VSHR.s16.rnd", 0, &[0xfffa, 2]), 0xffff);
}

#[test]
fn v15_f32_arithmetic_agrees_with_the_host_on_whole_repeats() {
    let random = &mut Random(15);
    type Host = fn(f32, f32) -> f32;
    let hosts: [(_, Host); 4] = [
        ("VADD", |a, b| a + b),
        ("VSUB", |a, b| a - b),
        ("VMUL", |a, b| a * b),
        ("VDIV", |a, b| a / b),
    ];
    for (name, host) in hosts {
        // The second range is ordinary in every lane, and so takes the vector path.
        for (kept, set) in [(0xffff_ffff, 0), (0x87ff_ffff, 0x3800_0000)] {
            let bench = &mut Bench::new("", TWO_SOURCES | 3 << 56);
            let inputs: Vec<_> = (0..384).map(|_| random.bits() & kept | set).collect();
            let (a, b) = inputs.split_at(192);
            bench.fill(0x2000, 4, a.to_vec()).fill(0x3000, 4, b.to_vec());
            bench.step(&format!("{name}.f32 [X0], [X1], [X2], X3, MASK"));
            let lane =
                |(&a, &b): (&u64, &u64)| host(f32::from_bits(a as u32), f32::from_bits(b as u32));
            let shown = |value: f32| if value.is_nan() { 0x7fff_ffff } else { float(value) };
            let expected: Vec<_> = a.iter().zip(b).map(lane).map(shown).collect();
            assert_eq!(bench.read(0x1000, 4, 192), expected, "{name}");
        }
    }
}

#[test]
fn loads_stores_and_immediates_move_their_bytes() {
    let bench = &mut Bench::new("", 0);
    for line in
        ["MOV X4, #0xbeef", "MOVK X4, #0xdead, #16", "ST.b32 X4, [X0, #4]", "LD.b16 X5, [X0, #6]"]
    {
        bench.step(line);
    }
    assert_eq!((bench.read(0x1000, 8, 1), bench.get("X5")), (vec![0xdead_beef << 32], 0xdead));
    bench.step("VMOVMASK CMPMASK, [X0]");
    bench.step("VMOVMASK [X1], CMPMASK");
    assert_eq!(bench.read(0x2000, 8, 2), [0xdead_beef << 32, 0]);
}

#[test]
fn v19_a_sum_is_a_tree_that_saturates_at_each_node() {
    let ones_and = |last| [[0x3c00; 127].as_slice(), &[last]].concat();
    assert_eq!(out("VCADD.f16", 0, &ones_and(0x7e00)), 0x57e0);
    assert_eq!(out("VCADD.f16", 0, &ones_and(0xfc00)), 0xfbfb);
    // The infinity is a partial sum, not an input.
    assert_eq!(eval("VCADD.f16", KEEP, &[0x7bff, 0x7bff, 0x3c00]), (0x7c00, 1 << 5));
}

#[test]
fn v19_reductions_write_one_result_for_each_group() {
    let bench = &mut Bench::new("", REDUCTION + (1 << 56));
    bench.fill(0x2000, 4, (0..128).map(|lane| float((lane % 50) as f32)));
    let mut results = |name: &str, count| {
        bench.step(&format!("{name} [X0], [X1], X3, MASK"));
        bench.read(0x1000, 4, count)
    };
    assert_eq!(results("VCPADD.f32", 3), [1.0, 5.0, 9.0].map(float));
    assert_eq!(results("VCGADD.f32", 2), [28.0, 92.0].map(float));
    assert_eq!(results("VCGMAX.f32", 9)[6..], [49.0, 13.0, 21.0].map(float));
    assert_eq!(results("VCMIN.f32", 4), [0, 0, 0, 36]);
    assert_eq!(results("VCMAX.f32.index_value", 4), [49, float(49.0), 35, float(49.0)]);
    assert_eq!(results("VCMAX.f32.index", 2), [49, 35]);
    assert_eq!(results("VCMAX.f32.value", 2), [49.0, 49.0].map(float));
}

#[test]
fn v20_vcmpv_ignores_mask_and_packs_its_repeats() {
    let bench = &mut Bench::new("", TWO_SOURCES + (1 << 56));
    bench.fill(0x2100, 4, [1]).set("MASK0", 0).step("VCMPV.EQ.s32 [X0], [X1], [X2], X3");
    assert_eq!(bench.read(0x1000, 8, 3), [u64::MAX, !1, 0]);
}

#[test]
fn v21_vsel_finds_its_bits_by_mode() {
    let line = "VSEL.b32 [X0], [X1], [X2], X3, MASK";
    for (mode, compare_mask, expected) in
        [(0, 0b101, [1, 6, 3]), (1, 9, [9, 2, 3]), (2, 0x4000, [1, 2, 7])]
    {
        let bench = &mut Bench::new("", TWO_SOURCES | mode << 48);
        bench.fill(0x2000, 4, [1, 2, 3]).fill(0x3000, 4, [6, 6, 7]).fill(0x4000, 1, [0b011]);
        bench.set("CMPMASK0", compare_mask).step(line);
        assert_eq!(bench.read(0x1000, 4, 3), expected, "mode {mode}");
    }
    Bench::new("", TWO_SOURCES | 3 << 48).refuses(line, "rule V21: there is no mode 3");
}

#[test]
fn v22_the_sort_is_descending_and_stable() {
    let bench = &mut Bench::new("", 1 << 56);
    bench.fill(0x2000, 4, (0..32).map(|lane| float((lane % 3) as f32 - 1.0))).fill(
        0x3000,
        4,
        100..132,
    );
    bench.step("VBS32.f32 [X0], [X1], [X2], X3");
    let lanes = [2, 1, 0].into_iter().flat_map(|first| (first..32).step_by(3));
    let expected: Vec<_> =
        lanes.flat_map(|lane| [float((lane % 3) as f32 - 1.0), 100 + lane]).collect();
    assert_eq!(bench.read(0x1000, 4, 64), expected);
}

#[test]
fn v23_the_merge_takes_the_best_head_and_can_stop_at_an_empty_list() {
    let record = |(score, index): (f32, u64)| float(score) | index << 32;
    let (first, second) = ([(9.0, 0), (4.0, 1)], [(9.0, 2), (5.0, 3), (1.0, 4)]);
    for (suspend, indexes, counts) in [(0, [0, 2, 3, 1, 4], 0), (1, [0, 2, 3, 1, 0], 0x2_0002)] {
        let bench = &mut Bench::new("", suspend << 12 | 0x301);
        bench.fill(0x2000, 8, first.map(record)).fill(0x3000, 8, second.map(record));
        bench.set("X1", 0x0600_0400).set("X2", 0x3_0002).step("VMS4v2.f32 [X0], [X1], X2, X3");
        let written: Vec<_> = bench.read(0x1000, 8, 5).iter().map(|record| record >> 32).collect();
        assert_eq!((written, bench.get("VMS4_SR")), (indexes.to_vec(), counts));
    }
}
