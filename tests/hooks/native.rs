//! The libraries from plain C and from SystemVerilog. `VERILATOR` names the simulator.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::bench::{json, json_lines};

/// Where cargo put the libraries that this test was built with.
pub fn libraries() -> PathBuf {
    std::env::current_exe().unwrap().parent().unwrap().into()
}

#[track_caller]
pub fn output(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|cause| panic!("{command:?}: {cause}"));
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{command:?}: {}\n{text}", output.status);
    text
}

/// Builds a C program and runs it in a new folder. The library itself must print nothing.
pub fn run_c(source: &str, shared: bool) -> tempfile::TempDir {
    run_c_with("include", source, shared)
}

/// The same, with the header that is in the folder `include`.
pub fn run_c_with(include: &str, source: &str, shared: bool) -> tempfile::TempDir {
    let (folder, libraries) = (tempfile::tempdir().unwrap(), libraries());
    let program = folder.path().join("program");
    let mut cc = Command::new("cc");
    cc.args(["-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic", "-I", include, source, "-o"]);
    cc.arg(&program).arg(libraries.join(if shared { "libtilecosim.so" } else { "libtilecosim.a" }));
    cc.arg(format!("-Wl,-rpath,{}", libraries.display()));
    output(cc.args(["-lpthread", "-ldl", "-lm"]));
    assert_eq!(output(Command::new(program).current_dir(&folder)), "");
    folder
}

#[test]
fn plain_c_links_each_library_and_catches_a_mismatch() {
    for shared in [false, true] {
        let folder = run_c("examples/lockstep.c", shared);
        let mismatches = json_lines(&folder.path().join("out/mismatches.jsonl"));
        assert_eq!(mismatches[0]["causes"][0]["cause"], "rounding=RNA");
    }
}

#[test]
fn two_instances_run_on_two_threads() {
    let folder = run_c("tests/hooks/c/threads.c", true);
    let result = |name: &str| json(&folder.path().join(name).join("result.json"));
    assert_eq!([&result("good")["verdict"], &result("bad")["verdict"]], ["pass", "fail"]);
    assert_eq!([&result("good")["steps"], &result("bad")["steps"]], [20_000, 15_000]);
}

#[test]
fn bad_arguments_get_a_status_and_a_message() {
    run_c("tests/hooks/c/arguments.c", false);
}

#[test]
fn the_callers_floating_point_environment_changes_nothing() {
    run_c("tests/hooks/c/environment.c", true);
}

const PACKAGE_BENCH: [&str; 2] = ["sv/tilecosim_pkg.sv", "tests/hooks/sv/package_tb.sv"];

fn verilator_of(folder: &Path, top: &str, sources: &[impl AsRef<OsStr>]) -> Command {
    let mut command = Command::new(std::env::var("VERILATOR").unwrap_or("verilator".into()));
    command.arg("--Mdir").arg(folder).args(["--prefix", "Vtop", "--top-module", top]).args(sources);
    command
}

fn verilator(folder: &Path) -> Command {
    verilator_of(folder, "package_tb", &PACKAGE_BENCH)
}

/// Builds a bench in `folder`, and gives its executable.
pub fn build_bench(folder: &Path, top: &str, sources: &[impl AsRef<OsStr>]) -> PathBuf {
    let mut translate = verilator_of(folder, top, sources);
    translate.args(["--cc", "--exe", "--main", "--timing"]);
    output(translate.arg(libraries().join("libtilecosim.a")));
    let tools = ["CXX=c++", "LINK=c++", "AR=ar", "OPT_FAST=-O0", "OPT_GLOBAL=-O0"];
    let mut make = Command::new("make");
    output(make.env_remove("MAKEFLAGS").arg("-C").arg(folder).args(["-f", "Vtop.mk"]).args(tools));
    folder.join("Vtop")
}

/// The names that follow `tilecosim_` and precede `(`.
pub fn functions(header: &str) -> Vec<&str> {
    let lines = header.lines().filter(|line| !line.trim_start().starts_with("//"));
    let names = lines.filter_map(|line| Some(line.split_once("tilecosim_")?.1.split_once('(')?.0));
    let mut names: Vec<_> = names.collect();
    names.sort_unstable();
    names
}

#[test]
fn the_systemverilog_imports_are_the_headers_functions() {
    let folder = tempfile::tempdir().unwrap();
    output(verilator(folder.path()).arg("--dpi-hdr-only"));
    let imported = fs::read_to_string(folder.path().join("Vtop__Dpi.h")).unwrap();
    let declared = fs::read_to_string("include/tilecosim.h").unwrap();
    assert_eq!(functions(&imported), functions(&declared));
    assert!(functions(&declared).len() > 30);

    // C++ refuses two `extern "C"` declarations of one name that differ.
    let root = output(verilator(folder.path()).args(["--getenv", "VERILATOR_ROOT"]));
    let mut cxx = Command::new("c++");
    cxx.arg(format!("-I{}/include/vltstd", root.trim()))
        .arg("-include")
        .arg(folder.path().join("Vtop__Dpi.h"));
    output(cxx.args(["-fsyntax-only", "-xc++", "include/tilecosim.h"]));

    let package = fs::read_to_string("sv/tilecosim_pkg.sv").unwrap();
    let constants = |text: &str, lead: &str| -> Vec<String> {
        let lines = text.lines().filter_map(|line| line.trim().strip_prefix(lead));
        lines
            .map(|line| line.replace(" =", "").replace(';', ""))
            .filter(|line| line != "H")
            .collect()
    };
    assert_eq!(
        constants(&package, "localparam int TILECOSIM_"),
        constants(&declared, "#define TILECOSIM_")
    );
}

#[test]
fn the_systemverilog_class_chunks_arrays_and_reaches_every_hook() {
    let folder = tempfile::tempdir().unwrap();
    let program = build_bench(folder.path(), "package_tb", &PACKAGE_BENCH);
    let run = |plusarg: &str| {
        let mut bench = Command::new(&program);
        bench.current_dir(&folder).arg(plusarg);
        bench
    };
    assert!(output(&mut run("+tilecosim_test=it's a \"test\"")).contains("every check held"));
    let result = json(&folder.path().join("tilecosim-out/result.json"));
    assert_eq!([&result["verdict"], &result["test"]], ["pass", "it's a \"test\""]);

    let misspelt = run("+tilecosim_max_error=2").output().unwrap();
    assert!(!misspelt.status.success());
    assert!(String::from_utf8_lossy(&misspelt.stdout).contains("unknown option `max_error`"));
}
