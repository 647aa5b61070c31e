//! ELF, `$readmemh` and raw files, and the `asm` and `disasm` commands.

use tilecosim::Result;
use tilecosim::base::random::Random;
use tilecosim::program::{Program, Segment};

use crate::{LINX, PTO, cli, program};

const SOURCE: &str = "C.BSTOP\n_start: addi a0, 1, ->a0\n.data\n.byte 1, 2, 3";

fn load(name: &str, contents: impl AsRef<[u8]>) -> Result<Program> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), contents).unwrap();
    Program::load(&folder.path().join(name), PTO)
}

fn readmemh(program: &Program, word_bytes: usize) -> String {
    let mut text = Vec::new();
    program.write_readmemh(word_bytes, &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

fn refusal(name: &str, contents: impl AsRef<[u8]>) -> String {
    let message = load(name, contents).unwrap_err().to_string();
    message.split_once(name).expect("the message names the file").1.to_owned()
}

#[test]
fn an_elf_file_keeps_entry_segments_and_code() {
    let written = program(PTO, SOURCE);
    let read = load("any-name", written.to_elf(PTO).unwrap()).unwrap();
    assert_eq!(read, written);
}

#[test]
fn memory_past_the_file_size_of_a_segment_is_zero() {
    let mut elf = program(PTO, ".byte 7").to_elf(PTO).unwrap();
    elf[64 + 40] = 3;
    assert_eq!(readmemh(&load("a.elf", &elf).unwrap(), 1), "@10000\n07 00 00\n");
}

#[test]
fn a_heap_of_64_gib_costs_no_memory_and_clears_what_was_there() {
    let mut elf = program(PTO, "C.BSTART.STD\n.data\n.byte 7").to_elf(PTO).unwrap();
    elf[64 + 56 + 44] = 0x10;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("heap.elf");
    std::fs::write(&path, elf).unwrap();
    assert_eq!(cli(&["run", path.to_str().unwrap()], "").0, 0);

    let mut cosim = tilecosim::Cosim::open("max_memory=65536").unwrap();
    let (first, last) = (0x2_0000, 0x10_0002_0000);
    cosim.write_memory(first, &[1; 2]).unwrap();
    cosim.write_memory(last, &[1; 2]).unwrap();
    cosim.load(&path, "", 0).unwrap();
    for (address, expected) in [(first, [7, 0]), (last, [0, 1])] {
        let mut bytes = [9; 2];
        cosim.read_memory(address, &mut bytes).unwrap();
        assert_eq!(bytes, expected);
    }
}

#[test]
fn every_truncation_of_an_elf_file_is_refused() {
    let elf = program(PTO, SOURCE).to_elf(PTO).unwrap();
    for length in 4..elf.len() {
        assert!(refusal("a.elf", &elf[..length]).contains("truncated"), "{length} bytes");
    }
}

#[test]
fn a_foreign_elf_file_is_refused_by_name() {
    let changed = |at: usize, byte| {
        let mut elf = program(PTO, SOURCE).to_elf(PTO).unwrap();
        elf[at] = byte;
        refusal("a.elf", elf)
    };
    assert_eq!(changed(18, 243), ": the ELF file is for RISC-V (machine 243, not 233)");
    assert_eq!(changed(4, 1), ": the ELF file is not 64-bit and little-endian");
    assert_eq!(changed(16, 1), ": the ELF file is not an executable: link it first");
    assert_eq!(changed(0, 0), ": this is not an ELF file");
}

/// `SOURCE` with a note of PTO's, as a section or else in place of the data segment.
fn with_note(json: &str, is_section: bool) -> Vec<u8> {
    let mut elf = program(PTO, SOURCE).to_elf(PTO).unwrap();
    let put = |elf: &mut Vec<u8>, at: usize, value: usize, bytes: usize| {
        elf[at..at + bytes].copy_from_slice(&value.to_le_bytes()[..bytes]);
    };
    let start = elf.len().next_multiple_of(8);
    elf.resize(start, 0);
    elf.extend([4, json.len() as u32, 1].map(u32::to_le_bytes).concat());
    elf.extend(b"PTO\0".iter().chain(json.as_bytes()));
    let size = elf.len().next_multiple_of(4) - start;
    let table = elf.len().next_multiple_of(8);
    elf.resize(table + 128, 0);
    // Each field as its offset, value and size.
    let (section, segment) = (table + 64, 64 + 56);
    let fields = match is_section {
        true => vec![
            (40, table, 8),
            (58, 64, 2),
            (60, 2, 2),
            (62, 1, 2),
            (section + 4, 7, 4),
            (section + 24, start, 8),
            (section + 32, size, 8),
        ],
        false => vec![(segment, 4, 4), (segment + 8, start, 8), (segment + 32, size, 8)],
    };
    fields.into_iter().for_each(|(at, value, bytes)| put(&mut elf, at, value, bytes));
    elf
}

#[test]
fn an_elf_file_for_another_release_is_refused_by_name() {
    for is_section in [false, true] {
        let note = |json| with_note(json, is_section);
        assert!(load("a.elf", note(r#"{"encoding_abi":"x","release":"0.58.3"}"#)).is_ok());
        let refused = refusal("a.elf", note(r#"{"release":"0.59.0"}"#));
        assert!(refused.contains("release `0.59.0`, but the target is 0.58.3"), "{refused}");
        assert!(refusal("a.elf", note("{}")).contains("damaged: missing field `release`"));
    }
}

#[test]
fn damaged_elf_files_never_panic() {
    let (clean, mut random) = (program(LINX, SOURCE).to_elf(LINX).unwrap(), Random(6));
    let damaged = |_: &u32| {
        let mut elf = clean.clone();
        elf[random.below(clean.len() as u64) as usize] = random.pick(&[0, 1, 0x80, 0xff]);
        load("a.elf", elf).is_err()
    };
    assert!((0..500).filter(damaged).count() > 20);
}

#[test]
fn an_assembly_file_with_nothing_in_it_is_refused() {
    assert!(refusal("a.s", "// nothing\n").ends_with("holds no instructions or data"));
}

#[test]
fn readmemh_words_are_little_endian_and_addresses_count_words() {
    let written = program(PTO, SOURCE);
    assert_eq!(readmemh(&written, 1), "@10000\n00 00 15 01 11 00\n@20000\n01 02 03\n");
    assert_eq!(readmemh(&written, 4), "@4000\n01150000 00000011\n@8000\n00030201\n");
    assert_eq!(load("a.hex", readmemh(&written, 1)).unwrap().segments, written.segments);
    let typed =
        load("a.MEM", "\u{feff}// a dump\r\n@1_0 /* here */ AB_CD\r\n\r\n0001 x2z3").unwrap();
    let (bytes, unknown) = (vec![0xcd, 0xab, 1, 0, 3, 2], vec![0, 0, 0, 0, 0xf0, 0xf0]);
    assert_eq!(typed.segments, [Segment { at: 0x20, bytes, unknown, zeros: 0 }]);
}

#[test]
fn a_bad_readmemh_file_is_refused_with_its_line() {
    assert_eq!(refusal("a.hex", "00\n0g"), ":2: `0g` is not a hex word, without 0x");
    assert_eq!(refusal("a.hex", "0x12"), ":1: `0x12` is not a hex word, without 0x");
    assert_eq!(refusal("a.hex", "@zz 00"), ":1: `@zz` is not a 64-bit address in hex");
    assert_eq!(refusal("a.hex", "// nothing"), ": the file holds no data");
}

#[test]
fn the_reader_gives_the_word_size_that_a_file_cannot_prove() {
    const UNPADDED: &str = "@400\n1\n2\nff\nx\n";
    assert!(refusal("a.hex", UNPADDED).starts_with(":2: `1` has no leading zeros"));
    assert!(refusal("a.hex", "12345678 1").contains("--word-bytes"));
    assert_eq!(load("a.hex", "0001 2").unwrap().segments[0].bytes, [1, 0, 2, 0]);
    assert!(load("a.hex", "11 ff").unwrap().warnings[0].contains("each word is taken as 1 byte"));

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.dat");
    std::fs::write(&path, UNPADDED).unwrap();
    let (mut cosim, mut bytes) = (tilecosim::Cosim::open("").unwrap(), [9; 16]);
    cosim.load(&path, "readmemh word_bytes=4", 0).unwrap();
    let unknown = cosim.read_memory(0x1000, &mut bytes).unwrap();
    assert_eq!(hex::encode(bytes), "0100000002000000ff00000000000000");
    assert_eq!(hex::encode(unknown), "000000000000000000000000ffffffff");

    let listing = cli(&["disasm", path.to_str().unwrap(), "--word-bytes", "4"], "").1;
    assert!(listing.starts_with("    1000:  00000001      BSTOP"), "{listing}");
    let (code, _, error) = cli(&["run", "-", "--word-bytes", "1"], "00 100");
    assert!(code == 2 && error.contains("-:1: `100` does not fit in 1 byte"), "{error}");
    let widths =
        ["asm", "-", "--input-word-bytes", "2", "--format", "readmemh", "--word-bytes", "4"];
    assert_eq!(cli(&widths, "1 2").1, "@0\n00020001\n");
}

#[test]
fn a_file_whose_name_hides_its_format_is_told_the_option() {
    for name in ["a.v", "a.dat"] {
        assert!(refusal(name, "@0\n01 00 00 00\n").contains("--format"));
    }
    assert!(!refusal("a.s", "@0\n").contains("--format"));
    assert_eq!(cli(&["run", "-", "--format", "readmemh"], "@10\n00 08 00 00\n").0, 0);
}

#[test]
fn text_is_read_in_utf_16_and_past_a_comment_in_another_encoding() {
    let utf_16 = |to_bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{SOURCE}").encode_utf16().flat_map(to_bytes).collect::<Vec<_>>()
    };
    let gbk = [b"// \xb2\xe2\xca\xd4\n", SOURCE.as_bytes()].concat();
    for saved in [utf_16(u16::to_le_bytes), utf_16(u16::to_be_bytes), gbk] {
        assert_eq!(load("a.s", saved).unwrap(), program(PTO, SOURCE));
    }
    let list: Vec<_> = "\u{feff}0000\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let mut disasm = assert_cmd::cargo::cargo_bin_cmd!("tilecosim");
    disasm.args(["disasm", "-"]).write_stdin(list).assert().success().stdout("C.BSTOP\n");
}

#[test]
fn a_large_bss_is_left_out_of_an_image_with_a_warning() {
    let mut elf = program(PTO, "BSTOP").to_elf(PTO).unwrap();
    elf[64 + 43] = 0x3f;
    let mut asm = assert_cmd::cargo::cargo_bin_cmd!("tilecosim");
    let output = asm.args(["asm", "-", "--format", "readmemh"]).write_stdin(elf).output().unwrap();
    assert_eq!(output.stdout, b"@10000\n01 00 00 00\n");
    let warning = String::from_utf8(output.stderr).unwrap();
    assert!(warning.contains("1056964608 zeros at 0x10004 are left out"), "{warning}");
}

#[test]
fn each_format_that_asm_writes_disassembles_to_the_same_code() {
    let folder = tempfile::tempdir().unwrap();
    let listing = "   10000:  00110115      addi a0, 1, ->a0\n";
    assert_eq!(cli(&["asm", "-"], "addi a0, 1, ->a0").1, listing);
    for (name, pc) in [("a.out", "0"), ("a.hex", "0"), ("a.bin", "0x10000")] {
        let path = folder.path().join(name).display().to_string();
        assert_eq!(cli(&["asm", "-", "-o", &path], "addi a0, 1, ->a0").0, 0);
        assert_eq!(cli(&["disasm", &path, "--pc", pc], "").1, listing);
    }
}

#[test]
fn disasm_answers_illegal_words_and_refuses_malformed_ones() {
    let (code, out, _) = cli(&["disasm", "--json", "-"], "0x0000\r\n\r\nC0001023\n");
    let answers =
        "{\"mnemonic\":\"C.BSTOP\",\"text\":\"C.BSTOP\"}\n{\"mnemonic\":null,\"text\":null}\n";
    assert_eq!((code, &*out), (0, answers));
    let out = cli(&["disasm", "--pc", "0x100", "0012", "0012"], "").1;
    assert_eq!(out, "C.BSTART DIRECT, 0x102\nC.BSTART DIRECT, 0x104\n");
    let (code, _, error) = cli(&["disasm", "-"], "0000\n123\n");
    assert!(code == 2 && error.contains("standard input:2: `123` is not a word"), "{error}");
    assert_eq!(cli(&["disasm", "--isa", "c220", "0000"], "").0, 2);
}
