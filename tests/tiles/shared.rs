//! PTO's shared tiles and its four PEs.

use tilecosim::num::DType::*;
use tilecosim::target::block_isa::names::gpr;

use crate::bench::*;

/// Four rows in 128 bytes, so that PE n owns row n.
const DIMS: [usize; 2] = [8, 4];

/// Each mask, with the PEs that it selects.
const MASKS: [(&str, &[usize]); 7] = [
    ("1000", &[0]),
    ("0100", &[1]),
    ("0010", &[2]),
    ("0001", &[3]),
    ("1100", &[0, 1]),
    ("1110", &[0, 1, 2]),
    ("1111", &[0, 1, 2, 3]),
];

impl Bench {
    /// Gives a0 and a1 of PEs 1 to 3 their values. A block's own scalars are those of PE 0.
    fn set_others(&mut self, values: impl Fn(u64) -> [u64; 2]) {
        for pe in 1..4 {
            for (index, value) in (2..).zip(values(pe.into())) {
                self.machine.set_reg(gpr(pe, index), value).unwrap();
            }
        }
    }

    /// A local tile whose valid elements are all `value`.
    fn filled(&mut self, value: u64) {
        self.block("TEXPANDS", U32).dims(&DIMS).scalars(&[value]).to("t", 128).done();
    }
}

/// A tile whose quarter n holds `quarter(n)` throughout.
fn quarters(quarter: impl Fn(usize) -> Cell) -> Vec<Cell> {
    (0..32).map(|at| quarter(at / 8)).collect()
}

#[test]
fn each_pe_loads_and_stores_its_quarter_through_its_own_registers() {
    for (mask, pes) in MASKS {
        let mut bench = Bench::pto("");
        bench.write(IN, 32, &Vec::from_iter(0..1024));
        bench.set_others(|pe| [IN + 400 * pe, 32 + 4 * pe]);
        let block = bench.block("TLOAD", U32).dims(&DIMS).scalars(&[IN, 32]).mask(mask);
        let done = block.write_shared(200, 128).done();
        let element = |pe: usize, col| (100 * pe + pe * (8 + pe) + col) as u64;
        let expected: Vec<_> =
            (0..32).map(|at| pes.contains(&(at / 8)).then(|| element(at / 8, at % 8))).collect();
        assert_eq!((done.names(), &done.cells(0, 32)), (vec!["s200"], &expected), "{mask}");
        assert_eq!(done.0.loads.len(), 32 * pes.len());

        // Each PE's row lands one row further on than the stride alone would put it.
        bench.set_others(|pe| [OUT + 32 * pe, 32]);
        bench.block("TSTORE.SPART", U32).scalars(&[OUT, 32]).mask(mask).read_shared(200).done();
        let stored = bench.read(OUT, 32, 64);
        for pe in 0..4 {
            let row: Vec<_> = expected[8 * pe..][..8].iter().map(|cell| cell.or(Some(0))).collect();
            assert_eq!(stored[16 * pe..][..16], [row, vec![Some(0); 8]].concat(), "{mask}");
        }
    }
}

#[test]
fn a_later_write_replaces_only_its_own_quarters() {
    let mut bench = Bench::pto("");
    for (value, mask) in [(1, "1111"), (2, "1100"), (3, "0100"), (4, "0001")] {
        bench.filled(value);
        bench.block("TMOV.L2S.PUBLISH", U32).mask(mask).from("t#1").write_shared(0, 128).done();
    }
    let expected = quarters(|pe| Some([2, 3, 1, 4][pe]));
    let copy = bench.block("TMOV.S2L.BROADCAST", U32).read_shared(0).to("u", 128).done();
    assert_eq!(copy.cells(0, 32), expected);
    bench.set_others(|_| [OUT, 32]);
    bench.block("TSTORE", U32).scalars(&[OUT, 32]).read_shared(0).done();
    assert_eq!(bench.read(OUT, 32, 32), expected);
}

#[test]
fn the_first_write_fixes_the_pes_and_the_shape() {
    let mut bench = Bench::pto("");
    let mut load = |mask, dims: &[usize]| {
        bench.block("TLOAD", U32).dims(dims).mask(mask).write_shared(3, 128).run()
    };
    load("1100", &DIMS).unwrap();
    assert_stops(
        load("0010", &DIMS),
        "s3 was allocated with mask=1100, which mask=0010 may not widen",
    );
    let rule = "s3 is 128 bytes of U32 in the ND layout, 4x8 valid in 8 columns, and cannot become";
    assert_stops(load("1000", &[4, 4]), rule);
    bench
        .block("TSTORE", U32)
        .mask("1100")
        .read_shared(3)
        .stops("it needs mask=1111, not mask=1100");
    bench.block("TSTORE", S32).read_shared(3).stops("and the block reads 128 bytes of S32");
    let block = bench.block("TMOV.S2L.BROADCAST", U32).read_shared(3).to("t", 128);
    block.stops("s3 must be written by all four PEs, not mask=1100");
}

#[test]
fn a_broadcast_waits_for_publication_and_an_extract_does_not() {
    let mut bench = Bench::pto("");
    bench.filled(6);
    bench.block("TMOV.L2S.INSERT", U32).from("t#1").write_shared(1, 128).done();
    let read = |bench: &mut Bench, name| bench.block(name, U32).read_shared(1).to("u", 128).run();
    assert_stops(read(&mut bench, "TMOV.S2L.BROADCAST"), "s1 has not been published");
    assert_eq!(read(&mut bench, "TMOV.S2L.EXTRACT").unwrap().cells(0, 32), [Some(6); 32]);
    bench.block("TMOV.L2S.PUBLISH", U32).mask("0010").from("t#1").write_shared(1, 128).done();
    assert_eq!(read(&mut bench, "TMOV.S2L.BROADCAST").unwrap().cells(0, 32), [Some(6); 32]);
}

#[test]
fn a_partial_extract_may_be_copied_but_not_computed_from() {
    let mut bench = Bench::pto("");
    bench.filled(6);
    bench.block("TMOV.L2S.PUBLISH", U32).from("t#1").write_shared(1, 128).done();
    bench.block("TMOV.S2L.EXTRACT", U32).mask("0100").read_shared(1).to("u", 128).done();
    let copy = bench.block("TMOV", "DTYPE_NONE").mask("0100").from("u#1").to("u", 128).done();
    assert_eq!(copy.cells(0, 32), quarters(|pe| (pe == 1).then_some(6)));
    let block = bench.block("TNOT", U32).dims(&DIMS).from("u#1").to("u", 128);
    block.stops("u#1 holds only some PEs' quarters of its tile");
}

#[test]
fn a_shared_tile_that_was_never_written_reads_as_dont_cares_and_stays_unwritten() {
    let mut bench = Bench::pto("");
    let copy = bench.block("TMOV.S2L.EXTRACT", U32).dims(&DIMS).read_shared(5).to("t", 128).done();
    assert_eq!(copy.cells(0, 32), [None; 32]);
    bench.block("TSTORE", U32).dims(&[2]).scalars(&[OUT]).read_shared(5).done();
    assert_eq!(bench.read(OUT, 32, 3), [None, None, Some(0)]);
    assert!(bench.machine.tile("s5").is_err());
}

#[test]
fn shared_tiles_count_against_the_capacity_once() {
    let mut bench = Bench::pto("");
    let mut load =
        |id| bench.block("TLOAD", U32).dims(&[64]).mask("1100").write_shared(id, 128 << 10).run();
    load(0).unwrap();
    load(0).unwrap();
    assert_stops(load(1), "its results need 262144 bytes on 2 PEs, and live tiles hold 262144");
}

#[test]
fn a_block_with_no_pe_does_nothing_however_wrong_it_is() {
    let mut bench = Bench::pto("");
    let done = bench.block("TADD", E8M0).dims(&[0]).mask("0000").from("t#9").to("t", 128).done();
    assert!(!done.0.writes() && bench.machine.tiles().is_empty());
    assert!(!bench.block("TSTORE", U8).mask("0000").read_shared(0).done().0.writes());
}

#[test]
fn all_operands_of_a_block_have_one_mask() {
    let mut bench = Bench::pto("");
    bench.filled(1);
    let block = bench.block("TMOV.L2S.INSERT", U32).write_shared(0, 128).mask("1110").from("t#1");
    block.stops("its B.IOT has mask=1110, and the operands before it have mask=1111");
}

#[test]
fn gmov_needs_a_tile_on_all_pes_and_a_peer_on_each() {
    let mut bench = Bench::pto("");
    bench.block("TEXPANDS", U32).dims(&DIMS).mask("1110").to("u", 128).done();
    let rule = "u#1 has mask=1110, and all four PEs must hold it";
    bench.block("GMOV", U32).from("u#1").to("t", 128).stops(rule);
    bench.filled(8);
    let copy = bench.block("GMOV", U32).scalars(&[3]).mask("0010").from("t#1").to("u", 128).done();
    assert_eq!(copy.cells(0, 32), [Some(8); 32]);
    bench.set_others(|pe| [pe + 2, 0]);
    let rule = "PE 2 names peer 4, and the PEs are 0 to 3";
    bench.block("GMOV", U32).scalars(&[0]).from("t#1").to("u", 128).stops(rule);
}
