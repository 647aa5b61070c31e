use tilecosim::data::record::Step;
use tilecosim::target::End;

use crate::Run;
use crate::blocks::{TILE_LOOP, tile_loop};

/// Skips the faulting 4-byte instruction, and counts in s8. It overwrites the t queue.
const SKIP: &str = "
handler: C.BSTART.SYS FALL
        ssrget 0xf43, ->t
        addi t#1, 4, ->t
        ssrset t#1, 0xf43
        addi s8, 1, ->s8
        acre 0";
const RETURN: &str = "handler: C.BSTART.SYS FALL\n addi s8, 1, ->s8\n acre 0";

fn program(handler: &str, body: &str) -> String {
    format!("{handler}\n.balign 64\n_start: {body}")
}

fn handled(run: Run, vector: &str) -> Run {
    let handler = run.label("handler");
    run.with(vector, handler)
}

fn interrupt(run: &mut Run, id: u64) -> tilecosim::Result<Step> {
    let mut step = Step::default();
    run.runner.machine.inject_trap(44, id, &mut step).map(|()| step)
}

#[test]
fn trap_return_restores_the_queues_and_the_branch_in_progress() {
    let body = "
        C.BSTART COND, end
        c.movi 7, ->t
        setc.eq zero, zero
    bad: lwi.u [zero, 3], ->a1
        c.movr t#1, ->a0
        C.BSTOP
        c.movi 1, ->a2
    end:";
    let run = handled(Run::pto(&program(SKIP, body)), "EVBASE_ACR0").finish();
    assert_eq!(["a0", "a2", "s8"].map(|name| run.reg(name)), [7, 0, 1]);
    assert_eq!((run.reg("TRAPNO_ACR0"), run.reg("TRAPARG0_ACR0")), (1 << 62 | 34, 3));
    assert_eq!(run.reg("EBARG_TPC_ACR0"), run.label("bad") + 4);
}

#[test]
fn a_queue_slot_that_was_empty_is_empty_again_after_the_handler() {
    let body = "lwi.u [zero, 3], ->a1\n add t#1, zero, ->a0";
    assert_eq!(handled(Run::pto(&program(SKIP, body)), "EVBASE_ACR0").finish().reg("s8"), 2);
}

#[test]
fn a_service_request_returns_to_its_ring_where_only_the_blocks_end_may_follow() {
    let call = |after: &str| {
        let source = program(RETURN, &format!("C.BSTART.SYS FALL\n acrc 1\n {after}"));
        handled(Run::pto(&source), "EVBASE_ACR1").with("CORE_STATE", 2)
    };
    let run = call("C.BSTOP").finish();
    assert_eq!((run.reg("CORE_STATE") & 0xf, run.reg("TRAPNO_ACR1")), (2, 1 << 62 | 1 << 24 | 6));
    let mut run = call("c.movi 1, ->a0");
    run.go(6).unwrap();
    assert!(run.last().own.trap.as_ref().unwrap().rule.contains("may follow ACRC"));
}

#[test]
fn acre_refuses_a_missing_or_inconsistent_context() {
    let trap = Run::pto("C.BSTART.SYS FALL\n acre 0").fault();
    assert_eq!((trap.cause.value, &*trap.rule), (0, "ACRE: ring 0 has no saved context"));

    let spoil = "handler: C.BSTART.SYS FALL\n ssrset a0, 0xf43\n ssrset zero, 0xf01\n acre 0";
    let mut run = handled(Run::pto(&program(spoil, "BSTOP")), "EVBASE_ACR0").with("a0", 0x21);
    assert!(run.fault().rule.contains("EBARG_TPC 0x21"));
    assert_eq!(run.reg("EBARG_TPC_ACR0"), 0x21);
}

#[test]
fn a_post_commit_trap_resumes_at_the_blocks_target() {
    let body = "C.BSTART DIRECT, end\n B.CATR trap\n C.BSTOP\n c.movi 1, ->a0\n end:";
    let run = handled(Run::pto(&program(RETURN, body)), "EVBASE_ACR0").finish();
    assert_eq!([run.reg("a0"), run.reg("s8"), run.reg("TRAPARG0_ACR0")], [0, 1, run.label("end")]);
}

#[test]
fn an_interrupt_before_any_instruction_of_a_tile_loop_leaves_its_result_alone() {
    let source = program(RETURN, &format!("\n{TILE_LOOP}"));
    for before in 0..38 {
        let mut run = handled(tile_loop(&source, 2), "EVBASE_ACR0");
        assert_eq!(run.go(before), Ok(End::OutOfSteps));
        let taken = interrupt(&mut run, 5).unwrap();
        let run = run.finish();
        assert_eq!((run.dword(0x4000), run.reg("s8")), (2 << 32 | 2, 1), "after {before} steps");
        assert_eq!(run.reg("TRAPNO_ACR0"), 3 << 62 | 44);
        // The suspended block's results now belong to the ACRE.
        assert_eq!(run.steps[before as usize + 2].1.opened_block, taken.ended_block);
    }
}

#[test]
fn a_disabled_interrupt_is_refused() {
    let mut run = Run::pto("BSTOP").with("ECONFIG_ACR0", 2);
    let error = interrupt(&mut run, 5).unwrap_err();
    assert_eq!(error.to_string(), "interrupt 5 is disabled by bit 0 of ECONFIG_ACR0");
    assert!(interrupt(&mut run, 1).is_ok());
}

#[test]
fn a_handler_can_run_after_a_tile_block_faults() {
    let handler = "handler: C.BSTART DIRECT, end\n c.movi 1, ->s8\n C.BSTOP";
    let body = "BSTART.VEC TADD, S32\n BSTOP\n end:";
    let run = handled(Run::pto(&program(handler, body)), "EVBASE_ACR0").finish();
    assert_eq!((run.reg("s8"), run.reg("TRAPNO_ACR0") & 0x3f), (1, 5));
    assert!(run.steps[1].1.ended_block);
}

#[test]
fn interrupts_stay_pending_until_their_cause_is_gone() {
    let source = "
        C.BSTART.SYS FALL
        ssrset a0, 0xf21
        ssrget 0xf08, ->a1
        ssrget 0xf09, ->a2
        ssrset zero, 0xf21
        ssrget 0xf09, ->a3
        ssrset a3, 0xf0a
        ssrget 0xf08, ->a4";
    let mut run = Run::pto(source).with("a0", 2);
    interrupt(&mut run, 5).unwrap();
    let run = run.finish();
    assert_eq!(["a1", "a2", "a3", "a4"].map(|name| run.reg(name)), [0b10_0010, 1, 5, 0]);
    assert_eq!(run.reg("TRAPNO_ACR0"), 44);
}

#[test]
fn the_rings_and_request_types_route_a_service_request() {
    // The ring that takes each of the types 0 to 3, or None where the request is illegal.
    for (ring, targets) in [
        (0, [None; 4]),
        (1, [Some(0), None, Some(0), None]),
        (9, [Some(0), Some(1), Some(0), None]),
    ] {
        for (request, target) in targets.into_iter().enumerate() {
            let source = format!("C.BSTART.SYS FALL\n acrc {request}");
            let run = Run::pto(&source).with("EVBASE_ACR0", 0x100).with("EVBASE_ACR1", 0x100);
            let mut run = run.with("CORE_STATE", ring);
            run.go(2).unwrap();
            let cause = run.last().own.trap.as_ref().unwrap().cause.value;
            let expected = target.map_or((4, ring.min(1)), |target| (6, target));
            assert_eq!((cause, run.reg("CORE_STATE")), expected, "{source}");
        }
    }
}
