//! `tilecosim gen` as users call it.

use std::fs;

use crate::cli;

#[test]
fn a_seed_always_gives_the_same_program_and_another_seed_another() {
    let folder = tempfile::tempdir().unwrap();
    let text = |seed| cli(folder.path(), &format!("gen --ops TADD --count 5 --seed {seed}")).1;
    let body = |text: String| text.split_once('\n').unwrap().1.to_string();
    assert_eq!(text("16"), text("0x10"));
    assert_ne!(body(text("16")), body(text("17")));
}

#[test]
fn every_format_holds_the_same_program() {
    let folder = tempfile::tempdir().unwrap();
    let ok = |line: &str| {
        let (code, out, error) = cli(folder.path(), line);
        assert_eq!((code, &*error), (0, ""), "{line}");
        out
    };
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    for isa in ["pto-0.58.3", "linx-0.56"] {
        let flags = format!("--isa {isa} --count 8 --ops TADD,TEXP --origin 0x180000000");
        for name in ["a.s", "a.elf", "a.hex", "code.hex --data data.hex"] {
            ok(&format!("gen {flags} -o {name}"));
        }
        for name in ["a.s", "a.elf"] {
            assert_eq!(ok(&format!("asm --isa {isa} {name} --format readmemh")), read("a.hex"));
            ok(&format!("run --isa {isa} {name}"));
        }
        assert!(read("a.hex").starts_with("@180000000\n"));
        assert_eq!(read("code.hex") + &read("data.hex"), read("a.hex"));
    }
}

#[test]
fn c220_code_without_its_data_is_only_instructions() {
    let folder = tempfile::tempdir().unwrap();
    let (code, text, _) = cli(folder.path(), "gen --isa c220 --data data.hex");
    assert_eq!(code, 0);
    assert!(!text.contains("\n.") && !text.contains(':') && text.ends_with("END\n"));
    assert!(fs::read_to_string(folder.path().join("data.hex")).unwrap().starts_with("@0\n"));
}

#[test]
fn bad_options_name_their_cause_and_write_nothing() {
    let folder = tempfile::tempdir().unwrap();
    for (flags, cause) in [
        ("--ops TADX", "`TADX` is not one of these of pto-0.58.3: TMATMUL, "),
        ("--ops TADD,", "an item of the list is empty"),
        ("--ops ACCCVT", "`ACCCVT` is not one of"),
        ("--ops TADD:FP17", "`FP17` is not one of FP64, "),
        ("--ops TAND:FP32,TADD", "`TAND` has no legal case"),
        ("--ops TADD --roundings RTZ --types FP32", "`TADD` has no legal case"),
        ("--isa c220 --types E8M0 --ops VADD", "`VADD` has no legal case"),
        ("--layouts ND2XX", "`ND2XX` is not a layout conversion"),
        ("--count 0", "must be 1 to 10000"),
        ("--count 10000000000", "must be 1 to 10000"),
        ("--seed x", "`x`"),
        ("--origin 2", "multiple of 4"),
        ("--origin 0xfffffffffffffff0", "below 2^62"),
        ("--isa c220 --format elf", "c220 has no public encoding"),
        ("--isa c220 --tile-bytes 128", "c220 has no tiles"),
        ("--isa c220 --ops VMLA:FP32 --count 400", "lower --count"),
        ("--ops TADD --setting tile_capacity=128", "(setting tile_capacity)"),
        ("--data a.s", "the same file"),
    ] {
        let (code, _, error) = cli(folder.path(), &format!("gen -o a.s {flags}"));
        assert!(code == 2 && error.contains(cause), "{flags}: {error}");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}

#[test]
fn names_are_taken_as_users_type_them() {
    let folder = tempfile::tempdir().unwrap();
    let text = |flags| cli(folder.path(), &format!("gen --count 4 {flags}"));
    let clean = text("--ops TMATMUL_MX_BIAS:E4M3,TADD --types E4M3,FP32");
    assert_eq!(clean.0, 0);
    assert_eq!(text("--ops 'tmatmulmx.bias: e4m3, tadd' --types 'e4m3, fp32'"), clean);
    assert_eq!(text("--ops TADD --ops TMATMUL_MX_BIAS:E4M3 --types FP32 --types E4M3"), clean);
}
