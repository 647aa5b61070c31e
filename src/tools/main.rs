//! The `tilecosim` command, with the tools that no simulator needs to link.

mod cli;
mod diff;
mod fit;
mod report;
mod stimulus;
mod tensor;

fn main() -> std::process::ExitCode {
    cli::main()
}
