//! Every rule of the c220 numerics page.

use tilecosim::base::random::Random;
use tilecosim::num::Rounding;
use tilecosim::target::c220::ROUNDINGS;

use super::*;

const QNAN: u64 = 0x7fc0_0000;
const INFINITY: u64 = 0x7f80_0000;
const SIGN: u64 = 1 << 31;
const VECTOR_SPECIAL: u64 = 1 << 14;
const OVERFLOW: u64 = 1 << 5;

/// Compares f32 to s32 with the host's rounding, on every eighth from -40 to 40.
fn rounds_like(suffix: &str, host: fn(f32) -> f32) {
    for value in (-320..=320).map(|eighths| eighths as f32 / 8.0) {
        let expected = u64::from(host(value) as i32 as u32);
        for name in ["VCONV", "CONV"] {
            let op = format!("{name}.f322s32.{suffix}");
            assert_eq!(eval(&op, 0, &[float(value)]), (expected, 0), "{op} of {value}");
        }
    }
}

#[test]
fn r1_r_rounds_to_nearest_with_ties_to_even() {
    rounds_like("r", f32::round_ties_even);
}

#[test]
fn r2_a_rounds_to_nearest_with_ties_away_from_zero() {
    rounds_like("a", f32::round);
}

#[test]
fn r3_f_rounds_down() {
    rounds_like("f", f32::floor);
}

#[test]
fn r4_c_rounds_up() {
    rounds_like("c", f32::ceil);
}

#[test]
fn r5_z_truncates() {
    rounds_like("z", f32::trunc);
}

#[test]
fn r1_to_r6_narrowing_a_float_follows_the_guard_and_sticky_bits() {
    for pattern in 0..16 {
        let [negative, odd, guard, sticky] = [8, 4, 2, 1].map(|bit| pattern & bit != 0);
        let input = u64::from(negative) << 31 | 0x3f80_0000 | (pattern & 6) << 11 | pattern & 1;
        let kept = u64::from(negative) << 15 | 0x3c00 | u64::from(odd);
        let lost = guard || sticky;
        for (suffix, expected) in [
            ("r", kept + u64::from(guard && (sticky || odd))),
            ("a", kept + u64::from(guard)),
            ("f", kept + u64::from(lost && negative)),
            ("c", kept + u64::from(lost && !negative)),
            ("z", kept),
            ("o", kept | u64::from(lost)),
        ] {
            let op = format!("VCONV.f322f16.{suffix}");
            assert_eq!(out(&op, 0, &[input]), expected, "{op} of {input:#x}");
        }
    }
}

#[test]
fn r1_to_r6_have_mode_codes_0_to_5() {
    use Rounding::*;
    let listed = [("r", Rne), ("a", Rna), ("f", Rdn), ("c", Rup), ("z", Rtz), ("o", Rto)];
    assert_eq!(ROUNDINGS, listed);
}

#[test]
fn r7_each_pair_takes_its_own_suffixes() {
    let types = ["f32", "f16", "bf16", "s64", "s32", "s16", "s8", "u8", "s4"];
    let matrix = [
        ["rafcz", "-rafczo", "rafcz", "rafcz", "rafcz", "rafcz", "", "", ""],
        ["-", "", "", "", "rafcz", "rafcz", "-rafcz", "-rafcz", "-rafcz"],
        ["-", "", "", "", "rafcz", "", "", "", ""],
        ["rafcz", "", "", "", "-", "", "", "", ""],
        ["-rafcz", "", "", "-", "", "-", "", "", ""],
        ["-", "-rafcz", "", "", "", "", "", "", ""],
        ["", "-", "", "", "", "", "", "", ""],
        ["", "-", "", "", "", "", "", "", ""],
        ["", "-", "", "", "", "", "", "", ""],
    ];
    for (from, row) in types.iter().zip(matrix) {
        for (to, legal) in types.iter().zip(row) {
            for suffix in "-rafczo".chars() {
                let op = format!("VCONV.{from}2{to}.{suffix}").replace(".-", "");
                assert_eq!(try_eval("", &op, 0, &[0]).is_some(), legal.contains(suffix), "{op}");
            }
        }
    }
    let bench = &mut Bench::new("", ONE_SOURCE);
    bench
        .refuses("VCONV.f322s32.o [X0], [X1], X3, MASK", "R7: f32 to s32 takes .r, .a, .f, .c, .z");
    bench.refuses("CONV.f322f16.z X0, X1", "rule R7: f32 to f16 takes no suffix, .o");
    bench.refuses("VADD.bf16 [X0], [X1], [X2], X3, MASK", "rule R7: it takes f16, f32, s16, s32");
    bench.refuses("VCMPV.LT.s32 [X0], [X1], [X2], X3", "rule R7: it compares s32 only for EQ");
}

#[test]
fn r8_the_five_lines_of_the_page_run_as_written_and_differ() {
    let inputs = [2.5, -2.5, 1.5, 0.25].map(float);
    for (suffix, expected) in [
        ("r", [2, -2, 2, 0]),
        ("a", [3, -3, 2, 0]),
        ("f", [2, -3, 1, 0]),
        ("c", [3, -2, 2, 1]),
        ("z", [2, -2, 1, 0]),
    ] {
        let bench = &mut Bench::new("", 0);
        bench.set("X2", ONE_SOURCE).fill(0x2000, 4, inputs);
        bench.step(&format!("VCONV.f322s32.{suffix} [X0], [X1], X2, MASK"));
        assert_eq!(bench.read(0x1000, 4, 4), expected.map(|value: i32| u64::from(value as u32)));
    }
}

#[test]
fn i1_to_i4_signed_arithmetic_flags_overflow_and_wraps_or_clamps() {
    macro_rules! check {
        ($name:literal, $signed:ty, $unsigned:ty, $overflowing:ident, $saturating:ident) => {
            let edges =
                [<$signed>::MIN, <$signed>::MIN + 1, -256, -1, 0, 1, 128, 256, <$signed>::MAX];
            for (a, b) in edges.into_iter().flat_map(|a| edges.map(|b| (a, b))) {
                let bits = |value: $signed| u64::from(value as $unsigned);
                let (wrapped, overflow) = a.$overflowing(b);
                let (inputs, status) = ([a, b].map(bits), u64::from(overflow) * OVERFLOW);
                assert_eq!(eval($name, 0, &inputs), (bits(wrapped), status), "{a}, {b}");
                assert_eq!(eval($name, SATURATE, &inputs), (bits(a.$saturating(b)), status));
            }
        };
    }
    check!("VADD.s16", i16, u16, overflowing_add, saturating_add);
    check!("VSUB.s16", i16, u16, overflowing_sub, saturating_sub);
    check!("VMUL.s16", i16, u16, overflowing_mul, saturating_mul);
    check!("VADD.s32", i32, u32, overflowing_add, saturating_add);
    check!("VSUB.s32", i32, u32, overflowing_sub, saturating_sub);
    check!("VMUL.s32", i32, u32, overflowing_mul, saturating_mul);
}

#[test]
fn i3_the_instruction_decides_whether_a_result_is_clamped() {
    assert_eq!(out("VADD.s16", 0, &[0x7fff, 1]), 0x8000);
    assert_eq!(out("VCONV.s322s16", 0, &[0x8000]), 0x7fff);
    assert_eq!(out("ADD.s64", SATURATE, &[i64::MAX as u64, 1]), 1 << 63);
}

#[test]
fn i4_signed_narrowing_clamps_and_records_overflow() {
    assert_eq!(eval("VCONV.s322s16", 0, &[0x1_2345]), (0x7fff, OVERFLOW));
    assert_eq!(eval("VCONV.s322s16", 0, &[0xffff_7fff]), (0x8000, OVERFLOW));
    assert_eq!(eval("VCONV.s322s16", 0, &[0xffff_8000]), (0x8000, 0));
    assert_eq!(eval("VCONV.s642s32", 0, &[1 << 63]), (0x8000_0000, OVERFLOW));
}

#[test]
fn i5_unsigned_narrowing_tests_both_ends() {
    assert_eq!(eval("VCONV.f162u8.z", 0, &[0xbc00]), (0, 1 << 7 | OVERFLOW));
    assert_eq!(eval("VCONV.f162u8.z", 0, &[0x5c00]), (0xff, OVERFLOW));
    assert_eq!(eval("VCONV.f162u8.z", 0, &[0x5bf8]), (0xff, 0));
}

#[test]
fn i6_the_suffix_selects_the_fill_of_a_right_shift() {
    for (dtype, expected) in [("s16", 0xf800), ("u16", 0x0800), ("b16", 0x0800)] {
        assert_eq!(out(&format!("VSHR.{dtype}"), 0, &[0x8000, 4]), expected);
    }
    for (dtype, expected) in [("s64", u64::MAX), ("u64", 1), ("b64", 1)] {
        assert_eq!(out(&format!("SHR.{dtype}"), 0, &[1 << 63, 63]), expected);
    }
}

#[test]
fn i7_a_count_past_the_width_is_not_taken_modulo_and_warns() {
    assert_eq!(out("VSHR.s16", 0, &[0x8002, 17]), 0xffff);
    assert_eq!(out("VSHR.u16", 0, &[0x8002, 17]), 0);
    assert_eq!(out("VSHL.u32", 0, &[1, 33]), 0);
    let bench = &mut Bench::new("", ONE_SOURCE);
    assert_eq!(bench.step("VSHR.s16 [X0], [X1], #16, X3, MASK").warning, None);
    let warning = bench.step("VSHR.s16 [X0], [X1], #17, X3, MASK").warning.unwrap();
    assert!(warning.contains("a shift by 17 is past the width of 16 bits"), "{warning}");
}

#[test]
fn c1_conversions_tell_five_classes_apart() {
    let classes = [float(2.5), 1, 0, INFINITY, QNAN];
    let expected = [(3, 0), (1, 0), (0, 0), (0x7fff_ffff, VECTOR_SPECIAL), (0, VECTOR_SPECIAL)];
    assert_eq!(classes.map(|input| eval("VCONV.f322s32.c", 0, &[input])), expected);
}

#[test]
fn c2_f32_to_s32_boundaries() {
    for ctrl in [0, WRAP] {
        for (input, expected) in [(QNAN, 0), (INFINITY, 0x7fff_ffff), (SIGN | INFINITY, SIGN)] {
            assert_eq!(eval("VCONV.f322s32.r", ctrl, &[input]), (expected, VECTOR_SPECIAL));
            assert_eq!(eval("CONV.f322s32.r", ctrl, &[input]), (expected, 1 << 13 | AT_PC));
        }
    }
    assert_eq!(eval("VCONV.f322s32.r", 0, &[float(5e9)]), (0x7fff_ffff, OVERFLOW));
    assert_eq!(eval("VCONV.f322s32.r", 0, &[float(-5e9)]), (SIGN, OVERFLOW));
    assert_eq!(eval("VCONV.f322s32.r", WRAP, &[float(5e9)]), (5_000_000_000 - (1 << 32), OVERFLOW));
    assert_eq!(eval("VCONV.f322s32.r", 0, &[float(-2_147_483_648.0)]), (SIGN, 0));
}

/// NaN, +infinity, -infinity, 300 and -300.
const HALF_EDGES: [u64; 5] = [0x7e00, 0x7c00, 0xfc00, 0x5cb0, 0xdcb0];

#[test]
fn c3_f16_to_s8_boundaries() {
    let answers = HALF_EDGES.map(|input| eval("VCONV.f162s8.r", 0, &[input]));
    assert_eq!(answers.map(|answer| answer.0), [0, 0x7f, 0x80, 0x7f, 0x80]);
    assert_eq!([answers[0].1, answers[3].1, answers[4].1], [VECTOR_SPECIAL, OVERFLOW, OVERFLOW]);
}

#[test]
fn c4_f16_to_u8_boundaries() {
    let answers = HALF_EDGES.map(|input| eval("VCONV.f162u8.r", 0, &[input]));
    assert_eq!(answers.map(|answer| answer.0), [0, 0xff, 0, 0xff, 0]);
    assert_eq!(answers[0].1, VECTOR_SPECIAL);
}

#[test]
fn c5_f32_to_f16_boundaries_follow_the_control() {
    let inputs = [QNAN, SIGN | QNAN, INFINITY, SIGN | INFINITY, float(1e6), float(-1e6)];
    let under = |ctrl| inputs.map(|input| out("VCONV.f322f16.r", ctrl, &[input]));
    assert_eq!(under(0), [0, 0, 0x7bff, 0xfbff, 0x7bff, 0xfbff]);
    assert_eq!(under(KEEP), [0x7fff, 0x7fff, 0x7c00, 0xfc00, 0x7c00, 0xfc00]);
}

#[test]
fn c6_the_nan_of_arithmetic_is_not_tied_to_that_of_conversion() {
    let under = |op, inputs| try_eval("nan_result=ieee_default", op, KEEP, inputs).unwrap().0;
    assert_eq!(under("VADD.f16", &[0x7e01, 0]), 0x7e00);
    assert_eq!(under("VCONV.f322f16.r", &[QNAN]), 0x7fff);
}

#[test]
fn c7_the_probe_tries_nans_and_subnormals_on_each_float_pair_and_suffix() {
    let cases = c220::probe::cases();
    for (pair, suffixes) in c220::VECTOR_PAIRS.iter().filter(|pair| pair.0.starts_with(['f', 'b']))
    {
        for suffix in suffixes.chars() {
            let op = format!("VCONV.{pair}.{suffix}").replace(".-", "");
            let cited = cases.iter().filter(|case| case.op == op && case.about.starts_with("C7"));
            assert_eq!(cited.count(), 3, "{op}");
        }
    }
}

#[test]
fn m1_each_compare_writes_its_own_place() {
    let bench = &mut Bench::new("", TWO_SOURCES);
    bench.fill(0x2000, 4, [1.0, 3.0, 1.0].map(float)).fill(0x3000, 4, [2.0; 3].map(float));
    let step = bench.step("CMP.LT.u64 X1, X2");
    assert_eq!(
        (bench.get("CONDITION_FLAG"), step.own.regs.len(), bench.get("CMPMASK0")),
        (1, 1, 0)
    );
    assert!(bench.step("VCMP.LT.f32 [X1], [X2], X3, MASK").own.stores.is_empty());
    assert_eq!(bench.get("CMPMASK0"), 0b101);
    assert!(bench.step("VCMPV.GT.f32 [X0], [X1], [X2], X3").own.regs.is_empty());
    assert_eq!(bench.read(0x1000, 8, 1), [0b010]);
    bench.set("X3", ONE_SOURCE).step("VCMPVS.GE.f32 [X0], [X1], #0x3f800000, X3");
    assert_eq!(bench.read(0x1000, 8, 1), [0b111]);
}

#[test]
fn m2_ordinary_values_compare_as_the_suffix_says() {
    fn relations<T: PartialOrd>(a: T, b: T) -> [u64; 6] {
        [a == b, a != b, a < b, a <= b, a > b, a >= b].map(u64::from)
    }
    let compare = |name: &str, dtype: &str, inputs: [u64; 2]| {
        ["EQ", "NE", "LT", "LE", "GT", "GE"]
            .map(|test| out(&format!("{name}.{test}.{dtype}"), 0, &inputs))
    };
    let values = [-3i64, -1, 0, 2];
    for (a, b) in values.into_iter().flat_map(|a| values.map(|b| (a, b))) {
        assert_eq!(compare("CMP", "s64", [a as u64, b as u64]), relations(a, b));
        assert_eq!(compare("CMP", "u64", [a as u64, b as u64]), relations(a as u64, b as u64));
        for name in ["CMP", "VCMP", "VCMPV", "VCMPVS"] {
            assert_eq!(compare(name, "f32", [float(a as f32), float(b as f32)]), relations(a, b));
        }
    }
}

#[test]
fn m3_min_max_reductions_and_sort_share_one_fixed_order() {
    let random = &mut Random(3);
    let mut value = || random.bits() as u32 | random.pick(&[0, 0x7f80_0000]);
    for _ in 0..100 {
        let pair = [value(), value()];
        let [a, b] = pair.map(f32::from_bits);
        let under = |op, inputs: &[u64]| try_eval("minmax=bit_order", op, 0, inputs).unwrap().0;
        let (second_greater, inputs) = (a.total_cmp(&b).is_lt(), pair.map(u64::from));
        let shown = |value: f32| if value.is_nan() { 0x7fff_ffff } else { float(value) };
        let (max, min) = if second_greater { (b, a) } else { (a, b) };
        for (op, expected) in
            [("VMAX.f32", max), ("VCMAX.f32", max), ("MIN.f32", min), ("VCGMIN.f32", min)]
        {
            assert_eq!(under(op, &inputs), shown(expected), "{op} of {pair:x?}");
        }
        assert_eq!(under("VBS32.f32", &inputs), u64::from(second_greater));
    }
}

#[test]
fn m4_the_probe_covers_four_classes_in_both_orders() {
    let cases = c220::probe::cases();
    let has = |op: &str, first: &dyn Fn(u64) -> bool, second: &dyn Fn(u64) -> bool| {
        let pairs = || cases.iter().filter(|case| case.op == op).map(|case| &case.inputs);
        [(0, 1), (1, 0)]
            .iter()
            .all(|&(a, b)| pairs().any(|pair| first(pair[a].0) && second(pair[b].0)))
    };
    let value = |bits: u64| f32::from_bits(bits as u32);
    let quiet = |bits| value(bits).is_nan() && bits & QNAN == QNAN;
    let signalling = |bits| value(bits).is_nan() && !quiet(bits);
    let subnormal = |sign| move |bits: u64| value(bits).is_subnormal() && bits & SIGN == sign;
    for op in ["VMAX.f32", "VMIN.f32", "VCMAX.f32", "VBS32.f32", "MAX.f32", "CMP.NE.f32"] {
        assert!(has(op, &quiet, &signalling), "{op}");
        assert!(has(op, &quiet, &|bits| bits == INFINITY), "{op}");
        assert!(has(op, &quiet, &|bits| bits == SIGN | INFINITY), "{op}");
        assert!(has(op, &quiet, &|bits| value(bits).is_normal()), "{op}");
        assert!(has(op, &|bits| bits == 0, &|bits| bits == SIGN), "{op}");
        assert!(has(op, &subnormal(0), &subnormal(SIGN)), "{op}");
    }
}

#[test]
fn s1_status_is_read_only() {
    let bench = &mut Bench::new("", 0);
    bench.set("STATUS", 0x20).refuses("MOV STATUS, X1", "rule S1: STATUS is read-only");
    bench.step("MOV X5, STATUS");
    assert_eq!((bench.get("X5"), bench.get("STATUS")), (0x20, 0x20));
}

#[test]
fn s2_an_exception_gives_a_result_and_a_sticky_bit_and_no_trap() {
    let bench = &mut Bench::new("", 0);
    let step = bench.set("X1", QNAN).step("CONV.f322s32r X0, X1");
    assert_eq!((step.own.trap, bench.0.pc(), bench.get("X0")), (None, 4, 0));
    bench.step("CONV.f322s32r X0, X2");
    assert_eq!(bench.get("STATUS"), 1 << 13);
}

#[test]
fn s3_each_update_keeps_other_bits_and_replaces_the_pc_field() {
    let (max, tiny) = (i64::MAX as u64, 0x0080_0000);
    for (bit, line, x1, x2) in [
        (3, "SUB.u64 X0, X1, X2", 0, 1),
        (4, "ADD.u64 X0, X1, X2", u64::MAX, 1),
        (5, "ADD.s64 X0, X1, X2", max, 1),
        (6, "MUL.f32 X0, X1, X2", tiny, tiny),
        (13, "ADD.f32 X0, X1, X2", QNAN, 0),
        (60, "INSERT X0, X1, #63, #1", 0, 0),
    ] {
        let bench = &mut Bench::new("", 0);
        let others = !(1 << bit | 0xff << 16);
        bench.set("STATUS", others | 0xff << 16).set("X1", x1).set("X2", x2).0.set_pc(0xfd54);
        bench.step(line);
        assert_eq!(bench.get("STATUS"), others | 1 << bit | 0x55 << 16, "{line}");
        bench.step(line);
        assert_eq!(bench.get("STATUS") >> 16 & 0xff, 0x56, "{line}, with its bit already set");
    }
}

#[test]
fn s4_negative_overflow_sets_bit_3() {
    assert_eq!(eval("SUB.u64", 0, &[1, 2]), (u64::MAX, 1 << 3 | AT_PC));
    assert_eq!(eval("SUB.u64", 0, &[2, 2]), (0, 0));
}

#[test]
fn s5_unsigned_overflow_sets_bit_4_only_if_its_condition_holds() {
    assert_eq!(eval("ADD.u64", 0, &[u64::MAX, 1]), (0, 1 << 4 | AT_PC));
    assert_eq!(eval("ADD.u64", 0, &[u64::MAX - 1, 1]), (u64::MAX, 0));
    assert_eq!(eval("MUL.u64", 0, &[u64::MAX, u64::MAX]), (1, 1 << 4 | AT_PC));
    assert_eq!(eval("MADD.u64", 0, &[u64::MAX, u64::MAX, 2]), (3, 1 << 4 | AT_PC));
}

#[test]
fn s6_signed_and_float_overflow_set_bit_5() {
    assert_eq!(eval("SUB.s64", 0, &[1 << 63, 1]), (i64::MAX as u64, OVERFLOW | AT_PC));
    assert_eq!(eval("MUL.f32", 0, &[float(1e30); 2]), (INFINITY, OVERFLOW | AT_PC));
    assert_eq!(eval("CONV.f322s32.z", 0, &[float(3e9)]), (0x7fff_ffff, OVERFLOW | AT_PC));
}

#[test]
fn s7_underflow_sets_bit_6() {
    assert_eq!(eval("MUL.f32", 0, &[float(1e-30); 2]), (0, 1 << 6 | AT_PC));
    assert_eq!(eval("CONV.f322f16", 0, &[float(-1e-30)]), (0x8000, 1 << 6 | AT_PC));
}

#[test]
fn s8_nan_and_infinity_set_the_same_bit() {
    for input in [QNAN, INFINITY | 1, INFINITY, SIGN | INFINITY] {
        assert_eq!(eval("ADD.f32", 0, &[input, 0]).1, 1 << 13 | AT_PC);
    }
}

#[test]
fn s9_an_insert_out_of_range_sets_bit_60_and_goes_on() {
    let bench = &mut Bench::new("", 0);
    let step = bench.set("X1", 0xff).step("INSERT X0, X1, #60, #7");
    assert_eq!((step.own.trap, bench.0.pc()), (None, 4));
    assert_eq!((bench.get("X0"), bench.get("STATUS")), (0xf000_0000_0000_1000, 1 << 60));
}

#[test]
fn s10_the_register_form_tests_offset_plus_width() {
    for (offset, width) in (0..64)
        .flat_map(|offset| [0, 1, 63 - offset, (64 - offset) % 64, 63].map(|width| (offset, width)))
    {
        let expected = if offset + width > 63 { 1 << 60 | AT_PC } else { 0 };
        assert_eq!(eval("INSERT.reg", 0, &[0, 0, offset, width]).1, expected, "{offset}, {width}");
    }
    assert_eq!(out("INSERT.reg", 0, &[0xffff, 0x15a, 4, 7]), 0xf5af);
}

#[test]
fn s11_the_immediate_form_tests_its_significant_bits() {
    for (immediate, offset) in
        [0u64, 1, 0x10, 0xff].into_iter().flat_map(|value| (55..64).map(move |at| (value, at)))
    {
        let expected = if u128::from(immediate) << offset >> 64 != 0 { 1 << 60 | AT_PC } else { 0 };
        assert_eq!(eval("INSERT.imm", 0, &[0, immediate, offset]), (immediate << offset, expected));
    }
}

#[test]
fn s12_bits_that_no_source_names_are_dont_cares_unless_asked_for() {
    let unknown = |changes| Bench::new(changes, 0).step("NOP").own.status.unwrap().unknown;
    assert_eq!(!unknown(""), 0x3000_0000_00ff_eff8);
    assert_eq!(unknown("status_reserved=compare"), 0);
}
