//! Data moves, and global memory.

use serde_json::{Value, json};
use tilecosim::target::c220::GLOBAL;

use super::*;

const IN: &str = "MOV_OUT_TO_UB_ALIGN.b16 [X0], [X1], X2, X3";
const OUT: &str = "MOV_UB_TO_OUT_ALIGN.b16 [X0], [X1], X2, X3";

#[test]
fn t0_global_memory_is_a_space_of_its_own() {
    let bench = &mut Bench::new("", 0x1_0010);
    bench.fill(0x2000, 8, 1..=4).step("MOV_UB_TO_OUT [X0], [X1], X3");
    assert_eq!(bench.read(0x1000, 8, 4), [0; 4]);
    assert_eq!(bench.read(GLOBAL | 0x1000, 8, 4), [1, 2, 3, 4]);
    bench.step("MOV_OUT_TO_UB [X2], [X0], X3");
    assert_eq!(bench.read(0x3000, 8, 4), [1, 2, 3, 4]);
    bench.set("X0", GLOBAL - 31).refuses("MOV_UB_TO_OUT [X0], [X1], X3", "rule T0");
}

#[test]
fn t1_gaps_count_blocks_and_a_global_address_needs_no_alignment() {
    // Two bursts of one block, with gaps of 2 and 1.
    let bench = &mut Bench::new("", 0x0001_0002_0001_0020);
    bench.fill(GLOBAL | 0x7_0000_0001, 8, 0..16).set("X1", 0x7_0000_0001);
    bench.step("MOV_OUT_TO_UB [X0], [X1], X3");
    assert_eq!(bench.read(0x1000, 8, 12), [0, 1, 2, 3, 0, 0, 0, 0, 12, 13, 14, 15]);
    bench.refuses("MOV_OUT_TO_UB [X1], [X1], X3", "rule V9: the destination");
    bench.refuses("MOV_UB_TO_UB [X0], [X0], X3", "rule T1: the destination overlaps");
    bench.set("X0", 0x2ffc0).refuses("MOV_OUT_TO_UB [X0], [X1], X3", "rule V0");
    bench.set("X3", u64::MAX).refuses("MOV_OUT_TO_UB [X0], [X1], X3", "do not fit the buffer");
    assert!(bench.set("X3", 0x1_0000).step("MOV_OUT_TO_UB [X0], [X1], X3").own.stores.is_empty());
}

#[test]
fn t3_a_burst_is_padded_or_filled_with_its_first_element() {
    // Two bursts of three elements, 4 bytes apart in global memory and a block apart here.
    let bursts = 6 << 16 | 2 << 4;
    let bench = &mut Bench::new("", 1 << 32 | 4);
    bench.fill(GLOBAL | 0x2000, 2, 1..=8).set("X2", bursts).step(IN);
    let expected = [&[1, 2, 3][..], &[1; 13], &[0; 16], &[6, 7, 8], &[6; 13]].concat();
    assert_eq!(bench.read(0x1000, 2, 48), expected);

    bench.set("X2", bursts | 1 << 48).step(IN);
    assert_eq!(bench.unknown(0x1001, 8), [true, false, false, false, false, false, false, true]);
    bench.set("MOV_PAD_VAL", 0x7_0009).set("X2", bursts | 2 << 48 | 12 << 54).step(IN);
    let expected = [&[9, 9, 1, 2, 3][..], &[9; 27]].concat();
    assert_eq!(bench.read(0x1000, 2, 32), expected);
    assert_eq!(bench.read(0x1060, 2, 5), [9, 9, 6, 7, 8]);

    bench.set("X2", bursts | 17 << 54).refuses(IN, "rule T2: a padding of 34 bytes");
    bench.set("X2", bursts + (1 << 16)).refuses(IN, "rule T2: a length of 7 bytes");
}

#[test]
fn t3_a_padding_of_zero_survives_a_copy_of_the_registers() {
    let pad = c220::reg_named("MOV_PAD_VAL").unwrap();
    assert!(!Bench::new("", 0).0.regs().contains(&(pad, 0)));
    assert!(Bench::new("", 0).set("MOV_PAD_VAL", 0).0.regs().contains(&(pad, 0)));
}

#[test]
fn t4_exactly_the_length_is_written() {
    let bursts = 6 << 16 | 2 << 4;
    let bench = &mut Bench::new("", 2 << 32 | 1);
    bench.fill(0x2000, 2, 1..=48).set("X2", bursts).step(OUT);
    assert_eq!(bench.read(GLOBAL | 0x1000, 2, 8), [1, 2, 3, 0, 33, 34, 35, 0]);
    bench.set("X2", bursts | 1 << 48).refuses(OUT, "rule T4");
}

#[test]
fn exec_keeps_global_memory_apart_and_answers_a_refused_line() {
    let block = "11".repeat(32);
    let program = |lines: &[&str]| {
        let code: Vec<_> = lines.iter().map(|text| json!({"text": text})).collect();
        let global = json!([{"addr": "0x40", "hex": block}]);
        let gpr = json!({"1": "0x40", "2": "0x81", "3": "0x10010"});
        format!("{}\n", json!({"isa": "c220", "gpr": gpr, "global": global, "code": code}))
    };
    let input = [
        program(&["NOP", "VADD.s8 [X0], [X1], [X2], X3, MASK"]),
        program(&["VCONV.f162f16 [X0], [X1], X3, MASK"]),
        program(&["VTRANSPOSE.b16 [X0], [X2]"]),
        program(&["MOV_OUT_TO_UB [X0], [X1], X3", "MOV_UB_TO_OUT [X2], [X0], X3"]),
    ];
    let output = command().arg("exec").write_stdin(input.concat()).unwrap().stdout;
    let answers = serde_json::Deserializer::from_slice(&output).into_iter::<Value>();
    let answers: Vec<_> = answers.map(Result::unwrap).collect();
    for (answer, name) in answers.iter().zip(["VADD", "VCONV", "VTRANSPOSE"]) {
        let error = answer["error"].as_str().unwrap();
        assert!(error.starts_with("code[") && error.matches(name).count() == 1, "{error}");
    }
    assert_eq!(answers[3]["mem"], json!([{"addr": "0x0", "hex": block}]));
    assert_eq!(answers[3]["global"], json!([{"addr": "0x81", "hex": block}]));
}
