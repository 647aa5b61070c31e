//! ELF files against GNU binutils: what its linker makes loads as its objcopy says, and it reads
//! what `asm` writes.

use std::fs;
use std::path::Path;
use std::process::Command;

use tilecosim::program::Program;

use crate::{PTO, cli, program};

/// Runs a tool in `folder`, and gives its output. A warning is a failure.
fn tool(folder: &Path, command: &str) -> String {
    let mut words = command.split(' ');
    let output =
        Command::new(words.next().unwrap()).args(words).current_dir(folder).output().unwrap();
    let error = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && error.is_empty(), "{command}: {error}");
    String::from_utf8(output.stdout).unwrap()
}

/// Links a program for the host with this script. Gives objcopy's image, and ours of the same file.
fn linked(script: &str) -> (Vec<u8>, Program) {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    let source = ".globl _start\n_start: .long 1\n.data\nvalue: .long 0x11223344\n.bss\n.zero 64\n";
    fs::write(folder.join("a.s"), source).unwrap();
    fs::write(folder.join("a.ld"), format!("SECTIONS {{ {script} /DISCARD/ : {{ *(.note*) }} }}"))
        .unwrap();
    tool(folder, "as a.s -o a.o");
    tool(folder, "ld -T a.ld a.o -o a.elf");
    tool(folder, "objcopy -O binary a.elf a.bin");
    let mut elf = fs::read(folder.join("a.elf")).unwrap();
    elf[18..20].copy_from_slice(&233_u16.to_le_bytes());
    fs::write(folder.join("a.elf"), elf).unwrap();
    (fs::read(folder.join("a.bin")).unwrap(), Program::load(&folder.join("a.elf"), PTO).unwrap())
}

#[test]
fn data_is_loaded_where_objcopy_puts_it_and_not_where_it_runs() {
    let (image, program) = linked(
        ". = 0x10000; .text : { *(.text) } .data 0x80000000 : AT(0x10100) { *(.data) } \
         .bss : { *(.bss) }",
    );
    assert_eq!(
        (program.to_raw().unwrap(), program.raw_range().unwrap()),
        (image, 0x10000..0x10104)
    );
    assert_eq!(program.symbols["value"], 0x8000_0000);
}

#[test]
fn code_that_runs_elsewhere_starts_where_it_is_loaded() {
    let (image, program) = linked(
        ".text 0x80000000 : AT(0x10000) { *(.text) } .data 0x20000 : AT(0x20000) { *(.data) }",
    );
    assert_eq!((program.to_raw().unwrap(), program.entry), (image, Some(0x10000)));
    assert!(program.is_code(0x10000) && program.is_code(0x8000_0000) && !program.is_code(0x20000));
}

#[test]
fn the_files_own_headers_are_no_part_of_a_raw_image() {
    let (image, program) = linked(
        ". = 0x10000 + SIZEOF_HEADERS; .text : { *(.text) } . = 0x20000; .data : { *(.data) }",
    );
    assert!(program.segments[0].bytes.starts_with(b"\x7fELF"));
    assert_eq!(program.to_raw().unwrap(), image);
}

#[test]
fn binutils_reads_the_sections_and_symbols_that_asm_writes() {
    let temporary = tempfile::tempdir().unwrap();
    let (folder, path) = (temporary.path(), temporary.path().join("a.elf"));
    let source =
        "N = 4\n_start: BSTOP\n.data\nvalue: .byte 1, 2\n.org 0x20100\n.byte 3\n.zero 1 << 30";
    assert_eq!(cli(&["asm", "-", "-o", path.to_str().unwrap()], source).0, 0);
    tool(folder, "readelf --all a.elf");
    tool(folder, "objcopy -I elf64-little -O binary a.elf a.bin");
    assert_eq!(fs::read(folder.join("a.bin")).unwrap(), program(PTO, source).to_raw().unwrap());
    let symbols = "0000000000000004 A N\n0000000000010000 T _start\n0000000000020000 D value\n";
    assert_eq!(tool(folder, "nm --numeric-sort a.elf"), symbols);
}
