//! Labels, directives and errors.

use tilecosim::base::random::Random;
use tilecosim::isa::{self, Revision};
use tilecosim::program::assemble;

use crate::{PTO, program};

fn data(source: &str) -> String {
    hex::encode(program(PTO, source).to_raw().unwrap())
}

fn texts(source: &str) -> Vec<String> {
    let words = program(PTO, source).words(PTO);
    words.map(|(pc, word, bytes)| isa::disassemble(PTO, pc, word, bytes)).collect()
}

const LOOP: &str = "
.data
    .word 1
table: .dword done
.text
    C.BSTOP
_start: BSTART DIRECT, done   // forward
back:   li table + 4, ->a0    ; backward
        c.add t#1, a0, ->t    # a hash in a name is not a comment
done:   BSTART COND, back /* spans
        lines */
";

#[test]
fn labels_resolve_in_both_directions() {
    let expected = [
        "C.BSTOP",
        "BSTART DIRECT, 0x10010",
        "lui 32, ->a0",
        "addi a0, 8, ->a0",
        "c.add t#1, a0, ->t",
        "BSTART COND, 0x10006",
    ];
    assert_eq!(texts(LOOP), expected);
    let program = program(PTO, LOOP);
    assert_eq!(program.entry, Some(0x10002));
    assert!(program.is_code(0x10013) && !program.is_code(0x10014) && !program.is_code(0x20000));
    assert_eq!(hex::encode(&program.segments[1].bytes), "010000001000010000000000");
}

#[test]
fn a_file_saved_on_windows_assembles_the_same() {
    let saved = format!("\u{feff}{}", LOOP.replace('\n', "\r\n").replace(".word", ".WORD"));
    assert_eq!(program(PTO, &saved), program(PTO, LOOP));
    assert_eq!(program(PTO, &LOOP.replace('\n', "\r")), program(PTO, LOOP));
}

#[test]
fn directives_lay_out_their_bytes() {
    let cases = [
        (".byte 1, -1, 0xff\n.half 0x1234\n.word -2", "01ffff3412feffffff"),
        (".byte 1\n.balign 4\n.byte 2\n.align 1\n.zero 2, 7", "0100000002000707"),
        (".fill 2, 3, 0x10203", "030201030201"),
        (".float 1.5, -inf\n.double 2", "0000c03f000080ff0000000000000040"),
        (".fp16 1, 65504, 0x7e01\n.bf16 -2\n.e4m3 448", "003cff7b017e00c07e"),
        (".s4x2 1, -1, 2", "f102"),
        (r#".ascii "a;#//", "\"" // c"#, "613b232f2f22"),
        (r#".asciz "\n""#, "0a00"),
        (".equ n, 2 + 3 * 4\n.byte n, (n - 2) / 4, 1 << 4 | 1, ~0 & 5", "0e031105"),
        (".set i, 0\n.rept 2\n.rept 2\n.byte i\n.set i, i + 1\n.endr\n.endr", "00010203"),
        (".rept 0\n.rept 3\nnonsense\n.endr\n.endr\n.byte 9", "09"),
        ("a: .byte b - a, . - a\nb: .inst 0x0000007f", "02017f000000"),
        (".org 8\n.byte 1\n.org 5\n.byte 2", "02000001"),
    ];
    for (source, bytes) in cases {
        assert_eq!(data(source), bytes, "{source}");
    }
}

#[test]
fn li_takes_the_shortest_sequence_that_it_knows() {
    assert_eq!(texts("li 4095, ->a0"), ["addi zero, 4095, ->a0"]);
    assert_eq!(texts("li -1, ->a0"), ["lui -1, ->a0", "addi a0, 4095, ->a0"]);
    assert_eq!(texts("li 0x12345, ->t"), ["hl.lis 74565, ->t"]);
    assert_eq!(texts("li 0x80000000, ->a0"), ["hl.liu 2147483648, ->a0"]);
    let wide = texts("li 0xffffffff00020003, ->a0");
    let parts = ["hl.lis -1", "slli a0, 16", "hl.addi a0, 2", "slli a0, 16", "hl.addi a0, 3"];
    assert_eq!(wide, parts.map(|part| format!("{part}, ->a0")));
}

#[test]
fn errors_give_line_column_and_cause() {
    let cases = [
        ("\n  addi a0, 4096, ->a0", "2:12: 4096 does not fit ADDI (0..=4095)"),
        ("ldi [a0, 12], ->t", "1:10: 12 is not a multiple of 8"),
        ("bxu a0, 0, 0, ->t", "1:12: 0 does not fit BXU (1..=64)"),
        ("add a0, a9, ->t", "1:9: expected a register, t#1-4 or u#1-4, found `a9`"),
        ("add a0, a1, ->t, 1", "1:18: expected the end of the line, found `1`"),
        ("sll a0, a1", "1:11: expected `->`, found the end of the line"),
        ("fadd.fx a0, a1, ->t", "1:6: expected fd or fs, found `fx`"),
        ("c.movi 1, ->ra", "1:13: C.MOVI cannot take `ra` as RegDst"),
        ("BSTART.VEC TADDC, FP32", "1:12: expected a tile operation, found `TADDC`"),
        ("B.IOT mask=1111, ->t<128KB>", "1:22: B.IOT cannot take `128KB` as SizeCode"),
        ("frob a0", "1:1: unknown instruction `frob`"),
        ("add.x a0", "1:1: unknown instruction `add.x`"),
        ("b.eq a0, a1, .", "1:1: `b.eq` belongs to another revision"),
        ("j nowhere", "1:3: `nowhere` is not defined"),
        (
            "C.BSTART DIRECT, 0x11000",
            "1:18: the offset to 0x11000, 4096, does not fit C.BSTART (-4096..=4094)",
        ),
        ("a:\na:", "2:1: `a` is defined twice"),
        (".byte 256", "1:7: 256 does not fit in 8 bits"),
        (".fp16 1e6", "1:7: `1e6` does not fit in FP16"),
        (".byte 010", "1:7: `010` could be octal or decimal: drop the leading zero, or write hex"),
        (".byte 1 / 0", "1:9: division by zero"),
        (".byte 1\nC.BSTOP", "2:1: 0x10001 is odd; add .balign 2"),
        (".zero n\n.equ n, 1", "1:7: this value must be defined above this line"),
        (
            ".word 1\n.org 0x10002\n.byte 1",
            "3:1: 0x10002 is also filled from line 1; move one with .org",
        ),
        (".zero 1 << 40", "1:1: the program fills more than 1 GiB"),
        (".rept 2", "1:1: .rept has no .endr"),
        (".bogus", "1:1: unknown directive `.bogus`"),
    ];
    for (source, message) in cases {
        let error = assemble(PTO, source, "bad.s").unwrap_err();
        assert_eq!(error.to_string(), format!("bad.s:{message}"));
    }
}

#[test]
fn mistyped_programs_never_panic() {
    let extra = "B.DATR ND2NZ, FP16, sat\nsetc.eqi a0, -4096\n.fp16 1e3\n.ascii \"ab\"\n.rept 2\n\
        fcvt.fs2fd a0, ->t\nFENTRY [ra ~ s0], sp!, 16\nBSTART.TEPL 0, 1, S8\n.endr\n.fill 1, 2, 3\n\
        .macro m a, b=2\n.if \\a > 0\n.byte \\a, 'c'\n.endif\n.endm\nm 1 + 1\n.irp r, a0, a1\n\
        1: addtpc 1b, ->\\r\naddi \\r, %tpcrel_lo(1b), ->t\n.endr";
    let clean: Vec<_> = LOOP.chars().chain(extra.chars()).collect();
    let typos: Vec<_> = "09ax-+*/<>()[]{}.,:;#\"\\ \né€\u{a0}".chars().collect();
    let (mut random, mut refused) = (Random(5), 0);
    for _ in 0..2000 {
        let mut text = clean.clone();
        for _ in 0..=random.below(3) {
            let at = random.below(text.len() as u64) as usize;
            text[at] = random.pick(&typos);
        }
        let text = String::from_iter(text);
        refused += usize::from(assemble(random.pick(&Revision::ALL), &text, "x").is_err());
    }
    assert!((400..2000).contains(&refused));
    assert!(assemble(PTO, &format!(".byte {}", "(".repeat(100_000)), "x").is_err());
}
