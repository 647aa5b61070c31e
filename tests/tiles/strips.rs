//! LinxISA's TLOAD and TSTORE: layouts, strides, and several tiles in one block.

use tilecosim::base::random::Random;
use tilecosim::num::DType::{self, *};

use crate::bench::*;
use crate::oracle::*;

const ORDERS: [&str; 6] = ["ND", "DN", "ZZ", "ZN", "NZ", "NN"];

fn conversion(from: &str, to: &str) -> String {
    if from == to { "NORM".into() } else { format!("{from}2{to}") }
}

/// Loads a matrix into `count` tiles of 32×32 and stores it elsewhere, checking both steps.
fn round_trip(dtype: DType, memory: &str, order: &str, count: usize) {
    let (mut bench, bits) = (Bench::linx("transfer_layouts=any"), dtype.bits().max(8) as usize);
    // The side that is cut is 32 * count long, and the valid region ends before its last strip.
    let (length, lines) = ((32 * count).saturating_sub(37).max(27), 5);
    let (pitch, by_rows) = (length + 3, memory == "ND");
    let dims = if by_rows { [length, lines, 32 * count] } else { [lines, length, 32] };
    let (image, stride) = (noise(&mut Random(9), bits, lines * pitch), (pitch * bits / 8) as u64);
    bench.write(IN, bits, &image);

    let block =
        bench.block("TLOAD", dtype).datr(format_args!("{}, Zero", conversion(memory, order)));
    let block = (0..count).fold(block, |block, _| block.to("t", 128 * bits));
    let done = block.dims(&dims).scalars(&[IN, stride]).done();
    let (mut tiles, mut stored) = (vec![vec![Some(0); 1024]; count], vec![Some(0); image.len()]);
    for (line, along) in places(lines, length) {
        let (row, col) = if by_rows { (line, along % 32) } else { (along % 32, line) };
        let element = Some(image[line * pitch + along]);
        tiles[along / 32][offset(order, bits, [32, 32], row, col)] = element;
        stored[line * pitch + along] = element;
    }
    let what = format!("{dtype} {memory} {order} {count}");
    assert!((0..count).all(|index| done.cells(index, bits) == tiles[index]), "{what}");
    assert_eq!(done.0.loads.len(), lines * length * bits / 8);

    let sources = done.names().join(" ");
    let block = bench.block("TSTORE", dtype).datr(conversion(order, memory)).dims(&dims);
    let done = block.scalars(&[OUT, stride]).from(&sources).done();
    assert!(bench.read(OUT, bits, image.len()) == stored, "{what}");
    assert_eq!(done.0.stores.len(), lines * length * bits / 8);
    assert!(bench.machine.tiles().is_empty());
}

#[test]
fn every_layout_loads_and_stores_at_every_width() {
    for dtype in [HiF4X2, U8, Fp16, S32, Fp64] {
        ORDERS.iter().for_each(|order| round_trip(dtype, "ND", order, 1));
        ORDERS.iter().filter(|&&it| it != "DN").for_each(|order| round_trip(dtype, "DN", order, 1));
    }
}

#[test]
fn several_tiles_are_strips_of_columns_from_nd_and_of_rows_from_dn() {
    for (memory, order) in [("ND", "ND"), ("ND", "NZ"), ("ND", "ZN"), ("DN", "NZ"), ("DN", "ZN")] {
        for (dtype, count) in [(S4X2, 2), (Bf16, 3), (Fp32, 8)] {
            round_trip(dtype, memory, order, count);
        }
    }
}

#[test]
fn by_default_only_the_layouts_of_their_pages_are_allowed() {
    let mut bench = Bench::linx("");
    bench.load(U16, &[16], 512, &[0; 16]);
    let mut allowed = |name| {
        let codes = crate::layouts::CODES.split(' ').filter(|&code| code != "-");
        let runs = |layout: &&str| {
            let block = bench.block(name, U16).datr(layout).dims(&[16]);
            let block = if name == "TLOAD" { block.to("u", 512) } else { block.from("t#1.reuse") };
            block.run().inspect_err(|rule| assert!(rule.contains(layout), "{rule}")).is_ok()
        };
        codes.filter(runs).collect::<Vec<_>>()
    };
    assert_eq!(allowed("TLOAD"), ["NORM", "ND2ZN", "ND2NZ", "DN2ZN", "DN2NZ"]);
    assert_eq!(allowed("TSTORE"), ["NORM", "ZN2ND", "NZ2ND", "NZ2DN"]);
}

#[test]
fn an_omitted_stride_is_one_valid_line_or_one_physical_line() {
    for (setting, layout, expected) in [
        ("valid", "ND2NZ", [1, 3]),
        ("physical", "ND2NZ", [1, 16]),
        ("valid", "DN2NZ", [2, 1]),
        ("physical", "DN2NZ", [32, 1]),
    ] {
        let mut bench = Bench::linx(&format!("default_stride={setting}"));
        bench.write(IN, 16, &Vec::from_iter(0..100));
        let block = bench.block("TLOAD", U16).datr(layout).dims(&[3, 2, 16]).scalars(&[IN]);
        let cells = block.to("t", 1024).done().cells(0, 16);
        assert_eq!([cells[1], cells[16]], expected.map(Some), "{setting} {layout}");
    }
}

#[test]
fn a_stride_register_that_holds_zero_repeats_one_row() {
    let mut bench = Bench::linx("");
    bench.write(IN, 64, &[1, 2, 3, 4]);
    let done = bench.block("TLOAD", U64).dims(&[2, 2]).scalars(&[IN, 0]).to("t", 32).done();
    assert_eq!(done.cells(0, 64), known([1, 2, 1, 2]));
}

#[test]
fn dont_cares_follow_their_elements_into_strips_and_back() {
    let (mut bench, image) = (Bench::linx(""), [Some(1), None, Some(3), Some(4), None, Some(6)]);
    bench.write_cells(IN, 64, &image);
    let block = bench.block("TLOAD", U64).datr("Zero").dims(&[3, 2, 4]).scalars(&[IN]);
    let done = block.to("t", 32).to("u", 32).done();
    assert_eq!(done.cells(0, 64), [Some(1), None, Some(4), None]);
    assert_eq!(done.cells(1, 64), known([3, 0, 6, 0]));
    bench.block("TSTORE", U64).dims(&[3, 2, 4]).scalars(&[OUT]).from("t#1 u#1").done();
    assert_eq!(bench.read(OUT, 64, 6), image);
}

#[test]
fn strips_must_be_one_to_eight_equal_tiles() {
    let mut bench = Bench::linx("");
    let mut load = |dims: &[usize], sizes: &[usize]| {
        let block = bench.block("TLOAD", U8).dims(dims);
        sizes.iter().fold(block, |block, &size| block.to("t", size)).run()
    };
    assert_stops(load(&[9], &[32; 9]), "TLOAD: it moves 1 to 8 tiles, and B.IOT binds 9");
    assert_stops(load(&[9], &[]), "B.IOT binds 0");
    assert_stops(load(&[8], &[32, 64]), "its tiles must be equal, and have [32, 64] bytes");
    assert_stops(load(&[9], &[32, 32]), "9 columns do not make 2 equal strips");
    assert_stops(load(&[9, 1, 8], &[32]), "the valid region 1x9 exceeds the 4x8 tile");
    assert_stops(load(&[8, 5], &[32]), "the valid region 5x8 exceeds the 4x8 tile");
    let block = bench.block("TLOAD", U16).datr("ND2NZ").dims(&[16]).to("t", 256).to("t", 256);
    block.stops("each strip: a 16x8 tile is not made of whole 16x16 fractals");
    let rule = "Fault_IllegalInstruction: TLOAD: only matrix operations write ACC";
    bench.block("TLOAD", U8).to("acc", 1024).stops(rule);
}
