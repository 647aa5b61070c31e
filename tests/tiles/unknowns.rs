//! Don't-cares stay don't-cares, spread no further than they must, and never steer a block.

use tilecosim::data::Bits;
use tilecosim::num::DType::*;

use crate::bench::*;
use crate::oracle::*;

#[test]
fn null_padding_stays_masked_through_copies_stores_and_loads() {
    let mut bench = Bench::linx("");
    bench.write(OUT, 16, &[9; 16]);
    bench.load(U16, &[2, 2, 4], 32, &[1, 2, 3, 4]);
    bench.run("BSTART.TMA TMOV\nB.IOT [t#1], last ->t<32B>").unwrap();
    bench.block("TMOV", U16).datr("ND2DN, Zero").dims(&[4, 4]).from("t#1").to("t", 32).done();
    bench.block("TSTORE", U16).dims(&[4, 3]).scalars(&[OUT]).from("t#1").done();
    let mut expected = vec![None; 16];
    (expected[0], expected[1], expected[4], expected[5]) = (Some(1), Some(3), Some(2), Some(4));
    expected[12..].fill(Some(9));
    assert_eq!(bench.read(OUT, 16, 16), expected);
    let loaded = bench.block("TLOAD", U16).dims(&[16]).scalars(&[OUT]).to("t", 32).done();
    assert_eq!(loaded.cells(0, 16), expected);

    bench.block("TEXPANDS", U16).dims(&[16]).to("t", 32).done();
    bench.block("TSTORE", U16).dims(&[16]).scalars(&[OUT]).from("t#1").done();
    assert_eq!(bench.read(OUT, 16, 16), [Some(0); 16]);
}

#[test]
fn a_pto_copy_keeps_both_padding_and_dont_cares() {
    let mut bench = Bench::pto("");
    bench.load_cells(U32, &[2, 2, 4], 128, &[Some(1), None, Some(3), Some(4)]);
    for pad in ["Max", "Null"] {
        let sum =
            bench.block("TADDS", U32).datr(pad).dims(&[2, 2, 4]).from("t#1").to("u", 128).done();
        for name in ["TMOV", "GMOV"] {
            let copy = bench.block(name, U32).from("u#1").to("m", 128).done();
            assert_eq!(copy.cells(0, 32), sum.cells(0, 32));
        }
        bench.block("TSTORE", U32).scalars(&[OUT, 8]).from("m#1").done();
        assert_eq!(bench.read(OUT, 32, 5), [Some(1), None, Some(3), Some(4), Some(0)]);
    }
}

#[test]
fn an_unknown_operand_spoils_its_own_lane_and_the_flags_that_it_could_raise() {
    let third = Some(0x3eaa_aaab);
    for isa in BOTH {
        for (name, datr, bits, results, flags) in [
            ("TDIVS", "", 32, [third, None, Some(0)], (NX, NV | DZ | OF | UF)),
            ("TMULS", "", 32, [Some(0x4040_0000), None, Some(0)], (0, NV | OF | UF | NX)),
            ("TMAXS", "", 32, [Some(0x4040_0000), None, Some(0x4040_0000)], (0, NV)),
            ("TCMPS", "Null, LT", 1, [Some(1), None, Some(1)], (0, NV)),
            ("TCVT", "E2M1X2, Null", 4, [Some(2), None, Some(0)], (0, NV | OF | UF | NX)),
            ("TABS", "", 32, [Some(0x3f80_0000), None, Some(0)], (0, 0)),
        ] {
            let mut bench = Bench::new(isa, "");
            bench.load_cells(Fp32, &[3, 1, LANES], 1024, &[Some(0x3f80_0000), None, Some(0)]);
            let scalars = if bits == 4 || name == "TABS" { vec![] } else { f32s(&[3.0]) };
            let block = bench.block(name, Fp32).datr(datr).dims(&[3, 1, LANES]).scalars(&scalars);
            let done = block.from("t#1").to("t", (32 * bits).max(128)).done();
            assert_eq!(done.cells(0, bits)[..3], results, "{isa} {name}");
            let Bits { value, unknown } = done.0.flags.unwrap_or_default();
            assert_eq!((value, unknown), flags, "{isa} {name}");
            assert_eq!(done.0.status.unwrap().unknown, unknown);
        }
    }
}

#[test]
fn a_known_bit_decides_an_and_or_an_or() {
    for (name, expected) in [("TANDS", (0, 0x0f)), ("TORS", (0x0f, 0xf0)), ("TXORS", (0, 0xff))] {
        let mut bench = Bench::pto("");
        bench.load_cells(U8, &[1], 128, &[None]);
        let done =
            bench.block(name, U8).dims(&[1]).scalars(&[0x0f]).from("t#1").to("t", 128).done();
        assert_eq!(done.bits(8, 1), [expected], "{name}");
    }
}

#[test]
fn an_unknown_mask_bit_leaves_known_what_both_inputs_share() {
    let (mut bench, dims) = (Bench::pto(""), [3, 1, LANES]);
    bench.load_cells(U8, &dims, 256, &[None, Some(0), Some(1)]);
    bench.block("TCMPS", U8).dims(&dims).from("t#1").to("m", 128).done();
    bench.load_cells(U8, &dims, 256, &[Some(0x5a), Some(7), None]);
    let block = bench.block("TSELS", U8).dims(&dims).scalars(&[0x55]).from("m#1 t#1");
    assert_eq!(block.to("t", 256).done().bits(8, 3), [(0x50, 0x0f), (7, 0), (0x55, 0)]);
}

#[test]
fn volatile_memory_loads_as_dont_cares() {
    let mut bench = Bench::pto("");
    bench.machine.memory_mut().mark_volatile(IN + 2..=IN + 3);
    bench.load(U16, &[3, 1, 4], 128, &[1, 2, 3]);
    assert_eq!(bench.tile("t#1", 16)[..3], [Some(1), None, Some(3)]);
}

#[test]
fn a_dont_care_that_would_steer_a_block_is_an_error() {
    for isa in BOTH {
        let mut bench = Bench::new(isa, "");
        bench.load_cells(U32, &[2], 128, &[Some(4), None]);
        let block = bench.block("MGATHER", U32).dims(&[2]).scalars(&[IN]).from("t#1").to("t", 128);
        block.stops("t#1 [0,1] steers the block, and has don't-care bits");
        let block = bench.block("TDIV", U32).dims(&[2]).from("t#1 t#1").to("t", 128);
        block.stops("the divisor, t#1 [0,1], steers the block");

        bench.set("a0", IN);
        let load = bench.assemble("BSTART.STD\nlwi [a0, 4], ->a3");
        let mut run = |header: &str| {
            let words = [&load[..], &bench.assemble(&format!("{header}\nBSTOP"))].concat();
            bench.run_words(&words)
        };
        assert_stops(run("BSTART.TLOAD U8\nB.DIM a3, 0, ->lb1"), "LB1 steers the block");
        let to = if isa == tilecosim::Isa::Pto { "mask=1111, last," } else { "[], last" };
        let operands = format!("U8\nB.DIM zero, 1, ->lb0\nB.IOR [a3]\nB.IOT {to} ->t<128B>");
        assert_stops(run(&format!("BSTART.TLOAD {operands}")), "B.IOR's RegSrc0 steers the block");
        assert_eq!(run(&format!("BSTART.TEXPANDS {operands}")).unwrap().cells(0, 8), [None; 128]);
    }
}
