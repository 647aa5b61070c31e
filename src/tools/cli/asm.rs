//! `tilecosim asm`, and the options with which the commands read and write a program.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::cli::common::{Exit, Outcome, Target};
use tilecosim::base::text::{self, printable};
use tilecosim::isa::Revision;
use tilecosim::num::DType;
use tilecosim::program::{Format, Program, Reading, npy, parse_word_bytes};
use tilecosim::{Error, Isa};

#[derive(clap::Args)]
pub struct Args {
    /// The assembly text, or - for standard input. A program in another format is converted.
    source: PathBuf,
    /// The format of SOURCE, if its name does not say
    #[arg(long, value_name = "FORMAT")]
    input_format: Option<Format>,
    /// The word size of a $readmemh SOURCE, if --word-bytes is for the output
    #[arg(long, value_name = "N", value_parser = parse_word_bytes)]
    input_word_bytes: Option<usize>,
    /// Define a symbol for the assembly text
    #[arg(long, value_name = "NAME=VALUE", value_parser = symbol)]
    defsym: Vec<(String, u64)>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    target: Target,
}

/// What a program's file does not say about itself.
#[derive(clap::Args, Default, PartialEq)]
pub struct Input {
    /// The program's format (asm, elf, readmemh or raw), if its name does not say
    #[arg(long)]
    pub format: Option<Format>,
    /// The width of the memory for which a $readmemh program was written
    #[arg(long, value_name = "N", value_parser = parse_word_bytes)]
    pub word_bytes: Option<usize>,
    /// Define a symbol for a program in assembly
    #[arg(long, value_name = "NAME=VALUE", value_parser = symbol)]
    defsym: Vec<(String, u64)>,
}

fn symbol(assignment: &str) -> tilecosim::Result<(String, u64)> {
    let (name, value) = text::assignment(assignment)?;
    Ok((name.trim().into(), text::number(value)?))
}

impl Input {
    /// `base` is where an image starts.
    pub fn reading(&self, base: u64) -> Reading {
        Reading {
            format: self.format,
            base,
            word_bytes: self.word_bytes,
            symbols: self.defsym.clone(),
        }
    }
}

pub fn print_warnings(program: &Program) {
    program
        .warnings
        .iter()
        .for_each(|warning| eprintln!("tilecosim: warning: {}", printable(warning)));
}

#[derive(clap::Args)]
pub struct Output {
    /// Write this file, not standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// asm (text), elf, readmemh, raw or npy; by default, what the file's extension says
    #[arg(long)]
    format: Option<Format>,
    /// The width of the memory that reads a $readmemh file; by default, 1 for one that is written
    #[arg(long, value_name = "N", value_parser = parse_word_bytes)]
    word_bytes: Option<usize>,
}

/// Writes the file at `path`, or else `out`.
fn write_to(
    path: Option<&Path>,
    out: &mut dyn Write,
    write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>,
) -> Exit {
    match path {
        Some(path) => {
            let to_file = |file| {
                let mut file = BufWriter::new(file);
                write(&mut file).and_then(|()| file.flush())
            };
            File::create(path).and_then(to_file).map_err(|cause| Error::io(path, cause))?;
        }
        None => write(out)?,
    }
    Ok(Outcome::Passed)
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

    pub fn write(&self, contents: &[u8], out: &mut dyn Write) -> Exit {
        write_to(self.path(), out, |out| out.write_all(contents))
    }

    /// Writes a program. One that is refused leaves no file.
    pub fn write_program(
        &self,
        program: &Program,
        isa: Isa,
        format: Format,
        out: &mut dyn Write,
    ) -> Exit {
        match format {
            Format::Assembly => {
                let revision = revision(isa)?;
                write_to(self.path(), out, |out| program.write_listing(revision, out))
            }
            Format::Elf => self.write(&program.to_elf(revision(isa)?)?, out),
            Format::Readmemh => self.write_readmemh(program, self.path(), out),
            Format::Raw => self.write(&program.to_raw()?, out),
            Format::Npy => {
                let bytes = program.to_raw()?;
                write_to(self.path(), out, |out| {
                    npy::write_header(out, DType::U8, &[bytes.len() as u64])?;
                    out.write_all(&bytes)
                })
            }
        }
    }

    pub fn write_readmemh(
        &self,
        program: &Program,
        path: Option<&Path>,
        out: &mut dyn Write,
    ) -> Exit {
        for zeros in program.unwritten_zeros() {
            let (count, at) = (zeros.end - zeros.start, zeros.start);
            eprintln!(
                "tilecosim: warning: {count} zeros at {at:#x} are left out: clear them in the bench"
            );
        }
        write_to(path, out, |out| program.write_readmemh(self.word_bytes.unwrap_or(1), out))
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
    let (revision, format) = (revision(isa)?, output.format(Format::Elf));
    // With no $readmemh file to write, --word-bytes can only be meant for one that is read.
    let is_readmemh = args.input_format.or(Format::of_name(&args.source)) == Some(Format::Readmemh);
    let spare_width = output.word_bytes.filter(|_| is_readmemh && format != Format::Readmemh);
    let reading = Reading {
        format: args.input_format,
        word_bytes: args.input_word_bytes.or(spare_width),
        symbols: args.defsym.clone(),
        ..Reading::default()
    };
    let program = reading.open(&args.source)?.program(Some(revision))?;
    print_warnings(&program);
    output.write_program(&program, isa, format, out)
}
