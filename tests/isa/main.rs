//! The instruction table, the assembler, and program files.

mod arrays;
mod assembler;
mod binutils;
#[path = "../common/page.rs"]
mod fenced;
mod files;
mod gnu;
mod manual;
mod table;
mod upstream;

use tilecosim::isa::Revision;
use tilecosim::program::{Program, assemble};

const PTO: Revision = Revision::Pto0583;
const LINX: Revision = Revision::Linx056;

fn program(revision: Revision, source: &str) -> Program {
    assemble(revision, source, "test.s").unwrap_or_else(|error| panic!("{error}\n{source}"))
}

/// Runs the CLI, and gives its exit code, standard output and standard error.
fn cli(arguments: &[&str], input: &str) -> (i32, String, String) {
    let mut command = assert_cmd::cargo::cargo_bin_cmd!("tilecosim");
    let output = command.args(arguments).write_stdin(input).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}
