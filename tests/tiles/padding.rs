//! What a destination holds outside its valid region.

use tilecosim::Isa;
use tilecosim::num::DType::*;

use crate::bench::*;
use crate::oracle::*;

/// `count` elements of `fill`, with `value` in the first `rows` × `cols` of rows `pitch` long.
fn padded(count: usize, [cols, rows, pitch]: [usize; 3], value: u64, fill: Cell) -> Vec<Cell> {
    let cell = |at| if at / pitch < rows && at % pitch < cols { Some(value) } else { fill };
    (0..count).map(cell).collect()
}

#[test]
fn each_pad_value_fills_each_type() {
    for (isa, (dtype, _, bits, [one, largest, lowest])) in
        BOTH.iter().flat_map(|&isa| TYPES.map(|row| (isa, row)))
    {
        let (mut bench, dims) = (Bench::new(isa, ""), [5, 3, 32]);
        bench.load(Fp16, &dims, 512, &[0x3c00; 15]);
        for (pad, fill) in
            [("Zero", Some(0)), ("Max", Some(largest)), ("Min", Some(lowest)), ("Null", None)]
        {
            let block = bench.block("TCVT", Fp16).datr(format_args!("{dtype}, {pad}")).dims(&dims);
            let cells = block.from("t#1.reuse").to("u", 32 * bits).done().cells(0, bits);
            assert_eq!(cells, padded(256, dims, one, fill), "{isa} {dtype} {pad}");
        }
    }
}

#[test]
fn a_linx_load_pads_each_type_and_counts_pairs_as_bytes() {
    let mut bench = Bench::linx("");
    for (dtype, _, bits, [one, largest, lowest]) in TYPES {
        let pairs = if bits == 4 { 2 } else { 1 };
        bench.write(IN, bits, &[one; 30]);
        for (pad, fill) in
            [("Zero", Some(0)), ("Max", Some(largest)), ("Min", Some(lowest)), ("Null", None)]
        {
            let block = bench.block("TLOAD", dtype).datr(pad).dims(&[5, 3, 8]).scalars(&[IN]);
            let expected = padded(2048 / bits, [5 * pairs, 3, 8 * pairs], one, fill);
            assert_eq!(block.to("t", 256).done().cells(0, bits), expected, "{dtype} {pad}");
        }
    }
}

#[test]
fn a_lane_map_pads_afresh_whatever_its_sources_hold() {
    for isa in BOTH {
        let (mut bench, dims) = (Bench::new(isa, ""), [3, 2, 8]);
        let block = bench.block("TEXPANDS", S16).datr("Max").dims(&dims).scalars(&[0x7_0015]);
        assert_eq!(block.to("t", 128).done().cells(0, 16), padded(64, dims, 21, Some(0x7fff)));
        for (datr, fill) in [("", None), ("Null", None), ("Zero", Some(0)), ("Min", Some(0x8000))] {
            let block = bench.block("TADD", S16).datr(datr).dims(&dims).from("t#1.reuse t#1.reuse");
            assert_eq!(block.to("u", 128).done().cells(0, 16), padded(64, dims, 42, fill));
        }
    }
}

#[test]
fn linx_may_pad_with_infinities() {
    let mut bench = Bench::linx("pad_extremes=infinite");
    for (dtype, expected) in [
        (Fp64, [0x7ff << 52, 0xfff << 52]),
        (Tf32, [0x7f80_0000, 0xff80_0000]),
        (Fp16, [0x7c00, 0xfc00]),
        (HiF8, [0x6f, 0xef]),
        (E4M3, [0x7e, 0xfe]),
        (S8, [0x7f, 0x80]),
    ] {
        let fills = ["Max", "Min"].map(|pad| {
            let done = bench.block("TLOAD", dtype).datr(pad).to("t", 32).done();
            done.cells(0, dtype.bits() as usize)[1]
        });
        assert_eq!(fills, expected.map(Some), "{dtype}");
    }
}

#[test]
fn bytes_after_the_last_whole_row_are_never_padded() {
    let mut bench = Bench::linx("");
    let done = bench.block("TEXPANDS", U8).datr("Max").dims(&[2, 1, 12]).to("t", 32).done();
    assert_eq!(done.cells(0, 8), [padded(24, [2, 1, 12], 0, Some(0xff)), vec![None; 8]].concat());
}

#[test]
fn a_plain_pto_load_does_not_pad() {
    let mut bench = Bench::new(Isa::Pto, "");
    for datr in ["", "Zero"] {
        let done = bench.block("TLOAD", U8).datr(datr).dims(&[3, 2, 8]).to("t", 128).done();
        assert_eq!(done.cells(0, 8), padded(128, [3, 2, 8], 0, None));
    }
    let rule = "its PadValue field must be 0, and B.DATR sets it to Max";
    bench.block("TLOAD", U8).datr("Max").to("t", 128).stops(rule);
}
