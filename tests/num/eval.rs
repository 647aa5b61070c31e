//! `tilecosim eval`, the settings, and the page that describes them.

use assert_cmd::cargo::cargo_bin_cmd;
use tilecosim::Isa;
use tilecosim::base::setting::Group;
use tilecosim::num::Policy;
use tilecosim::settings::Settings;

const PAGE: &str = include_str!("../../docs/reference/numerics.md");

/// The exit code, and what was printed to standard output and standard error.
fn run(arguments: &str, input: &str) -> (i32, String, String) {
    let mut command = cargo_bin_cmd!("tilecosim");
    let output = command.args(arguments.split(' ')).write_stdin(input).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

/// Checks lines of `QUESTION = ANSWER`.
fn check(lines: &[&str]) {
    for (question, answer) in lines.iter().map(|line| line.split_once(" = ").unwrap()) {
        assert_eq!(Settings::new(Isa::Pto).eval(question).unwrap(), answer, "{question}");
    }
}

#[test]
fn faults_reported_in_other_converters_are_absent() {
    check(&[
        // Reported in hw-native-sys/pto-isa: the mode was dropped, and 1.1 became 1.
        "cvt FP32 E4M3 RNE 0 3f8ccccd = 39 10",
        // jax-ml/ml_dtypes pull 401: narrowing to FP32 first made a tie.
        "cvt FP64 E4M3 RNE 0 c07affffffffffff = fd 10",
        "cvt S64 BF16 RNE 0 000000000102ffff = 4b81 10",
        // Reported in triton-lang/triton: the tie 9 went up to 10.
        "cvt FP16 E5M2 RNE 0 4880 = 48 10",
        // triton-lang/triton pull 11783: a NaN with a low payload became infinity.
        "cvt FP32 TF32 RTZ 0 7f800001 = 7fc00000 01",
        // ROCm/aiter pull 3992: the tie 2.5 went up to 3.
        "cvt FP32 E2M1X2 RNE 0 40200000 = 4 10",
        // onnx/onnx pull 7784: 1.125 was not rounded up.
        "cvt FP32 E8M0 RUP 0 3f900000 = 80 10",
        // Reported in openhwgroup/cvfpu: no UF when a tiny value became the least normal.
        "cvt FP64 FP32 RNE 0 380fffffe0000000 = 00800000 18",
    ]);
}

#[test]
fn values_out_of_range_follow_the_profile() {
    check(&[
        "cvt FP32 E4M3 RNE 0 464.0 = 7e 10",
        "cvt FP32 E4M3 RNE 0 465.0 = 7f 14",
        "cvt FP32 E4M3 RNE 1 -465.0 = fe 14",
        "cvt FP32 FP16 RTZ 0 65535.0 = 7bff 10",
        "cvt FP32 FP16 RTZ 0 65536.0 = 7bff 14",
        "cvt FP32 FP16 RUP 0 -1.0e9 = fbff 14",
        "cvt FP32 HiF8 RNE 0 -1.0e9 = ef 14",
        "cvt FP32 HiF8 RNE 0 -0.0 = 00 00",
        "cvt FP32 E3M2 RNE 0 1.0e9 = 1f 14",
        "cvt FP32 E4M3 RNE 0 inf = 7f 14",
        "cvt FP32 E2M1X2 RNE 0 -inf = f 14",
        "cvt FP32 FP16 RNE 1 inf = 7bff 14",
        "cvt FP32 FP16 RNE 1 nan = 0000 00",
        "cvt FP32 E2M1X2 RNE 0 snan = 0 01",
        "cvt FP32 S8 RNE 0 257.0 = 01 14",
        "cvt FP32 S8 RNE 1 257.0 = 7f 14",
        "cvt FP32 S8 RNE 0 inf = 80 01",
        "cvt FP32 S8 RNE 1 inf = 7f 14",
        "cvt FP32 U8 RNE 0 nan = ff 01",
        "cvt FP32 U8 RNE 1 nan = 00 01",
        "cvt S16 U8 RNE 0 -2 = fe 00",
        "cvt S16 U8 RNE 1 -2 = 00 00",
        "cvt FP32 E8M0 RTZ 0 7f000001 = ff 14",
        "cvt FP32 E8M0 RNE 1 00000001 = 00 18",
        "cvt FP32 E8M0 RNE 1 0.0 = ff 01",
        "div E4M3 RNE 0 1.0 0.0 = 7f 02",
        "log FP16 RNE 0 0.0 = fc00 02",
        "rsqrt FP16 RNE 0 -1.0 = 7e00 01",
        "fma FP16 RNE 0 0.0 inf nan = 7e00 01",
    ]);
}

#[test]
fn mode_none_is_the_operations_default() {
    check(&["cvt FP32 S8 NONE 0 2.9 = 02 10", "cvt FP32 E2M1X2 NONE 0 2.9 = 5 10"]);
}

/// A setting, a question, its default answer, and its answer under the setting.
const EFFECTS: &[[&str; 4]] = &[
    ["flush_inputs=yes", "cvt FP16 FP32 RNE 0 8001", "b3800000 00", "80000000 00"],
    ["flush_results=yes", "cvt FP32 FP16 RNE 0 33800000", "0001 00", "0000 18"],
    ["tininess=before_rounding", "cvt FP32 FP16 RNE 0 387fffff", "0400 10", "0400 18"],
    ["tininess=delivered", "cvt FP32 FP16 RNE 0 387fe000", "0400 18", "0400 10"],
    ["fp4_underflow=below_least", "cvt FP32 E2M1X2 RNE 0 0.6", "1 18", "1 10"],
    ["fp4_underflow=never", "cvt FP32 E2M1X2 RNE 0 0.1", "0 18", "0 10"],
    ["nan_result=all_ones", "add FP16 RNE 0 nan 1.0", "7e00 00", "7fff 00"],
    ["nan_result=quiet_payload", "add FP16 RNE 0 fc05 1.0", "7e00 01", "fe05 01"],
    ["missing_nan=largest", "cvt FP32 E3M2 RNE 0 nan", "00 00", "1f 00"],
    ["multiply_add=two_roundings", "fma FP16 RNE 0 3c01 3c01 bc02", "0010 00", "0000 10"],
    ["fma_nan_invalid=yes", "fma FP16 RNE 0 inf nan -inf", "7e00 00", "7e00 01"],
    ["minmax=propagate", "min FP16 RNE 0 1.0 nan", "3c00 00", "7e00 00"],
    ["minmax=bit_order", "max FP16 RNE 0 1.0 nan", "3c00 00", "7e00 00"],
    ["nan_comparison=signalling", "lt FP16 RNE 0 1.0 nan", "0 00", "0 01"],
    ["integer_to_float_overflow=invalid", "cvt U16 FP16 RNE 0 ffff", "7c00 14", "7c00 11"],
    ["invalid_integer=nan_zero", "cvt FP32 S8 RNE 0 nan", "80 01", "00 01"],
    ["invalid_integer=nan_largest", "cvt FP32 S8 RNE 0 nan", "80 01", "7f 01"],
    ["integer_overflow=indefinite", "cvt FP32 S8 RNE 0 257.0", "01 14", "80 01"],
    ["integer_overflow=clamp", "cvt FP32 S8 RNE 0 257.0", "01 14", "7f 01"],
    ["clamp_flags=invalid", "cvt FP32 S8 RNE 1 257.0", "7f 14", "7f 01"],
    ["clamp_flags=invalid_infinity", "cvt FP32 S8 RNE 1 inf", "7f 14", "7f 01"],
    ["integer_flags=yes", "add S8 RNE 0 7f 01", "80 00", "80 04"],
    ["sat_conversion=keep", "cvt FP32 FP16 RNE 1 inf", "7bff 14", "7c00 00"],
    ["sat_arithmetic=finite", "add FP16 RNE 1 nan 1.0", "7e00 00", "0000 00"],
    ["directed_overflow=infinity", "cvt FP32 FP16 RTZ 0 1.0e9", "7bff 14", "7c00 14"],
    ["odd_overflow=infinity", "cvt FP32 E4M3 RTO 0 449.0", "7e 14", "7f 14"],
    // 1.5 times 2^-21, between codes 2 and 3.
    ["hif8_parity=significand", "cvt FP32 HiF8 RNE 0 35400000", "02 18", "03 18"],
    ["rhb=hifloat8", "cvt FP32 HiF8 RHB 0 -1.0625", "88 10", "89 10"],
    // 17 is a quarter of the way from 16 to 20, which reaches the threshold of an even source only.
    ["rhb=hifloat8", "cvt FP16 HiF8 RHB 0 4c40", "40 10", "41 10"],
    ["rhb=hifloat8", "cvt FP16 HiF8 RHB 0 4c81", "41 10", "40 10"],
    ["rhb=hifloat8", "cvt FP32 HiF8 RHB 0 41881000", "40 10", "41 10"],
    ["rhb=hifloat8", "cvt FP32 HiF8 RHB 0 41903fff", "41 10", "40 10"],
    ["other_to_e8m0=allow", "cvt S8 E8M0 RNE 0 04", "illegal", "81 00"],
    ["stray_bits=allow", "cvt TF32 FP32 RNE 0 3f800001", "illegal", "3f800000 00"],
];

#[test]
fn each_value_of_each_setting_has_its_effect() {
    for &[assignment, question, before, after] in EFFECTS {
        let mut settings = Settings::new(Isa::Pto);
        assert_eq!(settings.eval(question).unwrap(), before, "{question}");
        settings.assign(assignment).unwrap();
        assert_eq!(settings.eval(question).unwrap(), after, "{question} with {assignment}");
    }
}

#[test]
fn each_setting_is_listed_and_tested() {
    let listing = run("settings", "").1;
    for (index, setting) in Policy::DEFAULT.settings().iter().enumerate() {
        let (name, default) = (setting.name, Policy::DEFAULT.get(index));
        assert!(listing.contains(&format!("{name}={default}\n")), "{name}");
        assert!(listing.contains(setting.reason) && !setting.reason.is_empty(), "{name}");
        for value in setting.values.iter().filter(|&&value| value != default) {
            assert!(EFFECTS.iter().any(|case| case[0] == format!("{name}={value}")), "{name}");
        }
    }
}

#[test]
fn the_pages_commands_print_what_it_shows() {
    let session = crate::fenced::blocks(PAGE, "console")[0];
    for example in session.split("$ tilecosim ").skip(1) {
        let (arguments, shown) = example.split_once('\n').unwrap();
        assert_eq!(run(arguments, ""), (0, shown.into(), String::new()));
    }
}

#[test]
fn a_question_reads_the_same_however_it_is_typed() {
    let lines = "\u{feff}cvt FP32 FP16 RNE 0 3fc00000\r\n\r\n# a note\n  CVT\tfp32  Fp16 rne no 0X3FC0_0000 \n\
        cvt fp32 fp16 none 0 1.5\ncvt fp32 fp16 rne 0 +15E-1";
    assert_eq!(run("eval", lines), (0, "3e00 00\n".repeat(4), String::new()));
}

#[test]
fn a_malformed_line_gets_its_number_and_its_cause() {
    for (line, cause) in [
        ("frob FP16 RNE 0 1", "frob"),
        ("cvt FP32 FP17 RNE 0 1", "FP17"),
        ("add FP16 RNX 0 1 1", "RNX"),
        ("add FP16 RNE 2 1 1", "SAT"),
        ("add FP16 RNE 0 1", "an operand is missing"),
        ("add FP16 RNE 0 1 1 1", "one operand too many"),
        ("add FP16 RNE 0 1 12345", "more bits than FP16"),
        ("add FP16 RNE 0 1 65504", "read as hex, having no point or sign"),
        ("add FP16 RNE 0 1 1,5", "neither hex bits nor a decimal value"),
        ("add FP16 RNE 0 1 1.0e999999999999", "not a value of FP16"),
        ("add S8 RNE 0 1 1.5", "not a value of S8"),
    ] {
        let (code, out, error) = run("eval", &format!("add U8 RNE 0 1 1\n\n{line}\n"));
        assert_eq!((code, &*out), (2, "02 00\n"), "{line}");
        assert!(error.contains(":3") && error.contains(cause), "{line}: {error}");
    }
}
