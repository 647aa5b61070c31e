//! The C hooks, called as a simulator calls them: scalar speed, tile comparison, start-up, memory.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ffi::{CStr, CString, c_char, c_int};
use std::hint::black_box;
use std::path::{Path, PathBuf};

use tilecosim::data::record::{Instruction, Step};
use tilecosim::isa::Revision::Pto0583;
use tilecosim::settings::Settings;
use tilecosim::target;
use tilecosim::{Isa, program};

use crate::measure::{Race, briefly, once, seconds};

const TILE: c_int = 16;
const STORE: c_int = 17;
const BULK_BYTES: usize = 512;
const TILE_BYTES: usize = 64 << 10;

/// Declares each C function, and a Rust one that calls it through a pointer, so that the optimiser
/// cannot inline it, and requires TILECOSIM_OK.
macro_rules! hooks {
    ($($name:ident = $symbol:ident($($argument:ident: $type:ty),*);)+) => {$(
        #[allow(clippy::too_many_arguments)]
        fn $name($($argument: $type),*) {
            unsafe extern "C" {
                fn $symbol($($argument: $type),*) -> c_int;
            }
            let function: unsafe extern "C" fn($($type),*) -> c_int = black_box($symbol);
            // SAFETY: each caller below passes pointers to as much as the header asks for.
            assert_eq!(unsafe { function($($argument),*) }, 0);
        }
    )+};
}

hooks! {
    open = tilecosim_open(options: *const c_char, handle: *mut c_int);
    write_reg = tilecosim_write_reg(handle: c_int, name: *const c_char, value: u64);
    step = tilecosim_step(handle: c_int, tag: u64, pc: u64, word: u64, cycle: u64);
    compare_reg = tilecosim_compare_reg(handle: c_int, tag: u64, number: u32, value: u64, x: u64);
    compare_bulk = tilecosim_compare_bulk(
        handle: c_int, tag: u64, channel: c_int, index: u32, at: u64, length: u32,
        data: *const u8, x: *const u8);
    complete = tilecosim_complete(handle: c_int, tag: u64);
    finish = tilecosim_finish(handle: c_int);
    close = tilecosim_close(handle: c_int);
}

struct CountingAllocator;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        unsafe { System.realloc(pointer, layout, size) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

/// An open instance, whose run must pass.
struct Instance(c_int);

impl Instance {
    fn open(options: &CStr) -> Self {
        let mut handle = 0;
        open(options.as_ptr(), &mut handle);
        Self(handle)
    }

    fn finish(self) {
        finish(self.0);
        close(self.0);
    }

    fn retire(&self, tag: u64, retired: &Retired) {
        step(self.0, tag, retired.pc, retired.word, tag);
        if let Some((number, value)) = retired.reg {
            compare_reg(self.0, tag, number, value, 0);
        }
        if let Some((at, bytes)) = &retired.store {
            compare_bulk(self.0, tag, STORE, 0, *at, 8, bytes.as_ptr(), std::ptr::null());
        }
        complete(self.0, tag);
    }
}

/// What a DUT reports of one scalar instruction.
struct Retired {
    pc: u64,
    word: u64,
    reg: Option<(u32, u64)>,
    store: Option<(u64, [u8; 8])>,
}

/// An endless loop of arithmetic, loads, stores and branches, with a second model as the DUT.
fn scalar_stream() -> impl Iterator<Item = Retired> {
    const LOOP: &str = "
        C.BSTART.STD
        li 0x100000, ->s0
        li 0x12345, ->a0
again:  BSTART.STD COND, again
        addi s1, 8, ->s1
        andi s1, 2040, ->s1
        add s0, s1, ->a1
        ldi [a1, 0], ->a2
        xor a2, a0, ->t
        slli t#1, 5, ->t
        add t#1, a0, ->a0
        srli a0, 7, ->a3
        mul a3, a0, ->a4
        sdi a4, [a1, 0]
        setc.ne s0, zero
        BSTOP";
    let program = program::assemble(Pto0583, LOOP, "bench").unwrap();
    let (mut machine, mut step) = (target::machine(&Settings::new(Isa::Pto)), Step::default());
    program.write_to(machine.memory_mut());
    machine.set_pc(program.entry.unwrap());
    std::iter::repeat_with(move || {
        let pc = machine.pc();
        let (word, bytes) =
            tilecosim::target::block_isa::fetch(Pto0583, machine.memory(), pc).unwrap();
        step.clear();
        machine.step(&Instruction::Word { value: word, bytes }, &mut step).unwrap();
        assert_eq!(step.own.trap, None);
        let reg = step.own.regs.first().map(|write| (write.reg.0, write.bits.value));
        let store = step.own.stores.runs().next();
        Retired { pc, word, reg, store: store.map(|run| (run.at, run.bytes.try_into().unwrap())) }
    })
}

/// Instructions a second, and allocations in each million of them.
pub fn scalar() -> (f64, f64) {
    const STEPS: usize = 200_000;
    let stream = Vec::from_iter(scalar_stream().take(2 * STEPS));
    let (mut best, mut allocations) = (f64::INFINITY, 0);
    for _ in 0..15 {
        let instance = Instance::open(c"out=none");
        let run = |part: &[Retired]| {
            (0..).zip(part).for_each(|(number, retired)| instance.retire(number % 64, retired));
        };
        run(&stream[..STEPS]);
        ALLOCATIONS.set(0);
        best = best.min(once(|| run(&stream[STEPS..])));
        allocations = ALLOCATIONS.get();
        instance.finish();
    }
    (STEPS as f64 / best, allocations as f64 * 1e6 / STEPS as f64)
}

/// Records `steps` instructions of the scalar loop in `folder`, and gives the trace. `pace` makes
/// the tags and the cycles differ.
pub fn record_trace(folder: &Path, steps: usize, pace: usize) -> PathBuf {
    let options = CString::new(format!("out={} trace=yes", folder.display())).unwrap();
    let instance = Instance::open(&options);
    for (tag, retired) in (0..).step_by(pace).zip(scalar_stream().take(steps)) {
        instance.retire(tag, &retired);
    }
    instance.finish();
    folder.join("trace.jsonl")
}

/// An instance that fills 64 KiB tiles with one value, and a DUT that agrees.
struct Filler {
    instance: Instance,
    words: Vec<(u64, u64, usize)>,
    pc: u64,
    tile: Vec<u8>,
}

impl Filler {
    fn new() -> Self {
        const BLOCK: &str = "BSTART.VEC TEXPANDS, U32
            B.DIM zero, 128, ->lb0\n B.DIM zero, 128, ->lb1
            B.IOR [a0]\n B.IOT mask=1000, last, ->t<64KB>\n BSTOP";
        let words = program::assemble(Pto0583, BLOCK, "bench").unwrap().words(Pto0583).collect();
        let instance = Instance::open(c"out=none tile_capacity=0");
        write_reg(instance.0, c"a0".as_ptr(), 0x0403_0201);
        Self { instance, words, pc: 0x1000, tile: [1, 2, 3, 4].repeat(TILE_BYTES / 4) }
    }

    /// Runs one block, and gives the seconds taken to report and judge its tile.
    fn run(&mut self) -> f64 {
        let handle = self.instance.0;
        for (tag, &(_, word, bytes)) in (0..).zip(&self.words) {
            step(handle, tag, self.pc, word, 0);
            self.pc += bytes as u64;
            if tag > 0 {
                complete(handle, tag);
            }
        }
        briefly(|| {
            for (at, part) in (0..).step_by(BULK_BYTES).zip(self.tile.chunks(BULK_BYTES)) {
                let length = BULK_BYTES as u32;
                compare_bulk(handle, 0, TILE, 0, at, length, part.as_ptr(), std::ptr::null());
            }
            complete(handle, 0);
        })
    }
}

/// Bytes of a tile through `tilecosim_compare_bulk` and `tilecosim_complete`, beside `memcmp`.
pub fn tile_comparison() -> Race {
    const TILES: usize = 64;
    let mut filler = Filler::new();
    let [a, b] = [(); 2].map(|()| filler.tile.clone());
    let memcmp = || seconds(|| (0..TILES).for_each(|_| assert!(black_box(&a) == black_box(&b))));
    let race = Race::run(40, TILES * TILE_BYTES, || (0..TILES).map(|_| filler.run()).sum(), memcmp);
    filler.instance.finish();
    race
}

/// The seconds from `tilecosim_open` to the first completed instruction, in a new process.
pub fn start_up() -> f64 {
    // `addi zero, 1, ->a0`, as a word: assembling it here would build the tables too early.
    let first = Retired { pc: 0x1000, word: 0x0010_0115, reg: Some((2, 1)), store: None };
    briefly(|| Instance::open(c"out=none").retire(0, &first))
}

/// The peak resident KiB of a run of `steps` instructions, with a tile block for each thousand.
pub fn peak_memory(steps: usize) -> f64 {
    let (instance, mut filler) = (Instance::open(c"out=none"), Filler::new());
    for (tag, retired) in (0..).zip(scalar_stream().take(steps)) {
        instance.retire(tag, &retired);
        if tag % 1000 == 0 {
            filler.run();
        }
    }
    instance.finish();
    filler.instance.finish();
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    peak.trim_end_matches("kB").trim().parse().unwrap()
}
