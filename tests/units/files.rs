//! Vector files as users save them, and as they get them wrong.

use std::io::Write;

use crate::Folder;

const CLEAN: &str = "# preset=riscv\n\
                     cvt FP32 S8 RTZ 0 7fc00000 7f 01\n\
                     add FP16 RNE 0 3c00 4000 4200 -\n\
                     lt FP16 RNE 0 3c00 4000 - 00\n\
                     dot FP16 FP32 00000000 4000 4200 40c00000 00\n\
                     mul FP16 RNE 0 3c00 003c 003d 00\n";

#[test]
fn any_spelling_gives_the_same_result() {
    let folder = Folder::new();
    let figures = |lines: &[u8]| {
        let (code, printed) = folder.cli("check --vectors - --out out", lines);
        let result = folder.result();
        assert_eq!(code, 1, "{printed}");
        [&result["steps"], &result["mismatches"], &result["counts"]].map(Clone::clone)
    };
    let clean = figures(CLEAN.as_bytes());
    assert_eq!(clean[..2], [5, 1]);
    assert!(folder.mismatches()[0]["message"].as_str().unwrap().starts_with("line 6: mul FP16"));
    let mut zipped = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    zipped.write_all(CLEAN.as_bytes()).unwrap();
    for other in [
        format!("\u{feff}\n{}", CLEAN.replace('\n', " \r\n\r\n")).into_bytes(),
        CLEAN.to_uppercase().replace(' ', "\t ").into(),
        CLEAN
            .replace("# ", "#from run 3, ")
            .replace("4200 -", "0x4200 - # a comment\n# more")
            .into(),
        CLEAN
            .replace("3c00 003c 003d 00", "0x3c00 0x3c 0x3d 0x0")
            .replace("40c00000", "0040c0_0000")
            .into(),
        zipped.finish().unwrap(),
    ] {
        assert_eq!(figures(&other), clean);
    }
    assert_eq!(folder.check(CLEAN, "--setting invalid_integer=nan_zero")["mismatches"], 2);
}

#[test]
fn a_malformed_line_gives_its_number_and_leaves_no_pass() {
    for (line, words) in [
        ("add FP16 RNE 0 3c00 4000 4200", "an operand is missing"),
        ("add FP16 RNE 0 3c00 4000 4000 4200 00", "one operand too many"),
        ("add FP17 RNE 0 3c00 4000 - -", "`FP17` is not one of"),
        ("add FP16 RNE 0 3c00 4000 3.0 00", "the result: `3.0` is neither hex bits nor -"),
        ("add FP16 RNE 0 3c00 4000 14200 00", "the result has more than 16 bits"),
        ("add FP16 RNE 0 3c00 4000 4200 20", "the flags have more than 5 bits"),
        ("add FP16 RNE 0 3c00 4000 4200 10000000000000000", "more than 64 bits"),
        ("sqrt S8 RNE 0 04 02 00", "is illegal"),
        ("4200", "a line is a question, its result and its flags"),
    ] {
        let folder = Folder::new();
        let good = "add FP16 RNE 0 3c00 4000 4200 00\n";
        assert_eq!(folder.check(good, "")["verdict"], "pass");
        let (code, printed) =
            folder.cli("check --vectors - --out out", format!("{good}\n{line}\n{good}"));
        assert!(
            code == 2 && printed.contains("standard input:3: ") && printed.contains(words),
            "{printed}"
        );
        assert_eq!(folder.result()["verdict"], "fail");
    }
    let (code, printed) = Folder::new().cli("check --vectors -", "# tinyness=before_rounding\n");
    assert!(
        code == 2 && printed.contains("input:1: ") && printed.contains("`tinyness`"),
        "{printed}"
    );
    assert_eq!(Folder::new().cli("check --vectors - --isa linx-0.56", "# isa=c220\n").0, 2);
}

#[test]
fn a_file_that_observes_nothing_fails() {
    for lines in ["", "# preset=riscv\n\n", "add FP16 RNE 0 3c00 4000 - -\nsqrt S8 RNE 0 04 - -\n"]
    {
        assert_eq!(Folder::new().check(lines, "")["reason"], "nothing_compared");
    }
    assert_eq!(Folder::new().check("add FP16 RNE 0 3c00 4000 - 00", "")["verdict"], "pass");
}

#[test]
fn unknown_digits_are_a_mismatch_even_where_they_look_like_a_prefix() {
    for answer in ["xxxx 00", "003Z 00", "0x3c 00", "003c 0x"] {
        let result = Folder::new().check(&format!("mul FP16 RNE 0 3c00 003c {answer}"), "");
        assert!(result["findings"][0]["wrong"].as_str().unwrap().starts_with("X or Z"), "{result}");
    }
}

#[test]
fn c220_lines_have_status_in_place_of_flags() {
    let lines = "# isa=c220\nADD.s64 0 0 28 2 2a 0\nVADD.f16 0 0 3c00 4000 4200 0\n";
    assert_eq!(Folder::new().check(lines, "")["verdict"], "pass");
    let result = Folder::new().check(&lines.replace("4200", "4201"), "");
    assert_eq!(result["findings"][0]["operation"], "VADD");
}

#[test]
fn testfloats_columns_have_their_flags_in_the_other_order() {
    let folder = Folder::new();
    // 1/3 is inexact, 1/0 divides by zero, and 0/0 is invalid.
    let columns = "3F800000 40400000 3EAAAAAA 01\n3F800000 00000000 7F800000 08\n00000000 00000000 7FC00000 10\n";
    assert_eq!(folder.check(columns, "--testfloat f32_div --roundings RTZ")["verdict"], "pass");
    assert_eq!(folder.check(columns, "--testfloat f32_div")["mismatches"], 1);
    let written = folder.generate("--testfloat f32_div --roundings RTZ");
    assert!(columns.lines().skip(1).all(|line| written.lines().any(|written| written == line)));
    for flags in
        ["--testfloat div", "--testfloat f32_div --roundings RNE,RTZ", "--testfloat f128_add"]
    {
        assert_eq!(folder.cli(&format!("gen --vectors {flags}"), "").0, 2, "{flags}");
    }
}

/// The most memory, in KiB, that `check` has held once it has read this many lines.
#[cfg(target_os = "linux")]
fn peak_after(lines: u32) -> u64 {
    use std::process::{Command, Stdio};
    let mut command = Command::new(env!("CARGO_BIN_EXE_tilecosim"));
    command.args(["check", "--vectors", "-"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut input = std::io::BufWriter::new(child.stdin.take().unwrap());
    for index in 0..lines {
        // Every other line is wrong.
        let value = 0x3f80_0000 + index;
        writeln!(input, "cvt FP32 BF16 RTZ 0 {value:x} {:x} -", (value >> 16) + index % 2).unwrap();
    }
    input.flush().unwrap();
    let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    drop(input);
    let printed = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    assert!(
        printed.contains(&format!("mismatches {},", lines / 2)) && printed.lines().count() < 20
    );
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    peak.trim().trim_end_matches(" kB").parse().unwrap()
}

#[test]
#[cfg(target_os = "linux")]
fn a_million_lines_take_no_more_memory_than_a_fifth_of_them() {
    let (few, many) = (peak_after(200_000), peak_after(1_000_000));
    println!("{few} KiB, then {many} KiB");
    assert!(many < few + 1024, "{few} KiB, then {many} KiB");
}
