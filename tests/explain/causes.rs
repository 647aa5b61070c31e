//! Each cause, from a DUT's answer that is computed here.

use tilecosim::base::random::Random;
use tilecosim::program::assemble;
use tilecosim::settings::Settings;
use tilecosim::{Channel, Cosim, Isa, Status};

use crate::dut::{first_mismatch, reported};

const SIDE: usize = 16;

/// Element `n` of source `which`.
fn source(which: usize, n: usize) -> u32 {
    Random((which * SIDE * SIDE + n) as u64).bits() as u32
}

fn difference(n: usize) -> u32 {
    source(1, n).wrapping_sub(source(2, n))
}

fn across(n: usize) -> usize {
    n % SIDE * SIDE + n / SIDE
}

/// The causes when a DUT gives `element(n)` for t#2 - t#1 on `rows` valid rows of 16 S32, with zero
/// padding. The third tile of the hand is source 0.
fn causes(rows: usize, element: impl Fn(usize) -> Option<u32>) -> Vec<String> {
    let text = format!(
        "BSTART.TSUB S32\nB.DATR NORM, DTYPE_NONE, Zero\nC.B.DIMI 16, ->lb0\nC.B.DIMI {rows}, ->lb1
        B.IOT t#2, t#1, mask=1000, last, ->u<1KB>\nC.BSTOP"
    );
    let mut cosim = Cosim::open("out=none").unwrap();
    for which in 0..3 {
        let bytes: Vec<_> = (0..SIDE * SIDE).flat_map(|n| source(which, n).to_le_bytes()).collect();
        cosim.create_tile("t", &format!("type=S32 rows=16 cols=16 valid_rows={rows}")).unwrap();
        cosim.write_tile("t", 0, &bytes).unwrap();
    }
    let revision = Isa::Pto.revision().unwrap();
    for ((pc, word, _), tag) in assemble(revision, &text, "block").unwrap().words(revision).zip(0..)
    {
        assert_eq!(cosim.step(tag, pc, word, 0), Ok(Status::Ok));
    }
    for (n, value) in (0..SIDE * SIDE).filter_map(|n| Some((n, element(n)?))) {
        let status =
            cosim.compare_data(0, Channel::Tile(0), 4 * n as u64, &value.to_le_bytes(), &[]);
        assert_eq!(status, Ok(Status::Ok));
    }
    assert_eq!(cosim.complete(0), Ok(Status::Mismatch));
    let mismatch = &cosim.latest()[0];
    assert_eq!(mismatch.causes.is_empty(), cosim.message().ends_with("no known cause"));
    mismatch
        .causes
        .iter()
        .filter(|cause| cause.rank == 1)
        .map(|cause| cause.cause.clone())
        .collect()
}

#[test]
fn each_fault_is_named_and_nothing_else_is() {
    // At this size some layouts give the same bytes, and so share the first rank.
    type Element = fn(usize) -> Option<u32>;
    let cases: [(&[&str], Element); 16] = [
        (&["swapped_operands"], |n| Some(difference(n).wrapping_neg())),
        (&["older_tile=t#3"], |n| Some(source(0, n).wrapping_sub(source(2, n)))),
        (&["older_tile=t#3"], |n| Some(source(usize::from(n >= 16), n).wrapping_sub(source(2, n)))),
        (&["empty_source=t#1"], |n| Some(source(1, n))),
        (&["transposed_source=t#1"], |n| Some(source(1, n).wrapping_sub(source(2, across(n))))),
        (&["transposed", "layout=DN", "layout=ZN", "layout=NN"], |n| Some(difference(across(n)))),
        (&["layout=ZZ", "layout=NZ"], |n| Some(difference(n % 128 / 8 * 16 + n / 128 * 8 + n % 8))),
        (&["byte_order"], |n| Some(difference(n).swap_bytes())),
        (&["nibble_order"], |n| {
            Some((difference(n) & 0x0f0f_0f0f) << 4 | difference(n) >> 4 & 0x0f0f_0f0f)
        }),
        (&["swapped_lanes"], |n| Some(difference(n ^ 2))),
        (&["bit_stuck=9"], |n| Some(difference(n) | 1 << 9)),
        (&["one_row=3"], |n| Some(if n / 16 == 3 { 7 } else { difference(n) })),
        (&["one_lane=1/4"], |n| Some(if n % 4 == 1 { 7 } else { difference(n) })),
        (&["last_beat_missing"], |n| (n < 248).then(|| difference(n))),
        (&["nothing_delivered"], |_| None),
        (&[], |n| Some(if [3, 70, 201].contains(&n) { 7 } else { difference(n) })),
    ];
    for (names, element) in cases {
        assert_eq!(causes(SIDE, element), names);
    }
}

/// FP32 0xb87fe000 is tiny in FP16 at full precision, but is delivered as the least normal.
#[test]
fn a_flush_is_found_together_with_its_test_of_tininess() {
    let source = "li input, ->a0\nBSTART.TLOAD FP32\nC.B.DIMI 2, ->lb0\nC.B.DIMI 64, ->lb2\nB.IOR [a0]
        B.IOT mask=1000, last, ->t<256B>\nBSTART.TCVT FP32\nB.DATR NORM, FP16, Null\nC.B.DIMI 2, ->lb0
        C.B.DIMI 64, ->lb2\nB.IOT t#1, mask=1000, last, ->t<128B>\nBSTOP
        .data\ninput: .word 0xb87fe000, 0x37000001";
    let mut dut = Settings::new(Isa::Pto);
    ["flush_results=yes", "tininess=delivered"].iter().for_each(|one| dut.assign(one).unwrap());
    let mismatch =
        first_mismatch(source, &dut, |effects| reported(effects, &mut Random(0))).unwrap();
    assert_eq!(mismatch.causes[0].cause, "tininess=delivered flush_results=yes");
}

#[test]
fn faults_in_the_padding_are_told_apart() {
    let padded = |pad: fn(usize) -> u32| {
        causes(8, move |n| Some(if n < 128 { difference(n) } else { pad(n) }))
    };
    assert_eq!(padded(|_| i32::MAX as u32), ["pad=Max"]);
    assert_eq!(padded(difference), ["pad_ignored"]);
    assert_eq!(padded(|n| u32::from(n == 200) << 5), ["bit_flipped=5"]);
}
