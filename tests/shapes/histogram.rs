//! THISTOGRAM in both revisions.

use tilecosim::Isa;
use tilecosim::base::random::Random;
use tilecosim::num::DType::{self, *};

use crate::oracle::*;
use crate::rig::*;

fn histogram(isa: Isa, data: &Matrix, filter: &Matrix, result: DType, byte: usize) -> Op {
    let block = op("THISTOGRAM", &[data, filter]).on(isa).sizes(&[8192]);
    match isa {
        Isa::Linx => block.datr(&format!("{result}, Byte{byte}, Null")),
        // PTO's ByteId is in the bits of PadValue.
        _ => block.dims(&[]).datr(&format!("{result}, {}", ["Zero", "Max", "Min", "Null"][byte])),
    }
}

#[test]
fn counts_are_cumulative_and_filtered_by_the_higher_bytes() {
    let random = &mut Random(10);
    let results =
        [(Isa::Pto, U32), (Isa::Linx, U8), (Isa::Linx, U16), (Isa::Linx, U32), (Isa::Linx, U64)];
    for (isa, result) in results {
        for (dtype, byte) in [(U16, 0), (U16, 1), (U32, 0), (U32, 1), (U32, 2), (U32, 3)] {
            let top = dtype.bits() as usize / 8 - 1;
            // Only the filter's first column counts.
            let filter = Matrix::raw(U8, 3, 2, |row, col| (row + 1 + 100 * col) as u64);
            let wanted =
                |row, place: usize| filter.at(if dtype == U16 { row } else { top - place }, 0);
            let data = Matrix::raw(dtype, 3, 100, |row, _| {
                (0..=top).rfold(0, |bits, place| {
                    let matching = place > byte && random.below(4) != 0;
                    bits << 8 | if matching { wanted(row, place) } else { random.below(256) }
                })
            });
            let expected = Matrix::raw(result, 3, 256, |row, bin| {
                let bytes = (0..100).map(|col| data.at(row, col).to_le_bytes().map(u64::from));
                let passes =
                    |bytes: &[u64; 8]| (byte + 1..=top).all(|at| bytes[at] == wanted(row, at));
                bytes.filter(|bytes| passes(bytes) && bytes[byte] <= bin as u64).count() as u64
            });
            assert!(expected.at(2, 255) > 20);
            let done = histogram(isa, &data, &filter, result, byte).run();
            assert_eq!(done.bits(0), expected.bits, "{isa} {dtype} Byte{byte}");
            assert_eq!(done.tiles[0].shape.dtype, result);
        }
    }
}

#[test]
fn a_linx_count_wraps_or_saturates_and_takes_the_pad_value() {
    let (data, filter) = (Matrix::of(U16, 1, 300, |_, _| 256.0), Matrix::row(U8, &[0.0]));
    let block = histogram(Isa::Linx, &data, &filter, U8, 1);
    assert_eq!(block.answer().0[..2], [0, 44]);
    assert_eq!(block.clone().settings("histogram_overflow=saturate").answer().0[..2], [0, 255]);
    assert!(padding(&block.datr("U8, Byte1, Max").run()).iter().all(|&it| it == Some(0xff)));
}

#[test]
fn a_dont_care_spoils_only_the_counts_that_it_could_change() {
    let (data, filter) = (Matrix::row(U16, &[2.0, 4.0, 4.0]), Matrix::row(U8, &[0.0]));
    let counts = |data: &Matrix, filter: &Matrix| {
        let done = histogram(Isa::Pto, data, filter, U32, 0).run();
        [1, 2, 3, 4, 5].map(|bin| partly(&done, 0, bin))
    };
    // The last element is 4 or 5, so bin 4 holds 2 or 3.
    assert_eq!(counts(&data.with_unknown(0, 2), &filter), [(0, 0), (1, 0), (1, 0), (2, 1), (3, 0)]);
    assert_eq!(counts(&data, &filter.with_unknown(0, 0)), [(0, 0), (0, 1), (0, 1), (0, 3), (0, 3)]);
}

#[test]
fn a_broken_rule_is_named_with_its_values() {
    let (data, filter) = (Matrix::of(U16, 2, 4, |_, _| 0.0), Matrix::row(U8, &[0.0]));
    for isa in BOTH {
        histogram(isa, &data, &filter, U32, 2).faults("U16 has no Byte2");
        histogram(isa, &data, &filter, S32, 1).faults("B.DATR must give the result type as U");
        histogram(isa, &data, &filter, U32, 1).sizes(&[1024]).faults("Fault_TileAllocation");
    }
    let pto = |filter, byte| histogram(Isa::Pto, &data, filter, U32, byte);
    pto(&filter, 0).faults("Byte0 of U16 reads row 1 of the filter t#1, which has 1");
    pto(&data, 1).faults("t#1 holds U16, and U8 is needed");
    pto(&filter, 1).dims(&[4]).faults("it takes no LB0");
}
