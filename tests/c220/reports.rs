//! Inputs from public reports about the Ascend 910B. Each test names its thread on GitHub.

use super::*;

/// Reported in tile-ai/tilelang-ascend.
#[test]
fn ties_to_even_and_ties_away_differ_on_two_and_a_half() {
    assert_eq!(out("VCONV.f322f32.r", 0, &[0x4020_0000]), float(2.0));
    assert_eq!(out("VCONV.f322f32.a", 0, &[0x4020_0000]), float(3.0));
}

/// Reported in hw-native-sys/pypto-lib.
#[test]
fn a_tie_in_a_cast_to_bf16_shows_the_mode() {
    assert_eq!(out("VCONV.f322bf16.r", 0, &[0x3f80_8000]), 0x3f80);
    assert_eq!(out("VCONV.f322bf16.a", 0, &[0x3f80_8000]), 0x3f81);
}

/// Reported in tile-ai/tilelang-ascend.
#[test]
fn f16_is_rounded_by_way_of_f32_and_never_directly() {
    let refusal = "rule R7: it has no conversion from f16 to f16";
    Bench::new("", ONE_SOURCE).refuses("VCONV.f162f16.r [X0], [X1], X3, MASK", refusal);
    let steps = ["VCONV.f162f32", "VCONV.f322f32.r", "VCONV.f322f16"];
    assert_eq!(steps.iter().fold(0xc480, |value, op| out(op, 0, &[value])), 0xc400);
}

/// Reported in tile-ai/tilelang-ascend.
#[test]
fn a_signed_left_shift_drops_the_sign_bit() {
    assert_eq!(out("VSHL.s16", 0, &[0xaaaa, 1]), 0x5554);
    assert_eq!(try_eval("shl_signed=keep_sign", "VSHL.s16", 0, &[0xaaaa, 1]), Some((0xd554, 0)));
}

/// Reported in DeepLink-org/deeplink.framework.
#[test]
fn infinity_comes_back_as_65504_in_saturation_mode() {
    assert_eq!(out("VCONV.f322f16.r", KEEP, &[0x7f80_0000]), 0x7c00);
    assert_eq!(out("VCONV.f322f16.r", 0, &[0x7f80_0000]), 0x7bff);
}

/// Reported in flagos-ai/FlagTree.
#[test]
fn not_equal_is_false_on_nan() {
    assert_eq!(out("VCMPVS.NE.f32", 0, &[0x7fc0_0000, 0]), 0);
}

/// Reported in tile-ai/tilelang-ascend.
#[test]
fn rsqrt_is_correctly_rounded_and_open_to_a_tolerance() {
    assert_eq!(out("VRSQRT.f32", 0, &[float(2.0)]), 0x3f35_04f3);
    let step = Bench::new("", ONE_SOURCE).step("VRSQRT.f32 [X0], [X1], X3, MASK");
    assert_eq!(
        step.own.operation.unwrap().approximate,
        Some(tilecosim::data::record::Approximate::Rsqrt)
    );
}

/// Reported in triton-lang/triton-ascend.
#[test]
fn the_sign_of_minus_zero_is_lost_by_rounding_and_by_comparing() {
    assert_eq!(out("VCONV.f322f32.r", 0, &[float(-0.0)]), 0);
    assert_eq!(out("VCMPVS.LT.f32", 0, &[float(-0.0), 0]), 0);
    assert_eq!(out("VDIV.f32", 0, &[float(-0.0), float(-1.0)]), 0);
}

/// Reported in hw-native-sys/PTOAS.
#[test]
fn a_conversion_to_s8_saturates_or_wraps_as_ctrl_says() {
    assert_eq!(out("VCONV.f162s8.z", 0, &[0x5a46]), 127);
    assert_eq!(out("VCONV.f162s8.z", WRAP, &[0x5a46]), 0xc8);
}

/// Reported in PaddlePaddle/Paddle.
#[test]
fn a_nan_in_an_enabled_but_unused_lane_sets_status_for_good() {
    let bench = &mut Bench::new("", TWO_SOURCES);
    bench.fill(0x2000, 2, [0x3c00, 0x7e00]).fill(0x3000, 2, [0x3c00]);
    bench.step("VADD.f16 [X0], [X1], [X2], X3, MASK");
    assert_eq!((bench.read(0x1000, 2, 1), bench.get("STATUS")), (vec![0x4000], 1 << 14));
    bench.step("VADD.f16 [X0], [X2], [X2], X3, MASK");
    assert_eq!(bench.get("STATUS"), 1 << 14);
}
