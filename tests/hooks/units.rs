//! The calls of a unit bench from C and from SystemVerilog, and their named constants.

use std::fs;
use std::process::Command;

use assert_cmd::cargo::cargo_bin_cmd;
use tilecosim::num::Flags;
use tilecosim::unit::{DType, Op, Rounding};

use crate::bench::json;
use crate::native::{build_bench, run_c};

#[test]
fn each_type_mode_operation_and_flag_has_its_constant() {
    let header = fs::read_to_string("include/tilecosim.h").unwrap();
    let types = DType::ALL.iter().map(|dtype| (dtype.name(), dtype.code()));
    let modes = Rounding::ALL.iter().map(|mode| mode.name()).zip(1..);
    let operations = Op::ALL.iter().map(|op| op.name()).zip(1..);
    let flags = Flags::all().iter_names().map(|(name, flag)| (name, flag.bits()));
    for (name, code) in types.chain(modes).chain(operations).chain(flags) {
        let line = format!("#define TILECOSIM_{} {code}\n", name.to_uppercase());
        assert!(header.contains(&line), "{line}");
    }
}

#[test]
fn plain_c_checks_a_unit() {
    let folder = run_c("tests/hooks/c/unit.c", true);
    let result = |name: &str| json(&folder.path().join(name).join("result.json"));
    assert_eq!([&result("good")["verdict"], &result("bad")["verdict"]], ["pass", "fail"]);
    assert_eq!(result("good")["steps"], 3 + 16 + 256);
}

#[test]
fn the_systemverilog_unit_checker_pairs_results_with_operands_and_misses_no_fault() {
    let folder = tempfile::tempdir().unwrap();
    let sources =
        ["sv/tilecosim_pkg.sv", "sv/tilecosim_unit_checker.sv", "tests/hooks/sv/unit_tb.sv"];
    let bench = build_bench(folder.path(), "unit_tb", &sources);
    let generate = "gen --vectors --ops cvt:S4X2:E2M1X2 --roundings RUP --sat yes -o vectors.hex";
    cargo_bin_cmd!("tilecosim").current_dir(&folder).args(generate.split(' ')).assert().success();
    let run = |fault: u32| {
        let mut command = Command::new("sh");
        command.args(["-c", "ulimit -c 0; exec \"$@\"", "sh"]).arg(&bench).current_dir(&folder);
        command.arg(format!("+fault={fault}")).output().unwrap();
        json(&folder.path().join("tilecosim-out/result.json"))
    };
    let passed = run(0);
    assert_eq!(passed["verdict"], "pass", "{passed}");
    assert_eq!([&passed["steps"], &passed["cancelled"]], [5 + 2 + 16, 1]);
    assert_eq!(passed["counts"]["tile"]["compared"], 6 + 2 + 2 + 16);
    for (fault, reason, words) in [
        (1, "tile", "add U8 NONE 0 14 02"),
        (2, "bench", "tag 3, which is not open"),
        (3, "usage", "tag 1 is still open"),
        (4, "hang", "tag 1"),
        (5, "open_tag", "tag 2"),
    ] {
        let failed = run(fault);
        let message = failed["message"].as_str().unwrap_or_default();
        assert!(failed["reason"] == reason && message.contains(words), "{fault}: {failed}");
    }
}
