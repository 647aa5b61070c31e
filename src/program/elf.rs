//! 64-bit little-endian ELF executables.

mod note;
mod write;

use std::ops::Range;

use object::LittleEndian as Le;
use object::elf::{self, FileHeader64, ProgramHeader64};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, Sym};

use super::{Program, Segment, check_end, check_size};
use crate::isa::Revision;
use crate::{Error, Result};
pub use write::write;

const MAX_SEGMENTS: usize = 65_535;
const MAX_SECTIONS: usize = 1 << 20;
/// The most bytes in the names of all symbols, which may share their text in the file.
const MAX_NAME_BYTES: usize = 256 << 20;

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

/// A load segment: where it is in the file, where it is loaded, and where it runs.
struct Placement {
    file: Range<u64>,
    load_address: u64,
    run_address: u64,
    is_executable: bool,
}

impl Placement {
    /// The addresses at which its bytes run.
    fn running(&self) -> Range<u64> {
        self.run_address..self.run_address.saturating_add(self.file.end - self.file.start)
    }

    /// Where the byte that runs at `address` is loaded.
    fn loaded(&self, address: u64) -> u64 {
        self.load_address + (address - self.run_address)
    }
}

/// The load segments. As in objcopy, each goes to its physical address, unless the linker has left
/// those of several segments at 0.
fn segments(headers: &[ProgramHeader64<Le>], file: &[u8]) -> Result<Vec<(Segment, Placement)>> {
    let loaded = || headers.iter().filter(|it| it.p_type(Le) == elf::PT_LOAD && it.p_memsz(Le) > 0);
    if loaded().count() > MAX_SEGMENTS {
        return Err(Error::limit(format_args!(
            "the ELF file has more than {MAX_SEGMENTS} segments"
        )));
    }
    check_size(loaded().map(|it| it.p_filesz(Le)).fold(0, u64::saturating_add))?;
    let is_unset = headers.iter().all(|it| it.p_paddr(Le) == 0) && loaded().count() > 1;
    let segment = |header: &ProgramHeader64<Le>| {
        let (run_address, size) = (header.p_vaddr(Le), header.p_memsz(Le));
        let at = if is_unset { run_address } else { header.p_paddr(Le) };
        let data = header.data(Le, file).ok().filter(|data| data.len() as u64 <= size);
        let data = data.ok_or_else(|| truncated(&format!("its segment at {at:#x}")))?;
        check_end(at, size)?;
        let placement = Placement {
            file: header.p_offset(Le)..header.p_offset(Le) + data.len() as u64,
            load_address: at,
            run_address,
            is_executable: header.p_flags(Le) & elf::PF_X != 0,
        };
        Ok((
            Segment { zeros: size - data.len() as u64, ..Segment::new(at, data.into())? },
            placement,
        ))
    };
    loaded().map(segment).collect()
}

pub fn read(revision: Revision, file: &[u8]) -> Result<Program> {
    let header = check_header(revision, file)?;
    let headers = header.program_headers(Le, file).map_err(|_| truncated("its program headers"))?;
    let (segments, mut placements): (Vec<_>, Vec<_>) = segments(headers, file)?.into_iter().unzip();
    let Some(first_bytes) = placements.first().map(|first| first.file.clone()) else {
        return Err(Error::usage("the ELF file has nothing to load"));
    };
    let sections = header.sections(Le, file).map_err(|_| truncated("its section headers"))?;
    if sections.len() > MAX_SECTIONS {
        return Err(Error::limit(format_args!(
            "the ELF file has more than {MAX_SECTIONS} sections"
        )));
    }
    note::check_release(revision, header, file)?;
    let mut program = Program { segments, ..Program::default() };
    let sections_with = |flag: u32| {
        let has_bytes = sections.iter().filter(|it| it.file_range(Le).is_some_and(|it| it.1 > 0));
        has_bytes.filter(move |it| it.sh_flags(Le) & u64::from(flag) != 0)
    };
    if first_bytes.start == 0 {
        let first_section = sections_with(elf::SHF_ALLOC).map(|it| it.sh_offset(Le)).min();
        program.header_bytes = first_section.map_or(0, |offset| offset.min(first_bytes.end));
    }

    let executable = placements.iter().filter(|it| it.is_executable).map(Placement::running);
    let executable: Vec<_> = executable.filter(|range| !range.is_empty()).collect();
    placements.retain(|placement| !placement.running().is_empty());
    placements.sort_by_key(|placement| placement.run_address);
    let holder = |range: &Range<u64>| {
        let below = &placements[..placements.partition_point(|it| it.run_address <= range.start)];
        below.last().filter(|placement| range.end <= placement.running().end)
    };
    // Sections are optional, but they tell code from the constants that share its segment.
    let mut code = Vec::new();
    for section in sections_with(elf::SHF_EXECINSTR) {
        let range = section.sh_addr(Le)..check_end(section.sh_addr(Le), section.sh_size(Le))?;
        code.extend(holder(&range).map(|_| range));
    }
    for range in if code.is_empty() { executable } else { code } {
        let Some(placement) = holder(&range) else { continue };
        program.code.push(placement.loaded(range.start)..placement.loaded(range.end));
        program
            .copied_code
            .extend((placement.load_address != placement.run_address).then_some(range));
    }
    // Nothing has been copied yet when the program starts.
    let entry = header.e_entry(Le);
    program.entry =
        Some(holder(&(entry..entry.saturating_add(1))).map_or(entry, |it| it.loaded(entry)));

    let symbols =
        sections.symbols(Le, file, elf::SHT_SYMTAB).map_err(|_| truncated("its symbols"))?;
    let mut name_bytes = 0;
    for symbol in symbols.iter().filter(|it| it.st_type() <= elf::STT_FUNC && !it.is_undefined(Le))
    {
        if let Ok(name @ [_, ..]) = symbols.symbol_name(Le, symbol) {
            name_bytes += name.len();
            if name_bytes > MAX_NAME_BYTES {
                return Err(Error::limit(
                    "the names of the ELF file's symbols take more than 256 MiB",
                ));
            }
            program.symbols.insert(String::from_utf8_lossy(name).into(), symbol.st_value(Le));
        }
    }
    Ok(program)
}
