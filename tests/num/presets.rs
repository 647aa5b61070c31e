//! Presets, against what each convention's manual says.

use tilecosim::Isa;
use tilecosim::cosim::Options;
use tilecosim::settings::{Preset, Settings};

/// Checks lines of `QUESTION = ANSWER` under a preset that is given as a bench gives it.
fn check(preset: &str, lines: &[&str]) {
    let settings = Options::parse(&format!("preset={preset}")).unwrap().settings;
    for (question, answer) in lines.iter().map(|line| line.split_once(" = ").unwrap()) {
        assert_eq!(settings.eval(question).unwrap(), answer, "{preset}: {question}");
    }
}

#[test]
fn each_convention_gives_its_own_answers() {
    check(
        "riscv",
        &[
            "cvt FP32 S32 RTZ 0 nan = 7fffffff 01",
            "cvt FP32 S32 RTZ 0 -inf = 80000000 01",
            "cvt FP32 U32 RTZ 0 -1.0 = 00000000 01",
            "cvt FP32 S8 RNE 0 127.5 = 7f 01",
            "cvt S32 FP16 RNE 0 +70000 = 7c00 14",
            "lt FP32 RNE 0 nan 1.0 = 0 01",
            "eq FP32 RNE 0 nan 1.0 = 0 00",
        ],
    );
    check(
        "cvfpu",
        &[
            "cvt S32 FP16 RNE 0 +70000 = 7c00 11",
            "cvt S32 FP16 RTZ 0 -70000 = fbff 11",
            "cvt FP32 FP16 RNE 0 70000.0 = 7c00 14",
            "cvt FP32 S32 RTZ 0 nan = 7fffffff 01",
        ],
    );
    check(
        "ARM",
        &[
            "cvt FP32 S32 RTZ 0 nan = 00000000 01",
            "cvt FP32 FP16 RNE 0 387fffff = 0400 18",
            "max FP32 RNE 0 nan 1.0 = 7fc00000 00",
        ],
    );
    check(
        "x86",
        &["cvt FP32 S32 RTZ 0 3.0e9 = 80000000 01", "add FP32 RNE 0 7f800123 1.0 = 7fc00123 01"],
    );
}

#[test]
fn every_preset_applies_to_its_targets_and_is_in_the_manual() {
    let page = include_str!("../../docs/reference/settings.md");
    for &isa in Isa::ALL {
        for preset in Preset::all(isa) {
            let mut settings = Settings::new(isa);
            settings.set("preset", preset.name).unwrap();
            let recorded = Settings::recorded(isa, &settings.values()).unwrap();
            assert_eq!(recorded.values(), settings.values());
            assert!(page.contains(&format!("`{}`", preset.name)), "{}", preset.name);
        }
    }
}

#[test]
fn a_later_word_overrides_a_preset_and_a_file_applies_its_preset_first() {
    let words = Options::parse("preset=riscv invalid_integer=nan_zero").unwrap().settings;
    assert_eq!(words.values()["invalid_integer"], "nan_zero");
    assert_eq!(words.values()["integer_overflow"], "clamp");
    let file = tempfile::NamedTempFile::new().unwrap();
    let json = r#"{"format": "tilecosim-settings", "version": 1, "isa": "pto-0.58.3",
        "settings": {"invalid_integer": "nan_zero", "preset": "riscv"}}"#;
    std::fs::write(&file, json).unwrap();
    let mut loaded = Settings::new(Isa::Pto);
    loaded.load(file.path()).unwrap();
    assert_eq!(loaded, words);
}

#[test]
fn an_unknown_preset_is_refused_with_the_known_ones() {
    let message = Options::parse("preset=mips").unwrap_err().to_string();
    assert!(message.starts_with("preset: `mips` is not one of riscv, cvfpu"), "{message}");
    assert!(Options::parse("isa=c220 preset=riscv").is_err());
}
