//! Headers that break a rule. The bench checks that each stop leaves the state as it was.

use tilecosim::Isa;
use tilecosim::num::DType::*;

use crate::bench::*;

/// A header with `;` between its lines, and the whole message of its fault.
const PTO: &[(&str, &str)] = &[
    (
        "BSTART.TCVT FP32; B.DATR FP16; C.B.DIMI 8, ->lb0; B.IOT t#1, mask=1111, last, ->t<1KB>",
        "TileLegality: TCVT: source t#1 has 32 physical rows, destination would have 64",
    ),
    (
        "BSTART.TABS FP32; B.IOT t#1, mask=1111, last, ->t<1KB>",
        "TileLegality: TABS: LB0, the number of valid columns, is not set",
    ),
    (
        "BSTART.TABS FP32; C.B.DIMI 8, ->lb0; C.B.DIMI 0, ->lb1; B.IOT t#1, mask=1111, last, ->t<1KB>",
        "TileLegality: TABS: LB1 is 0, and must be 1 to 65535",
    ),
    (
        "BSTART.TABS FP16; C.B.DIMI 8, ->lb0; B.IOT t#1, mask=1111, last, ->t<1KB>",
        "TileLegality: TABS: t#1 holds FP32, and FP16 is needed",
    ),
    (
        "BSTART.TABS FP32; C.B.DIMI 4, ->lb0; B.IOT t#1, mask=1111, last, ->t<1KB>",
        "TileLegality: TABS: t#1 is 1x8 valid in 8 columns, and 1x4 valid in 4 columns is needed",
    ),
    (
        "BSTART.TABS S32; C.B.DIMI 8, ->lb0; B.IOT t#1, mask=1111, last, ->t<1KB>",
        "TileLegality: TABS: it takes FP32, FP16, BF16, not S32; the ASL takes it, as does the \
         setting tile_types=asl",
    ),
    (
        "BSTART.TABS FP32; C.B.DIMI 8, ->lb0; B.IOT u#1, mask=1111, last, ->t<1KB>",
        "TileLegality: TABS: u#1 has not been written: hand u has received 0 tiles",
    ),
    (
        "BSTART.TADD FP32; C.B.DIMI 8, ->lb0; B.IOT t#1, mask=1111, last, ->t<1KB>",
        "BundleControl: TADD: it takes 2 source and 1 destination tiles, and B.IOT binds 1 and 1",
    ),
    (
        "BSTART.TABS FP32; C.B.DIMI 8, ->lb0; B.IOT t#1, mask=1111, ->t<1KB>",
        "BundleControl: TABS: its final B.IOT is not marked last",
    ),
    (
        "BSTART.TADDS FP32; B.IOR [a0, a1]; B.IOT t#1, mask=1111, last, ->t<1KB>",
        "BundleControl: TADDS: it takes 1 scalars, and B.IOR has register 3 as RegSrc1",
    ),
    (
        "BSTART.TADDS FP32; B.IOR [a0], ->a1; B.IOT t#1, mask=1111, last, ->t<1KB>",
        "BundleControl: TADDS: it writes no register, and RegDst is 3",
    ),
    (
        "BSTART.TABS FP32; B.IOS S4, mask=1111; B.IOT t#1, mask=1111, last, ->t<1KB>",
        "TileLegality: TABS: it takes no shared tile, and binds s4",
    ),
    (
        "BSTART.TLOAD U8; C.B.DIMI 6, ->lb0; B.IOT mask=1111, last, ->t<1KB>",
        "TileAllocation: TLOAD: destination: 6 physical columns are not a power of two up to 32768",
    ),
    (
        "BSTART.TLOAD U64; C.B.DIMI 8, ->lb0; C.B.DIMI 3, ->lb1; B.IOT mask=1111, last, ->t<128B>",
        "TileAllocation: TLOAD: destination: the valid region 3x8 exceeds the 2x8 tile (128 bytes \
         of U64)",
    ),
    (
        "BSTART.TMOV FP32; B.IOT t#1, mask=1111, last, ->t<2KB>",
        "TileLegality: TMOV: t#1 has 1024 bytes, and the destination would have 2048",
    ),
    (
        "BSTART.TABS FP32; C.B.DIMI 8, ->lb0; C.B.DIMI 4, ->lb0",
        "BundleControl: C.B.DIMI: LB0 is already set, to 8",
    ),
    (
        "BSTART.TABS FP32; B.DATR Max; B.DATR Min",
        "BundleControl: B.DATR: the block already has a B.DATR",
    ),
    (
        "BSTART.TABS FP32; B.IOR [a0]; B.IOR [a1]",
        "BundleControl: B.IOR: the block already has a B.IOR",
    ),
    (
        "BSTART.TADD FP32; B.IOT t#1, mask=1111, last; B.IOT t#1, mask=1111, last",
        "BundleControl: B.IOT: this B.IOT follows the one marked last",
    ),
    (
        "BSTART.TADD FP32; B.IOT t#1, mask=1111; B.IOT t#1, mask=1111; B.IOT t#1, mask=1111; \
         B.IOT t#1, mask=1111; B.IOT t#1, mask=1111",
        "BundleControl: B.IOT: the block already has 4 B.IOT",
    ),
    (
        "BSTART.TADD FP32; B.FPATR 0, 0, 0, 0, 0, 0, 0, 0, 0",
        "BundleControl: B.FPATR: B.FPATR is for matrix operations, not TADD",
    ),
];

#[test]
fn a_pto_fault_names_its_rule_with_the_values() {
    let mut bench = Bench::pto("");
    bench.load(Fp32, &[8], 1024, &[0; 8]);
    for (header, message) in PTO {
        assert_eq!(bench.run(&header.replace(';', "\n")).unwrap_err(), format!("Fault_{message}"));
    }
}

#[test]
fn a_fault_raises_no_flag() {
    let mut bench = Bench::pto("tile_capacity=8192");
    bench.lanes("TDIV", Fp32, &[&[0], &[0]]).to("t", 1024).stops("Fault_TileAllocation");
    assert_eq!(bench.machine.status(), 0);
}

#[test]
fn a_dimension_is_the_low_16_bits_of_register_plus_immediate() {
    for isa in BOTH {
        let mut bench = Bench::new(isa, "");
        bench.set("a3", 0x7_ffff);
        let done = bench.block("TEXPANDS", U64).line("B.DIM a3, 3, ->lb0").to("t", 128).done();
        assert_eq!(done.cells(0, 64)[..3], [Some(0), Some(0), None]);
    }
}

#[test]
fn linx_header_words_come_in_any_order_and_a_later_dimension_wins() {
    let mut bench = Bench::linx("");
    bench.set("a0", 7);
    bench.set("a1", 3);
    let header = "BSTART.TEPL TEXPANDS, U64; C.B.DIMI 1, ->lb0; B.IOT [], last ->t<32B>; B.IOD d#1; \
                  B.IOR [a0],[]; C.B.DIM a1, ->lb0; B.DATR Zero; C.B.DIMI 4, ->lb2";
    let done = bench.run(&header.replace(';', "\n")).unwrap();
    assert_eq!(done.cells(0, 64), known([7, 7, 7, 0]));
}

#[test]
fn a_linx_block_needs_a_type_and_vector_state_is_not_modelled() {
    let mut bench = Bench::new(Isa::Linx, "");
    assert_stops(bench.run("BSTART.TEPL TADD"), "TADD: BSTART's DataType 31 names no type");
    bench.block("TEXPANDS", U8).to("s", 32).stops("not modelled");
    bench.block("TEXPANDS", U8).to("t", 0).stops("the valid region 1x1 exceeds the 0x1 tile");
}
