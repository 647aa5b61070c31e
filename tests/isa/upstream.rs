//! What upstream's own tests write: their spellings, and labels in pc-relative fields.

use tilecosim::isa::{self, Revision};
use tilecosim::program::assemble;
use tilecosim::settings::Settings;
use tilecosim::target::Runner;
use tilecosim::{Isa, Result};

use crate::{LINX, PTO, program};

#[test]
fn other_spellings_give_the_same_words() {
    let both = [
        ("C.BSTART", "C.BSTART.STD"),
        ("C.BSTART RET", "C.BSTART.STD RET"),
        ("BSTART", "BSTART.STD FALL"),
        ("BSTART IND", "BSTART.STD IND"),
        ("B.IOR [s1,s2],[]", "B.IOR [s1, s2]"),
        ("B.IOR [sp,sp,sp],[a0]", "B.IOR sp, sp, sp, ->a0"),
        ("B.DATR ND2DN.normal, BF16, Min", "B.DATR ND2DN, BF16, Min"),
        ("BSTART.TLOAD INT32", "BSTART.TLOAD S32"),
        ("hl.sw.po a1, [a2, a3.uw], ->a4", "hl.sw.po a1, [a2, a3.uw<<2], ->a4"),
        ("sd a1, [a2, a3]", "sd a1, [a2, a3<<3]"),
        ("SC.W [a0], a1, ->a3", "sc.w a1, [a0], ->a3"),
        ("setret 1f\n1:", "setret . + 4, ->ra"),
        ("hl.lis 0x80001004, ->a6", "hl.lis -0x7fffeffc, ->a6"),
        ("fence.d rw, io", "fence.d 3, 12"),
        ("f: j f@plt", "j ."),
        ("C.BSTOP\n.balign 16, 0", "C.BSTOP\n.balign 16"),
        (".extern helper\nBSTOP", ".globl helper\nBSTOP"),
    ];
    let own = [
        (PTO, "B.DATR normal, S8, ZERO", "B.DATR NORM, S8, Zero"),
        (LINX, "BSTART.VPAR 1", "BSTART.VPAR VS16"),
        (LINX, "f: BSTART CALL, f, ra=1f\n1:", "f: BSTART.STD CALL, f\nc.setret . + 2, ->ra"),
    ];
    let both = both.iter().flat_map(|&(theirs, ours)| Revision::ALL.map(|it| (it, theirs, ours)));
    for (revision, theirs, ours) in both.chain(own) {
        assert_eq!(
            program(revision, theirs).segments,
            program(revision, ours).segments,
            "{theirs}"
        );
    }
    assert!(assemble(PTO, "sw a1, [a2, a3<<1]", "x").is_err());
}

#[test]
fn an_instruction_that_cannot_reach_its_label_takes_a_longer_form() {
    let first = |revision, line: &str, gap: u64| {
        let source = format!("{line}\n.org 0x10000 + {gap}\nfar: BSTOP");
        let (pc, word, bytes) = program(revision, &source).words(revision).next().unwrap();
        isa::disassemble(revision, pc, word, bytes)
    };
    assert_eq!(first(PTO, "C.BSTART COND, far", 4094), "C.BSTART COND, 0x10ffe");
    assert_eq!(first(PTO, "C.BSTART COND, far", 4096), "BSTART COND, 0x11000");
    assert_eq!(first(PTO, "c.setret far", 64), "setret 0x10040, ->ra");
    assert_eq!(first(LINX, "lw.pcr [far], ->t", 1 << 16), "hl.lw.pcr [0x20000], ->t");
    assert_eq!(first(LINX, "BSTART CALL, far", 1 << 20), "HL.BSTART.STD CALL, 0x110000");
    // The second branch grows, and that puts the first one's label out of reach.
    let chain = "C.BSTART DIRECT, a\nC.BSTART DIRECT, b\n.zero 4090\na: .zero 4096\nb: BSTOP";
    assert_eq!(program(PTO, chain).symbols["a"], 0x1_0000 + 4 + 4 + 4090);
}

/// Runs `code` from `origin`, with `table` at `at`. Gives s0 and the assembler's warnings.
fn s0(isa: Isa, origin: u64, code: &str, at: u64) -> Result<(u64, Vec<String>)> {
    let source = format!(
        ".org {origin}\n_start: C.BSTART\n{code}\nC.BSTOP\n.data\n.org {at}\ntable: .word 1234, 5678"
    );
    let mut runner = Runner::assemble(&Settings::new(isa), &source, "t.s")?;
    assert!(runner.run(100, |_, _, _| Ok(()))?.is_success());
    Ok((runner.machine.reg(isa.reg_named("s0")?)?, runner.program.warnings))
}

#[test]
fn addtpc_and_its_low_part_reach_the_label_from_anywhere() {
    let pairs = [
        "addtpc table, ->s0\naddi s0, table, ->s0",
        "addtpc %tpcrel_hi(table), ->t\naddi t#1, %tpcrel_lo(table), ->s0",
        "1: hl.addtpc %tpcrel_hi(table), ->a0\nc.movr a0, ->a1\naddi a1, %tpcrel_lo(1b), ->s0",
        "addtpc table, ->s0\naddtpc table, ->a0\naddi s0, table, ->s0\naddi a0, table, ->a0",
        "place = table + 4\naddtpc place, ->u\naddi u#1, place, ->t\nsubi t#1, 4, ->s0",
    ];
    for (isa, code) in [Isa::Pto, Isa::Linx].into_iter().flat_map(|isa| pairs.map(|it| (isa, it))) {
        for (origin, at) in
            [(0xfffe, 0x13000), (0x10ffa, 0x13000), (0x10000, 0x12ffc), (0x10006, 0x8004)]
        {
            assert_eq!(s0(isa, origin, code, at).unwrap(), (at, vec![]), "{code} from {origin:#x}");
        }
    }
    let load = "addtpc table, ->a0\nlwi [a0, %tpcrel_lo(table + 4)], ->s0";
    assert_eq!(s0(Isa::Pto, 0x10002, load, 0x13010).unwrap(), (5678, vec![]));
}

#[test]
fn addtpc_alone_never_gives_a_wrong_address_in_silence() {
    let run = |origin, code| s0(Isa::Pto, origin, code, 0x13000);
    assert_eq!(run(0xfffe, "addtpc table, ->s0").unwrap(), (0x13000, vec![]));
    assert_eq!(run(0xfffe, "addtpc 2, ->s0").unwrap(), (0x12000, vec![]));
    assert_eq!(run(0xfffe, "addtpc (table - .) >> 12, ->s0").unwrap(), (0x13000, vec![]));
    let (address, warnings) = run(0x10000, "addtpc table, ->s0").unwrap();
    assert!(address == 0x13000 && warnings[0].contains("an addi of 4094 is added"), "{warnings:?}");
    let (address, warnings) = run(0x10000, "addtpc %tpcrel_hi(table), ->s0").unwrap();
    assert!(address == 0x12002 && warnings[0].contains("falls 4094 bytes short"), "{warnings:?}");
    let refusal = |code| run(0x10000, code).unwrap_err().to_string();
    assert!(refusal("addi s0, %tpcrel_lo(table), ->s0").starts_with("t.s:3:10: no addtpc above"));
    assert!(refusal("addtpc table + (1 << 31), ->s0").contains("too far for ADDTPC"));
}
