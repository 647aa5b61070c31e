//! Where LinxISA gives the same bits another meaning.

use tilecosim::Isa;
use tilecosim::target::End;

use crate::Run;

const BYTES: u64 = 0x0123_4567_89ab_cdef;

fn result(run: Run) -> u64 {
    run.with("a0", BYTES).finish().reg("a1")
}

#[test]
fn a_plain_add_of_linx_sign_extends_under_pto() {
    // add zero, a0, ->a1, with SrcRType 0.
    let word = ".inst 0x00200185";
    assert_eq!(result(Run::linx(word)), BYTES);
    assert_eq!(result(Run::pto(word)), 0xffff_ffff_89ab_cdef);
}

#[test]
fn division_by_zero_gives_all_ones() {
    assert_eq!(result(Run::linx("divuw a0, zero, ->a1")), u64::MAX);
    assert_eq!(result(Run::linx("rem a0, zero, ->a1")), BYTES);
}

#[test]
fn rev_reverses_units_within_groups() {
    assert_eq!(result(Run::linx("rev a0, 64, 8, ->a1")), BYTES.swap_bytes());
    assert_eq!(result(Run::linx("rev a0, 64, 1, ->a1")), BYTES.reverse_bits());
    assert_eq!(result(Run::linx("rev a0, 16, 4, ->a1")), 0x3210_7654_ba98_fedc);
    assert_eq!(Run::linx("rev a0, 8, 8, ->a1").fault().kind, "Fault_IllegalInstruction");
}

#[test]
fn bfi_counts_bytes_unless_told_otherwise() {
    let line = "hl.bfi a0, a0, 4, 4, ->a1";
    assert_eq!(result(Run::linx(line)), 0x89ab_cdef_89ab_cdef);
    assert_eq!(result(Run::new(Isa::Linx, &["bfi_unit=bits"], line)), BYTES | 0xf0);
}

#[test]
fn a_setting_moves_the_immediate_of_hl_lui_to_the_low_half() {
    let line = "hl.lui -2, ->a1";
    assert_eq!(result(Run::linx(line)), 0xffff_fffe_0000_0000);
    assert_eq!(result(Run::new(Isa::Linx, &["hl_lui=low"], line)), -2i64 as u64);
}

#[test]
fn muluw_fills_with_zeros_and_ccat_rotates_left() {
    let both = |run: Run| {
        let run = run.with("a0", BYTES).with("a3", 1).finish();
        [run.reg("a1"), run.reg("a2")]
    };
    for (line, linx, pto) in [
        ("muluw a0, a3, ->a1", [0x89ab_cdef, 0], [0xffff_ffff_89ab_cdef, 0]),
        (
            "hl.ccat a0, a3, 12, ->a1, a2",
            [0x3456_789a_bcde_f000, 0x1012],
            [0xdef0_0000_0000_0000, 0x1234_5678_9abc],
        ),
        (
            "hl.ccatw a0, a3, 4, ->a1, a2",
            [0xffff_ffff_9abc_def0, 0x18],
            [0xffff_ffff_f000_0000, 0x089a_bcde],
        ),
    ] {
        assert_eq!((both(Run::linx(line)), both(Run::pto(line))), (linx, pto), "{line}");
    }
}

#[test]
fn two_results_for_one_register_leave_the_bits_that_differ_open() {
    let unknown = |run: Run| {
        let run = run.with("a0", 17).with("a1", 5).finish();
        run.last().own.regs[1].bits.unknown
    };
    // The quotient is 3 and the remainder 2.
    assert_eq!(unknown(Run::linx("hl.divu a0, a1, ->a2, a2")), 1);
    assert_eq!(unknown(Run::linx("hl.divu a0, a1, ->t, t")), 0);
    assert_eq!(unknown(Run::pto("hl.divu a0, a1, ->a2, a2")), 0);
}

#[test]
fn only_atomics_must_be_aligned() {
    assert_eq!(result(Run::linx("sdi.u a0, [zero, 3]\n lwui.u [zero, 5], ->a1")), 0x4567_89ab);
    for line in ["lr.w [a0], ->a1", "sc.w a1, [a0], ->a1", "swapd [a0], a1, ->a1"] {
        assert_eq!(Run::linx(line).with("a0", 2).fault().kind, "Fault_DataAlignment", "{line}");
    }
}

#[test]
fn atomics_extend_the_old_value_as_their_pages_say() {
    for (line, expected) in [
        ("lr.b [zero]", 0xffff_ffff_ffff_ffef),
        ("lr.h [zero]", 0xffff_ffff_ffff_cdef),
        ("lw.and [zero], a2", 0xffff_ffff_89ab_cdef),
        ("lw.umin [zero], a2", 0x89ab_cdef),
        ("lw.umax [zero], a2", 0x89ab_cdef),
        ("swapw [zero], a2", 0x89ab_cdef),
        ("hl.casw [zero], a2, a2", 0x89ab_cdef),
    ] {
        let source = format!("sdi a0, [zero, 0]\n {line}, ->a1");
        assert_eq!(result(Run::linx(&source)), expected, "{line}");
    }
}

#[test]
fn pc_relative_offsets_count_bytes_from_the_instruction() {
    // lbu.pcr with an offset of 5, at 0x10002.
    let run = Run::linx("c.movi 0, ->t\n .inst 0x0002c1b9").finish();
    assert_eq!(run.last().own.loads.runs().next().unwrap().at, 0x10007);
    let source = "c.movi 0, ->t\n hl.sd.pcr a0, [odd]\n hl.lbu.pcr [odd], ->a1
        .data\n .byte 0\n odd: .zero 8";
    assert_eq!(result(Run::linx(source)), 0xef);
}

#[test]
fn dc_zva_zeroes_the_line_that_holds_its_address() {
    let mut run = Run::linx("C.BSTART.AUX\n dc.zva a0").with("a0", 0x155);
    run.runner.machine.memory_mut().write(0x100, &[1; 0x100], &[]);
    let run = run.finish();
    assert_eq!([0x138, 0x140, 0x178, 0x180].map(|at| run.dword(at) & 1), [1, 0, 0, 1]);
}

#[test]
fn ring_1_has_its_own_context_registers_only() {
    let read = |address| Run::linx(&format!("C.BSTART.AUX\n hl.ssrget {address}, ->a1"));
    assert_eq!(result(read("0x1f05").with("CORE_STATE", 1).with("ETEMP_ACR1", 9)), 9);
    assert!(read("0x0f05").with("CORE_STATE", 1).fault().rule.contains("needs ring 0"));
    assert!(read("0x2f05").with("CORE_STATE", 2).fault().rule.contains("needs ring 0"));
    assert_eq!(result(read("0x11")), 2);
    assert!(read("0x1f0d").error().contains("not modelled: system register 0x1f0d"));
}

#[test]
fn a_setting_gives_traps_the_manuals_numbers() {
    for (source, pto, manual) in [
        ("lr.w [a0], ->a1", 34, 1),
        ("assert zero", 52, 15),
        ("ebreak 0", 50, 17),
        ("ssrget 0x700, ->a1", 4, 62),
        ("rev a0, 8, 8, ->a1", 4, 0),
    ] {
        let number = |settings| {
            let mut run = Run::new(Isa::Linx, settings, source).with("a0", 1);
            (run.fault().cause, run.reg("TRAPNO_ACR0") & 0x3f)
        };
        assert_eq!(number(&[]), (pto.into(), pto), "{source}");
        assert_eq!(number(&["trap_numbers=manual"]), (manual.into(), manual), "{source}");
    }
}

#[test]
fn branches_within_a_block_loop() {
    let source = "again: addi a1, 3, ->a1\n b.ltu a1, a2, again";
    assert_eq!(Run::linx(source).with("a2", 10).finish().reg("a1"), 12);
}

#[test]
fn calls_set_their_own_target_and_return_address() {
    let source = "
            C.BSTART.STD ICALL
            c.setret far, ->ra
            li callee, ->t
            c.setc.tgt t#1
    far:    HL.BSTART.STD CALL, callee
            setret exit, ->ra
    exit:   C.BSTART.AUX
            addi zero, 94, ->x1
            acrc 1
    callee: C.BSTART.STD RET
            addi a0, 21, ->a0
            c.setc.tgt ra
            C.BSTART.STD";
    assert_eq!(Run::linx(source).go(100), Ok(End::Exit(42)));
}

#[test]
fn an_indirect_block_needs_a_target() {
    assert!(Run::linx("C.BSTART.STD IND\n C.BSTOP").fault().rule.contains("no SETC.TGT"));
}

#[test]
fn separate_bodies_saved_contexts_and_fix_ups_are_not_modelled() {
    for source in [
        "here: C.BSTART.STD\n B.TEXT here",
        "here: b.z here",
        "ESAVE [a0, a1, a2]",
        "here: BSTART.STD FALL, end\n assert zero\n end:",
    ] {
        assert!(Run::linx(source).error().contains("not modelled"), "{source}");
    }
}
