//! Fused and mixed-type arithmetic, dequantising, and the results that go to registers.

use tilecosim::base::random::Random;

use super::*;

const OVERFLOW: u64 = 1 << 5;
const NEGATIVE: u64 = 1 << 7;
const SPECIAL: u64 = 1 << 14;

/// The operation, CTRL, the inputs, the result and STATUS.
type Case = (&'static str, u64, &'static [u64], u64, u64);

fn check(cases: &[Case]) {
    for &(op, ctrl, inputs, out, status) in cases {
        assert_eq!(eval(op, ctrl, inputs), (out, status), "{op} of {inputs:x?}");
    }
}

#[test]
fn f1_to_f7_at_their_boundaries() {
    check(&[
        // 1 - 3, 3 - 1, and -0 + -0.
        ("VSUBRELU.f16", 0, &[0x3c00, 0x4200], 0, 0),
        ("VSUBRELU.f16", 0, &[0x4200, 0x3c00], 0x4000, 0),
        ("VADDRELU.f16", 0, &[0x8000, 0x8000], 0, 0),
        ("VADDRELU.f16", KEEP, &[0xfe00, 0x3c00], 0x7fff, SPECIAL),
        ("VADDRELU.f16", 0, &[0x7bff, 0x7bff], 0x7bff, OVERFLOW),
        ("VADDRELU.s16", 0, &[0x7fff, 1], 0, OVERFLOW),
        ("VADDRELU.s16", SATURATE, &[0x7fff, 1], 0x7fff, OVERFLOW),
        // n * d + m: 2 * 3 + -1, and 2 * -3 + 1.
        ("VMADDRELU.f16", 0, &[0x4000, 0xbc00, 0x4200], 0x4500, 0),
        ("VMADDRELU.f16", 0, &[0x4000, 0x3c00, 0xc200], 0, 0),
        // 65504 + 65504 in f32.
        ("VADDRELUCONV.f322f16", KEEP, &[0x477f_e000, 0x477f_e000], 0x7c00, OVERFLOW),
        ("VADDRELUCONV.f322f16", 0, &[0x477f_e000, 0x477f_e000], 0x7bff, OVERFLOW),
        // 100 + 100, which CTRL[59] does not wrap.
        ("VADDRELUCONV.f162s8", WRAP, &[0x5640, 0x5640], 127, OVERFLOW),
        ("VADDRELUCONV.s162s8", 0, &[0x7fff, 0x7fff], 127, OVERFLOW),
        ("VSUBRELUCONV.s162s8", 0, &[0x8000, 1], 0, OVERFLOW),
        // 100 * -3.
        ("VMULCONV.f162s8", WRAP, &[0x5640, 0xc200], 0x80, OVERFLOW),
        ("VMULCONV.f162u8", WRAP, &[0x5640, 0xc200], 0, OVERFLOW | NEGATIVE),
        // (1 + 2^-10)^2 - 1 keeps its last bit, and 65504 * 2 does not saturate.
        ("VMLA.f162f32", 0, &[0x3c01, 0x3c01, 0xbf80_0000], 0x3b00_1000, 0),
        ("VAXPY.f162f32", 0, &[0x7bff, 0x4000, 0], 0x47ff_e000, 0),
        ("VAXPY.f162f32", 0, &[0x3c00, 0x3c00, 0x7f80_0000], 0x7f80_0000, SPECIAL),
    ]);
}

#[test]
fn a_fused_instruction_gives_the_result_and_status_of_its_separate_steps() {
    let random = &mut Random(3);
    let chains: [(&str, u32, &[&str]); 7] = [
        ("VADDRELU.f16", 16, &["VADD.f16", "VRELU.f16"]),
        ("VSUBRELU.f32", 32, &["VSUB.f32", "VRELU.f32"]),
        ("VMADDRELU.f16", 16, &["VMADD.f16", "VRELU.f16"]),
        ("VADDRELUCONV.f322f16", 32, &["VADD.f32", "VRELU.f32", "VCONV.f322f16"]),
        ("VSUBRELUCONV.f162s8", 16, &["VSUB.f16", "VRELU.f16", "VCONV.f162s8"]),
        ("VMULCONV.f162s8", 16, &["VMUL.f16", "VCONV.f162s8"]),
        ("VMULCONV.f162u8", 16, &["VMUL.f16", "VCONV.f162u8"]),
    ];
    let eval = |op, ctrl, inputs: &[u64]| try_eval("reluconv_nan=as_vconv", op, ctrl, inputs);
    for (fused, width, steps) in chains {
        for _ in 0..150 {
            let ctrl = random.pick(&[0, KEEP]);
            let operand = |_| (random.bits() | random.pick(&[0, 0, 0x78 << 56])) >> (64 - width);
            let inputs: Vec<_> = (0..2 + u8::from(fused.contains("MADD"))).map(operand).collect();
            let (mut value, mut status) = eval(steps[0], ctrl, &inputs).unwrap();
            for step in &steps[1..] {
                let (next, raised) = eval(step, ctrl, &[value]).unwrap();
                value = next;
                status |= raised;
            }
            assert_eq!(eval(fused, ctrl, &inputs), Some((value, status)), "{fused} of {inputs:x?}");
        }
    }
}

#[test]
fn a_dont_care_operand_of_a_fused_instruction_spoils_its_own_lane_alone() {
    let bench = &mut Bench::new("", TWO_SOURCES);
    bench.0.memory_mut().write(0x2002, &[0], &[1]);
    let status = bench.step("VMULCONV.f162u8 [X0], [X1], [X2], X3, MASK").own.status.unwrap();
    assert_eq!(bench.unknown(0x1000, 3), [false, true, false]);
    assert_eq!(status.unknown & 0xeff8, OVERFLOW | 1 << 6 | NEGATIVE | SPECIAL);
}

#[test]
fn f7_a_mixed_type_destination_may_not_overlap_a_source() {
    let bench = &mut Bench::new("", TWO_SOURCES);
    let refusal = "rule F7: source [X2] overlaps the destination at 0x1080";
    bench.set("X2", 0x1080).refuses("VMLA.f162f32 [X0], [X1], [X2], X3, MASK", refusal);
}

#[test]
fn a1_leaky_relu_multiplies_minus_zero() {
    check(&[
        ("VLRELU.f16", KEEP, &[0x8000, 0xbc00], 0, 0),
        ("VLRELU.f16", KEEP, &[0x8000, 0x3c00], 0x8000, 0),
        ("VLRELU.f16", KEEP, &[0x8000, 0x7c00], 0x7fff, SPECIAL),
        ("VLRELU.f16", KEEP, &[0, 0xbc00], 0, 0),
    ]);
}

/// A parameter word of rule D1.
fn parameters(scale: f32, offset: i64, signed: bool) -> u64 {
    float(scale) | (offset as u64 & 0x1ff) << 37 | u64::from(signed) << 46
}

#[test]
fn d3_dequantising_rounds_clamps_offsets_and_clamps_again() {
    for (input, word, out, status) in [
        (5, parameters(0.5, 0, true), 2, 0),
        (-7, parameters(0.5, 1, true), 0xfd, 0),
        // The first clamp makes 1000 into 255.
        (1000, parameters(1.0, -200, true), 55, OVERFLOW),
        (200, parameters(1.0, 100, false), 255, OVERFLOW),
        (-3, parameters(1.0, 0, false), 0, OVERFLOW | NEGATIVE),
        (9, parameters(f32::NAN, 7, false), 7, SPECIAL),
        // With its low 13 bits, the scale would take this past the tie.
        (5, parameters(0.5, 0, true) | 0x1fff, 2, 0),
    ] {
        for op in ["VCONV.deqs162b8.l", "VCONV.vdeqs162b8.h"] {
            assert_eq!(eval(op, WRAP, &[input as u16 as u64, word]), (out, status), "{input}");
        }
    }
}

#[test]
fn d1_d2_each_lane_takes_its_word_and_fills_half_a_block() {
    let line = "VCONV.vdeqs162b8.h [X0], [X1], X3, MASK";
    let bench = &mut Bench::new("", ONE_SOURCE);
    bench.fill(0x1000, 1, [0xaa; 256]).fill(0x2000, 2, 0..128).set("DEQSCALE", 0x400 / 32);
    bench.fill(0x400, 8, (0..16).map(|word| parameters(1.0, word, false))).step(line);
    let byte = |at: u64| if at % 32 < 16 { 0xaa } else { at / 32 * 16 + 2 * (at % 16) };
    assert_eq!(bench.read(0x1000, 1, 256), (0..256).map(byte).collect::<Vec<_>>());

    bench.set("DEQSCALE", 0x1000 / 32).refuses(line, "rule V9: the destination overlaps the table");
    bench.set("DEQSCALE", 0x3fff).refuses(line, "rule V0: the table of parameters");
    bench.set("X0", 0x1010).refuses(line, "rule V9: the destination at 0x1010 is not 32-byte");
}

#[test]
fn e1_maxmin_cnt_has_the_first_extreme_of_all_repeats() {
    let bench = &mut Bench::new("", REDUCTION + (2 << 56));
    assert_eq!(bench.bits("MAXMIN_CNT").unknown, u64::MAX);
    let value = |index| float(if [70, 140].contains(&index) { 9.0 } else { 1.0 });
    let step = bench.fill(0x2000, 4, (0..192).map(value)).step("VCMAX.f32 [X0], [X1], X3, MASK");
    assert_eq!(bench.bits("MAXMIN_CNT"), (70 << 32 | float(9.0)).into());
    assert!(step.own.regs.is_empty(), "a bench need not report it");

    bench.fill(0x2000 + 2 * 300, 2, [0xc000]).step("VCMIN.f16.value [X0], [X1], X3, MASK");
    bench.step("VCGMAX.f16 [X0], [X1], X3, MASK");
    assert_eq!(bench.bits("MAXMIN_CNT"), (300 << 32 | 0xc000).into());
}

#[test]
fn e2_acc_val_adds_the_repeats_in_order() {
    let bench = &mut Bench::new("", REDUCTION);
    // In this order each 1 is lost; added to each other first, they would count.
    for (lane, value) in [(0, 16_777_216.0), (64, 1.0), (128, 1.0), (130, 64.0)] {
        bench.fill(0x2000 + 4 * lane, 4, [float(value)]);
    }
    bench.set("CTRL", COUNTER).set("MASK0", 130).step("VCADD.f32.acc [X0], [X1], X3, MASK");
    assert_eq!(bench.bits("ACC_VAL"), float(16_777_216.0).into());
    assert_eq!(bench.unknown(0x1000 + 11, 2), [true, false]);
    bench.set("MASK0", 131).step("VCADD.f32.acc [X0], [X1], X3, MASK");
    assert_eq!(bench.get("ACC_VAL"), float(16_777_280.0));
}
