//! The instructions that move elements within the buffer. Each source holds its own indexes.

use super::*;

fn listed(values: impl IntoIterator<Item = u64>) -> Vec<u64> {
    values.into_iter().collect()
}

#[test]
fn g1_each_element_fills_a_block_whatever_the_mask() {
    let line = "VBRCB.f32 [X0], [X1], X3";
    // Two repeats, whose blocks interleave.
    let bench = &mut Bench::new("", 0x0200_0001_0000_0002);
    bench.fill(0x2000, 4, 0..16).set("MASK0", 0).step(line);
    let expected = (0..128).map(|index| index / 16 + index / 8 % 2 * 8);
    assert_eq!(bench.read(0x1000, 4, 128), listed(expected));

    bench.set("X0", 0x2000).set("X3", ONE_SOURCE).step(line);
    assert_eq!(bench.read(0x2000, 4, 64), listed((0..64).map(|index| index / 8)));
    bench.set("X3", ONE_SOURCE + (1 << 56)).refuses(line, "rule V9: a source is read at 0x2020");
    bench.set("X3", ONE_SOURCE - 1).refuses(line, "rule V6");
}

#[test]
fn g2_counter_mode_copies_the_count_in_each_repeat() {
    let line = "VCOPY.b32 [X0], [X1], X3, MASK";
    let bench = &mut Bench::new("", 0x0200_0a09_0001_0001);
    bench.fill(0x2000, 4, 0..200).set("CTRL", COUNTER).set("MASK0", 70).step(line);
    assert_eq!(bench.read(0x1000, 4, 143), listed((0..70).chain([0, 0]).chain(80..150).chain([0])));
    bench.set("MASK0", u32::MAX.into()).refuses(line, "are more than 65536 blocks");
    bench.set("MASK0", 70).set("X0", 0x2020).refuses(line, "rule V9");
}

#[test]
fn g3_each_pattern_keeps_its_elements_and_counts_them() {
    let keeps: [fn(&u64) -> bool; 8] = [
        |index| [0, 2, 63, 65].contains(index),
        |index| index % 2 == 0,
        |index| index % 2 == 1,
        |index| index % 4 == 0,
        |index| index % 4 == 1,
        |index| index % 4 == 2,
        |index| index % 4 == 3,
        |_| true,
    ];
    for (pattern, keeps) in (0..).zip(keeps) {
        let bench = &mut Bench::new("", 1 << 40 | 8 << 24 | pattern << 16 | 1 << 8 | 2);
        bench.fill(0x2000, 4, 0..128).fill(0x3000, 8, [1 << 63 | 5, 0, 0, 0, 2]);
        bench.step("VREDUCEv2.b32 [X1], [X1], [X2], X3, MASK");
        let kept = listed((0..128).filter(keeps));
        let rest = kept.len() as u64..128;
        assert_eq!(bench.bits("RSVD_CNT"), rest.start.into());
        assert_eq!(bench.read(0x2000, 4, 128), [kept, listed(rest)].concat(), "pattern {pattern}");
    }
}

#[test]
fn g4_only_the_pattern_bits_in_use_must_be_known() {
    let line = "VREDUCEv2.b16 [X0], [X1], [X2], X3, MASK";
    let bench = &mut Bench::new("", 0x0101);
    bench.0.memory_mut().write(0x3000, &[0b101], &[0b1000]);
    bench.fill(0x2000, 2, [7, 8, 9]).set("CTRL", COUNTER).set("MASK0", 3).step(line);
    assert_eq!(bench.read(0x1000, 2, 3), [7, 9, 0]);
    bench.set("MASK0", 4).refuses(line, "not modelled: don't-cares in the pattern");
    bench.set("X3", 0x08_0101).refuses(line, "rule G4: there is no pattern 8");
    // The high byte of the repeat count.
    bench.set("X3", 1 << 56 | 0x07_0100).set("MASK0", 1).step(line);
    assert_eq!(bench.get("RSVD_CNT"), 256);
}

#[test]
fn g5_only_enabled_lanes_follow_their_offsets() {
    let line = "VGATHER.b16 [X0], [X1], X3, MASK";
    let bench = &mut Bench::new("", 0x0100_0008_0000_3000);
    bench.fill(0x3000, 2, 100..110).fill(0x2000, 4, [18, 1, 0, 0x4_0000]).set("MASK1", 0);
    bench.0.memory_mut().write(0x3000, &[100], &[0x80]);
    bench.set("MASK0", 0b101).step(line);
    assert_eq!(bench.read(0x1000, 2, 4), [109, 0, 100, 0]);
    assert_eq!(bench.unknown(0x1003, 3), [false, true, false]);

    bench.set("MASK0", 0b11).refuses(line, "V9: the data for offset 1 of repeat 0 at 0x3001");
    bench.set("MASK0", 0b1000).refuses(line, "V0: the data for offset 3 of repeat 0");
    bench.set("MASK0", 0b101).set("X1", 0x3000).refuses(line, "don't-cares in the list of offsets");
    bench.set("X1", 0x2000).set("MASK0", 0x31).set("X0", 0x3000).refuses(line, "rule G5");
}

#[test]
fn g6_blocks_are_gathered_and_a_stride_of_zero_acts_as_one() {
    let bench = &mut Bench::new("", 0x0100_0008_0000_3000);
    bench.fill(0x3000, 4, 0..64).fill(0x2000, 4, (0..8).rev().map(|block| 32 * block));
    bench.set("MASK0", 0).step("VGATHERB.b32 [X0], [X1], X3");
    assert_eq!(bench.read(0x1000, 4, 64), listed((0..64).map(|index| index ^ 56)));
}

#[test]
fn g7_a_matrix_is_transposed_in_place() {
    let bench = &mut Bench::new("", 0);
    bench.fill(0x1000, 2, 0..256).step("VTRANSPOSE.f16 [X0], [X0]");
    let expected = (0..16).flat_map(|row| (0..16).map(move |column| 16 * column + row));
    assert_eq!(bench.read(0x1000, 2, 256), listed(expected));
    bench.set("X1", 0xfe0).refuses("VTRANSPOSE.b16 [X0], [X1]", "rule V9");
}

#[test]
fn g8_an_entry_is_a_block_number() {
    let bench = &mut Bench::new("", 0);
    bench.step("MOVEVA VA3, #6, X1, X2");
    assert_eq!([bench.get("VA3_LOW"), bench.get("VA3_HIGH")], [0, 0x0180_0100 << 32]);
    bench.fill(0x1000, 8, 1..=4).step("LDVA.h VA7, [X0]");
    assert_eq!([bench.get("VA7_LOW"), bench.get("VA7_HIGH")], [3, 4]);
    let step = bench.set("X1", 0x4_0021).step("MOVEVA VA0, #0, X1, X4");
    assert!(step.warning.unwrap().contains("only bits [17:5] of 0x40021"));
    assert_eq!(bench.get("VA0_LOW"), 1);
}

/// VA0 lists the blocks from 0x1000, and VA2 those from 0x2000.
fn with_lists(config: u64) -> Bench {
    let mut bench = Bench::new("", config);
    bench.fill(0x100, 2, (0x80..0x90).chain(0x100..0x110)).set("X4", 0x100).set("X5", 0x120);
    for line in ["LDVA.l VA0, [X4]", "LDVA.h VA1, [X4]", "LDVA.l VA2, [X5]", "LDVA.h VA3, [X5]"] {
        bench.step(line);
    }
    bench
}

#[test]
fn g9_each_type_is_transposed_as_its_formula_says() {
    let bench = &mut with_lists(1 << 56);
    bench.fill(0x2000, 4, 0..128).step("VNCHWCONV.b32 [VA0], [VA2], X3");
    for (i, j) in (0..16).flat_map(|i| (0..8).map(move |j| (i, j))) {
        assert_eq!(bench.read(0x1000 + 32 * (2 * j + i / 8) + 4 * (i % 8), 4, 1), [8 * i + j]);
    }

    let byte = |i: u64, q: u64| (i * 31 + q * 7) % 251;
    bench.fill(0x2000, 1, (0..512).map(|at| byte(at / 32, at % 32))).fill(0x1000, 1, [0xff; 512]);
    bench.step("VNCHWCONV.b8.hl [VA0], [VA2], X3");
    let expected = (0..512).map(|at| if at % 32 < 16 { 0xff } else { byte(at % 16, at / 32) });
    assert_eq!(bench.read(0x1000, 1, 512), listed(expected));
}

#[test]
fn g9_a_single_repeat_adds_its_strides() {
    let starts = |repeats: u64| {
        let step = with_lists(repeats << 56 | 0x30_0020).step("VNCHWCONV.b16 [VA0], [VA2], X3");
        [step.own.stores, step.own.loads].map(|spans| listed(spans.runs().map(|run| run.at)))
    };
    assert_eq!(starts(1), [[0x1400], [0x2600]]);
    assert_eq!(starts(2), [[0x1000, 0x1400], [0x2000, 0x2600]]);
    with_lists(1 << 56 | 0xffff).refuses("VNCHWCONV.b16 [VA0], [VA2], X3", "rule V0");
}
