//! 64-bit little-endian ELF executables.

mod note;

use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, Sym};
use object::{LittleEndian as Le, U16, U32, U64, bytes_of};

use super::{Program, Segment, check_end, check_size};
use crate::isa::Revision;
use crate::{Error, Result};

type Header = FileHeader64<Le>;

/// The machine numbers that upstream's toolchains give a revision. The first is written.
fn machines(revision: Revision) -> &'static [u16] {
    match revision {
        Revision::Pto0583 => &[233, 261],
        Revision::Linx056 => &[261],
    }
}

fn machine_name(machine: u16) -> &'static str {
    match machine {
        elf::EM_386 => "x86",
        elf::EM_X86_64 => "x86-64",
        elf::EM_ARM => "Arm",
        elf::EM_AARCH64 => "AArch64",
        elf::EM_RISCV => "RISC-V",
        233 => "another revision of LinxISA",
        _ => "another machine",
    }
}

fn check_header(revision: Revision, file: &[u8]) -> Result<&Header> {
    let refuse = |cause: &str| Err(Error::usage(cause));
    if !file.starts_with(&elf::ELFMAG) {
        return refuse("this is not an ELF file");
    }
    let Some(start) = file.first_chunk::<20>() else { return Err(truncated("its header")) };
    let little = start[5] == elf::ELFDATA2LSB;
    let machine =
        if little { u16::from_le_bytes } else { u16::from_be_bytes }([start[18], start[19]]);
    if !machines(revision).contains(&machine) {
        let (name, wanted) = (machine_name(machine), machines(revision)[0]);
        return refuse(&format!("the ELF file is for {name} (machine {machine}, not {wanted})"));
    }
    if start[4] != elf::ELFCLASS64 || !little {
        return refuse("the ELF file is not 64-bit and little-endian");
    }
    let header = Header::parse(file).map_err(|_| truncated("its header"))?;
    match header.e_type(Le) {
        elf::ET_EXEC | elf::ET_DYN => Ok(header),
        _ => refuse("the ELF file is not an executable: link it first"),
    }
}

fn truncated(what: &str) -> Error {
    Error::usage(format_args!("the ELF file is truncated or damaged: {what} cannot be read"))
}

pub fn read(revision: Revision, file: &[u8]) -> Result<Program> {
    let header = check_header(revision, file)?;
    let headers = header.program_headers(Le, file).map_err(|_| truncated("its program headers"))?;
    let loaded = || headers.iter().filter(|it| it.p_type(Le) == elf::PT_LOAD && it.p_memsz(Le) > 0);
    check_size(loaded().map(|it| it.p_filesz(Le)).fold(0, u64::saturating_add))?;
    let mut program = Program { entry: Some(header.e_entry(Le)), ..Program::default() };
    for segment in loaded() {
        let (at, size) = (segment.p_vaddr(Le), segment.p_memsz(Le) as usize);
        let data = segment.data(Le, file).ok().filter(|data| data.len() <= size);
        let data = data.ok_or_else(|| truncated(&format!("its segment at {at:#x}")))?;
        check_end(at, size as u64)?;
        let zeros = (size - data.len()) as u64;
        program.segments.push(Segment { zeros, ..Segment::new(at, data.into())? });
        if segment.p_flags(Le) & elf::PF_X != 0 {
            program.code.push(at..at + data.len() as u64);
        }
    }
    if program.segments.is_empty() {
        return Err(Error::usage("the ELF file has nothing to load"));
    }

    // Sections are optional, but they tell code from the constants that share its segment.
    let sections = header.sections(Le, file).map_err(|_| truncated("its section headers"))?;
    note::check_release(revision, header, file)?;
    let mut code = Vec::new();
    for section in sections.iter().filter(|it| it.sh_flags(Le) & elf::SHF_EXECINSTR as u64 != 0) {
        let range = section.sh_addr(Le)..check_end(section.sh_addr(Le), section.sh_size(Le))?;
        let holds = |it: &Segment| it.at <= range.start && range.end <= it.range().end;
        code.extend(program.segments.iter().any(holds).then_some(range));
    }
    if !code.is_empty() {
        program.code = code;
    }
    let symbols =
        sections.symbols(Le, file, elf::SHT_SYMTAB).map_err(|_| truncated("its symbols"))?;
    for symbol in symbols.iter().filter(|it| it.st_type() <= elf::STT_FUNC && !it.is_undefined(Le))
    {
        if let Ok(name @ [_, ..]) = symbols.symbol_name(Le, symbol) {
            program.symbols.insert(String::from_utf8_lossy(name).into(), symbol.st_value(Le));
        }
    }
    Ok(program)
}

pub fn write(revision: Revision, program: &Program) -> Result<Vec<u8>> {
    let (header_bytes, entry_bytes) = (size_of::<Header>(), size_of::<elf::ProgramHeader64<Le>>());
    let count = u16::try_from(program.segments.len()).ok().filter(|&count| count < elf::PN_XNUM);
    let count = count.ok_or_else(|| Error::limit("an ELF file holds at most 65534 segments"))?;
    let header = Header {
        e_ident: elf::Ident {
            magic: elf::ELFMAG,
            class: elf::ELFCLASS64,
            data: elf::ELFDATA2LSB,
            version: elf::EV_CURRENT,
            os_abi: elf::ELFOSABI_NONE,
            abi_version: 0,
            padding: [0; 7],
        },
        e_type: U16::new(Le, elf::ET_EXEC),
        e_machine: U16::new(Le, machines(revision)[0]),
        e_version: U32::new(Le, elf::EV_CURRENT.into()),
        e_entry: U64::new(Le, program.entry.unwrap_or(0)),
        e_phoff: U64::new(Le, header_bytes as u64),
        e_shoff: U64::new(Le, 0),
        e_flags: U32::new(Le, 0),
        e_ehsize: U16::new(Le, header_bytes as u16),
        e_phentsize: U16::new(Le, entry_bytes as u16),
        e_phnum: U16::new(Le, count),
        e_shentsize: U16::new(Le, 0),
        e_shnum: U16::new(Le, 0),
        e_shstrndx: U16::new(Le, 0),
    };
    let mut file = bytes_of(&header).to_vec();
    let mut offset = (header_bytes + entry_bytes * program.segments.len()) as u64;
    for segment in &program.segments {
        let (at, size) = (U64::new(Le, segment.at), U64::new(Le, segment.bytes.len() as u64));
        let executable = if program.is_code(segment.at) { elf::PF_X } else { 0 };
        file.extend(bytes_of(&elf::ProgramHeader64 {
            p_type: U32::new(Le, elf::PT_LOAD),
            p_flags: U32::new(Le, elf::PF_R | elf::PF_W | executable),
            p_offset: U64::new(Le, offset),
            p_vaddr: at,
            p_paddr: at,
            p_filesz: size,
            p_memsz: U64::new(Le, size.get(Le) + segment.zeros),
            p_align: U64::new(Le, 1),
        }));
        offset += size.get(Le);
    }
    program.segments.iter().for_each(|segment| file.extend(&segment.bytes));
    Ok(file)
}
