//! B.DATR: each code of each field as raw bits, the defaults, and the fields that do not apply.

use tilecosim::Isa;
use tilecosim::num::DType::*;

use crate::bench::*;
use crate::oracle::*;
use crate::{compare, convert, layouts};

/// The lowest bit of each field.
const LAYOUT: u64 = 7;
const RMODE: u64 = 15;
const BYTE_ID: u64 = 18;
const TYPE: u64 = 20;
const CANON: u64 = 25;
const SAT: u64 = 26;
const PAD: u64 = 27;
const CMODE: u64 = 29;

impl Block<'_> {
    /// A B.DATR with these codes, and zeros in the other fields.
    fn raw(self, fields: &[(u64, u64)]) -> Self {
        let word = fields.iter().fold(0x1023, |word, (field, code)| word | code << field);
        self.line(format_args!(".word {word:#x}"))
    }
}

#[test]
fn datatype_codes_name_the_result_type_and_31_keeps_the_source_type() {
    for isa in BOTH {
        let mut bench = Bench::new(isa, "");
        for code in 0..32 {
            let named = TYPES.iter().find(|row| row.1 == if code == 31 { 4 } else { code });
            let block = bench.lanes("TCVT", Fp16, &[&[0x3c00]]).raw(&[(TYPE, code), (PAD, 1)]);
            let Some(&(_, _, bits, [one, largest, _])) = named else {
                let rule = format!("Fault_IllegalInstruction: B.DATR: DataType {code} is reserved");
                block.to("u", 512).stops(&rule);
                continue;
            };
            let cells = block.to("u", 32 * bits).done().cells(0, bits);
            assert_eq!(cells[..2], known([one, largest]), "{isa} {code}");
        }
    }
}

#[test]
fn layout_codes_convert_as_named_and_16_is_reserved() {
    let mut bench = Bench::linx("");
    bench.load(U32, &[1024], 4096, &Vec::from_iter(0..1024));
    for (code, name) in (0..).zip(layouts::CODES.split(' ')) {
        let block = bench.block("TMOV", U32).raw(&[(LAYOUT, code), (TYPE, 31)]).dims(&[32, 32]);
        let block = block.from("t#1.reuse").to("u", 4096);
        if name == "-" {
            block.stops("Fault_IllegalInstruction: B.DATR: Layout 16 is reserved");
            continue;
        }
        let (from, to) = name.split_once('2').unwrap_or(("ND", "ND"));
        let [from, to] = [from, to].map(|order| offset(order, 32, [32, 32], 3, 21));
        assert_eq!(block.done().cells(0, 32)[to], Some(from as u64), "{name}");
    }
}

#[test]
fn pto_reserves_the_layout_codes_of_zz_and_nn() {
    let mut bench = Bench::pto("");
    let reserved = (0..32).filter(|&code| {
        let result = bench.block("TLOAD", U8).raw(&[(LAYOUT, code)]).run();
        result.unwrap_err()
            == format!("Fault_IllegalInstruction: B.DATR: Layout {code} is reserved")
    });
    assert_eq!(reserved.collect::<Vec<_>>(), [2, 5, 7, 10, 11, 12, 13, 14, 15, 16, 19, 29, 31]);
}

#[test]
fn rmode_codes_round_as_named() {
    let values = [2.5, 3.5, -2.5, 2.25, -2.25, 2.75];
    for isa in BOTH {
        let mut bench = Bench::new(isa, "");
        for (code, mode) in (0..).zip(["RTZ"].into_iter().chain(convert::MODES)) {
            let block =
                bench.lanes("TCVT", Fp32, &[&f32s(&values)]).raw(&[(TYPE, 19), (RMODE, code)]);
            let expected = values.map(|value| wrap(S8, whole(value.into(), mode) as i128));
            assert_eq!(block.to("u", 256).done().cells(0, 8)[..6], known(expected), "{isa} {code}");
        }
    }
}

#[test]
fn cmode_codes_compare_as_named_and_6_and_7_are_reserved() {
    for (isa, code) in BOTH.iter().flat_map(|&isa| (0..8).map(move |code| (isa, code))) {
        let mut bench = Bench::new(isa, "");
        let block =
            bench.lanes("TCMP", S8, &[&[1, 2, 3], &[2; 3]]).raw(&[(CMODE, code)]).to("m", 128);
        match compare::MODES.get(code as usize) {
            Some((_, outcomes)) => {
                let holds = [1, 2, 3].map(|a| outcomes.contains(&Some(a.cmp(&2))).into());
                assert_eq!(block.done().cells(0, 1)[..3], known(holds), "{isa} {code}");
            }
            None => {
                block.stops(&format!("Fault_IllegalInstruction: B.DATR: CMode {code} is reserved"))
            }
        }
    }
}

#[test]
fn pad_codes_and_the_sat_bit_act_as_named() {
    for isa in BOTH {
        let mut bench = Bench::new(isa, "");
        for (pad, fill) in (0..).zip([Some(0), Some(0x7f), Some(0x80), None]) {
            for (sat, result) in [(0, 0x2c), (1, 0x7f)] {
                let block =
                    bench.lanes("TCVT", S16, &[&[300]]).raw(&[(TYPE, 19), (PAD, pad), (SAT, sat)]);
                assert_eq!(block.to("u", 256).done().cells(0, 8)[..2], [Some(result), fill]);
            }
        }
    }
}

#[test]
fn linx_byteid_has_a_field_of_its_own_beside_the_padding() {
    let mut bench = Bench::linx("");
    for (code, byte) in (0..).zip([10, 20, 30, 40]) {
        bench.load(U32, &[1], 32, &[0x281e_140a]);
        bench.load(U8, &[1, 3], 32, &[40, 30, 20]);
        let block = bench.block("THISTOGRAM", U32).raw(&[(TYPE, 27), (BYTE_ID, code), (PAD, 1)]);
        let cells = block.from("t#2 t#1").to("u", 512).done().cells(0, 8);
        assert_eq!(
            cells,
            known((0..512).map(|at| if at < 256 { (at >= byte).into() } else { 0xff }))
        );
    }
}

#[test]
fn the_canon_bit_splits_accs_fractals_and_normal_keeps_them() {
    let mut bench = Bench::linx("");
    for (canon, width) in [(0, 16), (1, 8)] {
        // A column of ones times the row 0..16, so that each element of ACC is its column number.
        bench.write(IN, 32, &f32s(&[1.0; 16]));
        bench
            .block("TLOAD", Fp32)
            .datr("ND2NZ, Zero")
            .dims(&[1, 16, 8])
            .scalars(&[IN])
            .to("t", 512)
            .done();
        bench.write(IN, 32, &f32s(&Vec::from_iter((0..16u8).map(f32::from))));
        bench
            .block("TLOAD", Fp32)
            .datr("ND2ZN, Zero")
            .dims(&[16])
            .scalars(&[IN])
            .to("t", 512)
            .done();
        bench.block("TMATMUL", Fp32).dims(&[16, 16, 8]).from("t#2 t#1").to("acc", 1024).done();
        let block = bench.block("ACCCVT", Fp32).raw(&[(TYPE, 17), (CANON, canon)]).dims(&[16, 16]);
        let expected = (0..256).map(|at| at / (16 * width) * width + at % width);
        assert_eq!(block.to("u", 1024).done().cells(0, 32), known(expected));
    }
}

#[test]
fn a_block_without_b_datr_has_the_defaults() {
    for isa in BOTH {
        let mut bench = Bench::new(isa, "");
        for (name, operands, bits) in [("TCVT", 1, 16), ("TCMP", 2, 1), ("TSUB", 2, 16)] {
            let operands = &[&[0x3c00, 0x7c00, 5][..], &[0x3c00, 1, 5]][..operands];
            let absent = bench.lanes(name, Fp16, operands).to("u", 512).done().cells(0, bits);
            let block = bench.lanes(name, Fp16, operands).raw(&[(TYPE, 31), (PAD, 3)]);
            assert_eq!(absent, block.to("u", 512).done().cells(0, bits), "{isa} {name}");
            let expected = match name {
                "TCVT" => [0x3c00, 0x7c00, 5],
                "TCMP" => [1, 0, 1],
                _ => [0, 0x7c00, 0],
            };
            assert_eq!(absent[..4], [known(expected), vec![None]].concat(), "{isa} {name}");
        }
    }
}

#[test]
fn attributes_and_dimensions_end_with_their_block() {
    let mut bench = Bench::linx("");
    bench.block("TEXPANDS", U64).datr("Max").dims(&[2, 1, 4]).to("t", 32).done();
    let done = bench.block("TEXPANDS", U64).to("t", 32).done();
    assert_eq!(done.cells(0, 64), [Some(0), None, None, None]);
}

#[test]
fn linx_operands_may_be_left_out_as_the_page_allows() {
    let bench = Bench::linx("");
    let defaults = 0x1023 | 31 << TYPE | 3 << PAD;
    for (operands, word) in [
        ("NORM.normal, Null", defaults),
        ("ND2NZ", defaults | 4 << LAYOUT),
        ("NZ2ND.canon", defaults | 27 << LAYOUT | 1 << CANON),
        ("FP16, RTZ, sat", defaults ^ 27 << TYPE | 2 << RMODE | 1 << SAT),
        ("U32, Byte2, Zero", 0x1023 | 25 << TYPE | 2 << BYTE_ID),
        ("Max, GE", defaults ^ 2 << PAD | 5 << CMODE),
    ] {
        assert_eq!(bench.assemble(&format!("B.DATR {operands}")), [(word, 4)], "{operands}");
    }
}

#[test]
fn a_field_that_does_not_apply_faults_by_name() {
    for (isa, field, code, name, value) in [
        (Isa::Pto, LAYOUT, 4, "Layout", "ND2NZ"),
        (Isa::Pto, CANON, 1, "Canonicalize", "1"),
        (Isa::Pto, TYPE, 17, "DataType", "S32"),
        (Isa::Pto, RMODE, 2, "RMode", "RTZ"),
        (Isa::Pto, SAT, 1, "Sat", "1"),
        (Isa::Pto, CMODE, 3, "CMode", "GT"),
        (Isa::Linx, LAYOUT, 2, "Layout", "ND2ZZ"),
        (Isa::Linx, CANON, 1, "canon", "1"),
        (Isa::Linx, TYPE, 4, "DataType", "FP16"),
        (Isa::Linx, BYTE_ID, 2, "ByteId", "2"),
        (Isa::Linx, RMODE, 2, "RMode", "RTZ"),
        (Isa::Linx, SAT, 1, "Sat", "1"),
        (Isa::Linx, CMODE, 3, "CMode", "GT"),
    ] {
        let rule =
            format!("Fault_TileLegality: TADD: it takes no {name}, which B.DATR sets to {value}");
        Bench::new(isa, "")
            .lanes("TADD", S32, &[&[1], &[2]])
            .raw(&[(field, code)])
            .to("t", 1024)
            .stops(&rule);
        if isa == Isa::Linx {
            let mut bench = Bench::linx("stray_attributes=ignore");
            let done =
                bench.lanes("TADD", S32, &[&[1], &[2]]).raw(&[(field, code)]).to("t", 1024).done();
            assert_eq!(done.cells(0, 32)[..2], known([3, 0]), "{name}");
        }
    }
}

#[test]
fn datatype_0_and_31_leave_the_type_of_arithmetic_alone() {
    for (isa, code) in
        [(Isa::Pto, 0), (Isa::Pto, 31), (Isa::Linx, 0), (Isa::Linx, 17), (Isa::Linx, 31)]
    {
        let mut bench = Bench::new(isa, "");
        let done =
            bench.lanes("TADD", S32, &[&[21], &[21]]).raw(&[(TYPE, code)]).to("t", 1024).done();
        assert_eq!(done.cells(0, 32)[..2], known([42, 0]), "{isa} {code}");
    }
}

#[test]
fn linx_arithmetic_may_obey_rmode_and_sat() {
    for (choice, third, sum) in [("ignore", 0x3eaa_aaab, 0xc8), ("apply", 0x3eaa_aaaa, 0x7f)] {
        let mut bench = Bench::linx(&format!("stray_attributes={choice}"));
        let block = bench.lanes("TDIV", Fp32, &[&f32s(&[1.0]), &f32s(&[3.0])]).datr("RTZ");
        assert_eq!(block.to("t", 1024).done().cells(0, 32)[0], Some(third));
        let block = bench.lanes("TADD", S8, &[&[100], &[100]]).datr("sat");
        assert_eq!(block.to("t", 256).done().cells(0, 8)[0], Some(sum));
    }
}
