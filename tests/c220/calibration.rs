//! `tilecosim probe`, with the model under hidden settings standing in for a device.

use tilecosim::base::random::Random;
use tilecosim::target::c220::probe::{self, Calibration, Case, Hex, Observations};

use super::*;

fn observe(device: &Settings) -> Vec<Case> {
    probe::simulate(device, probe::cases(), 0).unwrap()
}

fn calibrate(cases: Vec<Case>) -> Calibration {
    let lines = (2..).zip(cases).collect();
    let observations = Observations { compiler: "test".into(), name: "device".into(), lines };
    probe::calibrate(&settings(""), &observations).unwrap()
}

fn fits(calibration: &Calibration, name: &str) -> Vec<String> {
    calibration.settings.iter().find(|finding| finding.name == name).unwrap().fits.clone()
}

fn recovers(seed: u64) {
    let (random, mut device) = (&mut Random(seed), settings(""));
    for (setting, _) in settings("").list() {
        let value = match setting.name {
            "ctrl_reset" => random.pick(&["0", "bit48", "0x3c"]),
            "snan_bit" => random.pick(&["0", "12", "40"]),
            name if name == "status_reserved" || setting.values.is_empty() => continue,
            _ => random.pick(setting.values),
        };
        device.set(setting.name, value).unwrap();
    }
    let (calibration, hidden) = (calibrate(observe(&device)), device.values());
    assert!(calibration.misfits.is_empty(), "seed {seed}: {:?}", calibration.misfits);
    for finding in &calibration.settings {
        assert!(finding.fits.contains(&hidden[finding.name]), "seed {seed}: {finding:?}");
        // A tolerance allows the exact answer too, and some flags are out of sight without others.
        let hidden_from_view = match finding.name {
            "div_sqrt" => true,
            "status_pc_field" => hidden["vector_status"] == "none",
            "convert_flags" => {
                hidden["vector_status"] == "none" && hidden["scalar_conv"] != "as_vector"
            }
            "underflow" => {
                hidden["vector_status"] == "none" && hidden["scalar_flags"] == "none"
                    || ["flush_outputs", "flush_both"].contains(&hidden["subnormals"].as_str())
            }
            _ => false,
        };
        assert!(finding.fits.len() == 1 || hidden_from_view, "seed {seed}: {finding:?}");
    }
    assert_eq!(observe(&calibration.best), observe(&device), "seed {seed}");
}

#[test]
fn s13_calibration_recovers_randomly_chosen_settings() {
    (0..4).for_each(recovers);
}

#[test]
#[ignore = "a longer sweep"]
fn s13_calibration_recovers_many_randomly_chosen_settings() {
    (4..64).for_each(recovers);
}

#[test]
fn settings_that_no_observation_touches_stay_open() {
    let mut cases = observe(&settings("shl_signed=keep_sign"));
    cases.retain(|case| case.op == "VSHL.s16");
    let calibration = calibrate(cases);
    assert_eq!(fits(&calibration, "shl_signed"), ["keep_sign"]);
    assert_eq!(fits(&calibration, "minmax"), ["propagate", "bit_order", "ignore_nan"]);
}

#[test]
fn observations_that_fit_nothing_or_conflict_are_named() {
    let shifts =
        |changes| observe(&settings(changes)).into_iter().filter(|case| case.about == "shl_signed");
    let mut cases: Vec<_> = shifts("").chain(shifts("shl_signed=keep_sign").take(1)).collect();
    cases.push(Case { out: Some(Hex(0x1234)), ..cases[0].clone() });
    let misfits = calibrate(cases).misfits;
    let named: Vec<_> = misfits.iter().map(|misfit| (misfit.line, misfit.conflicts)).collect();
    assert_eq!(named, [(4, true), (5, false)]);
    assert_eq!(misfits[1].expected_out, Some(Hex(0x5554)));
}

#[test]
fn a_division_one_ulp_off_and_a_reserved_status_bit_are_found() {
    let mut cases = observe(&settings(""));
    cases.retain(|case| case.about == "div_sqrt");
    cases[0].out.as_mut().unwrap().0 += 1;
    cases[0].status_after = Some(Hex(1 << 33));
    let calibration = calibrate(cases);
    assert_eq!(fits(&calibration, "div_sqrt"), ["one_ulp"]);
    let reserved = &calibration.reserved_bits[0];
    assert_eq!((reserved.bit, &reserved.lines, calibration.misfits.len()), (33, &vec![2], 0));
}

#[test]
fn the_command_writes_a_settings_file_that_other_commands_load() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("device.json");
    let observed =
        command().args(["probe", "--simulate", "--setting", "shl_signed=keep_sign"]).unwrap();
    let saved = String::from_utf8(observed.stdout).unwrap().replace('\n', "\r\n\r\n");
    let report = command().args(["probe", "-", "-o"]).arg(&path).write_stdin(saved).unwrap().stdout;
    assert!(String::from_utf8(report).unwrap().contains("settled  shl_signed=keep_sign\n"));
    let mut eval = command();
    eval.args(["eval", "--isa", "c220", "--settings"])
        .arg(&path)
        .write_stdin("VSHL.s16 0 0 aaaa 1");
    eval.assert().success().stdout("d554 0000000000000000\n");
}

#[test]
fn the_command_fails_on_a_misfit_and_refuses_incomplete_observations() {
    let header = r#"{"format":"tilecosim-probe-observations","version":1,"compiler":"8.0"}"#;
    let case = r#""op":"VADD.s16","in":["0x1","0x1"],"status_before":"0x0","status_after":"0x0""#;
    for (input, code, message) in [
        (
            format!("{header}\n{{{case},\"ctrl\":\"0x0\",\"out\":\"0x3\"}}"),
            1,
            "line 2 fits no settings",
        ),
        (format!("{header}\n{{{case},\"out\":\"0x2\"}}"), 2, ":2: \"ctrl\" is missing"),
        (
            format!("{header}\n{{{case},\"ctrl\":\"0x0\",\"out\":\"2\"}}"),
            2,
            "does not start with 0x",
        ),
        (header.replace(r#","compiler":"8.0""#, ""), 2, "the header needs \"compiler\""),
        (header.into(), 2, "there are no observations"),
    ] {
        let assert = command().args(["probe", "-"]).write_stdin(input).assert().code(code);
        let output = assert.get_output();
        let text = String::from_utf8([&output.stdout[..], &output.stderr].concat()).unwrap();
        assert!(text.contains(message), "{text}");
    }
}
