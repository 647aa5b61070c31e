//! Gathers, scatters and compare-and-swap.

use tilecosim::Isa;
use tilecosim::base::random::Random;
use tilecosim::num::DType::*;

use crate::bench::*;
use crate::oracle::*;

/// Where the lanes point, clear of the operands that the bench loads from [`IN`].
const TABLE: u64 = IN + 0x1000;
const DIMS: [usize; 3] = [3, 2, 4];

#[test]
fn offsets_are_bytes_and_extend_by_their_own_type() {
    for (isa, index) in BOTH.iter().flat_map(|&isa| [S32, U32, S64, U64].map(|it| (isa, it))) {
        for dtype in [E4M3, Fp16, S32, Fp64] {
            let (mut bench, bits) = (Bench::new(isa, ""), dtype.bits() as usize);
            let (table, picks) = (noise(&mut Random(11), bits, 8), [7, 0, 5, 2, 3, 6]);
            // Signed offsets reach back from the table's end, and U32 ones have their top bit set.
            let shift = [-64, 1 << 31][usize::from(index == U32)];
            let offsets = picks.map(|pick| wrap(index, (pick * bits / 8) as i128 + shift));
            bench.write(TABLE, bits, &table);
            bench.load(index, &DIMS, 128, &offsets);

            let block = bench.block("MGATHER", dtype).datr("Zero").dims(&DIMS).from("t#1.reuse");
            let done = block.scalars(&[TABLE.wrapping_sub(shift as u64)]).to("u", 128).done();
            let mut expected = vec![Some(0); 1024 / bits];
            (0..6).for_each(|lane| expected[lane + lane / 3] = Some(table[picks[lane]]));
            assert_eq!(done.cells(0, bits), expected, "{isa} {index} {dtype}");

            let block = bench.block("MSCATTER", dtype).dims(&DIMS).from("u#1 t#1");
            block.scalars(&[OUT.wrapping_sub(shift as u64)]).done();
            let expected = (0..8).map(|at| if picks.contains(&at) { table[at] } else { 0 });
            assert_eq!(bench.read(OUT, bits, 8), known(expected));
        }
    }
}

#[test]
fn linx_offsets_are_packed_u16_unless_their_producer_said_otherwise() {
    for (setting, index, expected) in
        [("producer", U32, [2, 4]), ("producer", Fp32, [2, 0]), ("u16", U32, [2, 0])]
    {
        let mut bench = Bench::linx(&format!("gather_offsets={setting}"));
        bench.write(TABLE, 8, &[0, 1, 2, 3, 4]);
        bench.load(index, &[1, 2, 4], 32, &[2, 4]);
        let block = bench.block("MGATHER", U8).dims(&[1, 2]).scalars(&[TABLE]).from("t#1");
        assert_eq!(block.to("t", 32).done().cells(0, 8)[..2], known(expected), "{setting} {index}");
    }
}

#[test]
fn linx_gathers_pairs_as_bytes_and_takes_no_layout() {
    let mut bench = Bench::linx("");
    bench.write(TABLE, 8, &[0x12, 0x34]);
    bench.load(U16, &[2], 32, &[1, 0]);
    let mut gather = |datr| {
        bench
            .block("MGATHER", S4X2)
            .datr(datr)
            .dims(&[2])
            .scalars(&[TABLE])
            .from("t#1")
            .to("t", 32)
            .run()
    };
    assert_stops(gather("ND2DN"), "MGATHER: it takes no Layout");
    assert_eq!(gather("Min").unwrap().cells(0, 8)[..3], known([0x34, 0x12, 0x88]));
}

#[test]
fn narrow_pto_offsets_need_the_asls_types() {
    for settings in ["", "tile_types=asl"] {
        let mut bench = Bench::pto(settings);
        bench.write(TABLE - 1, 8, &[9]);
        bench.load(S8, &[1], 128, &[0xff]);
        let block =
            bench.block("MGATHER", U8).dims(&[1]).scalars(&[TABLE]).from("t#1").to("t", 128);
        match settings {
            "" => block.stops("t#1 holds S8, and offsets are S32, U32, S64 or U64"),
            _ => assert_eq!(block.done().cells(0, 8)[0], Some(9)),
        }
    }
}

#[test]
fn a_disabled_lane_touches_no_memory_and_gathers_the_padding() {
    let mut bench = Bench::pto("");
    bench.write(TABLE, 32, &[10, 11]);
    // The offsets of the disabled lanes are misaligned, and unknown.
    bench.load(U32, &[4], 128, &[0, 1, 1, 0]);
    bench.block("TCMPS", U32).dims(&[4]).from("t#1").to("m", 128).done();
    bench.load_cells(U32, &[4], 128, &[Some(4), Some(1), None, Some(0)]);
    for (pad, fill) in [("Null", None), ("Min", Some(1 << 31))] {
        let block = bench.block("MGATHER.MASK", S32).datr(pad).dims(&[4]).scalars(&[TABLE]);
        let done = block.from("t#1 m#1").to("u", 128).done();
        assert_eq!(done.cells(0, 32)[..5], [Some(11), fill, fill, Some(10), fill]);
        assert_eq!(done.0.loads.len(), 8);
    }
    let done =
        bench.block("MSCATTER.MASK", S32).dims(&[4]).scalars(&[OUT]).from("u#1 t#1 m#1").done();
    assert_eq!((bench.read(OUT, 32, 3), done.0.stores.len()), (known([10, 11, 0]), 8));
}

#[test]
fn colliding_lanes_of_a_scatter_follow_store_order() {
    for isa in BOTH {
        for (order, expected) in [("first", (0x13, 0)), ("last", (0x16, 0)), ("any", (0x12, 0x05))]
        {
            let mut bench = Bench::new(isa, &format!("store_order={order}"));
            bench.load(U8, &[4], 128, &[0x13, 9, 0x16, 9]);
            bench.load(U32, &[4], 128, &[0, 1, 0, 1]);
            bench.block("MSCATTER", U8).dims(&[4]).scalars(&[OUT]).from("t#2 t#1").done();
            let loaded = bench.block("TLOAD", U8).dims(&[2]).scalars(&[OUT]).to("t", 128).done();
            assert_eq!(loaded.bits(8, 2), [expected, (9, 0)], "{isa} {order}");
        }
    }
}

/// Runs MGATHER.CAS on the bytes 5, 6, 7, and gives the old values and the bytes afterwards.
fn swap(settings: &str, lanes: [&[u64]; 3]) -> [Vec<(u64, u64)>; 2] {
    let (mut bench, dims) = (Bench::new(Isa::Pto, settings), [lanes[0].len(), 1, 4]);
    bench.write(OUT, 8, &[5, 6, 7]);
    [U32, U8, U8]
        .iter()
        .zip(lanes)
        .for_each(|(&dtype, values)| bench.load(dtype, &dims, 128, values));
    let block = bench.block("MGATHER.CAS", U8).dims(&dims).scalars(&[OUT]).from("t#3 t#2 t#1");
    let old = block.to("t", 128).done().bits(8, dims[0]);
    [old, bench.block("TLOAD", U8).dims(&[3, 1, 4]).scalars(&[OUT]).to("t", 128).done().bits(8, 3)]
}

#[test]
fn compare_and_swap_returns_the_old_value_and_replaces_only_the_expected_one() {
    let [old, after] = swap("", [&[2, 0], &[7, 4], &[70, 50]]);
    assert_eq!((old, after), (vec![(7, 0), (5, 0)], vec![(5, 0), (6, 0), (70, 0)]));
}

#[test]
fn colliding_swaps_run_in_store_order_or_leave_open_what_it_decides() {
    let race: [&[u64]; 3] = [&[0, 0], &[5, 5], &[4, 7]];
    for (order, old, after) in [
        ("last", [(5, 0), (4, 0)], (4, 0)),
        ("first", [(7, 0), (5, 0)], (7, 0)),
        ("any", [(4, 3), (4, 3)], (4, 3)),
    ] {
        let results = swap(&format!("store_order={order}"), race);
        assert_eq!((&results[0][..], results[1][0]), (&old[..], after), "{order}");
    }
    // Where no lane can win, the order decides nothing.
    assert_eq!(swap("", [&[1, 1], &[0, 1], &[4, 7]])[0], [(6, 0); 2]);
}

#[test]
fn one_bad_lane_stops_a_whole_block() {
    for (isa, name, sources) in [
        (Isa::Pto, "MGATHER", "t#1"),
        (Isa::Pto, "MSCATTER", "t#2 t#1"),
        (Isa::Pto, "MGATHER.CAS", "t#1 t#1 t#2"),
        (Isa::Linx, "MGATHER", "t#1"),
        (Isa::Linx, "MSCATTER", "t#2 t#1"),
    ] {
        let mut bench = Bench::new(isa, "");
        bench.load(U32, &DIMS, 128, &[9; 6]);
        bench.load(U32, &DIMS, 128, &[0, 4, 8, 12, 16, 22]);
        let block = bench.block(name, U32).dims(&DIMS).scalars(&[OUT]).from(sources);
        let block = if name == "MSCATTER" { block } else { block.to("t", 128) };
        block.stops("element [1,2]: address 0x20016 is not a multiple of 4");
        assert_eq!(bench.argument, OUT + 22);
    }
}
