//! Whole tile operations with no program, against the host's arithmetic on small whole numbers.

use serde_json::Value;
use tilecosim::unit::{DType, Rounding, TileOperation};
use tilecosim::{Channel, Field, Status};

use crate::{Folder, ok};

type Operand = (DType, [u32; 2], Vec<u8>);

fn floats(sides: [u32; 2], values: &[f32]) -> Operand {
    (DType::Fp32, sides, values.iter().flat_map(|value| value.to_le_bytes()).collect())
}

fn counting(sides: [u32; 2]) -> Vec<f32> {
    (0..sides[0] * sides[1]).map(|index| (index * 7 % 11) as f32 - 4.0).collect()
}

/// Runs one operation, whose operands come in pieces, and gives the folder and its result.
fn run(
    options: &str,
    operation: TileOperation,
    operands: &[Operand],
    result: &[u8],
) -> (Folder, Value) {
    let folder = Folder::new();
    let mut cosim = folder.open(options);
    if cosim.issue_tile(4, &operation, 0).is_ok() {
        for (index, (dtype, sides, bytes)) in (0..).zip(operands) {
            bytes.chunks(100).for_each(|piece| ok(cosim.operand(4, index, *dtype, *sides, piece)));
        }
        ok(cosim.compare_data(4, Channel::Tile(0), 0, result, &[]));
        let _ = cosim.complete(4).unwrap();
    }
    let result = folder.finish(cosim);
    (folder, result)
}

/// The operation passes with this result, and fails with its last byte wrong or left out.
#[track_caller]
fn gives(isa: &str, operation: TileOperation, operands: &[Operand], mut result: Vec<u8>) {
    let reason = |result: &[u8]| run(isa, operation.clone(), operands, result).1;
    let passed = reason(&result);
    assert_eq!(passed["verdict"], "pass", "{isa}: {passed}");
    assert_eq!(passed["counts"]["tile"]["compared"], result.len());
    assert_eq!(reason(&result[..result.len() - 1])["reason"], "tile");
    *result.last_mut().unwrap() ^= 1;
    assert_eq!(reason(&result)["reason"], "tile");
}

const BLOCK_ISAS: [&str; 2] = ["isa=pto-0.58.3", "isa=linx-0.56"];

#[test]
fn products_take_operands_by_rows() {
    for isa in BLOCK_ISAS {
        for (name, [m, n, k]) in
            [("TMATMUL", [3, 5, 37]), ("tmatmul.acc", [20, 18, 4]), ("TGEMV_BIAS", [1, 9, 6])]
        {
            let (a, b, c) = (counting([m, k]), counting([k, n]), counting([m, n]));
            let adds = name != "TMATMUL";
            let element = |index: u32| {
                let term =
                    |i: u32| a[(index / n * k + i) as usize] * b[(i * n + index % n) as usize];
                (0..k)
                    .map(term)
                    .fold(if adds { c[index as usize] } else { 0.0 }, |sum, it| sum + it)
            };
            let product: Vec<_> = (0..m * n).map(element).collect();
            let operands = [floats([m, k], &a), floats([k, n], &b), floats([m, n], &c)];
            let operands = &operands[..2 + usize::from(adds)];
            gives(isa, TileOperation::new(name), operands, floats([m, n], &product).2);
        }
        // 64 ones times 2^1, by 64 twos times 2^2.
        let side = |sides, byte, scales, scale| {
            [(DType::E4M3, sides, vec![byte; 64]), (DType::E8M0, scales, vec![scale; 2])]
        };
        let operands =
            [side([1, 64], 0x38, [1, 2], 128), side([64, 1], 0x40, [2, 1], 129)].concat();
        gives(isa, TileOperation::new("TMATMUL_MX"), &operands, 1024f32.to_le_bytes().into());
    }
}

#[test]
fn reductions_maps_and_conversions_take_operands_by_rows() {
    let source = [floats([2, 3], &[1.0, 2.0, 4.5, -8.0, 16.0, 3.0])];
    let with = |other| [source[0].clone(), other];
    for isa in BLOCK_ISAS {
        let named = TileOperation::new;
        gives(isa, named("TROWSUM"), &source, floats([2, 1], &[7.5, 11.0]).2);
        gives(isa, named("TCOLMAX"), &source, floats([1, 3], &[1.0, 16.0, 4.5]).2);
        let doubled = floats([2, 3], &[2.0, 4.0, 9.0, -16.0, 32.0, 6.0]).2;
        gives(isa, named("TADD"), &with(source[0].clone()), doubled.clone());
        gives(isa, named("TMULS"), &with(floats([1, 1], &[2.0])), doubled.clone());
        gives(isa, named("TROWEXPANDMUL"), &with(floats([2, 1], &[2.0; 2])), doubled);
        let convert = named("TCVT").result_type(DType::S8).rounding(Rounding::Rup);
        gives(isa, convert, &source, vec![1, 2, 5, 0xf8, 16, 3]);
    }
}

#[test]
fn a_wrong_tile_has_its_cause_and_replays_under_the_setting() {
    // In FP32, 2^24 + 1 + 1 depends on the order.
    let source = [floats([1, 3], &[16_777_216.0, 1.0, 1.0])];
    let (folder, _) = run("", TileOperation::new("TROWSUM"), &source, &16_777_218f32.to_le_bytes());
    assert!(folder.mismatches()[0]["causes"].to_string().contains("sum_order=descending"));
    assert_eq!(folder.cli("replay out/mismatches.jsonl --html page.html", "").0, 1);
    assert_eq!(folder.cli("replay out/mismatches.jsonl --setting sum_order=descending", "").0, 0);
}

#[test]
fn flags_are_compared_when_they_are_reported() {
    for (flags, status) in [(0x10, Status::Ok), (0, Status::Mismatch)] {
        let mut cosim = tilecosim::Cosim::open("out=none").unwrap();
        ok(cosim.issue_tile(0, &TileOperation::new("TCVT").result_type(DType::S8), 0));
        ok(cosim.operand(0, 0, DType::Fp32, [1, 1], &1.5f32.to_le_bytes()));
        ok(cosim.compare_data(0, Channel::Tile(0), 0, &[1], &[]));
        ok(cosim.compare(0, Field::Flags, flags, 0));
        assert_eq!(cosim.complete(0).unwrap(), status);
    }
}

#[test]
fn operands_that_do_not_fit_the_operation_fail_with_the_reason() {
    let square = || floats([2, 2], &[1.0; 4]);
    let short = (DType::Fp32, [2, 2], vec![0; 15]);
    for isa in BLOCK_ISAS {
        for (name, operands, words) in [
            (
                "TMATMUL",
                vec![square(), floats([1, 4], &[1.0; 4])],
                "must be A (2x2 FP32), B (2x4 FP32)",
            ),
            ("TMATMUL", vec![square()], "B is missing"),
            ("TROWSUM", vec![short.clone()], "only 15 of its 16 bytes"),
            ("TROWSUM", vec![], "one to five operands"),
            ("TADD", vec![square(), (DType::S32, [2, 2], vec![0; 16])], "FP32"),
            ("TADDS", vec![square(), square()], "scalar"),
            ("TLOAD", vec![], "needs a program"),
            ("TFOO", vec![], "no tile operation `TFOO`"),
        ] {
            let (_, result) = run(isa, TileOperation::new(name), &operands, &[0; 16]);
            let message = result["message"].as_str().unwrap();
            assert!(result["reason"] == "usage" && message.contains(words), "{isa}: {message}");
        }
    }
}

#[test]
fn two_bugs_in_one_tile_are_both_named_and_neither_excuses_the_other() {
    // Ties go away from zero, and subnormal results are flushed.
    let lanes: [(u32, u16); 8] = [
        (0x3f80_1000, 0x3c01),
        (0xc000_1000, 0xc001),
        (0x3380_0000, 0x0000),
        (0xb700_0000, 0x8000),
        (0x3f80_0001, 0x3c00),
        (0xbf80_0001, 0xbc00),
        (0x3f80_1fff, 0x3c01),
        (0x4000_0000, 0x4000),
    ];
    let source = [floats([2, 4], &lanes.map(|lane| f32::from_bits(lane.0)))];
    let result = lanes.map(|lane| lane.1.to_le_bytes()).concat();
    let (waivers, convert) = (Folder::new(), TileOperation::new("TCVT").result_type(DType::Fp16));
    let (folder, _) = run(&waivers.waiver(r#""cause": "rounding""#), convert, &source, &result);
    let cause = &folder.mismatches()[0]["causes"][0];
    assert_eq!(cause["cause"], "flush_results=yes rounding=RNA");
    let evidence = cause["evidence"].as_str().unwrap();
    assert!(
        evidence.contains("2 from [0,0] (tie: off by one")
            && evidence.contains("2 from [0,2] (subnormal result"),
        "{evidence}"
    );
}
