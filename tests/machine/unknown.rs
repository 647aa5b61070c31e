//! Volatile and don't-care bits.

use tilecosim::Isa;
use tilecosim::data::Bits;

use crate::Run;

/// Runs `source` after loading a0 with a value whose second byte is volatile.
fn after_load(source: &str) -> Run {
    let mut run = Run::pto(&format!("ldi [zero, 0], ->a0\n{source}"));
    run.runner.machine.memory_mut().mark_volatile(1..=1);
    run
}

#[test]
fn unknown_bits_reach_every_bit_that_they_could_change() {
    for (source, unknown) in [
        ("", 0xff00),
        ("andi a0, 0x3ff, ->a1", 0x300),
        ("ori a0, 0x3ff, ->a1", 0xfc00),
        ("xor a1, a0<<4, ->a1", 0xf_f000),
        ("and a0, a0.not, ->a1", 0xff00),
        ("srli a0, 12, ->a1", 0xf),
        ("sll a1, a0, ->a1", u64::MAX),
        ("c.sext.h a0, ->t", !0xff),
        ("addi a0, 1, ->a1", !0xff),
        ("csel a0, a1, a2, ->a1", u64::MAX),
        ("csel zero, a0, a2, ->a1", 0),
        ("csel zero, a2, a0.neg, ->a1", !0xff),
        ("cmp.eq a0, a1, ->a1", 1),
        ("fadd.fs a0, a1, ->a1", 0xffff_ffff),
        ("lbi [zero, 1], ->a1", u64::MAX),
        ("sdi a0, [zero, 16]\n lhui [zero, 16], ->a1", 0xff00),
        ("c.movr a0, ->t\n c.movi 0, ->t\n c.movr t#2, ->a1", 0xff00),
    ] {
        assert_eq!(
            after_load(source).finish().last().own.regs[0].bits.unknown,
            unknown,
            "{source}"
        );
    }
}

#[test]
fn flags_that_an_unknown_operand_could_raise_are_unknown_until_raised() {
    let run = after_load("fadd.fs a0, a1, ->a1\n fdiv.fs zero, zero, ->a1").finish();
    assert_eq!(run.last().own.status, Some(Bits { value: 1, unknown: 0x1e }));
}

#[test]
fn an_unknown_value_may_not_steer_until_it_is_adopted() {
    let mut run = after_load("here: C.BSTART COND, here\n setc.ne a0, zero\n C.BSTOP");
    assert!(run.error().ends_with("the condition comes from a0, which has unknown bits"));
    run.with("a0", 0).finish();
    assert!(after_load("sbi a1, [a0, 0]").error().contains("the address comes from a0"));
}

#[test]
fn the_time_is_the_duts_to_say() {
    let mut machine = Run::pto("").runner.machine;
    let mut step = tilecosim::data::record::Step::default();
    // C.BSTART.SYS, then `ssrget CYCLE, ->a0`.
    for word in [0x0840, 0xc000_013b] {
        step.clear();
        machine.step(&Isa::Pto.word(word).unwrap(), &mut step).unwrap();
    }
    assert_eq!(step.own.control_read, Isa::Pto.reg_named("cycle").ok());
    assert_eq!(step.own.regs[0].bits, Bits { value: 2, unknown: u64::MAX });
}
