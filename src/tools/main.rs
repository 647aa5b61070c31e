//! The `tilecosim` command, with the tools that no simulator needs to link.

mod cli;
mod diff;
mod fit;
mod report;
mod stimulus;

fn main() -> std::process::ExitCode {
    cli::main()
}
