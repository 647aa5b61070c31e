//! Bits that the specification leaves open, X and Z bits, and values that only the DUT knows.

use tilecosim::{Channel, Field, Status};

use crate::bench::*;

const GARBAGE: u32 = 0xdead_beef;

/// Doubles the 5×7 valid region of a 16×16 S32 tile, and gives the result with garbage around it.
fn partial(options: &str, pad: &str, then: &str) -> (Bench, Vec<u8>) {
    let start = format!("TADD S32; B.DATR NORM, DTYPE_NONE, {pad}");
    let add = block(&start, (5, 7, 16), "B.IOT t#1, t#1, mask=1000, last, ->u<1KB>");
    let mut bench = Bench::new(options, &(add + then));
    bench.tile("t", "type=S32 rows=16 cols=16 valid_rows=5 valid_cols=7", &words(0..256));
    bench.block(1);
    (bench, words((0..256).map(|n| if n / 16 < 5 && n % 16 < 7 { 2 * n } else { GARBAGE })))
}

#[test]
fn garbage_in_null_padding_passes_and_is_counted() {
    let (mut bench, tile) = partial("", "Null", "");
    bench.data(1, TILE, 0, &tile);
    ok(bench.complete(1));
    let run = bench.end();
    assert_eq!([&run.passed()["tile"]["compared"], &run.passed()["tile"]["masked"]], [140, 884]);
}

#[test]
fn null_padding_need_not_be_delivered() {
    let (mut bench, tile) = partial("", "Null", "");
    (0..5).for_each(|row| bench.data(1, TILE, row as u64 * 64, &tile[row * 64..][..28]));
    ok(bench.complete(1));
    bench.end().passed();
}

#[test]
fn one_flipped_bit_in_the_valid_region_fails_with_its_place_and_operands() {
    let (mut bench, mut tile) = partial("", "Null", "");
    tile[4 * (4 * 16 + 6)] ^= 1;
    bench.data(1, TILE, 0, &tile);
    assert_eq!(bench.complete(1), Ok(Status::Mismatch));
    let words =
        "[4,6] expected 0x0000008c (140), actual 0x0000008d (141), 1 ulp; from t#1 = 0x00000046";
    assert!(bench.message().contains(words), "{}", bench.message());
    assert_says(bench.end().only("tile"), &["1 of 35 elements differ"]);
}

#[test]
fn garbage_in_zero_padding_fails() {
    let (mut bench, tile) = partial("", "Zero", "");
    bench.data(1, TILE, 0, &tile);
    assert_eq!(bench.complete(1), Ok(Status::Mismatch));
    let run = bench.end();
    assert_says(run.only("tile"), &["221 of 256 elements differ"]);
    assert_eq!(run.mismatches[0]["causes"][0]["cause"], "pad_ignored");
}

#[test]
fn x_bits_fail_unless_they_fall_on_a_dont_care() {
    for (offset, status) in [(28, Status::Ok), (27, Status::Mismatch)] {
        let (mut bench, tile) = partial("", "Null", "");
        let mut unknown = vec![0; 1024];
        unknown[offset] = 0x80;
        ok(bench.compare_data(1, TILE, 0, &tile, &unknown));
        assert_eq!(bench.complete(1), Ok(status));
        assert_eq!(bench.message().contains("1 of 35 elements hold X or Z"), offset == 27);
        bench.end();
    }
    let mut bench = Bench::new("", "C.BSTART.STD; addi zero, 5, ->a0");
    assert_eq!((bench.retire(&[]), bench.issue(1)), (Status::Ok, Status::Ok));
    ok(bench.compare(1, A0, 5, 1 << 63));
    assert_eq!(bench.complete(1), Ok(Status::Mismatch));
    assert_eq!(bench.end().only("reg")["differences"][0]["problem"], "x");
}

/// Under LinxISA, whose blocks may read padding: a partial sum, then a sum of that whole tile, a
/// store of it, and a scalar load of one stored padding element into a0.
fn garbage_read_back(options: &str) -> Bench {
    let whole = (16, 16, 16);
    let source = [
        block("TEPL TADD, S32", (5, 7, 16), "B.IOT [t#1.reuse, t#1], last ->u<1KB>"),
        block("TEPL TADD, S32", whole, "B.IOT [u#1.reuse, u#1], last ->m<1KB>"),
        block("TMA TSTORE, S32", whole, "B.IOR [a1],[]; B.IOT [m#1], last"),
        "C.BSTART.STD; lwui [a1, 28], ->a0; addi a0, 1, ->a1".into(),
    ];
    let mut bench = Bench::new(&format!("isa=linx-0.56 {options}"), &source.concat());
    bench.tile("t", "type=S32 rows=16 cols=16", &words(0..256));
    bench.write_reg("a1", 0x4000).unwrap();
    let tile = |times: u32, garbage| {
        words((0..256).map(|n| if n / 16 < 5 && n % 16 < 7 { times * n } else { garbage }))
    };
    let outputs =
        [(TILE, 0, tile(2, 3)), (TILE, 0, tile(4, 6)), (Channel::Store, 0x4000, tile(4, 6))];
    for (channel, at, bytes) in outputs {
        bench.block(1);
        bench.data(1, channel, at, &bytes);
        ok(bench.complete(1));
    }
    assert_eq!(bench.retire(&[]), Status::Ok);
    bench
}

#[test]
fn garbage_stays_masked_through_arithmetic_and_stores_and_is_adopted_by_a_register() {
    for (next, status) in [(7, Status::Ok), (8, Status::Mismatch)] {
        let mut bench = garbage_read_back("");
        assert_eq!(bench.retire(&[(A0, 6)]), Status::Ok);
        assert_eq!(bench.retire(&[(A1, next)]), status);
        assert_eq!(bench.end().result["counts"]["store"]["masked"], 884);
    }
}

#[test]
fn garbage_in_a_register_that_is_not_observed_is_a_read_of_undefined_data() {
    let mut bench = garbage_read_back("observe=tile,store");
    assert_eq!(bench.retire(&[]), Status::Mismatch);
    assert_says(bench.end().only("undefined"), &["read of undefined data"]);
}

#[test]
fn flags_that_depend_on_garbage_need_not_be_reported() {
    let add = block("TEPL TADD, FP32", (4, 32, 32), "B.IOT [t#1.reuse, t#1], last ->u<512B>");
    let mut bench = Bench::new("isa=linx-0.56", &add);
    bench.tile("t", "type=FP32 rows=4 cols=32", &[0; 256]);
    bench.block(1);
    bench.data(1, TILE, 0, &[0; 256]);
    ok(bench.complete(1));
    bench.end().passed();
}

#[test]
fn volatile_memory_is_taken_from_the_dut_even_if_its_data_comes_last() {
    let mut bench = Bench::new("", "C.BSTART.STD; ldi [a1, 0], ->a0; addi a0, 1, ->a1");
    bench.write_reg("a1", 0x800).unwrap();
    bench.volatile_memory(0x800..=0x807).unwrap();
    assert_eq!((bench.retire(&[]), bench.issue(1)), (Status::Ok, Status::Ok));
    assert_eq!(bench.retire(&[(A1, 42)]), Status::Ok);
    ok(bench.compare(1, A0, 41, 0));
    ok(bench.complete(1));
    let run = bench.end();
    assert_eq!([&run.passed()["reg"]["compared"], &run.passed()["reg"]["masked"]], [1, 1]);
}

#[test]
fn a_volatile_control_register_is_taken_from_the_dut() {
    let mut bench = Bench::new("isa=c220", "");
    bench.volatile_reg("ctrl").unwrap();
    for (tag, text, number, value) in [(0, "MOV X1, CTRL", 1, 40), (1, "ADD.s64 X2, X1, #2", 2, 42)]
    {
        ok(bench.step_text(tag, 4 * tag, text, 0));
        ok(bench.compare(tag, Field::Reg(number), value, 0));
        ok(bench.complete(tag));
    }
    bench.end().passed();
}
