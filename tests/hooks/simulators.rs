//! What a real simulation needs besides the verdict: a restart, and the way to the waveform.

use tilecosim::{Channel, Cosim, Field, Status};

use crate::bench::{json, json_lines};
use crate::native::run_c;

#[test]
fn a_restart_takes_over_the_folder_and_transfers_touch_only_their_bytes() {
    let folder = run_c("tests/hooks/c/restart.c", false);
    let run = folder.path().join("run");
    assert_eq!(json(&run.join("result.json"))["verdict"], "pass");
    assert!(json_lines(&run.join("mismatches.jsonl")).is_empty());
    let trace = json_lines(&run.join("trace.jsonl"));
    assert!(trace.len() == 5 && trace[4].get("finish").is_some(), "{trace:?}");
}

/// Stores 256 zeros in four beats, the last part first, in cycles 11 to 14 of 2 ns each.
fn waveform_line(beats: [Option<u8>; 4]) -> String {
    let mut cosim = Cosim::open("isa=c220 out=none").unwrap();
    let at = |cosim: &mut Cosim, cycle: u64| cosim.set_time(cycle, cycle as f64 * 2e-9).unwrap();
    cosim.write_reg("X2", 0x0100_0808_0001_0001).unwrap();
    at(&mut cosim, 8);
    assert_eq!(cosim.compare(1, Field::Status, 0, 0), Ok(Status::Ok));
    at(&mut cosim, 10);
    assert_eq!(cosim.step_text(1, 0, "MOVEV.b16 [X0], X1, X2, MASK", 10), Ok(Status::Ok));
    for (byte, index) in beats.into_iter().zip(0..) {
        at(&mut cosim, 11 + index);
        let beat = byte.map_or(Vec::new(), |byte| [[0; 63].as_slice(), &[byte]].concat());
        assert_eq!(
            cosim.compare_data(1, Channel::Store, 192 - 64 * index, &beat, &[]),
            Ok(Status::Ok)
        );
    }
    at(&mut cosim, 20);
    assert_eq!(cosim.complete(1), Ok(Status::Mismatch));
    cosim.message().lines().last().unwrap().trim().into()
}

#[test]
fn the_window_names_the_first_wrong_beat_in_time() {
    let window = "waveform: open 16 ns to 40 ns (cycles 8 to 20)";
    assert_eq!(
        waveform_line([Some(0), Some(1), Some(0), Some(1)]),
        format!("{window}; first wrong at 24 ns (cycle 12)")
    );
    assert_eq!(waveform_line([Some(0), None, Some(0), Some(0)]), window);
}
