//! GNU's directives, macros, escapes and local labels. The expected bytes are those of GNU as.

use std::process::Command;

use tilecosim::ErrorKind;
use tilecosim::program::assemble;

use crate::{PTO, cli, program};

/// Programs of data alone, which mean the same to GNU as on any machine.
const PROGRAMS: [(&str, &str); 17] = [
    (r#".ascii "\033\x41\101\0\0018\b\f\\\"""#, "1b4141000138080c5c22"),
    (r#".byte 'a', '#', ';', '\n', '"', 'b + 1"#, "61233b0a2263"),
    ("1: .byte 1f - 1b\n1: .byte 1f - 1b, 2f - 1b\n1:\n2:", "010202"),
    ("N = 4\n.byte N\nN = N + 1\n.equ N, N * 2\n.byte N", "040a"),
    (".byte size\n.set size, end - start\nstart: .byte 7, 7\nend:", "020707"),
    (".byte early\nearly = 1\nearly = 2", "01"),
    (".byte 7 % 4, 1 < 2, 1 == 2, 3 != 4 && 1, !5, 0 || 9", "03ff00010001"),
    (".byte 1\n.balign 4, 0xee\n.byte 2\n.balign 8,,2\n.byte 3\n.p2align 2,,2", "01eeeeee02030000"),
    (".byte 1\n. = . + 2\n.hword 2\n.int 3\n.byte", "010000020003000000"),
    (".uleb128 0, 624485\n.sleb128 -123456, 63, 64", "00e58e26c0bb783fc000"),
    (
        ".if 0\n.if x\n.byte 1\n.else\n.byte 2\n.endif\n.elseif 2 > 1\n.byte 3\n.else\n.byte 4\n.endif",
        "03",
    ),
    (".ifndef a\na = 5\n.endif\n.ifdef a\n.byte a\n.endif\n.ifeq a - 5\n.byte 6\n.endif", "0506"),
    (
        ".macro put a, b=9\n.byte \\a, \\b\n.endm\nput 1\nPUT 2 3\nput b=4, a=5\nput 1 + 1, (3 * 2)",
        "0109020305040206",
    ),
    (
        ".macro down n\n.if \\n == 0\n.exitm\n.endif\nat\\@: .byte \\n\ndown \"(\\n - 1)\"\n.endm\ndown 3",
        "030201",
    ),
    (".macro all first, rest:vararg\n.byte \\rest, \\first\\()0\n.endm\nall 1, 2, 3", "02030a"),
    (".irp v, 1, 2\n.irpc d, 34\n.byte 0x\\v\\d\n.endr\n.endr\n.end\n.byte 9", "13142324"),
    (".byte 1\n.pushsection .other\n.byte 2\n.popsection\n.byte 3\n.weak w\n.extern e", "0103"),
];

/// The bytes of `.data`, without those of any section that follows it.
fn data(source: &str) -> String {
    let program = program(PTO, &format!(".data\n{source}\n.data\nthe_end:"));
    assert_eq!(program.warnings, [""; 0], "{source}");
    let bytes = program.to_raw().unwrap();
    let end = program.symbols.get("the_end").map_or(bytes.len(), |&end| end as usize - 0x2_0000);
    hex::encode(&bytes[..end])
}

#[test]
fn directives_give_the_bytes_that_gnu_as_gives() {
    for (source, bytes) in PROGRAMS {
        assert_eq!(data(source), bytes, "{source}");
    }
}

#[test]
fn the_hosts_gnu_as_agrees_with_those_bytes() {
    let folder = tempfile::tempdir().unwrap();
    for (source, bytes) in PROGRAMS {
        std::fs::write(folder.path().join("a.s"), format!(".data\n{source}\n")).unwrap();
        for command in ["as a.s -o a.o", "objcopy -O binary -j .data a.o a.bin"] {
            let mut words = command.split(' ');
            let mut tool = Command::new(words.next().unwrap());
            assert!(tool.args(words).current_dir(&folder).status().unwrap().success(), "{source}");
        }
        assert_eq!(
            hex::encode(std::fs::read(folder.path().join("a.bin")).unwrap()),
            bytes,
            "{source}"
        );
    }
}

#[test]
fn a_section_stays_whole_when_the_text_returns_to_it() {
    let source = ".data\na: .byte 1\n.section .rodata,\"a\",@progbits\nb: .byte 2\n.bss\n.balign 4\n\
        c: .zero 1\n.data\n.byte 3\n.section .rodata\n.byte 4, 5\n.previous\n.byte 6\n.lcomm d, 2, 2";
    let program = program(PTO, source);
    assert_eq!(hex::encode(program.to_raw().unwrap()), "010306020405000000000000");
    assert_eq!(["a", "b", "c", "d"].map(|name| program.symbols[name] - 0x2_0000), [0, 3, 8, 10]);
}

#[test]
fn what_another_tool_would_read_otherwise_is_warned_of() {
    let cases = [
        ("addi zero, 1, ->a0; addi zero, 2, ->a1", "1: `addi zero, 2, ->a1` is dropped"),
        ("a: ; BSTART DIRECT, a", "1: `BSTART DIRECT, a` is dropped"),
        (".byte 1 ; prose ; .byte 2", "1: `.byte 2` is dropped"),
        (".macro stop\nBSTOP\n.endm\nBSTOP; stop", "4: `stop` is dropped"),
        ("BSTOP\n#if 0\nBSTOP", "2: `#if` is a comment here"),
        ("BSTOP\n  #  ifdef X", "2: `#ifdef` is a comment here"),
        (".byte 1 << 2 + 1", "1: `1 << 2 + 1` is grouped as in C"),
        ("addi a0, 1 | 2 & 2, ->a0", "1: `1 | 2 & 2` is grouped as in C"),
        ("BSTART DIRECT, 4", "1: 4 is read as an address"),
        (".align 16\nBSTOP", "1: .align 16 means 2^16 bytes"),
        (".warning \"mind\"", "1: mind"),
    ];
    for (source, start) in cases {
        let warnings = program(PTO, source).warnings;
        let is_shown =
            matches!(&warnings[..], [only] if only.starts_with(&format!("test.s:{start}")));
        assert!(is_shown, "{source}: {warnings:?}");
    }
    let prose =
        "BSTOP ; add the two\n; addi a0, 1, ->a0\n# if it fails\nBSTOP ; x = y\n.byte 2 * 3 + 1";
    assert_eq!(program(PTO, prose).warnings, [""; 0]);
    let (code, _, error) = cli(&["run", "-"], "C.BSTART.STD\n#if 0\naddi zero, 1, ->a0\n#endif\n");
    assert!(code == 0 && error.contains("warning: -:2: `#if`"), "{error}");
}

#[test]
fn a_symbol_can_come_from_the_command_line() {
    let source = ".if CASE == 1\nBSTOP\n.else\n.error \"unknown case\"\n.endif";
    assert!(cli(&["asm", "-", "--defsym", "CASE=1"], source).1.contains("BSTOP"));
    let (code, _, error) = cli(&["run", "-", "--defsym", "CASE=2"], source);
    assert!(code == 2 && error.contains("-:4:1: unknown case"), "{error}");
}

#[test]
fn mistakes_in_macros_and_conditions_name_their_place() {
    let cases = [
        (".macro m a\n.byte \\a\n.endm\nm 256", "4: in the macro `m`: bad.s:2:7: 256 does not fit"),
        (".macro m a\n.endm\nm 1, 2", "3:6: too many arguments for `m`"),
        (".macro m a:req\n.endm\nm", "3:2: the call gives no `a`"),
        (".macro m", "1:1: .macro has no .endm"),
        (".if 1", "1:1: .if has no .endif"),
        (".if 1\n.else\n.else\n.endif", "3:1: .else has no .if"),
        (".if CASE\n.endif", "1:5: this value must be defined above this line"),
        ("j 1b", "1:3: `1b` is not defined"),
        ("a = b\nb = a\n.byte a", "1:1: `b` is defined in terms of itself"),
        (r#".ascii "\q""#, "1:10: expected an escape"),
        (r#".ascii "\400""#, "1:10: the escape does not fit in a byte"),
        (".ascii \"\u{fffd}\"", "1:9: this is not UTF-8"),
        (".include \"other.s\"", "1:1: .include is not supported"),
    ];
    for (source, start) in cases {
        let error = assemble(PTO, source, "bad.s").unwrap_err().to_string();
        assert!(error.starts_with(&format!("bad.s:{start}")), "{source}: {error}");
    }
}

#[test]
fn a_program_that_grows_without_end_meets_a_limit() {
    let long_line = format!(".rept 500000\n.set x, 1{}\n.endr", "+1".repeat(8000));
    let cases = [
        (&*long_line, "64 MiB"),
        (".rept 1 << 40\n.endr", "1048576 lines"),
        (".rept 2\n.rept 1 << 20\n.endr\n.endr", "1048576 lines"),
        (".macro m\nm\n.endm\nm", "64 deep"),
        (&format!(".macro m a\nm {}\n.endm\nm {}", "\\a".repeat(9000), "x".repeat(9000)), "64 MiB"),
        (&"\n".repeat((1 << 22) + 1), "4194304 lines"),
        (".zero 1 << 40", "1 GiB"),
    ];
    for (source, limit) in cases {
        let error = assemble(PTO, source, "big.s").unwrap_err();
        assert!(error.kind() == ErrorKind::Limit && error.to_string().contains(limit), "{error}");
    }
    let heap = program(PTO, ".bss\nheap: .zero 1 << 36\ntop: .byte 1");
    assert_eq!((heap.segments[0].zeros, heap.symbols["top"]), (1 << 36, 0x10_0002_0000));
}
