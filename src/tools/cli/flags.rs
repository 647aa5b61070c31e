//! `tilecosim flags`: what a simulator needs to compile the SystemVerilog and load the library.

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::cli::common::{Exit, Outcome};
use tilecosim::{Error, Result};

/// The shipped SystemVerilog, in the order in which it is compiled.
const SOURCES: &str = include_str!("../../../sv/tilecosim.f");
const UVM_SOURCE: &str = "tilecosim_uvm_pkg.sv";
/// What the static library needs before glibc 2.34, which merged most of these into libc.
const SYSTEM_LIBRARIES: [&str; 5] = ["-lpthread", "-ldl", "-lm", "-lrt", "-lutil"];

#[derive(clap::Args)]
pub struct Args {
    #[arg(ignore_case = true)]
    simulator: Simulator,
    /// Print one part, for a flow that compiles and links with separate commands
    #[arg(long, value_name = "PART", ignore_case = true)]
    only: Option<Part>,
    /// Add the UVM package. UVM itself must come before it
    #[arg(long)]
    uvm: bool,
    /// Where tilecosim is installed [default: where this program is]
    #[arg(long, value_name = "DIR")]
    prefix: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Simulator {
    /// For verilator
    Verilator,
    /// For vcs, or vlogan then vcs
    Vcs,
    /// For xrun
    Xcelium,
    /// For qrun, or vlog then vsim
    Questa,
    /// For xelab, or xvlog then xelab
    Xsim,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    Sources,
    Library,
}

impl Simulator {
    /// The switch without which the tool may run as a 32-bit program, and reject the library.
    fn mode(self) -> Option<&'static str> {
        match self {
            Self::Vcs => Some("-full64"),
            Self::Xcelium => Some("-64bit"),
            Self::Questa => Some("-64"),
            Self::Verilator | Self::Xsim => None,
        }
    }

    /// `alone`: the words are for the compiler of a flow that links with another command.
    fn sources(self, files: &[String], alone: bool) -> Vec<&str> {
        let files = files.iter().map(String::as_str);
        match self {
            Self::Vcs => ["-sverilog"].into_iter().chain(files).collect(),
            Self::Xsim if alone => ["-sv"].into_iter().chain(files).collect(),
            Self::Xsim => files.flat_map(|file| ["-svlog", file]).collect(),
            // As library files, modules that the bench does not use are not taken for tops.
            Self::Verilator => {
                let library = |file: &str| file.ends_with("_checker.sv").then_some("-v");
                files.flat_map(|file| library(file).into_iter().chain([file])).collect()
            }
            Self::Xcelium | Self::Questa => files.collect(),
        }
    }

    fn library_name(self) -> &'static str {
        match self {
            Self::Verilator | Self::Vcs => "libtilecosim.a",
            Self::Xcelium | Self::Questa | Self::Xsim => "libtilecosim.so",
        }
    }

    /// `file` is the absolute path of the library that [`Self::library_name`] names.
    fn library(self, file: &str) -> Vec<&str> {
        let stem = file.trim_end_matches(".so");
        match self {
            Self::Verilator => {
                let system = SYSTEM_LIBRARIES.into_iter().flat_map(|name| ["-LDFLAGS", name]);
                [file].into_iter().chain(system).collect()
            }
            Self::Vcs => [file].into_iter().chain(SYSTEM_LIBRARIES).collect(),
            Self::Xcelium => vec!["-sv_lib", file],
            Self::Questa => vec!["-sv_lib", stem],
            // Without -dpi_absolute, xsim looks for a lib*.so on LD_LIBRARY_PATH.
            Self::Xsim => {
                let (folder, name) = stem.rsplit_once('/').unwrap_or_default();
                vec!["-sv_root", folder, "-sv_lib", name, "-dpi_absolute"]
            }
        }
    }
}

/// The folders of the libraries and of the SystemVerilog.
struct Folders {
    lib: PathBuf,
    sv: PathBuf,
}

impl Folders {
    fn installed(prefix: &Path) -> Result<Self> {
        let prefix = std::path::absolute(prefix).map_err(|cause| Error::io(prefix, cause))?;
        Ok(Self { lib: prefix.join("lib"), sv: prefix.join("share/tilecosim/sv") })
    }

    /// The program is either `PREFIX/bin/tilecosim`, or beside the libraries in a checkout's
    /// `target` folder.
    fn of_this_program() -> Result<Self> {
        let program = std::env::current_exe().map_err(|cause| Error::io("tilecosim", cause))?;
        let folder = program.parent().unwrap_or(&program);
        match folder.ancestors().find(|above| above.join("sv/tilecosim.f").is_file()) {
            Some(checkout) if !folder.ends_with("bin") => {
                Ok(Self { lib: folder.into(), sv: checkout.join("sv") })
            }
            _ => Self::installed(folder.parent().unwrap_or(folder)),
        }
    }
}

/// The path of a file that must be there.
fn existing(folder: &Path, name: &str) -> Result<String> {
    let path = folder.join(name);
    if let Err(cause) = path.metadata() {
        let advice = "`make install` and the archive have it, but `cargo install` does not; \
                      name an installation with --prefix";
        return Err(Error::io(&path, format_args!("{cause}: {advice}")));
    }
    path.to_str().map(str::to_owned).ok_or_else(|| Error::io(&path, "the path is not UTF-8"))
}

/// Whether a word means the same after `$(...)`, which keeps quotes, as in a script.
fn is_plain(word: &str) -> bool {
    word.chars().all(|c| !c.is_ascii() || c.is_ascii_alphanumeric() || "+,-./:=@_~%".contains(c))
}

pub fn run(args: &Args, out: &mut dyn Write) -> Exit {
    let simulator = args.simulator;
    let folders =
        args.prefix.as_deref().map_or_else(Folders::of_this_program, Folders::installed)?;
    let mut words: Vec<String> = simulator.mode().into_iter().map(String::from).collect();
    if args.only != Some(Part::Library) {
        let names = SOURCES.lines().chain(args.uvm.then_some(UVM_SOURCE));
        let files = names.map(|name| existing(&folders.sv, name)).collect::<Result<Vec<_>>>()?;
        words.extend(simulator.sources(&files, args.only.is_some()).into_iter().map(String::from));
    }
    if args.only != Some(Part::Sources) {
        let file = existing(&folders.lib, simulator.library_name())?;
        words.extend(simulator.library(&file).into_iter().map(String::from));
    }
    // No quoting would help: Verilator and VCS write these paths into makefiles as they are.
    if let Some(path) = words.iter().find(|word| !is_plain(word)) {
        let cause = "a space or a shell's special character would not survive a simulator's \
                     command line: move the installation, or give --prefix a link with a plain name";
        return Err(Error::io(path, cause).into());
    }
    writeln!(out, "{}", words.join(" "))?;
    Ok(Outcome::Passed)
}
