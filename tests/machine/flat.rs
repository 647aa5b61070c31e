//! The model's own memory does not grow with the length of a run.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use tilecosim::target::End;

use crate::Run;
use crate::blocks::{TILE_LOOP, tile_loop};

thread_local! {
    /// What this thread has allocated and not freed, so that other tests do not disturb the count.
    static LIVE_BYTES: Cell<isize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LIVE_BYTES.set(LIVE_BYTES.get() + layout.size() as isize);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        LIVE_BYTES.set(LIVE_BYTES.get() - layout.size() as isize);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// How many more bytes are live after `rounds` more rounds of a loop of `length` steps.
fn growth(mut run: Run, length: u64, rounds: u64) -> isize {
    let mut live_after = |rounds| {
        assert_eq!(run.runner.run(rounds * length, |_, _, _| Ok(())), Ok(End::OutOfSteps));
        LIVE_BYTES.get()
    };
    let settled = live_after(20);
    live_after(20 + rounds) - settled
}

#[test]
fn a_loop_of_tile_blocks_stays_flat() {
    assert_eq!(growth(tile_loop(TILE_LOOP, u64::MAX), 19, 1000), 0);
}

#[test]
fn a_loop_of_traps_frames_and_reads_of_new_memory_stays_flat() {
    let source = "
    handler: C.BSTART.SYS FALL
            acre 0
    _start: FENTRY [ra ~ s1], sp!, 24
            FEXIT [ra ~ s1], sp!, 24
            C.BSTART DIRECT, _start
            B.CATR trap
            ldi [a0, 0], ->t
            add a0, a1, ->a0
            C.BSTOP";
    let run = Run::pto(source).with("EVBASE_ACR0", 0x10000).with("a1", 1 << 50);
    assert_eq!(growth(run, 9, 3000), 0);
}

#[test]
fn stores_across_64_bits_cost_a_page_and_its_directory_each() {
    let source = "again: sdi a0, [a0, 0]\n add a0, a1, ->a0\n j again";
    let grown = growth(Run::pto(source).with("a1", 1 << 54), 3, 1000);
    assert!((1000 * 4096..1000 * (4300 + 1024)).contains(&grown), "{grown}");
}
