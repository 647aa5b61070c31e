//! Strides, masks, and the accesses that are refused.

use tilecosim::base::random::Random;

use super::*;

const ADD: &str = "VADD.s16 [X0], [X1], [X2], X3, MASK";
const NOT: &str = "VNOT [X0], [X1], X3, MASK";

#[test]
fn v6_to_v8_lanes_are_where_the_formula_puts_them() {
    let random = &mut Random(6);
    for _ in 0..60 {
        let bench = &mut Bench::new("", 0);
        let (size, dtype) = random.pick(&[(2, "s16"), (4, "s32")]);
        let (lanes, counter) = (256 / size, random.below(3) == 0);
        let blocks = [1 + random.below(3), random.below(4), random.below(4)];
        let repeats = [random.below(30), random.below(30), random.below(30)];
        let (count, mask) = (random.below(5), [random.bits(), random.bits()]);
        let elements = random.below(4 * lanes);
        let fields = blocks.into_iter().chain(repeats).chain([0, count]);
        bench.set("X3", fields.rev().fold(0, |config, field| config << 8 | field));
        bench.set("MASK0", if counter { elements } else { mask[0] }).set("MASK1", mask[1]);
        bench.set("CTRL", if counter { COUNTER } else { 0 });
        bench.fill(0, 8, (0..0x800).map(|_| random.bits()));

        let mut expected = bench.read(0, size as usize, (0x4000 / size) as usize);
        for element in 0..if counter { elements } else { count * lanes } {
            let (repeat, lane) = (element / lanes, element % lanes);
            let place = |operand: usize| {
                let block = repeat * repeats[operand] + lane * size / 32 * blocks[operand];
                ((0x1000 * (operand as u64 + 1) + 32 * block + lane * size % 32) / size) as usize
            };
            if counter || mask[lane as usize / 64] >> (lane % 64) & 1 == 1 {
                expected[place(0)] = (expected[place(1)] + expected[place(2)]) % (1 << (8 * size));
            }
        }
        bench.step(&format!("VADD.{dtype} [X0], [X1], [X2], X3, MASK"));
        assert!(bench.read(0, size as usize, expected.len()) == expected, "{:#x}", bench.get("X3"));
    }
}

#[test]
fn v7_the_one_source_form_splits_the_destination_repeat_stride() {
    let step = Bench::new("", 0x0210_0923_0001_0001).step(NOT);
    let starts =
        |spans: &tilecosim::data::Spans| spans.runs().map(|run| run.at).collect::<Vec<_>>();
    assert_eq!(starts(&step.own.stores), [0x1000, 0x1000 + 32 * 0x123]);
    assert_eq!(starts(&step.own.loads), [0x2000, 0x2000 + 32 * 9]);
}

#[test]
fn v6_the_wider_type_of_a_conversion_sets_the_lanes() {
    for (pair, read, written) in
        [("f322f16", 256, 128), ("f162f32", 128, 256), ("f162s4", 256, 64), ("s322s64", 128, 256)]
    {
        let step = Bench::new("", ONE_SOURCE).step(&format!("VCONV.{pair} [X0], [X1], X3, MASK"));
        assert_eq!((step.own.loads.len(), step.own.stores.len()), (read, written), "{pair}");
    }
}

#[test]
fn v6_s4_packs_the_low_nibble_first_and_is_masked_in_pairs() {
    let (bench, line) = (&mut Bench::new("", ONE_SOURCE), "VCONV.f162s4 [X0], [X1], X3, MASK");
    bench.fill(0x2000, 2, [0, 0, 0x3c00, 0xc000]).fill(0x1000, 1, [0x55; 3]);
    bench.set("MASK0", 0b1100).set("MASK1", 0).step(line);
    assert_eq!(bench.read(0x1000, 1, 3), [0x55, 0xe1, 0x55]);
    bench.set("MASK0", 0b0110).refuses(line, "rule V6: MASK enables only one of the two s4 lanes");
}

#[test]
fn v8_a_disabled_lane_raises_nothing() {
    let bench = &mut Bench::new("", ONE_SOURCE);
    bench
        .fill(0x2000, 4, [0x7fc0_0000])
        .set("MASK0", !1)
        .step("VCONV.f322s32.r [X0], [X1], X3, MASK");
    assert_eq!(bench.get("STATUS"), 0);
}

#[test]
fn v8_a_count_far_past_the_buffer_is_refused() {
    let bench = &mut Bench::new("", TWO_SOURCES);
    bench.set("CTRL", COUNTER).refuses(ADD, "rule V8: in counter mode MASK asks for 4294967295");
}

#[test]
fn v0_an_operand_must_end_inside_the_buffer() {
    let bench = &mut Bench::new("", TWO_SOURCES);
    bench.set("X0", 0x2ff00).step(ADD);
    bench.set("X0", 0x2ff20).refuses(ADD, "rule V0: the destination spans 256 bytes from 0x2ff20");
    bench.set("MASK1", 0).step(ADD);
    bench.set("X2", u64::MAX - 31).refuses(ADD, "rule V0: a source");
    bench.set("X1", 0x30000).refuses("LD.b8 X0, [X1]", "rule V0: the load");
}

#[test]
fn v9_operands_must_be_aligned() {
    let bench = &mut Bench::new("", TWO_SOURCES);
    bench.set("X1", 0x2010).refuses(ADD, "rule V9: a source at 0x2010 is not 32-byte aligned");
    bench.refuses("VMOVMASK [X1], CMPMASK", "rule V9");
    bench.refuses("ST.b32 X0, [X1, #2]", "rule V9: the store at 0x2012 is not 4-byte aligned");
    bench.set("X3", REDUCTION).set("X0", 0x1002).step("VCADD.f16 [X0], [X2], X3, MASK");
    bench.refuses("VCMAX.f16 [X0], [X2], X3, MASK", "is not 4-byte aligned");
}

#[test]
fn v6_a_destination_block_stride_of_zero_is_refused() {
    Bench::new("", TWO_SOURCES - 1).refuses(ADD, "rule V6: the destination's block stride is 0");
}

#[test]
fn v9_a_source_may_overlap_where_it_is_read_before_it_is_overwritten() {
    let bench = &mut Bench::new("", TWO_SOURCES);
    bench.fill(0x1000, 2, [3]).fill(0x3000, 2, [4]).set("X1", 0x1000).step(ADD);
    assert_eq!(bench.read(0x1000, 2, 1), [7]);
    bench.fill(0x1020, 2, [10]).set("X1", 0x1020).step(ADD);
    assert_eq!(bench.read(0x1000, 2, 1), [14]);
    let refusal = "rule V9: source [X1] reads 0x1000 in repeat 0, which an earlier block";
    bench.set("X1", 0xfe0).refuses(ADD, refusal);
    // Interleaved blocks share no byte.
    bench.set("X3", 0x0100_0808_0801_0202).step(ADD);
}

#[test]
fn v9_a_row_folds_in_place() {
    // Even blocks plus odd blocks, twice over.
    let bench = &mut Bench::new("", 0x0200_1010_0802_0201);
    bench.fill(0x1000, 4, 0..256).set("X1", 0x1000).set("X2", 0x1020);
    bench.step("VADD.s32 [X0], [X1], [X2], X3, MASK");
    let sums = (0..128).map(|lane| 2 * (lane / 8 * 16 + lane % 8) + 8);
    assert_eq!(bench.read(0x1000, 4, 128), sums.collect::<Vec<_>>());
}

#[test]
fn v9_a_cast_widens_in_place_from_the_upper_half_only() {
    let line = "VCONV.s162f32 [X0], [X1], X3, MASK";
    let bench = &mut Bench::new("", 0x0200_0408_0001_0001);
    bench.fill(0x1100, 2, 1..=128).set("X1", 0x1100).step(line);
    let widened = (1..=128).map(|value| float(value as f32));
    assert_eq!(bench.read(0x1000, 4, 128), widened.collect::<Vec<_>>());
    bench.set("X1", 0x1000).refuses(line, "rule V9: source [X1] reads 0x1020 in repeat 0");
}

#[test]
fn v9_only_the_second_source_may_accumulate() {
    let bench = &mut Bench::new("", 0x0300_0008_0001_0101);
    bench.fill(0x2000, 4, (0..192).map(|index| index / 64 + 1)).set("X2", 0x1000);
    bench.step("VADD.s32 [X0], [X1], [X2], X3, MASK");
    assert_eq!(bench.read(0x1000, 4, 64), [6; 64]);
    bench.refuses(
        ADD,
        "rule V9: source [X2] reads 0x1000 in repeat 1, which an earlier repeat wrote",
    );
    bench
        .set("X3", 0x0300_0800_0001_0101)
        .refuses("VADD.s32 [X0], [X2], [X1], X3, MASK", "rule V9");
}

#[test]
fn bad_access_can_warn_and_run_the_instruction_as_written() {
    let bench = &mut Bench::new("bad_access=warn", ONE_SOURCE);
    let step = bench.fill(0x2002, 2, [0x1234]).set("X1", 0x2002).step(NOT);
    assert!(step.warning.unwrap().contains("rule V9"));
    assert_eq!(bench.read(0x1000, 2, 1), [0xedcb]);
}

#[test]
fn no_register_values_make_any_instruction_panic() {
    let random = &mut Random(9);
    let mut ran = 0;
    for spelling in c220::SPELLINGS {
        for line in super::syntax::lines(spelling) {
            for changes in ["", "bad_access=warn"] {
                let bench = &mut Bench::new(changes, 0);
                for name in ["X0", "X1", "X2", "X3", "MASK0", "MASK1", "CMPMASK0", "CTRL"] {
                    let kept = random.pick(&[0, 0x1_ffe0, 0x0303_0303_0303_0303, u64::MAX]);
                    bench.set(name, (random.bits() & kept) ^ random.pick(&[0, 0, 0, u64::MAX]));
                }
                ran += usize::from(bench.try_step(&line).is_ok());
            }
        }
    }
    assert!(ran > 300, "{ran}");
}
