//! Writes an executable. Loaders read its segments; binutils reads its sections and symbols.

use std::collections::BTreeSet;
use std::ops::Range;

use object::elf::{self, ProgramHeader64, SectionHeader64, Sym64};
use object::{LittleEndian as Le, U16, U32, U64, bytes_of, bytes_of_slice};

use super::{Header, machines};
use crate::data::Ranges;
use crate::isa::Revision;
use crate::program::{Program, Segment};
use crate::{Error, Result};

/// The most segments or sections. Section numbers from 0xff00 on have other meanings.
const MAX_PARTS: usize = 65_000;

/// A table of names, each ended by a zero.
struct Names(Vec<u8>);

impl Names {
    fn add(&mut self, name: &str) -> U32<Le> {
        let offset = self.0.len() as u32;
        self.0.extend(name.bytes().chain([0]));
        U32::new(Le, offset)
    }
}

/// A part of a segment that is all code, all data or all zeros.
struct Part {
    name: &'static str,
    addresses: Range<u64>,
    /// Where it starts in the file.
    offset: u64,
}

/// Where the code is, arranged so that a program of many segments takes no longer for each.
#[derive(Default)]
struct Code {
    addresses: Ranges,
    edges: BTreeSet<u64>,
}

impl Code {
    fn of(program: &Program) -> Self {
        let mut code = Self::default();
        for range in program.code.iter().filter(|range| !range.is_empty()) {
            code.addresses.insert(range.start..=range.end - 1);
            code.edges.extend([range.start, range.end]);
        }
        code
    }
}

/// Cuts a segment, which starts at `offset` in the file, wherever code starts or ends.
fn parts(code: &Code, segment: &Segment, offset: u64) -> Vec<Part> {
    let range = segment.range();
    let mut edges: Vec<_> = code.edges.range(range.clone()).copied().collect();
    edges.extend([range.start, range.end, segment.zero_range().end]);
    edges.sort_unstable();
    edges.dedup();
    let part = |&[start, end]: &[u64; 2]| {
        let name = match start {
            _ if start == range.end => ".bss",
            _ if code.addresses.contains(start) => ".text",
            _ => ".data",
        };
        Part { name, addresses: start..end, offset: offset + (start - range.start) }
    };
    edges.array_windows().map(part).collect()
}

fn section(name: U32<Le>, kind: u32, offset: u64, size: u64) -> SectionHeader64<Le> {
    SectionHeader64 {
        sh_name: name,
        sh_type: U32::new(Le, kind),
        sh_flags: U64::new(Le, 0),
        sh_addr: U64::new(Le, 0),
        sh_offset: U64::new(Le, offset),
        sh_size: U64::new(Le, size),
        sh_link: U32::new(Le, 0),
        sh_info: U32::new(Le, 0),
        sh_addralign: U64::new(Le, (kind != elf::SHT_NULL).into()),
        sh_entsize: U64::new(Le, 0),
    }
}

/// The symbol table, whose first entry is empty. A symbol outside every part is absolute.
fn symbols(program: &Program, parts: &[Part], names: &mut Names) -> Vec<Sym64<Le>> {
    let mut by_address: Vec<_> = (1_u16..).zip(parts).collect();
    by_address.sort_by_key(|(_, part)| part.addresses.start);
    let symbol = |(name, &value): (&String, &u64)| {
        let below = &by_address[..by_address.partition_point(|it| it.1.addresses.start <= value)];
        let holder = below.last().filter(|(_, part)| value <= part.addresses.end);
        Sym64 {
            st_name: names.add(name),
            st_info: elf::STB_GLOBAL << 4,
            st_shndx: U16::new(Le, holder.map_or(elf::SHN_ABS, |(index, _)| *index)),
            st_value: U64::new(Le, value),
            ..Sym64::default()
        }
    };
    let public = program.symbols.iter().filter(|(name, _)| !name.starts_with(".L"));
    std::iter::once(Sym64::default()).chain(public.map(symbol)).collect()
}

/// Appends the tables of symbols and names to `file`, and gives the header of every section.
fn sections(program: &Program, parts: &[Part], file: &mut Vec<u8>) -> Vec<SectionHeader64<Le>> {
    let (mut section_names, mut symbol_names) = (Names(vec![0]), Names(vec![0]));
    let mut headers = vec![section(U32::new(Le, 0), elf::SHT_NULL, 0, 0)];
    let mut counts = rustc_hash::FxHashMap::<_, u32>::default();
    for Part { name, addresses, offset } in parts {
        let count = counts.entry(name).or_default();
        let unique = if *count == 0 { name.to_string() } else { format!("{name}.{count}") };
        *count += 1;
        let kind = if *name == ".bss" { elf::SHT_NOBITS } else { elf::SHT_PROGBITS };
        let access = if *name == ".text" { elf::SHF_EXECINSTR } else { elf::SHF_WRITE };
        headers.push(SectionHeader64 {
            sh_flags: U64::new(Le, (elf::SHF_ALLOC | access).into()),
            sh_addr: U64::new(Le, addresses.start),
            ..section(section_names.add(&unique), kind, *offset, addresses.end - addresses.start)
        });
    }

    let symbols = symbols(program, parts, &mut symbol_names);
    let [symtab, strtab, shstrtab] =
        [".symtab", ".strtab", ".shstrtab"].map(|it| section_names.add(it));
    let mut table = |name, kind, bytes: &[u8]| {
        file.resize(file.len().next_multiple_of(8), 0);
        file.extend(bytes);
        section(name, kind, (file.len() - bytes.len()) as u64, bytes.len() as u64)
    };
    headers.push(SectionHeader64 {
        sh_link: U32::new(Le, headers.len() as u32 + 1),
        sh_info: U32::new(Le, 1),
        sh_addralign: U64::new(Le, 8),
        sh_entsize: U64::new(Le, size_of::<Sym64<Le>>() as u64),
        ..table(symtab, elf::SHT_SYMTAB, bytes_of_slice(&symbols))
    });
    headers.push(table(strtab, elf::SHT_STRTAB, &symbol_names.0));
    headers.push(table(shstrtab, elf::SHT_STRTAB, &section_names.0));
    headers
}

pub fn write(revision: Revision, program: &Program) -> Result<Vec<u8>> {
    let too_many = || Error::limit(format_args!("more than {MAX_PARTS} segments or sections"));
    let count = program.segments.len();
    if count > MAX_PARTS {
        return Err(too_many());
    }
    let (header_bytes, entry_bytes) = (size_of::<Header>(), size_of::<ProgramHeader64<Le>>());
    let mut file = vec![0; header_bytes + entry_bytes * count];
    let code = Code::of(program);
    let (mut entries, mut all_parts) = (Vec::new(), Vec::new());
    for segment in &program.segments {
        let (offset, size) = (file.len() as u64, segment.bytes.len() as u64);
        let parts = parts(&code, segment, offset);
        let executable = if parts.iter().any(|part| part.name == ".text") { elf::PF_X } else { 0 };
        entries.push(ProgramHeader64 {
            p_type: U32::new(Le, elf::PT_LOAD),
            p_flags: U32::new(Le, elf::PF_R | elf::PF_W | executable),
            p_offset: U64::new(Le, offset),
            p_vaddr: U64::new(Le, segment.at),
            p_paddr: U64::new(Le, segment.at),
            p_filesz: U64::new(Le, size),
            p_memsz: U64::new(Le, size + segment.zeros),
            p_align: U64::new(Le, 1),
        });
        file.extend(&segment.bytes);
        all_parts.extend(parts);
        if all_parts.len() > MAX_PARTS {
            return Err(too_many());
        }
    }
    let sections = sections(program, &all_parts, &mut file);
    file.resize(file.len().next_multiple_of(8), 0);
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
        e_shoff: U64::new(Le, file.len() as u64),
        e_flags: U32::new(Le, 0),
        e_ehsize: U16::new(Le, header_bytes as u16),
        e_phentsize: U16::new(Le, entry_bytes as u16),
        e_phnum: U16::new(Le, count as u16),
        e_shentsize: U16::new(Le, size_of::<SectionHeader64<Le>>() as u16),
        e_shnum: U16::new(Le, sections.len() as u16),
        e_shstrndx: U16::new(Le, sections.len() as u16 - 1),
    };
    let start = [bytes_of(&header), bytes_of_slice(&entries)].concat();
    file[..start.len()].copy_from_slice(&start);
    file.extend(bytes_of_slice(&sections));
    Ok(file)
}
