//! `tilecosim gen --vectors` and `tilecosim check --vectors`.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use crate::cli::asm::Output;
use crate::cli::common::{Exit, Outcome};
use tilecosim::cosim::Options;
use tilecosim::cosim::stimulus::{self, Request, Vectors};
use tilecosim::coverage::{Limits, Mode, Pattern};
use tilecosim::formats::vectors::{Codes, Reader, header, testfloat};
use tilecosim::num::Rounding;
use tilecosim::program::Format;
use tilecosim::settings::Settings;
use tilecosim::unit::Lane;
use tilecosim::{Cosim, Error, Result};

/// `limits`, narrowed to the one case that a file of TestFloat's columns holds, and the words that
/// its questions start with. Like TestFloat, it defaults to RNE and knows no Sat.
fn one_case(function: &Pattern, limits: &Limits, settings: &Settings) -> Result<(Limits, String)> {
    let mut limits = Limits { ops: vec![function.clone()], ..limits.clone() };
    limits.sat.get_or_insert(false);
    if limits.roundings.is_empty() {
        limits.roundings.push(Mode(Some(Rounding::Rne)));
    }
    let cases =
        stimulus::cases(settings, &limits, true).map_err(|error| error.at("--testfloat"))?;
    match (&cases[..], cases[0].start(), limits.roundings.len()) {
        ([_], Some(start), 1) => Ok((limits, start)),
        _ => Err(Error::usage(
            "TestFloat's columns hold one operation, one pair of types and one rounding mode",
        )),
    }
}

#[derive(Clone, PartialEq, Eq)]
enum Columns {
    Questions,
    /// With the start of each question, which it leaves out.
    TestFloat(String),
    Readmemh,
}

impl Columns {
    fn line(&self, lane: &Lane, settings: &Settings) -> Result<String> {
        let expected = lane.expected(settings)?;
        let answer = expected.answer();
        Ok(match self {
            Self::Questions => format!("{lane} {}", answer.fields(&expected, settings.isa)),
            Self::TestFloat(start) => {
                let line = format!("{lane} {}", answer.fields(&expected, settings.isa));
                let (values, _) = line[start.len() + 1..].rsplit_once(' ').unwrap_or_default();
                testfloat::columns(values, expected.flags.value)
            }
            Self::Readmemh => {
                Codes::of(lane, answer).expect("only fixed fields were asked for").readmemh_word()
            }
        })
    }
}

pub fn generate(
    mut request: Request,
    function: Option<&Pattern>,
    settings: &Settings,
    output: &Output,
    out: &mut dyn Write,
) -> Exit {
    let columns = match (function, output.format(Format::Assembly)) {
        (None, Format::Assembly) => Columns::Questions,
        (None, Format::Readmemh) => Columns::Readmemh,
        (Some(function), Format::Assembly) => {
            let (limits, start) = one_case(function, &request.limits, settings)?;
            request.limits = limits;
            Columns::TestFloat(start)
        }
        (_, format) => {
            return Err(
                Error::usage(format_args!("these vectors cannot be written as {format}")).into()
            );
        }
    };
    request.fixed_fields = columns != Columns::Questions;
    let lanes = Vectors::new(settings, request)?;
    let first = header(settings).and_then(|header| match columns {
        Columns::Questions => Some(header),
        Columns::TestFloat(_) => None,
        Columns::Readmemh => Some(format!("// {header}")),
    });
    let lines = first.map(Ok).into_iter().chain(lanes.map(|lane| columns.line(&lane, settings)));
    let Some(path) = output.path() else {
        for line in lines {
            writeln!(out, "{}", line?)?;
        }
        return Ok(Outcome::Passed);
    };
    let unwritten = |cause| Error::io(path, cause);
    let mut file = BufWriter::new(File::create(path).map_err(unwritten)?);
    for line in lines {
        writeln!(file, "{}", line?).map_err(unwritten)?;
    }
    file.flush().map_err(unwritten)?;
    Ok(Outcome::Passed)
}

#[derive(clap::Args)]
pub struct CheckArgs {
    /// The file holds a unit's answers: an eval question, its result and its flags on each line
    #[arg(long)]
    pub vectors: bool,
    /// Its lines are TestFloat's columns for this function: f32_mul, or as in gen, mul:E4M3
    #[arg(long, value_name = "FUNCTION", requires = "vectors")]
    testfloat: Option<Pattern>,
    /// The rounding mode of those columns, RNE by default
    #[arg(long, value_name = "MODE", requires = "testfloat")]
    roundings: Option<Mode>,
    /// Whether those columns were made with Sat, no by default
    #[arg(long, value_name = "no|yes", requires = "testfloat", value_parser = crate::stimulus::yes_or_no)]
    sat: Option<bool>,
}

/// Checks a file, and gives the finished run. `configure` changes the options that the file's first
/// line gives, as the command line says.
pub fn check(
    args: &CheckArgs,
    path: &Path,
    isa: Option<tilecosim::Isa>,
    configure: impl FnOnce(Options) -> Result<Options>,
) -> Result<Cosim> {
    let mut reader = Reader::open(path)?;
    let settings = reader.settings(reader.isa()?.or(isa).unwrap_or_default())?;
    let options = configure(Options { max_errors: u64::MAX, ..Options::new(settings) })?;
    if let Some(function) = &args.testfloat {
        let limits = Limits {
            roundings: Vec::from_iter(args.roundings),
            sat: args.sat,
            ..Limits::default()
        };
        reader = reader.of_testfloat(one_case(function, &limits, &options.settings)?.1);
    }
    let mut cosim = Cosim::with(options)?;
    let _ = cosim.check_vectors(&mut reader)?;
    Ok(cosim)
}
