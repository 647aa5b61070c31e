use tilecosim::Isa;

use crate::Run;

const STACK: u64 = 0x8000;

#[test]
fn fentry_saves_downwards_from_the_callers_sp_and_wraps_the_ring() {
    let run = Run::pto("FENTRY [x2 ~ a1], sp!, 48").with("sp", STACK);
    let run = run.with("x2", 1).with("x3", 2).with("a0", 3).with("a1", 4).finish();
    assert_eq!([8, 16, 24, 32, 40].map(|below| run.dword(STACK - below)), [1, 2, 3, 4, 0]);
    assert_eq!(run.reg("sp"), STACK - 48);
}

#[test]
fn recursion_through_frames_computes_fibonacci_numbers() {
    let source = "
            BSTART.CALL fib, done, ->ra
    done:   C.BSTART DIRECT, end
    fib:    FENTRY [ra ~ s1], sp!, 24
            C.BSTART COND, leave
            c.movr a0, ->s0
            setc.lti a0, 2
            BSTART.CALL fib, second, ->ra
            subi s0, 1, ->a0
    second: BSTART.CALL fib, sum, ->ra
            c.movr a0, ->s1
            subi s0, 2, ->a0
    sum:    C.BSTART.STD FALL
            add a0, s1, ->a0
    leave:  FRET.STK [ra ~ s1], sp!, 24
    end:";
    let run = Run::pto(source).with("sp", STACK).with("a0", 12).with("s1", 77).finish();
    assert_eq!([run.reg("a0"), run.reg("sp"), run.reg("s1")], [144, STACK, 77]);
}

#[test]
fn fret_ra_returns_to_the_ra_from_before_it_restored_ra() {
    let source = "
        FENTRY [ra ~ ra], sp!, 8
        li end, ->ra
        FRET.RA [ra ~ ra], sp!, 8
        ebreak 0
    end:";
    assert_eq!(Run::pto(source).with("sp", STACK).with("ra", 0x1234).finish().reg("ra"), 0x1234);
}

#[test]
fn a_frame_too_small_for_its_registers_changes_nothing() {
    let mut run = Run::pto("FEXIT [s0 ~ s2], sp!, 16").with("sp", STACK);
    assert_eq!(run.fault().rule, "FEXIT: s0 to s2 need 24 bytes; the frame has 16");
    assert_eq!(run.reg("sp"), STACK);
}

#[test]
fn a_resumed_frame_instruction_does_not_move_sp_twice() {
    let source = "
            FRET.STK [ra ~ s0], sp!, 16
    mend:   C.BSTART.SYS FALL
            li end, ->t
            sdi t#1, [sp, -8]
            acre 0
    end:";
    let run = Run::pto(source).with("sp", STACK - 16);
    let handler = run.label("mend");
    let mut run = run.with("EVBASE_ACR0", handler);
    run.runner.machine.memory_mut().write(STACK - 16, &[9, 0, 0, 0, 0, 0, 0, 0, 1], &[]);
    let run = run.finish();
    assert_eq!(run.steps[0].1.own.trap.as_ref().unwrap().kind, "Fault_InstructionPC");
    assert_eq!((run.reg("sp"), run.reg("s0")), (STACK, 9));
}

#[test]
fn mcopy_keeps_the_steps_before_the_one_that_leaves_memory() {
    for (length, room, copied) in
        [(23, 30, 23), (23, 23, 23), (23, 22, 22), (23, 21, 20), (32, 15, 8)]
    {
        let to = 0x3_0000 - room;
        let run = Run::new(Isa::Pto, &["memory_size=0x30000"], "MCOPY [a0, a1, a2]");
        let mut run = run.with("a0", to).with("a1", 0x100).with("a2", length);
        run.go(1).unwrap();
        let own = &run.last().own;
        assert_eq!(own.stores.len() as u64, copied);
        let fault = own.trap.as_ref().map(|trap| trap.argument.value);
        assert_eq!(fault, (copied < length).then_some(to + copied));
    }
}

#[test]
fn a_copy_past_the_limit_is_refused() {
    let mut run = Run::pto("MCOPY [a0, zero, a0]").with("a0", 1 << 40);
    assert!(run.error().ends_with("MCOPY: 1099511627776 bytes is more than 64 MiB"));
}

#[test]
fn a_jump_to_the_template_that_follows_it_is_taken_once() {
    let source = "
            BSTART.CALL callee, end, ->ra
    callee: FENTRY [ra ~ ra], sp!, 8
            C.BSTART DIRECT, leave
            addi a0, 1, ->a0
    leave:  FRET.STK [ra ~ ra], sp!, 8
    end:    C.BSTART.STD FALL";
    let run = Run::pto(source).with("sp", STACK).finish();
    assert_eq!((run.reg("a0"), run.reg("sp")), (1, STACK));
}

#[test]
fn a_copy_sees_what_the_tile_block_before_it_stored() {
    let (store, _) = crate::blocks::TILE_LOOP.split_once("C.BSTART COND").unwrap();
    let source = format!("{store} MCOPY [a3, a0, a4]");
    let run = crate::blocks::tile_loop(&source, 1).with("a3", 0x5000).with("a4", 8).finish();
    assert_eq!(run.dword(0x5000), 1 << 32 | 1);
}
