//! `tilecosim eval`.

use std::io::Write;
use std::path::Path;

use crate::cli::common::{Exit, Outcome, Target};
use serde_json::json;
use tilecosim::base::file::Lines;
use tilecosim::num::{DType, Dot, Question};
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
        let question = args.question.join(" ");
        writeln!(out, "{}", answer(args, &settings, &question)?)?;
        note_decimal_look(&question);
        return Ok(Outcome::Passed);
    }
    let (mut lines, mut has_noted) = (Lines::open(Path::new("-"))?, false);
    while let Some(line) = lines.read()? {
        if !line.starts_with('#') {
            has_noted = has_noted || note_decimal_look(line);
            let answer = answer(args, &settings, line).map_err(|error| error.at(lines.place()))?;
            writeln!(out, "{answer}")?;
        }
        if lines.would_wait() {
            out.flush()?;
        }
    }
    Ok(Outcome::Passed)
}

/// Prints a note if an operand is read as bits but looks like a decimal value: it is shorter than a
/// bit pattern of its type, and has only digits and perhaps an exponent. Says whether it did.
fn note_decimal_look(question: &str) -> bool {
    let mut words = question.split_whitespace();
    let (Some(operation), Some(Ok(dtype))) = (words.next(), words.next().map(str::parse::<DType>))
    else {
        return false;
    };
    // The words between the type and the first operand.
    let controls = match operation {
        _ if operation.eq_ignore_ascii_case("cvt") => 3,
        _ if operation.eq_ignore_ascii_case("dot") => 1,
        _ => 2,
    };
    // Below this, both readings are the same number.
    let least = if dtype.is_float() { 1.0 } else { 10.0 };
    let looks_decimal = |word: &&str| {
        word.len() < dtype.bits().div_ceil(4) as usize
            && word.bytes().all(|byte| byte.is_ascii_hexdigit())
            && !word.starts_with('0')
            && word.parse::<f64>().is_ok_and(|value| value >= least)
    };
    let Some(word) = words.skip(controls).find(looks_decimal) else { return false };
    eprintln!("tilecosim: note: {word} is read as the bits 0x{word}; for the value, write +{word}");
    true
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
