//! Instructions and programs as people type them.

use tilecosim::target::c220::{Program, Spelling};

use super::*;

/// The instruction with each of its lists of suffixes.
pub fn lines(spelling: &Spelling) -> Vec<String> {
    let operand = |pattern: &str| match pattern.split('|').next().unwrap() {
        "SPR" => "CTRL".into(),
        "#shift" => "#16".into(),
        first if first.starts_with('#') => "#4".into(),
        first => {
            let close = if pattern.ends_with("imm]") { "]" } else { "" };
            let names = [
                ("Xd", "X0"),
                ("Xs", "X0"),
                ("Xn", "X1"),
                ("Xm", "X2"),
                ("Xt", "X3"),
                ("VAd", "VA0"),
                ("VAn", "VA2"),
            ];
            names.iter().fold(first.to_owned(), |text, (name, reg)| text.replace(name, reg)) + close
        }
    };
    let operands = spelling.operands.split(", ").map(operand).collect::<Vec<_>>().join(", ");
    spelling.mnemonics().iter().map(|mnemonic| format!("{mnemonic} {operands}")).collect()
}

#[test]
fn every_spelling_runs_with_each_of_its_suffixes() {
    for spelling in c220::SPELLINGS {
        let config = match spelling.name {
            "VGATHER" | "VGATHERB" | "VNCHWCONV" => 1 << 56,
            "VREDUCEv2" => 0x01_0101,
            name if name.starts_with("MOV_") => 0x1_0010,
            _ if spelling.operands.contains("[Xm]") => TWO_SOURCES,
            _ => ONE_SOURCE,
        };
        for line in lines(spelling) {
            let step = Bench::new("", config).step(&line);
            assert_eq!(step.own.operation.unwrap().name, spelling.bare_name(), "{line}");
        }
    }
}

#[test]
fn letter_case_spacing_and_comments_change_nothing() {
    let run = |line| Bench::new("", ONE_SOURCE).fill(0x2000, 4, [float(2.5)]).step(line).own;
    let clean = run("VCONV.f322s32.a [X0], [X1], X3, MASK");
    assert_eq!(run("\tvconv.F322S32A  [ x0 ],[x1] ,x3,mask // ties away\r\n"), clean);
    assert_eq!(run("MOV X4, 0X1_0 ; sixteen").regs, run("mov.b64 x4, #16").regs);
}

#[test]
fn a_bad_line_is_refused_with_its_cause() {
    for (line, cause) in [
        ("VFOO.f16 [X0]", "not modelled: it is not a known c220 instruction"),
        ("VCONV.deqs162b8 [X0], [X1], X3, MASK", "it needs a suffix: l, h"),
        ("VNCHWCONV.b16.ll [VA0], [VA2], X3", "it has no suffix `ll`"),
        ("VNCHWCONV.b16 [VA1], [VA2], X3", "rule G9: a list of blocks starts at VA0, VA2"),
        ("MOVEVA VA8, #0, X1, X2", "expected VAd, found `VA8`"),
        ("MOVEVA VA0, #1, X1, X2", "#entry is a multiple of 2"),
        ("MOV RSVD_CNT, X1", "rule S1: RSVD_CNT is read-only"),
        ("VADD [X0], [X1], [X2], X3, MASK", "needs a type"),
        ("VADD.f16 [X0], [X1], X3, MASK", "wrong number of operands: it takes `[Xd], [Xn], [Xm]"),
        ("VADD.f16 [X0], X1, [X2], X3, MASK", "expected [Xn], found `X1`"),
        ("ADD.s64 X32, X1, X2", "expected Xd, found `X32`"),
        ("ADD.f32 X0, X1, #1", "write a float as its bit pattern"),
        ("INSERT X0, #256, #0", "`#256` does not fit #imm8 (0..=255)"),
        ("INSERT X0, X1, #64, #0", "does not fit #offset (0..=63)"),
        ("CMP.s64 X0, X1", "needs a condition"),
        ("VSHR.u16.rnd [X0], [X1], #1, X3, MASK", "has no suffix `rnd`"),
        (&"NOP ".repeat(300), "at most 1024 bytes"),
    ] {
        Bench::new("", TWO_SOURCES).refuses(line, cause);
    }
}

#[test]
fn a_program_loops_over_its_data() {
    let source = "\u{feff}.data 0x40\r\nlist: .word 5, -2, 0x10\r\n\r\n.text 0x100\r\nMOV X1, list\r\n\
        next: LD.b32 X2, [X1, X3]\r\nSIGNEXT.s32 X2, X2\r\nADD.s64 X4, X4, X2\r\nADD.s64 X3, X3, #4\r\n\
        CMP.LT.s64 X3, #12\r\nJUMPC next\r\nEND\r\n";
    let (program, bench) = (Program::parse(source, "sum.s").unwrap(), &mut Bench::new("", 0));
    program.load(&mut bench.0);
    let mut step = Step::default();
    while !c220::is_end(&step) {
        step.clear();
        bench.0.step(program.fetch(bench.0.pc()).unwrap(), &mut step).unwrap();
    }
    assert_eq!((bench.get("X4"), program.line(0x104)), (19, Some(6)));
}

#[test]
fn a_program_has_the_labels_macros_and_directives_of_the_other_targets() {
    let source = "# a comment\rN = 3\r.data 0x40\rlist: .fill N, 2, 7\r.byte 010\r.text\r\
        .macro put reg, value\rMOV \\reg, #\\value\r.endm\r1: put X1, list + 2 * N\rput X2, -N\r\
        JUMP 1b; NOP";
    let program = Program::parse(source, "p.s").unwrap();
    for (pc, text) in [(0, "MOV X1, #0x46"), (4, "MOV X2, #-3"), (8, "JUMP #-8")] {
        assert_eq!(
            program.fetch(pc),
            Some(&tilecosim::data::record::Instruction::Text(text.into()))
        );
    }
    assert_eq!(program.image.segments[0].bytes, [7, 0, 7, 0, 7, 0, 10]);
    assert!(program.image.warnings[0].starts_with("p.s:12: `NOP` is dropped"));
}

#[test]
fn a_bad_program_is_refused_with_line_and_column() {
    for (source, message) in [
        ("NOP\n  ADD.s64 X0, X1, Y", "p.s:2:19: expected Xm|#imm, found `Y`"),
        (" VABS.s8 [X0]", "p.s:1:2: `VABS.s8`: rule R7: it takes f16, f32, not `s8`"),
        ("JUMP away", "p.s:1:6: there is no label `away`"),
        ("a: NOP\na: NOP", "p.s:2:1: `a` is defined twice"),
        ("x1: NOP", "p.s:1:1: the name `x1` is taken"),
        (".byte 1", "p.s:1:7: data belongs after .data, not after .text"),
        (".data\nNOP", "p.s:2:1: an instruction belongs after .text, not after .data"),
        (".data\n.byte 1, 256", "p.s:2:10: 256 does not fit in 8 bits"),
        (".data 0x2ffff\n.half 1", "p.s:2:7: rule V0: the buffer ends at 0x30000"),
        ("// nothing", "p.s: no instructions"),
    ] {
        assert_eq!(Program::parse(source, "p.s").unwrap_err().to_string(), message);
    }
}

#[test]
fn eval_answers_in_hex_or_says_illegal() {
    let answer = |line| c220::eval(&settings(""), line).map_err(|error| error.to_string());
    assert_eq!(answer("CONV.f322s32.r 0 1004 7FC00000").unwrap(), "00000000 0000000000012000");
    assert_eq!(answer("VCONV.f162f16 0 0 0").unwrap(), "illegal");
    assert_eq!(answer("VADD.f16 0 0 1").unwrap_err(), "`VADD.f16` takes 2 inputs, not 1");
    assert_eq!(answer("VADD.f16 0 0 1 10000").unwrap_err(), "input 0x10000 does not fit 16 bits");
}
