//! Converters and multipliers with planted bugs, made from the host's arithmetic.

use serde_json::Value;

use crate::{Folder, hex};

/// Each finding as `LANES | OPERATION | CORNER | WRONG | FIRST CAUSE`.
fn findings(result: &Value) -> Vec<String> {
    let line = |it: &Value| {
        let parts = [&it["operation"], &it["corner"], &it["wrong"], &it["causes"][0]["cause"]];
        format!("{} | {}", it["lanes"], parts.map(|part| part.as_str().unwrap_or("-")).join(" | "))
    };
    result["findings"].as_array().unwrap().iter().map(line).collect()
}

/// The lines of `gen`, each with what `unit` makes of its mode, operands, result and flags, and how
/// many that changed.
fn answered(flags: &str, unit: impl Fn(&str, &[u64], [u64; 2]) -> [u64; 2]) -> (String, usize) {
    let (mut lines, mut changed) = (String::new(), 0);
    for line in Folder::new().generate(flags).lines().filter(|line| !line.starts_with('#')) {
        let words: Vec<_> = line.split(' ').collect();
        let (first, last) = (if words[0] == "cvt" { 5 } else { 4 }, words.len() - 2);
        let operands: Vec<_> = words[first..last].iter().map(|word| hex(word)).collect();
        let right = [hex(words[last]), hex(words[last + 1])];
        let [result, flags] = unit(words[first - 2], &operands, right);
        changed += usize::from([result, flags] != right);
        lines += &format!("{} {result:x} {flags:x}\n", words[..last].join(" "));
    }
    (lines, changed)
}

const TO_BF16: &str = "--ops cvt:FP32:BF16 --roundings RNE,RDN,RUP --sat no --count 1000";

#[test]
fn a_wrong_mode_is_one_finding_over_all_its_corners() {
    let (lines, changed) =
        answered("--ops cvt:FP32:BF16 --roundings RNE --sat no", |_, operands, right| {
            let is_nan = f32::from_bits(operands[0] as u32).is_nan();
            [if is_nan { right[0] } else { operands[0] >> 16 }, 0]
        });
    let unflagged: String =
        lines.lines().map(|line| line[..line.len() - 1].to_owned() + "-\n").collect();
    let found = findings(&Folder::new().check(&unflagged, ""));
    assert!(
        changed > 500 && found.len() == 1 && found[0].ends_with("| rounding=RTZ"),
        "{found:#?}"
    );
}

#[test]
fn exchanged_modes_have_a_cause_each() {
    let text = Folder::new().generate(TO_BF16);
    let exchanged = text.replace("RDN", "up").replace("RUP", "RDN").replace("up", "RUP");
    let mut causes: Vec<_> = findings(&Folder::new().check(&exchanged, ""))
        .iter()
        .map(|it| it[it.len() - 12..].to_owned())
        .collect();
    causes.sort();
    assert_eq!(causes, ["rounding=RDN", "rounding=RUP"]);
}

#[test]
fn bugs_with_no_known_cause_are_named_by_corner_and_symptom() {
    let flags =
        "--ops cvt:FP64:S32,mul:FP32,fma:FP32 --roundings RNE,RDN --sat no --setting preset=riscv";
    let counts = std::cell::Cell::new([0; 3]);
    let count = |bug: usize, answer| {
        counts.update(|mut counts| {
            counts[bug] += 1;
            counts
        });
        answer
    };
    let (lines, changed) = answered(flags, |mode, operands, [result, flags]| match *operands {
        [a] if f64::from_bits(a) == -2_147_483_648.0 => count(0, [result, 0x01]),
        [a] if f64::from_bits(a) < -2_147_483_648.0 && flags == 0x10 => count(1, [result, 0x01]),
        [_, _, ..] if mode == "RDN" && [result, flags] == [0, 0] => count(2, [0x8000_0000, 0]),
        _ => [result, flags],
    });
    let folder = Folder::new();
    let result = folder.check(&lines, "--setting preset=riscv");
    let [least, below, zeros] = counts.get();
    assert_eq!(result["mismatches"], changed);
    assert_eq!(
        findings(&result),
        [
            format!("{zeros} | fma, mul | result exactly zero, zero operand | sign of zero | -"),
            format!(
                "{below} | cvt float to integer | below the least integer, but rounds to it, negative | NV for NX | -"
            ),
            format!(
                "{least} | cvt float to integer | exactly the least integer, negative | NV in excess | -"
            ),
        ]
    );
    assert_eq!(folder.mismatches().len(), 3);
    assert_eq!(folder.cli("replay out/mismatches.jsonl --nth 3", "").0, 1);
}

#[test]
fn one_agreeing_lane_refutes_a_cause_whenever_it_comes() {
    let wrong = "cvt FP32 BF16 RNE 0 00000100 0000 18\ncvt FP32 BF16 RNE 0 00400000 0000 18\n";
    let refuting = "cvt FP32 BF16 RNE 0 00200000 0020 00\n";
    let of_another_unit = "add BF16 RNE 0 0001 0001 0002 00\n";
    // More than are kept whole, so that the refuting lane must be kept for its corner.
    let ordinary = "cvt FP32 BF16 RNE 0 3f800000 3f80 00\n".repeat(70_000);
    for (lines, has_cause) in [
        ([wrong, of_another_unit].concat(), true),
        ([refuting, wrong].concat(), false),
        ([wrong, &ordinary, refuting].concat(), false),
    ] {
        let found = findings(&Folder::new().check(&lines, ""));
        assert!(
            found.len() == 1 && found[0].ends_with("flush_results=yes") == has_cause,
            "{found:?}"
        );
    }
}

#[test]
fn garbage_in_every_lane_gives_a_short_report() {
    let random = std::cell::RefCell::new(tilecosim::base::random::Random(1));
    let (lines, changed) = answered(
        "--types FP16,S16 --without dot --roundings RNE,RUP --count 150",
        |_, _, right| {
            let bits = random.borrow_mut().bits();
            [if right[0] > 1 { bits & 0xffff } else { bits & 1 }, bits >> 59]
        },
    );
    let folder = Folder::new();
    let (_, printed) = folder.cli("check --vectors - --out out", lines);
    let result = folder.result();
    let lanes =
        result["findings"].as_array().unwrap().iter().map(|it| it["lanes"].as_u64().unwrap());
    assert!(
        changed > 10_000 && result["mismatches"] == changed && lanes.sum::<u64>() == changed as u64
    );
    assert!(printed.lines().count() < 110 && folder.mismatches().len() <= 20, "{printed}");
}
