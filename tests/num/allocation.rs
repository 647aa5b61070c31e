//! A scalar instruction that passes allocates nothing.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use tilecosim::isa::Revision::Pto0583;
use tilecosim::program::assemble;
use tilecosim::{Channel, Cosim, Field, Status};

struct Counting;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn scalar_steps_allocate_only_for_checkpoints() {
    let source = "C.BSTART.STD\n addi a0, 1, ->a0\n sdi a0, [zero, 0]\n ldi [zero, 0], ->a1";
    let words = Vec::from_iter(assemble(Pto0583, source, "test").unwrap().words(Pto0583));
    let (mut cosim, mut pc) = (Cosim::open("out=none").unwrap(), 0x1000);
    for lap in 1..=25_000u64 {
        if lap == 12_500 {
            ALLOCATIONS.set(0);
        }
        for (tag, &(_, word, bytes)) in (0..).zip(&words) {
            let stepped = cosim.step(tag, pc, word, lap).unwrap();
            let reported = match tag {
                0 => Ok(Status::Ok),
                1 => cosim.compare(tag, Field::Reg(2), lap, 0),
                2 => cosim.compare_data(tag, Channel::Store, 0, &lap.to_le_bytes(), &[]),
                _ => cosim.compare(tag, Field::Reg(3), lap, 0),
            };
            assert_eq!([stepped, reported.unwrap(), cosim.complete(tag).unwrap()], [Status::Ok; 3]);
            pc += bytes as u64;
        }
    }
    assert!((1..50).contains(&ALLOCATIONS.get()), "{} in 50,000 steps", ALLOCATIONS.get());
}
