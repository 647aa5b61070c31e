//! The `tilecosim` command, with the tools that no simulator needs to link.

mod cli;
mod diff;
mod report;
mod stimulus;

fn main() -> std::process::ExitCode {
    cli::main()
}
