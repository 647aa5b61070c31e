//! Memory and work stay in proportion to the input. The bytes that a thread allocates stand in for
//! its work, so that no test depends on a clock.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use tilecosim::program::assemble;
use tilecosim::{Channel, Cosim, ErrorKind, Status};

use crate::bench::{A0, TILE, block, ok};

#[derive(Clone, Copy)]
struct Usage {
    held: isize,
    peak: isize,
    total: usize,
}

thread_local! {
    static USAGE: Cell<Usage> = const { Cell::new(Usage { held: 0, peak: 0, total: 0 }) };
}

struct Counting;

fn count(change: isize) {
    let Usage { held, peak, total } = USAGE.get();
    let total = total + change.max(0) as usize;
    USAGE.set(Usage { held: held + change, peak: peak.max(held + change), total });
}

// SAFETY: every call is passed on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn usage_of(work: impl FnOnce()) -> Usage {
    USAGE.set(Usage { held: 0, peak: 0, total: 0 });
    work();
    USAGE.get()
}

/// Four times the input may allocate six times as much. Quadratic work would allocate sixteen.
#[track_caller]
fn assert_linear(size: u64, work: impl Fn(u64)) {
    work(1);
    let [small, large] = [size, 4 * size].map(|size| usage_of(|| work(size)).total);
    assert!(large < 6 * small, "{small} bytes, then {large}");
}

/// The pc and the word of each instruction.
fn words_of(cosim: &Cosim, source: &str) -> Vec<(u64, u64)> {
    let revision = cosim.isa().revision().unwrap();
    let program = assemble(revision, &source.replace(';', "\n"), "test").unwrap();
    program.words(revision).map(|(pc, word, _)| (pc, word)).collect()
}

/// Steps a fill of `length` bytes at 0x100000 under tag 1.
fn fill(length: usize) -> Cosim {
    let mut cosim = Cosim::open("isa=linx-0.56 out=none").unwrap();
    for (name, value) in [("a0", 0x10_0000), ("a1", 7), ("a2", length as u64)] {
        cosim.write_reg(name, value).unwrap();
    }
    let (pc, word) = words_of(&cosim, "MSET [a0, a1, a2]")[0];
    ok(cosim.step(1, pc, word, 0));
    cosim
}

#[test]
fn a_mismatch_takes_a_small_multiple_of_its_data() {
    for length in [1 << 20, 16 << 20] {
        let (mut cosim, mut bytes) = (fill(length), vec![7; length]);
        bytes[length - 9] = 6;
        ok(cosim.compare_data(1, Channel::Store, 0x10_0000, &bytes, &[]));
        let peak = usage_of(|| assert_eq!(cosim.complete(1), Ok(Status::Mismatch))).peak;
        assert!(peak < 12 * length as isize, "{peak} bytes for {length}");
        let (message, at) = (cosim.message(), 0x10_0000 + length - 9);
        assert!(message.contains(&format!("1 of {length} bytes differ")), "{message}");
        assert!(message.contains(&format!("at {at:#x}: expected 0x07, actual 0x06")), "{message}");
    }
}

#[test]
fn strays_of_any_size_are_counted_in_little_memory() {
    let (mut cosim, strays) = (fill(8), vec![1; 9 << 20]);
    ok(cosim.compare_data(1, Channel::Store, 0x10_0000, &[7; 8], &[]));
    ok(cosim.compare_data(1, Channel::Store, 0x20_0000, &strays, &[]));
    let peak = usage_of(|| assert_eq!(cosim.complete(1), Ok(Status::Mismatch))).peak;
    assert!(peak < 2 * strays.len() as isize, "{peak}");
    assert!(cosim.message().contains("9437184 stray bytes, the first at 0x200000"));
}

/// An instance that waits for tag 0, and the word of an instruction that adds 1 to a0.
fn waiting() -> (Cosim, u64) {
    let mut cosim = Cosim::open("out=none max_errors=10").unwrap();
    let word = words_of(&cosim, "addi a0, 1, ->a0")[0].1;
    ok(cosim.step(0, 0, word, 0));
    (cosim, word)
}

#[test]
fn the_backdoor_and_predictions_behind_an_open_tag_are_linear() {
    assert_linear(250, |count| {
        let (mut cosim, word) = waiting();
        for index in 1..=count {
            cosim.write_memory(8 * index, &index.to_le_bytes()).unwrap();
            ok(cosim.step(1, 4 * index, word, 0));
            assert_eq!(cosim.predict(1, A0), Ok(Some((index + 1, 0))));
            assert_eq!(cosim.read_reg("a0"), Ok(index + 1));
            ok(cosim.compare(1, A0, index + 1, 0));
            ok(cosim.complete(1));
        }
    });
}

#[test]
fn a_view_of_the_queue_follows_cancels_and_adopted_values() {
    let (mut cosim, word) = waiting();
    for _ in 0..3 {
        (1..=3).for_each(|tag| ok(cosim.step(tag, 4 * tag, word, 0)));
        assert_eq!(cosim.read_reg("a0"), Ok(4));
        ok(cosim.cancel(3));
        assert_eq!((cosim.read_reg("a0"), cosim.predict(2, A0)), (Ok(3), Ok(Some((3, 0)))));
        ok(cosim.cancel(1));
    }
    (1..=2).for_each(|tag| ok(cosim.step(tag, 4 * tag, word, 0)));
    assert_eq!(cosim.read_reg("a0"), Ok(3));
    ok(cosim.compare(0, A0, 50, 0));
    assert_eq!(cosim.complete(0), Ok(Status::Mismatch));
    assert_eq!((cosim.read_reg("a0"), cosim.predict(2, A0)), (Ok(52), Ok(Some((52, 0)))));
}

#[test]
fn backdoor_changes_behind_an_open_tag_have_a_limit() {
    let (mut cosim, _) = waiting();
    let bytes = vec![1; 16 << 20];
    let refusal = (0..17).find_map(|_| cosim.write_memory(0, &bytes).err()).unwrap();
    assert!(refusal.kind() == ErrorKind::Limit && refusal.to_string().contains("256 MiB"));
    assert_eq!(cosim.get("verdict").unwrap(), "fail");
}

#[test]
fn an_image_of_many_segments_loads_in_linear_work() {
    assert_linear(2500, |segments| {
        let image = tempfile::Builder::new().suffix(".hex").tempfile().unwrap();
        let text = (0..segments).map(|index| format!("@{:x}\n15 00 00 00\n", 16 * index));
        std::fs::write(&image, String::from_iter(text)).unwrap();
        let mut cosim = Cosim::open("out=none").unwrap();
        cosim.load(&image, "readmemh", 0).unwrap();
        // The last segment is known to be code, so its word is checked.
        assert_eq!(cosim.step(1, 16 * (segments - 1), 0x115, 0), Ok(Status::Mismatch));
    });
}

#[test]
fn a_cancel_does_not_run_the_earlier_work_again_and_again() {
    let add = block("TADD S32", (4, 8, 8), "B.IOT t#1, t#1, mask=1000, last, ->u<128B>");
    assert_linear(25, |count| {
        let mut cosim = Cosim::open("out=none observe=none").unwrap();
        cosim.create_tile("t", "type=S32 rows=4 cols=8").unwrap();
        cosim.write_tile("t#1", 0, &[0; 128]).unwrap();
        let words = words_of(&cosim, &add);
        for _ in 0..count {
            cosim.write_reg("pc", words[0].0).unwrap();
            for is_cancelled in [true, false] {
                for (tag, &(pc, word)) in (1..).zip(&words) {
                    ok(cosim.step(tag, pc, word, 0));
                }
                if is_cancelled {
                    ok(cosim.cancel(1));
                }
            }
            ok(cosim.compare_data(1, TILE, 0, &[0; 128], &[]));
            (1..=words.len() as u64).for_each(|tag| ok(cosim.complete(tag)));
        }
    });
}
