use tilecosim::Isa;

use crate::Run;

const SUM: &str = "
loop:   C.BSTART COND, loop
        add a0, a1, ->a0
        subi a1, 1, ->a1
        setc.ne a1, zero
after:  C.BSTART.STD FALL
        addi a2, 1, ->a2";

#[test]
fn the_next_block_start_commits_a_taken_branch() {
    let run = Run::pto(SUM).with("a1", 100).finish();
    assert_eq!((run.reg("a0"), run.reg("a2")), (5050, 1));
    let (pc, step) = &run.steps[4];
    assert_eq!((*pc, step.own.next_pc), (run.label("after"), Some(run.label("loop").into())));
}

#[test]
fn a_skipped_boundary_retires_only_when_the_branch_falls_through() {
    let run = Run::new(Isa::Pto, &["taken_boundary=skipped"], SUM).with("a1", 100).finish();
    assert_eq!(run.reg("a0"), 5050);
    assert_eq!(run.steps.iter().filter(|step| step.0 == run.label("after")).count(), 1);
}

#[test]
fn a_branch_to_the_next_block_opens_it_at_once() {
    let run =
        Run::pto("C.BSTART DIRECT, next\n next: C.BSTART.SYS FALL\n fence.i\n BSTOP").finish();
    assert_eq!(run.steps.len(), 4);
}

#[test]
fn a_call_that_is_jumped_over_leaves_ra_alone() {
    let source = "C.BSTART DIRECT, end\n BSTART.CALL end, end, ->ra\n end:";
    assert_eq!(Run::pto(source).with("ra", 8).finish().reg("ra"), 8);
}

#[test]
fn a_loop_that_ends_the_program_still_repeats() {
    let source = "loop: C.BSTART COND, loop\n addi a0, 1, ->a0\n setc.lti a0, 7";
    assert_eq!(Run::pto(source).finish().reg("a0"), 7);
}

#[test]
fn ret_reads_ra_however_it_was_written() {
    let source = "li end, ->ra\n BSTART.STD RET\n BSTOP\n c.movi 1, ->a0\n end:";
    assert_eq!(Run::pto(source).finish().reg("a0"), 0);
}

#[test]
fn an_indirect_call_takes_the_target_that_the_block_before_set() {
    let source = "
            C.BSTART.STD FALL
            li callee, ->t
            setc.tgt t#1
            BSTART.ICALL back, ->ra
    back:   C.BSTART DIRECT, end
            addi a0, 1, ->a0
    callee: C.BSTART.STD RET
            c.movi 10, ->a0
            C.BSTOP
    end:";
    assert_eq!(Run::pto(source).finish().reg("a0"), 11);
}

#[test]
fn misplaced_instructions_name_the_rule_and_the_block() {
    let rule = |source| Run::pto(source).fault().rule;
    assert_eq!(
        rule("C.BSTART.STD FALL\n setc.eq a0, a1"),
        "SETC.EQ: it belongs in a COND block; this is the body of the STD FALL block at 0x10000"
    );
    assert_eq!(rule("BSTOP"), "BSTOP: it ends a block; no block is open");
    assert_eq!(rule("c.movi 1, ->t\n add t#1, t#2, ->a0"), "ADD: source t#2 is empty");
    assert_eq!(
        rule("c.movi 2, ->a0\n lwi [a0, 4], ->a1"),
        "LWI: address 0x6 is not a multiple of 4"
    );
}

#[test]
fn two_pushes_by_one_instruction_say_where_each_value_ends_up() {
    let run = Run::pto("hl.divu a0, a1, ->t, t").with("a0", 17).with("a1", 5).finish();
    let place = |write: &tilecosim::data::record::RegWrite| {
        (Isa::Pto.reg_name(write.home), write.bits.value)
    };
    let writes: Vec<_> = run.last().own.regs.iter().map(place).collect();
    assert_eq!(writes, [("t#2".into(), 3), ("t#1".into(), 2)]);
}

/// Adds 1 to each of the eight S32 numbers at `a0`, `a1` times.
pub const TILE_LOOP: &str = "
loop:   BSTART.TLOAD S32
        C.B.DIMI 8, ->lb0
        C.B.DIMI 1, ->lb1
        B.IOT mask=1000, last, ->t<128B>
        B.IOR a0
add:    BSTART.VEC TADDS, S32
        C.B.DIMI 8, ->lb0
        C.B.DIMI 1, ->lb1
        B.IOT t#1, mask=1000, last, ->t<128B>
        B.IOR a2
        BSTART.TSTORE S32
        C.B.DIMI 8, ->lb0
        C.B.DIMI 1, ->lb1
        B.IOT t#1, mask=1000, last
        B.IOR a0
        C.BSTART COND, loop
        subi a1, 1, ->a1
        setc.ne a1, zero
        C.BSTOP";

pub fn tile_loop(source: &str, rounds: u64) -> Run {
    Run::pto(source).with("a0", 0x4000).with("a1", rounds).with("a2", 1)
}

#[test]
fn a_loop_of_tile_blocks_outlives_the_sixteen_tiles_of_a_hand() {
    let run = tile_loop(TILE_LOOP, 40).finish();
    assert_eq!((run.dword(0x4018), run.dword(0x4020)), (40 << 32 | 40, 0));
}

#[test]
fn a_tile_store_breaks_a_reservation() {
    let source = format!("lr.w [a0], ->a3\n{TILE_LOOP}\n sc.w a0, [a0], ->a3");
    let run = tile_loop(&source, 1).finish();
    assert_eq!((run.reg("a3"), run.dword(0x4000)), (1, 1 << 32 | 1));
}
