//! Seeded damage to valid traces: the readers neither panic nor hang, and the fast path reads what
//! the plain one does.

use std::io::Cursor;
use std::path::Path;

use tilecosim::base::random::Random;
use tilecosim::cosim::{Verdict, linxcore};
use tilecosim::formats::linxcore::keys::{Keys, indices};
use tilecosim::formats::linxcore::{Commit, Parser, Source};
use tilecosim::formats::trace::Event;
use tilecosim::isa::Revision;
use tilecosim::{Cosim, Error, Isa, Result};

use crate::rows::{self, DIALECTS, base, dialect};
use crate::{Desk, lines, own};

const PIECES: [&str; 24] = [
    "0",
    "1",
    "-",
    "-1",
    "0x",
    "0xf",
    "e9",
    ".5",
    "\"",
    "\\",
    "\\\"",
    ",",
    ":",
    "{",
    "}",
    "[",
    " ",
    "\t",
    "\n",
    "null",
    "true",
    "é",
    "18446744073709551615",
    "\"pc\":4,",
];

fn mutate(random: &mut Random, bytes: &mut Vec<u8>) {
    let mut below = |bound: usize| random.below(bound as u64) as usize;
    let at = below(bytes.len());
    let digits =
        bytes.iter().skip(at).position(u8::is_ascii_digit).map_or(at, |offset| at + offset);
    let line =
        |at: usize| bytes[..at].iter().rposition(|&byte| byte == b'\n').map_or(0, |it| it + 1);
    let (start, end) = (line(at), line(bytes.len().min(at + below(400))));
    let piece = PIECES[below(PIECES.len())].bytes();
    match below(8) {
        _ if bytes.is_empty() => {}
        0 => bytes[at] ^= 1 << below(8),
        1 => drop(bytes.drain(at..bytes.len().min(at + 1 + below(12)))),
        2 => drop(bytes.splice(at..at, piece)),
        3 => drop(bytes.splice(digits..=digits, piece)),
        4 => drop(bytes.drain(start..end)),
        5 => drop(bytes.splice(start..start, bytes[start..end].to_vec())),
        _ => bytes[digits] = b'0' + below(10) as u8,
    }
}

#[test]
fn the_fast_path_reads_only_what_the_plain_one_reads_and_reads_it_alike() {
    let (mut random, mut taken, mut declined) = (Random(1), 0, 0);
    for name in DIALECTS {
        let rows = dialect(name, &base());
        let valid = rows[rows::LOAD + 1].to_string();
        for valid in [
            valid.replace(":1,", ": true, ").replace(":0,", ":\"0x0\","),
            valid.replace(":0,", ":0x0,"),
            valid,
        ] {
            let (mut learned, mut keys) = (Parser::default(), Keys::default());
            let (mut fast, mut plain) = (Commit::default(), Commit::default());
            learned.plain(&valid, &mut keys, &mut plain).unwrap();
            assert!(learned.fast(&valid, &mut fast), "{valid}");
            for _ in 0..1500 {
                let mut bytes = valid.clone().into_bytes();
                mutate(&mut random, &mut bytes);
                let line = String::from_utf8_lossy(&bytes);
                if !learned.fast(&line, &mut fast) {
                    declined += 1;
                    continue;
                }
                taken += usize::from(line != valid);
                Parser::default().plain(&line, &mut keys, &mut plain).expect(&line);
                let is_commit = line.contains("\"commit\"") || !valid.contains("\"type\"");
                assert!(fast.present == plain.present || !is_commit, "{line}");
                for index in indices(plain.present) {
                    assert_eq!(fast.value(index), plain.value(index), "{line}");
                }
            }
        }
    }
    assert!(taken > 4000 && declined > 4000, "{taken} taken, {declined} declined");
}

#[test]
fn the_fast_path_declines_a_key_that_differs_in_any_one_letter() {
    for length in 1..=24 {
        let line = |key: &str| format!(r#"{{"pc":1,"{key}":2}}"#);
        let (mut learned, mut commit) = (Parser::default(), Commit::default());
        let key = "k".repeat(length);
        learned.plain(&line(&key), &mut Keys::default(), &mut commit).unwrap();
        assert!(learned.fast(&line(&key), &mut commit), "{key}");
        for at in 0..length {
            let other = format!("{}x{}", &key[..at], &key[at + 1..]);
            assert!(!learned.fast(&line(&other), &mut commit), "{other}");
        }
    }
}

fn source(bytes: &[u8]) -> Result<Source> {
    Source::new(Box::new(Cursor::new(bytes.to_vec())), Path::new("trace"))
}

fn diffed(isa: Isa, expected: &[u8], actual: &[u8]) -> Result<Verdict> {
    let desk = Desk::new();
    desk.write("a", expected).write("b", actual);
    let ran = desk.run(&format!("diff a b --isa {isa} --limit 3 --drop-duplicate-headers"));
    match ran.code {
        0 => Ok(Verdict::Pass),
        1 => Ok(Verdict::Fail),
        2 => Err(Error::usage(ran.err)),
        _ => panic!("{ran:?}"),
    }
}

/// Damages each of `traces` many times, and requires that some passed, failed and were refused.
fn survives(
    traces: &[Vec<u8>],
    rounds: usize,
    judge: impl Fn(&mut Random, &[u8]) -> Result<Verdict>,
) {
    let (mut random, mut outcomes) = (Random(2), [0; 3]);
    for trace in traces.iter().cycle().take(rounds) {
        let mut bytes = trace.clone();
        (0..=random.below(3)).for_each(|_| mutate(&mut random, &mut bytes));
        match judge(&mut random, &bytes) {
            Ok(verdict) => outcomes[usize::from(verdict == Verdict::Fail)] += 1,
            Err(_) => outcomes[2] += 1,
        }
    }
    assert!(outcomes.iter().all(|&count| count > rounds / 100), "{outcomes:?}");
}

fn dialects() -> Vec<Vec<u8>> {
    DIALECTS.iter().map(|name| lines(&dialect(name, &base())).into()).collect()
}

#[test]
#[ignore = "a longer sweep"]
fn damaged_traces_of_every_dialect_get_a_verdict_or_an_error() {
    let mut traces = dialects();
    traces.push(lines(&Desk::new().model_trace("linx-0.56", rows::PROGRAM)).into());
    let valid = traces.clone();
    traces.push(zstd::encode_all(&*valid[2], 1).unwrap());
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut gzip, &valid[7]).unwrap();
    traces.push(gzip.finish().unwrap());
    survives(&traces, 3000, |random, damaged| {
        let other = &valid[random.below(valid.len() as u64) as usize][..];
        let (a, b) = random.pick(&[(other, damaged), (damaged, other), (damaged, damaged)]);
        diffed(Isa::Linx, a, b)
    });
}

#[test]
#[ignore = "a longer sweep"]
fn damaged_tile_traces_get_a_verdict_or_an_error() {
    let mut trace = Desk::new().model_trace("pto-0.58.3", own::TILES);
    trace[0]["settings"] = serde_json::json!({});
    let valid = lines(&trace).into_bytes();
    survives(std::slice::from_ref(&valid), 2000, |random, damaged| {
        let (a, b) = random.pick(&[(&valid[..], damaged), (damaged, &valid[..])]);
        diffed(Isa::Pto, a, b)
    });
}

#[test]
fn damaged_rows_get_a_verdict_or_an_error_from_the_model() {
    let program = tilecosim::program::assemble(Revision::Linx056, rows::PROGRAM, "sample").unwrap();
    survives(&dialects(), 1500, |_, damaged| {
        let Source::Rows(mut reader) = source(damaged)? else { unreachable!() };
        let mut cosim = Cosim::open("isa=linx-0.56 out=none max_errors=3")?;
        program.setups().try_for_each(|setup| cosim.apply(Event::Setup(setup)).map(drop))?;
        linxcore::check::<Error>(&mut cosim, &mut reader, &program, None, |_| Ok(()))?;
        Ok(cosim.summary().verdict)
    });
}
