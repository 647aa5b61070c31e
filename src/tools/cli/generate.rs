//! `tilecosim gen`.

use std::io::Write;
use std::path::PathBuf;

use crate::cli::asm::{Output, revision};
use crate::cli::common::{Exit, Target};
use crate::stimulus::{self, Limits, Request};
use tilecosim::Error;
use tilecosim::base::text;
use tilecosim::cosim::stimulus::Request as VectorRequest;
use tilecosim::coverage::Pattern;
use tilecosim::program::{Format, Program, assemble};

#[derive(clap::Args)]
pub struct Args {
    /// The same seed and options give the same program
    #[arg(long, value_name = "N", default_value_t = Request::default().seed)]
    #[arg(value_parser = text::number)]
    seed: u64,
    /// How many operations to test, not counting the loads and stores of their data: 100 by
    /// default. With --vectors, the most vectors of each case: 2500 by default
    #[arg(long, value_name = "N", value_parser = text::number)]
    count: Option<u64>,
    /// Write vectors for a bare unit and no program: eval questions with the model's answers
    #[arg(long, conflicts_with_all = ["tile_bytes", "origin", "data", "layouts"])]
    vectors: bool,
    /// Write them in TestFloat's columns, for this function: f32_mul, or as in --ops, mul:E4M3
    #[arg(long, value_name = "FUNCTION", requires = "vectors", conflicts_with = "ops")]
    testfloat: Option<Pattern>,
    /// With --vectors: write products on which the adders that fit this file disagree
    #[arg(long, value_name = "FILE", requires = "vectors")]
    tell_apart: Option<PathBuf>,
    #[command(flatten)]
    limits: Limits,
    /// The largest tile that the DUT has
    #[arg(long, value_name = "N", value_parser = text::number)]
    tile_bytes: Option<u64>,
    /// The address of the first instruction: by default 0x10000, or 0 for c220
    #[arg(long, value_name = "ADDRESS", value_parser = text::number)]
    origin: Option<u64>,
    /// Use uniformly random bits in place of operands aimed at corners
    #[arg(long)]
    uniform: bool,
    #[command(flatten)]
    output: Output,
    /// Write the data to this $readmemh file, and leave it out of the program
    #[arg(long, value_name = "FILE")]
    data: Option<PathBuf>,
    #[command(flatten)]
    target: Target,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Exit {
    let Args { seed, count, tile_bytes, origin, uniform, ref output, .. } = *args;
    if let Some(path) = &args.tell_apart {
        return output.write(crate::fit::probes_for(path, &args.target, seed)?.as_bytes(), out);
    }
    let settings = args.target.settings()?;
    if args.vectors {
        let count = count.unwrap_or(VectorRequest::DEFAULT_COUNT);
        let limits = (&args.limits).into();
        let request = VectorRequest { limits, count, seed, uniform, fixed_fields: false };
        return super::vectors::generate(request, args.testfloat.as_ref(), &settings, output, out);
    }
    let count = count.unwrap_or(Request::default().count);
    if args.data.is_some() && args.data.as_deref() == output.path() {
        return Err(Error::usage("--data and --output name the same file").into());
    }
    let request = Request { seed, count, limits: args.limits.clone(), tile_bytes, origin, uniform };
    let stimulus = stimulus::generate(&settings, &request)?;

    let text = if args.data.is_some() { stimulus.code.clone() } else { stimulus.text() };
    let format = output.format(Format::Assembly);
    let program = match format {
        Format::Assembly => None,
        _ => Some(assemble(revision(settings.isa)?, &text, "the generated program")?),
    };
    if let Some(path) = &args.data {
        output.write_readmemh(&Program::image(vec![stimulus.data]), Some(path), out)?;
    }
    match program {
        Some(program) => output.write_program(&program, settings.isa, format, out),
        None => output.write(text.as_bytes(), out),
    }
}
