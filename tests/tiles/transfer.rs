//! PTO's TLOAD, TSTORE and TPREFETCH, and the faults of memory in both revisions.

use tilecosim::base::random::Random;
use tilecosim::num::DType::*;

use crate::bench::*;
use crate::oracle::*;

#[test]
fn a_layout_orders_the_tile_and_never_the_memory() {
    for (dtype, layout) in [S4X2, E5M2, Fp16, U32, S64]
        .iter()
        .flat_map(|&dtype| ["NORM", "ND2DN", "ND2NZ", "DN2ZN"].map(|it| (dtype, it)))
    {
        let (mut bench, bits) = (Bench::pto(""), dtype.bits() as usize);
        let (image, stride) = (noise(&mut Random(10), bits, 19 * 72), 9 * bits as u64);
        bench.write(IN, bits, &image);
        let block = bench.block("TLOAD", dtype).datr(layout).dims(&[67, 19, 128]);
        let done = block.scalars(&[IN, stride]).to("t", 512 * bits).done();
        let order = layout.split_once('2').map_or("ND", |orders| orders.1);
        let (mut tile, mut stored) = (vec![None; 32 * 128], vec![Some(5); image.len()]);
        for (row, col) in places(19, 67) {
            let element = Some(image[row * 72 + col]);
            tile[in_fractals(order, [16, 256 / bits], [32, 128], row, col)] = element;
            stored[row * 72 + col] = element;
        }
        assert!(done.cells(0, bits) == tile, "{dtype} {layout}");
        bench.write(OUT, bits, &vec![5; image.len()]);
        bench.block("TSTORE", dtype).scalars(&[OUT, stride]).from("t#1").done();
        assert!(bench.read(OUT, bits, image.len()) == stored, "{dtype} {layout}");
    }
}

#[test]
fn without_b_ior_the_base_is_zero_and_rows_are_physical() {
    let mut bench = Bench::pto("");
    bench.write(0, 16, &Vec::from_iter(0..16));
    let mut second_row = |scalars: &[u64]| {
        let done = bench.block("TLOAD", U16).dims(&[3, 2, 8]).scalars(scalars).to("t", 128).done();
        done.cells(0, 16)[8]
    };
    assert_eq!(second_row(&[]), Some(8));
    // A B.IOR that leaves the stride out names the zero register.
    assert_eq!(second_row(&[4]), Some(2));
    assert_eq!(second_row(&[20, -6i64 as u64]), Some(7));
}

#[test]
fn a_store_takes_the_corner_that_its_header_gives() {
    let mut bench = Bench::pto("");
    bench.load(U8, &[3, 2, 4], 128, &[1, 2, 3, 4, 5, 6]);
    let mut store = |dtype, dims: &[usize]| {
        bench.block("TSTORE", dtype).dims(dims).scalars(&[OUT, 4]).from("t#1").run()
    };
    assert_stops(store(U8, &[4]), "t#1 is 2x3 valid in 4 columns, less than 2x4");
    assert_stops(store(U16, &[]), "t#1 holds U8, which is not as wide as U16");
    store(S8, &[2]).unwrap();
    assert_eq!(bench.read(OUT, 8, 8), known([1, 2, 0, 0, 4, 5, 0, 0]));
}

#[test]
fn rows_that_overlap_in_memory_follow_store_order() {
    for isa in BOTH {
        for (order, middle) in [("first", Some(0x0f)), ("last", Some(0xf0)), ("any", None)] {
            let mut bench = Bench::new(isa, &format!("store_order={order}"));
            bench.load(U8, &[3, 2, 4], 128, &[1, 0x0f, 7, 0xf0, 7, 2]);
            bench.block("TSTORE", U8).dims(&[3, 2, 4]).scalars(&[OUT, 1]).from("t#1").done();
            assert_eq!(bench.read(OUT, 8, 4), [Some(1), middle, Some(7), Some(2)], "{isa} {order}");
        }
    }
}

#[test]
fn a_cube_load_pads_its_cells_and_only_its_own_store_reads_it() {
    let mut bench = Bench::pto("");
    bench.write(IN, 16, &Vec::from_iter(1..=15));
    let block = bench.block("TLOAD", U16).datr("ND2M16, DTYPE_NONE, Max").dims(&[5, 3]);
    let done = block.scalars(&[IN, 10]).to("t", 512).done();
    let mut expected = [vec![Some(0xffff); 128], vec![None; 128]].concat();
    for (lane, (row, col)) in places(3, 5).enumerate() {
        expected[in_fractals("NZ", [16, 4], [16, 8], row, col)] = Some(lane as u64 + 1);
    }
    assert_eq!(done.cells(0, 16), expected);

    let mut store = |datr| {
        bench.block("TSTORE", U16).datr(datr).dims(&[5, 3]).scalars(&[OUT, 10]).from("t#1").run()
    };
    assert_stops(store(""), "t#1 is in a CUBE layout");
    assert_stops(store("M322ND, DTYPE_NONE"), "in the M16 layout, and 3x5 U16 in M32 is needed");
    assert_stops(store("M162ND, FP64"), "B.DATR's DataType must be 31, not 0");
    store("M162ND, DTYPE_NONE").unwrap();
    assert_eq!(bench.read(OUT, 16, 16), known((1..=15).chain([0])));
}

#[test]
fn an_element_out_of_reach_faults_before_any_other_moves() {
    for isa in BOTH {
        let mut bench = Bench::new(isa, &format!("memory_size={}", OUT + 40));
        bench.load(U32, &[4, 3], 128, &[7; 12]);
        for name in ["TLOAD", "TSTORE"] {
            for (stride, kind, rule, address) in [
                (16, "Page", "[2,2]: 4 bytes at 0x20028 pass memory's end, 0x20028", OUT + 40),
                (18, "Alignment", "[1,0]: address 0x20012 is not a multiple of 4", OUT + 18),
            ] {
                let block = bench.block(name, U32).dims(&[4, 3]).scalars(&[OUT, stride]);
                let block = if name == "TLOAD" { block.to("t", 128) } else { block.from("t#1") };
                block.stops(&format!("Fault_Data{kind}: {name}: element {rule}"));
                assert_eq!(bench.argument, address);
            }
        }
    }
}

#[test]
fn addresses_wrap_at_the_top_of_memory() {
    let (mut bench, base) = (Bench::pto(""), -8i64 as u64);
    bench.load(U32, &[2, 2], 128, &[1, 2, 3, 4]);
    bench.block("TSTORE", U32).scalars(&[base, 8]).from("t#1").done();
    assert_eq!([bench.read(base, 32, 2), bench.read(0, 32, 2)], [known([1, 2]), known([3, 4])]);
    let done = bench.block("TLOAD", U32).dims(&[4]).scalars(&[base]).to("t", 128).done();
    assert_eq!(done.cells(0, 32)[..4], known(1..=4));
}

#[test]
fn a_prefetch_counts_its_stride_in_elements_and_only_faults() {
    let mut bench = Bench::pto(&format!("memory_size={}", IN + 40));
    let mut prefetch =
        |stride| bench.block("TPREFETCH", U32).dims(&[2, 2]).scalars(&[IN, stride]).run();
    let done = prefetch(8).unwrap();
    assert!(!done.0.writes() && done.0.loads.is_empty());
    assert_stops(prefetch(9), "Fault_DataPage: TPREFETCH: 4 bytes at 0x10028");
}
