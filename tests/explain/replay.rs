//! `tilecosim replay`.

use std::fs;

use serde_json::{Value, json};
use tilecosim::base::random::Random;
use tilecosim::settings::Settings;
use tilecosim::{Cosim, Isa};

use crate::dut::*;

fn stored() -> String {
    let (_folder, path) = ties_away("", 4);
    fs::read_to_string(path).unwrap()
}

#[test]
fn it_explains_the_mismatch_from_the_file_alone() {
    let (code, text) = replay(stored(), &[]);
    assert_eq!(code, 1);
    for words in [
        "TCVT FP32 to S32 RNE: tile u#1: 48 of 384 elements differ",
        "[0,2] expected 0x00000000 (0), actual 0x00000001 (1), 1 ulp; from t#1 = 0x3f000000 (0.5)",
        "rounding=RNA: equal to round-to-nearest-away on all 384 elements; 48 differ from the expected",
    ] {
        assert!(text.contains(words), "{text}");
    }
    assert_eq!(replay(stored(), &["--json"]), (1, stored()));
}

#[test]
fn it_runs_the_instruction_and_does_not_trust_the_stored_words() {
    let mut mismatch: Value = serde_json::from_str(&stored()).unwrap();
    (mismatch["causes"], mismatch["differences"], mismatch["message"]) =
        (json!([]), json!([]), json!(""));
    assert_eq!(replay(mismatch.to_string(), &[]), replay(stored(), &[]));
}

#[test]
fn it_passes_under_the_setting_that_the_dut_follows() {
    let source = "MOV X1, #0x00800000\nMOV X2, #0x3f000000\nMUL.f32 X3, X1, X2";
    let mut dut = Settings::new(Isa::C220);
    dut.assign("subnormals=flush_both").unwrap();
    let mismatch =
        first_mismatch(source, &dut, |effects| reported(effects, &mut Random(1))).unwrap();
    let line = serde_json::to_string(&mismatch).unwrap();
    assert_eq!(replay(line.clone(), &[]).0, 1);
    let (code, text) = replay(line, &["--setting", "subnormals=flush_both"]);
    assert!(code == 0 && text.starts_with("AGREES"), "{text}");
}

#[test]
fn a_failure_with_no_state_is_shown_as_recorded_and_one_can_be_picked() {
    let folder = tempfile::tempdir().unwrap();
    let mut cosim = Cosim::open(&format!("out={}", folder.path().display())).unwrap();
    cosim.hang("stuck").map(drop).unwrap();
    let both = stored() + &fs::read_to_string(folder.path().join("mismatches.jsonl")).unwrap();
    assert_eq!(replay(both.clone(), &[]).1.matches("MISMATCH").count(), 2);
    let (code, text) = replay(both.clone(), &["--nth", "2"]);
    assert!(
        code == 1 && text.starts_with("MISMATCH (hang)") && text.contains("no state"),
        "{text}"
    );
    assert!(matches!(replay(both.clone(), &["--nth", "3"]), (2, text) if text.contains("only 2")));
    let program = folder.path().join("program.s");
    let (code, text) = replay(both, &["--nth", "2", "--program", program.to_str().unwrap()]);
    assert!(code == 2 && text.contains("no state to make a program from"), "{text}");
}

#[test]
fn a_damaged_or_newer_file_gets_its_place_and_cause() {
    let line = stored();
    for (damaged, words) in [
        (String::new(), "holds no mismatch"),
        (format!("\r\n{}", &line[..line.len() / 2]), "input:2: the JSON is cut off"),
        (line.replace("\"version\":1", "\"version\":7"), "version 7 needs a newer tilecosim"),
        (
            line.replace("tilecosim-mismatch", "tilecosim-trace"),
            "\"format\": \"tilecosim-mismatch\"",
        ),
        (line.replace("\"events\"", "\"evens\""), "input:1: replay: unknown field `evens`"),
        (line.replace("\"rows\":4", "\"rows\":4000000000"), "input:1: t#1"),
    ] {
        let (code, text) = replay(damaged, &[]);
        assert!(code == 2 && text.contains(words), "{text}");
    }
}

/// Replaces one number, string or member of `value` with something awkward.
fn mutate(value: &mut Value, random: &mut Random) {
    let awkward =
        [json!(0), json!(3), json!(u32::MAX), json!("0xffffffffffffffff"), json!(""), json!([])];
    match value {
        Value::Array(items) if !items.is_empty() => {
            let index = random.below(items.len() as u64) as usize;
            if random.below(8) == 0 {
                drop(items.remove(index))
            } else {
                mutate(&mut items[index], random)
            }
        }
        Value::Object(members) if !members.is_empty() => {
            let index = random.below(members.len() as u64) as usize;
            mutate(members.values_mut().nth(index).unwrap(), random);
        }
        _ => *value = awkward[random.below(awkward.len() as u64) as usize].clone(),
    }
}

#[test]
fn a_mutated_state_never_panics() {
    let (original, mut random) = (tilecosim::check::Mismatch::parse(&stored()).unwrap(), Random(5));
    let mut ran = 0;
    for _ in 0..600 {
        let mut mismatch = original.clone();
        mutate(&mut mismatch.replay.as_mut().unwrap()["events"], &mut random);
        let Ok(Some(capsule)) = tilecosim::explain::Capsule::of(&mismatch) else { continue };
        let Ok(case) = capsule.case(Settings::new(Isa::Linx)) else { continue };
        let found = case.judge(&mismatch).unwrap_or(mismatch);
        tilecosim::explain::page(&found, Some(&case));
        tilecosim::explain::directed_program(&found, &case).ok();
        ran += 1;
    }
    assert!(ran > 50, "only {ran} mutations were run");
}
