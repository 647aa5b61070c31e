//! `tilecosim asm`, and the options with which it and `gen` write a program.

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::cli::common::{Exit, Outcome, Target};
use tilecosim::isa::Revision;
use tilecosim::program::{Format, Program};
use tilecosim::{Error, Isa};

#[derive(clap::Args)]
pub struct Args {
    /// The assembly text, or - for standard input. An ELF file is converted.
    source: PathBuf,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    target: Target,
}

#[derive(clap::Args)]
pub struct Output {
    /// Write this file, not standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// asm (text), elf, readmemh or raw; by default, what the file's extension says
    #[arg(long)]
    format: Option<Format>,
    /// The width of the memory that reads a $readmemh file
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=512))]
    word_bytes: u16,
}

impl Output {
    pub fn path(&self) -> Option<&Path> {
        self.output.as_deref().filter(|&path| path != "-")
    }

    /// The format asked for. A file whose name does not say gets `usual`.
    pub fn format(&self, usual: Format) -> Format {
        let named = self.path().map(|path| Format::of_name(path).unwrap_or(usual));
        self.format.or(named).unwrap_or(Format::Assembly)
    }

    /// The contents of the file for a program.
    pub fn contents(
        &self,
        program: &Program,
        isa: Isa,
        format: Format,
    ) -> tilecosim::Result<Vec<u8>> {
        match format {
            Format::Assembly => Ok(program.listing(revision(isa)?).into()),
            Format::Elf => program.to_elf(revision(isa)?),
            Format::Readmemh => Ok(program.to_readmemh(self.word_bytes.into()).into()),
            Format::Raw => program.to_raw(),
        }
    }

    pub fn write(&self, contents: &[u8], out: &mut dyn Write) -> Exit {
        match self.path() {
            Some(path) => std::fs::write(path, contents).map_err(|cause| Error::io(path, cause))?,
            None => out.write_all(contents)?,
        }
        Ok(Outcome::Passed)
    }
}

/// The column of the instruction table, for a command that needs words.
pub fn revision(isa: Isa) -> tilecosim::Result<Revision> {
    let textual = || format!("{isa} has no public encoding: its programs are assembly text only");
    isa.revision().ok_or_else(|| Error::usage(textual()))
}

pub fn run(args: &Args, out: &mut dyn Write) -> Exit {
    args.target.settings()?;
    let (isa, output) = (args.target.isa.unwrap_or_default(), &args.output);
    let target = output.path().and_then(|path| path.canonicalize().ok());
    if target.is_some() && target == args.source.canonicalize().ok() {
        return Err(Error::usage("the output would overwrite it").at(args.source.display()).into());
    }
    let program = Program::load(&args.source, revision(isa)?)?;
    output.write(&output.contents(&program, isa, output.format(Format::Elf))?, out)
}
