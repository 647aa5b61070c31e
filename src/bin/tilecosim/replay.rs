//! `tilecosim replay`.

use std::io::Write;

use crate::common::Exit;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: &Args, _: &mut dyn Write) -> Exit {
    Err(tilecosim::Error::unmodelled("tilecosim replay").into())
}
