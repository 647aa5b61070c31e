//! Every operation is present, and the manual's tables and examples are those of the model.

use tilecosim::Isa;
use tilecosim::isa::{self, Revision};
use tilecosim::num::DType;
use tilecosim::target::block_isa::tile::catalogue::types::ARITHMETIC_TYPES;
use tilecosim::target::block_isa::tile::{Entry, Fields};

use crate::bench::*;

const PTO_PAGE: &str = include_str!("../../docs/targets/tiles.md");
const LINX_PAGE: &str = include_str!("../../docs/targets/linx-tiles.md");

/// The operations of a revision as assembly spells them, with their entries.
fn operations(revision: Revision) -> Vec<(String, &'static Entry)> {
    let present = isa::operations().iter().filter(|operation| operation.is_in(revision));
    present.map(|it| (it.spelling(), Entry::find(revision, it.name).expect(it.name))).collect()
}

#[test]
fn pto_has_109_operations_and_five_more_forms_for_shared_tiles() {
    let all = operations(Revision::Pto0583);
    let shared = |name: &str| name.starts_with("TMOV.") || name == "TSTORE.SPART";
    assert_eq!((all.iter().filter(|it| !shared(&it.0)).count(), all.len()), (109, 114));
}

/// The operations of each LinxISA block start, by function code.
const LINX_CODES: [(u64, &str); 6] = [
    (0x0001_1181, "TLOAD TSTORE TMOV - MGATHER MSCATTER"),
    (
        0x0003_1181,
        "TMATMUL TMATMUL_BIAS TMATMUL_ACC - TMATMUL_MX TMATMUL_MX_BIAS TMATMUL_MX_ACC - ACCCVT - - \
         - - - - - TGEMV TGEMV_BIAS TGEMV_ACC - TGEMV_MX TGEMV_MX_BIAS TGEMV_MX_ACC",
    ),
    (
        0x0001_9181,
        "TADD TSUB TMUL TDIV TREM TFMOD TAND TOR TXOR TSHL TSHR TMAX TMIN TCMP TPRELU TABS TNOT \
         TNEG TEXP TLOG TRECIP TSQRT TRSQRT TRELU TADDC TSUBC TSEL TCVT",
    ),
    (
        0x0201_9181,
        "TADDS TSUBS TMULS TDIVS TREMS TFMODS TANDS TORS TXORS TSHLS TSHRS TMAXS TMINS TCMPS \
         TLRELU - - - - - - - - - TADDSC TSUBSC TSELS TEXPANDS",
    ),
    (
        0x0401_9181,
        "TROWSUM TROWMAX TROWMIN TROWPROD TROWEXPAND TROWEXPANDADD TROWEXPANDSUB TROWEXPANDMUL \
         TROWEXPANDDIV TROWEXPANDMAX TROWEXPANDMIN TROWEXPANDEXPDIF - - - - TCOLSUM TCOLMAX \
         TCOLMIN TCOLPROD TCOLEXPAND TCOLEXPANDADD TCOLEXPANDSUB TCOLEXPANDMUL TCOLEXPANDDIV \
         TCOLEXPANDMAX TCOLEXPANDMIN TCOLEXPANDEXPDIF",
    ),
    (
        0x0601_9181,
        "- - - - - - - - THISTOGRAM - - - - - - - - - - - - - - - - - - - - - ESAVE ERCOV",
    ),
];

#[test]
fn each_of_linxs_92_codes_reaches_its_operation_and_pto_reserves_11_of_them() {
    let (mut count, mut removed) = (0, Vec::new());
    let [mut pto, mut linx] = BOTH.map(|isa| Bench::new(isa, ""));
    for (start, names) in LINX_CODES {
        for (function, name) in (0..32).zip(names.split(' ').chain(std::iter::repeat("-"))) {
            // A block with no operands stops with its operation's name.
            let words = [(start | function << 20 | 1 << 27, 4), (1, 4)];
            let message = linx.run_words(&words).unwrap_err();
            let expected =
                if name == "-" { "IllegalInstruction".into() } else { format!("{name}: ") };
            assert!(message.contains(&expected), "{start:#x} {function}: {message}");
            if name != "-" && !pto.run_words(&words).unwrap_err().contains(&expected) {
                removed.push(name);
            }
            count += usize::from(name != "-");
        }
    }
    assert_eq!((count, operations(Revision::Linx056).len()), (92, 92));
    let expected = "ACCCVT TFMOD TPRELU TADDC TSUBC TFMODS TLRELU TADDSC TSUBSC ESAVE ERCOV";
    assert_eq!(removed.join(" "), expected);
    for name in ["ESAVE", "ERCOV"] {
        assert_stops(linx.run(&format!("BSTART.TEPL {name}, U8")), "not modelled");
    }
}

fn type_list(types: &[DType]) -> String {
    let names = |has| {
        let chosen = DType::ALL.iter().filter(|dtype| types.contains(dtype) == has);
        chosen.map(|dtype| dtype.name()).collect::<Vec<_>>().join(" ")
    };
    match types.len() {
        25 => "all".into(),
        16 if ARITHMETIC_TYPES.iter().all(|dtype| types.contains(dtype)) => "arithmetic".into(),
        17.. => format!("all but {}", names(false)),
        _ => names(true),
    }
}

fn field_list(fields: Fields) -> String {
    let names = ["Layout", "canon", "DataType", "PadValue", "ByteId", "CMode", "RMode", "Sat"];
    let taken = Fields::all().iter().zip(names).filter(|field| fields.contains(field.0));
    let list = taken.map(|field| field.1).collect::<Vec<_>>().join(" ");
    if list.is_empty() { "none".into() } else { list }
}

/// The body of a page's table: one line for all operations that have the same columns.
fn type_table(revision: Revision, columns: impl Fn(&Entry) -> String) -> String {
    let mut lines = Vec::<(Vec<String>, String)>::new();
    for (name, entry) in operations(revision) {
        let columns = format!("{} | {}", field_list(entry.fields), columns(entry));
        match lines.iter_mut().find(|line| line.1 == columns) {
            Some(line) => line.0.push(name),
            None => lines.push((vec![name], columns)),
        }
    }
    lines.iter().map(|(names, columns)| format!("| {} | {columns} |\n", names.join(" "))).collect()
}

#[test]
fn the_manual_lists_the_fields_and_types_of_every_operation() {
    let pto = type_table(Revision::Pto0583, |entry| {
        let [contract, asl] = [entry.contract_types, entry.asl_types].map(type_list);
        format!("{contract} | {}", if asl == contract { "the same" } else { &asl })
    });
    let linx = type_table(Revision::Linx056, |entry| type_list(entry.linx_types));
    let has = |page: &str, table| page.contains(&format!("---|\n{table}\n"));
    assert!(has(PTO_PAGE, &pto) && has(LINX_PAGE, &linx), "the tables are now:\n{pto}\n{linx}");
}

#[test]
fn the_examples_in_the_manual_do_what_it_says() {
    let run = |isa: Isa, source: &str| {
        let mut bench = Bench::new(isa, "");
        bench.write(IN, 32, &crate::oracle::f32s(&[1.0, 2049.0, 1e5, -1.0, 0.5, 0.0]));
        bench.set("a0", IN);
        bench.set("a1", 12);
        let result = bench.run_words(&bench.assemble(source));
        (bench, result)
    };
    let halves = [0x3c00, 0x6800, 0x7bff, 0, 0xbc00, 0x3800, 0, 0];
    for (isa, page) in [(Isa::Pto, PTO_PAGE), (Isa::Linx, LINX_PAGE)] {
        let (bench, result) = run(isa, crate::fenced::blocks(page, "asm")[0]);
        assert_eq!(result.unwrap().cells(0, 16)[..8], known(halves));
        assert_eq!(bench.machine.status(), crate::oracle::OF | crate::oracle::NX);
    }
    let source = crate::fenced::blocks(PTO_PAGE, "asm")[0].replace("u<128B>", "u<256B>");
    let (load, convert) = source.split_once("\n\n").unwrap();
    let (mut bench, _) = run(Isa::Pto, &format!("{load}\nBSTOP"));
    let message = bench.run_words(&bench.assemble(convert)).unwrap_err();
    assert_eq!(message, crate::fenced::blocks(PTO_PAGE, "text")[0].trim_end());
}
