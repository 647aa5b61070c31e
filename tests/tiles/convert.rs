//! TCVT: types, modes, saturation and packing.

use tilecosim::Isa;
use tilecosim::base::random::Random;
use tilecosim::num::DType::{self, *};

use crate::bench::*;
use crate::oracle::*;

/// The modes in the order of their codes, from 1.
pub const MODES: [&str; 7] = ["RNE", "RTZ", "RDN", "RUP", "RNA", "RTO", "RHB"];

/// Converts one row. `controls` are B.DATR's operands after the padding.
fn convert(
    bench: &mut Bench,
    from: DType,
    to: DType,
    controls: &str,
    values: &[u64],
) -> (Vec<Cell>, u64) {
    bench.row(from, values);
    let pairs = if bench.isa == Isa::Linx && from.bits() == 4 { 2 } else { 1 };
    let block = bench.block("TCVT", from).datr(format_args!("NORM, {to}, Null{controls}"));
    let block = block.dims(&[values.len() / pairs, 1, LANES / pairs]).from("t#1");
    let done = block.to("u", row_bytes(to)).done();
    let cells = done.cells(0, to.bits() as usize);
    assert!(cells[values.len()..].iter().all(Option::is_none));
    (cells[..values.len()].to_vec(), done.flags())
}

#[test]
fn each_of_the_25_types_converts_to_each() {
    for isa in BOTH {
        let mut bench = Bench::new(isa, "");
        for (from, _, _, [one, ..]) in TYPES {
            for (to, _, _, [result, ..]) in TYPES {
                if isa == Isa::Pto && to == E8M0 && ![Fp32, Fp16, Bf16].contains(&from) {
                    let rule = format!("E8M0 is made from FP32, FP16 or BF16, not {from}");
                    bench.lanes("TCVT", from, &[&[one]]).datr(to).to("u", 256).stops(&rule);
                } else {
                    let results = convert(&mut bench, from, to, "", &[one; 2]);
                    assert_eq!(results, (known([result; 2]), 0), "{isa} {from} {to}");
                }
            }
        }
    }
}

/// FP32 values on and around the values of `format`, the midpoints between them and its overflow.
fn near_ties(random: &mut Random, to: DType) -> Vec<u64> {
    let (format, [one, largest, _]) = (Format::of(to), landmarks(to));
    let unit = 1 << largest.trailing_zeros();
    let sample = |_| {
        let any = random.below(largest) & !(unit - 1);
        let code = random.pick(&[0, format.least_normal() - unit, one, largest - unit, any, any]);
        let (low, high) = (format.value(code), format.value(code + unit));
        let value = low + (high - low) * random.pick(&[0.0, 0.5, 0.5, 0.75, 1.5, 2.0]);
        let bits = u64::from((value as f32).to_bits()) + random.pick(&[0, 1, 1, 2]);
        bits.saturating_sub(1).min(0x7f7f_ffff) | random.below(2) << 31
    };
    (0..96).map(sample).collect()
}

#[test]
fn floats_narrow_in_every_mode_with_and_without_sat() {
    let mut random = Random(7);
    for to in [Tf32, Hf32, Fp16, Bf16, E4M3, E5M2, E3M2, E2M3, E2M1X2, E1M2X2, HiF4X2] {
        for (isa, mode) in BOTH.iter().flat_map(|&isa| MODES.map(|mode| (isa, mode))) {
            for sat in ["", ", sat"] {
                let (mut bench, controls) = (Bench::new(isa, ""), format!(", {mode}{sat}"));
                let expect = |[a, ..]: [u64; 3]| {
                    Format::of(to).round(Format::of(Fp32).value(a), mode, !sat.is_empty())
                };
                let run = |lanes: &[&[u64]]| convert(&mut bench, Fp32, to, &controls, lanes[0]);
                let operands = [near_ties(&mut random, to)];
                check_lanes(&format!("{isa} {to}{controls}"), &operands, expect, run);
            }
        }
    }
}

#[test]
fn floats_become_integers_in_every_mode_and_sat_clamps_them() {
    let quarters = (-14..=14).chain([-515, -514, -513, 509, 510, 511, 1021, 1022, 1023, 1 << 20]);
    let operands = [f32s(&quarters.map(|it| it as f32 / 4.0).collect::<Vec<_>>())];
    for to in [S32, S8, U8, S4X2, U4X2] {
        let [_, largest, lowest] = landmarks(to).map(|bits| integer(to, bits));
        for (isa, mode) in BOTH.iter().flat_map(|&isa| MODES.map(|mode| (isa, mode))) {
            for sat in ["", ", sat"] {
                let (mut bench, controls) = (Bench::new(isa, ""), format!(", {mode}{sat}"));
                let expect = |[a, ..]: [u64; 3]| {
                    let value = Format::of(Fp32).value(a);
                    let rounded = whole(value, mode) as i128;
                    let clamped = rounded.clamp(lowest, largest);
                    let flags = if clamped != rounded {
                        OF | NX
                    } else {
                        NX * u64::from(value.fract() != 0.0)
                    };
                    (wrap(to, if sat.is_empty() { rounded } else { clamped }), flags)
                };
                let run = |lanes: &[&[u64]]| convert(&mut bench, Fp32, to, &controls, lanes[0]);
                check_lanes(&format!("{isa} {to}{controls}"), &operands, expect, run);
            }
        }
    }
}

#[test]
fn integers_wrap_or_saturate_and_raise_nothing() {
    for isa in BOTH {
        let (mut bench, values) = (Bench::new(isa, ""), [5, 300, wrap(S32, -300)]);
        assert_eq!(convert(&mut bench, S32, S8, "", &values), (known([5, 44, 212]), 0));
        assert_eq!(convert(&mut bench, S32, S8, ", sat", &values), (known([5, 127, 128]), 0));
        assert_eq!(convert(&mut bench, S32, U8, ", sat", &values), (known([5, 255, 0]), 0));
        assert_eq!(convert(&mut bench, S4X2, S16, "", &[15, 7]), (known([0xffff, 7]), 0));
    }
}

#[test]
fn rmode_none_truncates_to_integers_and_rounds_to_nearest_even_otherwise() {
    let (values, odd) = (f32s(&[1.75, -1.75]), [2049, 2051]);
    for isa in BOTH {
        let mut bench = Bench::new(isa, "");
        assert_eq!(convert(&mut bench, Fp32, S8, "", &values).0, known([1, 0xff]));
        assert_eq!(convert(&mut bench, S32, Fp16, "", &odd).0, known([0x6800, 0x6802]));
    }
    let mut bench = Bench::linx("default_integer_rounding=RDN default_rounding=RUP");
    assert_eq!(convert(&mut bench, Fp32, S8, "", &values).0, known([1, 0xfe]));
    assert_eq!(convert(&mut bench, S32, Fp16, "", &odd).0, known([0x6801, 0x6802]));
    assert_eq!(convert(&mut bench, S32, Fp16, ", RTZ", &odd).0, known([0x6800, 0x6801]));
}

#[test]
fn linx_hardware_may_saturate_some_types_without_sat() {
    for (choice, expected) in [
        ("none", [0xa0, 0x7c, 0x7c00]),
        ("integers", [0x7f, 0x7c, 0x7c00]),
        ("small_floats", [0xa0, 0x7b, 0x7c00]),
        ("all", [0x7f, 0x7b, 0x7bff]),
    ] {
        let mut bench = Bench::linx(&format!("implicit_saturation={choice}"));
        let results =
            [S8, E5M2, Fp16].map(|to| convert(&mut bench, Fp32, to, "", &f32s(&[1e5])).0[0]);
        assert_eq!(results, expected.map(Some), "{choice}");
    }
}

#[test]
fn linx_packs_pairs_into_bytes_and_halves_the_columns() {
    for (nibble, bytes) in [("low", [0x21, 0x43, 0x65, 0x87]), ("high", [0x12, 0x34, 0x56, 0x78])] {
        let mut bench = Bench::linx(&format!("first_nibble={nibble}"));
        bench.load(U16, &[4, 2, 8], 32, &[1, 2, 3, 4, 5, 6, 7, 8]);
        bench
            .block("TCVT", U16)
            .datr("NORM, U4x2, Zero")
            .dims(&[4, 2, 8])
            .from("t#1")
            .to("t", 32)
            .done();
        bench.block("TSTORE", U4X2).dims(&[2, 2, 4]).scalars(&[OUT]).from("t#1.reuse").done();
        assert_eq!(bench.read(OUT, 8, 4), known(bytes));
        let block = bench.block("TCVT", U4X2).datr("NORM, U16, Zero").dims(&[2, 2, 4]);
        let wide = block.from("t#1").to("t", 32).done().cells(0, 16);
        assert_eq!(wide, known([1, 2, 3, 4, 0, 0, 0, 0, 5, 6, 7, 8, 0, 0, 0, 0]));
        let block = bench.block("TCVT", U16).datr("U4x2").dims(&[3]).from("t#1").to("t", 32);
        block.stops("3 columns do not make whole bytes of U4X2");
    }
}

#[test]
fn pto_converts_the_layout_as_well_and_linx_refuses_to() {
    let values: Vec<_> = (0..18 * 20).collect();
    let [mut pto, mut linx] = BOTH.map(|isa| Bench::new(isa, ""));
    let run = |bench: &mut Bench, layout| {
        let block = bench.block("TCVT", U16).datr(format_args!("{layout}, U32, Max"));
        block.dims(&[20, 18, 32]).from("t#1").to("u", 4096).run()
    };
    pto.load(U16, &[20, 18, 32], 2048, &values);
    let mut expected = vec![Some(0xffff_ffff); 1024];
    for (lane, (row, col)) in places(18, 20).enumerate() {
        expected[in_fractals("NZ", [16, 8], [32, 32], row, col)] = Some(lane as u64);
    }
    assert_eq!(run(&mut pto, "ND2NZ").unwrap().cells(0, 32), expected);
    assert_stops(run(&mut pto, "NZ2ND"), "t#1 is in the ND layout, and NZ is needed");
    linx.load(U16, &[20, 18, 32], 2048, &values);
    assert_stops(run(&mut linx, "ND2NZ"), "TCVT: it takes no Layout, which B.DATR sets to ND2NZ");
}
