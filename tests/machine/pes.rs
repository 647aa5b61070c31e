//! The four PEs, driven by one instruction stream. Each has its own registers, local tiles and
//! quarter of a shared tile.

use std::sync::Arc;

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

/// One word from a0 into a new tile, on the PEs of `mask`.
fn load(mask: &str) -> String {
    format!(
        "BSTART.TLOAD S32\n C.B.DIMI 1, ->lb0\n B.IOR [a0]\n B.IOT mask={mask}, last, ->t<128B>\n"
    )
}

fn store(mask: &str) -> String {
    format!("BSTART.TSTORE S32\n B.IOR [a1]\n B.IOT t#1, mask={mask}, last\n BSTOP\n")
}

/// An operation on `t#1` with the scalar a2.
fn with_a2(start: &str) -> String {
    format!("{start}\n B.IOR [a2]\n B.IOT t#1, mask=1111, last, ->t<128B>\n")
}

const ADD_A2: &str = "BSTART.TADDS S32\n C.B.DIMI 1, ->lb0";

/// PE n has the word 100 (n + 1) at its a0, and its a1 is 0x2000 + 8 n.
fn with_bases(settings: &[&str], source: &str) -> Run {
    (0..4).fold(Run::new(Isa::Pto, settings, source), |mut run, pe| {
        let word = 100 * (pe as u32 + 1);
        run.runner.machine.memory_mut().write(0x1000 + 0x100 * pe, &word.to_le_bytes(), &[]);
        run.with(&format!("pe{pe}.a0"), 0x1000 + 0x100 * pe)
            .with(&format!("pe{pe}.a1"), 0x2000 + 8 * pe)
    })
}

fn results(run: &Run) -> [u64; 4] {
    [0, 8, 16, 24].map(|offset| run.dword(0x2000 + offset))
}

#[test]
fn each_pe_loads_and_stores_by_its_own_registers() {
    let copy = |mask| results(&with_bases(&[], &(load(mask) + &store(mask))).finish());
    assert_eq!(copy("1111"), [100, 200, 300, 400]);
    assert_eq!(copy("1100"), [100, 200, 0, 0]);
    assert_eq!(copy("0010"), [0, 0, 300, 0]);
}

#[test]
fn gmov_reads_the_tile_of_each_pes_peer() {
    let source = load("1111") + &with_a2("BSTART.GMOV S32") + &store("1111");
    assert_eq!(results(&with_bases(&[], &source).with("a2", 2).finish()), [300; 4]);
    let ring = (0..4)
        .fold(with_bases(&[], &source), |run, pe| run.with(&format!("pe{pe}.a2"), (pe + 1) % 4));
    assert_eq!(results(&ring.finish()), [200, 300, 400, 100]);
}

#[test]
fn a_register_is_common_until_the_bench_gives_the_pes_different_values() {
    let source =
        format!("addi zero, 5, ->a2\n{}{}{}", load("1111"), with_a2(ADD_A2), store("1111"));
    let run = |settings, a2_of_pe_1| {
        let run = with_bases(settings, &source).with("pe1.a2", a2_of_pe_1).with("a2", 7);
        results(&run.finish())
    };
    assert_eq!(run(&[], 7), [105, 205, 305, 405]);
    assert_eq!(run(&[], 9), [105, 209, 300, 400]);
    assert_eq!(run(&["pe_registers=private"], 7), [105, 207, 300, 400]);
}

#[test]
fn pes_with_the_same_operands_share_one_tile() {
    let tiles =
        |run: Run| [1, 2].map(|pe| run.runner.machine.tile(&format!("pe{pe}.t#1")).unwrap());
    let [one, two] = tiles(Run::pto(&load("1111")).with("a0", 0x1000).finish());
    assert!(Arc::ptr_eq(&one, &two));
    let [one, two] = tiles(with_bases(&[], &load("1111")).with("pe2.a0", 0x1100).finish());
    assert!(Arc::ptr_eq(&one, &two));
    let [one, two] = tiles(with_bases(&[], &load("1111")).finish());
    assert_eq!((one.bytes[0], two.bytes[0]), (200, 300_u32 as u8));
}

#[test]
fn stores_of_several_pes_to_one_address_have_no_order() {
    let stored = |settings| {
        let run = with_bases(settings, &(load("1100") + &store("1100"))).with("pe1.a1", 0x2000);
        let mut byte = [0];
        let unknown = run.finish().runner.machine.memory().read(0x2000, &mut byte);
        let unknown = unknown.first().copied().unwrap_or(0);
        (byte[0] & !unknown, unknown)
    };
    assert_eq!(stored(&[]), (100 & 200, 100 ^ 200));
    assert_eq!(stored(&["store_order=first"]), (100, 0));
    assert_eq!(stored(&["store_order=last"]), (200, 0));
}

#[test]
fn a_fault_of_one_pe_names_it_and_undoes_the_block() {
    let mut run = with_bases(&[], &(load("1111") + &store("1111"))).with("pe2.a1", 0x2011);
    let trap = run.fault();
    assert!(trap.rule.starts_with("TSTORE: PE 2: "), "{}", trap.rule);
    assert_eq!((trap.argument.value, results(&run)), (0x2011, [0; 4]));
}

#[test]
fn each_pe_shares_its_quarter_of_its_own_tile() {
    let source =
        "BSTART.TLOAD U8\n C.B.DIMI 128, ->lb0\n B.IOR a0\n B.IOT mask=1111, last, ->t<128B>
        BSTART.TMOV.L2S.PUBLISH U8\n B.IOT t#1, mask=1111, last\n B.IOS mask=1111, ->S3<128B>
        BSTART.TSTORE U8\n B.IOS S3, mask=1111\n B.IOR a1\n BSTOP";
    for pes in ["pes=1", "pes=4"] {
        let run = (0..4).fold(Run::new(Isa::Pto, &[pes], source), |mut run, pe| {
            run.runner.machine.memory_mut().write(0x100 * pe, &[pe as u8 + 1; 128], &[]);
            run.with(&format!("pe{pe}.a0"), 0x100 * pe).with(&format!("pe{pe}.a1"), 0x1000)
        });
        assert_eq!(quarters(&run.finish(), 0x1000), [1, 2, 3, 4], "{pes}");
    }
}

#[test]
fn the_flags_of_another_pe_reach_the_status_only_if_it_is_shared() {
    let source = load("1111").replace("S32", "FP32") + &with_a2(&ADD_A2.replace("S32", "FP32"));
    // Only PE 3 adds 1.0 to its subnormal, which is inexact.
    let status = |setting| {
        with_bases(&[setting], &source).with("pe3.a2", 0x3f80_0000).finish().runner.machine.status()
    };
    assert_eq!((status("pe_flags=own"), status("pe_flags=shared")), (0, 0x10));
}

#[test]
fn a_mask_unlike_that_of_a_shared_operand_faults_on_the_committing_word() {
    let source = load("1111")
        + "BSTART.TMOV.L2S.PUBLISH S32\n B.IOS mask=1100, ->S1<128B>\n B.IOT t#1, mask=1111, last
        commit: BSTOP";
    let mut run = Run::pto(&source);
    let trap = run.fault();
    assert_eq!((trap.kind, trap.argument.value), ("Fault_TileLegality", run.label("commit")));
}

#[test]
fn a_setting_says_whether_an_empty_scalar_binding_faults() {
    let source = load("1111")
        + "BSTART.TADD S32\n C.B.DIMI 1, ->lb0\n B.IOR [zero]
        B.IOT t#1, t#1, mask=1111, last, ->t<128B>\n BSTOP";
    Run::pto(&source).finish();
    let trap = Run::new(Isa::Pto, &["empty_ior=fault"], &source).fault();
    assert_eq!(trap.rule, "TADD: it takes no B.IOR (setting empty_ior)");
}
