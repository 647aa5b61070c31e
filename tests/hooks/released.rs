//! What users wrote against the first release still builds and gives the same verdicts. The files in
//! `tests/released` are that release's own, and are never edited.

use std::fs;
use std::process::Command;

use crate::bench::{json, json_lines};
use crate::native::{build_bench, functions, libraries, output, run_c_with};

#[test]
fn the_released_c_example_links_each_library_and_catches_its_mismatch() {
    for shared in [false, true] {
        let folder = run_c_with("tests/released", "tests/released/lockstep.c", shared);
        let mismatches = json_lines(&folder.path().join("out/mismatches.jsonl"));
        assert_eq!(mismatches[0]["causes"][0]["cause"], "rounding=RNA");
    }
}

#[test]
fn every_released_function_and_constant_is_unchanged() {
    // C refuses a second declaration or definition that differs from the first.
    let both = "#include \"tests/released/tilecosim.h\"\n#undef TILECOSIM_H\n\
                #include \"include/tilecosim.h\"\n";
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("both.c");
    fs::write(&source, both).unwrap();
    output(Command::new("cc").args(["-I.", "-Werror", "-fsyntax-only"]).arg(source));

    let released = fs::read_to_string("tests/released/tilecosim.h").unwrap();
    let current = fs::read_to_string("include/tilecosim.h").unwrap();
    for definition in released.lines().filter(|line| line.starts_with("#define")) {
        assert!(current.lines().any(|line| line == definition), "{definition}");
    }
    let library = libraries().join("libtilecosim.so");
    let exported = output(Command::new("nm").args(["-D", "--defined-only"]).arg(&library));
    for name in functions(&released) {
        assert!(exported.contains(&format!(" T tilecosim_{name}\n")), "{name}");
    }
    let headers = output(Command::new("objdump").arg("-p").arg(library));
    assert!(headers.lines().any(|line| line.split_whitespace().eq(["SONAME", "libtilecosim.so"])));
}

#[test]
fn the_released_systemverilog_bench_catches_its_bug() {
    let folder = tempfile::tempdir().unwrap();
    let shipped = ["pkg", "if_pkg", "if", "checker"].map(|name| format!("sv/tilecosim_{name}.sv"));
    let own = ["core", "tb", "probe"].map(|name| format!("tests/released/tiny_{name}.sv"));
    let bench = build_bench(folder.path(), "tiny_tb", &[&shipped[..], &own].concat());

    let mut assemble = Command::new(env!("CARGO_BIN_EXE_tilecosim"));
    assemble.args(["asm", "tests/released/program.s", "--output"]);
    output(assemble.arg(folder.path().join("program.hex")));
    assert!(!Command::new(bench).current_dir(&folder).output().unwrap().status.success());

    let out = folder.path().join("tilecosim-out");
    assert_eq!(json(&out.join("result.json"))["reason"], "tile");
    let mismatch = &json_lines(&out.join("mismatches.jsonl"))[0];
    assert_eq!((&mismatch["step"], &mismatch["cycle"]), (&11.into(), &12.into()));
    assert_eq!(mismatch["causes"][0]["cause"], "rounding=RNA");
}
