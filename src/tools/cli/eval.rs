//! `tilecosim eval`.

use std::io::Write;
use std::path::Path;

use crate::cli::common::{Exit, Outcome, Target};
use serde_json::json;
use tilecosim::base::file::Lines;
use tilecosim::num::{Dot, Question};
use tilecosim::settings::Settings;
use tilecosim::{Error, Isa, Result};

#[derive(clap::Args)]
#[command(after_help = "\
Questions:
  cvt SRC DST RMODE SAT IN       answered with OUT FLAGS (NV 01, DZ 02, OF 04, UF 08, NX 10)
  OP TYPE RMODE SAT A [B [C]]    add sub mul div sqrt fma min max eq ne lt le gt ge exp log recip rsqrt
  dot SRC ACC C A1 B1 A2 B2 …    C plus each product, summed in ACC as the sum_ settings say
  OP CTRL PC IN…                 for c220, in hex, answered with OUT STATUS

An operand made of hex digits is a bit pattern. One with a point or a sign, such as 1.5 or +10,
is a decimal value, as are inf, nan and snan.

Example:
  tilecosim eval --explain cvt fp32 e4m3 rne 0 464.0")]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// Show the exact value, its two neighbours, and why the result won
    #[arg(long)]
    explain: bool,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
    /// One question, after any options. Without it, one a line is read from standard input
    #[arg(allow_hyphen_values = true)]
    question: Vec<String>,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Exit {
    let settings = args.target.settings()?;
    if args.explain && settings.isa == Isa::C220 {
        return Err(Error::usage("--explain is for the questions of PTO and LinxISA").into());
    }
    if !args.question.is_empty() && args.question != ["-"] {
        if let Some(option) = args.question.iter().find(|word| word.starts_with("--")) {
            return Err(Error::usage(format_args!("put {option} before the question")).into());
        }
        writeln!(out, "{}", answer(args, &settings, &args.question.join(" "))?)?;
        return Ok(Outcome::Passed);
    }
    let mut lines = Lines::open(Path::new("-"))?;
    while let Some(line) = lines.read()? {
        if !line.starts_with('#') {
            let answer = answer(args, &settings, line).map_err(|error| error.at(lines.place()))?;
            writeln!(out, "{answer}")?;
        }
        if lines.would_wait() {
            out.flush()?;
        }
    }
    Ok(Outcome::Passed)
}

fn explain(settings: &Settings, line: &str) -> Result<Vec<(&'static str, String)>> {
    let Some(dot) = Dot::parse(line)? else { return Ok(settings.explain(&Question::parse(line)?)) };
    Ok(match settings.answer_dot(&dot) {
        Ok((answer, Some(sums))) => sums.explain(0, answer.value),
        Ok((_, None)) => vec![("why", "integer products and sums wrap".into())],
        Err(cause) => vec![("why", cause)],
    })
}

fn answer(args: &Args, settings: &Settings, line: &str) -> Result<String> {
    let reply = settings.eval(line)?;
    let steps = if args.explain { explain(settings, line)? } else { vec![] };
    if !args.json {
        return Ok(steps
            .iter()
            .fold(reply, |all, (label, text)| format!("{all}\n  {label:8}{text}")));
    }
    let (value, flags) = reply.split_once(' ').unzip();
    let hex = |digits: Option<&str>| {
        digits.filter(|&digits| digits != "-").map(|digits| format!("0x{digits}"))
    };
    let mut object = json!({"legal": value.is_some(), "out": hex(value)});
    object[if settings.isa == Isa::C220 { "status" } else { "flags" }] = json!(hex(flags));
    if args.explain {
        object["explanation"] = json!(steps);
    }
    Ok(object.to_string())
}
