//! The four PEs. One runs the instructions, and each has its own registers and quarter of a
//! shared tile.

use tilecosim::Isa;

use crate::Run;

/// Each PE loads its quarter of 128 bytes from its own a0, and stores it from its own a1.
pub const GATHER: &str = "
    BSTART.TLOAD U8
    C.B.DIMI 128, ->lb0
    C.B.DIMI 1, ->lb1
    B.IOS mask=1111, ->S3<128B>
    B.IOR a0
    BSTART.TSTORE U8
    B.IOS S3, mask=1111
    B.IOR a1
    BSTOP";

/// PE n has a0 = 0x100 n, where every byte is n + 1, and a1 = `destinations[n]`.
fn gather(source: &str, destinations: [u64; 4]) -> Run {
    let run = Run::new(Isa::Pto, &["memory_size=0x3000"], source);
    (0..4).zip(destinations).fold(run, |mut run, (pe, destination)| {
        run.runner.machine.memory_mut().write(0x100 * pe, &[pe as u8 + 1; 128], &[]);
        run.with(&format!("pe{pe}.a0"), 0x100 * pe).with(&format!("pe{pe}.a1"), destination)
    })
}

/// The first byte of each quarter of the 128 at `at`.
fn quarters(run: &Run, at: u64) -> [u8; 4] {
    [0, 32, 64, 96].map(|offset| run.dword(at + offset) as u8)
}

#[test]
fn each_pe_moves_its_quarter_by_its_own_registers() {
    let run = gather(GATHER, [0x1000, 0x2000, 0x1000, 0x2000]).finish();
    assert_eq!((quarters(&run, 0x1000), quarters(&run, 0x2000)), ([1, 0, 3, 0], [0, 2, 0, 4]));
}

#[test]
fn a_scalar_instruction_writes_pe_0_alone() {
    let run = gather(&format!("addi zero, 0x300, ->a0\n{GATHER}"), [0x1000; 4]).finish();
    assert_eq!(quarters(&run, 0x1000), [4, 2, 3, 4]);
}

#[test]
fn a_fault_of_the_last_pe_leaves_the_others_stores_undone() {
    let mut run = gather(GATHER, [0x1000, 0x1000, 0x1000, 0x3000 - 100]);
    assert_eq!((run.fault().kind, quarters(&run, 0x1000)), ("Fault_DataPage", [0; 4]));
}

#[test]
fn a_tile_counts_against_the_capacity_once_for_each_pe() {
    let load = |mask| {
        format!(
            "BSTART.TLOAD U8\n C.B.DIMI 32, ->lb0\n C.B.DIMI 1, ->lb1
            B.IOT mask={mask}, last, ->t<64KB>\n B.IOR a0\n BSTOP\n"
        )
    };
    Run::pto(&load("1000").repeat(4)).finish();
    let trap = Run::pto(&(load("1111") + &load("1000"))).fault();
    assert_eq!(trap.kind, "Fault_TileAllocation");
}

#[test]
fn software_reads_the_capacity_that_the_setting_gives() {
    let read = |settings| {
        Run::new(Isa::Pto, settings, "C.BSTART.SYS FALL\n ssrget 0x27, ->a0").finish().reg("a0")
    };
    assert_eq!((read(&[]), read(&["tile_capacity=4096"])), (256 << 10, 4096));
}
