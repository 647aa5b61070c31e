//! Runs every row of `docs/targets/source-pages.md`.

use std::fmt::Debug;

use tilecosim::Isa;
use tilecosim::data::record::Reg;
use tilecosim::data::tile::element;
use tilecosim::num::{self, DType, Env};
use tilecosim::program::assemble;
use tilecosim::settings::Settings;
use tilecosim::target::{Runner, c220};

const PAGE: &str = include_str!("../../docs/targets/source-pages.md");

/// The rows of the table under a heading, less its own two.
fn rows<const COLUMNS: usize>(heading: &str) -> Vec<[&'static str; COLUMNS]> {
    let section = PAGE.split_once(&format!("\n### {heading}\n")).unwrap().1.lines();
    let table = section.skip_while(|line| !line.starts_with('|'));
    let cells = |line: &'static str| line.split('|').skip(1).take(COLUMNS).map(str::trim);
    let rows = table.take_while(|line| line.starts_with('|')).skip(2);
    let rows: Vec<_> = rows.map(|line| Vec::from_iter(cells(line)).try_into().unwrap()).collect();
    assert!(rows.len() > 3, "{heading}");
    rows
}

fn code_spans(cell: &str) -> impl Iterator<Item = &str> {
    cell.split('`').skip(1).step_by(2)
}

/// A hex number, or None for `illegal` or nothing.
fn hex(word: &str) -> Option<u64> {
    (!["illegal", ""].contains(&word)).then(|| u64::from_str_radix(word, 16).unwrap())
}

/// Checks that a row holds under the preset and under its own `setting`, and that the defaults do
/// need that setting.
fn check<T: PartialEq + Debug>(
    isa: Isa,
    setting: &str,
    row: &str,
    expected: T,
    answer: impl Fn(&Settings) -> T,
) {
    let under = |assignments: &[&str]| {
        let mut settings = Settings::new(isa);
        assignments.iter().for_each(|assignment| settings.assign(assignment).unwrap());
        answer(&settings)
    };
    let needed: Vec<_> = code_spans(setting).collect();
    assert_eq!(under(&["preset=page"]), expected, "{row}, under the preset");
    assert_eq!(under(&needed), expected, "{row}");
    assert!(needed.is_empty() || under(&[]) != expected, "{row} needs no setting");
}

#[test]
fn each_c220_question_has_its_answer() {
    for [_, _, setting, question, result, status] in rows("One lane") {
        check(Isa::C220, setting, question, [result, status].map(hex), |settings| {
            let answer = settings.eval(question.trim_matches('`')).unwrap();
            <[_; 2]>::from(answer.split_once(' ').unwrap_or((&answer, ""))).map(hex)
        });
    }
}

#[test]
fn each_c220_program_has_its_result() {
    for [_, _, program, x0] in rows("Programs") {
        check(Isa::C220, "", program, hex(x0), |settings| {
            let source = Vec::from_iter(code_spans(program)).join("\n");
            let mut runner = Runner::assemble(settings, &source, "program").ok()?;
            assert!(runner.run(10, |_, _, _| Ok(())).unwrap().is_success());
            runner.machine.reg(Reg(0)).ok()
        });
    }
}

#[test]
fn probe_has_the_cases_that_the_page_asks_for() {
    let cases = c220::probe::cases();
    for [_, _, starts] in rows("Tests on a device") {
        for start in code_spans(starts) {
            assert!(cases.iter().any(|case| case.about.starts_with(start)), "{start}");
        }
    }
}

#[test]
fn every_rule_of_the_c220_page_has_a_row() {
    let tables = ["One lane", "Programs", "Tests on a device"].map(rows::<1>).concat();
    let listed: Vec<_> = tables.iter().flat_map(|[rules]| rules.split(", ")).collect();
    let manual = include_str!("../../docs/targets/c220.md");
    let specified = manual.lines().skip_while(|line| *line != "## State");
    let specified = specified.filter(|line| line.contains("| specified"));
    let rules: Vec<_> = specified.map(|line| line.split(' ').nth(1).unwrap()).collect();
    assert_eq!(rules.len(), 39);
    rules.iter().for_each(|rule| assert!(listed.contains(rule), "{rule}"));
}

/// Leaves the matrix at 0x100000 in t#1 and in ACC, the filter in m#1, and 0.5 in a0.
const FRAME: &str = "
    C.BSTART.STD
    li 0x100000, ->a1
    li 0x100400, ->a2
    li 0x100800, ->a3
    li 0x3f000000, ->a0
    BSTART.TMA TLOAD, FP32; SHAPE; B.IOR [a1],[]; B.IOT [], last ->t<1KB>
    BSTART.TMA TLOAD, FP32; B.DATR ND2NZ; SHAPE; B.IOR [a1],[]; B.IOT [], last ->n<1KB>
    BSTART.TMA TLOAD, FP32; B.DATR ND2ZN; SHAPE; B.IOR [a2],[]; B.IOT [], last ->n<1KB>
    BSTART.TMA TLOAD, U8; SHAPE; B.IOR [a3],[]; B.IOT [], last ->m<256B>
    BSTART.CUBE TMATMUL, FP32; SHAPE; C.B.DIMI 16, ->lb2; B.IOT [n#2, n#1], last ->acc<1KB>
";

/// The bytes of the result of one block and their don't-cares, unless it faults.
fn block(settings: &Settings, start: &str, attributes: &str) -> Option<[Vec<u8>; 2]> {
    let operands = match start.split([' ', ',']).nth(1).unwrap() {
        "TMOV" => "B.IOT [t#1], last ->u<1KB>",
        "ACCCVT" => "B.IOT [], last ->u<4KB>",
        "TADD" | "TCMP" => "B.IOT [t#1.reuse, t#1.reuse], last ->u<1KB>",
        "TCMPS" => "B.IOR [a0],[]; B.IOT [t#1], last ->u<1KB>",
        "THISTOGRAM" => "B.IOT [t#1, m#1], last ->u<4KB>",
        _ => "B.IOT [t#1], last ->u<4KB>",
    };
    let datr = if attributes.is_empty() { String::new() } else { format!("B.DATR {attributes}") };
    let source = format!("{FRAME}BSTART.{start}; {datr}; SHAPE; {operands}; BSTOP");
    let source = source.replace("SHAPE", "C.B.DIMI 16, ->lb0; C.B.DIMI 16, ->lb1");
    let mut runner = Runner::assemble(settings, &source.replace(';', "\n"), "block").unwrap();

    let matrix = (0..256).map(|index| 0.75 * index as f32 - 2.5);
    let identity = (0..256).map(|index| if index % 17 == 0 { 1.0 } else { 0.0 });
    let floats: Vec<_> = matrix.chain(identity).flat_map(f32::to_le_bytes).collect();
    let memory = runner.machine.memory_mut();
    memory.write(0x10_0000, &floats, &[]);
    memory.write(0x10_0800, &[0x40], &[]);
    memory.write(0x10_0810, &[0x30], &[]);

    runner.run(100, |_, _, _| Ok(())).unwrap().is_success().then(|| {
        let tile = runner.machine.tile("u#1").unwrap();
        let mut unknown = tile.unknown.clone();
        unknown.resize(tile.bytes.len(), 0);
        [tile.bytes.clone(), unknown]
    })
}

#[test]
fn each_block_has_its_result() {
    for [_, setting, start, attributes, result] in rows("Blocks") {
        let (dtype, rest) = result.split_once('[').unwrap();
        let (first, values) = rest.split_once("] ").unwrap();
        let dtype: DType = dtype.parse().unwrap();
        let value = |word: &str| match word.strip_prefix("0x") {
            Some(digits) => hex(digits).map(|whole| whole as f64),
            None => (word != "x").then(|| word.parse().unwrap()),
        };
        let expected: Vec<_> = values.split(' ').map(value).collect();
        let indexes = (first.parse().unwrap()..).take(expected.len());
        check(Isa::Linx, setting, &format!("{start} {attributes}"), Some(expected), |settings| {
            let [bytes, unknown] =
                block(settings, start.trim_matches('`'), attributes.trim_matches('`'))?;
            let read = |index| {
                let bits = element(&bytes, dtype.bits(), index);
                let wide = num::convert(dtype, DType::Fp64, bits, &Env::DEFAULT).value;
                (element(&unknown, dtype.bits(), index) == 0).then_some(f64::from_bits(wide))
            };
            Some(indexes.clone().map(read).collect())
        });
    }
}

#[test]
fn each_name_assembles_to_its_code_and_runs() {
    let revision = Isa::Linx.revision().unwrap();
    let word = |operands: &str| {
        let program = assemble(revision, &format!("B.DATR {operands}"), "word").unwrap();
        program.words(revision).next().unwrap().1
    };
    for [field, bits, codes] in rows("Codes") {
        let bits = <[_; 2]>::from(bits.split_once(':').unwrap());
        let [high, low] = bits.map(|bit| bit.parse::<u32>().unwrap());
        let mask = (2 << high) - (1 << low);
        for (code, name) in codes.split(", ").map(|entry| entry.split_once(' ').unwrap()) {
            let placed = code.parse::<u64>().unwrap() << low;
            if name == "reserved" {
                let reserved = Isa::Linx.word(word("NORM") & !mask | placed).unwrap();
                let text = Isa::Linx.disassemble(0, &reserved);
                assert!(text.contains(&format!("{field} {code} is reserved")), "{text}");
                continue;
            }
            assert_eq!(word(name) & mask, placed, "{name}");
            let start = match field {
                "Layout" => "TMA TMOV, FP32",
                "DataType" => "TEPL TCVT, FP32",
                _ => continue,
            };
            check(Isa::Linx, "", name, true, |settings| block(settings, start, name).is_some());
        }
    }
}
