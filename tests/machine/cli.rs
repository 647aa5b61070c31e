//! `tilecosim run` and `tilecosim exec`.

use std::fs;

use assert_cmd::Command;
use serde_json::{Value, json};
use tempfile::TempDir;

pub struct Folder(TempDir);

impl Folder {
    pub fn with(name: &str, contents: impl AsRef<[u8]>) -> Self {
        let folder = Self(TempDir::new().unwrap());
        fs::write(folder.0.path().join(name), contents).unwrap();
        folder
    }

    fn with_program(source: &str) -> Self {
        Self::with("prog.s", source)
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    /// The exit code, and everything printed.
    pub fn call(&self, arguments: &str, input: &str) -> (i32, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tilecosim"));
        command.current_dir(self.0.path()).args(arguments.split(' ')).write_stdin(input);
        let output = command.output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        (output.status.code().unwrap(), printed)
    }
}

fn run(source: &str, options: &str) -> (i32, String) {
    Folder::with_program(source).call(format!("run prog.s {options}").trim(), "")
}

#[test]
fn the_manuals_sessions_print_what_they_show() {
    for page in
        [include_str!("../../docs/targets/pto.md"), include_str!("../../docs/targets/linx.md")]
    {
        let (command, shown) = crate::fenced::blocks(page, "console")[0].split_once('\n').unwrap();
        let arguments = command.strip_prefix("$ tilecosim ").unwrap();
        assert_eq!(
            Folder::with_program(crate::fenced::blocks(page, "asm")[0]).call(arguments, ""),
            (0, shown.into())
        );
    }
}

#[test]
fn files_are_loaded_and_dumped_by_address_or_label() {
    let folder = Folder::with_program("MCOPY [a0, a1, a2]\n.data\nout: .zero 8");
    fs::write(folder.0.path().join("in"), "tiles").unwrap();
    let options = "--load 0x500=in --set A0=out --set a1=1280 --set r4=5 --dump out:6=copy";
    assert_eq!(folder.call(&format!("run prog.s {options}"), "").0, 0);
    assert_eq!(folder.read("copy"), b"tiles\0");
}

#[test]
fn each_way_to_fail_says_why() {
    let exit = "C.BSTART.SYS FALL\n addi zero, 94, ->x1\n acrc 1";
    for (source, options, code, text) in [
        (exit, "", 0, "exit status 0"),
        (exit, "--set a0=3", 1, "exit status 3"),
        ("C.BSTART.SYS FALL\n acrc 1", "--set x1=64", 1, "system call 64 has no handler"),
        ("spin: j spin", "--max-steps 0x100", 1, "--max-steps, at pc 0x10000\n256 steps"),
        ("jr a0, 0", "", 1, "pc 0x10000 leads to 0x0, where there is no code"),
        ("BSTOP", "", 1, "Fault_BundleControl at pc 0x10000: BSTOP: it ends a block"),
        ("ESAVE [a0, a1, a2]", "--isa linx-0.56", 2, "not modelled: saving"),
        (exit, "--set q9=1", 2, "--set `q9=1`: pto-0.58.3 has no register `q9`"),
        (exit, "--dump nowhere:8=out", 2, "the program has no label `nowhere`"),
        (exit, "--dump 0=out", 2, "expected ADDR:LENGTH=FILE"),
        (exit, "--dump 0:0x100000000=out", 2, "at most 1 GiB"),
        (exit, "--load 0=missing", 2, "--load `0=missing`: missing:"),
    ] {
        let (status, printed) = run(source, options);
        assert!(status == code && printed.contains(text), "{options}: {status} {printed}");
    }
}

#[test]
fn a_store_to_an_exit_register_ends_the_program() {
    let source = "C.BSTART.STD\n swi a1, [a0, 0]\n spin: j spin";
    for (options, code, text) in [
        ("--set a0=0x10009000 --set a1=0x5555", 0, "exit status 0"),
        ("--set a0=0x10009000 --set a1=0x3333", 1, "exit status 1"),
        ("--set a0=0x10009000 --set a1=0x73333", 1, "exit status 7"),
        ("--set a0=0x10000004", 0, "exit status 0"),
        ("--set a0=0x10000004 --set a1=3", 1, "exit status 3"),
        ("--set a0=0x10000004 --load 0x10000000=prog.s --max-steps 9", 1, "--max-steps"),
    ] {
        let (status, printed) = run(source, options);
        assert!(status == code && printed.contains(text), "{options}: {status} {printed}");
    }
}

#[test]
fn c220_programs_run_to_their_end() {
    let (code, printed) = run("MOV X3, #42\nEND\nMOV X3, #1", "--isa c220 --json");
    let result: Value = serde_json::from_str(&printed).unwrap();
    assert_eq!((code, &result["steps"], &result["regs"]["X3"]), (0, &json!(2), &json!("0x2a")));
}

#[test]
fn c220_takes_labels_files_and_a_trace_too() {
    let folder = Folder::with_program(".data 0x100\nin: .word 0\n.text\nADD.s64 X2, X1, X1\nEND");
    let options = "--set x1=in --load in=- --dump in:3=copy --trace t.jsonl.zst";
    let (code, printed) = folder.call(&format!("run prog.s --isa c220 {options}"), "abc");
    assert!(code == 0 && printed.contains("X2     0x200"), "{printed}");
    assert_eq!((folder.read("copy"), folder.call("check t.jsonl.zst", "").0), (b"abc".into(), 0));
}

#[test]
fn an_elf_file_runs_unless_it_is_cut_short_or_for_another_machine() {
    let folder = Folder::with_program("c.movi 7, ->a0");
    assert_eq!(folder.call("asm prog.s -o prog.elf", "").0, 0);
    let elf = folder.read("prog.elf");
    let riscv = [&elf[..18], &[243, 0], &elf[20..]].concat();
    for (bytes, isa, code, text) in [
        (&elf[..], "pto-0.58.3", 0, "a0     0x7"),
        (&elf[..elf.len() - 1], "pto-0.58.3", 2, "prog: the ELF file is truncated"),
        (&riscv, "pto-0.58.3", 2, "prog: the ELF file is for RISC-V"),
        (&elf, "c220", 2, "prog: c220 runs assembly text, not an ELF file"),
    ] {
        let (status, printed) =
            Folder::with("prog", bytes).call(&format!("run prog --isa {isa}"), "");
        assert!(status == code && printed.contains(text), "{status} {printed}");
    }
}

#[test]
fn set_gives_a_register_to_all_four_pes_unless_it_names_one() {
    let folder = Folder::with_program(crate::pes::GATHER);
    let bytes: String = ["a", "b"].map(|letter| letter.repeat(128)).concat();
    let options = "--load 0=- --set a0=0 --set pe2.a0=128 --set a1=0x1000 --dump 0x1000:128=out";
    assert_eq!(folder.call(&format!("run prog.s {options} --trace t.jsonl"), &bytes).0, 0);
    assert_eq!(folder.read("out"), [b'a', b'a', b'b', b'a'].map(|byte| [byte; 32]).concat());
    assert_eq!(folder.call("check t.jsonl", "").0, 0);
}

#[test]
fn a_trace_passes_its_check_unless_the_run_was_cut_short() {
    let timed = format!("C.BSTART.SYS FALL\n ssrget 0xc00, ->a5\n{}", crate::blocks::TILE_LOOP);
    let folder = Folder::with_program(&timed);
    for (limit, code) in [(1000, 0), (20, 1)] {
        let options = format!("--set a0=0x4000 --set a1=3 --set a2=1 --max-steps {limit}");
        assert_eq!(folder.call(&format!("run prog.s --trace t.jsonl {options}"), "").0, code);
        let (verdict, printed) = folder.call("check t.jsonl", "");
        assert_eq!(verdict, code, "{printed}");
    }
}

#[test]
fn exec_answers_each_line_and_stops_at_a_malformed_one() {
    let lines = [
        json!({"gpr": {"a0": 5}, "code": [{"word": "0x00110195"}]}),
        json!({"isa": "c220", "code": [{"text": "MMAD"}]}),
        json!({"isa": "c220", "code": [{"text": "MOV X1, #7"}]}),
        json!({"code": [{"word": "0x10000", "bits": 16}]}),
    ];
    let input = lines.map(|line| format!("{line}\r\n")).concat();
    let (code, printed) = Folder::with_program("").call("exec", &input);
    let answers: Vec<_> = printed.lines().collect();
    assert_eq!(
        answers[0],
        r#"{"fault":null,"pc":"0x4","gpr":{"3":"0x6"},"mem":[],"status":"0x0"}"#
    );
    assert!(answers[1].starts_with(r#"{"error":"#) && answers[2].contains(r#"{"1":"0x7"}"#));
    let complaint = "tilecosim: standard input:4: code[0]: 0x10000 is not a word of 16 bits";
    assert_eq!((code, answers[3]), (2, complaint));
}
