//! What each value of each setting does.

use super::*;

const SNAN: u64 = 0x7d01;
const ONE: u64 = 0x3c00;

/// The settings, the operation, CTRL, the inputs, the result and STATUS.
type Case = (&'static str, &'static str, u64, &'static [u64], u64, u64);

#[rustfmt::skip]
const CASES: &[Case] = &[
    ("subnormals=keep", "VMUL.f16", 0, &[0x8001, 0x7000], 0x9000, 0),
    ("subnormals=flush_inputs", "VMUL.f16", 0, &[0x8001, 0x7000], 0x8000, 0),
    ("subnormals=flush_inputs", "VMUL.f16", 0, &[0x0400, 0x3800], 0x0200, 0),
    ("subnormals=flush_outputs", "VMUL.f16", 0, &[0x8400, 0x3800], 0x8000, 1 << 6),
    ("subnormals=flush_both", "VCONV.f322s32.c", 0, &[1], 0, 0),
    ("nan_result=all_ones", "VADD.f16", KEEP, &[ONE, SNAN], 0x7fff, 1 << 14),
    ("nan_result=quiet_payload", "VADD.f16", KEEP, &[ONE, SNAN], 0x7f01, 1 << 14),
    ("nan_result=quiet_payload", "VCONV.f162f32", 0, &[0x8000 | SNAN], 0xffe0_2000, 1 << 14),
    ("nan_result=ieee_default", "VDIV.f32", 0, &[0, 0], 0x7fc0_0000, 0),
    ("snan=flag snan_bit=12", "VADD.f16", 0, &[ONE, SNAN], 0, 1 << 14 | 1 << 12),
    ("snan=flag snan_bit=12", "VADD.f16", 0, &[ONE, 0x7e00], 0, 1 << 14),
    ("wrap_8bit=no", "VCONV.f162s8.z", WRAP, &[0x5a46], 127, 1 << 5),
    ("wrap_extremes=specials_clamp", "VCONV.f322s32.z", WRAP, &[0x7000_0000], 0, 1 << 5),
    ("wrap_extremes=specials_clamp", "VCONV.f322s64.z", WRAP, &[0x5fc0_0000], 1 << 63, 1 << 5),
    ("wrap_extremes=via_s64", "VCONV.f322s32.z", WRAP, &[0x7000_0000], 0xffff_ffff, 1 << 5),
    ("wrap_extremes=via_s64", "VCONV.f322s32.z", WRAP, &[0xff80_0000], 0, 1 << 14),
    ("wrap_extremes=all_clamp", "VCONV.f322s32.z", WRAP, &[0x7000_0000], 0x7fff_ffff, 1 << 5),
    ("directed_overflow=ieee", "VCONV.f322f16.z", KEEP, &[0x4780_0000], 0x7bff, 1 << 5),
    ("directed_overflow=infinity", "VCONV.f322f16.z", KEEP, &[0x4780_0000], 0x7c00, 1 << 5),
    ("directed_overflow=infinity", "VCONV.f322f16.z", 0, &[0x4780_0000], 0x7bff, 1 << 5),
    ("zero_sign=ieee", "VCONV.f322f32.z", 0, &[0xbe80_0000], 0x8000_0000, 0),
    ("zero_sign=positive", "VCONV.f322f32.z", 0, &[0xbe80_0000], 0, 0),
    ("zero_sign=positive", "VCONV.f162f32", 0, &[0x8000], 0, 0),
    ("minmax=propagate", "VMIN.f16", KEEP, &[ONE, 0x7e00], 0x7fff, 1 << 14),
    ("minmax=bit_order", "VMAX.f16", KEEP, &[ONE, 0xfe00], ONE, 1 << 14),
    ("minmax=ignore_nan", "VMAX.f16", KEEP, &[0x7e00, ONE], ONE, 1 << 14),
    ("shift_past_width=modulo", "VSHL.u16", 0, &[1, 17], 2, 0),
    ("scalar_conv=as_vector", "CONV.f322f16", KEEP, &[0x4780_0000], 0x7c00, 1 << 5 | AT_PC),
    ("scalar_conv=always_saturate", "CONV.f322f16", KEEP, &[0x4780_0000], 0x7bff, 1 << 5 | AT_PC),
    ("insert_result=unchanged", "INSERT.reg", 0, &[5, 0xff, 60, 7], 5, 1 << 60 | AT_PC),
    ("insert_imm_test=whole_field", "INSERT.imm", 0, &[0, 1, 57], 1 << 57, 1 << 60 | AT_PC),
    ("vector_status=as_scalar", "VADD.f16", 0, &[ONE, SNAN], 0, 1 << 13),
    ("vector_status=none", "VADD.f16", 0, &[ONE, SNAN], 0, 0),
    ("status_pc_field=all", "VADD.s16", 0, &[0x7fff, 1], 0x8000, 1 << 5 | AT_PC),
    ("scalar_flags=none", "SUB.u64", 0, &[0, 1], u64::MAX, 0),
    ("convert_flags=clamped_only", "VCONV.s322s16", WRAP, &[0x1_0001], 1, 0),
    ("convert_flags=clamped_only", "VCONV.s322s16", 0, &[0x1_0001], 0x7fff, 1 << 5),
    ("convert_flags=none", "VCONV.s322s16", 0, &[0x1_0001], 0x7fff, 0),
    ("scalar_ne_nan=false", "CMP.NE.f32", 0, &[0x7fc0_0000, 0], 0, 1 << 13 | AT_PC),
    ("scalar_ne_nan=true", "CMP.NE.f32", 0, &[0x7fc0_0000, 0], 1, 1 << 13 | AT_PC),
    ("multiply_add=two_roundings", "VMLA.f16", 0, &[0x3c10, 0x3c10, 0xbc00], 0x2800, 0),
    ("multiply_add=fused", "VMLA.f16", 0, &[0x3c10, 0x3c10, 0xbc00], 0x2808, 0),
    ("underflow=to_zero", "VMUL.f16", 0, &[0x0401, 0x1200], 1, 0),
    ("underflow=below_subnormal", "VMUL.f16", 0, &[0x0401, 0x1200], 1, 1 << 6),
    ("underflow=below_subnormal", "VMUL.f16", 0, &[0x0401, 0x3800], 0x0200, 0),
    ("underflow=ieee", "VMUL.f16", 0, &[0x0401, 0x3800], 0x0200, 1 << 6),
    ("deq_rounding=once", "VCONV.deq", 0, &[0x0100_2001, 0x0400], 0x6401, 0),
    ("deq_offset=signed", "VCONV.deqs162b8.l", 0, &[5, 0x7fe0_3f80_0000], 4, 0),
    ("deq_offset=unsigned", "VCONV.deqs162b8.l", 0, &[5, 0x7fe0_3f80_0000], 127, 1 << 5),
    // 2.5 + 2^-11 is 2.5 in f16, which is a tie.
    ("fused_rounding=via_f16", "VADDRELUCONV.f162s8", 0, &[0x4100, 0x1000], 2, 0),
    ("fused_rounding=once", "VADDRELUCONV.f162s8", 0, &[0x4100, 0x1000], 3, 0),
    // (1 + 2^-10) * (2.5 - 2^-9) is 2.5005.
    ("fused_rounding=via_f16", "VMULCONV.f162u8", 0, &[0x3c01, 0x40ff], 2, 0),
    ("fused_rounding=once", "VMULCONV.f162u8", 0, &[0x3c01, 0x40ff], 3, 0),
    ("reluconv_nan=zero", "VSUBRELUCONV.f322f16", KEEP, &[0x7fc0_0000, 0], 0, 1 << 14),
    ("reluconv_nan=as_vconv", "VSUBRELUCONV.f322f16", KEEP, &[0x7fc0_0000, 0], 0x7fff, 1 << 14),
    ("deq_rounding=via_f32", "VCONV.deq", 0, &[0x0100_2001, 0x0400], 0x6400, 0),
];

#[test]
fn each_value_gives_the_answer_that_it_names() {
    for &(changes, op, ctrl, inputs, out, status) in CASES {
        assert_eq!(try_eval(changes, op, ctrl, inputs), Some((out, status)), "{changes}: {op}");
    }
}

#[test]
fn ctrl_reset_takes_a_name_or_a_number() {
    for (change, ctrl) in [("", 0), ("ctrl_reset=bit48", KEEP), ("ctrl_reset=0x3c", 0x3c)] {
        assert_eq!(Bench::new(change, 0).get("CTRL"), ctrl);
    }
}

#[test]
fn status_clear_decides_what_the_next_kernel_finds() {
    for (change, status) in [("status_clear=at_launch", 0), ("status_clear=never", 1 << 5)] {
        let bench = &mut Bench::new(change, 0);
        assert!(c220::is_end(&bench.set("STATUS", 1 << 5).step("END")));
        assert_eq!(bench.get("STATUS"), 1 << 5);
        bench.step("MOV X0, STATUS");
        assert_eq!(bench.get("X0"), status);
    }
}

#[test]
fn vcmp_masked_lane_decides_the_bits_of_disabled_lanes() {
    for (change, mask) in [("vcmp_masked_lane=zero", 0x0f), ("vcmp_masked_lane=unchanged", 0xaf)] {
        let bench = &mut Bench::new(change, TWO_SOURCES);
        bench.set("CMPMASK0", 0xaa).set("MASK0", 0x0f).step("VCMP.EQ.f32 [X1], [X2], X3, MASK");
        assert_eq!(bench.get("CMPMASK0"), mask);
    }
}

#[test]
fn shift_past_width_can_be_an_error() {
    Bench::new("shift_past_width=error", 0).refuses("SHL.b64 X0, X1, #65", "rule V17");
}

#[test]
fn div_sqrt_lets_only_a_float_quotient_be_one_ulp_off() {
    let passes = |setting: &str, line: &str| {
        let mut check = command();
        check.args(["check", "--isa", "c220", "--setting", setting, "--vectors", "-"]);
        check.write_stdin(line).output().unwrap().status.code()
    };
    // 6.0 / 3.0 is 2.0, which is 40000000.
    let float = |result| format!("DIV.f32 0 0 40c00000 40400000 {result} -\n");
    assert_eq!(passes("div_sqrt=correctly_rounded", &float("40000001")), Some(1));
    assert_eq!(passes("div_sqrt=one_ulp", &float("40000001")), Some(0));
    assert_eq!(passes("div_sqrt=one_ulp", &float("40000002")), Some(1));
    assert_eq!(passes("div_sqrt=one_ulp", "DIV.s64 0 0 6 3 3 -\n"), Some(1));
}
