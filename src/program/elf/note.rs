//! `.note.pto.isa`: the note in which PTO's toolchain names the release that it compiled for.

use object::LittleEndian as Le;
use object::elf::FileHeader64;
use object::read::elf::{FileHeader, NoteIterator, ProgramHeader, SectionHeader};

use crate::base::text::quoted;
use crate::isa::Revision;
use crate::{Error, Result};

const OWNER: &[u8] = b"PTO";
/// `PTO_NT_ISA_IDENTITY`.
const IDENTITY: u32 = 1;

/// The JSON in the note.
#[derive(serde::Deserialize)]
struct Identity {
    release: String,
}

/// The release that a revision's programs may name. The note is younger than LinxISA 0.56.
fn release(revision: Revision) -> &'static str {
    match revision {
        Revision::Pto0583 => "0.58.3",
        Revision::Linx056 => "0.56",
    }
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::usage(format_args!("the ELF file's notes, such as .note.pto.isa, are damaged: {cause}"))
}

/// Refuses a program for another release, whose legal words may mean something else. A stripped
/// file keeps the note only as a segment, and a linker script may keep it only as a section.
pub fn check_release(revision: Revision, header: &FileHeader64<Le>, file: &[u8]) -> Result<()> {
    for segment in header.program_headers(Le, file).map_err(damaged)? {
        check_notes(revision, segment.notes(Le, file).map_err(damaged)?)?;
    }
    for section in header.section_headers(Le, file).map_err(damaged)? {
        check_notes(revision, section.notes(Le, file).map_err(damaged)?)?;
    }
    Ok(())
}

fn check_notes(revision: Revision, notes: Option<NoteIterator<FileHeader64<Le>>>) -> Result<()> {
    for note in notes.into_iter().flatten() {
        let note = note.map_err(damaged)?;
        if note.name() != OWNER || note.n_type(Le) != IDENTITY {
            continue;
        }
        let json = note.desc().split(|&byte| byte == 0).next().unwrap_or_default();
        let identity: Identity = serde_json::from_slice(json).map_err(damaged)?;
        if identity.release != release(revision) {
            return Err(Error::usage(format_args!(
                "its .note.pto.isa names PTO release {}, but the target is {}: another release \
                 gives legal words other meanings",
                quoted(&identity.release),
                release(revision),
            )));
        }
    }
    Ok(())
}
