//! Comparisons, which write one bit a lane, and the selections that read such masks.

use std::cmp::Ordering::{self, *};

use tilecosim::base::random::Random;
use tilecosim::num::DType::*;

use crate::bench::*;
use crate::integers;
use crate::oracle::*;

/// Each CMode in the order of its codes, with the outcomes for which it holds.
pub const MODES: [(&str, &[Option<Ordering>]); 6] = [
    ("EQ", &[Some(Equal)]),
    ("NE", &[Some(Less), Some(Greater), None]),
    ("LT", &[Some(Less)]),
    ("GT", &[Some(Greater)]),
    ("LE", &[Some(Less), Some(Equal)]),
    ("GE", &[Some(Greater), Some(Equal)]),
];

#[test]
fn every_cmode_holds_in_every_type() {
    let mut random = Random(5);
    for (isa, dtype) in BOTH
        .iter()
        .flat_map(|&isa| [FLOATS, INTEGERS].concat().into_iter().map(move |it| (isa, it)))
    {
        let mut bench = Bench::roomy(isa);
        let format = FLOATS.contains(&dtype).then(|| Format::of(dtype));
        let [a, mut b] = [(); 2].map(|()| match format {
            Some(format) => format.samples(&mut random, 203),
            None => integers::samples(&mut random, dtype, 203),
        });
        b[..20].copy_from_slice(&a[..20]);
        let operands = [a, b];
        for (mode, outcomes) in MODES {
            let expect = |[a, b, _]: [u64; 3]| {
                let order = match format {
                    Some(format) => format.value(a).partial_cmp(&format.value(b)),
                    None => Some(integer(dtype, a).cmp(&integer(dtype, b))),
                };
                let invalid = format.is_some_and(|it| it.is_signalling(a) || it.is_signalling(b));
                (outcomes.contains(&order).into(), NV * u64::from(invalid))
            };
            let mut run = |name, lanes: &[&[u64]], scalars: &[u64]| {
                let block = bench.lanes(name, dtype, lanes).datr(format_args!("Null, {mode}"));
                let done = block.scalars(scalars).to("m", 128).done();
                (done.cells(0, 1), done.flags())
            };
            let (what, scalar) = (format!("{isa} {mode} {dtype}"), random.pick(&operands[0]));
            check_lanes(&what, &operands, expect, |lanes| run("TCMP", lanes, &[]));
            let expect = |[a, ..]: [u64; 3]| expect([a, scalar, 0]);
            check_lanes(&what, &operands[..1], expect, |lanes| run("TCMPS", lanes, &[scalar]));
        }
    }
}

#[test]
fn a_mask_has_a_bit_for_each_physical_element_and_max_pads_it_with_ones() {
    for isa in BOTH {
        for (pad, fill) in [("Zero", Some(0)), ("Max", Some(1)), ("Min", Some(0)), ("Null", None)] {
            let mut bench = Bench::new(isa, "");
            bench.load(S32, &[3, 2, 4], 128, &[5, 0, 5, 0, 0, 5]);
            let block = bench.block("TCMPS", S32).datr(pad).dims(&[3, 2, 4]).scalars(&[5]);
            let mut expected = vec![fill; 8 * 4];
            expected[..3].copy_from_slice(&known([1, 0, 1]));
            expected[4..7].copy_from_slice(&known([0, 0, 1]));
            expected.resize(1024, None);
            assert_eq!(block.from("t#1").to("m", 128).done().cells(0, 1), expected, "{isa} {pad}");
        }
    }
}

#[test]
fn the_bits_after_a_linx_masks_last_row_are_dont_cares() {
    let mut bench = Bench::linx("");
    bench.load(U8, &[253], 256, &[0; 253]);
    let done = bench.block("TCMPS", U8).datr("Zero").dims(&[253]).from("t#1").to("m", 32).done();
    assert_eq!(done.cells(0, 1), [vec![Some(1); 253], vec![None; 3]].concat());
}

#[test]
fn a_mask_needs_a_bit_for_each_lane_and_not_a_byte() {
    let mut bench = Bench::pto("");
    bench.load(U8, &[64, 32], 2048, &[0; 2048]);
    let mut compare =
        |size| bench.block("TCMPS", U8).dims(&[64, 32]).from("t#1").to("m", size).run();
    assert_eq!(compare(256).unwrap().cells(0, 1), [Some(1); 2048]);
    assert_stops(
        compare(128),
        "Fault_TileAllocation: TCMPS: destination: 32x64 elements of 1 bits",
    );
}

#[test]
fn a_selection_takes_its_first_input_where_the_mask_is_set() {
    let mut random = Random(6);
    for (isa, dtype) in BOTH.iter().flat_map(|&isa| [Bf16, S32, U8].map(|dtype| (isa, dtype))) {
        let (mut bench, bits, dims) = (Bench::new(isa, ""), dtype.bits() as usize, [13, 5, 16]);
        let [mask, a, b] = [1, bits, bits].map(|bits| noise(&mut random, bits, 65));
        bench.load(U16, &dims, 256, &mask);
        bench.block("TCMPS", U16).datr("Null, NE").dims(&dims).from("t#1").to("m", 128).done();
        bench.load(dtype, &dims, 16 * bits, &a);
        bench.load(dtype, &dims, 16 * bits, &b);
        for (name, sources) in [("TSEL", "m#1.reuse t#2.reuse t#1"), ("TSELS", "m#1 t#2")] {
            let scalars = if name == "TSEL" { &[][..] } else { &b[..1] };
            let block = bench.block(name, dtype).dims(&dims).scalars(scalars).from(sources);
            let (done, mut expected) = (block.to("u", 16 * bits).done(), vec![None; 128]);
            for (lane, (row, col)) in places(5, 13).enumerate() {
                let other = *scalars.first().unwrap_or(&b[lane]);
                expected[row * 16 + col] = Some(if mask[lane] == 1 { a[lane] } else { other });
            }
            assert_eq!((done.cells(0, bits), done.flags()), (expected, 0), "{isa} {name} {dtype}");
        }
    }
}

#[test]
fn pto_keeps_masks_and_numbers_apart() {
    let mut bench = Bench::pto("");
    let rule = "TSEL: t#3 holds numbers, and the mask must be a predicate";
    bench.lanes("TSEL", U8, &[&[1], &[2], &[3]]).to("t", 256).stops(rule);
    bench.lanes("TCMPS", U8, &[&[1]]).to("m", 256).done();
    let block = bench.block("TNOT", U8).dims(&[1, 1, LANES]).from("m#1").to("t", 256);
    block.stops("m#1 is a predicate, and U8 numbers are needed");
    bench.block("TSTORE", U8).from("m#1").stops("m#1 is a predicate, which has no form in memory");
}

#[test]
fn a_linx_mask_is_plain_bytes_of_bits_or_of_elements() {
    let operands: [&[u64]; 3] = [&[0b110, 0, 0x100], &[1, 2, 3], &[7, 8, 9]];
    assert_eq!(Bench::linx("").map("TSEL", U16, &operands, &[]).0, known([7, 2, 3]));
    let mut bench = Bench::linx("select_mask=elements");
    assert_eq!(bench.map("TSEL", U16, &operands, &[]).0, known([1, 8, 3]));

    bench.lanes("TCMPS", U8, &[&[0, 1, 1, 0, 0, 0, 0, 1]]).scalars(&[1]).to("m", 32).done();
    bench.block("TSTORE", U8).scalars(&[OUT]).from("m#1").done();
    assert_eq!(bench.read(OUT, 8, 1), [Some(0x86)]);
}
