//! Settings that are limited to an operation and a type, and tables.

use crate::{Folder, assert_says, on_a_row, options};

/// The results of `eval`, without their flags.
fn answers(settings: &str, questions: &str) -> String {
    let printed = Folder::new().pipe(0, &format!("eval {}", options(settings)), questions);
    printed.lines().map(|line| line.split(' ').next().unwrap()).collect::<Vec<_>>().join(" ")
}

/// Each result is the least subnormal, unless it is flushed.
const TINY: &str = "mul FP16 RNE 0 0001 3c00\nmul BF16 RNE 0 0001 3f80\nadd FP16 RNE 0 0001 0\n\
                    cvt FP32 FP16 RNE 0 33800000\ndot FP16 FP16 0 0001 3c00\n";

#[test]
fn a_limited_setting_holds_for_its_operations_and_no_others() {
    for (settings, results) in [
        ("flush_results@mul=yes", "0000 0000 0001 0001 0001"),
        ("Flush-Results@tmul:fp16=yes", "0000 0001 0001 0001 0001"),
        ("flush_results@FP16=yes", "0000 0001 0000 0001 0000"),
        ("flush_results@any:any:FP16=yes", "0000 0001 0000 0000 0000"),
        ("flush_results@cvt:FP32:BF16=yes flush_results@dot=yes", "0001 0001 0001 0001 0000"),
    ] {
        assert_eq!(answers(settings, TINY), results, "{settings}");
    }
}

#[test]
fn the_narrowest_scope_wins_in_either_order_but_a_preset_gives_way() {
    let mut words = [
        "flush_results=yes",
        "flush_results@FP16=no",
        "flush_results@mul=yes",
        "flush_results@TMUL:BF16=no",
    ];
    for _ in 0..2 {
        assert_eq!(answers(&words.join(" "), TINY), "0000 0001 0001 0000 0001");
        words.reverse();
    }
    // Two halves of the last place of 1.0 survive only in an aligner of 24 bits or more.
    let halves = "dot FP16 FP32 1.0 0c00 0c00 0c00 0c00\n";
    assert_eq!(answers("preset=a100", halves), "3f800001");
    assert_eq!(answers("preset=a100 sum_bits=23", halves), "3f800000");
    assert_eq!(answers("preset=h100 preset=v100", halves), "3f800000");
}

#[test]
fn blocks_and_scalar_instructions_obey_them_and_a_trace_records_them() {
    let folder = Folder::new();
    let scalar = "C.BSTART.STD\nli 1, ->a0\nfadd.fs a0, zero, ->a1\nBSTOP";
    for (program, own, other) in [
        (on_a_row("FP32", "1e-20, 1e-20", "TMUL"), "mul:FP32", "TMUL:FP16"),
        (on_a_row("FP16", "-12.0, -13.0", "TEXP"), "TEXP", "log"),
        (scalar.into(), "FADD", "TADD"),
        (scalar.into(), "add:FP32", "add:FP64"),
    ] {
        folder.record(&program, &format!("flush_results@{own}=yes"));
        folder.run(0, "check run.jsonl");
        folder.run(0, "check dut.jsonl --setting flush_results=yes");
        folder.run(1, &format!("check dut.jsonl --setting flush_results@{other}=yes"));
    }
}

#[test]
fn c220_obeys_them_too() {
    let question = "VMUL.f16 0 0 0001 3c00\nVADD.f16 0 0 0001 0\n";
    let printed =
        Folder::new().pipe(0, "eval --isa c220 --setting subnormals@mul=flush_both", question);
    assert_eq!(printed.lines().map(|line| &line[..4]).collect::<Vec<_>>(), ["0000", "0001"]);
}

#[test]
fn a_scope_that_could_never_apply_is_refused() {
    for (setting, message) in [
        ("flush_results@TEXPP=yes", "`flush_results@TEXPP`: after the `@` comes a type"),
        ("flush_results@exp:FP17=yes", "`FP17` is not one of FP64"),
        ("flush_results@=yes", "an operation or a type must follow"),
        ("flush_results@cvt:FP32:FP16:RNE=yes", "no more parts"),
        ("memory_size@TLOAD=4", "only numeric settings and tolerances"),
        ("sum_terms=65", "sum_terms: `65` is not a number from 1 to 64"),
        ("sum_bits=-1", "is not `all` or a number from 0 to 1024"),
    ] {
        assert_says(&Folder::new().run(2, &format!("settings --setting {setting}")), &[message]);
    }
    let opened = tilecosim::Cosim::open("out=none flush_results@TEXPP=yes");
    assert!(opened.is_err_and(|error| error.to_string().contains("TEXPP")));
}

#[test]
fn a_table_replaces_one_function_on_one_type() {
    let folder = Folder::new();
    let rows = (0..=0xffff_u32)
        .map(|input| format!("{:04X}{}\r\n", input ^ 0x00ff, if input == 1 { " 01" } else { "" }));
    let table = format!("// input xor ff\r\n\r\n{}", rows.collect::<String>());
    folder.write("exp.hex", &table);
    let questions =
        "exp FP16 RNE 0 3c00\nexp FP16 RNE 0 0001\nexp BF16 RNE 0 0\nsqrt FP16 RNE 0 4400\n";
    let printed = folder.pipe(0, "eval --setting table@exp:FP16=exp.hex", questions);
    assert_eq!(printed, "3cff 10\n00fe 01\n3f80 00\n4000 00\n");

    folder.record(&on_a_row("FP16", "1.0, 2.0", "TEXP"), "table@exp:FP16=exp.hex");
    assert_says(&folder.run(1, "check dut.jsonl"), &["actual 0x3cff", "actual 0x40ff"]);
    folder.run(0, "check run.jsonl");
    folder.write("exp.hex", table.replace("1234", "1235"));
    assert_says(&folder.run(2, "check run.jsonl"), &["exp.hex", "not those with which"]);

    // A settings file names its table from its own folder.
    std::fs::create_dir(folder.0.path().join("chip")).unwrap();
    folder.write(
        "chip/div.hex",
        (0..0x10000).map(|inputs| format!("{:x}\n", inputs >> 8)).collect::<String>(),
    );
    folder.write(
        "chip/settings.json",
        r#"{"format": "tilecosim-settings", "version": 2, "isa": "pto-0.58.3", "settings": {"table@div:E4M3": "div.hex"}}"#,
    );
    assert_eq!(folder.run(0, "eval --settings chip/settings.json div E4M3 RNE 0 48 40"), "48 00\n");
}

#[test]
fn a_table_that_does_not_suit_its_function_is_refused() {
    let folder = Folder::new();
    folder.write("bytes.hex", "00\n".repeat(256));
    folder.write("wide.hex", "100\n".repeat(256));
    folder.write("bad.hex", "00\nzz\n");
    for (setting, message) in [
        ("table=bytes.hex", "as in table@exp:FP16=FILE"),
        ("table@add:E4M3=bytes.hex", "name one of exp"),
        ("table@exp:FP16=bytes.hex", "needs 65536 results, and the file has 256"),
        ("table@exp:FP32=bytes.hex", "at most 16 bits"),
        ("table@exp:E4M3=wide.hex", "input 0x0 has more bits than E4M3"),
        ("table@exp:E4M3=bad.hex", "bad.hex:2: `zz` is not a result"),
        ("table@exp:E4M3=absent.hex", "absent.hex"),
    ] {
        assert_says(&folder.run(2, &format!("settings --setting {setting}")), &[message]);
    }
}
